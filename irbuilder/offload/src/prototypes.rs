//! The functions of [`abi::rt`], as LLVM declares them.

use abi::rt::{Function, Precision, Prototype, Scalar};
use inkwell::AddressSpace;
use inkwell::context::ContextRef;
use inkwell::types::{BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValueEnum, CallSiteValue};

use crate::{Emitter, Error};

/// For a function whose arguments and result each fit a register.
pub fn function_type<'ctx>(context: ContextRef<'ctx>, prototype: Prototype) -> FunctionType<'ctx> {
    let ty = |scalar: Scalar| -> BasicTypeEnum<'ctx> {
        match scalar {
            Scalar::Bool => context.bool_type().into(),
            Scalar::I32 | Scalar::U32 => context.i32_type().into(),
            Scalar::I64 | Scalar::U64 => context.i64_type().into(),
            Scalar::Real(Precision::Single) => context.f32_type().into(),
            Scalar::Real(Precision::Double) => context.f64_type().into(),
            Scalar::Pointer => context.ptr_type(AddressSpace::default()).into(),
            _ => unreachable!("`{}` needs the C ABI's rules for {scalar:?}", prototype.name),
        }
    };
    let parameters = Vec::from_iter(prototype.parameters.iter().map(|&it| ty(it).into()));
    match prototype.result {
        Scalar::Void => context.void_type().fn_type(&parameters, prototype.is_variadic),
        result => ty(result).fn_type(&parameters, prototype.is_variadic),
    }
}

impl<'ctx> Emitter<'_, 'ctx> {
    pub(crate) fn call<const N: usize>(
        &self,
        function: Function<N>,
        arguments: [BasicValueEnum<'ctx>; N],
    ) -> Result<CallSiteValue<'ctx>, Error> {
        let callee = self.module.get_function(function.name).unwrap_or_else(|| {
            let ty = function_type(self.module.get_context(), *function);
            self.module.add_function(function.name, ty, None)
        });
        self.builder.build_call(callee, &arguments.map(Into::into), "")
    }
}
