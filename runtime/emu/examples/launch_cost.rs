//! Measures what the cpu device and the emulator add to kernels that do no work.

use std::ptr;
use std::time::{Duration, Instant};

use abi::host_thread::{HostThread, ThreadEntry};
use device::{Device, Grid, Kernel, Result};

const BARRIERS: u32 = 100;

extern "C" fn empty(_: *const u64, _: *const HostThread) {}

unsafe extern "C" fn barriers(_: *const u64, thread: *const HostThread) {
    for _ in 0..BARRIERS {
        // SAFETY: this is the running thread.
        unsafe { ((*(*thread).services).barrier)(thread, ptr::null()) }
    }
}

unsafe extern "C" fn region(_: *const u64, thread: *const HostThread) {
    // SAFETY: this is the running thread.
    unsafe {
        ((*(*thread).services).spawn)(thread, (*thread).preferred_threads, empty, ptr::null())
    }
}

/// The median time of a launch.
fn time(device: &dyn Device, entry: ThreadEntry, teams: u32, threads: u32) -> Result<Duration> {
    let kernel =
        Kernel { handle: entry as usize, team_bytes: 0, most_threads: 0, resident_threads: 0 };
    let mut queue = device.queue()?;
    let launch = |_| {
        let start = Instant::now();
        // SAFETY: these kernels have no parameters.
        unsafe { queue.launch(&kernel, Grid { teams, threads }, &[])? };
        Ok(start.elapsed())
    };
    let mut times = (0..501).map(launch).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2])
}

fn main() -> Result<()> {
    let (cpu, emu) = (&*cpu::open()?[0], &*emu::open(32)?[0]);
    let cores = cpu.properties().processors;
    println!("cpu, a team for each of {cores} cores: {:?}", time(cpu, empty, cores, 1)?);
    println!("cpu, a parallel region of {cores} threads: {:?}", time(cpu, region, 1, cores)?);
    println!("emu32, each thread: {:?}", time(emu, empty, 1, 256)? / 256);
    println!("emu32, each thread's barrier: {:?}", time(emu, barriers, 1, 256)? / 256 / BARRIERS);
    Ok(())
}
