//! Variables of which each team has its own: a GPU's shared memory.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, AtomicU64};

/// Holds nothing in particular until a thread of the team writes it.
#[repr(transparent)]
pub struct PerTeam<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: it hands out only raw pointers and atomics, whose users keep their accesses apart.
unsafe impl<T> Sync for PerTeam<T> {}

impl<T> PerTeam<T> {
    pub const fn new() -> PerTeam<T> {
        PerTeam(UnsafeCell::new(MaybeUninit::uninit()))
    }

    pub fn pointer(&self) -> *mut T {
        self.0.get().cast()
    }
}

impl PerTeam<u32> {
    pub fn atomic(&self) -> &AtomicU32 {
        // SAFETY: the word is aligned, and each user stores to it before it first loads.
        unsafe { AtomicU32::from_ptr(self.pointer()) }
    }
}

impl PerTeam<u64> {
    pub fn atomic(&self) -> &AtomicU64 {
        // SAFETY: as for `u32`.
        unsafe { AtomicU64::from_ptr(self.pointer()) }
    }
}

macro_rules! per_team {
    ($($(#[$doc:meta])* static $name:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        #[unsafe(link_section = ".ferry.team")]
        static $name: $crate::team_memory::PerTeam<$ty> = $crate::team_memory::PerTeam::new();
    )*};
}

pub(crate) use per_team;
