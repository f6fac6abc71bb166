//! Finds the bytes behind an address in any state space, or says what is wrong with it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use rustc_hash::FxHashMap;

use super::constancy::Constancy;
use super::stack::Stacks;
use super::visibility::Visibility;
use crate::GARBAGE;
use crate::code::Space;
use crate::code::window::{self, space_of};
use crate::fault::{Kind, Outcome, stop};
use crate::lanes::low_bits;
use crate::memory::{Allocation, Memory, Residence};

const WORD_BYTES: u64 = 4;
const HOST_ADDRESSES: Range<u64> = 1 << 16..1 << 47;

/// A run of bytes that the machine keeps alive while an instruction uses it.
#[derive(Clone, Copy)]
pub struct Region {
    start: u64,
    bytes: u64,
    pointer: *mut u8,
    disguise: u64,
    is_pinned: bool,
}

impl Region {
    const EMPTY: Region =
        Region { start: 0, bytes: 0, pointer: std::ptr::null_mut(), disguise: 0, is_pinned: false };

    fn over(start: u64, bytes: u64, memory: &mut [u8]) -> Region {
        assert!(bytes.next_multiple_of(WORD_BYTES) <= memory.len() as u64);
        Region { start, bytes, pointer: memory.as_mut_ptr(), ..Region::EMPTY }
    }

    /// An allocation's memory is whole pages.
    fn of(allocation: &Allocation) -> Region {
        Region {
            start: allocation.start,
            bytes: allocation.bytes,
            pointer: allocation.pointer(),
            disguise: allocation.disguise(),
            is_pinned: allocation.residence == Residence::Pinned,
        }
    }

    fn holds(&self, address: u64, bytes: u64) -> bool {
        self.spot(Space::Global, address, bytes).is_some()
    }

    #[inline(always)]
    fn spot(&self, space: Space, address: u64, bytes: u64) -> Option<Spot> {
        let offset = address.wrapping_sub(self.start);
        let Region { disguise, is_pinned, .. } = *self;
        let pointer = self.pointer.wrapping_add(offset as usize);
        (offset < self.bytes && fits(offset, bytes, self.bytes)).then_some(Spot {
            space,
            address,
            is_pinned,
            bytes,
            pointer,
            disguise,
        })
    }
}

/// Compilers make an atomic update of a byte from one of the aligned word around it, so that word
/// may reach past the end. Every region's memory is a whole number of words for this.
#[inline(always)]
fn fits(offset: u64, bytes: u64, length: u64) -> bool {
    bytes <= length - offset || bytes == WORD_BYTES && offset.is_multiple_of(WORD_BYTES)
}

/// Some bytes that an access has been found to lie in.
#[derive(Clone, Copy)]
pub struct Spot {
    /// Never `Generic`.
    pub space: Space,
    pub address: u64,
    pub is_pinned: bool,
    pub bytes: u64,
    pointer: *mut u8,
    disguise: u64,
}

impl Spot {
    /// A part of at most 8 bytes, which `read`, `write` and `update` need.
    #[inline(always)]
    pub fn part(self, offset: u64, bytes: u64) -> Spot {
        assert!(bytes <= 8 && offset + bytes <= self.bytes);
        let pointer = self.pointer.wrapping_add(offset as usize);
        Spot { address: self.address + offset, bytes, pointer, ..self }
    }

    #[inline(always)]
    pub fn read(self) -> u64 {
        let mut word = [0; 8];
        // SAFETY: a spot lies in a live region, and no more than the word's size is copied.
        unsafe {
            match self.bytes {
                8 => word = self.pointer.cast::<[u8; 8]>().read(),
                4 => self.pointer.copy_to_nonoverlapping(word.as_mut_ptr(), 4),
                bytes => {
                    self.pointer.copy_to_nonoverlapping(word.as_mut_ptr(), bytes.min(8) as usize)
                }
            }
        }
        (u64::from_le_bytes(word) ^ self.disguise) & low_bits(self.bytes as u32 * 8)
    }

    #[inline(always)]
    pub fn write(self, value: u64) {
        let word = (value ^ self.disguise).to_le_bytes();
        // SAFETY: as in `read`.
        unsafe {
            match self.bytes {
                8 => self.pointer.cast::<[u8; 8]>().write(word),
                4 => self.pointer.copy_from_nonoverlapping(word.as_ptr(), 4),
                bytes => {
                    self.pointer.copy_from_nonoverlapping(word.as_ptr(), bytes.min(8) as usize)
                }
            }
        }
    }

    /// Gives the old value and the new. Only the host runs beside a kernel, so only its memory
    /// needs a real atomic.
    pub fn update(self, change: impl Fn(u64) -> u64) -> (u64, u64) {
        macro_rules! atomically {
            ($atomic:ty) => {{
                // SAFETY: the spot is live, has the atomic's size, and has been found aligned.
                let cell = unsafe { <$atomic>::from_ptr(self.pointer.cast()) };
                cell.update(SeqCst, SeqCst, |old| change(old.into()) as _).into()
            }};
        }
        let is_contended = self.is_pinned && self.address.is_multiple_of(self.bytes);
        let old = match self.bytes {
            1 if is_contended => atomically!(AtomicU8),
            2 if is_contended => atomically!(AtomicU16),
            4 if is_contended => atomically!(AtomicU32),
            8 if is_contended => atomically!(AtomicU64),
            _ => {
                let old = self.read();
                self.write(change(old));
                old
            }
        };
        (old, change(old) & low_bits(self.bytes as u32 * 8))
    }
}

/// What all the blocks of a launch can reach.
pub struct GlobalMemory<'a> {
    memory: &'a Memory,
    gpu: usize,
    /// The allocations that the launch has used, by address. Holding them keeps them alive.
    known: Vec<Arc<Allocation>>,
    latest: Region,
    parameters: Vec<u8>,
    pub among_blocks: Visibility,
    /// The block that has made atomic accesses of its own scope at each address.
    pub claims: FxHashMap<u64, u64>,
    pub constancy: Constancy,
}

impl<'a> GlobalMemory<'a> {
    pub fn new(memory: &'a Memory, gpu: usize, mut parameters: Vec<u8>) -> GlobalMemory<'a> {
        parameters.resize(parameters.len().next_multiple_of(WORD_BYTES as usize), GARBAGE as u8);
        let (known, among_blocks, claims, constancy) = Default::default();
        GlobalMemory {
            memory,
            gpu,
            known,
            latest: Region::EMPTY,
            parameters,
            among_blocks,
            claims,
            constancy,
        }
    }

    fn find(&mut self, lane: usize, address: u64, bytes: u64) -> Outcome<Spot> {
        let is_pageable = HOST_ADDRESSES.contains(&address)
            && !Memory::is_device_address(address)
            && space_of(address).0 == Space::Global;
        if self.memory.is_unified() && is_pageable {
            return Ok(Spot {
                space: Space::Global,
                address,
                is_pinned: true,
                bytes,
                pointer: address as *mut u8,
                disguise: 0,
            });
        }
        let mut after = self.known.partition_point(|known| known.start <= address);
        if after == 0 || !Region::of(&self.known[after - 1]).holds(address, bytes) {
            let found = self.look_up(address, bytes);
            let allocation = found.or_else(|(kind, reason)| {
                stop(kind, lane, format!("used {bytes} bytes at {address:#x}, {reason}"))
            })?;
            self.known.insert(after, allocation);
            after += 1;
        }
        self.latest = Region::of(&self.known[after - 1]);
        Ok(self.latest.spot(Space::Global, address, bytes).expect("the allocation holds it"))
    }

    fn look_up(&self, address: u64, bytes: u64) -> Result<Arc<Allocation>, (Kind, String)> {
        const NEAR: u64 = 4096;
        let reason = match (self.memory.nearest(address), space_of(address).0) {
            (_, space @ (Space::Shared | Space::Local | Space::Parameter)) => {
                return Err((
                    Kind::StateSpace,
                    format!("which is in the state space {space:?}, as global memory"),
                ));
            }
            (Some(found), _) if Region::of(&found).holds(address, bytes) => match found.residence {
                Residence::Gpu(gpu) if gpu != self.gpu => "which is another GPU's memory".into(),
                _ => return Ok(found),
            },
            (Some(found), _) if address - found.start < found.bytes + NEAR => {
                format!(
                    "out of bounds: offset {} of an allocation of {} bytes",
                    address - found.start,
                    found.bytes
                )
            }
            _ if Memory::is_device_address(address) => "out of bounds, or in freed memory".into(),
            _ if address < HOST_ADDRESSES.start => {
                "through a null pointer, or one of another state space".into()
            }
            _ if address < HOST_ADDRESSES.end => "through a host pointer".into(),
            _ => "through a wild pointer".to_owned(),
        };
        Err((Kind::Address, reason))
    }
}

/// One block's shared memory. A variable is made when it is first used.
pub struct SharedMemory<'a> {
    layout: &'a [Range<u64>],
    variables: Vec<(Range<u64>, Box<[u8]>)>,
    pub among_warps: Visibility,
    pub among_threads: Visibility,
}

impl<'a> SharedMemory<'a> {
    pub fn new(layout: &'a [Range<u64>]) -> SharedMemory<'a> {
        let (variables, among_warps, among_threads) = Default::default();
        SharedMemory { layout, variables, among_warps, among_threads }
    }

    pub fn visibilities(&mut self) -> [&mut Visibility; 2] {
        [&mut self.among_warps, &mut self.among_threads]
    }

    fn find(&mut self, address: u64, bytes: u64) -> Option<Spot> {
        let spot = |(range, memory): &mut (Range<u64>, Box<[u8]>)| {
            Region::over(range.start, range.end - range.start, memory).spot(
                Space::Shared,
                address,
                bytes,
            )
        };
        self.variables.iter_mut().find_map(spot).or_else(|| {
            let range = self.layout.iter().find(|range| range.contains(&address))?;
            spot(
                self.variables.push_mut((
                    range.clone(),
                    vec![
                        GARBAGE as u8;
                        (range.end - range.start).next_multiple_of(WORD_BYTES) as usize
                    ]
                    .into(),
                )),
            )
        })
    }
}

/// All the memory that one warp can reach.
pub struct Spaces<'w, 'a> {
    pub global: &'w mut GlobalMemory<'a>,
    pub shared: &'w mut SharedMemory<'a>,
    pub stacks: &'w mut Stacks,
    /// The place of the warp's lane 0 in the block.
    pub first_thread: usize,
}

impl Spaces<'_, '_> {
    #[inline(always)]
    pub fn locate(&mut self, lane: usize, space: Space, address: u64, bytes: u64) -> Outcome<Spot> {
        if matches!(space, Space::Global | Space::Generic)
            && let Some(spot) = self.global.latest.spot(Space::Global, address, bytes)
        {
            return Ok(spot);
        }
        let (space, address) = match (space, space_of(address)) {
            (Space::Generic, (Space::Local, offset)) => {
                let own = (self.first_thread + lane) as u64 * window::THREAD_BYTES;
                (Space::Local, offset.wrapping_sub(own))
            }
            (Space::Generic, named) => named,
            _ => (space, address),
        };
        let spot = match space {
            Space::Global | Space::Generic => return self.global.find(lane, address, bytes),
            Space::Shared => self.shared.find(address, bytes),
            Space::Parameter => {
                Region::over(0, self.global.parameters.len() as u64, &mut self.global.parameters)
                    .spot(space, address, bytes)
            }
            Space::Local => (self.stacks.locate(lane, address, bytes)).map(|pointer| Spot {
                space,
                address,
                is_pinned: false,
                bytes,
                pointer,
                disguise: 0,
            }),
        };
        spot.map_or_else(|| outside(lane, space, address, bytes), Ok)
    }
}

#[cold]
fn outside(lane: usize, space: Space, address: u64, bytes: u64) -> Outcome<Spot> {
    let is_small = (address as i64).unsigned_abs() < window::BYTES;
    let (kind, reason) = match space {
        _ if !is_small => (Kind::StateSpace, "which belongs to another state space"),
        Space::Local if address >= window::THREAD_BYTES => {
            (Kind::Address, "which is on another thread's stack")
        }
        _ => (Kind::Address, "out of bounds"),
    };
    stop(
        kind,
        lane,
        format!("used {bytes} bytes at {address:#x} of the state space {space:?}, {reason}"),
    )
}
