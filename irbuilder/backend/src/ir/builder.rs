//! Inserts instructions into code that exists.

use inkwell::IntPredicate;
use inkwell::builder::BuilderError;
use inkwell::values::{AsValueRef, BasicValueEnum, InstructionOpcode};
use llvm_sys::{LLVMAtomicOrdering, LLVMOpcode, LLVMTypeKind, LLVMValueKind, core, debuginfo};

use super::handle::{Block, Type, Value};

/// It always stands in a block.
pub(crate) struct Builder(inkwell::builder::Builder<'static>);

fn built(result: Result<impl AsValueRef, BuilderError>) -> Value {
    Value::of(result.expect("a pass builds well-formed instructions"))
}

impl Builder {
    /// The new instructions take the source position of this one.
    pub fn before(instruction: Value) -> Builder {
        let (context, next) = (instruction.context(), instruction.as_instruction());
        let builder = context.create_builder();
        builder.position_before(&next);
        if let Some(position) = next.get_debug_location() {
            builder.set_current_debug_location(position);
        } else if let Some(function) = instruction.parent().as_function().get_subprogram() {
            // LLVM requires a position of each call in a function that has debug information.
            let (scope, not_inlined) = (function.as_mut_ptr(), std::ptr::null_mut());
            // SAFETY: the scope is a subprogram of this context, and the rest may be absent.
            unsafe {
                let position = debuginfo::LLVMDIBuilderCreateDebugLocation(
                    context.raw(),
                    0,
                    0,
                    scope,
                    not_inlined,
                );
                core::LLVMSetCurrentDebugLocation2(builder.as_mut_ptr(), position);
            }
        }
        Builder(builder)
    }

    /// Where control goes on from an instruction that does not branch, or from an `invoke`.
    pub fn after(instruction: Value) -> Builder {
        if instruction.opcode() != Some(LLVMOpcode::LLVMInvoke) {
            return Builder::before(instruction.next());
        }
        let mut rest = instruction.successors()[0].instructions();
        Builder::before(
            rest.find(|it| it.opcode() != Some(LLVMOpcode::LLVMPHI))
                .expect("a block has a terminator"),
        )
    }

    /// Adds a block to the body of a function.
    pub fn body_of(function: Value) -> Builder {
        let builder = function.context().create_builder();
        builder.position_at_end(function.append_block().0);
        Builder(builder)
    }

    pub fn block(&self) -> Block {
        Block(self.0.get_insert_block().expect("a builder stands in a block"))
    }

    /// Moves an instruction of the same function here.
    pub fn adopt(&self, instruction: Value) {
        let instruction = instruction.as_instruction();
        instruction.remove_from_basic_block();
        self.0.insert_instruction(&instruction, None);
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        self.call_as(function.value_type(), function, arguments)
    }

    pub fn call_as(&self, signature: Type, callee: Value, arguments: &[Value]) -> Value {
        let parameters = signature.parameters();
        let named = if signature.is_variadic() { parameters.len() } else { usize::MAX };
        let fits = arguments.iter().take(named).map(|it| it.ty()).eq(parameters);
        assert!(fits, "the arguments do not fit `{}`", callee.name());
        let arguments = Vec::from_iter(arguments.iter().map(|it| it.as_basic().into()));
        let signature = signature.as_any().into_function_type();
        built(self.0.build_indirect_call(signature, callee.as_pointer(), &arguments, ""))
    }

    /// In the address space that the module's data layout gives the stack.
    pub fn alloca(&self, ty: Type, count: Option<Value>, alignment: u32) -> Value {
        let slot = built(match count {
            Some(count) => self.0.build_array_alloca(ty.as_basic(), count.as_integer(), ""),
            None => self.0.build_alloca(ty.as_basic(), ""),
        });
        slot.set_alignment(alignment);
        slot
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        built(self.0.build_load(ty.as_basic(), address.as_pointer(), ""))
    }

    pub fn store(&self, value: Value, address: Value) {
        built(self.0.build_store(address.as_pointer(), value.as_basic()));
    }

    pub fn subtract(&self, left: Value, right: Value) -> Value {
        built(self.0.build_int_sub(left.as_integer(), right.as_integer(), ""))
    }

    pub fn multiply(&self, left: Value, right: Value) -> Value {
        built(self.0.build_int_mul(left.as_integer(), right.as_integer(), ""))
    }

    pub fn and(&self, left: Value, right: Value) -> Value {
        built(self.0.build_and(left.as_integer(), right.as_integer(), ""))
    }

    pub fn element(&self, ty: Type, base: Value, index: Value) -> Value {
        // SAFETY: one index steps over whole elements, so it cannot name a member that they lack.
        built(unsafe {
            self.0.build_gep(ty.as_basic(), base.as_pointer(), &[index.as_integer()], "")
        })
    }

    pub fn cast_space(&self, address: Value, pointer: Type) -> Value {
        self.cast(InstructionOpcode::AddrSpaceCast, address, pointer)
    }

    fn cast(&self, opcode: InstructionOpcode, value: Value, ty: Type) -> Value {
        built(self.0.build_cast(opcode, value.as_basic(), ty.as_basic(), ""))
    }

    pub fn fill(&self, address: Value, byte: Value, bytes: Value, alignment: u32) {
        let (byte, bytes) = (byte.as_integer(), bytes.as_integer());
        built(self.0.build_memset(address.as_pointer(), alignment, byte, bytes));
    }

    pub fn copy(&self, destination: Value, source: Value, bytes: Value, alignment: u32) {
        let (to, from) = (destination.as_pointer(), source.as_pointer());
        built(self.0.build_memcpy(to, alignment, from, alignment, bytes.as_integer()));
    }

    pub fn copy_overlapping(&self, destination: Value, source: Value, bytes: Value) {
        let (to, from) = (destination.as_pointer(), source.as_pointer());
        built(self.0.build_memmove(to, 1, from, 1, bytes.as_integer()));
    }

    /// Truncates an integer, or extends it with zeros.
    pub fn resize(&self, integer: Value, ty: Type) -> Value {
        let ty = ty.as_any().into_int_type();
        built(self.0.build_int_cast_sign_flag(integer.as_integer(), ty, false, ""))
    }

    /// Of an integer with a sign.
    pub fn to_real(&self, integer: Value, ty: Type) -> Value {
        self.cast(InstructionOpcode::SIToFP, integer, ty)
    }

    /// The same bits in another type.
    pub fn reinterpret(&self, value: Value, ty: Type) -> Value {
        use LLVMTypeKind::{LLVMIntegerTypeKind, LLVMPointerTypeKind};
        let opcode = match (value.ty().kind(), ty.kind()) {
            (LLVMPointerTypeKind, LLVMIntegerTypeKind) => InstructionOpcode::PtrToInt,
            (LLVMIntegerTypeKind, LLVMPointerTypeKind) => InstructionOpcode::IntToPtr,
            _ => InstructionOpcode::BitCast,
        };
        self.cast(opcode, value, ty)
    }

    pub fn fence(&self, ordering: LLVMAtomicOrdering, scope: u32) {
        built(self.0.build_fence(ordering.into(), false, "")).set_scope(scope);
    }

    /// Of two integers or two pointers.
    pub fn equal(&self, left: Value, right: Value) -> Value {
        built(match left.as_basic() {
            BasicValueEnum::PointerValue(left) => {
                self.0.build_int_compare(IntPredicate::EQ, left, right.as_pointer(), "")
            }
            _ => self.0.build_int_compare(
                IntPredicate::EQ,
                left.as_integer(),
                right.as_integer(),
                "",
            ),
        })
    }

    /// Of two integers without a sign.
    pub fn is_below(&self, left: Value, right: Value) -> Value {
        let (left, right) = (left.as_integer(), right.as_integer());
        built(self.0.build_int_compare(IntPredicate::ULT, left, right, ""))
    }

    /// Replaces a member of a structure.
    pub fn insert(&self, whole: Value, part: Value, index: u32) -> Value {
        let whole = whole.as_basic().into_struct_value();
        built(self.0.build_insert_value(whole, part.as_basic(), index, ""))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        built(self.0.build_select(
            condition.as_integer(),
            then.as_basic(),
            otherwise.as_basic(),
            "",
        ))
    }

    /// Inserts the instruction that computes a constant expression from operands like its own.
    pub fn expand(&self, constant: Value, operands: &[Value]) -> Option<Value> {
        use InstructionOpcode::*;
        if constant.kind() != LLVMValueKind::LLVMConstantExprValueKind {
            return None;
        }
        let types = |values: &[Value]| Vec::from_iter(values.iter().map(|it| it.ty()));
        assert_eq!(types(operands), types(&constant.operands()));
        let (first, rest) = operands.split_first()?;
        // SAFETY: it is a constant expression.
        Some(match unsafe { core::LLVMGetConstOpcode(constant.0) }.into() {
            GetElementPtr => {
                let indices = Vec::from_iter(rest.iter().map(|index| index.as_integer()));
                // SAFETY: it is a `getelementptr`, whose indices suit its own type. Those that name
                // members are plain numbers, which no caller has cause to replace.
                built(unsafe {
                    let ty = Type(core::LLVMGetGEPSourceElementType(constant.0)).as_basic();
                    self.0.build_gep(ty, first.as_pointer(), &indices, "")
                })
            }
            cast @ (PtrToInt | PtrToAddr | IntToPtr | Trunc | BitCast) => {
                self.cast(cast, *first, constant.ty())
            }
            binary @ (Add | Sub | Xor) => {
                built(self.0.build_binop(binary, first.as_basic(), rest[0].as_basic(), ""))
            }
            _ => return None,
        })
    }

    /// Inserts a copy of an instruction of another function, with these operands.
    pub fn repeat(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = instruction.as_instruction().explicit_clone();
        copy.set_debug_location(None);
        self.0.insert_instruction(&copy, None);
        let copy = Value::of(copy);
        (0..).zip(operands).for_each(|(index, &operand)| copy.set_operand(index, operand));
        copy
    }

    /// Goes on in the block of one of two other builders.
    pub fn branch(&self, condition: Value, then: &Builder, otherwise: &Builder) {
        let (then, otherwise) = (then.block().0, otherwise.block().0);
        built(self.0.build_conditional_branch(condition.as_integer(), then, otherwise));
    }

    pub fn jump(&self, to: Block) {
        built(self.0.build_unconditional_branch(to.0));
    }

    pub fn switch(&self, value: Value, cases: &[(Value, Block)], otherwise: Block) {
        let case = |(case, to): &(Value, Block)| (case.as_constant().into_int_value(), to.0);
        let cases = Vec::from_iter(cases.iter().map(case));
        built(self.0.build_switch(value.as_integer(), otherwise.0, &cases));
    }

    pub fn ret(&self, value: Value) {
        if value.ty().is_void() {
            self.ret_void();
        } else {
            built(self.0.build_return(Some(&value.as_basic())));
        }
    }

    pub fn ret_void(&self) {
        built(self.0.build_return(None));
    }

    pub fn unreachable(&self) {
        built(self.0.build_unreachable());
    }
}

impl Value {
    /// Moves this instruction and those after it to a new block, which the old one jumps to. The
    /// function has no `phi`.
    pub fn split_block(self) -> Block {
        let (old, new) = (self.block(), Builder::body_of(self.parent()));
        let moved = Vec::from_iter(old.instructions().skip_while(|&each| each != self));
        Builder::before(self).jump(new.block());
        moved.into_iter().for_each(|each| new.adopt(each));
        new.block()
    }
}
