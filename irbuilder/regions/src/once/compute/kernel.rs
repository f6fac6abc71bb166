//! Defines the kernel of a region, whose data has been planned.
//!
//! A function in another file may start a parallel region, or ask which thread runs it, and few do. So
//! where such a call forces a costly shape, the kernel gets a *hopeful* version too, with the same
//! parameters. The device link sees the whole program, and keeps one of them.

use abi::image::HOPEFUL_SUFFIX;
use dependence::storage::Names;
use directives::Standard;
use hir::*;

use super::bounds::Bounds;
use super::region::RegionPlan;
use super::shape::{self, Design};
use super::stores::Summaries;
use super::survey::Survey;
use super::{accesses, parameters, workers};
use crate::common::context::Context;
use crate::common::effects::{CallGraph, Effects};
use crate::once::promises;

/// What is known of the module's functions.
pub struct Callees {
    pub graph: CallGraph,
    hopeful_graph: CallGraph,
    stores: Summaries,
}

impl Callees {
    pub fn of(module: &Module) -> Callees {
        let (graph, hopeful_graph) = (CallGraph::new(module), CallGraph::hopeful(module));
        Callees { graph, hopeful_graph, stores: Summaries::default() }
    }
}

pub struct Region<'a> {
    pub name: &'a str,
    pub construct: &'a Construct,
    pub survey: &'a Survey,
    pub bounds: &'a Bounds,
    pub storage: &'a Names,
    pub is_implied: bool,
    pub lends_storage: bool,
}

struct Version<'a> {
    suffix: &'static str,
    graph: &'a CallGraph,
    body: Block,
    design: Design,
    counts: Option<VarId>,
}

impl Region<'_> {
    /// Adds the kernel's own parameters to the plan. Returns the numbers of its launch.
    pub fn define(
        &self,
        cx: &mut Context,
        callees: &mut Callees,
        plan: &mut RegionPlan,
        body: Block,
    ) -> Design {
        if self.has_openmp_teams() {
            parameters::share_among_teams(cx.module, plan, &body, &self.survey.uses);
        }
        let Callees { graph, hopeful_graph, stores } = callees;
        let (cautious, hopeful) = self.versions(cx.module, [graph, hopeful_graph], plan, body);
        let mut versions = Vec::from_iter(hopeful.into_iter().chain([cautious]));
        self.explain(cx.module, &versions);
        let (word, thread_limit) = parameters::append_controls(cx.module, plan, self.bounds);
        for version in &mut versions {
            self.equip(cx, stores, plan, version);
        }
        accesses::limit_restrict(cx.module, self.storage, plan, &self.survey.uses);

        for Version { suffix, body, design, counts, .. } in &mut versions {
            let span = self.construct.span;
            let region = Stmt::block(std::mem::take(body)).at(span);
            let code = [plan.prologue.clone(), vec![region]].concat();
            let symbol = Symbol::new(format!("{}{suffix}", self.name), Linkage::External);
            let kernel =
                cx.module.define_function(symbol, plan.parameters.clone(), Type::Void, code, span);
            cx.module[kernel].kernel = Some(Kernel {
                shape: design.shape,
                most_threads: design.most_threads,
                team_size: design.team_size,
                counts: *counts,
                word,
                thread_limit,
                is_implied: self.is_implied,
                lends_storage: self.lends_storage,
            });
        }
        versions.pop().expect("the cautious version is the last").design
    }

    fn has_openmp_teams(&self) -> bool {
        self.construct.standard == Standard::OpenMp && self.survey.has_teams
    }

    /// The cautious version, and the hopeful one if that has a better shape and suits the same launch.
    fn versions<'g>(
        &self,
        module: &Module,
        [graph, hopeful_graph]: [&'g CallGraph; 2],
        plan: &RegionPlan,
        body: Block,
    ) -> (Version<'g>, Option<Version<'g>>) {
        let shaped = |suffix, graph, mut body| {
            let design =
                shape::choose(module, graph, &mut body, self.survey, self.bounds, &plan.by_value);
            Version { suffix, graph, body, design, counts: None }
        };
        let has_hope =
            (graph.of_callees(&body) - hopeful_graph.of_callees(&body)).contains(Effects::FORKS);
        let hopeful = has_hope.then(|| shaped(HOPEFUL_SUFFIX, hopeful_graph, body.clone()));
        let cautious = shaped("", graph, body);
        let hopeful = hopeful.filter(|it| it.design.improves_on(&cautious.design));
        (cautious, hopeful)
    }

    fn explain(&self, module: &mut Module, versions: &[Version]) {
        let mut rows =
            Vec::from_iter(versions.iter().map(|it| it.design.explanation(module, self.construct)));
        if let [_, otherwise] = &mut rows[..] {
            otherwise.subject = "otherwise".to_owned();
            otherwise.reason =
                "if the link finds that a function which it calls uses OpenMP or parallel loops"
                    .to_owned();
        }
        module.explanations.extend(rows);
    }

    /// Gives a version what its shape needs of the launch, and notes what is known of its accesses.
    fn equip(
        &self,
        cx: &mut Context,
        stores: &mut Summaries,
        plan: &mut RegionPlan,
        version: &mut Version,
    ) {
        let (Version { graph, body, design, counts, .. }, uses) = (version, &self.survey.uses);
        promises::mark_copies_of_threads(cx.module, body, &plan.by_value, design.is_fused());
        if self.has_openmp_teams() {
            promises::mark_copies_of_teams(
                cx.module,
                body,
                uses,
                &plan.by_value,
                design.is_fused(),
            );
        }
        parameters::append_workspaces(cx, plan, body, uses, design);
        let module = &mut *cx.module;
        *counts = parameters::append_counts(module, plan, design);
        if let Some(reason) =
            workers::employ(module, graph, plan, (body, self.survey), design, self.bounds)
        {
            let row =
                Explanation::new(self.construct, "warps", "take iterations of their own", reason);
            module.explanations.push(row);
        }
        accesses::annotate(module, self.storage, stores, body, (uses, &plan.by_value));
    }
}
