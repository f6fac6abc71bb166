//! Printing. A kernel only records its format and operands in the console, and the host formats
//! them when the kernel is over. So the functions cannot count characters, and `printf` returns 0.

use core::ptr::null_mut;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Relaxed, Release};

use super::string::{strlen, strnlen};
use super::support::{Console, Conversion, Operand, STANDARD_ERROR, STANDARD_OUTPUT};

#[unsafe(export_name = "__ferry_console")]
static mut CONSOLE: *mut Console = null_mut();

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

pub fn console() -> *mut Console {
    // SAFETY: the host writes it once, before any kernel that reaches this line.
    unsafe { CONSOLE }
}

library! {
    #[inline(never)]
    unsafe fn fprintf(stream: Stream, format: *const u8, arguments: *const u8) -> i32 {
        let console = console();
        let format = core::slice::from_raw_parts(format, strlen(format));
        let bytes = Record { start: null_mut(), room: 0, words: 0 }.fill(stream, format, arguments) * 8;
        let offset = (*console).used.fetch_add(bytes as u64, Relaxed);
        if offset + bytes as u64 > (*console).capacity {
            (*console).lost.fetch_add(1, Relaxed);
            return -1;
        }
        let start = console.add(1).cast::<u64>().add(offset as usize / 8);
        Record { start, room: bytes / 8, words: 0 }.fill(stream, format, arguments);
        AtomicU64::from_ptr(start).store(bytes as u64, Release);
        0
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
        fprintf(stream, c"%s".as_ptr().cast(), (&raw const text).cast())
    }

    unsafe fn puts(text: *const u8) -> i32 {
        printf(c"%s\n".as_ptr().cast(), (&raw const text).cast())
    }

    unsafe fn fputc(byte: i32, stream: Stream) -> i32 {
        let status = fprintf(stream, c"%c".as_ptr().cast(), (&raw const byte).cast());
        if status < 0 { status } else { byte & 0xff }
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

/// Writes what fits of a record, and counts all of it. With no room, it only measures.
struct Record {
    start: *mut u64,
    room: usize,
    words: usize,
}

impl Record {
    /// Returns the record's size in words, and leaves the first of them alone.
    #[inline(never)]
    unsafe fn fill(mut self, stream: Stream, format: &[u8], arguments: *const u8) -> usize {
        let mut arguments = Arguments(arguments);
        let mut position = 0;
        self.words = 1;
        self.word(stream);
        // SAFETY: the caller passes the arguments that the format describes.
        unsafe {
            self.text(format.as_ptr(), format.len());
            while let Some(conversion) = Conversion::find(format, position) {
                self.operands(conversion, &mut arguments);
                position = conversion.end;
            }
        }
        self.words
    }

    unsafe fn operands(&mut self, conversion: Conversion, arguments: &mut Arguments) {
        let mut precision = conversion.precision;
        // SAFETY: the arguments that remain begin with this conversion's.
        unsafe {
            if conversion.takes_width {
                self.word(arguments.int());
            }
            if conversion.takes_precision {
                // A negative one becomes huge, and so means no bound, as it should.
                precision = arguments.int() as usize;
                self.word(precision as u64);
            }
            match conversion.operand {
                Operand::None => {}
                Operand::Int => self.word(arguments.int()),
                Operand::Long | Operand::Double | Operand::Skipped => self.word(arguments.long()),
                Operand::LongDouble => {
                    arguments.take(16, 0);
                    self.word(arguments.long());
                    self.word(arguments.long());
                }
                Operand::Text => {
                    let given = arguments.take(8, 8).cast::<*const u8>().read();
                    let text = if given.is_null() { c"(null)".as_ptr().cast() } else { given };
                    self.text(text, strnlen(text, precision));
                }
            }
        }
    }

    fn word(&mut self, word: u64) {
        if self.words < self.room {
            // SAFETY: the room was reserved for this record.
            unsafe { *self.start.add(self.words) = word };
        }
        self.words += 1;
    }

    unsafe fn text(&mut self, text: *const u8, length: usize) {
        self.word(length as u64);
        let end = self.words + length.div_ceil(8);
        if end <= self.room {
            // SAFETY: the text has this length, and the record has room for it.
            unsafe {
                self.start.add(self.words).cast::<u8>().copy_from_nonoverlapping(text, length)
            };
        }
        self.words = end;
    }
}

struct Arguments(*const u8);

impl Arguments {
    fn take(&mut self, alignment: usize, bytes: usize) -> *const u8 {
        let start = self.0.wrapping_add(self.0.addr().wrapping_neg() & (alignment - 1));
        self.0 = start.wrapping_add(bytes);
        start
    }

    unsafe fn int(&mut self) -> u64 {
        // SAFETY: the caller knows that the next argument is an `int`.
        unsafe { *self.take(4, 4).cast::<i32>() as u64 }
    }

    unsafe fn long(&mut self) -> u64 {
        // SAFETY: the caller knows that the next argument has 64 bits.
        unsafe { *self.take(8, 8).cast::<u64>() }
    }
}
