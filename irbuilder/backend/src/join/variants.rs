//! Makes the calls in Clang's code honour `declare variant`. Ferry's module has a *chooser* for them,
//! which gives the function to call and folds away. So any kind of argument can pass.
//!
//! ```text
//! call @base(%x)  =>  %0 = call @base.chooser()
//!                     call %0(%x)
//! ```

use inkwell::module::Module;

use crate::ir::{Builder, ModuleExt};

pub struct Redirection<'r> {
    pub callee: &'r str,
    /// Only the calls in this function, or else in all that no earlier redirection names.
    pub caller: Option<&'r str>,
    pub chooser: &'r str,
}

pub fn redirect(module: &Module<'_>, redirections: &[Redirection]) {
    for Redirection { callee, caller, chooser } in redirections {
        let Some(callee) = module.function(callee) else { continue };
        for call in callee.users() {
            if call.is_call_or_invoke()
                && call.callee() == callee
                && caller.is_none_or(|caller| call.parent().name() == caller)
            {
                let chooser = module.declare(chooser, module.pointer().function(&[], false));
                call.set_callee(Builder::before(call).call(chooser, &[]));
            }
        }
    }
}
