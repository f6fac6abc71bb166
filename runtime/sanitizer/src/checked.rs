//! An emulator whose memory is in the arena, and whose images and copies are known to the shadows.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{OnceLock, Weak};

use abi::image::Image;
use device::pool::{Hoard, Hoards};
use device::{
    Address, Device, Direction, Error, Grid, Kernel, Memory, Program, Properties, Queue, Result,
    Transfer, settings,
};

use crate::registry::{Kind, REGISTRY};
use crate::shadow::{APART, GARBAGE, Shadow};
use crate::{arena, report};

/// The program may never touch the rest of a larger block.
const MOST_SOILED: u64 = 256 << 20;
/// Far more than a machine has room to shadow.
const CAPACITY: u64 = 256 << 30;

pub struct Checked {
    emulator: Box<dyn Device>,
    capacity: u64,
    free_bytes: AtomicU64,
    hoards: Hoards,
}

impl Checked {
    pub fn new(emulator: Box<dyn Device>) -> Result<Checked> {
        let capacity = settings::number("FERRY_EMU_MEMORY", 0..=u64::MAX)?.unwrap_or(CAPACITY);
        let capacity = capacity.min(arena::bytes());
        Ok(Checked { emulator, capacity, free_bytes: capacity.into(), hoards: Hoards::default() })
    }
}

impl Device for Checked {
    fn properties(&self) -> &Properties {
        self.emulator.properties()
    }

    fn rank(&self, target: &str) -> Option<u32> {
        self.emulator.rank(target)
    }

    fn load(&self, image: &Image<'_>) -> Result<Box<dyn Program>> {
        Ok(Box::new(CheckedProgram { program: self.emulator.load(image)?, start: OnceLock::new() }))
    }

    fn memory(&self) -> Memory {
        Memory { total: self.capacity, free: self.free_bytes.load(Relaxed) }
    }

    fn allocate(&self, bytes: u64) -> Result<Address> {
        let bytes = bytes.max(1);
        if bytes > self.free_bytes.load(Relaxed) {
            self.hoards.give_up()?;
        }
        let claim = self.free_bytes.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes));
        claim.map_err(|_| Error::OutOfMemory)?;
        let address = REGISTRY.write().allocate(bytes).inspect_err(|_| {
            self.free_bytes.fetch_add(bytes, Relaxed);
        })?;
        // SAFETY: the block is new, and has this size.
        unsafe { (address as *mut u8).write_bytes(GARBAGE, bytes.min(MOST_SOILED) as usize) };
        Ok(address)
    }

    unsafe fn free(&self, address: Address) -> Result<()> {
        self.free_bytes.fetch_add(REGISTRY.write().release(address)?, Relaxed);
        Ok(())
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CheckedQueue(self.emulator.queue()?)))
    }

    fn add_hoard(&self, hoard: Weak<dyn Hoard>) {
        self.hoards.add(hoard);
    }
}

struct CheckedProgram {
    program: Box<dyn Program>,
    /// Where the image lies, once one of its symbols has shown that.
    start: OnceLock<Address>,
}

impl CheckedProgram {
    fn register(&self, symbol: Address) -> Result<()> {
        if self.start.get().is_none()
            && let Some(addresses) = loaded_object(symbol)
            && self.start.set(addresses.start).is_ok()
        {
            REGISTRY.write().add_image(&addresses)?;
        }
        Ok(())
    }
}

impl Program for CheckedProgram {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        let kernel = self.program.kernel(name)?;
        self.register(kernel.handle as Address).map(|()| kernel)
    }

    fn variable(&self, name: &str) -> Result<Option<Address>> {
        let address = self.program.variable(name)?;
        address.map_or(Ok(()), |address| self.register(address)).map(|()| address)
    }
}

impl Drop for CheckedProgram {
    fn drop(&mut self) {
        if let Some(&start) = self.start.get() {
            // At worst the shadows keep their memory.
            let _ = REGISTRY.write().release(start);
        }
    }
}

/// The addresses of the shared object that holds this one.
pub fn loaded_object(address: Address) -> Option<Range<u64>> {
    let segments = device::loaded::segments_around(address).into_iter().map(|it| it.addresses);
    segments.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))
}

struct CheckedQueue(Box<dyn Queue>);

impl Queue for CheckedQueue {
    /// The host runtime says afterwards which of its copies made a mapping agree with the host.
    unsafe fn copy(&mut self, transfer: Transfer) -> Result<()> {
        let registry = REGISTRY.read();
        let is_to_host = transfer.direction == Direction::ToHost;
        let (device, host) = match is_to_host {
            true => (transfer.source, transfer.destination),
            false => (transfer.destination, transfer.source),
        };
        if let Some((mapping, true)) =
            registry.region(device).and_then(|it| it.mapping_near(device))
            && !mapping.is_readable
            && (host, transfer.row_bytes) == (mapping.host.start, mapping.bytes())
        {
            return Err(report::past_host_memory(mapping).into());
        }
        for row in transfer.each_row() {
            for start in [row.source, row.destination] {
                let end = start.saturating_add(row.row_bytes);
                if let Some(block) = registry.nearest_block(start).filter(|it| {
                    it.kind == Kind::Freed || start < it.addresses.start || end > it.addresses.end
                }) {
                    return Err(report::stray_copy(start..end, block));
                }
            }
        }
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.0.copy(transfer)? };
        if is_to_host {
            return Ok(());
        }
        for Transfer { destination, row_bytes, .. } in transfer.each_row() {
            if let Some(region) = registry.region(destination).filter(|it| it.kind != Kind::Freed) {
                let bytes = row_bytes.min(region.addresses.end - destination);
                Shadow::at(region.offset_of(destination), bytes).set_states(APART);
            }
        }
        Ok(())
    }

    unsafe fn launch(&mut self, kernel: &Kernel, grid: Grid, parameters: &[u64]) -> Result<()> {
        // SAFETY: the caller vouches for the parameters.
        unsafe { self.0.launch(kernel, grid, parameters) }
    }

    fn finish(&mut self) -> Result<()> {
        self.0.finish()
    }
}
