//! Resolves the syntax of an initialiser into an [`Init`].

use constructs::is_pure;
use hir::{Block, Piece};
use source::Span;

use super::Lowering;
use crate::ast::{self, Designator, ExprKind, Initializer, InitializerItem};
use crate::check::{conversions, members, objects, variables};
use crate::initializer::path::{self, Level};
use crate::initializer::tree::{self, Init};
use crate::initializer::{automatic, image};
use crate::literal::Text;
use crate::operand::{Lvalue, Operand};
use crate::types::{Kind, Length, Type};
use crate::{Result, constants, with_stack};

/// The most elements that the ranges in one designator may name.
const MOST_IN_RANGES: u64 = 1 << 22;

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
        automatic::store(self.unit, object, init, initializer.span(), out)
    }

    pub(super) fn compound_literal(
        &mut self,
        name: &ast::TypeName,
        initializer: &Initializer,
    ) -> Result<Operand> {
        let (mut stmts, span) = (Vec::new(), initializer.span());
        let ty = self.type_name(name, &mut stmts)?;
        let is_static = name.specifiers.storage == Some(ast::Storage::Static);
        if is_static || self.unit.known.is_in_static_initializer || self.scopes.is_file_scope() {
            let (ty, pieces) = self.static_initializer(&ty, initializer)?;
            let variable = self.unit.module.constant(ty.lowered(), pieces);
            variables::describe(self.unit, variable, &ty, None);
            self.unit.known.static_literals.insert(variable);
            return Ok(Operand::Object(objects::of_variable(self.unit, variable, ty)));
        }
        if ty.has_variable_size() {
            return Err(self
                .unit
                .error(span, "a compound literal cannot be a variable-length array"));
        }
        let init = self.resolve(&ty, initializer, &mut stmts)?;
        let ty = tree::completed(self.unit, &ty, &init, span)?;
        let variable = self.unit.module.declare(&mut stmts, ty.lowered());
        variables::describe(self.unit, variable, &ty, None);
        automatic::store(
            self.unit,
            objects::of_variable(self.unit, variable, ty.clone()),
            init,
            span,
            &mut stmts,
        )?;
        Ok(Operand::Object(objects::at(
            self.unit,
            self.unit.module.address(variable).after(stmts),
            ty,
        )))
    }

    /// Resolves an initialiser that must be constant, and completes an array's type from it.
    pub(super) fn static_initializer(
        &mut self,
        ty: &Type,
        initializer: &Initializer,
    ) -> Result<(Type, Vec<Piece>)> {
        let outer = std::mem::replace(&mut self.unit.known.is_in_static_initializer, true);
        let result = self.resolve(ty, initializer, &mut Vec::new()).and_then(|init| {
            let ty = tree::completed(self.unit, ty, &init, initializer.span())?;
            let pieces = image::pieces(self.unit, &init, &ty).map_err(|span| {
                self.unit.error(span, "an object with static storage needs a constant initialiser")
            })?;
            Ok((ty, pieces))
        });
        self.unit.known.is_in_static_initializer = outer;
        result
    }

    /// What must be evaluated once, though it is used many times, goes to `out`.
    pub(super) fn resolve(
        &mut self,
        ty: &Type,
        initializer: &Initializer,
        out: &mut Block,
    ) -> Result<Init> {
        if !ty.is_array() {
            self.unit.require_complete(ty, initializer.span())?;
        }
        match initializer {
            Initializer::List(items, _) if items.is_empty() => Ok(Init::Zero),
            _ if ty.has_variable_size() => Err(self
                .unit
                .error(initializer.span(), "only `{}` can initialise a variable-length array")),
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
            self.unit.warning(span, "this string is longer than the array");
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
                return Err(self.unit.error(span, "an array's initialiser is a list in braces"));
            }
            _ => {
                let value = objects::read(self.unit, operand, span)?;
                conversions::convert(self.unit, value, ty, span)?.expr
            }
        };
        Ok(Init::Value(value, span))
    }

    fn is_static_literal(&self, object: &Lvalue) -> bool {
        object
            .place
            .as_variable()
            .is_some_and(|variable| self.unit.known.static_literals.contains(&variable))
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
        let mut path = Vec::from_iter(path::enter(self.unit, ty));
        for item in items {
            if !item.designators.is_empty() {
                path = self.designated(ty, &item.designators)?;
            }
            match self.resolve_item(&mut path, &item.value, out)? {
                Some(mut part) => {
                    if path.iter().any(|level| level.first != level.last) {
                        self.evaluate_once(&mut part, out);
                    }
                    path::place_part(self.unit, &mut init, &path, part);
                }
                None => self.warn_of_excess(item.value.span()),
            }
            path::advance(self.unit, &mut path);
        }
        Ok(init)
    }

    fn warn_of_excess(&mut self, span: Span) {
        self.unit.warning(span, "nothing is left for this to initialise");
    }

    /// Resolves an item for the subobject at `path`, and lengthens that where braces are elided.
    fn resolve_item(
        &mut self,
        path: &mut Vec<Level>,
        item: &Initializer,
        out: &mut Block,
    ) -> Result<Option<Init>> {
        let Some(level) = path.last() else { return Ok(None) };
        let mut ty = self.unit.part_layout(&level.ty, level.first).0;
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
            let Some(level) = path::enter(self.unit, &ty) else { return Ok(None) };
            ty = self.unit.part_layout(&ty, level.first).0;
            path.push(level);
        }
        let operand = operand.map_or_else(|| self.operand(expr), Ok)?;
        self.value_init(&ty, operand, expr.span).map(Some)
    }

    fn evaluate_once(&mut self, init: &mut Init, out: &mut Block) {
        match init {
            Init::Value(value, _)
                if !is_pure(value) && constants::value(self.unit, value).is_none() =>
            {
                *value = self.unit.module.keep(out, value.clone());
            }
            Init::Parts(parts) => {
                parts.values_mut().for_each(|part| with_stack(|| self.evaluate_once(part, out)))
            }
            _ => {}
        }
    }

    fn designated(&mut self, whole: &Type, designators: &[Designator]) -> Result<Vec<Level>> {
        let (mut path, mut ty, mut count) = (Vec::new(), whole.clone(), 1_u64);
        for designator in designators {
            let steps = match designator {
                Designator::Member(name) => members::member_path(self.unit, &ty, *name)?
                    .iter()
                    .map(|&at| (at.into(), at.into()))
                    .collect(),
                Designator::Index(from, to) => {
                    let first = self.designated_index(&ty, from)?;
                    let last =
                        to.as_ref().map_or(Ok(first), |to| self.designated_index(&ty, to))?;
                    let more = last
                        .checked_sub(first)
                        .ok_or_else(|| self.unit.error(from.span, "this range is empty"))?;
                    count = count.saturating_mul(more + 1);
                    if count > MOST_IN_RANGES {
                        return Err(self.unit.error(
                            from.span,
                            format!("a range may name {MOST_IN_RANGES} elements at most"),
                        ));
                    }
                    vec![(first, last)]
                }
            };
            for (first, last) in steps {
                let part = self.unit.part_layout(&ty, first).0;
                path.push(Level { ty: std::mem::replace(&mut ty, part), first, last });
            }
        }
        Ok(path)
    }

    fn designated_index(&mut self, ty: &Type, index: &ast::Expr) -> Result<u64> {
        let Some(element) = ty.element() else {
            return Err(self.unit.type_error(index.span, "{} has no elements to designate", &[ty]));
        };
        let value = self.integer_constant(index)?;
        let position = u64::try_from(value)
            .ok()
            .and_then(|position| path::position_from(self.unit, ty, position));
        let position = position
            .ok_or_else(|| self.unit.type_error(index.span, "this index is outside {}", &[ty]))?;
        self.unit.fixed_array(element.clone(), value + 1, index.span).map(|_| position)
    }
}
