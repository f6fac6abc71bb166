//! Dynamic types. Each type has a table of addresses, whose own address identifies it. Every file
//! that needs a table holds a weak copy, and the linker keeps one.

use hir::{Expr, Image, Referent, Stmt, TypeTable, rt};

use super::lifecycle::Helper;
use super::{Lowering, Type, Value};
use crate::Result;
use crate::ast::Attributes;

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

impl Lowering {
    pub(super) fn slot(&mut self, table: &Expr, slot: Slot) -> Expr {
        let (table, offset) = (table.clone(), Expr::i64(slot.offset() as i64));
        if self.options.may_offload() {
            self.module.call_runtime(rt::__ferry_table_entry, [table, offset])
        } else {
            table.offset_bytes(offset).deref_as(hir::Type::byte_pointer()).load()
        }
    }

    fn own_table(&mut self, table: Expr) -> Expr {
        match self.options.may_offload() {
            true => self.module.call_runtime(rt::__ferry_own_table, [table]),
            false => table,
        }
    }

    /// A `Bool`: whether two tables stand for one type.
    pub fn is_same_table(&mut self, one: Expr, other: Expr) -> Expr {
        self.own_table(one).equals(self.own_table(other))
    }

    /// The address of the table of a value's dynamic type. With no data, that is its declared type.
    pub fn table_of(&mut self, value: &Value) -> Result<Expr> {
        let Some(dynamic) = value.dynamic() else { return self.table(value.ty) };
        Ok(match value.holder() {
            Some(holder) => {
                super::emit::has_data(holder).select(dynamic.table.clone(), self.table(value.ty)?)
            }
            None => dynamic.table.clone(),
        })
    }

    pub fn table(&mut self, ty: Type) -> Result<Expr> {
        let variable = self.table_variable(ty)?;
        Ok(self.module.address(variable).convert(hir::Type::byte_pointer()))
    }

    pub(super) fn table_variable(&mut self, ty: Type) -> Result<hir::VarId> {
        if let Some(&variable) = self.tables.get(&ty) {
            return Ok(variable);
        }
        let derived = if let Type::Derived(id) = ty { Some(&self.derived[id]) } else { None };
        let bindings = derived.map_or(0, |derived| derived.bindings.len());
        let symbol = match derived {
            // A table's address tells its type, and constants without names may be merged.
            Some(derived) if !self.scopes[derived.scope].is_module() => {
                hir::Symbol::new(format!("{}.table", derived.name.name), hir::Linkage::Internal)
            }
            Some(derived) => hir::Symbol::new(
                self.module_symbol(derived.scope, &format!("{}.table", derived.name.name)),
                hir::Linkage::Weak,
            ),
            None => hir::Symbol::new(
                format!(
                    "__ferry_table_{}",
                    self.type_name(ty).replace(|c: char| !c.is_ascii_alphanumeric(), "")
                ),
                hir::Linkage::Weak,
            ),
        };
        let size = Slot::Binding(bindings).offset() / 8;
        let variable = self.module.global(
            hir::Type::byte_pointer().array(size),
            hir::Global { symbol, ..hir::Global::default() },
        );
        self.module[variable].is_constant = true;
        self.tables.insert(ty, variable);
        if self.options.may_offload() {
            let record =
                if let Type::Derived(id) = ty { Some(self.derived[id].record) } else { None };
            self.module.type_tables.push(TypeTable { variable, record });
        }
        self.fill_table(ty, variable).map(|()| variable)
    }

    pub(super) fn fill_table(&mut self, ty: Type, variable: hir::VarId) -> Result<()> {
        let derived = if let Type::Derived(id) = ty { Some(&self.derived[id]) } else { None };
        let (bindings, parent) =
            derived.map(|derived| (derived.bindings.clone(), derived.parent)).unwrap_or_default();
        let mut entries = Vec::from_iter(
            parent
                .map(|parent| self.table_variable(Type::Derived(parent)))
                .transpose()?
                .map(|table| (Slot::Parent, Referent::Variable(table))),
        );
        for (slot, helper) in [
            (Slot::Initialize, Helper::Initialize),
            (Slot::Duplicate, Helper::Duplicate),
            (Slot::Destroy, Helper::Destroy),
            (Slot::DestroyArray, Helper::DestroyArray),
        ] {
            entries.extend(
                self.helper(ty, helper)?.map(|function| (slot, Referent::Function(function))),
            );
        }
        for (position, binding) in bindings
            .values()
            .enumerate()
            .filter(|(_, binding)| !binding.attributes.contains(Attributes::DEFERRED))
        {
            entries.push((
                Slot::Binding(position),
                Referent::Function(self.function_of(binding.procedure)?),
            ));
        }
        let mut image = Image::default();
        for (slot, referent) in entries {
            image.put_address(slot.offset(), referent, 0);
        }
        self.module[variable].global.get_or_insert_default().initializer =
            Some(image.into_pieces());
        Ok(())
    }

    /// A `Bool`: whether one table is another's, or that of an extension of it.
    pub fn extends(&mut self, table: Expr, ancestor: Expr) -> Expr {
        let [table, ancestor] = [table, ancestor].map(|it| self.own_table(it));
        let (cursor, ancestor) = (self.define(table), self.keep(ancestor));
        let current = cursor.clone().load();
        let goes_on = (!current.clone().is_zero()).and(!current.clone().equals(ancestor));
        let step = cursor.assign(self.slot(&current, Slot::Parent));
        self.emit(Stmt::repeat(goes_on, vec![step], Vec::new()));
        !current.is_zero()
    }
}
