//! The IEEE modules' classes, flags and modes. Each of their derived types holds one integer code.

use hir::{Comparison, Expr, Real, StmtKind, rt};

use super::numeric::real;
use super::{Call, is_negative, nth};
use crate::Result;
use crate::lower::{Lowering, Type, Value, format_of};

/// The codes of the classes below zero; those above mirror them around this sum.
const NEGATIVE_INFINITY: i32 = 3;
const MIRROR: i32 = 13;
const SIGNALING_NAN: i32 = 1;
const QUIET_NAN: i32 = 2;

fn code_of(this: &mut Lowering, value: &Value) -> Result<hir::Place> {
    Ok(this.address(value)?.deref_as(hir::Type::I32))
}

/// Calls a function of <fenv.h>.
fn environment<const N: usize>(
    this: &mut Lowering,
    function: rt::Function<N>,
    arguments: [Expr; N],
) -> Expr {
    let call = this.module.call_runtime(function, arguments);
    this.keep(call)
}

/// `FE_ALL_EXCEPT`.
const ALL_FLAGS: i32 = 0x3d;
const ENVIRONMENT_WORDS: u64 = 8;

/// Gives the procedure at hand an environment of its own. It starts with quiet flags, and leaves
/// its caller's modes and flags as they were, apart from the flags that it has raised.
fn own_environment(this: &mut Lowering) {
    let scope = this.unit_scope(this.scope);
    let (module, scope) = (&mut this.module, &mut this.scopes[scope]);
    if std::mem::replace(&mut scope.owns_environment, true) || scope.symbol.is_none() {
        return;
    }
    let saved = module.declare(&mut scope.prologue, hir::Type::I32.array(ENVIRONMENT_WORDS));
    let (saved, all) = (module.address(saved), Expr::i32(ALL_FLAGS));
    let call = |module: &mut hir::Module, function, argument: &Expr| {
        module.call_runtime(function, [argument.clone()])
    };
    let (mut leave, raised) = (Vec::new(), call(module, rt::fetestexcept, &all));
    let raised = module.keep(&mut leave, raised);
    leave.extend(
        [call(module, rt::fesetenv, &saved), call(module, rt::fesetexcept, &raised)]
            .map(Expr::eval),
    );
    let enter = [call(module, rt::fegetenv, &saved), call(module, rt::feclearexcept, &all)];
    scope.prologue.extend(enter.map(Expr::eval));
    scope.prologue.push(StmtKind::Defer(leave).into());
}

impl Lowering {
    /// `==` or `/=` of two classes or two rounding modes; `None` for any other operation.
    pub fn ieee_comparison(
        &mut self,
        operator: &str,
        operands: [&Value; 2],
        span: source::Span,
    ) -> Option<Result<Value>> {
        let Type::Derived(derived) = operands[0].ty else { return None };
        let is_coded =
            matches!(&*self.derived[derived].name.name, "ieee_class_type" | "ieee_round_type");
        let wants_equal = operator == "==";
        (is_coded && operands[0].ty == operands[1].ty && (wants_equal || operator == "/=")).then(
            || {
                self.elemental(operands.map(Value::clone).into(), span, move |this, pair| {
                    let is_equal =
                        code_of(this, &pair[0])?.load().equals(code_of(this, &pair[1])?.load());
                    this.logical_result(if wants_equal { is_equal } else { !is_equal })
                })
            },
        )
    }
}

pub fn class(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (x, format) = (this.kept(&call[0]), format_of(call[0].ty.kind().unwrap_or(4)));
    let magnitude = this.math(rt::math::fabs, [x.clone()]);
    let tests = [
        magnitude.clone().equals(Real::infinity(format).expr()),
        magnitude.compare_quietly(Comparison::GreaterEqual, Real::smallest_normal(format).expr()),
        !x.clone().is_zero(),
    ];
    let codes = (NEGATIVE_INFINITY..NEGATIVE_INFINITY + 3).zip(tests).rev();
    let negative =
        this.keep(codes.fold(Expr::i32(NEGATIVE_INFINITY + 3), |later, (code, holds)| {
            holds.select(Expr::i32(code), later)
        }));
    let number = is_negative(this.math(rt::math::copysign, [real(1.0, &x.ty), x.clone()]))
        .select(negative.clone(), Expr::i32(MIRROR) - negative);
    let bits = x.clone().bitcast(hir::Type::Int { bits: 8 * format.bytes() as u8, signed: false });
    // The highest bit of the fraction is the one that a quiet NaN has and a signaling one lacks.
    let quiet_bit = Real::nan(format, 1, false).bits ^ Real::nan(format, 1, true).bits;
    let is_signaling =
        bits.clone().binary(hir::BinaryOp::And, Expr::int(quiet_bit as i128, bits.ty)).is_zero();
    let code = x
        .clone()
        .equals(x)
        .select(number, is_signaling.select(Expr::i32(SIGNALING_NAN), Expr::i32(QUIET_NAN)));
    let ty = this.standard_type("ieee_arithmetic", "ieee_class_type", call.span)?;
    let result = this.temporary(ty, None, Vec::new());
    let slot = code_of(this, &result)?;
    this.set(&slot, code);
    Ok(result)
}

pub fn value(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, format) = (call[0].ty, format_of(call[0].ty.kind().unwrap_or(4)));
    let positives = [
        Real::zero(format),
        Real { format, bits: 1 },
        Real::from_f64(1.0, format),
        Real::infinity(format),
    ];
    let nans =
        [Real::nan(format, 0, false), Real::nan(format, 0, true), Real::nan(format, 0, false)];
    let by_code =
        nans.into_iter().chain(positives.into_iter().rev().map(Real::negate)).chain(positives);
    let by_code: Vec<_> = by_code.map(Real::expr).collect();
    this.elemental(vec![call[1].clone()], call.span, move |this, class| {
        let code = code_of(this, &class[0])?.load().convert(hir::Type::I64);
        let code = this.keep(code);
        Ok(Value::of(ty, nth(&by_code, &code).unwrap_or(Expr::zero(ty.scalar()))))
    })
}

pub fn supports(this: &mut Lowering, call: &Call) -> Result<Value> {
    match call.name {
        "ieee_support_rounding" => this.folding_if(call[0].as_constant().is_some(), |this| {
            let is_mode = !is_negative(code_of(this, &call[0])?.load());
            this.logical_result(is_mode)
        }),
        // Only the vector unit flushes to zero.
        "ieee_support_underflow_control" => {
            this.logical_result(Expr::bool(call.get(0).is_some_and(|x| x.ty.kind() <= Some(8))))
        }
        _ => this.logical_result(Expr::bool(true)),
    }
}

pub fn flag(this: &mut Lowering, call: &Call) -> Result<()> {
    own_environment(this);
    let code = code_of(this, &call[0])?.load();
    let (set, clear) = match call.name {
        "ieee_set_flag" => (rt::fesetexcept, rt::feclearexcept),
        "ieee_set_halting_mode" => (rt::feenableexcept, rt::fedisableexcept),
        name => {
            let all = match name {
                "ieee_get_flag" => environment(this, rt::fetestexcept, [code.clone()]),
                _ => environment(this, rt::fegetexcept, []),
            };
            return this.report(call.get(1), !all.binary(hir::BinaryOp::And, code).is_zero(), call);
        }
    };
    let [set, clear] =
        [set, clear].map(|function| this.module.call_runtime(function, [code.clone()]));
    this.emit(this.truth(&call[1]).select(set, clear).eval());
    Ok(())
}

pub fn mode(this: &mut Lowering, call: &Call) -> Result<()> {
    own_environment(this);
    let address = this.address(&call[0])?;
    let code = address.clone().deref_as(hir::Type::I32);
    let effect = match call.name {
        "ieee_get_status" => this.module.call_runtime(rt::fegetenv, [address]),
        "ieee_set_status" => this.module.call_runtime(rt::fesetenv, [address]),
        "ieee_set_rounding_mode" => this.module.call_runtime(rt::fesetround, [code.load()]),
        "ieee_set_underflow_mode" => {
            this.module.call_runtime(rt::_FortranASetUnderflowMode, [this.truth(&call[0])])
        }
        "ieee_get_rounding_mode" => {
            let mode = environment(this, rt::fegetround, []);
            this.set(&code, mode);
            return Ok(());
        }
        _ => {
            let is_gradual = this.module.call_runtime(rt::_FortranAGetUnderflowMode, []);
            return this.report(call.get(0), is_gradual, call);
        }
    };
    this.emit(effect.eval());
    Ok(())
}
