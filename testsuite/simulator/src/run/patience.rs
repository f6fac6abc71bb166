//! Tells a warp that works from one that waits, and one that waits from one that is stuck.
//!
//! A warp is stuck when it is back in the very same state and nobody has changed any memory since.
//! That is a proof, so a long computation is never taken for a deadlock.

use super::access::Effects;
use super::turn::Pause;
use super::warp::Warp;

/// Turns without a change, after which a warp makes way for others.
const PATIENT_TURNS: u32 = 4;
/// Fingerprints are dear, so they are compared only for this long after each doubling of the wait.
const WATCHED_TURNS: u32 = 128;
const FIRST_WATCH: u32 = 16;
/// Lanes that wait at a join go on at the latest after this many polls of the others.
const MOST_POLLS: u32 = 1024;

pub enum Verdict {
    Works,
    Waits,
    Stuck,
}

#[derive(Clone, Default)]
pub struct Patience {
    /// Its own turns in a row that changed nothing.
    fruitless: u32,
    polls: u32,
    /// The launch's count of changes when it last ran, and its turns since that count moved.
    changes: u64,
    idle: u32,
    fingerprint: Option<u64>,
    /// It waits for something that the host may yet change.
    pub watches_host: bool,
}

impl Patience {
    /// After a turn in which the warp neither blocked nor ended.
    pub fn judge(
        &mut self,
        warp: &mut Warp<'_>,
        is_lockstep: bool,
        pause: Pause,
        effects: &Effects,
        changes: u64,
    ) -> Verdict {
        if changes != self.changes {
            (self.changes, self.idle, self.fingerprint, self.watches_host) =
                (changes, 0, None, false);
        }
        self.watches_host |= effects.has_read_pinned;
        self.fruitless = if effects.has_changed { 0 } else { self.fruitless.saturating_add(1) };
        self.polls = self.polls.wrapping_add(u32::from(pause == Pause::Polled));
        let is_stuck = self.has_come_round(warp);
        let is_held_up =
            pause == Pause::Polled && (self.fruitless > 1 || self.polls.is_multiple_of(MOST_POLLS));
        if !is_lockstep && (is_held_up || is_stuck) && warp.break_joins() {
            self.fruitless = 0;
            Verdict::Works
        } else if is_stuck {
            Verdict::Stuck
        } else if self.fruitless > PATIENT_TURNS * warp.paths.len() as u32 {
            Verdict::Waits
        } else {
            Verdict::Works
        }
    }

    fn has_come_round(&mut self, warp: &Warp<'_>) -> bool {
        self.idle = self.idle.wrapping_add(1);
        if self.idle < FIRST_WATCH || self.idle - (1 << self.idle.ilog2()) >= WATCHED_TURNS {
            return false;
        }
        let now = Some(warp.fingerprint());
        let is_same = now == self.fingerprint;
        if self.idle.is_power_of_two() {
            self.fingerprint = now;
        }
        is_same
    }
}
