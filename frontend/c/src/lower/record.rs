//! Structs and unions: their tags, their definitions, and access to their members.

use hir::{Access, Expr, RecordId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use source::Span;

use super::attributes::Attributes;
use super::declarator::{Declared, MOST_BYTES};
use super::scope::Tag;
use super::{Lowering, Lvalue, Operand, Value};
use crate::Result;
use crate::ast::{self, Designator, Identifier, RecordSpecifier, TypeSpecifier};
use crate::types::layout::{Layout, MemberShape};
use crate::types::{Integer, Kind, Length, Type};
use preprocess::Name;

/// The positions that lead to a member, through the anonymous ones that hold it.
pub type MemberPath = SmallVec<[u32; 2]>;

#[derive(Debug, Default)]
pub struct Definition {
    /// One for each of the `hir` record's fields.
    pub members: Vec<Member>,
    paths: FxHashMap<Name, MemberPath>,
    /// A member at some depth is `const`.
    pub has_constant: bool,
    /// A parameter of this union type takes an argument of any member's type.
    pub is_transparent: bool,
}

#[derive(Debug)]
pub struct Member {
    pub ty: Type,
    pub align: u32,
    /// A bit-field with no name.
    pub is_padding: bool,
}

/// A record whose members are being read.
struct Builder {
    layout: Layout,
    is_packed: bool,
    fields: Vec<hir::Field>,
    definition: Definition,
    /// A flexible member, after which no other may come.
    flexible: Option<Span>,
}

impl Lowering<'_> {
    /// The record that System V keeps the state of `va_arg` in.
    pub(super) fn va_list_record(&mut self) -> Type {
        let (offset, pointer) = (Type::from(Integer::UnsignedInt), Type::void().pointer());
        let fields = [
            ("gp_offset", &offset),
            ("fp_offset", &offset),
            ("overflow_arg_area", &pointer),
            ("reg_save_area", &pointer),
        ];
        let lowered = self
            .module
            .record("__va_list_tag", fields.map(|(name, ty)| (name.to_owned(), ty.lowered())));
        let hir::Type::Record(record) = lowered else {
            unreachable!("`Module::record` makes a record")
        };
        let members = fields.map(|(_, ty)| Member {
            ty: ty.clone(),
            align: self.align_of(ty),
            is_padding: false,
        });
        self.records
            .insert(record, Definition { members: members.into(), ..Definition::default() });
        Kind::Record(record).into()
    }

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
            return Err(self.conflict(tag, earlier.span, "is the tag of another kind of type"));
        }
        if defines && earlier.meaning.is_defined {
            return Err(self.conflict(tag, earlier.span, "is already defined"));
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
        let name = specifier.tag.map_or("", |tag| self.text(tag.name)).to_owned();
        let record = hir::Record {
            name,
            is_union: specifier.is_union,
            span: specifier.span,
            ..hir::Record::default()
        };
        let ty = Type::from(Kind::Record(self.module.records.alloc(record)));
        if let Some(tag) = specifier.tag {
            self.scopes.tags.bind(tag, Tag { ty: ty.clone(), is_defined: false });
        }
        ty
    }

    pub(super) fn record_type(&mut self, specifier: &RecordSpecifier) -> Result<Type> {
        let is_same_kind = |this: &Self, ty: &Type| {
            ty.as_record().is_some() && this.is_union(ty) == specifier.is_union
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
        let mut builder = Builder {
            layout: Layout::new(specifier.is_union, specifier.pack),
            is_packed: attributes.is_packed,
            fields: Vec::new(),
            definition: Definition {
                is_transparent: attributes.is_transparent,
                ..Definition::default()
            },
            flexible: None,
        };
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
        let (size, align) = builder.layout.finish(attributes.align);
        if size > MOST_BYTES.into() {
            return Err(self.type_error(specifier.span, "{} is too large", &[&ty]));
        }
        let lowered = &mut self.module[record];
        (lowered.fields, lowered.size, lowered.align, lowered.span) =
            (builder.fields, size as u64, align, specifier.span);
        self.records.insert(record, builder.definition);
        Ok(ty)
    }

    fn member_declaration(
        &mut self,
        specifiers: &ast::Specifiers,
        fields: &[(ast::Declarator, Option<ast::Expr>)],
        builder: &mut Builder,
    ) -> Result<()> {
        if specifiers.storage.is_some() {
            return Err(self.error(specifiers.span, "a member has no storage class"));
        }
        let base = self.specified(specifiers, &mut Vec::new())?;
        if fields.is_empty()
            && matches!(&specifiers.ty, TypeSpecifier::Record(record) if record.tag.is_none())
        {
            return self.add_member(builder, None, base, None, specifiers.span);
        }
        for (declarator, width) in fields {
            let declared = self.declared(&base, declarator, &mut Vec::new())?;
            let width = width
                .as_ref()
                .map(|width| self.bit_width(width, &declared.ty, declarator))
                .transpose()?;
            self.add_member(builder, declarator.name, declared, width, declarator.span)?;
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
                return Err(self.type_error(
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
            self.error(width.span, format!("this width must be from {least} to {most}"))
        })
    }

    fn add_member(
        &mut self,
        builder: &mut Builder,
        name: Option<Identifier>,
        declared: Declared,
        width: Option<u8>,
        span: Span,
    ) -> Result<()> {
        let Declared { ty, attributes } = declared;
        if let Some(flexible) = builder.flexible.take() {
            return Err(self.error(flexible, "only the last member may be an array with no length"));
        }
        if ty.is_variably_modified() || ty.has_variable_size() {
            return Err(self.unsupported(span, "a member whose type has a variable length"));
        }
        match ty.kind() {
            Kind::Array(_, Length::Unknown) => builder.flexible = Some(span),
            Kind::Function(_) => return Err(self.error(span, "a member cannot be a function")),
            _ => self.require_complete(&ty, span)?,
        }
        let placement = builder.layout.place(MemberShape {
            size: self.size_of(&ty),
            natural_align: self.align_of(&ty),
            requested_align: attributes.align,
            is_packed: builder.is_packed || attributes.is_packed,
            is_named: name.is_some(),
            width,
        });
        if width == Some(0) {
            return Ok(());
        }
        let position = builder.fields.len() as u32;
        let definition = &mut builder.definition;
        let names: Vec<(Name, MemberPath)> = match (name, ty.as_record()) {
            (Some(name), _) => vec![(name.name, MemberPath::new())],
            (None, Some(inner)) => self.records[inner].paths.clone().into_iter().collect(),
            (None, None) => Vec::new(),
        };
        if let Some((repeated, _)) =
            names.iter().find(|(name, _)| definition.paths.contains_key(name))
        {
            return Err(self.error(
                span,
                format!("there is already a member named `{}`", self.text(*repeated)),
            ));
        }
        for (name, mut path) in names {
            path.insert(0, position);
            definition.paths.insert(name, path);
        }
        definition.has_constant |= self.has_constant_part(&ty);
        let text = name.map_or("", |name| self.text(name.name)).to_owned();
        builder.fields.push(hir::Field {
            name: text,
            ty: ty.lowered(),
            offset: placement.offset,
            bits: placement.bits,
        });
        definition.members.push(Member {
            ty,
            align: placement.align,
            is_padding: name.is_none() && width.is_some(),
        });
        Ok(())
    }

    pub(super) fn has_constant_part(&self, ty: &Type) -> bool {
        let holds_one =
            |record| self.records.get(record).is_some_and(|definition| definition.has_constant);
        ty.is_const()
            || matches!(*ty.lowered().innermost(), hir::Type::Record(record) if holds_one(record))
    }

    /// How messages spell a record.
    pub(super) fn record_name(&self, id: RecordId) -> String {
        let record = &self.module[id];
        if self.typedef_records.contains(&id) {
            return record.name.clone();
        }
        crate::types::tagged(if record.is_union { "union" } else { "struct" }, &record.name)
    }

    pub(super) fn is_union(&self, ty: &Type) -> bool {
        ty.as_record().is_some_and(|record| self.module[record].is_union)
    }

    pub(super) fn member_path(&mut self, ty: &Type, name: Identifier) -> Result<MemberPath> {
        let Some(record) = ty.as_record() else {
            let fault = self.type_error(
                name.span,
                "{} is not a struct or a union, so it has no members",
                &[ty],
            );
            return Err(fault);
        };
        self.require_complete(ty, name.span)?;
        let path = self.records[record].paths.get(&name.name).cloned();
        path.ok_or_else(|| {
            self.type_error(
                name.span,
                &format!("{{}} has no member named `{}`", self.text(name.name)),
                &[ty],
            )
        })
    }

    pub fn member(&mut self, whole: Operand, name: Identifier) -> Result<Operand> {
        if whole.ty().pointee().is_some_and(|target| target.as_record().is_some()) {
            let message = self.with_types("{} is a pointer, so it has no members", &[whole.ty()]);
            return Err(self
                .diagnostics
                .error(name.span, message)
                .help("write `->` in place of `.`")
                .reported());
        }
        let path = self.member_path(whole.ty(), name)?;
        Ok(self.part(whole, |this, mut object| {
            for position in path {
                if let Some(record) = object.ty.as_record() {
                    object = this.field(object, record, position);
                }
            }
            object
        }))
    }

    pub(super) fn field(&self, whole: Lvalue, record: RecordId, position: u32) -> Lvalue {
        let member = &self.records[record].members[position as usize];
        let ty =
            member.ty.clone().qualified(whole.ty.qualifiers - crate::types::Qualifiers::ATOMIC);
        let mut place = self.module.field(whole.place, position);
        place.access = self.narrow_access(place.access, &ty);
        if member.align < self.module.align_of(&place.ty) {
            place.access |= Access::UNALIGNED;
        }
        if self.module[record].is_union {
            place.access -= Access::TYPED;
        }
        Lvalue { place, ty }
    }

    /// A union whose member at `position` holds `value`.
    pub(super) fn union_of(&mut self, record: RecordId, position: usize, value: Value) -> Value {
        let (ty, mut stmts) = (Type::from(Kind::Record(record)), Vec::new());
        let variable = self.module.define(&mut stmts, Expr::zero(ty.lowered()));
        let member = self.field(self.variable(variable, ty.clone()), record, position as u32);
        stmts.push(member.place.assign(value.convert(&member.ty).expr));
        Value { expr: self.module.load(variable).after(stmts), ty }
    }

    pub(super) fn offset_of(
        &mut self,
        name: &ast::TypeName,
        path: &[Designator],
        span: Span,
    ) -> Result<Value> {
        let ty = self.type_name(name, &mut Vec::new())?;
        let mut operand = Operand::Object(self.object_at(Expr::null(), ty));
        for designator in path {
            operand = match designator {
                Designator::Member(member) => self.member(operand, *member)?,
                Designator::Index(index, None) if operand.ty().is_array() => {
                    let position = self.integer(index)?;
                    self.subscript(operand, position, index.span)?
                }
                Designator::Index(index, _) => {
                    return Err(
                        self.error(index.span, "this does not name one element of an array")
                    );
                }
            };
        }
        let offset = self.address_of(operand, span)?.convert(&Type::size());
        Ok(self
            .fold_integer(&offset.expr)
            .map_or(offset, |bytes| Value::integer(bytes, Type::size())))
    }
}
