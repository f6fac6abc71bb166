//! What one parameter of an intrinsic procedure asks of its argument.

use crate::library::intrinsics::Parameter;
use crate::meaning::context::Context;
use crate::tree::{Expr, Type};

const TYPES: [(char, &str); 6] = [
    ('i', "an integer"),
    ('r', "real"),
    ('c', "complex"),
    ('l', "logical"),
    ('t', "a character string"),
    ('d', "of a derived type"),
];

/// What an argument should be, if it is not.
pub fn unmet_need(cx: &Context, parameter: &Parameter, value: &Expr) -> Option<String> {
    let letter = match value.ty {
        Type::Integer(_) | Type::Boz => 'i',
        Type::Real(_) => 'r',
        Type::Complex(_) => 'c',
        Type::Logical(_) => 'l',
        Type::Character | Type::WideCharacter => 't',
        Type::Derived(_) => 'd',
        _ => ' ',
    };
    let allowed = Vec::from_iter(
        TYPES.iter().filter(|(mark, _)| parameter.has(*mark)).map(|(_, name)| *name),
    );
    if !allowed.is_empty() && !parameter.has(letter) {
        return Some(allowed.join(" or "));
    }
    let needs = [
        ('.', value.rank() == 0, "a scalar"),
        ('+', value.rank() > 0, "an array"),
        ('1', value.rank() == 1, "an array of rank one"),
        ('=', value.as_constant().is_some(), "a constant"),
        ('!', cx.program.is_variable(value), "a variable"),
    ];
    needs
        .iter()
        .find(|(mark, holds, _)| parameter.has(*mark) && !holds)
        .map(|(.., need)| (*need).to_owned())
}
