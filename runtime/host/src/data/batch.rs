//! The copies of one construct, in one direction, joined into few driver calls.
//!
//! Every copy is cut around attached pointers, so a device address never reaches the host, even
//! for a moment. Pieces that are neighbours on both sides are joined again. Small pieces that are
//! neighbours only on the device, such as the rows of a mapped array of records, are packed into
//! a buffer that moves in one call.

use std::ops::Range;
use std::sync::Arc;

use device::{Address, Direction, Queue, Transfer};
use smallvec::SmallVec;

use super::table::{Lifetime, Mapping, Stamp};
use crate::block::Block;
use crate::section::{Lattice, Section};

const POINTER_BYTES: u64 = size_of::<Address>() as u64;
/// Above this, packing a piece costs more than the call that it saves.
const LARGEST_PACKED: u64 = 16 << 10;
const WIDEST_GAP: u64 = 512;
const MOST_BUFFERED: u64 = 4 << 20;

#[derive(Clone, Copy)]
enum HostSide {
    Memory(u64),
    /// The value of an attached pointer.
    Pointer(Address),
}

#[derive(Clone, Copy)]
struct Piece {
    device: Address,
    bytes: u64,
    host: HostSide,
    /// The start of the allocation, which no copy may leave.
    allocation: Address,
    /// Whether a packed copy may cover the bytes between this piece and the one before.
    may_cover_gap: bool,
}

impl Piece {
    fn end(&self) -> Address {
        self.device + self.bytes
    }

    /// Takes in `next`, if that continues this piece on both sides.
    fn absorb(&mut self, next: &Piece) -> bool {
        let (HostSide::Memory(host), HostSide::Memory(next_host)) = (self.host, next.host) else {
            return false;
        };
        let continues = self.allocation == next.allocation
            && (self.device..=self.end()).contains(&next.device)
            && host + (next.device - self.device) == next_host;
        if continues {
            self.bytes = self.end().max(next.end()) - self.device;
        }
        continues
    }
}

pub struct Batch {
    direction: Direction,
    stamp: Stamp,
    pieces: SmallVec<[Piece; 4]>,
    /// Each with its host and device addresses.
    lattices: Vec<(Lattice, u64, Address)>,
    /// Another thread may unmap the data while it moves.
    blocks: SmallVec<[Arc<Block>; 4]>,
}

impl Batch {
    /// Mappings that `stamp` created hold nothing yet.
    pub fn new(direction: Direction, stamp: Stamp) -> Batch {
        let (pieces, lattices, blocks) = Default::default();
        Batch { direction, stamp, pieces, lattices, blocks }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.lattices.is_empty()
    }

    /// Copies the part of `range` that lies in the mapping, apart from attached pointers.
    pub fn copy(&mut self, mapping: &Mapping, range: &Range<u64>) {
        let Range { mut start, end } = mapping.clip(range);
        if start >= end {
            return;
        }
        for (&pointer, &value) in
            mapping.attached.range(start.saturating_sub(POINTER_BYTES - 1)..end)
        {
            self.push(mapping, start..pointer, HostSide::Memory(start));
            // Writing the value that is there already leaves no gap to stop the packing.
            if self.direction == Direction::ToDevice {
                self.attach(mapping, pointer, value);
            }
            start = pointer + POINTER_BYTES;
        }
        self.push(mapping, start..end, HostSide::Memory(start));
    }

    pub fn attach(&mut self, mapping: &Mapping, pointer: u64, value: Address) {
        self.push(mapping, pointer..pointer + POINTER_BYTES, HostSide::Pointer(value));
    }

    /// The section lies in the mapping, and holds no attached pointer.
    pub fn copy_section(&mut self, mapping: &Mapping, section: &Section) {
        self.keep(mapping);
        let host = section.extent.start;
        self.lattices.push((section.lattice.clone(), host, mapping.translate(host)));
    }

    fn push(&mut self, mapping: &Mapping, range: Range<u64>, host: HostSide) {
        if range.is_empty() {
            return;
        }
        let piece = Piece {
            device: mapping.translate(range.start),
            bytes: range.end - range.start,
            host,
            allocation: self.keep(mapping),
            may_cover_gap: self.direction == Direction::ToHost || mapping.created_by == self.stamp,
        };
        if !self.pieces.last_mut().is_some_and(|last| last.absorb(&piece)) {
            self.pieces.push(piece);
        }
    }

    /// Returns the start of the mapping's allocation.
    fn keep(&mut self, mapping: &Mapping) -> Address {
        let Lifetime::Counted(block) = &mapping.lifetime else { return mapping.device };
        if !self.blocks.iter().rev().take(4).any(|kept| Arc::ptr_eq(kept, block)) {
            self.blocks.push(block.clone());
        }
        block.address
    }

    /// Returns when the data has arrived.
    pub fn run(mut self, queue: &mut dyn Queue) -> device::Result<()> {
        self.pieces.sort_by_key(|piece| piece.device);
        self.pieces.dedup_by(|next, last| last.absorb(next));
        let mut mover = Mover { direction: self.direction, queue, packed: Vec::new(), buffered: 0 };
        let issued = self.issue(&mut mover);
        // Even after a failure, the queue must be done with the buffers before they go.
        let finished = mover.queue.finish();
        issued.and(finished).map(|()| mover.unpack())
    }

    fn issue<'a>(&'a self, mover: &mut Mover<'a, '_>) -> device::Result<()> {
        for (lattice, host, device) in &self.lattices {
            let (destination, source) = mover.ends(*host, *device);
            // SAFETY: the section is in host memory and in a mapping, whose block we hold.
            unsafe { lattice.copy(mover.queue, self.direction, destination, source)? };
        }
        let mut rest = &self.pieces[..];
        while !rest.is_empty() {
            let (count, end) = packable(rest);
            let (group, after) = rest.split_at(count);
            match group {
                [Piece { host: HostSide::Memory(host), device, bytes, .. }] => {
                    mover.transfer(*host, *device, *bytes)?;
                }
                _ => mover.pack(group, end)?,
            }
            rest = after;
        }
        Ok(())
    }
}

/// How many of the first pieces move together, and where they end.
fn packable(pieces: &[Piece]) -> (usize, Address) {
    let first = &pieces[0];
    let (mut count, mut end) = (1, first.end());
    while let Some(next) = pieces.get(count)
        && first.bytes.max(next.bytes) <= LARGEST_PACKED
        && next.allocation == first.allocation
        && next.device <= end + if next.may_cover_gap { WIDEST_GAP } else { 0 }
        && end - first.device < MOST_BUFFERED
    {
        (count, end) = (count + 1, end.max(next.end()));
    }
    (count, end)
}

struct Mover<'a, 'q> {
    direction: Direction,
    queue: &'q mut dyn Queue,
    /// Buffers that the queue may still be using.
    packed: Vec<(&'a [Piece], Vec<u8>)>,
    buffered: u64,
}

impl<'a> Mover<'a, '_> {
    /// The destination and the source.
    fn ends(&self, host: u64, device: Address) -> (u64, u64) {
        if self.direction == Direction::ToDevice { (device, host) } else { (host, device) }
    }

    fn transfer(&mut self, host: u64, device: Address, bytes: u64) -> device::Result<()> {
        let (destination, source) = self.ends(host, device);
        // SAFETY: the host side is an item or one of our buffers, and the device side is in a
        // block that the batch holds. `Batch::run` finishes the queue before either goes.
        unsafe { self.queue.copy(Transfer::contiguous(self.direction, destination, source, bytes)) }
    }

    fn pack(&mut self, group: &'a [Piece], end: Address) -> device::Result<()> {
        if self.buffered >= MOST_BUFFERED {
            self.queue.finish()?;
            self.unpack();
        }
        let start = group[0].device;
        let mut buffer = vec![0; (end - start) as usize];
        if self.direction == Direction::ToDevice {
            for piece in group {
                let slot = &mut buffer[(piece.device - start) as usize..][..piece.bytes as usize];
                match piece.host {
                    // SAFETY: the piece is part of an item in host memory.
                    HostSide::Memory(host) => unsafe {
                        slot.as_mut_ptr().copy_from_nonoverlapping(host as *const u8, slot.len());
                    },
                    HostSide::Pointer(value) => slot.copy_from_slice(&value.to_le_bytes()),
                }
            }
        }
        let host = buffer.as_mut_ptr() as u64;
        self.packed.push((group, buffer));
        self.buffered += end - start;
        self.transfer(host, start, end - start)
    }

    /// Only when the queue has finished.
    fn unpack(&mut self) {
        self.buffered = 0;
        for (group, buffer) in self.packed.drain(..).filter(|_| self.direction == Direction::ToHost)
        {
            for piece in group {
                let HostSide::Memory(host) = piece.host else { continue };
                let slot =
                    &buffer[(piece.device - group[0].device) as usize..][..piece.bytes as usize];
                // SAFETY: the piece is part of an item that the program asked us to write.
                unsafe { (host as *mut u8).copy_from_nonoverlapping(slot.as_ptr(), slot.len()) };
            }
        }
    }
}
