//! hir's verifier, on modules that the C frontend makes.

use hir::{Block, Expr, Stmt, StmtKind};

const SUM: &str =
    "int sum(int *a, int n) { int s = 0; while (n > 0) { n = n - 1; s = s + a[n]; } return s; }";

fn fault_after(edit: impl FnOnce(&mut Block)) -> String {
    let (mut module, _) = crate::parse(SUM);
    assert_eq!(hir::verify(&module), Ok(()));
    edit(module.functions.values_mut().find_map(|function| function.body.as_mut()).unwrap());
    hir::verify(&module).unwrap_err()
}

#[test]
fn the_verifier_names_the_fault_and_the_code() {
    let appended = |kind: StmtKind| fault_after(|body| body.push(Stmt::from(kind)));
    assert_eq!(appended(StmtKind::Break), "in `sum`, no loop surrounds: break");
    assert_eq!(
        appended(StmtKind::Goto(hir::LabelId(99))),
        "in `sum`, the label L99 is not defined"
    );
    assert_eq!(
        appended(StmtKind::Return(Some(Expr::i64(1)))),
        "in `sum`, a statement is ill-typed: return 1:i64"
    );
    let undeclared = fault_after(|body| body.retain(|stmt| !matches!(stmt.kind, StmtKind::Let(_))));
    assert_eq!(undeclared, "in `sum`, a variable has no storage here: s");
}
