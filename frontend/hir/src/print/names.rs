//! The spellings of things whose names repeat, or that have none.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Spellings are dealt in the order of printing, so an edit elsewhere in a file changes none.
pub struct Names<Id> {
    spellings: FxHashMap<Id, String>,
    /// How many things have had each name.
    counts: FxHashMap<String, u32>,
}

impl<Id> Default for Names<Id> {
    fn default() -> Self {
        Names { spellings: FxHashMap::default(), counts: FxHashMap::default() }
    }
}

impl<Id: Eq + Hash> Names<Id> {
    /// The first thing named `x` is `x`, and the second `x'2`. One with no name is its number.
    pub fn spell(&mut self, id: Id, name: &str) -> &str {
        self.spellings.entry(id).or_insert_with(|| {
            let name = name.replace(' ', "_");
            let count = self.counts.entry(name.clone()).or_default();
            *count += 1;
            match count {
                _ if name.is_empty() => count.to_string(),
                1 => name,
                _ => format!("{name}'{count}"),
            }
        })
    }
}
