//! Shares a launch's teams in the way that suits the time that its kernel took before.
//!
//! Handing work to another core costs microseconds, and so does each move of data between the cores'
//! caches. Which core runs a team never changes a result.

use std::cell::Cell;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::workers::{self, Helping};

/// One core's time for all the teams, below which others would not make up for the cost of their help.
const BRIEF: Duration = Duration::from_micros(12);
/// Below this, it pays more to keep each team where its data is than to even out the cores' shares.
const SHORT: Duration = Duration::from_micros(200);

const REMEMBERED: usize = 251;

thread_local! {
    /// A kernel and its time, at a place that follows from the kernel.
    static TIMES: [Cell<(usize, Duration)>; REMEMBERED] =
        const { [const { Cell::new((0, Duration::ZERO)) }; REMEMBERED] };
}

pub type Teams<'a> = &'a mut dyn Iterator<Item = u32>;

/// Calls `work` on up to `cores` threads, which between them get each of `0..teams` once. `kernel`
/// is any number that tells it from others.
pub fn share(kernel: usize, teams: u32, cores: u32, work: &(dyn Fn(Teams<'_>) + Sync)) {
    // A program may count on so few teams running at one time.
    if teams <= cores || cores == 1 {
        return workers::share(teams, cores, Helping::Always, &|mut claims| work(&mut claims));
    }
    let (known, time) = TIMES.with(|times| times[kernel % REMEMBERED].get());
    let expected = (known == kernel).then_some(time);
    let Some(time) = run(expected.unwrap_or(SHORT), teams, cores, work) else { return };
    // A kernel may serve long and short loops in turns, and to mistake a long one costs more.
    let time = time.max(expected.unwrap_or_default() / 2);
    TIMES.with(|times| times[kernel % REMEMBERED].set((kernel, time)));
}

/// Returns about the time that one core would have taken, unless others did all the work.
fn run(
    expected: Duration,
    teams: u32,
    cores: u32,
    work: &(dyn Fn(Teams<'_>) + Sync),
) -> Option<Duration> {
    let (start, mut done) = (Instant::now(), 0_u32);
    if expected < BRIEF {
        work(&mut std::iter::from_fn(|| {
            // A look at the clock costs as much as a small team.
            let is_late = done.is_power_of_two() && start.elapsed() > BRIEF;
            let team = (done < teams && !is_late).then_some(done)?;
            done += 1;
            Some(team)
        }));
        if done == teams {
            return Some(start.elapsed());
        }
    }
    let is_short = (BRIEF..SHORT).contains(&expected);
    let helping = if is_short { Helping::Absentees } else { Helping::Always };
    let own_time = OnceLock::new();
    workers::share(teams - done, cores, helping, &|claims| {
        let (is_caller, start, mut count) = (claims.are_callers(), Instant::now(), 0);
        work(&mut claims.map(|team| done + team).inspect(|_| count += 1));
        if is_caller && count > 0 {
            _ = own_time.set(start.elapsed() * teams / count);
        }
    });
    own_time.into_inner()
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    #[test]
    fn each_team_runs_once_whatever_was_expected() {
        for expected in [Duration::ZERO, BRIEF, SHORT] {
            for (teams, cores, pause) in [(3, 2, Duration::ZERO), (16, 2, BRIEF), (37, 5, BRIEF)] {
                let seen = Mutex::new(Vec::new());
                run(expected, teams, cores, &|own| {
                    for team in own {
                        std::thread::sleep(pause);
                        seen.lock().push(team);
                    }
                });
                let mut seen = seen.into_inner();
                seen.sort();
                assert_eq!(seen, Vec::from_iter(0..teams));
            }
        }
    }
}
