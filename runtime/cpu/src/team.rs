//! Runs a launch's teams on the cores. A team is one thread until it calls `spawn`.
//!
//! Kernels run on stacks of their own. That gives them the same room whichever host thread
//! launches them, and lets a trap abandon the kernel's frames.

use std::cell::Cell;
use std::ptr;

use abi::check::Event;
use abi::host_thread::{HostThread, Services, Site, ThreadEntry};

use crate::crew::{Crew, Latecomers};
use crate::hosted::{Launch, trapped};
use crate::pace;
use crate::turns::{self, Barrier, Pause, Turn};

pub const MOST_THREADS: u32 = 1024;
/// The accesses in one turn by which a thread could be watching another.
const PATIENCE: u32 = 256;

static SERVICES: Services = Services {
    barrier,
    sync_warp,
    shuffle_down,
    wait,
    spawn,
    trap,
    active_lanes,
    interleave,
    fence: interleave,
    check,
    spawn_in_turns,
};

/// What a kernel's `HostThread` pointer really points at.
#[repr(C)]
struct Thread<'a> {
    public: HostThread,
    launch: &'a Launch<'a>,
    /// The team's share of the cores.
    cores: u32,
    turn: &'a Turn,
    patience: Cell<u32>,
}

pub fn run(launch: &Launch<'_>, all_cores: u32) {
    let cores = (all_cores / launch.grid.teams).max(1);
    let preferred_threads = cores.min(launch.grid.threads);
    pace::share(launch.entry as usize, launch.grid.teams, all_cores, &|teams| {
        let mut memory = launch.team_memory();
        let first =
            HostThread { preferred_threads, ..launch.first_thread(0, &mut memory, &SERVICES) };
        let teams = Cell::new(Some(teams));
        turns::run(launch, 0..1, &Barrier::new(1), |_, turn| {
            for team_index in teams.take().into_iter().flatten() {
                let public = HostThread { team_index, ..first };
                let thread = Thread { public, launch, cores, turn, patience: Cell::new(PATIENCE) };
                thread.leave_if_failed();
                // SAFETY: whoever launched the kernel vouches for its parameters.
                unsafe { thread.call(launch.entry, launch.parameters.as_ptr()) };
            }
        });
    });
}

impl Thread<'_> {
    /// # Safety
    /// The pointer is the one that `call` gave to the kernel that is running.
    unsafe fn from_public<'a>(public: *const HostThread) -> &'a Thread<'a> {
        // SAFETY: `call` made it from a whole `Thread`.
        unsafe { &*public.cast() }
    }

    /// # Safety
    /// The argument is the one that the entry takes.
    unsafe fn call(&self, entry: ThreadEntry, argument: *const u64) {
        // SAFETY: the thread outlives the call, and begins with its public part.
        unsafe { entry(argument, ptr::from_ref(self).cast()) }
    }

    /// Never returns if the launch fails meanwhile.
    fn pause(&self, reason: Pause) {
        self.turn.suspend(reason);
        self.patience.set(PATIENCE);
    }

    fn leave(&self) -> ! {
        loop {
            self.pause(Pause::ForGood);
        }
    }

    fn leave_if_failed(&self) {
        if self.launch.has_failed() {
            self.leave();
        }
    }

    /// Runs `count` threads on at most `carriers` of the system's.
    ///
    /// # Safety
    /// The argument is the one that the entry takes.
    unsafe fn fork(&self, count: u32, carriers: u32, entry: ThreadEntry, argument: *const u64) {
        /// What the spawning thread lends to the team.
        struct Loan(HostThread, *const u64);
        // SAFETY: the team's memory and the argument are meant for all of its threads.
        unsafe impl Sync for Loan {}

        let (&Thread { launch, cores, .. }, count) = (self, count.max(1));
        let carriers = carriers.clamp(1, count);
        let loan = &Loan(HostThread { thread_count: count, ..self.public }, argument);
        let barrier = Barrier::new(carriers);
        let job = |carrier| {
            let share = count * carrier / carriers..count * (carrier + 1) / carriers;
            turns::run(launch, share, &barrier, |thread_index, turn| {
                let Loan(team, argument) = *{ loan };
                let public = HostThread { thread_index, ..team };
                let thread = Thread { public, launch, cores, turn, patience: Cell::new(PATIENCE) };
                // SAFETY: the caller vouches for the entry's argument.
                unsafe { thread.call(entry, argument) };
            });
        };
        match Crew::hire(carriers - 1) {
            Ok(crew) => crew.run(&job, Latecomers::Awaited),
            Err(error) => launch.fail(turns::cannot_start(&error)),
        }
        self.leave_if_failed();
    }
}

unsafe extern "C" fn barrier(public: *const HostThread, _: Site) {
    // SAFETY: a kernel passes its own thread.
    let thread = unsafe { Thread::from_public(public) };
    if thread.public.thread_count > 1 {
        thread.pause(Pause::AtBarrier);
    }
}

unsafe extern "C" fn wait(public: *const HostThread, word: *const u32, value: u32, _: Site) {
    // SAFETY: a kernel passes its own thread, and a word that it accesses atomically.
    unsafe { Thread::from_public(public) }.pause(Pause::Waiting(word.cast(), value));
}

unsafe extern "C" fn interleave(public: *const HostThread) {
    // SAFETY: a kernel passes its own thread.
    let thread = unsafe { Thread::from_public(public) };
    match thread.patience.get() {
        0 => thread.pause(Pause::Tired),
        left => thread.patience.set(left - 1),
    }
}

unsafe extern "C" fn spawn(
    public: *const HostThread,
    count: u32,
    entry: ThreadEntry,
    argument: *const u64,
) {
    // SAFETY: a kernel passes its own thread, and vouches for the entry's argument.
    unsafe { Thread::from_public(public).fork(count, count, entry, argument) }
}

unsafe extern "C" fn spawn_in_turns(
    public: *const HostThread,
    count: u32,
    entry: ThreadEntry,
    argument: *const u64,
) {
    // SAFETY: a kernel passes its own thread, and vouches for the entry's argument.
    unsafe {
        let thread = Thread::from_public(public);
        thread.fork(count, thread.cores, entry, argument);
    }
}

unsafe extern "C" fn trap(public: *const HostThread, site: Site) -> ! {
    // SAFETY: a kernel passes its own thread.
    let thread = unsafe { Thread::from_public(public) };
    // SAFETY: a kernel passes a valid site.
    thread.launch.fail(unsafe { trapped(&thread.public, site) });
    thread.leave()
}

// A warp on this device is one thread.

extern "C" fn sync_warp(_: *const HostThread, _: u64, _: Site) {}

extern "C" fn shuffle_down(_: *const HostThread, _: u64, value: u32, _: u32, _: Site) -> u32 {
    value
}

extern "C" fn active_lanes(_: *const HostThread) -> u64 {
    1
}

// Only the emulator's kernels are sanitized.
extern "C" fn check(_: *const HostThread, _: u64, _: u64, _: Event, _: Site) {}
