//! Joins the two halves of a C++ file: the module that Ferry made of its constructs, and Clang's of
//! all the rest. They call each other by name, private functions too.
//!
//! Clang compiles once, for the host. For a device, the other modules here turn its half into what
//! `codegen` would have made.

mod dispatch;
mod initializers;
mod library;
mod throws;
mod variables;
mod variadic;
mod variants;

use std::hash::{Hash, Hasher};

use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMVisibility};
use rustc_hash::{FxHashSet, FxHasher};

pub use self::dispatch::TableEntry;
use crate::ir::{self, Messages, ModuleExt, Place, Value};
use crate::marks::FROM_CLANG;
use crate::{Result, Target};
pub use variants::Redirection;

/// What Clang says of every function, unless an option or an attribute asks for more.
const BASE_FEATURES: &str = "+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87";

pub struct Half<'h> {
    pub bitcode: &'h [u8],
    /// The functions that exist only to join the halves.
    pub private: &'h [String],
    /// Clang's name for a global, and Ferry's.
    pub renamings: &'h [(String, String)],
    /// The globals that Ferry's module defines only in Clang's stead.
    pub stand_ins: Vec<&'h str>,
    pub redirections: Vec<Redirection<'h>>,
}

impl Half<'_> {
    /// Tells this file's private symbols from those of any other.
    fn suffix(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.bitcode.hash(&mut hasher);
        hasher.finish()
    }
}

/// `None` is the host.
pub fn join<'ctx>(
    context: &'ctx inkwell::context::Context,
    own: Module<'ctx>,
    half: &Half,
    target: Option<Target>,
) -> Result<Module<'ctx>> {
    let module = ir::load(context, half.bitcode)?;
    for (old, new) in half.renamings {
        if let Some(variable) = module.variable(old) {
            variable.set_name(new);
            variable.set_linkage(LLVMLinkage::LLVMExternalLinkage);
            variable.set_visibility(LLVMVisibility::LLVMHiddenVisibility);
        }
    }
    half.private.iter().filter_map(|name| module.function(name)).for_each(drop_promises);
    let mut resident = FxHashSet::default();
    for variable in half.stand_ins.iter().filter_map(|name| own.variable(name)) {
        resident.extend((!variable.is_declaration()).then(|| variable.name()));
        variable.make_declaration();
    }
    if let Some(target) = target {
        adapt_to_device(&module, &own, &resident, half.suffix(), target);
    }
    variants::redirect(&module, &half.redirections);
    let mut hidden = Vec::new();
    for definition in needed_by(&own, &module).into_iter().filter(|it| it.is_local()) {
        definition.set_linkage(LLVMLinkage::LLVMExternalLinkage);
        hidden.push(definition.name());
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

/// The entries that the host's joined module needs, so that kernels can call the virtual functions
/// of its objects.
pub fn table_entries<'ctx>(module: &Module<'ctx>, half: &Half) -> Vec<TableEntry<'ctx>> {
    dispatch::entries(module, half.suffix())
}

/// A cut takes references, but to objects of which only a part may be mapped, or none.
fn drop_promises(cut: Value) {
    for index in 0..cut.parameters().len() {
        for promise in ["nonnull", "dereferenceable"] {
            cut.remove(Place::Parameter(index), promise);
        }
    }
}

fn needed_by(own: &Module<'_>, module: &Module<'_>) -> Vec<Value> {
    let names = FxHashSet::from_iter(own.undefined().into_iter().map(Value::name));
    let mut symbols = [module.globals(), module.aliases()].concat();
    symbols.retain(|symbol| names.contains(&symbol.name()));
    symbols
}

fn adapt_to_device<'ctx>(
    module: &Module<'ctx>,
    own: &Module<'ctx>,
    resident: &FxHashSet<String>,
    suffix: u64,
    target: Target,
) {
    initializers::keep_for(module, resident);
    variables::keep_on_device(module, own, resident);
    dispatch::pair_tables(module, suffix);
    drop_host_code(module, own);

    for function in module.definitions() {
        function.run_passes(c"lower-invoke,unreachableblockelim");
        function.clear_personality();
        function.clear_section();
        function.add(FROM_CLANG);
        // It would keep the function from being inlined.
        function.remove(Place::Whole, "denormal-fp-math");
        // The link chooses the processor, and may choose a better one.
        if function.setting("target-features").is_some_and(|it| it == BASE_FEATURES) {
            function.remove(Place::Whole, "target-features");
        }
    }
    // Ferry's half calls the library too, in the functions that it has restated.
    [module, own].into_iter().for_each(throws::stop_at_each);
    library::adapt(module, target);
    variables::reach_through_pointers(module, own);
    dispatch::translate_addresses(module);
    if target != Target::Cpu {
        variadic::pack(module);
    }
    drop_host_code(module, own);
}

/// A kernel of another file may call any public function but `main`. That file has its own instance
/// of each inline function and template, which are most of what Clang makes.
fn drop_host_code(module: &Module<'_>, own: &Module<'_>) {
    for list in ["llvm.used", "llvm.compiler.used"] {
        module.take_list(list);
    }
    if let Some(main) = module.function("main").filter(|it| !it.is_declaration()) {
        main.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    }
    module.globals().into_iter().for_each(Value::leave_comdat);
    module.keep(&needed_by(own, module));
    module.drop_unused();
    module.take_list("llvm.compiler.used");
}
