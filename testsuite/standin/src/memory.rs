//! The GPUs' memory. Its addresses are not the host's, so a caller that follows one crashes.

use std::collections::BTreeMap;

use crate::fault::{INVALID_VALUE, OUT_OF_MEMORY, Result, refusal, require, violation};

const FIRST_ADDRESS: u64 = 0x0de0_0000_0000_0000;
pub const MOST_PITCH: u64 = i32::MAX as u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Device,
    /// Host memory that the GPUs can reach.
    Pinned,
}

struct Allocation {
    gpu: usize,
    space: Space,
    bytes: Vec<u8>,
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub struct Side {
    pub on_device: bool,
    pub address: u64,
    pub pitch: u64,
    pub height: u64,
}

impl Side {
    /// From the fields of a 3-D copy, in which memory of type 1 is the host's and 2 the device's.
    pub fn described(
        origin: [u64; 4],
        memory_type: u32,
        [host, device]: [u64; 2],
        [pitch, height]: [u64; 2],
    ) -> Result<Side> {
        let [byte, row, plane, level] = origin;
        require(level == 0 && matches!(memory_type, 1 | 2), "only linear memory is modelled")?;
        let on_device = memory_type == 2;
        let base = if on_device { device } else { host };
        Ok(Side { on_device, address: base + (plane * height + row) * pitch + byte, pitch, height })
    }
}

#[derive(Clone, Copy)]
pub struct Copy3D {
    pub destination: Side,
    pub source: Side,
    /// Bytes, rows and planes.
    pub extent: [u64; 3],
}

impl Copy3D {
    /// Each side says whether it is on the device.
    pub fn row(destination: (u64, bool), source: (u64, bool), bytes: usize) -> Copy3D {
        let side = |(address, on_device)| Side { on_device, address, pitch: 0, height: 0 };
        Copy3D {
            destination: side(destination),
            source: side(source),
            extent: [bytes as u64, 1, 1],
        }
    }

    pub fn boxed(destination: Side, source: Side, extent: [u64; 3]) -> Result<Copy3D> {
        let [bytes, rows, _] = extent;
        for side in [destination, source] {
            require((bytes..=MOST_PITCH).contains(&side.pitch), "a pitch is out of range")?;
            require(side.height >= rows, "an array is not as high as the copy")?;
        }
        Ok(Copy3D { destination, source, extent })
    }

    fn row_addresses(&self, side: Side) -> impl Iterator<Item = u64> + use<> {
        let [_, rows, planes] = self.extent;
        (0..rows * planes)
            .map(move |row| side.address + (row / rows * side.height + row % rows) * side.pitch)
    }
}

pub struct Memory {
    capacity: u64,
    next_address: u64,
    allocations: BTreeMap<u64, Allocation>,
}

impl Memory {
    pub fn new(capacity: u64) -> Memory {
        Memory { capacity, next_address: FIRST_ADDRESS, allocations: BTreeMap::new() }
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Addresses are never reused, so a stale one is always caught.
    pub fn allocate(&mut self, gpu: usize, space: Space, size: u64) -> Result<u64> {
        require(size > 0, "an allocation is empty")?;
        let neighbours = self.allocations.values().filter(|a| a.gpu == gpu && a.space == space);
        if size > self.capacity - neighbours.map(|a| a.bytes.len() as u64).sum::<u64>() {
            return Err(refusal(OUT_OF_MEMORY));
        }
        let mut bytes = vec![0xa5; size as usize];
        let address = match space {
            Space::Device => self.next_address,
            Space::Pinned => bytes.as_mut_ptr() as u64,
        };
        self.next_address += size.next_multiple_of(256) + 256;
        self.allocations.insert(address, Allocation { gpu, space, bytes });
        Ok(address)
    }

    pub fn free(&mut self, space: Space, address: u64) -> Result {
        let was_live = self.allocations.remove(&address).is_some_and(|old| old.space == space);
        require(was_live, "a freed address is not a live allocation")
    }

    /// Whether a kernel's argument is the start of an allocation on another GPU.
    pub fn is_foreign(&self, gpu: usize, word: u64) -> bool {
        self.allocations.get(&word).is_some_and(|a| a.space == Space::Device && a.gpu != gpu)
    }

    /// Where the host finds these bytes of one side.
    fn locate(&mut self, side: Side, address: u64, bytes: u64) -> Result<*mut u8> {
        if !side.on_device {
            require((1..FIRST_ADDRESS).contains(&address), "a host address is null or a device's")?;
            return Ok(address as *mut u8);
        }
        let found = self.allocations.range_mut(..=address).next_back();
        let inside = found.and_then(|(start, allocation)| {
            allocation.bytes.get_mut((address - start) as usize..)?.get_mut(..bytes as usize)
        });
        inside.map(<[u8]>::as_mut_ptr).ok_or_else(|| {
            violation(INVALID_VALUE, format!("{bytes} bytes at {address:#x} are in no allocation"))
        })
    }

    pub fn check(&mut self, copy: &Copy3D) -> Result {
        for side in [copy.destination, copy.source] {
            if let Some(last_row) = copy.row_addresses(side).last() {
                self.locate(side, side.address, last_row - side.address + copy.extent[0])?;
            }
        }
        Ok(())
    }

    /// # Safety
    /// The copy's host ranges are valid.
    pub unsafe fn perform(&mut self, copy: &Copy3D) -> Result {
        let bytes = copy.extent[0];
        for (to, from) in copy.row_addresses(copy.destination).zip(copy.row_addresses(copy.source))
        {
            let to = self.locate(copy.destination, to, bytes)?;
            let from = self.locate(copy.source, from, bytes)?;
            // SAFETY: the device's ranges were just checked, and the caller vouches for the host's.
            unsafe { to.copy_from(from, bytes as usize) };
        }
        Ok(())
    }
}
