//! Rewrites `hir` until no construct is left: outlining, recipes, loop schedules and the shape of
//! each kernel.
//!
//! [`prepare`] runs once, and makes every choice that the host and the devices must agree on.
//! [`lower`] then runs for each target, on a copy of the module.

mod closures;
mod compute;
mod data;
mod device;
mod effects;
mod hidden;
mod host;
mod loops;
mod lost;
mod lowering;
mod once;
mod outline;
mod privates;
mod recipes;
mod rewrite;
mod sanitize;
mod sharing;
mod supplied;
mod variants;
mod worksharing;

pub use data::explain;
use hir::{Block, FunctionId, Module};
use source::{Diagnostics, Sources};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Host,
    Cpu,
    /// A GPU or the emulator, as `--offload-arch` spells it.
    Gpu {
        arch: String,
    },
}

impl Target {
    fn is_gpu(&self) -> bool {
        matches!(self, Target::Gpu { .. })
    }
}

/// What every pass works on.
struct Context<'a> {
    module: &'a mut Module,
    sources: &'a Sources,
    diagnostics: &'a mut Diagnostics,
}

impl Context<'_> {
    fn each_body(
        &mut self,
        functions: &[FunctionId],
        mut pass: impl FnMut(&mut Self, FunctionId, &mut Block),
    ) {
        for &function in functions {
            if let Some(mut body) = self.module[function].body.take() {
                pass(self, function, &mut body);
                self.module[function].body = Some(body);
            }
        }
    }
}

/// Does what is the same for all targets: each compute construct becomes a kernel and a launch.
pub fn prepare(module: &mut Module, sources: &Sources, diagnostics: &mut Diagnostics) {
    variants::expand(module);
    let has_constructs = |body: &Block| rewrite::contains(body, |_| true);
    let functions =
        module.functions.iter().filter(|(_, it)| it.body.as_ref().is_some_and(has_constructs));
    let functions: Vec<FunctionId> = functions.map(|(id, _)| id).collect();
    if functions.is_empty() {
        return;
    }
    data::spread_through_initializers(module);
    let cx = &mut Context { module, sources, diagnostics };
    cx.each_body(&functions, |cx, function, body| {
        hidden::rename_copies(cx.module, body);
        lost::warn_of_reductions(cx, body);
        privates::refuse_unsound_members(cx, body);
        once::acc::apply(cx, function, body);
        loops::transform::apply(cx, body);
        loops::binding::apply(body);
        sharing::complete(cx.module, body);
        privates::pack_for_tasks(cx.module, body);
        data::keep_host_objects(cx.module, body);
    });
    let mut offloader = compute::Offloader::new(cx);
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
    variants::resolve(&mut module, &target);
    let cx = &mut Context { module: &mut module, sources, diagnostics };
    data::lower_type_tables(cx, &target);
    closures::lower(cx.module, &target);
    if target == Target::Host {
        host::lower(cx);
        data::declare_host_symbols(cx);
    } else {
        device::lower(cx, &target);
        data::declare_device_symbols(cx);
    }
    if let Some(sanitizing) = cx.module.sanitizing {
        sanitize::instrument(cx, sanitizing, target == Target::Host);
    }
    module
}
