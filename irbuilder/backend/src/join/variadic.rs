//! Gives Clang's code a GPU's convention for further arguments: the caller packs them, each at its
//! own alignment, and passes the address. See `codegen`'s `abi::variadic`.

use inkwell::module::Module;
use llvm_sys::LLVMOpcode;

use crate::ir::{Builder, ModuleExt, Place, Type, Value};

/// The first word of a System V list in which no register is left, so that only the next is used.
const NO_REGISTERS: u64 = 176 << 32 | 48;

pub(super) fn pack(module: &Module<'_>) {
    for instruction in module.instructions() {
        if instruction.is_call() && instruction.call_type().is_variadic() {
            let callee = instruction.callee();
            if !(callee.is_function() && callee.is_intrinsic()) {
                pack_call(module, instruction);
            }
        } else if instruction.is_offset() && instruction.stem() == "overflow_arg_area.next" {
            read_packed(module, instruction);
        }
    }
    for function in module.functions() {
        if function.value_type().is_variadic() && !function.is_intrinsic() {
            take_buffer(module, function);
        }
    }
}

fn with_buffer(module: &Module<'_>, signature: Type) -> Type {
    signature.result().function(&[signature.parameters(), vec![module.pointer()]].concat(), false)
}

fn copy_attributes(old: Value, new: Value, count: usize) {
    let places = (0..count).map(Place::Parameter).chain([Place::Whole, Place::Result]);
    places.for_each(|place| old.copy_attributes(place, new, place));
}

fn pack_call(module: &Module<'_>, call: Value) {
    let (mut arguments, named) = (call.arguments(), call.call_type().parameters().len());
    let (mut end, mut places) = (0_u64, Vec::new());
    for (index, argument) in (named..).zip(arguments.split_off(named)) {
        let copied = call.attribute(Place::Parameter(index), "byval").map(|it| it.ty());
        let ty = copied.unwrap_or(argument.ty());
        let offset = end.next_multiple_of(module.alignment_of(ty).into());
        end = offset + module.size_of(ty);
        places.push((argument, offset, copied));
    }
    let (builder, byte, word) = (Builder::before(call), module.integer(8), module.integer(64));
    let buffer = match end {
        0 => module.pointer().zero(),
        _ => Builder::before(call.parent().first_instruction()).alloca(byte.array(end), None, 16),
    };
    for (argument, offset, copied) in places {
        let place = builder.element(byte, buffer, word.int(offset));
        match copied {
            Some(ty) => builder.copy(place, argument, word.int(module.size_of(ty)), 1),
            None => builder.store(argument, place),
        }
    }
    arguments.push(buffer);
    let packed = builder.call_as(with_buffer(module, call.call_type()), call.callee(), &arguments);
    copy_attributes(call, packed, named);
    call.replace(packed);
}

fn take_buffer(module: &Module<'_>, function: Value) {
    let successor = module.new_function("", with_buffer(module, function.value_type()));
    function.hand_over_to(successor);
    function.move_body_to(successor);
    let (old, new) = (function.parameters(), successor.parameters());
    old.iter().zip(&new).for_each(|(old, &new)| old.replace_uses_with(new));
    copy_attributes(function, successor, old.len());
    function.replace_uses_with(successor);
    function.delete();

    let word = module.integer(64);
    for call in successor.instructions().into_iter().filter(|it| it.is_call()) {
        match &*call.callee().name() {
            "llvm.va_start.p0" => {
                let (builder, list) = (Builder::before(call), call.operand(0));
                builder.store(word.int(NO_REGISTERS), list);
                builder.store(new[old.len()], builder.element(word, list, word.int(1)));
                call.erase();
            }
            "llvm.va_end.p0" => call.erase(),
            _ => {}
        }
    }
}

/// Clang's `va_arg` steps over whole words. This makes one such step suit the argument's own type.
fn read_packed(module: &Module<'_>, step: Value) {
    let (start, word) = (step.operand(0), module.integer(64));
    let is_join = |it: &Value| it.opcode() == Some(LLVMOpcode::LLVMPHI);
    let address = start.users().into_iter().find(is_join).unwrap_or(start);
    let extent = |reader: Value| match reader.opcode()? {
        LLVMOpcode::LLVMLoad => Some((module.size_of(reader.ty()), reader.alignment().into())),
        LLVMOpcode::LLVMCall if reader.callee().name().starts_with("llvm.memcpy") => {
            let bytes = reader.operand(2).as_number()?;
            let stated = reader.attribute(Place::Parameter(1), "align")?.number();
            Some((bytes, stated))
        }
        _ => None,
    };
    let Some((bytes, alignment)) = address.users().into_iter().find_map(extent) else { return };
    let alignment = alignment.min(1 << bytes.trailing_zeros().min(4));
    let builder = Builder::after(start);
    let users = start.users();
    let negated = builder.subtract(word.zero(), builder.reinterpret(start, word));
    let gap = builder.and(negated, word.int(alignment - 1));
    let aligned = builder.element(module.integer(8), start, gap);
    for user in users {
        for (index, _) in (0..).zip(user.operands()).filter(|(_, it)| *it == start) {
            user.set_operand(index, aligned);
        }
    }
    step.set_operand(1, word.int(bytes));
}
