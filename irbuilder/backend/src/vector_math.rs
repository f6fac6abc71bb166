//! Lets x86 loops that call `exp`, `sin` and their kin be vectorised, through glibc's libmvec.
//! Its results may be 4 units off in the last place, so only `-ffast-math` calls may use it.

use inkwell::module::Module;
use llvm_sys::LLVMTypeKind;

use crate::ir::{ModuleExt, Value};
use crate::{Processor, system};

/// Tells the vectoriser of each call's vector forms.
pub(crate) fn offer(module: &Module<'_>, processor: &Processor) {
    let mut declared = Vec::new();
    for function in module.undefined().into_iter().filter(|each| each.is_function()) {
        let mut calls = function.calls();
        calls.retain(|call| call.may_approximate() && call.call_type() == function.value_type());
        if calls.is_empty() {
            continue;
        }
        let forms = vector_forms(module, function, processor);
        // The first part is LLVM's name for the form, and the symbol follows in brackets.
        let describe =
            |form: &Value| format!("_ZGV_LLVM_{}({})", &form.name()["_ZGVb".len()..], form.name());
        let list = forms.iter().map(describe).collect::<Vec<_>>().join(",");
        for call in calls.into_iter().filter(|_| !list.is_empty()) {
            call.set("vector-function-abi-variant", &list);
        }
        declared.extend(forms);
    }
    module.keep(&declared);
}

fn vector_forms(module: &Module<'_>, function: Value, processor: &Processor) -> Vec<Value> {
    let (signature, name) = (function.value_type(), function.name());
    let (scalar, parameters) = (signature.result(), signature.parameters());
    let is_real =
        matches!(scalar.kind(), LLVMTypeKind::LLVMFloatTypeKind | LLVMTypeKind::LLVMDoubleTypeKind);
    if !is_real || parameters.iter().any(|&parameter| parameter != scalar) {
        return Vec::new();
    }
    let form = |(letter, bits): (char, u32)| {
        let lanes = bits / module.bits_of(scalar);
        let symbol = format!("_ZGV{letter}N{lanes}{}_{name}", "v".repeat(parameters.len()));
        let vector = scalar.vector(lanes);
        let signature = vector.function(&vec![vector; parameters.len()], false);
        system::library_has(&symbol).then(|| module.declare(&symbol, signature))
    };
    [('b', 128)]
        .into_iter()
        .chain(has_avx2(processor).then_some(('d', 256)))
        .filter_map(form)
        .collect()
}

/// A wrong "no" costs only speed.
fn has_avx2(processor: &Processor) -> bool {
    const FAMILIES: [&str; 9] =
        ["x86-64-v3", "x86-64-v4", "znver", "well", "lake", "rapids", "avx2", "avx512", "forest"];
    let of_name = FAMILIES.iter().any(|family| processor.name.contains(family));
    processor.features.split(',').fold(of_name, |has, feature| match feature {
        "+avx2" | "+avx512f" => true,
        "-avx2" | "-avx" => false,
        _ => has && !feature.starts_with("-sse3") && !feature.starts_with("-sse4."),
    })
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use crate::{Level, Options, Output, Processor, compile_host, ir};

    fn assembly(flags: &str, processor: &str) -> String {
        let text = format!(
            "declare double @exp(double) memory(none) nounwind willreturn
            define void @each(ptr %values) {{
            entry:
              br label %loop
            loop:
              %index = phi i64 [0, %entry], [%next, %loop]
              %address = getelementptr inbounds double, ptr %values, i64 %index
              %x = load double, ptr %address
              %y = call {flags} double @exp(double %x)
              store double %y, ptr %address
              %next = add i64 %index, 1
              %is_done = icmp eq i64 %next, 1000
              br i1 %is_done, label %done, label %loop
            done:
              ret void
            }}"
        );
        let context = Context::create();
        let processor = Processor::named(processor).unwrap();
        let options = Options { level: Level::O2, processor, ..Options::default() };
        let module = ir::parse(&context, &text).unwrap();
        String::from_utf8(compile_host(&module, &options, Output::Assembly).unwrap()).unwrap()
    }

    #[test]
    fn only_approximate_calls_are_vectorised_and_only_as_wide_as_the_processor() {
        assert!(!assembly("contract", "haswell").contains("_ZGV"));
        assert!(assembly("fast", "haswell").contains("_ZGVdN4v_exp"));
        let baseline = assembly("fast", "x86-64");
        assert!(baseline.contains("_ZGVbN2v_exp") && !baseline.contains("_ZGVd"));
    }
}
