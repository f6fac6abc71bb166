//! What the code for real GPUs must look like.

use abi::image::Image;

use super::*;
use crate::ir::{self, ModuleExt};

const BARRIERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/barriers/devicertl.bc"));

fn barrier_code(file: &str, target: Target) -> String {
    let output = if target.runs_on_host() { Output::LlvmText } else { Output::Assembly };
    let code = succeed(link_on(BARRIERS, &[file], target, &options(Level::O3), output));
    String::from_utf8(code).unwrap()
}

#[test]
fn a_barrier_between_two_equal_branches_stays_one() {
    let file = "declare void @lead_on_both_sides(ptr, ptr)
        define void @k(ptr %a, ptr %b) KERNEL {
          call void @lead_on_both_sides(ptr %a, ptr %b)
          ret void
        }";
    for (target, barrier) in [
        (SM_90, "barrier.sync"),
        (GFX_942, "s_barrier"),
        (Target::Emu32, "call void @__ferry_barrier"),
    ] {
        let code = barrier_code(file, target);
        assert_eq!(code.matches(barrier).count(), 1, "{code}");
    }
}

#[test]
fn a_load_stays_after_a_barrier() {
    let file = "declare i32 @load_after_barrier(ptr)
        define void @k(ptr %shared, ptr %result) KERNEL {
          %value = call i32 @load_after_barrier(ptr %shared)
          store i32 %value, ptr %result
          ret void
        }";
    for (target, barrier, load) in
        [(SM_90, "barrier.sync", "ld.global"), (GFX_942, "s_barrier", "global_load")]
    {
        let code = barrier_code(file, target);
        assert!(code.split_once(barrier).unwrap().1.contains(load), "{code}");
    }
}

#[test]
fn ordered_updates_are_fenced_in_ptx_and_relaxed_ones_are_not() {
    let steps = |ordering: &str| {
        let file = format!(
            "define void @k(ptr %p) KERNEL {{
              atomicrmw add ptr %p, i32 1 {ordering}
              ret void
            }}"
        );
        let code = assembly(&file, SM_90);
        let is_step = |word: &&str| word.starts_with("fence") || word.starts_with("atom");
        let steps = code.split([' ', '\t', '\n', ';']).filter(is_step);
        steps
            .map(|step| if step.starts_with("atom") { "atom" } else { step })
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(steps("monotonic"), "atom");
    assert_eq!(steps("release"), "fence.acq_rel.gpu atom");
    assert_eq!(steps("acquire"), "atom fence.acq_rel.gpu");
    assert_eq!(steps("seq_cst"), "fence.sc.gpu atom fence.acq_rel.gpu");
}

#[test]
fn an_atomic_access_to_the_stack_is_a_plain_one_in_ptx() {
    let code = |address: &str| {
        let file = format!(
            "define void @k(ptr %p, i64 %i, i64 %choice) KERNEL {{
              %stack = alloca [9 x i32]
              %own = getelementptr i32, ptr %stack, i64 %i
              %is_own = icmp eq i64 %choice, 0
              %either = select i1 %is_own, ptr %own, ptr %p
              store volatile i32 1, ptr %own
              %pair = cmpxchg ptr {address}, i32 1, i32 2 monotonic monotonic
              %old = extractvalue {{ i32, i1 }} %pair, 0
              store i32 %old, ptr %p
              ret void
            }}"
        );
        let code = assembly(&file, SM_90);
        (code.contains("isspacep.local"), code.contains("atom."))
    };
    assert_eq!(code("%own"), (false, false));
    assert_eq!(code("%either"), (true, true));
    assert_eq!(code("%p"), (false, true));
}

#[test]
fn the_context_folds_away() {
    let file = "declare void @__ferry_enter_all()
        declare i32 @omp_get_thread_num()
        define internal i32 @helper() {
          %number = call i32 @omp_get_thread_num()
          ret i32 %number
        }
        define void @k(ptr %p) KERNEL {
          call void @__ferry_enter_all()
          %number = call i32 @helper()
          store i32 %number, ptr %p
          ret void
        }";
    let code = assembly(file, SM_90);
    assert!(
        code.contains("%tid.x") && !code.contains(".local") && !code.contains("call"),
        "{code}"
    );
}

#[test]
fn only_kernels_that_print_or_allocate_ask_for_it() {
    let file = "declare i32 @puts(ptr)
        declare ptr @malloc(i64)
        define void @plain(ptr %p) KERNEL { ret void }
        define void @prints(ptr %p) KERNEL {
          call i32 @puts(ptr %p)
          ret void
        }
        define void @allocates(ptr %p) KERNEL {
          %block = call ptr @malloc(i64 8)
          store ptr %block, ptr %p
          ret void
        }";
    for target in [SM_90, GFX_942, Target::Emu64] {
        let bytes = succeed(link(&[file], target, Level::O1, Output::Binary));
        let mut needs: Vec<_> = (Image::decode(&bytes).unwrap().kernels.iter())
            .map(|kernel| (kernel.name, kernel.prints, kernel.allocates))
            .collect();
        needs.sort();
        assert_eq!(
            needs,
            [("allocates", false, true), ("plain", false, false), ("prints", true, false)]
        );
    }
}

#[test]
fn recursion_makes_a_kernels_stack_unbounded() {
    let file = "define void @leaf(ptr %p) noinline {
          store volatile i32 1, ptr %p
          ret void
        }
        define void @again(ptr %p) noinline {
          call void @again(ptr %p)
          call void @leaf(ptr %p)
          ret void
        }
        define void @bounded(ptr %p) KERNEL {
          call void @leaf(ptr %p)
          ret void
        }
        define void @unbounded(ptr %p) KERNEL {
          call void @again(ptr %p)
          ret void
        }";
    let bytes = succeed(link(&[file], SM_90, Level::O0, Output::Binary));
    for kernel in Image::decode(&bytes).unwrap().kernels {
        assert_eq!(kernel.unbounded_stack, kernel.name == "unbounded");
    }
}

#[test]
fn neither_a_region_nor_an_array_of_variable_length_makes_a_stack_unbounded() {
    let file = "declare i32 @__ferry_serve()
        declare void @__ferry_parallel(ptr, ptr, i32)
        define internal void @region(ptr %p) noinline {
          %count = load i64, ptr %p
          %array = alloca i32, i64 %count
          store volatile ptr %array, ptr %p
          ret void
        }
        define void @k(ptr %p) KERNEL {
          call i32 @__ferry_serve()
          call void @__ferry_parallel(ptr @region, ptr %p, i32 0)
          ret void
        }";
    for (target, level) in [(SM_90, Level::O0), (GFX_942, Level::O2)] {
        let bytes = succeed(link(&[file], target, level, Output::Binary));
        let kernel = Image::decode(&bytes).unwrap().kernels[0];
        assert_eq!((kernel.unbounded_stack, kernel.allocates), (false, true));
    }
}

#[test]
fn a_release_on_amd_waits_for_its_write_back() {
    for release in [
        "store atomic i32 %v, ptr %p release, align 4",
        "store atomic i32 %v, ptr %p seq_cst, align 4",
        "atomicrmw add ptr %p, i32 %v acq_rel",
        "cmpxchg ptr %p, i32 %v, i32 0 release monotonic",
        "fence seq_cst\n store atomic i32 %v, ptr %p monotonic, align 4",
    ] {
        // After the load, no other access is outstanding.
        let file = format!(
            "define void @k(ptr %p) KERNEL {{
              %v = load volatile i32, ptr %p
              {release}
              ret void
            }}"
        );
        let code = assembly(&file, GFX_942);
        let [_, after] = code.split("buffer_wbl2").collect::<Vec<_>>()[..] else {
            panic!("{code}")
        };
        assert!(after.split_once("global_").unwrap().0.contains("vmcnt(0)"), "{code}");
    }
}

/// rustc may leave a call of `core` that nothing defines, or make IR that a GPU refuses.
#[test]
fn the_whole_runtime_builds_for_each_vendor() {
    let context = Context::create();
    let library = ir::load(&context, runtime::BITCODE).unwrap();
    let exported = library.definitions().into_iter().filter(|function| !function.is_local());
    let names: Vec<String> = exported
        .map(|function| function.name())
        .filter(|name| !name.starts_with("_ZN") && !name.starts_with("_R"))
        .collect();
    let declarations: String =
        names.iter().map(|name| format!("declare void @{name}()\n")).collect();
    let addresses: Vec<String> = names.iter().map(|name| format!("ptr @{name}")).collect();
    let file = format!(
        "{declarations}
        @table = global [{} x ptr] [{}]
        @llvm.used = appending global [1 x ptr] [ptr @table]",
        names.len(),
        addresses.join(", ")
    );
    let mut options = options(Level::O0);
    options.tools.libdevice = std::env::var_os("FERRY_LIBDEVICE").map(Into::into);
    options.tools.rocm_bitcode = Some("/usr/lib/x86_64-linux-gnu/amdgcn/bitcode".into());
    for target in [Target::Cpu, Target::Emu32, GFX_942, Target::Amd("gfx1100"), SM_90] {
        if target == SM_90 && options.tools.libdevice.is_none() {
            continue;
        }
        let image = succeed(link_on(runtime::BITCODE, &[&file], target, &options, Output::Binary));
        if let (Some(path), true) = (std::env::var_os("DUMP"), target == SM_90) {
            std::fs::write(path, Image::decode(&image).unwrap().code).unwrap();
        }
        assert_eq!(Image::decode(&image).unwrap().target, target.name());
    }
}
