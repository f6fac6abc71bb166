//! The copies that data-sharing clauses ask for: made, filled, and written back.
//!
//! All the originals are located before the first copy hides a name, since the bounds of one item
//! may use another.

mod sections;

use directives::{ReductionKind, Role};
use hir::*;
use indexmap::IndexMap;

use crate::common::bytes::{clear_bytes, copy_bytes};
use crate::common::items::{LARGEST_ON_GPU_STACK, LARGEST_ON_STACK, extent};
use crate::common::spacing::Spacing;
use crate::common::{owned, rewrite};
use crate::target::lowering::Lowering;
use crate::target::lowering::recipes::Recipe;

/// One thread's share of a reduction. Its expressions are cheap to repeat.
#[derive(Clone)]
pub struct Partial {
    /// The address of the original's first element.
    pub original: Expr,
    pub copy: Expr,
    pub element: Type,
    /// An `I64`: the elements of the copy.
    pub count: Expr,
    /// If the original may have gaps.
    pub spacing: Option<Spacing>,
    pub recipe: Recipe,
    pub kind: ReductionKind,
    pub workspace: Option<Workspace>,
    /// Of the item.
    pub span: source::Span,
}

pub struct Linear {
    pub variable: VarId,
    pub start: Expr,
    pub step: Expr,
}

#[derive(Default)]
pub struct Privates {
    /// Writes the `lastprivate` and `linear` copies back.
    pub copy_out: Block,
    pub linear: Vec<Linear>,
    /// The `lastprivate(conditional:)` variables, and their originals' addresses.
    pub conditional: Vec<(VarId, Expr)>,
    pub partials: Vec<Partial>,
    /// Whether a thread that finishes early could change an original that another has yet to read.
    pub needs_barrier: bool,
}

#[derive(Default)]
struct Request {
    copies_in: bool,
    copies_out: bool,
    is_conditional: bool,
    /// Its members are allocated as the original's are.
    copies_allocation: bool,
    step: Option<Expr>,
    /// Of a descriptor's data.
    sections: Vec<Section>,
}

/// The `allocate` clauses of a construct: the allocator and the alignment of each variable.
type Allocators = IndexMap<VarId, (Option<Expr>, Option<u32>)>;

impl Partial {
    pub fn bytes(&self, module: &Module) -> Expr {
        self.count.clone() * module.size(&self.element)
    }

    /// Calls a part of the recipe for each pair of elements.
    pub fn apply(&self, module: &mut Module, part: FunctionId, to: Expr, from: Expr) -> Stmt {
        if self.count.as_int() == Some(1) {
            return module.call(part, [to, from]).eval();
        }
        let mut block = Block::new();
        let index = module.declare(&mut block, Type::I64);
        let offset = module.load(index) * module.size(&self.element);
        let call = module.call(part, [to, from].map(|array| array.offset_bytes(offset.clone())));
        block.push(Stmt::count(index, Expr::i64(0), self.count.clone(), vec![call.eval()]));
        Stmt::block(block)
    }

    pub fn reset(&self, module: &mut Module) -> Stmt {
        let (copy, original, part) =
            (self.copy.clone(), self.original.clone(), self.recipe.initialize);
        match self.spacing.as_ref().filter(|spacing| spacing.is_packed) {
            Some(spacing) => spacing.each(module, |module, [from, to]| {
                module.call(part, [copy.offset_bytes(to), original.offset_bytes(from)]).eval()
            }),
            None => self.apply(module, part, copy, original),
        }
    }

    pub fn merge(&self, module: &mut Module) -> Stmt {
        let (copy, original, part) =
            (self.copy.clone(), self.original.clone(), self.recipe.combine);
        match &self.spacing {
            Some(spacing) => spacing.each(module, |module, [to, from]| {
                module.call(part, [original.offset_bytes(to), copy.offset_bytes(from)]).eval()
            }),
            None => self.apply(module, part, original, copy),
        }
    }

    /// Moves a scalar's copy to a temporary, so that giving its address to the runtime does not
    /// keep it out of a register during the loop.
    pub fn detached(&self, module: &mut Module, block: &mut Block) -> Partial {
        if self.count.as_int() != Some(1) {
            return self.clone();
        }
        let moved = module.define(block, self.copy.clone().deref_as(self.element.clone()).load());
        Partial { copy: module.address(moved), ..self.clone() }
    }
}

impl Lowering<'_> {
    /// Takes the construct's data-sharing clauses, and declares its copies at the end of `block`.
    pub fn privatize(&mut self, block: &mut Block, construct: &mut Construct) -> Privates {
        self.privatize_in(block, construct, &[])
    }

    /// `rooms` may hold storage for each reduction, in the order of the clauses.
    pub fn privatize_in(
        &mut self,
        block: &mut Block,
        construct: &mut Construct,
        rooms: &[Option<Expr>],
    ) -> Privates {
        construct.take_items(Role::Shared);
        let mut allocators = Allocators::from_iter(construct.take(|kind| match kind {
            ClauseKind::Allocate { item, allocator, align } => {
                Some((rewrite::base_variable(&item.place)?, (allocator.clone(), *align)))
            }
            _ => None,
        }));
        for (allocator, _) in allocators.values_mut() {
            let handle = allocator.take().unwrap_or(Expr::zero(Type::U64)).convert(Type::U64);
            *allocator = Some(self.module.keep(block, handle));
        }
        let (mut privates, mut copies) = (Privates::default(), Block::new());
        for (role, item) in construct.take(|kind| match kind {
            ClauseKind::Listed(role @ (Role::Private | Role::FirstPrivate), item)
                if item.place.as_variable().is_none()
                    || !item.sections.is_empty()
                        && !matches!(item.place.ty, Type::Descriptor(_)) =>
            {
                Some((*role, item.clone()))
            }
            _ => None,
        }) {
            match self.copy_section(
                &item,
                role == Role::FirstPrivate,
                &allocators,
                [block, &mut copies],
            ) {
                Some(copied) if role == Role::FirstPrivate => {
                    block.extend(copied.fill(self.module))
                }
                Some(_) => {}
                None => {
                    _ = self
                        .diagnostics
                        .unsupported(item.span, format_args!("a private copy of `{}`", item.text))
                }
            }
        }
        for (variable, request) in requests(self.module, construct) {
            self.copy_variable(variable, request, &allocators, [block, &mut copies], &mut privates);
        }
        let reductions = construct.take(|kind| match kind {
            ClauseKind::Reduction(it) if it.kind != ReductionKind::Participant => Some(it.clone()),
            _ => None,
        });
        for (position, reduction) in reductions.iter().enumerate() {
            let room = rooms.get(position).cloned().flatten();
            match self.copy_reduced(reduction, room, &allocators, [block, &mut copies]) {
                Some(partial) => privates.partials.push(partial),
                None if self
                    .reduce_scattered(reduction, &allocators, [block, &mut copies])
                    .is_some() => {}
                None => {
                    let what = format_args!("a reduction of `{}`", reduction.item.text);
                    self.diagnostics.unsupported(reduction.item.span, what);
                }
            }
            privates.needs_barrier |= matches!(reduction.operator, Operator::Declared(_));
        }
        block.extend(copies);
        // Tasks add to a thread's copy, which has no gaps that matter.
        let copies = privates.partials.iter().map(|it| Partial { spacing: None, ..it.clone() });
        block.extend(self.open_task_reductions(&Vec::from_iter(copies), construct.span));
        privates
    }

    /// Heap memory for a copy of `variable`, unless the stack will do.
    fn storage(
        &mut self,
        block: &mut Block,
        variable: VarId,
        bytes: Expr,
        allocators: &Allocators,
    ) -> Option<Expr> {
        let most = if self.is_gpu() { LARGEST_ON_GPU_STACK } else { LARGEST_ON_STACK };
        let fits = bytes.as_int().is_some_and(|bytes| bytes <= most.into());
        let (allocator, align) = allocators.get(&variable).cloned().unwrap_or_default();
        let ty = &self.module[variable].ty;
        let natural =
            self.module.align_of(ty).max(ty.element().map_or(1, |it| self.module.align_of(it)));
        let align =
            [align, self.module[variable].align].into_iter().flatten().fold(natural, u32::max);
        // A device's allocators all stand for its ordinary memory, or a team's for what it shares.
        let needs_allocator =
            allocator.is_some() && *self.target == crate::common::context::Target::Host;
        if fits && !needs_allocator {
            self.module[variable].align = Some(align).filter(|&align| align > natural);
            return None;
        }
        Some(self.heap(block, bytes, align, allocator))
    }

    fn copy_variable(
        &mut self,
        variable: VarId,
        request: Request,
        allocators: &Allocators,
        [before, copies]: [&mut Block; 2],
        privates: &mut Privates,
    ) {
        let place = self.module.place(variable);
        let (bytes, is_aggregate) = (self.module.size(&place.ty), place.ty.is_aggregate());
        let is_written = request.copies_out || request.is_conditional;
        let is_deep = owned::is_deep(self.module, &place) || !request.sections.is_empty();
        let is_optional = self.module[variable].is_optional;
        let mimics = request.copies_allocation && !request.copies_in;
        // Even an uninitialised array has the bounds of its original.
        let reads =
            request.copies_in || mimics || is_deep && matches!(place.ty, Type::Descriptor(_));
        let is_in_memory = is_aggregate || is_optional && request.step.is_none();
        let original = (is_written || (reads && is_in_memory))
            .then(|| self.module.keep(before, place.clone().address()));
        let if_present = |address: &Expr, stmts: Block| match is_optional {
            true => vec![Stmt::when(!address.clone().is_zero(), stmts)],
            false => stmts,
        };
        let value = (request.copies_in && !is_in_memory)
            .then(|| self.module.keep(before, place.clone().load()));

        copies.push(match self.storage(before, variable, bytes.clone(), allocators) {
            Some(memory) => Stmt::bind(variable, memory),
            None => Stmt::declare(variable),
        });
        let copy = |to: Place, from: Place| match is_aggregate {
            true => copy_bytes(to.address(), from.address(), bytes.clone()),
            false => to.assign(from.load()),
        };
        match (&value, &original) {
            (Some(value), _) => copies.push(place.clone().assign(value.clone())),
            (None, Some(_))
                if mimics && !is_optional && !matches!(place.ty, Type::Descriptor(_)) => {}
            (None, Some(from)) if reads => {
                if is_optional && is_deep {
                    // The copy of an absent argument owns nothing.
                    copies.push(clear_bytes(place.clone().address(), bytes.clone()));
                }
                copies.extend(if_present(from, vec![copy(place.clone(), from.clone().deref())]))
            }
            _ => {}
        }
        if !request.sections.is_empty() {
            copies.extend(owned::narrow(self.module, &place, &request.sections));
        }
        match original.clone().filter(|_| mimics) {
            Some(mut model) => {
                if is_optional {
                    model = model.clone().is_zero().select(place.clone().address(), model);
                }
                copies.extend(owned::mimic_for_now(self.module, &place, &model.deref()));
            }
            None if is_deep => {
                copies.extend(owned::separate_for_now(self.module, &place, request.copies_in))
            }
            None => {}
        }
        if let (Some(start), Some(step)) = (value, request.step) {
            privates.linear.push(Linear { variable, start, step: self.module.keep(before, step) });
        }
        match original {
            Some(original) if request.is_conditional => {
                privates.conditional.push((variable, original))
            }
            Some(original) if is_written => {
                let stored = match is_deep {
                    true => owned::assign(self.module, &original.clone().deref(), &place),
                    false => vec![copy(original.clone().deref(), place)],
                };
                privates.copy_out.extend(if_present(&original, stored));
            }
            _ => {}
        }
        privates.needs_barrier |= reads && is_written;
    }

    /// A section's copy holds just the section. Its variable is set back from there as far as the
    /// original's is, so that the user's indices stay valid.
    pub fn copy_reduced(
        &mut self,
        reduction: &Reduction,
        room: Option<Expr>,
        allocators: &Allocators,
        [before, copies]: [&mut Block; 2],
    ) -> Option<Partial> {
        let item = &reduction.item;
        let variable = rewrite::base_variable(&item.place)?;
        let (first, count) = extent(self.module, item)?;
        let element = first.ty.clone();
        let recipe = self.recipes.get(self.module, &reduction.operator, &element)?;
        let spacing = Spacing::of(self.module, item).map(|it| it.kept(self.module, before));
        if let Some(spacing) = spacing.as_ref().filter(|_| reduction.kind != ReductionKind::Plain) {
            let reason = format!(
                "`{}` has gaps between its elements, so tasks and scans cannot reduce it",
                item.text
            );
            before.push(Stmt::when(spacing.has_gaps(), owned::fail(self.module, &reason)));
        }
        let original = self.module.keep(before, first.address());
        let count = self.module.keep(before, count);
        let bytes = count.clone() * self.module.size(&element);
        let memory = room.or_else(|| self.storage(before, variable, bytes, allocators));

        let module = &mut *self.module;
        let place = module.place(variable);
        let is_described = matches!(place.ty, Type::Descriptor(_));
        let is_whole = item.sections.is_empty() && item.place.as_variable().is_some();
        let copy = if is_whole && !is_described {
            copies.push(memory.map_or(Stmt::declare(variable), |it| Stmt::bind(variable, it)));
            module.keep(copies, place.address())
        } else {
            let memory = memory.unwrap_or_else(|| {
                let length = count.as_int().unwrap_or_default().max(1) as u64;
                let array = module.declare(before, element.clone().array(length));
                module.address(array)
            });
            let is_pointer = place.ty.is_pointer();
            let base = match place.ty {
                Type::Pointer(_) => place.clone().load(),
                Type::Descriptor(_) => owned::data(&place).load(),
                _ => place.clone().address(),
            };
            let lead = base.convert(Type::I64) - original.clone().convert(Type::I64);
            let base = module.keep(before, memory.clone().offset_bytes(lead));
            if is_pointer {
                let base = base.convert(place.ty.clone());
                copies.extend([Stmt::declare(variable), place.assign(base)]);
            } else if is_described {
                let bounds = module.keep(before, place.clone().load());
                copies.extend([Stmt::declare(variable), place.clone().assign(bounds)]);
                let lowers = item.sections.iter().map(|it| module.keep(before, it.lower.clone()));
                copies.extend(match spacing.as_ref().filter(|spacing| spacing.is_packed) {
                    Some(spacing) => {
                        spacing.describe(&place, memory.clone(), &Vec::from_iter(lowers))
                    }
                    None => vec![owned::data(&place).assign(base.convert(Type::byte_pointer()))],
                });
            } else {
                copies.push(Stmt::bind(variable, base));
            }
            memory
        };
        let partial = Partial {
            original,
            copy,
            element,
            count,
            spacing,
            recipe,
            kind: reduction.kind,
            workspace: reduction.workspace,
            span: item.span,
        };
        // A task that takes part in a reduction finds its thread's copy under way.
        if reduction.kind != ReductionKind::Participant {
            copies.push(partial.reset(module));
        }
        Some(partial)
    }
}

fn requests(module: &Module, construct: &mut Construct) -> IndexMap<VarId, Request> {
    let mut requests: IndexMap<VarId, Request> = IndexMap::new();
    construct.take(|kind| {
        let variable =
            rewrite::privatized(kind).filter(|_| !matches!(kind, ClauseKind::Reduction(_)))?;
        let request = requests.entry(variable).or_default();
        if let ClauseKind::Listed(_, item) = kind {
            request.sections = item.sections.clone();
        }
        match kind {
            ClauseKind::Listed(Role::FirstPrivate, _) => request.copies_in = true,
            ClauseKind::Listed(Role::LastPrivate, _) => request.copies_out = true,
            ClauseKind::Listed(Role::ConditionalLastPrivate, _) => request.is_conditional = true,
            ClauseKind::Linear { step, .. } => {
                (request.copies_in, request.copies_out, request.step) =
                    (true, true, Some(step.clone()));
            }
            _ => {}
        }
        Some(())
    });
    for (&variable, request) in &mut requests {
        request.copies_allocation =
            uses::copies_allocation(module, construct, &module.place(variable));
    }
    requests
}
