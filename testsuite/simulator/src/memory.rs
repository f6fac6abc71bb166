//! The memory that kernels can reach: a GPU's own, and the host's pinned blocks.
//!
//! A device address is one that the host has not mapped, so a host that follows it crashes, unless
//! the memory is made visible. None is given out twice, and there are gaps between them, so stale and
//! stray ones are caught too.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;

use crate::GARBAGE;
use crate::pages::Pages;

const DEVICE_ADDRESSES: Range<u64> = 0x1000_0000_0000..0x5000_0000_0000;
const GAP: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residence {
    Gpu(usize),
    /// Host memory that every GPU can reach, at the host's address.
    Pinned,
}

pub struct Allocation {
    pub start: u64,
    pub bytes: u64,
    pub residence: Residence,
    pages: Pages,
}

impl Allocation {
    /// A GPU's bytes are kept exclusive-ored with garbage, so that fresh pages hold garbage without
    /// being touched, and a large allocation costs only what is used of it. Those that the host can
    /// read must be plain.
    pub(crate) fn disguise(&self) -> u64 {
        if self.pointer() as u64 == self.start { 0 } else { GARBAGE }
    }

    pub(crate) fn pointer(&self) -> *mut u8 {
        self.pages.pointer()
    }

    pub fn holds(&self, address: u64, bytes: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.bytes && bytes <= self.bytes - offset
    }

    fn bytes_at(&self, address: u64, length: usize) -> *mut u8 {
        assert!(self.holds(address, length as u64), "the caller has checked the range");
        self.pointer().wrapping_add((address - self.start) as usize)
    }

    pub fn read(&self, address: u64, buffer: &mut [u8]) {
        // SAFETY: `bytes_at` checks the range, and the copy allows an overlap.
        unsafe { self.bytes_at(address, buffer.len()).copy_to(buffer.as_mut_ptr(), buffer.len()) };
        let disguise = self.disguise() as u8;
        buffer.iter_mut().for_each(|byte| *byte ^= disguise);
    }

    pub fn write(&self, address: u64, bytes: &[u8]) {
        let (start, disguise) = (self.bytes_at(address, bytes.len()), self.disguise() as u8);
        for (index, byte) in bytes.iter().enumerate() {
            // SAFETY: `bytes_at` has checked the range.
            unsafe { start.add(index).write(byte ^ disguise) };
        }
    }
}

#[derive(Default)]
pub struct Memory {
    /// Whether kernels can follow any host pointer, as with NVIDIA's HMM or AMD's XNACK.
    is_unified: bool,
    /// Whether the host can follow a device address.
    is_visible: bool,
    used_addresses: AtomicU64,
    allocations: RwLock<BTreeMap<u64, Arc<Allocation>>>,
}

impl Memory {
    /// # Safety
    /// Every host pointer that a kernel follows must be valid, since none can be checked.
    pub unsafe fn unified() -> Memory {
        Memory { is_unified: true, ..Memory::default() }
    }

    pub fn visible_to_host(self) -> Memory {
        Memory { is_visible: true, ..self }
    }

    pub fn is_unified(&self) -> bool {
        self.is_unified
    }

    pub fn is_device_address(address: u64) -> bool {
        DEVICE_ADDRESSES.contains(&address)
    }

    /// Device addresses with nothing behind them.
    pub(crate) fn reserve(&self, bytes: u64) -> u64 {
        let room = bytes.next_multiple_of(GAP) + GAP;
        DEVICE_ADDRESSES.start + self.used_addresses.fetch_add(room, Relaxed)
    }

    /// `None` if the host itself has no room.
    pub fn allocate(&self, residence: Residence, bytes: u64) -> Option<Arc<Allocation>> {
        let (start, pages) = match residence {
            Residence::Gpu(_) => {
                let start = self.reserve(bytes);
                (start, Pages::new(bytes, self.is_visible.then_some(start))?)
            }
            Residence::Pinned => {
                let mut pages = Pages::new(bytes, None)?;
                pages.fill(GARBAGE as u8);
                (pages.pointer() as u64, pages)
            }
        };
        let allocation = Arc::new(Allocation { start, bytes, residence, pages });
        self.allocations.write().insert(start, Arc::clone(&allocation));
        Some(allocation)
    }

    pub fn free(&self, start: u64) -> Option<Arc<Allocation>> {
        self.allocations.write().remove(&start)
    }

    /// The last allocation that starts at or before an address, which it need not hold.
    pub fn nearest(&self, address: u64) -> Option<Arc<Allocation>> {
        self.allocations.read().range(..=address).next_back().map(|(_, found)| Arc::clone(found))
    }

    pub fn holding(&self, address: u64, bytes: u64) -> Option<Arc<Allocation>> {
        self.nearest(address).filter(|allocation| allocation.holds(address, bytes))
    }
}
