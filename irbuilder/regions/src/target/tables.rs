//! The tables of dynamic types, of which the host and each device have their own instance.
//!
//! A device pairs each instance with the host's address of it, which the runtime fills in. The
//! device link turns the pairs into the function that leads from one to the other.
//!
//! ```text
//! constant $table = &@method  =>  host:    the same, and an entry that names `$table`
//!                                 device:  the same, and the pair { the host's address, &$table }
//! ```

use abi::registration::{
    ASSIGNMENT_SECTION, EntryFlags, TABLE_ENTRY_SUFFIX, TABLE_PAIR_SECTION, TABLE_SECTION,
    UNAVAILABLE_PROCEDURE,
};
use hir::*;

use crate::common::context::{Context, Target};
use crate::common::mappers;
use crate::common::names::{device_name, file_suffix, identifier};
use crate::target::supplied::define_runtime;

pub fn run(cx: &mut Context, target: &Target) {
    let is_host = *target == Target::Host;
    define_lookups(cx.module, is_host);
    if cx.module.type_tables.is_empty() {
        return;
    }
    let suffix = file_suffix(cx);
    for table in cx.module.type_tables.clone() {
        let Some(global) = &mut cx.module[table.variable].global else { continue };
        let name = device_name(&global.symbol, table.variable.into_raw().into_u32(), &suffix);
        let name = format!("{}{TABLE_ENTRY_SUFFIX}", identifier(&name));
        let host = Referent::Variable(table.variable);
        if is_host {
            let flags = EntryFlags::INDIRECT;
            cx.module.entries.push(OffloadEntry { host, device_symbol: name, size: 16, flags });
            mappers::publish(cx, table);
        } else {
            global.symbol.section = Some(TABLE_SECTION.to_owned());
            if let Some(assign) = table.record.and_then(|it| cx.module[it].lifecycle.assign) {
                let words = [Some(host), Some(Referent::Function(assign))];
                add_pair(cx.module, format!("{name}.assign"), ASSIGNMENT_SECTION, words);
            }
            add_pair(cx.module, name, TABLE_PAIR_SECTION, [None, Some(host)]);
        }
    }
}

fn add_pair(module: &mut Module, name: String, section: &str, words: [Option<Referent>; 2]) {
    let symbol = Symbol { section: Some(section.to_owned()), ..Symbol::new(name, Linkage::Weak) };
    let initializer = Some(Image::of_pointers(words).into_pieces());
    module
        .global(Type::byte_pointer().array(2), Global { symbol, initializer, ..Global::default() });
}

fn define_lookups(module: &mut Module, is_host: bool) {
    let own = |module: &mut Module, table: VarId| match is_host {
        true => module.load(table),
        false => module.call_runtime(rt::__ferry_device_table, [module.load(table)]),
    };
    define_runtime(module, *rt::__ferry_own_table, |module, parameters| {
        vec![StmtKind::Return(Some(own(module, parameters[0]))).into()]
    });
    define_runtime(module, *rt::__ferry_table_assignment, |module, parameters| {
        let (mut body, mut function) = (Block::new(), Expr::null());
        if !is_host {
            let table = own(module, parameters[0]);
            let table = module.keep(&mut body, table);
            let found = module.call_runtime(rt::__ferry_device_assignment, [table.clone()]);
            let found = module.keep(&mut body, found);
            stop_if_marked(module, &mut body, &found);
            function = found.clone().equals(table).select(function, found);
        }
        body.push(StmtKind::Return(Some(function)).into());
        body
    });
    define_runtime(module, *rt::__ferry_table_entry, |module, parameters| {
        let (mut body, table) = (Block::new(), own(module, parameters[0]));
        let slot = table.offset_bytes(module.load(parameters[1])).deref_as(Type::byte_pointer());
        let entry = module.keep(&mut body, slot.load());
        if !is_host {
            stop_if_marked(module, &mut body, &entry);
        }
        body.push(StmtKind::Return(Some(entry)).into());
        body
    });
}

fn stop_if_marked(module: &mut Module, body: &mut Block, entry: &Expr) {
    let message = module
        .string(b"the dynamic type of this object binds a procedure that cannot run on a device");
    let is_marked =
        entry.clone().convert(Type::U64).equals(Expr::int(UNAVAILABLE_PROCEDURE, Type::U64));
    let failure = module.call_runtime(rt::__ferry_fail, [message]);
    body.push(Stmt::when(is_marked, vec![failure.eval()]));
}
