//! A queue of work, none of which is done until somebody waits for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::fault::Result;

pub type Work = Box<dyn FnOnce() -> Result + Send>;

#[derive(Default)]
pub struct Stream {
    /// It and the default stream wait for each other.
    pub is_blocking: bool,
    pending: Mutex<VecDeque<Work>>,
    queued: AtomicU64,
    done: AtomicU64,
    /// Held by the thread that does the next piece.
    turn: Mutex<()>,
}

/// The point that a stream's queue had reached at some moment.
#[derive(Clone)]
pub struct Mark(Arc<Stream>, u64);

impl Stream {
    pub fn new(is_blocking: bool) -> Arc<Stream> {
        Arc::new(Stream { is_blocking, ..Stream::default() })
    }

    pub fn push(&self, work: Work) {
        let mut pending = self.pending.lock();
        pending.push_back(work);
        self.queued.fetch_add(1, SeqCst);
    }

    pub fn wait_for(&self, mark: Mark) {
        if !mark.is_reached() {
            self.push(Box::new(move || mark.reach()));
        }
    }

    pub fn mark(self: &Arc<Stream>) -> Mark {
        Mark(Arc::clone(self), self.queued.load(SeqCst))
    }
}

impl Mark {
    pub fn is_reached(&self) -> bool {
        self.0.done.load(SeqCst) >= self.1
    }

    /// Does the work up to the mark, and no more. What follows a failure is dropped.
    pub fn reach(&self) -> Result {
        let (stream, mut outcome) = (&self.0, Ok(()));
        while !self.is_reached() {
            let _turn = stream.turn.lock();
            let next = stream.pending.lock().pop_front_if(|_| !self.is_reached());
            if let Some(work) = next {
                outcome = outcome.and_then(|()| work());
                stream.done.fetch_add(1, SeqCst);
            }
        }
        outcome
    }
}
