//! Copies between mappings and the host memory that they mirror.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use device::{Address, Direction};

use crate::findings::{self, Fault};
use crate::pending::{self, Claim};
use crate::race::{self, WORD};
use crate::registry::{Mapping, REGISTRY};
use crate::shadow::{AGREED, CARRIED, OVERWRITTEN, SPILLED, Shadow, UNWRITTEN, memory};
use crate::strands::{Strand, Work};
use crate::{Checks, report, wants};

/// The bytes of one mapping that are about to be copied.
struct Copy<'a> {
    mapping: &'a Mapping,
    is_to_host: bool,
    host: Range<u64>,
    /// Of its shadow, in the arena.
    offset: u64,
    on_host: &'a [AtomicU8],
    on_device: &'a [AtomicU8],
}

/// These bytes of one block's mappings are about to be copied.
pub fn transferring(direction: Direction, device: Address, bytes: u64) {
    let registry = REGISTRY.read();
    let Some(region) = registry.region(device) else { return };
    let below = region.mappings.range(..device + bytes).rev().map(|(_, found)| found);
    let live = below.filter(|(_, is_live)| *is_live).map(|(mapping, _)| mapping);
    let mappings = Vec::from_iter(live.take_while(|it| it.on_device().end > device).cloned());
    drop(registry);
    for mapping in mappings.iter().filter(|it| it.has_host.load(Relaxed)) {
        let first = device.saturating_sub(mapping.device);
        let length = (device + bytes - mapping.device).min(mapping.bytes()) - first;
        let host = mapping.host.start + first;
        // SAFETY: the mapping is live and has its host memory.
        let (on_host, on_device) =
            unsafe { (memory(host, length), memory(mapping.device + first, length)) };
        let (is_to_host, offset) = (direction == Direction::ToHost, mapping.offset + first);
        let copy =
            Copy { mapping, is_to_host, host: host..host + length, offset, on_host, on_device };
        if wants(Checks::RACES) {
            let work = Work::current();
            copy.check_device_side(&work);
            copy.check_host_side(work);
        }
        if is_to_host {
            copy.mark_overwritten();
        }
    }
}

impl Copy<'_> {
    fn differs(&self, index: usize) -> bool {
        self.on_host[index].load(Relaxed) != self.on_device[index].load(Relaxed)
    }

    /// To send what the device already has, as constructs do with descriptors, disturbs nothing.
    fn check_device_side(&self, work: &Arc<Work>) {
        let (spells, time) = pending::begin_copy(work);
        if spells.is_empty() && time.is_none() {
            return;
        }
        let length = self.on_host.len();
        // A scalar's first word stands for it, so the next one's bytes count too.
        let matters = |first: usize| {
            self.is_to_host
                || (first..length.min(first + 2 * WORD as usize)).any(|it| self.differs(it))
        };
        let rival =
            race::record_copy(self.offset, length as u64, !self.is_to_host, matters, &spells, time);
        if let Some(rival) = rival {
            findings::publish(Fault::Race, report::early_copy(self.mapping, work, &rival));
        }
    }

    fn check_host_side(&self, work: Arc<Work>) {
        let claims = match work.strand {
            Strand::Thread => {
                if let Some(claim) = pending::rival_claim(&self.host, false) {
                    findings::publish(
                        Fault::Race,
                        report::early_copy(self.mapping, &work, &claim.work),
                    );
                }
                false
            }
            // A queue takes the host's values when the directive is met.
            Strand::Queue(_) => self.is_to_host,
            Strand::Task(_) => true,
        };
        if claims {
            let length = if self.is_to_host { self.on_host.len() } else { 0 };
            let first = (0..length).find(|&it| self.differs(it)).unwrap_or(0);
            let end = (0..length).rfind(|&it| self.differs(it)).map_or(0, |last| last + 1);
            let changed = self.host.start + first as u64..self.host.start + end as u64;
            pending::claim(Claim { host: self.host.clone(), changed, work });
        }
    }

    fn mark_overwritten(&self) {
        let shadow = Shadow::at(self.offset, self.on_host.len() as u64);
        for (index, state) in shadow.states.iter().enumerate() {
            if matches!(state.load(Relaxed), AGREED | OVERWRITTEN) {
                let is_untouched =
                    shadow.snapshot[index].load(Relaxed) == self.on_device[index].load(Relaxed);
                state.store(
                    if is_untouched && self.differs(index) { OVERWRITTEN } else { AGREED },
                    Relaxed,
                );
            }
        }
    }
}

/// They have been copied.
pub fn transferred(direction: Direction, device: Address, bytes: u64) {
    let registry = REGISTRY.read();
    let Some(region) = registry.region(device) else { return };
    let bytes = bytes.min(region.addresses.end - device);
    let shadow = Shadow::at(region.offset_of(device), bytes);
    // SAFETY: the range is in a region.
    shadow.set_snapshot(unsafe { memory(device, bytes) });
    for state in shadow.states {
        let new = match (direction, state.load(Relaxed)) {
            (Direction::ToHost, UNWRITTEN) => SPILLED,
            (Direction::ToHost, kept @ (SPILLED | OVERWRITTEN | CARRIED..)) => kept,
            _ => AGREED,
        };
        state.store(new, Relaxed);
    }
}
