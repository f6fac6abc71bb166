//! The process's worker threads, and a crew of them hired for one job.
//!
//! A work-stealing pool cannot promise that the threads of a team run at the same time, which
//! barriers need. Here each worker has a mailbox and one employer at a time, so a job is handed
//! over with one store, and host threads that launch at once never queue behind each other.

use std::cell::UnsafeCell;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::{io, mem, thread};

use parking_lot::Mutex;

use crate::signal::Signal;

/// Takes the index of the thread in its crew, where the employer is 0.
pub type Job<'a> = &'a (dyn Fn(u32) + Sync);

const IDLE: u32 = 0;
const OFFERED: u32 = 1;
const WORKING: u32 = 2;

#[repr(align(128))]
#[derive(Default)]
struct Worker {
    state: Signal,
    job: UnsafeCell<Option<(Job<'static>, u32)>>,
}

// SAFETY: the employer writes `job` only in the state `IDLE`, and the worker reads it only in
// `WORKING`.
unsafe impl Sync for Worker {}

/// The most recently used last, so that a repeated launch finds its data in the same caches.
static UNEMPLOYED: Mutex<Vec<&'static Worker>> = Mutex::new(Vec::new());
static EMPLOYED: AtomicU32 = AtomicU32::new(0);
/// A child process inherits the list of workers, but not their threads.
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

struct Machine {
    cores: u32,
    affinity: Option<libc::cpu_set_t>,
}

static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    extern "C" fn in_child() {
        HAS_FORKED.store(true, Relaxed);
        EMPLOYED.store(0, Relaxed);
    }
    // SAFETY: the handler only stores to atomics, and a CPU set is plain bits of the size given.
    let affinity = unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        let mut set = mem::zeroed();
        (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0).then_some(set)
    };
    Machine {
        cores: thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
        affinity,
    }
});

/// Runs at load time, before libomp can bind the main thread to one core under `OMP_PROC_BIND`.
#[used]
#[unsafe(link_section = ".init_array")]
static SURVEY_MACHINE: extern "C" fn() = {
    extern "C" fn survey() {
        LazyLock::force(&MACHINE);
    }
    survey
};

/// The cores that the process was given.
pub fn cores() -> u32 {
    MACHINE.cores
}

/// Whether more threads have work than there are cores.
pub fn is_crowded() -> bool {
    EMPLOYED.load(Relaxed) >= cores()
}

impl Worker {
    fn start() -> io::Result<&'static Worker> {
        let worker: &'static Worker = Box::leak(Box::default());
        thread::Builder::new().name("ferry-worker".into()).spawn(|| worker.serve())?;
        Ok(worker)
    }

    fn serve(&self) {
        if let Some(set) = &MACHINE.affinity {
            // SAFETY: the set has the size given.
            unsafe { libc::sched_setaffinity(0, size_of_val(set), set) };
        }
        loop {
            self.state.wait_until(|state| state == OFFERED);
            if self.change(OFFERED, WORKING) {
                // SAFETY: the employer leaves the job alone, and alive, until the state is `IDLE`.
                if let Some((job, index)) = unsafe { *self.job.get() } {
                    job(index);
                }
                self.announce(IDLE);
            }
        }
    }

    fn change(&self, from: u32, to: u32) -> bool {
        self.state.word.compare_exchange(from, to, SeqCst, Relaxed).is_ok()
    }

    fn announce(&self, state: u32) {
        self.state.word.store(state, SeqCst);
        self.state.wake();
    }
}

/// Whether a job is complete without the workers that have not begun when the employer ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Latecomers {
    Excused,
    Awaited,
}

pub struct Crew(Vec<&'static Worker>);

impl Crew {
    /// Up to `helpers` workers, so long as that leaves fewer than `limit` employed in the process.
    pub fn hire_spare(helpers: u32, limit: u32) -> Crew {
        let spare = limit.saturating_sub(EMPLOYED.load(Relaxed) + 1);
        Crew::hire(helpers.min(spare)).unwrap_or(Crew(Vec::new()))
    }

    pub fn hire(helpers: u32) -> io::Result<Crew> {
        let mut crew = Crew(Vec::with_capacity(helpers as usize));
        if helpers == 0 {
            return Ok(crew);
        }
        let mut unemployed = UNEMPLOYED.lock();
        if HAS_FORKED.swap(false, Relaxed) {
            unemployed.clear();
        }
        let others = unemployed.len().saturating_sub(helpers as usize);
        crew.0.extend(unemployed.drain(others..).rev());
        drop(unemployed);
        EMPLOYED.fetch_add(crew.0.len() as u32, Relaxed);
        while crew.0.len() < helpers as usize {
            crew.0.push(Worker::start()?);
            EMPLOYED.fetch_add(1, Relaxed);
        }
        Ok(crew)
    }

    /// Counts the employer.
    pub fn size(&self) -> u32 {
        self.0.len() as u32 + 1
    }

    /// Runs the job on the caller and the workers, and waits for them.
    pub fn run(self, job: Job<'_>, latecomers: Latecomers) {
        /// Waits even if the caller's part unwinds, since the workers borrow from its frames.
        struct Shift<'a>(&'a Crew, Latecomers);

        impl Drop for Shift<'_> {
            fn drop(&mut self) {
                for worker in &self.0.0 {
                    // Looking first leaves the cache line with a worker that has begun.
                    let is_excused = self.1 == Latecomers::Excused
                        && worker.state.word.load(Relaxed) == OFFERED
                        && worker.change(OFFERED, IDLE);
                    if !is_excused {
                        worker.state.wait_until(|state| state == IDLE);
                    }
                }
            }
        }

        let _shift = Shift(&self, latecomers);
        for (worker, index) in self.0.iter().zip(1..) {
            // SAFETY: a hired worker is idle, and is idle again before the job's lifetime ends.
            unsafe {
                *worker.job.get() = Some((mem::transmute::<Job<'_>, Job<'static>>(job), index))
            };
            worker.announce(OFFERED);
        }
        job(0);
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            EMPLOYED.fetch_sub(self.0.len() as u32, Relaxed);
            UNEMPLOYED.lock().extend(self.0.iter().rev());
        }
    }
}
