//! gfortran's procedures about the time of day, and about the processor time that the program has used.

use hir::{Expr, rt};

use super::common::{self, Call, library, real};
use crate::lower::context::{Lowering, Value};

/// The sizes of `struct rusage` and `struct tm`, in words.
const USAGE_WORDS: u64 = 18;
const CALENDAR_WORDS: u64 = 7;
/// Room for what `ctime_r` writes.
const DATE_BYTES: u64 = 26;

fn now(cx: &mut Lowering) -> Expr {
    library(cx, rt::time, [Expr::null()])
}

/// The address of a `struct tm`, by `gmtime_r` or `localtime_r`.
fn calendar(cx: &mut Lowering, function: rt::Function<2>, time: Expr) -> Expr {
    let (time, calendar) =
        (cx.define(time), cx.define(Expr::zero(hir::Type::I64.array(CALENDAR_WORDS))));
    library(cx, function, [time.address(), calendar.clone().address()]);
    calendar.address()
}

fn field(calendar: &Expr, position: i64) -> Expr {
    calendar.clone().offset_bytes(Expr::i64(4 * position)).deref_as(hir::Type::I32).load()
}

/// In seconds, to the millisecond, as `date_and_time` has it.
fn since_midnight(cx: &mut Lowering) -> Expr {
    let clock = cx.declare(hir::Type::I64.array(2));
    library(cx, rt::clock_gettime, [Expr::i32(0), clock.clone().address()]);
    let [seconds, nanoseconds] = [0, 1].map(|at| clock.clone().index(Expr::i64(at)).load());
    let today = calendar(cx, rt::localtime_r, seconds);
    let seconds = field(&today, 2) * 3600 + field(&today, 1) * 60 + field(&today, 0);
    seconds.convert(hir::Type::F64)
        + (nanoseconds / 1_000_000).convert(hir::Type::F64) / real(1e3, &hir::Type::F64)
}

pub fn reading(cx: &mut Lowering, call: &Call) -> Value {
    let reading = match call.name {
        "time" | "time8" => now(cx),
        "secnds" => {
            let seconds = since_midnight(cx).convert(call.ty.scalar()) - call[0].scalar();
            let seconds = cx.keep(seconds);
            common::is_negative(seconds.clone())
                .select(seconds.clone() + real(86_400.0, &seconds.ty), seconds)
        }
        _ => library(cx, rt::clock, []),
    };
    Value::of(call.ty, reading)
}

/// The seconds spent in the program and in the system. `dtime` counts from its last call, in any file.
pub fn usage(cx: &mut Lowering, call: &Call) -> Value {
    let usage = cx.define(Expr::zero(hir::Type::I64.array(USAGE_WORDS)));
    library(cx, rt::getrusage, [Expr::i32(0), usage.clone().address()]);
    let word = |position| usage.clone().index(Expr::i64(position)).load().convert(hir::Type::F64);
    let mut times = [0, 2].map(|at| cx.keep(word(at) + word(at + 1) / real(1e6, &hir::Type::F64)));
    if call.name == "dtime" {
        let last = *cx.made.last_times.get_or_insert_with(|| {
            let symbol = hir::Symbol::new("__ferry_last_times", hir::Linkage::Weak);
            let global =
                hir::Global { symbol, initializer: Some(Vec::new()), ..hir::Global::default() };
            cx.module.global(hir::Type::F64.array(2), global)
        });
        for (position, time) in (0..).zip(&mut times) {
            let before = cx.module.place(last).index(Expr::i64(position));
            let since = cx.keep(time.clone() - before.clone().load());
            cx.emit(before.assign(std::mem::replace(time, since)));
        }
    }
    if call.name != "second" {
        common::store_all(cx, &call[0], times.clone());
    }
    let [own, system] = times;
    common::answer(cx, call, own + system)
}

/// `ctime` and `fdate`.
pub fn spelled(cx: &mut Lowering, call: &Call) -> Value {
    let time = if call.name == "ctime" { call[0].index() } else { now(cx) };
    let (time, buffer) = (cx.define(time), cx.declare(hir::Type::U8.array(DATE_BYTES)));
    let string = library(cx, rt::ctime_r, [time.address(), buffer.address()]);
    let line = common::from_c(cx, string);
    Value { length: Some((line.text_length() - 1).max(Expr::i64(0))), ..line }
}

pub fn parts(cx: &mut Lowering, call: &Call) {
    let is_given = matches!(call.name, "gmtime" | "ltime");
    let time = if is_given { call[0].index() } else { now(cx) };
    let parts =
        calendar(cx, if call.name == "gmtime" { rt::gmtime_r } else { rt::localtime_r }, time);
    let field = |position| field(&parts, position);
    let values = match call.name {
        "idate" => vec![field(3), field(4) + 1, field(5) + 1900],
        "itime" => vec![field(2), field(1), field(0)],
        _ => (0..9).map(field).collect(),
    };
    common::store_all(cx, &call[usize::from(is_given)], values);
}
