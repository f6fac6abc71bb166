//! What the source itself says about its arithmetic. Each request holds for the whole file, from
//! the stricter side, so that it is never lost when a function is inlined or outlined.

use source::Span;

use super::Lowering;
use crate::Result;
use crate::ast::Pragma;

/// Many programs call these without `FENV_ACCESS`, since GCC ignores that pragma.
const ENVIRONMENT_FUNCTIONS: [&str; 3] = ["fesetround", "feclearexcept", "fetestexcept"];

impl Lowering<'_> {
    pub(super) fn note_environment_call(&mut self, name: &str) {
        self.module.uses_float_environment |= ENVIRONMENT_FUNCTIONS.contains(&name);
    }

    pub(super) fn arithmetic_pragma(&mut self, pragma: &Pragma) -> Result<()> {
        let words: Vec<&str> =
            (0..pragma.tokens.len()).map(|it| pragma.word(it, self.names)).collect();
        let says = |name, value| words.windows(3).any(|it| it[0] == name && it[2] == value);
        let module = &mut self.module;
        match words[..] {
            ["STDC", "FP_CONTRACT", "OFF"] => module.forbids_contraction = true,
            ["STDC", "FENV_ACCESS", "ON"] => module.uses_float_environment = true,
            ["STDC", "FENV_ROUND", mode] if mode != "FE_DYNAMIC" && mode != "FE_TONEAREST" => {
                return Err(self.unsupported(pragma.span, "a constant rounding mode"));
            }
            ["clang", "fp", ..] | ["float_control", ..] => {
                module.forbids_contraction |= says("contract", "off");
                module.forbids_fast_math |= says("reassociate", "off")
                    || says("reciprocal", "off")
                    || says("precise", "on");
                module.uses_float_environment |= says("exceptions", "strict")
                    || says("exceptions", "maytrap")
                    || says("except", "on");
            }
            ["GCC", "optimize", ..] => return self.optimize_options(&words.join(","), pragma.span),
            _ => {}
        }
        Ok(())
    }

    /// The text of an `optimize` attribute or pragma. Most of its options only steer the optimiser.
    pub(super) fn optimize_options(&mut self, text: &str, span: Span) -> Result<()> {
        for option in text.split([',', '"', ' ']) {
            match option.trim_start_matches("-f").trim_start_matches('-') {
                "fp-contract=off" => self.module.forbids_contraction = true,
                "no-fast-math"
                | "no-associative-math"
                | "no-unsafe-math-optimizations"
                | "no-finite-math-only" => self.module.forbids_fast_math = true,
                "rounding-math" | "trapping-math" => self.module.uses_float_environment = true,
                "wrapv" if self.options.wrapping => {}
                "no-strict-aliasing" if !self.options.strict_aliasing => {}
                name @ ("wrapv" | "no-strict-aliasing") => {
                    let mut fault = self
                        .diagnostics
                        .unsupported(span, format_args!("`{name}` for a part of a file"));
                    return Err(fault.help(format!("compile the file with `-f{name}`")).reported());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
