//! Breadth-first search, of blocks or of the symbols that mention each other.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A shortest way from one of the starts to an end, listed from that end. Empty if there is none.
pub(super) fn shortest_way<Node: Copy + Eq + Hash>(
    starts: impl IntoIterator<Item = Node>,
    successors: impl Fn(Node) -> Vec<Node>,
    is_end: impl Fn(Node) -> bool,
) -> Vec<Node> {
    let mut pending = VecDeque::from_iter(starts);
    let mut came_from = FxHashMap::from_iter(pending.iter().map(|&start| (start, None)));
    while let Some(node) = pending.pop_front() {
        if is_end(node) {
            return std::iter::successors(Some(node), |step| came_from[step]).collect();
        }
        for next in successors(node) {
            came_from.entry(next).or_insert_with(|| {
                pending.push_back(next);
                Some(node)
            });
        }
    }
    Vec::new()
}
