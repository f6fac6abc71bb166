//! The map type of one slot in a construct's offloading arrays. The values are LLVM's, apart
//! from those marked as Ferry's, which take bits that LLVM leaves free.

bitflags::bitflags! {
    #[repr(transparent)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MapFlags: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = 0x4;
        const DELETE = 0x8;
        /// The base is the address of a pointer, which is attached to the entry's data.
        const PTR_AND_OBJ = 0x10;
        /// The entry's base, translated, is the kernel's next parameter.
        const TARGET_PARAM = 0x20;
        /// The runtime writes the translated base back into the array of bases.
        const RETURN_PARAM = 0x40;
        /// A copy for this launch alone, which never enters the mapping table.
        const PRIVATE = 0x80;
        /// The base slot holds the parameter's value itself.
        const LITERAL = 0x100;
        const IMPLICIT = 0x200;
        const CLOSE = 0x400;
        const PRESENT = 0x1000;
        /// Counts on the structured reference count, which `delete` leaves alone.
        const HOLD = 0x2000;
        /// Maps nothing: attaches the pointer at the base to the data at the begin pointer, after
        /// the construct's other entries.
        const ATTACH = 0x4000;
        /// Ferry's. The parameter is uninitialised workspace, `size` bytes for each team.
        const PER_TEAM = 1 << 32;
        /// Ferry's. As `PER_TEAM`, for each thread of the launch.
        const PER_THREAD = 1 << 33;
        /// Ferry's. An item that is absent stays so, and keeps its host address.
        const NO_CREATE = 1 << 34;
        /// Ferry's. Memory that the construct allocates for the item is zeroed.
        const ZERO = 1 << 35;
        /// Ferry's, with `ATTACH`. Entry always attaches and counts up; exit counts down, or to
        /// zero with `DELETE`, and then gives the pointer its host value again.
        const COUNTED = 1 << 36;
        /// Ferry's. A device whose own memory is the host's treats all of this launch's items as
        /// `NO_CREATE`.
        const IN_PLACE = 1 << 37;
        /// Ferry's. A pointer just past the end of a mapping does not belong to it.
        const WITHIN = 1 << 38;
        /// Ferry's. The item's storage on the device is the host's own.
        const SELF = 1 << 41;
        /// Ferry's, with `PRESENT`. A size of 0 means an array with no elements, which is present
        /// everywhere, and not a pointer that is to be looked up.
        const MAY_BE_EMPTY = 1 << 42;
        /// Ferry's. The exit of this data region has the items that its entry had, whatever the
        /// mappers would now say.
        const REMEMBER = 1 << 43;
        const NON_CONTIG = 1 << 44;
        /// Ferry's, with `PER_TEAM` or `PER_THREAD`. Only `cpu` needs the workspace.
        const FOR_CPU = 1 << 45;
        /// Ferry's, with `LITERAL`. These describe a flat kernel's nest, of which each launch on a GPU
        /// runs a part. The first slot receives the part's size less one. Each other holds a loop's
        /// count, outermost first, and receives the part's first position in that loop.
        const OF_NEST = 1 << 46;
        /// One more than the index of the parent's entry. Ferry's runtime finds parents by address.
        const MEMBER_OF = 0xffff << 48;
    }
}

impl MapFlags {
    const MEMBER_OF_SHIFT: u32 = 48;

    /// The flags that name the entry at `index` as the parent, if 16 bits can hold it.
    pub fn member_of(index: usize) -> Option<MapFlags> {
        let field = u16::try_from(index + 1).ok()?;
        Some(MapFlags::from_bits_retain(u64::from(field) << Self::MEMBER_OF_SHIFT))
    }

    pub fn parent(self) -> Option<usize> {
        ((self.bits() >> Self::MEMBER_OF_SHIFT) as usize).checked_sub(1)
    }
}

/// Ferry's. The size of an item whose length in bytes does not fit in the slot.
pub const OVERFLOWED_SIZE: i64 = i64::MIN;

/// One dimension of a `NON_CONTIG` section. Step `i` adds `(offset + i) * stride` bytes to the
/// base, and the stride may be negative. The last dimension is `count * stride` contiguous bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub offset: u64,
    pub count: u64,
    pub stride: u64,
}
