//! Programs that each break one rule, with the words that the error must hold.

use std::path::Path;

use source::{Diagnostics, Sources};

use crate::{Options, Revision, compile};

/// Each is the body of `subroutine s(a, b)`, in which `;` parts the statements.
#[rustfmt::skip]
const BODIES: &[(&str, &str)] = &[
    // Declarations.
    ("real, allocatable, pointer :: x", "cannot have both `pointer` and `allocatable`"),
    ("real, intent(in) :: x", "is no dummy argument"),
    ("real :: x(:)", "must be allocatable, a pointer or a dummy argument"),
    ("integer :: n; real :: x(n)", "has no value yet"),
    ("integer :: a; real, save :: x(a)", "its size must be a constant"),
    ("real :: x; integer :: x", "declared twice"),
    ("integer, parameter :: n = m; integer, parameter :: m = 1", "used before it is declared"),
    ("type t; type(t) :: next; end type", "must be a pointer or allocatable"),
    ("type, abstract :: t; end type; type(t) :: x", "an abstract type needs `class`"),
    ("common /c/ x; common /d/ y; equivalence (x, y)", "join two common blocks"),
    ("real :: x(2); data x /1/", "more objects than values"),
    // Expressions and statements.
    ("real :: x(2), y(3); x = y", "do not conform"),
    ("real, intent(in) :: a; a = 1", "cannot be changed"),
    ("do i = 1, 2; i = 3; end do", "inside the loop that counts with it"),
    ("real, pointer :: p; p => x", "must be a `target`"),
    ("real :: a(*); print *, a", "needs an upper bound"),
    ("select case (i); case (1:3); case (2); end select", "another case has this value"),
    ("go to 10", "no executable statement has the label"),
    ("real, allocatable :: x(:); allocate (x)", "needs bounds"),
    ("do concurrent (i = 1:2) default(none); x = i; end do", "needs a locality"),
    ("write (*, '(q)') 1", "unknown descriptor"),
    ("print *, sum([1, 2], dim=2)", "a `dim` from 1 to 1"),
    ("print *, reduce([1, 2], 3)", "a pure function of two arguments"),
    // Calls.
    ("call f(1); contains; subroutine f(x); end", "is `real(4)`, but this is `integer(4)`"),
    ("call f(); contains; subroutine f(x); end", "the argument `x` is missing"),
    ("call f(1.0); contains; subroutine f(x); intent(out) x; end", "it must be a variable"),
    ("contains; pure subroutine f(); print *, 1; end", "only read and write internal files"),
    // Cray pointers, and old Fortran.
    ("integer(4) :: p; pointer (p, x)", "a scalar integer of the kind 8"),
    ("pointer (p, a)", "`Cray pointee` and `dummy argument`"),
    ("pointer (p, x); common x", "`Cray pointee` and `common`"),
    ("pointer (p, x), (q, p)", "`Cray pointer` and `Cray pointee`"),
    ("real :: x = 1; pointer (p, x)", "has no initial value"),
    ("call f(%val([1, 2]))", "`%val` takes one number"),
    ("x = sin(%ref(a))", "takes no `%val` or `%ref`"),
    ("assign 10 to x; 10 continue", "expected an integer"),
    ("go to i", "no `assign` statement gives `i` a label"),
    ("i = 9habc", "ends inside a Hollerith constant"),
    // Assumed rank and type.
    ("real :: x(..)", "only a dummy argument without `value`"),
    ("real :: a(..); a = 0", "can only be asked about"),
    ("real :: a(..); print *, sum(a)", "can only be asked about"),
    ("real :: a(..); call f(a)", "can only be asked about"),
    ("real :: a(:); select rank (a); end select", "an array of assumed rank"),
    ("real :: a(..); select rank (a); rank (1); rank (1); end select", "another guard has this rank"),
    ("real :: a(..); select rank (a); rank (16); end select", "from 0 to 15"),
    ("real, pointer :: a(..); select rank (a); rank (*); end select", "never has an assumed size"),
    ("real :: a(..); select rank (a); rank (2); a(1) = 0; end select", "has the rank 2"),
    ("type(*) :: a; call f(a); contains; subroutine f(x); type(*) :: x(..); end", "an assumed shape or rank"),
    ("type(*) :: a; print *, a", "can only be passed on"),
    // Text of the kind 4.
    ("print *, 'a' // 4_'b'", "`//` does not take"),
    ("print *, index(4_'a', 'a')", "text of one kind"),
    ("character :: c; c = char(300, 4)", "cannot hold all of these characters"),
    ("open (1, file=4_'name')", "expected a character string"),
    // Parameterised types.
    ("type t(k); real :: x; end type", "declared once with `kind` or `len`"),
    ("type t; integer, kind :: k; end type", "heading must list it"),
    ("type t(k); real, kind :: k; end type", "a scalar integer"),
    ("type t(k); integer, kind :: k; end type; type(t) :: x", "`k` needs a value"),
    ("type t(k); integer, kind :: k; end type; type(t(1, 2)) :: x", "no parameter left"),
    ("type t(k); integer, kind :: k; real(k) :: r; end type; type(t(3)) :: x", "no kind 3"),
    ("type t(k); integer, kind :: k; end type; type(t(4)) :: x; type(t(8)) :: y; x = y", "cannot be converted"),
    ("type t(n); integer, len :: n; end type; type(t(*)) :: a", "not a constant is not supported"),
    ("type t(k); integer, kind :: k; type(t(k + 1)), pointer :: p; end type; type(t(1)) :: x", "lists of parameters"),
    // gfortran's procedures, and coarrays.
    ("integer :: v(3); call stat('f', v)", "room for 13 values"),
    ("contains; pure integer function f(); f = getpid(); end", "can only call others that are pure"),
    ("real :: x[*]", "a coarray is not supported"),
];

/// Valid by default, and refused under `-std=f2018`.
const EXTENSIONS: &[&str] = &[
    "pointer (p, x)",
    "byte :: x",
    "i = 4habcd",
    "call f(%val(1))",
    "assign 10 to i; 10 continue",
    "do x = 1, 2; end do",
    "real :: x(2); x(1.0) = 0",
];

fn messages(body: &str, revision: Revision) -> String {
    let text = format!("subroutine s(a, b)\n{body}\nend\n");
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let options = Options { revision, ..Options::default() };
    compile(Path::new("t"), text.as_bytes(), &options, &mut sources, &mut diagnostics);
    let located = diagnostics.iter().filter(|it| sources.locate(it.span).is_some());
    Vec::from_iter(located.map(|it| it.message.clone())).join("\n")
}

#[test]
fn each_broken_rule_is_named() {
    let wrong = BODIES.iter().filter_map(|(body, wanted)| {
        let said = messages(body, Revision::Extended);
        (!said.contains(wanted))
            .then(|| format!("{body}\n    wanted: {wanted}\n    said: {said}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_standard_forbids_each_extension() {
    for body in EXTENSIONS {
        assert_eq!(messages(body, Revision::Extended), "", "{body}");
        assert!(messages(body, Revision::F2018).contains("is an extension"), "{body}");
    }
}
