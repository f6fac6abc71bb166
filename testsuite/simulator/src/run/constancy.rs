//! `ld.global.nc` reads through a cache that stores do not update, so no byte that it reads may be
//! written during the launch, before or after.

use rustc_hash::FxHashMap;

const LINE_BYTES: u64 = u64::BITS as u64;
const PAGE_LINES: usize = 64;

#[derive(Clone, Copy)]
pub enum Use {
    Written,
    TakenAsConstant,
}

/// For each [`Use`], a bit for each byte.
type Line = [u64; 2];

#[derive(Default)]
pub struct Constancy {
    pages: FxHashMap<u64, Box<[Line; PAGE_LINES]>>,
}

impl Constancy {
    /// Notes the use of some aligned bytes of one line. Returns whether none has had the other use.
    #[inline]
    pub fn admits(&mut self, used: Use, address: u64, bytes: u64) -> bool {
        let line = address / LINE_BYTES;
        let page = self.pages.entry(line / PAGE_LINES as u64);
        let line =
            &mut page.or_insert_with(|| Box::new([[0; 2]; PAGE_LINES]))[line as usize % PAGE_LINES];
        let bits = (u64::MAX >> (LINE_BYTES - bytes)) << (address % LINE_BYTES);
        line[used as usize] |= bits;
        line[1 - used as usize] & bits == 0
    }
}
