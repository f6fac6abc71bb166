//! The values that `-finit-real=` and its kin give to variables which the program leaves undefined.

use hir::Real;

use super::context::Lowering;
use crate::options::RealPreset;
use crate::tree::{Attributes, Constant, SymbolId, Type, format_of};

/// What a number or a logical gets.
pub fn of_plain(cx: &Lowering, ty: Type) -> Option<Constant> {
    let presets = &cx.front.options.presets;
    let real = |kind| {
        let format = format_of(kind);
        presets.real.map(|preset| match preset {
            RealPreset::Zero => Real::zero(format),
            RealPreset::Infinity { is_negative } => Real::infinity(format).with_sign(is_negative),
            RealPreset::Nan { is_signaling } => Real::nan(format, 0, is_signaling),
        })
    };
    match ty {
        Type::Integer(_) => {
            presets.integer.map(|it| Constant::Int(hir::constant::wrap(it.into(), &ty.scalar())))
        }
        Type::Logical(_) => presets.logical.map(|it| Constant::Int(it.into())),
        Type::Real(kind) => real(kind).map(Constant::Real),
        Type::Complex(kind) => real(kind).map(|it| Constant::Complex(it, it)),
        _ => None,
    }
}

/// What each element of a static variable, or of a component, starts as.
pub fn of_element(cx: &Lowering, id: SymbolId) -> Option<Constant> {
    let (program, presets) = (cx.program(), &cx.front.options.presets);
    let is_set_otherwise =
        program[id].has(Attributes::HOLDER | Attributes::DATA | Attributes::BIND);
    let object = program[id]
        .as_object()
        .filter(|it| it.initial.is_none() && it.overlay.is_none() && !is_set_otherwise)?;
    match object.ty {
        Type::Character => {
            Some(Constant::Text(vec![presets.character?; object.fixed_length()? as usize].into()))
        }
        Type::Derived(derived) if presets.reaches_components => {
            let whole = |component: SymbolId| {
                let (element, object) =
                    (of_element(cx, component)?, program[component].as_object()?);
                let count = object.shape().into_iter().product::<Option<i64>>()?;
                Some(if object.rank() == 0 {
                    element
                } else {
                    Constant::List(vec![element; count as usize].into())
                })
            };
            let field = |component| {
                whole(component)
                    .or_else(|| program.first_value(component))
                    .unwrap_or(Constant::Zero)
            };
            Some(Constant::List(program[derived].components().map(field).collect()))
        }
        ty => of_plain(cx, ty),
    }
}
