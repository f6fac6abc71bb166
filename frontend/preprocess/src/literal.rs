//! The values of numbers, character constants and strings, and what their prefixes and suffixes
//! say. `#if` needs no more than that, and the language gives them types. A fault is returned as
//! its message.

use hir::{Float, Real};

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Whole(Whole),
    Real(Real),
    Imaginary(Real),
}

#[derive(Clone, Copy, Debug)]
pub struct Whole {
    pub value: u64,
    pub is_decimal: bool,
    /// Its suffix has a `u`.
    pub is_unsigned: bool,
    /// How many times its suffix has an `l`.
    pub longs: usize,
}

/// What the prefix of a string or a character constant asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// No prefix, or `u8`.
    Narrow,
    /// `u`.
    Utf16,
    /// `U`.
    Utf32,
    /// `L`.
    Wide,
}

/// A string as it lies in memory, without the zero that ends it.
pub struct Encoded {
    pub encoding: Encoding,
    pub bytes: Vec<u8>,
}

impl Encoded {
    fn unit_bytes(&self) -> usize {
        match self.encoding {
            Encoding::Narrow => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }

    fn push_unit(&mut self, value: u32) {
        let count = self.unit_bytes();
        self.bytes.extend_from_slice(&value.to_le_bytes()[..count]);
    }

    fn push_char(&mut self, character: char) {
        match self.unit_bytes() {
            1 => self.bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            2 => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    self.push_unit((*unit).into());
                }
            }
            _ => self.push_unit(character.into()),
        }
    }

    /// Appends what stands between a literal's quotes.
    fn push_body(&mut self, mut body: &[u8]) -> Result<(), String> {
        loop {
            let (plain, rest) = body.split_at(memchr::memchr(b'\\', body).unwrap_or(body.len()));
            if self.unit_bytes() == 1 {
                self.bytes.extend_from_slice(plain);
            } else {
                let plain = str::from_utf8(plain).map_err(|_| "a wide literal must be UTF-8")?;
                plain.chars().for_each(|character| self.push_char(character));
            }
            let [_, escape @ ..] = rest else { return Ok(()) };
            body = &escape[self.push_escape(escape)?..];
        }
    }

    /// Appends the escape that follows a backslash, and returns its length.
    fn push_escape(&mut self, escape: &[u8]) -> Result<usize, String> {
        let Some((&first, rest)) = escape.split_first() else { return Ok(0) };
        let (value, length) = match first {
            b'0'..=b'7' => leading_digits(escape, 8, 3),
            b'x' => match leading_digits(rest, 16, usize::MAX) {
                (_, 0) => return Err("`\\x` needs a hexadecimal digit".into()),
                (value, digits) => (value, digits + 1),
            },
            b'u' | b'U' => {
                let wanted = if first == b'u' { 4 } else { 8 };
                let (value, digits) = leading_digits(rest, 16, wanted);
                let character = char::from_u32(value).filter(|_| digits == wanted);
                self.push_char(character.ok_or("this universal character name is not valid")?);
                return Ok(wanted + 1);
            }
            b'a' => (7, 1),
            b'b' => (8, 1),
            b't' => (9, 1),
            b'n' => (10, 1),
            b'v' => (11, 1),
            b'f' => (12, 1),
            b'r' => (13, 1),
            b'e' | b'E' => (27, 1),
            0x80.. => return Ok(0),
            itself => (itself.into(), 1),
        };
        self.push_unit(value);
        Ok(length)
    }
}

/// The wrapped value of the first digits, and how many they are.
fn leading_digits(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value.wrapping_mul(radix) | digit, count + 1))
}

/// The encoding that a literal's prefix asks for, and the text between its quotes.
fn split_quoted(spelling: &[u8]) -> (Option<Encoding>, &[u8]) {
    let open = memchr::memchr2(b'"', b'\'', spelling).unwrap_or(0);
    let unit = match &spelling[..open] {
        b"L" => Some(Encoding::Wide),
        b"u" => Some(Encoding::Utf16),
        b"U" => Some(Encoding::Utf32),
        _ => None,
    };
    (unit, spelling.get(open + 1..spelling.len().saturating_sub(1)).unwrap_or_default())
}

/// Joins adjacent strings.
pub fn string(spellings: &[&[u8]]) -> Result<Encoded, String> {
    let mut units = spellings.iter().filter_map(|spelling| split_quoted(spelling).0);
    let unit = units.next().unwrap_or(Encoding::Narrow);
    if units.any(|other| other != unit) {
        return Err("strings with different prefixes cannot be joined".into());
    }
    let mut text = Encoded { encoding: unit, bytes: Vec::new() };
    for spelling in spellings {
        text.push_body(split_quoted(spelling).1)?;
    }
    Ok(text)
}

/// A narrow constant of several characters holds the last four, and a wide one the last.
pub fn character(spelling: &[u8], is_char_signed: bool) -> Result<(i128, Encoding), String> {
    let text = string(&[spelling])?;
    let big_endian = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
    let value = match text.bytes[..] {
        [] => return Err("a character constant cannot be empty".into()),
        [byte] if is_char_signed && !spelling.starts_with(b"u8") => (byte as i8).into(),
        _ if text.encoding == Encoding::Narrow => text.bytes.iter().fold(0, big_endian).into(),
        _ => text.bytes.iter().rev().take(text.unit_bytes()).fold(0, big_endian).into(),
    };
    Ok((value, text.encoding))
}

pub fn number(spelling: &str) -> Result<Number, String> {
    let text: String =
        spelling.chars().filter(|&c| c != '\'').map(|c| c.to_ascii_lowercase()).collect();
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        _ => (10, &text[..]),
    };
    let (whole, rest) = split_digits(digits, radix.max(10));
    let literal = if rest.starts_with(['.', if radix == 16 { 'p' } else { 'e' }]) {
        real(&text, rest, radix)
    } else {
        let radix = if radix == 10 && whole.starts_with('0') { 8 } else { radix };
        match u64::from_str_radix(whole, radix) {
            Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
                return Err(format!("`{spelling}` is too large for any integer type"));
            }
            _ if rest.contains(['i', 'j']) && rest.chars().all(|c| "ijul".contains(c)) => {
                return Err("a complex integer is not supported yet".into());
            }
            parsed => parsed.ok().and_then(|value| integer(value, rest, radix)),
        }
    };
    literal.ok_or_else(|| format!("`{spelling}` is not a valid number"))
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()))
}

fn integer(value: u64, suffix: &str, radix: u32) -> Option<Number> {
    let unsigned = suffix.strip_prefix('u').or_else(|| suffix.strip_suffix('u'));
    let longs = ["", "l", "ll"].iter().position(|size| *size == unsigned.unwrap_or(suffix))?;
    let (is_decimal, is_unsigned) = (radix == 10, unsigned.is_some());
    Some(Number::Whole(Whole { value, is_decimal, is_unsigned, longs }))
}

/// `rest` is the end of `text`, from the point or the exponent on.
fn real(text: &str, mut rest: &str, radix: u32) -> Option<Number> {
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = split_digits(fraction, radix).1;
    }
    match rest.strip_prefix(if radix == 16 { 'p' } else { 'e' }) {
        Some(exponent) => {
            let (digits, after) =
                split_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10);
            rest = Some(after).filter(|_| !digits.is_empty())?;
        }
        None if radix != 10 => return None,
        None => {}
    }
    let imaginary = rest.strip_prefix(['i', 'j']).or_else(|| rest.strip_suffix(['i', 'j']));
    let format = match imaginary.unwrap_or(rest) {
        "f16" => Float::Half,
        "f" | "f32" => Float::Single,
        "" | "d" | "f64" | "f32x" => Float::Double,
        "l" | "w" | "f64x" => Float::Extended,
        "q" | "f128" => Float::Quad,
        _ => return None,
    };
    let value = Real::parse(&text[..text.len() - rest.len()], format)?;
    Some(if imaginary.is_some() { Number::Imaginary(value) } else { Number::Real(value) })
}
