//! A kernel that asks for an object's dynamic type reaches the table of every type, and so all
//! their procedures. Some are meant for the host alone, and must not fail the link.

use abi::registration::{
    ASSIGNMENT_SECTION, TABLE_ENTRY_SUFFIX, TABLE_SECTION, UNAVAILABLE_PROCEDURE,
};

use super::link::Link;
use super::missing::Suspects;
use super::{graph, program};
use crate::Result;
use crate::ir::{ModuleExt, Value};
use crate::marks::VIRTUAL_TABLE_PREFIX;

pub(super) fn all(module: &inkwell::module::Module<'_>) -> Vec<Value> {
    let mut tables =
        [TABLE_SECTION, ASSIGNMENT_SECTION].map(|it| program::in_section(module, it)).concat();
    // The copy of a table that the link has kept may be from a released object, and in no section.
    let pairs = module.variables().into_iter().filter(|it| it.name().ends_with(TABLE_ENTRY_SUFFIX));
    tables.extend(pairs.flat_map(|pair| graph::globals_in(pair.initializer().into_iter())));
    // C++'s have a step of their own.
    tables.retain(|table| !table.name().starts_with(VIRTUAL_TABLE_PREFIX));
    tables
}

/// Puts a mark in place of each procedure that the device cannot have. Reading one stops the kernel.
pub(super) fn prune(link: &Link<'_, '_>, suspects: &Suspects) -> Result<()> {
    let module = link.module;
    let tables = all(module);
    if tables.is_empty() {
        return Ok(());
    }
    let unavailable = graph::with_users(suspects.culprits(link), |_, user| !tables.contains(&user));
    let mark = module.pointer().address(module.integer(64).int(UNAVAILABLE_PROCEDURE));
    for &table in &tables {
        table.clear_section();
        let Some(old) = table.initializer() else { continue };
        let entries = old.operands();
        if entries.iter().any(|entry| unavailable.contains(entry)) {
            let kept = |entry: Value| if unavailable.contains(&entry) { mark } else { entry };
            table.set_initializer(old.ty().holding(&Vec::from_iter(entries.into_iter().map(kept))));
        }
    }
    link.neutral.run(module, "globaldce")
}
