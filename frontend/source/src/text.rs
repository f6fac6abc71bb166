//! Reads source files, however an editor has saved them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

const MOST_BYTES: u64 = 1 << 30;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_from(File::open(path)?)
}

/// UTF-16 becomes UTF-8, and a carriage return that ends a line alone becomes a line feed. All other
/// bytes stay as they are, since strings need not be UTF-8.
pub fn read_from(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    if reader.take(MOST_BYTES + 1).read_to_end(&mut text)? as u64 > MOST_BYTES {
        return Err(io::Error::other("it holds more than 1 GiB"));
    }
    if let Some((encoding, _)) = Encoding::for_bom(&text).filter(|(it, _)| *it != UTF_8) {
        text = encoding.decode(&text).0.into_owned().into_bytes();
    }
    // From the end, so that all of `\r\r\n`, which two conversions make, is one line's end.
    let (mut end, mut is_before_feed) = (text.len(), false);
    while let Some(position) = memchr::memrchr(b'\r', &text[..end]) {
        if position + 1 != end || end == text.len() {
            is_before_feed = text.get(position + 1) == Some(&b'\n');
        }
        if !is_before_feed {
            text[position] = b'\n';
        }
        end = position;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_end_in_a_line_feed() {
        let read = |bytes: &[u8]| super::read_from(bytes).unwrap();
        assert_eq!(read(b"a\r\rb\r\n\rc\r\r\n\xe9\r"), b"a\n\nb\r\n\nc\r\r\n\xe9\n");
        assert_eq!(read(b"\xfe\xff\0\xe9\0\r"), "\u{e9}\n".as_bytes());
    }
}
