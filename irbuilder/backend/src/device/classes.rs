//! What C++'s polymorphic classes need of the whole program: a way from the host's virtual tables to
//! the device's, and the descriptions of types that libstdc++ holds.

use abi::rt;
use abi::support::Bases;
use inkwell::module::Module;
use llvm_sys::LLVMLinkage;

use crate::ir::{Builder, ModuleExt, Value};
use crate::marks::FROM_CLANG;

/// Comes before the unused functions go. An object points past the start of its table, and at its
/// end if the class has virtual bases but no virtual function.
pub(super) fn define_translation(module: &Module<'_>, pairs: &[Value]) {
    let Some(function) = module.function(rt::__ferry_device_virtual_table.name) else { return };
    let (pointer, word) = (module.pointer(), module.integer(64));
    let (builder, given) = (Builder::body_of(function), function.parameters()[0]);
    let number = builder.reinterpret(given, word);
    let found = pairs.iter().fold(given, |otherwise, &pair| {
        let Some(table) = pair.initializer().map(|it| it.operand(1)) else { return otherwise };
        let host = builder.reinterpret(builder.load(pointer, pair), word);
        let offset = builder.subtract(number, host);
        let before = builder.subtract(offset, word.int(1));
        let is_inside = builder.is_below(before, word.int(module.size_of(table.value_type())));
        builder.select(is_inside, builder.element(module.integer(8), table, offset), otherwise)
    });
    builder.ret(found);
}

/// A description is an object of one of libstdc++'s classes. Only the device runtime looks at the
/// table of such a class, so that holds just a number for the class.
pub(super) fn describe_types(module: &Module<'_>) {
    let (pointer, word) = (module.pointer(), module.integer(64));
    let constant = |words: &[Value]| {
        let words = pointer.array_of(words);
        let variable = module.new_variable("type", words.ty(), 0);
        variable.set_initializer(words);
        variable.set_read_only(true);
        variable.set_linkage(LLVMLinkage::LLVMPrivateLinkage);
        variable
    };
    let number = |bases: Bases| pointer.address(word.int(bases as u64));
    for missing in module.undefined().into_iter().filter(|it| it.is_variable()) {
        let symbol = missing.name();
        let defined = if let Some(class) = symbol.strip_prefix("_ZTVN10__cxxabiv1") {
            let bases = match class {
                "20__si_class_type_infoE" => Bases::One,
                "21__vmi_class_type_infoE" => Bases::Listed,
                _ => Bases::None,
            };
            constant(&[pointer.zero(), pointer.zero(), number(bases)])
        } else if let Some(name) = symbol.strip_prefix("_ZTI") {
            constant(&[constant(&[number(Bases::Unknown)]), module.new_text(name)])
        } else {
            continue;
        };
        missing.replace_uses_with(defined);
        missing.delete();
    }
}

/// One function stands in the tables for every pure virtual one, and a GPU cannot call a function
/// with other arguments than it takes. So each call through a pointer looks for it first.
pub(super) fn catch_pure_calls(module: &Module<'_>) {
    let Some(pure) = module.function("__cxa_pure_virtual") else { return };
    let check = module.new_function("check_callee", module.void().function(&[pure.ty()], false));
    check.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    check.add("alwaysinline");
    let [test, stop, go_on] = [(); 3].map(|()| Builder::body_of(check));
    test.branch(test.equal(check.parameters()[0], pure), &stop, &go_on);
    stop.call(pure, &[]);
    stop.unreachable();
    go_on.ret_void();
    let functions = module.definitions().into_iter().filter(|function| function.has(FROM_CLANG));
    for call in functions.flat_map(Value::instructions).filter(|it| it.is_indirect_call()) {
        Builder::before(call).call(check, &[call.callee()]);
    }
}
