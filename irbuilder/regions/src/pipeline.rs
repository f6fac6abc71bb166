//! Runs the table of passes: stops where it is asked to, and verifies the module after each.

use hir::Module;
use source::{Diagnostics, Sources, Span};

use crate::common::context::{Context, Target};
use crate::facts::{self, Fact};
use crate::passes::{FOR_EACH_TARGET, ONCE, Pass};

#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    pub stop: Stop,
    /// Whether the verifier runs after every pass. Code generation verifies its own input anyway.
    pub verifies: bool,
    /// The gangs, workers and lanes of OpenACC's launches that state none.
    pub default_sizes: [Option<u32>; 3],
    /// Whether speed is worth code that a debugger would show in another order.
    pub optimizes: bool,
}

/// The last pass to run, by its position in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Once(usize),
    ForEachTarget(usize),
    AtEnd,
}

impl Stop {
    pub fn after(name: &str) -> Option<Stop> {
        let once = ONCE.iter().position(|pass| pass.name == name).map(Stop::Once);
        once.or(FOR_EACH_TARGET.iter().position(|pass| pass.name == name).map(Stop::ForEachTarget))
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Pipeline {
            stop: Stop::AtEnd,
            verifies: cfg!(debug_assertions),
            default_sizes: [None; 3],
            optimizes: true,
        }
    }
}

impl Pipeline {
    /// Does what is the same for all targets.
    pub fn prepare(self, module: &mut Module, sources: &Sources, diagnostics: &mut Diagnostics) {
        let passes = if let Stop::Once(last) = self.stop { &ONCE[..=last] } else { ONCE };
        let mut run = Run::new(self, Context::new(module, sources, diagnostics), None);
        run.cx.default_sizes = self.default_sizes;
        run.verify("the frontend");
        for pass in passes {
            (pass.run)(&mut run.cx);
            run.finish(pass);
        }
    }

    /// The code of one target, from a prepared module that has no errors.
    pub fn lower(
        self,
        module: &Module,
        target: &Target,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Module {
        let passes = match self.stop {
            Stop::Once(_) => &[],
            Stop::ForEachTarget(last) => &FOR_EACH_TARGET[..=last],
            Stop::AtEnd => FOR_EACH_TARGET,
        };
        let mut module = module.clone();
        let mut run = Run::new(self, Context::new(&mut module, sources, diagnostics), Some(target));
        run.cx.optimizes = self.optimizes;
        run.facts.extend(ONCE.iter().flat_map(|pass| pass.leaves));
        for pass in passes {
            (pass.run)(&mut run.cx, target);
            run.finish(pass);
        }
        module
    }
}

/// One module on its way through one table.
struct Run<'a> {
    cx: Context<'a>,
    target: Option<&'a Target>,
    verifies: bool,
    /// All that the passes so far have left.
    facts: Vec<Fact>,
}

impl<'a> Run<'a> {
    fn new(pipeline: Pipeline, cx: Context<'a>, target: Option<&'a Target>) -> Self {
        Run { cx, target, verifies: pipeline.verifies, facts: Vec::new() }
    }

    fn finish<F>(&mut self, pass: &Pass<F>) {
        self.facts.extend(pass.leaves);
        self.verify(format_args!("the pass `{}`", pass.name));
    }

    /// A pass that has reported an error promises nothing. Later ones still run, to report theirs.
    fn verify(&mut self, culprit: impl std::fmt::Display) {
        if !self.verifies || self.cx.diagnostics.has_errors() {
            return;
        }
        let module = &*self.cx.module;
        if let Err(fault) =
            hir::verify(module).and_then(|()| facts::check(&self.facts, module, self.target))
        {
            self.cx
                .diagnostics
                .error(Span::NONE, format!("internal error after {culprit}: {fault}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_needs_only_what_earlier_ones_leave() {
        let once = ONCE.iter().map(|pass| (pass.name, pass.needs, pass.leaves));
        let later = FOR_EACH_TARGET.iter().map(|pass| (pass.name, pass.needs, pass.leaves));
        let (mut facts, mut names) = (Vec::<Fact>::new(), vec!["list"]);
        for (name, needs, leaves) in once.chain(later) {
            assert!(!names.contains(&name), "`{name}` is taken");
            for need in needs {
                assert!(facts.contains(need), "`{name}` needs {need:?}, which nothing has left");
            }
            facts.extend(leaves);
            names.push(name);
        }
        assert!(facts.contains(&Fact::NoConstructs));
    }
}
