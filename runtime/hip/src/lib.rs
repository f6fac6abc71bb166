//! AMD GPUs as devices, on the HIP runtime of ROCm 6 or later, which is loaded at run time.

mod api;
mod calls;

use std::ffi::CStr;

use device::gpu::{self, Calls, Description, Driver};
use device::{Device, Kind, Properties, Result};

use crate::api::{Api, DeviceProperties, call};
use crate::calls::Current;

/// The machine's AMD GPUs: none if it has no HIP runtime.
pub fn open() -> Result<Vec<Box<dyn Device>>> {
    let Some(api) = Api::load()? else { return Ok(Vec::new()) };
    let mut count = 0;
    // SAFETY: initialisation has no preconditions, and the count goes to a local.
    let (function, code) = unsafe {
        match (api.hipInit)(0) {
            0 => ("hipGetDeviceCount", (api.hipGetDeviceCount)(&mut count)),
            code => ("hipInit", code),
        }
    };
    // Releases differ in what they say when they find no GPU.
    if matches!(code, api::NO_DEVICE | api::INVALID_DEVICE) {
        return Ok(Vec::new());
    }
    api.check(function, code)?;
    (0..count).map(|ordinal| open_one(api, ordinal)).collect()
}

fn open_one(api: &'static Api, ordinal: i32) -> Result<Box<dyn Device>> {
    // SAFETY: the structure is plain numbers, and has the size that the function fills.
    let found = unsafe {
        let mut found: DeviceProperties = std::mem::zeroed();
        call!(api, hipGetDevicePropertiesR0600(&mut found, ordinal))?;
        found
    };
    let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
    let architecture = text(&found.architecture).split(':').next().unwrap_or_default().to_string();
    let most_threads = found.most_threads.max(1) as u32;
    let properties = Properties {
        kind: Kind::Hip,
        name: format!("{} ({architecture})", text(&found.name)),
        processors: found.processors as u32,
        warp_size: found.warp_size as u32,
        most_threads,
        // A launch has fewer than 2^32 threads in all.
        most_teams: (found.most_teams[0] as u32).min(u32::MAX / most_threads),
        reaches_host_memory: found.reaches_pageable_memory != 0,
    };
    let gpu = Gpu { api, ordinal, architecture, processors: properties.processors };
    let (memory_bytes, most_pitch) = (found.memory_bytes as u64, found.most_pitch as u64);
    let has_managed_memory = found.has_managed_memory != 0;
    gpu::device(gpu, Description { properties, memory_bytes, has_managed_memory, most_pitch })
}

struct Gpu {
    api: &'static Api,
    ordinal: i32,
    /// Without its features, since Ferry's code objects run with any setting of those.
    architecture: String,
    processors: u32,
}

impl Driver for Gpu {
    fn rank(&self, target: &str) -> Option<u32> {
        (target == self.architecture).then_some(0)
    }

    fn enter(&self) -> Result<impl Calls> {
        Current::make(self.api, self.ordinal, self.processors)
    }
}
