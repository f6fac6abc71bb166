//! Gathers a loop's accesses into few enough to be tested in pairs.
//!
//! Accesses that are the same count once. Where many remain, those that differ only by constants,
//! such as `a[i][0]` to `a[i][99]`, count as one that covers them all.

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use crate::algebra::{Atom, Polynomial};
use crate::model::{Access, Model, Step};

/// More accesses to one array than this are merged.
const MOST_EXACT: usize = 32;

#[derive(Clone)]
pub struct Footprint<'a> {
    /// With the least of each subscript, and bytes that reach to the end of the last.
    pub access: Access<'a>,
    /// How much greater each step's subscript may be.
    pub spreads: Vec<i128>,
    pub is_exact: bool,
    /// Footprints with different tags are never merged.
    pub tag: usize,
}

/// The accesses that count from one address.
pub struct Array<'a> {
    pub footprints: Vec<Footprint<'a>>,
    /// The same, as far merged as they go.
    pub merged: Vec<Footprint<'a>>,
}

impl<'a> Footprint<'a> {
    pub fn new(access: &Access<'a>, tag: usize) -> Footprint<'a> {
        let spreads = vec![0; access.location.route.as_ref().map_or(0, Vec::len)];
        Footprint { access: access.clone(), spreads, is_exact: true, tag }
    }

    fn absorb(&mut self, other: &Access) {
        let own = &mut self.access;
        let steps =
            own.location.route.iter_mut().flatten().zip(other.location.route.iter().flatten());
        for ((step, others), spread) in steps.zip(&mut self.spreads) {
            if let Some((first, second)) = step.subscript().zip(others.subscript()) {
                let least = first.constant.min(second.constant);
                *spread = (first.constant + *spread).max(second.constant) - least;
                *step = step.with_subscript(first.without_constant() + least);
            }
        }
        let (first, second) = (own.location.offset.constant, other.location.offset.constant);
        self.is_exact &=
            first == second && own.bytes == other.bytes && self.spreads.iter().all(|&it| it == 0);
        own.location.offset.constant = first.min(second);
        own.bytes = (first + own.bytes).max(second + other.bytes) - first.min(second);
        let common = std::iter::zip(&own.guards, &other.guards).take_while(|(a, b)| a == b).count();
        own.guards.truncate(common);
        own.location.given = own.location.given.clone().and(other.location.given.clone());
    }
}

fn gather<'a>(accesses: &[(&Access<'a>, usize)], merges: bool) -> Vec<Footprint<'a>> {
    let shape = |it: &Polynomial| if merges { it.without_constant() } else { it.clone() };
    let mut found: IndexMap<_, Footprint, FxBuildHasher> = IndexMap::default();
    for &(access, tag) in accesses {
        let place = &access.location;
        let step =
            |it: &Step| it.subscript().map_or(it.clone(), |own| it.with_subscript(shape(own)));
        let route = place.route.as_ref().map(|it| Vec::from_iter(it.iter().map(step)));
        let kind = (access.is_write, access.class, access.looping, tag, access.atomic_operator());
        let guards = (!merges).then_some(&access.guards);
        match found.entry((
            place.base,
            place.origin,
            &place.reach,
            route,
            shape(&place.offset),
            kind,
            guards,
        )) {
            Entry::Occupied(mut known) => known.get_mut().absorb(access),
            Entry::Vacant(new) => _ = new.insert(Footprint::new(access, tag)),
        }
    }
    found.into_values().collect()
}

/// Each access comes with a tag.
pub fn arrays<'m, 'a: 'm>(
    model: &Model,
    accesses: impl Iterator<Item = (&'m Access<'a>, usize)>,
) -> Vec<Array<'a>> {
    let mut by_address: IndexMap<Atom, Vec<_>, FxBuildHasher> = IndexMap::default();
    for (access, tag) in accesses {
        let place = &access.location;
        let address =
            if model.atoms[place.origin].home.is_none() { place.origin } else { place.base };
        by_address.entry(address).or_default().push((access, tag));
    }
    let array = |accesses: Vec<_>| {
        let (exact, merged) = (gather(&accesses, false), gather(&accesses, true));
        Array { footprints: if exact.len() > MOST_EXACT { merged.clone() } else { exact }, merged }
    };
    by_address.into_values().map(array).collect()
}
