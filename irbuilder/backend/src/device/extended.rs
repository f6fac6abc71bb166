//! Gives GPUs the host's `long double`, which their code generators cannot even load, and the
//! conversions between `__int128` and floating types, which they would leave to a library.
//!
//! Each operation on the type becomes a call of the device runtime. Then the type itself becomes an
//! integer of its 16 bytes, in the module's text, since LLVM cannot change a value's type in place.

use abi::rt::{self, Precision};
use inkwell::module::Module;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::{LLVMLinkage, LLVMTypeKind};

use super::link::Link;
use crate::Result;
use crate::ir::{self, Builder, ModuleExt, Place, Type, Value};

const TYPE: &str = "x86_fp80";

/// An integer cannot have these.
const FLOAT_FLAGS: [&str; 8] =
    ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];

pub(super) fn soften<'ctx>(link: &Link<'_, 'ctx>, module: Module<'ctx>) -> Result<Module<'ctx>> {
    let globals = module.globals().into_iter().map(Value::value_type);
    let values = module
        .instructions()
        .into_iter()
        .flat_map(|each| each.operands().into_iter().chain([each]));
    if !globals.chain(values.map(Value::ty)).any(holds_extended) {
        replace_operations(&module);
        return Ok(module);
    }
    module.absorb(
        ir::parse_library(link.context, include_str!("primitives/extended.ll"))?,
        &link.messages,
    )?;
    for function in module.definitions() {
        if function.linkage() == LLVMLinkage::LLVMLinkOnceODRLinkage {
            function.set_linkage(LLVMLinkage::LLVMInternalLinkage);
        }
    }
    replace_operations(&module);
    link.neutral.run(&module, "globaldce")?;
    drop_float_promises(&module);
    ir::parse(link.context, &retyped(&module.print_to_string().to_string_lossy()))
}

/// Under `-ffast-math`, Clang says of each argument and result that it is finite. An integer cannot be.
fn drop_float_promises(module: &Module<'_>) {
    let calls = module.instructions().into_iter().filter(|each| each.is_call());
    for holder in module.functions().into_iter().chain(calls) {
        let count = if holder.is_call() { holder.arguments() } else { holder.parameters() }.len();
        let places = (0..count).map(Place::Parameter).chain([Place::Result]);
        places.for_each(|place| holder.remove(place, "nofpclass"));
    }
}

fn replace_operations(module: &Module<'_>) {
    for instruction in module.instructions() {
        if let Some((name, arguments)) = as_call(module, instruction) {
            let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
            let signature = instruction.ty().function(&types, false);
            let callee = module.declare(&name, signature);
            instruction
                .replace(Builder::before(instruction).call_as(signature, callee, &arguments));
        }
    }
}

fn is_extended(ty: Type) -> bool {
    ty.kind() == LLVMTypeKind::LLVMX86_FP80TypeKind
}

fn holds_extended(ty: Type) -> bool {
    is_extended(ty) || ty.parts().into_iter().any(holds_extended)
}

/// The function that does an instruction's work, and its arguments. `calls::reconcile` later
/// converts them to the integers that the function takes.
fn as_call(module: &Module<'_>, instruction: Value) -> Option<(String, Vec<Value>)> {
    let mut operands =
        if instruction.is_call() { instruction.arguments() } else { instruction.operands() };
    let (given, result) = (operands.first()?.ty(), instruction.ty());
    let is_wide_conversion = [given, result].contains(&module.integer(128))
        && matches!(instruction.opcode()?, LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP);
    if !is_extended(given) && !is_extended(result) && !is_wide_conversion {
        return None;
    }
    let number = |value: u32| module.integer(32).int(value.into());
    let format = |ty: Type| precision_and_exponent_bits(module.bits_of(ty)).map(number);
    let function = match instruction.opcode()? {
        LLVMFAdd => *rt::__extended_add,
        LLVMFSub => *rt::__extended_subtract,
        LLVMFMul => *rt::__extended_multiply,
        LLVMFDiv => *rt::__extended_divide,
        LLVMFNeg => *rt::__extended_negate,
        LLVMBitCast => *rt::__extended_bits,
        LLVMFPToSI | LLVMFPToUI => {
            operands.extend(format(given));
            *rt::__extended_to_integer
        }
        LLVMUIToFP => {
            operands.extend(format(result));
            *rt::__extended_from_unsigned
        }
        LLVMSIToFP => {
            operands.push(number(module.bits_of(given)));
            operands.extend(format(result));
            *rt::__extended_from_signed
        }
        LLVMFCmp => {
            operands.push(number(instruction.float_predicate()));
            *rt::__extended_compare
        }
        LLVMFPExt | LLVMFPTrunc if is_extended(given) => {
            operands.extend(format(result));
            *rt::__extended_to_float
        }
        LLVMFPExt | LLVMFPTrunc => {
            operands.extend(format(given));
            *rt::__extended_from_float
        }
        LLVMFRem => rt::math::fmod.real(Precision::Extended),
        LLVMCall => {
            match instruction.callee().name().strip_prefix("llvm.")?.split_once(".f80")?.0 {
                "fmuladd" => *rt::__extended_multiply_add,
                "is.fpclass" => *rt::__extended_is_class,
                "minnum" => rt::math::fmin.real(Precision::Extended),
                "maxnum" => rt::math::fmax.real(Precision::Extended),
                // The link reports one that the device runtime lacks.
                stem => return Some((format!("{}l", stem.split('.').next()?), operands)),
            }
        }
        _ => return None,
    };
    assert_eq!(operands.len(), function.parameters.len(), "the arguments of `{}`", function.name);
    Some((function.name.to_owned(), operands))
}

fn precision_and_exponent_bits(bits: u32) -> [u32; 2] {
    match bits {
        16 => [11, 5],
        32 => [24, 8],
        64 => [53, 11],
        80 => [64, 15],
        _ => [113, 15],
    }
}

/// Users' strings stand between quotes, inside which LLVM escapes any other quote.
fn retyped(text: &str) -> String {
    let retype = |line: &str| {
        if !line.contains(TYPE) {
            return line.to_owned();
        }
        let pieces = line.split('"').enumerate().map(|(index, piece)| match index % 2 {
            0 => piece
                .split(' ')
                .filter(|word| !FLOAT_FLAGS.contains(word))
                .map(retyped_word)
                .collect::<Vec<_>>()
                .join(" "),
            _ => piece.to_owned(),
        });
        pieces.collect::<Vec<_>>().join("\"")
    };
    text.lines().map(retype).collect::<Vec<_>>().join("\n")
}

/// Leaves alone a name such as `@x86_fp80`.
fn retyped_word(word: &str) -> String {
    let is_in_name = |character: char| character.is_alphanumeric() || "@%!_.$-".contains(character);
    let retype = |token: &str| {
        let rest = token.trim_start_matches(is_in_name);
        match &token[..token.len() - rest.len()] {
            TYPE => format!("i128{rest}"),
            number if number.starts_with("0xK") => token.replacen("0xK", "u0x", 1),
            _ => token.to_owned(),
        }
    };
    word.split_inclusive(|character| !is_in_name(character)).map(retype).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_type_and_its_constants_change() {
        let text = r#"%r = call contract x86_fp80 @x86_fp80(x86_fp80 0xK3FFF8000000000000000, [2 x x86_fp80] c"x86_fp80 fast")"#;
        let expected = r#"%r = call i128 @x86_fp80(i128 u0x3FFF8000000000000000, [2 x i128] c"x86_fp80 fast")"#;
        assert_eq!(super::retyped(text), expected);
    }
}
