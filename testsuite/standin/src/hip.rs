//! The interface of AMD's HIP runtime, as in ROCm 6, for gfx942 GPUs.

use std::cell::Cell;
use std::ffi::c_char;
use std::sync::{LazyLock, Mutex};

use crate::code_object;
use crate::driver::{Driver, Launch, PROCESSORS};
use crate::export::{export, put, put_text};
use crate::fault::{self, Result, require};
use crate::memory::{Copy3D, MOST_PITCH, Side, Space};

const ARCHITECTURE: &str = "gfx942";

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| Mutex::new(Driver::from_environment()));

thread_local! {
    static DEVICE: Cell<usize> = const { Cell::new(0) };
}

fn current(driver: &Driver) -> Result<usize> {
    driver.healthy(DEVICE.get())
}

/// Half of a `HIP_MEMCPY3D`.
#[repr(C)]
struct CopySide {
    origin: [u64; 4],
    memory_type: u32,
    addresses: [u64; 2],
    array: u64,
    steps: [u64; 2],
}

#[repr(C)]
struct Memcpy3D {
    sides: [CopySide; 2],
    extent: [u64; 3],
}

/// # Safety
/// The place has room for a `hipDeviceProp_tR0600`.
unsafe fn put_properties(place: *mut c_char, gpu: usize, memory_bytes: u64) -> Result {
    // SAFETY: each offset is that of the field named beside it.
    unsafe {
        place.write_bytes(0, 1472);
        put_text(place, 256, &format!("Stand-in {gpu}"))?;
        put(place.add(288).cast(), memory_bytes)?; // totalGlobalMem
        put(place.add(308).cast(), 64_i32)?; // warpSize
        put(place.add(312).cast(), MOST_PITCH)?; // memPitch
        put(place.add(320).cast(), 1024_i32)?; // maxThreadsPerBlock
        put(place.add(336).cast(), [i32::MAX, 65_536, 65_536])?; // maxGridSize
        put(place.add(388).cast(), PROCESSORS)?; // multiProcessorCount
        put_text(place.add(1160), 256, &format!("{ARCHITECTURE}:sramecc+:xnack-")) // gcnArchName
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: u32) -> *const c_char {
    fault::describe(code).map_or(c"hipErrorUnknown", |texts| texts[1]).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(code: u32) -> *const c_char {
    fault::describe(code).map_or(c"unknown error", |texts| texts[2]).as_ptr()
}

/// The stand-in reports each error once, from the call that met it.
#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> u32 {
    0
}

export! {
    hipInit(flags: u32) |driver| driver.initialize(flags);
    hipGetDeviceCount(count: *mut i32) |driver| put(count, driver.gpu_count());
    hipGetDevicePropertiesR0600(properties: *mut c_char, device: i32) |driver| {
        put_properties(properties, driver.gpu(device)?, driver.memory.capacity())
    };
    hipGetDevice(device: *mut i32) |_| put(device, DEVICE.get() as i32);
    hipSetDevice(device: i32) |driver| driver.gpu(device).map(|gpu| DEVICE.set(gpu));
    hipDeviceGetLimit(value: *mut usize, _limit: u32) |driver| {
        put(value, driver.stack_limits[DEVICE.get()])
    };
    hipDeviceSetLimit(limit: u32, value: usize) |driver| {
        driver.stack_limits[DEVICE.get()] = value;
        require(limit == 0, "only the stack's limit is modelled")
    };

    hipMalloc(address: *mut u64, bytes: u64) |driver| {
        put(address, driver.memory.allocate(current(driver)?, Space::Device, bytes)?)
    };
    hipFree(address: u64) |driver| driver.memory.free(Space::Device, address);
    hipHostMalloc(address: *mut u64, bytes: u64, flags: u32) |driver| {
        require(flags & 0x4000_0000 != 0, "the host may not see a failed kernel's writes")?;
        put(address, driver.memory.allocate(current(driver)?, Space::Pinned, bytes)?)
    };
    hipHostFree(address: u64) |driver| driver.memory.free(Space::Pinned, address);

    hipModuleLoadData(module: *mut usize, code: *const u8) |driver| {
        put(module, driver.load(current(driver)?, code_object::parse(code, ARCHITECTURE)?)?)
    };
    hipModuleUnload(module: usize) |driver| driver.unload(current(driver)?, module);
    hipModuleGetFunction(kernel: *mut usize, module: usize, name: *const c_char) |driver| {
        put(kernel, driver.find_kernel(current(driver)?, module, name)?)
    };
    hipModuleGetGlobal(address: *mut u64, bytes: *mut u64, module: usize, name: *const c_char) |driver| {
        let (start, size) = driver.find_variable(current(driver)?, module, name)?;
        put(address, start).and(put(bytes, size))
    };
    hipFuncGetAttribute(value: *mut i32, which: u32, kernel: usize) |driver| {
        put(value, driver.kernel_attribute(current(driver)?, kernel, which)?)
    };
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        teams: *mut i32, kernel: usize, threads: i32, _shared_bytes: usize,
    ) |driver| put(teams, driver.occupancy(current(driver)?, kernel, threads)?);

    hipStreamCreateWithFlags(stream: *mut usize, flags: u32) |driver| {
        put(stream, driver.create_stream(current(driver)?, flags)?)
    };
    hipStreamDestroy(stream: usize) |driver| driver.destroy_stream(current(driver)?, stream);
    hipStreamSynchronize(stream: usize) |driver| driver.synchronize(current(driver)?, stream);
    hipMemcpyAsync(to: u64, from: u64, bytes: usize, kind: u32, stream: usize) |driver| {
        require((1..=3).contains(&kind), "the copy's kind does not involve a device")?;
        let copy = Copy3D::row((to, kind != 2), (from, kind != 1), bytes);
        driver.copy(current(driver)?, stream, copy)
    };
    hipDrvMemcpy3DAsync(copy: *const Memcpy3D, stream: usize) |driver| {
        let [source, destination] = (*copy).sides.each_ref().map(|side| {
            Side::described(side.origin, side.memory_type, side.addresses, side.steps)
        });
        driver.copy(current(driver)?, stream, Copy3D::boxed(destination?, source?, (*copy).extent)?)
    };
    hipModuleLaunchKernel(
        kernel: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        _shared_bytes: u32, stream: usize, parameters: usize, extra: *const usize,
    ) |driver| {
        require(x.checked_mul(width).is_some(), "a launch has 2^32 threads or more")?;
        let (teams, threads) = ([x, y, z], [width, height, depth]);
        let launch = Launch { kernel, teams, threads, stream, parameters, extra };
        driver.launch(current(driver)?, &launch, 3)
    };
}
