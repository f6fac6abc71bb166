//! Launches and maps on `cpu`, through a library that the toolchain under test compiles.

use std::process::Command;

use criterion::{Criterion, criterion_group, criterion_main};
use libloading::Library;

fn constructs(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    let path = folder.path().join("overheads.so");
    let mut ferry = Command::new(testsuite::ferry());
    ferry.args(["-O2", "-fopenmp", "--offload-arch=cpu", "-shared", "-fPIC", "-o"]).arg(&path);
    let status = ferry.arg(testsuite::repository().join("bench/programs/overheads.c")).status();
    assert!(status.is_ok_and(|status| status.success()), "run `cargo xtask build-toolchain` first");

    // SAFETY: the library's initialisers only register it with the runtime.
    let library = unsafe { Library::new(&path) }.expect("the library loads");
    for name in ["launch_empty", "make_round_trips", "map_many"] {
        // SAFETY: each of these takes nothing and returns nothing.
        let function = unsafe { library.get::<extern "C" fn()>(name) }.expect("it is exported");
        criterion.bench_function(name, |bencher| bencher.iter(|| function()));
    }
}

criterion_group!(benches, constructs);
criterion_main!(benches);
