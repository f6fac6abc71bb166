//! The parts of a list item, as C and C++ write them.

use crate::Phrase;

/// Cuts an item at its first section; the rest is empty if it has none.
pub fn cut_at_section(phrase: Phrase) -> (Phrase, Phrase) {
    let mut rest = phrase;
    while !rest.is_empty() {
        rest = match rest.bracketed(rest.first()) {
            Some((inside, _)) if rest.first() == "[" && inside.split_once(":").is_some() => break,
            Some((_, after)) => after,
            None => rest.skip(1),
        };
    }
    (phrase.take(phrase.len() - rest.len()), rest)
}

/// For `([a][b])pointer`, or `(([a][b])pointer)rest`: the extents, the pointer and the rest.
pub fn cut_shape(phrase: Phrase) -> Option<[Phrase; 3]> {
    let (inside, after) = phrase.bracketed("(")?;
    if inside.first() == "[" {
        return Some([inside, after, after.skip(after.len())]);
    }
    let (extents, pointer) = inside.bracketed("(").filter(|(extents, _)| extents.first() == "[")?;
    Some([extents, pointer, after])
}
