//! The verdict on the outermost loop of `f`, part by part.

use dependence::storage::Names;
use dependence::{Nest, Root, Treatment};
use hir::{For, Module, StmtKind, visit};

use crate::{c, fortran, subject};

/// `parallel`, `tested` if that takes a test, or the dependence; and what the variables need.
fn verdict(module: &Module) -> String {
    let function = subject(module);
    let body = function.body.as_ref().unwrap();
    let mut loops: Vec<For> = Vec::new();
    visit::each_stmt(body, |stmt| {
        if let StmtKind::For(counted) = &stmt.kind {
            loops.push(For::clone(counted));
        }
    });
    let names = Names::of(module, &function.parameters, body);
    let root = Root { construct: None, counted: &loops[0], around: &[] };
    let found = match Nest::of(module, &names, root, false).judge(0) {
        Ok(found) => found,
        Err(dependence) => return dependence.describe(module),
    };
    let mut words = vec![if found.needs_test() { "tested" } else { "parallel" }.to_owned()];
    words.extend(found.variables.iter().map(|(variable, treatment)| match treatment {
        Treatment::Reduction(operator) => format!("{operator:?}({})", module[*variable].name),
        other => format!("{other:?}({})", module[*variable].name),
    }));
    words.extend(found.accumulators.iter().map(|(_, operator)| format!("{operator:?}(element)")));
    words.join(" ")
}

const DECLARATIONS: &str = "
    struct s { int n, x, y; double *restrict u; };
    double g[64][64], h[64]; int count; void unknown(double *);
    static int at(int row, int column, int n) { return row * n + column; }
    static void set(double *to, double value) { *to = value; }
    static double before(const double *p) { return p[-1]; }
    static int next(void) { return count++; }
    static int bump(int *p) { return ++*p; }
    static int peek(void) { return count; }
    static int clamp(int i, int n) { if (i >= n) return n - 1; return i; }";

/// Each case is the body of `for (int i = 0; i < n; i++)`, and words of its verdict.
fn check(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(body, expected)| {
        let found = verdict(&c(&format!(
            "{DECLARATIONS}
             void f(int n, int m, int k, unsigned u, double *restrict a, double *restrict b, double *p,
                    double *q, int *restrict index, struct s *restrict r, double **rows) {{
               double x, t[4]; float y; int s; long wide; _Bool ok;
               #pragma acc kernels
               for (int i = 0; i < n; i++) {{ {body} }}
             }}"
        )));
        let is_exact = expected.starts_with("parallel") || expected.starts_with("tested");
        let is_right = if is_exact { found == *expected } else { found.contains(expected) };
        (!is_right).then(|| format!("{body}: {found}"))
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

const MEETS: &str = "that another uses";

#[test]
fn subscripts() {
    check(&[
        ("a[i] = a[i] + b[i + 1];", "parallel"),
        ("a[i] = a[i + 1];", MEETS),
        ("a[i] = a[i + 100];", MEETS),
        ("a[i] = a[i + n];", "parallel"),
        ("a[i] = a[i + k];", "tested"),
        ("a[2 * i] = a[2 * i + 3];", "parallel"),
        ("a[i] = a[2 * i];", MEETS),
        ("a[i / 2] = 0;", MEETS),
        ("a[i * k] = 0;", "tested"),
        ("a[i] = a[n - 1 - i];", MEETS),
        ("if (i == k) a[0] = 1;", "parallel"),
        ("a[index[i]] = 0;", "it is not known which part of `a`"),
        ("g[i][index[i]] = 0;", "parallel"),
        ("g[i][k] = g[k][i];", "parallel"),
        ("for (int j = 0; j < i; j++) g[i][j] = g[j][i];", "parallel"),
        ("for (int j = 0; j < n; j++) g[i][j] = g[j][i];", MEETS),
        ("r[i].x = r[i + 1].y;", "parallel"),
        ("((char *)a)[i] = a[i];", MEETS),
    ]);
}

#[test]
fn rows_of_unknown_length() {
    check(&[
        ("for (int j = 0; j < m; j++) a[i * m + j] = 0;", "parallel"),
        ("for (int j = 0; j < m; j++) a[j * n + i] = 0;", "parallel"),
        ("for (int j = 0; j < m; j++) a[i * k + j] = 0;", "tested"),
        ("for (int j = 0; j <= m; j++) a[i * m + j] = 0;", MEETS),
        ("for (int j = 1; j < m; j++) a[i * m + j] = a[i * m + j - 1];", "parallel"),
        ("for (int j = 0; j < m; j++) a[i * m + j] = a[i * m + j - 1];", MEETS),
        ("for (int j = 0; j < m; j++) a[i * m + j] = a[(i + 5) * m + j];", MEETS),
        ("for (int j = 0; j < m; j++) a[i * m + j] = a[i * m + m - 1 - j];", "parallel"),
        (
            "for (int j = 0; j < m; j++) for (int l = 0; l < k; l++) a[(i * m + j) * (k + 1) + l] = 0;",
            "parallel",
        ),
        ("for (int j = 0; j < m; j++) a[4 * i + j] = 0;", "tested"),
        ("__builtin_memcpy(a + i * m, b, m * sizeof *a);", "parallel"),
    ]);
}

#[test]
fn conversions() {
    check(&[
        ("a[(long)i + 1] = 0;", "parallel"),
        ("a[(unsigned char)i] = 0;", "tested"),
        ("a[i + u] = a[i];", "tested"),
        ("a[(unsigned)i + 1] = a[(unsigned)i + 2 + -1u];", "parallel"),
        ("a[(_Bool)i] = 0;", "it is not known"),
    ]);
}

#[test]
fn pointers() {
    check(&[
        ("p[i] = q[i + 1];", "tested"),
        ("p[i] = q[i > 0 ? i - 1 : 0];", "tested"),
        ("p[i] = q[index[i]];", "`p` may overlap `q`"),
        ("p[i] = h[index[i]];", "tested"),
        ("p[i] = index[index[i]];", "parallel"),
        ("r->u[i] = r->n;", "parallel"),
        ("rows[i][0] = 0;", "the pointers in `rows`"),
        ("double *row = a + i * m; for (int j = 0; j < m; j++) row[j] = 0;", "parallel"),
        ("double *either = k ? a : a + 1; either[i] = a[i];", "the pointers in `either`"),
    ]);
}

#[test]
fn calls() {
    check(&[
        ("for (int j = 0; j < m; j++) a[at(i, j, m)] = 0;", "parallel"),
        ("set(&a[i], 1);", "parallel"),
        ("set(a, i);", MEETS),
        ("a[i] = before(&a[i]);", MEETS),
        ("p[i] = q[clamp(i + 1, n)];", "tested"),
        ("a[i] = next();", "`count` carries"),
        ("count += i; a[i] = peek();", "`count` carries"),
        ("count = i; a[i] = peek();", "`count` carries"),
        ("unknown(&a[i]);", "`unknown` may have side effects"),
    ]);
}

#[test]
fn control_flow() {
    check(&[
        ("if (a[i] < 0) continue; a[i] = 0;", "parallel"),
        ("if (a[i] < 0) break;", "end early"),
        ("n = index[i];", "its bounds"),
        ("i += k;", "does not just count"),
        ("int j = i; switch (index[i]) { case 1: j = i + 1; } a[j] = 0;", MEETS),
        ("int j = i; while (j < m && index[j]) j++; a[j] = 0;", "it is not known"),
        ("again: a[i] /= 2; if (a[i] > 1) goto again;", "jumps backwards"),
    ]);
}

#[test]
fn reductions() {
    check(&[
        ("x += a[i]; y *= a[i]; s ^= index[i];", "parallel Add(x) Multiply(y) BitXor(s)"),
        ("x = a[i] + (x - b[i]);", "parallel Add(x)"),
        ("x = a[i] - x;", "`x` carries"),
        ("x += x * a[i];", "`x` carries"),
        ("x += a[i]; x *= 2;", "`x` carries"),
        ("x += a[i]; b[i] = x;", "`x` carries"),
        ("x = (float)(x + a[i]);", "`x` carries"),
        ("s += a[i];", "`s` carries"),
        ("wide = (int)(wide + i);", "`wide` carries"),
        ("if (index[i] > s) s = index[i];", "parallel Max(s)"),
        ("if (at(i, k, m) < s) s = at(i, k, m);", "parallel Min(s)"),
        ("if (bump(&index[i]) < s) s = bump(&index[i]);", "`s` carries"),
        ("s = s < wide ? s : wide;", "`s` carries"),
        ("if (a[i] > x) x = a[i], s = i;", "`x` carries"),
        ("ok = ok && a[i] > 0;", "parallel And(ok)"),
        ("ok = ok && 1 / index[i];", "`ok` carries"),
        ("ok = ok || a[index[i]];", "`ok` carries"),
        ("a[k] += b[i];", "parallel Add(element)"),
        ("a[n] += a[i];", "parallel Add(element)"),
        ("a[0] += a[i];", MEETS),
        ("t[index[i]] += a[i];", "parallel Add(t)"),
        ("\n#pragma acc atomic\na[index[i]] += 1;", "parallel"),
        ("\n#pragma acc atomic capture\nindex[i] = s++;", "atomic"),
    ]);
}

/// With no clause to say that they are dead afterwards, these keep their last values.
#[test]
fn private_variables() {
    check(&[
        ("x = a[i]; b[i] = x;", "parallel Last(x)"),
        ("if (k) x = 1; else x = 2; b[i] = x;", "parallel Last(x)"),
        ("if (a[i] > 0) x = 1; b[i] = x;", "`x` carries"),
        ("if (a[i] > 0) x = 1;", "only some iterations set `x`"),
        ("for (int j = 0; j < m; j++) x = j;", "tested Last(x)"),
        ("for (int j = 0; j < m; j++) x = j; b[i] = x;", "`x` carries"),
        ("for (int j = 0; j < 4; j++) t[j] = i; a[i] = t[index[i]];", "parallel Last(t)"),
        ("t[0] = i; for (int j = 1; j < 4; j++) t[j] = t[j - 1]; a[i] = t[3];", "parallel Last(t)"),
        ("for (int j = 0; j < 3; j++) t[j] = i; a[i] = t[3];", MEETS),
        ("for (int j = 0; j < 4; j++) t[j] = t[3 - j];", MEETS),
        ("for (int j = 0; j < 4; j++) if (index[i]) t[j] = i; a[i] = t[0];", MEETS),
    ]);
}

#[test]
fn fortran_arrays() {
    for (declarations, body, expected) in [
        ("real, allocatable :: a(:), b(:)", "a(i) = b(n - i)", "parallel"),
        ("real :: a(:, :), b(:)", "a(i, 1) = a(i + 1, 2) + b(i)", "parallel"),
        ("real, pointer :: a(:), b(:)", "a(i) = b(i + 1)", "tested"),
        ("real :: a(n, n), b", "a(:, i) = b", "parallel"),
        ("real :: a(n, n), b", "b = max(b, a(1, i), abs(a(2, i)))", "parallel Max(b)"),
        ("real :: a(n), b", "if (abs(a(i) - 1) > b) b = abs(a(i) - 1)", "parallel Max(b)"),
        ("real :: a(n); logical :: b", "b = b .and. a(i) > 0", "parallel And(b)"),
        ("type(t) :: a(:), b", "a(i)%u(1) = a(i)%u(2) + b%u(i)", "parallel"),
        ("type(t) :: a(:), b", "a(i)%p(1) = 0", "the pointers in `a%p` may lead to the same data"),
        ("real :: a(n, n), b", "call clear(a(1, i))", "tested"),
        (
            "real :: a(n), b",
            "call clear(a(i))",
            "an iteration may write a part of `a` that another uses",
        ),
    ] {
        let text = format!(
            "subroutine f(n, a, b)
             type t; real, allocatable :: u(:); real, pointer :: p(:); end type
             {declarations}
             !$acc kernels
             do i = 1, n; {body}; end do
             !$acc end kernels
             contains
             subroutine clear(x); real x(n); do j = 1, n; x(j) = 0; end do; end
             end"
        );
        assert_eq!(verdict(&fortran(&text)), expected, "{body}");
    }
}
