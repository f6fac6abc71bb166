//! The host's half of a device's C library: it tells an image where it is running, and gives it a
//! console and a heap when a kernel first needs them.

mod console;
mod format;

use std::sync::Arc;

use abi::image;
use abi::support::{CONSOLE_SYMBOL, ENVIRONMENT_SYMBOL, Environment, HEAP_SYMBOL};
use parking_lot::Mutex;

use self::console::Console;
use crate::{Address, Device, Direction, Error, Program, Result, Transfer, settings};

const HEAP_BYTES: u64 = 64 << 20;
/// The device counts the heap in 32 bits of 16-byte units.
const MOST_HEAP_BYTES: u64 = 32 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub device_number: i32,
    pub device_count: i32,
}

/// Serves one loaded program, and is dropped when none of its kernels is running.
pub struct Support {
    device: Arc<dyn Device>,
    console_variable: Option<Address>,
    heap_variable: Option<Address>,
    console: Mutex<Option<Arc<Console>>>,
    heap: Mutex<Option<Address>>,
}

/// One launch, from before it is queued until it is known to be over.
#[must_use]
pub struct Running(Option<console::Session>);

impl Support {
    pub fn install(
        device: Arc<dyn Device>,
        program: &dyn Program,
        setup: &Setup,
    ) -> Result<Support> {
        if let Some(variable) = program.variable(ENVIRONMENT_SYMBOL)? {
            let environment = Environment {
                device_number: setup.device_number,
                device_count: setup.device_count,
                processors: device.properties().processors as i32,
            };
            write(&*device, variable, &environment)?;
        }
        Ok(Support {
            console_variable: program.variable(CONSOLE_SYMBOL)?,
            heap_variable: program.variable(HEAP_SYMBOL)?,
            console: Mutex::new(None),
            heap: Mutex::new(None),
            device,
        })
    }

    pub fn begin(&self, kernel: &image::Kernel<'_>) -> Result<Running> {
        if let Some(variable) = self.heap_variable.filter(|_| kernel.allocates) {
            self.provide_heap(variable)?;
        }
        let variable = self.console_variable.filter(|_| kernel.prints);
        let console = variable.map(|variable| self.provide_console(variable)).transpose()?;
        Ok(Running(console.map(Console::open)))
    }

    fn provide_console(&self, variable: Address) -> Result<Arc<Console>> {
        let mut slot = self.console.lock();
        if let Some(console) = &*slot {
            return Ok(console.clone());
        }
        let console = Console::new(self.device.clone())?;
        write(&*self.device, variable, &console.address())?;
        Ok(slot.insert(Arc::new(console)).clone())
    }

    fn provide_heap(&self, variable: Address) -> Result<()> {
        let mut slot = self.heap.lock();
        if slot.is_some() {
            return Ok(());
        }
        let bytes =
            settings::number("FERRY_HEAP_BYTES", 4096..=MOST_HEAP_BYTES)?.unwrap_or(HEAP_BYTES);
        let start = self.device.allocate(bytes).map_err(|error| {
            Error::Failed(format!(
                "no heap of {bytes} bytes (FERRY_HEAP_BYTES) can be made: {error}"
            ))
        })?;
        write(&*self.device, variable, &[*slot.insert(start), bytes])
    }
}

impl Drop for Support {
    fn drop(&mut self) {
        if let Some(start) = self.heap.get_mut().take() {
            // SAFETY: it came from `allocate`, and no kernel of the program is running. A device
            // that fails here has failed before, and that was reported.
            let _ = unsafe { self.device.free(start) };
        }
    }
}

impl Running {
    /// Takes the result of waiting for the kernel. Prints its output, and gives the reason for a
    /// failure that the kernel chose, such as an assertion.
    pub fn end(self, finished: Result<()>) -> Result<()> {
        let Some(session) = self.0 else { return finished };
        finished.map_err(|error| session.failure().map_or(error, Error::Failed))
    }
}

/// Sets the start of one of the image's variables.
fn write<T: Copy>(device: &dyn Device, variable: Address, value: &T) -> Result<()> {
    let source = std::ptr::from_ref(value) as u64;
    let transfer =
        Transfer::contiguous(Direction::ToDevice, variable, source, size_of::<T>() as u64);
    let mut queue = device.queue()?;
    // SAFETY: `abi::support` gives the variable this layout, and the value outlives `finish`.
    let queued = unsafe { queue.copy(transfer) };
    queue.finish().and(queued)
}
