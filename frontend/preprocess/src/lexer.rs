//! Cuts text into preprocessing tokens. Line splices and trigraphs are undone as bytes are read,
//! so that spans stay offsets into the file as it was written.

use std::sync::Arc;

use source::Span;

use crate::{Name, Names, Options, Punct, Standard, Text, Token, TokenKind};

pub struct Lexer {
    text: Arc<[u8]>,
    /// The offset of the text among all sources.
    base: u32,
    position: usize,
    standard: Standard,
    language: Text,
    has_trigraphs: bool,
    starts_line: bool,
    follows_space: bool,
    /// While this is set, the end of the line reads as [`TokenKind::End`].
    pub is_in_directive: bool,
    /// While this is set, a Fortran literal may go on in the next line.
    pub is_in_arguments: bool,
    pub unclosed_comment: Option<Span>,
    spelling: Vec<u8>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0)
}

impl Lexer {
    pub fn new(text: Arc<[u8]>, base: u32, options: &Options) -> Lexer {
        let Options { standard, text: language, .. } = *options;
        Lexer {
            position: if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 },
            text,
            base,
            standard,
            language,
            has_trigraphs: !standard.is_gnu && standard.year < 2023,
            starts_line: true,
            follows_space: false,
            is_in_directive: false,
            is_in_arguments: false,
            unclosed_comment: None,
            spelling: Vec::new(),
        }
    }

    /// The token that `text` spells, if it spells exactly one.
    pub fn single(text: &[u8], options: &Options, names: &mut Names) -> Option<Token> {
        let mut lexer = Lexer::new(text.into(), 0, options);
        lexer.has_trigraphs = false;
        let token = lexer.next(names);
        let is_whole = lexer.position == text.len() && !token.follows_space;
        (is_whole && !matches!(token.kind, TokenKind::Other | TokenKind::End)).then_some(token)
    }

    pub fn offset(&self) -> u32 {
        self.base + self.position as u32
    }

    /// The character that is read at `position`, and the position after it.
    #[inline]
    fn at(&self, position: usize) -> Option<(u8, usize)> {
        match *self.text.get(position)? {
            b'\\' | b'?' => self.translate(position),
            byte => Some((byte, position + 1)),
        }
    }

    #[cold]
    fn translate(&self, mut position: usize) -> Option<(u8, usize)> {
        loop {
            let trigraph = match self.text[position..] {
                [b'?', b'?', third, ..] if self.has_trigraphs => {
                    memchr::memchr(third, b"=/'()!<>-")
                }
                _ => None,
            };
            let (byte, after) = match trigraph {
                Some(index) => (b"#\\^[]|{}~"[index], position + 3),
                None => (*self.text.get(position)?, position + 1),
            };
            if byte != b'\\' {
                return Some((byte, after));
            }
            let blanks = self.text[after..].iter().take_while(|&&byte| is_blank(byte)).count();
            if self.text.get(after + blanks) != Some(&b'\n') {
                return Some((byte, after));
            }
            position = after + blanks + 1;
        }
    }

    fn take_if(&mut self, accept: impl Fn(u8) -> bool) -> Option<u8> {
        let (byte, after) = self.at(self.position).filter(|&(byte, _)| accept(byte))?;
        self.position = after;
        self.spelling.push(byte);
        Some(byte)
    }

    fn take(&mut self, wanted: u8) -> bool {
        self.take_if(|byte| byte == wanted).is_some()
    }

    fn take_pair(&mut self, first: u8, second: impl Fn(u8) -> bool) -> bool {
        let after = self.at(self.position).filter(|&(byte, _)| byte == first);
        let matches = after.and_then(|(_, after)| self.at(after)).is_some_and(|at| second(at.0));
        matches && self.take(first) && self.take_if(second).is_some()
    }

    /// Moves to the next token, and gives its first character.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let Some((byte, after)) = self.at(self.position) else {
                self.position = self.text.len();
                return None;
            };
            match byte {
                b'\n' if self.is_in_directive => return None,
                b'\n' => (self.position, self.starts_line) = (after, true),
                b'/' if self.skip_comment(after) => {
                    if self.language != Text::C {
                        continue;
                    }
                }
                _ if is_blank(byte) => self.position = after,
                _ => {
                    // A token's span begins after the splices that lead to it.
                    if self.text[after - 1] == byte {
                        self.position = after - 1;
                    }
                    self.starts_line &= !(byte == b'#' && self.is_at_continuation_mark());
                    return Some(byte);
                }
            }
            self.follows_space = true;
        }
    }

    /// In fixed form, any character in the sixth column continues the line before.
    fn is_at_continuation_mark(&self) -> bool {
        self.language == Text::Fortran { is_fixed_form: true }
            && self.text[..self.position].ends_with(b"\n     ")
    }

    fn skip_comment(&mut self, after_slash: usize) -> bool {
        match self.at(after_slash) {
            Some((b'*', mut position)) => {
                while let Some(star) = memchr::memchr(b'*', &self.text[position..]) {
                    position += star + 1;
                    if let Some((b'/', after)) = self.at(position) {
                        self.position = after;
                        return true;
                    }
                }
                self.unclosed_comment = Some(Span::new(self.offset(), self.offset() + 2));
                self.position = self.text.len();
                true
            }
            Some((b'/', position))
                if self.language == Text::C
                    && (self.standard.is_gnu || self.standard.year >= 1999) =>
            {
                self.position = position;
                while let Some((_, after)) = self.at(self.position).filter(|at| at.0 != b'\n') {
                    self.position = after;
                }
                true
            }
            _ => false,
        }
    }

    pub fn next(&mut self, names: &mut Names) -> Token {
        let first = self.peek();
        let start = self.offset();
        self.spelling.clear();
        let kind = first.map_or(TokenKind::End, |first| self.scan(first));
        let name = match kind {
            TokenKind::End => Name::EMPTY,
            TokenKind::Punct(punct) if punct.spelling().as_bytes() == self.spelling => punct.name(),
            _ => names.intern(&self.spelling),
        };
        Token {
            follows_space: std::mem::take(&mut self.follows_space),
            starts_line: std::mem::take(&mut self.starts_line),
            ..Token::new(kind, name, Span::new(start, self.offset()))
        }
    }

    fn scan(&mut self, first: u8) -> TokenKind {
        if first.is_ascii_digit() || self.take_pair(b'.', |byte| byte.is_ascii_digit()) {
            self.scan_number();
            return TokenKind::Number;
        }
        while self.take_word_part() {}
        let (year, is_gnu) = (self.standard.year, self.standard.is_gnu);
        let has_unicode = year >= 2011 || is_gnu && year >= 1999;
        let quotes: &[u8] = match &self.spelling[..] {
            b"" | b"L" => b"\"'",
            b"u" | b"U" if has_unicode => b"\"'",
            b"u8" if year >= 2023 => b"\"'",
            b"u8" if has_unicode => b"\"",
            _ => return TokenKind::Identifier,
        };
        if let Some(quote) = self.take_if(|byte| quotes.contains(&byte)) {
            return self.scan_literal(quote);
        }
        if !self.spelling.is_empty() {
            return TokenKind::Identifier;
        }
        self.take(first);
        self.scan_punctuator(first).map_or(TokenKind::Other, TokenKind::Punct)
    }

    fn take_word_part(&mut self) -> bool {
        let rest = &self.text[self.position..];
        let plain = rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
        self.spelling.extend_from_slice(&rest[..plain]);
        self.position += plain;
        plain > 0 || self.take_if(is_word_byte).is_some() || self.take_letter().is_some()
    }

    /// Takes a letter beyond ASCII, in UTF-8 or as `\uXXXX`, and spells it in UTF-8.
    fn take_letter(&mut self) -> Option<()> {
        let (first, after) = self.at(self.position)?;
        let (letter, after) = if first == b'\\' {
            let (marker, mut after) = self.at(after)?;
            let mut code = 0;
            for _ in 0..4 << memchr::memchr(marker, b"uU")? {
                let (digit, next) = self.at(after)?;
                (code, after) = (code << 4 | char::from(digit).to_digit(16)?, next);
            }
            (char::from_u32(code)?, after)
        } else if first.is_ascii() {
            return None;
        } else {
            let bytes = &self.text[after - 1..self.text.len().min(after + 3)];
            let letter = bytes.utf8_chunks().next()?.valid().chars().next()?;
            (letter, after - 1 + letter.len_utf8())
        };
        // Typographic spaces, quotes and dashes come from pasted text, and are no part of a name.
        let is_typography = matches!(letter, '\u{2000}'..='\u{203e}' | '\u{2212}' | '\u{feff}');
        if letter < '\u{a8}' || letter.is_whitespace() || is_typography {
            return None;
        }
        self.spelling.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        self.position = after;
        Some(())
    }

    fn scan_number(&mut self) {
        if self.language != Text::C {
            // `1.eq.N` holds a name, and so does `1._KIND`.
            while self.take_word_part() {}
            return;
        }
        while self.take_word_part()
            || self.take(b'.')
            || matches!(self.spelling.last(), Some(b'e' | b'E' | b'p' | b'P'))
                && (self.take(b'+') || self.take(b'-'))
            || self.standard.year >= 2023 && self.take_pair(b'\'', is_word_byte)
        {}
    }

    fn scan_literal(&mut self, quote: u8) -> TokenKind {
        while let Some(byte) = self.take_if(|byte| byte != b'\n') {
            if byte == quote {
                return if quote == b'"' { TokenKind::String } else { TokenKind::Character };
            } else if byte == b'\\' && self.language == Text::C {
                self.take_if(|byte| byte != b'\n');
            } else if byte == b'&' && self.is_in_arguments {
                self.join_continued_literal();
            }
        }
        TokenKind::Other
    }

    /// Drops the `&` that was just taken, if it ends the line and another begins the next.
    fn join_continued_literal(&mut self) {
        let rest = &self.text[self.position..];
        let gap = &rest[..rest.len() - rest.trim_ascii_start().len()];
        if self.language == (Text::Fortran { is_fixed_form: false })
            && gap.contains(&b'\n')
            && rest.get(gap.len()) == Some(&b'&')
        {
            self.spelling.pop();
            self.position += gap.len() + 1;
        }
    }

    fn scan_punctuator(&mut self, first: u8) -> Option<Punct> {
        use Punct::*;
        let (alone, longer): (Punct, &[(u8, Punct)]) = match first {
            b'(' => (LeftParen, &[]),
            b')' => (RightParen, &[]),
            b'[' => (LeftBracket, &[]),
            b']' => (RightBracket, &[]),
            b'{' => (LeftBrace, &[]),
            b'}' => (RightBrace, &[]),
            b',' => (Comma, &[]),
            b';' => (Semicolon, &[]),
            b'?' => (Question, &[]),
            b'~' => (Tilde, &[]),
            b'.' if self.take_pair(b'.', |byte| byte == b'.') => (Ellipsis, &[]),
            b'.' => (Dot, &[]),
            b':' => (Colon, &[(b'>', RightBracket)]),
            b'+' => (Plus, &[(b'+', PlusPlus), (b'=', PlusAssign)]),
            b'-' => (Minus, &[(b'-', MinusMinus), (b'=', MinusAssign), (b'>', Arrow)]),
            b'*' => (Star, &[(b'=', StarAssign)]),
            b'/' => (Slash, &[(b'=', SlashAssign)]),
            b'%' if self.take(b':') => {
                (if self.take_pair(b'%', |byte| byte == b':') { HashHash } else { Hash }, &[])
            }
            b'%' => (Percent, &[(b'=', PercentAssign), (b'>', RightBrace)]),
            b'&' => (Ampersand, &[(b'&', AndAnd), (b'=', AmpersandAssign)]),
            b'|' => (Pipe, &[(b'|', OrOr), (b'=', PipeAssign)]),
            b'^' => (Caret, &[(b'=', CaretAssign)]),
            b'!' => (Bang, &[(b'=', NotEqual)]),
            b'=' => (Assign, &[(b'=', EqualEqual)]),
            b'#' => (Hash, &[(b'#', HashHash)]),
            b'<' if self.take(b'<') => (ShiftLeft, &[(b'=', ShiftLeftAssign)]),
            b'<' => (Less, &[(b'=', LessEqual), (b':', LeftBracket), (b'%', LeftBrace)]),
            b'>' if self.take(b'>') => (ShiftRight, &[(b'=', ShiftRightAssign)]),
            b'>' => (Greater, &[(b'=', GreaterEqual)]),
            _ => return None,
        };
        Some(longer.iter().find(|&&(byte, _)| self.take(byte)).map_or(alone, |&(_, punct)| punct))
    }

    /// Takes `<name>` or `"name"`, in which comments and escapes mean nothing, as one string.
    pub fn header_name(&mut self, names: &mut Names) -> Option<Token> {
        let closing = b">\""[memchr::memchr(self.peek()?, b"<\"")?];
        let (position, start) = (self.position, self.offset());
        self.spelling.clear();
        self.take_if(|_| true);
        while self.take_if(|byte| byte != closing && byte != b'\n').is_some() {}
        if !self.take(closing) {
            self.position = position;
            return None;
        }
        let span = Span::new(start, self.offset());
        Some(Token::new(TokenKind::String, names.intern(&self.spelling), span))
    }

    /// Moves to the next `#` that begins a line, or to the end.
    pub fn skip_to_directive(&mut self) {
        while let Some(first) = self.peek() {
            let position = self.position;
            self.spelling.clear();
            if self.scan(first) == TokenKind::Punct(Punct::Hash) && self.starts_line {
                self.position = position;
                return;
            }
            self.starts_line = false;
        }
    }
}
