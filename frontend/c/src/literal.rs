//! The values and types of numbers, character constants and strings. A fault is returned as its
//! message.

use std::fmt;

use crate::types::{Float, Integer};
use hir::Real;

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(i128, Integer),
    Real(Real),
    Imaginary(Real),
    /// `nullptr`.
    Null,
}

/// A string, without the zero that ends it.
#[derive(Clone, Debug)]
pub struct Text {
    /// The type of an element.
    pub unit: Integer,
    /// As they lie in memory.
    pub bytes: Vec<u8>,
}

impl Text {
    pub fn unit_bytes(&self) -> usize {
        usize::from(self.unit.bits() / 8)
    }

    /// The number of elements.
    pub fn length(&self) -> u64 {
        (self.bytes.len() / self.unit_bytes()) as u64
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

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.bytes))
    }
}

/// The wrapped value of the first digits, and how many they are.
fn leading_digits(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value.wrapping_mul(radix) | digit, count + 1))
}

/// The element type that a literal's prefix asks for, and the text between its quotes.
fn split_quoted(spelling: &[u8]) -> (Option<Integer>, &[u8]) {
    let open = memchr::memchr2(b'"', b'\'', spelling).unwrap_or(0);
    let unit = match &spelling[..open] {
        b"L" => Some(Integer::Int),
        b"u" => Some(Integer::UnsignedShort),
        b"U" => Some(Integer::UnsignedInt),
        _ => None,
    };
    (unit, spelling.get(open + 1..spelling.len().saturating_sub(1)).unwrap_or_default())
}

/// Joins adjacent strings. `plain` is the type `char`.
pub fn string(spellings: &[&[u8]], plain: Integer) -> Result<Text, String> {
    let mut units = spellings.iter().filter_map(|spelling| split_quoted(spelling).0);
    let unit = units.next().unwrap_or(plain);
    if units.any(|other| other != unit) {
        return Err("strings with different prefixes cannot be joined".into());
    }
    let mut text = Text { unit, bytes: Vec::new() };
    for spelling in spellings {
        text.push_body(split_quoted(spelling).1)?;
    }
    Ok(text)
}

pub fn character(spelling: &[u8], plain: Integer) -> Result<Literal, String> {
    let text = string(&[spelling], plain)?;
    let big_endian = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
    let (value, ty) = match text.bytes[..] {
        [] => return Err("a character constant cannot be empty".into()),
        [byte] if spelling.starts_with(b"u8") => (byte.into(), Integer::UnsignedChar),
        [byte] if plain.is_signed() => ((byte as i8).into(), Integer::Int),
        _ if text.unit == plain => (text.bytes.iter().fold(0, big_endian).into(), Integer::Int),
        _ => {
            (text.bytes.iter().rev().take(text.unit_bytes()).fold(0, big_endian).into(), text.unit)
        }
    };
    Ok(Literal::Integer(value, ty))
}

pub fn number(spelling: &str) -> Result<Literal, String> {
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
            parsed => parsed.ok().and_then(|value| integer(value.into(), rest, radix)),
        }
    };
    literal.ok_or_else(|| format!("`{spelling}` is not a valid number"))
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()))
}

fn integer(value: i128, suffix: &str, radix: u32) -> Option<Literal> {
    let unsigned = suffix.strip_prefix('u').or_else(|| suffix.strip_suffix('u'));
    let ranks = [Integer::Int, Integer::Long, Integer::LongLong];
    let least = ["", "l", "ll"].iter().position(|size| *size == unsigned.unwrap_or(suffix))?;
    let mut candidates = ranks[least..].iter().flat_map(|&rank| [rank, rank.to_unsigned()]);
    let is_allowed = |ty: Integer| match unsigned {
        Some(_) => !ty.is_signed(),
        None => ty.is_signed() || radix != 10,
    };
    let ty = candidates.find(|&ty| is_allowed(ty) && ty.holds(value));
    Some(Literal::Integer(value, ty.unwrap_or(Integer::UnsignedLongLong)))
}

/// `rest` is the end of `text`, from the point or the exponent on.
fn real(text: &str, mut rest: &str, radix: u32) -> Option<Literal> {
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
    Some(if imaginary.is_some() { Literal::Imaginary(value) } else { Literal::Real(value) })
}
