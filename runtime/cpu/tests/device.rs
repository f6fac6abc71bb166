//! The cpu device, driven by kernels that are written in Rust against `abi::host_thread`.

use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, ptr, thread};

use abi::host_thread::{HostThread, Services, ThreadEntry};
use abi::image::Image;
use device::{Direction, Error, Grid, Kernel, Result, Transfer};

type Body<'a> = &'a (dyn Fn(&Thread<'_>) + Sync);

struct Thread<'a>(&'a HostThread);

unsafe extern "C" fn entry(parameters: *const u64, thread: *const HostThread) {
    // SAFETY: the one parameter points at a body.
    unsafe { (*(*parameters as *const Body<'_>))(&Thread(&*thread)) }
}

impl Thread<'_> {
    fn services(&self) -> &Services {
        // SAFETY: the device's services are static.
        unsafe { &*self.0.services }
    }

    fn spawn(&self, count: u32, body: Body<'_>) {
        // SAFETY: the argument is the one that `entry` takes.
        unsafe { (self.services().spawn)(self.0, count, entry, &(&raw const body as u64)) }
    }

    fn barrier(&self) {
        // SAFETY: this is the running thread.
        unsafe { (self.services().barrier)(self.0, ptr::null()) }
    }
}

fn launch(teams: u32, body: Body<'_>) -> Result<()> {
    let handle = entry as ThreadEntry as usize;
    let kernel = Kernel { handle, team_bytes: 64, most_threads: 1024, resident_threads: 1 };
    let mut queue = cpu::open()?[0].queue()?;
    // SAFETY: the parameter is the one that `entry` takes.
    unsafe { queue.launch(&kernel, Grid { teams, threads: 8 }, &[&raw const body as u64])? };
    queue.finish()
}

#[test]
fn every_team_runs_once_while_several_host_threads_launch() {
    let launcher = || {
        for teams in (1..200).chain([100_000]) {
            let runs: Vec<_> = (0..teams).map(|_| AtomicU32::new(0)).collect();
            launch(teams, &|thread| _ = runs[thread.0.team_index as usize].fetch_add(1, Relaxed))
                .unwrap();
            assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
        }
    };
    thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(launcher))));
}

#[test]
fn spawned_threads_meet_at_barriers_even_when_they_outnumber_the_cores() {
    const THREADS: u32 = 37;
    let early_exits = AtomicU32::new(0);
    let team = |main: &Thread<'_>| {
        let arrivals = AtomicU32::new(0);
        main.spawn(THREADS, &|thread| {
            for round in 1..=20 {
                arrivals.fetch_add(1, Relaxed);
                thread.barrier();
                early_exits.fetch_add((arrivals.load(Relaxed) != round * THREADS).into(), Relaxed);
                thread.barrier();
            }
        });
        early_exits.fetch_add(20 * THREADS - arrivals.load(Relaxed), Relaxed);
    };
    launch(4, &team).unwrap();
    assert_eq!(early_exits.into_inner(), 0);
}

#[test]
fn a_trap_frees_the_threads_that_wait_and_leaves_the_device_usable() {
    let outcome = launch(1, &|main| {
        main.spawn(5, &|thread| {
            if thread.0.thread_index == 3 {
                // SAFETY: this is the running thread.
                unsafe { (thread.services().trap)(thread.0, c"a:b.c:12:5".as_ptr()) }
            }
            thread.barrier();
        });
    });
    let Err(Error::Located { message, sites }) = outcome else { panic!("{outcome:?}") };
    assert_eq!(message, "thread 3 of team 0 stopped the kernel");
    assert_eq!((&*sites[0].file, sites[0].line, sites[0].column), ("a:b.c", 12, 5));
    assert_eq!(launch(3, &|main| main.spawn(5, &|thread| thread.barrier())), Ok(()));
}

#[test]
fn a_copy_that_the_cores_share_is_whole() {
    let device = cpu::open().unwrap().remove(0);
    let source: Vec<u8> = (1..=251).collect::<Vec<u8>>().repeat(25_000);
    let bytes = source.len() as u64;
    let block = device.allocate(bytes).unwrap();
    let transfer = Transfer::contiguous(Direction::ToDevice, block, source.as_ptr() as u64, bytes);
    // SAFETY: both ranges are live, and this device's memory is the host's.
    unsafe {
        device.queue().unwrap().copy(transfer).unwrap();
        assert!(std::slice::from_raw_parts(block as *const u8, source.len()) == source);
    }
}

#[test]
fn each_load_of_an_image_has_its_own_variables_and_only_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let source = "double cos(double); int counter = 7; double f(double x) { return cos(x); }";
    fs::write(folder.path().join("image.c"), source).unwrap();
    // An image that cannot be unloaded must not be mistaken for the next one.
    let options = ["-shared", "-fPIC", "image.c", "-lm", "-Wl,-z,nodelete"];
    assert!(Command::new("cc").args(options).current_dir(&folder).status().unwrap().success());
    let code = fs::read(folder.path().join("a.out")).unwrap();

    let device = cpu::open().unwrap().remove(0);
    let load =
        |code| device.load(&Image { target: "cpu", kernels: Vec::new(), code, loans: Vec::new() });
    let counter = || load(&code).unwrap().variable("counter").unwrap().unwrap();
    assert_ne!(counter(), counter());
    assert_eq!(load(&code).unwrap().variable("y0"), Ok(None));
    assert!(load(b"junk").err().unwrap().to_string().starts_with("cannot load the device image"));
}
