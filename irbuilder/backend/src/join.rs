//! Joins the two halves of a C++ file: the module that Ferry made of its constructs, and Clang's of
//! all the rest. They call each other by name, private functions too.

use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMVisibility};
use rustc_hash::FxHashSet;

use crate::ir::{self, Messages, ModuleExt};
use crate::{Result, Target};

pub struct Half<'h> {
    pub bitcode: &'h [u8],
    /// The functions that exist only to join the halves.
    pub private: &'h [String],
    /// Clang's name for a global, and Ferry's.
    pub renamings: &'h [(String, String)],
    /// The globals that Ferry's module defines only in Clang's stead.
    pub stand_ins: Vec<&'h str>,
}

/// `None` is the host.
pub fn join<'ctx>(
    context: &'ctx inkwell::context::Context,
    own: Module<'ctx>,
    half: &Half,
    target: Option<Target>,
) -> Result<Module<'ctx>> {
    let module = ir::load(context, half.bitcode)?;
    let mut hidden = Vec::new();
    for (old, new) in half.renamings {
        if let Some(variable) = module.variable(old) {
            variable.set_name(new);
            variable.set_linkage(LLVMLinkage::LLVMExternalLinkage);
            variable.set_visibility(LLVMVisibility::LLVMHiddenVisibility);
        }
    }
    let mut resident = FxHashSet::default();
    for variable in half.stand_ins.iter().filter_map(|name| own.variable(name)) {
        resident.extend((!variable.is_declaration()).then(|| variable.name()));
        variable.make_declaration();
    }
    if target.is_some() {
        crate::device::cxx::keep_device_part(&module, &resident);
    }
    for needed in own.undefined() {
        let named = module
            .global(&needed.name())
            .or_else(|| module.aliases().into_iter().find(|alias| alias.name() == needed.name()));
        if let Some(definition) = named.filter(|it| it.is_local()) {
            definition.set_linkage(LLVMLinkage::LLVMExternalLinkage);
            hidden.push(needed.name());
        }
    }
    let messages = Messages::of(&module);
    module.absorb(own, &messages)?;
    for name in hidden.iter().chain(half.private) {
        if let Some(global) = module.global(name).filter(|it| !it.is_declaration()) {
            global.set_linkage(LLVMLinkage::LLVMInternalLinkage);
        }
    }
    Ok(module)
}
