//! The calls that any statement makes: to begin, to pass a specifier, and to end.

use hir::{Expr, Place, Stmt, StmtKind, rt};

use crate::lower::context::{Lowering, Value};
use crate::lower::{array, assign, expr, runtime};
use crate::tree;
use crate::tree::{Callee, DerivedId, Io, Specifier};

/// A statement under way.
#[derive(Clone)]
pub struct Statement {
    cookie: Expr,
    /// Where the program handles failure: whether all has gone well so far.
    is_well: Option<Place>,
}

pub fn begin_io(
    cx: &mut Lowering,
    function: rt::Prototype,
    mut arguments: Vec<Expr>,
    io: &Io,
) -> Statement {
    arguments.extend(runtime::source_position(cx));
    let cookie = cx.module.call_prototype(function, arguments);
    let mut statement = Statement { cookie: cx.keep(cookie), is_well: None };
    let handlers = ["iostat", "err", "end", "eor", "iomsg"].map(|name| io.has(name));
    if handlers.contains(&true) {
        let enable =
            io_call(cx, &statement, *rt::_FortranAioEnableHandlers, handlers.map(Expr::bool));
        cx.emit(enable.eval());
        statement.is_well = Some(cx.define(Expr::bool(true)));
    }
    statement
}

pub fn io_call(
    cx: &mut Lowering,
    statement: &Statement,
    function: rt::Prototype,
    rest: impl IntoIterator<Item = Expr>,
) -> Expr {
    cx.module.call_prototype(function, [statement.cookie.clone()].into_iter().chain(rest))
}

/// Makes a call that yields whether it succeeded.
pub fn io_step(
    cx: &mut Lowering,
    statement: &Statement,
    function: rt::Prototype,
    rest: impl IntoIterator<Item = Expr>,
) {
    let succeeded = io_call(cx, statement, function, rest);
    cx.emit(match statement.is_well.clone() {
        Some(is_well) => is_well.clone().assign(is_well.load().and(succeeded)),
        None => succeeded.eval(),
    });
}

/// Skips `inside` after a failure, which may have left its subscripts undefined.
pub fn while_well(cx: &mut Lowering, statement: &Statement, inside: impl FnOnce(&mut Lowering)) {
    cx.when(statement.is_well.clone().map_or(Expr::bool(true), Place::load), inside)
}

/// A specifier, and the function that takes its text.
pub type Mode = (&'static str, rt::Function<3>);

/// The modes that both `open` and a transfer can set.
pub const EDITING_MODES: [Mode; 7] = [
    ("asynchronous", rt::_FortranAioSetAsynchronous),
    ("blank", rt::_FortranAioSetBlank),
    ("decimal", rt::_FortranAioSetDecimal),
    ("delim", rt::_FortranAioSetDelim),
    ("pad", rt::_FortranAioSetPad),
    ("round", rt::_FortranAioSetRound),
    ("sign", rt::_FortranAioSetSign),
];

pub fn end_io(cx: &mut Lowering, statement: &Statement, io: &Io) {
    if let Some(message) = io.value("iomsg") {
        let room = text_value(cx, message);
        let describe = io_call(cx, statement, *rt::_FortranAioGetIoMsg, room);
        cx.emit(describe.eval());
    }
    let status = io_call(cx, statement, *rt::_FortranAioEndIoStatement, []);
    let status = cx.keep(status);
    io.value("iostat").into_iter().for_each(|it| store_integer(cx, it, status.clone()));
    let is = |code| status.clone().equals(Expr::i32(code));
    for (name, holds) in
        [("end", is(-1)), ("eor", is(-2)), ("err", Expr::i32(0).less_than(status.clone()))]
    {
        if let Some(&Specifier::Label(label)) = io.get(name) {
            let jump = StmtKind::Goto(cx.label(label));
            cx.emit(Stmt::when(holds, vec![jump.into()]));
        }
    }
}

/// The address and the length of a string.
pub fn text_operands(cx: &mut Lowering, value: Value) -> [Expr; 2] {
    [array::address(cx, &value), value.text_length()]
}

pub fn text_value(cx: &mut Lowering, expr: &tree::Expr) -> [Expr; 2] {
    let value = expr::evaluate(cx, expr);
    text_operands(cx, value)
}

pub fn store_integer(cx: &mut Lowering, variable: &tree::Expr, number: Expr) {
    let (target, number) = (expr::evaluate(cx, variable), cx.keep(number));
    assign::assign(cx, &target, Value::of(target.ty, number))
}

/// Passes each of these specifiers that the statement has to its function, as a string.
pub fn set_modes(cx: &mut Lowering, statement: &Statement, io: &Io, modes: &[Mode]) {
    for (value, function) in
        modes.iter().filter_map(|&(name, function)| Some((io.value(name)?, function)))
    {
        let text = text_value(cx, value);
        io_step(cx, statement, *function, text);
    }
}

pub fn set_number(
    cx: &mut Lowering,
    statement: &Statement,
    value: Option<&tree::Expr>,
    function: rt::Function<2>,
) {
    if let Some(value) = value {
        let number = expr::integer(cx, value);
        io_step(cx, statement, *function, [number]);
    }
}

#[derive(Clone, Copy)]
pub struct Direction<'t> {
    pub is_input: bool,
    pub is_formatted: bool,
    /// The types that the program's own procedures transfer.
    pub defined: &'t [(DerivedId, Callee)],
}

pub const INPUT_UNIT: i32 = 5;

pub const OUTPUT_UNIT: i32 = 6;

/// An `I32`. A number beyond that becomes -1, which no unit has.
pub fn unit_number(cx: &mut Lowering, unit: Value) -> Expr {
    let wide = cx.keep(unit.scalar());
    let narrow = wide.clone().convert(hir::Type::I32);
    narrow.clone().convert(wide.ty.clone()).equals(wide).select(narrow, Expr::i32(-1))
}
