//! Decides whether the iterations of a loop may run in any order, for `kernels` and `auto`.
//!
//! Scalars must be reductions, or written before they are read. For memory, every write is tested
//! against every access. What depends on sizes or on where pointers point is tested at run time.

mod accesses;
mod overlap;
mod polynomial;

use accesses::Accesses;
use hir::*;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::scalars::{Surroundings, Treatment};
use crate::common::loops::Header;

/// A loop that would need more tests than this at run time is left in order.
const MOST_TESTS: usize = 256;

/// The condition under which the loop is independent, or the dependence in words.
pub fn independence(
    module: &Module,
    around: &Surroundings,
    looping: &Stmt,
    listed: &[VarId],
    trusts_bases: bool,
) -> Result<Expr, String> {
    let StmtKind::For(counted) = &looping.kind else {
        return Err("it is not a counted loop".into());
    };
    if let Some(obstacle) = obstacle(module, &counted.body) {
        return Err(obstacle);
    }
    let mut own = FxHashSet::from_iter(listed.iter().copied());
    let bounds = Header::of(counted).bounds().map(|bound| uses::free_variables_of(module, bound));
    for (variable, treatment) in around.treatments(module, looping) {
        let name = &module[variable].name;
        match treatment {
            _ if listed.contains(&variable) => {}
            _ if bounds.iter().any(|it| it.contains_key(&variable)) => {
                return Err(format!("it changes `{name}`, which bounds it"));
            }
            Treatment::Carried | Treatment::Stored => {
                return Err(format!("`{name}` carries a value from one iteration to a later one"));
            }
            Treatment::Private | Treatment::Last => own.extend([variable]),
            Treatment::Reduction(_) => {}
        }
    }
    if !listed.contains(&counted.variable) && around.is_read_after(looping, counted.variable) {
        return Err(format!("`{}` is used after the loop", module[counted.variable].name));
    }
    let accesses = Accesses::of(module, &around.addressed, counted, own);
    let accesses = accesses.ok_or("its range is not a simple function of fixed values")?;
    let mut tests = IndexMap::new();
    for write in accesses.touches.iter().filter(|touch| touch.is_write) {
        for other in &accesses.touches {
            let test = accesses.never_meet(write, other, trusts_bases);
            match (test.as_int(), &write.name, &other.name) {
                (Some(0), one, two) if one == two => {
                    return Err(format!(
                        "an iteration may write a part of {one} that another uses"
                    ));
                }
                (Some(0), one, two) => {
                    return Err(format!("{one} may overlap {two}, as neither is `restrict`"));
                }
                (Some(_), ..) => {}
                (None, ..) => _ = tests.insert(format!("{test:?}"), test),
            }
            if tests.len() > MOST_TESTS {
                return Err("too many of its pointers may overlap".into());
            }
        }
    }
    Ok(tests.into_values().fold(Expr::bool(true), Expr::and))
}

/// Whether control can leave `body` other than at its end, or by `Continue` if that is allowed.
pub fn jumps_out(body: &[Stmt], allows_continue: bool) -> bool {
    fn leaves(stmt: &Stmt, allows_continue: bool) -> bool {
        let any = |block: &Block| block.iter().any(|it| leaves(it, allows_continue));
        match &stmt.kind {
            StmtKind::While(_) | StmtKind::For(_) => false,
            StmtKind::Block(inner) | StmtKind::Construct(_, inner) => any(inner),
            StmtKind::If(_, then, otherwise) => any(then) || any(otherwise),
            _ => visit::any_stmt(std::slice::from_ref(stmt), |it| match it.kind {
                StmtKind::Break => true,
                StmtKind::Continue => !allows_continue,
                _ => false,
            }),
        }
    }
    let defines =
        |label| visit::any_stmt(body, |it| matches!(it.kind, StmtKind::Label(it) if it == label));
    body.iter().any(|stmt| leaves(stmt, allows_continue))
        || visit::any_stmt(body, |stmt| match stmt.kind {
            StmtKind::Goto(label) => !defines(label),
            StmtKind::Return(_) | StmtKind::GotoAddress(_) => true,
            _ => false,
        })
}

/// What a body does that the tests cannot see through.
fn obstacle(module: &Module, body: &[Stmt]) -> Option<String> {
    let mut found = jumps_out(body, true).then(|| "it may end early".to_owned());
    visit::each_expr(body, |expr| match &expr.kind {
        ExprKind::Call(call) => match call.direct_callee() {
            Some(callee) if only_computes(module, callee, 8) => {}
            Some(callee) => {
                found = Some(format!("`{}` may have side effects", module[callee].symbol.name))
            }
            None => found = Some("it calls through a pointer".into()),
        },
        _ if is_opaque(expr) => found = Some("it has an atomic, volatile or untyped access".into()),
        _ => {}
    });
    let is_assembly = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assembly(_) | StmtKind::Bind(..));
    found.or_else(|| {
        visit::any_stmt(body, is_assembly).then(|| "it reaches memory indirectly".into())
    })
}

fn is_opaque(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Intrinsic(_, operands) => {
            expr.ty == Type::Void || operands.iter().any(|it| it.ty.is_pointer())
        }
        ExprKind::Load(place) => place.access.contains(Access::VOLATILE),
        ExprKind::Atomic(_) => true,
        _ => false,
    }
}

/// Whether a function's result depends on its arguments alone, and it changes nothing.
fn only_computes(module: &Module, function: FunctionId, depth: u32) -> bool {
    let Function { symbol, signature, body, attributes, .. } = &module[function];
    let Some(body) = body.as_ref().filter(|_| !attributes.contains(Attributes::CONST)) else {
        let takes = |test: fn(&Type) -> bool| signature.parameters.iter().any(test);
        let is_mathematical = takes(|it| matches!(it, Type::Float(_) | Type::Complex(_)))
            || symbol.name.ends_with("abs");
        return attributes.contains(Attributes::CONST)
            || (attributes.contains(Attributes::LIBRARY)
                && is_mathematical
                && !takes(Type::is_pointer));
    };
    let is_changeable = |it: &VarId| module[*it].global.is_some() && !module[*it].is_constant;
    depth > 0
        && !uses::free_variables(module, body).keys().any(is_changeable)
        && !visit::any_stmt(
            body,
            |it| matches!(&it.kind, StmtKind::Assign(place, _) if place.root().is_none()),
        )
        && !visit::any_expr(body, |expr| match &expr.kind {
            ExprKind::Call(call) => {
                !call.direct_callee().is_some_and(|it| only_computes(module, it, depth - 1))
            }
            ExprKind::Load(place) if place.root().is_none() => true,
            _ => is_opaque(expr),
        })
}
