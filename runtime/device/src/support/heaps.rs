//! The memory behind a kernel's `malloc`, and its private and automatic arrays.
//!
//! No driver can add to it while a kernel runs, and only the kernel knows how much it will want. So
//! beside a small heap, a kernel's first launch is lent a large one. That is then cut down to what
//! the kernel has used, since the program's libraries and other processes need the memory too, and
//! it goes back altogether when the device runs short.

use std::mem::offset_of;
use std::sync::Arc;

use abi::support::{GRAIN, Heap};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{copy, write};
use crate::pool::Hoard;
use crate::{Address, Device, Direction, Error, Result, Transfer, settings};

const MAIN_BYTES: u64 = 64 << 20;
/// The spare heap is this part of the memory that is free.
const SPARE_PART: u64 = 4;
const MOST_BYTES: u64 = 32 << 30;
/// A spare heap is cut down to so many times what was asked of it, but to no less than these bytes.
const MARGIN: u64 = 4;
const LEAST_KEPT_BYTES: u64 = 1 << 30;

pub struct Heaps {
    device: Arc<dyn Device>,
    main_variable: Address,
    spare_variable: Option<Address>,
    blocks: Mutex<Blocks>,
}

#[derive(Default)]
struct Blocks {
    main: Option<Address>,
    /// With its size.
    spare: Option<(Address, u64)>,
    may_lend: bool,
    /// The kernels that have had a large spare heap since it last went back.
    tried: FxHashSet<String>,
    is_spare_large: bool,
    leases: usize,
}

/// Keeps the heaps in place while a kernel may use them.
pub struct Lease(Arc<Heaps>);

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

    pub fn provide(self: &Arc<Heaps>, kernel: &str) -> Result<Lease> {
        let mut blocks = self.blocks.lock();
        if blocks.main.is_none() {
            let chosen = settings::number("FERRY_HEAP_BYTES", 4096..=MOST_BYTES)?;
            let bytes = chosen.unwrap_or(MAIN_BYTES);
            blocks.main = Some(self.make(self.main_variable, bytes).map_err(|error| {
                Error::Failed(format!(
                    "no heap of {bytes} bytes (FERRY_HEAP_BYTES) can be made: {error}"
                ))
            })?);
            blocks.may_lend = chosen.is_none();
        }
        if blocks.may_lend && !blocks.tried.contains(kernel) {
            blocks.tried.insert(kernel.into());
            if self.asked_of_idle_spare(&blocks)?.is_some() {
                self.free_spare(&mut blocks)?;
            }
            if blocks.spare.is_none() {
                self.make_spare(&mut blocks, self.device.memory().free / SPARE_PART)?;
                blocks.is_spare_large = true;
            }
        }
        blocks.leases += 1;
        Ok(Lease(Arc::clone(self)))
    }

    /// Settles for less, since other processes may hold what counts as free.
    fn make_spare(&self, blocks: &mut Blocks, wanted: u64) -> Result<()> {
        let mut bytes = wanted.min(MOST_BYTES);
        while let Some(variable) = self.spare_variable.filter(|_| bytes >= MAIN_BYTES / SPARE_PART)
        {
            match self.make(variable, bytes) {
                Err(Error::OutOfMemory) => bytes /= 2,
                made => return made.map(|start| blocks.spare = Some((start, bytes))),
            }
        }
        Ok(())
    }

    /// The bytes that were ever asked of the spare heap, if it holds no block and no kernel runs.
    fn asked_of_idle_spare(&self, blocks: &Blocks) -> Result<Option<u64>> {
        let (Some(variable), Some(_), 0) = (self.spare_variable, blocks.spare, blocks.leases)
        else {
            return Ok(None);
        };
        let mut grains = [0_u64; 2];
        let (to, from) = (&raw mut grains as u64, variable + offset_of!(Heap, live_grains) as u64);
        // SAFETY: both are two words: the live grains, and those asked for.
        unsafe { copy(&*self.device, Transfer::contiguous(Direction::ToHost, to, from, 16))? };
        let [live, asked] = grains;
        Ok((live == 0).then_some(asked.saturating_mul(GRAIN)))
    }

    /// It must be idle.
    fn free_spare(&self, blocks: &mut Blocks) -> Result<()> {
        let Some((variable, (start, _))) = self.spare_variable.zip(blocks.spare.take()) else {
            return Ok(());
        };
        write(&*self.device, variable, &[0_u64; size_of::<Heap>() / 8])?;
        // SAFETY: it came from `allocate`, holds no block, and no kernel knows of it any more.
        unsafe { self.device.free(start)? };
        self.device.empty_pool()
    }

    fn cut_down_spare(&self, blocks: &mut Blocks) -> Result<()> {
        let Some((asked, (_, bytes))) = self.asked_of_idle_spare(blocks)?.zip(blocks.spare) else {
            return Ok(());
        };
        let kept = asked.saturating_mul(MARGIN).max(LEAST_KEPT_BYTES);
        if kept < bytes {
            self.free_spare(blocks)?;
            self.make_spare(blocks, kept)?;
        }
        Ok(())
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
        if self.asked_of_idle_spare(&blocks)?.is_some() {
            self.free_spare(&mut blocks)?;
            blocks.tried.clear();
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut blocks = self.0.blocks.lock();
        blocks.leases -= 1;
        if blocks.leases == 0 && std::mem::take(&mut blocks.is_spare_large) {
            // A device that fails here has failed in the kernel, which reports that.
            let _ = self.0.cut_down_spare(&mut blocks);
        }
    }
}

impl Drop for Heaps {
    fn drop(&mut self) {
        let Blocks { main, spare, .. } = *self.blocks.get_mut();
        for start in [main, spare.map(|(start, _)| start)].into_iter().flatten() {
            // SAFETY: it came from `allocate`, and no kernel of the program is running. A device
            // that fails here has failed before, and that was reported.
            let _ = unsafe { self.device.free(start) };
        }
    }
}
