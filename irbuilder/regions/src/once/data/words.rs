//! Moves small values in and out of the 64-bit words that a launch passes by value.

use hir::{Block, Expr, Float, Module, Stmt, Type, VarId};

use crate::common::bytes::copy_bytes;

pub const WORD_BYTES: u64 = 8;

/// A larger value is cheaper to copy to the device's memory than to keep in each thread.
const MOST_BYTES: u64 = 64;

/// How many words a value of this type takes, if it travels by value. An array never does, since a
/// run-time index would force it out of registers.
pub fn count(module: &Module, ty: &Type) -> Option<u64> {
    let bytes =
        module.size_of(ty).filter(|&bytes| bytes <= MOST_BYTES && !has_array(module, ty))?;
    Some(bytes.div_ceil(WORD_BYTES))
}

fn has_array(module: &Module, ty: &Type) -> bool {
    match ty {
        Type::Array(..) => true,
        &Type::Record(record) => {
            let has_one = |field: &hir::Field| has_array(module, &field.ty);
            hir::visit::with_stack(|| module[record].fields.iter().any(has_one))
        }
        _ => false,
    }
}

/// The integer type with the same bits, for a value that one word holds without a copy in memory.
fn carrier(ty: &Type) -> Option<Type> {
    match *ty {
        Type::Bool | Type::Pointer(_) | Type::Int { bits: ..=64, .. } => Some(ty.clone()),
        Type::Float(Float::Single) => Some(Type::U32),
        Type::Float(Float::Double) => Some(Type::U64),
        _ => None,
    }
}

/// The variable's value, as `count` words.
pub fn pack(module: &mut Module, block: &mut Block, variable: VarId, count: u64) -> Vec<Expr> {
    let ty = module[variable].ty.clone();
    if let Some(carrier) = carrier(&ty) {
        return vec![module.load(variable).bitcast(carrier).convert(Type::U64)];
    }
    let words = module.define(block, Expr::zero(Type::U64.array(count)));
    block.push(copy(module, words, variable, &ty));
    (0..count as i64).map(|index| module.place(words).index(Expr::i64(index)).load()).collect()
}

/// Declares the variable, with the value that [`pack`] gave these words.
pub fn unpack(module: &mut Module, block: &mut Block, variable: VarId, words: &[VarId]) {
    let ty = module[variable].ty.clone();
    block.push(Stmt::declare(variable));
    if let Some(carrier) = carrier(&ty) {
        let value = module.load(words[0]).convert(carrier).bitcast(ty);
        return block.push(module.place(variable).assign(value));
    }
    let array = module.declare(block, Type::U64.array(words.len() as u64));
    for (index, &word) in (0..).zip(words) {
        block.push(module.place(array).index(Expr::i64(index)).assign(module.load(word)));
    }
    block.push(copy(module, variable, array, &ty));
}

fn copy(module: &Module, destination: VarId, source: VarId, ty: &Type) -> Stmt {
    copy_bytes(module.address(destination), module.address(source), module.size(ty))
}
