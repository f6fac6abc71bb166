//! The tables of dynamic types, of which the host and each device have their own instance.
//!
//! A device pairs each instance with the host's address of it, which the runtime fills in. The
//! device link turns the pairs into the function that leads from one to the other.

use abi::registration::{
    DEVICE_TABLE_FUNCTION, EntryFlags, TABLE_ENTRY_SUFFIX, TABLE_PAIR_SECTION, TABLE_SECTION,
    UNAVAILABLE_PROCEDURE,
};
use hir::*;

use super::symbols::device_name;
use super::{file_suffix, mappers};
use crate::supplied::define_runtime;
use crate::{Context, Target};

pub fn lower_type_tables(cx: &mut Context, target: &Target) {
    let is_host = *target == Target::Host;
    define_lookups(cx.module, is_host);
    if cx.module.type_tables.is_empty() {
        return;
    }
    let suffix = file_suffix(cx);
    for table in cx.module.type_tables.clone() {
        let Some(global) = &mut cx.module[table.variable].global else { continue };
        let name = device_name(&global.symbol, table.variable.into_raw().into_u32(), &suffix);
        let name = format!("{}{TABLE_ENTRY_SUFFIX}", super::symbols::identifier(&name));
        let host = Referent::Variable(table.variable);
        if is_host {
            let flags = EntryFlags::INDIRECT;
            cx.module.entries.push(OffloadEntry { host, device_symbol: name, size: 16, flags });
            mappers::publish(cx, table);
        } else {
            global.symbol.section = Some(TABLE_SECTION.to_owned());
            let section = Some(TABLE_PAIR_SECTION.to_owned());
            let symbol = Symbol { section, ..Symbol::new(name, Linkage::Weak) };
            let initializer = Some(vec![Piece { offset: 8, value: PieceValue::Address(host, 0) }]);
            let pair = Global { symbol, initializer, ..Global::default() };
            cx.module.global(Type::byte_pointer().array(2), pair);
        }
    }
}

fn define_lookups(module: &mut Module, is_host: bool) {
    let own = |module: &mut Module, table: VarId| match is_host {
        true => module.load(table),
        false => {
            module.call_runtime(DEVICE_TABLE_FUNCTION, [module.load(table)], Type::byte_pointer())
        }
    };
    define_runtime(module, TypeTable::OWN, |module, parameters| {
        vec![StmtKind::Return(Some(own(module, parameters[0]))).into()]
    });
    define_runtime(module, TypeTable::ENTRY, |module, parameters| {
        let (mut body, table) = (Block::new(), own(module, parameters[0]));
        let slot = table.offset_bytes(module.load(parameters[1])).deref_as(Type::byte_pointer());
        let entry = module.keep(&mut body, slot.load());
        if !is_host {
            let message = module.string(
                b"the dynamic type of this object binds a procedure that cannot run on a device",
            );
            let is_marked = entry
                .clone()
                .convert(Type::U64)
                .equals(Expr::int(UNAVAILABLE_PROCEDURE, Type::U64));
            let failure = module.call_runtime("__ferry_fail", [message], Type::Void);
            body.push(Stmt::when(is_marked, vec![failure.eval()]));
        }
        body.push(StmtKind::Return(Some(entry)).into());
        body
    });
}
