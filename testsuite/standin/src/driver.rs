//! The state of one vendor's driver, and the rules that both vendors share.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::Write;
use std::{env, slice};

use crate::fault::{
    INVALID_DEVICE, INVALID_HANDLE, NO_DEVICE, NOT_FOUND, NOT_INITIALIZED, Result, refusal,
    require, violation,
};
use crate::memory::{Copy3D, Memory, Space};
use crate::module::{Kernel, Module};

pub const PROCESSORS: i32 = 12;
const THREADS_PER_PROCESSOR: i32 = 2048;

struct Loaded {
    kernels: HashMap<String, Kernel>,
    variables: HashMap<String, (u64, u64)>,
}

enum Work {
    Copy(Copy3D),
    /// A launch of the kernel with this handle.
    Kernel(usize),
}

enum Resource {
    Module(Loaded),
    Kernel { module: usize, kernel: Kernel },
    Stream(Vec<Work>),
}

pub struct Launch {
    pub kernel: usize,
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub stream: usize,
    pub parameters: usize,
    pub extra: *const usize,
}

pub struct Driver {
    is_initialized: bool,
    /// For each GPU, the code of a kernel's fault, which every later call returns.
    faults: Vec<Option<u32>>,
    pub stack_limits: Vec<usize>,
    pub memory: Memory,
    /// By handle, with the GPU that each belongs to.
    resources: HashMap<usize, (usize, Resource)>,
    next_handle: usize,
    /// A function's name, its calls to go until it fails, and the code.
    injection: Option<(String, u64, u32)>,
    log: Option<File>,
}

impl Driver {
    pub fn from_environment() -> Driver {
        let number = |name| env::var(name).ok()?.parse::<u64>().ok();
        let injection = env::var("STANDIN_FAIL").ok().and_then(|text| {
            let mut fields = text.split(':');
            Some((
                fields.next()?.into(),
                fields.next()?.parse().ok()?,
                fields.next()?.parse().ok()?,
            ))
        });
        let open = |path| File::options().create(true).append(true).open(path).ok();
        Driver {
            is_initialized: false,
            faults: vec![None; number("STANDIN_DEVICES").unwrap_or(1) as usize],
            stack_limits: vec![1024; number("STANDIN_DEVICES").unwrap_or(1) as usize],
            memory: Memory::new(number("STANDIN_MEMORY").unwrap_or(1 << 30)),
            resources: HashMap::new(),
            next_handle: 0x1000,
            injection,
            log: env::var_os("STANDIN_LOG").and_then(open),
        }
    }

    /// Runs one call of the interface, and returns its code.
    pub fn serve(&mut self, function: &str, body: impl FnOnce(&mut Driver) -> Result) -> u32 {
        self.record(function);
        let outcome = match self.is_initialized || function.ends_with("Init") {
            true => self.inject(function).and_then(|()| body(self)),
            false => Err(violation(NOT_INITIALIZED, "the driver is not initialised")),
        };
        let Err(fault) = outcome else { return 0 };
        if let Some(rule) = fault.violation {
            self.record(&format!("violation: {function}: {rule}"));
        }
        fault.code
    }

    fn record(&mut self, line: &str) {
        if let Some(log) = &mut self.log {
            // A test finds out about a lost line when it reads the log.
            let _ = log.write_all(format!("{line}\n").as_bytes());
        }
    }

    fn inject(&mut self, event: &str) -> Result {
        match &mut self.injection {
            Some((name, calls_left, code)) if name == event => {
                *calls_left = calls_left.wrapping_sub(1);
                if *calls_left == 0 { Err(refusal(*code)) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    pub fn initialize(&mut self, flags: u32) -> Result {
        require(flags == 0, "the flags must be 0")?;
        self.is_initialized = !self.faults.is_empty();
        if self.is_initialized { Ok(()) } else { Err(refusal(NO_DEVICE)) }
    }

    pub fn gpu_count(&self) -> i32 {
        self.faults.len() as i32
    }

    pub fn gpu(&self, ordinal: i32) -> Result<usize> {
        let gpu = (0..self.gpu_count()).contains(&ordinal).then_some(ordinal as usize);
        gpu.ok_or_else(|| violation(INVALID_DEVICE, "no such device"))
    }

    /// The GPU, unless a kernel has faulted on it.
    pub fn healthy(&self, gpu: usize) -> Result<usize> {
        self.faults[gpu].map_or(Ok(gpu), |code| Err(refusal(code)))
    }

    fn create(&mut self, gpu: usize, resource: Resource) -> usize {
        self.next_handle += 0x10;
        self.resources.insert(self.next_handle, (gpu, resource));
        self.next_handle
    }

    /// What `pick` finds in a live resource of this GPU.
    fn resource<'a, T>(
        &'a mut self,
        gpu: usize,
        handle: usize,
        pick: impl FnOnce(&'a mut Resource) -> Option<T>,
    ) -> Result<T> {
        let own = self.resources.get_mut(&handle).filter(|(owner, _)| *owner == gpu);
        own.and_then(|(_, resource)| pick(resource)).ok_or_else(|| {
            violation(INVALID_HANDLE, "a handle is dead, of another kind, or of another device")
        })
    }

    fn module(&mut self, gpu: usize, handle: usize) -> Result<&mut Loaded> {
        self.resource(gpu, handle, |resource| match resource {
            Resource::Module(module) => Some(module),
            _ => None,
        })
    }

    fn stream(&mut self, gpu: usize, handle: usize) -> Result<&mut Vec<Work>> {
        self.resource(gpu, handle, |resource| match resource {
            Resource::Stream(work) => Some(work),
            _ => None,
        })
    }

    pub fn kernel(&mut self, gpu: usize, handle: usize) -> Result<Kernel> {
        self.resource(gpu, handle, |resource| match resource {
            Resource::Kernel { kernel, .. } => Some(*kernel),
            _ => None,
        })
    }

    pub fn load(&mut self, gpu: usize, module: Module) -> Result<usize> {
        let mut variables = HashMap::new();
        for (name, bytes) in module.variables {
            variables
                .insert(name, (self.memory.allocate(gpu, Space::Device, bytes.max(1))?, bytes));
        }
        Ok(self.create(gpu, Resource::Module(Loaded { kernels: module.kernels, variables })))
    }

    pub fn unload(&mut self, gpu: usize, handle: usize) -> Result {
        for (address, _) in std::mem::take(&mut self.module(gpu, handle)?.variables).into_values() {
            self.memory.free(Space::Device, address)?;
        }
        self.resources.retain(|&own, (_, resource)| {
            own != handle
                && !matches!(resource, Resource::Kernel { module, .. } if *module == handle)
        });
        Ok(())
    }

    /// # Safety
    /// The name is a C string.
    pub unsafe fn find_kernel(
        &mut self,
        gpu: usize,
        module: usize,
        name: *const c_char,
    ) -> Result<usize> {
        // SAFETY: the caller vouches for the name.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let kernel = *self.module(gpu, module)?.kernels.get(&*name).ok_or(refusal(NOT_FOUND))?;
        Ok(self.create(gpu, Resource::Kernel { module, kernel }))
    }

    /// A variable's address and size.
    ///
    /// # Safety
    /// The name is a C string.
    pub unsafe fn find_variable(
        &mut self,
        gpu: usize,
        module: usize,
        name: *const c_char,
    ) -> Result<(u64, u64)> {
        // SAFETY: the caller vouches for the name.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        self.module(gpu, module)?.variables.get(&*name).copied().ok_or(refusal(NOT_FOUND))
    }

    pub fn kernel_attribute(&mut self, gpu: usize, kernel: usize, attribute: u32) -> Result<i32> {
        let kernel = self.kernel(gpu, kernel)?;
        require(matches!(attribute, 0 | 1 | 3), "the attribute is not modelled")?;
        Ok(if attribute == 0 { kernel.most_threads as i32 } else { 0 })
    }

    pub fn occupancy(&mut self, gpu: usize, kernel: usize, threads: i32) -> Result<i32> {
        let most_threads = self.kernel(gpu, kernel)?.most_threads as i32;
        require((1..=most_threads).contains(&threads), "the kernel cannot have such a team")?;
        Ok((THREADS_PER_PROCESSOR / threads).min(32))
    }

    pub fn create_stream(&mut self, gpu: usize, flags: u32) -> Result<usize> {
        require(flags <= 1, "unknown flags")?;
        Ok(self.create(gpu, Resource::Stream(Vec::new())))
    }

    /// Work that is still queued is lost, as if it finished after the caller had looked.
    pub fn destroy_stream(&mut self, gpu: usize, stream: usize) -> Result {
        let is_idle = self.stream(gpu, stream)?.is_empty();
        self.resources.remove(&stream);
        // The wait itself may have been the call that was made to fail.
        require(is_idle || self.injection.is_some(), "the stream's work was never waited for")
    }

    pub fn copy(&mut self, gpu: usize, stream: usize, copy: Copy3D) -> Result {
        self.memory.check(&copy)?;
        self.stream(gpu, stream)?.push(Work::Copy(copy));
        Ok(())
    }

    /// `end` is the key that ends the vendor's `extra` list.
    ///
    /// # Safety
    /// `extra` is null, or a list as the vendor defines it.
    pub unsafe fn launch(&mut self, gpu: usize, launch: &Launch, end: usize) -> Result {
        let kernel = self.kernel(gpu, launch.kernel)?;
        let threads: u64 = launch.threads.into_iter().map(u64::from).product();
        require((1..=kernel.most_threads.into()).contains(&threads), "the team's size is wrong")?;
        require(launch.teams.iter().all(|&teams| teams as i32 > 0), "the team count is wrong")?;
        // An array of pointers has no length, so it could not be checked.
        require(launch.parameters == 0, "parameters must come in one buffer")?;
        let mut words: &[u64] = &[];
        if !launch.extra.is_null() {
            // SAFETY: a list with a buffer has five items, and the keys vouch for the two pointers.
            unsafe {
                let [first_key, buffer, second_key, size, last] =
                    launch.extra.cast::<[usize; 5]>().read();
                require(
                    [first_key, second_key, last] == [1, 2, end],
                    "the extra list is malformed",
                )?;
                words = slice::from_raw_parts(buffer as *const u64, *(size as *const usize) / 8);
            }
        }
        let is_complete = size_of_val(words) == kernel.parameter_bytes;
        require(is_complete, "the arguments do not match the kernel's parameters")?;
        let is_foreign = words.iter().any(|&word| self.memory.is_foreign(gpu, word));
        require(!is_foreign, "an argument points into another device")?;
        self.stream(gpu, launch.stream)?.push(Work::Kernel(launch.kernel));
        self.record(&format!("grid {} {threads}", launch.teams[0]));
        Ok(())
    }

    /// # Safety
    /// The host ranges of the stream's copies are still valid.
    pub unsafe fn synchronize(&mut self, gpu: usize, stream: usize) -> Result {
        for work in std::mem::take(self.stream(gpu, stream)?) {
            match work {
                // SAFETY: the caller vouches for the host's memory.
                Work::Copy(copy) => unsafe { self.memory.perform(&copy)? },
                Work::Kernel(kernel) => {
                    self.kernel(gpu, kernel)?;
                    self.inject("kernel")
                        .inspect_err(|fault| self.faults[gpu] = Some(fault.code))?;
                }
            }
        }
        Ok(())
    }
}
