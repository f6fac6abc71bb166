//! The reduction operators that the standards define, and the types that each one takes.

use hir::{Module, Operator, Type};

/// By C's spelling.
pub fn predefined(name: &str) -> Option<Operator> {
    Some(match name {
        "+" | "-" => Operator::Add,
        "*" => Operator::Multiply,
        "&" => Operator::BitAnd,
        "|" => Operator::BitOr,
        "^" => Operator::BitXor,
        "&&" => Operator::And,
        "||" => Operator::Or,
        "max" => Operator::Max,
        "min" => Operator::Min,
        _ => return None,
    })
}

pub fn applies(operator: &Operator, ty: &Type) -> bool {
    match ty {
        Type::Bool | Type::Int { .. } => true,
        Type::Float(_) => {
            !matches!(operator, Operator::BitAnd | Operator::BitOr | Operator::BitXor)
        }
        Type::Complex(_) => {
            matches!(operator, Operator::Add | Operator::Multiply | Operator::And | Operator::Or)
        }
        _ => false,
    }
}

/// OpenACC reduces a record member by member.
pub fn applies_to_members(module: &Module, operator: &Operator, ty: &Type) -> bool {
    let Type::Record(record) = ty else { return applies(operator, ty) };
    let record = &module[*record];
    !record.is_union
        && record
            .fields
            .iter()
            .all(|field| applies_to_members(module, operator, field.ty.innermost()))
}
