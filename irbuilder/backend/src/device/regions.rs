//! Makes the calls of outlined parallel regions direct.
//!
//! The workers of a fork-join kernel learn their region from the main thread. Through a pointer, its
//! frame would be left out of the stack that the kernel asks for. So a region's address becomes a
//! number, and the workers choose among the regions that their kernel can reach.

use abi::rt;
use inkwell::module::Module;
use llvm_sys::LLVMLinkage;

use super::graph::{Graph, Pointers};
use crate::ir::{Builder, ModuleExt, Value};

const REGION: &str = "ferry-region";

/// Comes before the runtime is inlined.
pub(super) fn mark(module: &Module<'_>) {
    let bodies = module.calls_of(*rt::__ferry_parallel).into_iter().map(|call| call.operand(0));
    bodies.filter(|body| body.is_function()).for_each(|body| body.add(REGION));
}

pub(super) fn call_directly(module: &Module<'_>) {
    let calls = module.calls_of(*rt::__ferry_run_region);
    if calls.is_empty() {
        return;
    }
    let number = |number| module.pointer().address(module.integer(64).int(number));
    let regions = module.definitions().into_iter().filter(|function| function.has(REGION));
    let regions: Vec<(Value, Value)> = regions.zip((1..).map(number)).collect();
    let graph = Graph::of(module);
    let choices_at = |call: &Value| {
        let (given, mut choices) = (call.operand(0), regions.clone());
        if given.is_function() {
            choices.retain(|&(region, _)| region == given);
        } else {
            let reached = graph.reached_from(&call.parent().name(), Pointers::Anywhere);
            choices.retain(|(region, _)| reached.contains(&*region.name()));
        }
        choices
    };
    let choices: Vec<_> = calls.iter().map(choices_at).collect();
    for &(region, number) in &regions {
        region.replace_uses_with(number);
    }
    for (call, choices) in calls.into_iter().zip(choices) {
        call.set_callee(chooser(module, call, &choices));
    }
}

/// A function for `call`, which runs the region with the number that it is given.
fn chooser(module: &Module<'_>, call: Value, choices: &[(Value, Value)]) -> Value {
    let chooser = module.new_function("choose_region", call.call_type());
    chooser.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    ["alwaysinline", "convergent", "nounwind"].into_iter().for_each(|name| chooser.add(name));
    let (given, captures) = (chooser.parameters()[0], chooser.parameters()[1]);
    let mut test = Builder::body_of(chooser);
    for &(region, number) in choices {
        let [run, next] = [(); 2].map(|()| Builder::body_of(chooser));
        test.branch(test.equal(given, number), &run, &next);
        run.call(region, &[captures]);
        run.ret_void();
        test = next;
    }
    test.unreachable();
    chooser
}
