//! `read`, `write` and `print`: the unit, the format, and the items.

use hir::{Expr, Intrinsic, rt};
use source::Span;

use super::{EDITING_MODES, Specifiers, Statement, is_star, label_number};
use crate::Result;
use crate::ast::{self, ExprKind};
use crate::lower::{Lowering, Type, Value};

const INPUT_UNIT: i32 = 5;
pub const OUTPUT_UNIT: i32 = 6;

enum Format {
    Unformatted,
    List,
    /// The address of the group's description.
    Namelist(Expr),
    /// An address and a length.
    Text([Expr; 2]),
}

#[derive(Clone, Copy)]
pub(super) struct Direction {
    pub is_input: bool,
    pub is_formatted: bool,
}

impl Lowering {
    pub(super) fn transfer_statement(
        &mut self,
        specifiers: &mut Specifiers,
        items: &[ast::Expr],
    ) -> Result<Statement> {
        let is_input = specifiers.verb == "read";
        let format = self.format_of(specifiers)?;
        let (statement, unit) = self.begin_transfer(specifiers, &format, is_input)?;
        if matches!(format, Format::Namelist(_)) && !is_input && !specifiers.has("delim") {
            self.quote_text(&statement, unit)?;
        }
        self.set_modes(&statement, specifiers, &[("advance", rt::_FortranAioSetAdvance)])?;
        self.set_modes(&statement, specifiers, &EDITING_MODES)?;
        self.set_number(&statement, specifiers.take("pos"), rt::_FortranAioSetPos)?;
        self.set_number(&statement, specifiers.take("rec"), rt::_FortranAioSetRec)?;
        if let Format::Namelist(group) = &format {
            if let Some(item) = items.first() {
                return Err(self.error(item.span, "a transfer of a namelist has no items"));
            }
            let function = if is_input {
                *rt::_FortranAioInputNamelist
            } else {
                *rt::_FortranAioOutputNamelist
            };
            self.io_step(&statement, function, [group.clone()]);
        }
        let direction =
            Direction { is_input, is_formatted: !matches!(format, Format::Unformatted) };
        self.transfer_items(&statement, items, direction)?;
        let counts = [("size", rt::_FortranAioGetSize), ("id", rt::_FortranAioGetAsynchronousId)];
        for (name, function) in counts {
            if let Some(variable) = specifiers.take(name) {
                let count = self.io_call(&statement, *function, []);
                self.store_integer(variable, count)?;
            }
        }
        Ok(statement)
    }

    fn format_of(&mut self, specifiers: &mut Specifiers) -> Result<Format> {
        let is_group = specifiers.has("nml");
        let Some(format) = specifiers.take(if is_group { "nml" } else { "fmt" }) else {
            return Ok(Format::Unformatted);
        };
        if let Some(name) = format.as_name()
            && let Some(members) = self.namelist(name)
        {
            return Ok(Format::Namelist(self.namelist_group(
                name,
                members?,
                specifiers.verb == "read",
                format.span,
            )?));
        }
        let text = match label_number(format) {
            _ if is_group => return Err(self.error(format.span, "expected the name of a namelist")),
            _ if is_star(format) => return Ok(Format::List),
            Some(label) => match self.format(label) {
                Some(text) => Value::text(text),
                None => {
                    return Err(self.error(
                        format.span,
                        format!("no `format` statement has the label {label}"),
                    ));
                }
            },
            None => self.expr(format)?,
        };
        if text.ty != Type::Character {
            return Err(
                self.error(format.span, "a format must be a label, a character string or `*`")
            );
        }
        let text = self.contiguous(text, false)?;
        Ok(Format::Text([self.address(&text)?, text.size() * text.text_length()]))
    }

    /// Also returns the number of an external unit.
    fn begin_transfer(
        &mut self,
        specifiers: &mut Specifiers,
        format: &Format,
        is_input: bool,
    ) -> Result<(Statement, Option<Expr>)> {
        let either = |input: rt::Prototype, output| if is_input { input } else { output };
        let Some(unit) = specifiers.take("unit") else {
            return Err(self.error(specifiers.span, "this statement needs a unit"));
        };
        let value = match is_star(unit) {
            true => Value::of(
                Type::Integer(4),
                Expr::i32(if is_input { INPUT_UNIT } else { OUTPUT_UNIT }),
            ),
            false => self.expr(unit)?,
        };
        let text = match format {
            Format::Text(text) => [&text[..], &[Expr::null()]].concat(),
            _ => Vec::new(),
        };
        let no_scratch = vec![Expr::null(), Expr::i64(0)];
        let mut external = None;
        let (function, arguments) = if value.ty != Type::Character {
            let number = self.unit_number(value, unit.span)?;
            external = Some(number.clone());
            let function = match format {
                Format::Unformatted => either(
                    *rt::_FortranAioBeginUnformattedInput,
                    *rt::_FortranAioBeginUnformattedOutput,
                ),
                Format::Text(_) => either(
                    *rt::_FortranAioBeginExternalFormattedInput,
                    *rt::_FortranAioBeginExternalFormattedOutput,
                ),
                _ => either(
                    *rt::_FortranAioBeginExternalListInput,
                    *rt::_FortranAioBeginExternalListOutput,
                ),
            };
            (function, [text, vec![number]].concat())
        } else if matches!(format, Format::Unformatted) || !(is_input || value.is_variable()) {
            return Err(
                self.error(unit.span, "an internal file must be a variable, and needs a format")
            );
        } else if value.rank() == 0 {
            let function = if text.is_empty() {
                either(
                    *rt::_FortranAioBeginInternalListInput,
                    *rt::_FortranAioBeginInternalListOutput,
                )
            } else {
                either(
                    *rt::_FortranAioBeginInternalFormattedInput,
                    *rt::_FortranAioBeginInternalFormattedOutput,
                )
            };
            (function, [self.text_operands(value, unit.span)?.into(), text, no_scratch].concat())
        } else {
            let function = if text.is_empty() {
                either(
                    *rt::_FortranAioBeginInternalArrayListInput,
                    *rt::_FortranAioBeginInternalArrayListOutput,
                )
            } else {
                either(
                    *rt::_FortranAioBeginInternalArrayFormattedInput,
                    *rt::_FortranAioBeginInternalArrayFormattedOutput,
                )
            };
            (function, [vec![self.runtime_descriptor(&value)?], text, no_scratch].concat())
        };
        Ok((self.begin_io(function, arguments, specifiers), external))
    }

    /// An `I32`. A number beyond that becomes -1, which no unit has.
    pub(super) fn unit_number(&mut self, unit: Value, span: Span) -> Result<Expr> {
        let unit = self.checked_scalar(unit, Type::is_integer, "a unit's number", span)?;
        let wide = self.keep(self.scalar(&unit));
        let narrow = wide.clone().convert(hir::Type::I32);
        Ok(narrow.clone().convert(wide.ty.clone()).equals(wide).select(narrow, Expr::i32(-1)))
    }

    pub(super) fn transfer_items(
        &mut self,
        statement: &Statement,
        items: &[ast::Expr],
        direction: Direction,
    ) -> Result<()> {
        items.iter().try_for_each(|item| {
            self.while_well(statement, |this| match &item.kind {
                ExprKind::ImpliedDo(inner, control) => {
                    this.do_loop(control, |this| this.transfer_items(statement, inner, direction))
                }
                _ => {
                    let value =
                        if direction.is_input { this.variable(item) } else { this.expr(item) }?;
                    this.common_shape(std::slice::from_ref(&value), item.span)?;
                    this.transfer_value(statement, value, direction, item.span)
                }
            })
        })
    }

    fn transfer_value(
        &mut self,
        statement: &Statement,
        value: Value,
        direction: Direction,
        span: Span,
    ) -> Result<()> {
        let is_record = matches!(value.ty, Type::Derived(_));
        if !is_record && value.ty.kind().is_none() && value.ty != Type::Boz {
            return Err(self.error(span, "this cannot be read or written"));
        }
        if is_record && value.rank() == 0 {
            return self.transfer_record(statement, &value, direction, span);
        }
        let is_printed = direction.is_formatted && !direction.is_input;
        // A vector subscript picks elements that no descriptor can describe.
        let is_scattered = value.as_object().is_none() && value.as_constant().is_none();
        if value.rank() > 0 && (is_record || is_scattered) {
            return self.each(&value.shape, |this, indices| {
                let element = this.element(&value, indices)?;
                this.transfer_value(statement, element, direction, span)
            });
        }
        let number = self.scalar(&value);
        let parts = |part| {
            [Intrinsic::RealPart, Intrinsic::ImaginaryPart]
                .map(|it| Expr::intrinsic(it, [number.clone()], hir::Type::Float(part)))
        };
        let (function, arguments) = match value.ty {
            _ if direction.is_input => {
                (*rt::_FortranAioInputDescriptor, vec![self.runtime_descriptor(&value)?])
            }
            _ if !is_printed || value.rank() > 0 => {
                (*rt::_FortranAioOutputDescriptor, vec![self.runtime_descriptor(&value)?])
            }
            Type::Integer(4) => (*rt::_FortranAioOutputInteger32, vec![number]),
            Type::Integer(8) => (*rt::_FortranAioOutputInteger64, vec![number]),
            Type::Real(4) => (*rt::_FortranAioOutputReal32, vec![number]),
            Type::Real(8) => (*rt::_FortranAioOutputReal64, vec![number]),
            Type::Complex(4) => (*rt::_FortranAioOutputComplex32, parts(hir::Float::Single).into()),
            Type::Complex(8) => (*rt::_FortranAioOutputComplex64, parts(hir::Float::Double).into()),
            Type::Logical(_) => (*rt::_FortranAioOutputLogical, vec![self.truth(&value)]),
            Type::Character => {
                (*rt::_FortranAioOutputAscii, self.text_operands(value, span)?.into())
            }
            _ => (*rt::_FortranAioOutputDescriptor, vec![self.runtime_descriptor(&value)?]),
        };
        self.io_step(statement, function, arguments);
        Ok(())
    }

    fn transfer_record(
        &mut self,
        statement: &Statement,
        record: &Value,
        direction: Direction,
        span: Span,
    ) -> Result<()> {
        if let Some(function) = self.defined_transfer(record, direction, span)? {
            let operands = self.defined_operands(record, function, direction, span)?;
            let function = if direction.is_input {
                *rt::_FortranAioInputDerivedType
            } else {
                *rt::_FortranAioOutputDerivedType
            };
            self.io_step(statement, function, operands);
            return Ok(());
        }
        self.plain_components(record, span)?.into_iter().try_for_each(|(_, component)| {
            crate::with_stack(|| self.transfer_value(statement, component, direction, span))
        })
    }

    /// The components of a scalar record, all of which must lie inside it.
    pub(super) fn plain_components(
        &mut self,
        record: &Value,
        span: Span,
    ) -> Result<Vec<(ast::Name, Value)>> {
        let components = self.components(record)?;
        let is_indirect =
            |value: &Value| value.holder().is_some() || matches!(value.ty, Type::Procedure(_));
        match components.iter().find(|(_, value)| is_indirect(value)) {
            Some((name, _)) => Err(self.error(span, format!("this cannot be read or written whole, since `{name}` is allocatable or a pointer"))),
            None => Ok(components),
        }
    }
}
