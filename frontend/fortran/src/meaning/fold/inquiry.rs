//! The questions about an object that its declaration answers.

use super::bytes::element_bytes;
use super::elements::{Failure, Folded, array_like, known, lower_bounds, truth};
use crate::library::model::{INTEGERS, Model, huge};
use crate::options::Options;
use crate::tree::{Constant, Expr, Intrinsic, Program, Type};

pub fn inquire(
    options: &Options,
    program: &Program,
    call: &Intrinsic,
    result: &Expr,
) -> Folded<Expr> {
    let scalar = |constant| Ok(Expr::constant(result.ty, constant, result.span));
    let text = |text: &str| scalar(Constant::Text(text.as_bytes().into()));
    let x = match (call.name, call.get(0)) {
        ("compiler_version", _) => return text(concat!("Ferry ", env!("CARGO_PKG_VERSION"))),
        ("compiler_options", _) => return text(&options.spelled),
        ("new_line", _) => return scalar(Constant::of_codes(result.ty, ['\n'.into()])),
        ("rank" | "size" | "lbound" | "ubound" | "shape", Some(x))
            if program.is_assumed_rank(x) =>
        {
            return Err(Failure::Unknown);
        }
        ("ieee_support_rounding", Some(mode)) => {
            return match known(mode.as_constant())? {
                Constant::List(code) => scalar(truth(code[0].as_int() >= Some(0))),
                _ => Err(Failure::Unknown),
            };
        }
        // Only the vector unit flushes to zero.
        ("ieee_support_underflow_control", x) => {
            return scalar(truth(x.is_some_and(|x| x.ty.kind() <= Some(8))));
        }
        (name, _) if name.starts_with("ieee_support") => return scalar(truth(true)),
        (_, x) => known(x)?,
    };
    let ty = if x.ty == Type::Boz { Type::Integer(16) } else { x.ty };
    let (model, kind) = (Model::of(ty), i32::from(ty.kind().unwrap_or(0)));
    let number: i64 = match (call.name, ty.is_integer()) {
        ("huge", _) => return scalar(huge(ty)),
        ("tiny", _) => return scalar(Constant::Real(model.tiny())),
        ("epsilon", _) => return scalar(Constant::Real(model.power_of_two(1 - model.digits))),
        ("size" | "lbound" | "ubound" | "shape", _) => return bounds(program, call, x, result),
        ("bit_size", _) => (8 * kind).into(),
        ("kind", _) => kind.into(),
        ("radix", _) => 2,
        ("digits", true) => (8 * kind - 1).into(),
        ("digits", false) => model.digits.into(),
        ("range", true) => {
            INTEGERS.iter().find(|(own, _)| *own == kind).map_or(0, |it| it.1.into())
        }
        ("range", false) => model.range.into(),
        ("precision", _) => model.precision.into(),
        ("maxexponent", _) => model.most_exponent.into(),
        ("minexponent", _) => (3 - model.most_exponent).into(),
        ("rank", _) => x.rank() as i64,
        ("len", _) => known(x.length)?,
        ("storage_size", _) => 8 * known(element_bytes(program, x))?,
        ("sizeof" | "c_sizeof", _) => {
            known(known(element_bytes(program, x))?.checked_mul(known(x.size())?))?
        }
        ("same_type_as" | "extends_type_of", _) if call.given().all(|it| !it.is_polymorphic) => {
            let other = known(call.get(1))?.ty;
            (ty == other || call.name == "extends_type_of" && program.is_extension(ty, other))
                .into()
        }
        _ => return Err(Failure::Unknown),
    };
    scalar(Constant::Int(hir::constant::wrap(number.into(), &result.ty.scalar())))
}

fn bounds(program: &Program, call: &Intrinsic, array: &Expr, result: &Expr) -> Folded<Expr> {
    let lowers = lower_bounds(program, array);
    let is_assumed_size = program
        .entity(array)
        .and_then(|it| program[it].as_object())
        .is_some_and(|it| it.is_assumed_size());
    let answer = |dimension: usize| {
        let (lower, extent) = (known(lowers[dimension]), known(array.shape[dimension]));
        Ok(Constant::Int(i128::from(match call.name {
            "lbound"
                if lowers[dimension] == Some(1)
                    || is_assumed_size && dimension + 1 == array.rank() =>
            {
                lower?
            }
            "lbound" => {
                if extent? == 0 {
                    1
                } else {
                    lower?
                }
            }
            "ubound" => match extent? {
                0 => 0,
                extent => lower? + extent - 1,
            },
            _ => extent?,
        })))
    };
    let answers = match call.get(1).filter(|_| call.name != "shape") {
        Some(dim) => vec![answer(known(dim.as_int())? as usize - 1)?],
        None if call.name == "size" => vec![Constant::Int(known(array.size())?.into())],
        None => (0..array.rank()).map(answer).collect::<Folded<_>>()?,
    };
    array_like(result, result.shape.clone(), answers)
}
