//! The kernel that runs the constructors of a device's variables. The runtime launches it once, when
//! it has loaded the image.

use abi::image::{INITIALIZER_KERNEL, Shape};
use inkwell::module::Module;
use rustc_hash::FxHashSet;

use super::{graph, kernels};
use crate::ir::{Builder, ModuleExt, Value};
use crate::marks::{INITIALIZERS, INITIALIZES};

pub(super) fn define_kernel(module: &Module<'_>) {
    let functions = module.take_list(INITIALIZERS);
    if functions.is_empty() {
        return;
    }
    let signature = module.void().function(&[module.integer(64)], false);
    let kernel = module.new_function(INITIALIZER_KERNEL, signature);
    kernel.set(kernels::KERNEL, Shape::Serial.name());
    let builder = Builder::body_of(kernel);
    functions.into_iter().for_each(|function| _ = builder.call(function, &[]));
    builder.ret_void();
}

/// `declare target` may enclose a whole header, whose objects are the host's business. One that the
/// device cannot construct does no harm while no other code names it.
pub(super) fn drop_unneeded(module: &Module<'_>, unavailable: &FxHashSet<Value>) {
    let Some(kernel) = module.function(INITIALIZER_KERNEL) else { return };
    for call in kernel.instructions().into_iter().filter(|it| it.is_call()) {
        let function = call.callee();
        let name = unavailable.contains(&function).then(|| function.setting(INITIALIZES)).flatten();
        let Some(variable) = name.and_then(|name| module.variable(&name)) else { continue };
        let users = graph::with_users(vec![variable], |_, _| true);
        let is_needed = |user: Value| {
            user != kernel
                && (kernels::is_kernel(user)
                    || user.has(INITIALIZES) && !unavailable.contains(&user))
        };
        if !users.into_iter().any(is_needed) {
            call.erase();
        }
    }
}
