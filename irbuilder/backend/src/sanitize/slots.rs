//! Which of a function's stack slots only its own instructions can reach. No other thread and no
//! mapping can touch those, so they need no checks.

use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;

use super::accesses::{is_copy, is_fill, library_name};
use crate::ir::Value;

pub struct Slots {
    private: FxHashSet<Value>,
}

/// The object that an address is in, as far as its own computation shows.
pub fn root(mut address: Value) -> Value {
    while address.is_offset() {
        address = address.operand(0);
    }
    address
}

/// The instructions that use a slot or a part of it, each with the address that it takes.
pub fn uses(slot: Value) -> Vec<(Value, Value)> {
    let (mut found, mut addresses) = (Vec::new(), vec![slot]);
    while let Some(address) = addresses.pop() {
        for user in address.users() {
            if user.is_offset() { addresses.push(user) } else { found.push((user, address)) }
        }
    }
    found
}

pub fn is_lifetime_marker(call: Value) -> bool {
    library_name(call).is_some_and(|name| name.starts_with("lifetime."))
}

impl Slots {
    pub fn of(instructions: &[Value]) -> Slots {
        let keeps_to_itself = |(user, address): (Value, Value)| match user.opcode() {
            Some(LLVMLoad) => true,
            Some(LLVMStore) => user.operand(0) != address,
            _ => {
                is_lifetime_marker(user)
                    || (user.ty().is_void() && (is_copy(user) || is_fill(user)))
            }
        };
        let slots = instructions.iter().copied().filter(|it| it.opcode() == Some(LLVMAlloca));
        Slots { private: slots.filter(|&it| uses(it).into_iter().all(keeps_to_itself)).collect() }
    }

    pub fn is_private(&self, address: Value) -> bool {
        self.private.contains(&root(address))
    }
}
