//! The words of the command line, with response files read in.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Counts every reading, so a file that names itself is caught too.
const MOST_RESPONSE_FILES: usize = 2000;

pub struct Words {
    rest: VecDeque<OsString>,
    response_files: usize,
}

impl Words {
    pub fn new(arguments: Vec<OsString>) -> Words {
        Words { rest: arguments.into(), response_files: 0 }
    }

    /// Makes `words` the next to be read.
    pub fn insert(&mut self, words: Vec<OsString>) {
        for word in words.into_iter().rev() {
            self.rest.push_front(word);
        }
    }

    pub fn next(&mut self) -> Result<Option<OsString>> {
        while let Some(word) = self.rest.pop_front() {
            let Some(path) = strip_prefix(&word, "@").map(Path::new) else { return Ok(Some(word)) };
            self.response_files += 1;
            ensure!(
                self.response_files <= MOST_RESPONSE_FILES,
                "more than {MOST_RESPONSE_FILES} response files are read: does `{}` name itself?",
                path.display()
            );
            let text = source::text::read(path)
                .with_context(|| format!("cannot read the response file `{}`", path.display()))?;
            self.insert(split(&text));
        }
        Ok(None)
    }

    /// The word that must follow `option`, taken as it stands.
    pub fn value(&mut self, option: &str) -> Result<OsString> {
        self.rest.pop_front().with_context(|| format!("`{option}` needs a value"))
    }
}

pub fn strip_prefix<'w>(word: &'w OsStr, prefix: &str) -> Option<&'w OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// Splits at white space. Quotes group, and a backslash takes the next byte as it is.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, quote) {
            (b'\\', _) => word.extend(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}
