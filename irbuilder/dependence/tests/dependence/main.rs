//! Each test hands a few lines of C or Fortran to one part of the analysis.

mod loops;
mod storage;

use hir::{Function, Module};
use source::{Diagnostics, Sources};

fn c(text: &str) -> Module {
    let mut options = c::Options { strict_aliasing: true, ..c::Options::default() };
    options.preprocessor.openacc = true;
    let (sources, found) = (&mut Sources::default(), &mut Diagnostics::default());
    let tokens = preprocess::preprocess_text(
        "f.c",
        text.as_bytes(),
        &options.preprocessor,
        c::VOCABULARY,
        sources,
        found,
    );
    let module =
        tokens.and_then(|tokens| Some(c::translate(tokens, &options, sources, found)?.module));
    module.unwrap_or_else(|| panic!("{found:#?}"))
}

fn fortran(text: &str) -> Module {
    let options = fortran::Options { openacc: true, ..fortran::Options::default() };
    let (sources, found) = (&mut Sources::default(), &mut Diagnostics::default());
    let compiled = fortran::compile("f.f90".as_ref(), text.as_bytes(), &options, sources, found);
    compiled.unwrap_or_else(|| panic!("{found:#?}")).module
}

/// The function `f`.
fn subject(module: &Module) -> &Function {
    module.functions.values().find(|it| matches!(&*it.symbol.name, "f" | "f_")).unwrap()
}
