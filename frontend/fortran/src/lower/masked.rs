//! `where`, in which every right side is read before anything is stored.

use hir::PlaceKind;
use hir::visit::any_expr;

use super::emit::calls_program;
use super::statement::chain;
use super::{Lowering, Value};
use crate::Result;
use crate::ast::{self, StmtKind};

/// A mask, and each target under it with its source.
type Arm = (Option<Value>, Vec<(Value, Value)>);

impl Lowering {
    /// `outer` is the mask of an enclosing `where`.
    pub(super) fn where_construct(
        &mut self,
        arms: &[(Option<ast::Expr>, Vec<ast::Stmt>)],
        outer: Option<Value>,
    ) -> Result<()> {
        if outer.is_none() && self.fused_where(arms)? {
            return Ok(());
        }
        let mut pending = outer;
        for (condition, body) in arms {
            let mut mask = pending.clone();
            if let Some(condition) = condition {
                let (span, mut own) = (condition.span, self.expr(condition)?);
                if !own.ty.is_logical() || own.rank() == 0 {
                    return Err(self.error(span, "a mask must be a logical array"));
                }
                if let Some(pending) = &pending {
                    own = self.binary(".and.", pending.clone(), own, span)?;
                }
                // One assignment can read its mask as it goes.
                if arms.len() > 1
                    || !matches!(body[..], [ast::Stmt { kind: StmtKind::Assign(..), .. }])
                {
                    own = self
                        .convert(own, super::Type::Logical(1), span)
                        .and_then(|bytes| self.copied(&bytes))?;
                }
                let rest = self.unary(".not.", own.clone(), span)?;
                pending = Some(pending.map_or(Ok(rest.clone()), |pending| {
                    self.binary(".and.", pending, rest, span)
                })?);
                mask = Some(own);
            }
            let Some(mask) = mask else { continue };
            for stmt in body {
                self.span = stmt.span;
                self.enclosed(|this| match &stmt.kind {
                    StmtKind::Assign(target, source) => {
                        this.masked_assignment(target, source, mask.clone())
                    }
                    StmtKind::Where(inner) => this.where_construct(inner, Some(mask.clone())),
                    _ => Err(this
                        .error(stmt.span, "only an assignment or another `where` can stand here")),
                })?;
            }
        }
        Ok(())
    }

    /// Makes one nest of loops of the whole construct, with no stored mask, if no element's new value
    /// depends on another element that the construct changes.
    fn fused_where(&mut self, arms: &[(Option<ast::Expr>, Vec<ast::Stmt>)]) -> Result<bool> {
        // An associate name may hide an element behind a scalar, and threads share single statements.
        if self.scope != self.unit_scope(self.scope) || self.directive_shares_arrays() {
            return Ok(false);
        }
        let (lowered, before) = self.gather(|this| this.plain_arms(arms));
        let Some(arms) = lowered? else { return Ok(false) };
        let stores = || arms.iter().flat_map(|(_, stores)| stores);
        let masks = arms.iter().flat_map(|(mask, _)| mask);
        let values = Vec::from_iter(
            masks.chain(stores().flat_map(|(target, source)| [target, source])).cloned(),
        );
        let is_disturbed = |(target, _): &(Value, Value)| {
            target.reads.iter().any(|read| read.is_pointer || read.is_target)
                || values.iter().any(|value| value.rank() > 0 && self.overlaps(target, value))
        };
        let reads_array = |expr: &hir::Expr| match &expr.kind {
            hir::ExprKind::Load(place) => {
                !matches!(place.kind, PlaceKind::Var(_) | PlaceKind::Described(..))
            }
            kind => matches!(kind, hir::ExprKind::Call(_)),
        };
        if stores().any(is_disturbed) || any_expr(&before, reads_array) {
            return Ok(false);
        }
        let span = self.span;
        let shape = self.common_shape(&values, span)?.unwrap_or_default();
        let nest = self.block(|this| {
            this.each(&shape, |this, indices| {
                let mut blocks = Vec::new();
                for (mask, stores) in &arms {
                    let truth = |mask| {
                        this.contained(|this| this.element(mask, indices).map(|it| this.truth(&it)))
                    };
                    let condition = mask.as_ref().map(truth).transpose()?;
                    let store = |this: &mut Self, (target, source): &(Value, Value)| {
                        let (from, to) =
                            (this.element(source, indices)?, this.element(target, indices)?);
                        this.assign(&to, from, span)
                    };
                    blocks.push((
                        condition,
                        this.block(|this| stores.iter().try_for_each(|pair| store(this, pair)))?,
                    ));
                }
                this.out.extend(chain(blocks));
                Ok(())
            })?;
            this.mark_independent();
            Ok(())
        })?;
        if any_expr(&nest, |expr| calls_program(&self.module, expr)) {
            return Ok(false);
        }
        self.out.extend(before.into_iter().chain(nest));
        Ok(true)
    }

    /// `None` unless each statement assigns to an array of numbers, and each mask is in order.
    fn plain_arms(
        &mut self,
        arms: &[(Option<ast::Expr>, Vec<ast::Stmt>)],
    ) -> Result<Option<Vec<Arm>>> {
        let mut lowered = Vec::new();
        for (condition, body) in arms {
            let (mask, mut stores) =
                (condition.as_ref().map(|mask| self.expr(mask)).transpose()?, Vec::new());
            for stmt in body {
                let StmtKind::Assign(target, source) = &stmt.kind else { return Ok(None) };
                stores.push((
                    self.variable(target)?,
                    self.expr(source).map(|source| self.pin(source))?,
                ));
            }
            let is_plain = |(target, source): &(Value, Value)| {
                target.rank() > 0 && target.ty.is_numeric() && source.ty.is_numeric()
            };
            if !mask.iter().all(|mask| mask.ty.is_logical() && mask.rank() > 0)
                || !stores.iter().all(is_plain)
            {
                return Ok(None);
            }
            lowered.push((mask, stores));
        }
        Ok(Some(lowered))
    }

    fn masked_assignment(
        &mut self,
        target: &ast::Expr,
        source: &ast::Expr,
        mut mask: Value,
    ) -> Result<()> {
        let (span, target) = (self.span, self.variable(target)?);
        let mut source = self.expr(source).map(|source| self.pin(source))?;
        if target.rank() == 0 {
            return Err(self.error(span, "`where` assigns only to arrays"));
        }
        let shape = self
            .common_shape(&[target.clone(), source.clone(), mask.clone()], span)?
            .unwrap_or_default();
        if self.overlaps(&target, &mask) {
            mask = self.copied(&mask)?;
        }
        let under_mask = |this: &mut Self, to: &Value, from: &Value| {
            this.each(&shape, |this, indices| {
                let is_chosen = this.element(&mask, indices).map(|chosen| this.truth(&chosen))?;
                this.when(is_chosen, |this| {
                    let (from, to) = (this.element(from, indices)?, this.element(to, indices)?);
                    this.assign(&to, from, span)
                })
            })
        };
        if source.rank() > 0 && self.overlaps(&target, &source) {
            let copy = self.temporary(source.ty, source.length.clone(), shape.clone());
            self.initialize(&copy)?;
            self.defer(|this| this.release_components(&copy))?;
            under_mask(self, &copy, &source)?;
            source = copy;
        }
        under_mask(self, &target, &source)
    }
}
