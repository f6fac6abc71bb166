//! `string.h`, and the integer functions of `stdlib.h`. The device link turns `memcpy`, `memmove`
//! and `memset` into LLVM's own operations.

use core::ptr::null;

const UNBOUNDED: usize = usize::MAX;

#[repr(C)]
pub struct Division {
    quotient: i64,
    remainder: i64,
}

library! {
    unsafe fn strnlen(text: *const u8, most: usize) -> usize {
        let mut length = 0;
        while length < most && *text.add(length) != 0 {
            length += 1;
        }
        length
    }

    unsafe fn strlen(text: *const u8) -> usize {
        strnlen(text, UNBOUNDED)
    }

    unsafe fn memcmp(left: *const u8, right: *const u8, bytes: usize) -> i32 {
        let mut index = 0;
        while index < bytes && *left.add(index) == *right.add(index) {
            index += 1;
        }
        if index == bytes { 0 } else { *left.add(index) as i32 - *right.add(index) as i32 }
    }

    unsafe fn bcmp(left: *const u8, right: *const u8, bytes: usize) -> i32 {
        memcmp(left, right, bytes)
    }

    unsafe fn memchr(start: *const u8, byte: i32, bytes: usize) -> *const u8 {
        let mut index = 0;
        while index < bytes && *start.add(index) != byte as u8 {
            index += 1;
        }
        if index == bytes { null() } else { start.add(index) }
    }

    unsafe fn mempcpy(destination: *mut u8, source: *const u8, bytes: usize) -> *mut u8 {
        destination.copy_from_nonoverlapping(source, bytes);
        destination.add(bytes)
    }

    unsafe fn bzero(start: *mut u8, bytes: usize) {
        start.write_bytes(0, bytes);
    }

    unsafe fn strncmp(left: *const u8, right: *const u8, most: usize) -> i32 {
        let mut index = 0;
        while index < most && *left.add(index) != 0 && *left.add(index) == *right.add(index) {
            index += 1;
        }
        if index == most { 0 } else { *left.add(index) as i32 - *right.add(index) as i32 }
    }

    unsafe fn strcmp(left: *const u8, right: *const u8) -> i32 {
        strncmp(left, right, UNBOUNDED)
    }

    unsafe fn stpcpy(destination: *mut u8, source: *const u8) -> *mut u8 {
        mempcpy(destination, source, strlen(source) + 1).sub(1)
    }

    unsafe fn strcpy(destination: *mut u8, source: *const u8) -> *mut u8 {
        stpcpy(destination, source);
        destination
    }

    unsafe fn strncpy(destination: *mut u8, source: *const u8, bytes: usize) -> *mut u8 {
        let length = strnlen(source, bytes);
        bzero(mempcpy(destination, source, length), bytes - length);
        destination
    }

    unsafe fn strncat(destination: *mut u8, source: *const u8, most: usize) -> *mut u8 {
        *mempcpy(destination.add(strlen(destination)), source, strnlen(source, most)) = 0;
        destination
    }

    unsafe fn strcat(destination: *mut u8, source: *const u8) -> *mut u8 {
        strncat(destination, source, UNBOUNDED)
    }

    unsafe fn strchr(text: *const u8, byte: i32) -> *const u8 {
        memchr(text, byte, strlen(text) + 1)
    }

    unsafe fn strrchr(text: *const u8, byte: i32) -> *const u8 {
        let mut after = strlen(text) + 1;
        while after > 0 && *text.add(after - 1) != byte as u8 {
            after -= 1;
        }
        if after == 0 { null() } else { text.add(after - 1) }
    }

    unsafe fn strstr(text: *const u8, part: *const u8) -> *const u8 {
        let length = strlen(part);
        let mut rest = text;
        while strncmp(rest, part, length) != 0 {
            if *rest == 0 {
                return null();
            }
            rest = rest.add(1);
        }
        rest
    }

    unsafe fn strspn(text: *const u8, set: *const u8) -> usize {
        span(text, set, true)
    }

    unsafe fn strcspn(text: *const u8, set: *const u8) -> usize {
        span(text, set, false)
    }

    fn div(dividend: i32, divisor: i32) -> u64 {
        // The quotient and the remainder share a register.
        let Division { quotient, remainder } = ldiv(dividend as i64, divisor as i64);
        (remainder as u64) << 32 | quotient as u32 as u64
    }

    fn ldiv(dividend: i64, divisor: i64) -> Division {
        Division { quotient: dividend / divisor, remainder: dividend % divisor }
    }

    fn lldiv(dividend: i64, divisor: i64) -> Division {
        ldiv(dividend, divisor)
    }

    fn abs(value: i32) -> i32 {
        value.wrapping_abs()
    }

    fn labs(value: i64) -> i64 {
        value.wrapping_abs()
    }

    fn llabs(value: i64) -> i64 {
        value.wrapping_abs()
    }
}

/// The length of the start of `text` whose bytes are all in the set, or all out of it.
unsafe fn span(text: *const u8, set: *const u8, is_inside: bool) -> usize {
    let mut length = 0;
    // SAFETY: the caller passes two strings, and the loop stops at the end of the first.
    while unsafe {
        *text.add(length) != 0 && strchr(set, *text.add(length) as i32).is_null() != is_inside
    } {
        length += 1;
    }
    length
}
