//! Turns a resolved initialiser into the bytes of an object with static storage.

use hir::{Expr, ExprKind, Image, Piece};
use source::Span;

use super::tree::Init;
use crate::types::{Kind, Length, Type};
use crate::unit::Unit;
use crate::{constants, with_stack};

/// Fails with the span of a part that is not constant.
pub fn pieces(unit: &Unit, init: &Init, ty: &Type) -> Result<Vec<Piece>, Span> {
    let mut image = Image::default();
    write_init(unit, &mut image, 0, init, ty)?;
    Ok(image.into_pieces())
}

fn write_init(
    unit: &Unit,
    image: &mut Image,
    offset: u64,
    init: &Init,
    ty: &Type,
) -> Result<(), Span> {
    match init {
        Init::Zero => {}
        Init::Text(text) => image.put_bytes(offset, &text.bytes),
        Init::Value(value, span) => write_value(unit, image, offset, value).ok_or(*span)?,
        Init::Parts(parts) => {
            for (&position, part) in parts {
                let (part_type, start, bits) = unit.part_layout(ty, position);
                if let (Some(bits), Init::Value(value, span)) = (bits, part) {
                    image.put_bits(
                        offset + start,
                        bits,
                        constants::integer(unit, value).ok_or(*span)?,
                    );
                } else {
                    with_stack(|| write_init(unit, image, offset + start, part, &part_type))?;
                }
            }
        }
    }
    // The elements of a flexible member make the object longer, even where they are zero.
    if let Kind::Array(element, Length::Unknown) = ty.kind()
        && let bytes @ 1.. = init.length() * unit.size_of(element)
    {
        image.lengthen(offset + bytes);
    }
    Ok(())
}

fn write_value(unit: &Unit, image: &mut Image, offset: u64, value: &Expr) -> Option<()> {
    match &value.kind {
        ExprKind::Zero => {}
        ExprKind::Load(place) if value.ty.is_aggregate() => {
            image.put_pieces(offset, &constants::stored_pieces(unit, place)?);
        }
        _ => image.put(offset, &constants::value(unit, value)?, unit.module.size_of(&value.ty)?),
    }
    Some(())
}
