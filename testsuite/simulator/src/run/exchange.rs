//! Shuffles, votes and `bar.warp.sync`: instructions at which the lanes of a mask wait for each
//! other. They may come by different paths, and even to different instructions of the same kind.

use smallvec::SmallVec;

use super::warp::{Path, State, Warp};
use crate::GARBAGE;
use crate::code::{Exchange, Op};
use crate::fault::{Kind, Outcome, stop};
use crate::lanes::{Lanes, each, first, low_bits};

fn operand(warp: &Warp<'_>, path: &Path, index: usize, lane: usize) -> u64 {
    warp.frames[path.frame].registers.get(warp.instruction(path).operands[index], lane)
}

fn mask(warp: &Warp<'_>, path: &Path, lane: usize) -> Lanes {
    operand(warp, path, 0, lane) & low_bits(warp.width as u32)
}

/// The live lanes that a path at an exchange names.
pub fn awaited(warp: &Warp<'_>, path: &Path) -> Lanes {
    each(path.lanes).fold(0, |all, lane| all | mask(warp, path, lane)) & warp.live
}

/// Adds a path to those that wait. If it was the last of its masks, does the exchange, wakes the
/// paths and gives their lanes.
pub fn arrive(warp: &mut Warp<'_>, path: Path, kind: Exchange) -> Outcome<Option<Lanes>> {
    if let Some(lane) = each(path.lanes).find(|&lane| mask(warp, &path, lane) >> lane & 1 == 0) {
        let reason =
            format!("gave the mask {:#x}, which leaves out its own lane", mask(warp, &path, lane));
        return stop(Kind::Divergence, lane, reason);
    }
    warp.paths.push(Path { state: State::AtExchange, ..path });
    let (mut met, mut present, mut needed) = (SmallVec::<[Path; 4]>::new(), 0, path.lanes);
    while needed & !present != 0 {
        let is_missed = |other: &&Path| {
            other.state == State::AtExchange && other.lanes & needed & !present != 0
        };
        let Some(&other) = warp.paths.iter().find(is_missed) else { return Ok(None) };
        if !matches!(warp.instruction(&other).op, Op::Exchange(theirs) if theirs == kind) {
            let reason = format!(
                "gave a mask with lane {}, which is at another kind of instruction",
                first(other.lanes)
            );
            return stop(Kind::Divergence, first(path.lanes), reason);
        }
        present |= other.lanes;
        needed |= awaited(warp, &other);
        met.push(other);
    }

    let (mut masks, mut values, mut votes) = ([0; 64], [0; 64], 0);
    for (path, lane) in met.iter().flat_map(|path| each(path.lanes).map(move |lane| (path, lane))) {
        (masks[lane], values[lane]) =
            (mask(warp, path, lane) & warp.live, operand(warp, path, 1, lane));
        votes |= (values[lane] & 1) << lane;
    }
    check_masks(&masks, present)?;
    for path in met.iter().filter(|_| kind != Exchange::Synchronize) {
        let result = warp.instruction(path).results[0];
        for lane in each(path.lanes) {
            let value = if kind == Exchange::Ballot {
                votes & masks[lane]
            } else {
                let source = operand(warp, path, 2, lane) as usize % warp.width;
                if masks[lane] >> source & 1 == 1 { values[source] } else { GARBAGE >> 32 }
            };
            warp.frames[path.frame].registers.set(result, lane, value);
        }
    }
    warp.wake(|path| path.lanes & present != 0);
    Ok(Some(present))
}

/// Every lane of a mask must have given that same mask.
fn check_masks(masks: &[Lanes; 64], mut unchecked: Lanes) -> Outcome {
    while unchecked != 0 {
        let lane = first(unchecked);
        if let Some(other) = each(masks[lane]).find(|&other| masks[other] != masks[lane]) {
            let reason = format!(
                "gave the mask {:#x}, but lane {other} gave {:#x}",
                masks[lane], masks[other]
            );
            return stop(Kind::Divergence, lane, reason);
        }
        unchecked &= !masks[lane];
    }
    Ok(())
}
