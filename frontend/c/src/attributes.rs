//! What attributes say about a declaration, and about its type.

use hir::{Attributes as Flags, Visibility};
use source::Span;

use crate::Result;
use crate::ast::Identifier;
use crate::types::{Float, Integer, Kind, Type};
use crate::unit::Unit;

const MOST_VECTOR_BYTES: u64 = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub align: Option<u32>,
    pub is_packed: bool,
    pub is_weak: bool,
    pub is_kept: bool,
    pub is_gnu_inline: bool,
    pub is_transparent: bool,
    pub may_alias: bool,
    /// See [`BOUND`](crate::vocabulary::BOUND) and the attribute after it.
    pub is_bound: bool,
    pub outside: hir::Outside,
    pub is_common: Option<bool>,
    pub function: Flags,
    pub section: Option<String>,
    pub alias: Option<String>,
    pub visibility: Option<Visibility>,
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    pub cleanup: Option<Identifier>,
    pub vector_bytes: Option<(i128, Span)>,
    pub mode: Option<Identifier>,
}

impl Attributes {
    /// Adds what a later declaration of the same symbol says.
    pub fn merge(&mut self, later: Attributes) {
        self.align = self.align.max(later.align);
        self.is_weak |= later.is_weak;
        self.is_kept |= later.is_kept;
        self.is_gnu_inline |= later.is_gnu_inline;
        self.function |= later.function;
        self.is_common = later.is_common.or(self.is_common);
        self.section = later.section.or(self.section.take());
        self.alias = later.alias.or(self.alias.take());
        self.visibility = self.visibility.or(later.visibility);
        self.constructor = later.constructor.or(self.constructor);
        self.destructor = later.destructor.or(self.destructor);
    }
}

/// A type, and the attributes of the declaration that gave it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub ty: Type,
    pub attributes: Attributes,
}

/// Applies `mode` and `vector_size` to the type that the specifiers name.
pub fn resized(unit: &mut Unit, mut ty: Type, attributes: &Attributes) -> Result<Type> {
    let qualifiers = ty.qualifiers;
    if let Some(mode) = attributes.mode {
        let name = unit.text(mode.name).trim_matches('_');
        let kind = in_mode(&ty, name).ok_or_else(|| {
            unit.unsupported(mode.span, format!("the mode `{name}` on this type"))
        })?;
        ty = Type::from(kind).qualified(qualifiers);
    }
    let Some((bytes, span)) = attributes.vector_bytes else { return Ok(ty) };
    if !ty.is_real()
        || ty.as_integer() == Some(Integer::Bool)
        || ty.as_float() == Some(Float::Extended)
    {
        return Err(unit.type_error(span, "there is no vector of {}", &[&ty]));
    }
    let size = unit.size_of(&ty);
    match u64::try_from(bytes) {
        Ok(bytes) if bytes.is_power_of_two() && (size..=MOST_VECTOR_BYTES).contains(&bytes) => {
            Ok(Type::from(Kind::Vector(ty.unqualified(), (bytes / size) as u32))
                .qualified(qualifiers))
        }
        _ => Err(unit.error(
            span,
            format!(
                "this vector's size must be a power of two, from {size} to {MOST_VECTOR_BYTES}"
            ),
        )),
    }
}

fn in_mode(ty: &Type, mode: &str) -> Option<Kind> {
    if let Some(integer) = ty.as_integer() {
        let bits = match mode {
            "QI" | "byte" => 8,
            "HI" => 16,
            "SI" => 32,
            "DI" | "word" | "pointer" | "unwind_word" => 64,
            "TI" => 128,
            _ => return None,
        };
        return Some(Kind::Integer(Integer::with_bits(bits, integer.is_signed())));
    }
    ty.as_float()?;
    let format = match mode.strip_suffix(if ty.is_complex() { 'C' } else { 'F' })? {
        "H" => Float::Half,
        "S" => Float::Single,
        "D" => Float::Double,
        "X" => Float::Extended,
        "T" => Float::Quad,
        _ => return None,
    };
    Some(if ty.is_complex() { Kind::Complex(format) } else { Kind::Float(format) })
}
