//! Finds what the iterations of a `do concurrent` may share as their workspace.
//!
//! The standard lets them run in any order, which is less than all at once. Each may define the same
//! `w(:)`, or `t(k(i))`, and then read it, as long as none reads what another has defined.

use hir::VarId;
use rustc_hash::FxHashSet;

use super::journal::{Call, Deed, Entry};
use crate::ast::{Concurrent, Locality};
use crate::lower::Lowering;

/// One loop's part of the journal.
pub struct Record {
    pub entries: Vec<Entry>,
    pub calls: Vec<Call>,
    /// The number of its own statement.
    pub header: usize,
    /// How many loops are around its body, itself included.
    pub loops: usize,
    /// The variables that each iteration has for itself.
    pub own: FxHashSet<VarId>,
}

impl Record {
    /// The entries about storage that outlives an iteration.
    pub fn shared(&self) -> impl Iterator<Item = (usize, &Entry)> {
        let is_shared = |it: &Entry| it.is_indirect || !self.own.contains(&it.part.variable);
        self.entries.iter().enumerate().filter(move |(_, it)| is_shared(it))
    }

    pub fn stores(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.shared().filter(|(_, it)| matches!(it.deed, Deed::Define | Deed::Lend { .. }))
    }

    /// Whether each index is a subscript of the store, and the same one in all stores to that part.
    fn is_apart(&self, header: &Concurrent, store: &Entry) -> bool {
        let kin = || self.stores().filter(|(_, it)| it.part.is_nested_with(&store.part));
        header.controls.iter().all(|control| {
            let mut picks = store.picks.iter().filter(|(_, it)| it.follows(&control.variable.name));
            picks.any(|pick| kin().all(|(_, other)| other.picks.contains(pick)))
        })
    }
}

impl Lowering {
    /// A store that several iterations may make to one place, each for a read of its own.
    pub(super) fn shared_workspace<'r>(
        &mut self,
        header: &Concurrent,
        record: &'r Record,
    ) -> Option<&'r Entry> {
        let mut stores = record.stores();
        let found = stores.find(|&(position, store)| {
            let name = &self.module[store.part.variable].name;
            let is_stated = header.locality.iter().any(|(locality, it)| {
                matches!(locality, Locality::Shared | Locality::Reduce(_)) && *it.name == **name
            });
            !is_stated && !record.is_apart(header, store) && self.is_read_back(record, position)
        });
        found.map(|(_, store)| store)
    }

    fn is_read_back(&mut self, record: &Record, position: usize) -> bool {
        let store = &record.entries[position];
        if matches!(store.deed, Deed::Lend { .. }) {
            return true;
        }
        let reads = || {
            let reads = record.shared().filter(|(_, it)| it.deed == Deed::Read);
            reads.filter(|(_, it)| it.part.may_share(&store.part))
        };
        // What an update reads is the iteration's alone, unless another store has defined it.
        let is_update = |(_, read): (usize, &Entry)| {
            read.statement == store.statement && read.designator == store.designator
        };
        if reads().any(is_update) {
            return false;
        }
        let follows = |(at, read): (usize, &Entry)| {
            store.loops > record.loops || at > position && read.statement != store.statement
        };
        // Each thread gets its own copy of a plain scalar, which no other name and no procedure would see.
        let misses_copy = |(_, read): &(usize, &Entry)| {
            !store.is_plain || read.part.variable != store.part.variable
        };
        reads().filter(misses_copy).any(follows)
            || record
                .calls
                .iter()
                .filter_map(|it| it.reference)
                .any(|it| self.may_read(it, &store.part))
    }
}
