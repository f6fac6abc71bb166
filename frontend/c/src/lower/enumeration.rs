//! Enumerations, with the underlying types that GCC gives them.

use std::rc::Rc;

use super::Lowering;
use crate::Result;
use crate::ast::{EnumSpecifier, Expr, Identifier};
use crate::attributes::Attributes;
use crate::operand::Value;
use crate::scope::{Entity, Tag};
use crate::types::{Enum, Integer, Kind, Type};

/// The narrowest type that holds all of `values`, and has at least `least_bits`.
fn holding(values: &[i128], least_bits: u64) -> Integer {
    let is_signed = values.iter().any(|&value| value < 0);
    let mut candidates =
        [8, 16, 32, 64].into_iter().map(|bits| Integer::with_bits(least_bits.max(bits), is_signed));
    candidates.find(|ty| values.iter().all(|&value| ty.holds(value))).unwrap_or(Integer::Int128)
}

impl Lowering<'_> {
    pub(super) fn enum_type(&mut self, specifier: &EnumSpecifier) -> Result<Type> {
        let is_enum = |_: &Self, ty: &Type| matches!(ty.kind(), Kind::Enum(_));
        let earlier = self.earlier_tag(specifier.tag, specifier.enumerators.is_some(), is_enum)?;
        let identity = match earlier.as_ref().map(|ty| (ty, ty.kind())) {
            Some((ty, _)) if specifier.enumerators.is_none() => return Ok(ty.clone()),
            Some((_, Kind::Enum(enumeration))) => enumeration.identity,
            _ => {
                self.enumerations += 1;
                self.enumerations
            }
        };
        let mut fixed = None;
        if let Some(underlying) = &specifier.underlying {
            let ty = self.specified(underlying, &mut Vec::new())?.ty;
            fixed = Some(ty.as_integer().ok_or_else(|| {
                self.unit.type_error(underlying.span, "{} is not an integer type", &[&ty])
            })?);
        }
        let declare = |this: &mut Self, underlying| {
            let name = specifier.tag.map_or("", |tag| this.unit.text(tag.name)).to_owned();
            let ty = Type::from(Kind::Enum(Rc::new(Enum { identity, name, underlying })));
            if let Some(tag) = specifier.tag {
                this.scopes
                    .tags
                    .bind(tag, Tag { ty: ty.clone(), is_defined: specifier.enumerators.is_some() });
            }
            ty
        };
        let provisional = declare(self, fixed.unwrap_or(Integer::UnsignedInt));
        let Some(enumerators) = &specifier.enumerators else { return Ok(provisional) };
        let values = self.enumerators(enumerators, fixed.map(|_| &provisional));
        if fixed.is_some() {
            return Ok(provisional);
        }
        let mut attributes = Attributes::default();
        self.add_attributes(&specifier.attributes, &mut attributes)?;
        let ty = declare(self, holding(&values, if attributes.is_packed { 8 } else { 32 }));
        for ((name, _), value) in std::iter::zip(enumerators, values) {
            if !Integer::Int.holds(value) {
                self.scopes.bind(*name, Entity::Enumerator(Value::integer(value, ty.clone())));
            }
        }
        Ok(ty)
    }

    /// Binds the enumerators, and returns their values.
    fn enumerators(
        &mut self,
        enumerators: &[(Identifier, Option<Expr>)],
        fixed: Option<&Type>,
    ) -> Vec<i128> {
        let mut values: Vec<i128> = Vec::new();
        for (name, given) in enumerators {
            let next = values.last().map_or(0, |last| last.wrapping_add(1));
            let value =
                given.as_ref().and_then(|expr| self.integer_constant(expr).ok()).unwrap_or(next);
            let ty = match fixed {
                Some(ty) => ty.clone(),
                None if Integer::Int.holds(value) => Type::int(),
                None => holding(&[value], 32).into(),
            };
            if ty.as_integer().is_some_and(|integer| !integer.holds(value)) {
                self.unit.type_error(name.span, &format!("{value} does not fit in {{}}"), &[&ty]);
            }
            // A repeated name is reported, and keeps its first meaning.
            let _ = self.bind_once(*name, Entity::Enumerator(Value::integer(value, ty)));
            values.push(value);
        }
        values
    }
}
