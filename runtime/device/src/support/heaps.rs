//! The memory behind a kernel's `malloc`, and its private and automatic arrays.
//!
//! No driver can add to it while a kernel runs, and only the kernel knows how much it will want. So
//! beside a small heap it is lent a large one, which goes back when the device runs short.

use std::mem::offset_of;
use std::sync::Arc;

use abi::support::{GRAIN, Heap};
use parking_lot::Mutex;

use super::{copy, write};
use crate::pool::Hoard;
use crate::{Address, Device, Direction, Error, Result, Transfer, settings};

const MAIN_BYTES: u64 = 64 << 20;
/// The spare heap is this part of the memory that is free.
const SPARE_PART: u64 = 4;
const MOST_BYTES: u64 = 32 << 30;

pub struct Heaps {
    device: Arc<dyn Device>,
    main_variable: Address,
    spare_variable: Option<Address>,
    blocks: Mutex<Blocks>,
}

#[derive(Default)]
struct Blocks {
    main: Option<Address>,
    spare: Option<Address>,
    wants_spare: bool,
    leases: Lease,
}

/// Keeps the heaps in place while a kernel may use them.
#[derive(Clone, Default)]
pub struct Lease(Arc<()>);

impl Heaps {
    pub fn new(
        device: Arc<dyn Device>,
        main_variable: Address,
        spare_variable: Option<Address>,
    ) -> Arc<Heaps> {
        let heaps =
            Arc::new(Heaps { device, main_variable, spare_variable, blocks: Mutex::default() });
        heaps.device.add_hoard(Arc::<Heaps>::downgrade(&heaps));
        heaps
    }

    pub fn provide(&self) -> Result<Lease> {
        let mut blocks = self.blocks.lock();
        if blocks.main.is_none() {
            let chosen = settings::number("FERRY_HEAP_BYTES", 4096..=MOST_BYTES)?;
            let bytes = chosen.unwrap_or(MAIN_BYTES);
            blocks.main = Some(self.make(self.main_variable, bytes).map_err(|error| {
                Error::Failed(format!(
                    "no heap of {bytes} bytes (FERRY_HEAP_BYTES) can be made: {error}"
                ))
            })?);
            blocks.wants_spare = chosen.is_none();
        }
        if std::mem::take(&mut blocks.wants_spare) {
            blocks.spare = self.spare_variable.map_or(Ok(None), |it| self.make_spare(it))?;
        }
        Ok(blocks.leases.clone())
    }

    /// Other processes may hold what counts as free.
    fn make_spare(&self, variable: Address) -> Result<Option<Address>> {
        let mut bytes = (self.device.memory().free / SPARE_PART).min(MOST_BYTES);
        while bytes >= MAIN_BYTES / SPARE_PART {
            match self.make(variable, bytes) {
                Err(Error::OutOfMemory) => bytes /= 2,
                other => return other.map(Some),
            }
        }
        Ok(None)
    }

    fn make(&self, variable: Address, bytes: u64) -> Result<Address> {
        let bytes = bytes.next_multiple_of(GRAIN);
        let map = vec![0_u64; (bytes / GRAIN).div_ceil(u64::BITS.into()) as usize];
        let start = self.device.allocate(bytes + size_of_val(&*map) as u64)?;
        write(&*self.device, start + bytes, &*map)?;
        write(&*self.device, variable, &[start, bytes])?;
        Ok(start)
    }
}

impl Hoard for Heaps {
    fn give_up(&self) -> Result<()> {
        // The allocation that has failed may be one of `provide`.
        let Some(mut blocks) = self.blocks.try_lock() else { return Ok(()) };
        let is_idle = Arc::strong_count(&blocks.leases.0) == 1;
        let (Some(variable), Some(start), true) = (self.spare_variable, blocks.spare, is_idle)
        else {
            return Ok(());
        };
        let mut live = 0_u64;
        let (to, from) = (&raw mut live as u64, variable + offset_of!(Heap, live_grains) as u64);
        // SAFETY: both are one word.
        unsafe { copy(&*self.device, Transfer::contiguous(Direction::ToHost, to, from, 8))? };
        if live > 0 {
            return Ok(());
        }
        write(&*self.device, variable, &[0_u64; 2])?;
        (blocks.spare, blocks.wants_spare) = (None, true);
        // SAFETY: it came from `allocate`, holds no block, and no kernel knows of it any more.
        unsafe { self.device.free(start) }
    }
}

impl Drop for Heaps {
    fn drop(&mut self) {
        let Blocks { main, spare, .. } = *self.blocks.get_mut();
        for start in [main, spare].into_iter().flatten() {
            // SAFETY: it came from `allocate`, and no kernel of the program is running. A device
            // that fails here has failed before, and that was reported.
            let _ = unsafe { self.device.free(start) };
        }
    }
}
