//! `where` and `forall`, in which every right side is read before anything is stored.

use hir::Expr;

use super::assign::overlaps;
use super::{Lowering, Value};
use crate::Result;
use crate::ast::{self, Concurrent, Ident, StmtKind};

/// The names that statements assign to, at any depth.
fn assigned(stmts: &[ast::Stmt]) -> Vec<Ident> {
    let names = |stmt: &ast::Stmt| match &stmt.kind {
        StmtKind::Assign(target, _) | StmtKind::Point(target, _) => Vec::from_iter(target.base()),
        StmtKind::Forall(_, body) => assigned(body),
        StmtKind::Where(arms) => arms.iter().flat_map(|(_, body)| assigned(body)).collect(),
        _ => Vec::new(),
    };
    stmts.iter().flat_map(names).collect()
}

/// A `forall` header, and the values from before the construct that its mask reads.
type Level<'h> = (&'h Concurrent, Vec<(Ident, Value)>);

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

    pub(super) fn forall(&mut self, header: &Concurrent, body: &[ast::Stmt]) -> Result<()> {
        self.nested_forall(&mut Vec::new(), header, body)
    }

    /// Copies of those of the variables that `reads` says are read.
    fn snapshots(
        &mut self,
        names: Vec<Ident>,
        reads: impl Fn(&str) -> bool,
    ) -> Result<Vec<(Ident, Value)>> {
        let snapshot = |name: Ident| {
            let value = self.expr(&(&name).into())?;
            self.common_shape(std::slice::from_ref(&value), name.span)?;
            Ok((name, Value { lowers: value.lowers.clone(), ..self.copied(&value)? }))
        };
        names.into_iter().filter(|name| reads(&name.name)).map(snapshot).collect()
    }

    fn with_snapshots<T>(
        &mut self,
        snapshots: &[(Ident, Value)],
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(|this| {
            snapshots.iter().for_each(|(name, value)| this.bind(name, value.clone()));
            inside(this)
        })
    }

    /// Each statement gets loops of its own, as it is complete before the next begins.
    fn nested_forall<'h>(
        &mut self,
        levels: &mut Vec<Level<'h>>,
        header: &'h Concurrent,
        body: &'h [ast::Stmt],
    ) -> Result<()> {
        let snapshots = self.snapshots(assigned(body), |name| {
            header.mask.as_ref().is_some_and(|mask| mask.mentions(name))
        })?;
        levels.push((header, snapshots));
        for stmt in body {
            self.span = stmt.span;
            self.enclosed(|this| match &stmt.kind {
                StmtKind::Forall(inner, body) => this.nested_forall(levels, inner, body),
                StmtKind::Assign(target, source) => {
                    let own = this.sources.text(target.span).to_vec();
                    // An element that is read only to make its own new value needs no copy.
                    let count = |test: &dyn Fn(&ast::Expr) -> bool| {
                        let mut count = 0;
                        source.any(&mut |each| {
                            count += usize::from(test(each));
                            false
                        });
                        count
                    };
                    let own_reads = count(&|each| this.sources.text(each.span) == own);
                    let snapshots =
                        this.snapshots(assigned(std::slice::from_ref(stmt)), |name| {
                            count(&|each| each.as_name().is_some_and(|used| **used == *name))
                                > own_reads
                        })?;
                    this.under_levels(levels, &mut |this| {
                        let (target, source) = (
                            this.variable(target)?,
                            this.with_snapshots(&snapshots, |this| this.expr(source))?,
                        );
                        this.assign(&target, source, stmt.span)
                    })
                }
                StmtKind::Point(pointer, target) => {
                    this.under_levels(levels, &mut |this| this.pointer_assignment(pointer, target))
                }
                StmtKind::Where(arms) => {
                    this.under_levels(levels, &mut |this| this.where_construct(arms, None))
                }
                _ => Err(this.error(
                    stmt.span,
                    "only an assignment, a `where` or another `forall` can stand here",
                )),
            })?;
        }
        levels.pop();
        Ok(())
    }

    fn under_levels(
        &mut self,
        levels: &[Level],
        body: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(((header, snapshots), inner)) = levels.split_first() else { return body(self) };
        self.index_nest(header, |this| {
            let mask = header.mask.as_ref().map_or(Ok(Expr::bool(true)), |mask| {
                this.with_snapshots(snapshots, |this| this.condition(mask))
            })?;
            this.when(mask, |this| this.under_levels(inner, body))
        })
    }
}
