//! What a call reads and writes.
//!
//! A function of this file is walked as if its body stood in the loop. Of the others, only those
//! of the language's library are known, and anything else may touch any memory.

use hir::*;

pub enum Callee<'a> {
    /// Its result depends on its arguments alone, and it changes nothing.
    Computes,
    /// It ends the program.
    Fails,
    /// It writes as many bytes as its third argument says at its first, and reads them at its second
    /// if that is a pointer.
    MovesBytes,
    /// It computes, and stores one result at each pointer among its arguments.
    StoresResults,
    Visible(&'a Function, &'a Block),
    Unknown,
}

impl<'a> Callee<'a> {
    pub fn of(module: &'a Module, call: &Call) -> Callee<'a> {
        let Some(id) = call.direct_callee() else { return Callee::Unknown };
        let function @ Function { symbol, signature, attributes, parameters, .. } = &module[id];
        let takes = |test: fn(&Type) -> bool| signature.parameters.iter().any(test);
        let is_replaceable =
            symbol.linkage == Linkage::Weak || module.variants.iter().any(|it| it.base == id);
        let fits = parameters.len() == call.arguments.len()
            && std::iter::zip(parameters, &call.arguments).all(|(&parameter, argument)| {
                let ty = &module[parameter].ty;
                *ty == argument.ty || ty.is_pointer() && argument.ty.is_pointer()
            });
        match &function.body {
            _ if is_replaceable => Callee::Unknown,
            _ if attributes.contains(Attributes::NEVER_RETURNS | Attributes::LIBRARY) => {
                Callee::Fails
            }
            Some(body) if fits && !attributes.contains(Attributes::CLOSED) => {
                Callee::Visible(function, body)
            }
            _ if attributes.contains(Attributes::CONST) => Callee::Computes,
            _ if !attributes.contains(Attributes::LIBRARY) => Callee::Unknown,
            _ => match &*symbol.name {
                "memcpy" | "memmove" | "memset" if call.arguments.len() == 3 => Callee::MovesBytes,
                "sincos" | "sincosf" | "modf" | "modff" | "frexp" | "frexpf" => {
                    Callee::StoresResults
                }
                "abs" | "labs" | "llabs" => Callee::Computes,
                _ if takes(|it| matches!(it, Type::Float(_) | Type::Complex(_)))
                    && !takes(Type::is_pointer) =>
                {
                    Callee::Computes
                }
                _ => Callee::Unknown,
            },
        }
    }

    pub fn of_intrinsic(intrinsic: Intrinsic, operands: &[Expr], result: &Type) -> Callee<'a> {
        match intrinsic {
            Intrinsic::CopyBytes | Intrinsic::FillBytes => Callee::MovesBytes,
            Intrinsic::Trap => Callee::Fails,
            Intrinsic::Expect | Intrinsic::Assume => Callee::Computes,
            _ if *result == Type::Void || result.is_pointer() => Callee::Unknown,
            _ if operands.is_empty() || operands.iter().any(|it| it.ty.is_pointer()) => {
                Callee::Unknown
            }
            _ => Callee::Computes,
        }
    }
}

/// Whether a call only computes, from nothing but its arguments.
pub fn is_mathematical(module: &Module, call: &Call) -> bool {
    matches!(Callee::of(module, call), Callee::Computes)
}

/// Whether a call writes no memory but its own, as far as `depth` calls show.
pub fn changes_nothing(module: &Module, call: &Call, depth: u32) -> bool {
    let Callee::Visible(function, body) = Callee::of(module, call) else {
        return is_mathematical(module, call);
    };
    let mut own = function.parameters.clone();
    let is_foreign = visit::any_stmt(body, |stmt| match &stmt.kind {
        StmtKind::Let(variable) => {
            own.push(*variable);
            false
        }
        StmtKind::Assign(place, _) => !place.root().is_some_and(|it| own.contains(&it)),
        StmtKind::For(counted) => !own.contains(&counted.variable),
        other => matches!(other, StmtKind::Assembly(_) | StmtKind::Construct(..)),
    });
    !is_foreign
        && !visit::any_expr(body, |expr| match &expr.kind {
            ExprKind::Call(call) => depth == 0 || !changes_nothing(module, call, depth - 1),
            ExprKind::Intrinsic(it, operands) => {
                !matches!(Callee::of_intrinsic(*it, operands, &expr.ty), Callee::Computes)
            }
            other => matches!(other, ExprKind::Atomic(_)),
        })
}
