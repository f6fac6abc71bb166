//! Floating-point arithmetic. An approximate instruction gives the nearest value that its format
//! has, which is within every bound that the document sets. `add` and `mul` are never fused.

use super::Result;
use super::step::Step;
use super::syntax::Type;
use crate::real::{self, NEAREST, Real};

/// The modifiers that apply around any operation.
#[derive(Clone, Copy)]
pub struct Edges {
    pub flushes: bool,
    pub saturates: bool,
}

impl Edges {
    pub fn of(step: &mut Step<'_, '_, '_>) -> Edges {
        Edges { flushes: step.has("ftz"), saturates: step.has("sat") }
    }

    pub fn operand(self, real: Real, bits: u64) -> u64 {
        if self.flushes { real.flush(bits) } else { bits }
    }

    pub fn result(self, real: Real, bits: u64) -> u64 {
        let bits = self.operand(real, bits);
        if self.saturates { real.write(real::maximum(real.read(bits), 0.0).min(1.0)) } else { bits }
    }
}

struct Operation<'o, 's, 'r, 'a> {
    step: &'o mut Step<'s, 'r, 'a>,
    ty: Type,
    real: Real,
    edges: Edges,
}

impl Operation<'_, '_, '_, '_> {
    fn on_bits<const N: usize>(
        self,
        rule: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Result {
        let Operation { step, ty, real, edges } = self;
        if !edges.flushes && !edges.saturates {
            return step.compute(ty, rule);
        }
        let rule: Box<dyn Fn([u64; N]) -> u64 + Send + Sync> = Box::new(rule);
        with_edges(step, ty, real, edges, rule)
    }

    fn on_values<const N: usize>(
        self,
        rule: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
    ) -> Result {
        let real = self.real;
        self.on_bits(move |operands| real.write(rule(operands.map(|bits| real.read(bits)))))
    }
}

fn with_edges<const N: usize>(
    step: &mut Step<'_, '_, '_>,
    ty: Type,
    real: Real,
    edges: Edges,
    rule: Box<dyn Fn([u64; N]) -> u64 + Send + Sync>,
) -> Result {
    step.compute(ty, move |operands: [u64; N]| {
        edges.result(real, rule(operands.map(|bits| edges.operand(real, bits))))
    })
}

pub fn translate(step: &mut Step<'_, '_, '_>, ty: Type, real: Real) -> Result {
    if step.name == "testp" {
        return test(step, ty, real);
    }
    let (edges, name) = (Edges::of(step), step.name);
    let is_approximate = step.choice("approx full").is_some();
    let directed = step.rounding("").filter(|&round| round != NEAREST);
    let keeps_nan = matches!(name, "min" | "max") && step.has("NaN");
    let (one, sign) = (real.write(1.0), real.sign());
    let operation = Operation { step, ty, real, edges };
    if let Some(round) = directed {
        return match name {
            "add" => operation.on_bits(move |[a, b]| real.multiply_add_rounded([a, one, b], round)),
            "sub" => operation
                .on_bits(move |[a, b]| real.multiply_add_rounded([a, one, b ^ sign], round)),
            "mul" => operation.on_bits(move |[a, b]| real.multiply_rounded(a, b, round)),
            "fma" | "mad" => {
                operation.on_bits(move |operands| real.multiply_add_rounded(operands, round))
            }
            "div" => operation.on_bits(move |[a, b]| real.divide_rounded(a, b, round)),
            "rcp" => operation.on_bits(move |[a]| real.divide_rounded(one, a, round)),
            "sqrt" => operation.on_bits(move |[a]| real.root_rounded(a, round)),
            _ => operation.step.unknown(),
        };
    }
    // These two read and write only the upper half of a double.
    let is_coarse = is_approximate && edges.flushes && real == Real::Double;
    let upper = |value: f64| f64::from_bits(value.to_bits() >> 32 << 32);
    match name {
        "add" => operation.on_values(|[a, b]| a + b),
        "sub" => operation.on_values(|[a, b]| a - b),
        "mul" => operation.on_values(|[a, b]| a * b),
        "div" => operation.on_values(|[a, b]| a / b),
        "fma" | "mad" => operation.on_bits(move |operands| real.multiply_add(operands)),
        "rcp" if is_coarse => operation.on_values(move |[a]| upper(1.0 / upper(a))),
        "rsqrt" if is_coarse => operation.on_values(move |[a]| upper(1.0 / upper(a).sqrt())),
        "rcp" => operation.on_values(|[a]| 1.0 / a),
        "sqrt" => operation.on_values(|[a]| a.sqrt()),
        "abs" => operation.on_bits(move |[a]| a & !sign),
        "neg" => operation.on_bits(move |[a]| a ^ sign),
        "copysign" => operation.on_bits(move |[from, to]| to & !sign | from & sign),
        "min" | "max" => {
            let choose = if name == "min" { real::minimum } else { real::maximum };
            operation.on_values(move |[a, b]| {
                if keeps_nan && (a.is_nan() || b.is_nan()) { f64::NAN } else { choose(a, b) }
            })
        }
        _ => {
            let function: fn(f64) -> f64 = match name {
                _ if !is_approximate => return operation.step.unknown(),
                "rsqrt" => |a| 1.0 / a.sqrt(),
                "sin" => f64::sin,
                "cos" => f64::cos,
                "lg2" => f64::log2,
                "ex2" => f64::exp2,
                "tanh" => f64::tanh,
                _ => return operation.step.unknown(),
            };
            operation.on_values(move |[a]| function(a))
        }
    }
}

fn test(step: &mut Step<'_, '_, '_>, ty: Type, real: Real) -> Result {
    let test: fn(f64, f64) -> bool =
        match step.choice("finite infinite number notanumber normal subnormal") {
            Some("finite") => |a, _| a.is_finite(),
            Some("infinite") => |a, _| a.is_infinite(),
            Some("number") => |a, _| !a.is_nan(),
            Some("notanumber") => |a, _| a.is_nan(),
            // The document counts zero as normal.
            Some("normal") => |a, least| a == 0.0 || a.is_finite() && a.abs() >= least,
            Some(_) => |a, least| a != 0.0 && a.abs() < least,
            None => return step.unknown(),
        };
    step.compute(ty, move |[a]| test(real.read(a), real.least_normal()).into())
}
