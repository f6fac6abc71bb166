//! Reads a `printf`'s arguments as its format says, and turns them into the words of a record.

use super::console::{Line, Message, Sink, send, text};
use super::string::{strlen, strnlen};
use super::support::{ASK_COUNT, ASK_PRINT, Argument, Conversion, NEXT, Operand};

/// Returns the bytes printed if `wants_count`, which the link zeroes where the result is not used.
///
/// The arguments must be those that the format describes.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn __ferry_print(
    stream: u64,
    format: *const u8,
    arguments: *const u8,
    wants_count: u32,
) -> i32 {
    // SAFETY: the caller's promise.
    let call = unsafe { Call::new(stream, format, arguments) };
    send(&call, wants_count != 0).unwrap_or(0) as i32
}

#[derive(Clone, Copy)]
struct Call<'a> {
    stream: u64,
    format: &'a [u8],
    arguments: *const u8,
}

impl Message for Call<'_> {
    /// A `%n` calls for an answer.
    #[inline(never)]
    fn record(&self, sink: &mut impl Sink) -> bool {
        let mut has_counts = false;
        sink.word(self.stream);
        // SAFETY: the format has this length.
        unsafe { text(sink, self.format.as_ptr(), self.format.len()) };
        let mut reader = self.reader();
        while let Some(Found { conversion, width, precision, operand }) = reader.next() {
            has_counts |= conversion.operand == Operand::Count;
            let mut most = conversion.precision;
            // SAFETY: `new` has its caller's word that each argument is of the conversion's type.
            unsafe {
                if !width.is_null() {
                    sink.word(int(width));
                }
                if !precision.is_null() {
                    // A negative one becomes huge, and so means no bound, as it should.
                    most = int(precision) as usize;
                    sink.word(most as u64);
                }
                write_operand(sink, conversion.operand, operand, most);
            }
        }
        has_counts
    }

    fn conclude(&self, line: &mut Line) -> u64 {
        let printed = line.finish(ASK_PRINT);
        self.store_counts(|index| line.ask(ASK_COUNT, index));
        printed
    }
}

impl Call<'_> {
    /// The format is a string, and the arguments are those that it describes. Both outlive the call.
    unsafe fn new(stream: u64, format: *const u8, arguments: *const u8) -> Self {
        // SAFETY: the caller's promise.
        let format = unsafe { core::slice::from_raw_parts(format, strlen(format)) };
        Call { stream, format, arguments }
    }

    /// Does what each `%n` asks for, given the count at the one with each index.
    fn store_counts(self, count_at: impl Fn(u64) -> u64) {
        let (mut reader, mut index) = (self.reader(), 0);
        while let Some(Found { conversion, operand, .. }) = reader.next() {
            if conversion.operand != Operand::Count {
                continue;
            }
            let count = count_at(index);
            index += 1;
            // SAFETY: the argument points at an integer of the size that the modifier gives.
            unsafe {
                let place = operand.cast::<*mut u8>().read();
                match (self.format[conversion.tail], conversion.end - conversion.tail) {
                    (b'n', _) => place.cast::<u32>().write(count as u32),
                    (b'h', 2) => place.cast::<u16>().write(count as u16),
                    (b'h', _) => place.write(count as u8),
                    _ => place.cast::<u64>().write(count),
                }
            }
        }
    }

    fn reader(&self) -> Reader<'_> {
        Reader { call: *self, position: 0, next: self.arguments }
    }

    /// The type of the argument with this number, as the format first uses it.
    fn type_of(self, argument: Argument) -> Operand {
        let mut position = 0;
        while let Some(conversion) = Conversion::find(self.format, position) {
            if conversion.operand_from == argument {
                return conversion.operand;
            }
            position = conversion.end;
        }
        // It is a width or a precision.
        Operand::Int
    }
}

/// A conversion with the addresses of its arguments, or null for one that it lacks.
struct Found {
    conversion: Conversion,
    width: *const u8,
    precision: *const u8,
    operand: *const u8,
}

struct Reader<'a> {
    call: Call<'a>,
    position: usize,
    next: *const u8,
}

impl Reader<'_> {
    #[inline(never)]
    fn next(&mut self) -> Option<Found> {
        let conversion = Conversion::find(self.call.format, self.position)?;
        self.position = conversion.end;
        let mut star = |from| match from {
            Some(argument) => self.locate(argument, Operand::Int),
            None => core::ptr::null(),
        };
        let (width, precision) = (star(conversion.width_from), star(conversion.precision_from));
        let operand = self.locate(conversion.operand_from, conversion.operand);
        Some(Found { conversion, width, precision, operand })
    }

    #[inline(never)]
    fn locate(&mut self, argument: Argument, ty: Operand) -> *const u8 {
        if argument != NEXT {
            self.next = self.call.arguments;
            let mut earlier = 1;
            while earlier < argument {
                self.take(self.call.type_of(earlier));
                earlier += 1;
            }
        }
        self.take(ty)
    }

    /// Each argument is aligned to its size.
    fn take(&mut self, ty: Operand) -> *const u8 {
        let bytes = match ty {
            Operand::None => return self.next,
            Operand::Int => 4,
            Operand::LongDouble => 16,
            _ => 8,
        };
        let start = self.next.wrapping_add(self.next.addr().wrapping_neg() & (bytes - 1));
        self.next = start.wrapping_add(bytes);
        start
    }
}

unsafe fn int(argument: *const u8) -> u64 {
    // SAFETY: the caller knows that the argument is an `int`.
    unsafe { *argument.cast::<i32>() as u64 }
}

/// `most` bounds the characters of a text.
unsafe fn write_operand(sink: &mut impl Sink, ty: Operand, argument: *const u8, most: usize) {
    let words = argument.cast::<u64>();
    // SAFETY: the caller knows that the argument has this type.
    unsafe {
        match ty {
            Operand::None => {}
            Operand::Int => sink.word(int(argument)),
            Operand::Long | Operand::Double | Operand::Count => sink.word(*words),
            Operand::LongDouble => {
                sink.word(*words);
                sink.word(*words.add(1));
            }
            Operand::Text => {
                let given = *words as *const u8;
                let start = if given.is_null() { c"(null)".as_ptr().cast() } else { given };
                text(sink, start, strnlen(start, most));
            }
            Operand::WideText => {
                let (start, mut length) = (*words as *const u32, 0);
                while !start.is_null() && length < most && *start.add(length) != 0 {
                    length += 1;
                }
                text(sink, start.cast(), 4 * length);
            }
        }
    }
}
