//! Makes the variables of the module: named ones, and the arrays of string literals.

use hir::{Image, VarId};

use super::objects;
use crate::ast::Identifier;
use crate::literal::Text;
use crate::operand::Lvalue;
use crate::types::{Qualifiers, Type};
use crate::unit::Unit;

/// A variable that no scope has declared yet.
pub fn new_local(unit: &mut Unit, name: Identifier, ty: &Type) -> VarId {
    let variable = unit.module.variables.alloc(hir::Variable::local(
        unit.text(name.name),
        ty.lowered(),
        name.span,
    ));
    describe(unit, variable, ty, None);
    variable
}

/// Sets all that a type and a requested alignment say about a variable.
pub fn describe(unit: &mut Unit, variable: VarId, ty: &Type, requested: Option<u32>) {
    let align = unit.align_of(ty).max(requested.unwrap_or(1));
    let natural = unit.module.align_of(&ty.lowered());
    let variable = &mut unit.module[variable];
    variable.ty = ty.lowered();
    variable.align = variable.align.max((align > natural).then_some(align));
    variable.is_constant = ty.is_const() && !ty.qualifiers.contains(Qualifiers::VOLATILE);
    variable.is_restrict = ty.is_pointer() && ty.qualifiers.contains(Qualifiers::RESTRICT);
}

pub fn set_initializer(unit: &mut Unit, variable: VarId, pieces: Vec<hir::Piece>) {
    if let Some(global) = &mut unit.module[variable].global {
        global.initializer = Some(pieces);
    }
}

/// The array that a string literal names. Equal strings share one.
pub fn string_object(unit: &mut Unit, text: &Text) -> Lvalue {
    let ty = Type::from(text.unit).array(text.length() + 1);
    let key = (text.bytes.clone(), ty.lowered());
    let variable = unit.strings.get(&key).copied().unwrap_or_else(|| {
        let pieces = Image::of_bytes(&text.bytes).into_pieces();
        let variable = unit.module.constant(ty.lowered(), pieces);
        unit.strings.insert(key, variable);
        variable
    });
    objects::of_variable(unit, variable, ty)
}

pub fn narrow_string(unit: &mut Unit, text: &str) -> Lvalue {
    string_object(unit, &Text { unit: unit.options.char(), bytes: text.into() })
}
