//! Moves each outermost loop of a function that has hundreds to a function of its own. LLVM's work on
//! a loop grows with the function around it, so the whole would take quadratic time.

use abi::registration::attribute::MANY_LOOPS;
use inkwell::module::Module;
use rustc_hash::FxHashSet;

use crate::Result;
use crate::ir::{ModuleExt, Place};
use crate::machine::Machine;

pub fn split(machine: &Machine, module: &Module<'_>) -> Result<()> {
    let before = module.definitions();
    let (long, mut others): (Vec<_>, Vec<_>) = before.iter().partition(|it| it.has(MANY_LOOPS));
    if long.is_empty() {
        return Ok(());
    }
    // A loop then takes values as its arguments, and not the addresses of its variables.
    long.iter().for_each(|it: &&crate::ir::Value| it.run_passes(c"sroa,loop-simplify"));
    // The pass takes no list of functions, but leaves alone those with this attribute.
    others.retain(|it| !it.has("optnone"));
    others.iter().for_each(|it| it.add("optnone"));
    machine.run(module, "loop-extract")?;
    others.iter().for_each(|it| it.remove(Place::Whole, "optnone"));
    let before = FxHashSet::from_iter(&before);
    for new in module.definitions().iter().filter(|it| !before.contains(it)) {
        new.add("noinline");
    }
    Ok(())
}
