//! Splits a file's text into nested lists of words, numbers and quoted texts, and walks along them.

use crate::error::{Error, Result};

/// An expression nests two or three lists for each of its operators.
const MOST_DEPTH: usize = 1000;

pub const UNEXPECTED: Error = Error::Damaged("a declaration is not as the format has it");
pub const CUT_SHORT: Error = Error::Damaged("it is cut short");

pub enum Item<'t> {
    List(Vec<Item<'t>>),
    /// A keyword or a number.
    Word(&'t str),
    /// What stands between the quotes, escapes and all.
    Text(&'t [u8]),
}

pub fn parse(text: &[u8]) -> Result<Vec<Item<'_>>> {
    // The items of all open lists, and where each of those lists starts among them.
    let (mut items, mut starts) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        match byte {
            b' ' | b'\n' | b'\r' => {}
            b'(' if starts.len() == MOST_DEPTH => {
                return Err(Error::Damaged("it nests too deeply"));
            }
            b'(' => starts.push(items.len()),
            b')' => {
                let list = items.split_off(starts.pop().ok_or(UNEXPECTED)?);
                items.push(Item::List(list));
            }
            b'\'' => {
                // A doubled quote stands for one.
                loop {
                    at += 1 + text[at..].iter().position(|&byte| byte == b'\'').ok_or(CUT_SHORT)?;
                    if text.get(at) != Some(&b'\'') {
                        break;
                    }
                    at += 1;
                }
                items.push(Item::Text(&text[start + 1..at - 1]));
            }
            _ => {
                while !matches!(text.get(at), None | Some(b' ' | b'\n' | b'\r' | b'(' | b')')) {
                    at += 1;
                }
                items.push(Item::Word(str::from_utf8(&text[start..at]).map_err(|_| UNEXPECTED)?));
            }
        }
    }
    if starts.is_empty() { Ok(items) } else { Err(CUT_SHORT) }
}

/// The items of a list that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Cursor<'l>(pub &'l [Item<'l>]);

impl<'l> Cursor<'l> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    fn next(&mut self) -> Result<&'l Item<'l>> {
        self.0.split_off_first().ok_or(UNEXPECTED)
    }

    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.0.split_off(..count).map(drop).ok_or(UNEXPECTED)
    }

    pub fn list(&mut self) -> Result<Cursor<'l>> {
        if let Item::List(items) = self.next()? { Ok(Cursor(items)) } else { Err(UNEXPECTED) }
    }

    pub fn word(&mut self) -> Result<&'l str> {
        if let Item::Word(word) = self.next()? { Ok(word) } else { Err(UNEXPECTED) }
    }

    pub fn number<N: std::str::FromStr>(&mut self) -> Result<N> {
        self.word()?.parse().map_err(|_| UNEXPECTED)
    }

    /// A quoted text that has no escapes.
    pub fn name(&mut self) -> Result<&'l str> {
        let Item::Text(text) = self.next()? else { return Err(UNEXPECTED) };
        str::from_utf8(text).map_err(|_| UNEXPECTED)
    }

    /// The codes of a text's characters. `\\` is a backslash, and `\U` has eight hexadecimal digits.
    pub fn characters(&mut self) -> Result<Vec<u32>> {
        let &Item::Text(mut rest) = self.next()? else { return Err(UNEXPECTED) };
        let mut codes = Vec::new();
        while let Some(&first) = rest.first() {
            let (code, length) = match rest {
                [b'\\', b'U', digits @ ..] => {
                    let digits = digits.get(..8).and_then(|digits| str::from_utf8(digits).ok());
                    let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
                    (code.ok_or(UNEXPECTED)?, 10)
                }
                [b'\\', b'\\', ..] | [b'\'', b'\'', ..] => (first.into(), 2),
                _ => (first.into(), 1),
            };
            codes.push(code);
            rest = &rest[length..];
        }
        Ok(codes)
    }

    /// Applies `take` until nothing is left.
    pub fn all<T>(mut self, mut take: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut results = Vec::new();
        while !self.is_empty() {
            results.push(take(&mut self)?);
        }
        Ok(results)
    }
}
