//! The procedures that reach outside the program, through LLVM's Fortran runtime.

use hir::{Expr, rt};

use super::common;
use super::common::Call;
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, assign, runtime};
use crate::tree::Type;

const ALL_UNITS: i32 = -1;

const MOST_REASON_BYTES: i64 = 256;

/// The runtime's codes for a command that ran, and exited with 0, with 1, or with another status.
const COMMAND_HAS_RUN: [i32; 3] = [0, 3, 6];

/// The runtime's descriptor of each of these arguments, or null where one is absent.
fn described<const N: usize>(cx: &mut Lowering, call: &Call, positions: [usize; N]) -> [Expr; N] {
    let mut descriptors = positions.map(|_| Expr::null());
    for (descriptor, argument) in std::iter::zip(&mut descriptors, positions.map(|at| call.get(at)))
    {
        if let Some(argument) = argument {
            *descriptor = argument
                .is_present()
                .select(runtime::runtime_descriptor(cx, argument), Expr::null());
        }
    }
    descriptors
}

/// Calls a function of the runtime whose last two arguments are the source position.
fn located(cx: &mut Lowering, function: rt::Prototype, arguments: impl Into<Vec<Expr>>) -> Expr {
    let arguments = [arguments.into(), runtime::source_position(cx).into()].concat();
    cx.module.call_prototype(function, arguments)
}

fn call_located(cx: &mut Lowering, function: rt::Prototype, arguments: impl Into<Vec<Expr>>) {
    let call = located(cx, function, arguments);
    cx.emit(call.eval());
}

/// A `Bool` that is true unless an optional argument is there and false.
fn is_not_cleared(flag: Option<&Value>) -> Expr {
    flag.map_or(Expr::bool(true), |flag| (!flag.is_present()).or(flag.truth()))
}

pub fn argument_count(cx: &mut Lowering, call: &Call) -> Value {
    let count = cx.module.call_runtime(rt::_FortranAArgumentCount, []);
    Value::of(call.ty, cx.keep(count))
}

pub fn command(cx: &mut Lowering, call: &Call) {
    let arguments = described(cx, call, [0, 1, 3]);
    let status = located(cx, *rt::_FortranAGetCommand, arguments);
    common::report(cx, call.get(2), status)
}

pub fn argument(cx: &mut Lowering, call: &Call) {
    let [value, length, message] = described(cx, call, [1, 2, 4]);
    let number = call[0].scalar().convert(hir::Type::I32);
    let status = located(cx, *rt::_FortranAGetCommandArgument, [number, value, length, message]);
    common::report(cx, call.get(3), status)
}

pub fn environment(cx: &mut Lowering, call: &Call) {
    let [name, value, length, message] = described(cx, call, [0, 1, 2, 5]);
    let arguments = [name, value, length, is_not_cleared(call.get(4)), message];
    let status = located(cx, *rt::_FortranAGetEnvVariable, arguments);
    common::report(cx, call.get(3), status)
}

pub fn shell(cx: &mut Lowering, call: &Call) -> Value {
    let status = Value::at(Type::Integer(4), cx.define(Expr::i32(0)));
    execute(
        cx,
        &Call {
            arguments: vec![Some(call[0].clone()), None, Some(status.clone())],
            ..call.clone()
        },
    );
    common::answer(cx, call, status.scalar())
}
pub fn execute(cx: &mut Lowering, call: &Call) {
    // Without a `cmdstat`, the runtime stops the program when a command exits with an error.
    let outcome = Value::at(Type::Integer(4), cx.define(Expr::i32(0)));
    let (waits, [command, status]) = (is_not_cleared(call.get(1)), described(cx, call, [0, 2]));
    let reason =
        array::temporary(cx, Type::Character, Some(Expr::i64(MOST_REASON_BYTES)), Vec::new());
    // The command may read what the program has written.
    let flush = cx.module.call_runtime(rt::_FortranAFlush, [Expr::i32(ALL_UNITS)]);
    cx.emit(flush.eval());
    let arguments = [
        command,
        waits,
        status,
        runtime::runtime_descriptor(cx, &outcome),
        runtime::runtime_descriptor(cx, &reason),
    ];
    call_located(cx, *rt::_FortranAExecuteCommandLine, arguments);
    let code = outcome.scalar();
    let has_run = COMMAND_HAS_RUN
        .map(|it| code.clone().equals(Expr::i32(it)))
        .into_iter()
        .fold(Expr::bool(false), Expr::or);
    if let Some(message) = call.get(4) {
        cx.when(message.is_present().and(!has_run.clone()), |cx| {
            assign::assign(cx, message, reason)
        });
    }
    common::report(cx, call.get(3), has_run.select(Expr::i32(0), code))
}

pub fn processor_time(cx: &mut Lowering, call: &Call) {
    let seconds = cx.module.call_runtime(rt::_FortranACpuTime, []);
    common::report(cx, call.get(0), seconds)
}

/// The narrowest integer argument chooses the clock's resolution.
pub fn clock(cx: &mut Lowering, call: &Call) {
    let kind = call
        .given()
        .filter(|it| it.ty.is_integer())
        .filter_map(|it| it.ty.kind())
        .min()
        .unwrap_or(8)
        .min(8);
    let functions = [
        rt::_FortranASystemClockCount,
        rt::_FortranASystemClockCountRate,
        rt::_FortranASystemClockCountMax,
    ];
    for (function, argument) in
        std::iter::zip(functions, &call.arguments).filter(|(_, argument)| argument.is_some())
    {
        let answer = cx.module.call_runtime(function, [Expr::i32(kind.into())]);
        common::report(cx, argument.as_ref(), answer);
    }
}

pub fn date(cx: &mut Lowering, call: &Call) {
    let mut arguments = Vec::new();
    for text in [0, 1, 2].map(|at| call.get(at)) {
        arguments.extend(match text {
            Some(text) => [
                text.is_present().select(array::address(cx, text), Expr::null()),
                text.text_length(),
            ],
            None => [Expr::null(), Expr::i64(0)],
        });
    }
    arguments.extend(runtime::source_position(cx));
    arguments.extend(described(cx, call, [3]));
    let date = cx.module.call_prototype(*rt::_FortranADateAndTime, arguments);
    cx.emit(date.eval());
}

pub fn random_number(cx: &mut Lowering, call: &Call) {
    // The runtime has no generator for the widest reals.
    if call[0].ty == Type::Real(16) {
        let doubles = array::temporary(cx, Type::Real(8), None, call[0].shape.clone());
        let descriptor = runtime::runtime_descriptor(cx, &doubles);
        call_located(cx, *rt::_FortranARandomNumber, [descriptor]);
        return assign::assign(cx, &call[0], doubles);
    }
    let arguments = described(cx, call, [0]);
    call_located(cx, *rt::_FortranARandomNumber, arguments)
}

pub fn random_seed(cx: &mut Lowering, call: &Call) {
    let arguments = described(cx, call, [0, 1, 2]);
    call_located(cx, *rt::_FortranARandomSeed, arguments)
}

pub fn random_start(cx: &mut Lowering, call: &Call) {
    let arguments = [call[0].truth(), call[1].truth()];
    let start = cx.module.call_runtime(rt::_FortranARandomInit, arguments);
    cx.emit(start.eval());
}

/// An optional integer argument as an `I32` in memory.
fn by_reference(cx: &mut Lowering, argument: Option<&Value>) -> Expr {
    let value = argument.map_or(Expr::i32(0), |value| value.scalar().convert(hir::Type::I32));
    cx.define(value).address()
}

pub fn old_random(cx: &mut Lowering, call: &Call) -> Value {
    let flag = by_reference(cx, call.get(0));
    if call.name == "irand" {
        let number = cx.module.call_runtime(rt::_FortranAIrand, [flag]);
        return common::answer(cx, call, number);
    }
    let number = located(cx, *rt::_FortranARand, [flag]);
    Value::of(Type::Real(4), cx.keep(number))
}

/// `srand`, `sleep`, `exit` and `flush`.
pub fn of_integer(cx: &mut Lowering, call: &Call) {
    let number = |usual| call.get(0).map_or(Expr::i64(usual), |value| value.index());
    let (function, argument) = match call.name {
        "sleep" => (rt::_FortranASleep, number(0)),
        "exit" => (rt::_FortranAExit, number(0).convert(hir::Type::I32)),
        "flush" => (rt::_FortranAFlush, number(ALL_UNITS.into()).convert(hir::Type::I32)),
        _ => (rt::srand_, by_reference(cx, call.get(0))),
    };
    let done = cx.module.call_runtime(function, [argument]);
    cx.emit(done.eval());
}

pub fn abort(cx: &mut Lowering, _: &Call) {
    let abort = cx.module.call_runtime(rt::abort, []);
    cx.emit(abort.eval());
}
