//! Intrinsic assignment of records that own memory.
//!
//! The standard frees each allocatable component and allocates it again. One that has the right
//! shape already keeps its storage here, which no valid program can tell. A kernel needs that: it
//! can neither free mapped memory nor hand the host new memory.

use hir::{DescriptorWord, Expr, Stmt, rt};
use rustc_hash::FxHashSet;

use super::emit::{has_data, word};
use super::lifecycle::Helper;
use super::{DerivedId, Lowering, Type, Value};
use crate::Result;
use crate::ast::Attributes;

impl Lowering {
    /// Assigns a scalar whose type needs destruction, and has no component with its own assignment.
    pub(super) fn assign_owner(
        &mut self,
        id: DerivedId,
        target: &Value,
        source: &Value,
    ) -> Result<()> {
        let is_finalized = self.derived[id].is_finalized;
        if !is_finalized && !self.may_own(id, id, &mut FxHashSet::default())? {
            return self.overwrite(target, source);
        }
        // The source may be a part of what the target owns, or of what its final procedure changes.
        let copy = self.temporary(target.ty, None, Vec::new());
        self.construct(&copy, source)?;
        if !self.options.may_offload() || self.has_finalized_part(id)? {
            self.destroy(target)?;
            return self.store_bytes(target, &copy);
        }
        self.finalize(id, target)?;
        self.overwrite(target, &copy)?;
        self.release_components(&copy)
    }

    /// Whether an allocatable component of `outer`, at any depth, may hold an object of type `inner`.
    fn may_own(
        &mut self,
        outer: DerivedId,
        inner: DerivedId,
        seen: &mut FxHashSet<DerivedId>,
    ) -> Result<bool> {
        for component in self.derived[outer].components.clone() {
            let layout = self.layout(component)?;
            let holds = match layout.ty {
                _ if layout.attributes.contains(Attributes::POINTER) => false,
                _ if layout.is_polymorphic => true,
                Type::Derived(id) => {
                    id == inner || seen.insert(id) && self.may_own(id, inner, seen)?
                }
                _ => false,
            };
            if holds {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether freeing a copy of this type would call a final procedure.
    fn has_finalized_part(&mut self, id: DerivedId) -> Result<bool> {
        let (mut pending, mut seen) = (vec![id], FxHashSet::from_iter([id]));
        while let Some(outer) = pending.pop() {
            for component in self.derived[outer].components.clone() {
                let layout = self.layout(component)?;
                match layout.ty {
                    _ if layout.attributes.contains(Attributes::POINTER) => {}
                    Type::Derived(part) if self.derived[part].is_finalized => return Ok(true),
                    // Its dynamic type may have one. In a compute construct, it must stay in place.
                    _ if layout.is_polymorphic && !self.is_offloaded() => return Ok(true),
                    Type::Derived(part) if seen.insert(part) => pending.push(part),
                    _ => {}
                }
            }
        }
        Ok(false)
    }

    /// Gives each element the value of its counterpart, and finalises none of them.
    fn overwrite(&mut self, target: &Value, source: &Value) -> Result<()> {
        match self.owns_memory(target.ty) {
            true => self.apply_to_pairs(Helper::Overwrite, target, source),
            false => self.copy_bytes(target, source),
        }
    }

    /// Overwrites a polymorphic object with one of its own dynamic type, if this is a device and the
    /// type owns memory. Returns a `Bool`: whether it has.
    pub(super) fn overwrite_dynamic(&mut self, target: &Value, source: &Value) -> Result<Expr> {
        let Some(dynamic) = target.dynamic().filter(|_| self.options.may_offload()) else {
            return Ok(Expr::bool(false));
        };
        let function =
            self.module.call_runtime(rt::__ferry_table_assignment, [dynamic.table.clone()]);
        let function = self.keep(function);
        self.when(!function.clone().is_zero(), |this| {
            this.call_for_pairs(function.clone(), target, source)
        })?;
        Ok(!function.is_zero())
    }

    pub(super) fn overwrite_fields(
        &mut self,
        id: DerivedId,
        target: &Value,
        source: &Value,
    ) -> Result<()> {
        let is_itself = self.address(target)?.equals(self.address(source)?);
        self.when(!is_itself, |this| {
            for position in (0..this.derived[id].components.len() as u32).rev() {
                let (to, from) = (this.field(target, position)?, this.field(source, position)?);
                match (to.holder(), from.holder()) {
                    (Some(own), Some(other)) if to.has(Attributes::POINTER) => {
                        this.emit(own.clone().assign(other.clone().load()))
                    }
                    (Some(own), Some(other)) => {
                        this.overwrite_allocatable([&to, &from], [own, other])?
                    }
                    _ => this.overwrite(&to, &from)?,
                }
            }
            Ok(())
        })
    }

    fn overwrite_allocatable(
        &mut self,
        [to, from]: [&Value; 2],
        [own, other]: [&hir::Place; 2],
    ) -> Result<()> {
        let dimensions = 0..to.rank() as u8;
        let sizes =
            dimensions.clone().map(DescriptorWord::Extent).chain([DescriptorWord::ElementBytes]);
        let is_equal = |size| word(own, size).load().equals(word(other, size).load());
        let mut is_alike = sizes.map(is_equal).fold(has_data(own).and(has_data(other)), Expr::and);
        if let Some((a, b)) = to.dynamic().zip(from.dynamic()) {
            is_alike = is_alike.and(self.is_same_table(a.table.clone(), b.table.clone()));
        }
        let refilled = self.block(|this| {
            for lower in dimensions.map(DescriptorWord::Lower) {
                // Other teams may be reading the bounds, to make their private copies.
                let (own, other) = (word(own, lower), word(other, lower).load());
                this.emit(Stmt::when(
                    !own.clone().load().equals(other.clone()),
                    vec![own.assign(other)],
                ));
            }
            let is_finalized = matches!(to.ty, Type::Derived(id) if this.derived[id].is_finalized);
            if !is_finalized && to.dynamic().is_none() {
                return this.overwrite(to, from);
            }
            let is_done = this.overwrite_dynamic(to, from)?;
            this.when(!is_done, |this| {
                this.destroy_data(to).and_then(|()| this.construct(to, from))
            })
        })?;
        let replaced = self.block(|this| {
            this.deallocate(to)?;
            this.emit(own.clone().assign(other.clone().load()));
            this.duplicate_data(to, own)
        })?;
        self.emit(Stmt::branch(is_alike, refilled, replaced));
        Ok(())
    }
}
