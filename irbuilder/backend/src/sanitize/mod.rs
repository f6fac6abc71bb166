//! `-fsanitize=offload`: puts a check before each access that could reach mapped or shared memory.
//!
//! ```text
//!                                     call @__ferry_check(ptr %p, i64 8, i32 WRITE, ptr @label)
//! store double %x, ptr %p        =>   store double %x, ptr %p
//! ```
//!
//! It runs on one file's IR before any optimisation, and only adds calls, which `abi::check`
//! describes. It needs nothing of the frontend but the C library's and libomp's names. A frontend
//! may describe its accesses in metadata; any other access is labelled by its debug position.

mod accesses;
mod checks;
mod copies;
mod lifetimes;
pub(crate) mod slots;
mod tasks;
#[cfg(test)]
mod tests;

use inkwell::module::Module;

use self::checks::Checks;
use self::slots::Slots;
use crate::ir::ModuleExt;

#[derive(Clone, Copy, Debug)]
pub struct Sanitizing {
    pub is_host: bool,
    /// Whether advice should name OpenACC's clauses.
    pub is_openacc: bool,
}

pub fn sanitize(module: &Module<'_>, sanitizing: Sanitizing) {
    let checks = Checks::new(module, sanitizing.is_host, sanitizing.is_openacc);
    for function in module.definitions() {
        let instructions = function.instructions();
        let slots = Slots::of(&instructions);
        let found = Vec::from_iter(instructions.iter().flat_map(|&it| accesses::of(module, it)));
        let copies = copies::find(module, &found, &slots);
        let endings = sanitizing.is_host.then(|| lifetimes::find(function, &instructions, &slots));
        for access in &found {
            checks.access(access, &slots, &copies);
        }
        for &instruction in &instructions {
            checks.call(instruction);
        }
        endings.into_iter().flatten().for_each(|moment| moment.mark(&checks));
    }
    if sanitizing.is_host {
        tasks::instrument(&checks);
    }
}
