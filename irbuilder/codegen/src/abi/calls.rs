//! Both sides of a call: passing and receiving arguments and results.

use hir::{Attributes, Call, Expr, ExprKind, Function, Type, visit::Visitor};
use inkwell::attributes::AttributeLoc;
use inkwell::values::{BasicValue, FunctionValue, PointerValue};

use super::{Convention, Passing, Register};
use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::{Address, Value, built};
use crate::scopes::Storage;

/// Whether evaluating an expression may write to memory.
fn may_write(expr: &Expr) -> bool {
    struct Finder(bool);
    impl Visitor for Finder {
        fn expr(&mut self, expr: &Expr) {
            match expr.kind {
                ExprKind::Call(_)
                | ExprKind::Sequence(..)
                | ExprKind::Atomic(_)
                | ExprKind::Intrinsic(..) => {
                    self.0 = true;
                }
                _ => self.walk_expr(expr),
            }
        }
    }
    let mut finder = Finder(false);
    finder.expr(expr);
    finder.0
}

impl<'ctx> Generator<'_, 'ctx> {
    /// A result that comes back in memory is built in `destination`, if there is one.
    pub fn call(&mut self, call: &Call, destination: Option<Address<'ctx>>) -> Operand<'ctx> {
        if let Some(result) = self.inline_library_call(call) {
            return result;
        }
        let callee = self.scalar(&call.callee).into_pointer_value();
        let last_writer = call.arguments.iter().rposition(may_write);
        let mut arguments = Vec::new();
        for (position, argument) in call.arguments.iter().enumerate() {
            let operand = match self.evaluate(argument) {
                operand @ Operand::Memory(address)
                    if address.is_volatile || last_writer.is_some_and(|last| last > position) =>
                {
                    Operand::Memory(self.copy_of(operand, &argument.ty))
                }
                operand => operand,
            };
            arguments.push((&argument.ty, operand));
        }
        let known = call.direct_callee().map(|callee| &self.hir[callee]);
        let further: Vec<_> =
            arguments[call.signature.parameters.len()..].iter().map(|&(ty, _)| ty).collect();
        let is_kernel = known.is_some_and(|callee| callee.kernel.is_some());
        let convention = self.convention(&call.signature, &further, is_kernel);
        let statement = self.frame.span;
        self.move_to(call.span);
        let is_located = known.is_some_and(|callee| self.begin_routine(callee));
        let result = self.call_with(
            callee,
            &convention,
            arguments,
            &call.signature.result,
            destination,
            Some(call),
        );
        if is_located {
            self.end_routine();
        }
        self.move_to(statement);
        if known.is_some_and(|callee| callee.attributes.contains(Attributes::NEVER_RETURNS)) {
            self.unreachable();
        }
        result
    }

    pub fn call_with<'t>(
        &mut self,
        callee: PointerValue<'ctx>,
        convention: &Convention<'ctx>,
        arguments: impl IntoIterator<Item = (&'t Type, Operand<'ctx>)>,
        result: &Type,
        destination: Option<Address<'ctx>>,
        source: Option<&Call>,
    ) -> Operand<'ctx> {
        let is_in_memory = match convention.result {
            Passing::Direct => false,
            _ => *result != Type::Void,
        };
        let home = is_in_memory.then(|| destination.unwrap_or_else(|| self.temporary(result)));
        let mut values = Vec::new();
        if let (Passing::Memory, Some(home)) = (&convention.result, home) {
            values.push(home.value());
        }
        let mut arguments = arguments.into_iter();
        let mut described = Vec::new();
        for (position, (passing, (ty, operand))) in
            convention.arguments.iter().zip(&mut arguments).enumerate()
        {
            match (passing, operand, source) {
                (Passing::Memory, Operand::Memory(object), _) => {
                    described.push((values.len(), object.description))
                }
                (Passing::Direct, _, Some(call)) => described
                    .push((values.len(), self.description_behind(&call.arguments[position]))),
                _ => {}
            }
            match passing {
                Passing::Ignored => {}
                Passing::Direct => values.push(self.scalar_of(operand, ty)),
                Passing::Registers(registers) => {
                    let object = self.spill(operand, ty);
                    values.extend(self.split(object, registers));
                }
                Passing::Memory => values.push(match operand {
                    Operand::Memory(object) if object.align >= self.stack_align(ty) => {
                        object.value()
                    }
                    _ => self.copy_of(operand, ty).value(),
                }),
            }
        }
        if convention.has_buffer {
            values.push(self.pack_arguments(arguments.collect()));
        }
        let call = self.ir.call(convention.ty, callee, &values);
        let indirect = source.filter(|it| it.direct_callee().is_none());
        described.extend(indirect.map(|it| (values.len(), self.description_behind(&it.callee))));
        self.describe_call(call, described);
        for &(location, attribute) in &convention.attributes {
            call.add_attribute(location, attribute);
        }
        let returned = call.try_as_basic_value().basic();
        let Some(home) = home else {
            return returned.map(|value| self.ir.with_math_flags(value)).into();
        };
        if let (Passing::Registers(registers), Some(returned)) = (&convention.result, returned) {
            self.assemble(home, registers, self.ir.results(returned, registers.len()));
        }
        self.read(result, home.into())
    }

    fn split(&self, object: Address<'ctx>, registers: &[Register<'ctx>]) -> Vec<Value<'ctx>> {
        registers
            .iter()
            .map(|piece| self.ir.load(piece.ty, self.ir.at(object, piece.offset)))
            .collect()
    }

    fn assemble(
        &self,
        object: Address<'ctx>,
        registers: &[Register<'ctx>],
        values: impl IntoIterator<Item = Value<'ctx>>,
    ) {
        for (piece, value) in registers.iter().zip(values) {
            self.ir.store(value, self.ir.at(object, piece.offset));
        }
    }

    /// Gives a function's parameters and its result their storage.
    pub fn receive_arguments(
        &mut self,
        llvm: FunctionValue<'ctx>,
        function: &Function,
        convention: &Convention<'ctx>,
    ) {
        let values = llvm.get_params();
        let mut position = 0;
        let result = &function.signature.result;
        let result_align = self.hir.align_of(result);
        if let Passing::Memory = convention.result {
            self.frame.result = Some(Address::new(values[0].into_pointer_value(), result_align));
            position += 1;
        } else if *result != Type::Void {
            self.frame.result =
                Some(self.ir.slot(self.memory_type(result), result_align, "result"));
        }
        for (&parameter, passing) in function.parameters.iter().zip(&convention.arguments) {
            let hir::Variable { ty, is_restrict, .. } = &self.hir[parameter];
            match passing {
                Passing::Ignored => drop(self.introduce_slot(parameter)),
                Passing::Direct => {
                    if *is_restrict && ty.is_pointer() {
                        llvm.add_attribute(
                            AttributeLoc::Param(position as u32),
                            self.ir.attribute("noalias", 0),
                        );
                    }
                    let slot = self.introduce_slot(parameter);
                    self.store(values[position], ty, slot.into());
                    position += 1;
                }
                Passing::Registers(registers) => {
                    let slot = self.introduce_slot(parameter);
                    self.assemble(slot, registers, values[position..].iter().copied());
                    position += registers.len();
                }
                Passing::Memory => {
                    let copy =
                        Address::new(values[position].into_pointer_value(), self.stack_align(ty));
                    self.introduce(parameter, Storage::At(copy));
                    position += 1;
                }
            }
        }
        if convention.has_buffer {
            self.frame.further_arguments = Some(values[position].into_pointer_value());
        }
    }

    pub fn hand_back_result(&mut self, ty: &Type, convention: &Convention<'ctx>) {
        let value = match (&convention.result, self.frame.result) {
            (Passing::Direct, Some(result)) => Some(self.load(ty, result.into())),
            (Passing::Registers(registers), Some(result)) => {
                Some(match self.split(result, registers)[..] {
                    [only] => only,
                    ref several => self.ir.tuple(several),
                })
            }
            _ => None,
        };
        built(self.ir.builder.build_return(value.as_ref().map(|value| value as &dyn BasicValue)));
    }
}
