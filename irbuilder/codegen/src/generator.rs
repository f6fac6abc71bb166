//! The state of one module's translation, and the order in which it goes.

use std::collections::VecDeque;

use hir::{FunctionId, LabelId, Referent};
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::module::{FlagBehavior, Module};
use inkwell::targets::{TargetData, TargetTriple};
use inkwell::values::PointerValue;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostics, Sources};

use crate::aliasing::TypeTags;
use crate::debug::Debugger;
use crate::functions::Frame;
use crate::intrinsics::IntrinsicNames;
use crate::ir::Ir;
use crate::symbols::Symbols;
use crate::{Options, Target};

const TRIPLE: &str = "x86_64-unknown-linux-gnu";
const DATA_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

pub(crate) struct Generator<'a, 'ctx> {
    pub hir: &'a hir::Module,
    pub sources: &'a Sources,
    pub options: &'a Options,
    /// The functions that keep to the floating-point environment.
    pub strict: FxHashSet<FunctionId>,
    pub diagnostics: &'a mut Diagnostics,
    pub debugger: Option<Debugger<'a, 'ctx>>,
    pub module: Module<'ctx>,
    pub ir: Ir<'ctx>,
    pub symbols: Symbols<'a, 'ctx>,
    /// Symbols that are declared in the LLVM module and still lack their definition.
    pub pending: VecDeque<Referent>,
    pub kept: Vec<PointerValue<'ctx>>,
    pub texts: FxHashMap<String, PointerValue<'ctx>>,
    pub labels: FxHashMap<(FunctionId, LabelId), BasicBlock<'ctx>>,
    pub type_tags: TypeTags<'ctx>,
    pub intrinsic_names: IntrinsicNames<'ctx>,
    /// The function that is being translated.
    pub frame: Frame<'a, 'ctx>,
}

impl<'a, 'ctx> Generator<'a, 'ctx> {
    pub fn new(
        context: &'ctx Context,
        hir: &'a hir::Module,
        sources: &'a Sources,
        options: &'a Options,
        strict: FxHashSet<FunctionId>,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let module = context.create_module(&hir.name);
        module.set_triple(&TargetTriple::create(TRIPLE));
        module.set_data_layout(&TargetData::create(DATA_LAYOUT).get_data_layout());
        let ir = Ir::new(context, options.math_flags());
        Generator {
            hir,
            sources,
            options,
            strict,
            diagnostics,
            debugger: None,
            module,
            ir,
            symbols: Symbols::new(hir),
            pending: VecDeque::new(),
            kept: Vec::new(),
            texts: FxHashMap::default(),
            labels: FxHashMap::default(),
            type_tags: TypeTags::default(),
            intrinsic_names: IntrinsicNames::default(),
            frame: Frame::default(),
        }
    }

    pub fn run(mut self) -> Module<'ctx> {
        self.begin_debug_info();
        self.declare_roots();
        if self.options.target == Target::Host {
            self.host_module_parts();
        }
        while let Some(referent) = self.pending.pop_front() {
            match referent {
                Referent::Variable(variable) => self.define_global(variable),
                Referent::Function(function) | Referent::Label(function, _) => {
                    self.define_function(function);
                }
            }
        }
        self.list_kept();
        self.debugger = None;
        self.module
    }

    fn host_module_parts(&mut self) {
        let large_model = self.ir.i32(2);
        self.module.add_basic_value_flag("PIC Level", FlagBehavior::Warning, large_model);
        if !self.options.is_shared {
            self.module.add_basic_value_flag("PIE Level", FlagBehavior::Warning, large_model);
        }
        if !self.hir.assembly.is_empty() {
            self.module.set_inline_assembly(&self.hir.assembly.join("\n"));
        }
        self.list_hooks("llvm.global_ctors", |function| function.constructor);
        self.list_hooks("llvm.global_dtors", |function| function.destructor);
        self.offload_entries();
    }

    pub fn is_gpu(&self) -> bool {
        self.options.target == Target::Gpu
    }

    /// Reports a fault at the statement that is being translated.
    pub fn error(&mut self, message: impl Into<String>) {
        self.diagnostics.error(self.frame.span, message);
    }
}
