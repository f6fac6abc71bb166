//! Gives GPUs the host's `long double`, which their code generators cannot even load.
//!
//! Each operation on the type becomes a call of the device runtime. Then the type itself becomes an
//! integer of the same size, in the module's text, since LLVM cannot change a value's type in place.

use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMOpcode, LLVMTypeKind};

use super::Link;
use crate::Result;
use crate::ir::{self, Builder, ModuleExt, Type, Value};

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
    for instruction in module.instructions() {
        if let Some((name, arguments)) = as_call(&module, instruction) {
            let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
            let signature = instruction.ty().function(&types, false);
            let callee = module.declare(&name, signature);
            instruction
                .replace(Builder::before(instruction).call_as(signature, callee, &arguments));
        }
    }
    link.neutral.run(&module, "globaldce")?;
    ir::parse(link.context, &retyped(&module.print_to_string().to_string_lossy()))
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
    if !is_extended(given) && !is_extended(result) {
        return None;
    }
    let number = |value: u32| module.integer(32).int(value.into());
    let operation = match instruction.opcode()? {
        LLVMOpcode::LLVMFAdd => "add",
        LLVMOpcode::LLVMFSub => "subtract",
        LLVMOpcode::LLVMFMul => "multiply",
        LLVMOpcode::LLVMFDiv => "divide",
        LLVMOpcode::LLVMFNeg => "negate",
        LLVMOpcode::LLVMFPToSI | LLVMOpcode::LLVMFPToUI => "to_integer",
        LLVMOpcode::LLVMUIToFP => "from_unsigned",
        LLVMOpcode::LLVMSIToFP => {
            operands.push(number(module.bits_of(given)));
            "from_signed"
        }
        LLVMOpcode::LLVMFCmp => {
            operands.push(number(instruction.float_predicate()));
            "compare"
        }
        LLVMOpcode::LLVMFPExt | LLVMOpcode::LLVMFPTrunc => {
            let (other, operation) =
                if is_extended(given) { (result, "to_float") } else { (given, "from_float") };
            let exponent_bits = match module.bits_of(other) {
                16 => 5,
                32 => 8,
                64 => 11,
                _ => 15,
            };
            operands.extend([module.bits_of(other) - exponent_bits, exponent_bits].map(number));
            operation
        }
        LLVMOpcode::LLVMFRem => return Some(("fmodl".to_owned(), operands)),
        LLVMOpcode::LLVMCall => {
            match instruction.callee().name().strip_prefix("llvm.")?.split_once(".f80")?.0 {
                "fmuladd" => "multiply_add",
                "is.fpclass" => "is_class",
                "minnum" => return Some(("fminl".to_owned(), operands)),
                "maxnum" => return Some(("fmaxl".to_owned(), operands)),
                stem => return Some((format!("{}l", stem.split('.').next()?), operands)),
            }
        }
        _ => return None,
    };
    Some((format!("__extended_{operation}"), operands))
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
            TYPE => format!("i80{rest}"),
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
        let expected =
            r#"%r = call i80 @x86_fp80(i80 u0x3FFF8000000000000000, [2 x i80] c"x86_fp80 fast")"#;
        assert_eq!(super::retyped(text), expected);
    }
}
