//! Puts text into a string literal and takes it out, as `#`, `__FILE__` and `_Pragma` do.

/// Appends `text` as the inside of a string literal.
pub fn push_escaped(output: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => output.extend([b'\\', byte]),
            b'\n' => output.extend(b"\\n"),
            _ => output.push(byte),
        }
    }
}

pub fn quote(text: &[u8]) -> Vec<u8> {
    let mut literal = vec![b'"'];
    push_escaped(&mut literal, text);
    literal.push(b'"');
    literal
}

/// The inside of a string literal, with `\"` and `\\` undone.
pub fn unquote(literal: &[u8]) -> Vec<u8> {
    let opening = memchr::memchr(b'"', literal).unwrap_or(0);
    let mut bytes = literal[opening + 1..literal.len() - 1].iter().copied().peekable();
    std::iter::from_fn(|| {
        let byte = bytes.next()?;
        Some(bytes.next_if(|next| byte == b'\\' && b"\"\\".contains(next)).unwrap_or(byte))
    })
    .collect()
}
