//! Scopes: where each variable's storage is, and what must happen on the way out of a block.

use std::rc::Rc;

use hir::{Block, LabelId, Stmt, Type, VarId};
use rustc_hash::FxHashMap;

use crate::generator::Generator;
use crate::ir::{Address, Value};
use crate::outline::Reach;

#[derive(Default)]
pub struct Scopes<'ctx> {
    storage: FxHashMap<VarId, Storage<'ctx>>,
    /// All that the open blocks have declared and deferred, oldest first.
    entries: Vec<Entry<'ctx>>,
    /// How many blocks are open.
    pub nesting: usize,
}

#[derive(Clone, Copy)]
pub enum Storage<'ctx> {
    At(Address<'ctx>),
    /// Where a slot points. The slot lets a jump pass the statement that computes the address.
    Behind {
        slot: Address<'ctx>,
        align: u32,
        /// It is a kernel's data, which all the threads of the launch share.
        is_given: bool,
    },
}

enum Entry<'ctx> {
    /// A declaration, with the storage that it hides.
    Declared(VarId, Option<Storage<'ctx>>),
    Cleanup(Cleanup<'ctx>, Reach),
}

#[derive(Clone)]
enum Cleanup<'ctx> {
    Run(Rc<Block>),
    EndLifetime(Address<'ctx>),
    /// The slot holds the stack pointer from before an array of variable length.
    RestoreStack(Address<'ctx>),
}

impl<'ctx> Scopes<'ctx> {
    pub fn depth(&self) -> usize {
        self.entries.len()
    }

    pub fn storage(&self, variable: VarId) -> Option<Storage<'ctx>> {
        self.storage.get(&variable).copied()
    }

    /// Whether the variable's storage may be the running thread's own, which all its iterations share.
    pub fn is_own(&self, variable: VarId) -> bool {
        !matches!(self.storage(variable), None | Some(Storage::Behind { is_given: true, .. }))
    }

    /// Puts a declaration into effect, or takes it out: the entry keeps the other meaning.
    fn toggle(&mut self, entry: &mut Entry<'ctx>) {
        if let Entry::Declared(variable, other) = entry {
            *other = match *other {
                Some(storage) => self.storage.insert(*variable, storage),
                None => self.storage.remove(variable),
            };
        }
    }

    fn push(&mut self, mut entry: Entry<'ctx>) {
        self.toggle(&mut entry);
        self.entries.push(entry);
    }

    fn pop_above(&mut self, depth: usize) -> Option<Entry<'ctx>> {
        if self.entries.len() <= depth {
            return None;
        }
        let mut entry = self.entries.pop()?;
        self.toggle(&mut entry);
        Some(entry)
    }

    /// The depth that is left after leaving every scope that `is_left` picks among those that
    /// need a cleanup.
    fn depth_outside(&self, is_left: impl Fn(&Cleanup<'ctx>, Reach) -> bool) -> usize {
        let first_left = self.entries.iter().position(
            |entry| matches!(entry, Entry::Cleanup(cleanup, reach) if is_left(cleanup, *reach)),
        );
        first_left.unwrap_or(self.entries.len())
    }
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn scope<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let depth = self.frame.scopes.depth();
        self.frame.scopes.nesting += 1;
        let result = hir::visit::with_stack(|| inside(self));
        while let Some(entry) = self.frame.scopes.pop_above(depth) {
            self.clean_up(&entry);
        }
        self.frame.scopes.nesting -= 1;
        self.close_debug_scopes();
        result
    }

    /// Runs the cleanups for a jump out to `depth`. The scopes stay open for the code that follows.
    pub fn unwind(&mut self, depth: usize) {
        let depth = depth.max(self.frame.scopes.depth_outside(|_, _| true));
        let mut left = Vec::new();
        while let Some(entry) = self.frame.scopes.pop_above(depth) {
            self.clean_up(&entry);
            left.push(entry);
        }
        left.into_iter().rev().for_each(|entry| self.frame.scopes.push(entry));
    }

    pub fn unwind_to_label(&mut self, label: LabelId) {
        let outline = &self.frame.outline;
        self.unwind(self.frame.scopes.depth_outside(|_, reach| !outline.is_inside(label, reach)));
    }

    /// Whether a jump to `label` has more to do than end lifetimes, which may be left undone.
    pub fn must_unwind_to(&self, label: LabelId) -> bool {
        let (outline, scopes) = (&self.frame.outline, &self.frame.scopes);
        let depth = scopes.depth_outside(|cleanup, reach| {
            !matches!(cleanup, Cleanup::EndLifetime(_)) && !outline.is_inside(label, reach)
        });
        depth < scopes.depth()
    }

    fn clean_up(&mut self, entry: &Entry<'ctx>) {
        match entry {
            Entry::Cleanup(cleanup, _) if !self.ir.is_dead() => match cleanup {
                Cleanup::Run(block) => self.deferred(block),
                Cleanup::EndLifetime(slot) => self.mark_lifetime("lifetime.end", *slot),
                Cleanup::RestoreStack(slot) => {
                    let saved = self.ir.load_pointer(*slot);
                    self.llvm_intrinsic("stackrestore", &[saved.into()], None);
                }
            },
            _ => {}
        }
    }

    fn deferred(&mut self, block: &Block) {
        let span = self.frame.span;
        self.block(block);
        self.move_to(span);
    }

    pub fn defer(&mut self, stmt: &Stmt, block: &Block) {
        self.on_exit(stmt, Cleanup::Run(Rc::new(block.clone())));
    }

    fn on_exit(&mut self, stmt: &Stmt, cleanup: Cleanup<'ctx>) {
        let reach = self.frame.outline.reach(stmt);
        self.frame.scopes.push(Entry::Cleanup(cleanup, reach));
    }

    pub fn introduce(&mut self, variable: VarId, storage: Storage<'ctx>) {
        self.frame.scopes.push(Entry::Declared(variable, Some(storage)));
    }

    /// Gives a variable of fixed size a slot for the rest of the scope.
    pub fn introduce_slot(&mut self, variable: VarId) -> Address<'ctx> {
        let hir::Variable { name, ty, .. } = &self.hir[variable];
        let slot = self.ir.slot(self.memory_type(ty), self.storage_align(variable), name);
        self.introduce(variable, Storage::At(slot));
        slot
    }

    pub fn declare(&mut self, stmt: &Stmt, variable: VarId) {
        self.give_storage(stmt, variable);
        let declared = &self.hir[variable];
        if let Some(byte) = self.options.initial_byte.filter(|_| !declared.name.is_empty()) {
            let start = self.scalar(&self.hir.address(variable));
            let (byte, bytes) =
                (self.scalar(&hir::Expr::int(byte, Type::U8)), self.size(&declared.ty));
            self.fill_bytes(Address::new(start.into_pointer_value(), 1), byte, bytes);
        }
    }

    fn give_storage(&mut self, stmt: &Stmt, variable: VarId) {
        let ty = &self.hir[variable].ty;
        let reach = self.frame.outline.reach(stmt);
        if self.hir.size_of(ty).is_none() {
            return self.declare_variable_length(stmt, variable, reach);
        }
        let slot = self.introduce_slot(variable);
        self.describe_variable(variable, None);
        // The sanitizer checks that no mapping outlasts a variable of the host's.
        let is_watched =
            self.options.describes_accesses && self.options.target == crate::Target::Host;
        if !(self.options.optimize || is_watched) || reach.is_bypassed {
            return;
        }
        // An allocatable's descriptor is too small to be worth sharing a slot, and there may be thousands.
        let is_small = matches!(ty, Type::Descriptor(it) if it.owns_data);
        if is_small && !is_watched && self.frame.loops.is_empty() {
            return;
        }
        if ty.is_aggregate() || self.frame.outline.is_addressed(variable) {
            self.mark_lifetime("lifetime.start", slot);
            self.on_exit(stmt, Cleanup::EndLifetime(slot));
        } else if self.options.optimize && !self.frame.loops.is_empty() {
            // Otherwise a value that is set on only some paths would be carried round the loop.
            self.ir.store(self.ir.undefined(self.memory_type(ty)), slot);
        }
    }

    fn declare_variable_length(&mut self, stmt: &Stmt, variable: VarId, reach: Reach) {
        // What `Alloca` yields must outlast the block.
        if !reach.holds_alloca {
            let pointer = self.ir.pointer_type();
            let slot = self.ir.slot(pointer, 8, "stack");
            if let Some(saved) = self.llvm_intrinsic("stacksave", &[], Some(pointer)) {
                self.ir.store(saved, slot);
            }
            self.on_exit(stmt, Cleanup::RestoreStack(slot));
        }
        let bytes = self.size(&self.hir[variable].ty);
        let array = self.ir.dynamic_slot(bytes, self.storage_align(variable), "");
        self.bind_to(variable, array.value(), false);
    }

    pub fn bind(&mut self, variable: VarId, address: &hir::Expr) {
        let kernel = self.frame.function.map(|it| it.1).filter(|it| it.kernel.is_some());
        let is_given =
            kernel.zip(address.as_variable()).is_some_and(|(it, at)| it.parameters.contains(&at));
        let address = self.scalar(address);
        self.bind_to(variable, address, is_given);
    }

    fn bind_to(&mut self, variable: VarId, address: Value<'ctx>, is_given: bool) {
        let hir::Variable { name, ty, .. } = &self.hir[variable];
        let slot = self.ir.slot(self.ir.pointer_type(), 8, name);
        // A constant address holds even where a jump has passed the binding.
        match address.into_pointer_value().is_const() {
            true => self.ir.store_on_entry(address, slot),
            false => drop(self.ir.store(address, slot)),
        }
        self.introduce(variable, Storage::Behind { slot, align: self.hir.align_of(ty), is_given });
        self.describe_variable(variable, None);
    }

    pub fn variable_address(&mut self, variable: VarId) -> Address<'ctx> {
        match self.frame.scopes.storage(variable) {
            Some(Storage::At(address)) => address,
            Some(Storage::Behind { slot, align, .. }) => {
                Address::new(self.ir.load_pointer(slot), align)
            }
            None if self.hir[variable].global.is_some() => self.global_address(variable),
            // Verified hir declares it, so that was in an operand that can never be evaluated.
            None => self.temporary(&self.hir[variable].ty),
        }
    }

    pub fn variable_value(&mut self, variable: VarId) -> Value<'ctx> {
        let address = self.variable_address(variable);
        self.load(&self.hir[variable].ty, address.into())
    }

    pub fn set_variable(&mut self, variable: VarId, value: Value<'ctx>) {
        let address = self.variable_address(variable);
        self.store(value, &self.hir[variable].ty, address.into());
    }

    /// Storage that lasts as long as the function.
    pub fn stack_slot(&self, bytes: u64, align: u32) -> Address<'ctx> {
        self.ir.slot(self.ir.bytes_type(bytes), align, "")
    }

    /// Storage that lasts until the end of the statement.
    pub fn temporary(&mut self, ty: &Type) -> Address<'ctx> {
        // Arguments in memory are aligned to 8, and can then be passed with no further copy.
        let slot = self.ir.slot(self.memory_type(ty), self.hir.align_of(ty).max(8), "");
        if self.options.optimize && self.fixed_size(ty) > 16 {
            self.mark_lifetime("lifetime.start", slot);
            self.frame.temporaries.push(slot);
        }
        slot
    }

    /// Ends the temporaries that `inside` makes.
    pub fn with_temporaries(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.frame.temporaries.len();
        inside(self);
        for slot in self.frame.temporaries.split_off(outer) {
            self.mark_lifetime("lifetime.end", slot);
        }
    }

    fn mark_lifetime(&mut self, marker: &'static str, slot: Address<'ctx>) {
        if !self.ir.is_dead() {
            self.llvm_intrinsic(marker, &[slot.value()], None);
        }
    }
}
