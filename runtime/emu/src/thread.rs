//! One emulated thread: a coroutine that runs the kernel, and hands each primitive that involves
//! other threads to its team's scheduler.

use std::arch::naked_asm;
use std::ptr;

use abi::host_thread::{HostThread, Services, Site, ThreadEntry};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::crash::{self, Crash};
use crate::meeting::{Call, Kind};
use crate::stall::Watch;

pub static SERVICES: Services =
    Services { barrier, sync_warp, shuffle_down, wait, spawn, trap, active_lanes, interleave };

/// Why a thread has stopped running.
#[derive(Clone, Copy)]
pub enum Request {
    Barrier(Site),
    Warp {
        call: Call,
        mask: u64,
        value: u32,
        delta: u32,
    },
    /// `active_lanes`, called from this address.
    Converge(usize),
    Wait(Watch, Site),
    Interleave,
    Trap(Site),
    Spawn,
    Crashed(Crash),
}

/// What a kernel's `HostThread` pointer really points at.
#[repr(C)]
struct Identity<'a> {
    public: HostThread,
    scheduler: &'a Yielder<u64, Request>,
}

pub struct Thread(Coroutine<u64, Request, Option<Crash>>);

impl Thread {
    /// # Safety
    /// The parameters are the kernel's, and outlive the thread.
    pub unsafe fn new(
        stack: DefaultStack,
        entry: ThreadEntry,
        parameters: *const u64,
        public: HostThread,
    ) -> Thread {
        Thread(Coroutine::with_stack(stack, move |scheduler, _| {
            let identity = Identity { public, scheduler };
            // SAFETY: the caller vouches for the parameters, and the identity outlives the call.
            unsafe { entry(parameters, ptr::from_ref(&identity).cast()) };
            None
        }))
    }

    /// Answers the last request, and runs until the next or the kernel's end.
    pub fn resume(&mut self, answer: u64) -> Option<Request> {
        match crash::catching(self.0.trap_handler(), || self.0.resume(answer)) {
            CoroutineResult::Yield(request) => Some(request),
            CoroutineResult::Return(crash) => crash.map(Request::Crashed),
        }
    }

    /// Abandons the thread wherever it is.
    pub fn into_stack(mut self) -> DefaultStack {
        // SAFETY: the kernel's frames and those below own nothing.
        unsafe { self.0.force_reset() };
        self.0.into_stack()
    }
}

/// # Safety
/// The pointer is the one that the running thread was given.
unsafe fn ask(public: *const HostThread, request: Request) -> u64 {
    // SAFETY: `Thread::new` made the pointer from a whole `Identity`.
    unsafe { (*public.cast::<Identity<'_>>()).scheduler.suspend(request) }
}

unsafe extern "C" fn barrier(thread: *const HostThread, site: Site) {
    // SAFETY: a kernel passes its own thread.
    unsafe { ask(thread, Request::Barrier(site)) };
}

unsafe extern "C" fn sync_warp(thread: *const HostThread, mask: u64, site: Site) {
    let call = Call { kind: Kind::WarpBarrier, site };
    // SAFETY: a kernel passes its own thread.
    unsafe { ask(thread, Request::Warp { call, mask, value: 0, delta: 0 }) };
}

unsafe extern "C" fn shuffle_down(
    thread: *const HostThread,
    mask: u64,
    value: u32,
    delta: u32,
    site: Site,
) -> u32 {
    let call = Call { kind: Kind::Shuffle, site };
    // SAFETY: a kernel passes its own thread.
    unsafe { ask(thread, Request::Warp { call, mask, value, delta }) as u32 }
}

unsafe extern "C" fn wait(thread: *const HostThread, word: *const u32, value: u32, site: Site) {
    // SAFETY: a kernel passes its own thread, and an atomic word that outlasts the wait.
    unsafe { ask(thread, Request::Wait(Watch::new(word, value), site)) };
}

unsafe extern "C" fn spawn(thread: *const HostThread, _: u32, _: ThreadEntry, _: *const u64) {
    // SAFETY: a kernel passes its own thread.
    unsafe { ask(thread, Request::Spawn) };
}

unsafe extern "C" fn trap(thread: *const HostThread, site: Site) -> ! {
    loop {
        // SAFETY: a kernel passes its own thread.
        unsafe { ask(thread, Request::Trap(site)) };
    }
}

/// Passes its return address on, which stands for the lanes' program counter.
#[unsafe(naked)]
unsafe extern "C" fn active_lanes(_: *const HostThread) -> u64 {
    naked_asm!("mov rsi, [rsp]", "jmp {}", sym converge);
}

unsafe extern "C" fn converge(thread: *const HostThread, place: usize) -> u64 {
    // SAFETY: a kernel passes its own thread.
    unsafe { ask(thread, Request::Converge(place)) }
}

unsafe extern "C" fn interleave(thread: *const HostThread) {
    // SAFETY: a kernel passes its own thread.
    unsafe { ask(thread, Request::Interleave) };
}
