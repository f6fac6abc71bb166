//! Initialisers. Braces, designators and overrides are resolved into an [`Init`], a sparse tree in
//! the shape of the object, which then becomes assignments or a static image.
//!
//! A list is read with a path from its own object down to the current subobject. A designator
//! replaces the path, elided braces lengthen it, and each item moves it to the next subobject.

use std::collections::BTreeMap;

use hir::{Block, Expr, Piece};
use source::Span;

use super::operand::is_pure;
use super::{Lowering, Lvalue, Operand, Value};
use crate::ast::{self, Designator, ExprKind, Initializer, InitializerItem};
use crate::literal::Text;
use crate::types::{Kind, Length, Type};
use crate::{Result, with_stack};

/// The most elements that the ranges in one designator may name.
const MOST_IN_RANGES: u64 = 1 << 22;

#[derive(Clone, Debug, Default)]
pub enum Init {
    #[default]
    Zero,
    /// Of the object's own type.
    Value(Expr, Span),
    /// The first elements of an array.
    Text(Text),
    /// Elements or members, by position. The rest are zero.
    Parts(BTreeMap<u64, Init>),
}

/// An aggregate on the path, and the positions in it that the current item initialises.
struct Level {
    ty: Type,
    first: u64,
    last: u64,
}

impl Init {
    /// The length that it gives an array.
    pub fn length(&self) -> u64 {
        match self {
            Init::Text(text) => text.length() + 1,
            Init::Parts(parts) => parts.last_key_value().map_or(0, |(position, _)| position + 1),
            Init::Zero | Init::Value(..) => 0,
        }
    }

    /// How many values it holds.
    pub fn count(&self) -> u64 {
        match self {
            Init::Zero => 0,
            Init::Value(..) | Init::Text(_) => 1,
            Init::Parts(parts) => with_stack(|| parts.values().map(Init::count).sum()),
        }
    }

    fn take_parts(&mut self) -> BTreeMap<u64, Init> {
        match std::mem::take(self) {
            Init::Parts(parts) => parts,
            Init::Text(text) => {
                let unit = |bytes: &[u8]| {
                    let value =
                        bytes.iter().rev().fold(0, |value, &byte| value << 8 | i128::from(byte));
                    Init::Value(Value::integer(value, text.unit.into()).expr, Span::NONE)
                };
                (0..).zip(text.bytes.chunks(text.unit_bytes()).map(unit)).collect()
            }
            Init::Zero | Init::Value(..) => BTreeMap::new(),
        }
    }
}

fn has_parts(ty: &Type) -> bool {
    ty.element().is_some() || ty.as_record().is_some()
}

/// The string in `expr`, if it can initialise an array of this type.
fn text_for<'e>(ty: &Type, expr: &'e ast::Expr) -> Option<&'e Text> {
    let (ExprKind::String(text), Kind::Array(element, _)) = (&expr.kind, ty.kind()) else {
        return None;
    };
    (element.as_integer()?.bits() == text.unit.bits()).then_some(text)
}

impl Lowering<'_> {
    /// Initialises an object whose type is complete.
    pub fn initialize(
        &mut self,
        object: Lvalue,
        initializer: &Initializer,
        out: &mut Block,
    ) -> Result<()> {
        let init = self.resolve(&object.ty, initializer, out)?;
        self.store_init(object, init, initializer.span(), out)
    }

    /// Resolves an initialiser that must be constant, and completes an array's type from it.
    pub(super) fn static_initializer(
        &mut self,
        ty: &Type,
        initializer: &Initializer,
    ) -> Result<(Type, Vec<Piece>)> {
        let outer = std::mem::replace(&mut self.is_in_static_initializer, true);
        let result = self.resolve(ty, initializer, &mut Vec::new()).and_then(|init| {
            let ty = self.completed(ty, &init, initializer.span())?;
            let pieces = self.image(&init, &ty).map_err(|span| {
                self.error(span, "an object with static storage needs a constant initialiser")
            })?;
            Ok((ty, pieces))
        });
        self.is_in_static_initializer = outer;
        result
    }

    pub(super) fn completed(&mut self, ty: &Type, init: &Init, span: Span) -> Result<Type> {
        match ty.kind() {
            Kind::Array(element, Length::Unknown) => {
                self.fixed_array(element.clone(), init.length().into(), span)
            }
            _ => Ok(ty.clone()),
        }
    }

    /// What must be evaluated once, though it is used many times, goes to `out`.
    pub(super) fn resolve(
        &mut self,
        ty: &Type,
        initializer: &Initializer,
        out: &mut Block,
    ) -> Result<Init> {
        if !ty.is_array() {
            self.require_complete(ty, initializer.span())?;
        }
        match initializer {
            Initializer::List(items, _) if items.is_empty() => Ok(Init::Zero),
            _ if ty.has_variable_size() => {
                Err(self
                    .error(initializer.span(), "only `{}` can initialise a variable-length array"))
            }
            Initializer::List(items, _) => with_stack(|| self.resolve_list(ty, items, out)),
            Initializer::Expr(expr) => match text_for(ty, expr) {
                Some(text) => Ok(self.text_init(ty, text, expr.span)),
                None => {
                    let operand = self.operand(expr)?;
                    self.value_init(ty, operand, expr.span)
                }
            },
        }
    }

    fn text_init(&mut self, ty: &Type, text: &Text, span: Span) -> Init {
        let mut text = Text {
            unit: ty.element().and_then(Type::as_integer).unwrap_or(text.unit),
            ..text.clone()
        };
        if let Kind::Array(_, Length::Fixed(length)) = *ty.kind()
            && text.length() > length
        {
            self.warning(span, "this string is longer than the array");
            text.bytes.truncate(length as usize * text.unit_bytes());
        }
        Init::Text(text)
    }

    fn value_init(&mut self, ty: &Type, operand: Operand, span: Span) -> Result<Init> {
        let value = match operand {
            // GNU C lets a compound literal stand for its list.
            Operand::Object(array)
                if ty.is_array()
                    && self.is_static_literal(&array)
                    && array.ty.lowered() == ty.lowered() =>
            {
                array.place.load()
            }
            _ if ty.is_array() => {
                return Err(self.error(span, "an array's initialiser is a list in braces"));
            }
            _ => {
                let value = self.read(operand, span)?;
                self.convert(value, ty, span)?.expr
            }
        };
        Ok(Init::Value(value, span))
    }

    fn is_static_literal(&self, object: &Lvalue) -> bool {
        object.place.as_variable().is_some_and(|variable| self.static_literals.contains(&variable))
    }

    fn resolve_list(
        &mut self,
        ty: &Type,
        items: &[InitializerItem],
        out: &mut Block,
    ) -> Result<Init> {
        let first = &items[0];
        let is_text =
            matches!(&first.value, Initializer::Expr(expr) if text_for(ty, expr).is_some());
        if first.designators.is_empty() && (is_text || !has_parts(ty)) {
            if let Some(excess) = items.get(1) {
                self.warn_of_excess(excess.value.span());
            }
            return self.resolve(ty, &first.value, out);
        }
        let mut init = Init::Zero;
        let mut path = Vec::from_iter(self.enter(ty));
        for item in items {
            if !item.designators.is_empty() {
                path = self.designated(ty, &item.designators)?;
            }
            match self.resolve_item(&mut path, &item.value, out)? {
                Some(mut part) => {
                    if path.iter().any(|level| level.first != level.last) {
                        self.evaluate_once(&mut part, out);
                    }
                    self.place_part(&mut init, &path, part);
                }
                None => self.warn_of_excess(item.value.span()),
            }
            self.advance(&mut path);
        }
        Ok(init)
    }

    fn warn_of_excess(&mut self, span: Span) {
        self.warning(span, "nothing is left for this to initialise");
    }

    /// Resolves an item for the subobject at `path`, and lengthens that where braces are elided.
    fn resolve_item(
        &mut self,
        path: &mut Vec<Level>,
        item: &Initializer,
        out: &mut Block,
    ) -> Result<Option<Init>> {
        let Some(level) = path.last() else { return Ok(None) };
        let mut ty = self.part_layout(&level.ty, level.first).0;
        let Initializer::Expr(expr) = item else { return self.resolve(&ty, item, out).map(Some) };
        let operand =
            (!matches!(expr.kind, ExprKind::String(_))).then(|| self.operand(expr)).transpose()?;
        while has_parts(&ty) {
            if let Some(text) = text_for(&ty, expr) {
                return Ok(Some(self.text_init(&ty, text, expr.span)));
            }
            let is_whole = |own: &Type| {
                own.is_compatible_unqualified(&ty) || own.is_vector() && ty.is_vector()
            };
            if !ty.is_array() && operand.as_ref().is_some_and(|operand| is_whole(operand.ty())) {
                break;
            }
            let Some(level) = self.enter(&ty) else { return Ok(None) };
            ty = self.part_layout(&ty, level.first).0;
            path.push(level);
        }
        let operand = operand.map_or_else(|| self.operand(expr), Ok)?;
        self.value_init(&ty, operand, expr.span).map(Some)
    }

    fn evaluate_once(&mut self, init: &mut Init, out: &mut Block) {
        match init {
            Init::Value(value, _) if !is_pure(value) && self.constant(value).is_none() => {
                *value = self.module.keep(out, value.clone());
            }
            Init::Parts(parts) => {
                parts.values_mut().for_each(|part| with_stack(|| self.evaluate_once(part, out)))
            }
            _ => {}
        }
    }

    fn place_part(&self, init: &mut Init, path: &[Level], part: Init) {
        let Some((level, deeper)) = path.split_first() else { return *init = part };
        let mut parts = init.take_parts();
        if self.is_union(&level.ty) {
            parts.retain(|&position, _| position == level.first);
        }
        with_stack(|| {
            for position in level.first..level.last {
                self.place_part(parts.entry(position).or_default(), deeper, part.clone());
            }
            self.place_part(parts.entry(level.last).or_default(), deeper, part);
        });
        *init = Init::Parts(parts);
    }

    fn enter(&self, ty: &Type) -> Option<Level> {
        self.position_from(ty, 0).map(|first| Level { ty: ty.clone(), first, last: first })
    }

    /// The first position from `start` on that takes an initialiser.
    fn position_from(&self, ty: &Type, start: u64) -> Option<u64> {
        let count = match *ty.kind() {
            Kind::Array(_, Length::Fixed(length)) => length,
            Kind::Vector(_, lanes) => lanes.into(),
            Kind::Record(record) => {
                let members = &self.records[record].members;
                return (start..members.len() as u64)
                    .find(|&position| !members[position as usize].is_padding);
            }
            _ => u64::MAX,
        };
        (start < count).then_some(start)
    }

    /// Moves to the next subobject. The path is empty after the last.
    fn advance(&self, path: &mut Vec<Level>) {
        path.iter_mut().for_each(|level| level.first = level.last);
        while let Some(level) = path.last_mut() {
            if let Some(next) =
                self.position_from(&level.ty, level.last + 1).filter(|_| !self.is_union(&level.ty))
            {
                (level.first, level.last) = (next, next);
                return;
            }
            path.pop();
        }
    }

    fn designated(&mut self, whole: &Type, designators: &[Designator]) -> Result<Vec<Level>> {
        let (mut path, mut ty, mut count) = (Vec::new(), whole.clone(), 1_u64);
        for designator in designators {
            let steps = match designator {
                Designator::Member(name) => {
                    self.member_path(&ty, *name)?.iter().map(|&at| (at.into(), at.into())).collect()
                }
                Designator::Index(from, to) => {
                    let first = self.designated_index(&ty, from)?;
                    let last =
                        to.as_ref().map_or(Ok(first), |to| self.designated_index(&ty, to))?;
                    let more = last
                        .checked_sub(first)
                        .ok_or_else(|| self.error(from.span, "this range is empty"))?;
                    count = count.saturating_mul(more + 1);
                    if count > MOST_IN_RANGES {
                        return Err(self.error(
                            from.span,
                            format!("a range may name {MOST_IN_RANGES} elements at most"),
                        ));
                    }
                    vec![(first, last)]
                }
            };
            for (first, last) in steps {
                let part = self.part_layout(&ty, first).0;
                path.push(Level { ty: std::mem::replace(&mut ty, part), first, last });
            }
        }
        Ok(path)
    }

    fn designated_index(&mut self, ty: &Type, index: &ast::Expr) -> Result<u64> {
        let Some(element) = ty.element() else {
            return Err(self.type_error(index.span, "{} has no elements to designate", &[ty]));
        };
        let value = self.integer_constant(index)?;
        let position =
            u64::try_from(value).ok().and_then(|position| self.position_from(ty, position));
        let position = position
            .ok_or_else(|| self.type_error(index.span, "this index is outside {}", &[ty]))?;
        self.fixed_array(element.clone(), value + 1, index.span).map(|_| position)
    }

    /// The type and offset of an element or a member, and its bits if it is a bit-field.
    pub(super) fn part_layout(
        &self,
        ty: &Type,
        position: u64,
    ) -> (Type, u64, Option<hir::BitField>) {
        if let Some(record) = ty.as_record() {
            let field = &self.module[record].fields[position as usize];
            return (
                self.records[record].members[position as usize].ty.clone(),
                field.offset,
                field.bits,
            );
        }
        let element = ty.element().unwrap_or(ty);
        (element.clone(), position * self.size_of(element), None)
    }
}
