//! The link's warnings, which have names but no place in a source.

use anyhow::{Result, anyhow};
use source::Severity;

use crate::options::Options;
use crate::report;

/// Fails if the options make this warning an error.
pub fn warn(options: &Options, name: &str, text: &str) -> Result<()> {
    match options.warnings.severity(Some(name)) {
        Some(Severity::Error) => return Err(report::failure(&anyhow!("{text}")).into()),
        Some(Severity::Warning) => report::say(format_args!("ferry: warning: {text} [-W{name}]")),
        None => {}
    }
    Ok(())
}
