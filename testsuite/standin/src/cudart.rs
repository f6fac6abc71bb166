//! As much of CUDA's runtime library as the benchmarks' twins use, on the first GPU. NVIDIA's own
//! needs parts of the driver that are not documented, so a twin links with this in its place.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::ptr;

use parking_lot::Mutex;

use crate::copy::Copy3D;
use crate::cuda::{self, DRIVER};
use crate::export::{export, put, text};
use crate::fault::{INVALID_HANDLE, Result, violation};
use crate::gpu::Gpu;
use crate::module::Request;

#[repr(C)]
#[derive(Clone, Copy)]
struct Dimensions([u32; 3]);

/// What `nvcc` wraps round a fat binary.
#[repr(C)]
struct Wrapper {
    magic_and_version: [u32; 2],
    image: *const c_char,
}

/// The handle of each kernel, by the address of its stub on the host.
static KERNELS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The grid, block, shared bytes and stream between `<<<` and `>>>`.
    static CONFIGURATION: Cell<(Dimensions, Dimensions, u64, usize)> = const { Cell::new((Dimensions([0; 3]), Dimensions([0; 3]), 0, 0)) };
}

fn gpu() -> Result<&'static Gpu> {
    cuda::initialize(0)?;
    DRIVER.gpu(0).and_then(|gpu| gpu.check_health().map(|()| gpu))
}

/// Gives the module's handle, which is 0 if it was refused.
#[unsafe(no_mangle)]
unsafe extern "C" fn __cudaRegisterFatBinary(wrapper: *const Wrapper) -> usize {
    let mut module = 0;
    DRIVER.serve("__cudaRegisterFatBinary", || {
        // SAFETY: the compiler has made the wrapper and its image.
        module = unsafe { cuda::load(gpu()?, (*wrapper).image, 0, ptr::null(), ptr::null())? };
        Ok(())
    });
    module
}

export! {
    __cudaRegisterFatBinaryEnd(_module: usize) => Ok(());
    __cudaUnregisterFatBinary(module: usize) => DRIVER.unload(gpu()?, module);
    __cudaRegisterFunction(module: usize, stub: usize, name: *const c_char) => {
        KERNELS.lock().insert(stub, DRIVER.find_kernel(gpu()?, module, &text(name)?)?);
        Ok(())
    };
    __cudaGetKernel(kernel: *mut usize, stub: usize) => {
        let found = KERNELS.lock().get(&stub).copied();
        put(kernel, found.ok_or_else(|| violation(INVALID_HANDLE, "the kernel was not registered"))?)
    };
    __cudaPushCallConfiguration(grid: Dimensions, block: Dimensions, shared_bytes: u64, stream: usize) => {
        CONFIGURATION.set((grid, block, shared_bytes, stream));
        Ok(())
    };
    __cudaPopCallConfiguration(
        grid: *mut Dimensions, block: *mut Dimensions, shared_bytes: *mut u64, stream: *mut usize,
    ) => {
        let pushed = CONFIGURATION.get();
        put(grid, pushed.0).and(put(block, pushed.1)).and(put(shared_bytes, pushed.2)).and(put(stream, pushed.3))
    };
    __cudaLaunchKernel(
        kernel: usize, grid: Dimensions, block: Dimensions, arguments: *const *const c_void,
        shared_bytes: u64, stream: usize,
    ) => {
        let request = Request { grid: grid.0, block: block.0, shared_bytes, arguments, extra: ptr::null() };
        DRIVER.launch(gpu()?, kernel, stream, &request)
    };

    cudaDeviceSynchronize() => gpu()?.synchronize();
    cudaMalloc(address: *mut u64, bytes: u64) => put(address, gpu()?.allocate(bytes)?);
    cudaFree(address: u64) => gpu()?.synchronize().and_then(|()| DRIVER.free(address, false));
    cudaHostAlloc | cudaMallocHost(address: *mut u64, bytes: u64) => put(address, DRIVER.allocate_pinned(bytes)?);
    cudaMemcpy(to: u64, from: u64, bytes: usize) => gpu()?.copy_now(Copy3D::unified(to, from, bytes));
    cudaMemset(to: u64, byte: i32, count: usize) => {
        gpu()?.fill(&gpu()?.default_stream, to, &[byte as u8], count)
    };
}
