//! Runs one thread of a kernel from the images that the host can load.

use abi::host_thread::{HostThread, ThreadEntry};
use abi::image::Image;

use super::*;

/// What the kernel `k` stores through its second parameter, which must be the same everywhere.
fn check(file: &str, expected: [u32; 4]) -> u32 {
    let mut team_bytes = 0;
    for (target, level) in [(Target::Cpu, Level::O2), (Target::Emu32, Level::O0)] {
        let bytes = succeed(link(&[file], target, level, Output::Binary));
        let image = Image::decode(&bytes).unwrap();
        team_bytes = image.kernels.iter().find(|kernel| kernel.name == "k").unwrap().team_bytes;
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, image.code).unwrap();
        let mut memory = vec![0_u128; team_bytes.div_ceil(16) as usize];
        let thread = HostThread {
            team_index: 2,
            team_count: 3,
            thread_index: 5,
            thread_count: 7,
            preferred_threads: 1,
            team_memory: memory.as_mut_ptr().cast(),
            services: std::ptr::null(),
        };
        let mut results = [0_u32; 4];
        // SAFETY: the kernel takes these two parameters, and needs no service.
        unsafe {
            let library = libloading::Library::new(path.path()).unwrap();
            let entry = library.get::<ThreadEntry>("k").unwrap();
            entry([0, results.as_mut_ptr() as u64].as_ptr(), &thread);
        }
        assert_eq!(results, expected, "on {target}");
    }
    for target in [SM_90, GFX_942] {
        succeed(link(&[file], target, Level::O0, Output::Binary));
    }
    team_bytes
}

/// A kernel that stores four values, which the given lines name `%v0` to `%v3`.
fn kernel(lines: &str) -> String {
    let store = |index| {
        format!(
            "%at{index} = getelementptr i32, ptr %out, i64 {index}\nstore i32 %v{index}, ptr %at{index}\n"
        )
    };
    let stores: String = (0..4).map(store).collect();
    format!("define void @k(i64 %own, ptr %out) KERNEL {{\n{lines}\n{stores}ret void\n}}\n")
}

#[test]
fn the_context_follows_recursion_and_pointers() {
    let functions = "declare void @__ferry_enter_all()
        declare i32 @omp_get_thread_num()
        declare i32 @omp_get_num_threads()
        declare i32 @omp_get_team_num()
        @chosen = global ptr @deep
        @llvm.used = appending global [1 x ptr] [ptr @chosen]
        define i32 @deep(i32 %depth) noinline {
          %is_last = icmp eq i32 %depth, 0
          br i1 %is_last, label %last, label %more
        last:
          %number = call i32 @omp_get_thread_num()
          ret i32 %number
        more:
          %less = sub i32 %depth, 1
          %inner = call i32 @deep(i32 %less)
          %sum = add i32 %inner, 10
          ret i32 %sum
        }";
    let lines = "%v0 = call i32 @deep(i32 1)
        call void @__ferry_enter_all()
        %pointer = load ptr, ptr @chosen
        %v1 = call i32 %pointer(i32 3)
        %v2 = call i32 @omp_get_num_threads()
        %v3 = call i32 @omp_get_team_num()";
    check(&(kernel(lines) + functions), [10, 35, 7, 2]);
}

#[test]
fn a_caller_forks_only_if_it_can_reach_a_parallel_region() {
    let functions = "declare i32 @__ferry_caller_forks()
        declare void @__ferry_parallel(ptr, ptr, i32)
        define void @body(ptr %captures) { ret void }
        define void @forks(i64 %count) {
          %is_wanted = icmp ne i64 %count, 0
          br i1 %is_wanted, label %fork, label %done
        fork:
          call void @__ferry_parallel(ptr @body, ptr null, i32 0)
          br label %done
        done:
          ret void
        }
        define i32 @above(i64 %count) {
          call void @forks(i64 %count)
          %answer = call i32 @__ferry_caller_forks()
          ret i32 %answer
        }
        define i32 @apart() alwaysinline {
          %answer = call i32 @__ferry_caller_forks()
          ret i32 %answer
        }";
    let lines = "%v0 = call i32 @above(i64 %own)
        %v1 = call i32 @apart()
        %v2 = call i32 @__ferry_caller_forks()
        %v3 = add i32 0, 0";
    check(&(kernel(lines) + functions), [1, 0, 1, 0]);
}

#[test]
fn a_kernel_pays_only_for_its_own_team_memory() {
    let rest = r#"@pair = internal global [2 x i32] undef, section ".ferry.team"
        @one = internal global i32 undef, section ".ferry.team"
        @large = internal global [4096 x i8] undef, section ".ferry.team"
        define void @neighbour(ptr %p) KERNEL {
          store ptr @large, ptr %p
          ret void
        }"#;
    let lines = "store i32 1, ptr @pair
        store i32 2, ptr getelementptr (i32, ptr @pair, i64 1)
        store i32 3, ptr @one
        %v0 = load i32, ptr @pair
        %v1 = load i32, ptr getelementptr (i8, ptr @pair, i64 4)
        %v2 = load i32, ptr @one
        %v3 = add i32 0, 0";
    assert!(check(&(kernel(lines) + rest), [1, 2, 3, 0]) <= 20);
}

#[test]
fn a_record_passed_by_value_is_a_copy_and_a_loose_call_still_arrives() {
    let functions = "define i32 @spoil(ptr byval([8 x i32]) %record) noinline {
          %old = load i32, ptr %record
          store i32 0, ptr %record
          ret i32 %old
        }
        define i32 @twice(i32 %x) noinline {
          %y = shl i32 %x, 1
          ret i32 %y
        }
        declare <2 x float> @conjf(<2 x float>)";
    let lines = "%record = alloca [8 x i32]
        store i32 9, ptr %record
        %v0 = call i32 @spoil(ptr byval([8 x i32]) %record)
        %v1 = load i32, ptr %record
        %v2 = call i32 (i64, ...) @twice(i64 21)
        %z = call <2 x float> @conjf(<2 x float> <float 1.0, float -4.0>)
        %imaginary = extractelement <2 x float> %z, i32 1
        %v3 = fptosi float %imaginary to i32";
    check(&(kernel(lines) + functions), [9, 9, 42, 4]);
}
