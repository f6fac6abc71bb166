//! The values of LLVM's constants, once every function and variable has an address.

use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMValueKind::*;
use rustc_hash::FxHashMap;

use super::Result;
use super::llvm::{Layout, Value};
use super::memory::{self, Index};
use super::shape::{self, Part};
use crate::GARBAGE;
use crate::code::{Space, window};
use crate::memory::Allocation;

pub struct Constants<'m> {
    layout: Layout<'m>,
    addresses: FxHashMap<Value<'m>, u64>,
}

impl<'m> Constants<'m> {
    pub fn new(layout: Layout<'m>) -> Constants<'m> {
        Constants { layout, addresses: FxHashMap::default() }
    }

    pub fn place(&mut self, global: Value<'m>, address: u64) {
        self.addresses.insert(global, address);
    }

    fn part(&self, scalar: Value<'m>) -> Result<Part> {
        Ok(shape::parts(self.layout, scalar.ty())?[0])
    }

    /// Visits each scalar of a constant, with its offset. `is_skipped` can leave out members whole.
    fn walk(
        &self,
        constant: Value<'m>,
        start: u64,
        is_skipped: fn(Value<'m>) -> bool,
        visit: &mut impl FnMut(u64, Part, u128),
    ) -> Result {
        if is_skipped(constant) {
            return Ok(());
        }
        let Some(members) = shape::members(self.layout, constant.ty()) else {
            visit(start, self.part(constant)?, self.scalar(constant)?);
            return Ok(());
        };
        members.enumerate().try_for_each(|(index, (offset, _))| {
            let member = constant
                .element(index)
                .ok_or("it has a constant that the machine cannot take apart")?;
            self.walk(member, start + offset, is_skipped, visit)
        })
    }

    pub fn scalars(&self, constant: Value<'m>) -> Result<Vec<shape::Scalar>> {
        let mut scalars = Vec::new();
        self.walk(constant, 0, |_| false, &mut |offset, part, value| {
            scalars.push(Part { offset, ..part }.constant(value))
        })?;
        Ok(scalars)
    }

    /// Into memory that is already zero.
    pub fn store(&self, allocation: &Allocation, address: u64, constant: Value<'m>) -> Result {
        let is_blank = |it: Value<'m>| {
            matches!(
                it.kind(),
                LLVMConstantAggregateZeroValueKind | LLVMUndefValueValueKind | LLVMPoisonValueKind
            )
        };
        self.walk(constant, address, is_blank, &mut |address, part, value| {
            allocation.write(address, &value.to_le_bytes()[..part.bits.div_ceil(8) as usize]);
        })
    }

    fn scalar(&self, constant: Value<'m>) -> Result<u128> {
        let part = self.part(constant)?;
        let value = match constant.kind() {
            // LLVM's C interface gives a wide integer only as text.
            LLVMConstantIntValueKind if part.is_wide() => {
                let text = constant.text();
                text.rsplit(' ')
                    .next()
                    .and_then(|digits| digits.parse::<i128>().ok())
                    .ok_or(text)? as u128
            }
            LLVMConstantIntValueKind => constant.small_integer().into(),
            LLVMConstantFPValueKind => self.scalar(constant.bits_as(part.bits))?,
            LLVMConstantPointerNullValueKind => 0,
            LLVMUndefValueValueKind | LLVMPoisonValueKind => GARBAGE.into(),
            LLVMConstantExprValueKind => self.expression(constant, part)?,
            _ => (*self
                .addresses
                .get(&constant)
                .ok_or_else(|| format!("the module does not define `{}`", constant.name()))?)
            .into(),
        };
        Ok(value & part.mask())
    }

    fn expression(&self, constant: Value<'m>, part: Part) -> Result<u128> {
        let operands = constant.operands();
        let first = self.scalar(operands[0])?;
        Ok(match constant.opcode() {
            LLVMBitCast | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr | LLVMTrunc => first,
            LLVMAdd => first.wrapping_add(self.scalar(operands[1])?),
            LLVMSub => first.wrapping_sub(self.scalar(operands[1])?),
            LLVMXor => first ^ self.scalar(operands[1])?,
            LLVMAddrSpaceCast => {
                let from = self.part(operands[0])?;
                // Only null can be a constant address on the stack.
                let base = if [from.space, part.space].contains(&Some(Space::Shared)) {
                    window::SHARED
                } else {
                    window::LOCAL
                };
                memory::cast_space(from, part, first as u64, base).into()
            }
            LLVMGetElementPtr => memory::indices(self.layout, constant).into_iter().try_fold(
                first,
                |address, index| {
                    Ok::<_, String>(address.wrapping_add(match index {
                        Index::Field(offset) => offset.into(),
                        Index::Element(index, step) => {
                            self.part(index)?.signed(self.scalar(index)?).wrapping_mul(step.into())
                                as u128
                        }
                    }))
                },
            )?,
            _ => return Err(format!("it has the constant {}", constant.text())),
        })
    }
}
