//! Turns a resolved initialiser into the statements that set an automatic object.

use hir::{Block, Expr, Piece, PieceValue};
use source::Span;

use super::image;
use super::tree::Init;
use crate::check::{members, objects, variables};
use crate::operand::Lvalue;
use crate::types::{Kind, Length, Type};
use crate::unit::Unit;
use crate::{Result, with_stack};

/// A local object's constant initialiser is copied from static storage, if it is long and dense.
const LEAST_COPIED_VALUES: u64 = 8;
const MOST_COPIED_BYTES_PER_VALUE: u64 = 64;

/// Appends the assignments that initialise an automatic object.
pub fn store(
    unit: &mut Unit,
    object: Lvalue,
    init: Init,
    span: Span,
    out: &mut Block,
) -> Result<()> {
    let ty = object.ty.lowered();
    if object.ty.has_variable_size() {
        let operands = [object.place.address(), Expr::int(0, hir::Type::U8), unit.module.size(&ty)];
        out.push(Expr::intrinsic(hir::Intrinsic::FillBytes, operands, hir::Type::Void).eval());
        return Ok(());
    }
    if let (Some(record), Init::Parts(parts)) = (object.ty.as_record(), &init)
        && let Some((&last, part)) = parts.last_key_value()
        && matches!(
            unit.records[record].members[last as usize].ty.kind(),
            Kind::Array(_, Length::Unknown)
        )
        && part.length() > 0
    {
        return Err(
            unit.error(span, "only an object with static storage can initialise a flexible member")
        );
    }
    // An address would mean another object where the variable is privatised or mapped.
    let holds_no_address = |pieces: &Vec<Piece>| {
        pieces.iter().all(|piece| matches!(piece.value, PieceValue::Bytes(_)))
    };
    if init.count() >= LEAST_COPIED_VALUES
        && unit.size_of(&object.ty) <= init.count() * MOST_COPIED_BYTES_PER_VALUE
        && let Some(pieces) = image::pieces(unit, &init, &object.ty).ok().filter(holds_no_address)
    {
        let value = if pieces.is_empty() {
            Expr::zero(ty)
        } else {
            let copy = unit.module.constant(ty, pieces);
            unit.module.load(copy)
        };
        out.push(object.place.assign(value));
        return Ok(());
    }
    if !covers(unit, &init, &object.ty) {
        out.push(object.place.clone().assign(Expr::zero(ty)));
    }
    store_parts(unit, object, init, out);
    Ok(())
}

/// Whether `init` sets every element and member.
fn covers(unit: &Unit, init: &Init, ty: &Type) -> bool {
    match init {
        Init::Value(..) => true,
        Init::Zero | Init::Text(_) => false,
        Init::Parts(parts) => {
            let mut covered = 0;
            let all = parts.iter().all(|(&position, part)| {
                let (ty, _, bits) = unit.part_layout(ty, position);
                covered += unit.size_of(&ty);
                bits.is_none() && with_stack(|| covers(unit, part, &ty))
            });
            all && covered == unit.size_of(ty)
        }
    }
}

fn store_parts(unit: &mut Unit, object: Lvalue, init: Init, out: &mut Block) {
    match init {
        Init::Zero => {}
        Init::Text(text) if text.bytes.is_empty() => {}
        Init::Value(value, _) => out.push(object.place.assign(value)),
        Init::Text(text) => {
            let bytes = Expr::i64(text.bytes.len() as i64);
            let operands = [
                object.place.address(),
                variables::string_object(unit, &text).place.address(),
                bytes,
            ];
            out.push(Expr::intrinsic(hir::Intrinsic::CopyBytes, operands, hir::Type::Void).eval());
        }
        Init::Parts(parts) => {
            for (position, part) in parts {
                let target = match object.ty.as_record() {
                    Some(record) => members::field(unit, object.clone(), record, position as u32),
                    None => objects::element(unit, object.clone(), Expr::i64(position as i64)),
                };
                with_stack(|| store_parts(unit, target, part, out));
            }
        }
    }
}
