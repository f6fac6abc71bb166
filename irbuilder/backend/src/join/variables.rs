//! Which of Clang's variables a device has, and how its code reaches a `link` variable.

use abi::registration::LINK_SUFFIX;
use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, ModuleExt, Value};

/// A device has the `resident` variables, the constants, the static variables of functions, and what
/// Clang made for its own use. The others are left to the link, which reports those in use.
pub(super) fn keep_on_device(module: &Module<'_>, own: &Module<'_>, resident: &FxHashSet<String>) {
    for variable in module.variables().into_iter().filter(|it| !it.is_declaration()) {
        let name = variable.name();
        // A name with a dot is that of a list, a temporary, or a static variable of a C function.
        let is_implied = name.starts_with("_ZZ") || name.starts_with("_ZG") || name.contains('.');
        let is_linked = pointer_to(variable, own).is_some();
        if is_linked || !(is_implied || variable.is_read_only() || resident.contains(&name)) {
            if variable.is_local() && own.variable(&name).is_none() && !is_linked {
                // Another file may have a public variable of this name.
                variable.set_name(&format!("{name}.0"));
            }
            variable.make_declaration();
        }
    }
}

fn pointer_to(variable: Value, own: &Module<'_>) -> Option<Value> {
    own.variable(&(variable.name() + LINK_SUFFIX))
}

/// Each function loads the address of a `link` variable from the pointer that Ferry's half defines.
pub(super) fn reach_through_pointers(module: &Module<'_>, own: &Module<'_>) {
    let declare = |variable: Value| {
        let name = pointer_to(variable, own)?.name();
        Some((variable, module.new_variable(&name, module.pointer(), 0)))
    };
    let pointers = FxHashMap::from_iter(module.variables().into_iter().filter_map(declare));
    if pointers.is_empty() {
        return;
    }
    for function in module.definitions() {
        let (instructions, mut known) = (function.instructions(), FxHashMap::default());
        let entry = Builder::before(function.first_statement());
        for instruction in instructions {
            for (index, operand) in (0..).zip(instruction.operands()) {
                if let Some(computed) = compute(&entry, operand, &pointers, &mut known) {
                    instruction.set_operand(index, computed);
                }
            }
        }
    }
}

/// The instruction that takes the place of a constant, if that mentions a `link` variable.
fn compute(
    entry: &Builder,
    constant: Value,
    pointers: &FxHashMap<Value, Value>,
    known: &mut FxHashMap<Value, Option<Value>>,
) -> Option<Value> {
    if !constant.is_constant() {
        return None;
    }
    if let Some(&computed) = known.get(&constant) {
        return computed;
    }
    let computed = if constant.is_global() {
        pointers.get(&constant).map(|&pointer| entry.load(constant.ty(), pointer))
    } else {
        let old = constant.operands();
        let each = |&part: &Value| compute(entry, part, pointers, known).unwrap_or(part);
        let new = Vec::from_iter(old.iter().map(each));
        (new != old).then(|| entry.expand(constant, &new)).flatten()
    };
    known.insert(constant, computed);
    computed
}
