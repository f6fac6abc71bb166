//! Fortran's input and output. The host's runtime does it all, so a kernel's output is the host's to
//! the letter, and goes to the program's own units.
//!
//! A cookie is only a number. The host gathers the calls of each statement, and makes them together
//! when it ends. So a `print` waits for nothing, and its line is never mixed with another's. A thread
//! waits for the host only where it needs something back: an item that it reads, the answer to an
//! inquiry, the text of an internal unit, or a status.

#![allow(non_snake_case, clippy::too_many_arguments)]

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::fortran_calls::{Argument, forward};
use super::string::strlen;
use super::support::{key, tag};
use crate::primitives;

/// The number of a statement. It is odd if the thread must wait for the statement's end.
type Cookie = *const u8;
type Text = *const u8;
type Array = *const u8;

static LAST_STATEMENT: AtomicU64 = AtomicU64::new(0);

const NULL: Argument = word(0);

const fn word(word: u64) -> Argument {
    Argument { tag: tag::WORD, word, bytes: 0 }
}

fn external(unit: i32) -> Argument {
    Argument { tag: tag::UNIT, word: unit as u64, bytes: 0 }
}

fn single(value: f32) -> Argument {
    Argument { tag: tag::REAL, word: value.to_bits() as u64, bytes: 0 }
}

fn double(value: f64) -> Argument {
    Argument { tag: tag::REAL, word: value.to_bits(), bytes: 0 }
}

fn bytes(start: Text, bytes: u64) -> Argument {
    Argument { tag: tag::BYTES, word: start as u64, bytes }
}

fn array(descriptor: Array) -> Argument {
    Argument { tag: tag::ARRAY, word: descriptor as u64, bytes: 0 }
}

fn changed(data: Argument) -> Argument {
    Argument { tag: data.tag | tag::CHANGED, ..data }
}

/// Makes a call that has no need of its unit yet, or has that already.
unsafe fn call(cookie: Cookie, function: u64, arguments: &[Argument], is_awaited: bool) -> u64 {
    loop {
        // SAFETY: the caller's arguments are what their tags say.
        match unsafe { forward(cookie as u64, function, arguments, is_awaited) } {
            Some(result) => return result,
            None => primitives::pause(),
        }
    }
}

/// Makes a call that takes the unit, which a lane of the same warp may have.
unsafe fn ask(cookie: Cookie, function: u64, arguments: &[Argument]) -> u64 {
    loop {
        primitives::yield_to_lanes();
        // SAFETY: the caller's arguments are what their tags say.
        match unsafe { forward(cookie as u64, function, arguments, true) } {
            Some(result) => return result,
            None => primitives::pause(),
        }
    }
}

/// Defines the functions that begin a statement, from their parameters and what is sent for those.
macro_rules! beginnings {
    ($is_awaited:literal: $($name:ident($($parameter:ident: $ty:ty),*) [$($sent:expr),*];)*) => {$(
        library! {
            #[inline(never)]
            unsafe fn $name($($parameter: $ty,)* file: Text, line: i32) -> Cookie {
                let number = LAST_STATEMENT.fetch_add(2, Relaxed) + 2;
                let cookie = (number | $is_awaited as u64) as Cookie;
                let arguments = [$($sent,)* bytes(file, strlen(file) as u64), word(line as u64)];
                call(cookie, const { key(stringify!($name)) }, &arguments, false);
                cookie
            }
        }
    )*};
}

/// The same for those that pass a specifier or an item, and go on at once.
macro_rules! steps {
    ($($name:ident($($parameter:ident: $ty:ty),*) [$($sent:expr),*];)*) => {$(
        library! {
            #[inline(never)]
            unsafe fn $name(cookie: Cookie, $($parameter: $ty),*) -> bool {
                call(cookie, const { key(stringify!($name)) }, &[$($sent),*], false);
                true
            }
        }
    )*};
}

macro_rules! modes {
    ($($name:ident)*) => {
        steps! { $($name(text: Text, length: u64) [bytes(text, length), word(length)];)* }
    };
}

/// The same for those that wait for an answer, and yield whether all has gone well.
macro_rules! questions {
    ($($name:ident($($parameter:ident: $ty:ty),*) [$($sent:expr),*];)*) => {$(
        library! {
            #[inline(never)]
            unsafe fn $name(cookie: Cookie, $($parameter: $ty),*) -> bool {
                ask(cookie, const { key(stringify!($name)) }, &[$($sent),*]) as u8 != 0
            }
        }
    )*};
}

beginnings! { false:
    _FortranAioBeginExternalListOutput(unit: i32) [external(unit)];
    _FortranAioBeginUnformattedOutput(unit: i32) [external(unit)];
    _FortranAioBeginFlush(unit: i32) [external(unit)];
    _FortranAioBeginRewind(unit: i32) [external(unit)];
    _FortranAioBeginBackspace(unit: i32) [external(unit)];
    _FortranAioBeginEndfile(unit: i32) [external(unit)];
    _FortranAioBeginClose(unit: i32) [external(unit)];
    _FortranAioBeginWaitAll(unit: i32) [external(unit)];
    _FortranAioBeginExternalFormattedOutput(format: Text, size: u64, _formats: Array, unit: i32)
        [bytes(format, size), word(size), NULL, external(unit)];
    _FortranAioBeginWait(unit: i32, id: i32) [external(unit), word(id as u64)];
}

beginnings! { true:
    _FortranAioBeginExternalListInput(unit: i32) [external(unit)];
    _FortranAioBeginUnformattedInput(unit: i32) [external(unit)];
    _FortranAioBeginOpenUnit(unit: i32) [external(unit)];
    _FortranAioBeginInquireUnit(unit: i32) [external(unit)];
    _FortranAioBeginExternalFormattedInput(format: Text, size: u64, _formats: Array, unit: i32)
        [bytes(format, size), word(size), NULL, external(unit)];
    _FortranAioBeginOpenNewUnit() [];
    _FortranAioBeginInquireIoLength() [];
    _FortranAioBeginInquireFile(name: Text, length: u64) [bytes(name, length), word(length)];
    _FortranAioBeginInternalListOutput(unit: Text, length: u64, _scratch: Text, _room: u64)
        [changed(bytes(unit, length)), word(length), NULL, NULL];
    _FortranAioBeginInternalFormattedOutput(
        unit: Text, length: u64, format: Text, size: u64, _formats: Array, _scratch: Text,
        _room: u64
    ) [changed(bytes(unit, length)), word(length), bytes(format, size), word(size), NULL, NULL, NULL];
    _FortranAioBeginInternalArrayListOutput(unit: Array, _scratch: Text, _room: u64)
        [changed(array(unit)), NULL, NULL];
    _FortranAioBeginInternalArrayFormattedOutput(
        unit: Array, format: Text, size: u64, _formats: Array, _scratch: Text, _room: u64
    ) [changed(array(unit)), bytes(format, size), word(size), NULL, NULL, NULL];
    _FortranAioBeginInternalListInput(unit: Text, length: u64, _scratch: Text, _room: u64)
        [bytes(unit, length), word(length), NULL, NULL];
    _FortranAioBeginInternalFormattedInput(
        unit: Text, length: u64, format: Text, size: u64, _formats: Array, _scratch: Text,
        _room: u64
    ) [bytes(unit, length), word(length), bytes(format, size), word(size), NULL, NULL, NULL];
    _FortranAioBeginInternalArrayListInput(unit: Array, _scratch: Text, _room: u64)
        [array(unit), NULL, NULL];
    _FortranAioBeginInternalArrayFormattedInput(
        unit: Array, format: Text, size: u64, _formats: Array, _scratch: Text, _room: u64
    ) [array(unit), bytes(format, size), word(size), NULL, NULL, NULL];
}

modes! {
    _FortranAioSetAccess _FortranAioSetAction _FortranAioSetAdvance _FortranAioSetAsynchronous
    _FortranAioSetBlank _FortranAioSetCarriagecontrol _FortranAioSetConvert _FortranAioSetDecimal
    _FortranAioSetDelim _FortranAioSetEncoding _FortranAioSetFile _FortranAioSetForm
    _FortranAioSetPad _FortranAioSetPosition _FortranAioSetRound _FortranAioSetSign
    _FortranAioSetStatus
}

steps! {
    _FortranAioSetPos(number: i64) [word(number as u64)];
    _FortranAioSetRec(number: i64) [word(number as u64)];
    _FortranAioSetRecl(length: u64) [word(length)];
    _FortranAioOutputDescriptor(item: Array) [array(item)];
    _FortranAioOutputInteger32(value: i32) [word(value as u64)];
    _FortranAioOutputInteger64(value: i64) [word(value as u64)];
    _FortranAioOutputReal32(value: f32) [single(value)];
    _FortranAioOutputReal64(value: f64) [double(value)];
    _FortranAioOutputComplex32(real: f32, imaginary: f32) [single(real), single(imaginary)];
    _FortranAioOutputComplex64(real: f64, imaginary: f64) [double(real), double(imaginary)];
    _FortranAioOutputLogical(value: bool) [word(value as u64)];
    _FortranAioOutputAscii(text: Text, length: u64) [bytes(text, length), word(length)];
}

questions! {
    _FortranAioInputDescriptor(item: Array) [changed(array(item))];
    _FortranAioInquireCharacter(keyword: u64, answer: Text, length: u64)
        [word(keyword), changed(bytes(answer, length)), word(length)];
    _FortranAioInquireLogical(keyword: u64, answer: Text) [word(keyword), changed(bytes(answer, 1))];
    _FortranAioInquireInteger64(keyword: u64, answer: Text, kind: i32)
        [word(keyword), changed(bytes(answer, kind as u64)), word(kind as u64)];
    _FortranAioGetNewUnit(unit: Text, kind: i32)
        [changed(bytes(unit, kind as u64)), word(kind as u64)];
}

library! {
    #[inline(never)]
    unsafe fn _FortranAioEnableHandlers(
        cookie: Cookie, iostat: bool, err: bool, end: bool, eor: bool, iomsg: bool
    ) {
        let flag = |is_given: bool| word(is_given as u64);
        let flags = [flag(iostat), flag(err), flag(end), flag(eor), flag(iomsg)];
        call(cookie, const { key("_FortranAioEnableHandlers") }, &flags, false);
    }

    unsafe fn _FortranAioGetIoMsg(cookie: Cookie, message: Text, length: u64) {
        let arguments = [changed(bytes(message, length)), word(length)];
        ask(cookie, const { key("_FortranAioGetIoMsg") }, &arguments);
    }

    unsafe fn _FortranAioGetSize(cookie: Cookie) -> u64 {
        ask(cookie, const { key("_FortranAioGetSize") }, &[])
    }

    unsafe fn _FortranAioGetIoLength(cookie: Cookie) -> u64 {
        ask(cookie, const { key("_FortranAioGetIoLength") }, &[])
    }

    unsafe fn _FortranAioGetAsynchronousId(cookie: Cookie) -> i32 {
        ask(cookie, const { key("_FortranAioGetAsynchronousId") }, &[]) as i32
    }

    fn _FortranAioEndIoStatement(cookie: Cookie) -> i32 {
        __ferry_end_statement(cookie, 1)
    }
}

/// Returns the status if `wants_status`, which the link zeroes where the result is not used.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn __ferry_end_statement(cookie: Cookie, wants_status: u32) -> i32 {
    let is_awaited = wants_status != 0 || cookie as u64 % 2 == 1;
    // SAFETY: there is no argument.
    unsafe { call(cookie, const { key("_FortranAioEndIoStatement") }, &[], is_awaited) as i32 }
}
