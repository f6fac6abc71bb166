//! Input and output, as calls of LLVM's Fortran runtime.
//!
//! A statement begins with a call that yields a cookie, passes that to one call for each specifier
//! and item, and ends with a call that yields its status.

mod control;
mod defined;
mod descriptor;
mod files;
mod kernels;
mod namelist;
mod transfer;

use hir::{Expr, Place, Stmt, StmtKind, rt};
use source::Span;

use crate::Result;
use crate::ast::{self, ExprKind};
use crate::lower::{Lowering, Type, Value};

/// The specifiers that no call has used yet.
struct Specifiers<'a> {
    left: Vec<(&'a str, &'a ast::Expr)>,
    verb: &'static str,
    span: Span,
}

impl<'a> Specifiers<'a> {
    fn take(&mut self, name: &str) -> Option<&'a ast::Expr> {
        let position = self.left.iter().position(|(own, _)| *own == name)?;
        Some(self.left.remove(position).1)
    }

    fn has(&self, name: &str) -> bool {
        self.left.iter().any(|(own, _)| *own == name)
    }
}

/// A statement under way.
#[derive(Clone)]
struct Statement {
    cookie: Expr,
    /// Where the program handles failure: whether all has gone well so far.
    is_well: Option<Place>,
}

fn is_star(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ExprKind::Star)
}

impl Lowering {
    pub fn io_statement(&mut self, io: &ast::Io, span: Span) -> Result<()> {
        let mut specifiers = Specifiers { left: Vec::new(), verb: io.verb, span };
        for (position, ast::Argument { keyword, value }) in io.specifiers.iter().enumerate() {
            let name = match (keyword, position) {
                (Some(keyword), _) => &*keyword.name,
                (None, 0) => "unit",
                (None, 1) if matches!(io.verb, "read" | "write") => "fmt",
                _ => return Err(self.error(value.span, "this specifier needs a keyword")),
            };
            if specifiers.has(name) {
                return Err(self.error(value.span, format!("`{name}` is given twice")));
            }
            specifiers.left.push((name, value));
        }
        self.enclosed(|this| {
            if this.directive_claims_output() {
                return this.print_on_device(&mut specifiers, &io.items);
            }
            let statement = match io.verb {
                "read" | "write" => this.transfer_statement(&mut specifiers, &io.items),
                "inquire" => this.inquire(&mut specifiers, &io.items),
                _ => this.file_statement(&mut specifiers),
            }?;
            this.end_io(&statement, &mut specifiers)
        })?;
        match specifiers.left.first() {
            Some((name, value)) => {
                Err(self.error(value.span, format!("`{}` cannot have `{name}` here", io.verb)))
            }
            None => Ok(()),
        }
    }

    /// The file's name and the line, for the runtime's messages.
    pub fn source_position(&mut self) -> [Expr; 2] {
        let (file, line) = self
            .sources
            .locate(self.span)
            .map_or((String::new(), 0), |at| (at.file.to_owned(), at.line));
        [self.module.string(file.as_bytes()), Expr::i32(line as i32)]
    }

    fn begin_io(
        &mut self,
        function: rt::Prototype,
        mut arguments: Vec<Expr>,
        specifiers: &Specifiers,
    ) -> Statement {
        arguments.extend(self.source_position());
        let cookie = self.module.call_prototype(function, arguments);
        let mut statement = Statement { cookie: self.keep(cookie), is_well: None };
        let handlers = ["iostat", "err", "end", "eor", "iomsg"].map(|name| specifiers.has(name));
        if handlers.contains(&true) {
            let enable =
                self.io_call(&statement, *rt::_FortranAioEnableHandlers, handlers.map(Expr::bool));
            self.emit(enable.eval());
            statement.is_well = Some(self.define(Expr::bool(true)));
        }
        statement
    }

    fn io_call(
        &mut self,
        statement: &Statement,
        function: rt::Prototype,
        rest: impl IntoIterator<Item = Expr>,
    ) -> Expr {
        self.module.call_prototype(function, [statement.cookie.clone()].into_iter().chain(rest))
    }

    /// Makes a call that yields whether it succeeded.
    fn io_step(
        &mut self,
        statement: &Statement,
        function: rt::Prototype,
        rest: impl IntoIterator<Item = Expr>,
    ) {
        let succeeded = self.io_call(statement, function, rest);
        self.emit(match statement.is_well.clone() {
            Some(is_well) => is_well.clone().assign(is_well.load().and(succeeded)),
            None => succeeded.eval(),
        });
    }

    /// Skips `inside` after a failure, which may have left its subscripts undefined.
    fn while_well(
        &mut self,
        statement: &Statement,
        inside: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.when(statement.is_well.clone().map_or(Expr::bool(true), Place::load), inside)
    }

    fn end_io(&mut self, statement: &Statement, specifiers: &mut Specifiers) -> Result<()> {
        if let Some(message) = specifiers.take("iomsg") {
            let room = self.text_variable(message)?;
            let describe = self.io_call(statement, *rt::_FortranAioGetIoMsg, room);
            self.emit(describe.eval());
        }
        let status = self.io_call(statement, *rt::_FortranAioEndIoStatement, []);
        let status = self.keep(status);
        if let Some(variable) = specifiers.take("iostat") {
            self.store_integer(variable, status.clone())?;
        }
        let is = |code| status.clone().equals(Expr::i32(code));
        for (name, condition) in
            [("end", is(-1)), ("eor", is(-2)), ("err", Expr::i32(0).less_than(status.clone()))]
        {
            if let Some(target) = specifiers.take(name) {
                let label = label_number(target)
                    .ok_or_else(|| self.error(target.span, "expected a label"))?;
                let jump = StmtKind::Goto(self.label(label, target.span)?);
                self.emit(Stmt::when(condition, vec![jump.into()]));
            }
        }
        Ok(())
    }

    fn checked_scalar(
        &mut self,
        value: Value,
        fits: fn(Type) -> bool,
        what: &str,
        span: Span,
    ) -> Result<Value> {
        if value.rank() == 0 && fits(value.ty) {
            Ok(value)
        } else {
            Err(self.error(span, format!("expected {what}")))
        }
    }

    /// The address and the length of a string.
    fn text_operands(&mut self, value: Value, span: Span) -> Result<[Expr; 2]> {
        let value =
            self.checked_scalar(value, |ty| ty == Type::Character, "a character string", span)?;
        Ok([self.address(&value)?, value.text_length()])
    }

    fn text_value(&mut self, expr: &ast::Expr) -> Result<[Expr; 2]> {
        self.expr(expr).and_then(|value| self.text_operands(value, expr.span))
    }

    fn text_variable(&mut self, expr: &ast::Expr) -> Result<[Expr; 2]> {
        self.variable(expr).and_then(|value| self.text_operands(value, expr.span))
    }

    fn store_integer(&mut self, variable: &ast::Expr, number: Expr) -> Result<()> {
        let target = self.variable(variable)?;
        let target =
            self.checked_scalar(target, Type::is_integer, "an integer variable", variable.span)?;
        let number = self.keep(number);
        self.assign(&target, Value::of(target.ty, number), variable.span)
    }

    /// Passes each of these specifiers that the statement has to its function, as a string.
    fn set_modes(
        &mut self,
        statement: &Statement,
        specifiers: &mut Specifiers,
        modes: &[Mode],
    ) -> Result<()> {
        for &(name, function) in modes {
            if let Some(value) = specifiers.take(name) {
                let text = self.text_value(value)?;
                self.io_step(statement, *function, text);
            }
        }
        Ok(())
    }

    fn set_number(
        &mut self,
        statement: &Statement,
        value: Option<&ast::Expr>,
        function: rt::Function<2>,
    ) -> Result<()> {
        if let Some(value) = value {
            let number = self.integer(value)?;
            self.io_step(statement, *function, [number]);
        }
        Ok(())
    }
}

/// A specifier, and the function that takes its text.
type Mode = (&'static str, rt::Function<3>);

/// The modes that both `open` and a transfer can set.
const EDITING_MODES: [Mode; 7] = [
    ("asynchronous", rt::_FortranAioSetAsynchronous),
    ("blank", rt::_FortranAioSetBlank),
    ("decimal", rt::_FortranAioSetDecimal),
    ("delim", rt::_FortranAioSetDelim),
    ("pad", rt::_FortranAioSetPad),
    ("round", rt::_FortranAioSetRound),
    ("sign", rt::_FortranAioSetSign),
];

fn label_number(expr: &ast::Expr) -> Option<u32> {
    match expr.kind {
        ExprKind::Integer(number, None) => number.try_into().ok(),
        _ => None,
    }
}
