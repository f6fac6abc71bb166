//! LLVM's instructions on addresses and memory.

use llvm_sys::LLVMAtomicOrdering::*;
use llvm_sys::LLVMAtomicRMWBinOp::*;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMTypeKind::LLVMStructTypeKind;

use super::Result;
use super::llvm::{Layout, Module, Value};
use super::scalars::{Element, derive};
use super::shape::{Part, Scalar};
use crate::assemble::Assembler;
use crate::code::{Access, Change, Op, Operand, Scope, Space, Special, Strength, window};
use crate::real;

/// One index of a `getelementptr`.
pub enum Index<'m> {
    /// At this offset.
    Field(u64),
    /// With the bytes from one to the next.
    Element(Value<'m>, u64),
}

pub fn indices<'m>(layout: Layout<'m>, address: Value<'m>) -> Vec<Index<'m>> {
    let mut ty = address.indexed_type();
    let index = |(level, index): (usize, Value<'m>)| {
        if level > 0 && ty.kind() == LLVMStructTypeKind {
            let field = index.element(0).unwrap_or(index).small_integer() as usize;
            let offset = layout.offset(ty, field);
            ty = ty.fields()[field];
            return Index::Field(offset);
        }
        ty = if level > 0 { ty.element() } else { ty };
        Index::Element(index, layout.bytes(ty))
    };
    address.operands().into_iter().skip(1).enumerate().map(index).collect()
}

pub fn offset(indices: &[Index<'_>], it: Element<'_>) -> Scalar {
    let (mut address, mut known) = (it.operands[0], 0_u128);
    for (index, &value) in indices.iter().zip(&it.operands[1..]) {
        match (index, value.known()) {
            (&Index::Field(offset), _) => known = known.wrapping_add(offset.into()),
            (&Index::Element(_, step), Some(index)) => {
                known =
                    known.wrapping_add(value.part.signed(index).wrapping_mul(step.into()) as u128)
            }
            (&Index::Element(_, step), None) => {
                let rule = move |[base, index]: [u128; 2]| {
                    (base as u64)
                        .wrapping_add((value.part.signed(index) as u64).wrapping_mul(step))
                        .into()
                };
                address = derive(it.code, it.part, [address, value], rule);
            }
        }
    }
    if known == 0 {
        address
    } else {
        derive(it.code, it.part, [address], move |[base]| base.wrapping_add(known))
    }
}

/// The null of the two 32-bit spaces has all bits set. `base` is the window of the one involved.
#[inline(always)]
pub fn cast_space(from: Part, to: Part, address: u64, base: u64) -> u64 {
    const NULL: u64 = u32::MAX as u64;
    match (from.bits, to.bits) {
        (32, 64) if address == NULL => 0,
        (32, 64) => address + base,
        // An address of another space must not land inside this one.
        (64, 32) => address.wrapping_sub(base).min(NULL - u64::from(address != 0)),
        _ => address,
    }
}

pub fn cast(it: Element<'_>) -> Scalar {
    let (from, to) = (it.operands[0].part, it.part);
    let is_local = [from.space, to.space].contains(&Some(Space::Local));
    let base = if is_local {
        it.code.read(Special::LocalWindow)
    } else {
        Operand::Constant(window::SHARED)
    };
    to.held_in(it.code.derive([it.operands[0].low, base], move |[address, base]| {
        cast_space(from, to, address, base)
    }))
}

pub fn space_of(pointer: &Scalar) -> Space {
    pointer.part.space.unwrap_or(Space::Generic)
}

/// Emits the half of an instruction's ordering that comes before it, or the half after it.
fn fence(code: &mut Assembler, module: &Module, instruction: Value<'_>, is_before: bool) {
    let is_wanted = match instruction.ordering() {
        LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent => true,
        LLVMAtomicOrderingRelease => is_before,
        LLVMAtomicOrderingAcquire => !is_before,
        _ => false,
    };
    if let Some(scope) = scope_of(module, instruction).filter(|_| is_wanted) {
        code.emit(Op::Fence { scope, releases: is_before, acquires: !is_before }, &[], &[]);
    }
}

/// `None` is one within a wavefront, which is always in order.
fn scope_of(module: &Module, atomic: Value<'_>) -> Option<Scope> {
    let is_scope = |name: &str| {
        [name, &format!("{name}-one-as")]
            .iter()
            .any(|name| atomic.scope() == module.scope_named(name))
    };
    let scope = if is_scope("workgroup") { Scope::Block } else { Scope::Device };
    (!is_scope("singlethread") && !is_scope("wavefront")).then_some(scope)
}

/// Loads, stores, atomics and fences. `None` is any other instruction.
pub fn access(
    code: &mut Assembler,
    module: &Module,
    instruction: Value<'_>,
    parts: &[Part],
    operands: &[Vec<Scalar>],
) -> Result<Option<Vec<Scalar>>> {
    let opcode = instruction.opcode();
    if !matches!(opcode, LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) {
        return Ok(None);
    }
    if opcode != LLVMLoad {
        fence(code, module, instruction, true);
    }
    let mut results = Vec::new();
    if opcode != LLVMFence {
        let pointer = operands[usize::from(opcode == LLVMStore)][0];
        let strength = match instruction.ordering() {
            LLVMAtomicOrderingNotAtomic if instruction.is_volatile() => Strength::Volatile,
            LLVMAtomicOrderingNotAtomic => Strength::Plain,
            _ => Strength::Atomic(scope_of(module, instruction).unwrap_or(Scope::Block)),
        };
        let whole = Access {
            space: space_of(&pointer),
            offset: 0,
            bytes: 0,
            alignment: instruction.alignment(),
            strength,
            is_constant: false,
        };
        match opcode {
            LLVMLoad => {
                results.extend(parts.iter().map(|&part| load(code, whole, pointer.low, part)))
            }
            LLVMStore => {
                let stored = super::shape::parts(module.layout(), instruction.operands()[0].ty())?;
                for (part, scalar) in stored.into_iter().zip(&operands[0]) {
                    words(whole, part).zip(scalar.words()).for_each(|(access, word)| {
                        code.emit(Op::Store(access), &[], &[pointer.low, word])
                    });
                }
            }
            _ => results = update(code, instruction, whole, parts, operands)?,
        }
    }
    if opcode != LLVMStore {
        fence(code, module, instruction, false);
    }
    Ok(Some(results))
}

/// The accesses of at most 8 bytes that make up one scalar's.
fn words(whole: Access, part: Part) -> impl Iterator<Item = Access> {
    let bytes = u64::from(part.bits.div_ceil(8));
    (0..bytes).step_by(8).map(move |start| {
        let offset = whole.offset + part.offset + start;
        let alignment = if part.offset + start == 0 { whole.alignment } else { 1 };
        Access { offset, bytes: (bytes - start).min(8), alignment, ..whole }
    })
}

pub fn load(code: &mut Assembler, whole: Access, pointer: Operand, part: Part) -> Scalar {
    let mut loaded = words(whole, part).map(|access| code.produce(Op::Load(access), &[pointer]));
    let mut next = || loaded.next().unwrap_or(Operand::Constant(0));
    let scalar = Scalar { part, low: next(), high: next() };
    drop(loaded);
    if part.bits.is_multiple_of(8) { scalar } else { derive(code, part, [scalar], |[value]| value) }
}

fn update(
    code: &mut Assembler,
    instruction: Value<'_>,
    whole: Access,
    parts: &[Part],
    operands: &[Vec<Scalar>],
) -> Result<Vec<Scalar>> {
    let (part, [value]) = (parts[0], &operands[1][..]) else {
        return Err("it updates a vector".into());
    };
    if part.is_wide() {
        return Err("it updates more than 64 bits at once".into());
    }
    let access = Access { bytes: (part.bits / 8).into(), ..whole };
    if let Some(new) = operands.get(2) {
        let change = Box::new(|old, expected, new| if old == expected { new } else { old });
        let old = part.held_in(
            code.produce(Op::Update(access, change), &[operands[0][0].low, value.low, new[0].low]),
        );
        return Ok(vec![
            old,
            derive(code, parts[1], [old, *value], |[old, expected]| (old == expected).into()),
        ]);
    }
    let on_reals = |rule: fn(f64, f64) -> f64| -> Result<Change> {
        let real = part.format()?;
        Ok(Box::new(move |old, a, _| real.write(rule(real.read(old), real.read(a)))))
    };
    let is_less = move |a: u64, b: u64| part.signed(a.into()) < part.signed(b.into());
    let change: Change = match instruction.update() {
        LLVMAtomicRMWBinOpXchg => Box::new(|_, a, _| a),
        LLVMAtomicRMWBinOpAdd => Box::new(|old, a, _| old.wrapping_add(a)),
        LLVMAtomicRMWBinOpSub => Box::new(|old, a, _| old.wrapping_sub(a)),
        LLVMAtomicRMWBinOpAnd => Box::new(|old, a, _| old & a),
        LLVMAtomicRMWBinOpNand => Box::new(|old, a, _| !(old & a)),
        LLVMAtomicRMWBinOpOr => Box::new(|old, a, _| old | a),
        LLVMAtomicRMWBinOpXor => Box::new(|old, a, _| old ^ a),
        LLVMAtomicRMWBinOpMax => Box::new(move |old, a, _| if is_less(old, a) { a } else { old }),
        LLVMAtomicRMWBinOpMin => Box::new(move |old, a, _| if is_less(a, old) { a } else { old }),
        LLVMAtomicRMWBinOpUMax => Box::new(|old, a, _| old.max(a)),
        LLVMAtomicRMWBinOpUMin => Box::new(|old, a, _| old.min(a)),
        LLVMAtomicRMWBinOpFAdd => on_reals(|old, a| old + a)?,
        LLVMAtomicRMWBinOpFSub => on_reals(|old, a| old - a)?,
        LLVMAtomicRMWBinOpFMax => on_reals(real::maximum)?,
        LLVMAtomicRMWBinOpFMin => on_reals(real::minimum)?,
        _ => return Err("the machine has no such update".into()),
    };
    Ok(vec![part.held_in(code.produce(
        Op::Update(access, change),
        &[operands[0][0].low, value.low, Operand::Constant(0)],
    ))])
}
