//! Makes functions and calls from C, Rust and the primitives agree with each other and the device.

use std::iter::Peekable;
use std::vec::IntoIter;

use inkwell::module::Module;
use llvm_sys::LLVMTypeKind;

use crate::Target;
use crate::ir::{Builder, ModuleExt, Place, Type, Value};

/// These describe the host's processor, stack or linker.
const HOST_ATTRIBUTES: &str = "target-cpu target-features tune-cpu probe-stack nonlazybind uwtable \
    ssp sspstrong sspreq optnone";

/// Must come before any pass that could copy or move a barrier.
pub(super) fn prepare(module: &Module<'_>, target: Target) {
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        for name in HOST_ATTRIBUTES.split(' ') {
            let is_users_choice = target == Target::Cpu && name == "target-features";
            if !is_users_choice {
                function.remove(Place::Whole, name);
            }
        }
        function.add("nounwind");
        if target.runs_on_host() && !function.is_declaration() {
            // A large frame must not step over the guard page of a thread's stack.
            function.set("probe-stack", "inline-asm");
            function.add_unwind_table();
        }
        if target == Target::Cpu {
            continue;
        }
        // The optimiser takes this off again wherever it finds no barrier.
        if !function.has("speculatable") {
            function.add("convergent");
        }
        for call in function.instructions().into_iter().filter(|each| each.is_indirect_call()) {
            call.add("convergent");
        }
    }
}

/// A GPU has no library to call for these, but its code generator expands the intrinsics.
pub(super) fn use_memory_intrinsics(module: &Module<'_>) {
    for name in ["memcpy", "memmove", "memset"] {
        let Some(function) = module.function(name) else { continue };
        let &[destination, source, bytes] = &function.parameters()[..] else { continue };
        if !function.is_declaration() {
            continue;
        }
        let builder = Builder::body_of(function);
        match name {
            "memcpy" => builder.copy(destination, source, bytes, 1),
            "memmove" => builder.copy_overlapping(destination, source, bytes),
            _ => builder.fill(destination, builder.resize(source, module.integer(8)), bytes, 1),
        }
        builder.ret(destination);
        // The host's code generator calls the real function for a long copy.
        function.set_name(&format!("{}{name}", abi::rt::DEVICE_LIBC_PREFIX));
        function.set_linkage(llvm_sys::LLVMLinkage::LLVMInternalLinkage);
        function.add("alwaysinline");
    }
}

/// Gives each direct call the signature of its callee, without which LLVM neither inlines it nor,
/// on a GPU, passes its arguments. They differ after a declaration without a prototype, and where
/// C and rustc spell the same registers differently, as for a complex number.
pub(super) fn reconcile(module: &Module<'_>) {
    for function in module.definitions() {
        let signature = function.value_type();
        for call in function.calls() {
            if call.call_type() == signature || signature.is_variadic() {
                continue;
            }
            let builder = Builder::before(call);
            let mut given = call.arguments().into_iter().peekable();
            let parameters = signature.parameters().into_iter();
            let arguments: Vec<Value> =
                parameters.map(|ty| take(module, &builder, &mut given, ty)).collect();
            let replacement = builder.call(function, &arguments);
            for index in 0..arguments.len() {
                let place = Place::Parameter(index);
                function.copy_attributes(place, replacement, place);
            }
            call.replace(adapt(module, &builder, replacement, call.ty()));
        }
    }
}

/// The next argument. rustc has one parameter for a pair of registers, where C has two.
fn take(
    module: &Module<'_>,
    builder: &Builder,
    given: &mut Peekable<IntoIter<Value>>,
    ty: Type,
) -> Value {
    if ty.kind() == LLVMTypeKind::LLVMStructTypeKind
        && given.peek().is_some_and(|next| next.ty() != ty)
    {
        let parts = ty.parts().into_iter().zip(0..);
        return parts.fold(ty.undefined(), |whole, (part, index)| {
            builder.insert(whole, take(module, builder, given, part), index)
        });
    }
    given.next().map_or(ty.zero(), |value| adapt(module, builder, value, ty))
}

/// The value as a callee that expects another type would find it in its register.
fn adapt(module: &Module<'_>, builder: &Builder, value: Value, ty: Type) -> Value {
    use LLVMTypeKind::{LLVMArrayTypeKind, LLVMIntegerTypeKind, LLVMStructTypeKind};
    let given = value.ty();
    if given == ty || ty.is_void() {
        return value;
    }
    let is_scalar =
        |ty: Type| !ty.is_void() && !matches!(ty.kind(), LLVMStructTypeKind | LLVMArrayTypeKind);
    if !is_scalar(given) || !is_scalar(ty) {
        return ty.zero();
    }
    let bits_of = |ty: Type| match ty.kind() {
        LLVMIntegerTypeKind => ty,
        _ => module.integer(module.bits_of(ty)),
    };
    let bits = builder.resize(builder.reinterpret(value, bits_of(given)), bits_of(ty));
    builder.reinterpret(bits, ty)
}
