//! The builtins that are not functions of the C library. Each family reads its names into a small
//! enumeration, which also answers `__has_builtin`.

mod atomics;
mod call;
mod floats;
mod integers;
mod shuffles;

use constructs::is_pure;
use hir::constant::Constant;
use hir::{Block, Expr, Intrinsic, StmtKind};
use source::Span;

use super::Lowering;
use super::builtins::call::{Use, intrinsic};
use crate::check::{objects, variables};
use crate::library::is_library_function;
use crate::operand::{Operand, Value};
use crate::types::{Integer, Kind, Qualifiers, Type};
use crate::vocabulary::is_listed;
use crate::{Reported, Result, ast, constants};

/// The builtins of this file.
const GENERAL: &str = "alloca assume assume_aligned c23_va_start choose_expr classify_type constant_p \
    dynamic_object_size expect expect_with_probability extract_return_addr FILE frame_address FUNCTION \
    ia32_pause LINE object_size prefetch return_address shuffle shufflevector trap unreachable va_copy \
    va_end va_start";

/// These take a type, so the parser knows them.
const PARSED: &str = "convertvector offsetof types_compatible_p va_arg";

/// The library functions that are never called, as an instruction or two will do.
const ALWAYS_BUILTIN: &str = "alloca cimag cimagf cimagl conj conjf conjl creal crealf creall";

/// The answer to `__has_builtin`.
pub fn has_builtin(name: &str) -> bool {
    let Some(bare) = name.strip_prefix("__builtin_") else { return atomics::named(name).is_some() };
    is_listed(GENERAL, bare)
        || is_listed(PARSED, bare)
        || floats::named(bare).is_some()
        || integers::named(bare).is_some()
        || is_library_function(bare)
}

/// The numbers of `__builtin_classify_type`.
fn type_class(ty: &Type, is_union: bool) -> i32 {
    match ty.kind() {
        Kind::Void => 0,
        Kind::Integer(_) | Kind::Enum(_) => 1,
        Kind::Float(_) => 8,
        Kind::Complex(_) => 9,
        Kind::Record(_) => 12 + i32::from(is_union),
        Kind::Vector(..) => 19,
        _ => 5,
    }
}

impl Lowering<'_> {
    /// `None` if the name is not that of a builtin, or calls the library.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Option<Result<Operand>> {
        let (call, mut stmts) = (Use { name, arguments, span }, Vec::new());
        let bare = name
            .strip_prefix("__builtin_")
            .or_else(|| is_listed(ALWAYS_BUILTIN, name).then_some(name));
        let value = match (bare, arguments) {
            (None, _) => self.atomic_builtin(atomics::named(name)?, call, &mut stmts),
            (Some("choose_expr"), [condition, then, otherwise]) => {
                return Some(
                    self.integer_constant(condition)
                        .and_then(|holds| self.operand(if holds != 0 { then } else { otherwise })),
                );
            }
            (Some("strlen"), [ast::Expr { kind: ast::ExprKind::String(text), .. }]) => {
                Ok(Value::integer(
                    text.bytes.iter().take_while(|&&byte| byte != 0).count() as u64,
                    Type::size(),
                ))
            }
            (Some(bare), _) if is_listed(GENERAL, bare) => {
                self.general_builtin(bare, call, &mut stmts)
            }
            (Some(bare), _) if let Some(builtin) = floats::named(bare) => {
                self.float_builtin(builtin, call, &mut stmts)
            }
            (Some(bare), _) => self.integer_builtin(integers::named(bare)?, call, &mut stmts),
        };
        Some(value.map(|value| value.after(stmts).into()))
    }

    fn wrong_count(&mut self, call: Use) -> Reported {
        self.unit
            .error(call.span, format!("`{}` is given the wrong number of arguments", call.name))
    }

    fn exactly<'e, const COUNT: usize>(&mut self, call: Use<'e>) -> Result<&'e [ast::Expr; COUNT]> {
        call.arguments.try_into().map_err(|_| self.wrong_count(call))
    }

    fn general_builtin(&mut self, bare: &str, call: Use, out: &mut Block) -> Result<Value> {
        let (pointer, void) = (Type::void().pointer(), Type::void());
        let any_pointer =
            Type::void().qualified(Qualifiers::CONST | Qualifiers::VOLATILE).pointer();
        Ok(match (bare, call.arguments) {
            ("alloca", [bytes]) => {
                intrinsic(Intrinsic::Alloca, [self.converted(bytes, &Type::long())?.expr], pointer)
            }
            ("assume", [condition]) => match self.condition(condition)? {
                holds if is_pure(&holds) => intrinsic(Intrinsic::Assume, [holds], void),
                _ => Value::void(Vec::new()),
            },
            ("assume_aligned" | "extract_return_addr", [address, rest @ ..]) => {
                rest.iter().try_for_each(|ignored| self.discard(ignored, out))?;
                self.converted(address, &any_pointer)?.convert(&pointer)
            }
            ("classify_type", [operand]) => {
                let ty = self.unevaluated(operand)?.ty().decayed();
                Value::integer(type_class(&ty, self.unit.is_union(&ty)), Type::int())
            }
            ("constant_p", [operand]) => {
                let value = self
                    .unevaluated(operand)
                    .and_then(|value| objects::read(self.unit, value, operand.span))?;
                let is_number = constants::value(self.unit, &value.expr)
                    .is_some_and(|constant| !matches!(constant, Constant::Address(..)));
                Value::integer(
                    is_number || matches!(operand.kind, ast::ExprKind::String(_)),
                    Type::int(),
                )
            }
            ("expect", [value, expected]) | ("expect_with_probability", [value, expected, _]) => {
                let operands = [
                    self.converted(value, &Type::long())?.expr,
                    self.converted(expected, &Type::long())?.expr,
                ];
                let Value { expr, ty } = intrinsic(Intrinsic::Expect, operands, Type::long());
                Value { expr: constants::folded(self.unit, expr), ty }
            }
            // The answers for an object whose size is not known.
            ("object_size" | "dynamic_object_size", [address, bound]) => {
                self.unevaluated(address)?;
                Value::integer(
                    if self.integer_constant(bound)? < 2 { u64::MAX } else { 0 },
                    Type::size(),
                )
            }
            ("prefetch", [address, hints @ ..]) if hints.len() <= 2 => {
                let mut hint = |position: usize, default, most| {
                    hints
                        .get(position)
                        .map_or(Ok(default), |hint| self.integer_constant(hint))
                        .map(|value| Expr::i32(value.clamp(0, most) as i32))
                };
                let (writes, locality) = (hint(0, 0, 1)?, hint(1, 3, 3)?);
                intrinsic(
                    Intrinsic::Named("prefetch"),
                    [self.converted(address, &any_pointer)?.expr, writes, locality, Expr::i32(1)],
                    void,
                )
            }
            ("return_address" | "frame_address", [level]) => {
                let name = if bare == "return_address" { "returnaddress" } else { "frameaddress" };
                intrinsic(
                    Intrinsic::Named(name),
                    [Expr::int(self.integer_constant(level)?, hir::Type::I32)],
                    pointer,
                )
            }
            ("ia32_pause", []) => intrinsic(Intrinsic::Named("x86.sse2.pause"), [], void),
            ("shuffle", [sources @ .., mask]) if matches!(sources.len(), 1 | 2) => {
                self.shuffle(sources, mask, out)?
            }
            ("shufflevector", [_, _, positions @ ..]) => {
                self.shuffle_by_constants(&call.arguments[..2], positions, out)?
            }
            ("trap", []) => Value::void(vec![
                intrinsic(Intrinsic::Trap, [], void).expr.eval(),
                StmtKind::Unreachable.into(),
            ]),
            ("unreachable", []) => Value::void(vec![StmtKind::Unreachable.into()]),
            ("va_start" | "c23_va_start", [list, ..]) => {
                if !self.function.as_ref().is_some_and(|function| function.ty.is_variadic) {
                    return Err(self.unit.error(
                        call.span,
                        "`va_start` belongs in a function whose parameters end with `...`",
                    ));
                }
                intrinsic(Intrinsic::VaStart, [self.va_list_address(list)?], void)
            }
            ("va_end", [list]) => intrinsic(Intrinsic::VaEnd, [self.va_list_address(list)?], void),
            ("va_copy", [to, from]) => intrinsic(
                Intrinsic::VaCopy,
                [self.va_list_address(to)?, self.va_list_address(from)?],
                void,
            ),
            ("LINE", []) => Value::integer(
                self.unit.sources.locate(call.span).map_or(0, |at| at.line),
                Integer::UnsignedInt.into(),
            ),
            ("FILE" | "FUNCTION", []) => {
                let file = self.unit.sources.locate(call.span).map_or("", |at| at.file);
                let text = if bare == "FILE" {
                    variables::narrow_string(self.unit, file)
                } else {
                    self.function_name()
                };
                objects::read(self.unit, Operand::Object(text), call.span)?
            }
            _ => return Err(self.wrong_count(call)),
        })
    }

    pub(super) fn va_list_address(&mut self, list: &ast::Expr) -> Result<Expr> {
        let value = self.value(list)?;
        if value.ty.pointee().and_then(Type::as_record)
            != self.unit.va_list.element().and_then(Type::as_record)
        {
            return Err(self.unit.type_error(
                list.span,
                "expected a `va_list`, found {}",
                &[&value.ty],
            ));
        }
        Ok(value.expr)
    }
}
