//! `print *` inside a compute construct. Devices have no Fortran runtime, so it becomes `printf`:
//! one call for all the scalars in a row, which keeps the lines of different threads apart.

use hir::{Expr, Intrinsic, rt};
use source::Span;

use super::{Specifiers, is_star};
use crate::Result;
use crate::ast;
use crate::lower::{Lowering, Type, Value};

/// What has yet to be printed.
#[derive(Default)]
struct Line {
    format: String,
    arguments: Vec<Expr>,
}

impl Lowering {
    pub(super) fn print_on_device(
        &mut self,
        specifiers: &mut Specifiers,
        items: &[ast::Expr],
    ) -> Result<()> {
        let unit = specifiers.take("unit").filter(|_| specifiers.verb == "write");
        let is_standard = match unit {
            Some(unit) => {
                is_star(unit)
                    || self.expr(unit)?.as_int() == Some(super::transfer::OUTPUT_UNIT.into())
            }
            None => false,
        };
        if !is_standard || !specifiers.take("fmt").is_some_and(is_star) {
            return Err(self.unsupported(
                specifiers.span,
                "input or output in a compute construct, other than `print *`,",
            ));
        }
        let mut line = Line::default();
        self.add_items(&mut line, items)?;
        line.format.push('\n');
        self.print(&mut line);
        Ok(())
    }

    /// Keeps what a construct prints in its place: the host's lines wait in the Fortran runtime's
    /// buffer, and a device's in the C library's.
    pub fn order_output(&mut self, construct: &mut hir::Block) {
        let [file, line] = self.source_position();
        let arguments = [Expr::i32(super::transfer::OUTPUT_UNIT), file, line];
        let module = &mut self.module;
        let cookie = module.call_runtime(rt::_FortranAioBeginFlush, arguments);
        let end = module.call_runtime(rt::_FortranAioEndIoStatement, [cookie]);
        construct.insert(0, end.eval());
        construct.push(module.call_runtime(rt::fflush, [Expr::null()]).eval());
    }

    fn print(&mut self, line: &mut Line) {
        let Line { format, arguments } = std::mem::take(line);
        if format.is_empty() {
            return;
        }
        let format = self.module.string(format.as_bytes());
        let call = self.module.call_prototype(*rt::printf, [format].into_iter().chain(arguments));
        self.emit(call.eval());
    }

    /// Prints by itself what `add` adds, as the body of a loop must.
    fn print_apart(&mut self, add: impl FnOnce(&mut Self, &mut Line) -> Result<()>) -> Result<()> {
        let mut line = Line::default();
        add(self, &mut line).map(|()| self.print(&mut line))
    }

    fn add_items(&mut self, line: &mut Line, items: &[ast::Expr]) -> Result<()> {
        items.iter().try_for_each(|item| match &item.kind {
            ast::ExprKind::ImpliedDo(inner, control) => {
                self.print(line);
                self.do_loop(control, |this| {
                    this.print_apart(|this, line| this.add_items(line, inner))
                })
            }
            _ => self.expr(item).and_then(|value| self.add_value(line, value, item.span)),
        })
    }

    fn add_value(&mut self, line: &mut Line, value: Value, span: Span) -> Result<()> {
        if value.rank() > 0 {
            self.print(line);
            return self.each(&value.shape, |this, indices| {
                let element = this.element(&value, indices)?;
                this.print_apart(|this, line| this.add_value(line, element, span))
            });
        }
        let (number, digits) =
            (self.scalar(&value), if value.ty.kind() == Some(4) { "%.9g" } else { "%.17g" });
        let (conversion, arguments) = match value.ty {
            Type::Integer(_) | Type::Boz => {
                ("%ld".to_owned(), vec![number.convert(hir::Type::I64)])
            }
            Type::Real(_) => (digits.to_owned(), vec![number.convert(hir::Type::F64)]),
            Type::Complex(_) => {
                let number = number.convert(hir::Type::Complex(hir::Float::Double));
                let parts = [Intrinsic::RealPart, Intrinsic::ImaginaryPart]
                    .map(|it| Expr::intrinsic(it, [number.clone()], hir::Type::F64));
                (format!("({digits},{digits})"), parts.into())
            }
            Type::Logical(_) => (
                "%c".to_owned(),
                vec![self.truth(&value).select(Expr::i32(b'T'.into()), Expr::i32(b'F'.into()))],
            ),
            Type::Character => (
                "%.*s".to_owned(),
                vec![value.text_length().convert(hir::Type::I32), self.address(&value)?],
            ),
            Type::Derived(_) => {
                return self
                    .plain_components(&value, span)?
                    .into_iter()
                    .try_for_each(|(_, part)| self.add_value(line, part, span));
            }
            _ => return Err(self.error(span, "this cannot be printed")),
        };
        line.format.extend([" ", &conversion]);
        line.arguments.extend(arguments.into_iter().map(|argument| self.keep(argument)));
        Ok(())
    }
}
