//! The numbers that Fortran's library reads through a C descriptor, where no check could see it.

/// The codes of `CFI_type_t` from this one on are for text, pointers and records.
const FIRST_OTHER_TYPE: u8 = 40;

#[repr(C)]
struct Header {
    data: u64,
    element_bytes: u64,
    version: u32,
    rank: u8,
    type_code: u8,
}

#[repr(C)]
struct Dimension {
    lower: i64,
    extent: i64,
    byte_stride: i64,
}

/// The address and the size of each.
///
/// # Safety
/// The address is that of a descriptor, which outlasts the result.
pub unsafe fn numbers(address: u64) -> impl Iterator<Item = (u64, u64)> {
    // SAFETY: the caller vouches for the header, and its dimensions follow it.
    let (header, dimensions) = unsafe {
        let header = address as *const Header;
        let first = header.add(1).cast::<Dimension>();
        (&*header, std::slice::from_raw_parts(first, (*header).rank.into()))
    };
    let count: i64 = dimensions.iter().map(|it| it.extent.max(0)).product();
    let count = if header.type_code < FIRST_OTHER_TYPE { count } else { 0 };
    (0..count).map(move |index| {
        let step = |(address, rest): (u64, i64), it: &Dimension| {
            (address.wrapping_add_signed(rest % it.extent * it.byte_stride), rest / it.extent)
        };
        (dimensions.iter().fold((header.data, index), step).0, header.element_bytes)
    })
}
