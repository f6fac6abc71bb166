//! What a device cannot have is an error that says how a kernel reaches it.

use expect_test::{Expect, expect};

use super::*;

fn check(files: &[&str], target: Target, expected: Expect) {
    let error = link(files, target, Level::O2, Output::Binary).unwrap_err();
    assert!(error.is_limit_of_target(), "{error}");
    expected.assert_eq(&error.to_string());
}

const OPENS_A_FILE: [&str; 2] = [
    "declare void @load(ptr)
    define internal void @step(ptr %p) {
      call void @load(ptr %p)
      ret void
    }
    define void @main_l7(ptr %p) KERNEL {
      call void @step(ptr %p)
      ret void
    }",
    "declare ptr @fopen(ptr, ptr)
    declare void @never_defined()
    define void @unreached() {
      call void @never_defined()
      ret void
    }
    define void @load(ptr %p) {
      call ptr @fopen(ptr %p, ptr %p)
      ret void
    }",
];

#[test]
fn the_chain_crosses_files_and_survives_inlining() {
    check(
        &OPENS_A_FILE,
        SM_90,
        expect![[r#"
        cannot link the device code for sm_90
          `fopen` is not in a GPU's C library
            used by `load`
            reached from `step`
            reached from `main_l7`"#]],
    );
}

#[test]
fn the_emulator_is_as_strict_as_a_gpu_and_cpu_has_the_c_library() {
    assert!(link(&OPENS_A_FILE, Target::Emu32, Level::O0, Output::Binary).is_err());
    succeed(link(&OPENS_A_FILE, Target::Cpu, Level::O0, Output::Binary));
}

#[test]
fn code_that_could_not_be_lowered_gives_its_reason() {
    let file = r#"@reason = private constant [12 x i8] c"no way here\00"
        declare void @__ferry_unavailable(ptr)
        @elsewhere = external global i32
        define void @k(ptr %p) KERNEL {
          call void @__ferry_unavailable(ptr @reason)
          store i32 1, ptr @elsewhere
          ret void
        }"#;
    check(
        &[file],
        Target::Cpu,
        expect![[r#"
        cannot link the device code for cpu
          no way here
            used by `k`
          the variable `elsewhere` is not on the device: it needs `declare target`, or OpenACC's `declare`
            used by `k`"#]],
    );
}

#[test]
fn a_branch_for_the_host_is_no_error_even_unoptimised() {
    let file = "declare i32 @omp_is_initial_device()
        declare void @host_only()
        define void @k(ptr %p) KERNEL {
          %flag = call i32 @omp_is_initial_device()
          %is_host = icmp ne i32 %flag, 0
          br i1 %is_host, label %host, label %done
        host:
          call void @host_only()
          br label %done
        done:
          ret void
        }";
    for target in [Target::Cpu, SM_90] {
        succeed(link(&[file], target, Level::O0, Output::Binary));
    }
}

#[test]
fn what_would_stop_the_code_generator_is_refused_first() {
    let file = r#"@wide = global [50000 x i8] undef, section ".ferry.team"
        @own = thread_local global i32 0
        @ring = global ptr @ring
        @llvm.used = appending global [1 x ptr] [ptr @ring]
        define void @quad(ptr %p) KERNEL {
          %x = load fp128, ptr %p
          %y = fmul fp128 %x, %x
          store fp128 %y, ptr %p
          ret void
        }
        define void @greedy(ptr %p) KERNEL {
          store ptr @wide, ptr %p
          store volatile i32 1, ptr @own
          call void asm sideeffect "pause", ""()
          ret void
        }"#;
    check(
        &[file],
        SM_90,
        expect![[r#"
        cannot link the device code for sm_90
          inline assembly is only for the host and `cpu`
            used by `greedy`
          `own` is thread-local, which a GPU cannot have
            used by `greedy`
          a GPU has no arithmetic in quadruple precision
            used by `quad`
          a team needs 50000 bytes of shared memory, and has 49152
            used by `greedy`
          PTX cannot initialise `ring`, whose value leads back to its own address
            used by `ring`"#]],
    );
}

#[test]
fn math_needs_the_vendors_library_only_where_it_is_not_an_instruction() {
    let calling = |name: &str| {
        format!(
            "declare double @{name}(double)
            define void @k(ptr %p, double %x) KERNEL {{
              %y = call double @{name}(double %x)
              store double %y, ptr %p
              ret void
            }}"
        )
    };
    assert!(assembly(&calling("sqrt"), SM_90).contains("sqrt.rn.f64"));
    check(
        &[&calling("llvm.sin.f64")],
        SM_90,
        expect![
            "device code for sm_90 calls `__nv_sin` of NVIDIA's libdevice.10.bc, which is not installed"
        ],
    );
}

#[test]
fn damaged_bitcode_is_an_error_for_every_target() {
    let unit = Unit { name: "old.o", bitcode: b"BC\xc0\xde nonsense" };
    let error =
        crate::link_device(&[unit], SM_90, &Options::default(), Output::Binary).unwrap_err();
    assert!(!error.is_limit_of_target() && error.to_string().contains("old.o"), "{error}");
}
