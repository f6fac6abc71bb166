//! Why a file cannot be read.

use std::fmt;

/// 15 is written by gfortran 8 to 14, and 16 by gfortran 15. They differ in nothing that is read here.
pub const VERSIONS: [u32; 2] = [15, 16];
/// Of the text. That of `mpi_f08` has under 2 MiB.
pub const MOST_BYTES: u64 = 256 << 20;

/// Each reads as the end of a sentence that begins with the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Damaged(&'static str),
    Version(u32),
    TooLarge,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [oldest, newest] = VERSIONS;
        match *self {
            Error::Damaged(how) => {
                write!(formatter, "is a damaged module file of gfortran's: {how}")
            }
            Error::Version(version) => write!(
                formatter,
                "is from {} gfortran: its format is {version}, and Ferry reads {oldest} and {newest}",
                if version > newest { "a newer" } else { "an older" }
            ),
            Error::TooLarge => write!(formatter, "unpacks to more than {} MiB", MOST_BYTES >> 20),
        }
    }
}

impl std::error::Error for Error {}
