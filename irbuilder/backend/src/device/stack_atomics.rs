//! NVIDIA's GPUs have no atomic access to a thread's stack. No other thread can reach that memory,
//! so a plain access does the same there. Only the address tells at run time where it lies.

use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMOpcode};

use super::kernels::Kernel;
use crate::Result;
use crate::ir::{Builder, ModuleExt, Value};
use crate::machine::Machine;

/// Runs after optimisation, when most locals have left the stack and most addresses are known.
pub(super) fn guard(module: &Module<'_>, machine: &Machine, kernels: &[Kernel]) -> Result<()> {
    let instructions = module.instructions();
    if !instructions.iter().any(|each| each.opcode() == Some(LLVMOpcode::LLVMAlloca)) {
        return Ok(());
    }
    let from_host: Vec<Value> =
        kernels.iter().flat_map(|kernel| kernel.function.parameters()).collect();
    for atomic in instructions.into_iter().filter(|each| each.is_atomic()) {
        let address = match atomic.opcode() {
            Some(LLVMOpcode::LLVMFence) => continue,
            Some(LLVMOpcode::LLVMStore) => 1,
            _ => 0,
        };
        let origin = origin_of(atomic.operand(address));
        if origin.ty() != module.pointer() || origin.is_constant() || from_host.contains(&origin) {
            continue;
        }
        let twin = match origin.opcode() {
            Some(LLVMOpcode::LLVMAlloca) => plain_twin(module, atomic),
            _ => guarded_twin(module, atomic, address as usize),
        };
        atomic.replace(Builder::before(atomic).call(twin, &atomic.operands()));
    }
    machine.run(module, "always-inline,globaldce")
}

fn origin_of(mut address: Value) -> Value {
    while address.opcode() == Some(LLVMOpcode::LLVMGetElementPtr) {
        address = address.operand(0);
    }
    address
}

/// A function of the access's operands, which does the same with plain loads and stores.
fn plain_twin(module: &Module<'_>, atomic: Value) -> Value {
    let plain = function_like(module, atomic);
    let builder = Builder::body_of(plain);
    builder.ret(builder.repeat(atomic, &plain.parameters()));
    plain.run_passes(c"lower-atomic");
    plain
}

/// A function of the access's operands, which is atomic unless the address lies on the stack.
fn guarded_twin(module: &Module<'_>, atomic: Value, address: usize) -> Value {
    let plain = plain_twin(module, atomic);
    let guarded = function_like(module, atomic);
    let operands = guarded.parameters();
    let [entry, on_stack, elsewhere] = [(); 3].map(|()| Builder::body_of(guarded));
    let test = module.integer(1).function(&[module.pointer()], false);
    let is_on_stack = module.declare("llvm.nvvm.isspacep.local", test);
    entry.branch(entry.call(is_on_stack, &[operands[address]]), &on_stack, &elsewhere);
    on_stack.ret(on_stack.call(plain, &operands));
    elsewhere.ret(elsewhere.repeat(atomic, &operands));
    guarded
}

fn function_like(module: &Module<'_>, instruction: Value) -> Value {
    let operands: Vec<_> = instruction.operands().into_iter().map(Value::ty).collect();
    let function = module.new_function("", instruction.ty().function(&operands, false));
    function.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    function.add("alwaysinline");
    function
}
