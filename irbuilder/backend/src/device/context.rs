//! Gives each thread its context: memory of its own, which `__ferry_context` returns.
//!
//! A GPU has no thread-local storage. So the context is a local of the kernel, and each function
//! that needs it gets its address as one more parameter. Where all of those are inlined, the
//! context becomes registers or vanishes.

use abi::rt;
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use super::link::Link;
use super::{graph, kernels};
use crate::ir::{Builder, ModuleExt, Place, Type, Value};

const BYTES: u64 = 128;
const ALIGNMENT: u32 = 16;

pub(super) fn thread_through(link: &Link<'_, '_>) {
    let module = link.module;
    let requests = module.calls_of(*rt::__ferry_context);
    let mut indirect_calls = module.instructions();
    indirect_calls.retain(|each| each.is_indirect_call());

    // Any function may be at the end of a pointer, so all such calls and functions pass a context.
    let askers = requests.iter().chain(&indirect_calls).map(|call| call.parent()).collect();
    let needy = graph::with_users(askers, |function, user| {
        !is_entry(function) && user.is_call() && user.callee() == function
    });
    let mut contexts = FxHashMap::default();
    let mut calls = indirect_calls;
    for function in module.definitions() {
        if is_entry(function) {
            if needy.contains(&function) {
                contexts.insert(function, allocate(module, function));
            }
        } else if needy.contains(&function) || graph::is_address_taken(function) {
            calls.extend(function.calls());
            let (widened, context) = widen_function(link, function);
            contexts.insert(widened, context);
        }
    }
    for call in calls {
        // A caller that has no context is calling a function that does not read it.
        let context = contexts.get(&call.parent()).copied().unwrap_or(module.pointer().zero());
        widen_call(link, call, context);
    }
    for request in requests {
        request.replace(contexts[&request.parent()]);
    }
}

fn is_entry(function: Value) -> bool {
    kernels::is_kernel(function) || function.has("ferry-entry")
}

fn allocate(module: &Module<'_>, entry: Value) -> Value {
    let builder = Builder::before(entry.first_instruction());
    let byte = module.integer(8);
    let context = builder.alloca(byte.array(BYTES), None, ALIGNMENT);
    builder.fill(context, byte.zero(), module.integer(64).int(BYTES), ALIGNMENT);
    context
}

/// The new signature, and the position of the context in it: after all the fixed parameters.
fn widen_signature(module: &Module<'_>, signature: Type) -> (Type, usize) {
    let mut parameters = signature.parameters();
    let position = parameters.len();
    parameters.push(module.pointer());
    (signature.result().function(&parameters, signature.is_variadic()), position)
}

fn widen_function(link: &Link<'_, '_>, function: Value) -> (Value, Value) {
    let (signature, position) = widen_signature(link.module, function.value_type());
    let widened = link.module.new_function("", signature);
    function.hand_over_to(widened);
    function.move_body_to(widened);
    let parameters = widened.parameters();
    for (old, &new) in function.parameters().into_iter().zip(&parameters) {
        old.replace_uses_with(new);
        new.set_name(&old.name());
    }
    copy_attributes(link, function, widened, position, position);
    function.replace_uses_with(widened);
    function.delete();
    (widened, parameters[position])
}

fn widen_call(link: &Link<'_, '_>, call: Value, context: Value) {
    let (signature, position) = widen_signature(link.module, call.call_type());
    let mut arguments = call.arguments();
    let count = arguments.len();
    arguments.insert(position, context);
    let widened = Builder::before(call).call_as(signature, call.callee(), &arguments);
    widened.inherit_from(call);
    copy_attributes(link, call, widened, count, position);
    call.replace(widened);
}

fn copy_attributes(link: &Link<'_, '_>, old: Value, new: Value, count: usize, position: usize) {
    for place in [Place::Whole, Place::Result] {
        old.copy_attributes(place, new, place);
    }
    for index in 0..count {
        let moved = index + usize::from(index >= position);
        old.copy_attributes(Place::Parameter(index), new, Place::Parameter(moved));
    }
    // A `const` function that asks for its thread's number now reads memory.
    new.remove(Place::Whole, "memory");
    if link.target.runs_on_host() {
        // This has a register to itself, so a pointer may also lead to the host's C library.
        new.add_to(Place::Parameter(position), "nest");
    }
}
