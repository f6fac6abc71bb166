//! Estimates the memory traffic of a nest, for each choice of the loop whose neighbouring iterations
//! go to neighbouring threads. The estimate only ranks choices, and no result depends on it.
//!
//! The unit is a sector of 32 bytes. Threads that touch neighbouring elements share one, and a
//! thread whose element is far from its neighbour's fetches one for itself.

use hir::DescriptorWord;

use crate::algebra::{Atom, Polynomial};
use crate::model::{Access, LoopId, Model};
use crate::storage::Class;

const SECTOR_BYTES: f64 = 32.0;
const WARP: f64 = 32.0;
/// Stands for a number of iterations that only the run knows.
const USUAL_COUNT: f64 = 256.0;

pub fn count(model: &Model, looping: LoopId) -> f64 {
    model.count(looping).map_or(USUAL_COUNT, |it| (it as f64).min(4.0 * USUAL_COUNT))
}

/// How often a loop's body runs.
pub fn runs(model: &Model, looping: LoopId) -> f64 {
    model.outwards(looping).map(|it| count(model, it)).product()
}

/// The sectors that the loop `scope` moves, if `lanes` has the threads, or none does.
pub fn sectors(model: &Model, scope: LoopId, lanes: Option<LoopId>) -> f64 {
    let is_memory = |it: &&Access| {
        it.scalar.is_none() && it.class != Class::Descriptor && it.location.home.is_none()
    };
    let each = model.shared(scope).filter(is_memory).map(|access| {
        // What stays in one place throughout a loop is kept in a register.
        let address = access.location.address();
        let Some(moves_in) = model.atoms.home(&address) else { return 0.0 };
        let lanes = lanes.filter(|&it| model.is_within(Some(moves_in), it));
        let stride = lanes.and_then(|it| stride(model, &address, it, access.bytes as f64));
        runs(model, moves_in)
            * stride.map_or(1.0, |it| (it.abs() / SECTOR_BYTES).clamp(1.0 / WARP, 1.0))
    });
    each.sum()
}

/// By how much a value moves from one iteration to the next, unless that is large or unknown.
fn stride(model: &Model, value: &Polynomial, looping: LoopId, element: f64) -> Option<f64> {
    let mut sum = 0.0;
    for (monomial, coefficient) in value.terms() {
        let mut moving = Vec::new();
        for &atom in monomial {
            moving.extend(Some((atom, pace(model, atom, looping)?)).filter(|it| it.1 != 0.0));
        }
        let [(atom, pace)] = moving[..] else {
            if moving.is_empty() { continue } else { return None }
        };
        // The first dimension of an assumed-shape array is nearly always contiguous.
        let factor = match Vec::from_iter(monomial.iter().filter(|&&it| it != atom))[..] {
            [] => 1.0,
            [&other] if model.atoms[other].word == Some(DescriptorWord::ByteStride(0)) => element,
            _ => return None,
        };
        sum += coefficient as f64 * pace * factor;
    }
    Some(sum)
}

fn pace(model: &Model, atom: Atom, looping: LoopId) -> Option<f64> {
    let meaning = &model.atoms[atom];
    let of = |value: &Polynomial| stride(model, value, looping, 1.0);
    match (&meaning.start, &meaning.operands, &meaning.span) {
        _ if !model.is_within(meaning.home, looping) => Some(0.0),
        (Some(_), ..) if meaning.home == Some(looping) => {
            model.loops[looping].step.map(|it| it as f64)
        }
        (Some(start), ..) => of(start),
        // A quotient or a clamped subscript moves no faster than its operand, and a load anywhere.
        (_, Some(operands), _) => {
            let paces = operands.iter().map(of).collect::<Option<Vec<f64>>>()?;
            let fastest = paces.into_iter().fold(0.0, |a, b| b.abs().max(a));
            (fastest == 0.0 || operands.len() > 1).then_some(fastest)
        }
        (_, None, Some([least, _])) if model.atoms.home(least).is_some() => of(least),
        _ => None,
    }
}
