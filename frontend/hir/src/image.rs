//! The bytes that a global starts with. An [`Image`] takes values in any order, and becomes the
//! [`Piece`]s of an initialiser. [`slice`] and [`read`] find values in those again.

use std::collections::BTreeMap;

use crate::constant::{Constant, wrap};
use crate::{BitField, Module, Piece, PieceValue, Real, Referent, Type};

const PAGE_BYTES: u64 = 256;
/// Bytes with fewer zeros than this between them share a piece.
const LEAST_GAP: u64 = 32;

/// All zero at first. Zeros take no room, so a large array with a few values stays small.
#[derive(Debug, Default)]
pub struct Image {
    pages: BTreeMap<u64, Box<[u8; PAGE_BYTES as usize]>>,
    addresses: BTreeMap<u64, (Referent, i64)>,
    least_length: u64,
}

impl Image {
    pub fn of_bytes(bytes: &[u8]) -> Image {
        let mut image = Image::default();
        image.put_bytes(0, bytes);
        image
    }

    /// Pointers in a row, of which `None` is null.
    pub fn of_pointers(pointers: impl IntoIterator<Item = Option<Referent>>) -> Image {
        let offsets = (0..).step_by(8).zip(pointers);
        let addresses = offsets.filter_map(|(offset, referent)| Some((offset, (referent?, 0))));
        Image { addresses: addresses.collect(), ..Image::default() }
    }

    pub fn put_bytes(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (page, start) = (offset / PAGE_BYTES, (offset % PAGE_BYTES) as usize);
            let (part, rest) = bytes.split_at(bytes.len().min(PAGE_BYTES as usize - start));
            if part.iter().any(|&byte| byte != 0) || self.pages.contains_key(&page) {
                self.page(page)[start..][..part.len()].copy_from_slice(part);
            }
            (offset, bytes) = (offset + part.len() as u64, rest);
        }
    }

    /// It hides any bytes that are put in its place.
    pub fn put_address(&mut self, offset: u64, referent: Referent, addend: i64) {
        self.addresses.insert(offset, (referent, addend));
    }

    /// Puts a constant whose type has `size` bytes.
    pub fn put(&mut self, offset: u64, constant: &Constant, size: u64) {
        match constant {
            Constant::Address(referent, addend) => self.put_address(offset, *referent, *addend),
            Constant::Vector(lanes) => {
                let size = size / lanes.len() as u64;
                (0..).zip(lanes).for_each(|(at, lane)| self.put(offset + at * size, lane, size));
            }
            number => self.put_bytes(offset, &encode(number, size as usize).unwrap_or_default()),
        }
    }

    /// Sets a bit-field, and leaves the bits around it.
    pub fn put_bits(&mut self, offset: u64, field: BitField, value: i128) {
        for bit in 0..field.width {
            let position = u64::from(field.start) + u64::from(bit);
            let (at, shift) = (offset + position / 8, position % 8);
            let byte = &mut self.page(at / PAGE_BYTES)[(at % PAGE_BYTES) as usize];
            *byte = *byte & !(1 << shift) | ((value >> bit & 1) as u8) << shift;
        }
    }

    /// Puts a copy of what another initialiser holds.
    pub fn put_pieces(&mut self, offset: u64, pieces: &[Piece]) {
        for piece in pieces {
            match piece.value {
                PieceValue::Bytes(ref bytes) => self.put_bytes(offset + piece.offset, bytes),
                PieceValue::Address(referent, addend) => {
                    self.put_address(offset + piece.offset, referent, addend);
                }
            }
        }
    }

    /// Makes the pieces reach this far, even over zeros, as those of a flexible member must.
    pub fn lengthen(&mut self, length: u64) {
        self.least_length = self.least_length.max(length);
    }

    fn page(&mut self, number: u64) -> &mut [u8; PAGE_BYTES as usize] {
        self.pages.entry(number).or_insert_with(|| Box::new([0; PAGE_BYTES as usize]))
    }

    /// Images of the same contents give the same pieces, however they were written.
    pub fn into_pieces(self) -> Vec<Piece> {
        let address = |(offset, (referent, addend))| Piece {
            offset,
            value: PieceValue::Address(referent, addend),
        };
        let mut addresses = self.addresses.into_iter().map(address).peekable();
        let mut pieces = Vec::new();
        for (number, page) in self.pages {
            for (offset, &byte) in (number * PAGE_BYTES..).zip(&*page).filter(|it| *it.1 != 0) {
                pieces.extend(std::iter::from_fn(|| addresses.next_if(|it| it.offset <= offset)));
                append(&mut pieces, offset, byte);
            }
        }
        pieces.extend(addresses);
        if let Some(last) = self.least_length.checked_sub(1) {
            append(&mut pieces, last, 0);
        }
        pieces
    }
}

/// Adds a byte, unless the pieces already reach past it.
fn append(pieces: &mut Vec<Piece>, offset: u64, byte: u8) {
    let Some(gap) = offset.checked_sub(pieces.last().map_or(0, Piece::end)) else { return };
    match pieces.last_mut() {
        Some(Piece { value: PieceValue::Bytes(bytes), .. }) if gap < LEAST_GAP => {
            bytes.resize(bytes.len() + gap as usize, 0);
            bytes.push(byte);
        }
        _ => pieces.push(Piece { offset, value: PieceValue::Bytes(vec![byte]) }),
    }
}

/// The `size` bytes that hold a number or a vector.
pub fn encode(constant: &Constant, size: usize) -> Option<Vec<u8>> {
    let low = |bits: u128, size| bits.to_le_bytes().get(..size).map(<[u8]>::to_vec);
    match constant {
        Constant::Int(value) => low(*value as u128, size),
        Constant::Real(real) => low(real.bits, size),
        Constant::Complex(real, imaginary) => {
            Some([low(real.bits, size / 2)?, low(imaginary.bits, size / 2)?].concat())
        }
        Constant::Vector(lanes) => {
            let each = lanes.iter().map(|lane| encode(lane, size / lanes.len()));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
        Constant::Address(..) => None,
    }
}

/// The number or vector that is held in exactly these bytes.
pub fn decode(bytes: &[u8], ty: &Type) -> Option<Constant> {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &it| bits << 8 | u128::from(it));
    let real = |bytes: &[u8], format| {
        let used = if format == crate::Float::Extended { &bytes[..10] } else { bytes };
        Real { format, bits: bits(used) }
    };
    Some(match *ty {
        Type::Bool | Type::Int { .. } | Type::Pointer(_) => {
            Constant::Int(wrap(bits(bytes) as i128, ty))
        }
        Type::Float(format) => Constant::Real(real(bytes, format)),
        Type::Complex(format) => {
            let (first, second) = bytes.split_at(bytes.len() / 2);
            Constant::Complex(real(first, format), real(second, format))
        }
        Type::Vector(ref element, lanes) => {
            let each = bytes.chunks(bytes.len() / lanes as usize).map(|it| decode(it, element));
            Constant::Vector(each.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// The pieces that lie in `size` bytes from `offset`, with offsets from there. `None` if those
/// bytes hold a part of an address.
pub fn slice(pieces: &[Piece], offset: u64, size: u64) -> Option<Vec<Piece>> {
    let end = offset + size;
    let first = pieces.partition_point(|piece| piece.end() <= offset);
    let cut = |piece: &Piece| {
        let (from, to) = (piece.offset.max(offset), piece.end().min(end));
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

/// The value of type `ty` that these pieces, and no others, make up.
pub fn read(module: &Module, pieces: &[Piece], ty: &Type) -> Option<Constant> {
    if let [Piece { value: PieceValue::Address(referent, addend), .. }] = *pieces {
        return Constant::Address(referent, addend)
            .convert(&Type::U64, ty)
            .filter(|it| matches!(it, Constant::Address(..)));
    }
    let mut bytes = vec![0; module.size_of(ty).filter(|_| !ty.is_aggregate())? as usize];
    for piece in pieces {
        let PieceValue::Bytes(part) = &piece.value else { return None };
        bytes[piece.offset as usize..][..part.len()].copy_from_slice(part);
    }
    decode(&bytes, ty)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::{Float, Global};

    fn some_global(module: &mut Module) -> Referent {
        Referent::Variable(module.global(Type::I32, Global::default()))
    }

    #[track_caller]
    fn check(write: impl FnOnce(&mut Image, Referent), expected: Expect) {
        let mut image = Image::default();
        write(&mut image, some_global(&mut Module::default()));
        let describe = |piece: &Piece| match &piece.value {
            PieceValue::Bytes(bytes) => format!("{}: {bytes:02x?}", piece.offset),
            PieceValue::Address(_, addend) => format!("{}: address + {addend}", piece.offset),
        };
        expected.assert_eq(&Vec::from_iter(image.into_pieces().iter().map(describe)).join("; "));
    }

    #[test]
    fn values_come_in_any_order_and_the_later_wins() {
        check(
            |image, _| {
                image.put(1 << 40, &Constant::Int(7), 4);
                image.put(254, &Constant::Int(-2), 4);
                image.put(250, &Constant::Int(0x0102), 2);
                image.put(255, &Constant::Int(0), 1);
            },
            expect!["250: [02, 01, 00, 00, fe, 00, ff, ff]; 1099511627776: [07]"],
        );
    }

    #[test]
    fn an_address_parts_the_bytes_around_it() {
        check(
            |image, global| {
                image.put_address(2, global, 4);
                image.put_bytes(0, &[9; 12]);
            },
            expect!["0: [09, 09]; 2: address + 4; 10: [09, 09]"],
        );
    }

    #[test]
    fn bit_fields_share_bytes() {
        check(
            |image, _| {
                image.put_bits(0, BitField { start: 0, width: 3 }, -1);
                image.put_bits(0, BitField { start: 3, width: 7 }, 0b100_0001);
                image.put_bits(0, BitField { start: 0, width: 3 }, 5);
            },
            expect!["0: [0d, 02]"],
        );
    }

    #[test]
    fn only_a_stated_length_keeps_zeros() {
        check(|image, _| image.put_bytes(0, &[0; 600]), expect![""]);
        check(|image, _| image.lengthen(600), expect!["599: [00]"]);
    }

    #[test]
    fn what_was_put_is_read_back() {
        let mut module = Module::default();
        let real = |value| Real::from_f64(value, Float::Extended);
        let lanes = Constant::Vector(vec![Constant::Int(-1), Constant::Int(0)]);
        let values = [
            (Constant::Int(-300), Type::I32),
            (Constant::Complex(real(1.5), real(-2.0)), Type::Complex(Float::Extended)),
            (lanes, Type::Vector(Type::I64.into(), 2)),
            (Constant::Address(some_global(&mut module), 4), Type::byte_pointer()),
        ];
        for (value, ty) in values {
            let (mut image, size) = (Image::default(), module.size_of(&ty).unwrap());
            image.put(250, &value, size);
            let pieces = slice(&image.into_pieces(), 250, size).unwrap();
            assert_eq!(read(&module, &pieces, &ty), Some(value));
        }
    }

    #[test]
    fn half_an_address_has_no_value() {
        let pieces = Image::of_pointers([Some(some_global(&mut Module::default()))]).into_pieces();
        assert!(slice(&pieces, 4, 4).is_none());
    }
}
