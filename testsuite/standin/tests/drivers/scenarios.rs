//! What a host runtime may ask of a GPU device, and what the driver must then see.

use std::process::Command;
use std::{env, fs, thread};

use abi::image::Image;
use device::Direction::{ToDevice, ToHost, WithinDevice};
use device::{Address, Device, Error, Grid, Planes, Program, Queue, Result, Transfer};
use libloading::Library;

use crate::rig::{self, Vendor};

pub struct Scenario {
    pub name: &'static str,
    pub run: fn(Vendor),
    pub only: Option<Vendor>,
    pub environment: &'static [(&'static str, &'static str)],
    /// How many rules it breaks on purpose.
    pub violations: usize,
}

macro_rules! scenarios {
    ($($name:ident $({ $($field:ident: $value:expr),* })?,)*) => {
        pub const SCENARIOS: &[Scenario] = &[$(Scenario {
            $($($field: $value,)*)?
            ..Scenario { name: stringify!($name), run: $name, only: None, environment: &[], violations: 0 }
        }),*];
    };
}

const TWO_GPUS: &[(&str, &str)] = &[("STANDIN_DEVICES", "2")];

scenarios! {
    a_machine_without_gpus_has_no_devices { environment: &[("STANDIN_DEVICES", "0")] },
    discovery_reads_properties_and_makes_no_context { environment: TWO_GPUS },
    copies_are_done_only_after_finish,
    boxes_move_in_one_call,
    freed_memory_is_reused_and_given_up_when_short { environment: &[("STANDIN_MEMORY", "1048576")] },
    kernels_and_variables_are_found_and_launched,
    threads_share_two_gpus { environment: TWO_GPUS },
    the_programs_own_current_gpu_is_kept { environment: TWO_GPUS },
    bad_code_is_refused_with_the_reason,
    a_kernels_fault_comes_from_finish { environment: &[("STANDIN_FAIL", "kernel:1:700")] },
    the_stand_in_catches_misuse { environment: TWO_GPUS, violations: 5 },
    a_kernel_cannot_reach_another_gpu {
        only: Some(Vendor::Cuda), environment: TWO_GPUS, violations: 1
    },
    a_code_from_a_later_driver_is_reported {
        only: Some(Vendor::Cuda), environment: &[("STANDIN_FAIL", "cuInit:1:915")]
    },
    an_old_driver_is_named_as_the_cause {
        only: Some(Vendor::Cuda), environment: &[("STANDIN_FAIL", "cuModuleLoadDataEx:1:222")]
    },
    ptx_that_ptxas_refuses_is_refused { only: Some(Vendor::Cuda) },
    the_stand_in_wants_a_context { only: Some(Vendor::Cuda), violations: 1 },
}

fn try_open(vendor: Vendor) -> Result<Vec<Box<dyn Device>>> {
    vendor.pick::<device::plugin::Open>(device::plugin::open_cuda, hip::open)()
}

fn open(vendor: Vendor) -> Box<dyn Device> {
    try_open(vendor).unwrap().remove(0)
}

fn calls(start: &str) -> usize {
    rig::count(&fs::read_to_string(env::var("STANDIN_LOG").unwrap()).unwrap(), start)
}

/// kernel.ll, as LLVM compiles it for the vendor's GPU.
fn code(vendor: Vendor) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: String| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        assert!(command.args(words).current_dir(&folder).status().unwrap().success(), "{line}");
    };
    let convention = vendor.pick("ptx_kernel", "amdgpu_kernel");
    let source = include_str!("kernel.ll").replace("CONVENTION", convention);
    fs::write(folder.path().join("kernel.ll"), source).unwrap();
    let options = vendor.pick("nvptx64-nvidia-cuda -o code", "amdgcn-amd-amdhsa -filetype=obj");
    run(format!("llc-22 kernel.ll -mcpu={} -mtriple={options}", vendor.target()));
    if vendor == Vendor::Hip {
        run("llvm-objcopy-22 --add-section .llvmbc=kernel.ll kernel.o".into());
        run("ld.lld-22 -shared kernel.o -o code".into());
    }
    fs::read(folder.path().join("code")).unwrap()
}

fn load(device: &dyn Device, code: &[u8]) -> Result<Box<dyn Program>> {
    device.load(&Image { target: "", kernels: Vec::new(), code, loans: Vec::new() })
}

fn failure<T>(result: Result<T>) -> String {
    result.err().expect("a failure").to_string()
}

fn upload(queue: &mut dyn Queue, address: Address, bytes: &[u8]) -> Result<()> {
    let transfer =
        Transfer::contiguous(ToDevice, address, bytes.as_ptr() as u64, bytes.len() as u64);
    // SAFETY: the bytes outlive the wait, and the stand-in checks the device's range.
    unsafe { queue.copy(transfer) }.and_then(|()| queue.finish())
}

fn download(queue: &mut dyn Queue, address: Address, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    let transfer = Transfer::contiguous(ToHost, bytes.as_mut_ptr() as u64, address, length as u64);
    // SAFETY: as for `upload`.
    unsafe { queue.copy(transfer) }.and_then(|()| queue.finish()).unwrap();
    bytes
}

fn launch(queue: &mut dyn Queue, program: &dyn Program, threads: u32, words: &[u64]) -> Result<()> {
    // SAFETY: the stand-in checks all that the kernel does.
    unsafe { queue.launch(&program.kernel("store")?, Grid { teams: 7, threads }, words) }
}

fn a_machine_without_gpus_has_no_devices(vendor: Vendor) {
    assert!(try_open(vendor).unwrap().is_empty());
}

fn discovery_reads_properties_and_makes_no_context(vendor: Vendor) {
    let devices = try_open(vendor).unwrap();
    assert_eq!(devices.len(), 2);
    let found = devices[1].properties();
    assert_eq!(found.name, vendor.pick("Stand-in 1", "Stand-in 1 (gfx942)"));
    assert_eq!((found.processors, found.most_threads), (vendor.pick(132, 304), 1024));
    assert_eq!(found.warp_size, vendor.pick(32, 64));
    assert_eq!(found.most_teams, vendor.pick(i32::MAX as u32, (1 << 22) - 1));
    assert_eq!(calls("cuDevicePrimaryCtxRetain"), 0);

    let rank = |target| devices[0].rank(target);
    let suited = vendor.pick(&["sm_70", "sm_89", "sm_90", "sm_90a"][..], &["gfx942"]);
    assert!(rank(suited[0]).is_some() && suited.is_sorted_by(|a, b| rank(a) < rank(b)));
    for target in ["cpu", "sm_100", "sm_80a", "sm_", "gfx90a", vendor.pick("gfx942", "sm_90")] {
        assert_eq!(rank(target), None, "{target}");
    }
}

fn copies_are_done_only_after_finish(vendor: Vendor) {
    let device = open(vendor);
    let mut queue = device.queue().unwrap();
    let [first, second] = [(); 2].map(|()| device.allocate(5).unwrap());
    let shared = device.allocate_shared(5).unwrap();
    // SAFETY: every range is five bytes of a live block.
    unsafe {
        (shared as *mut [u8; 5]).write([0; 5]);
        queue.copy(Transfer::contiguous(ToDevice, first, b"ferry".as_ptr() as u64, 5)).unwrap();
        queue.copy(Transfer::contiguous(WithinDevice, second, first, 5)).unwrap();
        queue.copy(Transfer::contiguous(ToHost, shared, second, 5)).unwrap();
        assert_eq!((shared as *const [u8; 5]).read(), [0; 5]);
        queue.finish().unwrap();
        assert_eq!((shared as *const [u8; 5]).read(), *b"ferry");
        device.free_shared(shared).unwrap();
    }
    queue.finish().unwrap();
    assert_eq!(calls(vendor.pick("cuStreamSynchronize", "hipStreamSynchronize")), 1);
}

fn boxes_move_in_one_call(vendor: Vendor) {
    let device = open(vendor);
    let mut queue = device.queue().unwrap();
    let source: Vec<u8> = (0..=255).collect();
    let block = device.allocate(256).unwrap();
    let box_calls = || calls(vendor.pick("cuMemcpy3D", "hipDrvMemcpy3D"));
    // Planes, the source's pitches, and the 3-D calls that the copy needs.
    let shapes =
        [(1, 10, 0, 1), (4, 10, 50, 1), (4, 10, 47, 4), (2, 1, 8, 0), (2, 0, 0, 0), (0, 9, 9, 0)];
    for (count, row_pitch, plane_pitch, expected_calls) in shapes {
        upload(&mut *queue, block, &[0; 256]).unwrap();
        let before = box_calls();
        let first = Transfer {
            rows: 3,
            destination_pitch: 4,
            source_pitch: row_pitch,
            ..Transfer::contiguous(ToDevice, block, source.as_ptr() as u64, 2)
        };
        let planes = Planes { count, destination_pitch: 16, source_pitch: plane_pitch };
        // SAFETY: every row lies in the first 256 bytes of its side.
        unsafe { queue.copy_planes(first, planes).unwrap() };
        let expected = (0..256).map(|at| match (at / 16, at % 16 / 4, at % 4) {
            (plane, row @ ..3, byte @ ..2) if plane < count => {
                (plane * plane_pitch + row * row_pitch + byte) as u8
            }
            _ => 0,
        });
        assert_eq!(download(&mut *queue, block, 256), expected.collect::<Vec<_>>());
        assert_eq!(box_calls() - before, expected_calls);
    }
}

fn freed_memory_is_reused_and_given_up_when_short(vendor: Vendor) {
    let device = open(vendor);
    for _ in 0..100 {
        // SAFETY: nothing uses the block.
        unsafe { device.free(device.allocate(100_000).unwrap()).unwrap() };
    }
    assert_eq!(calls(vendor.pick("cuMemAlloc", "hipMalloc")), 1);
    assert!(device.allocate(1 << 20).unwrap().is_multiple_of(256));
    assert_eq!(device.allocate(0), Err(Error::OutOfMemory));
}

fn kernels_and_variables_are_found_and_launched(vendor: Vendor) {
    let device = open(vendor);
    let mut queue = device.queue().unwrap();
    let program = load(&*device, &code(vendor)).unwrap();
    let kernel = program.kernel("store").unwrap();
    assert_eq!((kernel.most_threads, kernel.resident_threads), (128, vendor.pick(132, 304) * 2048));
    assert!(failure(program.kernel("absent")).contains("no such symbol"));
    assert_eq!(program.variable("absent"), Ok(None));

    let table = program.variable("table").unwrap().unwrap();
    upload(&mut *queue, table, &[9; 24]).unwrap();
    launch(&mut *queue, &*program, 128, &[1, table]).unwrap();
    assert_eq!(download(&mut *queue, table, 9), [1, 0, 0, 0, 0, 0, 0, 0, 9]);
    assert_eq!(calls("grid 7 128"), 1);
    drop(program);
    assert_eq!(calls(vendor.pick("cuModuleUnload", "hipModuleUnload")), 1);
}

fn threads_share_two_gpus(vendor: Vendor) {
    let devices = try_open(vendor).unwrap();
    thread::scope(|scope| {
        for byte in 0..8 {
            let devices = &devices;
            scope.spawn(move || {
                for device in devices.iter().cycle().take(20) {
                    let mut queue = device.queue().unwrap();
                    let block = device.allocate(1000).unwrap();
                    // A queue may be used by a thread that has never called the driver.
                    let uploader = || upload(&mut *queue, block, &[byte; 1000]).unwrap();
                    thread::scope(|inner| drop(inner.spawn(uploader)));
                    assert_eq!(download(&mut *queue, block, 1000), [byte; 1000]);
                    // SAFETY: the queue has finished.
                    unsafe { device.free(block).unwrap() };
                }
            });
        }
    });
    assert_eq!(calls("cuDevicePrimaryCtxRetain"), vendor.pick(2, 0));
}

fn the_programs_own_current_gpu_is_kept(vendor: Vendor) {
    let devices = try_open(vendor).unwrap();
    let current = || {
        let mut current = 0_usize;
        // SAFETY: both functions store at most a word.
        unsafe {
            let driver = Library::new(vendor.library()).unwrap();
            let name = vendor.pick("cuCtxGetCurrent", "hipGetDevice");
            driver.get::<extern "C" fn(*mut usize) -> u32>(name).unwrap()(&mut current);
        }
        current
    };
    devices[0].allocate(1).unwrap();
    let before = current();
    devices[1].allocate(1).unwrap();
    assert_eq!(current(), before);
}

fn bad_code_is_refused_with_the_reason(vendor: Vendor) {
    let expected = vendor.pick(
        "cuModuleLoadDataEx failed: bad PTX (CUDA_ERROR_INVALID_PTX)\nerror: PTX line 1: expected a declaration, and found `not`",
        "hipModuleLoadData failed: bad image (hipErrorInvalidImage)",
    );
    assert_eq!(failure(load(&*open(vendor), b"not a program")), expected);
}

fn a_kernels_fault_comes_from_finish(vendor: Vendor) {
    let device = open(vendor);
    let mut queue = device.queue().unwrap();
    let program = load(&*device, &code(vendor)).unwrap();
    launch(&mut *queue, &*program, 1, &[0, 0]).unwrap();
    assert!(failure(queue.finish()).contains("Synchronize failed: a kernel used a bad address"));
    assert!(failure(device.allocate(1)).contains("a kernel used a bad address"));
}

fn the_stand_in_catches_misuse(vendor: Vendor) {
    let devices = try_open(vendor).unwrap();
    let programs = [0, 1].map(|gpu| load(&*devices[gpu], &code(vendor)).unwrap());
    let queue = &mut *devices[0].queue().unwrap();
    assert!(launch(queue, &*programs[0], 1, &[0]).is_err());
    assert!(launch(queue, &*programs[0], 129, &[0, 0]).is_err());
    assert!(launch(queue, &*programs[1], 1, &[0, 0]).is_err());
    assert!(upload(queue, devices[0].allocate(256).unwrap(), &[0; 257]).is_err());
    assert!(upload(queue, programs[0].variable("table").unwrap().unwrap(), &[0; 25]).is_err());
}

fn a_kernel_cannot_reach_another_gpu(vendor: Vendor) {
    let devices = try_open(vendor).unwrap();
    let (program, queue) =
        (load(&*devices[0], &code(vendor)).unwrap(), &mut *devices[0].queue().unwrap());
    launch(queue, &*program, 1, &[0, devices[1].allocate(8).unwrap()]).unwrap();
    assert!(failure(queue.finish()).contains("a kernel used a bad address"));
}

fn a_code_from_a_later_driver_is_reported(vendor: Vendor) {
    assert_eq!(failure(try_open(vendor)), "cuInit failed: the driver gives no reason (error 915)");
}

fn ptx_that_ptxas_refuses_is_refused(vendor: Vendor) {
    let code = String::from_utf8(code(vendor)).unwrap().replace("ret;", "frobnicate;");
    let message = failure(load(&*open(vendor), code.as_bytes()));
    assert!(message.contains("frobnicate") && message.ends_with("is in `store`"), "{message}");
}

fn an_old_driver_is_named_as_the_cause(vendor: Vendor) {
    assert!(failure(load(&*open(vendor), &code(vendor))).contains("driver is too old"));
}

fn the_stand_in_wants_a_context(vendor: Vendor) {
    open(vendor).allocate(1).unwrap();
    // SAFETY: this is the function's type.
    let allocate = unsafe {
        let driver = Library::new(vendor.library()).unwrap();
        *driver.get::<extern "C" fn(*mut u64, usize) -> u32>("cuMemAlloc_v2").unwrap()
    };
    assert_eq!(allocate(&mut 0, 1), 0);
    assert_eq!(thread::spawn(move || allocate(&mut 0, 1)).join().unwrap(), 201);
}
