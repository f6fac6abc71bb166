//! Ten times the source gives at most fifteen times the `hir`, on which all later work depends.

use std::path::Path;

use fortran::{Options, compile};
use source::{Diagnostics, Sources};

fn hir_bytes(text: &str) -> usize {
    let options = Options { openmp: true, ..Options::default() };
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let compiled =
        compile(Path::new("t"), text.as_bytes(), &options, &mut sources, &mut diagnostics);
    hir::print(&compiled.expect("the program is valid").module).len()
}

#[track_caller]
fn check_linear(program: impl Fn(usize) -> String) {
    let [small, large] = [80, 800].map(|count| hir_bytes(&program(count)));
    assert!(large <= 15 * small, "{small} bytes grew to {large}");
}

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn terms_of_an_array_expression() {
    check_linear(|count| {
        let terms = repeat(count, |i| format!(" + {i} * b(:, {i})"));
        format!("subroutine f(a, b)\nreal :: a(:), b(:, 0:)\na = a{terms}\nend")
    });
}

#[test]
fn array_statements() {
    check_linear(|count| {
        let statements = repeat(count, |i| format!("a(:, {i}) = b(:, {i}) + sum(a(:, 0))\n"));
        format!("subroutine f(a, b)\nreal :: a(:, 0:), b(:, 0:)\n{statements}end")
    });
}

#[test]
fn allocatables_with_early_returns() {
    check_linear(|count| {
        let declarations = repeat(count, |i| format!("real, allocatable :: v{i}(:)\n"));
        let statements = repeat(count, |i| format!("allocate(v{i}(n))\nif (n == {i}) return\n"));
        format!("subroutine f(n)\n{declarations}{statements}end")
    });
}

#[test]
fn a_chain_of_internal_procedures() {
    for start in ["call p0", "!$omp parallel private(v0)\ncall p0\n!$omp end parallel"] {
        check_linear(|count| {
            let declarations = repeat(count, |i| format!("real :: v{i}\n"));
            let link = |i| format!("subroutine p{i}\nv{i} = {i}\ncall p{}\nend\n", i + 1);
            let (chain, last) = (repeat(count, link), format!("subroutine p{count}\nend\n"));
            format!("subroutine f\n{declarations}{start}\ncontains\n{chain}{last}end")
        });
    }
}
