//! A device unwinds no stack, so a throw stops the kernel, whether or not a handler waits for it.
//!
//! ```text
//! %e = call @__cxa_allocate_exception(16)
//! call @runtime_error(%e, ...)                =>   call @__ferry_throw("device code threw ...")
//! call @__cxa_throw(%e, @type, @destructor)        unreachable
//! ```
//!
//! The operand is evaluated after the allocation, so none of the code that builds it is left.

use abi::label::source_name;
use abi::rt;
use inkwell::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, ModuleExt, Value};

/// The module has no `invoke` left.
pub(super) fn stop_at_each(module: &Module<'_>) {
    let (mut texts, mut changed) = (FxHashMap::default(), FxHashSet::default());
    for function in module.undefined().into_iter().filter(|it| it.is_function()) {
        let name = function.name();
        for call in function.calls() {
            let Some(thrown) = thrown_by(&name, call) else { break };
            let place = source_name(&call.parent().name()).into_owned();
            let message = format!(
                "device code threw {thrown} in `{place}`, and no device can catch an exception"
            );
            let text = *texts.entry(message).or_insert_with_key(|it| module.new_text(it));
            let stop = module.runtime(*rt::__ferry_throw);
            stop.add("noreturn");
            Builder::before(call).call(stop, &[text]);
            changed.insert(call.parent());
        }
    }
    changed.into_iter().for_each(Value::drop_unreachable_code);
}

/// A phrase for the exception, if a call of this function of the library leads to a throw.
fn thrown_by(symbol: &str, call: Value) -> Option<String> {
    let standard = |class: &str| format!("`std::{class}`");
    Some(match symbol {
        "__cxa_allocate_exception" => {
            let is_throw = |user: &Value| user.is_call() && user.callee().name() == "__cxa_throw";
            // `std::make_exception_ptr` throws nothing yet.
            let throw = call.users().into_iter().find(is_throw);
            throw.and_then(|it| type_named(it.operand(1))).unwrap_or_else(|| "an exception".into())
        }
        "__cxa_rethrow" | "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE" => {
            "an exception again".to_owned()
        }
        "__cxa_bad_cast" => standard("bad_cast"),
        "__cxa_bad_typeid" => standard("bad_typeid"),
        "__cxa_throw_bad_array_new_length" => standard("bad_array_new_length"),
        _ if symbol.contains("__throw_") => {
            standard(source_name(symbol).strip_prefix("std::__throw_")?.trim_end_matches("_fmt"))
        }
        _ => return None,
    })
}

fn type_named(information: Value) -> Option<String> {
    let symbol = information.name();
    Some(format!("`{}`", source_name(&symbol).strip_prefix("typeinfo for ")?))
}
