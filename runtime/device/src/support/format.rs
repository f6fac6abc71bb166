//! Turns a console's record into text, one conversion at a time, with the host's `snprintf`.

use std::ffi::{CString, c_char, c_int};

use abi::support::{Conversion, Operand};

use super::record::Record;

#[derive(Default)]
pub struct Rendered {
    pub stream: u64,
    pub text: Vec<u8>,
    /// The bytes before each `%n`.
    pub counts: Vec<u64>,
}

/// A conversion whose operand the record lacks is printed as it is written.
pub fn render(record: &[u8]) -> Rendered {
    let mut record = Record(record);
    let (Some(stream), Some(format)) = (record.word(), record.text()) else {
        return Rendered::default();
    };
    let (mut text, mut counts, mut position) = (Vec::new(), Vec::new(), 0);
    while let Some(conversion) = Conversion::find(format, position) {
        text.extend(&format[position..conversion.start]);
        counts.extend((conversion.operand == Operand::Count).then_some(text.len() as u64));
        let as_written = || format[conversion.start..conversion.end].to_vec();
        text.extend(convert(format, conversion, &mut record).unwrap_or_else(as_written));
        position = conversion.end;
    }
    text.extend(&format[position..]);
    Rendered { stream, text, counts }
}

/// The specification is rebuilt from what was parsed, so `snprintf` reads one operand of a known
/// type whatever the format held.
fn convert(format: &[u8], conversion: Conversion, record: &mut Record<'_>) -> Option<Vec<u8>> {
    let head = specification_head(format, conversion, record)?;
    let tail = &format[conversion.tail..conversion.end];
    let (modifier, letter) = tail.split_at(tail.len().saturating_sub(1));
    let mut text = Vec::<u32>::new();
    let (modifier, operand): (&[u8], _) = match conversion.operand {
        Operand::None => return (letter == b"%").then(|| letter.to_vec()),
        Operand::Count => return record.word().map(|_| Vec::new()),
        Operand::Int if matches!(tail, [b'h', _] | [b'h', b'h', _] | b"lc") => {
            (modifier, [record.word()?, 0])
        }
        Operand::Long if letter != b"p" => (b"l", [record.word()?, 0]),
        Operand::Int | Operand::Long | Operand::Double => (b"", [record.word()?, 0]),
        Operand::LongDouble => (b"L", [record.word()?, record.word()?]),
        Operand::Text | Operand::WideText => {
            let bytes = [record.text()?, &[0; 8]].concat();
            text.extend(bytes.as_chunks().0.iter().map(|&four| u32::from_le_bytes(four)));
            let modifier = if conversion.operand == Operand::Text { &b""[..] } else { b"l" };
            (modifier, [text.as_ptr() as u64, 0])
        }
    };
    let specification = CString::new([&head, modifier, letter].concat()).ok()?;
    // SAFETY: the specification takes this one operand, and a text ends in a zero.
    Some(unsafe { printed(&specification, Arguments(operand)) })
}

/// The flags, width and precision, with the number that each `*` stands for. A record has each
/// conversion's operands in order, so the numbers of arguments are left out.
fn specification_head(
    format: &[u8],
    conversion: Conversion,
    record: &mut Record<'_>,
) -> Option<Vec<u8>> {
    let pieces = format[conversion.start..conversion.tail].split_inclusive(|&byte| byte == b'$');
    let unnumbered = pieces.flat_map(|piece| match piece.strip_suffix(b"$") {
        Some(piece) => {
            &piece[..piece.iter().rposition(|it| !it.is_ascii_digit()).map_or(0, |at| at + 1)]
        }
        None => piece,
    });
    let mut head = Vec::new();
    for &byte in unnumbered {
        if byte != b'*' {
            head.push(byte);
            continue;
        }
        let number = record.word()? as c_int;
        if number < 0 && head.ends_with(b".") {
            head.pop();
        } else {
            head.extend(number.to_string().bytes());
        }
    }
    Some(head)
}

/// One argument as it lies on the stack. Rust could not pass a `long double` otherwise.
#[repr(C, align(16))]
struct Arguments([u64; 2]);

/// The `va_list` of x86-64.
#[repr(C)]
struct List<'a> {
    integer_register_bytes: u32,
    all_register_bytes: u32,
    stack: &'a Arguments,
    registers: usize,
}

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: &mut List)
    -> c_int;
}

/// # Safety
/// The specification takes this one argument.
unsafe fn printed(specification: &CString, argument: Arguments) -> Vec<u8> {
    let mut buffer = vec![0_u8; 32];
    loop {
        // These offsets say that the registers are used up.
        let mut list = List {
            integer_register_bytes: 48,
            all_register_bytes: 176,
            stack: &argument,
            registers: 0,
        };
        let (start, size) = (buffer.as_mut_ptr().cast(), buffer.len());
        // SAFETY: the caller vouches for the argument, and the buffer has this size.
        let length = unsafe { vsnprintf(start, size, specification.as_ptr(), &mut list) };
        let length = usize::try_from(length).unwrap_or(0);
        if length < size {
            buffer.truncate(length);
            return buffer;
        }
        buffer.resize(length + 1, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::render;

    fn text(text: &str) -> Vec<u8> {
        let mut bytes = [&word(text.len() as i64), text.as_bytes()].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    }

    fn word(value: i64) -> Vec<u8> {
        value.to_le_bytes().to_vec()
    }

    fn rendered(format: &str, operands: &[Vec<u8>]) -> String {
        String::from_utf8(render(&[word(1), text(format), operands.concat()].concat()).text)
            .unwrap()
    }

    #[test]
    fn conversions_keep_their_flags_and_sizes() {
        let operands =
            [word(-7), word(1 << 40), word(257), word(2.5_f64.to_bits() as i64), text("ab")];
        let output = rendered("%+05d %zx %hhu %.2e %-4s| 100%%", &operands);
        assert_eq!(output, "-0007 10000000000 1 2.50e+00 ab  | 100%");
    }

    #[test]
    fn stars_take_operands_which_may_be_negative() {
        let operands = [word(-4), word(1), word(6), word(-1), text("abc")];
        assert_eq!(rendered("%*d|%*.*s", &operands), "1   |   abc");
    }

    #[test]
    fn a_long_double_keeps_its_digits() {
        let operand = [word(i64::MIN + 1), word(0x8000 + 16383 + 63)];
        assert_eq!(rendered("%.0Lf", &operand), "-9223372036854775809");
    }

    #[test]
    fn numbered_operands_are_in_the_order_of_their_conversions() {
        assert_eq!(rendered("%2$s %1$0*3$d", &[text("ab"), word(3), word(7)]), "ab 007");
    }

    #[test]
    fn nothing_in_a_record_makes_the_host_follow_a_pointer() {
        assert_eq!(rendered("a%nb%lsc %2$s %", &[word(8), word(8)]), "ab%lsc %2$s %");
        assert_eq!(rendered("%d %s", &[word(1), word(i64::MAX)]), "1 %s");
    }
}
