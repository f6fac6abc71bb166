//! Finds the reads whose values are only stored again, perhaps by way of private variables.
//!
//! `out[i] = in[i]` does no harm where `in[i]` is padding that nothing wrote. The runtime lets such
//! a read pass, and marks where its garbage goes, so that whatever computes with it is still found.
//! In `t = in[i]; if (i < n) sum += t` it is the read of `t` that counts.

use abi::check::{Event, FEWEST_TELLING_BYTES};
use inkwell::module::Module;
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use super::accesses::{Access, is_copy};
use super::slots::{self, Slots};
use crate::ir::{ModuleExt, Value};

#[derive(Default)]
pub struct Copies {
    /// Loads, and calls that copy.
    pub reads: FxHashSet<Value>,
    /// The stores and calls that put their values in memory that is not private.
    pub writes: FxHashSet<Value>,
    /// The loads that take their values from private variables, to compute with them.
    pub uses: FxHashSet<Value>,
}

pub fn find(module: &Module<'_>, accesses: &[Access], slots: &Slots) -> Copies {
    let mut copies = Copies::default();
    let is_plain_read = |it: &&Access| !it.event.intersects(Event::WRITE | Event::ATOMIC);
    for access in accesses.iter().filter(is_plain_read) {
        let read = access.instruction;
        let is_load = read.opcode() == Some(LLVMLoad) && !read.is_volatile();
        if (is_load || is_copy(read))
            && !slots.is_private(access.address())
            && let Some(Copies { writes, uses, .. }) = follow(module, read, slots)
        {
            copies.reads.insert(read);
            copies.writes.extend(writes);
            copies.uses.extend(uses);
        }
    }
    copies
}

/// `None` if the read itself must count as a use.
fn follow(module: &Module<'_>, read: Value, slots: &Slots) -> Option<Copies> {
    // Each holds the value, as its result, as what it writes or as a private slot. With it comes
    // the read that last took the value from memory.
    let mut holders = vec![(read, read)];
    let (mut seen, mut found) = (FxHashSet::default(), Copies::default());
    while let Some((holder, load)) = holders.pop() {
        if !seen.insert((holder, load)) {
            continue;
        }
        match holder.opcode()? {
            LLVMAlloca => {
                for (user, address) in slots::uses(holder) {
                    if user.opcode() == Some(LLVMLoad)
                        || (is_copy(user) && user.operand(1) == address)
                    {
                        holders.push((user, user));
                    }
                }
            }
            opcode @ (LLVMStore | LLVMCall | LLVMInvoke) => {
                let address = holder.operand(u32::from(opcode == LLVMStore));
                if slots.is_private(address) {
                    holders.push((slots::root(address), read));
                } else {
                    found.writes.insert(holder);
                }
            }
            _ => {
                for user in holder.users() {
                    if passes_on(user, holder) {
                        holders.push((user, load));
                    } else if load.block() != read.block()
                        && module.size_of(load.ty()) >= FEWEST_TELLING_BYTES
                    {
                        found.uses.insert(load);
                    } else {
                        return None;
                    }
                }
            }
        }
    }
    Some(found)
}

fn passes_on(user: Value, value: Value) -> bool {
    match user.opcode() {
        Some(LLVMStore) => user.operand(1) != value && !user.is_volatile() && !user.is_atomic(),
        Some(LLVMSelect) => user.operand(0) != value,
        Some(LLVMPHI | LLVMBitCast | LLVMInsertValue | LLVMExtractValue) => true,
        _ => false,
    }
}
