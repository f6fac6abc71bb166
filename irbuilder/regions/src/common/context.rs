//! What a pass works on, and for which target.

use abi::image::Shape;
use hir::{Block, FunctionId, Module};
use source::{Diagnostics, Sources};

use super::rewrite;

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
    pub(crate) fn is_gpu(&self) -> bool {
        matches!(self, Target::Gpu { .. })
    }

    /// Whether a kernel of this shape is one loop over all the threads of the launch. On `cpu` a
    /// team starts as one thread, so a fixed number of teams must each spawn their own.
    pub(crate) fn fuses(&self, shape: Shape) -> bool {
        matches!(shape, Shape::Flat | Shape::Elastic) || shape == Shape::GridStride && self.is_gpu()
    }

    /// Whether all the threads of a team run such a kernel's sequential code together.
    pub(crate) fn runs_together(&self, shape: Shape) -> bool {
        shape == Shape::Team && self.is_gpu()
    }
}

pub struct Context<'a> {
    pub module: &'a mut Module,
    pub sources: &'a Sources,
    pub diagnostics: &'a mut Diagnostics,
    /// The gangs, workers and lanes of OpenACC's launches that state none.
    pub default_sizes: [Option<u32>; 3],
    /// Whether speed is worth code that a debugger would show in another order.
    pub optimizes: bool,
    /// The functions that held a construct when the first pass began. Most hold none.
    with_constructs: Vec<FunctionId>,
}

impl<'a> Context<'a> {
    pub fn new(
        module: &'a mut Module,
        sources: &'a Sources,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let has_constructs = |body: &Block| rewrite::contains(body, |_| true);
        let functions = module.functions.iter();
        let functions = functions.filter(|(_, it)| it.body.as_ref().is_some_and(has_constructs));
        let with_constructs = functions.map(|(id, _)| id).collect();
        Context {
            module,
            sources,
            diagnostics,
            default_sizes: [None; 3],
            optimizes: false,
            with_constructs,
        }
    }

    pub fn has_constructs(&self) -> bool {
        !self.with_constructs.is_empty()
    }

    /// Lets later passes see the constructs of a new function.
    pub fn add_function(&mut self, function: FunctionId) {
        self.with_constructs.push(function);
    }

    /// Lends `pass` the body of each function that holds constructs. Meanwhile it has none.
    pub fn each_body(&mut self, mut pass: impl FnMut(&mut Self, FunctionId, &mut Block)) {
        for function in self.with_constructs.clone() {
            if let Some(mut body) = self.module[function].body.take() {
                pass(self, function, &mut body);
                self.module[function].body = Some(body);
            }
        }
    }
}
