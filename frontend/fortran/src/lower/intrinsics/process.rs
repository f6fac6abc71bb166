//! gfortran's procedures about the process: its numbers, its names, its last fault and its signals.

use hir::{Expr, rt};

use super::common::{self, Call, library};
use super::text::for_c;
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, memory, text};
use crate::tree::Type;

const MOST_NAME_BYTES: u64 = 4096;
const SIGALRM: i32 = 14;
const ERANGE: i32 = 34;

pub fn number(cx: &mut Lowering, call: &Call) -> Value {
    let number = match call.name {
        "getpid" => library(cx, rt::getpid, []),
        "getuid" => library(cx, rt::getuid, []),
        "getgid" => library(cx, rt::getgid, []),
        "ierrno" => common::errno(cx),
        _ => memory::try_allocate(cx, call[0].index()),
    };
    Value::of(call.ty, number)
}

pub fn action(cx: &mut Lowering, call: &Call) {
    let effect = match call.name {
        "free" => return memory::free(cx, call[0].index().convert(hir::Type::byte_pointer())),
        "backtrace" => cx.module.call_runtime(rt::backtrace_, []),
        "perror" => {
            let string = for_c(cx, &call[0]);
            cx.module.call_runtime(rt::perror, [string])
        }
        _ => {
            let address = array::address(cx, &call[0]);
            cx.module.call_runtime(rt::getlog_, [address, call[0].text_length()])
        }
    };
    cx.emit(effect.eval());
}

pub fn last_fault(cx: &mut Lowering, _: &Call) -> Value {
    let code = common::errno(cx);
    let message = library(cx, rt::strerror, [code]);
    common::from_c(cx, message)
}

/// `getcwd` and `hostnm`. A name that does not fit is a fault, and leaves blanks.
pub fn name(cx: &mut Lowering, call: &Call) -> Value {
    let buffer = cx.define(Expr::zero(hir::Type::U8.array(MOST_NAME_BYTES + 1))).address();
    let arguments = [buffer.clone(), Expr::int(MOST_NAME_BYTES, hir::Type::U64)];
    let has_failed = match call.name {
        "getcwd" => library(cx, rt::getcwd, arguments).is_zero(),
        _ => !library(cx, rt::gethostname, arguments).is_zero(),
    };
    let code = has_failed.select(common::errno(cx), Expr::i32(0));
    let name = common::from_c(cx, buffer.clone().convert(hir::Type::byte_pointer()));
    let code = cx
        .keep(call[0].text_length().less_than(name.text_length()).select(Expr::i32(ERANGE), code));
    let length = Some(code.clone().is_zero().select(name.text_length(), Expr::i64(0)));
    text::store_text(cx, &call[0], &Value { length, ..name });
    common::answer(cx, call, code)
}

pub fn control(cx: &mut Lowering, call: &Call) -> Value {
    let number = |position: usize| call[position].scalar().convert(hir::Type::I32);
    let handler = || match call[1].ty {
        Type::Procedure(_) => call[1].scalar(),
        _ => call[1].index().convert(hir::Type::byte_pointer()),
    };
    let result = match call.name {
        "umask" => library(cx, rt::umask, [number(0)]),
        "signal" => library(cx, rt::signal, [number(0), handler()]).convert(hir::Type::I64),
        "alarm" => {
            library(cx, rt::signal, [Expr::i32(SIGALRM), handler()]);
            library(cx, rt::alarm, [number(0)])
        }
        _ => {
            let has_failed = !library(cx, rt::kill, [number(0), number(1)]).is_zero();
            return common::outcome(cx, call, has_failed);
        }
    };
    common::answer(cx, call, result)
}
