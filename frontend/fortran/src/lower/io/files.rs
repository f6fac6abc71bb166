//! The statements that connect, position and ask about files.

use hir::{Expr, rt};

use super::cookie::{Direction, EDITING_MODES, Mode, Statement};
use super::{cookie, namelist, transfer};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::Sure;
use crate::lower::{assign, expr};
use crate::tree::Io;

const STATUS: Mode = ("status", rt::_FortranAioSetStatus);

const CONNECTION_MODES: [Mode; 9] = [
    ("file", rt::_FortranAioSetFile),
    ("access", rt::_FortranAioSetAccess),
    ("action", rt::_FortranAioSetAction),
    ("carriagecontrol", rt::_FortranAioSetCarriagecontrol),
    ("convert", rt::_FortranAioSetConvert),
    ("encoding", rt::_FortranAioSetEncoding),
    ("form", rt::_FortranAioSetForm),
    ("position", rt::_FortranAioSetPosition),
    STATUS,
];

const TEXT_INQUIRIES: &str = "access action asynchronous blank carriagecontrol convert decimal delim direct encoding \
    form formatted name pad position read readwrite round sequential sign stream unformatted write";

const LOGICAL_INQUIRIES: &str = "exist named opened pending";

const INTEGER_INQUIRIES: &str = "nextrec number pos recl size";

/// The runtime knows an inquiry by its name, read as a number in base 26 with a leading 1.
fn keyword_number(name: &str) -> Expr {
    let number = name
        .bytes()
        .fold(1_u64, |number, letter| number.wrapping_mul(26).wrapping_add((letter - b'a').into()));
    Expr::int(number, hir::Type::U64)
}

fn unit_of(cx: &mut Lowering, io: &Io) -> Expr {
    let unit = expr::evaluate(cx, io.value("unit").sure());
    cookie::unit_number(cx, unit)
}

/// Every statement but `read`, `write` and `inquire`.
pub fn file_statement(cx: &mut Lowering, io: &Io) -> Statement {
    let new_unit = if io.verb == "open" { io.value("newunit") } else { None };
    let mut arguments = if new_unit.is_some() { Vec::new() } else { vec![unit_of(cx, io)] };
    let function = match io.verb {
        "open" if new_unit.is_some() => *rt::_FortranAioBeginOpenNewUnit,
        "open" => *rt::_FortranAioBeginOpenUnit,
        "close" => *rt::_FortranAioBeginClose,
        "rewind" => *rt::_FortranAioBeginRewind,
        "backspace" => *rt::_FortranAioBeginBackspace,
        "flush" => *rt::_FortranAioBeginFlush,
        "wait" => match io.value("id") {
            Some(id) => {
                arguments.push(expr::integer(cx, id).convert(hir::Type::I32));
                *rt::_FortranAioBeginWait
            }
            None => *rt::_FortranAioBeginWaitAll,
        },
        _ => *rt::_FortranAioBeginEndfile,
    };
    let (mut unit, has_delimiter) = (arguments.first().cloned(), io.has("delim"));
    let statement = cookie::begin_io(cx, function, arguments, io);
    if io.verb == "close" {
        cookie::set_modes(cx, &statement, io, &[STATUS]);
    } else if io.verb == "open" {
        // `unknown` is the default, and the runtime would refuse it for a unit that is open already.
        let status = io.value("status").and_then(crate::tree::Expr::as_text);
        let is_idle = status.is_some_and(|it| it.trim_ascii_end().eq_ignore_ascii_case(b"unknown"));
        cookie::set_modes(
            cx,
            &statement,
            io,
            &CONNECTION_MODES[..CONNECTION_MODES.len() - usize::from(is_idle)],
        );
        cookie::set_modes(cx, &statement, io, &EDITING_MODES);
        cookie::set_number(cx, &statement, io.value("recl"), rt::_FortranAioSetRecl);
    }
    if let Some(variable) = new_unit {
        let number = cx.define(Expr::i32(-1));
        cookie::io_step(
            cx,
            &statement,
            *rt::_FortranAioGetNewUnit,
            [number.clone().address(), Expr::i32(4)],
        );
        unit = Some(number.clone().load());
        cookie::while_well(cx, &statement, |cx| cookie::store_integer(cx, variable, number.load()));
    }
    if let Some(unit) = unit.filter(|_| has_delimiter || io.verb == "close") {
        let note = namelist::states_delimiter(cx, unit).assign(Expr::bool(has_delimiter));
        cookie::while_well(cx, &statement, |cx| {
            cx.emit(note);
        });
    }
    statement
}

pub fn inquire(cx: &mut Lowering, io: &Io) -> Statement {
    if let Some(variable) = io.value("iolength") {
        let statement = cookie::begin_io(cx, *rt::_FortranAioBeginInquireIoLength, Vec::new(), io);
        transfer::transfer_items(
            cx,
            &statement,
            &io.items,
            Direction { is_input: false, is_formatted: false, defined: &[] },
        );
        let length = cookie::io_call(cx, &statement, *rt::_FortranAioGetIoLength, []);
        cookie::store_integer(cx, variable, length);
        return statement;
    }
    let (function, arguments) = match io.value("file") {
        Some(file) => (*rt::_FortranAioBeginInquireFile, cookie::text_value(cx, file).into()),
        None => (*rt::_FortranAioBeginInquireUnit, vec![unit_of(cx, io)]),
    };
    let statement = cookie::begin_io(cx, function, arguments, io);
    // No transfer is ever pending, so `id` does not matter.
    let asked = |names: &'static str| {
        Vec::from_iter(
            names
                .split_whitespace()
                .filter_map(|name| Some((keyword_number(name), io.value(name)?))),
        )
    };
    for (keyword, variable) in asked(TEXT_INQUIRIES) {
        let [address, length] = cookie::text_value(cx, variable);
        cookie::io_step(
            cx,
            &statement,
            *rt::_FortranAioInquireCharacter,
            [keyword, address, length],
        );
    }
    for (keyword, variable) in asked(LOGICAL_INQUIRIES) {
        let (target, answer) = (expr::evaluate(cx, variable), cx.define(Expr::bool(false)));

        cookie::io_step(
            cx,
            &statement,
            *rt::_FortranAioInquireLogical,
            [keyword, answer.clone().address()],
        );
        assign::assign(cx, &target, Value::of(target.ty, answer.load()));
    }
    for (keyword, variable) in asked(INTEGER_INQUIRIES) {
        let answer = cx.define(Expr::i64(-1));
        cookie::io_step(
            cx,
            &statement,
            *rt::_FortranAioInquireInteger64,
            [keyword, answer.clone().address(), Expr::i32(8)],
        );
        cookie::store_integer(cx, variable, answer.load());
    }
    statement
}
