//! NVIDIA GPUs as devices: a plug-in that `device::plugin` loads once the driver is in the process.

mod calls;
mod status;

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::{Mutex, OnceLock, PoisonError};

use cust::sys::{self, CUdevice, CUdevice_attribute as Attribute};
use device::gpu::{self, Calls, Description, Driver, Handle};
use device::{Device, Kind, Properties, Result, plugin};

use crate::calls::Current;
use crate::status::{NO_DEVICE, STUB_LIBRARY, call, status};

#[unsafe(no_mangle)]
extern "C" fn ferry_plugin_version() -> *const c_char {
    plugin::VERSION.as_ptr().cast()
}

const _: plugin::Open = ferry_plugin_open;

#[unsafe(no_mangle)]
fn ferry_plugin_open() -> Result<Vec<Box<dyn Device>>> {
    let mut count = 0;
    // SAFETY: initialisation has no preconditions, and the count goes to a local.
    unsafe {
        match status!(cuInit(0)) {
            status if [NO_DEVICE, STUB_LIBRARY].contains(&status.code) => return Ok(Vec::new()),
            status => status.check()?,
        }
        call!(cuDeviceGetCount(&mut count))?;
    }
    (0..count).map(open).collect()
}

fn open(ordinal: i32) -> Result<Box<dyn Device>> {
    let (mut device, mut memory_bytes, mut name) = (0, 0, [0_u8; 256]);
    // SAFETY: the results go to locals, and the name's last byte stays a NUL.
    unsafe {
        call!(cuDeviceGet(&mut device, ordinal))?;
        call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
    }
    let attribute = |attribute| -> Result<u32> {
        let mut value = 0;
        // SAFETY: the result goes to a local.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device))? };
        Ok(value as u32)
    };
    let properties = Properties {
        kind: Kind::Cuda,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        processors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        warp_size: attribute(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        most_threads: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        most_teams: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        reaches_host_memory: attribute(Attribute::CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)? != 0,
    };
    let capability = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
        + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let gpu = Gpu {
        device,
        capability,
        processors: properties.processors,
        context: OnceLock::new(),
        retaining: Mutex::new(()),
    };
    let most_pitch = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_PITCH)?.into();
    let has_managed_memory =
        attribute(Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0;
    let memory_bytes = memory_bytes as u64;
    gpu::device(gpu, Description { properties, memory_bytes, has_managed_memory, most_pitch })
}

struct Gpu {
    device: CUdevice,
    /// 90 for sm_90.
    capability: u32,
    processors: u32,
    /// The primary context, which CUDA libraries and MPI share. It costs time and memory, so it is
    /// made at first use, and it is kept until the process ends.
    context: OnceLock<Handle>,
    retaining: Mutex<()>,
}

impl Gpu {
    fn retain_context(&self) -> Result<Handle> {
        let _alone = self.retaining.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&context) = self.context.get() {
            return Ok(context);
        }
        let mut context = ptr::null_mut();
        // SAFETY: the device came from the driver, and the result goes to a local.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, self.device))? };
        Ok(*self.context.get_or_init(|| Handle::new::<sys::CUctx_st>(context)))
    }
}

impl Driver for Gpu {
    /// The driver compiles PTX for any later GPU, unless a suffix ties it to one model (`a`) or to
    /// one generation (`f`).
    fn rank(&self, target: &str) -> Option<u32> {
        let version = target.strip_prefix("sm_")?;
        let digits = version.trim_end_matches(['a', 'f']);
        let wanted: u32 = digits.parse().ok().filter(|&wanted| wanted <= self.capability)?;
        match &version[digits.len()..] {
            "" => Some(3 * wanted),
            "f" if wanted / 10 == self.capability / 10 => Some(3 * wanted + 1),
            "a" if wanted == self.capability => Some(3 * wanted + 2),
            _ => None,
        }
    }

    fn enter(&self) -> Result<impl Calls> {
        let context = self.context.get().copied().map_or_else(|| self.retain_context(), Ok)?;
        // SAFETY: the context is never released.
        unsafe { Current::make(context.pointer(), self.processors) }
    }
}
