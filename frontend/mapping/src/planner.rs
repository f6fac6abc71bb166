//! Takes a list of requests through rewriting, evaluation and layout.

use abi::map::MapFlags;
use directives::Standard;
use hir::{Module, VarId};
use rustc_hash::FxHashMap;
use source::Diagnostics;

use crate::locate::{ContainerId, Evaluated};
use crate::request::Request;
use crate::{Entry, Plan, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A kernel has one address for each container, so all of its parts share an allocation.
    Compute,
    /// Entry to a data environment, and perhaps the matching exit.
    Enter,
    Exit,
    Update,
    /// One element's entries in a mapper, whose variable stands for the element. The same entries
    /// serve every kind of construct.
    Mapper(VarId),
}

pub struct Planner<'a> {
    pub module: &'a mut Module,
    pub diagnostics: &'a mut Diagnostics,
    pub purpose: Purpose,
    /// A variable that it maps is reached as a `link` variable is, unless it is on the device.
    pub is_loan: bool,
    pub plan: Plan,
    pub evaluated: Evaluated,
    /// The entry that allocates each container's mapped part; the first, if there are several.
    pub allocations: FxHashMap<ContainerId, usize>,
}

impl<'a> Planner<'a> {
    pub fn new(
        module: &'a mut Module,
        diagnostics: &'a mut Diagnostics,
        purpose: Purpose,
    ) -> Planner<'a> {
        Planner {
            module,
            diagnostics,
            purpose,
            is_loan: false,
            plan: Plan::default(),
            evaluated: Evaluated::default(),
            allocations: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, requests: Vec<Request>) {
        let mut single = Vec::new();
        for request in self.rewrite(requests) {
            if request.iterators.is_empty() {
                single.push(request);
            } else {
                single.extend(self.repeat(request));
            }
        }
        self.add_single(&single);
    }

    /// OpenACC counts the attachments of each pointer, and undoes them. OpenMP leaves a pointer
    /// attached for as long as it is mapped.
    pub fn finish(mut self, standard: Standard) -> Plan {
        let repeated = self.plan.repeats.iter_mut().map(|repeat| &mut repeat.body.entries);
        for entries in repeated.chain([&mut self.plan.entries]) {
            let attaches = |entry: &Entry| entry.flags.contains(MapFlags::ATTACH);
            if standard == Standard::OpenAcc {
                let counted =
                    |entry: &&mut Entry| attaches(entry) && entry.origin.rule != Rule::Link;
                entries
                    .iter_mut()
                    .filter(counted)
                    .for_each(|it| it.flags.insert(MapFlags::COUNTED));
            }
            if self.purpose == Purpose::Exit {
                entries.retain(|entry| !attaches(entry) || entry.flags.contains(MapFlags::COUNTED));
            }
        }
        self.plan
    }

    /// Adds requests that are rewritten and have no iterators.
    pub fn add_single(&mut self, requests: &[Request]) {
        let (plain, allocating): (Vec<_>, Vec<_>) =
            requests.iter().partition(|it| it.is_contents || self.purpose == Purpose::Update);
        let pieces = allocating.into_iter().flat_map(|request| self.pieces(request)).collect();
        self.lay_out(pieces);
        for request in plain {
            let piece = self.piece(request);
            self.plan.entries.push(self.entry(&piece));
        }
    }
}
