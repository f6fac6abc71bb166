//! Fits a module to what PTX can say: its names, the size of a kernel's parameters, and its loads.

use abi::image::{MOST_PTX_PARAMETERS, ptx_name};
use inkwell::module::Module;
use llvm_sys::LLVMOpcode;
use rustc_hash::FxHashSet;

use super::kernels::{Kernel, is_kernel};
use crate::ir::{Builder, GLOBAL_SPACE, ModuleExt, Place, Value};

/// A kernel with too many parameters takes the first, and the address of the others.
pub(super) fn fit_parameters(module: &Module<'_>, kernel: &mut Kernel) {
    let (old, parameters) = (kernel.function, kernel.function.parameters());
    if parameters.len() <= MOST_PTX_PARAMETERS {
        return;
    }
    let signature = module.void().function(&[parameters[0].ty(), module.pointer()], false);
    let new = module.new_function("", signature);
    old.hand_over_to(new);
    old.move_body_to(new);
    old.copy_attributes(Place::Whole, new, Place::Whole);
    new.add_to(Place::Parameter(1), "noalias");
    let (first, others) = (new.parameters()[0], new.parameters()[1]);
    parameters[0].replace_uses_with(first);
    let (builder, word) = (Builder::before(new.first_instruction()), module.integer(64));
    for (parameter, index) in parameters[1..].iter().zip(0..) {
        let address = builder.element(word, others, word.int(index));
        parameter.replace_uses_with(builder.load(parameter.ty(), address));
    }
    old.delete();
    kernel.function = new;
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
