//! Follows unwritten values through copies. To copy garbage is harmless, so the finding waits until
//! something computes with it, and then names the read that began it.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use abi::check::{Event, FEWEST_TELLING_BYTES};
use device::Finding;
use parking_lot::RwLock;

use crate::access::Access;
use crate::findings::{self, Fault};
use crate::report;
use crate::shadow::{CARRIED, GARBAGE, Shadow, memory};

/// The findings that wait, each with the site of its read.
static WAITING: RwLock<Vec<(usize, Finding)>> = RwLock::new(Vec::new());

/// A read that copied garbage, as the state that its copies have in the shadow.
#[derive(Clone, Copy)]
pub struct Origin(pub u8);

pub fn looks_like_garbage(values: &[AtomicU8]) -> bool {
    values.iter().all(|value| value.load(Relaxed) == GARBAGE)
}

/// Judges a read of garbage that has a shadow. Returns its origin if it is only copied.
#[cold]
pub fn read(access: &Access, shadow: Shadow<'_>, describe: impl Fn() -> Finding) -> Option<Origin> {
    let mut states = shadow.states.iter().map(|state| state.load(Relaxed));
    if let Some(state) = states.find(|&state| state >= CARRIED) {
        return Origin(state).is_read_by(access);
    }
    let origin = access.event.contains(Event::COPY).then(|| hold(access, &describe)).flatten();
    if origin.is_none() {
        findings::report(Fault::Unwritten, access.alone(), describe);
    }
    origin
}

/// `None` if the shadow has no more states.
fn hold(access: &Access, describe: impl Fn() -> Finding) -> Option<Origin> {
    let site = access.site as usize;
    let known = WAITING.read().iter().position(|(known, _)| *known == site);
    let index = known.unwrap_or_else(|| {
        let finding = describe();
        let mut waiting = WAITING.write();
        let index = waiting.len();
        waiting.extend((index <= usize::from(u8::MAX - CARRIED)).then_some((site, finding)));
        index
    });
    u8::try_from(index + usize::from(CARRIED)).ok().map(Origin)
}

impl Origin {
    fn is_read_by(self, access: &Access) -> Option<Origin> {
        if access.event.contains(Event::COPY) {
            return Some(self);
        }
        findings::report(Fault::Unwritten, access.alone(), || {
            let (_, finding) = WAITING.read()[usize::from(self.0 - CARRIED)].clone();
            report::with_use(finding, access)
        });
        None
    }

    /// Judges a read of memory with no shadow, to which this garbage may have been copied.
    ///
    /// # Safety
    /// The program is about to read the bytes.
    #[cold]
    pub unsafe fn may_be_read_by(self, access: &Access) -> Option<Origin> {
        let is_telling = access.reads() && access.bytes >= FEWEST_TELLING_BYTES;
        // SAFETY: the caller vouches for the range.
        let is_garbage =
            is_telling && looks_like_garbage(unsafe { memory(access.address, access.bytes) });
        is_garbage.then(|| self.is_read_by(access)).flatten()
    }
}
