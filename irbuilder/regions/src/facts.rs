//! What passes promise, and how the verifier holds them to it.

use directives::{Flag, Leaf, ReductionKind, Role, Standard};
use hir::*;

use crate::common::context::Target;
use crate::common::loops::marked;

/// Something that holds for a whole module, from the pass that leaves it to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// No `Choice`, `Alternative` or `Dispatch` is left, and no function has variants.
    NoChoices,
    /// Each `Loop` is parallel or sequential, and none lists scratch variables.
    LoopsSettled,
    /// Each reduction that no clause states is of a whole variable.
    NoElementSums,
    NoAccKernels,
    /// No `Loop` of OpenACC's is left.
    NoAccLoops,
    /// Nothing says `serial` or that it comes from `kernels`, and each `Teams` has one count at most.
    GangsCounted,
    /// No leaf that [transforms loops](Leaf::transforms_loops) is left.
    NoTransformations,
    /// No `Loop` is left: each loop construct names its level.
    NoOpenLoops,
    /// Each data directive is an `Offload` statement.
    NoDataDirectives,
    /// A `Compute` only marks a region's host version, and says nothing of data or devices.
    KernelsOutlined,
    /// No call stands for a question about the target.
    NoQuestions,
    /// The host has no kernel, and a device no `Offload` statement.
    OneSide,
    /// A kernel whose shape is one loop on this target has no `Teams`.
    LoopsFused,
    /// The only constructs left are the `Parallel` regions of a GPU's team kernels.
    OnlyTeamRegions,
    NoConstructs,

    // The verifier cannot see the rest in the code. They only fix the order of the table.
    /// Each global says whether devices have it.
    ResidenceSettled,
    /// No data or compute construct names a device's global, and means a private copy of it.
    CopiesRenamed,
    /// Each loop that the compiler may run in parallel has a `Loop` around it.
    CandidatesMarked,
    /// Each such `Loop` lists its scratch variables.
    ScratchListed,
    /// Each launch of OpenACC's has its sizes on its `Teams`.
    SizesEvaluated,
    /// Each task lists all that it copies.
    SharingListed,
    /// What a task or scan reduces has no gaps, wherever one thread could pack it.
    GapsPacked,
    /// No compute construct maps what `use_device_addr` has put in a variable's place.
    HostObjectsKept,
}

/// Describes the first thing in the module that goes against one of the facts. `target` is `None`
/// while the module is for all of them.
pub fn check(facts: &[Fact], module: &Module, target: Option<&Target>) -> Result<(), String> {
    if let Some(fact) = facts.iter().find(|fact| !fact.allows_module(module, target)) {
        return Err(format!("the module goes against {fact:?}"));
    }
    let mut fault = None;
    for function in module.functions.values() {
        visit::each_stmt(function.body.as_deref().unwrap_or_default(), |stmt| {
            if fault.is_none()
                && let Some(fact) = facts.iter().find(|it| !it.allows(stmt, function, target))
            {
                let (name, code) = (&function.symbol.name, print_heading(module, stmt));
                fault = Some(format!("in `{name}`, this goes against {fact:?}: {code}"));
            }
        });
    }
    fault.map_or(Ok(()), Err)
}

impl Fact {
    fn allows_module(self, module: &Module, target: Option<&Target>) -> bool {
        match self {
            Fact::NoChoices => module.variants.is_empty(),
            Fact::NoQuestions => module.questions.is_empty(),
            Fact::OneSide if target == Some(&Target::Host) => {
                module.functions.values().all(|function| function.kernel.is_none())
            }
            _ => true,
        }
    }

    fn allows(self, stmt: &Stmt, function: &Function, target: Option<&Target>) -> bool {
        use Leaf::*;
        let construct = match &stmt.kind {
            StmtKind::Construct(construct, _) => construct,
            StmtKind::Offload(_) => return self != Fact::OneSide || target == Some(&Target::Host),
            _ => return true,
        };
        let (leaf, kernel) = (construct.leaf, function.kernel.zip(target));
        match self {
            Fact::NoChoices => !matches!(leaf, Choice | Alternative | Dispatch),
            Fact::LoopsSettled => {
                let is_scratch =
                    |kind: &ClauseKind| matches!(kind, ClauseKind::Listed(Role::Scratch, _));
                leaf != Loop || !marked::is_open(construct) && !construct.kinds().any(is_scratch)
            }
            Fact::NoElementSums => marked::reductions(construct).all(|it| {
                it.kind != ReductionKind::Implied || it.item.place.as_variable().is_some()
            }),
            Fact::NoAccKernels => leaf != Kernels,
            Fact::NoAccLoops => construct.standard == Standard::OpenMp || leaf != Loop,
            Fact::GangsCounted => {
                let counts = construct
                    .kinds()
                    .filter(|it| matches!(it, ClauseKind::Value(directives::Setting::NumTeams, _)));
                counts.count() <= 1
                    && !construct.has_flag(Flag::Serial)
                    && !construct.has_flag(Flag::OfKernels)
            }
            Fact::NoTransformations => !leaf.transforms_loops(),
            Fact::NoOpenLoops => leaf != Loop,
            Fact::NoDataDirectives => !leaf.is_data_directive(),
            Fact::KernelsOutlined => {
                let is_limit = |kind: &ClauseKind| {
                    matches!(kind, ClauseKind::Value(directives::Setting::ThreadLimit, _))
                };
                leaf != Compute || construct.kinds().all(is_limit)
            }
            Fact::LoopsFused => {
                leaf != Teams || !kernel.is_some_and(|(kernel, target)| target.fuses(kernel.shape))
            }
            Fact::OnlyTeamRegions => {
                leaf == Parallel
                    && kernel.is_some_and(|(kernel, target)| target.runs_together(kernel.shape))
            }
            Fact::NoConstructs => false,
            Fact::NoQuestions
            | Fact::OneSide
            | Fact::ResidenceSettled
            | Fact::CopiesRenamed
            | Fact::CandidatesMarked
            | Fact::ScratchListed
            | Fact::SizesEvaluated
            | Fact::SharingListed
            | Fact::GapsPacked
            | Fact::HostObjectsKept => true,
        }
    }
}
