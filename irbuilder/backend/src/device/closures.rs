//! Lets every call through a pointer reach a closure, in an image that makes one.
//!
//! Fortran passes an internal procedure as a closure, and the callee may be in any language, or in
//! an object that knows nothing of closures. Only the link sees all of them.

use abi::registration::CLOSURE_MARK;
use inkwell::module::Module;
use llvm_sys::LLVMLinkage;

use crate::ir::{Builder, ModuleExt, Place, Value};

/// Comes once the runtime's own calls are direct, and before contexts take the `nest` register.
pub(super) fn call_through_marks(module: &Module<'_>) {
    let mut has_closures = false;
    for function in module.definitions() {
        let Some(last) = function.parameters().len().checked_sub(1) else { continue };
        has_closures |= function.attribute(Place::Parameter(last), "nest").is_some();
        function.remove(Place::Parameter(last), "nest");
    }
    if !has_closures {
        return;
    }
    for call in module.instructions().into_iter().filter(|each| each.is_indirect_call()) {
        let operands = [call.arguments(), vec![call.callee()]].concat();
        call.replace(Builder::before(call).call(dispatcher(module, call, &operands), &operands));
    }
}

/// A function that does what `call` does, or calls a closure. It takes the arguments and the callee.
fn dispatcher(module: &Module<'_>, call: Value, operands: &[Value]) -> Value {
    let types = Vec::from_iter(operands.iter().map(|each| each.ty()));
    // A closure's code has the same type: the frame takes the place of the callee.
    let signature = call.ty().function(&types, false);
    let function = module.new_function("call_pointer", signature);
    function.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    ["alwaysinline", "convergent", "nounwind"].into_iter().for_each(|name| function.add(name));
    let mut arguments = function.parameters();
    let callee = arguments.pop().expect("the callee is an operand");

    let [test, plain, closed] = [(); 3].map(|()| Builder::body_of(function));
    let word = module.integer(64);
    let bits = test.reinterpret(callee, word);
    let address = test.and(bits, word.int(!CLOSURE_MARK));
    test.branch(test.equal(address, bits), &plain, &closed);

    let finish = |builder: &Builder, made: Value| {
        let places =
            (0..arguments.len()).map(Place::Parameter).chain([Place::Whole, Place::Result]);
        places.for_each(|place| call.copy_attributes(place, made, place));
        builder.ret(made);
    };
    finish(&plain, plain.call_as(call.call_type(), callee, &arguments));
    let frame = closed.reinterpret(address, module.pointer());
    let code = closed.load(module.pointer(), frame);
    finish(&closed, closed.call_as(signature, code, &[&arguments[..], &[frame]].concat()));
    function
}
