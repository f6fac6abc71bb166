//! Writes tokens back as text, for `-E`, each on the line that it came from.

use std::io::Write;

use source::{Location, Sources};

use crate::input::{Crossing, Marker};
use crate::macros::Macro;
use crate::preprocessor::Preprocessor;
use crate::quoting::quote;
use crate::{Names, Text, Token, TokenKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    Text,
    /// `-P`.
    TextWithoutMarkers,
    /// `-dM`: the macros that are defined at the end.
    Macros,
}

/// A longer gap is bridged by a line marker.
const MOST_BLANK_LINES: u32 = 8;

struct Writer<'a> {
    sources: &'a Sources,
    names: &'a Names,
    has_markers: bool,
    keeps_columns: bool,
    text: Vec<u8>,
    file: &'a str,
    line: u32,
}

impl Preprocessor<'_> {
    pub(crate) fn mark(&mut self, crossing: Crossing) {
        let Some(file) = self.files.last().filter(|_| self.is_listing) else { return };
        let flag = match crossing {
            Crossing::Enter if self.files.len() == 1 => "",
            Crossing::Enter => " 1",
            Crossing::Return => " 2",
        };
        self.markers.push(Marker { before: self.output.len(), offset: file.lexer.offset(), flag });
    }

    pub(crate) fn listing(&self, tokens: &[Token], listing: Listing) -> Vec<u8> {
        if listing == Listing::Macros {
            let defined = self.macros.iter().filter(|definition| definition.builtin.is_none());
            let mut lines = Vec::from_iter(defined.map(|definition| self.define_line(definition)));
            lines.sort();
            return lines.concat();
        }
        let mut writer = Writer {
            sources: self.sources,
            names: &self.names,
            has_markers: listing == Listing::Text,
            keeps_columns: self.options.text != Text::C,
            text: Vec::new(),
            file: "",
            line: 0,
        };
        let mut markers = self.markers.iter().peekable();
        let mut is_in_pragma = false;
        for (index, token) in tokens.iter().enumerate() {
            while let Some(marker) = markers.next_if(|marker| marker.before == index) {
                writer.marker(marker.offset, marker.flag);
            }
            let previous = index.checked_sub(1).map(|previous| &tokens[previous]);
            match token.kind {
                TokenKind::Pragma => {
                    writer.end_line();
                    writer.move_to(token);
                    writer.text.extend(b"#pragma ");
                    is_in_pragma = true;
                }
                TokenKind::PragmaEnd | TokenKind::End => {
                    writer.end_line();
                    is_in_pragma = false;
                }
                _ if is_in_pragma => writer.token(token, previous),
                _ => {
                    writer.move_to(token);
                    writer.token(token, previous);
                }
            }
        }
        writer.text
    }

    fn define_line(&self, definition: &Macro) -> Vec<u8> {
        let parameters = definition.parameters.as_ref().map_or(String::new(), |parameters| {
            let names = Vec::from_iter(parameters.names.iter().map(|&name| self.names.text(name)));
            let dots = if parameters.is_variadic { "..." } else { "" };
            format!("({}{dots})", names.join(",").trim_end_matches("__VA_ARGS__"))
        });
        let head = format!("#define {}{parameters} ", definition.name);
        [head.as_bytes(), &self.spell(&definition.body), b"\n"].concat()
    }
}

impl<'a> Writer<'a> {
    fn is_at_line_start(&self) -> bool {
        self.text.last().is_none_or(|&last| last == b'\n')
    }

    fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.text.push(b'\n');
            self.line = self.line.saturating_add(1);
        }
    }

    fn marker(&mut self, offset: u32, flag: &str) {
        let Some(Location { file, line, .. }) = self.sources.locate_offset(offset) else { return };
        self.end_line();
        (self.file, self.line) = (file, line);
        if self.has_markers {
            let system = if self.sources.is_system_offset(offset) { " 3" } else { "" };
            let name = String::from_utf8_lossy(&quote(file.as_bytes())).into_owned();
            writeln!(self.text, "# {line} {name}{flag}{system}").expect("a vector takes any text");
        }
    }

    /// Goes down to the line of `token`. What a macro gives stays on the line of its name.
    fn move_to(&mut self, token: &Token) {
        let offset = self.sources.site(token.span).start;
        let Some(location) = self.sources.locate_offset(offset) else { return };
        let is_same_file = location.file == self.file;
        if is_same_file
            && location.line <= self.line
            && !self.is_at_line_start()
            && !token.starts_line
        {
            return;
        }
        self.end_line();
        match location.line.checked_sub(self.line) {
            Some(gap @ ..=MOST_BLANK_LINES) if is_same_file && self.has_markers => {
                self.text.extend((0..gap).map(|_| b'\n'));
                self.line = location.line;
            }
            _ => self.marker(offset, ""),
        }
        if token.kind != TokenKind::Pragma {
            self.text.extend(location.text.iter().take_while(|byte| b" \t".contains(byte)));
        }
    }

    fn blanks_before(&self, token: &Token) -> Option<&'a [u8]> {
        let file = self.sources.file(token.span.start)?;
        let before = &file.text[..(token.span.start - file.start) as usize];
        let count = before.iter().rev().take_while(|byte| b" \t".contains(byte)).count();
        (count > 0 && token.span.expansion.is_none()).then(|| &before[before.len() - count..])
    }

    fn token(&mut self, token: &Token, previous: Option<&Token>) {
        let spelling = self.names.bytes(token.name);
        let were_apart = previous.is_some_and(|previous| {
            (previous.span.end, previous.span.expansion) != (token.span.start, token.span.expansion)
        });
        if let (Some(&left), Some(&right)) = (self.text.last(), spelling.first())
            && !left.is_ascii_whitespace()
            && (token.follows_space
                || were_apart && !self.keeps_columns && would_join(left, right, previous))
        {
            let blanks = self.blanks_before(token).filter(|_| self.keeps_columns);
            self.text.extend(blanks.unwrap_or(b" "));
        }
        self.text.extend_from_slice(spelling);
    }
}

/// Whether the token `previous`, which ends in `left`, might run into one that begins with `right`.
fn would_join(left: u8, right: u8, previous: Option<&Token>) -> bool {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || byte >= 0x80;
    match previous.map(|previous| previous.kind) {
        Some(TokenKind::Identifier) => is_word(right) || b"\"'".contains(&right),
        Some(TokenKind::Number) => {
            is_word(right)
                || b".'".contains(&right)
                || b"eEpP".contains(&left) && b"+-".contains(&right)
        }
        _ => match left {
            b'.' => right == b'.' || right.is_ascii_digit(),
            b'+' | b'&' | b'|' | b'>' => right == left || right == b'=',
            b'-' => b"->=".contains(&right),
            b'/' => b"/*=".contains(&right),
            b'<' => b"<=:%".contains(&right),
            b'%' => b"=:>".contains(&right),
            b':' => b">%".contains(&right),
            b'*' | b'^' | b'!' | b'=' => right == b'=',
            b'#' => right == b'#',
            _ => false,
        },
    }
}
