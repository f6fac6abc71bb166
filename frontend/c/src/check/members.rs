//! Access to the members of structs and unions.

use hir::{Access, Expr, RecordId};

use super::objects;
use crate::Result;
use crate::ast::Identifier;
use crate::operand::{Lvalue, Operand, Value};
use crate::types::record::MemberPath;
use crate::types::{Kind, Qualifiers, Type};
use crate::unit::Unit;

pub fn member_path(unit: &mut Unit, ty: &Type, name: Identifier) -> Result<MemberPath> {
    let Some(record) = ty.as_record() else {
        let fault = unit.type_error(
            name.span,
            "{} is not a struct or a union, so it has no members",
            &[ty],
        );
        return Err(fault);
    };
    unit.require_complete(ty, name.span)?;
    let path = unit.records[record].paths.get(&name.name).cloned();
    path.ok_or_else(|| {
        unit.type_error(
            name.span,
            &format!("{{}} has no member named `{}`", unit.text(name.name)),
            &[ty],
        )
    })
}

pub fn member(unit: &mut Unit, whole: Operand, name: Identifier) -> Result<Operand> {
    if whole.ty().pointee().is_some_and(|target| target.as_record().is_some()) {
        let message = unit.with_types("{} is a pointer, so it has no members", &[whole.ty()]);
        return Err(unit
            .diagnostics
            .error(name.span, message)
            .help("write `->` in place of `.`")
            .reported());
    }
    let path = member_path(unit, whole.ty(), name)?;
    Ok(objects::part(unit, whole, |unit, mut object| {
        for position in path {
            if let Some(record) = object.ty.as_record() {
                object = field(unit, object, record, position);
            }
        }
        object
    }))
}

pub fn field(unit: &Unit, whole: Lvalue, record: RecordId, position: u32) -> Lvalue {
    let member = &unit.records[record].members[position as usize];
    let ty = member.ty.clone().qualified(whole.ty.qualifiers - Qualifiers::ATOMIC);
    let mut place = unit.module.field(whole.place, position);
    place.access = objects::narrow_access(unit, place.access, &ty);
    if member.align < unit.module.align_of(&place.ty) {
        place.access |= Access::UNALIGNED;
    }
    if unit.module[record].is_union {
        place.access -= Access::TYPED;
    }
    Lvalue { place, ty }
}

/// A union whose member at `position` holds `value`.
pub fn union_of(unit: &mut Unit, record: RecordId, position: usize, value: Value) -> Value {
    let (ty, mut stmts) = (Type::from(Kind::Record(record)), Vec::new());
    let variable = unit.module.define(&mut stmts, Expr::zero(ty.lowered()));
    let member =
        field(unit, objects::of_variable(unit, variable, ty.clone()), record, position as u32);
    stmts.push(member.place.assign(value.convert(&member.ty).expr));
    Value { expr: unit.module.load(variable).after(stmts), ty }
}
