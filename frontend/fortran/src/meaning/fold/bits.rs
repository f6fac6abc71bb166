//! Integer constants as strings of bits.

use super::elements::{Folded, integer, known};
use crate::tree::{Constant, Intrinsic, Type};

const NAMES: &str = "iand ior ieor and or xor bge bgt ble blt not popcnt poppar leadz trailz btest ibset ibclr ibits \
    ishft shiftl shiftr shifta ishftc dshiftl dshiftr maskl maskr merge_bits";

pub fn is_about_bits(name: &str) -> bool {
    NAMES.split_whitespace().any(|it| it == name)
}

fn width(ty: Type) -> i128 {
    8 * i128::from(ty.kind().unwrap_or(16))
}

/// A negative count shifts to the right.
fn shifted(bits: u128, count: i128) -> u128 {
    let places = count.unsigned_abs().min(128) as u32;
    if count < 0 { bits.checked_shr(places) } else { bits.checked_shl(places) }.unwrap_or(0)
}

fn ones(count: i128) -> u128 {
    !shifted(u128::MAX, count.max(0))
}

pub fn bit_function(call: &Intrinsic, ty: Type) -> Folded<Constant> {
    let number = |position| integer(call, position);
    let unsigned =
        |position| Ok(number(position)? as u128 & ones(width(known(call.get(position))?.ty)));
    let (i, own, full) = (unsigned(0)?, width(known(call.get(0))?.ty), width(ty));
    let signed = |position| number(position).map(|it| it as u128);
    let bits = match call.name {
        "iand" | "and" => signed(0)? & signed(1)?,
        "ior" | "or" => signed(0)? | signed(1)?,
        "ieor" | "xor" => signed(0)? ^ signed(1)?,
        "bge" => (i >= unsigned(1)?).into(),
        "bgt" => (i > unsigned(1)?).into(),
        "ble" => (i <= unsigned(1)?).into(),
        "blt" => (i < unsigned(1)?).into(),
        "not" => !i,
        "popcnt" => i.count_ones().into(),
        "poppar" => (i.count_ones() & 1).into(),
        "leadz" => (i128::from(i.leading_zeros()) - (128 - own)) as u128,
        "trailz" => i128::from(i.trailing_zeros()).min(own) as u128,
        "btest" => shifted(i, -number(1)?) & 1,
        "ibset" => i | shifted(1, number(1)?),
        "ibclr" => i & !shifted(1, number(1)?),
        "ibits" => shifted(i, -number(1)?) & ones(number(2)?),
        "ishft" | "shiftl" => shifted(i, number(1)?),
        "shiftr" => shifted(i, -number(1)?),
        "shifta" => (number(0)? >> number(1)?.clamp(0, 127)) as u128,
        "ishftc" => {
            let size = number(2).unwrap_or(own).max(1);
            let (count, part) = (number(1)?.rem_euclid(size), i & ones(size));
            i & !ones(size) | (shifted(part, count) | shifted(part, count - size)) & ones(size)
        }
        "dshiftl" | "dshiftr" => {
            let count = if call.name == "dshiftl" { number(2)? } else { full - number(2)? };
            shifted(signed(0)?, count) | shifted(signed(1)? & ones(full), count - full)
        }
        "maskl" => !ones(full - number(0)?),
        "maskr" => ones(number(0)?),
        _ => signed(0)? & signed(2)? | signed(1)? & !signed(2)?,
    };
    Ok(Constant::Int(hir::constant::wrap(bits as i128, &ty.scalar())))
}
