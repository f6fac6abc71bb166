//! Stops a recursion on AMD before it overflows its stack. The hardware checks nothing, and what
//! lies beyond is another wavefront's.

use abi::rt;

use super::graph::{self, Graph};
use super::link::Link;
use crate::Result;
use crate::ir::{self, Builder, ModuleExt, Place, Value};
use crate::machine::Machine;

/// The dispatch packet has the stack's size at byte 24. The margin is for the calls that come before
/// the next check. `llvm.stacksave` would not do: on gfx942 it gives a 64th of the offset.
const CHECK: &str = "
define void @__ferry_check_stack() alwaysinline {
  %here = alloca i32, addrspace(5)
  %used = ptrtoint ptr addrspace(5) %here to i32
  %needed = add i32 %used, 1024
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr i8, ptr addrspace(4) %packet, i64 24
  %size = load i32, ptr addrspace(4) %field, align 4
  %fits = icmp ule i32 %needed, %size
  br i1 %fits, label %go_on, label %stop
go_on:
  ret void
stop:
  call void @llvm.trap()
  unreachable
}";

/// Runs after optimisation, which turns many recursions into loops.
pub(super) fn guard(link: &Link<'_, '_>, machine: &Machine, graph: &Graph) -> Result<()> {
    let module = link.module;
    let mut recursive = module.definitions();
    recursive.retain(|&function| graph.is_recursive(&function.name()) && closes_cycle(function));
    if recursive.is_empty() {
        return Ok(());
    }
    let check = module.runtime(*rt::__ferry_check_stack);
    for function in recursive {
        let is_slot = |each: &Value| each.opcode() == Some(llvm_sys::LLVMOpcode::LLVMAlloca);
        let entry = Vec::from_iter(function.first_instruction().block().instructions());
        let after_slots = entry.iter().rposition(is_slot).map_or(0, |last| last + 1);
        Builder::before(entry[after_slots]).call(check, &[]);
    }
    module.absorb(ir::parse_library(link.context, CHECK)?, &link.messages)?;
    for function in module.definitions() {
        function.remove(Place::Whole, "amdgpu-no-dispatch-ptr");
    }
    machine.run(module, "always-inline,globaldce")
}

/// Only then does the code generator agree that the stack is unbounded, and ask for the limit.
fn closes_cycle(function: Value) -> bool {
    let callers = function.calls().into_iter().map(Value::parent).collect();
    function.instructions().into_iter().any(Value::is_indirect_call)
        || graph::with_callers(callers).contains(&function)
}
