//! Constants as they lie in memory, for `transfer`.

use std::iter::zip;

use super::elements::{Folded, MOST_ELEMENTS, array_like, count, known, values};
use crate::tree::{Constant, DerivedId, Expr, ExprKind, Intrinsic, Program, SymbolId, Type};

/// The bytes of one element.
pub fn element_bytes(program: &Program, value: &Expr) -> Option<i64> {
    match value.ty {
        _ if value.is_polymorphic => None,
        ty if ty.is_text() => Some(value.length? * ty.width()),
        Type::Unlimited => None,
        ty => Some(program.measure(ty).0 as i64),
    }
}

/// The components of a record that lie inside it, as expressions with no value yet, at their offsets.
fn plain_fields(program: &Program, id: DerivedId, model: &Expr) -> Folded<Vec<(Expr, usize)>> {
    let field = |&(symbol, offset): &(SymbolId, u64)| {
        let object =
            known(program[symbol].as_object().filter(|_| !program[symbol].is_described()))?;
        Ok((
            Expr {
                shape: object.shape(),
                length: object.fixed_length(),
                ..Expr::constant(object.ty, Constant::Zero, model.span)
            },
            offset as usize,
        ))
    };
    program[id].fields.iter().map(field).collect()
}

fn encode(program: &Program, value: &Expr, room: &mut [u8]) -> Folded<()> {
    let size = known(element_bytes(program, value))? as usize;
    for (position, constant) in values(value)?.into_iter().enumerate() {
        let room = &mut room[position * size..][..size];
        match (constant, value.ty) {
            (Constant::Text(text), _) => room.copy_from_slice(&text),
            (Constant::Zero, _) => {}
            (Constant::List(fields), Type::Derived(id)) => {
                for ((model, offset), field) in
                    zip(plain_fields(program, id, value)?, fields.iter())
                {
                    encode(
                        program,
                        &model.like(ExprKind::Constant(field.clone())),
                        &mut room[offset..],
                    )?;
                }
            }
            (number, _) => room.copy_from_slice(&known(
                number.as_number().and_then(|it| hir::image::encode(&it, size)),
            )?),
        }
    }
    Ok(())
}

fn decode(program: &Program, bytes: &[u8], model: &Expr) -> Folded<Expr> {
    let size = known(element_bytes(program, model))? as usize;
    let at = |position: usize| {
        let bytes = &bytes[position * size..][..size];
        match model.ty {
            ty if ty.is_text() => Ok(Constant::Text(bytes.into())),
            Type::Derived(id) => plain_fields(program, id, model)?
                .iter()
                .map(|(field, offset)| {
                    known(decode(program, &bytes[*offset..], field)?.as_constant().cloned())
                })
                .collect::<Folded<_>>()
                .map(Constant::List),
            ty => known(hir::image::decode(bytes, &ty.scalar()).and_then(Constant::of_number)),
        }
    };
    array_like(model, model.shape.clone(), (0..count(model)?).map(at).collect::<Folded<_>>()?)
}

/// Only the mold's type and shape matter, so the call folds whatever its value.
pub fn transfer(program: &Program, call: &Intrinsic, result: &Expr) -> Folded<Expr> {
    let source = known(call.get(0).filter(|it| it.as_constant().is_some()))?;
    let size = |it: &Expr| {
        known(
            Some(count(it)? * known(element_bytes(program, it))? as usize)
                .filter(|&it| it <= 64 * MOST_ELEMENTS),
        )
    };
    let mut bytes = vec![0; size(source)?];
    encode(program, source, &mut bytes)?;
    bytes.resize(size(result)?, if result.ty == Type::Character { b' ' } else { 0 });
    decode(program, &bytes, result)
}
