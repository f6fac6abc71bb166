//! Damages a program a little, so that most of it still parses and later stages are reached.

use fastrand::Rng;

/// Words, runs of white space, and single other characters.
pub fn pieces(text: &str) -> Vec<&str> {
    let class = |byte: u8| match byte {
        b' ' => Some(0),
        _ => (byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()).then_some(1),
    };
    let chunks = text.as_bytes().chunk_by(|&a, &b| class(a).is_some() && class(a) == class(b));
    chunks.filter_map(|chunk| str::from_utf8(chunk).ok()).collect()
}

fn is_word(piece: &str) -> bool {
    piece.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

/// A position in `text`; half of the time, one inside a directive.
fn position(text: &[&str], random: &mut Rng) -> usize {
    let at = random.usize(..text.len());
    let directive = text[at..]
        .iter()
        .position(|&piece| piece == "pragma" || piece == "$")
        .filter(|_| random.bool());
    let Some(start) = directive.map(|offset| at + offset) else { return at };
    start + random.usize(..text[start..].iter().take_while(|&&piece| piece != "\n").count())
}

fn line_around(text: &[&str], at: usize) -> std::ops::Range<usize> {
    let start = text[..at].iter().rposition(|&piece| piece == "\n").map_or(0, |end| end + 1);
    start..text[at..].iter().position(|&piece| piece == "\n").map_or(text.len(), |end| at + end + 1)
}

pub fn mutant(corpus: &[Vec<&str>], rare: &[&str], random: &mut Rng) -> String {
    let original = &corpus[random.usize(..corpus.len())];
    let mut text = original.clone();
    for _ in 0..random.usize(1..=3) {
        // The program's own names are declared, so they get further than another's.
        let donor = if random.bool() { original } else { &corpus[random.usize(..corpus.len())] };
        let (at, from) = (position(&text, random), position(donor, random));
        let rest = &donor[from..];
        let (replaced, replacement) = match random.u32(..10) {
            0 => (at..text.len().min(at + random.usize(1..4)), Vec::new()),
            1 => (at..at, rest[..rest.len().min(random.usize(1..12))].to_vec()),
            2 => (at..at + random.usize(..2), vec![" ", rare[random.usize(..rare.len())], " "]),
            3 => (line_around(&text, at), Vec::new()),
            4 => (line_around(&text, at), donor[line_around(donor, from)].to_vec()),
            5 => {
                let start = line_around(&text, at).start;
                (start..start, donor[line_around(donor, from)].to_vec())
            }
            6 => {
                let end = line_around(&text, at).end - 1;
                let clause = rest.iter().skip_while(|&&it| it != " ").take_while(|&&it| it != "\n");
                (end..end, clause.copied().collect())
            }
            _ => {
                let at = at + text[at..].iter().position(|piece| is_word(piece)).unwrap_or(0);
                (at..at + 1, rest.iter().copied().filter(|piece| is_word(piece)).take(1).collect())
            }
        };
        text.splice(replaced, replacement);
        text.push("\n");
    }
    text.concat()
}
