//! `do concurrent`, run in order. Its mask picks the iterations before any of them runs.

use hir::{Expr, Stmt};

use super::Lowering;
use super::forall::{Level, designators, path};
use crate::Result;
use crate::ast::{self, Concurrent, ExprKind, Locality, StmtKind};
use crate::directive::each_statement;

/// The designators that statements may define.
fn defined(body: &[ast::Stmt]) -> Vec<ast::Expr> {
    let mut found = Vec::new();
    each_statement(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign(target, _)
        | StmtKind::Point(target, _)
        | StmtKind::SelectType(_, target, _) => found.push(target.clone()),
        StmtKind::Call(callee, arguments) => {
            found.extend(if let ExprKind::Component(object, _) = &callee.kind {
                Some((**object).clone())
            } else {
                None
            });
            found.extend(arguments.iter().map(|it| it.value.clone()));
        }
        StmtKind::Allocate(_, objects)
        | StmtKind::Deallocate(objects)
        | StmtKind::Nullify(objects) => found.extend(objects.iter().map(|it| it.value.clone())),
        StmtKind::Associate(names, _) => {
            found.extend(names.iter().map(|(_, selector)| selector.clone()))
        }
        StmtKind::Io(io) if io.verb == "read" => found.extend(io.items.iter().cloned()),
        _ => {}
    });
    found.retain(|designator| designator.base().is_some());
    found
}

/// The subscripts of each part of a designator, with that part's depth and their position.
fn subscripts(designator: &ast::Expr) -> Vec<((usize, usize), &ast::Expr)> {
    match &designator.kind {
        ExprKind::Component(base, _) => subscripts(base),
        ExprKind::Apply(base, arguments) => {
            let own =
                arguments.iter().enumerate().map(|(at, it)| ((path(base).len(), at), &it.value));
            subscripts(base).into_iter().chain(own).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether what one iteration calls `read` is sure not to be what another calls `written`.
fn are_apart(header: &Concurrent, read: &ast::Expr, written: &ast::Expr) -> bool {
    let (own, other) = (path(read), path(written));
    let (ours, theirs) = (subscripts(read), subscripts(written));
    let picks = |index: &str| {
        let is_index =
            |subscript: &ast::Expr| subscript.as_name().is_some_and(|name| **name == *index);
        ours.iter().any(|(at, it)| {
            is_index(it) && theirs.iter().any(|(place, it)| place == at && is_index(it))
        })
    };
    own[0] == other[0]
        && (own.iter().zip(&other).any(|(a, b)| a != b)
            || header.controls.iter().all(|it| picks(&it.variable.name)))
}

/// Evaluates those limits and steps of a header's loops that pass `test` in `before`, and so once.
pub fn take_limits(
    module: &mut hir::Module,
    mut nest: &mut hir::Block,
    header: &Concurrent,
    before: &mut hir::Block,
    test: impl Fn(&Expr) -> bool,
) {
    let mut loops = header.controls.len();
    while let Some(last) = nest.last_mut().filter(|_| loops > 0) {
        nest = match &mut last.kind {
            hir::StmtKind::For(counted) => {
                for limit in [&mut counted.start, &mut counted.limit, &mut counted.step] {
                    if test(limit) {
                        *limit = module.keep(before, limit.clone());
                    }
                }
                loops -= 1;
                &mut counted.body
            }
            hir::StmtKind::Block(inner) => inner,
            _ => return,
        };
    }
}

impl Lowering {
    /// Whether an iteration may change the value that the mask has for another.
    pub fn changes_own_mask(&mut self, header: &Concurrent, body: &[ast::Stmt]) -> Result<bool> {
        let Some(mask) = &header.mask else { return Ok(false) };
        let mut changes = false;
        let survey = |this: &mut Self| {
            this.condition(mask)?;
            for written in defined(body) {
                let Some(name) = written.base() else { continue };
                let is_local = |(locality, it): &(Locality, ast::Ident)| {
                    it.name == name.name
                        && matches!(locality, Locality::Local | Locality::LocalInit)
                };
                let is_variable = this.lookup(&name.name).is_some_and(|id| {
                    matches!(this.symbols[id].kind, super::SymbolKind::Entity)
                        && !this.symbols[id].is_procedure()
                });
                if is_variable && !header.locality.iter().any(is_local) {
                    // Its subscripts may name what only the body declares.
                    let (whole, mut reads) = ((&name).into(), designators(mask));
                    reads.retain(|read| !are_apart(header, read, &written));
                    changes |= !this.readers(&whole, reads, false)?.is_empty()
                        || this.is_read_by_function(&whole)?;
                }
            }
            Ok(())
        };
        self.gather(|this| this.index_nest(header, body, survey)).0.map(|()| changes)
    }

    /// If the iterations may change the mask, lists them first, and then runs them.
    pub fn ordered_concurrent(&mut self, header: &Concurrent, body: &[ast::Stmt]) -> Result<()> {
        if self.changes_own_mask(header, body)? {
            let listed = self.listed_iterations(&[Level::Header(header, body)])?;
            return self.under_levels(&[listed], &mut |this| this.iteration(header, body));
        }
        let mut nest = self.block(|this| this.concurrent_loops(header, body))?;
        take_limits(&mut self.module, &mut nest, header, &mut self.out, |_| true);
        self.out.extend(nest);
        Ok(())
    }

    pub fn concurrent_loops(&mut self, header: &Concurrent, body: &[ast::Stmt]) -> Result<()> {
        self.index_nest(header, body, |this| match &header.mask {
            Some(mask) => this
                .condition(mask)
                .and_then(|mask| this.when(mask, |this| this.iteration(header, body))),
            None => this.when(Expr::bool(true), |this| this.iteration(header, body)),
        })
    }

    fn iteration(&mut self, header: &Concurrent, body: &[ast::Stmt]) -> Result<()> {
        for (locality, name) in &header.locality {
            if !matches!(locality, Locality::Local | Locality::LocalInit) {
                continue;
            }
            let symbol = self.entity(name);
            let (outer, layout) = (self.symbol_value(symbol)?, self.layout(symbol)?);
            let variable = self.named_variable(name, layout.stored.clone());
            self.emit(Stmt::declare(variable));
            let own = self.variable_value(variable, &layout);
            match locality {
                Locality::LocalInit if own.holder().is_some() => {
                    self.point(&own, outer, name.span)?
                }
                Locality::LocalInit => self.copy_bytes(&own, &outer)?,
                _ => self.initialize(&own)?,
            }
            self.bind(name, own);
        }
        self.loop_body(body)
    }
}
