//! Places the members of a struct or union as the x86-64 System V ABI and GCC do.

/// What the layout needs to know about a member.
#[derive(Clone, Copy, Debug)]
pub struct MemberShape {
    pub size: u64,
    /// The alignment of the member's type.
    pub natural_align: u32,
    /// The alignment that the member's own declaration asks for.
    pub requested_align: Option<u32>,
    pub is_packed: bool,
    pub is_named: bool,
    /// In bits, for a bit-field.
    pub width: Option<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub offset: u64,
    pub bits: Option<hir::BitField>,
    /// The alignment that the member is sure to have.
    pub align: u32,
}

/// A record that is being laid out. Positions are in bits.
#[derive(Debug)]
pub struct Layout {
    is_union: bool,
    /// The limit that `#pragma pack` puts on alignments.
    pack: Option<u32>,
    end: u128,
    align: u32,
}

impl Layout {
    pub fn new(is_union: bool, pack: Option<u32>) -> Layout {
        Layout { is_union, pack, end: 0, align: 1 }
    }

    pub fn place(&mut self, member: MemberShape) -> Placement {
        let from = if self.is_union { 0 } else { self.end };
        let own = if member.is_packed { 1 } else { member.natural_align };
        let align = self.limit(own.max(member.requested_align.unwrap_or(1)));
        let (start, length) = match member.width {
            None => (round_up(from, align), u128::from(member.size) * 8),
            // Packing never affects a field of no width.
            Some(0) => (round_up(from, member.natural_align), 0),
            Some(width) => (self.bit_field_start(from, width, &member), u128::from(width)),
        };
        self.end = self.end.max(start + length);
        if member.is_named || member.width.is_none() {
            self.align = self.align.max(align);
        }
        let bits = member.width.map(|width| hir::BitField { start: (start % 8) as u8, width });
        Placement { offset: (start / 8) as u64, bits, align }
    }

    /// Unless it is packed, a bit-field lies within one aligned object of its type.
    fn bit_field_start(&self, from: u128, width: u8, member: &MemberShape) -> u128 {
        let from = member.requested_align.map_or(from, |align| round_up(from, self.limit(align)));
        let unit = u128::from(member.natural_align) * 8;
        let straddles = from % unit + u128::from(width) > u128::from(member.size) * 8;
        if straddles && !member.is_packed && self.pack.is_none() {
            round_up(from, member.natural_align)
        } else {
            from
        }
    }

    fn limit(&self, align: u32) -> u32 {
        self.pack.map_or(align, |pack| align.min(pack))
    }

    /// The record's size in bytes, and its alignment.
    pub fn finish(self, requested_align: Option<u32>) -> (u128, u32) {
        let align = self.align.max(requested_align.unwrap_or(1));
        (round_up(self.end, align) / 8, align)
    }
}

fn round_up(bits: u128, align: u32) -> u128 {
    bits.next_multiple_of(u128::from(align) * 8)
}
