//! Loaded code, and the checks that a driver makes before it launches one of its kernels.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{ptr, slice};

use simulator::amdgcn::{DISPATCH_PACKET, HIDDEN_ARGUMENTS};
use simulator::{Launch, Program};

use crate::fault::{
    INVALID_VALUE, NOT_FOUND, OUT_OF_RESOURCES, Result, refusal, require, violation,
};
use crate::gpu::Gpu;
use crate::model::{MOST_THREADS, Needs, Vendor};

pub struct Module {
    pub program: Arc<Program>,
    pub needs: HashMap<String, Needs>,
    pub is_unloaded: AtomicBool,
}

pub struct Kernel {
    pub module: Arc<Module>,
    code: simulator::Kernel,
    pub needs: Needs,
}

/// A launch as the caller describes it.
pub struct Request {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u64,
    /// The address of each argument, or null.
    pub arguments: *const *const c_void,
    /// The vendor's list of keys and values, or null.
    pub extra: *const usize,
}

impl Module {
    pub fn new(program: Program, needs: HashMap<String, Needs>) -> Arc<Module> {
        Arc::new(Module { program: program.into(), needs, is_unloaded: AtomicBool::new(false) })
    }

    pub fn kernel(self: Arc<Module>, name: &str) -> Result<Kernel> {
        let code = self.program.kernels.get(name).ok_or(refusal(NOT_FOUND))?.clone();
        let needs = self.needs.get(name).cloned().ok_or(refusal(NOT_FOUND))?;
        Ok(Kernel { module: self, code, needs })
    }

    /// Its address and size.
    pub fn variable(&self, name: &str) -> Result<(u64, u64)> {
        self.program
            .variables
            .get(name)
            .map(|found| (found.start, found.bytes))
            .ok_or(refusal(NOT_FOUND))
    }
}

impl Kernel {
    /// # Safety
    /// The request's pointers are as the vendor's document asks.
    pub unsafe fn prepare(&self, gpu: &Gpu, request: &Request) -> Result<Launch> {
        let named = |mut fault: crate::fault::Fault| {
            fault.violation =
                fault.violation.map(|rule| format!("kernel `{}`: {rule}", self.code.name));
            fault
        };
        let threads = self.check_shape(gpu, request).map_err(named)?;
        // SAFETY: the contract is the same.
        let mut parameters = unsafe { self.gather(gpu, request) }.map_err(named)?;
        // The code generator's frame has spills that the IR lacks, and overlays variables that it has apart.
        let granted = gpu.stack_for(self.needs.frame_bytes).map_err(named)?;
        let stack_bytes = (granted + self.code.frame_bytes).saturating_sub(self.needs.frame_bytes);
        if gpu.model.vendor == Vendor::Amd {
            self.add_hidden_arguments(request, stack_bytes, &mut parameters);
        }
        crate::journal::log(&format!("grid {} {threads}", request.grid[0]));
        Ok(Launch {
            program: Arc::clone(&self.module.program),
            kernel: self.code.clone(),
            grid: request.grid,
            block: request.block,
            shared_bytes: request.shared_bytes,
            parameters,
            stack_bytes,
            resident_blocks: gpu.model.occupancy(&self.needs, threads, request.shared_bytes).max(1)
                * u64::from(gpu.processors),
        })
    }

    /// Gives the threads of a block.
    fn check_shape(&self, gpu: &Gpu, request: &Request) -> Result<u32> {
        let (model, &Request { grid, block, .. }) = (gpu.model, request);
        let past =
            |code, what: String| Err(violation(code, format!("a launch is past a limit: {what}")));
        for (what, sizes, limits) in
            [("grid", grid, model.most_grid), ("block", block, model.most_block)]
        {
            if sizes.iter().zip(limits).any(|(size, limit)| !(1..=limit).contains(size)) {
                return past(
                    INVALID_VALUE,
                    format!("its {what} is {sizes:?}, and the GPU takes from 1 to {limits:?}"),
                );
            }
        }
        let (threads, most) = (block.iter().product(), model.most_threads(&self.needs));
        let shared_bytes = self.needs.shared_bytes + request.shared_bytes;
        if threads > most {
            let code = if threads > self.needs.most_threads.unwrap_or(MOST_THREADS) {
                INVALID_VALUE
            } else {
                OUT_OF_RESOURCES
            };
            past(code, format!("its block has {threads} threads, and the kernel takes {most}"))
        } else if let Some(required) =
            self.code.required_block.filter(|&required| required != block)
        {
            past(
                INVALID_VALUE,
                format!("its block is {block:?}, and the kernel requires {required:?}"),
            )
        } else if shared_bytes > model.shared_bytes[1] {
            past(
                INVALID_VALUE,
                format!(
                    "it needs {shared_bytes} bytes of shared memory, of {}",
                    model.shared_bytes[1]
                ),
            )
        } else if model.vendor == Vendor::Amd
            && grid.iter().zip(block).any(|(blocks, size)| blocks.checked_mul(size).is_none())
        {
            past(INVALID_VALUE, "it has 2^32 threads or more".into())
        } else {
            Ok(threads)
        }
    }

    /// # Safety
    /// As for `prepare`.
    unsafe fn gather(&self, gpu: &Gpu, request: &Request) -> Result<Vec<u8>> {
        let places = &self.code.parameters;
        let mut buffer = vec![0; places.last().map_or(0, |last| last.end)];
        if !request.extra.is_null() {
            require(request.arguments.is_null(), "the arguments are given twice")?;
            let end = if gpu.model.vendor == Vendor::Amd { 3 } else { 0 };
            // SAFETY: a list with a buffer has five items, and the keys vouch for the two pointers.
            let given = unsafe {
                let [first_key, start, second_key, size, last] =
                    request.extra.cast::<[usize; 5]>().read();
                require(
                    [first_key, second_key, last] == [1, 2, end],
                    "the extra list is malformed",
                )?;
                slice::from_raw_parts(start as *const u8, *(size as *const usize))
            };
            require(given.len() == buffer.len(), "the arguments do not match its parameters")?;
            return Ok(given.to_vec());
        }
        require(places.is_empty() || !request.arguments.is_null(), "it is given no arguments")?;
        for (index, place) in places.iter().enumerate() {
            // SAFETY: the caller gives the address of a value for each parameter.
            unsafe {
                ptr::copy(
                    request.arguments.add(index).read().cast(),
                    buffer[place.clone()].as_mut_ptr(),
                    place.len(),
                )
            };
        }
        Ok(buffer)
    }

    /// HIP fills only those that the code object lists. Of the packet, only the stack's size is here.
    fn add_hidden_arguments(&self, request: &Request, stack_bytes: u64, buffer: &mut Vec<u8>) {
        const PRIVATE_SEGMENT_SIZE: usize = DISPATCH_PACKET + 24;
        buffer.resize(buffer.len().max(HIDDEN_ARGUMENTS + 256), 0xa5);
        buffer[PRIVATE_SEGMENT_SIZE..][..4].copy_from_slice(&(stack_bytes as u32).to_le_bytes());
        for (kind, place) in &self.needs.hidden_arguments {
            let (stem, axis) = kind.rsplit_once('_').unwrap_or_default();
            let value: u64 = match (stem, "xyz".find(axis)) {
                ("hidden_block_count", Some(axis)) => request.grid[axis].into(),
                ("hidden_group_size", Some(axis)) => request.block[axis].into(),
                _ => 0,
            };
            let bytes = value.to_le_bytes().into_iter();
            buffer[HIDDEN_ARGUMENTS..][place.clone()]
                .iter_mut()
                .zip(bytes)
                .for_each(|(to, byte)| *to = byte);
        }
    }
}
