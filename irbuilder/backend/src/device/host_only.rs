//! C++ mentions much that it will never run on a device: the code that builds the message of an
//! exception, and every virtual function of a class. What the device cannot have of that must not
//! fail the link. It stops a kernel that does get there.

use abi::rt;
use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMOpcode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::link::Link;
use super::missing::Suspects;
use super::{graph, initializers};
use crate::Result;
use crate::ir::{Block, Builder, ModuleExt, Value};
use crate::marks::{FROM_CLANG, VIRTUAL_TABLE_PREFIX};

fn is_table(value: Value) -> bool {
    // The second kind serves while a virtual base is constructed.
    let has_name =
        |name: String| name.starts_with(VIRTUAL_TABLE_PREFIX) || name.starts_with("_ZTC");
    value.is_variable() && has_name(value.name())
}

/// Comes before the runtime is linked, from which [`remove`] may need one more function.
pub(super) fn prepare(module: &Module<'_>) {
    if module.variables().into_iter().any(is_table) {
        module.keep(&[module.runtime(*rt::__ferry_fail)]);
    }
}

pub(super) fn remove(link: &Link<'_, '_>, suspects: &Suspects) -> Result<()> {
    let module = link.module;
    let kept = module.take_list("llvm.compiler.used");
    if kept.is_empty() && !module.definitions().into_iter().any(|it| it.has(FROM_CLANG)) {
        return Ok(());
    }
    let culprits = suspects.culprits(link);
    let unavailable = || graph::with_users(culprits.clone(), |_, user| !is_table(user));
    if !culprits.is_empty() {
        // The first round frees the functions that have only their own throws to blame.
        throw_sooner(module, &FxHashSet::from_iter(culprits.iter().copied()));
        throw_sooner(
            module,
            &FxHashSet::from_iter(unavailable().into_iter().chain(culprits.clone())),
        );
        let unavailable = unavailable();
        replace_virtual_functions(link, &unavailable);
        initializers::drop_unneeded(module, &unavailable);
    }
    link.neutral.run(module, "globaldce")
}

/// Where only a throw can follow, it takes the place of the first use of something unavailable.
fn throw_sooner(module: &Module<'_>, unavailable: &FxHashSet<Value>) {
    let Some(throw) = module.function(rt::__ferry_throw.name) else { return };
    // The message of each function that always throws. One that is given none has its own.
    let mut throwers = FxHashMap::from_iter([(throw, None)]);
    let (mut pending, mut doomed) = (vec![throw], FxHashMap::default());
    while let Some(thrower) = pending.pop() {
        for caller in FxHashSet::from_iter(thrower.calls().into_iter().map(Value::parent)) {
            let blocks = doomed_blocks(caller, &throwers);
            if let Some(&message) = blocks.get(&caller.blocks()[0])
                && throwers.insert(caller, Some(message)).is_none()
            {
                pending.push(caller);
            }
            doomed.insert(caller, blocks);
        }
    }
    let is_unavailable = |instruction: &Value| {
        let mentioned = graph::globals_in(instruction.operands().into_iter());
        mentioned.iter().any(|global| unavailable.contains(global))
    };
    for (function, blocks) in doomed {
        let mut has_changed = false;
        for (block, message) in blocks {
            let mut code =
                block.instructions().skip_while(|it| it.opcode() == Some(LLVMOpcode::LLVMPHI));
            if let Some(first) = code.find(is_unavailable) {
                Builder::before(first).call(throw, &[message]).add("noreturn");
                has_changed = true;
            }
        }
        if has_changed {
            function.drop_unreachable_code();
        }
    }
}

/// The blocks from which every way out is a throw, each with the message of one.
fn doomed_blocks(
    function: Value,
    throwers: &FxHashMap<Value, Option<Value>>,
) -> FxHashMap<Block, Value> {
    let message_of = |call: Value| {
        let known = call.is_call().then(|| throwers.get(&call.callee()))??;
        Some(known.unwrap_or_else(|| call.operand(0)))
    };
    let (mut throws, mut exits) = (Vec::new(), Vec::new());
    let mut predecessors = FxHashMap::<Block, Vec<Block>>::default();
    for block in function.blocks() {
        let successors = block.terminator().successors();
        match block.instructions().find_map(message_of) {
            Some(message) => throws.push((block, message)),
            None if successors.is_empty() => exits.push(block),
            None => {
                successors.iter().for_each(|&it| predecessors.entry(it).or_default().push(block))
            }
        }
    }
    let before = |block: Block| predecessors.get(&block).into_iter().flatten().copied();
    let mut survivors = FxHashSet::default();
    while let Some(block) = exits.pop() {
        if survivors.insert(block) {
            exits.extend(before(block));
        }
    }
    let mut doomed = FxHashMap::default();
    while let Some((block, message)) = throws.pop() {
        if !survivors.contains(&block) && !doomed.contains_key(&block) {
            doomed.insert(block, message);
            throws.extend(before(block).map(|earlier| (earlier, message)));
        }
    }
    doomed
}

fn replace_virtual_functions(link: &Link<'_, '_>, unavailable: &FxHashSet<Value>) {
    let (module, mut substitutes) = (link.module, FxHashMap::default());
    for table in module.variables().into_iter().filter(|&it| is_table(it)) {
        let Some(old) = table.initializer() else { continue };
        let mut entry = |entry: Value| match unavailable.contains(&entry) {
            true => *substitutes.entry(entry).or_insert_with(|| substitute(link, entry)),
            false => entry,
        };
        // There is one array for the class, and one for each further base.
        let arrays = old.operands().into_iter().map(|array| match array.operands() {
            entries if entries.is_empty() => array,
            entries => {
                module.pointer().array_of(&Vec::from_iter(entries.into_iter().map(&mut entry)))
            }
        });
        let arrays = Vec::from_iter(arrays);
        if !arrays.is_empty() {
            table.set_initializer(old.ty().holding(&arrays));
        }
    }
}

fn substitute(link: &Link<'_, '_>, function: Value) -> Value {
    let (module, name) = (link.module, link.name_of(&function.name()));
    let substitute = module.new_function("unavailable", function.value_type());
    substitute.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    let message =
        format!("device code called the virtual function `{name}`, which cannot run on a device");
    let builder = Builder::body_of(substitute);
    builder.call(module.runtime(*rt::__ferry_fail), &[module.new_text(&message)]);
    builder.unreachable();
    substitute
}
