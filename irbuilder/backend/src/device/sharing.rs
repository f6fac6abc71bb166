//! No other thread can reach the stack of a fork-join kernel's main thread. So where a function that
//! Clang compiled leads to a parallel region, the variables that it may share move off the stack.
//! `regions` does the same for its own functions.

use abi::image::Shape;
use abi::rt;
use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMOpcode};
use rustc_hash::FxHashSet;

use super::graph::{self, Graph, Pointers};
use super::kernels;
use crate::ir::{Builder, ModuleExt, Place, Value};
use crate::marks::FROM_CLANG;
use crate::sanitize::slots::{Slots, is_lifetime_marker};

/// Comes before the runtime is linked.
pub(super) fn move_variables(module: &Module<'_>) {
    let mut functions = module.definitions();
    let is_fork_join =
        |it: &Value| it.setting(kernels::KERNEL).as_deref() == Some(Shape::ForkJoin.name());
    let kernels = Vec::from_iter(functions.iter().copied().filter(is_fork_join));
    functions.retain(|function| function.has(FROM_CLANG));
    if kernels.is_empty() || functions.is_empty() {
        return;
    }
    let (forking, graph) = (forking(module), Graph::of(module));
    let reached = kernels.iter().flat_map(|it| graph.reached_from(&it.name(), Pointers::Anywhere));
    let reached = FxHashSet::from_iter(reached);
    functions.retain(|function| forking.contains(function) && reached.contains(&*function.name()));
    if functions.is_empty() {
        return;
    }
    let helpers = [define_take(module), define_release(module)];
    functions.into_iter().for_each(|function| move_off_stack(module, function, helpers));
}

fn forking(module: &Module<'_>) -> FxHashSet<Value> {
    let mut seeds = Vec::from_iter(module.function(rt::__ferry_parallel.name));
    let direct = graph::with_callers(seeds.clone());
    if direct.into_iter().any(graph::is_pointed_at) {
        let calls = module.instructions().into_iter().filter(|it| it.is_indirect_call());
        seeds.extend(calls.map(Value::parent));
    }
    graph::with_callers(seeds)
}

fn helper(module: &Module<'_>, name: &str, signature: crate::ir::Type) -> (Value, [Builder; 2]) {
    let function = module.new_function(name, signature);
    function.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    ["alwaysinline", "convergent", "nounwind"].into_iter().for_each(|name| function.add(name));
    let [test, main, other] = [(); 3].map(|()| Builder::body_of(function));
    let answer = test.call(module.runtime(*rt::__ferry_is_main), &[]);
    test.branch(test.equal(answer, answer.ty().zero()), &other, &main);
    (function, [main, other])
}

/// Takes a slot, its size and its alignment, and returns where the variable is to be.
fn define_take(module: &Module<'_>) -> Value {
    let (pointer, word) = (module.pointer(), module.integer(64));
    let (function, [main, other]) =
        helper(module, "share", pointer.function(&[pointer, word, word], false));
    let parameters = function.parameters();
    main.ret(main.call(module.runtime(*rt::__ferry_share), &parameters[1..]));
    other.ret(parameters[0]);
    function
}

fn define_release(module: &Module<'_>) -> Value {
    let (function, [main, other]) =
        helper(module, "unshare", module.void().function(&[module.pointer()], false));
    main.call(module.runtime(*rt::__ferry_unshare), &function.parameters());
    main.ret_void();
    other.ret_void();
    function
}

fn move_off_stack(module: &Module<'_>, function: Value, [take, release]: [Value; 2]) {
    let (instructions, word) = (function.instructions(), module.integer(64));
    let (slots, first_block) = (Slots::of(&instructions), instructions[0].block());
    let returns = instructions.iter().filter(|it| it.opcode() == Some(LLVMOpcode::LLVMRet));
    let returns = Vec::from_iter(returns.copied());
    let all = instructions.iter().copied().filter(|it| it.opcode() == Some(LLVMOpcode::LLVMAlloca));
    let (mut fixed, grown): (Vec<_>, Vec<_>) =
        all.partition(|it| it.block() == first_block && it.operand(0).as_number() == Some(1));
    fixed.retain(|&slot| !slots.is_private(slot));
    let users = fixed.iter().flat_map(|slot| slot.users());
    users.filter(|&it| is_lifetime_marker(it)).for_each(Value::erase);

    let entry = Builder::before(function.first_statement());
    let mut variables =
        Vec::from_iter(fixed.iter().map(|&it| (it, it.allocated_type(), it.alignment())));
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        let copy = function.attribute(Place::Parameter(index), "byval");
        let stated =
            function.attribute(Place::Parameter(index), "align").map_or(1, |it| it.number());
        variables.extend(copy.map(|it| (parameter, it.ty(), stated as u32)));
    }
    let mut moved = Vec::new();
    for (variable, ty, alignment) in variables {
        let bytes = word.int(module.size_of(ty));
        let place = entry.call(take, &[module.pointer().zero(), bytes, word.int(alignment.into())]);
        variable.replace_uses_with(place);
        place.set_operand(0, variable);
        if !variable.is_instruction() {
            entry.copy_overlapping(place, variable, bytes);
        }
        moved.push(place);
    }
    for &exit in &returns {
        let builder = Builder::before(exit);
        moved.iter().rev().for_each(|&place| _ = builder.call(release, &[place]));
    }
    grown.into_iter().for_each(|slot| move_to_heap(module, slot, &returns));
    for call in function.instructions().into_iter().filter(|it| it.is_call()) {
        if matches!(&*call.callee().name(), "llvm.stacksave.p0" | "llvm.stackrestore.p0") {
            call.replace(module.pointer().zero());
        }
    }
}

/// An array of variable length lasts until its declaration is reached again, or the function returns.
fn move_to_heap(module: &Module<'_>, slot: Value, returns: &[Value]) {
    let (pointer, word, here) = (module.pointer(), module.integer(64), Builder::before(slot));
    if slot.stem() != "vla" {
        let reason = module.new_text("`alloca` in a function that leads to a parallel region");
        here.call(module.runtime(*rt::__ferry_unavailable), &[reason]);
        return;
    }
    let entry = Builder::before(slot.parent().first_instruction());
    let latest = entry.alloca(pointer, None, 8);
    entry.store(pointer.zero(), latest);
    let free = |at: &Builder| {
        at.call(module.runtime(*rt::omp_free), &[at.load(pointer, latest), word.zero()]);
    };
    returns.iter().for_each(|&exit| free(&Builder::before(exit)));
    free(&here);
    let each = word.int(module.size_of(slot.allocated_type()));
    let bytes = here.multiply(here.resize(slot.operand(0), word), each);
    let alignment = word.int(slot.alignment().into());
    let block = here.call(module.runtime(*rt::__ferry_allocate), &[bytes, alignment]);
    here.store(block, latest);
    slot.replace(block);
}
