//! The data clauses of a compute construct: the launch's entries, and the kernel's parameters.

use abi::map::MapFlags;
use hir::uses::{Usage, Uses};
use hir::{Block, Construct, Expr, MapEntry, Module, Stmt, Type, VarId, Variable};
use mapping::{Capture, Passing};
use source::Span;

use crate::common::bytes::copy_bytes;
use crate::common::context::Context;
use crate::common::owned;
use crate::common::pinned::is_pinned;
use crate::common::pointees::Pointees;
use crate::once::data::entries::realize;
use crate::once::data::{explain, words};

#[derive(Default)]
pub struct RegionPlan {
    /// Host statements that come before the launch, in its scope.
    pub setup: Block,
    /// More may be appended.
    pub entries: Vec<MapEntry>,
    /// One pointer or `U64` for each `TARGET_PARAM` entry, in order.
    pub parameters: Vec<VarId>,
    /// Kernel statements that give each free variable of the body its meaning on the device.
    pub prologue: Block,
    /// The variables of which each thread that runs the prologue has a copy of its own, with the
    /// host's value or, if they are `private`, with none.
    pub by_value: Vec<VarId>,
    /// Privatises variables for the host's version of the body.
    pub host_prologue: Block,
}

/// Takes `map`, `defaultmap`, `private`, `firstprivate`, `is_device_ptr` and `has_device_addr`.
pub fn plan_region(
    cx: &mut Context,
    construct: &mut Construct,
    body: &[Stmt],
    uses: &Uses,
) -> RegionPlan {
    let is_implied = construct.has_flag(directives::Flag::InPlace);
    let planned = mapping::plan_compute(cx.module, cx.diagnostics, construct, body, uses);
    explain::record_plan(cx.module, construct, &planned.plan);
    explain::record_captures(cx.module, construct, &planned.captures);
    let (setup, mut entries) = realize(cx, planned.plan);
    if is_implied {
        let mut pointees = Pointees::of(cx.module, body);
        let variables = planned.captures.iter().map(|it| it.variable);
        entries.extend(variables.filter_map(|it| pointees.entry(cx, it, construct.span)));
    }
    let plan = RegionPlan { setup, entries, ..RegionPlan::default() };
    let mut builder = Builder { module: cx.module, plan, parameters: vec![], span: construct.span };
    for capture in &planned.captures {
        builder.pass(capture);
        builder.privatize_on_host(capture);
    }
    builder.parameters.sort_by_key(|&(entry, _)| entry);
    let parameters = builder.parameters.into_iter().map(|(_, parameter)| parameter).collect();
    RegionPlan { parameters, ..builder.plan }
}

struct Builder<'a> {
    module: &'a mut Module,
    plan: RegionPlan,
    /// Each with the index of its entry.
    parameters: Vec<(usize, VarId)>,
    span: Span,
}

impl Builder<'_> {
    fn pass(&mut self, capture: &Capture) {
        let variable = capture.variable;
        match (capture.passing, capture.entry) {
            (Passing::Translated, Some(entry)) => self.pass_pointer(variable, entry),
            (Passing::Described, Some(entry)) => self.pass_descriptor(variable, entry),
            (_, Some(entry)) => self.pass_address(variable, entry),
            (Passing::FirstPrivate, None) => self.pass_copy(variable),
            (Passing::DeviceAddress, None) => {
                let entry = self.literal(variable, self.module.address(variable));
                self.pass_address(variable, entry);
            }
            (Passing::Private, None) => {
                self.plan.prologue.push(Stmt::declare(variable));
                self.plan.by_value.push(variable);
            }
            (_, None) => {}
        }
    }

    fn pass_copy(&mut self, variable: VarId) {
        let Variable { ty, is_optional, .. } = self.module[variable].clone();
        if ty.is_pointer() && !is_optional {
            let entry = self.literal(variable, self.module.load(variable));
            return self.pass_pointer(variable, entry);
        }
        if let Some(count) = words::count(self.module, &ty).filter(|_| !is_optional) {
            return self.pass_words(variable, count);
        }
        let (address, mut size) = (self.module.address(variable), self.module.size(&ty));
        if is_optional {
            size = address.clone().is_zero().select(Expr::i64(0), size);
        }
        let entry = self.add_entry(variable, address, size, MapFlags::PRIVATE | MapFlags::TO);
        self.pass_address(variable, entry);
    }

    fn pass_words(&mut self, variable: VarId, count: u64) {
        let mut parameters = Vec::new();
        for word in words::pack(self.module, &mut self.plan.setup, variable, count) {
            let entry = self.literal(variable, word);
            parameters.push(self.parameter(entry, Type::U64));
        }
        words::unpack(self.module, &mut self.plan.prologue, variable, &parameters);
        self.plan.by_value.push(variable);
    }

    fn pass_descriptor(&mut self, variable: VarId, entry: usize) {
        let bytes = self.module.size_of(&self.module[variable].ty).unwrap_or(0);
        self.pass_words(variable, bytes / words::WORD_BYTES);
        let data = self.parameter(entry, Type::byte_pointer());
        self.plan
            .prologue
            .push(owned::data(&self.module.place(variable)).assign(self.module.load(data)));
    }

    /// A local pointer is itself the parameter, which keeps its name and its `restrict`.
    fn pass_pointer(&mut self, variable: VarId, entry: usize) {
        let declared = &self.module[variable];
        if declared.global.is_none() && declared.ty.length_variables().next().is_none() {
            self.parameters.push((entry, variable));
        } else {
            let parameter = self.parameter(entry, Type::byte_pointer());
            let value = self.module.load(parameter).convert(self.module[variable].ty.clone());
            let assignment = self.module.place(variable).assign(value);
            self.plan.prologue.extend([Stmt::declare(variable), assignment]);
        }
        self.plan.by_value.push(variable);
    }

    fn pass_address(&mut self, variable: VarId, entry: usize) {
        let parameter = self.parameter(entry, Type::byte_pointer());
        self.plan.prologue.push(Stmt::bind(variable, self.module.load(parameter)));
    }

    fn parameter(&mut self, entry: usize, ty: Type) -> VarId {
        let parameter = self.module.temporary(ty);
        self.parameters.push((entry, parameter));
        parameter
    }

    fn literal(&mut self, variable: VarId, word: Expr) -> usize {
        self.add_entry(variable, word, Expr::i64(8), MapFlags::LITERAL)
    }

    fn add_entry(&mut self, variable: VarId, base: Expr, size: Expr, flags: MapFlags) -> usize {
        self.plan.entries.push(MapEntry {
            begin: base.clone(),
            base,
            size,
            flags: flags | MapFlags::TARGET_PARAM,
            mapper: None,
            returned: None,
            text: self.module[variable].name.clone(),
            span: self.span,
        });
        self.plan.entries.len() - 1
    }

    fn privatize_on_host(&mut self, capture: &Capture) {
        let is_private = |entry: usize| self.plan.entries[entry].flags.contains(MapFlags::PRIVATE);
        let is_copy = capture.entry.is_some_and(is_private);
        let (variable, block) = (capture.variable, &mut self.plan.host_prologue);
        match capture.passing {
            Passing::Private => block.push(Stmt::declare(variable)),
            Passing::Described if is_copy => {
                block.extend(owned::shadow(self.module, variable, true))
            }
            // The body constructs its own copy.
            Passing::FirstPrivate if is_pinned(self.module, &self.module[variable].ty) => {}
            // A copy that nothing changes cannot be told from the original.
            Passing::FirstPrivate | Passing::Translated if capture.usage != Usage::READ => {
                let original = self.module.keep(block, self.module.address(variable));
                let (own, bytes) =
                    (self.module.address(variable), self.module.size(&self.module[variable].ty));
                let copy = copy_bytes(own.clone(), original.clone(), bytes);
                block.push(Stmt::declare(variable));
                if self.module[variable].is_optional {
                    block.push(Stmt::when(!original.clone().is_zero(), vec![copy]));
                    block.push(Stmt::bind(
                        variable,
                        original.clone().is_zero().select(original, own),
                    ));
                } else {
                    block.push(copy);
                }
            }
            _ => {}
        }
    }
}
