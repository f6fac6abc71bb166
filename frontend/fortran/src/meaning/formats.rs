//! Checks the text of a format, as far as no runtime would accept it.

/// What is wrong with a format, and whether that is only something that the standard lacks.
pub fn format_fault(text: &[u8]) -> Option<(&'static str, bool)> {
    let mut format = Format { rest: text, ..Format::default() };
    let outcome = if format.eat(b"(") { format.items() } else { Err("a format begins with `(`") };
    outcome.err().map(|it| (it, false)).or(format.extension.map(|it| (it, true)))
}

pub fn has_zero_width(text: &[u8]) -> bool {
    let mut format = Format { rest: text, ..Format::default() };
    format.eat(b"(") && format.items().is_ok() && format.has_zero_width
}

#[derive(Default)]
struct Format<'t> {
    has_zero_width: bool,
    rest: &'t [u8],
    extension: Option<&'static str>,
}

type Checked = std::result::Result<(), &'static str>;

impl Format<'_> {
    fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().map(u8::to_ascii_lowercase)
    }

    fn eat(&mut self, word: &[u8]) -> bool {
        let start = self.rest;
        let is_there =
            word.iter().all(|&it| self.peek() == Some(it) && self.rest.split_off_first().is_some());
        if !is_there {
            self.rest = start;
        }
        is_there
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            number = Some(
                number.unwrap_or(0_usize).saturating_mul(10).saturating_add((digit - b'0').into()),
            );
            self.rest = &self.rest[1..];
        }
        number
    }

    fn string(&mut self, quote: u8) -> Checked {
        let length = self.rest[1..]
            .iter()
            .position(|&it| it == quote)
            .ok_or("a string in this format is never closed")?;
        self.rest = &self.rest[length + 2..];
        if self.rest.first() == Some(&quote) { self.string(quote) } else { Ok(()) }
    }

    /// The items up to the closing parenthesis.
    fn items(&mut self) -> Checked {
        let mut depth = 1;
        while depth > 0 {
            let is_signed = self.eat(b"-") || self.eat(b"+");
            let count = self.number();
            let next = self.peek().ok_or("this format is never closed")?;
            if next == b'p' && count.is_none() || is_signed && next != b'p' {
                return Err("a scale factor is a number and then `p`");
            } else if count == Some(0) && next != b'p' {
                return Err("a repeat count cannot be zero");
            }
            match next {
                b'\'' | b'"' => self.string(next)?,
                b'h' => {
                    self.rest = self
                        .rest
                        .get(1 + count.ok_or("`h` needs a count")?..)
                        .ok_or("this format is never closed")?
                }
                b'(' | b')' | b',' | b'/' | b':' | b'*' | b'$' | b'\\' | b'p' | b'x' => {
                    depth += i32::from(next == b'(') - i32::from(next == b')');
                    self.rest = &self.rest[1..];
                    if next == b'*' && self.peek() != Some(b'(') {
                        return Err("`*` in a format comes before a group in parentheses");
                    } else if next == b'$' || next == b'x' && count.is_none() {
                        self.extension = Some("`$`, or `x` with no count,");
                    }
                }
                _ => self.descriptor()?,
            }
        }
        Ok(())
    }

    fn descriptor(&mut self) -> Checked {
        let modes: [&[u8]; 13] = [
            b"bn", b"bz", b"dc", b"dp", b"rc", b"rd", b"rn", b"rp", b"ru", b"rz", b"sp", b"ss",
            b"s",
        ];
        if modes.iter().any(|it| self.eat(it)) {
            return Ok(());
        }
        if self.eat(b"dt") {
            if let Some(quote @ (b'\'' | b'"')) = self.peek() {
                self.string(quote)?;
            }
            if self.eat(b"(") {
                while {
                    let _ = self.eat(b"-") || self.eat(b"+");
                    self.number().ok_or("`dt` takes integers in its parentheses")?;
                    self.eat(b",")
                } {}
                if !self.eat(b")") {
                    return Err("`dt` takes integers in its parentheses");
                }
            }
            return Ok(());
        }
        let words: [&[u8]; 16] = [
            b"tl", b"tr", b"t", b"en", b"es", b"ex", b"e", b"d", b"f", b"g", b"i", b"b", b"o",
            b"z", b"l", b"a",
        ];
        let word = words
            .into_iter()
            .find(|it| self.eat(it))
            .ok_or("this format has an unknown descriptor")?;
        let width = self.number();
        self.has_zero_width |= width == Some(0) && word == b"i";
        if matches!(word[0], b't' | b'a') && width == Some(0) || word[0] == b't' && width.is_none()
        {
            return Err("this format needs a positive width or position");
        } else if width.is_none() && word != b"a" {
            self.extension = Some("a descriptor with no width");
        }
        let has_digits = self.eat(b".");
        if has_digits && self.number().is_none() {
            return Err("a number follows the point in a descriptor");
        }
        if !has_digits
            && width.is_some()
            && (matches!(word[0], b'e' | b'd' | b'f') || word == b"g" && width != Some(0))
        {
            self.extension = Some("a real's descriptor with no point");
        }
        if has_digits
            && matches!(word[0], b'e' | b'g')
            && self.rest.get(1).is_some_and(u8::is_ascii_digit)
            && self.eat(b"e")
        {
            self.number();
        }
        Ok(())
    }
}
