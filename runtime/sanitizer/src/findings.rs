//! Publishes each distinct fault once, so that a program can go on and show its others.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use abi::host_thread::Site;
use abi::label::Label;
use device::Finding;
use parking_lot::{Mutex, RwLock};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Address,
    Unwritten,
    Stale,
    Race,
    Lifetime,
}

/// Shows a finding, and ends the program if it is the last that may be shown.
pub type Publisher = fn(Finding, bool);

/// The publisher, and how many findings it may show.
pub static OUTLET: OnceLock<(Publisher, u64)> = OnceLock::new();

/// Spares a fault that happens a million times from being put into words again.
static SEEN: RwLock<BTreeSet<(Fault, [usize; 2])>> = RwLock::new(BTreeSet::new());
/// Each message with its lines, in order: two lines race just once, whichever of them ran first.
static PUBLISHED: Mutex<BTreeSet<(String, BTreeSet<Line>)>> = Mutex::new(BTreeSet::new());
static COUNT: AtomicU64 = AtomicU64::new(0);

type Line = (String, u32);

pub fn count() -> u64 {
    COUNT.load(Relaxed)
}

/// A fault of the access at the first site. The second is its rival's, or null.
#[cold]
pub fn report(fault: Fault, sites: [Site; 2], describe: impl FnOnce() -> Finding) {
    let key = (fault, sites.map(|site| site as usize));
    if !SEEN.read().contains(&key) && SEEN.write().insert(key) {
        publish(fault, describe());
    }
}

#[cold]
pub fn publish(fault: Fault, finding: Finding) {
    let rival = finding.notes.first().filter(|_| fault == Fault::Race).and_then(|it| it.1.as_ref());
    let line = |label: &Label| (label.file.clone(), label.line);
    let lines = finding.place.iter().chain(rival).map(line).collect();
    let mut published = PUBLISHED.lock();
    if published.insert((finding.message.clone(), lines))
        && let Some(&(publisher, most)) = OUTLET.get()
    {
        publisher(finding, COUNT.fetch_add(1, Relaxed) + 1 >= most);
    }
}
