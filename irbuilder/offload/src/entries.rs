//! Offload entries, which pair a host address with the name of a device symbol. The linker
//! gathers those of all objects into one table.

use abi::registration::ENTRY_VERSION;
use inkwell::GlobalVisibility;
use inkwell::module::{Linkage, Module};
use inkwell::values::PointerValue;

use crate::constants::{pointer_type, string};

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a, 'ctx> {
    /// `None` for an entry that only carries `data`.
    pub address: Option<PointerValue<'ctx>>,
    pub name: &'a str,
    /// 0 for a kernel.
    pub size: u64,
    pub flags: u32,
    pub data: u64,
}

/// Where entries go, and which runtime they are for.
#[derive(Clone, Copy, Debug)]
pub struct EntryTable<'a> {
    pub section: &'a str,
    pub kind: u16,
}

impl EntryTable<'_> {
    /// Adds an `abi::registration::Entry` to `module`.
    pub fn add<'ctx>(&self, module: &Module<'ctx>, entry: Entry<'_, 'ctx>) {
        let context = module.get_context();
        let (short, word) = (context.i16_type(), context.i64_type());
        let null = pointer_type(module).const_null();
        let fields = [
            word.const_zero().into(),
            short.const_int(ENTRY_VERSION.into(), false).into(),
            short.const_int(self.kind.into(), false).into(),
            context.i32_type().const_int(entry.flags.into(), false).into(),
            entry.address.unwrap_or(null).into(),
            string(module, "offload.entry_name", entry.name).into(),
            word.const_int(entry.size, false).into(),
            word.const_int(entry.data, false).into(),
            null.into(),
        ];
        let value = context.const_struct(&fields, false);
        let name = format!(".offloading.entry.{}", entry.name);
        let global = module.add_global(value.get_type(), None, &name);
        global.set_initializer(&value);
        global.set_constant(true);
        global.set_linkage(Linkage::WeakAny);
        global.set_visibility(GlobalVisibility::Hidden);
        global.set_section(Some(self.section));
        // Any more would leave holes in the table.
        global.set_alignment(8);
    }
}
