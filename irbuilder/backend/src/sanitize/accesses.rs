//! The memory that an instruction reads or writes.

use abi::check::Event;
use inkwell::module::Module;
use llvm_sys::{LLVMAtomicOrdering, LLVMOpcode};

use crate::ir::{ModuleExt, Place, Value};

/// What a copy or a fill is called, as an intrinsic and in the C library.
const COPIES: [&str; 2] = ["memcpy", "memmove"];
const FILL: &str = "memset";

#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: Value,
    /// The index of the operand that is the address.
    pub operand: u32,
    pub bytes: Value,
    pub event: Event,
}

impl Access {
    pub fn address(&self) -> Value {
        self.instruction.operand(self.operand)
    }
}

/// The function that a call names, if another file defines it. An intrinsic loses its `llvm.` and
/// its types.
pub fn library_name(call: Value) -> Option<String> {
    let callee = call.is_call_or_invoke().then(|| call.callee())?;
    let is_library = callee.is_function()
        && (callee.is_declaration()
            || callee.linkage() == llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage);
    let name = is_library.then(|| callee.name())?;
    Some(match name.strip_prefix("llvm.") {
        Some(intrinsic) => intrinsic.split(".p0").next()?.to_owned(),
        None => name,
    })
}

/// Whether a call copies from its second operand to its first.
pub fn is_copy(call: Value) -> bool {
    library_name(call).is_some_and(|name| COPIES.contains(&&*name)) && call.arguments().len() >= 3
}

pub fn is_fill(call: Value) -> bool {
    library_name(call).is_some_and(|name| name == FILL) && call.arguments().len() >= 3
}

/// Reads come first.
pub fn of(module: &Module<'_>, instruction: Value) -> Vec<Access> {
    use LLVMOpcode::*;
    let size = |ty| module.integer(64).int(module.bits_of(ty).div_ceil(8).into());
    let (operand, ty, mut event) = match instruction.opcode() {
        Some(LLVMLoad) => (0, instruction.ty(), Event::empty()),
        Some(LLVMStore) => (1, instruction.operand(0).ty(), Event::WRITE),
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => {
            (0, instruction.operand(1).ty(), Event::WRITE | Event::UPDATE)
        }
        Some(LLVMCall | LLVMInvoke) => return of_call(module, instruction),
        _ => return Vec::new(),
    };
    if instruction.is_atomic() {
        event |= Event::ATOMIC;
        let is_relaxed = instruction.ordering() == LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
        event.set(Event::ORDERS, !is_relaxed);
    }
    vec![Access { instruction, operand, bytes: size(ty), event }]
}

fn of_call(module: &Module<'_>, call: Value) -> Vec<Access> {
    let arguments = call.arguments();
    let access = |operand, bytes, event| Access { instruction: call, operand, bytes, event };
    let written = Event::WRITE | Event::AGGREGATE;
    if is_copy(call) {
        return vec![access(1, arguments[2], Event::AGGREGATE), access(0, arguments[2], written)];
    }
    if is_fill(call) {
        return vec![access(0, arguments[2], written)];
    }
    // libatomic's generic functions take a size and the object, and end with C's orderings.
    let atomic = match library_name(call).as_deref() {
        Some("__atomic_load") => Some((3, Event::empty())),
        Some("__atomic_store") => Some((3, Event::WRITE)),
        Some("__atomic_exchange" | "__atomic_compare_exchange") => {
            Some((4, Event::WRITE | Event::UPDATE))
        }
        _ => None,
    };
    if let Some((ordering, mut event)) = atomic.filter(|&(ordering, _)| ordering < arguments.len())
    {
        event.set(Event::ORDERS, arguments[ordering].as_number() != Some(0));
        return vec![access(1, arguments[0], event | Event::ATOMIC)];
    }
    let by_value = |index: usize| {
        let ty = call.attribute(Place::Parameter(index), "byval")?.ty();
        Some(access(index as u32, module.integer(64).int(module.size_of(ty)), Event::AGGREGATE))
    };
    (0..arguments.len()).filter_map(by_value).collect()
}
