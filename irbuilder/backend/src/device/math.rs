//! The functions of `math.h` that come from the target: a GPU's instructions, NVIDIA's libdevice,
//! AMD's ocml, or the host's libm. The device runtime builds the rest on these.

use std::fmt::Write;
use std::path::Path;

use abi::rt::math::{self, Family};
use abi::rt::{Precision, Scalar};
use inkwell::module::Module;
use llvm_sys::{LLVMLinkage, LLVMOpcode, LLVMTypeKind};

use super::link::Link;
use crate::ir::{self, Builder, ModuleExt};
use crate::{Error, Result, Target};

/// The device runtime has these, so no target need.
const FROM_RUNTIME: [&Family; 2] = [math::jn, math::yn];

/// Every GPU computes these exactly by itself.
const EXACT: [&Family; 13] = {
    use math::*;
    [ceil, copysign, fabs, floor, fma, fmax, fmin, nearbyint, rint, round, roundeven, sqrt, trunc]
};

/// One for `float` or `double`.
struct Function {
    family: &'static Family,
    precision: Precision,
}

impl Function {
    fn named(name: &str) -> Option<Function> {
        let find = |stem, precision| Some(Function { family: Family::named(stem)?, precision });
        let found = find(name, Precision::Double)
            .or_else(|| find(name.strip_suffix('f')?, Precision::Single));
        found.filter(|function| !FROM_RUNTIME.contains(&function.family))
    }

    fn is_exact(&self) -> bool {
        EXACT.contains(&self.family)
    }

    fn implementation(&self, target: Target) -> String {
        let stem = self.family.real(Precision::Double).name;
        let width = if self.precision == Precision::Single { "f32" } else { "f64" };
        match target {
            _ if self.family == math::fmin => format!("llvm.minnum.{width}"),
            _ if self.family == math::fmax => format!("llvm.maxnum.{width}"),
            _ if self.is_exact() => format!("llvm.{stem}.{width}"),
            Target::Amd(_) => format!("__ocml_{stem}_{width}"),
            _ => format!("__nv_{}", self.family.real(self.precision).name),
        }
    }

    fn write_wrapper(&self, name: &str, target: Target, text: &mut String) -> std::fmt::Result {
        let spelled = |scalar: Scalar| match scalar {
            Scalar::Real(Precision::Single) => "float",
            Scalar::Real(_) => "double",
            _ => "i32",
        };
        let prototype = self.family.real(self.precision);
        let parameters = prototype.parameters.iter().zip(0..);
        let parameters =
            Vec::from_iter(parameters.map(|(&ty, index)| format!("{} %p{index}", spelled(ty))));
        let (result, parameters) = (spelled(prototype.result), parameters.join(", "));
        let callee = self.implementation(target);
        if !self.is_exact() {
            writeln!(text, "declare {result} @{callee}({parameters})")?;
        }
        writeln!(text, "define {result} @{name}({parameters}) alwaysinline nounwind {{")?;
        if self.family == math::pow {
            // Programs write squares so, and the general function is a hundred instructions.
            writeln!(
                text,
                "%is_two = fcmp oeq {result} %p1, 2.0
                 %is_known = call i1 @llvm.is.constant.i1(i1 %is_two)
                 %is_square = and i1 %is_known, %is_two
                 br i1 %is_square, label %square, label %general
                 square: %product = fmul {result} %p0, %p0
                 ret {result} %product
                 general:"
            )?;
        }
        writeln!(text, "%result = call {result} @{callee}({parameters})\nret {result} %result\n}}")
    }
}

/// Whether the emulator may take this function from the host's libm.
pub(super) fn is_from_target(name: &str) -> bool {
    Function::named(name).is_some() && crate::system::library_has(name)
}

pub(super) fn is_from_vendor(name: &str) -> bool {
    name.starts_with("__nv_") || name.starts_with("__ocml_")
}

pub(super) fn define_wrappers(link: &Link<'_, '_>) -> Result<()> {
    let module = link.module;
    if !link.target.runs_on_host() {
        call_by_name(module);
    }
    let (mut text, mut wrapped) = (String::new(), Vec::new());
    for declaration in module.undefined().into_iter().filter(|each| each.is_function()) {
        let name = declaration.name();
        let Some(function) = Function::named(&name) else { continue };
        if link.target.runs_on_host() {
            // A device has no `errno`, so loops may be vectorised and calls merged.
            ["memory", "willreturn", "nosync"].into_iter().for_each(|name| declaration.add(name));
            declaration.remove(ir::Place::Whole, "convergent");
        } else if function.write_wrapper(&name, link.target, &mut text).is_ok() {
            wrapped.push(name);
        }
    }
    if !wrapped.is_empty() {
        module.absorb(ir::parse_library(link.context, &text)?, &link.messages)?;
    }
    for wrapper in wrapped.iter().filter_map(|name| module.function(name)) {
        wrapper.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    }
    Ok(())
}

/// A GPU's code generator refuses `llvm.sin` and its kin, or approximates them, as it does `frem`.
fn call_by_name(module: &Module<'_>) {
    for intrinsic in module.functions().into_iter().filter(|each| each.is_intrinsic()) {
        let full_name = intrinsic.name();
        let name = match full_name.split('.').collect::<Vec<_>>()[..] {
            ["llvm", stem, "f32", ..] => format!("{stem}f"),
            ["llvm", stem, "f64", ..] => stem.to_owned(),
            _ => continue,
        };
        if Function::named(&name).is_some_and(|function| !function.is_exact()) {
            let function = module.declare(&name, intrinsic.value_type());
            intrinsic.calls().into_iter().for_each(|call| call.set_callee(function));
        }
    }
    for remainder in module.instructions() {
        let precision = match (remainder.opcode(), remainder.ty().kind()) {
            (Some(LLVMOpcode::LLVMFRem), LLVMTypeKind::LLVMFloatTypeKind) => Precision::Single,
            (Some(LLVMOpcode::LLVMFRem), LLVMTypeKind::LLVMDoubleTypeKind) => Precision::Double,
            _ => continue,
        };
        let function = module.runtime(math::fmod.real(precision));
        let call = Builder::before(remainder).call(function, &remainder.operands());
        remainder.replace(call);
    }
}

/// Links what the retargeted module uses of the vendor's library.
pub(super) fn link_vendor_library(link: &Link<'_, '_>) -> Result<()> {
    let module = link.module;
    let Some(needed) =
        module.undefined().iter().map(|each| each.name()).find(|name| is_from_vendor(name))
    else {
        return Ok(());
    };
    let tools = &link.options.tools;
    let (path, title) = match link.target {
        Target::Amd(_) => {
            (tools.rocm_bitcode.as_ref().map(|folder| folder.join("ocml.bc")), "AMD's ocml.bc")
        }
        _ => (tools.libdevice.clone(), "NVIDIA's libdevice.10.bc"),
    };
    let lacking = |reason: &str| {
        Error::NotInstalled(format!(
            "device code for {} calls `{needed}` of {title}, {reason}",
            link.target
        ))
    };
    let path = path.ok_or_else(|| lacking("which is not installed"))?;
    let unreadable = |path: &Path| lacking(&format!("which cannot be read at {}", path.display()));
    let bitcode = std::fs::read(&path).map_err(|_| unreadable(&path))?;
    let library = ir::load_lazily(link.context, &bitcode).ok_or_else(|| unreadable(&path))?;
    module.absorb(library, &link.messages)?;
    if let Target::Amd(name) = link.target {
        define_ocml_settings(module, name);
    }
    for global in module.globals() {
        if global.linkage() == LLVMLinkage::LLVMLinkOnceODRLinkage {
            global.set_linkage(LLVMLinkage::LLVMInternalLinkage);
        }
    }
    Ok(())
}

/// ocml reads its settings from constants that it leaves undefined. Zero asks for IEEE results.
fn define_ocml_settings(module: &Module<'_>, processor: &str) {
    for setting in module.undefined().into_iter().filter(|each| each.is_variable()) {
        let value = match setting.name().strip_prefix("__oclc_") {
            Some("ISA_version") => isa_version(processor),
            Some("correctly_rounded_sqrt32") => 1,
            Some("wavefrontsize64") => u64::from(processor.starts_with("gfx9")),
            Some("ABI_version") => 500,
            Some(_) => 0,
            None => continue,
        };
        setting.set_initializer(setting.value_type().int(value));
        setting.set_linkage(LLVMLinkage::LLVMInternalLinkage);
    }
}

/// `gfx90a` is version 9.0.10, written 9010.
fn isa_version(processor: &str) -> u64 {
    let digits = processor.trim_start_matches("gfx");
    let (major, rest) = digits.split_at(digits.len() - 2);
    let rest = u64::from_str_radix(rest, 16).unwrap_or(0);
    major.parse::<u64>().unwrap_or(0) * 1000 + rest / 16 * 100 + rest % 16
}
