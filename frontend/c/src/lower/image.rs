//! Turns a resolved initialiser into the bytes of an object with static storage.

use hir::{Expr, ExprKind, Image, Piece};
use source::Span;

use super::Lowering;
use super::initializer::Init;
use crate::types::{Kind, Length, Type};
use crate::with_stack;

impl Lowering<'_> {
    /// Fails with the span of a part that is not constant.
    pub(super) fn image(&self, init: &Init, ty: &Type) -> Result<Vec<Piece>, Span> {
        let mut image = Image::default();
        self.write_init(&mut image, 0, init, ty)?;
        Ok(image.into_pieces())
    }

    fn write_init(
        &self,
        image: &mut Image,
        offset: u64,
        init: &Init,
        ty: &Type,
    ) -> Result<(), Span> {
        match init {
            Init::Zero => {}
            Init::Text(text) => image.put_bytes(offset, &text.bytes),
            Init::Value(value, span) => self.write_value(image, offset, value).ok_or(*span)?,
            Init::Parts(parts) => {
                for (&position, part) in parts {
                    let (part_type, start, bits) = self.part_layout(ty, position);
                    if let (Some(bits), Init::Value(value, span)) = (bits, part) {
                        image.put_bits(
                            offset + start,
                            bits,
                            self.fold_integer(value).ok_or(*span)?,
                        );
                    } else {
                        with_stack(|| self.write_init(image, offset + start, part, &part_type))?;
                    }
                }
            }
        }
        // The elements of a flexible member make the object longer, even where they are zero.
        if let Kind::Array(element, Length::Unknown) = ty.kind()
            && let bytes @ 1.. = init.length() * self.size_of(element)
        {
            image.lengthen(offset + bytes);
        }
        Ok(())
    }

    fn write_value(&self, image: &mut Image, offset: u64, value: &Expr) -> Option<()> {
        match &value.kind {
            ExprKind::Zero => {}
            ExprKind::Load(place) if value.ty.is_aggregate() => {
                image.put_pieces(offset, &self.stored_pieces(place)?);
            }
            _ => image.put(offset, &self.constant(value)?, self.module.size_of(&value.ty)?),
        }
        Some(())
    }
}
