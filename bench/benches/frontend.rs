//! The compiler's stages before LLVM, on a program that includes the system's headers.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use source::{Diagnostics, Sources};

fn stages(criterion: &mut Criterion) {
    let path = testsuite::repository().join("bench/programs/solver.c");
    let mut options = c::Options::default();
    options.preprocessor.openmp = true;
    options.preprocessor.system_folders = vec![
        testsuite::repository().join("include"),
        "/usr/include/x86_64-linux-gnu".into(),
        "/usr/include".into(),
    ];
    let compile = |sources: &mut Sources| {
        c::compile(&path, &options, sources, &mut Diagnostics::default()).expect("it compiles")
    };
    criterion
        .bench_function("C to hir", |bencher| bencher.iter(|| compile(&mut Sources::default())));

    let mut sources = Sources::default();
    let module = compile(&mut sources);
    let lower = |mut module| {
        let mut diagnostics = Diagnostics::default();
        let pipeline = regions::Pipeline::default();
        pipeline.prepare(&mut module, &sources, &mut diagnostics);
        [regions::Target::Host, regions::Target::Cpu, regions::Target::Gpu { arch: "sm_90".into() }]
            .map(|target| pipeline.lower(&module, &target, &sources, &mut diagnostics))
    };
    criterion.bench_function("lowering constructs", |bencher| {
        bencher.iter_batched(|| module.clone(), lower, BatchSize::SmallInput);
    });
}

criterion_group!(benches, stages);
criterion_main!(benches);
