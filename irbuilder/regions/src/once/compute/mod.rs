//! Turns each compute construct into a kernel, and leaves in its place a launch and the host
//! version. Data directives become calls of the runtime on the same walk.

mod bounds;
mod parameters;
mod region;
mod shape;

use abi::registration::EntryFlags;
use bounds::Bounds;
use directives::{Leaf, Setting, Standard};
use hir::*;
use rustc_hash::FxHashMap;
use source::Span;

use crate::common::context::Context;
use crate::common::effects::{CallGraph, Effects};
use crate::common::{names, owned, rewrite};
use crate::once::data::deferred::Deferral;
use crate::once::data::{directive, queues};

pub struct Offloader {
    graph: CallGraph,
    /// Tells this file's kernels from those of any other. Made on first use.
    suffix: Option<String>,
    /// How many kernels have had each name, for the regions of one line.
    names: FxHashMap<String, u32>,
}

fn take_offloading(stmt: &mut Stmt) -> Option<(Construct, Block)> {
    use Leaf::*;
    rewrite::leaf_of(stmt)
        .filter(|it| matches!(it, Compute | Data | EnterData | ExitData | Update | Wait))?;
    rewrite::take_construct(stmt)
}

impl Offloader {
    pub fn new(cx: &Context) -> Offloader {
        Offloader { graph: CallGraph::new(cx.module), suffix: None, names: FxHashMap::default() }
    }

    pub fn apply(&mut self, cx: &mut Context, function: FunctionId, body: &mut Block) {
        rewrite::each_stmt_mut(body, |stmt| {
            let Some((mut construct, body)) = take_offloading(stmt) else { return true };
            let is_compute = construct.leaf == Leaf::Compute;
            let deferral = Deferral::take(cx, &mut construct);
            let (block, copied) = match is_compute {
                true => self.offload(cx, function, &mut construct, body),
                false => (directive::lower(cx, &mut construct, body), Vec::new()),
            };
            stmt.kind = StmtKind::Block(match deferral {
                Some(deferral) => deferral.wrap(cx.module, block, &copied),
                None => block,
            });
            construct.finish(cx.diagnostics);
            !is_compute
        });
    }

    /// Returns the host's code, and the variables that the region takes by value.
    fn offload(
        &mut self,
        cx: &mut Context,
        function: FunctionId,
        construct: &mut Construct,
        mut host_body: Block,
    ) -> (Block, Vec<VarId>) {
        let (span, mut block) = (construct.span, Block::new());
        rewrite::each_stmt_mut(&mut host_body, |stmt| {
            if let Some((nested, _)) = take_offloading(stmt) {
                cx.diagnostics
                    .unsupported(nested.span, "a `target` construct inside a `target` region");
            }
            true
        });
        let condition = construct.take_value(Setting::If).unwrap_or(Expr::bool(true));
        let condition = cx.module.keep(&mut block, condition);
        let device = queues::device_argument(cx.module, construct);
        let device = cx.module.keep(&mut block, device);
        let bounds = Bounds::hoist(cx, &mut block, construct, &mut host_body);
        owned::leave_compute(cx.module, construct, &mut host_body, &mut block);
        let mut body = bounds::for_kernel(cx.module, host_body.clone());

        let mut plan = region::plan_region(cx, construct, &body);
        // A kernel's copies are in the memory of its own device, whatever the allocator.
        construct.clauses.retain(|clause| !matches!(clause.kind, ClauseKind::Allocate { .. }));
        if construct.standard == Standard::OpenMp {
            parameters::share_among_teams(cx.module, &mut plan, &body);
        }
        let design = shape::choose(cx.module, &self.graph, &mut body, &bounds, &plan.by_value);
        let (word, thread_limit) = parameters::append_controls(cx.module, &mut plan, &bounds);
        parameters::append_workspaces(cx, &mut plan, &mut body, design.shape);

        let name = self.kernel_name(cx, function, span);
        let module = &mut *cx.module;
        module.explanations.push(design.explanation(construct));
        let symbol = Symbol::new(name.clone(), Linkage::External);
        plan.prologue.push(Stmt::block(body).at(span));
        let kernel =
            module.define_function(symbol, plan.parameters, Type::Void, plan.prologue, span);
        module[kernel].kernel = Some(Kernel {
            shape: design.shape,
            most_threads: design.most_threads,
            word,
            thread_limit,
        });

        let succeeded = module.define(&mut block, Expr::bool(false));
        let launch = Launch {
            kernel: enter(module, name),
            teams: design.teams,
            threads: design.threads,
            trip_count: design.trip_count,
            succeeded,
        };
        let offload =
            Offload { operation: Operation::Launch(launch), device, entries: plan.entries };
        plan.setup.push(Stmt { kind: StmtKind::Offload(Box::new(offload)), span });
        block.push(Stmt::when(condition, plan.setup));
        let observes = self.graph.of(&host_body).contains(Effects::OBSERVES);
        plan.host_prologue.push(bounds.on_host(construct, host_body, observes));
        block.push(Stmt::when(!module.load(succeeded), plan.host_prologue));
        (block, plan.by_value)
    }

    fn kernel_name(&mut self, cx: &mut Context, function: FunctionId, span: Span) -> String {
        let suffix = self.suffix.get_or_insert_with(|| names::file_suffix(cx));
        let function =
            cx.module[function].symbol.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let line = cx.sources.locate(span).map_or(0, |location| location.line);
        let name = format!("__ferry_{function}_l{line}");
        let count = self.names.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 { format!("{name}_{suffix}") } else { format!("{name}_{count}_{suffix}") }
    }
}

/// Enters a kernel in the table, and returns the byte that stands for it on the host.
fn enter(module: &mut Module, device_symbol: String) -> VarId {
    let symbol = Symbol::new(format!("{device_symbol}.id"), Linkage::Internal);
    let id = module
        .global(Type::U8, Global { symbol, initializer: Some(Vec::new()), ..Global::default() });
    let (host, flags) = (Referent::Variable(id), EntryFlags::empty());
    module.entries.push(OffloadEntry { host, device_symbol, size: 0, flags });
    id
}
