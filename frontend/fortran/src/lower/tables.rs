//! Dynamic types. Each type has a table of addresses, whose own address identifies it. Every file
//! that needs a table holds a weak copy, and the linker keeps one.

use hir::{Expr, Image, Referent, Stmt, TypeTable, VarId, rt};

use super::context::{Helper, Lowering, Value};
use super::convention::module_symbol;
use super::functions;
use super::object::has_data;
use crate::tree::{Attributes, Type};

#[derive(Clone, Copy)]
pub enum Slot {
    Parent,
    Initialize,
    Duplicate,
    Destroy,
    DestroyArray,
    Binding(usize),
}

impl Slot {
    fn offset(self) -> u64 {
        8 * match self {
            Slot::Parent => 0,
            Slot::Initialize => 1,
            Slot::Duplicate => 2,
            Slot::Destroy => 3,
            Slot::DestroyArray => 4,
            Slot::Binding(position) => 5 + position as u64,
        }
    }
}

pub fn slot(cx: &mut Lowering, table: &Expr, slot: Slot) -> Expr {
    let (table, offset) = (table.clone(), Expr::i64(slot.offset() as i64));
    if cx.front.options.may_offload() {
        cx.module.call_runtime(rt::__ferry_table_entry, [table, offset])
    } else {
        table.offset_bytes(offset).deref_as(hir::Type::byte_pointer()).load()
    }
}

fn own_table(cx: &mut Lowering, table: Expr) -> Expr {
    match cx.front.options.may_offload() {
        true => cx.module.call_runtime(rt::__ferry_own_table, [table]),
        false => table,
    }
}

/// A `Bool`: whether two tables stand for one type.
pub fn is_same_table(cx: &mut Lowering, one: Expr, other: Expr) -> Expr {
    own_table(cx, one).equals(own_table(cx, other))
}

/// The address of the table of a value's dynamic type. With no data, that is its declared type.
pub fn table_of(cx: &mut Lowering, value: &Value) -> Expr {
    let Some(dynamic) = value.dynamic() else { return self::table(cx, value.ty) };
    match value.holder() {
        Some(holder) => has_data(holder).select(dynamic.table.clone(), self::table(cx, value.ty)),
        None => dynamic.table.clone(),
    }
}

pub fn table(cx: &mut Lowering, ty: Type) -> Expr {
    let variable = table_variable(cx, ty);
    cx.module.address(variable).convert(hir::Type::byte_pointer())
}

pub fn table_variable(cx: &mut Lowering, ty: Type) -> hir::VarId {
    if let Some(&variable) = cx.made.tables.get(&ty) {
        return variable;
    }
    let derived = if let Type::Derived(id) = ty { Some(&cx.program()[id]) } else { None };
    let bindings = derived.map_or(0, |derived| derived.bindings.len());
    let symbol = match derived {
        // A table's address tells its type, and constants without names may be merged.
        Some(derived) if !cx.program()[derived.scope].is_module() => {
            hir::Symbol::new(format!("{}.table", derived.name.name), hir::Linkage::Internal)
        }
        Some(derived) => hir::Symbol::new(
            module_symbol(cx.program(), derived.scope, &format!("{}.table", derived.name.name)),
            hir::Linkage::Weak,
        ),
        None => hir::Symbol::new(
            format!(
                "__ferry_table_{}",
                cx.program().type_name(ty).replace(|c: char| !c.is_ascii_alphanumeric(), "")
            ),
            hir::Linkage::Weak,
        ),
    };
    let size = Slot::Binding(bindings).offset() / 8;
    let variable = cx.module.global(
        hir::Type::byte_pointer().array(size),
        hir::Global { symbol, ..hir::Global::default() },
    );
    cx.module[variable].is_constant = true;
    cx.made.tables.insert(ty, variable);
    if cx.front.options.may_offload() {
        let record =
            if let Type::Derived(id) = ty { Some(cx.records[id.0 as usize]) } else { None };
        cx.module.type_tables.push(TypeTable { variable, record });
    }
    variable
}

/// A `Bool`: whether one table is another's, or that of an extension of it.
pub fn extends(cx: &mut Lowering, table: Expr, ancestor: Expr) -> Expr {
    let [table, ancestor] = [table, ancestor].map(|it| own_table(cx, it));
    let (cursor, ancestor) = (cx.define(table), cx.keep(ancestor));
    let current = cursor.clone().load();
    let goes_on = (!current.clone().is_zero()).and(!current.clone().equals(ancestor));
    let step = cursor.assign(slot(cx, &current, Slot::Parent));
    cx.emit(Stmt::repeat(goes_on, vec![step], Vec::new()));
    !current.is_zero()
}

pub fn fill_table(cx: &mut Lowering, ty: Type, variable: VarId) {
    let (bindings, parent) = ty
        .derived()
        .map(|it| (cx.program()[it].bindings.clone(), cx.program()[it].parent))
        .unwrap_or_default();
    let mut image = Image::default();
    if let Some(parent) = parent {
        image.put_address(
            Slot::Parent.offset(),
            Referent::Variable(table_variable(cx, Type::Derived(parent))),
            0,
        );
    }
    for (slot, which) in [
        (Slot::Initialize, Helper::Initialize),
        (Slot::Duplicate, Helper::Duplicate),
        (Slot::Destroy, Helper::Destroy),
        (Slot::DestroyArray, Helper::DestroyArray),
    ] {
        if let Some(function) = functions::helper(cx, ty, which) {
            image.put_address(slot.offset(), Referent::Function(function), 0);
        }
    }
    for (position, binding) in
        bindings.iter().enumerate().filter(|(_, it)| !it.attributes.contains(Attributes::DEFERRED))
    {
        image.put_address(
            Slot::Binding(position).offset(),
            Referent::Function(functions::function_of(cx, binding.procedure)),
            0,
        );
    }
    cx.module[variable].global.get_or_insert_default().initializer = Some(image.into_pieces());
}
