//! Walks a nest until what the walk supposes of it is true.
//!
//! `a[s->n + i]` has a simple subscript only if nothing in the nest changes `s->n`. Where just
//! another pointer might, the model holds *given* that it points elsewhere.

use hir::Module;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::point::Suppositions;
use super::records::{Access, Model};
use super::walk::{Root, Walk};
use crate::algebra::{Atom, Condition, Polynomial};
use crate::storage::Names;

/// Each walk can only follow one more link of a chain of values that depend on each other.
const MOST_WALKS: usize = 8;

pub fn build<'a>(
    module: &'a Module,
    names: &'a Names,
    root: Root<'a>,
    trusts_bases: bool,
) -> Model<'a> {
    let mut supposed = Suppositions::default();
    for walks in 1.. {
        let (mut model, loads) = Walk::run(module, names, &supposed, root);
        let mut was_wrong = false;
        supposed.assigned.resize(model.loops.len(), FxHashSet::default());
        for (known, found) in std::iter::zip(&mut supposed.assigned, &model.loops) {
            was_wrong |= !found.assigned.is_subset(known);
            known.extend(&found.assigned);
        }
        let writes = distinct_writes(&model);
        let mut given = Vec::new();
        if !was_wrong {
            let used = used_atoms(&model);
            let mut verdicts = IndexMap::new();
            for load in loads.iter().filter(|it| it.atoms.iter().any(|it| used.contains(it))) {
                let read = &model.accesses[load.access];
                let is_fixed = model.atoms.home(&read.location.address()).is_none();
                let verdict = verdicts.entry(load.atoms[0]).or_insert_with(|| {
                    Some(is_unchanged(&model, read, &writes))
                        .filter(|it| it.is_true() || is_fixed && !it.is_false())
                });
                if verdict.is_none() {
                    was_wrong |= supposed.changing.insert(load.number);
                }
            }
            given.extend(verdicts.into_values().flatten());
        }
        if !was_wrong || walks == MOST_WALKS {
            // The walk follows a variable's value by its name alone.
            let is_followed = |it: &&&Access| {
                it.scalar.is_some_and(|it| {
                    let ty = &module[model.objects[it].variable].ty;
                    ty.is_pointer() || matches!(ty, hir::Type::Int { .. })
                })
            };
            let is_elsewhere = |it: &&Access| {
                it.scalar.is_none() || it.location.reach.owner() != it.location.variable
            };
            let others = Vec::from_iter(writes.iter().copied().filter(is_elsewhere));
            for write in writes.iter().filter(is_followed) {
                let others = others.iter().filter(|it| it.scalar != write.scalar);
                given.push(is_unchanged(&model, write, &Vec::from_iter(others.copied())));
            }
            model.given = Condition::all(given).and(model.given).and((!was_wrong).into());
            return Model { trusts_bases, ..model };
        }
    }
    unreachable!("the last walk returns")
}

/// One write for each origin, reach and range.
fn distinct_writes<'m, 'a>(model: &'m Model<'a>) -> Vec<&'m Access<'a>> {
    let mut seen = FxHashSet::default();
    let writes = model.accesses.iter().filter(|it| it.is_write);
    writes
        .filter(|it| {
            let place = &it.location;
            seen.insert((place.origin, &place.reach, &place.offset, &it.bytes, it.class))
        })
        .collect()
}

/// The atoms on which any subscript or bound depends.
fn used_atoms(model: &Model) -> FxHashSet<Atom> {
    let mut used = FxHashSet::from_iter(model.loops.iter().filter_map(|it| Some(it.counter?.1)));
    for access in &model.accesses {
        let place = &access.location;
        let values = place.subscripts().chain([&place.offset]).chain(&access.guards);
        used.extend(values.flat_map(Polynomial::atoms).chain([place.origin, place.base]));
    }
    let values = Vec::from_iter(used.into_iter().map(Polynomial::from));
    model.atoms.closure(&values).into_iter().collect()
}

/// When none of the writes reaches what an access does.
fn is_unchanged(model: &Model, access: &Access, writes: &[&Access]) -> Condition {
    Condition::all(writes.iter().filter(|it| model.may_overlap(access, it)).map(|write| {
        let (read, written) = (&access.location, &write.location);
        if read.origin != written.origin {
            return model.are_apart(access, write);
        }
        let ranges = model.range(access).zip(model.range(write));
        let apart = ranges.map(|(a, b)| a.is_apart(read.origin, &b, read.origin));
        apart.is_some_and(|it| it.is_true()).into()
    }))
}
