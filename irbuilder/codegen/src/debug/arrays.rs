//! Descriptions of Fortran's arrays, whose bounds a debugger may have to read from a descriptor or
//! from other variables.

use std::ptr::null_mut;

use hir::{Bound, Descriptor, DescriptorWord, Length, Type};
use llvm_sys::core::{LLVMMetadataAsValue, LLVMReplaceMDNodeOperandWith};
use llvm_sys::debuginfo::*;

use super::{DW_OP_DEREF, Debugger, Node};

const DW_OP_CONSTS: u64 = 0x11;
const DW_OP_PLUS_UCONST: u64 = 0x23;
const DW_OP_NE: u64 = 0x2e;
const DW_OP_LIT0: u64 = 0x30;
const DW_OP_PUSH_OBJECT_ADDRESS: u64 = 0x97;

/// Each is an expression or a variable, or null where the debugger is to assume the usual.
struct Dimension {
    extent: Node,
    lower: Node,
    byte_stride: Node,
}

impl Debugger<'_, '_> {
    pub(super) fn type_of(&mut self, variable: &hir::Variable) -> Node {
        match (&variable.ty, &variable.lower_bounds[..]) {
            (Type::Array(..), lowers @ [_, ..]) => self.fortran_array(&variable.ty, lowers),
            (ty, _) => self.ty(ty),
        }
    }

    pub(super) fn fortran_array(&mut self, mut ty: &Type, lowers: &[Bound]) -> Node {
        if let Type::Descriptor(descriptor) = ty {
            return self.described(descriptor);
        }
        let (mut dimensions, bits) = (Vec::new(), 8 * self.hir.size_of(ty).unwrap_or(0));
        // The length of text belongs to the element.
        while let Type::Array(element, length) = ty
            && (dimensions.is_empty() || **element != Type::U8)
        {
            let extent = match *length {
                Length::Fixed(extent) => self.expression(&mut [DW_OP_CONSTS, extent]),
                Length::Variable(extent) => self.bounds.get(&extent).copied().unwrap_or_default(),
                Length::Unknown => null_mut(),
            };
            dimensions.insert(0, Dimension { extent, lower: null_mut(), byte_stride: null_mut() });
            ty = element;
        }
        for (dimension, lower) in std::iter::zip(&mut dimensions, lowers) {
            dimension.lower = match *lower {
                Bound::Fixed(lower) => self.expression(&mut [DW_OP_CONSTS, lower as u64]),
                Bound::Variable(lower) => self.bounds.get(&lower).copied().unwrap_or_default(),
            };
        }
        let element = self.ty(ty);
        self.array(element, &dimensions, bits, [null_mut(); 3])
    }

    fn word(&self, word: DescriptorWord) -> Node {
        let offset = word.offset();
        self.expression(&mut [DW_OP_PUSH_OBJECT_ADDRESS, DW_OP_PLUS_UCONST, offset, DW_OP_DEREF])
    }

    fn described(&mut self, descriptor: &Descriptor) -> Node {
        let mut dimensions = Vec::from_iter((0..descriptor.rank).map(|index| Dimension {
            extent: self.word(DescriptorWord::Extent(index)),
            lower: self.word(DescriptorWord::Lower(index)),
            byte_stride: self.word(DescriptorWord::ByteStride(index)),
        }));
        let mut element = &descriptor.element;
        if dimensions.is_empty() {
            if *element.innermost() != Type::U8 || descriptor.is_polymorphic {
                // The data's address comes first, so a scalar's descriptor passes for a pointer.
                return self.ty(&element.clone().pointer());
            }
            let extent = self.word(DescriptorWord::ElementBytes);
            dimensions.push(Dimension { extent, lower: null_mut(), byte_stride: null_mut() });
            element = &Type::U8;
        }
        let has_data =
            self.expression(&mut [DW_OP_PUSH_OBJECT_ADDRESS, DW_OP_DEREF, DW_OP_LIT0, DW_OP_NE]);
        let (data, element) = (self.word(DescriptorWord::Data), self.ty(element));
        let state = match descriptor.owns_data {
            true => [data, null_mut(), has_data],
            false => [data, has_data, null_mut()],
        };
        self.array(element, &dimensions, 0, state)
    }

    fn array(
        &self,
        element: Node,
        dimensions: &[Dimension],
        bits: u64,
        [data, is_associated, is_allocated]: [Node; 3],
    ) -> Node {
        let mut ranges = Vec::from_iter(dimensions.iter().map(|it| self.range(it)));
        // SAFETY: the builder and the nodes are live, each optional node may be null, and the list
        // comes with its length.
        unsafe {
            LLVMDIBuilderCreateDynamicArrayType(
                self.raw(),
                null_mut(),
                c"".as_ptr(),
                0,
                0,
                null_mut(),
                bits,
                0,
                element,
                // llvm-sys declares this list with one level of pointer too few.
                ranges.as_mut_ptr().cast(),
                ranges.len() as u32,
                data,
                is_associated,
                is_allocated,
                null_mut(),
                null_mut(),
            )
        }
    }

    /// LLVM's C interface makes only constant ranges, so this makes one that no array has, and then
    /// replaces its operands: the count, the lower bound, the upper bound and the stride.
    fn range(&self, dimension: &Dimension) -> Node {
        // SAFETY: the builder and the nodes are live, and a range may lack any operand. Nothing else
        // holds this range, and a resolved node outlives a change of its operands.
        unsafe {
            let range = LLVMDIBuilderGetOrCreateSubrange(self.raw(), i64::MIN, i64::MAX);
            for (index, operand) in
                [(0, dimension.extent), (1, dimension.lower), (3, dimension.byte_stride)]
            {
                let value = LLVMMetadataAsValue(self.context, range);
                LLVMReplaceMDNodeOperandWith(value, index, operand);
            }
            range
        }
    }
}
