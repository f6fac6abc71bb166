//! Strided, many-dimensional copies, reduced to as few driver calls as their shape allows.

use std::ops::Range;

use abi::map::Dimension;
use device::{Direction, Planes, Queue, Transfer};
use smallvec::SmallVec;

use crate::construct::Item;
use crate::error::Result;

/// More than any language gives an array.
pub const MOST_DIMENSIONS: usize = 64;

/// One dimension of a copy. Strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub count: u64,
    pub destination_stride: u64,
    pub source_stride: u64,
}

impl Axis {
    fn follows(&self, destination_bytes: u64, source_bytes: u64) -> bool {
        self.destination_stride == destination_bytes && self.source_stride == source_bytes
    }

    /// The bytes from the first step to the one after the last, on each side.
    fn spans(&self) -> (u64, u64) {
        let span = |stride: u64| stride.saturating_mul(self.count);
        (span(self.destination_stride), span(self.source_stride))
    }
}

/// Runs of `run_bytes`, one at each combination of steps along the axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lattice {
    run_bytes: u64,
    /// Innermost first.
    axes: SmallVec<[Axis; 4]>,
}

impl Lattice {
    /// Drops axes of one step, and merges those that continue the one inside them.
    pub fn new(mut run_bytes: u64, given: impl IntoIterator<Item = Axis>) -> Lattice {
        let mut given: SmallVec<[Axis; 4]> = given.into_iter().collect();
        if given.iter().any(|axis| axis.count == 0) {
            return Lattice { run_bytes: 0, axes: SmallVec::new() };
        }
        given.sort_by_key(|axis| axis.source_stride);
        let mut axes = SmallVec::<[Axis; 4]>::new();
        for axis in given.into_iter().filter(|axis| axis.count > 1) {
            match axes.last_mut() {
                None if axis.follows(run_bytes, run_bytes) => run_bytes *= axis.count,
                Some(inner) if axis.follows(inner.spans().0, inner.spans().1) => {
                    inner.count *= axis.count;
                }
                _ => axes.push(axis),
            }
        }
        Lattice { run_bytes, axes }
    }

    pub fn bytes(&self) -> u64 {
        self.axes.iter().fold(self.run_bytes, |bytes, axis| bytes.saturating_mul(axis.count))
    }

    /// From the source's first byte to one past its last.
    pub fn source_span(&self) -> u64 {
        self.axes
            .iter()
            .fold(self.run_bytes, |span, axis| span + (axis.count - 1) * axis.source_stride)
    }

    /// Two lattices that make up this one, each with its offsets in the destination and the source.
    pub fn halves(&self) -> [(u64, u64, Lattice); 2] {
        let bytes = Axis { count: self.run_bytes, destination_stride: 1, source_stride: 1 };
        let (run_bytes, inner, outer) = match self.axes.split_last() {
            Some((&outer, inner)) => (self.run_bytes, inner, outer),
            None => (1, &[][..], bytes),
        };
        let half = outer.count / 2;
        [(0, half), (half, outer.count - half)].map(|(first, count)| {
            let lattice =
                Lattice::new(run_bytes, inner.iter().copied().chain([Axis { count, ..outer }]));
            (first * outer.destination_stride, first * outer.source_stride, lattice)
        })
    }

    /// The same copy in two steps: into a buffer where the runs lie end to end, and out of it.
    pub fn through_buffer(&self) -> (Lattice, Lattice) {
        let (mut gather, mut scatter) = (self.clone(), self.clone());
        let mut stride = self.run_bytes;
        for (into, out_of) in gather.axes.iter_mut().zip(&mut scatter.axes) {
            (into.destination_stride, out_of.source_stride) = (stride, stride);
            stride *= into.count;
        }
        (gather, scatter)
    }

    /// Calls `visit` with each run's offsets in the destination and the source, and its length.
    pub fn try_for_each_run<E>(
        &self,
        mut visit: impl FnMut(u64, u64, u64) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if self.run_bytes == 0 {
            return Ok(());
        }
        walk(&self.axes, 0, 0, &mut |to, from| visit(to, from, self.run_bytes))
    }

    /// Queues the copy. The longest axis becomes the rows of a 2-D copy, and the longest that
    /// steps over whole sets of those rows becomes its planes.
    ///
    /// # Safety
    /// As for [`Queue::copy`], for every run.
    pub unsafe fn copy(
        &self,
        queue: &mut dyn Queue,
        direction: Direction,
        destination: u64,
        source: u64,
    ) -> device::Result<()> {
        if self.run_bytes == 0 {
            return Ok(());
        }
        let mut rest = self.axes.clone();
        let mut first = Transfer::contiguous(direction, destination, source, self.run_bytes);
        let mut planes = None;
        if let Some(rows) = take_longest(&mut rest, (self.run_bytes, self.run_bytes)) {
            first.rows = rows.count;
            first.destination_pitch = rows.destination_stride;
            first.source_pitch = rows.source_stride;
            planes = take_longest(&mut rest, rows.spans()).map(|axis| Planes {
                count: axis.count,
                destination_pitch: axis.destination_stride,
                source_pitch: axis.source_stride,
            });
        }
        walk(&rest, destination, source, &mut |destination, source| {
            let transfer = Transfer { destination, source, ..first };
            // SAFETY: the caller vouches for every run.
            unsafe {
                match planes {
                    Some(planes) => queue.copy_planes(transfer, planes),
                    None => queue.copy(transfer),
                }
            }
        })
    }
}

/// Removes the axis with the most steps among those whose strides are at least `least`.
fn take_longest(axes: &mut SmallVec<[Axis; 4]>, least: (u64, u64)) -> Option<Axis> {
    let clears = |axis: &Axis| axis.destination_stride >= least.0 && axis.source_stride >= least.1;
    let candidates = axes.iter().enumerate().rev().filter(|(_, axis)| clears(axis));
    let (index, _) = candidates.max_by_key(|(_, axis)| axis.count)?;
    Some(axes.remove(index))
}

fn walk<E>(
    axes: &[Axis],
    destination: u64,
    source: u64,
    visit: &mut impl FnMut(u64, u64) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let Some((outer, inner)) = axes.split_last() else { return visit(destination, source) };
    (0..outer.count).try_for_each(|step| {
        let destination = destination + step * outer.destination_stride;
        walk(inner, destination, source + step * outer.source_stride, visit)
    })
}

/// The dimensions of a `NON_CONTIG` item, which last as long as its construct runs.
#[derive(Clone, Copy, Debug)]
pub struct Gaps {
    origin: u64,
    address: u64,
    rank: usize,
}

impl Gaps {
    fn dimensions(&self) -> &[Dimension] {
        // SAFETY: with `NON_CONTIG`, the begin pointer points at `size` dimensions.
        unsafe { std::slice::from_raw_parts(self.address as *const Dimension, self.rank) }
    }

    /// `None` on overflow.
    pub fn section(self) -> Option<Section> {
        Section::measure(self.origin, self.dimensions())
    }
}

/// The host memory that an item names. Its layout on the device is the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// From the lowest byte to one past the highest.
    pub extent: Range<u64>,
    pub lattice: Lattice,
}

impl From<Range<u64>> for Section {
    fn from(extent: Range<u64>) -> Section {
        Section { lattice: Lattice::new(extent.end - extent.start, []), extent }
    }
}

impl Section {
    pub fn of(item: &Item) -> Result<(Section, Gaps)> {
        let rank =
            usize::try_from(item.size).ok().filter(|rank| (1..=MOST_DIMENSIONS).contains(rank));
        let rank = rank.ok_or_else(|| {
            item.error(&format!("does not have between 1 and {MOST_DIMENSIONS} dimensions"))
        })?;
        let gaps = Gaps { origin: item.origin(), address: item.begin, rank };
        let dimensions = gaps.dimensions();
        if let Some(bad) = dimensions.iter().find(|dimension| (dimension.count as i64) < 0) {
            let remark = format!("has {} elements in one dimension", bad.count as i64);
            return Err(item.error("has a negative length").remark(remark));
        }
        if dimensions.iter().any(|dimension| dimension.count == 0) {
            let start =
                gaps.origin.wrapping_add(dimensions[0].offset.wrapping_mul(dimensions[0].stride));
            return Ok(((start..start).into(), gaps));
        }
        Ok((gaps.section().ok_or_else(|| item.too_long())?, gaps))
    }

    /// `None` on overflow. An axis that runs downward is walked from its other end.
    fn measure(origin: u64, dimensions: &[Dimension]) -> Option<Section> {
        let (last, outer) = dimensions.split_last()?;
        let run_bytes = last.count.checked_mul(last.stride)?;
        let mut lowest = origin.checked_add(last.offset.checked_mul(last.stride)?)?;
        let mut bytes = run_bytes;
        let mut axes = SmallVec::<[Axis; 4]>::new();
        for &Dimension { offset, count, stride } in outer {
            let stride = stride as i64;
            let reach = stride.checked_mul(count as i64 - 1)?;
            let shift = (offset as i64).checked_mul(stride)?.checked_add(reach.min(0))?;
            lowest = lowest.checked_add_signed(shift)?;
            bytes = bytes.checked_add(reach.unsigned_abs())?;
            let (count, stride) = (if stride == 0 { 1 } else { count }, stride.unsigned_abs());
            axes.push(Axis { count, destination_stride: stride, source_stride: stride });
        }
        let end = lowest.checked_add_signed(i64::try_from(bytes).ok()?)?;
        Some(Section { extent: lowest..end, lattice: Lattice::new(run_bytes, axes) })
    }

    /// Rows that overlap, as in no array, count as their whole span.
    pub fn has_gaps(&self) -> bool {
        let mut inner = self.lattice.run_bytes;
        let is_nested = self.lattice.axes.iter().all(|axis| {
            let clears = axis.source_stride >= inner;
            inner += (axis.count - 1) * axis.source_stride;
            clears
        });
        is_nested && !self.lattice.axes.is_empty() && self.lattice.run_bytes > 0
    }

    /// The first run that ends after the address.
    pub fn run_from(&self, address: u64) -> Option<Range<u64>> {
        if address >= self.extent.end {
            return None;
        }
        let (mut start, mut bytes) = (self.extent.start, self.extent.end - self.extent.start);
        for axis in self.lattice.axes.iter().rev() {
            bytes -= (axis.count - 1) * axis.source_stride;
            // The steps that end at or below the address.
            let passed =
                address.checked_sub(start + bytes).map_or(0, |past| past / axis.source_stride + 1);
            start += passed * axis.source_stride;
        }
        Some(start..start + bytes)
    }

    pub fn try_for_each_run(&self, mut visit: impl FnMut(Range<u64>) -> Result<()>) -> Result<()> {
        self.lattice.try_for_each_run(|_, offset, bytes| {
            let start = self.extent.start + offset;
            visit(start..start + bytes)
        })
    }
}
