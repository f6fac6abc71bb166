//! NVIDIA's driver interface, for GPUs of compute capability 9.0.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use crate::driver::{Driver, Launch, PROCESSORS};
use crate::export::{export, put, put_text};
use crate::fault::{self, INVALID_CONTEXT, INVALID_PTX, INVALID_VALUE, Result, require, violation};
use crate::memory::{Copy3D, MOST_PITCH, Side, Space};
use crate::ptx;

const CAPABILITY: u32 = 90;
/// The handle of the first GPU's primary context; the others follow.
const FIRST_CONTEXT: usize = 0xc000;

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| Mutex::new(Driver::from_environment()));
/// A bit for each GPU whose primary context exists.
static RETAINED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static CONTEXT: Cell<usize> = const { Cell::new(0) };
}

fn gpu_of(context: usize) -> Result<usize> {
    let is_retained = |gpu: &usize| *gpu < 64 && RETAINED.load(Relaxed) & (1 << gpu) != 0;
    let gpu = context.checked_sub(FIRST_CONTEXT).filter(is_retained);
    gpu.ok_or_else(|| violation(INVALID_CONTEXT, "the thread has no valid context"))
}

fn current(driver: &Driver) -> Result<usize> {
    driver.healthy(gpu_of(CONTEXT.get())?)
}

fn attribute(attribute: u32) -> Result<i32> {
    Ok(match attribute {
        1 => 1024,                    // MAX_THREADS_PER_BLOCK
        5 => i32::MAX,                // MAX_GRID_DIM_X
        10 => 32,                     // WARP_SIZE
        11 => MOST_PITCH as i32,      // MAX_PITCH
        16 => PROCESSORS,             // MULTIPROCESSOR_COUNT
        75 => CAPABILITY as i32 / 10, // COMPUTE_CAPABILITY_MAJOR
        76 => CAPABILITY as i32 % 10, // COMPUTE_CAPABILITY_MINOR
        88 => 0,                      // PAGEABLE_MEMORY_ACCESS
        _ => {
            return Err(violation(INVALID_VALUE, format!("attribute {attribute} is not modelled")));
        }
    })
}

/// Half of a `CUDA_MEMCPY3D`.
#[repr(C)]
struct CopySide {
    origin: [u64; 4],
    memory_type: u32,
    host: u64,
    device: u64,
    array: u64,
    reserved: u64,
    pitch: u64,
    height: u64,
}

#[repr(C)]
struct Memcpy3D {
    source: CopySide,
    destination: CopySide,
    extent: [u64; 3],
}

impl CopySide {
    fn read(&self) -> Result<Side> {
        require(self.reserved == 0, "a reserved field is not null")?;
        Side::described(
            self.origin,
            self.memory_type,
            [self.host, self.device],
            [self.pitch, self.height],
        )
    }
}

/// # Safety
/// The code is a C string, and each list has `count` items.
unsafe fn compile(
    code: *const c_char,
    count: u32,
    options: *const u32,
    values: *const usize,
) -> Result<crate::module::Module> {
    const ERROR_LOG_BUFFER: u32 = 5;
    const ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
    // SAFETY: the caller vouches for the code, the lists and the log buffer that they name.
    unsafe {
        let value = |option| {
            (0..count as usize).find(|&i| *options.add(i) == option).map(|i| *values.add(i))
        };
        ptx::parse(&CStr::from_ptr(code).to_string_lossy(), CAPABILITY).or_else(|log| {
            if let Some(buffer) = value(ERROR_LOG_BUFFER) {
                put_text(buffer as _, value(ERROR_LOG_BUFFER_SIZE_BYTES).unwrap_or(0), &log)?;
            }
            Err(fault::refusal(INVALID_PTX))
        })
    }
}

/// # Safety
/// The place is writable.
unsafe fn describe(code: u32, place: *mut *const c_char, field: usize) -> u32 {
    let text = fault::describe(code).map(|texts| texts[field].as_ptr());
    // SAFETY: the caller vouches for the place.
    unsafe { place.write(text.unwrap_or(ptr::null())) };
    if text.is_some() { 0 } else { INVALID_VALUE }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetErrorName(code: u32, name: *mut *const c_char) -> u32 {
    // SAFETY: the caller vouches for the place.
    unsafe { describe(code, name, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetErrorString(code: u32, reason: *mut *const c_char) -> u32 {
    // SAFETY: the caller vouches for the place.
    unsafe { describe(code, reason, 2) }
}

export! {
    cuInit(flags: u32) |driver| driver.initialize(flags);
    cuDeviceGetCount(count: *mut i32) |driver| put(count, driver.gpu_count());
    cuDeviceGet(device: *mut i32, ordinal: i32) |driver| put(device, driver.gpu(ordinal)? as i32);
    cuDeviceGetName(name: *mut c_char, capacity: i32, device: i32) |driver| {
        put_text(name, capacity as usize, &format!("Stand-in {}", driver.gpu(device)?))
    };
    cuDeviceTotalMem_v2(bytes: *mut u64, device: i32) |driver| {
        driver.gpu(device)?;
        put(bytes, driver.memory.capacity())
    };
    cuDeviceGetAttribute(value: *mut i32, which: u32, device: i32) |driver| {
        driver.gpu(device)?;
        put(value, attribute(which)?)
    };

    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) |driver| {
        let gpu = driver.gpu(device)?;
        RETAINED.fetch_or(1 << gpu, Relaxed);
        put(context, FIRST_CONTEXT + gpu)
    };
    cuCtxGetCurrent(context: *mut usize) |_| put(context, CONTEXT.get());
    cuCtxSetCurrent(context: usize) |_| {
        if context != 0 {
            gpu_of(context)?;
        }
        CONTEXT.set(context);
        Ok(())
    };
    cuCtxGetLimit(value: *mut usize, _limit: u32) |driver| {
        put(value, driver.stack_limits[current(driver)?])
    };
    cuCtxSetLimit(limit: u32, value: usize) |driver| {
        let gpu = current(driver)?;
        driver.stack_limits[gpu] = value;
        require(limit == 0, "only the stack's limit is modelled")
    };

    cuMemAlloc_v2(address: *mut u64, bytes: u64) |driver| {
        put(address, driver.memory.allocate(current(driver)?, Space::Device, bytes)?)
    };
    cuMemFree_v2(address: u64) |driver| {
        current(driver)?;
        driver.memory.free(Space::Device, address)
    };
    cuMemHostAlloc(address: *mut u64, bytes: u64, flags: u32) |driver| {
        require(flags < 4, "write-combined memory has another address on the device")?;
        put(address, driver.memory.allocate(current(driver)?, Space::Pinned, bytes)?)
    };
    cuMemFreeHost(address: u64) |driver| {
        current(driver)?;
        driver.memory.free(Space::Pinned, address)
    };

    cuModuleLoadDataEx(
        module: *mut usize, code: *const c_char, count: u32, options: *const u32, values: *const usize,
    ) |driver| put(module, driver.load(current(driver)?, compile(code, count, options, values)?)?);
    cuModuleUnload(module: usize) |driver| driver.unload(current(driver)?, module);
    cuModuleGetFunction(kernel: *mut usize, module: usize, name: *const c_char) |driver| {
        put(kernel, driver.find_kernel(current(driver)?, module, name)?)
    };
    cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut u64, module: usize, name: *const c_char) |driver| {
        let (start, size) = driver.find_variable(current(driver)?, module, name)?;
        put(address, start).and(put(bytes, size))
    };
    cuFuncGetAttribute(value: *mut i32, which: u32, kernel: usize) |driver| {
        put(value, driver.kernel_attribute(current(driver)?, kernel, which)?)
    };
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        teams: *mut i32, kernel: usize, threads: i32, _shared_bytes: usize,
    ) |driver| put(teams, driver.occupancy(current(driver)?, kernel, threads)?);

    cuStreamCreate(stream: *mut usize, flags: u32) |driver| {
        put(stream, driver.create_stream(current(driver)?, flags)?)
    };
    cuStreamDestroy_v2(stream: usize) |driver| driver.destroy_stream(current(driver)?, stream);
    cuStreamSynchronize(stream: usize) |driver| driver.synchronize(current(driver)?, stream);
    cuMemcpyHtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: usize) |driver| {
        driver.copy(current(driver)?, stream, Copy3D::row((to, true), (from, false), bytes))
    };
    cuMemcpyDtoHAsync_v2(to: u64, from: u64, bytes: usize, stream: usize) |driver| {
        driver.copy(current(driver)?, stream, Copy3D::row((to, false), (from, true), bytes))
    };
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: usize) |driver| {
        driver.copy(current(driver)?, stream, Copy3D::row((to, true), (from, true), bytes))
    };
    cuMemcpy3DAsync_v2(copy: *const Memcpy3D, stream: usize) |driver| {
        let Memcpy3D { source, destination, extent } = &*copy;
        let copy = Copy3D::boxed(destination.read()?, source.read()?, *extent)?;
        driver.copy(current(driver)?, stream, copy)
    };
    cuLaunchKernel(
        kernel: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        _shared_bytes: u32, stream: usize, parameters: usize, extra: *const usize,
    ) |driver| {
        let (teams, threads) = ([x, y, z], [width, height, depth]);
        let launch = Launch { kernel, teams, threads, stream, parameters, extra };
        driver.launch(current(driver)?, &launch, 0)
    };
}
