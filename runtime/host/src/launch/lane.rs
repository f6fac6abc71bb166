//! A queue with the memory that its kernels need, kept between launches so that none allocates.

use abi::image::MOST_PTX_PARAMETERS;
use device::{Address, Device, Direction, Grid, Kernel, Kind, Queue, Transfer};

use crate::block::Block;

/// A larger workspace goes back to the device's pool after its launch, where data can have it.
const LARGEST_KEPT: u64 = 64 << 20;
const SMALLEST_WORKSPACE: u64 = 64 << 10;

pub struct Lane {
    device: &'static dyn Device,
    queue: Box<dyn Queue>,
    /// The word where teams count themselves, which each kernel leaves zero.
    counter: Option<Block>,
    workspace: Option<Block>,
    parameters: Option<Block>,
}

impl Lane {
    pub fn new(device: &'static dyn Device) -> device::Result<Lane> {
        Ok(Lane {
            device,
            queue: device.queue()?,
            counter: None,
            workspace: None,
            parameters: None,
        })
    }

    pub fn queue(&mut self) -> &mut dyn Queue {
        &mut *self.queue
    }

    pub fn counter(&mut self) -> device::Result<Address> {
        static ZERO: u64 = 0;
        if let Some(counter) = &self.counter {
            return Ok(counter.address);
        }
        let counter = self.counter.insert(Block::new(self.device, size_of_val(&ZERO) as u64)?);
        let source = &raw const ZERO as u64;
        let transfer =
            Transfer::contiguous(Direction::ToDevice, counter.address, source, counter.bytes);
        // SAFETY: the source is static, and the lane keeps the block.
        unsafe { self.queue.copy(transfer)? };
        Ok(counter.address)
    }

    /// At least `bytes` of memory with no particular contents.
    pub fn workspace(&mut self, bytes: u64) -> device::Result<Address> {
        if let Some(workspace) = self.workspace.as_ref().filter(|kept| kept.bytes >= bytes) {
            return Ok(workspace.address);
        }
        // Kernels that are queued may be using the old one.
        self.queue.finish()?;
        self.workspace = None;
        let bytes = if bytes > LARGEST_KEPT { bytes } else { bytes.next_power_of_two() };
        Ok(self.workspace.insert(Block::new(self.device, bytes.max(SMALLEST_WORKSPACE))?).address)
    }

    /// Whether a kernel reads so many parameters from memory.
    pub fn copies(&self, parameters: &[u64]) -> bool {
        parameters.len() > MOST_PTX_PARAMETERS && self.device.properties().kind == Kind::Cuda
    }

    /// # Safety
    /// The parameters are the kernel's, and their memory stays until the queue has finished. If the lane
    /// [copies](Lane::copies) them, they stay too.
    pub unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        grid: Grid,
        parameters: &[u64],
    ) -> device::Result<()> {
        // SAFETY: the contract is the same.
        unsafe {
            if self.copies(parameters) {
                let short_list = [parameters[0], self.pass(&parameters[1..])?];
                self.queue.launch(kernel, grid, &short_list)
            } else {
                self.queue.launch(kernel, grid, parameters)
            }
        }
    }

    /// Queues a copy of parameters that the next kernel reads from memory, and returns its address.
    ///
    /// # Safety
    /// The queue finishes before the words change or go.
    unsafe fn pass(&mut self, words: &[u64]) -> device::Result<Address> {
        let (source, bytes) = (words.as_ptr() as u64, size_of_val(words) as u64);
        let address = match &self.parameters {
            Some(kept) if kept.bytes >= bytes => kept.address,
            _ => {
                self.queue.finish()?;
                self.parameters.insert(Block::new(self.device, bytes)?).address
            }
        };
        let transfer = Transfer::contiguous(Direction::ToDevice, address, source, bytes);
        // SAFETY: the caller keeps the words, and the lane keeps the block.
        unsafe { self.queue.copy(transfer) }.map(|()| address)
    }

    /// Only when the queue has finished.
    pub fn trim(&mut self) {
        self.workspace.take_if(|workspace| workspace.bytes > LARGEST_KEPT);
    }
}
