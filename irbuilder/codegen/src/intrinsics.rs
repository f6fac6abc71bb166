//! hir's intrinsics, and the declaring of LLVM's.

use hir::{BinaryOp, Expr, Intrinsic, Type};
use inkwell::types::FunctionType;
use inkwell::values::{CallSiteValue, FunctionValue};
use rustc_hash::FxHashMap;

use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::{Address, Ty, Value, constant};

/// What the ABI promises of the stack, and so of `alloca`.
const STACK_ALIGN: u32 = 16;

/// The declarations of LLVM's intrinsics, by their plain name and their type.
#[derive(Default)]
pub struct IntrinsicNames<'ctx>(FxHashMap<&'static str, Vec<FunctionValue<'ctx>>>);

impl<'ctx> Generator<'_, 'ctx> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[Expr],
        ty: &Type,
    ) -> Operand<'ctx> {
        let values: Vec<_> = operands.iter().map(|operand| self.scalar(operand)).collect();
        let described = Vec::from_iter(operands.iter().map(|it| self.description_behind(it)));
        let bytes_at = |position: usize| Address {
            description: described[position],
            ..Address::new(values[position].into_pointer_value(), 1)
        };
        let list_at = |position| Address { align: 8, ..bytes_at(position) };
        Operand::Scalar(match intrinsic {
            Intrinsic::MakeComplex => self.ir.tuple(&values),
            Intrinsic::RealPart => self.ir.member(values[0], 0),
            Intrinsic::ImaginaryPart => self.ir.member(values[0], 1),
            Intrinsic::MakeVector => self.ir.vector(self.value_type(ty), &values),
            Intrinsic::Alloca => self.ir.dynamic_slot(values[0], STACK_ALIGN, "").value(),
            Intrinsic::Expect => self.expect(values[0], values[1]),
            Intrinsic::Overflows(op) => self.overflows(op, &values, &operands[0].ty),
            Intrinsic::VaArg => return self.next_argument(list_at(0), ty),
            Intrinsic::Named(name) => {
                let result = (*ty != Type::Void).then(|| self.value_type(ty));
                return self.llvm_intrinsic(name, &values, result).into();
            }
            Intrinsic::CopyBytes => {
                self.copy_bytes("memcpy", bytes_at(0), bytes_at(1), values[2]);
                return Operand::Nothing;
            }
            Intrinsic::FillBytes => {
                self.fill_bytes(bytes_at(0), values[1], values[2]);
                return Operand::Nothing;
            }
            Intrinsic::VaStart => {
                self.start_arguments(list_at(0));
                return Operand::Nothing;
            }
            Intrinsic::VaCopy => {
                self.copy_arguments(list_at(0), list_at(1));
                return Operand::Nothing;
            }
            // No target's list owns anything.
            Intrinsic::VaEnd => return Operand::Nothing,
            Intrinsic::Assume => return self.llvm_intrinsic("assume", &values, None).into(),
            Intrinsic::Trap => {
                self.llvm_intrinsic("trap", &[], None);
                self.unreachable();
                return Operand::Nothing;
            }
        })
    }

    pub fn expect(&mut self, value: Value<'ctx>, expected: Value<'ctx>) -> Value<'ctx> {
        if !self.options.optimize || constant(value).is_some() {
            return value;
        }
        self.llvm_intrinsic("expect", &[value, expected], Some(value.get_type())).unwrap_or(value)
    }

    fn overflows(&mut self, op: BinaryOp, values: &[Value<'ctx>], ty: &Type) -> Value<'ctx> {
        let name = match (op, ty.is_signed()) {
            (BinaryOp::Add, true) => "sadd.with.overflow",
            (BinaryOp::Add, false) => "uadd.with.overflow",
            (BinaryOp::Subtract, true) => "ssub.with.overflow",
            (BinaryOp::Subtract, false) => "usub.with.overflow",
            (_, true) => "smul.with.overflow",
            (_, false) => "umul.with.overflow",
        };
        let result = self.ir.tuple_type(&[self.value_type(ty), self.ir.int_type(1)]);
        let pair = self.llvm_intrinsic(name, values, Some(result));
        pair.map_or(self.ir.bool(false), |pair| self.ir.member(pair, 1))
    }

    /// Calls one of LLVM's intrinsics, named with neither `llvm.` nor its types.
    pub fn llvm_intrinsic(
        &mut self,
        name: &'static str,
        arguments: &[Value<'ctx>],
        result: Option<Ty<'ctx>>,
    ) -> Option<Value<'ctx>> {
        let value = self.call_intrinsic(name, arguments, result)?.try_as_basic_value().basic()?;
        Some(self.ir.with_math_flags(value))
    }

    pub fn call_intrinsic(
        &mut self,
        name: &'static str,
        arguments: &[Value<'ctx>],
        result: Option<Ty<'ctx>>,
    ) -> Option<CallSiteValue<'ctx>> {
        let ty = self.ir.type_of_call(result, arguments);
        let Some(function) = self.declare_intrinsic(name, ty) else {
            self.error(format!(
                "internal error: LLVM has no `{name}` of type {}",
                ty.print_to_string()
            ));
            return None;
        };
        Some(self.ir.call(ty, function.as_global_value().as_pointer_value(), arguments))
    }

    /// LLVM's C interface wants to be told which of an intrinsic's types are overloaded, but its
    /// parser works that out, and adds them to the name.
    fn declare_intrinsic(
        &mut self,
        name: &'static str,
        ty: FunctionType<'ctx>,
    ) -> Option<FunctionValue<'ctx>> {
        let overloads = self.intrinsic_names.0.entry(name).or_default();
        if let Some(known) = overloads.iter().find(|known| known.get_type() == ty) {
            return Some(*known);
        }
        let spelling = ty.print_to_string().to_string();
        let (result, parameters) = spelling.split_once('(')?;
        let scratch = self.ir.parse(&format!("declare {result} @llvm.{name}({parameters}"))?;
        let parsed =
            scratch.get_first_function().filter(|parsed| parsed.get_intrinsic_id() != 0)?;
        let full_name = parsed.get_name().to_str().ok()?;
        let declared = self.module.get_function(full_name);
        Some(
            *overloads.push_mut(
                declared.unwrap_or_else(|| self.module.add_function(full_name, ty, None)),
            ),
        )
    }
}
