//! Builds types from specifiers and declarators. The length of a variable-length array is computed
//! by statements that go to `out`.

use constructs::is_pure;
use hir::{Block, Expr};
use source::Span;

use super::Lowering;
use crate::ast::{
    self, ArrayLength, Declarator, Derivation, ExprOrType, Parameters, Specifiers, TypeName,
    TypeSpecifier,
};
use crate::attributes::{self, Attributes, Declared};
use crate::operand::Operand;
use crate::scope::Entity;
use crate::types::{FunctionType, Kind, Length, Qualifiers, Type};
use crate::vocabulary::BUILTIN_TYPES;
use crate::{Result, constants, with_stack};

impl Lowering<'_> {
    pub(super) fn declare_builtin_types(&mut self) {
        for (spelling, kind) in BUILTIN_TYPES {
            if let Some(name) = self.unit.names.find(spelling) {
                let ty = kind.map_or_else(|| self.unit.va_list.clone(), |kind| kind().into());
                self.scopes.bind(ast::Identifier { name, span: Span::NONE }, Entity::Typedef(ty));
                self.builtin_typedefs.insert(name);
            }
        }
    }

    pub fn type_name(&mut self, name: &TypeName, out: &mut Block) -> Result<Type> {
        let base = self.specified(&name.specifiers, out)?;
        let Declared { mut ty, attributes } = self.declared(&base, &name.declarator, out)?;
        ty.align = attributes.align.or(ty.align);
        ty.may_alias |= attributes.may_alias;
        Ok(ty)
    }

    pub(super) fn specified(
        &mut self,
        specifiers: &Specifiers,
        out: &mut Block,
    ) -> Result<Declared> {
        let ty = with_stack(|| self.type_specifier(specifiers, out))?;
        self.specified_as(ty, specifiers)
    }

    /// Adds to `ty` all that the specifiers say beside a type.
    pub(super) fn specified_as(&mut self, ty: Type, specifiers: &Specifiers) -> Result<Declared> {
        let mut attributes = Attributes::default();
        self.add_attributes(&specifiers.attributes, &mut attributes)?;
        for alignment in &specifiers.alignments {
            attributes.align = attributes.align.max(self.alignment(alignment)?);
        }
        attributes.function.set(hir::Attributes::INLINE_HINT, specifiers.is_inline);
        if specifiers.is_noreturn {
            attributes.function |= hir::Attributes::NEVER_RETURNS;
        }
        let mut qualifiers = specifiers.qualifiers;
        if specifiers.is_constexpr {
            qualifiers |= Qualifiers::CONST;
        }
        Ok(Declared { ty: self.qualify(ty, qualifiers, specifiers.span)?, attributes })
    }

    fn qualify(&mut self, ty: Type, qualifiers: Qualifiers, span: Span) -> Result<Type> {
        if qualifiers.contains(Qualifiers::ATOMIC) && (ty.is_array() || ty.is_function()) {
            return Err(self.unit.type_error(span, "{} cannot be atomic", &[&ty]));
        }
        if qualifiers.contains(Qualifiers::RESTRICT) && !ty.lowered().innermost().is_pointer() {
            return Err(self.unit.type_error(
                span,
                "`restrict` is for pointers, and not for {}",
                &[&ty],
            ));
        }
        Ok(if ty.is_function() { ty } else { ty.qualified(qualifiers) })
    }

    fn type_specifier(&mut self, specifiers: &Specifiers, out: &mut Block) -> Result<Type> {
        match &specifiers.ty {
            TypeSpecifier::Missing => {
                self.unit.obsolete(
                    "implicit-int",
                    specifiers.span,
                    "this declaration has no type; old C takes it for `int`",
                )?;
                Ok(Type::int())
            }
            TypeSpecifier::Basic(kind) => Ok(kind.clone().into()),
            TypeSpecifier::Named(name) => match self.scopes.lookup(name.name) {
                Some(Entity::Typedef(ty)) => Ok(ty.clone()),
                Some(Entity::Invalid) => Err(self.unit.diagnostics.aftermath(name.span)),
                _ => Err(self.unit.error(
                    name.span,
                    format!("`{}` is not the name of a type", self.unit.text(name.name)),
                )),
            },
            TypeSpecifier::Record(record) => self.record_type(record),
            TypeSpecifier::Enum(enumeration) => self.enum_type(enumeration),
            TypeSpecifier::Typeof { operand, keeps_qualifiers } => {
                let ty = self.type_of(operand, out)?;
                Ok(if *keeps_qualifiers { ty } else { ty.unqualified() })
            }
            TypeSpecifier::Atomic(name) => {
                let ty = self.type_name(name, out)?;
                self.qualify(ty, Qualifiers::ATOMIC, specifiers.span)
            }
            TypeSpecifier::Inferred => Err(self.unit.error(
                specifiers.span,
                "a type is inferred only for a variable with an initialiser",
            )),
        }
    }

    /// An expression is evaluated only if its type has a length that is known at run time.
    pub(super) fn type_of(&mut self, operand: &ExprOrType, out: &mut Block) -> Result<Type> {
        let operand = match operand {
            ExprOrType::Type(name) => return self.type_name(name, out),
            ExprOrType::Expr(expr) => self.unevaluated(expr)?,
        };
        let ty = operand.ty().clone();
        if ty.is_variably_modified() {
            let effect = match operand {
                Operand::Object(object) | Operand::Temporary(object) => object.place.address(),
                Operand::Function(value) | Operand::Value(value) => value.expr,
            };
            out.extend((!is_pure(&effect)).then(|| effect.eval()));
        }
        Ok(ty)
    }

    pub(super) fn declared(
        &mut self,
        base: &Declared,
        declarator: &Declarator,
        out: &mut Block,
    ) -> Result<Declared> {
        self.derived(base, declarator, &declarator.derivations, out)
    }

    fn derived(
        &mut self,
        base: &Declared,
        declarator: &Declarator,
        derivations: &[Derivation],
        out: &mut Block,
    ) -> Result<Declared> {
        let mut attributes = base.attributes.clone();
        self.add_attributes(&declarator.attributes, &mut attributes)?;
        let mut ty = attributes::resized(self.unit, base.ty.clone(), &attributes)?;
        let span = declarator.span;
        for derivation in derivations.iter().rev() {
            ty = match derivation {
                Derivation::Pointer(qualifiers) => ty.pointer().qualified(*qualifiers),
                Derivation::Array(length, _) => self.array_type(ty, length, span, out)?,
                Derivation::Function(parameters) => {
                    with_stack(|| self.function_type(ty, parameters, span))?
                }
            };
        }
        Ok(Declared { ty, attributes })
    }

    fn require_element(&mut self, element: &Type, span: Span) -> Result<()> {
        if self.unit.is_complete(element) {
            return Ok(());
        }
        Err(self.unit.type_error(
            span,
            "an array cannot hold {}, which has no size here",
            &[element],
        ))
    }

    fn array_type(
        &mut self,
        element: Type,
        length: &ArrayLength,
        span: Span,
        out: &mut Block,
    ) -> Result<Type> {
        self.require_element(&element, span)?;
        let expr = match length {
            ArrayLength::Missing => return Ok(Kind::Array(element, Length::Unknown).into()),
            ArrayLength::Unspecified if self.is_in_prototype => {
                return Ok(Kind::UnspecifiedArray(element).into());
            }
            ArrayLength::Unspecified => {
                return Err(self.unit.error(span, "`[*]` belongs in a prototype"));
            }
            ArrayLength::Given(expr) => expr,
        };
        let length = self.integer(expr)?;
        if let Some(length) = constants::integer(self.unit, &length.expr) {
            return self.unit.fixed_array(element, length, expr.span);
        }
        if self.is_in_prototype {
            return Ok(Kind::UnspecifiedArray(element).into());
        }
        if self.scopes.is_file_scope() {
            return Err(self
                .unit
                .error(expr.span, "outside a function, an array's length must be a constant"));
        }
        let variable = self.unit.module.define(out, length.expr.convert(hir::Type::I64));
        Ok(Kind::Array(element, Length::Variable(variable)).into())
    }

    fn function_type(&mut self, result: Type, parameters: &Parameters, span: Span) -> Result<Type> {
        if result.is_array() || result.is_function() {
            return Err(self.unit.type_error(span, "a function cannot return {}", &[&result]));
        }
        let mut function = FunctionType {
            result: result.unqualified(),
            parameters: Vec::new(),
            is_variadic: false,
            has_prototype: false,
        };
        if let Parameters::Prototype { parameters, is_variadic } = parameters {
            (function.has_prototype, function.is_variadic) = (true, *is_variadic);
            let outer = std::mem::replace(&mut self.is_in_prototype, true);
            let types = self.scoped(|this| {
                parameters
                    .iter()
                    .map(|parameter| this.prototype_parameter(parameter))
                    .collect::<Result<_>>()
            });
            self.is_in_prototype = outer;
            function.parameters = types?;
            let mut declared = std::iter::zip(&function.parameters, parameters);
            match declared.find(|(ty, _)| ty.is_void()) {
                Some((_, only)) if parameters.len() == 1 && only.declarator.name.is_none() => {
                    function.parameters.clear()
                }
                Some((_, void)) => {
                    return Err(self
                        .unit
                        .error(void.declarator.span, "a parameter cannot be `void`"));
                }
                None => {}
            }
        }
        Ok(Kind::Function(function).into())
    }

    fn prototype_parameter(&mut self, parameter: &TypeName) -> Result<Type> {
        let base = self.specified(&parameter.specifiers, &mut Vec::new())?;
        let ty = self.parameter_type(&base, &parameter.declarator, &mut Vec::new())?.ty;
        if let Some(name) = parameter.declarator.name {
            self.bind_once(name, Entity::Parameter(ty.clone()))?;
        }
        Ok(ty.unqualified())
    }

    /// The type of a parameter, in which an array or a function has become a pointer.
    pub(super) fn parameter_type(
        &mut self,
        base: &Declared,
        declarator: &Declarator,
        out: &mut Block,
    ) -> Result<Parameter> {
        let [Derivation::Array(length, qualifiers), rest @ ..] = &declarator.derivations[..] else {
            let ty = self.declared(base, declarator, out)?.ty;
            let length = match ty.kind() {
                Kind::Array(_, Length::Fixed(length)) => Some(Expr::int(*length, hir::Type::I64)),
                _ => None,
            };
            let ty = if ty.is_array() || ty.is_function() { ty.decayed() } else { ty };
            return Ok(Parameter { ty, length });
        };
        let element = self.derived(base, declarator, rest, out)?.ty;
        self.require_element(&element, declarator.span)?;
        let ty = element.pointer().qualified(*qualifiers);
        let ArrayLength::Given(length) = length else { return Ok(Parameter { ty, length: None }) };
        let length = self.integer(length)?.expr.convert(hir::Type::I64);
        Ok(Parameter { ty, length: Some(length) })
    }
}

pub(super) struct Parameter {
    pub ty: Type,
    /// An `I64` that has not been evaluated, if it was declared as an array of that length.
    pub length: Option<Expr>,
}
