//! What the source itself says about its arithmetic. Each request holds for the whole file, from
//! the stricter side, so that it is never lost when a function is inlined or outlined.

use source::Span;

use crate::Result;
use crate::ast::Pragma;
use crate::unit::Unit;

/// Many programs call these without `FENV_ACCESS`, since GCC ignores that pragma.
const ENVIRONMENT_FUNCTIONS: [&str; 3] = ["fesetround", "feclearexcept", "fetestexcept"];

pub fn note_call(unit: &mut Unit, name: &str) {
    unit.module.uses_float_environment |= ENVIRONMENT_FUNCTIONS.contains(&name);
}

pub fn apply_pragma(unit: &mut Unit, pragma: &Pragma) -> Result<()> {
    let words: Vec<&str> = (0..pragma.tokens.len()).map(|it| pragma.word(it, unit.names)).collect();
    let says = |name, value| words.windows(3).any(|it| it[0] == name && it[2] == value);
    let module = &mut unit.module;
    match words[..] {
        ["STDC", "FP_CONTRACT", "OFF"] => module.forbids_contraction = true,
        ["STDC", "FENV_ACCESS", "ON"] => module.uses_float_environment = true,
        ["STDC", "FENV_ROUND", mode] if mode != "FE_DYNAMIC" && mode != "FE_TONEAREST" => {
            return Err(unit.unsupported(pragma.span, "a constant rounding mode"));
        }
        ["clang", "fp", ..] | ["float_control", ..] => {
            module.forbids_contraction |= says("contract", "off");
            module.forbids_fast_math |=
                says("reassociate", "off") || says("reciprocal", "off") || says("precise", "on");
            module.uses_float_environment |= says("exceptions", "strict")
                || says("exceptions", "maytrap")
                || says("except", "on");
        }
        ["GCC", "optimize", ..] => return optimize_options(unit, &words.join(","), pragma.span),
        _ => {}
    }
    Ok(())
}

/// The text of an `optimize` attribute or pragma. Most of its options only steer the optimiser.
pub fn optimize_options(unit: &mut Unit, text: &str, span: Span) -> Result<()> {
    for option in text.split([',', '"', ' ']) {
        match option.trim_start_matches("-f").trim_start_matches('-') {
            "fp-contract=off" => unit.module.forbids_contraction = true,
            "no-fast-math"
            | "no-associative-math"
            | "no-unsafe-math-optimizations"
            | "no-finite-math-only" => unit.module.forbids_fast_math = true,
            "rounding-math" | "trapping-math" => unit.module.uses_float_environment = true,
            "wrapv" if unit.options.wrapping => {}
            "no-strict-aliasing" if !unit.options.strict_aliasing => {}
            name @ ("wrapv" | "no-strict-aliasing") => {
                let mut fault = unit
                    .diagnostics
                    .unsupported(span, format_args!("`{name}` for a part of a file"));
                return Err(fault.help(format!("compile the file with `-f{name}`")).reported());
            }
            _ => {}
        }
    }
    Ok(())
}
