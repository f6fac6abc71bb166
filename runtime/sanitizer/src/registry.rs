//! The device memory that exists or lately did, and the host memory that it mirrors.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use abi::label::Label;
use device::{Address, Error, Result};
use parking_lot::RwLock;

use crate::arena::{self, PAGE, Plane};

/// The space between blocks is this share of the arena, until there are so many that it must shrink.
const WIDE_GAPS: u64 = 32 << 10;
const NARROW_GAPS: u64 = 128 << 20;
const MOST_WIDELY_SPACED: usize = 16 << 10;

pub static REGISTRY: RwLock<Registry> =
    RwLock::new(Registry { regions: BTreeMap::new(), taken: BTreeMap::new(), next_offset: 0 });

pub struct Mapping {
    pub host: Range<u64>,
    pub device: Address,
    /// Of its shadow, in the arena.
    pub offset: u64,
    /// The item that made it.
    pub label: Option<Arc<Label>>,
    /// Whether all of the host's range was memory when it was mapped.
    pub is_readable: bool,
    /// False once the program has freed the host's memory, or if that could never be read.
    pub has_host: AtomicBool,
}

impl Mapping {
    pub fn bytes(&self) -> u64 {
        self.host.end - self.host.start
    }

    pub fn on_device(&self) -> Range<u64> {
        self.device..self.device + self.bytes()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// From `Device::allocate`, and usable throughout.
    Block,
    /// A block that exists for its mappings, and is usable only inside them.
    Mappings,
    /// An image's constants and variables.
    Image,
    Freed,
}

pub struct Region {
    pub addresses: Range<u64>,
    /// Of its shadow, in the arena.
    pub offset: u64,
    pub kind: Kind,
    /// By device address, each with whether it is still mapped.
    pub mappings: BTreeMap<Address, (Arc<Mapping>, bool)>,
}

impl Region {
    pub fn offset_of(&self, address: Address) -> u64 {
        self.offset + (address - self.addresses.start)
    }

    /// The last mapping that begins at or below the address, or else the first.
    pub fn mapping_near(&self, address: Address) -> Option<&(Arc<Mapping>, bool)> {
        let below = self.mappings.range(..=address).next_back();
        below.or(self.mappings.first_key_value()).map(|(_, found)| found)
    }
}

pub struct Registry {
    /// By their first address.
    regions: BTreeMap<Address, Region>,
    /// The start and end of each range of offsets that is in use.
    taken: BTreeMap<u64, u64>,
    next_offset: u64,
}

impl Registry {
    pub fn region(&self, address: Address) -> Option<&Region> {
        let (_, region) = self.regions.range(..=address).next_back()?;
        region.addresses.contains(&address).then_some(region)
    }

    pub fn region_mut(&mut self, address: Address) -> Option<&mut Region> {
        let (_, region) = self.regions.range_mut(..=address).next_back()?;
        region.addresses.contains(&address).then_some(region)
    }

    /// The block that an address in the arena is nearest to.
    pub fn nearest_block(&self, address: Address) -> Option<&Region> {
        let arena = arena::data();
        arena.contains(&address).then_some(())?;
        let below = self.regions.range(arena.start..=address).next_back();
        let above = self.regions.range(address..arena.end).next();
        let distance = |region: &&Region| {
            address.abs_diff(address.clamp(region.addresses.start, region.addresses.end))
        };
        below.into_iter().chain(above).map(|(_, region)| region).min_by_key(distance)
    }

    pub fn live_mappings(&self) -> impl Iterator<Item = &Mapping> {
        let all = self.regions.values().flat_map(|region| region.mappings.values());
        all.filter_map(|(mapping, is_live)| is_live.then_some(&**mapping))
    }

    /// The next free offsets in a circle round the arena.
    fn take_offsets(&mut self, bytes: u64) -> Result<u64> {
        let gaps = if self.taken.len() < MOST_WIDELY_SPACED { WIDE_GAPS } else { NARROW_GAPS };
        let gap = (arena::bytes() / gaps).next_multiple_of(PAGE);
        let mut laps = 0;
        while laps < 2 {
            let end = (self.next_offset + 2 * gap).saturating_add(bytes);
            let blocker = self.taken.range(..end).next_back().map(|(_, &end)| end);
            if end > arena::bytes() {
                (self.next_offset, laps) = (0, laps + 1);
            } else if let Some(blocker) = blocker.filter(|&end| end > self.next_offset) {
                self.next_offset = blocker;
            } else {
                let forgotten = Plane::Data.at(self.next_offset) as u64..Plane::Data.at(end) as u64;
                self.regions.extract_if(forgotten, |_, _| true).for_each(drop);
                let start = self.next_offset + gap;
                self.next_offset = start + bytes.next_multiple_of(PAGE);
                self.taken.insert(start, self.next_offset);
                return Ok(start);
            }
        }
        Err(Error::OutOfMemory)
    }

    fn add(&mut self, start: Address, bytes: u64, offset: u64, kind: Kind) -> Address {
        let region =
            Region { addresses: start..start + bytes, offset, kind, mappings: BTreeMap::new() };
        self.regions.insert(start, region);
        start
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<Address> {
        let offset = self.take_offsets(bytes)?;
        Ok(self.add(Plane::Data.at(offset) as u64, bytes, offset, Kind::Block))
    }

    pub fn add_image(&mut self, addresses: &Range<u64>) -> Result<()> {
        let bytes = addresses.end - addresses.start;
        let offset = self.take_offsets(bytes)?;
        self.add(addresses.start, bytes, offset, Kind::Image);
        Ok(())
    }

    /// Ends the region that starts here, and returns its size. A block is remembered as freed.
    pub fn release(&mut self, start: Address) -> Result<u64> {
        let region = self.regions.get_mut(&start).filter(|region| region.kind != Kind::Freed);
        let region = region.ok_or_else(|| {
            Error::Failed(format!("{start:#x} is not a live allocation of this device"))
        })?;
        let (offset, bytes) = (region.offset, region.addresses.end - start);
        if std::mem::replace(&mut region.kind, Kind::Freed) == Kind::Image {
            self.regions.remove(&start);
        }
        self.taken.remove(&offset);
        arena::clear(&(offset..offset + bytes)).map(|()| bytes)
    }
}
