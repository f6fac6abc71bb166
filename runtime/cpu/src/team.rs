//! Runs a launch's teams on the cores. A team is one thread until it calls `spawn`.
//!
//! Kernels run on stacks of their own. That gives them the same room whichever host thread
//! launches them, and lets a trap abandon the kernel's frames.

use std::cell::RefCell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::{io, ptr};

use abi::check::Event;
use abi::host_thread::{HostThread, Services, Site, ThreadEntry};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use device::Error;

use crate::crash;
use crate::crew::{Crew, Latecomers};
use crate::hosted::{Launch, fault, trapped};
use crate::signal::{self, Signal};
use crate::workers;

pub const MOST_THREADS: u32 = 1024;
const STACK_BYTES: usize = 64 << 20;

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
};

/// What a kernel's `HostThread` pointer really points at.
#[repr(C)]
struct Thread<'a> {
    public: HostThread,
    launch: &'a Launch<'a>,
    barrier: Option<&'a Barrier>,
    exit: &'a Yielder<(), ()>,
}

#[derive(Default)]
struct Barrier {
    arrived: AtomicU32,
    /// Counts the times that the barrier has opened.
    round: Signal,
}

impl Barrier {
    fn open(&self) {
        self.round.word.fetch_add(1, SeqCst);
        self.round.wake();
    }
}

pub fn run(launch: &Launch<'_>, cores: u32) {
    let preferred_threads = (cores / launch.grid.teams).clamp(1, launch.grid.threads);
    workers::share(launch.grid.teams, cores, &|teams| {
        let mut memory = launch.team_memory();
        let first =
            HostThread { preferred_threads, ..launch.first_thread(0, &mut memory, &SERVICES) };
        on_kernel_stack(launch, |exit| {
            for team_index in teams.take_while(|_| !launch.has_failed()) {
                let public = HostThread { team_index, ..first };
                let thread = Thread { public, launch, barrier: None, exit };
                // SAFETY: whoever launched the kernel vouches for its parameters.
                unsafe { thread.call(launch.entry, launch.parameters.as_ptr()) };
            }
        });
    });
}

/// Runs `body` until it returns, suspends or crashes. Its frames are then dropped without unwinding, so they
/// must own nothing.
fn on_kernel_stack(launch: &Launch<'_>, body: impl FnOnce(&Yielder<(), ()>)) {
    thread_local! {
        static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
    }
    // A launch from an exit handler comes after the thread's storage is destroyed.
    let spare = STACKS.try_with(|stacks| stacks.borrow_mut().pop()).ok().flatten();
    let stack = match spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok) {
        Ok(stack) => stack,
        Err(error) => return launch.fail(cannot_start(&error)),
    };
    // SAFETY: the coroutine ends here, within the life of all that it borrows.
    let stack = unsafe {
        let mut coroutine = Coroutine::with_stack_unchecked(stack, |exit, ()| {
            body(exit);
            None
        });
        let resume = || crash::catching(coroutine.trap_handler(), || coroutine.resume(()));
        if let Some(crash) = crash::with_spare_stack(resume).as_return().flatten() {
            launch.fail(fault(format!("a thread {}", crash.describe(STACK_BYTES)), &[]));
        }
        coroutine.force_reset();
        coroutine.into_stack()
    };
    let _ = STACKS.try_with(|stacks| stacks.borrow_mut().push(stack));
}

fn cannot_start(error: &io::Error) -> Error {
    Error::Failed(format!("cannot start a thread: {error}"))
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

    fn leave(&self) -> ! {
        loop {
            self.exit.suspend(());
        }
    }

    fn leave_if_failed(&self) {
        if self.launch.has_failed() {
            self.leave();
        }
    }
}

unsafe extern "C" fn barrier(public: *const HostThread, _: Site) {
    // SAFETY: a kernel passes its own thread.
    let thread = unsafe { Thread::from_public(public) };
    let Some(barrier) = thread.barrier else { return };
    // A thread that fails opens the barrier afterwards, so one of the two checks sees the failure.
    let round = barrier.round.word.load(SeqCst);
    thread.leave_if_failed();
    if barrier.arrived.fetch_add(1, SeqCst) + 1 == thread.public.thread_count {
        barrier.arrived.store(0, SeqCst);
        barrier.open();
    } else {
        barrier.round.wait_until(|now| now != round);
    }
    thread.leave_if_failed();
}

unsafe extern "C" fn wait(public: *const HostThread, word: *const u32, value: u32, _: Site) {
    // SAFETY: a kernel passes its own thread, and a word that it accesses atomically.
    let (thread, word) =
        unsafe { (Thread::from_public(public), AtomicU32::from_ptr(word.cast_mut())) };
    thread.leave_if_failed();
    signal::pause_while(word, value);
}

unsafe extern "C" fn spawn(
    public: *const HostThread,
    count: u32,
    entry: ThreadEntry,
    argument: *const u64,
) {
    /// What the spawning thread lends to the team.
    struct Loan(HostThread, *const u64);
    // SAFETY: the team's memory and the argument are meant for all of its threads.
    unsafe impl Sync for Loan {}

    // SAFETY: a kernel passes its own thread.
    let parent = unsafe { Thread::from_public(public) };
    let launch = parent.launch;
    let loan = &Loan(HostThread { thread_count: count.max(1), ..parent.public }, argument);
    let barrier = Barrier::default();
    let job = |thread_index| {
        on_kernel_stack(launch, |exit| {
            let Loan(team, argument) = *{ loan };
            let public = HostThread { thread_index, ..team };
            let thread = Thread { public, launch, barrier: Some(&barrier), exit };
            // SAFETY: the kernel vouches for the entry's argument.
            unsafe { thread.call(entry, argument) };
        });
        if launch.has_failed() {
            barrier.open();
        }
    };
    match Crew::hire(count.saturating_sub(1)) {
        Ok(crew) => crew.run(&job, Latecomers::Awaited),
        Err(error) => launch.fail(cannot_start(&error)),
    }
    parent.leave_if_failed();
}

unsafe extern "C" fn trap(public: *const HostThread, site: Site) -> ! {
    // SAFETY: a kernel passes its own thread.
    let thread = unsafe { Thread::from_public(public) };
    // SAFETY: a kernel passes a valid site.
    thread.launch.fail(unsafe { trapped(&thread.public, site) });
    thread.leave()
}

// A warp on this device is one thread, and the system interleaves the threads.

extern "C" fn sync_warp(_: *const HostThread, _: u64, _: Site) {}

extern "C" fn shuffle_down(_: *const HostThread, _: u64, value: u32, _: u32, _: Site) -> u32 {
    value
}

extern "C" fn active_lanes(_: *const HostThread) -> u64 {
    1
}

extern "C" fn interleave(_: *const HostThread) {}

// Only the emulator's kernels are sanitized.
extern "C" fn check(_: *const HostThread, _: u64, _: u64, _: Event, _: Site) {}
