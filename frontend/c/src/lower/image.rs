//! The bytes of objects with static storage: writes them from initialisers, and reads constants
//! back from them.

use hir::{BitField, Expr, ExprKind, Piece, PieceValue, Place, Referent};
use source::Span;

use super::Lowering;
use super::constant::{Constant, parts_of, wrap};
use super::initializer::Init;
use crate::types::{Kind, Length, Type};
use crate::with_stack;
use hir::Real;

/// Pieces that are closer than this are joined.
const LEAST_GAP: u64 = 32;

/// Pieces, written in the order of their offsets.
#[derive(Default)]
struct Image {
    pieces: Vec<Piece>,
}

fn end_of(piece: &Piece) -> u64 {
    piece.offset
        + match &piece.value {
            PieceValue::Bytes(bytes) => bytes.len() as u64,
            PieceValue::Address(..) => 8,
        }
}

impl Image {
    /// Sets bits. Only a bit-field shares a byte with what was written before it.
    fn merge(&mut self, offset: u64, new: &[u8]) {
        if let Some(Piece { offset: start, value: PieceValue::Bytes(bytes) }) =
            self.pieces.last_mut()
            && (*start..=*start + bytes.len() as u64 + LEAST_GAP).contains(&offset)
        {
            let at = (offset - *start) as usize;
            bytes.resize(bytes.len().max(at + new.len()), 0);
            std::iter::zip(&mut bytes[at..], new).for_each(|(byte, new)| *byte |= new);
        } else {
            self.pieces.push(Piece { offset, value: PieceValue::Bytes(new.to_vec()) });
        }
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        if bytes.iter().any(|&byte| byte != 0) {
            self.merge(offset, bytes);
        }
    }

    fn write_bits(&mut self, offset: u64, field: BitField, value: i128) {
        let mut bytes = vec![0; (usize::from(field.start) + usize::from(field.width)).div_ceil(8)];
        for bit in 0..field.width {
            let at = usize::from(field.start) + usize::from(bit);
            bytes[at / 8] |= ((value >> bit & 1) as u8) << (at % 8);
        }
        self.write(offset, &bytes);
    }

    fn write_constant(&mut self, offset: u64, constant: &Constant, size: u64) {
        match constant {
            Constant::Int(value) => self.write(offset, &value.to_le_bytes()[..size as usize]),
            Constant::Real(real) => self.write(offset, &real.bits.to_le_bytes()[..size as usize]),
            Constant::Parts(parts) => {
                let size = size / parts.len() as u64;
                for (index, part) in (0..).zip(parts) {
                    self.write_constant(offset + index * size, part, size);
                }
            }
            Constant::Address(referent, added) => {
                self.pieces.push(Piece { offset, value: PieceValue::Address(*referent, *added) });
            }
        }
    }
}

/// The pieces that lie in `size` bytes from `offset`, with offsets from there. `None` if those
/// bytes hold a part of an address.
fn slice(pieces: &[Piece], offset: u64, size: u64) -> Option<Vec<Piece>> {
    let end = offset + size;
    let first = pieces.partition_point(|piece| end_of(piece) <= offset);
    let cut = |piece: &Piece| {
        let (from, to) = (piece.offset.max(offset), end_of(piece).min(end));
        let value = match &piece.value {
            PieceValue::Bytes(bytes) => PieceValue::Bytes(
                bytes[(from - piece.offset) as usize..(to - piece.offset) as usize].to_vec(),
            ),
            address if to - from == 8 => address.clone(),
            PieceValue::Address(..) => return None,
        };
        Some(Piece { offset: from - offset, value })
    };
    pieces[first..].iter().take_while(|piece| piece.offset < end).map(cut).collect()
}

impl Lowering<'_> {
    /// Fails with the span of a part that is not constant.
    pub(super) fn image(&self, init: &Init, ty: &Type) -> Result<Vec<Piece>, Span> {
        let mut image = Image::default();
        self.write_init(&mut image, 0, init, ty)?;
        Ok(image.pieces)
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
            Init::Text(text) => image.write(offset, &text.bytes),
            Init::Value(value, span) => self.write_value(image, offset, value).ok_or(*span)?,
            Init::Parts(parts) => {
                for (&position, part) in parts {
                    let (part_type, start, bits) = self.part_layout(ty, position);
                    if let (Some(bits), Init::Value(value, span)) = (bits, part) {
                        image.write_bits(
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
            && let Some(last) = (init.length() * self.size_of(element)).checked_sub(1)
            && image.pieces.last().is_none_or(|piece| end_of(piece) <= offset + last)
        {
            image.merge(offset + last, &[0]);
        }
        Ok(())
    }

    fn write_value(&self, image: &mut Image, offset: u64, value: &Expr) -> Option<()> {
        match &value.kind {
            ExprKind::Zero => {}
            ExprKind::Load(place) if value.ty.is_aggregate() => {
                let moved = |piece: Piece| Piece { offset: offset + piece.offset, ..piece };
                image.pieces.extend(self.stored_pieces(place)?.into_iter().map(moved));
            }
            _ => image.write_constant(
                offset,
                &self.evaluate(value)?,
                self.module.size_of(&value.ty)?,
            ),
        }
        Some(())
    }

    /// What a place in a constant object holds.
    fn stored_pieces(&self, place: &Place) -> Option<Vec<Piece>> {
        let Constant::Address(referent @ Referent::Variable(id), offset) =
            self.constant_address(place)?
        else {
            return None;
        };
        let variable = &self.module[id];
        let is_fixed = variable.is_constant
            || self.is_in_static_initializer && self.static_literals.contains(&id);
        let (offset, size) = (u64::try_from(offset).ok()?, self.module.size_of(&place.ty)?);
        let is_inside = offset + size <= self.module.size_of(&variable.ty)?;
        let pieces = variable.global.as_ref()?.initializer.as_ref()?;
        let is_readable =
            is_fixed && is_inside && !self.is_weak(referent) && self.bit_field(place).is_none();
        is_readable.then(|| slice(pieces, offset, size))?
    }

    pub(super) fn stored_constant(&self, place: &Place) -> Option<Constant> {
        self.decode(&self.stored_pieces(place)?, &place.ty)
    }

    /// The constant of type `to` that has the same bytes.
    pub(super) fn reinterpret(
        &self,
        constant: &Constant,
        from: &hir::Type,
        to: &hir::Type,
    ) -> Option<Constant> {
        let mut image = Image::default();
        image.write_constant(0, constant, self.module.size_of(from)?);
        self.decode(&image.pieces, to)
    }

    fn decode(&self, pieces: &[Piece], ty: &hir::Type) -> Option<Constant> {
        if let Some((part, count)) = parts_of(ty) {
            let size = self.module.size_of(&part)?;
            let each = (0..count.into())
                .map(|index: u64| self.decode(&slice(pieces, index * size, size)?, &part));
            return each.collect::<Option<_>>().map(Constant::Parts);
        }
        if ty.is_aggregate() {
            return None;
        }
        let mut buffer = [0; 16];
        for piece in pieces {
            match (&piece.value, ty) {
                (PieceValue::Bytes(bytes), _) => {
                    buffer[piece.offset as usize..][..bytes.len()].copy_from_slice(bytes)
                }
                (
                    PieceValue::Address(referent, added),
                    hir::Type::Pointer(_) | hir::Type::Int { bits: 64, .. },
                ) => {
                    return Some(Constant::Address(*referent, *added));
                }
                _ => return None,
            }
        }
        Some(match *ty {
            hir::Type::Float(format) => {
                Constant::Real(Real { format, bits: u128::from_le_bytes(buffer) })
            }
            _ => Constant::Int(wrap(i128::from_le_bytes(buffer), ty)),
        })
    }
}
