//! Keeps the code that constructs a device's own variables, and drops that of all the others.

use inkwell::module::Module;
use llvm_sys::LLVMOpcode;
use rustc_hash::FxHashSet;

use crate::ir::{ModuleExt, Place, Value};
use crate::marks::{INITIALIZER_PREFIX, INITIALIZERS, INITIALIZES};

pub(super) fn keep_for(module: &Module<'_>, resident: &FxHashSet<String>) {
    module.take_list("llvm.global_dtors");
    let mut rows = module.take_list("llvm.global_ctors");
    rows.sort_by_key(|row| row.operand(0).as_number());
    // The list has some of them, and functions that call the others in turn.
    let mut functions = Vec::new();
    for listed in rows.into_iter().map(|row| row.operand(1)).filter(|it| it.is_function()) {
        let calls = listed.instructions().into_iter().filter(|it| it.is_call());
        functions.extend([listed].into_iter().chain(calls.map(Value::callee)));
    }
    functions.retain(|function| function.name().starts_with(INITIALIZER_PREFIX));
    functions.retain(|&function| {
        let variable = made_by(function).map(Value::name).filter(|name| resident.contains(name));
        variable.inspect(|name| function.set(INITIALIZES, name)).is_some()
    });
    module.extend_list(INITIALIZERS, &functions);
}

/// The operands of an initialiser come first, so its variable is the last that it makes.
fn made_by(function: Value) -> Option<Value> {
    // Guards and temporaries have special names.
    let is_users = |it: &Value| it.is_variable() && !it.name().starts_with("_ZG");
    let written = function.instructions().into_iter().rev().filter_map(made_at);
    written.map(object_of).find(is_users)
}

fn made_at(instruction: Value) -> Option<Value> {
    if instruction.opcode() == Some(LLVMOpcode::LLVMStore) {
        return Some(instruction.operand(1));
    }
    let callee = instruction.is_call_or_invoke().then(|| instruction.callee().name())?;
    let makes = instruction.attribute(Place::Parameter(0), "sret").is_some()
        || callee.starts_with("llvm.mem")
        || abi::label::is_constructor(&callee);
    instruction.arguments().first().copied().filter(|_| makes)
}

/// The loop over an array's elements enters with the first of them.
fn object_of(mut address: Value) -> Value {
    let mut seen = FxHashSet::default();
    while (address.is_offset() || address.opcode() == Some(LLVMOpcode::LLVMPHI))
        && seen.insert(address)
    {
        address = address.operand(0);
    }
    address
}
