//! What all values have: a name, operands and users. And constants.

use llvm_sys::{LLVMValueKind, core};

use super::handle::{Type, Value};
use super::raw;

impl Value {
    pub fn is_constant(self) -> bool {
        // SAFETY: this tests the class of any live value.
        unsafe { core::LLVMIsConstant(self.0) != 0 }
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: every value has a name, perhaps empty, which is copied before it can change.
        unsafe { raw::text(core::LLVMGetValueName2(self.0, &mut length), length) }
    }

    /// The name without the number that keeps it apart from its like.
    pub fn stem(self) -> String {
        self.name().trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned()
    }

    pub fn set_name(self, name: &str) {
        assert!(!self.ty().is_void(), "only what has a value can have a name");
        // SAFETY: LLVM copies that many bytes.
        unsafe { core::LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// Only an instruction or a constant has any.
    pub(super) fn operand_count(self) -> u32 {
        if !self.is_instruction() && !self.is_constant() {
            return 0;
        }
        // SAFETY: both are what LLVM calls users.
        unsafe { core::LLVMGetNumOperands(self.0) as u32 }
    }

    pub fn operands(self) -> Vec<Value> {
        // SAFETY: each index is below the count.
        let operand = |index| Value::present(unsafe { core::LLVMGetOperand(self.0, index) });
        (0..self.operand_count()).filter_map(operand).collect()
    }

    pub fn operand(self, index: u32) -> Value {
        // SAFETY: the index is below the count.
        let operand = || Value::present(unsafe { core::LLVMGetOperand(self.0, index) });
        let found = (index < self.operand_count()).then(operand).flatten();
        found.unwrap_or_else(|| panic!("this {:?} has no operand {index}", self.kind()))
    }

    /// Of an instruction.
    pub fn set_operand(self, index: u32, operand: Value) {
        let exists = self.as_instruction().set_operand(index, operand.as_basic());
        assert!(exists, "this instruction has no operand {index}");
    }

    /// Each user appears once.
    pub fn users(self) -> Vec<Value> {
        let (mut users, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        // SAFETY: the list ends in null, each use has a user, and nothing changes during the walk.
        unsafe {
            let mut each = core::LLVMGetFirstUse(self.0);
            while !each.is_null() {
                let user = Value(core::LLVMGetUser(each));
                users.extend(seen.insert(user).then_some(user));
                each = core::LLVMGetNextUse(each);
            }
        }
        users
    }

    pub fn replace_uses_with(self, replacement: Value) {
        assert!(self != replacement && self.ty() == replacement.ty(), "no replacement of this");
        // SAFETY: they are two values of one type.
        unsafe { core::LLVMReplaceAllUsesWith(self.0, replacement.0) }
    }

    /// The C string at the start of a constant variable.
    pub fn as_string(self) -> Option<String> {
        let data = self.is_variable().then(|| self.initializer())??;
        let first = || data.operands().first().filter(|_| !data.is_global())?.characters();
        data.characters().or_else(first)
    }

    fn characters(self) -> Option<String> {
        let is_data = self.kind() == LLVMValueKind::LLVMConstantDataArrayValueKind;
        let array = is_data.then(|| self.as_basic().into_array_value())?;
        let bytes = array.is_const_string().then(|| array.as_const_string())??;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn as_number(self) -> Option<u64> {
        let is_number = self.kind() == LLVMValueKind::LLVMConstantIntValueKind;
        (is_number && !self.ty().is_vector())
            .then(|| self.as_integer().get_zero_extended_constant())?
    }

    /// A constant pointer, seen from another address space.
    pub fn constant_cast(self, pointer: Type) -> Value {
        let pointer = pointer.as_any().into_pointer_type();
        Value::of(self.as_constant().into_pointer_value().const_address_space_cast(pointer))
    }

    pub(super) fn as_constant<'ctx>(self) -> inkwell::values::BasicValueEnum<'ctx> {
        assert!(self.is_constant(), "a constant is needed, not {:?}", self.kind());
        self.as_basic()
    }
}
