//! Keeps a GPU thread's stack small, and of a size that the driver can work out.
//!
//! A driver reserves the stack for every thread that the GPU can hold, and nothing tells of an
//! overflow. So arrays of variable length, and the largest of a kernel that has too many, go to
//! `devicertl/src/frame.rs`, which takes from the heap what does not fit a small room on the stack.

use abi::rt;
use inkwell::module::Module;
use llvm_sys::LLVMOpcode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Pointers};
use super::kernels;
use crate::ir::{Builder, ModuleExt, Value};

/// For the variables of all the functions that a kernel reaches. AMD's GPUs allow twice this, which
/// leaves room for spilled registers.
const MOST_BYTES: u64 = 64 << 10;
/// The same where the kernel recurses or calls through a pointer, since HIP then gives it 16 KiB.
const MOST_BYTES_IF_UNBOUNDED: u64 = 4 << 10;
/// A variable of this size is never moved.
const SMALL_BYTES: u64 = 256;
/// Each function's room for short arrays of variable length.
const ROOM_BYTES: u64 = 1024;
const ROOM_ALIGNMENT: u32 = 16;

/// Comes before the runtime is linked.
pub(super) fn bound(module: &Module<'_>) {
    let mut slots = FxHashMap::default();
    for function in module.definitions() {
        let mut own = function.instructions();
        own.retain(|&each| {
            each.opcode() == Some(LLVMOpcode::LLVMAlloca)
                && fixed_size(module, each).is_none_or(|bytes| bytes > SMALL_BYTES)
        });
        slots.extend((!own.is_empty()).then(|| (function.name(), own)));
    }
    if slots.is_empty() {
        return;
    }
    let graph = Graph::of(module);
    let excess = excess(module, &graph, &slots);
    for function in module.definitions() {
        let name = function.name();
        let Some(mut moved) = slots.remove(&name) else { continue };
        let is_variable = |slot: &Value| fixed_size(module, *slot).is_none();
        let is_recursive = graph.is_recursive(&name);
        moved.retain(|slot| is_recursive || is_variable(slot) || excess.contains(slot));
        let has_room = !is_recursive && moved.iter().any(is_variable);
        if !moved.is_empty() {
            move_to_frame(module, function, &moved, if has_room { ROOM_BYTES } else { 0 });
        }
    }
}

fn fixed_size(module: &Module<'_>, slot: Value) -> Option<u64> {
    let count = slot.operand(0).as_number()?;
    let is_made_once = slot.block() == slot.parent().first_instruction().block();
    is_made_once.then(|| count.saturating_mul(module.size_of(slot.allocated_type())))
}

/// The variables of fixed size that some kernel has no room for. The smallest stay.
fn excess(
    module: &Module<'_>,
    graph: &Graph,
    slots: &FxHashMap<String, Vec<Value>>,
) -> FxHashSet<Value> {
    let mut excess = FxHashSet::default();
    for kernel in module.definitions().into_iter().filter(|&each| kernels::is_kernel(each)) {
        let name = kernel.name();
        let most =
            if graph.has_unbounded_stack(&name) { MOST_BYTES_IF_UNBOUNDED } else { MOST_BYTES };
        let reached = graph.reached_from(&name, Pointers::Anywhere);
        let reached = reached.into_iter().filter_map(|name| slots.get(name)).flatten();
        let mut sized: Vec<(u64, Value)> =
            reached.filter_map(|&slot| Some((fixed_size(module, slot)?, slot))).collect();
        sized.sort_by_key(|&(bytes, _)| bytes);
        let mut total = 0_u64;
        for (bytes, slot) in sized {
            total = total.saturating_add(bytes);
            excess.extend((total > most).then_some(slot));
        }
    }
    excess
}

fn move_to_frame(module: &Module<'_>, function: Value, slots: &[Value], room_bytes: u64) {
    let (pointer, word) = (module.pointer(), module.integer(64));

    let take = module.runtime(*rt::__ferry_frame_take);
    let mark = module.runtime(*rt::__ferry_frame_mark);

    let release = module.runtime(*rt::__ferry_frame_release);

    let mut instructions = function.instructions();
    let is_kept = |each: &Value| {
        each.opcode() == Some(LLVMOpcode::LLVMAlloca) && fixed_size(module, *each).is_some()
    };
    // LLVM takes a slot for part of the frame only while it is in the first block, which inlining
    // the runtime will split. So they all go before the first call.
    let start = instructions.iter().copied().find(|each| !is_kept(each));
    let entry = Builder::before(start.expect("a block has a terminator"));
    let later = instructions.iter().copied().skip_while(is_kept);
    later.filter(is_kept).collect::<Vec<_>>().into_iter().for_each(|slot| entry.adopt(slot));
    let frame = entry.alloca(word.array(2), None, 8);
    let room = entry.alloca(module.integer(8).array(room_bytes), None, ROOM_ALIGNMENT);
    entry.store(word.array(2).zero(), frame);

    instructions.retain(|each| each.is_call() || each.opcode() == Some(LLVMOpcode::LLVMRet));
    let allocate = |builder: &Builder, slot: Value| {
        let each = word.int(module.size_of(slot.allocated_type()));
        let bytes = builder.multiply(builder.resize(slot.operand(0), word), each);
        let alignment = word.int(slot.alignment().into());
        (slot, builder.call(take, &[frame, room, word.int(room_bytes), bytes, alignment]))
    };
    let allocations = Vec::from_iter(slots.iter().map(|&slot| match is_kept(&slot) {
        true => allocate(&entry, slot),
        false => allocate(&Builder::before(slot.next()), slot),
    }));
    for instruction in instructions {
        let builder = Builder::before(instruction);
        if !instruction.is_call() {
            builder.call(release, &[frame, pointer.zero()]);
            continue;
        }
        match &*instruction.callee().name() {
            "llvm.stacksave.p0" => instruction.replace(builder.call(mark, &[frame])),
            "llvm.stackrestore.p0" => {
                instruction.replace(builder.call(release, &[frame, instruction.operand(0)]));
            }
            "llvm.lifetime.start.p0" | "llvm.lifetime.end.p0"
                if slots.contains(&instruction.operand(0)) =>
            {
                instruction.erase();
            }
            _ => {}
        }
    }
    allocations.into_iter().for_each(|(slot, memory)| slot.replace(memory));
}
