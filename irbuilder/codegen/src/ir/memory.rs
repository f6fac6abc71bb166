//! Addresses, and the instructions that reach memory through them.

use hir::Ordering;
use inkwell::AtomicOrdering;
use inkwell::values::{AsValueRef, InstructionValue, MetadataValue, PointerValue};
use llvm_sys::{LLVMAtomicRMWBinOp, core};

use super::{Ir, Ty, Value, built, instruction};

#[derive(Clone, Copy, Debug)]
pub struct Address<'ctx> {
    pub pointer: PointerValue<'ctx>,
    /// What the pointer is known to be a multiple of.
    pub align: u32,
    pub is_volatile: bool,
    /// What the source calls the memory, for the sanitizer.
    pub description: Option<MetadataValue<'ctx>>,
}

impl<'ctx> Address<'ctx> {
    pub fn new(pointer: PointerValue<'ctx>, align: u32) -> Self {
        Address { pointer, align, is_volatile: false, description: None }
    }

    /// The address `pointer`, which lies some multiple of `step` bytes from this one.
    pub fn moved(self, pointer: PointerValue<'ctx>, step: u64) -> Self {
        let align = 1 << (u64::from(self.align) | step).trailing_zeros();
        Address { pointer, align, ..self }
    }

    pub fn value(self) -> Value<'ctx> {
        self.pointer.into()
    }
}

fn llvm_ordering(ordering: Ordering) -> AtomicOrdering {
    match ordering {
        Ordering::Relaxed => AtomicOrdering::Monotonic,
        Ordering::Acquire => AtomicOrdering::Acquire,
        Ordering::Release => AtomicOrdering::Release,
        Ordering::AcquireRelease => AtomicOrdering::AcquireRelease,
        Ordering::Sequential => AtomicOrdering::SequentiallyConsistent,
    }
}

fn describe_access(access: InstructionValue<'_>, address: Address<'_>) {
    // SAFETY: every caller passes a load, a store or an atomic operation, which have both fields.
    unsafe {
        core::LLVMSetAlignment(access.as_value_ref(), address.align);
        core::LLVMSetVolatile(access.as_value_ref(), address.is_volatile.into());
    }
}

impl<'ctx> Ir<'ctx> {
    /// Storage in the function's frame.
    pub fn slot(&self, ty: Ty<'ctx>, align: u32, name: &str) -> Address<'ctx> {
        Self::aligned_slot(built(self.slots.build_alloca(ty, name)), align)
    }

    /// Storage that grows the stack when control gets here.
    pub fn dynamic_slot(&self, bytes: Value<'ctx>, align: u32, name: &str) -> Address<'ctx> {
        let slot = self.builder.build_array_alloca(self.int_type(8), bytes.into_int_value(), name);
        Self::aligned_slot(built(slot), align)
    }

    fn aligned_slot(slot: PointerValue<'ctx>, align: u32) -> Address<'ctx> {
        // SAFETY: the pointer is an `alloca`, which has an alignment.
        unsafe { core::LLVMSetAlignment(slot.as_value_ref(), align) };
        Address::new(slot, align)
    }

    /// `pointer`, moved by `count` elements. Leaving its object is undefined if `stays_inside`.
    pub fn step(
        &self,
        pointer: PointerValue<'ctx>,
        element: Ty<'ctx>,
        count: Value<'ctx>,
        stays_inside: bool,
    ) -> PointerValue<'ctx> {
        let indices = [count.into_int_value()];
        // SAFETY: one index is valid for any sized element type.
        built(unsafe {
            if stays_inside {
                self.builder.build_in_bounds_gep(element, pointer, &indices, "")
            } else {
                self.builder.build_gep(element, pointer, &indices, "")
            }
        })
    }

    /// The part of an object that begins `offset` bytes into it.
    pub fn at(&self, base: Address<'ctx>, offset: u64) -> Address<'ctx> {
        if offset == 0 {
            return base;
        }
        base.moved(self.step(base.pointer, self.int_type(8), self.i64(offset), true), offset)
    }

    pub fn load(&self, ty: Ty<'ctx>, address: Address<'ctx>) -> Value<'ctx> {
        let value = built(self.builder.build_load(ty, address.pointer, ""));
        describe_access(instruction(value), address);
        self.describe(instruction(value), 0, address.description);
        value
    }

    pub fn load_pointer(&self, address: Address<'ctx>) -> PointerValue<'ctx> {
        self.load(self.pointer_type(), address).into_pointer_value()
    }

    pub fn store(&self, value: Value<'ctx>, address: Address<'ctx>) -> InstructionValue<'ctx> {
        let store = built(self.builder.build_store(address.pointer, value));
        describe_access(store, address);
        self.describe(store, 1, address.description);
        store
    }

    /// Stores a constant as the function begins.
    pub fn store_on_entry(&self, value: Value<'ctx>, slot: Address<'ctx>) {
        describe_access(built(self.slots.build_store(slot.pointer, value)), slot);
    }

    /// Makes a load or a store atomic.
    pub fn order(&self, access: InstructionValue<'ctx>, ordering: Ordering) {
        access.set_atomic_ordering(llvm_ordering(ordering)).expect("the ordering suits the access");
    }

    pub fn fence(&self, ordering: Ordering) {
        if ordering != Ordering::Relaxed {
            built(self.builder.build_fence(llvm_ordering(ordering), false, ""));
        }
    }

    /// Yields what the object held.
    pub fn read_modify_write(
        &self,
        op: LLVMAtomicRMWBinOp,
        address: Address<'ctx>,
        operand: Value<'ctx>,
        ordering: Ordering,
    ) -> Value<'ctx> {
        let (pointer, operand) = (address.pointer.as_value_ref(), operand.as_value_ref());
        let (builder, ordering) = (self.builder.as_mut_ptr(), llvm_ordering(ordering).into());
        // SAFETY: the builder is placed and the operands are live. inkwell's method takes no floats.
        let old = unsafe {
            Value::new(core::LLVMBuildAtomicRMW(builder, op, pointer, operand, ordering, 0))
        };
        describe_access(instruction(old), address);
        self.describe(instruction(old), 0, address.description);
        old
    }

    /// Yields a tuple of what the object held and whether it was replaced.
    pub fn compare_exchange(
        &self,
        address: Address<'ctx>,
        [expected, desired]: [Value<'ctx>; 2],
        orderings: [Ordering; 2],
        is_weak: bool,
    ) -> Value<'ctx> {
        let [success, failure] = orderings.map(|ordering| llvm_ordering(ordering).into());
        // SAFETY: the builder is placed and the operands are live. inkwell's method refuses a
        // failure ordering that is the stronger of the two, which LLVM and C allow.
        let result = unsafe {
            let exchange = core::LLVMBuildAtomicCmpXchg(
                self.builder.as_mut_ptr(),
                address.pointer.as_value_ref(),
                expected.as_value_ref(),
                desired.as_value_ref(),
                success,
                failure,
                0,
            );
            core::LLVMSetWeak(exchange, is_weak.into());
            Value::new(exchange)
        };
        describe_access(instruction(result), address);
        self.describe(instruction(result), 0, address.description);
        result
    }
}
