//! LLVM's instructions that only compute. Where LLVM gives poison, these give what AMD's
//! instructions would, or any value.

use llvm_sys::LLVMIntPredicate::*;
use llvm_sys::LLVMOpcode::*;

use super::Result;
use super::llvm::{Layout, Value};
use super::scalars::{Element, derive};
use super::shape::{self, Part, Scalar};
use crate::assemble::Assembler;
use crate::real::NEAREST;
use crate::real::outcome::{self, EQUAL, GREATER, LESS};

pub fn element(instruction: Value<'_>, it: Element<'_>) -> Result<Scalar> {
    let (to, from) =
        (it.part, it.operands.first().ok_or("the machine has no such instruction")?.part);
    let shift_mask = to.bits.next_power_of_two() - 1;
    match instruction.opcode() {
        LLVMAdd => it.on_bits(|[a, b]| a.wrapping_add(b)),
        LLVMSub => it.on_bits(|[a, b]| a.wrapping_sub(b)),
        LLVMMul => it.on_bits(|[a, b]| a.wrapping_mul(b)),
        LLVMUDiv => it.on_bits(|[a, b]| a.checked_div(b).unwrap_or(u128::MAX)),
        LLVMURem => it.on_bits(|[a, b]| a.checked_rem(b).unwrap_or(a)),
        LLVMSDiv => {
            it.on_bits(move |[a, b]| to.signed(a).checked_div(to.signed(b)).unwrap_or(-1) as u128)
        }
        LLVMSRem => {
            it.on_bits(move |[a, b]| to.signed(a).checked_rem(to.signed(b)).unwrap_or(0) as u128)
        }
        LLVMAnd => it.on_bits(|[a, b]| a & b),
        LLVMOr => it.on_bits(|[a, b]| a | b),
        LLVMXor => it.on_bits(|[a, b]| a ^ b),
        LLVMShl => it.on_bits(move |[a, count]| a << (count as u32 & shift_mask)),
        LLVMLShr => it.on_bits(move |[a, count]| a >> (count as u32 & shift_mask)),
        LLVMAShr => {
            it.on_bits(move |[a, count]| (to.signed(a) >> (count as u32 & shift_mask)) as u128)
        }
        LLVMFAdd => it.on_reals(|[a, b]| a + b),
        LLVMFSub => it.on_reals(|[a, b]| a - b),
        LLVMFMul => it.on_reals(|[a, b]| a * b),
        LLVMFDiv => it.on_reals(|[a, b]| a / b),
        LLVMFNeg => it.on_bits(move |[a]| a ^ 1 << (to.bits - 1)),
        LLVMSelect => it.on_bits(|[condition, a, b]| if condition == 1 { a } else { b }),
        LLVMICmp => compare(instruction, from, it),
        LLVMFCmp => {
            // LLVM numbers these predicates by the outcomes that they accept.
            let (real, wanted) = (from.format()?, instruction.real_predicate());
            it.on_bits(move |[a, b]| {
                (outcome::of(real.read(a as u64), real.read(b as u64)) & wanted != 0).into()
            })
        }
        LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr | LLVMFreeze => {
            it.on_bits(|[a]| a)
        }
        LLVMSExt => it.on_bits(move |[a]| from.signed(a) as u128),
        LLVMFPExt | LLVMFPTrunc => {
            let (to, from) = (to.format()?, from.format()?);
            it.on_bits(move |[a]| to.write(from.read(a as u64)).into())
        }
        LLVMUIToFP => {
            let real = to.format()?;
            it.on_bits(move |[a]| real.of_integer(a, false, NEAREST).into())
        }
        LLVMSIToFP => {
            let real = to.format()?;
            it.on_bits(move |[a]| {
                real.of_integer(from.signed(a).unsigned_abs(), from.signed(a) < 0, NEAREST).into()
            })
        }
        LLVMFPToSI => to_integer(it, true),
        LLVMFPToUI => to_integer(it, false),
        _ => Err("the machine has no such instruction".into()),
    }
}

fn compare(instruction: Value<'_>, part: Part, it: Element<'_>) -> Result<Scalar> {
    let predicate = instruction.integer_predicate();
    let wanted = match predicate {
        LLVMIntEQ => EQUAL,
        LLVMIntNE => LESS | GREATER,
        LLVMIntUGT | LLVMIntSGT => GREATER,
        LLVMIntUGE | LLVMIntSGE => GREATER | EQUAL,
        LLVMIntULT | LLVMIntSLT => LESS,
        LLVMIntULE | LLVMIntSLE => LESS | EQUAL,
    };
    let is_signed = matches!(predicate, LLVMIntSGT | LLVMIntSGE | LLVMIntSLT | LLVMIntSLE);
    let bias = u128::from(is_signed) << (part.bits - 1);
    it.on_bits(move |[a, b]| (outcome::of(a ^ bias, b ^ bias) & wanted != 0).into())
}

/// Gives the nearest integer of the type, and 0 for a NaN.
pub fn to_integer(it: Element<'_>, is_signed: bool) -> Result<Scalar> {
    let (real, most) = (it.operands[0].part.format()?, it.part.mask() >> u32::from(is_signed));
    it.on_bits(move |[a]| match is_signed {
        true => (real.read(a as u64) as i128).clamp(!most as i128, most as i128) as u128,
        false => (real.read(a as u64) as u128).min(most),
    })
}

/// The instructions that move the scalars of vectors and records about. `None` is any other.
pub fn rearrange<'m>(
    code: &mut Assembler,
    layout: Layout<'m>,
    instruction: Value<'m>,
    parts: &[Part],
    operands: &[Vec<Scalar>],
) -> Result<Option<Vec<Scalar>>> {
    let choose =
        |code: &mut Assembler, index: Scalar, place: usize, chosen: Scalar, other: Scalar| {
            match index.known() {
                Some(index) => {
                    if index == place as u128 {
                        chosen
                    } else {
                        other
                    }
                }
                None => derive(code, chosen.part, [index, chosen, other], move |[index, a, b]| {
                    if index == place as u128 { a } else { b }
                }),
            }
        };
    Ok(Some(match instruction.opcode() {
        LLVMExtractValue => {
            operands[0][first_scalar(layout, instruction)?..][..parts.len()].to_vec()
        }
        LLVMInsertValue => {
            let mut whole = operands[0].clone();
            whole[first_scalar(layout, instruction)?..][..operands[1].len()]
                .copy_from_slice(&operands[1]);
            whole
        }
        LLVMExtractElement => {
            let places = operands[0].iter().enumerate().skip(1);
            vec![places.fold(operands[0][0], |found, (place, &element)| {
                choose(code, operands[1][0], place, element, found)
            })]
        }
        LLVMInsertElement => {
            let places = operands[0].iter().enumerate();
            places
                .map(|(place, &old)| choose(code, operands[2][0], place, operands[1][0], old))
                .collect()
        }
        LLVMShuffleVector => {
            let both = operands[..2].concat();
            instruction
                .shuffle_mask()
                .into_iter()
                .map(|index| both[index.max(0) as usize])
                .collect()
        }
        LLVMBitCast => reinterpret(code, &operands[0], parts),
        _ => return Ok(None),
    }))
}

/// Of the member that `extractvalue` or `insertvalue` names.
fn first_scalar<'m>(layout: Layout<'m>, instruction: Value<'m>) -> Result<usize> {
    let (mut ty, mut before) = (instruction.operands()[0].ty(), 0);
    for index in instruction.indices() {
        for (place, (_, member)) in
            (0..=index).zip(shape::members(layout, ty).into_iter().flatten())
        {
            before += if place < index { shape::parts(layout, member)?.len() } else { 0 };
            ty = member;
        }
    }
    Ok(before)
}

/// Cuts the same bits into other scalars, the lowest first.
fn reinterpret(code: &mut Assembler, sources: &[Scalar], parts: &[Part]) -> Vec<Scalar> {
    let width = sources[0].part.bits;
    let gather = |(&part, index): (&Part, u32)| {
        let start = index * part.bits;
        if part.bits == width {
            return Scalar { part, ..sources[index as usize] };
        }
        (start / width..(start + part.bits).div_ceil(width)).fold(
            part.constant(0),
            |so_far, place| {
                let (down, up) =
                    (start.saturating_sub(place * width), (place * width).saturating_sub(start));
                derive(code, part, [so_far, sources[place as usize]], move |[so_far, source]| {
                    so_far | source >> down << up
                })
            },
        )
    };
    parts.iter().zip(0..).map(gather).collect()
}
