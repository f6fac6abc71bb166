//! Tests, at run time, that accesses through different pointers reach different bytes.
//!
//! Each access has a range over the whole nest, and two are apart if one ends before the other
//! begins. So arrays that interleave count as overlapping. Where a subscript is unknown, its declared
//! dimension bounds it, or else the mapping that its pointer leads into.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::algebra::{Condition, Polynomial};
use crate::footprints::{Array, Footprint};
use crate::model::Model;

/// A loop with more pairs of arrays, or of their accesses, that may overlap is left in order.
const MOST_RIVALS: usize = 512;
const MOST_PAIRS: usize = 20_000;

/// Two arrays with more pairs than this are compared as wholes.
const MOST_COMPARED: usize = 4;

/// A write, and another access.
pub type Pair<'f, 'a> = (&'f Footprint<'a>, &'f Footprint<'a>);

/// For each two arrays, the pairs of their accesses that the language lets overlap.
pub fn rivals<'f, 'a>(model: &Model, arrays: &'f [Array<'a>]) -> Option<Vec<Vec<Pair<'f, 'a>>>> {
    let all =
        || arrays.iter().enumerate().flat_map(|(at, it)| it.merged.iter().map(move |it| (at, it)));
    let (mut found, mut count) = (IndexMap::<_, Vec<Pair>>::new(), 0);
    // What two different variables own never overlaps, so many arrays make few pairs.
    let mut by_owner = FxHashMap::<_, Vec<_>>::default();
    all().for_each(|it| by_owner.entry(it.1.access.location.reach.owner()).or_default().push(it));
    for (own, write) in all().filter(|it| it.1.access.is_write) {
        let others: Vec<_> = match write.access.location.reach.owner() {
            None => all().collect(),
            owner => {
                [owner, None].iter().filter_map(|it| by_owner.get(it)).flatten().copied().collect()
            }
        };
        for (at, other) in
            others.into_iter().filter(|&(at, it)| at > own || at < own && !it.access.is_write)
        {
            if model.may_overlap(&write.access, &other.access) {
                found.entry((own, at)).or_default().push((write, other));
                count += 1;
            }
        }
        if found.len() > MOST_RIVALS || count > MOST_PAIRS {
            return None;
        }
    }
    Some(found.into_values().collect())
}

/// When no write among some pairs reaches a byte of its other access. Many are compared as wholes.
pub fn are_apart(model: &Model, pairs: &[Pair]) -> Condition {
    let each = || Condition::all(pairs.iter().map(|(a, b)| model.are_apart(&a.access, &b.access)));
    as_wholes(model, pairs).unwrap_or_else(each)
}

/// When all the writes among many pairs lie on one side of all the other accesses.
pub fn as_wholes(model: &Model, pairs: &[Pair]) -> Option<Condition> {
    if pairs.len() <= MOST_COMPARED
        || pairs.iter().any(|(a, b)| a.access.location.base == b.access.location.base)
    {
        return None;
    }
    let mut given = Vec::new();
    let mut hull = |mut footprints: Vec<&Footprint>| {
        let mut seen = FxHashSet::default();
        footprints.retain(|&it| seen.insert(std::ptr::from_ref(it).addr()));
        let (mut firsts, mut ends) = (Vec::new(), Vec::new());
        for access in footprints.into_iter().map(|it| &it.access) {
            let range = model.range(access)?;
            given.push(range.given);
            widen(&mut firsts, range.first + access.location.origin, i128::min);
            widen(&mut ends, range.end + access.location.origin, i128::max);
        }
        Some([firsts, ends])
    };
    let [first, end] = hull(pairs.iter().map(|it| it.0).collect())?;
    let [other_first, other_end] = hull(pairs.iter().map(|it| it.1).collect())?;
    let is_ordered =
        Condition::Ordered([end, other_first]).or(Condition::Ordered([other_end, first]));
    Some(if model.trusts_bases { Condition::TRUE } else { Condition::all(given).and(is_ordered) })
}

/// Adds a value to a list, of which only the least or the greatest matters.
fn widen(values: &mut Vec<Polynomial>, new: Polynomial, keep: fn(i128, i128) -> i128) {
    match values.iter_mut().find(|it| it.without_constant() == new.without_constant()) {
        Some(known) => known.constant = keep(known.constant, new.constant),
        None => values.push(new),
    }
}

/// When two pointers are equal, if each iteration then reaches through the second only what it may
/// write through the first. So `a[i] = b[i]` works in place.
pub fn coincide(write: &Footprint, other: &Footprint) -> Condition {
    let (a, b) = (&write.access, &other.access);
    let is_alike = write.is_exact
        && other.is_exact
        && !a.is_atomic
        && (&a.location.offset, a.bytes) == (&b.location.offset, b.bytes)
        && a.scalar.is_none()
        && b.scalar.is_none()
        && b.guards.starts_with(&a.guards);
    let distance = Polynomial::from(a.location.origin) - b.location.origin;
    let given = [a, b].map(|it| it.location.given.clone());
    Condition::all(
        [
            is_alike.into(),
            Condition::not_negative(distance.clone()),
            Condition::not_negative(-distance),
        ]
        .into_iter()
        .chain(given),
    )
}
