//! Reads the module files that gfortran 8 to 15 write, into plain declarations.
//!
//! A file is gzipped text: a line with the format's version, then lists in parentheses. `lists` splits
//! the text, `decode` gives the lists their meaning, and `model` holds the result. A file repeats all
//! that it needs of the modules that it uses, so one is enough.

mod decode;
mod error;
mod expressions;
mod lists;
mod model;
#[cfg(test)]
mod tests;

use std::io::Read;

pub use error::{Error, Result};
use error::{MOST_BYTES, VERSIONS};
pub use model::*;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const HEADER: &[u8] = b"GFORTRAN module version '";

/// Whether a file claims to be gfortran's. Its oldest formats were not compressed.
pub fn is_module_file(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP_MAGIC) || bytes.starts_with(HEADER)
}

pub fn read(bytes: &[u8]) -> Result<Module> {
    let mut text = Vec::new();
    if bytes.starts_with(&GZIP_MAGIC) {
        let unpacked = flate2::read::GzDecoder::new(bytes).take(MOST_BYTES).read_to_end(&mut text);
        unpacked.map_err(|_| Error::Damaged("it cannot be unpacked"))?;
    } else {
        text.extend(bytes);
    }
    if text.len() as u64 >= MOST_BYTES {
        return Err(Error::TooLarge);
    }
    let (version, body) = split_header(&text).ok_or(Error::Damaged("it has no header"))?;
    if !VERSIONS.contains(&version) {
        return Err(Error::Version(version));
    }
    decode::module(version, &lists::parse(body)?)
}

fn split_header(text: &[u8]) -> Option<(u32, &[u8])> {
    let rest = text.strip_prefix(HEADER)?;
    let digits = rest.split(|&byte| byte == b'\'').next()?;
    let body = &rest[rest.iter().position(|&byte| byte == b'\n')?..];
    Some((str::from_utf8(digits).ok()?.parse().ok()?, body))
}
