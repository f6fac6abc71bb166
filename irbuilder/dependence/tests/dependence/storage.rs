use dependence::storage::{Class, Names};
use hir::{ExprKind, Module, StmtKind, visit};

use crate::{c, fortran, subject};

/// Whether the two sides of the last assignment from one place to another may overlap.
fn overlaps(module: &Module) -> bool {
    let function = subject(module);
    let body = function.body.as_ref().unwrap();
    let names = Names::of(module, &function.parameters, body);
    let mut found = None;
    visit::each_stmt(body, |stmt| {
        if let StmtKind::Assign(target, value) = &stmt.kind
            && let ExprKind::Load(source) = &value.kind
            && !value.ty.is_pointer()
        {
            let [one, other] = [target, source].map(|it| names.of_place(module, it));
            let may_meet = Class::of(module, target).may_meet(Class::of(module, source));
            found = Some(may_meet && names.may_overlap(&one, &other));
        }
    });
    found.unwrap()
}

const RECORDS: &str = "struct s { int *restrict u, *restrict v, *w, n, a[4], b[4]; };
    int g[9], h[9], *kept; void *malloc(unsigned long) __attribute__((malloc));";

fn check_c(expected: bool, cases: &[&str]) {
    for case in cases {
        assert_eq!(overlaps(&c(&format!("{RECORDS} void f{case}"))), expected, "{case}");
    }
}

#[test]
fn c_keeps_these_apart() {
    check_c(
        false,
        &[
            "(void) { g[0] = h[1]; }",
            "(int *restrict p, int *q) { kept = p; p[0] = q[1]; }",
            "(int *restrict p) { p[0] = g[1]; }",
            "(int *restrict p, int *q) { int *r = p + 1; r[0] = q[1]; }",
            "(int *p) { int own[4]; p[0] = own[1]; }",
            "(struct s *s) { int *restrict p = s->w, *restrict q = kept; p[0] = q[1]; }",
            "(struct s *s, struct s *t) { s->u[0] = t->v[1]; }",
            "(struct s *s, struct s *t) { s->a[0] = t->b[1]; }",
            "(struct s *s) { s->u[0] = s->n; }",
            "(int *restrict *restrict p, int *restrict *restrict q) { p[0][0] = q[1][1]; }",
            "(void) { int *p = malloc(8), *q = malloc(8); p[0] = q[1]; }",
        ],
    );
}

#[test]
fn c_lets_these_overlap() {
    check_c(
        true,
        &[
            "(int *p, int *q) { p[0] = q[1]; }",
            "(int *p) { p[0] = g[1]; }",
            "(int *restrict p) { int *q = p + 1; q[0] = p[1]; }",
            "(int *restrict p) { kept = p; kept[0] = p[1]; }",
            "(int *restrict p) { int *q = p; kept = q; kept[0] = p[1]; }",
            "(int *restrict p) { int *q = (int *)((long)p + 4); q[0] = p[1]; }",
            "(int *restrict p) { int *q, **r = &q; *r = p; q[0] = p[1]; }",
            "(int *p) { int *q; { int *restrict r = p; q = r; } q[0] = p[1]; }",
            "(void) { int own[4]; kept = own; kept[0] = own[1]; }",
            "(struct s *s, struct s *t) { s->u[0] = t->u[1]; }",
            "(struct s *s) { int *p = s->u; p[0] = s->u[1]; }",
            "(struct s *s) { int *p = &s->n; p[1] = s->a[0]; }",
            "(int **p, int **q) { p[0][0] = q[1][1]; }",
            "(int *p) {\n#pragma acc kernels\n{ int *restrict q = p + 1; q[0] = p[0]; } }",
        ],
    );
}

fn check_fortran(expected: bool, cases: &[&str]) {
    for case in cases {
        let text = format!(
            "subroutine f(a, b)
             type t; real, allocatable :: u(:), v(:); real, pointer :: p(:); end type
             {case}
             end"
        );
        assert_eq!(overlaps(&fortran(&text)), expected, "{case}");
    }
}

#[test]
fn fortran_keeps_these_apart() {
    check_fortran(
        false,
        &[
            "real a(9), b(9); a(1) = b(2)",
            "real a(:), b(:); a(1) = b(2)",
            "real, allocatable :: a(:), b(:); a(1) = b(2)",
            "real a(:); real, pointer :: b(:); a(1) = b(2)",
            "type(t) a; a%u(1) = a%v(2)",
            "type(t) a; a%u(1) = a%p(2)",
            "type(t) a, b; a%u(1) = b%u(2)",
            "real x(9), y(9); common x, y; x(1) = y(2)",
            "real a(9), b(9); associate (x => a(2:)); x(1) = b(2); end associate",
        ],
    );
}

#[test]
fn fortran_lets_these_overlap() {
    check_fortran(
        true,
        &[
            "real, target :: a(:), b(:); a(1) = b(2)",
            "real, pointer :: a(:), b(:); a(1) = b(2)",
            "real, target, allocatable :: x(:); real, pointer :: b(:); x(1) = b(2)",
            "real, target :: x(9); real, pointer :: y(:); y => x; x(1) = y(2)",
            "type(t), target :: a; a%u(1) = a%p(2)",
            "real x(9), y(9); equivalence (x(3), y); x(1) = y(2)",
            "real a(9); associate (x => a(2:)); x(1) = a(2); end associate",
            "type(t) a; associate (x => a%u); x(1) = a%u(2); end associate",
            "real a; associate (x => a); x = a; end associate",
            "real, target, allocatable :: x(:), y(:); real, pointer :: p(:)
             p => x; call move_alloc(x, y); p(1) = y(2)",
        ],
    );
}
