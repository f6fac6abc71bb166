//! Shares numbered items of work among the cores. Each thread starts on a range of its own, so
//! that repeated launches keep their data in its cache, and then helps with the others' ranges.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub use crate::crew::cores;
use crate::crew::{Crew, Latecomers};

#[repr(align(128))]
struct Range {
    next: AtomicU64,
    end: u64,
}

/// The items that fall to one thread.
pub struct Claims<'a> {
    ranges: &'a [Range],
    current: usize,
    ranges_left: usize,
}

impl Iterator for Claims<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        while self.ranges_left > 0 {
            let Range { next, end } = &self.ranges[self.current];
            // Looking first leaves a finished range's cache line shared.
            if next.load(Relaxed) < *end
                && let item = next.fetch_add(1, Relaxed)
                && item < *end
            {
                return Some(item as u32);
            }
            self.current = (self.current + 1) % self.ranges.len();
            self.ranges_left -= 1;
        }
        None
    }
}

/// Calls `work` on up to `most_threads` threads, the caller among them. Between them they claim
/// each of `0..items` once.
pub fn share(items: u32, most_threads: u32, work: &(dyn Fn(Claims<'_>) + Sync)) {
    let crew = Crew::hire_spare(items.saturating_sub(1), most_threads);
    let threads = u64::from(crew.size());
    let bound = |thread| u64::from(items) * thread / threads;
    let range = |thread| Range { next: AtomicU64::new(bound(thread)), end: bound(thread + 1) };
    let ranges: Vec<Range> = (0..threads).map(range).collect();
    let job = |thread| {
        work(Claims { ranges: &ranges, current: thread as usize, ranges_left: ranges.len() });
    };
    crew.run(&job, Latecomers::Excused);
}
