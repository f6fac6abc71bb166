//! The x86-64 System V calling convention, which every target uses.
//!
//! Two things differ on devices. A kernel has one LLVM parameter for each of its own, so that a
//! launch can fill them. On a GPU, a variadic function's further arguments are packed in a buffer.

mod calls;
mod classify;
mod variadic;

use hir::{Function, Signature, Type};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::FunctionType;

use crate::generator::Generator;
use crate::ir::Ty;

const INTEGER_REGISTERS: usize = 6;
const VECTOR_REGISTERS: usize = 8;

/// How one argument or result travels.
#[derive(Clone)]
pub enum Passing<'ctx> {
    Ignored,
    /// As the scalar that it is. LLVM finds it a register or a place on the stack.
    Direct,
    /// In pieces, each in a register.
    Registers(Vec<Register<'ctx>>),
    /// An argument is copied to the stack. A result is written through a hidden first argument.
    Memory,
}

/// The piece of a value that one register holds.
#[derive(Clone, Copy)]
pub struct Register<'ctx> {
    pub offset: u64,
    pub ty: Ty<'ctx>,
}

impl Register<'_> {
    fn is_integer(&self) -> bool {
        self.ty.is_int_type() || self.ty.is_pointer_type()
    }
}

pub struct Convention<'ctx> {
    pub ty: FunctionType<'ctx>,
    pub attributes: Vec<(AttributeLoc, Attribute)>,
    result: Passing<'ctx>,
    /// One for each argument that is not in the buffer.
    arguments: Vec<Passing<'ctx>>,
    /// A last parameter points at the further arguments.
    has_buffer: bool,
}

/// How many integer and vector registers some pieces take.
fn demand(registers: &[Register<'_>]) -> [usize; 2] {
    let integers = registers.iter().filter(|register| register.is_integer()).count();
    [integers, registers.len() - integers]
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn convention_of(&self, function: &Function) -> Convention<'ctx> {
        self.convention(&function.signature, &[], function.kernel.is_some())
    }

    /// `further` has the types of the arguments that follow a variadic function's own.
    pub fn convention(
        &self,
        signature: &Signature,
        further: &[&Type],
        is_kernel: bool,
    ) -> Convention<'ctx> {
        let has_buffer = signature.is_variadic && self.is_gpu();
        let mut free = [INTEGER_REGISTERS, VECTOR_REGISTERS];
        let (mut parameters, mut attributes) = (Vec::new(), Vec::new());

        let result = self.result_passing(&signature.result);
        let result_type = match &result {
            Passing::Ignored => None,
            Passing::Direct => {
                attributes
                    .extend(self.extension(&signature.result).map(|it| (AttributeLoc::Return, it)));
                Some(self.value_type(&signature.result))
            }
            Passing::Registers(registers) => self
                .ir
                .results_type(&registers.iter().map(|register| register.ty).collect::<Vec<_>>()),
            Passing::Memory => {
                let sret = self.ir.type_attribute("sret", self.memory_type(&signature.result));
                attributes.extend(
                    [sret, self.ir.attribute("noalias", 0)].map(|it| (AttributeLoc::Param(0), it)),
                );
                parameters.push(self.ir.pointer_type());
                free[0] -= 1;
                None
            }
        };

        let (mut arguments, mut named_parameters) = (Vec::new(), parameters.len());
        let further = further.iter().filter(|_| !has_buffer).map(|&ty| (ty, false));
        for (ty, is_named) in signature.parameters.iter().map(|ty| (ty, true)).chain(further) {
            let passing = match is_kernel {
                true if ty.is_aggregate() || matches!(ty, Type::Complex(_)) => Passing::Memory,
                true => Passing::Direct,
                false => self.argument_passing(ty, is_named, &mut free),
            };
            let location = AttributeLoc::Param(parameters.len() as u32);
            match &passing {
                Passing::Ignored => {}
                Passing::Direct => {
                    attributes.extend(self.extension(ty).map(|it| (location, it)));
                    parameters.push(self.value_type(ty));
                }
                Passing::Registers(registers) => {
                    parameters.extend(registers.iter().map(|register| register.ty))
                }
                Passing::Memory => {
                    let byval = self.ir.type_attribute("byval", self.memory_type(ty));
                    let align = self.ir.attribute("align", self.stack_align(ty).into());
                    attributes.extend([(location, byval), (location, align)]);
                    parameters.push(self.ir.pointer_type());
                }
            }
            arguments.push(passing);
            if is_named {
                named_parameters = parameters.len();
            }
        }
        parameters.truncate(named_parameters);
        parameters.extend(has_buffer.then(|| self.ir.pointer_type()));
        let ty =
            self.ir.function_type(result_type, &parameters, signature.is_variadic && !has_buffer);
        Convention { ty, attributes, result, arguments, has_buffer }
    }

    fn stack_align(&self, ty: &Type) -> u32 {
        self.hir.align_of(ty).max(8)
    }

    /// Compilers agree to widen narrow integers to 32 bits.
    fn extension(&self, ty: &Type) -> Option<Attribute> {
        match ty {
            Type::Int { bits: ..32, signed: true } => Some(self.ir.attribute("signext", 0)),
            Type::Int { bits: ..32, .. } | Type::Bool => Some(self.ir.attribute("zeroext", 0)),
            _ => None,
        }
    }

    fn result_passing(&self, ty: &Type) -> Passing<'ctx> {
        match ty {
            Type::Void => Passing::Ignored,
            _ if is_primitive(ty) => Passing::Direct,
            _ => match self.x87_registers(ty).or_else(|| self.registers(ty, true)) {
                Some(registers) if registers.is_empty() => Passing::Ignored,
                Some(registers) => Passing::Registers(registers),
                None => Passing::Memory,
            },
        }
    }

    /// An argument goes in registers only if there are enough for all of it.
    fn argument_passing(&self, ty: &Type, is_named: bool, free: &mut [usize; 2]) -> Passing<'ctx> {
        let registers = self.registers(ty, is_named).filter(|registers| {
            let [integers, vectors] = demand(registers);
            let fits = integers <= free[0] && vectors <= free[1];
            if fits {
                *free = [free[0] - integers, free[1] - vectors];
            }
            fits
        });
        match registers {
            _ if is_primitive(ty) => Passing::Direct,
            Some(registers) if registers.is_empty() => Passing::Ignored,
            Some(registers) => Passing::Registers(registers),
            None => Passing::Memory,
        }
    }
}

/// Whether LLVM's own convention for the type is the ABI's.
fn is_primitive(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Int { .. } | Type::Float(_) | Type::Pointer(_))
}
