//! What a device's C library shares with the host: three variables that the host fills in, and
//! the console through which kernels print. An image has each variable only if it uses it.
//!
//! The device runtime includes this file, so it uses nothing but `core`.

use core::sync::atomic::{AtomicU32, AtomicU64};

/// An [`Environment`], written when the image is loaded.
pub const ENVIRONMENT_SYMBOL: &str = "__ferry_environment";
/// The address of a [`Console`], written before the first kernel that prints.
pub const CONSOLE_SYMBOL: &str = "__ferry_console";
/// Begins with the heap's address and its size, 64 bits each, written before the first kernel that
/// allocates.
pub const HEAP_SYMBOL: &str = "__ferry_heap";

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    pub device_number: i32,
    pub device_count: i32,
    pub processors: i32,
}

/// It lies in memory that the host can read even after a kernel has failed, and `capacity` zeroed
/// bytes for records follow it.
///
/// A record is a sequence of 64-bit words. The first holds the record's size in bytes, and is
/// written last. Then come the stream, the format as a text, and the operands of each conversion.
/// A text is its length, then its bytes, padded to a whole word.
#[repr(C)]
#[derive(Debug)]
pub struct Console {
    pub capacity: u64,
    /// The bytes that kernels have asked for, which pass `capacity` once output is being lost.
    pub used: AtomicU64,
    /// How many records did not fit.
    pub lost: AtomicU64,
    /// 0, `FAILURE_CLAIMED` or `FAILURE_WRITTEN`.
    pub failure_state: AtomicU32,
    pub failure: Failure,
}

pub const FAILURE_CLAIMED: u32 = 1;
pub const FAILURE_WRITTEN: u32 = 2;

/// Why the first thread to stop a kernel did so.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub team: u32,
    pub thread: u32,
    pub length: u32,
    pub message: [u8; FAILURE_BYTES],
}

pub const FAILURE_BYTES: usize = 1024;

pub const STANDARD_OUTPUT: u64 = 1;
pub const STANDARD_ERROR: u64 = 2;

/// One conversion of a `printf` format, as device and host both read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    /// The position of the `%`.
    pub start: usize,
    /// Where the length modifier and the letter begin.
    pub tail: usize,
    pub end: usize,
    /// An `int` operand gives the width.
    pub takes_width: bool,
    /// An `int` operand gives the precision.
    pub takes_precision: bool,
    /// As written in digits, or `usize::MAX`.
    pub precision: usize,
    pub operand: Operand,
}

/// Each takes one word of a record, but for `None`, a text, and the two of a `long double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// `%%`, or something that is no conversion.
    None,
    Int,
    Long,
    Double,
    LongDouble,
    Text,
    /// The pointer of a `%n` or `%ls`, which is passed over.
    Skipped,
}

impl Conversion {
    /// The first conversion at or after `from`.
    pub fn find(format: &[u8], from: usize) -> Option<Conversion> {
        let mut reader = Reader { format, position: from };
        while !reader.take(b'%') {
            if reader.position >= format.len() {
                return None;
            }
            reader.position += 1;
        }
        let start = reader.position - 1;
        while matches!(reader.peek(), b'-' | b'+' | b' ' | b'#' | b'0' | b'\'') {
            reader.position += 1;
        }
        let takes_width = reader.take(b'*');
        reader.number();
        let has_precision = reader.take(b'.');
        let takes_precision = has_precision && reader.take(b'*');
        let precision =
            if has_precision && !takes_precision { reader.number() } else { usize::MAX };
        let tail = reader.position;
        let operand = reader.operand();
        let end = reader.position;
        Some(Conversion { start, tail, end, takes_width, takes_precision, precision, operand })
    }
}

struct Reader<'a> {
    format: &'a [u8],
    position: usize,
}

impl Reader<'_> {
    fn peek(&self) -> u8 {
        if self.position < self.format.len() { self.format[self.position] } else { 0 }
    }

    fn take(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        self.position += is_there as usize;
        is_there
    }

    fn number(&mut self) -> usize {
        let mut value = 0_u32;
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value.wrapping_mul(10).wrapping_add((digit - b'0') as u32);
            self.position += 1;
        }
        value as usize
    }

    fn operand(&mut self) -> Operand {
        let mut modifier = 0;
        while let letter @ (b'h' | b'l' | b'j' | b'z' | b't' | b'q' | b'L') = self.peek() {
            modifier = letter;
            self.position += 1;
        }
        let letter = self.peek();
        self.position += (letter != 0) as usize;
        match (letter, modifier) {
            (b'c', _) | (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', 0 | b'h') => Operand::Int,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p', _) => Operand::Long,
            (b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G', b'L') => Operand::LongDouble,
            (b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G', _) => Operand::Double,
            (b's', 0) => Operand::Text,
            (b's' | b'n', _) => Operand::Skipped,
            _ => Operand::None,
        }
    }
}
