//! Tests on the host whether the assignments of a `do concurrent` would allocate anything.
//!
//! A kernel can neither free the host's memory nor hand it any. But `x(i) = y(i)` does neither where
//! the two sides are allocated alike, and the host's descriptors tell that, wherever the data is.

use hir::uses::{Usage, free_variables};
use hir::visit::any_expr;
use hir::{Block, DescriptorWord, Expr, ExprKind, Place, PlaceKind, Stmt};

use super::journal::Deed;
use super::workspace::Record;
use crate::Result;
use crate::ast::{self, Attributes, Concurrent, StmtKind};
use crate::lower::emit::{has_data, word};
use crate::lower::{DerivedId, Lowering, Type, Value};

/// Whether control only passes from the statement to the next.
fn is_straight(stmt: &ast::Stmt) -> bool {
    stmt.label.is_none() && matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Call(..))
}

impl Lowering {
    /// Statements that set `differs` if any iteration of `nest` would allocate. `None` if the host
    /// cannot tell without running the loop.
    pub(super) fn shape_test(
        &mut self,
        header: &Concurrent,
        body: &[ast::Stmt],
        (record, nest): (&Record, &[Stmt]),
        differs: &Place,
    ) -> Result<Option<Block>> {
        let certain = &body[..body.iter().take_while(|it| is_straight(it)).count()];
        let mut assignments = Vec::new();
        for (_, entry) in record.shared().filter(|(_, it)| it.moves_storage()) {
            let position = entry.statement.checked_sub(record.header + 1);
            match position.and_then(|it| certain.get(it)).map(|it| &it.kind) {
                Some(StmtKind::Assign(target, source))
                    if entry.deed == Deed::Conform && header.mask.is_none() =>
                {
                    assignments.push((target, source))
                }
                _ => return Ok(None),
            }
        }
        let mut is_complete = true;
        let mut compare_all = |this: &mut Self| {
            for (target, source) in &assignments {
                let (target, source) = (this.expr(target)?, this.expr(source)?);
                is_complete &= this.compare_sides(&target, &source, differs)?;
            }
            Ok(())
        };
        let test = self.block(|this| this.index_nest(header, body, &mut compare_all))?;
        let is_local = |name: &str| header.locality.iter().any(|(_, it)| *it.name == *name);
        let changed = free_variables(&self.module, nest);
        let used = free_variables(&self.module, &test);
        let is_fixed = |(&variable, usage): (&hir::VarId, &Usage)| {
            let declared = &self.module[variable];
            Some(variable) == differs.root()
                || !is_local(&declared.name)
                    && (declared.ty.is_aggregate()
                        || *usage == Usage::READ
                            && changed.get(&variable).is_none_or(|it| *it == Usage::READ))
        };
        // The host's copy of any other data may be stale.
        let reads_data = |expr: &Expr| match &expr.kind {
            ExprKind::Load(place) => {
                !matches!(place.kind, PlaceKind::Described(..) | PlaceKind::Var(_))
                    && place.root().is_none_or(|it| used.contains_key(&it))
            }
            other => matches!(other, ExprKind::Call(_)),
        };
        let is_sound = is_complete && used.iter().all(is_fixed) && !any_expr(&test, reads_data);
        Ok(is_sound.then_some(test))
    }

    /// Returns whether the comparison covers all that the assignment might allocate.
    fn compare_sides(&mut self, target: &Value, source: &Value, differs: &Place) -> Result<bool> {
        if target.dynamic().is_some() || self.has_deferred_length(target) {
            return Ok(false);
        }
        let mut is_alike = Expr::bool(true);
        if let Some(holder) = target.holder().filter(|_| target.has(Attributes::ALLOCATABLE)) {
            let extents = std::iter::zip(&target.shape, &source.shape);
            let extents = extents.map(|(own, other)| own.clone().equals(other.clone()));
            is_alike = self.keep(extents.fold(has_data(holder), Expr::and));
        }
        self.emit(Stmt::when(!is_alike.clone(), vec![differs.clone().assign(Expr::bool(true))]));
        self.compare_elements([target, source], is_alike, differs, &mut Vec::new())
    }

    /// Compares the components of each pair of elements, if `condition` holds. `around` has the
    /// types that are being compared, as the nesting of a recursive one has no bound.
    fn compare_elements(
        &mut self,
        [target, source]: [&Value; 2],
        condition: Expr,
        differs: &Place,
        around: &mut Vec<DerivedId>,
    ) -> Result<bool> {
        let (Type::Derived(id), true) = (target.ty, self.owns_memory(target.ty)) else {
            return Ok(true);
        };
        let derived = &self.derived[id];
        if around.contains(&id) || derived.has_assigning_component || derived.is_finalized {
            return Ok(false);
        }
        around.push(id);
        let mut is_complete = true;
        self.when(condition, |this| {
            this.each(&target.shape, |this, indices| {
                let (to, from) = (this.element(target, indices)?, this.element(source, indices)?);
                let pairs = std::iter::zip(this.components(&to)?, this.components(&from)?);
                for ((_, to), (_, from)) in pairs {
                    let have_data = match to.holder().zip(from.holder()) {
                        Some((own, other)) => {
                            this.compare_holders([own, other], to.rank(), differs)
                        }
                        None => Expr::bool(true),
                    };
                    is_complete &= to.dynamic().is_none()
                        && this.compare_elements([&to, &from], have_data, differs, around)?;
                }
                Ok(())
            })
        })?;
        around.pop();
        Ok(is_complete)
    }

    /// Returns a `Bool`: whether both have data, with the same bounds.
    fn compare_holders(&mut self, [own, other]: [&Place; 2], rank: usize, differs: &Place) -> Expr {
        let bounds =
            (0..rank as u8).flat_map(|it| [DescriptorWord::Lower(it), DescriptorWord::Extent(it)]);
        let is_equal = |which| word(own, which).load().equals(word(other, which).load());
        let words = bounds.chain([DescriptorWord::ElementBytes]).map(is_equal);
        let is_alike = self.keep(words.fold(has_data(own).and(has_data(other)), Expr::and));
        let is_unlike = (!is_alike.clone()).and(has_data(own).or(has_data(other)));
        self.emit(Stmt::when(is_unlike, vec![differs.clone().assign(Expr::bool(true))]));
        is_alike
    }
}
