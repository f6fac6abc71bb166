//! Rewrites `hir` until no construct is left: outlining, recipes, loop schedules and the shape of
//! each kernel.
//!
//! [`prepare`] runs once, and makes every choice that the host and the devices must agree on.
//! [`lower`] then runs for each target, on a copy of the module.

mod common;
mod once;
mod target;

use common::context::Context;
pub use common::context::Target;
use common::rewrite;
use hir::{Block, FunctionId, Module};
pub use once::data::explain::explain;
use source::{Diagnostics, Sources};

/// Does what is the same for all targets: each compute construct becomes a kernel and a launch.
pub fn prepare(module: &mut Module, sources: &Sources, diagnostics: &mut Diagnostics) {
    once::variants::expand(module);
    once::residence::spread_through_initializers(module);
    let has_constructs = |body: &Block| rewrite::contains(body, |_| true);
    let functions =
        module.functions.iter().filter(|(_, it)| it.body.as_ref().is_some_and(has_constructs));
    let functions: Vec<FunctionId> = functions.map(|(id, _)| id).collect();
    if functions.is_empty() {
        return;
    }
    let cx = &mut Context { module, sources, diagnostics };
    cx.each_body(&functions, |cx, function, body| {
        once::hidden::rename_copies(cx.module, body);
        once::lost::warn_of_reductions(cx, body);
        once::members::refuse_unsound_members(cx, body);
        once::acc::apply(cx, function, body);
        once::transform::apply(cx, body);
        once::binding::apply(body);
        once::sharing::complete(cx.module, body);
        once::packing::pack_for_tasks(cx.module, body);
        once::device_addresses::keep_host_objects(cx.module, body);
    });
    let mut offloader = once::compute::Offloader::new(cx);
    cx.each_body(&functions, |cx, function, body| offloader.apply(cx, function, body));
}

/// The code of one target, from a prepared module.
pub fn lower(
    module: &Module,
    target: Target,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Module {
    let mut module = module.clone();
    target::questions::resolve(&mut module, &target);
    let cx = &mut Context { module: &mut module, sources, diagnostics };
    target::tables::lower_type_tables(cx, &target);
    target::closures::lower(cx.module, &target);
    if target == Target::Host {
        target::host::lower(cx);
        target::symbols::declare_host_symbols(cx);
    } else {
        target::device::lower(cx, &target);
        target::symbols::declare_device_symbols(cx);
    }
    if let Some(sanitizing) = cx.module.sanitizing {
        target::sanitize::instrument(cx, sanitizing, target == Target::Host);
    }
    module
}
