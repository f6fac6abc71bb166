//! What one access of a warp costs: sectors of global memory, passes over the banks of shared
//! memory, and bytes of the stack.

use smallvec::SmallVec;

use super::spaces::Spot;
use crate::code::Space;
use crate::counts::Counts;

const SECTOR_BYTES: u64 = 32;
const BANK_BYTES: u64 = 4;
const BANKS: usize = 32;

/// Numbers that mostly come in rising order.
#[derive(Default)]
struct Distinct {
    found: SmallVec<[u64; 64]>,
    highest: u64,
}

impl Distinct {
    #[inline(always)]
    fn add(&mut self, spot: &Spot, unit: u64) {
        for number in spot.address / unit..(spot.address + spot.bytes - 1) / unit + 1 {
            if number > self.highest || !self.found.iter().rev().any(|&found| found == number) {
                self.found.push(number);
                self.highest = self.highest.max(number);
            }
        }
    }
}

#[derive(Default)]
pub struct Traffic {
    sectors: Distinct,
    shared_words: Distinct,
    local_bytes: u64,
}

impl Traffic {
    #[inline(always)]
    pub fn add(&mut self, spot: &Spot) {
        match spot.space {
            Space::Global => self.sectors.add(spot, SECTOR_BYTES),
            Space::Shared => self.shared_words.add(spot, BANK_BYTES),
            Space::Local => self.local_bytes += spot.bytes,
            Space::Generic | Space::Parameter => {}
        }
    }

    pub fn count(&self, counts: &mut Counts, is_store: bool) {
        let sectors = self.sectors.found.len() as u64;
        counts.sectors += sectors;
        counts.store_sectors += if is_store { sectors } else { 0 };
        counts.local_bytes += self.local_bytes;
        let words = &self.shared_words.found;
        if words.len() > 1 {
            let mut in_bank = [0; BANKS];
            words.iter().for_each(|&word| in_bank[word as usize % BANKS] += 1);
            let passes = in_bank.into_iter().max().unwrap_or(0);
            counts.bank_conflicts += passes - words.len().div_ceil(BANKS) as u64;
        }
    }
}
