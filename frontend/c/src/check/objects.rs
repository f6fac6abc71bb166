//! The ways to reach, read and keep the objects that expressions name.

use constructs::is_pure_place;
use hir::{Access, AtomicOp, Block, Expr, Ordering, Place, PlaceKind};
use source::Span;

use crate::operand::{Lvalue, Operand, Value};
use crate::types::{Kind, Qualifiers, Type};
use crate::unit::Unit;
use crate::{Result, constants, with_stack};

/// The value that an operand stands for in most contexts.
pub fn read(unit: &mut Unit, operand: Operand, span: Span) -> Result<Value> {
    match operand {
        Operand::Value(value) => Ok(value),
        Operand::Function(Value { expr, ty }) => Ok(Value { expr, ty: ty.pointer() }),
        Operand::Object(object) | Operand::Temporary(object) => {
            if object.ty.is_array() {
                let pointer = object.ty.decayed();
                return Ok(object.address().convert(&pointer));
            }
            if object.ty.is_void() {
                return Ok(Value::void(vec![object.place.address().eval()]));
            }
            unit.require_complete(&object.ty, span)?;
            Ok(match unit.module.bit_field(&object.place) {
                Some(field) => load(object).promote_bit_field(field),
                None => load(object),
            })
        }
    }
}

pub fn load(object: Lvalue) -> Value {
    let expr = if object.ty.is_atomic() {
        Expr::atomic(object.place, AtomicOp::Load, Ordering::Sequential)
    } else {
        object.place.load()
    };
    Value { expr, ty: object.ty.unqualified() }
}

pub fn of_variable(unit: &Unit, variable: hir::VarId, ty: Type) -> Lvalue {
    let place =
        Place { kind: PlaceKind::Var(variable), ty: ty.lowered(), access: access_to(unit, &ty) };
    Lvalue { place, ty }
}

/// The object of type `ty` at an address.
pub fn at(unit: &Unit, address: Expr, ty: Type) -> Lvalue {
    Lvalue { place: Place { access: access_to(unit, &ty), ..address.deref_as(ty.lowered()) }, ty }
}

fn access_to(unit: &Unit, ty: &Type) -> Access {
    let mut access = Access::empty();
    access.set(Access::TYPED, unit.options.strict_aliasing);
    narrow_access(unit, access, ty)
}

/// How a part of type `ty` is reached, in an object that is reached with `access`.
pub fn narrow_access(unit: &Unit, mut access: Access, ty: &Type) -> Access {
    if ty.qualifiers.contains(Qualifiers::VOLATILE) {
        access |= Access::VOLATILE;
    }
    if ty.align.is_some_and(|align| align < unit.module.align_of(&ty.lowered())) {
        access |= Access::UNALIGNED;
    }
    access.set(Access::RESTRICT, ty.is_pointer() && ty.qualifiers.contains(Qualifiers::RESTRICT));
    if ty.may_alias || ty.is_vector() || ty.is_complex() {
        access -= Access::TYPED;
    }
    access
}

/// An element of an array or vector, or a part of a complex number.
pub fn element(unit: &Unit, whole: Lvalue, index: Expr) -> Lvalue {
    let ty = match whole.ty.kind() {
        Kind::Complex(float) => Kind::Float(*float).into(),
        _ => whole.ty.element().cloned().unwrap_or_else(Type::void),
    };
    let ty = ty.qualified(whole.ty.qualifiers);
    let mut place = whole.place.index(index);
    place.access = narrow_access(unit, place.access, &ty);
    Lvalue { place, ty }
}

/// Puts a value in memory that lasts until the end of the enclosing block.
pub fn materialize(unit: &mut Unit, value: Value) -> Lvalue {
    let mut stmts = Vec::new();
    let variable = unit.module.define(&mut stmts, value.expr);
    at(unit, unit.module.address(variable).after(stmts), value.ty)
}

/// Evaluates a value at the end of `out`, and returns one that is cheap to repeat.
pub fn keep(unit: &mut Unit, value: Value, out: &mut Block) -> Value {
    Value { expr: unit.module.keep(out, value.expr), ty: value.ty }
}

/// As [`keep`], but a constant stays one.
pub fn repeatable(unit: &mut Unit, value: Value, out: &mut Block) -> Value {
    match constants::value(unit, &value.expr).and_then(|constant| constant.literal(&value.expr.ty))
    {
        Some(expr) => Value { expr, ty: value.ty },
        None if unit.known.is_in_static_initializer => value,
        None => keep(unit, value, out),
    }
}

/// Runs the side effects of finding `place` at the end of `out`, and returns the same place
/// without them.
pub fn pin(unit: &mut Unit, mut place: Place, out: &mut Block) -> Place {
    if is_pure_place(&place) {
        return place;
    }
    place.kind = with_stack(|| match place.kind {
        PlaceKind::Deref(pointer) => PlaceKind::Deref(Box::new(unit.module.keep(out, *pointer))),
        PlaceKind::Field(base, position) => {
            PlaceKind::Field(Box::new(pin(unit, *base, out)), position)
        }
        PlaceKind::Index(base, index) => {
            let base = pin(unit, *base, out);
            PlaceKind::Index(Box::new(base), Box::new(unit.module.keep(out, *index)))
        }
        other => other,
    });
    place
}

pub fn dereference(unit: &mut Unit, pointer: Value, span: Span) -> Result<Operand> {
    match pointer.ty.pointee().cloned() {
        Some(ty) if ty.is_function() => Ok(Operand::Function(Value { expr: pointer.expr, ty })),
        Some(ty) => Ok(Operand::Object(at(unit, pointer.expr, ty))),
        None => Err(unit.type_error(span, "`*` needs a pointer, and this is {}", &[&pointer.ty])),
    }
}

pub fn address_of(unit: &mut Unit, operand: Operand, span: Span) -> Result<Value> {
    match operand {
        Operand::Object(object) if unit.module.bit_field(&object.place).is_some() => {
            Err(unit.error(span, "a bit-field has no address"))
        }
        Operand::Object(object) | Operand::Temporary(object) => Ok(object.address()),
        Operand::Function(_) => read(unit, operand, span),
        Operand::Value(_) => Err(unit.error(span, "this is a value, so it has no address")),
    }
}

/// The part of an operand that `select` finds. It can be assigned if the whole can.
pub fn part(
    unit: &mut Unit,
    whole: Operand,
    select: impl FnOnce(&Unit, Lvalue) -> Lvalue,
) -> Operand {
    match whole {
        Operand::Object(object) => Operand::Object(select(unit, object)),
        Operand::Temporary(object) => Operand::Temporary(select(unit, object)),
        Operand::Function(value) | Operand::Value(value) => {
            let object = materialize(unit, value);
            Operand::Temporary(select(unit, object))
        }
    }
}
