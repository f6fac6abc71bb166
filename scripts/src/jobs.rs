//! Does many slow, independent things at once.

use std::sync::atomic::{AtomicUsize, Ordering};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The results are in the order of `items`.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indices.map_while(|index| Some((index, work(items.get(index)?)))))
    };
    let mut results = std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..jobs.max(1)).map(|_| scope.spawn(worker)));
        Vec::from_iter(workers.into_iter().flat_map(|it| it.join().expect("a job does not panic")))
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
