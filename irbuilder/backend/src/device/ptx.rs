//! Fits a module to what PTX can say: its names, the size of a kernel's parameters, and its loads.

use abi::image::{MOST_PTX_PARAMETERS, ptx_name};
use inkwell::module::Module;
use llvm_sys::LLVMOpcode;
use rustc_hash::FxHashSet;

use super::kernels::{Kernel, is_kernel};
use crate::ir::{Builder, GLOBAL_SPACE, ModuleExt, Place, Type, Value};

pub(super) fn fit_parameters(module: &Module<'_>, kernel: &mut Kernel) {
    let old = kernel.function;
    kernel.function = match old.parameters().len() {
        ..=MOST_PTX_PARAMETERS => with_halves(module, old),
        _ => with_list_in_memory(module, old),
    };
    old.delete();
}

/// A function with other parameters, which has taken over the name and the body of `old`.
fn successor(module: &Module<'_>, old: Value, parameters: &[Type]) -> Value {
    let new = module.new_function("", module.void().function(parameters, false));
    old.hand_over_to(new);
    old.move_body_to(new);
    old.copy_attributes(Place::Whole, new, Place::Whole);
    new
}

/// Each word of which only the low half is used becomes two parameters. The optimiser would otherwise
/// do an `int`'s arithmetic in the whole word, with shifts and masks.
fn with_halves(module: &Module<'_>, old: Value) -> Value {
    let half = module.integer(32);
    let takes_half = |user: &Value| {
        user.opcode() == Some(LLVMOpcode::LLVMTrunc) && module.bits_of(user.ty()) <= 32
    };
    let types_for = |word: &Value| match word.users() {
        users if !users.is_empty() && users.iter().all(takes_half) => vec![half, half],
        _ => vec![word.ty()],
    };
    let types = Vec::from_iter(old.parameters().iter().map(types_for));
    let new = successor(module, old, &types.concat());
    let (builder, parameters) = (Builder::before(new.first_instruction()), new.parameters());
    let mut at = 0;
    for (index, (word, types)) in old.parameters().into_iter().zip(types).enumerate() {
        parameters[at].set_name(&word.name());
        if types.len() == 1 {
            old.copy_attributes(Place::Parameter(index), new, Place::Parameter(at));
            word.replace_uses_with(parameters[at]);
        } else {
            word.replace_uses_with(builder.resize(parameters[at], word.ty()));
        }
        at += types.len();
    }
    new
}

/// A kernel with too many parameters takes the first, and the address of the others.
fn with_list_in_memory(module: &Module<'_>, old: Value) -> Value {
    let parameters = old.parameters();
    let new = successor(module, old, &[parameters[0].ty(), module.pointer()]);
    new.add_to(Place::Parameter(1), "noalias");
    let (first, others) = (new.parameters()[0], new.parameters()[1]);
    parameters[0].replace_uses_with(first);
    let (builder, word) = (Builder::before(new.first_instruction()), module.integer(64));
    for (parameter, index) in parameters[1..].iter().zip(0..) {
        let address = builder.element(word, others, word.int(index));
        parameter.replace_uses_with(builder.load(parameter.ty(), address));
    }
    new
}

/// `ld.global.nc` needs a pointer that is known to be global, as one from memory is not. What a kernel
/// reads and never writes cannot be on a stack or in shared memory, so it is cast there and back.
pub(super) fn find_global_pointers(module: &Module<'_>) {
    let is = |value: Value, opcode| value.opcode() == Some(opcode);
    let mut bases = FxHashSet::default();
    for load in module.instructions().into_iter().filter(|each| each.is_invariant()) {
        let earlier = |&it: &Value| is(it, LLVMOpcode::LLVMGetElementPtr).then(|| it.operand(0));
        let base = std::iter::successors(Some(load.operand(0)), earlier).last();
        bases.extend(base.filter(|&it| it.is_instruction() && is(it, LLVMOpcode::LLVMLoad)));
    }
    for base in bases.into_iter().filter(|it| it.ty() == module.pointer()) {
        let builder = Builder::before(base.next());
        let global = builder.cast_space(base, base.ty().pointer_in(GLOBAL_SPACE));
        base.replace_uses_with(builder.cast_space(global, base.ty()));
        global.set_operand(0, base);
    }
}

pub(super) fn respell_names(module: &Module<'_>) {
    let mut globals = module.globals();
    globals.retain(|global| !(global.is_function() && global.is_intrinsic()));
    let names = Vec::from_iter(globals.iter().map(|global| global.name()));
    // One symbol's new name may be another's old one.
    globals.iter().for_each(|global| global.set_name(""));
    for (global, name) in globals.into_iter().zip(names) {
        let keeps_name = name.is_empty() || (global.is_function() && is_kernel(global));
        global.set_name(&if keeps_name { name } else { ptx_name(&name) });
    }
}
