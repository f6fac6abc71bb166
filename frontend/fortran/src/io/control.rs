//! The start and the end of a program: `stop`, `error stop` and `pause`.

use hir::{Expr, StmtKind, rt};
use source::Span;

use crate::Result;
use crate::ast;
use crate::lower::{Lowering, Type};

/// The runtime would fold list-directed output at 80 columns, which gfortran's users do not expect.
const LINE_LENGTH: (&str, &str) = ("FORT_FMT_RECL", "1073741824");

impl Lowering {
    fn call_for_effect(&mut self, function: rt::Prototype, arguments: Vec<Expr>) {
        let call = self.module.call_prototype(function, arguments);
        self.emit(call.eval());
    }

    pub fn program_start(&mut self, count: Expr, arguments: Expr, environment: Expr) {
        let byte_order = self.options.byte_order.map(|order| ("FORT_CONVERT", order));
        let defaults = self.environment_defaults([LINE_LENGTH].into_iter().chain(byte_order));
        self.call_for_effect(
            *rt::_FortranAProgramStart,
            vec![count, arguments, environment, defaults],
        );
        if self.options.traps != 0 {
            self.call_for_effect(*rt::feenableexcept, vec![Expr::i32(self.options.traps)]);
        }
    }

    pub fn program_end(&mut self) {
        self.call_for_effect(*rt::_FortranAProgramEndStatement, Vec::new());
    }

    pub fn stop_statement(&mut self, stop: &ast::Stop, span: Span) -> Result<()> {
        let (is_pause, is_error) = (stop.verb == "pause", stop.verb == "error stop");
        let code = stop.code.as_ref().map(|code| self.expr(code)).transpose()?;
        let is_silent = Expr::bool(code.is_none() && !is_error);
        let is_quiet = stop.quiet.as_ref().map_or(Ok(is_silent), |quiet| self.condition(quiet))?;
        let ([stop, pause], mut arguments) = match code {
            None if is_pause => ([*rt::_FortranAPauseStatement; 2], Vec::new()),
            None => ([*rt::_FortranAStopStatement; 2], vec![Expr::i32(is_error.into())]),
            Some(text) if text.ty == Type::Character => (
                [*rt::_FortranAStopStatementText, *rt::_FortranAPauseStatementText],
                self.text_operands(text, span)?.into(),
            ),
            Some(number) => {
                let number = self.checked_scalar(
                    number,
                    Type::is_integer,
                    "an integer or a character string",
                    span,
                )?;
                (
                    [*rt::_FortranAStopStatement, *rt::_FortranAPauseStatementInt],
                    vec![self.scalar(&number).convert(hir::Type::I32)],
                )
            }
        };
        if is_pause {
            self.call_for_effect(pause, arguments);
        } else {
            arguments.extend([Expr::bool(is_error), is_quiet]);
            self.call_for_effect(stop, arguments);
            self.emit(StmtKind::Unreachable);
        }
        Ok(())
    }
}
