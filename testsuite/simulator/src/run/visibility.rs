//! Makes memory as weakly ordered as the vendors allow: a plain store stays hidden from others
//! until its writer has released it and the reader has acquired after that.
//!
//! Stores go to memory at once, and the bytes that they replace are kept here. A load that has no
//! right to the new bytes gets the old ones, so a missing fence gives a wrong result as it might on
//! hardware. An agent is a block for global memory. Shared memory is watched twice, among warps and
//! among threads, since `bar.warp.sync` orders the second and not the first.
//! Every simplification shows a store sooner, which hardware may do too.

use rustc_hash::FxHashMap;

use crate::lanes::low_bits;

/// Beyond this many words, all become visible.
const MOST_HIDDEN: usize = 1 << 16;

/// The latest stores to one aligned word of 8 bytes, all by one agent.
struct Hidden {
    writer: u64,
    /// How often the writer had released before.
    releases: usize,
    stored_bits: u64,
    old: u64,
}

#[derive(Default)]
struct Agent {
    /// The time of each release that had something to publish.
    releases: Vec<u64>,
    has_stored: bool,
    /// When it last read something that another could have used as a signal.
    observed: u64,
    acquired: u64,
}

#[derive(Default)]
pub struct Visibility {
    words: FxHashMap<u64, Hidden>,
    agents: FxHashMap<u64, Agent>,
    clock: u64,
}

/// The word that holds all of an access, if one does, and the first bit of the access in it.
fn word_of(address: u64, bytes: u64) -> Option<(u64, u32)> {
    (address % 8 + bytes <= 8).then_some((address / 8, address as u32 % 8 * 8))
}

impl Visibility {
    pub fn hides_nothing(&self) -> bool {
        self.words.is_empty()
    }

    pub fn reveal_all(&mut self) {
        self.words.clear();
        self.agents.clear();
    }

    pub fn reveal(&mut self, address: u64, bytes: u64) {
        if !self.hides_nothing() {
            self.words.remove(&(address / 8));
            self.words.remove(&((address + bytes - 1) / 8));
        }
    }

    /// Notes a plain store, and the value that it replaced.
    pub fn hide(&mut self, writer: u64, address: u64, bytes: u64, old: u64) {
        let Some((word, shift)) = word_of(address, bytes) else {
            return self.reveal(address, bytes);
        };
        if self.words.len() == MOST_HIDDEN {
            self.reveal_all();
        }
        let agent = self.agents.entry(writer).or_default();
        agent.has_stored = true;
        let releases = agent.releases.len();
        let fresh = || Hidden { writer, releases, stored_bits: 0, old: 0 };
        let hidden = self.words.entry(word).or_insert_with(fresh);
        if (hidden.writer, hidden.releases) != (writer, releases) {
            *hidden = fresh();
        }
        let bits = low_bits(bytes as u32 * 8) << shift;
        hidden.old |= old << shift & bits & !hidden.stored_bits;
        hidden.stored_bits |= bits;
    }

    /// What a plain load sees, where memory holds `value`.
    pub fn seen(&mut self, reader: u64, address: u64, bytes: u64, value: u64) -> u64 {
        let Some((word, shift)) = word_of(address, bytes) else { return value };
        let Some(hidden) = self.words.get(&word).filter(|it| it.writer != reader) else {
            return value;
        };
        let bits = hidden.stored_bits >> shift & low_bits(bytes as u32 * 8);
        let released = self.agents[&hidden.writer].releases.get(hidden.releases);
        let acquired = self.agents.get(&reader).map_or(0, |agent| agent.acquired);
        if bits == 0 || released.is_some_and(|&time| time <= acquired) {
            return value;
        }
        let stale = value & !bits | hidden.old >> shift & bits;
        // Programs poll a plain flag between fences, and hardware lets that work.
        self.observe(reader);
        stale
    }

    pub fn observe(&mut self, agent: u64) {
        if !self.hides_nothing() {
            self.agents.entry(agent).or_default().observed = self.clock;
        }
    }

    pub fn release(&mut self, agent: u64) {
        if let Some(agent) = self.agents.get_mut(&agent).filter(|agent| agent.has_stored) {
            self.clock += 1;
            agent.releases.push(self.clock);
            agent.has_stored = false;
        }
    }

    pub fn acquire(&mut self, agent: u64) {
        if let Some(agent) = self.agents.get_mut(&agent) {
            agent.acquired = agent.observed;
        }
    }
}
