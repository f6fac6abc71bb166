//! Source text in, `hir` or messages out.

use std::path::Path;

use expect_test::{Expect, expect};
use source::{Diagnostics, Sources};

use crate::{Options, compile};

#[track_caller]
fn check_with(options: &Options, text: &str, expected: Expect) {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let compiled =
        compile(Path::new("t"), text.as_bytes(), options, &mut sources, &mut diagnostics);
    let module = compiled.map(|it| it.module).inspect(|module| hir::verify(module).unwrap());
    let faults = diagnostics.iter().map(|fault| {
        format!("line {}: {}\n", sources.locate(fault.span).unwrap().line, fault.message)
    });
    expected.assert_eq(&String::from_iter(faults.chain(module.as_ref().map(hir::print))));
}

#[track_caller]
fn check(text: &str, expected: Expect) {
    check_with(&Options { openmp: true, ..Options::default() }, text, expected);
}

#[test]
fn arguments_are_bound_to_addresses_and_mixed_operands_are_converted() {
    check(
        "real(8) function f(i, x)
           f = i / 2 + x**2
         end",
        expect![[r#"
            external fn @f_(%1: restrict *u8, %2: restrict *u8) -> f64 {
              bind i: i32 at %1
              bind x: f32 at %2
              let f: f64
              {
                let %3: f32 = x
                let %4: f32 = %3 * %3
                f = (((i / 2) as f32) + %4) as f64
              }
              return f
            }
        "#]],
    );
}

#[test]
fn fixed_form_ignores_blanks_and_joins_continuations() {
    let text = "      SUBROUTINE F(N)\nC     A COMMENT\n      DO 10 I = 1, N,\n     & 2\n      DO 10 J = 1.5\n   10 CONTINUE\n      END";
    check_with(
        &Options { is_fixed_form: true, ..Options::default() },
        text,
        expect![[r#"
            external fn @f_(%1: restrict *u8) {
              bind n: i32 at %1
              let i: i32 = zero
              let do10j: f32 = zero
              for i = 1 through n by 2 {
                do10j = 1.5f
                L1:
              }
              return
            }
        "#]],
    );
}

#[test]
fn constants_are_computed_by_running_their_intrinsics() {
    check(
        "subroutine f(i, x, z)
           complex :: z
           integer, parameter :: a(*) = [(k * k, k = 1, 4)]
           i = sum(a, mask = a > 1) + popcnt(-1_1) + len_trim('ab  ')
           x = sqrt(2.25) + real((1, 2) * (3, 4))
           z = -conjg((1, 2)) / 2
         end",
        expect![[r#"
            external fn @f_(%1: restrict *u8, %2: restrict *u8, %3: restrict *u8) {
              bind i: i32 at %1
              bind x: f32 at %2
              bind z: complex f32 at %3
              i = 39
              x = -3.5f
              z = make_complex(-0.5f, 1.0f)
              return
            }
        "#]],
    );
}

#[test]
fn initial_values_meet_in_one_image() {
    check(
        "block data
           integer(2) :: a(100), b
           character(3) :: c
           common /k/ a, c
           equivalence (b, a(2))
           data a(100) /7/, b /258/, c /'x'/, a(1) /-1/
         end",
        expect![[r#"
            external global $k_: [203]u8 = 0: "\xff\xff\x02\x01", 198: "\x07\x00x  "
        "#]],
    );
}

#[test]
fn entries_share_each_saved_variable_and_a_block_has_its_own() {
    check(
        "subroutine f
           integer, save :: n = 1
           entry g
           n = 3
           block
             integer, save :: n = 2
             n = 4
           end block
         end",
        expect![[r#"
            global $n: i32 = 0: "\x01"
            global $n'2: i32 = 0: "\x02"

            external fn @f_() {
              L1:
              $n = 3
              {
                $n'2 = 4
              }
              return
            }

            external fn @g_() {
              goto L2
              L2:
              $n = 3
              {
                $n'2 = 4
              }
              return
            }
        "#]],
    );
}

#[test]
fn a_pointer_starts_out_with_a_descriptor_of_its_target() {
    check(
        "module m
           integer, target :: a(10)
           integer, pointer :: p(:) => a(3:9:2)
         end",
        expect![[r#"
            external global $a: [10]i32
            external global $p: view[rank 1]i32 = 0: &$a+8, 8: "\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00\x08"
        "#]],
    );
}

#[test]
fn an_assignment_that_overlaps_runs_the_way_that_needs_no_copy() {
    check(
        "subroutine f(a)
           integer :: a(9)
           a(2:9) = a(1:8)  + 1
         end",
        expect![[r#"
            external fn @f_(%1: restrict *u8) {
              bind a: [9]i32 at %1
              {
                let %2: *u8 = &a[1] as *u8
                let %3: *u8 = &a[0] as *u8
                let %4: i64
                for %4 = 0 less 8 by 1 {
                  (%2 as *i32)[7 - %4] = (%3 as *i32)[7 - %4] + 1
                }
              }
              return
            }
        "#]],
    );
}

#[test]
fn a_section_in_a_directive_counts_from_zero_and_inner_counters_are_private() {
    check(
        "subroutine f(a)
           real :: a(0:3, 10)
           !$omp target parallel do map(from: a(:, 2:5))
           do j = 2, 5
             do i = 0, 3
               a(i, j) = 0
             end do
           end do
         end",
        expect![[r#"
            external fn @f_(%1: *u8) {
              bind a: [10][4]f32 at %1
              let j: i32 = zero
              let i: i32 = zero
              #compute map(from: a[1 : 4][0 : 4]) {
                #parallel private(i) {
                  #for nowait {
                    for j = 2 through 5 by 1 {
                      for i = 0 through 3 by 1 {
                        a[(j as i64) - 1][i as i64] = 0.0f
                      }
                    }
                  }
                }
              }
              return
            }
        "#]],
    );
}

#[test]
fn each_wrong_statement_is_reported() {
    check(
        "subroutine f(a, b)
           implicit none
           real :: a(2), b(3)
           a = b
           a(1) = missing
           a(2) = 'text'
         end",
        expect![[r#"
            line 4: arrays with the extents 2 and 3 do not conform
            line 5: `missing` is not declared
            line 6: `character` cannot be converted to `real(4)`
        "#]],
    );
}

#[test]
fn concurrent_loops_nest_as_their_arrays_lie_in_memory() {
    check(
        "subroutine f(a)
           real :: a(2, 3, 4)
           do concurrent (k = 1:4, j = 1:3, i = 1:2)
             a(i, j, k) = 0
           end do
         end",
        expect![[r#"
            external fn @f_(%1: restrict *u8) {
              bind a: [4][3][2]f32 at %1
              {
                let i: i32
                let j: i32
                let k: i32
                for k = 1 through 4 by 1 {
                  for j = 1 through 3 by 1 {
                    for i = 1 through 2 by 1 {
                      a[(k as i64) - 1][(j as i64) - 1][(i as i64) - 1] = 0.0f
                    }
                  }
                }
              }
              return
            }
        "#]],
    );
}
