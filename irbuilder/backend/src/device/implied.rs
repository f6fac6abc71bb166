//! Leaves out the kernels that no directive asks for, where they reach what the device cannot do.
//! The runtime then runs their regions on the host.

use abi::registration::attribute::{
    CALLS_POINTERS, CONCURRENT, IMPLIED, LENDS_STORAGE, MOVES_STORAGE,
};
use llvm_sys::LLVMLinkage;

use super::link::Link;
use super::missing::Suspects;
use super::{graph, kernels, tables};
use crate::Result;
use crate::ir::{ModuleExt, Value};

/// A region that an image has no kernel for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// Its file and line.
    pub place: String,
    pub reason: String,
}

pub(super) fn leave_out(link: &Link<'_, '_>, suspects: &Suspects) -> Result<Vec<LeftOut>> {
    let mut implied = link.module.definitions();
    implied.retain(|&function| kernels::is_kernel(function) && function.has(IMPLIED));
    if implied.is_empty() {
        return Ok(Vec::new());
    }
    // Each with the attribute of the kernels that it matters to.
    let mut obstacles = Vec::from_iter(
        suspects.culprits(link).into_iter().map(|it| (it, suspects.problem_with(it), IMPLIED)),
    );
    for function in link.module.definitions() {
        let name = link.name_of(&function.name());
        if function.has(CALLS_POINTERS) {
            obstacles.push((function, format!("`{name}` calls a procedure pointer"), IMPLIED));
        }
        if function.has(MOVES_STORAGE) {
            let reason =
                format!("`{name}` may allocate a part of an argument, or set a pointer in one");
            obstacles.push((function, reason, LENDS_STORAGE));
        }
    }
    // Such a region calls no binding that is not pure.
    let contents =
        Vec::from_iter(tables::all(link.module).into_iter().filter_map(Value::initializer));
    let follows = |value: Value, user: Value| {
        let is_binding = value.is_function() && contents.contains(&user);
        !is_binding || value.has(CONCURRENT)
    };
    let mut left_out = Vec::new();
    for (culprit, reason, mark) in obstacles {
        let users = graph::with_users(vec![culprit], follows);
        for kernel in implied.extract_if(.., |it| it.has(mark) && users.contains(it)) {
            let place = kernel.setting(IMPLIED).unwrap_or_default();
            left_out.push(LeftOut { place, reason: reason.clone() });
            kernel.set_linkage(LLVMLinkage::LLVMInternalLinkage);
        }
    }
    link.neutral.run(link.module, "globaldce").map(|()| left_out)
}
