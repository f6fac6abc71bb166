//! Metadata nodes, including the distinct ones that LLVM's C interface has no constructor for.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, InstructionValue, MetadataValue};
use llvm_sys::{core, debuginfo};

use super::Ir;

pub type Metadata<'ctx> = BasicMetadataValueEnum<'ctx>;

impl<'ctx> Ir<'ctx> {
    pub fn node(&self, operands: &[Metadata<'ctx>]) -> MetadataValue<'ctx> {
        self.context.metadata_node(operands)
    }

    /// A node that begins with a name.
    pub fn named_node(&self, name: &str, operands: &[Metadata<'ctx>]) -> MetadataValue<'ctx> {
        self.node(&[&[self.context.metadata_string(name).into()], operands].concat())
    }

    /// A loop's identity: a node whose first operand is itself.
    pub fn loop_node(&self, properties: &[Metadata<'ctx>]) -> MetadataValue<'ctx> {
        let context = self.context.raw();
        // SAFETY: the placeholder is a temporary node, which replacing it frees; nothing keeps it.
        unsafe {
            let placeholder = debuginfo::LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
            let properties = properties
                .iter()
                .map(|property| core::LLVMValueAsMetadata(property.as_value_ref()));
            let mut operands: Vec<_> = std::iter::once(placeholder).chain(properties).collect();
            let node = core::LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len());
            debuginfo::LLVMMetadataReplaceAllUsesWith(placeholder, node);
            MetadataValue::new(core::LLVMMetadataAsValue(context, node))
        }
    }

    /// A new, empty, distinct node. It belongs to the context, so it outlives its module.
    pub fn access_group(&self) -> MetadataValue<'ctx> {
        let module = self.parse("!group = !{!0}\n!0 = distinct !{}").expect("the text is valid IR");
        module.get_global_metadata("group")[0]
    }

    pub fn parse(&self, text: &str) -> Option<Module<'ctx>> {
        let buffer =
            MemoryBuffer::create_from_memory_range_copy(format!("{text}\0").as_bytes(), "");
        self.context.create_module_from_ir(buffer).ok()
    }

    /// Says what an operand points at, in the form of [`abi::check::DESCRIPTION`].
    pub fn describe(
        &self,
        instruction: InstructionValue<'ctx>,
        operand: usize,
        description: Option<MetadataValue<'ctx>>,
    ) {
        if let Some(node) = description {
            self.annotate(instruction, &format!("{}{operand}", abi::check::DESCRIPTION), node);
        }
    }

    pub fn annotate(
        &self,
        instruction: InstructionValue<'ctx>,
        kind: &str,
        node: MetadataValue<'ctx>,
    ) {
        instruction.set_metadata(node, self.context.get_kind_id(kind)).expect("it is a node");
    }
}
