//! Settles the loops that leave it to the compiler whether they are parallel. Afterwards each loop
//! construct is either independent or sequential.

use directives::{Constant, Flag, Leaf, Level, Standard};
use hir::uses::{Usage, Uses};
use hir::*;

use super::dependence::independence;
use super::{Acc, first_loop, is_acc, stated_levels};
use crate::common::rewrite;

#[derive(Clone, Copy, Default)]
pub struct Search {
    /// Loops with no directive are candidates too, as in `kernels`.
    pub takes_any: bool,
    /// A parallel loop encloses the code, so a second version of it would gain little.
    is_nested: bool,
    /// That loop's tests have shown that different pointers reach different bytes.
    trusts_bases: bool,
}

/// The test before the outermost parallel loop, which those inside it may add to.
pub struct Guard {
    /// The variables that the loop does not change.
    fixed: Uses,
    condition: Expr,
}

impl Search {
    pub fn everywhere() -> Search {
        Search { takes_any: true, ..Search::default() }
    }
}

fn mark(construct: &mut Construct, is_parallel: bool) {
    let kind = if is_parallel {
        ClauseKind::Flag(Flag::Concurrent)
    } else {
        ClauseKind::Level(Level::Sequential)
    };
    construct.clauses.push(rewrite::implied(kind, construct.span));
}

/// A loop with no directive, and the declaration of its variable.
fn is_bare_loop(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::For(_) => true,
        StmtKind::Block(inner) => matches!(
            &inner[..],
            [Stmt { kind: StmtKind::Let(declared), .. }, Stmt { kind: StmtKind::For(counted), .. }]
                if *declared == counted.variable
        ),
        _ => false,
    }
}

impl Acc<'_, '_> {
    pub(super) fn settle(&mut self, block: &mut Block, search: Search) {
        rewrite::each_stmt_mut(block, |stmt| {
            if search.takes_any && is_bare_loop(stmt) {
                let directive = self.cx.module.new_directive();
                let construct = Construct::new(directive, Leaf::Loop, Standard::OpenAcc, stmt.span);
                *stmt = self.settle_loop(construct, vec![stmt.clone()], search, true);
            } else if is_acc(stmt, &[Leaf::Loop])
                && let Some((construct, body)) = rewrite::take_construct(stmt)
            {
                *stmt = self.settle_loop(construct, body, search, false);
            } else {
                return true;
            }
            false
        });
    }

    /// Settles the loops inside the `depth` that a construct applies to.
    fn settle_inside(&mut self, body: &mut Block, depth: usize, search: Search) {
        if depth == 0 {
            return self.settle(body, search);
        }
        rewrite::each_stmt_mut(body, |stmt| match &mut stmt.kind {
            StmtKind::For(counted) => {
                self.settle_inside(&mut counted.body, depth - 1, search);
                false
            }
            other => matches!(other, StmtKind::Block(_)),
        });
    }

    fn settle_loop(
        &mut self,
        mut construct: Construct,
        mut body: Block,
        mut search: Search,
        is_bare: bool,
    ) -> Stmt {
        let is_parallel = construct.has_flag(Flag::Concurrent);
        if is_parallel || stated_levels(&construct).contains(&Level::Sequential) {
            search.is_nested |= is_parallel;
            self.settle_inside(&mut body, uses::loop_depth(&construct), search);
            return Stmt::construct(construct, body);
        }
        // Each loop of the nest is judged alone, and those that pass are collapsed again.
        search.takes_any |= uses::loop_depth(&construct) > 1;
        construct.take_constant(Constant::Collapse);
        construct.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::Sizes(_)));
        let Some(looping) = first_loop(&body) else { return Stmt::construct(construct, body) };
        let mut listed: Vec<VarId> = construct.kinds().filter_map(rewrite::privatized).collect();
        if !is_bare {
            listed.extend(uses::loop_variables(&body, 1));
        }
        let span = looping.span;
        let condition =
            independence(self.cx.module, &self.around, looping, &listed, search.trusts_bases)
                .and_then(
                    |condition| {
                        if search.is_nested { self.hoist(condition) } else { Ok(condition) }
                    },
                );
        let version = |acc: &mut Acc, is_parallel: bool, search: Option<Search>| {
            let (mut construct, mut body) = (construct.clone(), body.clone());
            search.into_iter().for_each(|search| acc.settle_inside(&mut body, 1, search));
            mark(&mut construct, is_parallel);
            if is_bare && !is_parallel {
                Stmt::block(body)
            } else {
                Stmt::construct(construct, body)
            }
        };
        let mut condition = match condition {
            Ok(condition) => condition,
            Err(dependence) => {
                self.explain(span, "in order", dependence);
                return version(self, false, Some(search));
            }
        };
        if !search.is_nested {
            let mut fixed = uses::free_variables(self.cx.module, &body);
            fixed.retain(|_, usage| *usage == Usage::READ);
            self.guard = Some(Guard { fixed, condition: condition.clone() });
        }
        let parallel =
            version(self, true, Some(Search { is_nested: true, trusts_bases: true, ..search }));
        if let Some(guard) = self.guard.take_if(|_| !search.is_nested) {
            condition = guard.condition;
        }
        if condition.as_int().is_some() {
            return parallel;
        }
        self.explain(
            span,
            "in order",
            "only if a test before it finds that its data overlaps".into(),
        );
        // This version seldom runs, so it is kept small.
        let mut ordered = vec![version(self, false, None)];
        rewrite::each_stmt_mut(&mut ordered, |stmt| {
            if let StmtKind::For(counted) = &mut stmt.kind {
                counted.hints.unroll.get_or_insert(Unroll::Never);
            }
            true
        });
        Stmt::branch(condition, vec![parallel], ordered).at(span)
    }

    /// Leaves an inner loop's test to the parallel loop around it, if that one can make it.
    fn hoist(&mut self, condition: Expr) -> Result<Expr, String> {
        if condition.as_int().is_some() {
            return Ok(condition);
        }
        let is_fixed = |guard: &&mut Guard| {
            !visit::any_expr(&[condition.clone().eval()], |expr| match &expr.kind {
                ExprKind::Load(place) | ExprKind::Address(place) => {
                    !place.root().is_some_and(|it| guard.fixed.contains_key(&it))
                }
                _ => false,
            })
        };
        let guard = self
            .guard
            .as_mut()
            .filter(is_fixed)
            .ok_or("only a test at run time could show it independent")?;
        guard.condition = guard.condition.clone().and(condition);
        Ok(Expr::bool(true))
    }
}
