//! The procedures that reach outside the program, through LLVM's Fortran runtime.

use hir::{Expr, rt};

use super::{Call, is_present};
use crate::Result;
use crate::lower::{Lowering, Type, Value};

const ALL_UNITS: i32 = -1;
const MOST_REASON_BYTES: i64 = 256;
/// The runtime's codes for a command that ran, and exited with 0, with 1, or with another status.
const COMMAND_HAS_RUN: [i32; 3] = [0, 3, 6];

impl Lowering {
    /// Stores a number in an argument, if the call has it.
    pub(super) fn report(
        &mut self,
        argument: Option<&Value>,
        number: Expr,
        call: &Call,
    ) -> Result<()> {
        let number = self.keep(number);
        let Some(argument) = argument else { return Ok(()) };
        self.when(is_present(argument), |this| {
            this.assign(argument, Value::of(argument.ty, number), call.span)
        })
    }

    /// The runtime's descriptor of each of these arguments, or null where one is absent.
    fn described<const N: usize>(
        &mut self,
        call: &Call,
        positions: [usize; N],
    ) -> Result<[Expr; N]> {
        let mut descriptors = positions.map(|_| Expr::null());
        for (descriptor, argument) in
            std::iter::zip(&mut descriptors, positions.map(|at| call.get(at)))
        {
            if let Some(argument) = argument {
                *descriptor =
                    is_present(argument).select(self.runtime_descriptor(argument)?, Expr::null());
            }
        }
        Ok(descriptors)
    }

    /// Calls a function of the runtime whose last two arguments are the source position.
    fn located(&mut self, function: rt::Prototype, arguments: impl Into<Vec<Expr>>) -> Expr {
        let arguments = [arguments.into(), self.source_position().into()].concat();
        self.module.call_prototype(function, arguments)
    }

    fn perform(&mut self, function: rt::Prototype, arguments: impl Into<Vec<Expr>>) -> Result<()> {
        let call = self.located(function, arguments);
        self.emit(call.eval());
        Ok(())
    }

    /// A `Bool` that is true unless an optional argument is there and false.
    fn is_not_cleared(&self, flag: Option<&Value>) -> Expr {
        flag.map_or(Expr::bool(true), |flag| (!is_present(flag)).or(self.truth(flag)))
    }
}

pub fn compiler(this: &mut Lowering, call: &Call) -> Result<Value> {
    let text = if call.name == "compiler_version" {
        concat!("Ferry ", env!("CARGO_PKG_VERSION"))
    } else {
        &this.options.spelled
    };
    Ok(Value::text(text.as_bytes()))
}

pub fn argument_count(this: &mut Lowering, _: &Call) -> Result<Value> {
    let count = this.module.call_runtime(rt::_FortranAArgumentCount, []);
    Ok(Value::of(this.default_integer(), this.keep(count)))
}

pub fn command(this: &mut Lowering, call: &Call) -> Result<()> {
    let arguments = this.described(call, [0, 1, 3])?;
    let status = this.located(*rt::_FortranAGetCommand, arguments);
    this.report(call.get(2), status, call)
}

pub fn argument(this: &mut Lowering, call: &Call) -> Result<()> {
    let [value, length, message] = this.described(call, [1, 2, 4])?;
    let number = this.scalar(&call[0]).convert(hir::Type::I32);
    let status = this.located(*rt::_FortranAGetCommandArgument, [number, value, length, message]);
    this.report(call.get(3), status, call)
}

pub fn environment(this: &mut Lowering, call: &Call) -> Result<()> {
    let [name, value, length, message] = this.described(call, [0, 1, 2, 5])?;
    let arguments = [name, value, length, this.is_not_cleared(call.get(4)), message];
    let status = this.located(*rt::_FortranAGetEnvVariable, arguments);
    this.report(call.get(3), status, call)
}

/// `execute_command_line` and `system`.
pub fn execute(this: &mut Lowering, call: &Call) -> Result<()> {
    // Without a `cmdstat`, the runtime stops the program when a command exits with an error.
    let outcome = Value::at(Type::Integer(4), this.define(Expr::i32(0)));
    let (waits, status, message) = match call.name {
        "system" => (Expr::bool(true), 1, usize::MAX),
        _ => (this.is_not_cleared(call.get(1)), 2, 4),
    };
    let [command, status] = this.described(call, [0, status])?;
    let reason = this.temporary(Type::Character, Some(Expr::i64(MOST_REASON_BYTES)), Vec::new());
    // The command may read what the program has written.
    let flush = this.module.call_runtime(rt::_FortranAFlush, [Expr::i32(ALL_UNITS)]);
    this.emit(flush.eval());
    let arguments = [
        command,
        waits,
        status,
        this.runtime_descriptor(&outcome)?,
        this.runtime_descriptor(&reason)?,
    ];
    this.perform(*rt::_FortranAExecuteCommandLine, arguments)?;
    let code = this.scalar(&outcome);
    let has_run = COMMAND_HAS_RUN
        .map(|it| code.clone().equals(Expr::i32(it)))
        .into_iter()
        .fold(Expr::bool(false), Expr::or);
    if let Some(message) = call.get(message) {
        this.when(is_present(message).and(!has_run.clone()), |this| {
            this.assign(message, reason, call.span)
        })?;
    }
    this.report(call.get(3), has_run.select(Expr::i32(0), code), call)
}

pub fn processor_time(this: &mut Lowering, call: &Call) -> Result<()> {
    let seconds = this.module.call_runtime(rt::_FortranACpuTime, []);
    this.report(call.get(0), seconds, call)
}

/// The narrowest integer argument chooses the clock's resolution.
pub fn clock(this: &mut Lowering, call: &Call) -> Result<()> {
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
        let answer = this.module.call_runtime(function, [Expr::i32(kind.into())]);
        this.report(argument.as_ref(), answer, call)?;
    }
    Ok(())
}

pub fn date(this: &mut Lowering, call: &Call) -> Result<()> {
    let mut arguments = Vec::new();
    for text in [0, 1, 2].map(|at| call.get(at)) {
        arguments.extend(match text {
            Some(text) => {
                [is_present(text).select(this.address(text)?, Expr::null()), text.text_length()]
            }
            None => [Expr::null(), Expr::i64(0)],
        });
    }
    arguments.extend(this.source_position());
    arguments.extend(this.described(call, [3])?);
    let date = this.module.call_prototype(*rt::_FortranADateAndTime, arguments);
    this.emit(date.eval());
    Ok(())
}

pub fn random_number(this: &mut Lowering, call: &Call) -> Result<()> {
    // The runtime has no generator for the widest reals.
    if call[0].ty == Type::Real(16) {
        let doubles = this.temporary(Type::Real(8), None, call[0].shape.clone());
        let descriptor = this.runtime_descriptor(&doubles)?;
        this.perform(*rt::_FortranARandomNumber, [descriptor])?;
        return this.assign(&call[0], doubles, call.span);
    }
    let arguments = this.described(call, [0])?;
    this.perform(*rt::_FortranARandomNumber, arguments)
}

pub fn random_seed(this: &mut Lowering, call: &Call) -> Result<()> {
    let arguments = this.described(call, [0, 1, 2])?;
    this.perform(*rt::_FortranARandomSeed, arguments)
}

pub fn random_start(this: &mut Lowering, call: &Call) -> Result<()> {
    let arguments = [this.truth(&call[0]), this.truth(&call[1])];
    let start = this.module.call_runtime(rt::_FortranARandomInit, arguments);
    this.emit(start.eval());
    Ok(())
}

/// An optional integer argument as an `I32` in memory.
fn by_reference(this: &mut Lowering, argument: Option<&Value>) -> Expr {
    let value = argument.map_or(Expr::i32(0), |value| this.scalar(value).convert(hir::Type::I32));
    this.define(value).address()
}

pub fn old_random(this: &mut Lowering, call: &Call) -> Result<Value> {
    let flag = by_reference(this, call.get(0));
    let number = this.located(*rt::_FortranARand, [flag]);
    Ok(Value::of(Type::Real(4), this.keep(number)))
}

/// `srand`, `sleep`, `exit` and `flush`.
pub fn of_integer(this: &mut Lowering, call: &Call) -> Result<()> {
    let number = |usual| call.get(0).map_or(Expr::i64(usual), |value| this.index(value));
    let (function, argument) = match call.name {
        "sleep" => (rt::_FortranASleep, number(0)),
        "exit" => (rt::_FortranAExit, number(0).convert(hir::Type::I32)),
        "flush" => (rt::_FortranAFlush, number(ALL_UNITS.into()).convert(hir::Type::I32)),
        _ => (rt::srand_, by_reference(this, call.get(0))),
    };
    let done = this.module.call_runtime(function, [argument]);
    this.emit(done.eval());
    Ok(())
}

pub fn abort(this: &mut Lowering, _: &Call) -> Result<()> {
    let abort = this.module.call_runtime(rt::abort, []);
    this.emit(abort.eval());
    Ok(())
}
