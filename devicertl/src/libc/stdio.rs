//! The functions that print, which all go through the console.

use super::record::__ferry_print;
use super::support::{STANDARD_ERROR, STANDARD_OUTPUT};

/// A `FILE *` is the number of its stream.
type Stream = u64;

#[unsafe(export_name = "__ferry_libc_stdout")]
static STDOUT: Stream = STANDARD_OUTPUT;
#[unsafe(export_name = "__ferry_libc_stderr")]
static STDERR: Stream = STANDARD_ERROR;

/// A `va_list`, whose second word is the address of the next argument.
#[repr(C)]
pub struct List {
    unused: u64,
    next: *const u8,
}

/// Prints one operand, with no need of the count.
unsafe fn put<T>(stream: Stream, format: &core::ffi::CStr, operand: T) -> i32 {
    // SAFETY: the caller's format takes this operand.
    unsafe { __ferry_print(stream, format.as_ptr().cast(), (&raw const operand).cast(), 0) }
}

library! {
    unsafe fn fprintf(stream: Stream, format: *const u8, arguments: *const u8) -> i32 {
        __ferry_print(stream, format, arguments, 1)
    }

    unsafe fn printf(format: *const u8, arguments: *const u8) -> i32 {
        fprintf(STANDARD_OUTPUT, format, arguments)
    }

    unsafe fn vfprintf(stream: Stream, format: *const u8, list: *const List) -> i32 {
        fprintf(stream, format, (*list).next)
    }

    unsafe fn vprintf(format: *const u8, list: *const List) -> i32 {
        vfprintf(STANDARD_OUTPUT, format, list)
    }

    unsafe fn __printf_chk(_level: i32, format: *const u8, arguments: *const u8) -> i32 {
        printf(format, arguments)
    }

    unsafe fn __fprintf_chk(stream: Stream, _level: i32, format: *const u8, arguments: *const u8) -> i32 {
        fprintf(stream, format, arguments)
    }

    unsafe fn fputs(text: *const u8, stream: Stream) -> i32 {
        put(stream, c"%s", text)
    }

    unsafe fn puts(text: *const u8) -> i32 {
        put(STANDARD_OUTPUT, c"%s\n", text)
    }

    unsafe fn fputc(byte: i32, stream: Stream) -> i32 {
        put(stream, c"%c", byte);
        byte & 0xff
    }

    unsafe fn putc(byte: i32, stream: Stream) -> i32 {
        fputc(byte, stream)
    }

    unsafe fn putchar(byte: i32) -> i32 {
        fputc(byte, STANDARD_OUTPUT)
    }

    fn fflush(_stream: Stream) -> i32 {
        0
    }
}
