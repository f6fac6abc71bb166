//! Integer arithmetic, logic and shifts.

use super::Result;
use super::step::Step;
use super::syntax::Type;
use crate::code::Operand;
use crate::lanes::low_bits;

pub fn translate(step: &mut Step<'_, '_, '_>, ty: Type) -> Result {
    let (bits, unsigned) = (ty.bits, Type::unsigned(ty.bits));
    let has_carry = matches!(step.name, "addc" | "subc" | "madc");
    let sets_carry = step.has("cc");
    let name = step.name;
    match name {
        "add" | "addc" | "sub" | "subc" | "mad" | "madc" if has_carry || sets_carry => {
            carried(step, ty, has_carry, sets_carry)
        }
        _ if sets_carry => step.unknown(),
        "add" if step.has("sat") => {
            step.compute(ty, move |[a, b]| ty.saturate(ty.number(a) + ty.number(b)))
        }
        "sub" if step.has("sat") => {
            step.compute(ty, move |[a, b]| ty.saturate(ty.number(a) - ty.number(b)))
        }
        "add" => step.compute(ty, |[a, b]| a.wrapping_add(b)),
        "sub" => step.compute(ty, |[a, b]| a.wrapping_sub(b)),
        "mul" if step.has("lo") => step.compute(ty, |[a, b]| a.wrapping_mul(b)),
        "mul" if step.has("hi") => step.compute(ty, move |[a, b]| high_product(ty, a, b)),
        "mul" if step.has("wide") => {
            step.compute(ty, move |[a, b]| ty.extend(a).wrapping_mul(ty.extend(b)))
        }
        "mad" if step.has("lo") => step.compute(ty, |[a, b, c]| a.wrapping_mul(b).wrapping_add(c)),
        "mad" if step.has("hi") => {
            step.compute(ty, move |[a, b, c]| high_product(ty, a, b).wrapping_add(c))
        }
        "mad" if step.has("wide") => step
            .compute(ty, move |[a, b, c]| ty.extend(a).wrapping_mul(ty.extend(b)).wrapping_add(c)),
        "mul24" if step.has("lo") => {
            let narrow = Type { bits: 24, ..ty };
            step.compute(ty, move |[a, b]| narrow.extend(a).wrapping_mul(narrow.extend(b)))
        }
        // A GPU does not trap on a zero divisor, and the result is unspecified.
        "div" => step
            .compute(ty, move |[a, b]| ty.number(a).checked_div(ty.number(b)).unwrap_or(-1) as u64),
        "rem" => step
            .compute(ty, move |[a, b]| ty.number(a).checked_rem(ty.number(b)).unwrap_or(-1) as u64),
        "abs" => step.compute(ty, move |[a]| ty.number(a).unsigned_abs() as u64),
        "neg" => step.compute(ty, |[a]| a.wrapping_neg()),
        "min" => step.compute(ty, move |[a, b]| ty.number(a).min(ty.number(b)) as u64),
        "max" => step.compute(ty, move |[a, b]| ty.number(a).max(ty.number(b)) as u64),
        "sad" => step.compute(ty, move |[a, b, c]| {
            c.wrapping_add(ty.number(a).abs_diff(ty.number(b)) as u64)
        }),
        "and" => step.compute(ty, |[a, b]| a & b),
        "or" => step.compute(ty, |[a, b]| a | b),
        "xor" => step.compute(ty, |[a, b]| a ^ b),
        "not" => step.compute(ty, |[a]| !a),
        "cnot" => step.compute(ty, move |[a]| u64::from(ty.extend(a) == 0)),
        "lop3" => step.compute(ty, |[a, b, c, table]| {
            let pick = |row: u64, bit: u64, value: u64| if row & bit == 0 { !value } else { value };
            let rows = (0..8).filter(|row| table >> row & 1 == 1);
            rows.fold(0, |all, row| all | pick(row, 4, a) & pick(row, 2, b) & pick(row, 1, c))
        }),
        // Shifts beyond the width are clamped to it.
        "shl" => step.compute(ty, |[a, count]| a.unbounded_shl(count as u32)),
        "shr" if ty.is_signed => step.compute(ty, move |[a, count]| {
            (ty.extend(a) as i64).unbounded_shr(count as u32) as u64
        }),
        "shr" => step.compute(ty, move |[a, count]| ty.extend(a).unbounded_shr(count as u32)),
        "shf" => funnel_shift(step, ty),
        "popc" => step.compute(ty, move |[a]| unsigned.extend(a).count_ones().into()),
        "clz" => {
            step.compute(ty, move |[a]| (unsigned.extend(a).leading_zeros() - (64 - bits)).into())
        }
        "brev" => step.compute(ty, move |[a]| a.reverse_bits() >> (64 - bits)),
        "bfind" => {
            let gives_shift = step.has("shiftamt");
            step.compute(ty, move |[a]| {
                let magnitude = if ty.number(a) < 0 { !ty.extend(a) } else { ty.extend(a) };
                magnitude
                    .checked_ilog2()
                    .map_or(u64::MAX, |bit| if gives_shift { bits - 1 - bit } else { bit }.into())
            })
        }
        "bfe" => step.compute(ty, move |[a, start, length]| {
            let field = (ty.number(a) >> (start as u8).min(64)) as u64;
            match (length as u8).min(64) {
                0 => 0,
                length => Type { bits: length.into(), ..ty }.extend(field),
            }
        }),
        "bfi" => step.compute(ty, |[field, base, start, length]| {
            let start = u32::from(start as u8);
            let mask = low_bits((length as u8).min(64).into()).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        }),
        "prmt" => step.compute(ty, |[a, b, selectors]| {
            let bytes = (b << 32 | Type::WORD.extend(a)).to_le_bytes();
            let pick = |index: usize| {
                let selector = selectors as usize >> (4 * index);
                if selector & 8 == 0 {
                    bytes[selector & 7]
                } else {
                    (bytes[selector & 7] as i8 >> 7) as u8
                }
            };
            u32::from_le_bytes(std::array::from_fn(pick)).into()
        }),
        _ => step.unknown(),
    }
}

#[inline(always)]
fn high_product(ty: Type, a: u64, b: u64) -> u64 {
    (ty.number(a).wrapping_mul(ty.number(b)) >> ty.bits) as u64
}

fn funnel_shift(step: &mut Step<'_, '_, '_>, ty: Type) -> Result {
    let (Some(direction), Some(mode)) = (step.choice("l r"), step.choice("clamp wrap")) else {
        return step.unknown();
    };
    let (is_left, wraps) = (direction == "l", mode == "wrap");
    step.compute(ty, move |[low, high, count]| {
        let both = high << 32 | Type::WORD.extend(low);
        let count = if wraps { count as u32 & 31 } else { (count as u32).min(32) };
        if is_left { both << count >> 32 } else { both >> count }
    })
}

/// Extended precision, with a carry or a borrow from one instruction to the next.
fn carried(step: &mut Step<'_, '_, '_>, ty: Type, has_carry: bool, sets_carry: bool) -> Result {
    let (result, flag) = (step.result()?, step.context.carry);
    let [a, b] = if step.name.starts_with("mad") {
        let [a, b, c] = step.sources(ty)?;
        let product = match step.choice("lo hi") {
            Some("hi") => step.code().derive([a, b], move |[a, b]| high_product(ty, a, b)),
            Some(_) => step.code().derive([a, b], |[a, b]| a.wrapping_mul(b)),
            None => return step.unknown(),
        };
        [product, c]
    } else {
        step.sources(ty)?
    };
    let operands = [a, b, if has_carry { Operand::Register(flag) } else { Operand::Constant(0) }];
    let (sign, unsigned) =
        (if step.name.starts_with("sub") { -1 } else { 1 }, Type::unsigned(ty.bits));
    let exact = move |[a, b, carry]: [u64; 3]| {
        unsigned.number(a) + sign * (unsigned.number(b) + i128::from(carry & 1))
    };
    let sum = step.code().derive(operands, move |operands| exact(operands) as u64);
    if sets_carry {
        step.code().compute(flag, operands, move |operands| (exact(operands) >> ty.bits) as u64);
    }
    step.code().copy(result, sum);
    Ok(())
}
