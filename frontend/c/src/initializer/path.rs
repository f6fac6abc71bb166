//! The position in a list of initialisers: a path from the list's own object down to the current
//! subobject. A designator replaces the path, elided braces lengthen it, and each item moves it
//! to the next subobject.

use super::tree::Init;
use crate::types::{Kind, Length, Type};
use crate::unit::Unit;
use crate::with_stack;

/// An aggregate on the path, and the positions in it that the current item initialises.
pub struct Level {
    pub ty: Type,
    pub first: u64,
    pub last: u64,
}

pub fn enter(unit: &Unit, ty: &Type) -> Option<Level> {
    position_from(unit, ty, 0).map(|first| Level { ty: ty.clone(), first, last: first })
}

/// The first position from `start` on that takes an initialiser.
pub fn position_from(unit: &Unit, ty: &Type, start: u64) -> Option<u64> {
    let count = match *ty.kind() {
        Kind::Array(_, Length::Fixed(length)) => length,
        Kind::Vector(_, lanes) => lanes.into(),
        Kind::Record(record) => {
            let members = &unit.records[record].members;
            return (start..members.len() as u64)
                .find(|&position| !members[position as usize].is_padding);
        }
        _ => u64::MAX,
    };
    (start < count).then_some(start)
}

/// Moves to the next subobject. The path is empty after the last.
pub fn advance(unit: &Unit, path: &mut Vec<Level>) {
    path.iter_mut().for_each(|level| level.first = level.last);
    while let Some(level) = path.last_mut() {
        if let Some(next) =
            position_from(unit, &level.ty, level.last + 1).filter(|_| !unit.is_union(&level.ty))
        {
            (level.first, level.last) = (next, next);
            return;
        }
        path.pop();
    }
}

pub fn place_part(unit: &Unit, init: &mut Init, path: &[Level], part: Init) {
    let Some((level, deeper)) = path.split_first() else { return *init = part };
    let mut parts = init.take_parts();
    if unit.is_union(&level.ty) {
        parts.retain(|&position, _| position == level.first);
    }
    with_stack(|| {
        for position in level.first..level.last {
            place_part(unit, parts.entry(position).or_default(), deeper, part.clone());
        }
        place_part(unit, parts.entry(level.last).or_default(), deeper, part);
    });
    *init = Init::Parts(parts);
}
