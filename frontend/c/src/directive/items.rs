//! List items: variables, other objects, array sections and shaped pointers.

use std::sync::Arc;

use constructs::is_pure;
use directives::sections::{cut_at_section, cut_shape};
use directives::{ItemKind, Phrase};
use hir::{Block, Expr, Item, Length, Place, Section, Type};

use super::operands::Operands;
use crate::Result;
use crate::operand::Operand;

pub fn list_item(
    operands: &mut Operands,
    phrase: Phrase,
    wanted: ItemKind,
    before: &mut Block,
) -> Result<Item> {
    use ItemKind::*;
    if matches!(wanted, Variable | Assigned | Linear | Pointer | Threadprivate | Broadcast) {
        operands.identifier(phrase)?;
    }
    let (place, subscripts) = match cut_shape(phrase) {
        Some([extents, pointer, rest]) => (shaped(operands, extents, pointer, before)?, rest),
        None => {
            let (base, subscripts) = cut_at_section(phrase);
            (base_place(operands, base, !subscripts.is_empty(), wanted)?, subscripts)
        }
    };
    let sections = read_sections(operands, &place, subscripts, wanted, before)?;
    let span = match operands.tokens(phrase) {
        [first, .., last] => operands.lowering.unit.sources.join(first.span, last.span),
        _ => phrase.span(),
    };
    let item = Item { place, sections, text: spelling(operands, phrase), span, id: None };
    let fault = match item.place.ty {
        _ if operands.lowering.unit.module.bit_field(&item.place).is_some() => "is a bit-field",
        Type::Pointer(_) | Type::Array(..) => return Ok(item),
        _ if wanted == Pointer => "is neither a pointer nor an array",
        _ => return Ok(item),
    };
    Err(operands.lowering.unit.error(span, format!("`{}` {fault}", item.text)))
}

/// An item as the user wrote it, or else as the macros in it made it.
fn spelling(operands: &Operands, phrase: Phrase) -> String {
    let tokens = operands.tokens(phrase);
    if let [first, .., last] = tokens
        && first.span.expansion.is_none()
        && last.span.expansion.is_none()
        && let Ok(text) = str::from_utf8(operands.lowering.unit.sources.text(phrase.span()))
        && !text.contains('\n')
        && text.ends_with(operands.lowering.unit.text(last.name))
    {
        return text.to_owned();
    }
    phrase.tokens().iter().map(|token| token.text).collect()
}

fn base_place(
    operands: &mut Operands,
    phrase: Phrase,
    has_sections: bool,
    wanted: ItemKind,
) -> Result<Place> {
    if has_sections && matches!(phrase.first(), "*" | "&") {
        return Err(operands.error(phrase, "this operator cannot apply to an array section"));
    }
    let syntax = operands.syntax(phrase)?;
    match operands.lowering.operand(&syntax)? {
        Operand::Object(object) => {
            if !has_sections && wanted != ItemKind::Pointer {
                operands.lowering.unit.require_complete(&object.ty, phrase.span())?;
            }
            let is_written =
                matches!(wanted, ItemKind::Assigned | ItemKind::Linear | ItemKind::Broadcast)
                    || wanted == ItemKind::Reduced && !object.ty.is_pointer();
            if is_written && object.ty.is_const() {
                return Err(operands.error(phrase, "this clause cannot take a constant"));
            }
            Ok(object.place)
        }
        Operand::Value(value) if has_sections && value.ty.is_pointer() => {
            let element = value.ty.pointee().map_or(Type::Void, |element| element.lowered());
            Ok(value.expr.deref_as(Type::Array(Arc::new(element), Length::Unknown)))
        }
        _ => Err(operands.error(phrase, "expected a variable, or a part of one")),
    }
}

/// The array that `(extents)pointer` stands for.
fn shaped(
    operands: &mut Operands,
    mut extents: Phrase,
    pointer: Phrase,
    before: &mut Block,
) -> Result<Place> {
    let mut lengths = Vec::new();
    while !extents.is_empty() {
        let Some((extent, rest)) = extents.bracketed("[") else {
            return Err(operands.error(extents, "expected an extent in brackets"));
        };
        let length = operands.integer_value(extent)?;
        lengths.push(match length.as_int() {
            Some(known @ 1..=0xffff_ffff) => Length::Fixed(known as u64),
            Some(..=0) => return Err(operands.error(extent, "an extent must be positive")),
            _ => Length::Variable(operands.lowering.unit.module.define(before, length)),
        });
        extents = rest;
    }
    let value = operands.value(pointer)?;
    let Some(element) = value.ty.pointee() else {
        return Err(operands.error(pointer, "only a pointer can be given a shape"));
    };
    operands.lowering.unit.require_complete(element, pointer.span())?;
    let wrap = |ty, length| Type::Array(Arc::new(ty), length);
    Ok(value.expr.deref_as(lengths.into_iter().rev().fold(element.lowered(), wrap)))
}

fn read_sections(
    operands: &mut Operands,
    place: &Place,
    mut rest: Phrase,
    wanted: ItemKind,
    before: &mut Block,
) -> Result<Vec<Section>> {
    let (mut sections, mut ty) = (Vec::new(), &place.ty);
    let parameters = &operands.lowering.constructs.array_parameters;
    let mut declared = place.as_variable().and_then(|it| parameters.get(&it)).cloned();
    while !rest.is_empty() {
        let Some((subscript, after)) = rest.bracketed("[") else {
            return Err(operands.error(rest, "only subscripts may follow an array section"));
        };
        let (element, extent) = match ty {
            Type::Array(element, Length::Fixed(length)) => {
                (element, Some(Expr::int(*length, Type::I64)))
            }
            Type::Array(element, Length::Variable(length)) => {
                (element, Some(operands.lowering.unit.module.load(*length)))
            }
            Type::Array(element, Length::Unknown) | Type::Pointer(element) => (element, None),
            _ => return Err(operands.error(rest, "only an array or a pointer has sections")),
        };
        if matches!(**element, Type::Function(_)) {
            return Err(operands.error(rest, "a pointer to a function has no sections"));
        }
        // An array parameter may be longer than it says, so its length is only a default.
        let declared =
            declared.take().filter(|_| subscript.split(":").get(1).is_some_and(|it| it.is_empty()));
        sections.push(read_section(operands, subscript, extent.or(declared), wanted, before)?);
        (ty, rest) = (element, after);
    }
    Ok(sections)
}

fn read_section(
    operands: &mut Operands,
    phrase: Phrase,
    extent: Option<Expr>,
    wanted: ItemKind,
    before: &mut Block,
) -> Result<Section> {
    let parts = phrase.split(":");
    match parts[..] {
        [index] => {
            return Ok(Section {
                lower: operands.integer_value(index)?,
                length: Expr::i64(1),
                stride: None,
            });
        }
        [_, _, _, extra, ..] => {
            return Err(operands.error(extra, "a section has at most three parts"));
        }
        _ => {}
    }
    let mut bounds = [None, None, None];
    for (bound, &part) in bounds.iter_mut().zip(&parts).filter(|(_, part)| !part.is_empty()) {
        *bound = Some(operands.integer_value(part)?);
    }
    let [lower, length, stride] = bounds;
    let mut lower = lower.unwrap_or(Expr::i64(0));
    let mut stride = stride.filter(|stride| stride.as_int() != Some(1));
    if stride.is_some() && wanted != ItemKind::Strided {
        return Err(operands.error(parts[2], "only `to` and `from` take a stride"));
    }
    if stride.as_ref().and_then(Expr::as_int).is_some_and(|stride| stride <= 0) {
        return Err(operands.error(parts[2], "a stride must be positive"));
    }
    let length = match (length, extent.clone()) {
        (Some(length), _) => length,
        (None, Some(extent)) => {
            for bound in [&mut lower].into_iter().chain(&mut stride).filter(|one| !is_pure(one)) {
                *bound = operands.lowering.unit.module.keep(before, bound.clone());
            }
            let step = stride.clone().unwrap_or(Expr::i64(1));
            (extent - lower.clone() + (step.clone() - 1)) / step
        }
        // OpenMP 6.0's assumed-size array, which finds storage that is already on the device.
        (None, None) if wanted == ItemKind::Locator => {
            operands
                .lowering
                .unit
                .warning(phrase.span(), "the length is unknown, so this section is empty");
            Expr::i64(0)
        }
        (None, None) => {
            return Err(operands.error(phrase, "the length of this section must be given"));
        }
    };
    if length.as_int().is_some_and(|length| length < 0) {
        return Err(operands.error(phrase, "the length of this section is negative"));
    }
    let known = (lower.as_int(), length.as_int(), extent.and_then(|extent| extent.as_int()));
    if let (Some(lower), Some(length), Some(extent @ 2..)) = known
        && (lower < 0 || lower + length > extent)
    {
        operands
            .lowering
            .unit
            .warning(phrase.span(), format!("the array has only {extent} elements"));
    }
    Ok(Section { lower, length, stride })
}
