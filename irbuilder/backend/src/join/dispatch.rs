//! Calls through pointers and virtual tables. Either address may be the host's, in an object that was
//! mapped, so a device turns it into its own before each use.
//!
//! ```text
//! %vtable = load ptr, ptr %this     =>    %0 = load ptr, ptr %this
//!                                         %vtable = call @__ferry_device_virtual_table(%0)
//! ```

use abi::registration::TABLE_ENTRY_SUFFIX;
use abi::rt;
use inkwell::module::Module;
use inkwell::values::PointerValue;
use llvm_sys::{LLVMLinkage, LLVMOpcode};

use crate::ir::{Builder, ModuleExt, Value};
use crate::marks::{VIRTUAL_PAIR_SECTION, VIRTUAL_TABLE_PREFIX};

/// How a mangled name begins in the library's namespaces. Its polymorphic classes, such as streams
/// and the counters of shared pointers, cannot be mapped.
const LIBRARY: [&str; 4] = ["S", "NS", "N9__gnu_cxx", "ZNSt"];

/// A virtual table of the host's, and the name of the pair that is to hold its address.
pub struct TableEntry<'ctx> {
    pub address: PointerValue<'ctx>,
    pub name: String,
}

fn paired_tables(module: &Module<'_>, suffix: u64) -> Vec<(Value, String)> {
    let name_of_pair = |table: Value| {
        let symbol = table.name();
        let class = symbol.strip_prefix(VIRTUAL_TABLE_PREFIX)?;
        let is_own = !table.is_declaration()
            && table.linkage() != LLVMLinkage::LLVMAvailableExternallyLinkage
            && !LIBRARY.iter().any(|start| class.starts_with(start));
        let class = class.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut name = format!("__ferry_class_{class}");
        if table.is_local() {
            name += &format!("_{suffix:016x}");
        }
        is_own.then(|| (table, name + TABLE_ENTRY_SUFFIX))
    };
    module.variables().into_iter().filter_map(name_of_pair).collect()
}

pub(super) fn entries<'ctx>(module: &Module<'ctx>, suffix: u64) -> Vec<TableEntry<'ctx>> {
    let entry = |(table, name): (Value, String)| {
        Some(TableEntry { address: module.get_global(&table.name())?.as_pointer_value(), name })
    };
    paired_tables(module, suffix).into_iter().filter_map(entry).collect()
}

pub(super) fn pair_tables(module: &Module<'_>, suffix: u64) {
    for (table, name) in paired_tables(module, suffix) {
        let words = module.pointer().array_of(&[module.pointer().zero(), table]);
        let pair = module.new_variable(&name, words.ty(), 0);
        pair.set_initializer(words);
        pair.set_linkage(LLVMLinkage::LLVMWeakAnyLinkage);
        pair.set_section(VIRTUAL_PAIR_SECTION);
    }
}

pub(super) fn translate_addresses(module: &Module<'_>) {
    let own_table = || module.runtime(*rt::__ferry_device_virtual_table);
    for instruction in module.instructions() {
        if instruction.is_indirect_call() && !instruction.callee().is_constant() {
            let translate = module.runtime(*rt::__ferry_device_function);
            let callee = Builder::before(instruction).call(translate, &[instruction.callee()]);
            instruction.set_callee(callee);
        } else if loads_table(instruction) {
            let own = Builder::after(instruction).call(own_table(), &[module.pointer().zero()]);
            instruction.replace_uses_with(own);
            own.set_operand(0, instruction);
        }
    }
    // The runtime reads the tables of an object's bases, so it gets the function in place of a hint.
    for call in module.function("__dynamic_cast").map(Value::calls).unwrap_or_default() {
        let [object, from, to, _] = call.arguments()[..] else { continue };
        let cast = module.runtime(*rt::__ferry_dynamic_cast);
        call.replace(Builder::before(call).call(cast, &[object, from, to, own_table()]));
    }
}

/// Clang gives this name to every such load, at every level of optimisation. The loads of a user's
/// variable of that name have none.
fn loads_table(instruction: Value) -> bool {
    instruction.opcode() == Some(LLVMOpcode::LLVMLoad) && instruction.stem() == "vtable"
}
