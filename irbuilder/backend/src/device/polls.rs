//! Finds where a program's own code spins until another thread changes a word:
//!
//! ```c
//! do {
//! #pragma omp atomic read
//!   seen = flag;
//! } while (!seen);
//! ```

use llvm_sys::LLVMOpcode;
use rustc_hash::FxHashSet;

use super::search::shortest_way;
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
    let (start, successors) = (access.block(), |block: Block| block.terminator().successors());
    let round = shortest_way([start], successors, |block| successors(block).contains(&start));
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
