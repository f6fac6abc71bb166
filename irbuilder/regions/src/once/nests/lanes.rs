//! Chooses which of a nest's independent loops are worth running in parallel.
//!
//! The outermost gets the gangs. The threads can serve only one loop at a time, so they go where
//! they move the least memory: to the loop whose neighbouring iterations touch neighbouring data.
//!
//! ```text
//! for i { for j { y[i] += m[i][j] * x[j] } }     j has the threads, and reduces
//! for i { for j { y[i] += m[j][i] * x[j] } }     i has them, and each runs j in order
//! ```

use dependence::{LoopId, Nest};

use crate::common::loops::marked::FEWEST_FOR_THREADS;

/// What it costs, in sectors, to start and end a loop over a team's threads, and to reduce there.
const FORK: f64 = 4.0;
const REDUCTION: f64 = 16.0;
/// A loop with fewer iterations leaves some of a team's threads idle.
const BUSY_TEAM: f64 = 64.0;

/// A loop construct whose iterations are independent.
pub struct Candidate {
    /// Its position among the nest's constructs.
    pub position: usize,
    /// The outermost and the innermost loop that it applies to.
    pub loops: [LoopId; 2],
    /// The program asks for it to be parallel.
    pub is_pinned: bool,
    pub may_take_threads: bool,
    /// No clause names a level, so it may change places with the loops that it is collapsed with.
    pub may_move: bool,
    /// It can be collapsed with the candidate around it.
    pub is_tight: bool,
    pub reduces: bool,
    /// The nearest candidates inside it.
    pub inner: Vec<Candidate>,
}

struct Plan {
    sectors: f64,
    /// The positions of the loops that run in parallel.
    parallel: Vec<usize>,
}

/// The positions of the candidates that should run in parallel, the outermost among them.
pub fn choose(nest: &Nest, outermost: &Candidate) -> Vec<usize> {
    plan(nest, outermost, true).parallel
}

impl Candidate {
    fn tight_inner(&self) -> Option<&Candidate> {
        self.inner.first().filter(|it| it.is_tight)
    }

    /// The positions and the loops of the candidates inside that a team would start again and again.
    pub fn rows(&self) -> Vec<(usize, LoopId)> {
        let each = self.inner.iter().flat_map(|it| {
            let is_row = !it.is_tight && it.tight_inner().is_none();
            it.rows().into_iter().chain(is_row.then_some((it.position, it.loops[1])))
        });
        each.collect()
    }

    fn pinned(&self) -> Vec<usize> {
        let inner = self.inner.iter().flat_map(Candidate::pinned);
        inner.chain(self.is_pinned.then_some(self.position)).collect()
    }

    /// Whether the program has put the threads somewhere inside.
    fn has_claim_inside(&self, nest: &Nest) -> bool {
        let claims = |it: &Candidate| {
            it.is_pinned && !(it.is_tight && it.may_move && self.may_move) && !it.is_short(nest)
        };
        self.inner.iter().any(|it| claims(it) || it.has_claim_inside(nest))
    }

    fn is_short(&self, nest: &Nest) -> bool {
        self.tight_inner().is_none()
            && self.loops.iter().all(|&it| nest.count(it).is_some_and(|it| it < FEWEST_FOR_THREADS))
    }
}

/// The best way to run a candidate with the threads at it or inside it. `has_gangs` says that it is
/// the outermost, or is collapsed with that.
fn plan(nest: &Nest, own: &Candidate, has_gangs: bool) -> Plan {
    let inside = inside(nest, own, has_gangs);
    if !own.may_take_threads || own.has_claim_inside(nest) {
        return inside;
    }
    // Loops that can move outwards only add iterations.
    let outwards = std::iter::successors(Some(own), |it| {
        it.tight_inner().filter(|inner| it.may_move && inner.may_move)
    });
    let mut parallel = Vec::from_iter(outwards.map(|it| it.position));
    let [first, last] = own.loops;
    let is_alone = parallel.len() == 1 && !own.is_tight && first == last;
    let idleness = nest
        .count(last)
        .filter(|_| is_alone)
        .map_or(1.0, |it| (BUSY_TEAM / it.max(1) as f64).max(1.0));
    let lanes = if own.may_move { first } else { last };
    let sectors =
        (lanes..=last).map(|it| nest.sectors(first, Some(it))).fold(f64::MAX, f64::min) * idleness;
    parallel.extend(own.pinned());
    let prefers_inside =
        inside.sectors < sectors || inside.sectors == sectors && own.tight_inner().is_some();
    if prefers_inside { inside } else { Plan { sectors, parallel } }
}

fn inside(nest: &Nest, own: &Candidate, has_gangs: bool) -> Plan {
    let mut best = Plan { sectors: nest.sectors(own.loops[0], None), parallel: own.pinned() };
    let mut is_collapsed = false;
    for inner in own.inner.iter().filter(|it| it.is_tight || !it.is_short(nest)) {
        let with_threads = plan(nest, inner, has_gangs && inner.is_tight);
        let start =
            if inner.is_tight { 0.0 } else { FORK + if inner.reduces { REDUCTION } else { 0.0 } };
        let starts = nest.starts(inner.loops[0]);
        let gain = nest.sectors(inner.loops[0], None) - with_threads.sectors - start * starts;
        if gain > 0.0 || inner.is_tight || inner.is_pinned || !own.may_take_threads {
            best.sectors -= gain;
            is_collapsed |= inner.is_tight && with_threads.parallel.contains(&inner.position);
            best.parallel.extend(with_threads.parallel);
        }
    }
    best.parallel.extend((has_gangs || is_collapsed).then_some(own.position));
    best
}
