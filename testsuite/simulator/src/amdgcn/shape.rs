//! How a value of any LLVM type is held: as scalars, each in one register or two.

use llvm_sys::LLVMTypeKind::*;

use super::Result;
use super::llvm::{Layout, Type};
use crate::code::{Operand, Space};
use crate::real::Real;

/// One scalar of a type.
#[derive(Clone, Copy)]
pub struct Part {
    /// In bytes, from the start of the whole in memory.
    pub offset: u64,
    pub bits: u32,
    pub real: Option<Real>,
    /// Of a pointer.
    pub space: Option<Space>,
}

/// The bits above the part's are zero.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub part: Part,
    pub low: Operand,
    pub high: Operand,
}

impl Part {
    pub fn integer(bits: u32) -> Part {
        Part { offset: 0, bits, real: None, space: None }
    }

    pub fn is_wide(self) -> bool {
        self.bits > 64
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    #[inline(always)]
    pub fn signed(self, value: u128) -> i128 {
        match self.bits {
            bits @ ..=64 => (((value as u64) << (64 - bits)) as i64 >> (64 - bits)).into(),
            bits => (value << (128 - bits)) as i128 >> (128 - bits),
        }
    }

    pub fn format(self) -> Result<Real> {
        self.real.ok_or_else(|| "it works on a floating type that the machine lacks".into())
    }

    pub fn constant(self, value: u128) -> Scalar {
        let value = value & self.mask();
        Scalar {
            part: self,
            low: Operand::Constant(value as u64),
            high: Operand::Constant((value >> 64) as u64),
        }
    }

    pub fn held_in(self, low: Operand) -> Scalar {
        Scalar { part: self, low, high: Operand::Constant(0) }
    }
}

impl Scalar {
    pub fn words(&self) -> impl Iterator<Item = Operand> + use<> {
        [self.low, self.high].into_iter().take(1 + usize::from(self.part.is_wide()))
    }

    pub fn known(&self) -> Option<u128> {
        match (self.low, self.high) {
            (Operand::Constant(low), Operand::Constant(high)) => {
                Some(u128::from(high) << 64 | u128::from(low))
            }
            _ => None,
        }
    }
}

/// The members of a record, array or vector, each with its offset.
pub fn members<'m>(
    layout: Layout<'m>,
    ty: Type<'m>,
) -> Option<Box<dyn Iterator<Item = (u64, Type<'m>)> + 'm>> {
    let repeat = |count: u64, step: u64| (0..count).map(move |index| (index * step, ty.element()));
    Some(match ty.kind() {
        LLVMStructTypeKind => Box::new(
            ty.fields()
                .into_iter()
                .enumerate()
                .map(move |(index, field)| (layout.offset(ty, index), field)),
        ),
        LLVMArrayTypeKind => Box::new(repeat(ty.array_length(), layout.bytes(ty.element()))),
        LLVMVectorTypeKind => Box::new(repeat(ty.vector_length(), layout.bits(ty.element()) / 8)),
        LLVMVoidTypeKind => Box::new(std::iter::empty()),
        _ => return None,
    })
}

pub fn parts<'m>(layout: Layout<'m>, ty: Type<'m>) -> Result<Vec<Part>> {
    if let Some(members) = members(layout, ty) {
        let mut all = Vec::new();
        for (start, member) in members {
            all.extend(
                parts(layout, member)?
                    .into_iter()
                    .map(|part| Part { offset: start + part.offset, ..part }),
            );
        }
        return Ok(all);
    }
    let (real, space) = match ty.kind() {
        LLVMHalfTypeKind => (Some(Real::Half), None),
        LLVMFloatTypeKind => (Some(Real::Single), None),
        LLVMDoubleTypeKind => (Some(Real::Double), None),
        LLVMPointerTypeKind => (None, Some(space_numbered(ty.address_space())?)),
        LLVMIntegerTypeKind | LLVMX86_FP80TypeKind | LLVMFP128TypeKind
            if layout.bits(ty) <= 128 =>
        {
            (None, None)
        }
        _ => return Err("it has a type that the machine lacks".into()),
    };
    Ok(vec![Part { offset: 0, bits: layout.bits(ty) as u32, real, space }])
}

fn space_numbered(number: u32) -> Result<Space> {
    Ok(match number {
        // The constant space holds both global variables and a kernel's arguments.
        0 | 4 => Space::Generic,
        1 => Space::Global,
        3 => Space::Shared,
        5 => Space::Local,
        _ => return Err(format!("it uses address space {number}")),
    })
}
