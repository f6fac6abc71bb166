//! Turns a console's record into text, one conversion at a time, with the host's `snprintf`.

use std::ffi::{CString, c_char, c_int};

use abi::support::{Conversion, Operand};

/// The stream and the text, or `None` for a damaged record.
pub fn render(record: &[u8]) -> Option<(u64, Vec<u8>)> {
    let mut record = Record(record);
    let (stream, format) = (record.word()?, record.text()?);
    let (mut output, mut position) = (Vec::new(), 0);
    while let Some(conversion) = Conversion::find(format, position) {
        output.extend(&format[position..conversion.start]);
        output.extend(convert(format, conversion, &mut record)?);
        position = conversion.end;
    }
    output.extend(&format[position..]);
    Some((stream, output))
}

/// The specification is rebuilt from what was parsed, so `snprintf` reads one operand of a known
/// type whatever the format held.
fn convert(format: &[u8], conversion: Conversion, record: &mut Record<'_>) -> Option<Vec<u8>> {
    let head = specification_head(format, conversion, record)?;
    let tail = &format[conversion.tail..conversion.end];
    let letter = &tail[tail.len().saturating_sub(1)..];
    let specification = |modifier: &[u8]| CString::new([&head, modifier, letter].concat()).ok();
    macro_rules! print_one {
        ($modifier:expr, $operand:expr) => {{
            let (specification, operand) = (specification($modifier)?, $operand);
            // SAFETY: the specification takes this one operand, and the buffer has this size.
            printed(|buffer, size| unsafe {
                libc::snprintf(buffer, size, specification.as_ptr(), operand)
            })
        }};
    }
    Some(match conversion.operand {
        Operand::None if letter == b"%" => letter.to_vec(),
        Operand::None => format[conversion.start..conversion.end].to_vec(),
        Operand::Skipped => record.word().map(|_| Vec::new())?,
        Operand::Int => {
            let modifier = if matches!(tail, [b'h', _] | [b'h', b'h', _] | b"lc") {
                &tail[..tail.len() - 1]
            } else {
                b""
            };
            print_one!(modifier, record.word()? as c_int)
        }
        Operand::Long => print_one!(if letter == b"p" { b"" } else { b"l" }, record.word()?),
        Operand::Double => print_one!(b"", f64::from_bits(record.word()?)),
        Operand::LongDouble => print_one!(b"", narrow(record.word()?, record.word()? as u16)),
        Operand::Text => {
            let text = CString::new(record.text()?).ok()?;
            print_one!(b"", text.as_ptr())
        }
    })
}

/// The flags, width and precision, with the number that each `*` stands for.
fn specification_head(
    format: &[u8],
    conversion: Conversion,
    record: &mut Record<'_>,
) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    for &byte in &format[conversion.start..conversion.tail] {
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

fn printed(print: impl Fn(*mut c_char, usize) -> c_int) -> Vec<u8> {
    let length = usize::try_from(print(std::ptr::null_mut(), 0)).unwrap_or(0);
    let mut buffer = vec![0; length + 1];
    print(buffer.as_mut_ptr().cast(), buffer.len());
    buffer.truncate(length);
    buffer
}

/// Rust cannot pass a `long double`, so one is printed as the nearest `double`.
fn narrow(significand: u64, sign_and_exponent: u16) -> f64 {
    const BIAS: i32 = 16383 + 63;
    let magnitude = match sign_and_exponent & 0x7fff {
        0x7fff if significand << 1 == 0 => f64::INFINITY,
        0x7fff => f64::NAN,
        exponent => {
            let power = i32::from(exponent) - BIAS;
            significand as f64 * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2)
        }
    };
    if sign_and_exponent >> 15 == 1 { -magnitude } else { magnitude }
}

struct Record<'a>(&'a [u8]);

impl<'a> Record<'a> {
    fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*word))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.word()? as usize;
        let (padded, rest) = self.0.split_at_checked(length.checked_next_multiple_of(8)?)?;
        self.0 = rest;
        Some(&padded[..length])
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

    fn rendered(format: &str, operands: &[Vec<u8>]) -> Option<String> {
        let (_, output) = render(&[word(1), text(format), operands.concat()].concat())?;
        String::from_utf8(output).ok()
    }

    #[test]
    fn conversions_keep_their_flags_and_sizes() {
        let operands =
            [word(-7), word(1 << 40), word(257), word(2.5_f64.to_bits() as i64), text("ab")];
        let output = rendered("%+05d %zx %hhu %.2e %-4s| 100%%", &operands);
        assert_eq!(output.unwrap(), "-0007 10000000000 1 2.50e+00 ab  | 100%");
    }

    #[test]
    fn stars_take_operands_which_may_be_negative() {
        let operands = [word(-4), word(1), word(6), word(-1), text("abc")];
        assert_eq!(rendered("%*d|%*.*s", &operands).unwrap(), "1   |   abc");
    }

    #[test]
    fn a_long_double_is_narrowed() {
        assert_eq!(rendered("%Lg", &[word(3 << 62), word(0xc000)]).unwrap(), "-3");
    }

    #[test]
    fn nothing_in_a_format_makes_the_host_follow_a_pointer() {
        assert_eq!(rendered("a%nb%lsc %2$s %", &[word(8), word(8)]).unwrap(), "abc %2$s %");
    }

    #[test]
    fn a_record_that_ends_early_is_dropped() {
        assert_eq!(rendered("%d %s", &[word(1), word(i64::MAX)]), None);
    }
}
