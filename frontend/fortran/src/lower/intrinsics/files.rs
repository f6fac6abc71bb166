//! gfortran's procedures about files and units. Most answer with 0, or with the system's code for a fault.

use hir::{BinaryOp, Expr, rt};

use super::common::{self, Call, library};
use super::text::for_c;
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, runtime, text};
use crate::tree::Type;

const STANDARD_INPUT: i32 = 5;
const STANDARD_OUTPUT: i32 = 6;
const END_OF_RECORD: i32 = -2;

const STAT_WORDS: u64 = 18;
/// Where `struct stat` has each of the 13 values, and whether that has eight bytes or four.
#[rustfmt::skip]
const STAT_FIELDS: [(i64, bool); 13] = [
    (0, true), (8, true), (24, false), (16, true), (28, false), (32, false), (40, true),
    (48, true), (72, true), (88, true), (104, true), (56, true), (64, true),
];

pub fn by_names(cx: &mut Lowering, call: &Call) -> Value {
    let first = for_c(cx, &call[0]);
    let result = match call.name {
        "chdir" => library(cx, rt::chdir, [first]),
        "unlink" => library(cx, rt::unlink, [first]),
        name => {
            let names = [first, for_c(cx, &call[1])];
            let function = match name {
                "rename" => rt::rename,
                "link" => rt::link,
                _ => rt::symlink,
            };
            library(cx, function, names)
        }
    };
    common::outcome(cx, call, !result.is_zero())
}

pub fn access(cx: &mut Lowering, call: &Call) -> Value {
    let (name, letters) = (for_c(cx, &call[0]), array::address(cx, &call[1]));
    let mode = cx.define(Expr::i32(0));
    cx.each(&[call[1].text_length()], |cx, at| {
        let letter =
            text::character(Type::Character, letters, at[0].clone()).load().convert(hir::Type::I32);
        let letter = cx.keep(letter.binary(BinaryOp::Or, Expr::i32(0x20)));
        // Any other letter makes a mode that the system refuses.
        let bits = [(b'r', 4), (b'w', 2), (b'x', 1), (b' ', 0)].into_iter().fold(
            Expr::i32(-1),
            |other, (own, bit)| {
                letter.clone().equals(Expr::i32(own.into())).select(Expr::i32(bit), other)
            },
        );
        common::set(cx, &mode, mode.clone().load().binary(BinaryOp::Or, bits));
    });
    let result = library(cx, rt::access, [name, mode.load()]);
    common::outcome(cx, call, !result.is_zero())
}

/// The mode is in the language of the command `chmod`, so that does the work. No shell sees the names.
pub fn change_mode(cx: &mut Lowering, call: &Call) -> Value {
    let [command, last_option] = [&b"chmod"[..], b"--"].map(|it| cx.module.string(it));
    let words =
        vec![command.clone(), last_option, for_c(cx, &call[1]), for_c(cx, &call[0]), Expr::i64(0)];
    let (words, environment) = (runtime::words(cx, words), runtime::words(cx, vec![Expr::i64(0)]));
    let [child, status] = [0, 1].map(|it| cx.define(Expr::i32(it)));
    let arguments =
        [child.clone().address(), command, Expr::null(), Expr::null(), words, environment];
    let has_started = library(cx, rt::posix_spawnp, arguments).is_zero();
    cx.when(has_started, |cx| {
        _ = library(cx, rt::waitpid, [child.load(), status.clone().address(), Expr::i32(0)])
    });
    common::answer(cx, call, !status.load().is_zero())
}

fn unit(value: &Value) -> Expr {
    value.scalar().convert(hir::Type::I32)
}

/// The system's number for a unit's file, or -1.
fn descriptor(cx: &mut Lowering, value: &Value) -> Expr {
    let number = cx.define(unit(value));
    library(cx, rt::fnum_, [number.address()])
}

pub fn status(cx: &mut Lowering, call: &Call) -> Value {
    let buffer = cx.define(Expr::zero(hir::Type::I64.array(STAT_WORDS))).address();
    let result = if call.name == "fstat" {
        let file = descriptor(cx, &call[0]);
        let flush = cx.module.call_runtime(rt::_FortranAFlush, [unit(&call[0])]);
        cx.when(!common::is_negative(file.clone()), |cx| cx.emit(flush.eval()));
        library(cx, rt::fstat, [file, buffer.clone()])
    } else {
        let name = for_c(cx, &call[0]);
        library(cx, if call.name == "stat" { rt::stat } else { rt::lstat }, [name, buffer.clone()])
    };
    let code = common::outcome(cx, call, !result.clone().is_zero());
    let values = STAT_FIELDS.map(|(offset, is_long)| {
        let ty = if is_long { hir::Type::I64 } else { hir::Type::U32 };
        buffer.clone().offset_bytes(Expr::i64(offset)).deref_as(ty).load()
    });
    cx.when(result.is_zero(), |cx| common::store_all(cx, &call[1], values));
    code
}

/// `fnum` and `isatty`.
pub fn of_descriptor(cx: &mut Lowering, call: &Call) -> Value {
    let file = descriptor(cx, &call[0]);
    Value::of(call.ty, if call.name == "fnum" { file } else { library(cx, rt::isatty, [file]) })
}

pub fn terminal(cx: &mut Lowering, call: &Call) -> Value {
    let file = descriptor(cx, &call[0]);
    let name = library(cx, rt::ttyname, [file]);
    let name = common::from_c(cx, name);
    array::copied(cx, &name)
}

pub fn tell(cx: &mut Lowering, call: &Call) -> Value {
    let position = library(cx, rt::_FortranAFtell, [unit(&call[0])]);
    common::answer(cx, call, position)
}

pub fn seek(cx: &mut Lowering, call: &Call) -> Value {
    let [file, line] = runtime::source_position(cx);
    let status = library(
        cx,
        rt::_FortranAFseek,
        [unit(&call[0]), call[1].index(), unit(&call[2]), file, line],
    );
    common::answer(cx, call, status)
}

/// Reads or writes one character, without ending the record. Yields the status.
fn transfer(cx: &mut Lowering, unit: Expr, character: &Value, is_input: bool) -> Expr {
    let (unit, item) = (cx.keep(unit), runtime::runtime_descriptor(cx, character));
    let attempt = |cx: &mut Lowering, is_formatted: bool| {
        let [file, line] = runtime::source_position(cx);
        let cookie = if is_formatted {
            let begin = if is_input {
                rt::_FortranAioBeginExternalFormattedInput
            } else {
                rt::_FortranAioBeginExternalFormattedOutput
            };
            let format = cx.module.string(b"(a1)");
            library(cx, begin, [format, Expr::i64(4), Expr::null(), unit.clone(), file, line])
        } else {
            let begin = if is_input {
                rt::_FortranAioBeginUnformattedInput
            } else {
                rt::_FortranAioBeginUnformattedOutput
            };
            library(cx, begin, [unit.clone(), file, line])
        };
        let handlers =
            [cookie.clone()].into_iter().chain([true, false, false, false, false].map(Expr::bool));
        let enable = cx.module.call_prototype(*rt::_FortranAioEnableHandlers, handlers);
        cx.emit(enable.eval());
        if is_formatted {
            let no = cx.module.string(b"no");
            library(cx, rt::_FortranAioSetAdvance, [cookie.clone(), no, Expr::i64(2)]);
        }
        let function =
            if is_input { rt::_FortranAioInputDescriptor } else { rt::_FortranAioOutputDescriptor };
        library(cx, function, [cookie.clone(), item.clone()]);
        library(cx, rt::_FortranAioEndIoStatement, [cookie])
    };
    // A unit that is open for unformatted transfers refuses the first attempt.
    let status = attempt(cx, true);
    let status = cx.define(status);
    cx.when(Expr::i32(0).less_than(status.clone().load()), |cx| {
        let second = attempt(cx, false);
        common::set(cx, &status, second)
    });
    status.load()
}

/// The unit, and the argument that holds the character.
fn unit_and_text(call: &Call, usual: i32) -> (Expr, &Value) {
    if call.name.ends_with('c') { (unit(&call[0]), &call[1]) } else { (Expr::i32(usual), &call[0]) }
}

pub fn get(cx: &mut Lowering, call: &Call) -> Value {
    let ((unit, target), byte) =
        (unit_and_text(call, STANDARD_INPUT), cx.define(Expr::int(b' ', hir::Type::U8)));
    let status = transfer(cx, unit, &Value::text_at(byte.clone().address(), Expr::i64(1)), true);
    let ends_line = status.clone().equals(Expr::i32(END_OF_RECORD));
    common::set_if(cx, ends_line.clone(), &byte, Expr::i32(b'\n'.into()));
    text::store_text(cx, target, &Value::text_at(byte.address(), Expr::i64(1)));
    common::answer(cx, call, ends_line.select(Expr::i32(0), status))
}

pub fn put(cx: &mut Lowering, call: &Call) -> Value {
    let (unit, source) = unit_and_text(call, STANDARD_OUTPUT);
    let character =
        Value::text_at(array::address(cx, source), source.text_length().min(Expr::i64(1)));
    let status = transfer(cx, unit, &character, false);
    common::answer(cx, call, status)
}
