//! A statement or a directive, as one run of bytes that each remember where they came from.

use std::ops::Range;

use directives::{Token, TokenKind};
use source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineKind {
    #[default]
    Statement,
    OpenMp,
    OpenAcc,
}

/// One statement without its label, or one directive without its sentinel.
#[derive(Debug, Default)]
pub struct Line {
    pub kind: LineKind,
    pub label: Option<u32>,
    pub text: Vec<u8>,
    /// Fixed form has removed the blanks, so a keyword may run into a name.
    pub is_packed: bool,
    pub(in crate::syntax) offsets: Vec<u32>,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl Line {
    /// A directive that a module file holds.
    pub fn made(kind: LineKind, text: Vec<u8>, start: u32) -> Line {
        Line { kind, text, offsets: vec![start], ..Line::default() }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let offset = |position: usize| {
            self.offsets.get(position).or(self.offsets.last()).copied().unwrap_or(0)
        };
        Span::new(offset(range.start), offset(range.end.saturating_sub(1).max(range.start)) + 1)
    }

    pub fn whole_span(&self) -> Span {
        self.span(0..self.text.len())
    }

    /// The position after the string that opens at `start`.
    pub fn end_of_string(&self, start: usize) -> usize {
        let closing = self.text[start + 1..].iter().position(|&byte| byte == self.text[start]);
        closing.map_or(self.text.len(), |length| start + length + 2)
    }

    /// A directive's tokens, each with its place in the text. `::` is two colons.
    pub fn tokens(&self) -> Vec<(Range<usize>, Token<'_>)> {
        let (mut tokens, mut start) = (Vec::new(), 0);
        while let Some(rest @ [first, ..]) = self.text.get(start..) {
            let run = |from: usize, test: fn(u8) -> bool| {
                from + rest[from..].iter().take_while(|&&byte| test(byte)).count()
            };
            let letters = run(1, |byte| byte.is_ascii_alphabetic());
            let (kind, length) = match first {
                b'"' | b'\'' => (TokenKind::String, self.end_of_string(start) - start),
                b'0'..=b'9' => (TokenKind::Other, run(0, is_word_byte)),
                _ if is_word_byte(*first) => (TokenKind::Word, run(0, is_word_byte)),
                b'.' if letters > 1 && rest.get(letters) == Some(&b'.') => {
                    (TokenKind::Other, letters + 1)
                }
                _ => (
                    TokenKind::Other,
                    1 + usize::from(matches!(
                        rest,
                        [b'=' | b'/' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] | [b'*', b'*', ..]
                    )),
                ),
            };
            let range = start..start + length;
            if *first != b' ' {
                let text = str::from_utf8(&rest[..length]).unwrap_or("\u{fffd}");
                tokens.push((range.clone(), Token { kind, text, span: self.span(range) }));
            }
            start += length;
        }
        tokens
    }
}
