//! Whether the operands of one statement, expression or place have the types that it states.

use crate::*;

/// Any pointer may stand for another, and an array's length may have been unknown.
fn agree(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Pointer(_), Type::Pointer(_)) => true,
        (Type::Array(a, Length::Fixed(m)), Type::Array(b, Length::Fixed(n))) => {
            m == n && agree(a, b)
        }
        (Type::Array(a, _), Type::Array(b, _)) => agree(a, b),
        _ => a == b,
    }
}

pub fn all_agree<'t>(types: impl ExactSizeIterator<Item = &'t Type>, wanted: &[Type]) -> bool {
    types.len() == wanted.len() && types.zip(wanted).all(|(ty, wanted)| agree(ty, wanted))
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int { .. })
}

fn is_scalar(ty: &Type) -> bool {
    !ty.is_aggregate() && !matches!(ty, Type::Void | Type::Function(_))
}

fn is_size(value: &Expr) -> bool {
    matches!(value.ty, Type::Int { bits: 64, .. })
}

fn takes(op: BinaryOp, ty: &Type) -> bool {
    use BinaryOp::*;
    match ty {
        Type::Int { .. } => true,
        Type::Vector(lane, _) => takes(op, lane),
        Type::Bool => matches!(op, And | Or | Xor | Min | Max),
        Type::Float(_) => matches!(op, Add | Subtract | Multiply | Divide | Remainder | Min | Max),
        Type::Complex(_) => matches!(op, Add | Subtract | Multiply | Divide),
        Type::Pointer(_) => matches!(op, Min | Max),
        _ => false,
    }
}

fn converts(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (_, Type::Void) => true,
        (Type::Vector(_, m), Type::Vector(_, n)) => m == n,
        (Type::Vector(..), _) => false,
        _ => agree(from, to) || (is_scalar(from) && is_scalar(to)),
    }
}

fn is_valid_intrinsic(intrinsic: Intrinsic, operands: &[Expr], ty: &Type) -> bool {
    use Intrinsic::*;
    match (intrinsic, operands) {
        (CopyBytes, [to, from, bytes]) => {
            to.ty.is_pointer() && from.ty.is_pointer() && is_size(bytes)
        }
        (FillBytes, [to, byte, bytes]) => {
            to.ty.is_pointer() && is_integer(&byte.ty) && is_size(bytes)
        }
        (MakeComplex, [real, imaginary]) => {
            matches!(ty, Type::Complex(part) if real.ty == Type::Float(*part) && real.ty == imaginary.ty)
        }
        (RealPart | ImaginaryPart, [whole]) => {
            matches!(whole.ty, Type::Complex(part) if *ty == Type::Float(part))
        }
        (MakeVector, _) => matches!(ty, Type::Vector(lane, lanes)
            if operands.len() == *lanes as usize && operands.iter().all(|operand| operand.ty == **lane)),
        (Alloca, [bytes]) => is_size(bytes) && ty.is_pointer(),
        (VaStart | VaEnd | VaArg, [list]) => list.ty.is_pointer(),
        (VaCopy, [to, from]) => to.ty.is_pointer() && from.ty.is_pointer(),
        (Expect, [value, expected]) => {
            value.ty == *ty && expected.ty == *ty && (is_integer(ty) || *ty == Type::Bool)
        }
        (Assume, [condition]) => condition.ty == Type::Bool,
        (Trap, []) => true,
        (Overflows(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply), [a, b]) => {
            is_integer(&a.ty) && a.ty == b.ty && *ty == Type::Bool
        }
        (Named(_), _) => operands.iter().all(|operand| is_scalar(&operand.ty)),
        _ => false,
    }
}

pub fn fits_stmt(module: &Module, result: &Type, stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Bind(_, address) | StmtKind::GotoAddress(address) => address.ty.is_pointer(),
        StmtKind::Assign(place, value) => agree(&place.ty, &value.ty),
        StmtKind::If(condition, ..) => condition.ty == Type::Bool,
        StmtKind::While(repeat) => repeat.condition.ty == Type::Bool,
        StmtKind::For(counted) => {
            let ty = &module[counted.variable].ty;
            let steps = match ty {
                Type::Pointer(_) => is_size(&counted.step) && counted.relation != Relation::Through,
                _ => is_integer(ty) && counted.step.ty == *ty,
            };
            steps && agree(&counted.start.ty, ty) && is_scalar(&counted.limit.ty)
        }
        StmtKind::Switch(switch) => is_integer(&switch.value.ty),
        StmtKind::Return(Some(value)) => agree(&value.ty, result),
        _ => true,
    }
}

pub fn fits_expr(module: &Module, expr: &Expr) -> bool {
    let ty = &expr.ty;
    match &expr.kind {
        ExprKind::Int(_) => is_integer(ty) || ty.is_pointer() || *ty == Type::Bool,
        ExprKind::Float(_) => matches!(ty, Type::Float(_)),
        ExprKind::Zero => true,
        ExprKind::Load(place) => agree(&place.ty, ty),
        ExprKind::Address(place) => {
            ty.is_pointer() && field(module, place).is_none_or(|field| field.bits.is_none())
        }
        ExprKind::Function(_) | ExprKind::LabelAddress(_) => ty.is_pointer(),
        ExprKind::SizeOf(_) => is_size(expr),
        ExprKind::Unary(op, operand) => {
            let like = if *op == UnaryOp::Not { BinaryOp::Xor } else { BinaryOp::Subtract };
            operand.ty == *ty && takes(like, ty)
        }
        ExprKind::Binary(op, operands) => {
            takes(*op, ty) && operands.iter().all(|operand| agree(&operand.ty, ty))
        }
        ExprKind::Compare(_, operands) => {
            let [a, b] = &**operands;
            let yields = match (&a.ty, ty) {
                (Type::Vector(_, m), Type::Vector(lane, n)) => m == n && is_integer(lane),
                (Type::Vector(..), _) => false,
                _ => *ty == Type::Bool,
            };
            yields && is_scalar(&a.ty) && agree(&a.ty, &b.ty)
        }
        ExprKind::Convert(operand) => converts(&operand.ty, ty),
        ExprKind::Bitcast(operand) => {
            is_scalar(ty)
                && is_scalar(&operand.ty)
                && module.size_of(ty) == module.size_of(&operand.ty)
        }
        ExprKind::Offset(operands) => {
            ty.is_pointer() && operands[0].ty.is_pointer() && is_size(&operands[1])
        }
        ExprKind::Conditional(operands) => {
            operands[0].ty == Type::Bool
                && operands[1..].iter().all(|arm| *ty == Type::Void || agree(&arm.ty, ty))
        }
        ExprKind::Call(call) => {
            let Signature { parameters, result, is_variadic } = &*call.signature;
            let named = if *is_variadic { parameters.len() } else { usize::MAX };
            let arguments = call.arguments.iter().take(named).map(|argument| &argument.ty);
            call.callee.ty.is_pointer() && agree(result, ty) && all_agree(arguments, parameters)
        }
        ExprKind::Intrinsic(intrinsic, operands) => is_valid_intrinsic(*intrinsic, operands, ty),
        ExprKind::Atomic(atomic) => {
            let fits = |other: &Type| agree(other, &atomic.place.ty);
            match &atomic.operation {
                AtomicOp::Load => fits(ty),
                AtomicOp::Store(value) => fits(&value.ty),
                AtomicOp::Update { old, new } => {
                    fits(&module[*old].ty) && fits(&new.ty) && (fits(ty) || *ty == Type::Void)
                }
                AtomicOp::CompareExchange { expected, desired, .. } => {
                    fits(&expected.ty) && fits(&desired.ty) && *ty == Type::Bool
                }
            }
        }
        ExprKind::Sequence(_, value) => agree(&value.ty, ty),
    }
}

fn field<'m>(module: &'m Module, place: &Place) -> Option<&'m Field> {
    match &place.kind {
        PlaceKind::Field(base, position) => match base.ty {
            Type::Record(record) => module[record].fields.get(*position as usize),
            _ => None,
        },
        _ => None,
    }
}

pub fn fits_place(module: &Module, place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Var(variable) => agree(&module[*variable].ty, &place.ty),
        PlaceKind::Deref(pointer) => pointer.ty.is_pointer(),
        PlaceKind::Field(..) => {
            field(module, place).is_some_and(|field| agree(&field.ty, &place.ty))
        }
        PlaceKind::Index(base, index) => {
            is_size(index)
                && match &base.ty {
                    Type::Array(element, _) | Type::Vector(element, _) => agree(element, &place.ty),
                    Type::Complex(part) => place.ty == Type::Float(*part),
                    _ => false,
                }
        }
        PlaceKind::Described(base, _) => matches!(base.ty, Type::Descriptor(_)),
        PlaceKind::Element(base, indices) => matches!(&base.ty, Type::Descriptor(descriptor)
                if indices.len() == usize::from(descriptor.rank) && indices.iter().all(is_size)),
    }
}
