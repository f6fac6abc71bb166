//! The first and the last line of a module file, and the words between them.

use indexmap::IndexSet;
use source::Span;

use crate::tree::{DerivedId, Kinds, OverlayId, Program, ScopeId, SymbolId};

const MAGIC: &str = "! Ferry module file, version ";

pub enum Format {
    /// Format 1. Its statements lost their blanks if they were in fixed form.
    Source {
        kinds: Kinds,
        is_packed: bool,
    },
    Resolved,
}

pub fn is_own(text: &[u8]) -> bool {
    text.starts_with(MAGIC.as_bytes())
}

/// FNV-1a, which no library's release can change.
fn checksum(text: &[u8]) -> String {
    format!(
        "! end {:016x}",
        text.iter().fold(0xcbf2_9ce4_8422_2325_u64, |sum, &byte| (sum ^ u64::from(byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}

/// A whole file of format 2.
pub fn sealed(records: &str) -> Vec<u8> {
    let text = format!("{MAGIC}2\n{records}");
    format!("{text}{}\n", checksum(text.as_bytes())).into_bytes()
}

/// The format of a file, or what is wrong with it.
pub fn format_of(text: &[u8]) -> std::result::Result<Format, &'static str> {
    let rest = text.strip_prefix(MAGIC.as_bytes()).ok_or("was written by another compiler")?;
    let text = text.trim_ascii_end();
    let (first, last) = (
        String::from_utf8_lossy(rest.split(|&it| it == b'\n').next().unwrap_or(rest)),
        text.rsplit(|&it| it == b'\n').next().unwrap_or(text),
    );
    match Vec::from_iter(first.split([' ', ',']).filter(|it| !it.is_empty()))[..] {
        ["2"] if !last.starts_with(b"! end ") => Err("is cut short"),
        ["2"] if checksum(&text[..text.len() - last.len()]).as_bytes() != last => Err("is damaged"),
        ["2"] => Ok(Format::Resolved),
        ["1", ..] if !last.starts_with(b"! uses ") => Err("is cut short"),
        ["1", "default", "kinds", integer, real, double, form, "form"] => {
            match [integer, real, double].map(str::parse) {
                [Ok(integer @ (4 | 8)), Ok(real @ (4 | 8)), Ok(double @ (8 | 16))] => {
                    Ok(Format::Source {
                        kinds: Kinds { integer, real, double },
                        is_packed: form == "fixed",
                    })
                }
                _ => Err("is damaged"),
            }
        }
        [version, ..] if version.parse::<u32>().is_ok_and(|it| it > 2) => {
            Err("was written by a newer version of Ferry, with another module format")
        }
        _ => Err("is damaged"),
    }
}

/// The three kinds of record that others refer to by number, and modules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Id {
    Module(ScopeId),
    Symbol(SymbolId),
    Type(DerivedId),
    Overlay(OverlayId),
}

pub struct Writer<'p> {
    pub program: &'p Program,
    pub text: String,
    /// The records that have been referred to, in the order of their numbers.
    pub numbered: IndexSet<Id>,
}

impl Writer<'_> {
    pub fn word(&mut self, word: impl std::fmt::Display) {
        self.text += &format!(" {word}");
    }

    /// Bytes, after a quote. Any that is not a plain character is `%` and two digits.
    pub fn bytes(&mut self, bytes: &[u8]) {
        let escape = |&it: &u8| {
            if it.is_ascii_graphic() && it != b'%' {
                (it as char).to_string()
            } else {
                format!("%{it:02x}")
            }
        };
        self.word(format_args!("'{}", String::from_iter(bytes.iter().map(escape))));
    }

    pub fn id(&mut self, id: Id) {
        let number = self.numbered.insert_full(id).0;
        self.word(number);
    }
}

pub struct Reader<'t> {
    pub words: std::str::SplitAsciiWhitespace<'t>,
    pub numbered: Vec<Id>,
    /// The `use` statement, where messages about what is read point.
    pub span: Span,
}

impl<'t> Reader<'t> {
    pub fn word(&mut self) -> Option<&'t str> {
        self.words.next()
    }

    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        let mut parts = self.word()?.strip_prefix('\'')?.split('%');
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
            bytes.extend(part[2..].bytes());
        }
        Some(bytes)
    }

    pub fn id(&mut self) -> Option<Id> {
        let number: usize = self.word()?.parse().ok()?;
        self.numbered.get(number).copied()
    }
}
