//! On whose behalf a host thread is working: its own, a queue's, or a deferred task's.
//!
//! Work with `async` or `nowait` runs at once under the sanitizer, so that every run sees the same
//! order. It then counts as still running until the program waits for it.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use abi::label::Label;

/// One of OpenACC's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Queue {
    /// Any number that tells its device from the others.
    pub device: usize,
    /// Less than 32.
    pub index: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strand {
    Thread,
    Queue(Queue),
    /// With the [`WINDOW`] in which it was made.
    Task(u64),
}

/// The copies and the kernel of one construct or routine.
pub struct Work {
    pub strand: Strand,
    pub place: Option<Label>,
    /// Of queued work: a bit for each queue of its device whose later work comes after it.
    pub followers: AtomicU32,
}

thread_local! {
    pub static STRAND: Cell<Strand> = const { Cell::new(Strand::Thread) };
    /// Stands for the time since the thread last called libomp, if it has deferred a task since. In
    /// that time it cannot have learnt that the task is over. Otherwise 0.
    pub static WINDOW: Cell<u64> = const { Cell::new(0) };
    /// It has no destructor, since exit handlers may offload.
    static WORK: ManuallyDrop<RefCell<Option<Arc<Work>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// From now on, the calling thread does this queue's work.
pub fn serve(queue: Queue) {
    STRAND.set(Strand::Queue(queue));
}

/// The calling thread begins the work of a construct, or with no place of a routine.
pub fn begin_work(place: Option<Label>) {
    WORK.with(|work| work.replace(Some(Work::new(place))));
}

impl Work {
    fn new(place: Option<Label>) -> Arc<Work> {
        let strand = STRAND.get();
        let own = if let Strand::Queue(queue) = strand { 1 << queue.index } else { 0 };
        Arc::new(Work { strand, place, followers: own.into() })
    }

    pub fn current() -> Arc<Work> {
        let known = WORK.with(|work| work.borrow().clone());
        known.filter(|work| work.strand == STRAND.get()).unwrap_or_else(|| Work::new(None))
    }

    pub fn is_deferred(&self) -> bool {
        self.strand != Strand::Thread
    }

    /// Whether whoever waits for the queue, or for all the device's, waits for this.
    pub fn is_before(&self, device: usize, queue: Option<u8>) -> bool {
        matches!(self.strand, Strand::Queue(own) if own.device == device)
            && queue.is_none_or(|index| self.followers.load(Relaxed) & 1 << index != 0)
    }

    /// Whether this work, for which the host has not waited, may run beside what the caller does now.
    pub fn is_beside_caller(&self) -> bool {
        match (self.strand, STRAND.get()) {
            (Strand::Queue(_), Strand::Thread) => true,
            (Strand::Queue(own), Strand::Queue(other)) => {
                own.device == other.device && !self.is_before(other.device, Some(other.index))
            }
            (Strand::Task(window), Strand::Thread) => window == WINDOW.get(),
            _ => false,
        }
    }
}
