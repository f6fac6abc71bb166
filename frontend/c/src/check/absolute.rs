//! Warns of an absolute value that is taken in too narrow a type, as by `abs` of a `double`.

use source::Span;

use crate::types::{Float, Kind, Type};
use crate::unit::Unit;

/// For integers, reals and complex numbers: each function, and the bytes of its parameter.
const FUNCTIONS: [&[(&str, u64)]; 3] = [
    &[("abs", 4), ("labs", 8), ("llabs", 8), ("imaxabs", 8)],
    &[("fabsf", 4), ("fabs", 8), ("fabsl", 16)],
    &[("cabsf", 8), ("cabs", 16), ("cabsl", 32)],
];

/// Whether a function has the argument's own type for its parameter, as one of C++'s overloads does.
pub fn is_taken_whole(callee: &Type, argument: &Type) -> bool {
    matches!(callee.pointee().map(Type::kind), Some(Kind::Function(it))
        if it.parameters.first().is_some_and(|it| it.lowered() == argument.lowered()))
}

pub fn check_call(unit: &mut Unit, name: &str, argument: &Type, span: Span) {
    let name = name.trim_start_matches("__builtin_");
    let taken = FUNCTIONS.iter().enumerate().find_map(|(family, functions)| {
        functions.iter().find(|(it, _)| *it == name).map(|&(_, bytes)| (family, bytes))
    });
    let Some(taken) = taken else { return };
    let family = match argument.kind() {
        Kind::Float(Float::Quad) => return,
        Kind::Float(_) => 1,
        Kind::Complex(_) => 2,
        _ if argument.is_integer() => 0,
        _ => return,
    };
    let given = (family, unit.size_of(argument));
    if let Some((better, _)) = FUNCTIONS[family].iter().find(|it| it.1 >= given.1 && given > taken)
    {
        let message = unit.with_types(&format!("`{name}` drops part of this {{}}"), &[argument]);
        unit.diagnostics
            .warning(span, message)
            .name("absolute-value")
            .help(format!("call `{better}`"));
    }
}
