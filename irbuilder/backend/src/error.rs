//! Why code could not be built.

use std::fmt;

use crate::Target;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Kernels reach things that the device cannot have.
    Unavailable {
        target: Target,
        missing: Vec<Missing>,
    },
    /// The target needs a library or a program that is not installed.
    NotInstalled(String),
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    /// A whole clause, as in "`fopen` is not available".
    pub problem: String,
    /// From the kernel, or the variable, to the function that has the problem. Each is a phrase.
    pub chain: Vec<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Whether the failure is this target's alone, so that a program which did not ask for the
    /// target can go without its image.
    pub fn is_limit_of_target(&self) -> bool {
        !matches!(self, Error::Failed(_))
    }
}

/// One message, without an `error:` before it or a newline after it.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::NotInstalled(message) | Error::Failed(message) => formatter.write_str(message),
            Error::Unavailable { target, missing } => {
                write!(formatter, "cannot link the device code for {target}")?;
                for Missing { problem, chain } in missing {
                    write!(formatter, "\n  {problem}")?;
                    for (index, user) in chain.iter().rev().enumerate() {
                        let relation = if index == 0 { "used by" } else { "reached from" };
                        write!(formatter, "\n    {relation} {user}")?;
                    }
                }
                Ok(())
            }
        }
    }
}

impl std::error::Error for Error {}
