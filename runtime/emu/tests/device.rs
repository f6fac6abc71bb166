//! The emulator, driven by kernels that are written in Rust against `abi::host_thread`.

use std::ffi::CStr;
use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use abi::host_thread::{HostThread, Services, ThreadEntry};
use device::{Error, Grid, Kernel, Result};
use emu::Settings;

const HERE: &CStr = c"k.c:1:1";
const THERE: &CStr = c"k.c:2:1";
const EMU32: Settings = Settings { warp_size: 32, seed: 0, cores: 4 };

type Body<'a> = &'a (dyn Fn(&Thread<'_>) + Sync);

struct Thread<'a> {
    host: &'a HostThread,
    services: &'a Services,
    index: u32,
    shared: &'a [AtomicU32; 1024],
}

unsafe extern "C" fn entry(parameters: *const u64, host: *const HostThread) {
    // SAFETY: the one parameter points at a body, and the team has 4096 bytes of memory.
    unsafe {
        let host = &*host;
        let (services, shared) = (&*host.services, &*host.team_memory.cast());
        let thread = Thread { host, services, index: host.thread_index, shared };
        (*(*parameters as *const Body<'_>))(&thread);
    }
}

impl Thread<'_> {
    fn barrier(&self, site: &CStr) {
        // SAFETY: this is the running thread.
        unsafe { (self.services.barrier)(self.host, site.as_ptr()) }
    }

    fn shuffle(&self, mask: u64, value: u32, delta: u32, site: &CStr) -> u32 {
        // SAFETY: this is the running thread.
        unsafe { (self.services.shuffle_down)(self.host, mask, value, delta, site.as_ptr()) }
    }

    fn interleave(&self) {
        // SAFETY: this is the running thread.
        unsafe { (self.services.interleave)(self.host) }
    }

    fn wait(&self, word: &AtomicU32, value: u32) {
        // SAFETY: this is the running thread.
        unsafe { (self.services.wait)(self.host, word.as_ptr(), value, HERE.as_ptr()) }
    }

    fn lock(&self, lock: &AtomicU32) {
        while lock.swap(1, Acquire) == 1 {
            self.wait(lock, 1);
        }
    }
}

fn launch(settings: Settings, teams: u32, threads: u32, body: Body<'_>) -> Result<()> {
    let handle = entry as ThreadEntry as usize;
    let kernel = Kernel { handle, team_bytes: 4096, most_threads: 1024, resident_threads: 1 };
    let mut queue = emu::open_with(settings)?[0].queue()?;
    // SAFETY: the parameter is the one that `entry` takes.
    unsafe { queue.launch(&kernel, Grid { teams, threads }, &[&raw const body as u64]) }
}

/// The message of a team of 64, and the lines that it names.
fn fault(body: Body<'_>) -> (String, Vec<u32>) {
    match launch(EMU32, 1, 64, body) {
        Err(Error::Located { message, sites }) => (message, sites.iter().map(|s| s.line).collect()),
        other => panic!("{other:?}"),
    }
}

/// The sum of each thread's index plus one, by shuffles and then through shared memory.
fn reduce(settings: Settings, teams: u32, threads: u32, has_barrier: bool) -> u64 {
    let (total, warp) = (AtomicU64::new(0), settings.warp_size);
    let body = |thread: &Thread<'_>| {
        let mut sum = thread.index + 1;
        for delta in (0..warp.ilog2()).map(|step| 1 << step) {
            let other = thread.shuffle(u64::MAX, sum, delta, HERE);
            if thread.index % warp + delta < warp && thread.index + delta < threads {
                sum += other;
            }
        }
        thread.shared[thread.index as usize].store(sum, Relaxed);
        if has_barrier {
            thread.barrier(HERE);
        }
        if thread.index == 0 {
            let sums = thread.shared[..threads as usize].iter().step_by(warp as usize);
            total.fetch_add(sums.map(|sum| u64::from(sum.load(Relaxed))).sum(), Relaxed);
        }
    };
    launch(settings, teams, threads, &body).unwrap();
    total.into_inner()
}

#[test]
fn reductions_work_with_full_teams_and_partial_warps() {
    for warp_size in [32, 64] {
        for threads in [1, 31, 33, 100, 1024] {
            let expected = 9 * u64::from(threads * (threads + 1) / 2);
            assert_eq!(reduce(Settings { warp_size, ..EMU32 }, 9, threads, true), expected);
        }
    }
}

#[test]
fn a_missing_barrier_gives_a_wrong_result_under_every_seed() {
    for seed in 0..20 {
        assert_ne!(reduce(Settings { seed, ..EMU32 }, 8, 128, false), 8 * 128 * 129 / 2);
    }
}

#[test]
fn the_seed_decides_the_order() {
    let order = |seed| {
        let order = Mutex::new(Vec::new());
        let body = |thread: &Thread<'_>| {
            thread.interleave();
            order.lock().unwrap().push((thread.host.team_index, thread.index));
        };
        launch(Settings { seed, cores: 1, ..EMU32 }, 3, 40, &body).unwrap();
        order.into_inner().unwrap()
    };
    assert_eq!(order(5), order(5));
    assert_ne!(order(5), order(6));
}

#[test]
fn a_thread_that_leaves_early_is_named_at_the_barrier() {
    let found = fault(&|thread| {
        if thread.index != 40 {
            thread.barrier(HERE);
        }
    });
    let message = "only 63 of 64 threads reached this barrier: thread 40 has left the kernel";
    assert_eq!(found, (format!("{message}, in team 0"), vec![1]));
}

#[test]
fn different_barriers_or_shuffles_do_not_meet() {
    let site = |thread: &Thread<'_>| if thread.index == 7 { HERE } else { THERE };
    let (message, lines) = fault(&|thread| thread.barrier(site(thread)));
    assert!(message.contains("waits at another barrier") && lines.len() == 2, "{message}");
    let (message, lines) = fault(&|thread| _ = thread.shuffle(u64::MAX, 0, 1, site(thread)));
    assert!(message.contains("waits at another shuffle") && lines.len() == 2, "{message}");
}

#[test]
fn a_shuffle_needs_all_of_its_mask_and_only_that() {
    let (message, lines) = fault(&|thread| {
        if thread.index != 35 {
            thread.shuffle(u64::MAX, 0, 1, HERE);
        }
        thread.barrier(THERE);
    });
    let expected = "only 31 of 32 threads reached this shuffle: thread 35 waits at a barrier";
    assert_eq!((message, lines), (format!("{expected}, in team 0"), vec![1, 2]));
    let (message, _) = fault(&|thread| _ = thread.shuffle(0xffff_fffe, 0, 1, HERE));
    assert!(message.contains("is not in the mask 0xfffffffe"), "{message}");
}

#[test]
fn a_lock_is_shared_by_all_the_teams() {
    let (lock, count) = (AtomicU32::new(0), AtomicU32::new(0));
    let body = |thread: &Thread<'_>| {
        thread.lock(&lock);
        let seen = count.load(Relaxed);
        thread.interleave();
        count.store(seen + 1, Relaxed);
        lock.store(0, Release);
    };
    launch(EMU32, 40, 96, &body).unwrap();
    assert_eq!(count.into_inner(), 40 * 96);
}

#[test]
fn a_lock_that_is_never_released_is_a_deadlock() {
    let lock = AtomicU32::new(0);
    let (message, lines) = fault(&|thread| {
        thread.lock(&lock);
        thread.barrier(THERE);
    });
    assert!(message.starts_with("deadlock") && lines == [1, 2], "{message}");
    let across_teams = launch(EMU32, 16, 8, &|thread| thread.lock(&lock));
    assert!(across_teams.unwrap_err().to_string().starts_with("deadlock"));
}

#[test]
fn spinning_and_early_returns_from_wait_let_others_run() {
    let (turn, unrelated) = (AtomicU32::new(0), AtomicU32::new(0));
    let body = |thread: &Thread<'_>| {
        while turn.load(Acquire) != thread.index {
            match thread.index {
                49 => thread.wait(&unrelated, 0),
                index if index % 2 == 0 => thread.interleave(),
                _ => thread.wait(&turn, turn.load(Relaxed).min(thread.index - 1)),
            }
        }
        turn.fetch_add(1, Release);
    };
    launch(EMU32, 1, 50, &body).unwrap();
    assert_eq!(turn.into_inner(), 50);
}

#[test]
fn active_lanes_are_those_on_the_same_path() {
    let masks = [const { AtomicU64::new(0) }; 70];
    let body = |thread: &Thread<'_>| {
        if thread.index % 2 == 1 {
            // SAFETY: this is the running thread.
            let mask = unsafe { (thread.services.active_lanes)(thread.host) };
            masks[thread.index as usize].store(mask, Relaxed);
        }
    };
    launch(Settings { warp_size: 64, ..EMU32 }, 1, 70, &body).unwrap();
    assert_eq!([1, 69].map(|index| masks[index].load(Relaxed)), [0xaaaa_aaaa_aaaa_aaaa, 0b101010]);
}

#[test]
fn a_crash_ends_the_launch_and_not_the_process() {
    fn recurse(depth: u64) -> u64 {
        if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
    }
    let message = |crash: fn()| {
        let body = |thread: &Thread<'_>| {
            if thread.index == 9 {
                crash();
            }
            thread.barrier(HERE);
        };
        launch(EMU32, 1, 64, &body).unwrap_err().to_string()
    };
    // SAFETY: none; the emulator catches the fault.
    let wild = || unsafe { (black_box(24) as *mut u8).write_volatile(0) };
    assert_eq!(message(wild), "thread 9 used the bad address 0x18, in team 0");
    assert!(message(|| _ = recurse(0)).starts_with("thread 9 overflowed its stack"));
    assert_eq!(reduce(EMU32, 2, 64, true), 64 * 65);
}
