//! What deferred work has touched, until the program waits for it.
//!
//! On the device, work is known by the times of its stamps in the words' histories. On the host, it
//! is known by the ranges that it copies.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, RwLock};

use crate::strands::Work;
use crate::{clock, filter};

/// A program need never wait. The oldest are then forgotten.
const MOST_SPELLS: usize = 256;

/// A time in which only one work made stamps.
#[derive(Clone)]
pub struct Spell {
    pub times: Range<u64>,
    pub work: Arc<Work>,
}

struct Timeline {
    /// Of deferred work, in order.
    spells: VecDeque<Spell>,
    /// The kernels that host threads are really running now, oldest first, each with its start.
    running: Vec<(u64, Arc<Work>)>,
    /// When a kernel last ended.
    last_end: u64,
}

static TIMELINE: Mutex<Timeline> =
    Mutex::new(Timeline { spells: VecDeque::new(), running: Vec::new(), last_end: 0 });

/// Host memory that deferred work copies.
#[derive(Clone)]
pub struct Claim {
    pub host: Range<u64>,
    /// The part whose values it changes. A read of the rest gets the same whenever it comes.
    pub changed: Range<u64>,
    pub work: Arc<Work>,
}

/// By their starts, with no overlaps.
static CLAIMS: RwLock<BTreeMap<u64, Claim>> = RwLock::new(BTreeMap::new());

impl Timeline {
    fn beside_caller(&self) -> Vec<Spell> {
        self.spells.iter().filter(|it| it.work.is_beside_caller()).cloned().collect()
    }

    fn add(&mut self, times: Range<u64>, work: Arc<Work>) {
        match self.spells.back_mut() {
            Some(last) if Arc::ptr_eq(&last.work, &work) && self.last_end <= last.times.end => {
                last.times.end = times.end;
            }
            _ => self.spells.push_back(Spell { times, work }),
        }
        if self.spells.len() > MOST_SPELLS {
            self.spells.pop_front();
        }
    }
}

pub fn spell_at(spells: &[Spell], time: u64) -> Option<&Spell> {
    spells
        .get(spells.partition_point(|it| it.times.end <= time))
        .filter(|it| it.times.start <= time)
}

/// Returns the kernel's start, and the spells that nothing puts before it.
pub fn begin_kernel() -> (u64, Vec<Spell>) {
    let mut timeline = TIMELINE.lock();
    let start = clock::tick();
    timeline.running.push((start, Work::current()));
    (start, timeline.beside_caller())
}

pub fn end_kernel(start: u64) {
    let mut timeline = TIMELINE.lock();
    let end = clock::tick();
    let own = timeline.running.extract_if(.., |(it, _)| *it == start).next();
    let was_alone = timeline.running.is_empty() && timeline.last_end < start;
    if let Some((_, work)) = own.filter(|(_, work)| was_alone && work.is_deferred()) {
        timeline.add(start..end, work);
    }
    timeline.last_end = end;
}

/// Returns the spells that nothing puts before a copy. If the copy is deferred, also a time for
/// its own stamps.
pub fn begin_copy(work: &Arc<Work>) -> (Vec<Spell>, Option<u64>) {
    let mut timeline = TIMELINE.lock();
    let mut spells = timeline.beside_caller();
    if let Some((start, other)) = timeline.running.first() {
        spells.push(Spell { times: timeline.last_end.max(*start)..u64::MAX, work: other.clone() });
        return (spells, None);
    }
    let time = work.is_deferred().then(clock::tick);
    time.inspect(|&time| timeline.add(time..clock::tick(), work.clone()));
    (spells, time)
}

fn overlapping<'a>(
    claims: &'a BTreeMap<u64, Claim>,
    host: &Range<u64>,
) -> impl Iterator<Item = &'a Claim> + use<'a> {
    let start = host.start;
    let below = claims.range(..host.end).rev().map(|(_, claim)| claim);
    below.take_while(move |claim| claim.host.end > start)
}

/// It replaces those that it overlaps, unless it changes nothing and they do.
pub fn claim(claim: Claim) {
    if claim.changed.is_empty()
        && overlapping(&CLAIMS.read(), &claim.host).any(|it| !it.changed.is_empty())
    {
        return;
    }
    let mut claims = CLAIMS.write();
    remove_claims(&mut claims, &claim.host);
    filter::add(&claim.host);
    claims.insert(claim.host.start, claim);
}

fn remove_claims(claims: &mut BTreeMap<u64, Claim>, host: &Range<u64>) {
    for ended in Vec::from_iter(overlapping(claims, host).map(|it| it.host.clone())) {
        claims.remove(&ended.start);
        filter::remove(&ended);
    }
}

/// The memory has a new owner.
pub fn forget_claims(host: &Range<u64>) {
    if overlapping(&CLAIMS.read(), host).next().is_some() {
        remove_claims(&mut CLAIMS.write(), host);
    }
}

/// The claim that the caller's use of host memory races with.
pub fn rival_claim(host: &Range<u64>, writes: bool) -> Option<Claim> {
    let clashes =
        |it: &&Claim| writes || it.changed.start.max(host.start) < it.changed.end.min(host.end);
    overlapping(&CLAIMS.read(), host).filter(clashes).find(|it| it.work.is_beside_caller()).cloned()
}

/// Whether deferred work is still to write any of these bytes.
pub fn is_due_in(host: &Range<u64>) -> bool {
    !host.is_empty() && rival_claim(host, false).is_some()
}

/// The queue `waiter`, or else the host, waits for one queue of a device, or for all.
pub fn waited(device: usize, queue: Option<u8>, waiter: Option<u8>) {
    match waiter {
        None => retire(|work| work.is_before(device, queue)),
        Some(waiter) => {
            let (timeline, claims) = (TIMELINE.lock(), CLAIMS.read());
            let works =
                timeline.spells.iter().map(|it| &it.work).chain(claims.values().map(|it| &it.work));
            for work in works.filter(|work| work.is_before(device, queue)) {
                work.followers.fetch_or(1 << waiter, Relaxed);
            }
        }
    }
}

pub fn retire(is_over: impl Fn(&Work) -> bool) {
    TIMELINE.lock().spells.retain(|it| !is_over(&it.work));
    let mut claims = CLAIMS.write();
    claims.extract_if(.., |_, it| is_over(&it.work)).for_each(|(_, it)| filter::remove(&it.host));
}
