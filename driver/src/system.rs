//! Runs the system's `cc`, which links and assembles.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

use crate::options::Options;
use crate::report;

/// A longer command line goes through a response file.
const MOST_COMMAND_BYTES: usize = 100_000;
/// Tells a Ferry that `cc` leads back to that it must not call `cc` again.
const NESTING_VARIABLE: &str = "FERRY_INSIDE_CC";

/// Runs `cc`, and gives what it printed. If it fails, its messages are passed on.
pub fn run(options: &Options, arguments: &[OsString]) -> Result<Output> {
    judge(options, attempt(options, arguments)?)
}

/// Runs `cc`, and gives what it printed even if it fails.
pub fn attempt(options: &Options, arguments: &[OsString]) -> Result<Output> {
    let cc = &options.backend.tools.cc;
    if std::env::var_os(NESTING_VARIABLE).is_some() {
        bail!("`{}` is Ferry itself: set `cc` in ferry.toml to GCC or Clang", cc.display());
    }
    let mut command = Command::new(cc);
    let mut response_file = None;
    if arguments.iter().map(|argument| argument.len() + 1).sum::<usize>() > MOST_COMMAND_BYTES {
        let file = response_file.insert(tempfile::NamedTempFile::new()?);
        let escaped = arguments.iter().flat_map(|argument| {
            argument.as_bytes().iter().flat_map(|&byte| [b'\\', byte]).chain([b'\n'])
        });
        file.write_all(&Vec::from_iter(escaped))?;
        command.arg(OsString::from_iter(["@".as_ref(), file.path().as_os_str()]));
    } else {
        command.args(arguments);
    }
    if options.is_verbose {
        report::say(format_args!("{command:?}"));
    }
    let output = command.env(NESTING_VARIABLE, "1").stdin(Stdio::inherit()).output();
    output.with_context(|| format!("cannot run `{}`", cc.display()))
}

pub fn judge(options: &Options, output: Output) -> Result<Output> {
    let cc = &options.backend.tools.cc;
    if output.status.success() {
        return Ok(output);
    }
    if output.stderr.is_empty() {
        bail!("`{}` failed ({})", cc.display(), output.status);
    }
    bail!(report::relay(String::from_utf8_lossy(&output.stderr).trim_end()))
}

pub fn pass_on_messages(output: &Output) {
    if !output.stderr.is_empty() {
        report::say(String::from_utf8_lossy(&output.stderr).trim_end());
    }
}
