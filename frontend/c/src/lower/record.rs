//! Structs and unions: their tags, the declarations of their members, and `offsetof`.

use hir::Expr;
use source::Span;

use super::Lowering;
use crate::ast::{self, Designator, Identifier, RecordSpecifier, TypeSpecifier};
use crate::attributes::Attributes;
use crate::check::records::RecordBuilder;
use crate::check::{members, objects, operators};
use crate::operand::{Operand, Value};
use crate::scope::Tag;
use crate::types::{Integer, Kind, Type};
use crate::{Result, constants};

impl Lowering<'_> {
    /// The tag that a specifier refers to, if that is declared. A definition refers only to one in
    /// its own scope.
    pub(super) fn earlier_tag(
        &mut self,
        tag: Option<Identifier>,
        defines: bool,
        is_same_kind: impl Fn(&Self, &Type) -> bool,
    ) -> Result<Option<Type>> {
        let Some(tag) = tag else { return Ok(None) };
        let tags = &self.scopes.tags;
        let Some(earlier) =
            (if defines { tags.find_in_current(tag.name) } else { tags.find(tag.name) })
        else {
            return Ok(None);
        };
        if !is_same_kind(self, &earlier.meaning.ty) {
            return Err(self.unit.conflict(
                tag,
                earlier.span,
                "is the tag of another kind of type",
            ));
        }
        if defines && earlier.meaning.is_defined {
            return Err(self.unit.conflict(tag, earlier.span, "is already defined"));
        }
        Ok(Some(earlier.meaning.ty.clone()))
    }

    /// `struct tag;` declares a new type, even where an outer scope has that tag.
    pub(super) fn declare_tag(&mut self, specifier: &RecordSpecifier) -> Result<Type> {
        match specifier.tag {
            Some(tag) if self.scopes.tags.find_in_current(tag.name).is_none() => {
                Ok(self.new_record(specifier))
            }
            _ => self.record_type(specifier),
        }
    }

    fn new_record(&mut self, specifier: &RecordSpecifier) -> Type {
        let name = specifier.tag.map_or("", |tag| self.unit.text(tag.name)).to_owned();
        let record = hir::Record {
            name,
            is_union: specifier.is_union,
            span: specifier.span,
            ..hir::Record::default()
        };
        let ty = Type::from(Kind::Record(self.unit.module.records.alloc(record)));
        if let Some(tag) = specifier.tag {
            self.scopes.tags.bind(tag, Tag { ty: ty.clone(), is_defined: false });
        }
        ty
    }

    pub(super) fn record_type(&mut self, specifier: &RecordSpecifier) -> Result<Type> {
        let is_same_kind = |this: &Self, ty: &Type| {
            ty.as_record().is_some() && this.unit.is_union(ty) == specifier.is_union
        };
        let earlier = self.earlier_tag(specifier.tag, specifier.members.is_some(), is_same_kind)?;
        let mut ty = earlier.unwrap_or_else(|| self.new_record(specifier));
        let (Some(members), Some(record)) = (&specifier.members, ty.as_record()) else {
            return Ok(ty);
        };
        let mut attributes = Attributes::default();
        self.add_attributes(&specifier.attributes, &mut attributes)?;
        ty.may_alias = attributes.may_alias;
        if let Some(tag) = specifier.tag {
            self.scopes.tags.bind(tag, Tag { ty: ty.clone(), is_defined: true });
        }
        let mut builder = RecordBuilder::new(specifier, &attributes);
        for member in members {
            // The record stays usable without a member that was reported.
            let _ = match member {
                ast::Member::Fields(specifiers, fields) => {
                    self.member_declaration(specifiers, fields, &mut builder)
                }
                ast::Member::StaticAssert(assertion) => self.static_assert(assertion),
                ast::Member::Pragma(pragma) => self.declarative_pragma(pragma),
            };
        }
        builder.finish(self.unit, record, specifier.span).map(|()| ty)
    }

    fn member_declaration(
        &mut self,
        specifiers: &ast::Specifiers,
        fields: &[(ast::Declarator, Option<ast::Expr>)],
        builder: &mut RecordBuilder,
    ) -> Result<()> {
        if specifiers.storage.is_some() {
            return Err(self.unit.error(specifiers.span, "a member has no storage class"));
        }
        let base = self.specified(specifiers, &mut Vec::new())?;
        if fields.is_empty()
            && matches!(&specifiers.ty, TypeSpecifier::Record(record) if record.tag.is_none())
        {
            return builder.add(self.unit, None, base, None, specifiers.span);
        }
        for (declarator, width) in fields {
            let declared = self.declared(&base, declarator, &mut Vec::new())?;
            let width = width
                .as_ref()
                .map(|width| self.bit_width(width, &declared.ty, declarator))
                .transpose()?;
            builder.add(self.unit, declarator.name, declared, width, declarator.span)?;
        }
        Ok(())
    }

    fn bit_width(
        &mut self,
        width: &ast::Expr,
        ty: &Type,
        declarator: &ast::Declarator,
    ) -> Result<u8> {
        let most = match ty.as_integer().filter(|_| !ty.is_atomic()) {
            Some(Integer::Bool) => 1,
            Some(integer) => integer.bits(),
            None => {
                return Err(self.unit.type_error(
                    declarator.span,
                    "a bit-field cannot have the type {}",
                    &[ty],
                ));
            }
        };
        let least = u8::from(declarator.name.is_some());
        let bits = u8::try_from(self.integer_constant(width)?)
            .ok()
            .filter(|bits| (least..=most).contains(bits));
        bits.ok_or_else(|| {
            self.unit.error(width.span, format!("this width must be from {least} to {most}"))
        })
    }

    pub(super) fn offset_of(
        &mut self,
        name: &ast::TypeName,
        path: &[Designator],
        span: Span,
    ) -> Result<Value> {
        let ty = self.type_name(name, &mut Vec::new())?;
        let mut operand = Operand::Object(objects::at(self.unit, Expr::null(), ty));
        for designator in path {
            operand = match designator {
                Designator::Member(member) => members::member(self.unit, operand, *member)?,
                Designator::Index(index, None) if operand.ty().is_array() => {
                    let position = self.integer(index)?;
                    operators::subscript(self.unit, operand, position, index.span)?
                }
                Designator::Index(index, _) => {
                    return Err(self
                        .unit
                        .error(index.span, "this does not name one element of an array"));
                }
            };
        }
        let offset = objects::address_of(self.unit, operand, span)?.convert(&Type::size());
        Ok(constants::integer(self.unit, &offset.expr)
            .map_or(offset, |bytes| Value::integer(bytes, Type::size())))
    }
}
