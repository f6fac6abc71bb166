//! Messages. Each source's are kept until its turn, so that parallel work prints in order.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use source::{Diagnostics, Severity, Sources};

use crate::options::Options;
use crate::warnings::Warnings;

/// Of errors, and of warnings, for one source.
const MOST_SHOWN: usize = 200;

/// A failure whose messages have been given already. Only giving them makes one.
#[derive(Debug)]
pub struct Reported(());

impl fmt::Display for Reported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the messages above say why")
    }
}

/// A message that cannot be written has nowhere else to go.
pub fn say(message: impl fmt::Display) {
    _ = writeln!(io::stderr(), "{message}");
}

impl std::error::Error for Reported {}

/// Says why something failed, in the words of another program.
pub fn relay(message: impl fmt::Display) -> Reported {
    say(message);
    Reported(())
}

pub fn failure(error: &anyhow::Error) -> Reported {
    // The reader of a broken pipe has all that it wants, as `head` soon does.
    let is_unwanted = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    if !error.is::<Reported>() && !error.downcast_ref().is_some_and(is_unwanted) {
        say(format_args!("ferry: error: {error:#}"));
    }
    Reported(())
}

/// Fails if there is an error. [`Report::take`] then gives the messages.
pub fn check(diagnostics: &Diagnostics) -> Result<(), Reported> {
    diagnostics.check().map_err(|_| Reported(()))
}

pub struct Report {
    warnings: Warnings,
    colored: bool,
    messages: Vec<String>,
    pub standard_output: Vec<u8>,
}

impl Report {
    pub fn new(options: &Options) -> Report {
        let (warnings, colored) = (options.warnings.clone(), options.colored);
        Report { warnings, colored, messages: Vec::new(), standard_output: Vec::new() }
    }

    /// Takes what `diagnostics` holds, and fails if that includes an error.
    pub fn take(&mut self, diagnostics: &mut Diagnostics, sources: &Sources) -> Result<()> {
        let (mut has_failed, mut shown) = (false, [0_usize; 2]);
        for diagnostic in std::mem::take(diagnostics).iter() {
            let mut diagnostic = diagnostic.clone();
            if diagnostic.severity == Severity::Warning {
                let is_users = !sources.is_in_system_header(diagnostic.span);
                let severity = self.warnings.severity(diagnostic.name).filter(|_| is_users);
                let Some(severity) = severity else { continue };
                diagnostic.severity = severity;
                diagnostic.message += &match (severity, diagnostic.name) {
                    (Severity::Error, Some(name)) => format!(" [-Werror={name}]"),
                    (Severity::Error, None) => " [-Werror]".into(),
                    (Severity::Warning, Some(name)) => format!(" [-W{name}]"),
                    (Severity::Warning, None) => String::new(),
                };
            }
            has_failed |= diagnostic.severity == Severity::Error;
            let shown = &mut shown[diagnostic.severity as usize];
            *shown += 1;
            if *shown <= MOST_SHOWN {
                self.messages.push(diagnostic.render(sources, self.colored));
            }
        }
        let left_out: usize = shown.iter().map(|count| count.saturating_sub(MOST_SHOWN)).sum();
        if left_out > 0 {
            self.messages.push(format!("ferry: {left_out} more messages are left out"));
        }
        ensure!(!has_failed, Reported(()));
        Ok(())
    }

    /// Adds the messages of another program.
    pub fn add(&mut self, messages: &str) {
        self.messages.push(messages.to_owned());
    }

    pub fn add_failure(&mut self, messages: &str) -> Reported {
        self.add(messages);
        Reported(())
    }

    /// Writes a file, or the standard output if `path` is `-`.
    pub fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        if path != "-" {
            return crate::output::write(path, bytes);
        }
        self.standard_output.extend_from_slice(bytes);
        Ok(())
    }

    pub fn print(self) -> Result<()> {
        self.messages.iter().for_each(say);
        crate::output::print(&self.standard_output)
    }
}
