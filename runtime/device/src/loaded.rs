//! Where the executables and libraries of this process lie.

use std::ffi::{c_int, c_void};
use std::ops::Range;

pub struct Segment {
    pub addresses: Range<u64>,
    pub is_read_only: bool,
}

/// The segments of the object that holds an address, if one does. The part of a writable segment
/// that is protected after relocation is listed again, as read-only.
pub fn segments_around(address: u64) -> Vec<Segment> {
    type Search = (u64, Vec<Segment>);
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes an object's headers, and the data is the search below.
        let (base, headers, (wanted, found)) = unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (info.dlpi_addr, headers, &mut *data.cast::<Search>())
        };
        let mapped =
            headers.iter().filter(|it| matches!(it.p_type, libc::PT_LOAD | libc::PT_GNU_RELRO));
        let segments = Vec::from_iter(mapped.map(|header| Segment {
            addresses: base + header.p_vaddr..base + header.p_vaddr + header.p_memsz,
            is_read_only: header.p_type == libc::PT_GNU_RELRO || header.p_flags & libc::PF_W == 0,
        }));
        if segments.iter().any(|segment| segment.addresses.contains(wanted)) {
            *found = segments;
        }
        (!found.is_empty()).into()
    }
    let mut search: Search = (address, Vec::new());
    // SAFETY: the data has the type that `visit` expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}
