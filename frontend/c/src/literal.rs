//! Gives C's types to numbers, character constants and strings. A fault is returned as its message.

use std::fmt;

use hir::Real;
use preprocess::literal::{self, Encoded, Encoding, Number, Whole};

use crate::types::Integer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Integer(i128, Integer),
    Real(Real),
    Imaginary(Real),
    /// `nullptr`.
    Null,
}

/// A string, without the zero that ends it.
#[derive(Clone, Debug, PartialEq, Eq)]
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
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.bytes))
    }
}

fn unit(encoding: Encoding, narrow: Integer) -> Integer {
    match encoding {
        Encoding::Narrow => narrow,
        Encoding::Utf16 => Integer::UnsignedShort,
        Encoding::Utf32 => Integer::UnsignedInt,
        Encoding::Wide => Integer::Int,
    }
}

/// Joins adjacent strings. `plain` is the type `char`.
pub fn string(spellings: &[&[u8]], plain: Integer) -> Result<Text, String> {
    let Encoded { encoding, bytes } = literal::string(spellings)?;
    Ok(Text { unit: unit(encoding, plain), bytes })
}

pub fn character(spelling: &[u8], plain: Integer) -> Result<Literal, String> {
    let (value, encoding) = literal::character(spelling, plain.is_signed())?;
    let is_byte = spelling.starts_with(b"u8") && Integer::UnsignedChar.holds(value);
    let narrow = if is_byte { Integer::UnsignedChar } else { Integer::Int };
    Ok(Literal::Integer(value, unit(encoding, narrow)))
}

pub fn number(spelling: &str) -> Result<Literal, String> {
    Ok(match literal::number(spelling)? {
        Number::Whole(whole) => Literal::Integer(whole.value.into(), type_of(whole)),
        Number::Real(real) => Literal::Real(real),
        Number::Imaginary(real) => Literal::Imaginary(real),
    })
}

/// The first type that holds the number, of those that its suffix and its base allow.
fn type_of(whole: Whole) -> Integer {
    let ranks = [Integer::Int, Integer::Long, Integer::LongLong];
    let mut candidates = ranks[whole.longs..].iter().flat_map(|&rank| [rank, rank.to_unsigned()]);
    let is_allowed = |ty: Integer| match whole.is_unsigned {
        true => !ty.is_signed(),
        false => ty.is_signed() || !whole.is_decimal,
    };
    let ty = candidates.find(|&ty| is_allowed(ty) && ty.holds(whole.value.into()));
    ty.unwrap_or(Integer::UnsignedLongLong)
}
