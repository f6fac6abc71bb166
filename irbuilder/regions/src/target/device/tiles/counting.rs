//! Finds the loops of C that only count. The frontend leaves those with no directive as `While`.

use hir::visit::VisitorMut;
use hir::*;

/// Turns each `k = start; while k < limit { ... } step { k = k + constant }` into a `For`.
pub fn recognise(body: &mut Block) {
    struct Counting;
    impl VisitorMut for Counting {
        fn block(&mut self, block: &mut Block) {
            for mut stmt in std::mem::take(block) {
                self.stmt(&mut stmt);
                if let Some(counted) = block.last().and_then(|first| as_counted(first, &stmt)) {
                    block.pop();
                    stmt.kind = StmtKind::For(Box::new(counted));
                }
                block.push(stmt);
            }
        }
    }
    Counting.block(body);
}

fn as_counted(first: &Stmt, looping: &Stmt) -> Option<For> {
    let (StmtKind::Assign(counter, start), StmtKind::While(repeat)) = (&first.kind, &looping.kind)
    else {
        return None;
    };
    let variable = counter.as_variable().filter(|_| matches!(counter.ty, Type::Int { .. }))?;
    let is_counter = |it: &Expr| it.as_variable() == Some(variable);
    let While { condition, tests_first: true, body, step, hints } = &**repeat else { return None };
    let ExprKind::Compare(comparison, compared) = &condition.kind else { return None };
    let [Stmt { kind: StmtKind::Assign(stepped, next), .. }] = &step[..] else { return None };
    let ExprKind::Binary(operation, terms) = &next.kind else { return None };
    let (relation, step) = match (comparison, operation, terms[1].as_int().filter(|&it| it > 0)?) {
        (Comparison::Less, BinaryOp::Add, by) => (Relation::Less, by),
        (Comparison::LessEqual, BinaryOp::Add, by) => (Relation::LessEqual, by),
        (Comparison::Greater, BinaryOp::Subtract, by) => (Relation::Greater, -by),
        (Comparison::GreaterEqual, BinaryOp::Subtract, by) => (Relation::GreaterEqual, -by),
        _ => return None,
    };
    let counts = stepped.as_variable() == Some(variable) && is_counter(&terms[0]);
    (counts && is_counter(&compared[0])).then(|| For {
        variable,
        start: start.clone(),
        relation,
        limit: compared[1].clone(),
        step: Expr::int(step, counter.ty.clone()),
        body: body.clone(),
        hints: LoopHints { counter: counter.access, ..*hints },
    })
}
