//! Makes device code of what Clang compiled for the host.

use inkwell::module::Module;
use rustc_hash::FxHashSet;

use crate::ir::ModuleExt;

/// A device has the `resident` variables, the constants, and the static variables of functions.
pub(crate) fn keep_device_part(module: &Module<'_>, resident: &FxHashSet<String>) {
    for list in ["llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"] {
        module.take_list(list);
    }
    for variable in module.variables() {
        let name = variable.name();
        let is_functions_own = name.starts_with("_ZZ") || name.starts_with("_ZGVZ");
        if !variable.is_read_only() && !is_functions_own && !resident.contains(&name) {
            variable.make_declaration();
        }
    }
    for function in module.definitions() {
        function.run_passes(c"lower-invoke,unreachableblockelim");
        function.clear_personality();
    }
}
