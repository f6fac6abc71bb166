//! Finds where a program's own code spins until another thread changes a word:
//!
//! ```c
//! do {
//! #pragma omp atomic read
//!   seen = flag;
//! } while (!seen);
//! ```

use std::collections::VecDeque;

use llvm_sys::LLVMOpcode;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Value};

/// The device runtime sleeps in each loop of its own, and those already suit lanes in lockstep.
const SLEEP: &str = "llvm.amdgcn.s.sleep";

/// Whether the access is on a way round a loop that only its own result can end.
pub(super) fn is_poll(access: Value) -> bool {
    let observes = match access.opcode() {
        Some(LLVMOpcode::LLVMLoad) => access.is_atomic() || access.is_volatile(),
        Some(LLVMOpcode::LLVMAtomicRMW) => true,
        // One that expects what it has last seen is an update, which some lane finishes each time.
        Some(LLVMOpcode::LLVMAtomicCmpXchg) => access.operand(1).is_constant(),
        _ => false,
    };
    if !observes || access.users().is_empty() {
        return false;
    }
    let round = shortest_round(access.block());
    let (mut decided, mut pending) = (FxHashSet::default(), vec![access]);
    while let Some(value) = pending.pop() {
        let is_followed = |user: &Value| round.contains(&user.block()) && !user.is_atomic();
        pending.extend(
            value.users().into_iter().filter(is_followed).filter(|&user| decided.insert(user)),
        );
    }
    let mut choices = round
        .iter()
        .map(|block| block.terminator())
        .filter(|it| it.successors().len() > 1)
        .peekable();
    let sleeps =
        |block: &Block| block.instructions().any(|it| it.is_call() && it.callee().name() == SLEEP);
    choices.peek().is_some()
        && choices.all(|choice| decided.contains(&choice))
        && !round.iter().any(sleeps)
}

/// The blocks of a shortest way from a block back to itself, or none.
fn shortest_round(start: Block) -> Vec<Block> {
    let mut came_from = FxHashMap::from_iter([(start, None)]);
    let mut pending = VecDeque::from([start]);
    while let Some(block) = pending.pop_front() {
        for next in block.terminator().successors() {
            if next == start {
                return std::iter::successors(Some(block), |step| came_from[step]).collect();
            }
            came_from.entry(next).or_insert_with(|| {
                pending.push_back(next);
                Some(block)
            });
        }
    }
    Vec::new()
}
