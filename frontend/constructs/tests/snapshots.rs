//! A directive and its code in, `hir` out, through each language that has a frontend.

use std::path::Path;

use expect_test::{Expect, expect};
use source::{Diagnostics, Sources};

#[track_caller]
fn check(
    translate: impl FnOnce(&mut Sources, &mut Diagnostics) -> Option<hir::Module>,
    expected: Expect,
) {
    let (mut sources, mut diagnostics) = Default::default();
    let module = translate(&mut sources, &mut diagnostics);
    module.iter().for_each(|module| hir::verify(module).unwrap());
    let faults = diagnostics.iter().map(|fault| {
        format!("line {}: {}\n", sources.locate(fault.span).unwrap().line, fault.message)
    });
    expected.assert_eq(&String::from_iter(faults.chain(module.as_ref().map(hir::print))));
}

#[track_caller]
fn check_c(text: &str, expected: Expect) {
    let mut options = c::Options::default();
    (options.preprocessor.openmp, options.preprocessor.openacc) = (true, true);
    let translate = |sources: &mut _, diagnostics: &mut _| {
        let (text, settings) = (text.as_bytes(), &options.preprocessor);
        let tokens = preprocess::preprocess_text(
            "t.c",
            text,
            settings,
            c::VOCABULARY,
            sources,
            diagnostics,
        )?;
        Some(c::translate(tokens, &options, sources, diagnostics)?.module)
    };
    check(translate, expected);
}

#[track_caller]
fn check_fortran(text: &str, expected: Expect) {
    let options = fortran::Options { openmp: true, openacc: true, ..Default::default() };
    let translate = |sources: &mut _, diagnostics: &mut _| {
        let compiled =
            fortran::compile(Path::new("t.f90"), text.as_bytes(), &options, sources, diagnostics);
        compiled.map(|it| it.module)
    };
    check(translate, expected);
}

#[test]
fn a_combined_directive_becomes_a_nest_around_a_counted_loop() {
    check_c(
        "void f(int n, double *a, double s) {
           #pragma omp target teams distribute map(to: a[0:n]) reduction(+: s) num_teams(n / 2)
           for (int i = 0; i < n; i++) s += a[i];
         }",
        expect![[r#"
            external fn @f(n: i32, a: *f64, s: f64) {
              let %1: i64 = (n / 2) as i64
              #compute map(to: a[0 : n as i64]) map(implicit, to_from: s) {
                #teams reduction(add: s) num_teams(%1) {
                  #distribute {
                    let i: i32
                    for i = 0 less n by 1 {
                      s = s + a[i as i64]
                    }
                  }
                }
              }
            }
        "#]],
    );
}

#[test]
fn on_a_device_a_clause_is_evaluated_first_only_if_it_reads_a_private_variable() {
    check_c(
        "void f(int n, int k) {
           #pragma omp target
           {
             #pragma omp parallel for schedule(static, k)
             for (int i = 0; i < n; i++);
             #pragma omp parallel for schedule(static, k) private(k)
             for (int i = 0; i < n; i++);
           }
         }",
        expect![[r#"
            external fn @f(n: i32, k: i32) {
              #compute {
                #parallel {
                  #for schedule[static](k as i64) nowait {
                    let i: i32
                    for i = 0 less n by 1 {}
                  }
                }
                let %1: i64 = k as i64
                #parallel {
                  #for schedule[static](%1) private(k) nowait {
                    let i'2: i32
                    for i'2 = 0 less n by 1 {}
                  }
                }
              }
            }
        "#]],
    );
}

#[test]
fn a_member_of_a_private_common_block_is_such_a_variable() {
    check_fortran(
        "subroutine f
           common /b/ k
           !$omp target
           !$omp parallel do schedule(static, k) private(/b/)
           do i = 1, 9
           end do
           !$omp end target
         end",
        expect![[r#"
            common global $b_: [4]u8

            external fn @f_() {
              bind k: i32 at &$b_ as *u8
              let i: i32 = zero
              #compute {
                let %1: i64 = k as i64
                #parallel {
                  #for schedule[static](%1) private(k) nowait {
                    for i = 1 through 9 by 1 {}
                  }
                }
              }
              return
            }
        "#]],
    );
}

#[test]
fn an_empty_variant_of_a_metadirective_is_no_directive() {
    check_c(
        "void f(int a) {
           #pragma omp metadirective when(user={condition(0)}: parallel) otherwise()
           a = 1;
           #pragma omp metadirective when(user={condition(0)}: parallel) default()
           a = 2;
         }",
        expect![[r#"
            external fn @f(a: i32) {
              a = 1
              a = 2
            }
        "#]],
    );
}

#[test]
fn sections_are_cut_at_their_directives() {
    check_c(
        "void f(int a, int b) {
           #pragma omp sections
           {
             a = 1;
             #pragma omp section
             b = 2; b++;
           }
         }",
        expect![[r#"
            external fn @f(a: i32, b: i32) {
              #sections {
                #section {
                  a = 1
                }
                #section {
                  b = 2
                  b = b + 1
                }
              }
            }
        "#]],
    );
}

#[test]
fn a_capture_in_c_is_one_update() {
    check_c(
        "void f(int x, long v, int e) {
           #pragma omp atomic capture
           v = x++;
           #pragma acc atomic capture
           { x = e - x; v = x; }
         }",
        expect![[r#"
            external fn @f(x: i32, v: i64, e: i32) {
              {
                let %1: i32 = atomic relaxed(x from %2 to (%2 + 1))
                v = %1 as i64
              }
              let %3: i32 = e
              let %4: i32 = atomic relaxed(x from %5 to (%3 - %5))
              v = (%3 - %4) as i64
            }
        "#]],
    );
}

#[test]
fn a_capture_in_fortran_is_one_update() {
    check_fortran(
        "subroutine f(x, v, e)
           integer, value :: x, v, e
           !$omp atomic capture
           x = e - x
           v = x
           !$omp end atomic
         end",
        expect![[r#"
            external fn @f_(%1: i32, %2: i32, %3: i32) {
              let x: i32 = %1
              let v: i32 = %2
              let e: i32 = %3
              {
                let %4: i32 = e
                let %5: i32 = atomic relaxed(x from %6 to (%4 - %6))
                v = %4 - %5
              }
              return
            }
        "#]],
    );
}

#[test]
fn a_comparison_is_the_hardwares_where_that_means_the_same() {
    check_c(
        "void f(char c, char e, float x, float y) {
           #pragma omp atomic compare
           if (c == e) c = 0;
           #pragma omp atomic compare
           x = y > x ? y : x;
           #pragma omp atomic compare
           if (x == y) x = 0;
           #pragma omp atomic compare
           if (c == 256) c = 0;
         }",
        expect![[r#"
            external fn @f(c: i8, e: i8, x: f32, y: f32) {
              {
                let %1: i8 = e
                let %2: i8 = %1
                atomic relaxed(c if %2 to 0 else relaxed)
              }
              {
                let %3: f32 = y
                let %4: f32 = atomic relaxed(x from %5 to (%5 max %3))
              }
              {
                let %6: f32 = y
                let %7: f32 = atomic relaxed(x from %8 to ((%8 == %6) ? 0.0f : %8))
              }
              let %9: i8 = atomic relaxed(c from %10 to (((%10 as i32) == 256) ? 0 : %10))
            }
        "#]],
    );
}

#[test]
fn a_comparison_in_fortran_captures_its_outcome_and_its_failure() {
    check_fortran(
        "subroutine f(x, v, r)
           integer, value :: x, v
           logical, value :: r
           !$omp atomic compare capture
           r = x == 1
           if (r) then
             x = 2
           else
             v = x
           end if
           !$omp end atomic
         end",
        expect![[r#"
            external fn @f_(%1: i32, %2: i32, %3: i32) {
              let x: i32 = %1
              let v: i32 = %2
              let r: i32 = %3
              {
                let %4: i32 = 1
                atomic relaxed(x if %4 to 2 else relaxed)
                if !(%4 == 1) {
                  v = %4
                }
                r = (%4 == 1) as i32
              }
              return
            }
        "#]],
    );
}

#[test]
fn each_language_refuses_what_is_no_form_of_atomic() {
    check_c(
        "void f(int x, int v) {
           #pragma omp atomic compare
           x += 1;
           #pragma omp atomic capture
           v = x;
           #pragma omp atomic read
           v += x;
         }",
        expect![[r#"
            line 3: this kind of `atomic` cannot govern this statement
            line 5: this kind of `atomic` cannot govern this statement
            line 7: this kind of `atomic` cannot govern this statement
        "#]],
    );
    check_fortran(
        "subroutine f(x, v)
           !$omp atomic write
           x = x + 1
           !$omp atomic
           x = v
         end",
        expect![[r#"
            line 3: this kind of `atomic` cannot govern this statement
            line 5: this kind of `atomic` cannot govern this statement
        "#]],
    );
}

#[test]
fn nesting_and_default_none_are_checked() {
    check_c(
        "void f(int x) {
           #pragma omp parallel default(none)
           x = 1;
           #pragma omp critical
           {
             #pragma omp barrier
           }
         }",
        expect![[r#"
            line 3: `x` is used here, and no clause says how it is shared
            line 6: `barrier` cannot stand inside `critical`
        "#]],
    );
}
