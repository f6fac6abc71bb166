//! Checks the arguments of a call, and passes them.

use std::sync::Arc;

use hir::{Expr, ExprKind};
use source::Span;

use super::conversions::{self, are_interchangeable};
use super::members;
use crate::Result;
use crate::operand::Value;
use crate::types::Type;
use crate::unit::Unit;

pub fn call(
    unit: &mut Unit,
    callee: Value,
    arguments: Vec<(Value, Span)>,
    span: Span,
) -> Result<Value> {
    let Some(function) = callee.ty.pointee().and_then(Type::as_function) else {
        return Err(unit.type_error(
            span,
            "{} is not a function, so it cannot be called",
            &[&callee.ty],
        ));
    };
    let (wanted, given) = (function.parameters.len(), arguments.len());
    if given < wanted || given > wanted && function.has_prototype && !function.is_variadic {
        let (bound, plural) = (
            if function.is_variadic { "at least " } else { "" },
            if wanted == 1 { "" } else { "s" },
        );
        return Err(unit.error(
            span,
            format!("this function takes {bound}{wanted} argument{plural}, but is given {given}"),
        ));
    }
    if !function.result.is_void() {
        unit.require_complete(&function.result, span)?;
    }
    let passed = (0..).zip(arguments).map(|(position, (value, span))| {
        argument(unit, value, function.parameters.get(position), span)
    });
    let arguments: Vec<Expr> = passed.collect::<Result<_>>()?;
    let signature = if function.has_prototype {
        function.signature()
    } else {
        implied_signature(unit, &callee.expr, &arguments, &function.result)
    };
    let ty = function.result.clone();
    let call = hir::Call { callee: callee.expr, signature, arguments, span };
    Ok(Value { expr: Expr::new(ExprKind::Call(Box::new(call)), ty.lowered()), ty })
}

fn argument(unit: &mut Unit, value: Value, parameter: Option<&Type>, span: Span) -> Result<Expr> {
    unit.require_complete(parameter.unwrap_or(&value.ty), span)?;
    let Some(parameter) = parameter else {
        let ty = value.ty.promoted_argument();
        return Ok(conversions::coerce(unit, value, &ty).expr);
    };
    if let Some(record) =
        parameter.as_record().filter(|&record| unit.records[record].is_transparent)
    {
        let takes = |ty: &Type| match ty.pointee() {
            Some(target) => {
                value.is_null()
                    || value.ty.pointee().is_some_and(|source| are_interchangeable(source, target))
            }
            None => ty.is_compatible_unqualified(&value.ty),
        };
        if let Some(position) =
            unit.records[record].members.iter().position(|member| takes(&member.ty))
        {
            return Ok(members::union_of(unit, record, position, value).expr);
        }
    }
    Ok(conversions::convert(unit, value, parameter, span)?.expr)
}

/// The signature of a call without a prototype. The callee may turn out to be variadic, and
/// must then be told how many floats are in registers.
fn implied_signature(
    unit: &Unit,
    callee: &Expr,
    arguments: &[Expr],
    result: &Type,
) -> Arc<hir::Signature> {
    let is_defined =
        matches!(callee.kind, ExprKind::Function(function) if unit.module[function].body.is_some());
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty.clone()).collect();
    let is_variadic = !is_defined && parameters.iter().any(|ty| matches!(ty, hir::Type::Float(_)));
    Arc::new(hir::Signature { parameters, result: result.lowered(), is_variadic })
}
