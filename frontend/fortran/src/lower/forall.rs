//! `forall`, in which each statement reads all that it needs before it stores anything.

use hir::Expr;
use source::Span;

use super::{Lowering, Type, Value};
use crate::Result;
use crate::ast::{self, Concurrent, ExprKind, Ident, Name, StmtKind};

/// What statements assign to. Inside another `forall`, whose indices mean nothing yet, that is the
/// whole variable.
fn assigned(stmts: &[ast::Stmt]) -> Vec<ast::Expr> {
    let targets = |stmt: &ast::Stmt| match &stmt.kind {
        StmtKind::Assign(target, _) => vec![target.clone()],
        // Bounds after a pointer are no subscripts.
        StmtKind::Point(pointer, _) => match &pointer.kind {
            ExprKind::Apply(base, _) => vec![(**base).clone()],
            _ => vec![pointer.clone()],
        },
        StmtKind::Forall(_, body) => {
            assigned(body).iter().filter_map(ast::Expr::base).map(|name| (&name).into()).collect()
        }
        StmtKind::Where(arms) => arms.iter().flat_map(|(_, body)| assigned(body)).collect(),
        _ => Vec::new(),
    };
    stmts.iter().flat_map(targets).collect()
}

type Arms = [(Option<ast::Expr>, Vec<ast::Stmt>)];

/// Lists what a `where` assigns to, and its masks and right sides.
fn parts_of_where<'a>(
    arms: &'a Arms,
    targets: &mut Vec<&'a ast::Expr>,
    operands: &mut Vec<&'a ast::Expr>,
) {
    for (mask, body) in arms {
        operands.extend(mask);
        for stmt in body {
            match &stmt.kind {
                StmtKind::Assign(target, source) => {
                    targets.push(target);
                    operands.push(source);
                }
                StmtKind::Where(inner) => parts_of_where(inner, targets, operands),
                _ => {}
            }
        }
    }
}

/// The names in a designator, without its subscripts.
pub fn path(designator: &ast::Expr) -> Vec<Name> {
    match &designator.kind {
        ExprKind::Name(name) => vec![name.clone()],
        ExprKind::Apply(base, _) => path(base),
        ExprKind::Component(base, name) => [path(base), vec![name.name.clone()]].concat(),
        _ => Vec::new(),
    }
}

/// The designators in an expression that are not just the start of a longer one.
pub fn designators(expr: &ast::Expr) -> Vec<ast::Expr> {
    let (mut found, mut start) = (Vec::new(), std::ptr::null());
    expr.any(&mut |each| {
        found.extend((!std::ptr::eq(each, start) && each.base().is_some()).then(|| each.clone()));
        if let ExprKind::Apply(base, _) | ExprKind::Component(base, _) = &each.kind {
            start = &**base;
        }
        false
    });
    found
}

/// The iterations of one `forall`, for each of those around it.
#[derive(Clone)]
pub enum Level<'h> {
    Header(&'h Concurrent, &'h [ast::Stmt]),
    /// The indices of all levels so far, and a column of their values for each iteration.
    Listed(Vec<(Ident, Type)>, Box<Value>),
}

impl Lowering {
    pub(super) fn forall(&mut self, header: &Concurrent, body: &[ast::Stmt]) -> Result<()> {
        self.nested_forall(&[], header, body)
    }

    fn snapshots(&mut self, names: Vec<Ident>) -> Result<Vec<(Ident, Value)>> {
        let snapshot = |name: Ident| {
            let value = self.expr(&(&name).into())?;
            self.common_shape(std::slice::from_ref(&value), name.span)?;
            Ok((name, Value { lowers: value.lowers.clone(), ..self.copied(&value)? }))
        };
        names.into_iter().map(snapshot).collect()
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
        outer: &[Level<'h>],
        header: &'h Concurrent,
        body: &'h [ast::Stmt],
    ) -> Result<()> {
        let mut levels = [outer, &[Level::Header(header, body)]].concat();
        if self.changes_header(&levels, header, body)? {
            levels = vec![self.listed_iterations(&levels)?];
        }
        let levels = &levels[..];
        for stmt in body {
            self.span = stmt.span;
            self.enclosed(|this| match &stmt.kind {
                StmtKind::Forall(inner, body) => this.nested_forall(levels, inner, body),
                StmtKind::Assign(target, source) => {
                    this.forall_assignment(levels, target, source, stmt.span)
                }
                StmtKind::Point(pointer, target) => {
                    let mut changed = Vec::from_iter(pointer.base());
                    changed.retain(|name| this.reads_other_pointers(name, pointer, target));
                    let snapshots = this.snapshots(changed)?;
                    this.under_levels(levels, &mut |this| {
                        let value = this.with_snapshots(&snapshots, |this| this.expr(target))?;
                        this.pointer_assignment(pointer, value, target.span)
                    })
                }
                StmtKind::Where(arms) => this.forall_where(levels, arms),
                _ => Err(this.error(
                    stmt.span,
                    "only an assignment, a `where` or another `forall` can stand here",
                )),
            })?;
        }
        Ok(())
    }

    /// Whether the statements may store to what the bounds or the mask read.
    fn changes_header(
        &mut self,
        levels: &[Level],
        header: &Concurrent,
        body: &[ast::Stmt],
    ) -> Result<bool> {
        let bounds =
            header.controls.iter().flat_map(|it| [&it.start, &it.end].into_iter().chain(&it.step));
        let read = Vec::from_iter(bounds.chain(&header.mask).flat_map(designators));
        // One assignment may test the very element that it stores.
        let is_single = matches!(body, [ast::Stmt { kind: StmtKind::Assign(..), .. }]);
        let mut changes = false;
        let mut survey = |this: &mut Self| {
            for target in assigned(body) {
                changes |= this.is_read_by_function(&target)?
                    || !this.readers(&target, read.clone(), is_single)?.is_empty();
            }
            Ok(())
        };
        self.frame.references.clear();
        if !read.is_empty() {
            self.gather(|this| this.under_levels(levels, &mut survey)).0?;
        }
        Ok(changes)
    }

    /// Whether the target is reached through the component that is being set.
    fn reads_other_pointers(&self, name: &Ident, pointer: &ast::Expr, target: &ast::Expr) -> bool {
        target.mentions(&name.name) && path(target).starts_with(&path(pointer))
    }

    /// The variables that an iteration reads, and another may have stored to.
    fn conflicts(&mut self, target: &ast::Expr, source: &ast::Expr) -> Result<Vec<Ident>> {
        self.readers(target, [designators(source), designators(target)].concat(), true)
    }

    /// The variables of those designators that may share storage with `target`.
    pub(super) fn readers(
        &mut self,
        target: &ast::Expr,
        designators: Vec<ast::Expr>,
        spares_itself: bool,
    ) -> Result<Vec<Ident>> {
        let stored = self.expr(target)?.reads;
        let mut names = Vec::new();
        for designator in designators {
            let is_spared = spares_itself && designator == *target;
            let Some(name) = designator.base().filter(|_| !is_spared) else { continue };
            let is_object = self.lookup(&name.name).is_some_and(|id| {
                matches!(self.symbols[id].kind, super::SymbolKind::Entity)
                    && !self.symbols[id].is_procedure()
            });
            // The name of an intrinsic may have been given a type, and is still no variable.
            let loaded = if is_object { self.expr(&designator)?.reads } else { Vec::new() };
            if stored.first().is_some_and(|stored| loaded.iter().any(|read| stored.may_share(read)))
            {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Whether a function that has been referred to may read what `target` is a part of.
    pub(super) fn is_read_by_function(&mut self, target: &ast::Expr) -> Result<bool> {
        let stored = self.expr(target)?.reads;
        Ok(stored.first().is_some_and(|stored| self.function_may_read(stored, |_| true)))
    }

    fn forall_where(&mut self, levels: &[Level], arms: &Arms) -> Result<()> {
        let (mut targets, mut operands, mut is_buffered) = (Vec::new(), Vec::new(), false);
        parts_of_where(arms, &mut targets, &mut operands);
        let mut plain = |this: &mut Self| {
            this.where_construct(arms, None)?;
            let survey = |this: &mut Self| {
                for target in &targets {
                    is_buffered |= this.is_read_by_function(target)?;
                    for operand in operands.iter().chain(&targets) {
                        is_buffered |= !this.conflicts(target, operand)?.is_empty();
                    }
                }
                Ok(())
            };
            this.gather(survey).0
        };
        let plain = self.block(|this| this.under_levels(levels, &mut plain))?;
        if is_buffered {
            return self.buffered_where(levels, arms, None);
        }
        self.out.extend(plain);
        Ok(())
    }

    fn forall_assignment(
        &mut self,
        levels: &[Level],
        target: &ast::Expr,
        source: &ast::Expr,
        span: Span,
    ) -> Result<()> {
        let (mut conflicts, mut is_buffered) = (Vec::new(), false);
        let mut survey = |this: &mut Self| {
            conflicts = this.conflicts(target, source)?;
            let (to, from) = (this.variable(target)?.ty, this.expr(source)?.ty);
            let is_plain =
                to.is_numeric() && from.is_numeric() || to.is_logical() && from.is_logical();
            is_buffered = is_plain && !conflicts.is_empty() || this.is_read_by_function(target)?;
            Ok(())
        };
        self.gather(|this| this.under_levels(levels, &mut survey)).0?;
        if is_buffered {
            return self.buffered_assignment(levels, target, source, None);
        }
        let snapshots = self.snapshots(conflicts)?;
        self.under_levels(levels, &mut |this| {
            let target = this.variable(target)?;
            let source = this.with_snapshots(&snapshots, |this| this.expr(source))?;
            this.assign(&target, source, span)
        })
    }

    pub(super) fn under_levels(
        &mut self,
        levels: &[Level],
        body: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match levels.split_first() {
            None => body(self),
            Some((Level::Header(header, stmts), inner)) => self.index_nest(header, stmts, |this| {
                let mask = header.mask.as_ref();
                let mask = mask.map_or(Ok(Expr::bool(true)), |mask| this.condition(mask))?;
                this.when(mask, |this| this.under_levels(inner, body))
            }),
            Some((Level::Listed(indices, table), inner)) => {
                self.each(&table.shape[1..], |this, at| {
                    this.scoped(|this| {
                        for (row, (name, ty)) in (0..).zip(indices) {
                            let cell = this.element(table, &[Expr::i64(row), at[0].clone()])?;
                            let index = this.keep(this.index(&cell));
                            this.bind(name, Value::of(*ty, index));
                        }
                        this.under_levels(inner, body)
                    })
                })
            }
        }
    }
}
