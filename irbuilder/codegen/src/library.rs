//! The functions of the C library that are better as instructions, or known to have no effects.

use hir::{Call, Float, Referent, Type};

use crate::Target;
use crate::expr::Operand;
use crate::generator::Generator;
use crate::ir::{Address, Value};

/// Functions whose results are exact, with LLVM's name for each and its number of operands.
const EXACT: [(&str, &str, usize); 12] = [
    ("fabs", "fabs", 1),
    ("floor", "floor", 1),
    ("ceil", "ceil", 1),
    ("trunc", "trunc", 1),
    ("rint", "rint", 1),
    ("nearbyint", "nearbyint", 1),
    ("round", "round", 1),
    ("sqrt", "sqrt", 1),
    ("copysign", "copysign", 2),
    ("fmin", "minnum", 2),
    ("fmax", "maxnum", 2),
    ("fma", "fma", 3),
];

/// Functions whose only effect is on `errno`.
const ERRNO_ONLY: [&str; 32] = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fdim",
    "fmod",
    "hypot",
    "ldexp",
    "log",
    "log10",
    "log1p",
    "log2",
    "logb",
    "pow",
    "remainder",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "tgamma",
];

/// Whether `name` is the function `stem` for one of the real types, and for which.
fn precision(name: &str, stem: &str) -> Option<Float> {
    match name.strip_prefix(stem)? {
        "f" => Some(Float::Single),
        "" => Some(Float::Double),
        "l" => Some(Float::Extended),
        _ => None,
    }
}

impl<'ctx> Generator<'_, 'ctx> {
    fn math_sets_errno(&self) -> bool {
        self.options.target == Target::Host && self.options.math_errno && !self.options.fast_math
    }

    /// A GPU's math library is linked as code, which speaks for itself.
    pub fn is_pure_math(&self, name: &str) -> bool {
        self.options.builtins
            && !self.is_gpu()
            && !self.math_sets_errno()
            && self.strict.is_empty()
            && ERRNO_ONLY.iter().any(|stem| precision(name, stem).is_some())
    }

    /// Translates a call of the C library without calling it, where that is possible.
    pub fn inline_library_call(&mut self, call: &Call) -> Option<Operand<'ctx>> {
        let callee = call.direct_callee()?;
        if !self.options.builtins || self.is_defined(Referent::Function(callee)) {
            return None;
        }
        let name = self.hir[callee].symbol.name.as_str();
        self.inline_math(name, call).or_else(|| self.inline_memory(name, call))
    }

    fn inline_math(&mut self, name: &str, call: &Call) -> Option<Operand<'ctx>> {
        let (intrinsic, count, float) = EXACT.iter().find_map(|&(stem, intrinsic, count)| {
            precision(name, stem).map(|float| (intrinsic, count, float))
        })?;
        let ty = Type::Float(float);
        let fits = call.signature.result == ty
            && call.arguments.len() == count
            && call.arguments.iter().all(|argument| argument.ty == ty);
        let has_effects = (intrinsic == "sqrt" && self.math_sets_errno())
            || (self.ir.is_strict() && !matches!(intrinsic, "fabs" | "copysign"));
        if !fits || has_effects {
            return None;
        }
        let values: Vec<_> = call.arguments.iter().map(|argument| self.scalar(argument)).collect();
        Some(self.llvm_intrinsic(intrinsic, &values, Some(self.float_type(float))).into())
    }

    fn inline_memory(&mut self, name: &str, call: &Call) -> Option<Operand<'ctx>> {
        let how = ["memcpy", "memmove", "memset"].into_iter().find(|&known| known == name)?;
        let [to, source, bytes] = &call.arguments[..] else { return None };
        let source_fits =
            if how == "memset" { source.ty == Type::I32 } else { source.ty.is_pointer() };
        let fits = call.signature.result.is_pointer()
            && to.ty.is_pointer()
            && matches!(bytes.ty, Type::Int { bits: 64, .. });
        if !fits || !source_fits {
            return None;
        }
        let described = [to, source].map(|argument| self.description_behind(argument));
        let [to, source, bytes] = [to, source, bytes].map(|argument| self.scalar(argument));
        let behind = |pointer: Value<'ctx>, description| Address {
            description,
            ..Address::new(pointer.into_pointer_value(), 1)
        };
        let destination = behind(to, described[0]);
        match how {
            "memset" => self.fill_bytes(destination, source, bytes),
            _ => self.copy_bytes(how, destination, behind(source, described[1]), bytes),
        }
        Some(Operand::Scalar(to))
    }
}
