//! The prepared module holds both sides of each launch. A target keeps its own.
//!
//! ```text
//! fn @f() { offload launch ... }  =>  host:    fn @f() { offload launch ... }
//! kernel @k() { ... }                 device:  fn @f() { @__ferry_unavailable("...") }
//!                                              kernel @k() { ... }
//! ```

use hir::*;

use super::supplied::unavailable;
use crate::common::context::{Context, Target};

pub fn run(cx: &mut Context, target: &Target) {
    if *target == Target::Host { drop_kernels(cx.module) } else { drop_launches(cx.module) }
}

fn drop_kernels(module: &mut Module) {
    for function in module.functions.values_mut() {
        if function.kernel.take().is_some() {
            (function.body, function.parameters) = (None, Vec::new());
        }
    }
}

fn drop_launches(module: &mut Module) {
    module.entries.clear();
    let offloads =
        |body: &Block| visit::any_stmt(body, |it| matches!(it.kind, StmtKind::Offload(_)));
    let functions =
        module.functions.iter().filter(|(_, it)| it.body.as_ref().is_some_and(offloads));
    for function in Vec::from_iter(functions.map(|(id, _)| id)) {
        module[function].body = Some(unavailable(module, "it holds a `target` construct"));
    }
}
