//! Where the executables and libraries of this process lie.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;

pub struct Segment {
    pub addresses: Range<u64>,
    pub is_read_only: bool,
}

/// How the names of the files begin that make up the vendors' drivers.
const DRIVERS: [&str; 7] = [
    "libcuda.so",
    "libnvidia-",
    "libamdhip64.",
    "libamd_comgr.",
    "libhsa-runtime64.",
    "libhsakmt.",
    "librocprofiler-register.",
];

/// The segments of the object that holds an address, if one does. The part of a writable segment
/// that is protected after relocation is listed again, as read-only.
pub fn segments_around(address: u64) -> Vec<Segment> {
    let mut found = Vec::new();
    visit_holder(address, &mut |_, segments| found.extend(segments));
    found
}

/// Whether the address lies in a GPU's driver.
pub fn is_in_driver(address: u64) -> bool {
    let mut found = false;
    visit_holder(address, &mut |path, _| {
        let name = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        found = DRIVERS.iter().any(|driver| name.starts_with(driver.as_bytes()));
    });
    found
}

/// Gets an object's path and its segments.
type Visitor<'a> = &'a mut dyn FnMut(&CStr, &mut dyn Iterator<Item = Segment>);

fn visit_holder(address: u64, visitor: Visitor<'_>) {
    type Search<'a> = (u64, Visitor<'a>);
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes an object's name and headers, and the data is the search below.
        let (base, path, headers, (wanted, visitor)) = unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (info.dlpi_addr, CStr::from_ptr(info.dlpi_name), headers, &mut *data.cast::<Search>())
        };
        let mapped =
            headers.iter().filter(|it| matches!(it.p_type, libc::PT_LOAD | libc::PT_GNU_RELRO));
        let mut segments = mapped.map(|header| Segment {
            addresses: base + header.p_vaddr..base + header.p_vaddr + header.p_memsz,
            is_read_only: header.p_type == libc::PT_GNU_RELRO || header.p_flags & libc::PF_W == 0,
        });
        let is_holder = segments.clone().any(|segment| segment.addresses.contains(wanted));
        if is_holder {
            visitor(path, &mut segments);
        }
        is_holder.into()
    }
    let mut search: Search = (address, visitor);
    // SAFETY: the data has the type that `visit` expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
}
