//! Shares numbered items of work among the cores. Each thread starts on a range of its own, so
//! that repeated launches keep their data in its cache, and then helps with the others' ranges.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

pub use crate::crew::cores;
use crate::crew::{Crew, Latecomers};

#[repr(align(128))]
struct Range {
    start: u64,
    next: AtomicU64,
    end: u64,
}

/// Whose items a thread takes when it has finished its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Helping {
    Always,
    /// Those of the threads that have yet to begin.
    Absentees,
}

/// The items that fall to one thread.
pub struct Claims<'a> {
    ranges: &'a [Range],
    current: usize,
    ranges_left: usize,
    helping: Helping,
}

impl Claims<'_> {
    /// Whether these go to the thread that called [`share`]. Only before the first is taken.
    pub fn are_callers(&self) -> bool {
        self.current == 0
    }

    fn move_on(&mut self) {
        let is_left_alone =
            |it: &Range| self.helping == Helping::Absentees && it.next.load(Relaxed) > it.start;
        loop {
            self.current = (self.current + 1) % self.ranges.len();
            self.ranges_left -= 1;
            if self.ranges_left == 0 || !is_left_alone(&self.ranges[self.current]) {
                return;
            }
        }
    }
}

impl Iterator for Claims<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        while self.ranges_left > 0 {
            let Range { next, end, .. } = &self.ranges[self.current];
            // Looking first leaves a finished range's cache line shared.
            if next.load(Relaxed) < *end
                && let item = next.fetch_add(1, Relaxed)
                && item < *end
            {
                return Some(item as u32);
            }
            self.move_on();
        }
        None
    }
}

/// Calls `work` on up to `most_threads` threads, the caller among them. Between them they claim
/// each of `0..items` once.
pub fn share(items: u32, most_threads: u32, helping: Helping, work: &(dyn Fn(Claims<'_>) + Sync)) {
    let crew = Crew::hire_spare(items.saturating_sub(1), most_threads);
    let threads = u64::from(crew.size());
    let bound = |thread| u64::from(items) * thread / threads;
    let range = |thread| Range {
        start: bound(thread),
        next: AtomicU64::new(bound(thread)),
        end: bound(thread + 1),
    };
    let ranges: SmallVec<[Range; 4]> = (0..threads).map(range).collect();
    let job = |thread| {
        work(Claims {
            ranges: &ranges,
            current: thread as usize,
            ranges_left: ranges.len(),
            helping,
        });
    };
    crew.run(&job, Latecomers::Excused);
}
