//! List items: variables, other objects, array sections and shaped pointers.

use std::sync::Arc;

use directives::{ItemKind, Phrase};
use hir::{Expr, ExprKind, Extent, Item, Length, Place, PlaceKind, Section, Type, VarId};

use super::operands::Operands;
use crate::Result;
use crate::lower::{Operand, is_pure};

/// The variable from which a place is reached, through pointers too.
pub fn base_variable(mut place: &Place) -> Option<VarId> {
    loop {
        let mut pointer = match &place.kind {
            PlaceKind::Var(variable) => return Some(*variable),
            PlaceKind::Deref(pointer) => &**pointer,
            PlaceKind::Field(base, _)
            | PlaceKind::Index(base, _)
            | PlaceKind::Described(base, _)
            | PlaceKind::Element(base, _) => {
                place = base;
                continue;
            }
        };
        place = loop {
            pointer = match &pointer.kind {
                ExprKind::Load(place) | ExprKind::Address(place) => break place,
                ExprKind::Convert(inner) => inner,
                ExprKind::Offset(operands) => &operands[0],
                _ => return None,
            };
        };
    }
}

/// The type of the objects that an item is made of.
pub fn element_type(item: &Item) -> &Type {
    let stepped = item.sections.iter().fold(&item.place.ty, |ty, _| ty.element().unwrap_or(ty));
    stepped.innermost()
}

/// Cuts an item at its first section; the rest is empty if it has none.
fn cut_at_section(phrase: Phrase) -> (Phrase, Phrase) {
    let mut rest = phrase;
    while !rest.is_empty() {
        rest = match rest.bracketed(rest.first()) {
            Some((inside, _)) if rest.first() == "[" && inside.split_once(":").is_some() => break,
            Some((_, after)) => after,
            None => rest.skip(1),
        };
    }
    (phrase.take(phrase.len() - rest.len()), rest)
}

/// For `([a][b])pointer`, or `(([a][b])pointer)rest`: the extents, the pointer and the rest.
fn cut_shape(phrase: Phrase) -> Option<[Phrase; 3]> {
    let (inside, after) = phrase.bracketed("(")?;
    if inside.first() == "[" {
        return Some([inside, after, after.skip(after.len())]);
    }
    let (extents, pointer) = inside.bracketed("(").filter(|(extents, _)| extents.first() == "[")?;
    Some([extents, pointer, after])
}

impl Operands<'_, '_> {
    pub fn list_item(&mut self, phrase: Phrase, wanted: ItemKind) -> Result<Item> {
        use ItemKind::*;
        if matches!(wanted, Variable | Assigned | Linear | Pointer | Threadprivate | Broadcast) {
            self.identifier(phrase)?;
        }
        let (place, subscripts) = match cut_shape(phrase) {
            Some([extents, pointer, rest]) => (self.shaped(extents, pointer)?, rest),
            None => {
                let (base, subscripts) = cut_at_section(phrase);
                (self.base_place(base, !subscripts.is_empty(), wanted)?, subscripts)
            }
        };
        let sections = self.sections(&place.ty, subscripts, wanted)?;
        let span = match self.tokens(phrase) {
            [first, .., last] => self.lowering.sources.join(first.span, last.span),
            _ => phrase.span(),
        };
        let item = Item { place, sections, text: self.spelling(phrase), span };
        match self.item_fault(&item, wanted) {
            Some(fault) => Err(self.lowering.error(span, format!("`{}` {fault}", item.text))),
            None => Ok(item),
        }
    }

    /// An item as the user wrote it, or else as the macros in it made it.
    fn spelling(&self, phrase: Phrase) -> String {
        let tokens = self.tokens(phrase);
        if let [first, .., last] = tokens
            && first.span.expansion.is_none()
            && last.span.expansion.is_none()
            && let Ok(text) = str::from_utf8(self.lowering.sources.text(phrase.span()))
            && !text.contains('\n')
            && text.ends_with(self.lowering.text(last.name))
        {
            return text.to_owned();
        }
        phrase.tokens().iter().map(|token| token.text).collect()
    }

    fn item_fault(&self, item: &Item, wanted: ItemKind) -> Option<&'static str> {
        let variable = item.place.as_variable().map(|variable| &self.lowering.module[variable]);
        let global = variable.and_then(|variable| variable.global.as_ref());
        let is_threadprivate = global.is_some_and(|global| global.extent == Extent::Thread);
        let ty = &item.place.ty;
        match wanted {
            ItemKind::Threadprivate if !is_threadprivate => Some("is not threadprivate"),
            ItemKind::Linear if !matches!(ty, Type::Int { .. } | Type::Pointer(_)) => {
                Some("is neither an integer nor a pointer")
            }
            ItemKind::Pointer if !matches!(ty, Type::Pointer(_) | Type::Array(..)) => {
                Some("is neither a pointer nor an array")
            }
            ItemKind::Variable | ItemKind::Assigned | ItemKind::Linear if is_threadprivate => {
                Some("is threadprivate")
            }
            _ if self.lowering.bit_field(&item.place).is_some() => Some("is a bit-field"),
            _ => None,
        }
    }

    fn base_place(
        &mut self,
        phrase: Phrase,
        has_sections: bool,
        wanted: ItemKind,
    ) -> Result<Place> {
        if has_sections && matches!(phrase.first(), "*" | "&") {
            return Err(self.error(phrase, "this operator cannot apply to an array section"));
        }
        let syntax = self.syntax(phrase)?;
        match self.lowering.operand(&syntax)? {
            Operand::Object(object) => {
                if !has_sections && wanted != ItemKind::Pointer {
                    self.lowering.require_complete(&object.ty, phrase.span())?;
                }
                let is_written =
                    matches!(wanted, ItemKind::Assigned | ItemKind::Linear | ItemKind::Broadcast)
                        || wanted == ItemKind::Reduced && !object.ty.is_pointer();
                if is_written && object.ty.is_const() {
                    return Err(self.error(phrase, "this clause cannot take a constant"));
                }
                Ok(object.place)
            }
            Operand::Value(value) if has_sections && value.ty.is_pointer() => {
                let element = value.ty.pointee().map_or(Type::Void, |element| element.lowered());
                Ok(value.expr.deref_as(Type::Array(Arc::new(element), Length::Unknown)))
            }
            _ => Err(self.error(phrase, "expected a variable, or a part of one")),
        }
    }

    /// The array that `(extents)pointer` stands for.
    fn shaped(&mut self, mut extents: Phrase, pointer: Phrase) -> Result<Place> {
        let mut lengths = Vec::new();
        while !extents.is_empty() {
            let Some((extent, rest)) = extents.bracketed("[") else {
                return Err(self.error(extents, "expected an extent in brackets"));
            };
            let length = self.integer_value(extent)?;
            lengths.push(match length.as_int() {
                Some(known @ 1..=0xffff_ffff) => Length::Fixed(known as u64),
                Some(..=0) => return Err(self.error(extent, "an extent must be positive")),
                _ => Length::Variable(self.lowering.module.define(&mut self.before, length)),
            });
            extents = rest;
        }
        let value = self.value(pointer)?;
        let Some(element) = value.ty.pointee() else {
            return Err(self.error(pointer, "only a pointer can be given a shape"));
        };
        self.lowering.require_complete(element, pointer.span())?;
        let wrap = |ty, length| Type::Array(Arc::new(ty), length);
        Ok(value.expr.deref_as(lengths.into_iter().rev().fold(element.lowered(), wrap)))
    }

    fn sections(
        &mut self,
        mut ty: &Type,
        mut rest: Phrase,
        wanted: ItemKind,
    ) -> Result<Vec<Section>> {
        let mut sections = Vec::new();
        while !rest.is_empty() {
            let Some((subscript, after)) = rest.bracketed("[") else {
                return Err(self.error(rest, "only subscripts may follow an array section"));
            };
            let (element, extent) = match ty {
                Type::Array(element, Length::Fixed(length)) => {
                    (element, Some(Expr::int(*length, Type::I64)))
                }
                Type::Array(element, Length::Variable(length)) => {
                    (element, Some(self.lowering.module.load(*length)))
                }
                Type::Array(element, Length::Unknown) | Type::Pointer(element) => (element, None),
                _ => return Err(self.error(rest, "only an array or a pointer has sections")),
            };
            if matches!(**element, Type::Function(_)) {
                return Err(self.error(rest, "a pointer to a function has no sections"));
            }
            sections.push(self.section(subscript, extent, wanted)?);
            (ty, rest) = (element, after);
        }
        Ok(sections)
    }

    fn section(
        &mut self,
        phrase: Phrase,
        extent: Option<Expr>,
        wanted: ItemKind,
    ) -> Result<Section> {
        let parts = phrase.split(":");
        match parts[..] {
            [index] => {
                return Ok(Section {
                    lower: self.integer_value(index)?,
                    length: Expr::i64(1),
                    stride: None,
                });
            }
            [_, _, _, extra, ..] => {
                return Err(self.error(extra, "a section has at most three parts"));
            }
            _ => {}
        }
        let mut bounds = [None, None, None];
        for (bound, &part) in bounds.iter_mut().zip(&parts).filter(|(_, part)| !part.is_empty()) {
            *bound = Some(self.integer_value(part)?);
        }
        let [lower, length, stride] = bounds;
        let mut lower = lower.unwrap_or(Expr::i64(0));
        let mut stride = stride.filter(|stride| stride.as_int() != Some(1));
        if stride.is_some() && wanted != ItemKind::Strided {
            return Err(self.error(parts[2], "only `to` and `from` take a stride"));
        }
        if stride.as_ref().and_then(Expr::as_int).is_some_and(|stride| stride <= 0) {
            return Err(self.error(parts[2], "a stride must be positive"));
        }
        let length = match (length, extent.clone()) {
            (Some(length), _) => length,
            (None, Some(extent)) => {
                for bound in [&mut lower].into_iter().chain(&mut stride).filter(|one| !is_pure(one))
                {
                    *bound = self.lowering.module.keep(&mut self.before, bound.clone());
                }
                let step = stride.clone().unwrap_or(Expr::i64(1));
                (extent - lower.clone() + (step.clone() - 1)) / step
            }
            // OpenMP 6.0's assumed-size array, which finds storage that is already on the device.
            (None, None) if wanted == ItemKind::Locator => {
                self.lowering
                    .warning(phrase.span(), "the length is unknown, so this section is empty");
                Expr::i64(0)
            }
            (None, None) => {
                return Err(self.error(phrase, "the length of this section must be given"));
            }
        };
        if length.as_int().is_some_and(|length| length < 0) {
            return Err(self.error(phrase, "the length of this section is negative"));
        }
        let known = (lower.as_int(), length.as_int(), extent.and_then(|extent| extent.as_int()));
        if let (Some(lower), Some(length), Some(extent @ 2..)) = known
            && (lower < 0 || lower + length > extent)
        {
            self.lowering.warning(phrase.span(), format!("the array has only {extent} elements"));
        }
        Ok(Section { lower, length, stride })
    }
}
