//! Works out types and kinds.

use source::Span;

use super::{Lowering, SymbolId, SymbolKind, Type};
use crate::Result;
use crate::ast::{Attributes, BaseType, Expr, Ident, TypeSpec};

impl Lowering {
    pub fn default_integer(&self) -> Type {
        Type::Integer(if self.options.default_integer_8 { 8 } else { 4 })
    }

    pub fn default_logical(&self) -> Type {
        Type::Logical(if self.options.default_integer_8 { 8 } else { 4 })
    }

    pub fn default_real(&self) -> Type {
        Type::Real(if self.options.default_real_8 { 8 } else { 4 })
    }

    pub fn default_double(&self) -> Type {
        Type::Real(if self.options.default_real_8 && !self.options.default_double_8 {
            16
        } else {
            8
        })
    }

    pub fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Integer(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Complex(kind) => format!("complex({kind})"),
            Type::Logical(kind) => format!("logical({kind})"),
            Type::Character => "character".into(),
            Type::Derived(derived) => format!("type({})", self.derived[derived].name.name),
            Type::Unlimited => "class(*)".into(),
            Type::Procedure(_) => "procedure".into(),
            Type::Boz => "BOZ literal".into(),
            Type::Null => "null()".into(),
        }
    }

    /// Reports `message`, with each `{}` in it replaced by the next type.
    pub fn type_error(&mut self, span: Span, message: &str, types: &[Type]) -> crate::Reported {
        let message = types.iter().fold(message.to_owned(), |message, &ty| {
            message.replacen("{}", &format!("`{}`", self.type_name(ty)), 1)
        });
        self.error(span, message)
    }

    /// The same intrinsic type, with another kind.
    pub fn checked_kind(&mut self, ty: Type, kind: i128, span: Span) -> Result<Type> {
        Ok(match (ty, kind) {
            (Type::Integer(_) | Type::Boz, 1 | 2 | 4 | 8 | 16) => Type::Integer(kind as u8),
            (Type::Logical(_), 1 | 2 | 4 | 8 | 16) => Type::Logical(kind as u8),
            (Type::Real(_), 4 | 8 | 10 | 16) => Type::Real(kind as u8),
            (Type::Complex(_), 4 | 8 | 10 | 16) => Type::Complex(kind as u8),
            (Type::Character, 1) => ty,
            (Type::Character, 4) => return Err(self.unsupported(span, "text of kind 4")),
            _ => return Err(self.error(span, format!("this type has no kind {kind}"))),
        })
    }

    pub(super) fn with_kind(&mut self, ty: Type, kind: Option<&Expr>) -> Result<Type> {
        let Some(kind) = kind else { return Ok(ty) };
        let value = self.constant_integer(kind)?;
        self.checked_kind(ty, value, kind.span)
    }

    pub fn resolve_type(&mut self, spec: &TypeSpec) -> Result<Type> {
        let complex = |real: Type| Type::Complex(real.kind().unwrap_or(4));
        let ty = match &spec.base {
            BaseType::Integer => self.default_integer(),
            BaseType::Real => self.default_real(),
            BaseType::DoublePrecision => self.default_double(),
            BaseType::Complex => complex(self.default_real()),
            BaseType::DoubleComplex => complex(self.default_double()),
            BaseType::Logical => self.default_logical(),
            BaseType::Character => Type::Character,
            BaseType::Derived(name) | BaseType::Class(Some(name)) => {
                Type::Derived(self.derived_named(name)?)
            }
            BaseType::Class(None) | BaseType::Assumed => Type::Unlimited,
        };
        self.with_kind(ty, spec.kind.as_ref())
    }

    pub(super) fn derived_named(&mut self, name: &Ident) -> Result<super::DerivedId> {
        // A component or an argument may have the name of its own type.
        let found = self.outwards(self.scope).find_map(|scope| {
            match self.symbols[*self.scopes[scope].names.get(&name.name)?].kind {
                SymbolKind::Derived(derived) => Some(derived),
                _ => None,
            }
        });
        found.ok_or_else(|| self.error(name.span, format!("`{}` is not a derived type", name.name)))
    }

    /// The type that a name has by its first letter, in the current scope.
    pub(super) fn implicit_spec(&mut self, name: &Ident) -> Result<TypeSpec> {
        let letter = name.name.bytes().next().unwrap_or(b'a');
        let mut is_forbidden = self.options.implicit_none;
        for scope in self.outwards(self.scope).map(|scope| &self.scopes[scope]) {
            if let Some(spec) = scope.implicit.get(&letter) {
                return Ok(spec.clone());
            }
            is_forbidden |= scope.has_implicit_none;
            if scope.has_implicit_none || scope.is_interface {
                break;
            }
        }
        if is_forbidden {
            return Err(self.error(name.span, format!("`{}` is not declared", name.name)));
        }
        let base = if (b'i'..=b'n').contains(&letter) { BaseType::Integer } else { BaseType::Real };
        Ok(TypeSpec { base, kind: None, length: None, span: name.span })
    }

    pub(super) fn spec_of(&mut self, id: SymbolId) -> Result<TypeSpec> {
        let symbol = &self.symbols[id];
        let name = symbol.name.clone();
        symbol.facts.ty.clone().map_or_else(
            || self.in_scope(self.symbols[id].scope, |this| this.implicit_spec(&name)),
            Ok,
        )
    }

    /// Works out one property of a symbol in its own scope, and finds a definition that needs itself.
    pub(super) fn resolving<T>(
        &mut self,
        id: SymbolId,
        property: usize,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let symbol = &mut self.symbols[id];
        if std::mem::replace(&mut symbol.is_resolving[property], true) {
            let Ident { name, span } = symbol.name.clone();
            return Err(self.error(span, format!("the declaration of `{name}` depends on itself")));
        }
        let scope = symbol.scope;
        let result = self.in_prologue(scope, work);
        self.symbols[id].is_resolving[property] = false;
        result
    }

    /// The type of an object, or the declared result of a function that has no interface.
    pub fn type_of(&mut self, id: SymbolId) -> Result<Type> {
        if let Some(ty) = self.symbols[id].ty {
            return Ok(ty);
        }
        let ty = self
            .resolving(id, 0, |this| this.spec_of(id).and_then(|spec| this.resolve_type(&spec)))?;
        Ok(*self.symbols[id].ty.insert(ty))
    }

    /// Whether `ty` is `ancestor` or extends it.
    pub fn is_extension(&self, ty: Type, ancestor: Type) -> bool {
        let parent = |ty: &Type| {
            if let Type::Derived(derived) = ty {
                self.derived[*derived].parent.map(Type::Derived)
            } else {
                None
            }
        };
        ancestor == Type::Unlimited
            || std::iter::successors(Some(ty), parent).any(|each| self.is_same_type(each, ancestor))
    }

    /// A type that is not a module's may be defined again in each procedure, with `sequence` or `bind(c)`.
    pub fn is_same_type(&self, left: Type, right: Type) -> bool {
        let (Type::Derived(first), Type::Derived(second)) = (left, right) else {
            return left == right;
        };
        let [first, second] = [first, second].map(|derived| &self.derived[derived]);
        let fields = |derived: &super::Derived| {
            self.module[derived.record].fields.iter().map(|field| (&field.name, field.offset))
        };
        let is_portable = |derived: &super::Derived| {
            derived.definition.attributes.intersects(Attributes::SEQUENCE | Attributes::BIND)
        };
        left == right
            || is_portable(first)
                && is_portable(second)
                && first.name.name == second.name.name
                && fields(first).eq(fields(second))
    }
}
