//! Read-only globals.

use inkwell::AddressSpace;
use inkwell::module::{Linkage, Module};
use inkwell::types::PointerType;
use inkwell::values::{BasicValue, GlobalValue, PointerValue};

pub fn pointer_type<'ctx>(module: &Module<'ctx>) -> PointerType<'ctx> {
    module.get_context().ptr_type(AddressSpace::default())
}

/// A private constant, whose address nothing compares.
pub fn constant<'ctx>(
    module: &Module<'ctx>,
    name: &str,
    value: impl BasicValue<'ctx>,
) -> GlobalValue<'ctx> {
    let global = module.add_global(value.as_basic_value_enum().get_type(), None, name);
    global.set_initializer(&value);
    global.set_constant(true);
    global.set_linkage(Linkage::Private);
    global.set_unnamed_addr(true);
    global
}

pub fn string<'ctx>(module: &Module<'ctx>, name: &str, text: &str) -> PointerValue<'ctx> {
    let global = constant(module, name, module.get_context().const_string(text.as_bytes(), true));
    global.set_alignment(1);
    global.as_pointer_value()
}

pub fn words<'ctx>(
    module: &Module<'ctx>,
    name: &str,
    values: impl Iterator<Item = u64>,
) -> PointerValue<'ctx> {
    let word = module.get_context().i64_type();
    let values: Vec<_> = values.map(|value| word.const_int(value, false)).collect();
    constant(module, name, word.const_array(&values)).as_pointer_value()
}
