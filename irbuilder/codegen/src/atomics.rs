//! Atomic operations on objects of any size.
//!
//! An aligned object of 1, 2, 4 or 8 bytes gets instructions. Any other goes through libatomic's
//! generic functions, which the devices' runtime also has. Both work on copies of the object's
//! bytes in stack slots, which the optimiser turns into registers.

use hir::{
    Atomic, AtomicOp, BinaryOp, BitField, Expr, ExprKind, Ordering, Place, PlaceKind, Type, VarId,
    uses,
};
use inkwell::IntPredicate;
use llvm_sys::LLVMAtomicRMWBinOp::{self, *};

use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::{Address, Ty, Value, instruction};
use crate::place::unit_bytes;

/// The bytes that are accessed as one, and the value that they hold.
#[derive(Clone, Copy)]
struct Cell<'t, 'ctx> {
    address: Address<'ctx>,
    bytes: u64,
    /// The type in which instructions can move it.
    word: Option<Ty<'ctx>>,
    ty: &'t Type,
    /// Where a bit-field lies among the bytes.
    bits: Option<BitField>,
}

/// The part of an ordering that applies to a load.
fn for_load(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Acquire,
        other => other,
    }
}

fn for_store(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Acquire => Ordering::Relaxed,
        Ordering::AcquireRelease => Ordering::Release,
        other => other,
    }
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn atomic(&mut self, atomic: &Atomic) -> Operand<'ctx> {
        let (cell, ordering) = (self.cell(&atomic.place), atomic.ordering);
        match &atomic.operation {
            AtomicOp::Load => {
                let copy = self.load_cell(cell, for_load(ordering));
                self.decode(cell, copy)
            }
            AtomicOp::Store(value) => {
                let value = self.evaluate(value);
                if cell.bits.is_some() {
                    self.retry(cell, ordering, |_, _| value);
                } else {
                    let copy = self.copy_of(value, cell.ty);
                    self.store_cell(cell, copy, for_store(ordering));
                }
                Operand::Nothing
            }
            AtomicOp::Update { old, new } => self.update(cell, *old, new, ordering),
            AtomicOp::CompareExchange { expected, desired, failure, is_weak } => {
                let expected = self.locate(expected);
                let desired = self.evaluate(desired);
                let guess = self.read(cell.ty, expected);
                let [guess, desired] = [guess, desired].map(|value| self.copy_of(value, cell.ty));
                if cell.bits.is_some() {
                    self.diagnostics
                        .unsupported(self.frame.span, "comparing and exchanging a bit-field");
                }
                let stored = self.exchange_cell(
                    cell,
                    [guess, desired],
                    [ordering, for_load(*failure)],
                    *is_weak,
                );
                let [failed, join] = ["failed", "join"].map(|name| self.ir.block(name));
                self.ir.branch(stored, join, failed);
                self.ir.enter(failed);
                self.write(Operand::Memory(guess), cell.ty, expected);
                self.ir.jump(join);
                self.ir.enter(join);
                Operand::Scalar(stored)
            }
        }
    }

    fn cell<'t>(&mut self, place: &'t Place) -> Cell<'t, 'ctx> {
        let ty = &place.ty;
        let field = match &place.kind {
            PlaceKind::Field(base, position) => match base.ty {
                Type::Record(record) => Some((base, &self.hir[record].fields[*position as usize])),
                _ => None,
            },
            _ => None,
        };
        let (address, bytes, bits, align) = match field {
            Some((base, &hir::Field { offset, bits: Some(bits), .. })) => {
                // All the fields that share a word must go through the same word.
                let record = self.locate(base).address;
                let word = u64::from(record.align.min(self.hir.align_of(&base.ty)).min(8));
                let (start, skipped) = (offset - offset % word, offset % word);
                let bytes = (skipped + unit_bytes(bits)).next_multiple_of(word);
                let bits = BitField { start: bits.start + 8 * skipped as u8, ..bits };
                (self.ir.at(record, start), bytes, Some(bits), word as u32)
            }
            // The type decides, so that every access to an object chooses alike.
            _ => (self.locate(place).address, self.fixed_size(ty), None, self.hir.align_of(ty)),
        };
        let is_native =
            matches!(bytes, 1 | 2 | 4 | 8) && u64::from(align.min(address.align)) >= bytes;
        let word = if ty.is_pointer() {
            self.ir.pointer_type()
        } else {
            self.ir.int_type(8 * bytes.min(8))
        };
        Cell { address, bytes, word: is_native.then_some(word), ty, bits }
    }

    fn cell_copy(&self, cell: Cell<'_, 'ctx>) -> Address<'ctx> {
        self.stack_slot(cell.bytes, self.hir.align_of(cell.ty).max(8))
    }

    /// The value in a copy of a cell.
    fn decode(&mut self, cell: Cell<'_, 'ctx>, copy: Address<'ctx>) -> Operand<'ctx> {
        let Some(bits) = cell.bits else { return self.read(cell.ty, copy.into()) };
        let unit = self.ir.load(self.ir.int_type(8 * cell.bytes), copy);
        Operand::Scalar(self.extract_bits(unit, bits, cell.ty))
    }

    /// Puts a value in a copy of a cell, and leaves its other bits.
    fn encode(&mut self, cell: Cell<'_, 'ctx>, value: Operand<'ctx>, copy: Address<'ctx>) {
        let Some(bits) = cell.bits else { return self.write(value, cell.ty, copy.into()) };
        let unit = self.ir.load(self.ir.int_type(8 * cell.bytes), copy);
        self.ir.store(self.insert_bits(unit, bits, self.scalar_of(value, cell.ty)), copy);
    }

    /// Calls a generic function of libatomic.
    fn call_generic(
        &mut self,
        function: hir::rt::Prototype,
        cell: Cell<'_, 'ctx>,
        copies: &[Address<'ctx>],
        orderings: &[Ordering],
    ) -> Option<Value<'ctx>> {
        let mut arguments = vec![self.ir.i64(cell.bytes), cell.address.value()];
        arguments.extend(copies.iter().map(|copy| copy.value()));
        arguments.extend(orderings.iter().map(|ordering| {
            self.ir.i32(match ordering {
                Ordering::Relaxed => 0,
                Ordering::Acquire => 2,
                Ordering::Release => 3,
                Ordering::AcquireRelease => 4,
                Ordering::Sequential => 5,
            })
        }));
        let result = self.call_library(function, &arguments);
        if let Some(call) = self.ir.current().get_last_instruction() {
            self.ir.describe(call, 1, cell.address.description);
        }
        result
    }

    fn load_cell(&mut self, cell: Cell<'_, 'ctx>, ordering: Ordering) -> Address<'ctx> {
        let copy = self.cell_copy(cell);
        if let Some(word) = cell.word {
            let value = self.ir.load(word, cell.address);
            self.ir.order(instruction(value), ordering);
            self.ir.store(value, copy);
        } else {
            self.call_generic(*hir::rt::__atomic_load, cell, &[copy], &[ordering]);
        }
        copy
    }

    fn store_cell(&mut self, cell: Cell<'_, 'ctx>, copy: Address<'ctx>, ordering: Ordering) {
        if let Some(word) = cell.word {
            self.ir.order(self.ir.store(self.ir.load(word, copy), cell.address), ordering);
        } else {
            self.call_generic(*hir::rt::__atomic_store, cell, &[copy], &[ordering]);
        }
    }

    /// Yields whether it stored. The first copy ends with what the cell held.
    fn exchange_cell(
        &mut self,
        cell: Cell<'_, 'ctx>,
        copies: [Address<'ctx>; 2],
        orderings: [Ordering; 2],
        is_weak: bool,
    ) -> Value<'ctx> {
        let Some(word) = cell.word else {
            let stored =
                self.call_generic(*hir::rt::__atomic_compare_exchange, cell, &copies, &orderings);
            return self.scalar_of(stored.into(), &Type::Bool);
        };
        let words = copies.map(|copy| self.ir.load(word, copy));
        let result = self.ir.compare_exchange(cell.address, words, orderings, is_weak);
        self.ir.store(self.ir.member(result, 0), copies[0]);
        self.ir.member(result, 1)
    }

    fn update(
        &mut self,
        cell: Cell<'_, 'ctx>,
        old: VarId,
        new: &Expr,
        ordering: Ordering,
    ) -> Operand<'ctx> {
        if cell.word.is_some()
            && cell.bits.is_none()
            && let Some((op, operand)) = self.single_instruction(old, new)
        {
            let operand = self.scalar(operand);
            return Operand::Scalar(self.ir.read_modify_write(op, cell.address, operand, ordering));
        }
        self.retry(cell, ordering, |this, held| {
            this.scope(|this| {
                let slot = this.introduce_slot(old);
                this.write(held, cell.ty, slot.into());
                // Atomic arithmetic wraps, as the instructions for it do.
                let wraps = std::mem::replace(&mut this.frame.signed_overflow_wraps, true);
                let value = this.evaluate(new);
                this.frame.signed_overflow_wraps = wraps;
                match value {
                    Operand::Memory(_) => Operand::Memory(this.copy_of(value, cell.ty)),
                    scalar => scalar,
                }
            })
        })
    }

    /// The instruction that computes `new` from `old`, and its other operand.
    fn single_instruction<'e>(
        &self,
        old: VarId,
        new: &'e Expr,
    ) -> Option<(LLVMAtomicRMWBinOp, &'e Expr)> {
        let is_independent = |expr| !uses::free_variables_of(self.hir, expr).contains_key(&old);
        let is_float = matches!(new.ty, Type::Float(_));
        if !is_float && !matches!(new.ty, Type::Int { .. } | Type::Pointer(_)) {
            return None;
        }
        if is_independent(new) {
            return Some((LLVMAtomicRMWBinOpXchg, new));
        }
        let ExprKind::Binary(op, operands) = &new.kind else { return None };
        let operand = match &**operands {
            [left, right] if left.as_variable() == Some(old) => right,
            [left, right] if right.as_variable() == Some(old) && *op != BinaryOp::Subtract => left,
            _ => return None,
        };
        let op = match (op, new.ty.is_signed()) {
            (BinaryOp::Add, _) if is_float => LLVMAtomicRMWBinOpFAdd,
            (BinaryOp::Subtract, _) if is_float => LLVMAtomicRMWBinOpFSub,
            _ if !matches!(new.ty, Type::Int { .. }) => return None,
            (BinaryOp::Add, _) => LLVMAtomicRMWBinOpAdd,
            (BinaryOp::Subtract, _) => LLVMAtomicRMWBinOpSub,
            (BinaryOp::And, _) => LLVMAtomicRMWBinOpAnd,
            (BinaryOp::Or, _) => LLVMAtomicRMWBinOpOr,
            (BinaryOp::Xor, _) => LLVMAtomicRMWBinOpXor,
            (BinaryOp::Min, true) => LLVMAtomicRMWBinOpMin,
            (BinaryOp::Min, false) => LLVMAtomicRMWBinOpUMin,
            (BinaryOp::Max, true) => LLVMAtomicRMWBinOpMax,
            (BinaryOp::Max, false) => LLVMAtomicRMWBinOpUMax,
            _ => return None,
        };
        is_independent(operand).then_some((op, operand))
    }

    /// Replaces a cell's value with `compute` of it, trying until no other thread comes between.
    /// Yields the value that was replaced.
    fn retry(
        &mut self,
        cell: Cell<'_, 'ctx>,
        ordering: Ordering,
        compute: impl FnOnce(&mut Self, Operand<'ctx>) -> Operand<'ctx>,
    ) -> Operand<'ctx> {
        let (held, desired) = (self.load_cell(cell, Ordering::Relaxed), self.cell_copy(cell));
        let [attempt, done] = ["attempt", "done"].map(|name| self.ir.block(name));
        self.ir.jump(attempt);
        self.ir.enter_target(attempt);
        self.copy_bytes("memcpy", desired, held, self.ir.i64(cell.bytes));
        let old = self.decode(cell, held);
        let new = compute(self, old);
        self.encode(cell, new, desired);
        // Most updates of a minimum or a maximum change nothing, and need not own the cache line.
        if let Some(word) =
            cell.word.filter(|_| ordering == Ordering::Relaxed && !cell.address.is_volatile)
        {
            let [before, after] = [held, desired].map(|copy| self.ir.load(word, copy));
            self.ir.branch_if(self.ir.compare(IntPredicate::EQ, before, after), done);
        }
        let stored = self.exchange_cell(cell, [held, desired], [ordering, Ordering::Relaxed], true);
        self.ir.branch(stored, done, attempt);
        self.ir.enter(done);
        old
    }
}
