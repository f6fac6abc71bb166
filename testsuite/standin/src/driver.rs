//! One vendor's driver from start to teardown, and the calls that both vendors have alike.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use simulator::{Memory, Residence};

use crate::fault::{
    self, DEINITIALIZED, INVALID_DEVICE, INVALID_HANDLE, NO_DEVICE, NOT_INITIALIZED, OUT_OF_MEMORY,
    Result, refusal, require, violation,
};
use crate::gpu::Gpu;
use crate::handles::Handles;
use crate::model::{Model, Vendor};
use crate::module::{Kernel, Module, Request};
use crate::stream::Stream;
use crate::{journal, setting};

static MEMORY: LazyLock<Memory> = LazyLock::new(|| {
    let memory = match setting("UNIFIED") {
        // SAFETY: whoever sets the variable vouches for the program, as for one that runs on the host.
        Some(1) => unsafe { Memory::unified() },
        _ => Memory::default(),
    };
    match setting("HOST_ACCESS") {
        Some(1) => memory.visible_to_host(),
        _ => memory,
    }
});

/// The starts of the managed allocations, which kernels reach as they do pinned ones.
static MANAGED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

pub fn has_managed_memory() -> bool {
    setting("MANAGED") != Some(0)
}

pub struct Driver {
    vendor: Vendor,
    gpus: Vec<Gpu>,
    pub handles: Handles,
    is_initialized: AtomicBool,
    is_torn_down: AtomicBool,
}

impl Driver {
    pub fn new(model: &'static Model) -> Driver {
        let gpus = (0..setting("DEVICES").unwrap_or(1))
            .map(|index| Gpu::new(index, model, &MEMORY))
            .collect();
        let (handles, is_initialized, is_torn_down) = Default::default();
        Driver { vendor: model.vendor, gpus, handles, is_initialized, is_torn_down }
    }

    /// Runs one call of the interface, and returns its code.
    pub fn serve(&self, function: &str, body: impl FnOnce() -> Result) -> u32 {
        journal::log(function);
        let starts_itself = function.ends_with("Init")
            || function.contains("cuda")
            || function.ends_with("GetVersion");
        let outcome = if self.is_torn_down.load(SeqCst) {
            // NVIDIA's driver answers so. AMD's runtime has freed what the call would use.
            Err(if self.vendor == Vendor::Amd {
                violation(DEINITIALIZED, "the runtime has been torn down")
            } else {
                refusal(DEINITIALIZED)
            })
        } else if self.is_initialized.load(SeqCst) || starts_itself {
            let attempt =
                catch_unwind(AssertUnwindSafe(|| fault::inject(function).and_then(|()| body())));
            attempt.unwrap_or_else(|_| Err(violation(999, "the stand-in itself has failed")))
        } else {
            Err(violation(NOT_INITIALIZED, "the driver is not initialised"))
        };
        let Err(fault) = outcome else { return 0 };
        if let Some(rule) = fault.violation {
            journal::violation(&format!("{function}: {rule}"));
        }
        fault.code
    }

    /// Says whether this was the first time.
    pub fn initialize(&self, flags: u32) -> Result<bool> {
        require(flags == 0, "the flags must be 0")?;
        if self.gpus.is_empty() {
            Err(refusal(NO_DEVICE))
        } else {
            Ok(!self.is_initialized.swap(true, SeqCst))
        }
    }

    pub fn tear_down(&self) {
        self.is_torn_down.store(true, SeqCst);
    }

    pub fn gpu_count(&self) -> i32 {
        self.gpus.len() as i32
    }

    pub fn gpu(&self, ordinal: i32) -> Result<&Gpu> {
        self.gpus.get(ordinal as usize).ok_or_else(|| violation(INVALID_DEVICE, "no such device"))
    }

    pub fn allocate_pinned(&self, bytes: u64) -> Result<u64> {
        require(bytes > 0, "an allocation is empty")?;
        Ok(MEMORY.allocate(Residence::Pinned, bytes).ok_or(refusal(OUT_OF_MEMORY))?.start)
    }

    pub fn allocate_managed(&self, bytes: u64, flags: u32) -> Result<u64> {
        require(has_managed_memory(), "the GPU has no managed memory")?;
        require(flags == 1, "only memory that every stream may use is modelled")?;
        self.allocate_pinned(bytes).inspect(|&start| _ = MANAGED.lock().insert(start))
    }

    /// The destination is a GPU, or -1 for the host.
    pub fn prefetch(
        &self,
        gpu: &Gpu,
        stream: usize,
        address: u64,
        bytes: u64,
        destination: i32,
    ) -> Result {
        if destination != -1 {
            self.gpu(destination)?;
        }
        let check = move || {
            let start = crate::copy::holding(&MEMORY, address, bytes)?.start;
            require(bytes > 0 && MANAGED.lock().contains(&start), "the range is not managed memory")
        };
        check()?;
        journal::log(&format!("prefetch of {bytes} bytes to {destination}"));
        gpu.queue(&self.stream(gpu, stream)?, Box::new(check));
        Ok(())
    }

    /// Work that is still queued does not keep the memory.
    pub fn free(&self, address: u64, is_pinned: bool) -> Result {
        let is_managed = MANAGED.lock().remove(&address);
        let freed = MEMORY
            .free(address)
            .filter(|freed| (freed.residence == Residence::Pinned && !is_managed) == is_pinned);
        require(freed.is_some(), "a freed address is not a live allocation")?;
        if let Some((Residence::Gpu(gpu), bytes)) =
            freed.map(|freed| (freed.residence, freed.bytes))
        {
            self.gpus[gpu].refund(bytes);
        }
        Ok(())
    }

    pub fn unload(&self, gpu: &Gpu, module: usize) -> Result {
        let module = self.handles.destroy::<Module>(gpu, module)?;
        module.is_unloaded.store(true, Relaxed);
        module
            .program
            .allocations
            .iter()
            .for_each(|allocation| drop(MEMORY.free(allocation.start)));
        Ok(())
    }

    pub fn find_kernel(&self, gpu: &Gpu, module: usize, name: &str) -> Result<usize> {
        Ok(self
            .handles
            .create(gpu, Arc::new(self.handles.get::<Module>(gpu, module)?.kernel(name)?)))
    }

    fn kernel(&self, gpu: &Gpu, handle: usize) -> Result<Arc<Kernel>> {
        let kernel = self.handles.get::<Kernel>(gpu, handle)?;
        if kernel.module.is_unloaded.load(Relaxed) {
            Err(violation(INVALID_HANDLE, "a kernel's module is unloaded"))
        } else {
            Ok(kernel)
        }
    }

    /// The vendors number these alike.
    pub fn kernel_attribute(&self, gpu: &Gpu, kernel: usize, attribute: u32) -> Result<i32> {
        let needs = &self.kernel(gpu, kernel)?.needs;
        require(attribute <= 4, "the attribute is not modelled")?;
        let values = [
            gpu.model.most_threads(needs).into(),
            needs.shared_bytes,
            0,
            needs.frame_bytes,
            needs.registers.into(),
        ];
        Ok(values[attribute as usize] as i32)
    }

    pub fn occupancy(
        &self,
        gpu: &Gpu,
        kernel: usize,
        threads: u32,
        shared_bytes: u64,
    ) -> Result<i32> {
        let needs = &self.kernel(gpu, kernel)?.needs;
        require(
            (1..=gpu.model.most_threads(needs)).contains(&threads),
            "the kernel cannot have such a team",
        )?;
        Ok(gpu.model.occupancy(needs, threads, shared_bytes) as i32)
    }

    pub fn create_stream(&self, gpu: &Gpu, flags: u32) -> Result<usize> {
        require(flags <= 1, "unknown flags")?;
        Ok(self.handles.create(gpu, gpu.add_stream(flags == 0)))
    }

    /// The first few handles all name the default stream.
    pub fn stream(&self, gpu: &Gpu, handle: usize) -> Result<Arc<Stream>> {
        if handle <= 2 {
            Ok(Arc::clone(&gpu.default_stream))
        } else {
            self.handles.get(gpu, handle)
        }
    }

    /// The GPU that a stream belongs to. The default stream is the current one's.
    pub fn owner_of(&self, current: &Gpu, stream: usize) -> Result<usize> {
        let owner = self.gpus.iter().find(|gpu| self.handles.get::<Stream>(gpu, stream).is_ok());
        owner.map_or_else(|| self.stream(current, stream).map(|_| current.index), |it| Ok(it.index))
    }

    pub fn synchronize(&self, gpu: &Gpu, stream: usize) -> Result {
        gpu.reach(&gpu.mark(&self.stream(gpu, stream)?))
    }

    /// # Safety
    /// The copy's host ranges stay valid until the stream is waited for.
    pub unsafe fn copy(
        &self,
        gpu: &'static Gpu,
        stream: usize,
        copy: crate::copy::Copy3D,
    ) -> Result {
        // SAFETY: the contract is the same.
        unsafe { gpu.copy(&self.stream(gpu, stream)?, copy) }
    }

    /// # Safety
    /// The request's pointers are as the vendor's document asks.
    pub unsafe fn launch(
        &self,
        gpu: &'static Gpu,
        kernel: usize,
        stream: usize,
        request: &Request,
    ) -> Result {
        // SAFETY: the contract is the same.
        unsafe { gpu.launch(&self.stream(gpu, stream)?, &*self.kernel(gpu, kernel)?, request) }
    }
}
