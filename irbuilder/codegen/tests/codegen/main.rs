//! Tests that go from C text to LLVM IR, or to objects that meet GCC's.

mod hir_text;
mod ir;
mod signatures;

use codegen::Options;
use inkwell::context::Context;
use inkwell::module::Module;
use source::{Diagnostics, Sources};

fn parse(text: &str) -> (hir::Module, Sources) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.c");
    std::fs::write(&path, text).unwrap();
    let options = c::Options { name: "test.c".into(), strict_aliasing: true, ..Default::default() };
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let module = c::compile(&path, &options, &mut sources, &mut diagnostics);
    (module.unwrap_or_else(|| panic!("{diagnostics:?} in\n{text}")), sources)
}

fn translate<'ctx>(
    context: &'ctx Context,
    (hir, sources): &(hir::Module, Sources),
    options: &Options,
) -> Module<'ctx> {
    let mut diagnostics = Diagnostics::default();
    let module = codegen::generate(context, hir, sources, options, &mut diagnostics);
    assert!(!diagnostics.has_errors(), "{diagnostics:?}");
    module.verify().unwrap_or_else(|fault| panic!("{}", fault.to_string()));
    module
}
