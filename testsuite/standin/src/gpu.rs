//! One GPU: its memory, its threads' stacks, its streams, and what follows a kernel's fault.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread;

use parking_lot::Mutex;
use simulator::{Kind, Launch, Machine, Memory, Residence};

use crate::copy::{self, Copy3D};
use crate::fault::{
    self, INVALID_HANDLE, INVALID_VALUE, OUT_OF_MEMORY, Result, refusal, require, violation,
};
use crate::model::{Model, THREADS_PER_PROCESSOR, USUAL_STACK_BYTES, Vendor};
use crate::module::{Kernel, Module, Request};
use crate::stream::{Mark, Stream, Work};
use crate::{journal, setting};

/// HIP gives a kernel whose need it cannot know no more than this, whatever the limit.
const MOST_HIP_STACK_BYTES: u64 = 16 << 10;

struct Budget {
    allocated: u64,
    stack_bytes: u64,
}

pub struct Gpu {
    pub index: usize,
    pub model: &'static Model,
    pub processors: u32,
    pub capacity: u64,
    pub memory: &'static Memory,
    pub default_stream: Arc<Stream>,
    /// The others, which stay here after they are destroyed until their work is done.
    streams: Mutex<Vec<Arc<Stream>>>,
    budget: Mutex<Budget>,
    /// Kernels run one at a time, as a GPU may choose.
    machine: Mutex<Machine>,
    /// The code of a kernel's fault, which every later call returns.
    fault: OnceLock<u32>,
}

impl Gpu {
    pub fn new(index: usize, model: &'static Model, memory: &'static Memory) -> Gpu {
        Gpu {
            index,
            model,
            processors: setting("PROCESSORS").map_or(model.processors, std::num::NonZero::get),
            capacity: setting("MEMORY").unwrap_or(model.memory_bytes),
            memory,
            default_stream: Stream::new(false),
            streams: Mutex::default(),
            budget: Mutex::new(Budget { allocated: 0, stack_bytes: USUAL_STACK_BYTES }),
            machine: Mutex::new(Machine::new(setting("SEED").unwrap_or(0))),
            fault: OnceLock::new(),
        }
    }

    pub fn check_health(&self) -> Result {
        self.fault.get().map_or(Ok(()), |&code| Err(refusal(code)))
    }

    /// NVIDIA's driver keeps a stack for every thread that the GPU can hold.
    fn unused_bytes(&self, budget: &Budget) -> Option<u64> {
        let threads = if self.model.vendor == Vendor::Nvidia {
            self.processors * THREADS_PER_PROCESSOR
        } else {
            0
        };
        let stacks = budget.stack_bytes.saturating_sub(USUAL_STACK_BYTES) * u64::from(threads);
        self.capacity.checked_sub(budget.allocated.saturating_add(stacks))
    }

    pub fn free_bytes(&self) -> u64 {
        self.unused_bytes(&self.budget.lock()).unwrap_or(0)
    }

    /// Changes the budget, if the memory has room for that.
    fn spend(&self, change: impl FnOnce(&Budget) -> Budget) -> Result {
        let mut budget = self.budget.lock();
        let wanted = change(&budget);
        self.unused_bytes(&wanted).ok_or(refusal(OUT_OF_MEMORY))?;
        *budget = wanted;
        Ok(())
    }

    pub fn allocate(&self, bytes: u64) -> Result<u64> {
        require(bytes > 0, "an allocation is empty")?;
        self.spend(|old| Budget { allocated: old.allocated.saturating_add(bytes), ..*old })?;
        let allocation = self.memory.allocate(Residence::Gpu(self.index), bytes);
        Ok(allocation.ok_or_else(|| self.refund(bytes)).map_err(|()| refusal(OUT_OF_MEMORY))?.start)
    }

    pub fn refund(&self, bytes: u64) {
        self.budget.lock().allocated -= bytes;
    }

    pub fn stack_limit(&self) -> u64 {
        self.budget.lock().stack_bytes
    }

    pub fn set_stack_limit(&self, bytes: u64) -> Result {
        require(bytes <= self.model.most_stack_bytes, "the stack's limit is too large")?;
        self.spend(|old| Budget { stack_bytes: bytes.next_multiple_of(16), ..*old })
    }

    /// What a thread of a kernel gets: the larger of the limit and the frame, and never their sum.
    pub fn stack_for(&self, frame_bytes: u64) -> Result<u64> {
        let most = self.model.most_stack_bytes;
        if frame_bytes > most {
            return Err(violation(
                INVALID_VALUE,
                format!(
                    "a launch is past a limit: it needs {frame_bytes} bytes of stack, of {most}"
                ),
            ));
        }
        if self.model.vendor == Vendor::Amd {
            return Ok(self.stack_limit().max(frame_bytes).min(MOST_HIP_STACK_BYTES));
        }
        self.spend(|old| Budget { stack_bytes: old.stack_bytes.max(frame_bytes), ..*old })?;
        Ok(self.stack_limit())
    }

    pub fn add_stream(&self, is_blocking: bool) -> Arc<Stream> {
        let mut streams = self.streams.lock();
        streams.retain(|stream| Arc::strong_count(stream) > 1 || !stream.mark().is_reached());
        Arc::clone(streams.push_mut(Stream::new(is_blocking)))
    }

    /// Where a stream has got to, once it waits for all that the default stream's rules add.
    pub fn mark(&self, stream: &Arc<Stream>) -> Mark {
        if stream.is_blocking {
            stream.wait_for(self.default_stream.mark());
        } else if Arc::ptr_eq(stream, &self.default_stream) {
            let streams = self.streams.lock();
            streams
                .iter()
                .filter(|other| other.is_blocking)
                .for_each(|other| stream.wait_for(other.mark()));
        }
        stream.mark()
    }

    pub fn queue(&self, stream: &Arc<Stream>, work: Work) {
        self.mark(stream);
        stream.push(work);
    }

    pub fn reach(&self, mark: &Mark) -> Result {
        mark.reach().and(self.check_health())
    }

    /// The work starts now, beside the caller, since a program may do nothing but ask.
    pub fn poll(&self, mark: Mark) -> Result {
        if mark.is_reached() {
            return self.check_health();
        }
        thread::spawn(move || drop(mark.reach()));
        Err(refusal(fault::NOT_READY))
    }

    pub fn synchronize(&self) -> Result {
        let streams = self.streams.lock().clone();
        streams
            .iter()
            .chain([&self.default_stream])
            .try_for_each(|stream| self.reach(&stream.mark()))
    }

    /// # Safety
    /// The copy's host ranges stay valid until the stream is waited for.
    pub unsafe fn copy(&'static self, stream: &Arc<Stream>, copy: Copy3D) -> Result {
        copy.locate(self.memory)?;
        // SAFETY: the caller vouches for the host's memory.
        let perform = move || unsafe { copy.perform(self.memory) };
        self.queue(stream, Box::new(move || self.check_health().and_then(|()| perform())));
        Ok(())
    }

    /// On the default stream, and waited for.
    ///
    /// # Safety
    /// The copy's host ranges are valid.
    pub unsafe fn copy_now(&'static self, copy: Copy3D) -> Result {
        // SAFETY: the stream is waited for at once.
        unsafe { self.copy(&self.default_stream, copy)? };
        self.reach(&self.default_stream.mark())
    }

    pub fn fill(
        &'static self,
        stream: &Arc<Stream>,
        address: u64,
        pattern: &[u8],
        count: usize,
    ) -> Result {
        let (bytes, pattern) =
            ((pattern.len() as u64).saturating_mul(count as u64), pattern.to_vec());
        copy::holding(self.memory, address, bytes)?;
        let fill = move || {
            copy::holding(self.memory, address, bytes)
                .map(|found| found.write(address, &pattern.repeat(count)))
        };
        self.queue(stream, Box::new(fill));
        Ok(())
    }

    /// # Safety
    /// The request's pointers are as the vendor's document asks.
    pub unsafe fn launch(
        &'static self,
        stream: &Arc<Stream>,
        kernel: &Kernel,
        request: &Request,
    ) -> Result {
        // SAFETY: the contract is the same.
        let (launch, module) =
            (unsafe { kernel.prepare(self, request)? }, Arc::clone(&kernel.module));
        self.queue(
            stream,
            Box::new(move || {
                self.run(&module, &launch).inspect_err(|fault| _ = self.fault.set(fault.code))
            }),
        );
        Ok(())
    }

    fn run(&self, module: &Module, launch: &Launch) -> Result {
        let mut machine = self.machine.lock();
        self.check_health().and_then(|()| fault::inject("kernel"))?;
        if module.is_unloaded.load(Relaxed) {
            return Err(violation(INVALID_HANDLE, "a kernel's module was unloaded before it ran"));
        }
        let fault = match machine.run(self.memory, launch) {
            Ok(counts) => {
                journal::count(&launch.kernel.name, &counts);
                return Ok(());
            }
            Err(fault) => fault,
        };
        // A trap is the program's own choice, and it has its own words for it.
        if fault.kind == Kind::Trap {
            journal::log(&fault.to_string());
        } else {
            journal::violation(&fault.to_string());
        }
        if self.model.vendor == Vendor::Amd {
            // AMD's runtime learns of a fault on a thread of its own, and ends the process there.
            thread::spawn(|| std::process::abort()).join().ok();
        }
        Err(refusal(fault::code_of(fault.kind)))
    }
}
