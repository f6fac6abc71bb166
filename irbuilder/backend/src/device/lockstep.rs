//! Lets the lanes of an AMD wavefront wait for each other's locks and flags.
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

use abi::rt;
use inkwell::module::Module;
use llvm_sys::LLVMOpcode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::link::Link;
use super::search::shortest_way;
use super::{graph, kernels, polls};
use crate::Target;
use crate::ir::{Block, Builder, ModuleExt, Place, Value};

const WAVE_BARRIER: &str = "llvm.amdgcn.wave.barrier";
const COLLECTIVES: [&str; 3] = ["llvm.amdgcn.s.barrier", WAVE_BARRIER, "llvm.amdgcn.ds.bpermute"];

/// The step before optimisation.
pub(super) fn prepare(link: &Link<'_, '_>) {
    let module = link.module;
    if !matches!(link.target, Target::Amd(_)) {
        [*rt::__ferry_yield, *rt::__ferry_rejoin]
            .into_iter()
            .flat_map(|it| module.calls_of(it))
            .for_each(Value::erase);
        return;
    }
    if let Some(rejoin) = module.function(rt::__ferry_rejoin.name) {
        rejoin.add("noduplicate");
    }
    // A program may take a lock in one function and release it in another.
    for function in callers(module, &[rt::__ferry_yield.name]) {
        if !function.is_declaration() && !kernels::is_kernel(function) {
            function.remove(Place::Whole, "noinline");
            function.add("alwaysinline");
        }
    }
}

/// The step after optimisation, which would see that a hub changes nothing, and remove it.
pub(super) fn finish(module: &Module<'_>) {
    for poll in module.instructions().into_iter().filter(|&each| polls::is_poll(each)) {
        Builder::before(poll).call(module.runtime(*rt::__ferry_yield), &[]);
    }
    let collectives = callers(module, &COLLECTIVES);
    let yielders =
        FxHashSet::from_iter(module.calls_of(*rt::__ferry_yield).into_iter().map(Value::parent));
    for function in module.definitions().into_iter().filter(|each| yielders.contains(each)) {
        add_hubs(module, function, &collectives);
    }
    if let Some(rejoin) = module.function(rt::__ferry_rejoin.name) {
        rejoin.replace_uses_with(module.declare(WAVE_BARRIER, rejoin.value_type()));
        rejoin.delete();
    }
}

/// The functions with these names, and all that call them, however indirectly.
fn callers(module: &Module<'_>, names: &[&str]) -> FxHashSet<Value> {
    graph::with_callers(names.iter().filter_map(|name| module.function(name)).collect())
}

fn add_hubs(module: &Module<'_>, function: Value, collectives: &FxHashSet<Value>) {
    // A block can be split once no `phi` names it.
    function.run_passes(c"mergereturn,reg2mem");
    let has_collective_pointer = collectives.iter().any(|&each| graph::is_address_taken(each));
    let (mut stops, mut attempts) = (FxHashSet::default(), Vec::new());
    for instruction in function.instructions() {
        let callee = instruction.is_call().then(|| instruction.callee());
        if instruction.opcode() == Some(LLVMOpcode::LLVMRet)
            || callee.is_some_and(|callee| collectives.contains(&callee))
            || (has_collective_pointer && instruction.is_indirect_call())
        {
            stops.insert(instruction.split_block());
        } else if callee.is_some_and(|callee| callee.name() == rt::__ferry_yield.name) {
            // The call's own block is the way to the hub, and is never a hub's place.
            let attempt = instruction.next().split_block();
            attempts.push((instruction.split_block(), attempt));
            instruction.erase();
        }
    }

    let mut groups: Vec<(Block, Vec<(Block, Block)>)> = Vec::new();
    let detours = FxHashSet::from_iter(attempts.iter().map(|&(detour, _)| detour));
    for (detour, attempt) in attempts {
        let join = farthest_join(attempt, &stops, &detours);
        match groups.iter_mut().find(|(other, _)| *other == join) {
            Some((_, members)) => members.push((detour, attempt)),
            None => groups.push((join, vec![(detour, attempt)])),
        }
    }
    for &(join, _) in &groups {
        if stops.contains(&join) { join.first() } else { join.terminator() }.split_block();
    }
    // With all that passes between blocks in memory, edges can be added freely.
    function.run_passes(c"reg2mem");
    for (join, attempts) in groups {
        add_hub(module, function, join, &attempts);
    }
    function.run_passes(c"mem2reg");
}

/// Makes one loop of all that lies between the attempts and `join`. Each attempt comes with the block
/// that jumps to it. The loop has one way in and one way back, or the code generator would make
/// several loops of it, and lanes would wait at the end of each.
fn add_hub(module: &Module<'_>, function: Value, join: Block, attempts: &[(Block, Block)]) {
    let inside = blocks_between(attempts.iter().map(|&(_, attempt)| attempt), join);
    let (blocks, onward) = (function.blocks(), join.terminator().successors()[0]);
    let word = module.integer(32);
    let state = Builder::before(function.first_instruction()).alloca(word, None, 4);
    let [way_in, way_back, hub, choice] = [(); 4].map(|()| Builder::body_of(function));
    let mut cases = Vec::new();
    for block in blocks {
        let is_inside = inside.contains(&block);
        for (next, index) in block.terminator().successors().into_iter().zip(0..) {
            let enters = !is_inside && inside.contains(&next);
            if block != join && !enters && !attempts.contains(&(block, next)) {
                continue;
            }
            let number = word.int(if block == join { 0 } else { cases.len() as u64 + 1 });
            cases.extend((block != join).then_some((number, next)));
            let edge = Builder::body_of(function);
            edge.store(number, state);
            edge.jump(if is_inside { &way_back } else { &way_in }.block());
            block.terminator().set_successor(index, edge.block());
        }
    }
    let rejoin = module.runtime(*rt::__ferry_rejoin);
    for way in [way_in, way_back] {
        way.call(rejoin, &[]);
        way.jump(hub.block());
    }
    let number = hub.load(word, state);
    let leave = Builder::body_of(function);
    leave.jump(onward);
    hub.branch(hub.equal(number, word.zero()), &leave, &choice);
    choice.switch(number, &cases[1..], cases[0].1);
}

/// The blocks on the ways from the starts to `end`, with both.
fn blocks_between(starts: impl Iterator<Item = Block>, end: Block) -> FxHashSet<Block> {
    let mut pending = Vec::from_iter(starts);
    let mut predecessors: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if block != end && seen.insert(block) {
            for next in block.terminator().successors() {
                predecessors.entry(next).or_default().push(block);
                pending.push(next);
            }
        }
    }
    let (mut between, mut pending) = (FxHashSet::default(), vec![end]);
    while let Some(block) = pending.pop() {
        between.insert(block);
        pending.extend(predecessors.remove(&block).unwrap_or_default());
    }
    between
}

/// The last block that lies on every way from `start` to a stop, which may be that stop. A way that
/// ends in a trap does not count.
fn farthest_join(start: Block, stops: &FxHashSet<Block>, detours: &FxHashSet<Block>) -> Block {
    // A shortest way to a stop that does not enter `barred`, from its end.
    let way_out = |barred: Option<Block>| {
        let is_open = |block: Block| Some(block) != barred;
        let successors = |block: Block| {
            if is_open(block) { block.terminator().successors() } else { Vec::new() }
        };
        shortest_way([start], successors, |block| is_open(block) && stops.contains(&block))
    };
    let mut candidates = way_out(None).into_iter().filter(|block| !detours.contains(block));
    candidates.find(|&block| way_out(Some(block)).is_empty()).unwrap_or(start)
}
