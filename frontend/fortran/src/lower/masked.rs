//! `where`, in which every right side is read before anything is stored.

use super::overlap::overlaps;
use super::{Lowering, Value};
use crate::Result;
use crate::ast::{self, StmtKind};

impl Lowering {
    /// `outer` is the mask of an enclosing `where`.
    pub(super) fn where_construct(
        &mut self,
        arms: &[(Option<ast::Expr>, Vec<ast::Stmt>)],
        outer: Option<Value>,
    ) -> Result<()> {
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
                    own = self.copied(&own)?;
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
        if overlaps(&target, &mask) {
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
        if source.rank() > 0 && overlaps(&target, &source) {
            let copy = self.temporary(source.ty, source.length.clone(), shape.clone());
            self.initialize(&copy)?;
            self.defer(|this| this.release_components(&copy))?;
            under_mask(self, &copy, &source)?;
            source = copy;
        }
        under_mask(self, &target, &source)
    }
}
