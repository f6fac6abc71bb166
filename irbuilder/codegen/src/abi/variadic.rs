//! The further arguments of a variadic function.
//!
//! A list has the System V layout everywhere. On a GPU the caller packs the arguments, each at its
//! own alignment as NVIDIA's `vprintf` expects, and only the list's stack cursor is used.

use hir::Type;
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Op;

use super::{INTEGER_REGISTERS, Register, VECTOR_REGISTERS, demand};
use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::{Address, Value};

const LIST_BYTES: u64 = 24;
const STACK_CURSOR: u64 = 8;
const SAVED_REGISTERS: u64 = 16;

/// One kind of register in the area where a variadic function saves them.
struct Bank {
    /// Where the list keeps the offset of the next one.
    cursor: u64,
    step: u32,
    end: u32,
}

const INTEGERS_END: u32 = 8 * INTEGER_REGISTERS as u32;
const BANKS: [Bank; 2] = [
    Bank { cursor: 0, step: 8, end: INTEGERS_END },
    Bank { cursor: 4, step: 16, end: INTEGERS_END + 16 * VECTOR_REGISTERS as u32 },
];

impl<'ctx> Generator<'_, 'ctx> {
    /// The buffer for a call on a GPU; null if it would be empty.
    pub(super) fn pack_arguments(&mut self, arguments: Vec<(&Type, Operand<'ctx>)>) -> Value<'ctx> {
        let Some(align) = arguments.iter().map(|(ty, _)| self.stack_align(ty)).max() else {
            return self.ir.pointer_type().const_zero();
        };
        let mut end = 0u64;
        let mut place = |ty: &Type| {
            let offset = end.next_multiple_of(self.hir.align_of(ty).into());
            end = offset + self.fixed_size(ty);
            offset
        };
        let offsets: Vec<_> = arguments.iter().map(|(ty, _)| place(ty)).collect();
        let buffer = self.stack_slot(end, align);
        for ((ty, operand), offset) in arguments.into_iter().zip(offsets) {
            self.write(operand, ty, self.ir.at(buffer, offset).into());
        }
        buffer.value()
    }

    pub fn start_arguments(&mut self, list: Address<'ctx>) {
        if !self.frame.function.is_some_and(|(_, function)| function.signature.is_variadic) {
            return self
                .error("`va_start` must be in the variadic function itself, outside any region");
        }
        match self.frame.further_arguments {
            Some(buffer) => drop(self.ir.store(buffer.into(), self.ir.at(list, STACK_CURSOR))),
            None => drop(self.llvm_intrinsic("va_start", &[list.value()], None)),
        }
    }

    pub fn copy_arguments(&mut self, to: Address<'ctx>, from: Address<'ctx>) {
        self.copy_bytes("memcpy", to, from, self.ir.i64(LIST_BYTES));
    }

    pub fn next_argument(&mut self, list: Address<'ctx>, ty: &Type) -> Operand<'ctx> {
        let copy = self.temporary(ty);
        match self.registers(ty, false) {
            _ if self.is_gpu() => self.take_from_memory(list, ty, 1, copy),
            Some(registers) if registers.is_empty() => {}
            Some(registers) => {
                let [saved, stacked, join] =
                    ["saved", "stacked", "join"].map(|name| self.ir.block(name));
                self.ir.branch(self.has_registers(list, &registers), saved, stacked);
                self.ir.enter(saved);
                self.take_from_registers(list, &registers, copy);
                self.ir.jump(join);
                self.ir.enter(stacked);
                self.take_from_memory(list, ty, 8, copy);
                self.ir.jump(join);
                self.ir.enter(join);
            }
            None => self.take_from_memory(list, ty, 8, copy),
        }
        self.read(ty, copy.into())
    }

    fn has_registers(&self, list: Address<'ctx>, registers: &[Register<'ctx>]) -> Value<'ctx> {
        let needed = BANKS.iter().zip(demand(registers)).filter(|(_, count)| *count > 0);
        needed.fold(self.ir.bool(true), |so_far, (bank, count)| {
            let next = self.ir.load(self.ir.int_type(32), self.ir.at(list, bank.cursor));
            let latest = self.ir.i32(bank.end - bank.step * count as u32);
            self.ir.binary(Op::And, self.ir.compare(IntPredicate::ULE, next, latest), so_far)
        })
    }

    fn take_from_registers(
        &self,
        list: Address<'ctx>,
        registers: &[Register<'ctx>],
        to: Address<'ctx>,
    ) {
        let area = self.ir.load_pointer(self.ir.at(list, SAVED_REGISTERS));
        for register in registers {
            let bank = &BANKS[usize::from(!register.is_integer())];
            let cursor = self.ir.at(list, bank.cursor);
            let next = self.ir.load(self.ir.int_type(32), cursor);
            let saved = Address::new(self.ir.step(area, self.ir.int_type(8), next, true), 8);
            self.ir.store(self.ir.load(register.ty, saved), self.ir.at(to, register.offset));
            self.ir.store(self.ir.binary(Op::Add, next, self.ir.i32(bank.step)), cursor);
        }
    }

    /// Each argument takes a multiple of `unit` bytes.
    fn take_from_memory(&mut self, list: Address<'ctx>, ty: &Type, unit: u32, to: Address<'ctx>) {
        let (byte, size, align) = (self.ir.int_type(8), self.fixed_size(ty), self.hir.align_of(ty));
        let cursor = self.ir.at(list, STACK_CURSOR);
        let mut next = self.ir.load_pointer(cursor);
        if align > unit {
            let address = self.ir.cast(Op::PtrToInt, next.into(), self.ir.int_type(64));
            let negated = self.ir.binary(Op::Sub, self.ir.i64(0), address);
            let gap = self.ir.binary(Op::And, negated, self.ir.i64(u64::from(align) - 1));
            next = self.ir.step(next, byte, gap, true);
        }
        let value = self.read(ty, Address::new(next, align).into());
        self.write(value, ty, to.into());
        let after = self.ir.step(next, byte, self.ir.i64(size.next_multiple_of(unit.into())), true);
        self.ir.store(after.into(), cursor);
    }
}
