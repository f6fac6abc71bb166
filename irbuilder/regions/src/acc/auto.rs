//! Settles the loops that leave it to the compiler whether they are parallel. Afterwards each loop
//! construct is either independent or sequential.

use directives::{Constant, Flag, Leaf, Level, Standard};
use hir::*;

use super::dependence::independence;
use super::{Acc, first_loop, is_acc, stated_levels};
use crate::rewrite;

#[derive(Clone, Copy, Default)]
pub struct Search {
    /// Loops with no directive are candidates too, as in `kernels`.
    pub takes_any: bool,
    /// A parallel loop encloses the code, so a second version of it would gain little.
    is_nested: bool,
    /// That loop's tests have shown that different pointers reach different bytes.
    trusts_bases: bool,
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
                let (leaf, standard) = (Leaf::Loop, Standard::OpenAcc);
                let construct = Construct {
                    leaf,
                    standard,
                    clauses: Vec::new(),
                    is_continuation: false,
                    span: stmt.span,
                };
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
                .and_then(|condition| match condition.as_int() {
                    None if search.is_nested => {
                        Err("only a test at run time could show it independent".to_owned())
                    }
                    _ => Ok(condition),
                });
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
        let inside = Search { is_nested: true, trusts_bases: true, ..search };
        match condition {
            Err(dependence) => {
                self.explain(span, "in order", dependence);
                version(self, false, Some(search))
            }
            Ok(condition) if condition.as_int().is_some() => version(self, true, Some(inside)),
            Ok(condition) => {
                self.explain(
                    span,
                    "in order",
                    "only if a test before it finds that its data overlaps".into(),
                );
                let versions = [version(self, true, Some(inside)), version(self, false, None)];
                let [parallel, mut ordered] = versions.map(|it| vec![it]);
                // This version seldom runs, so it is kept small.
                rewrite::each_stmt_mut(&mut ordered, |stmt| {
                    if let StmtKind::For(counted) = &mut stmt.kind {
                        counted.hints.unroll.get_or_insert(Unroll::Never);
                    }
                    true
                });
                Stmt::branch(condition, parallel, ordered).at(span)
            }
        }
    }
}
