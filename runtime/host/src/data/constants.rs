//! The read-only memory of the registered executables and libraries. A procedure cannot tell that
//! its argument is a constant, so its maps may ask to copy one back, which would fault.

use std::ops::Range;

use parking_lot::RwLock;

/// Each with the descriptor of its library.
static RANGES: RwLock<Vec<(usize, Range<u64>)>> = RwLock::new(Vec::new());

pub fn add(descriptor: usize) {
    let mut segments = device::loaded::segments_around(descriptor as u64);
    segments.retain(|segment| segment.is_read_only);
    RANGES.write().extend(segments.into_iter().map(|segment| (descriptor, segment.addresses)));
}

pub fn remove(descriptor: usize) {
    RANGES.write().retain(|&(owner, _)| owner != descriptor);
}

pub fn hold(host: &Range<u64>) -> bool {
    RANGES.read().iter().any(|(_, range)| range.start <= host.start && host.end <= range.end)
}
