//! The calls of libraries that differ on a device.

use abi::rt;
use inkwell::module::Module;
use llvm_sys::LLVMLinkage;

use crate::Target;
use crate::ir::{Builder, ModuleExt, Value};

pub(super) fn adapt(module: &Module<'_>, target: Target) {
    for function in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let name = function.name();
        match name.split('.').collect::<Vec<_>>()[..] {
            // A device's variables end with its image, and the host's list must not point into that.
            ["__cxa_atexit" | "__cxa_thread_atexit"] | ["llvm", "invariant", "start", ..] => {
                function.calls().into_iter().for_each(|call| call.replace(call.ty().zero()));
            }
            ["sqrt"] => use_instruction(module, function, "llvm.sqrt.f64"),
            ["sqrtf"] => use_instruction(module, function, "llvm.sqrt.f32"),
            ["llvm", stem @ ("frexp" | "modf"), width, ..]
            | ["llvm", stem @ ("lround" | "llround" | "lrint" | "llrint"), _, width]
                if target != Target::Cpu =>
            {
                call_by_name(module, function, stem, width);
            }
            ["llvm", "powi", width @ ("f32" | "f64"), _] if target != Target::Cpu => {
                raise_to_real(module, function, width);
            }
            _ if name == rt::acc_on_device.name => define_acc_on_device(function, target),
            _ => {}
        }
    }
}

/// Clang leaves a call only for the sake of `errno`, which a device lacks.
fn use_instruction(module: &Module<'_>, function: Value, intrinsic: &str) {
    let signature = function.value_type();
    if signature.parameters() != [signature.result()] {
        return;
    }
    let intrinsic = module.declare(intrinsic, signature);
    for call in function.calls().into_iter().filter(|it| !it.has("nobuiltin")) {
        let computed = Builder::before(call).call(intrinsic, &call.arguments());
        computed.inherit_flags(call);
        call.replace(computed);
    }
}

/// For intrinsics that a GPU's code generator would leave to a library. One with two results
/// stands for a function that stores the second.
fn call_by_name(module: &Module<'_>, intrinsic: Value, stem: &str, width: &str) {
    let name = match width {
        "f32" => format!("{stem}f"),
        "f64" => stem.to_owned(),
        _ => format!("{stem}l"),
    };
    let (signature, pointer) = (intrinsic.value_type(), module.pointer());
    let (result, operand) = (signature.result(), signature.parameters()[0]);
    for call in intrinsic.calls() {
        let (builder, x) = (Builder::before(call), call.operand(0));
        let [first, second] = result.parts()[..] else {
            call.replace(builder.call_as(signature, module.declare(&name, signature), &[x]));
            continue;
        };
        let signature = first.function(&[operand, pointer], false);
        let slot = Builder::before(call.parent().first_instruction()).alloca(second, None, 16);
        let value = builder.call_as(signature, module.declare(&name, signature), &[x, slot]);
        let both = builder.insert(result.undefined(), value, 0);
        call.replace(builder.insert(both, builder.load(second, slot), 1));
    }
}

/// A GPU's code generator would make a `pow` of it too late for the math library.
fn raise_to_real(module: &Module<'_>, intrinsic: Value, width: &str) {
    let real = intrinsic.value_type().result();
    let power = module.declare(&format!("llvm.pow.{width}"), real.function(&[real, real], false));
    for call in intrinsic.calls() {
        let builder = Builder::before(call);
        let exponent = builder.to_real(call.operand(1), real);
        call.replace(builder.call(power, &[call.operand(0), exponent]));
    }
}

fn define_acc_on_device(function: Value, target: Target) {
    let [asked] = function.parameters()[..] else { return };
    let (builder, result) = (Builder::body_of(function), function.value_type().result());
    let kinds = abi::traits::acc_device_types(target.name());
    builder.ret(kinds.into_iter().fold(result.zero(), |otherwise, kind| {
        builder.select(builder.equal(asked, asked.ty().int(kind as u64)), result.int(1), otherwise)
    }));
    function.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    function.add("alwaysinline");
}
