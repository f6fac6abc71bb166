//! Tells a team that waits for another team from a deadlock. A lock may be held in any team of any
//! launch, so the count of cores that can still make progress belongs to the process.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use parking_lot::Mutex;

/// A thread's wish to pause while a word keeps its value.
#[derive(Clone, Copy)]
pub struct Watch {
    word: &'static AtomicU32,
    value: u32,
}

impl Watch {
    /// # Safety
    /// The word is only accessed atomically, and outlives the watch.
    pub unsafe fn new(word: *const u32, value: u32) -> Watch {
        // SAFETY: the caller vouches for the word.
        Watch { word: unsafe { AtomicU32::from_ptr(word.cast_mut()) }, value }
    }

    pub fn has_changed(&self) -> bool {
        self.word.load(Acquire) != self.value
    }
}

struct Cores {
    running: usize,
    /// What each stalled core's team is waiting for.
    stalled: Vec<Arc<[Watch]>>,
}

static CORES: Mutex<Cores> = Mutex::new(Cores { running: 0, stalled: Vec::new() });

/// Counts a core as running teams.
pub struct Running(());

impl Running {
    pub fn begin() -> Running {
        CORES.lock().running += 1;
        Running(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        CORES.lock().running -= 1;
    }
}

/// Waits until a word changes or `should_stop`, and returns false if nobody is left to change one.
pub fn outwait(watches: Arc<[Watch]>, should_stop: impl Fn() -> bool) -> bool {
    let any_changed = |watches: &Arc<[Watch]>| watches.iter().any(Watch::has_changed);
    CORES.lock().stalled.push(Arc::clone(&watches));
    let mut polls = 0;
    loop {
        let mut cores = CORES.lock();
        // A stalled core runs nothing before it has left the list, so under the lock no word moves.
        let is_stuck =
            cores.stalled.len() == cores.running && !cores.stalled.iter().any(any_changed);
        if is_stuck || any_changed(&watches) || should_stop() {
            cores.stalled.retain(|other| !Arc::ptr_eq(other, &watches));
            return !is_stuck;
        }
        drop(cores);
        polls += 1;
        match polls {
            ..100_u64 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(50)),
        }
    }
}
