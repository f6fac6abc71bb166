//! Floating-point operations for code that sets rounding modes or tests exceptions. LLVM's plain
//! instructions assume the default environment; its constrained intrinsics keep their places.

use std::mem::ManuallyDrop;

use inkwell::FloatPredicate;
use inkwell::attributes::AttributeLoc;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, CallSiteValue, InstructionOpcode as Op};

use super::{Ir, Ty, Value, built};

const ROUNDS: Option<&str> = Some("round.dynamic");

impl<'ctx> Ir<'ctx> {
    pub fn is_strict(&self) -> bool {
        self.is_strict
    }

    pub(super) fn strict_binary(
        &self,
        op: Op,
        a: Value<'ctx>,
        b: Value<'ctx>,
    ) -> Option<Value<'ctx>> {
        let name = match op {
            Op::FAdd => "fadd",
            Op::FSub => "fsub",
            Op::FMul => "fmul",
            Op::FDiv => "fdiv",
            Op::FRem => "frem",
            _ => return None,
        };
        self.constrained(name, &[a.get_type()], &[a, b], ROUNDS)
    }

    pub(super) fn strict_cast(
        &self,
        op: Op,
        value: Value<'ctx>,
        ty: Ty<'ctx>,
    ) -> Option<Value<'ctx>> {
        let (name, rounding) = match op {
            Op::FPTrunc => ("fptrunc", ROUNDS),
            Op::SIToFP => ("sitofp", ROUNDS),
            Op::UIToFP => ("uitofp", ROUNDS),
            Op::FPExt => ("fpext", None),
            Op::FPToSI => ("fptosi", None),
            Op::FPToUI => ("fptoui", None),
            _ => return None,
        };
        self.constrained(name, &[ty, value.get_type()], &[value], rounding)
    }

    /// Asking for the order of a NaN is an invalid operation, and asking for its equality is not.
    pub(super) fn strict_compare(
        &self,
        test: FloatPredicate,
        a: Value<'ctx>,
        b: Value<'ctx>,
    ) -> Option<Value<'ctx>> {
        use FloatPredicate::*;
        let name = if matches!(test, OLT | OLE | OGT | OGE) { "fcmps" } else { "fcmp" };
        let test = self.is_strict().then(|| format!("{test:?}").to_lowercase())?;
        self.constrained(name, &[a.get_type()], &[a, b], Some(&test))
    }

    /// Keeps LLVM from folding a call of the math library.
    pub(super) fn mark_call(&self, call: CallSiteValue<'ctx>) -> CallSiteValue<'ctx> {
        if self.is_strict() {
            call.add_attribute(AttributeLoc::Function, self.attribute("strictfp", 0));
        }
        call
    }

    /// `None` unless the code is strict.
    fn constrained(
        &self,
        name: &str,
        overloads: &[Ty<'ctx>],
        operands: &[Value<'ctx>],
        mode: Option<&str>,
    ) -> Option<Value<'ctx>> {
        let caller = self.function.filter(|_| self.is_strict)?;
        // SAFETY: a function's module is live, and this second handle never drops it.
        let module = ManuallyDrop::new(unsafe {
            Module::new(llvm_sys::core::LLVMGetGlobalParent(caller.as_value_ref()))
        });
        let function = Intrinsic::find(&format!("llvm.experimental.constrained.{name}"))
            .and_then(|intrinsic| intrinsic.get_declaration(&module, overloads))
            .expect("LLVM has each of these, for any float or vector");
        let mut arguments: Vec<BasicMetadataValueEnum> =
            operands.iter().map(|&it| it.into()).collect();
        let words = mode.into_iter().chain(["fpexcept.strict"]);
        arguments.extend(
            words.map(|word| BasicMetadataValueEnum::from(self.context.metadata_string(word))),
        );
        self.mark_call(built(self.builder.build_call(function, &arguments, "")))
            .try_as_basic_value()
            .basic()
    }
}
