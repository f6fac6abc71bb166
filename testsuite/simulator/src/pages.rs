//! Zeroed pages of the host's, which cost nothing until they are touched.

pub struct Pages {
    start: usize,
    bytes: usize,
}

impl Pages {
    /// At `address`, if one is given. `None` if there is no room.
    pub fn new(bytes: u64, address: Option<u64>) -> Option<Pages> {
        let (bytes, wanted) = (bytes.max(1) as usize, address.unwrap_or(0) as *mut libc::c_void);
        let placement = if address.is_some() { libc::MAP_FIXED_NOREPLACE } else { 0 };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: with these flags, no mapping that exists is replaced.
        let start =
            unsafe { libc::mmap(wanted, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        let pages = (start != libc::MAP_FAILED).then(|| Pages { start: start as usize, bytes });
        pages.filter(|_| address.is_none() || start == wanted)
    }

    pub fn pointer(&self) -> *mut u8 {
        self.start as *mut u8
    }

    pub fn fill(&mut self, byte: u8) {
        // SAFETY: the pages are mapped, and nothing else uses them.
        unsafe { self.pointer().write_bytes(byte, self.bytes) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `new` mapped exactly this, and its users are gone.
        unsafe { libc::munmap(self.pointer().cast(), self.bytes) };
    }
}
