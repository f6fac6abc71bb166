//! Lets the lanes of an AMD wavefront wait for each other's locks.
//!
//! Lanes that leave a loop wait for those that are still in it. So a lane that won a lock would
//! never get to release it while its neighbours spin. Here each attempt starts from a hub, which
//! lies past the code that the lock guards, and the loop is the one around the hub:
//!
//! ```text
//! before:  while (!try(lock)) {}  guarded;  unset(lock);  rest
//! after:   while (some lane is at the attempt) { if (try(lock)) { guarded; unset(lock); } }  rest
//! ```
//!
//! To one lane, the way to the hub and back changes nothing. The hub is as far on as the next
//! barrier or shuffle allows, since the lanes must reach those together.

use std::collections::VecDeque;

use inkwell::module::Module;
use llvm_sys::LLVMOpcode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Link, TIDY, graph, kernels};
use crate::ir::{Block, Builder, ModuleExt, Place, Value};
use crate::{Result, Target};

/// The runtime calls this before each attempt on a program's lock.
pub(super) const YIELD: &str = "__ferry_yield";
/// A place that the optimiser may not copy into the branches before it.
pub(super) const REJOIN: &str = "__ferry_rejoin";

const WAVE_BARRIER: &str = "llvm.amdgcn.wave.barrier";
const COLLECTIVES: [&str; 3] = ["llvm.amdgcn.s.barrier", WAVE_BARRIER, "llvm.amdgcn.ds.bpermute"];

pub(super) fn ensure_progress(link: &Link<'_, '_>) -> Result<()> {
    let module = link.module;
    if !matches!(link.target, Target::Amd(_)) {
        [YIELD, REJOIN].into_iter().flat_map(|name| module.calls_of(name)).for_each(Value::erase);
        return Ok(());
    }
    if let Some(rejoin) = module.function(REJOIN) {
        rejoin.add("noduplicate");
    }
    if !module.calls_of(YIELD).is_empty() {
        // A program may take a lock in one function and release it in another.
        for function in callers(module, &[YIELD]) {
            if !function.is_declaration() && !kernels::is_kernel(function) {
                function.remove(Place::Whole, "noinline");
                function.add("alwaysinline");
            }
        }
        link.neutral.run(module, &format!("always-inline,{TIDY},globaldce"))?;
        let collectives = callers(module, &COLLECTIVES);
        let yielders = FxHashSet::from_iter(module.calls_of(YIELD).into_iter().map(Value::parent));
        for function in module.definitions().into_iter().filter(|each| yielders.contains(each)) {
            add_hubs(module, function, &collectives);
        }
    }
    Ok(())
}

/// The step after optimisation, which does copy a wavefront's barrier.
pub(super) fn finish(module: &Module<'_>) {
    let Some(rejoin) = module.function(REJOIN) else { return };
    rejoin.replace_uses_with(module.declare(WAVE_BARRIER, rejoin.value_type()));
    rejoin.delete();
}

/// The functions with these names, and all that call them, however indirectly.
fn callers(module: &Module<'_>, names: &[&str]) -> FxHashSet<Value> {
    graph::with_callers(names.iter().filter_map(|name| module.function(name)).collect())
}

fn add_hubs(module: &Module<'_>, function: Value, collectives: &FxHashSet<Value>) {
    // A block can be split once no `phi` names it.
    function.run_passes(c"mergereturn,reg2mem");
    let word = module.integer(32);
    let state = Builder::before(function.first_instruction()).alloca(word, None, 4);
    let has_collective_pointer = collectives.iter().any(|&each| graph::is_address_taken(each));
    let (mut stops, mut attempts) = (FxHashSet::default(), Vec::new());
    for instruction in function.instructions() {
        let callee = instruction.is_call().then(|| instruction.callee());
        if instruction.opcode() == Some(LLVMOpcode::LLVMRet)
            || callee.is_some_and(|callee| collectives.contains(&callee))
            || (has_collective_pointer && instruction.is_indirect_call())
        {
            stops.insert(instruction.split_block());
        } else if callee.is_some_and(|callee| callee.name() == YIELD) {
            // The call's own block is the way to the hub, and is never a hub's place.
            let attempt = instruction.next().split_block();
            attempts.push((instruction.split_block(), attempt));
            instruction.erase();
        }
    }

    let mut hubs: Vec<(Block, Vec<(Block, Block)>)> = Vec::new();
    let detours = FxHashSet::from_iter(attempts.iter().map(|&(detour, _)| detour));
    for (detour, attempt) in attempts {
        let join = farthest_join(attempt, &stops, &detours);
        match hubs.iter_mut().find(|(other, _)| *other == join) {
            Some((_, members)) => members.push((detour, attempt)),
            None => hubs.push((join, vec![(detour, attempt)])),
        }
    }
    let hubs = Vec::from_iter(hubs.into_iter().map(|(join, members)| {
        let place = if stops.contains(&join) { join.first() } else { join.terminator() };
        (join, place.split_block(), members)
    }));
    // With all that passes between blocks in memory, edges can be added freely.
    function.run_passes(c"reg2mem");
    let rejoin = module.declare(REJOIN, module.void().function(&[], false));
    ["convergent", "noduplicate", "nounwind"].into_iter().for_each(|name| rejoin.add(name));
    for (join, onward, members) in hubs {
        let hub = Builder::body_of(function);
        let divert = |block: Block, number: u64| {
            Builder::before(block.terminator()).store(word.int(number), state);
            block.terminator().set_successor(hub.block());
        };
        divert(join, 0);
        let mut cases = Vec::new();
        for ((detour, attempt), number) in members.into_iter().zip(1..) {
            divert(detour, number);
            cases.push((word.int(number), attempt));
        }
        // The optimiser must neither copy the hub, nor tell the number and send lanes straight on.
        hub.call(rejoin, &[]);
        let number = hub.load(word, state);
        number.set_volatile();
        hub.switch(number, &cases, onward);
    }
    function.run_passes(c"mem2reg");
}

/// The last block that lies on every way from `start` to a stop, which may be that stop. A way that
/// ends in a trap does not count.
fn farthest_join(start: Block, stops: &FxHashSet<Block>, detours: &FxHashSet<Block>) -> Block {
    // A shortest way to a stop that does not enter `barred`, from its end.
    let way_out = |barred: Option<Block>| {
        let mut came_from = FxHashMap::from_iter([(start, None)]);
        let mut pending = VecDeque::from([start]);
        while let Some(block) = pending.pop_front() {
            if Some(block) == barred {
                continue;
            }
            if stops.contains(&block) {
                return std::iter::successors(Some(block), |step| came_from[step]).collect();
            }
            for next in block.terminator().successors() {
                came_from.entry(next).or_insert_with(|| {
                    pending.push_back(next);
                    Some(block)
                });
            }
        }
        Vec::new()
    };
    let mut candidates = way_out(None).into_iter().filter(|block| !detours.contains(block));
    candidates.find(|&block| way_out(Some(block)).is_empty()).unwrap_or(start)
}
