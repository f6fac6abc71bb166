//! The walk over expressions; and names, literals, and the operators that yield objects or types.

use constructs::is_pure;
use hir::{Block, Expr, Intrinsic, Real, Referent};
use preprocess::Name;
use source::Span;

use super::Lowering;
use crate::ast::{self, ExprKind, ExprOrType, TypeName, UnaryOp};
use crate::check::{complex, conversions, members, objects, operators, variables, vectors};
use crate::literal::Literal;
use crate::operand::{Lvalue, Operand, Value};
use crate::scope::Entity;
use crate::types::{Kind, Qualifiers, Type};
use crate::{Result, constants, library, with_stack};

fn literal(literal: Literal) -> Value {
    match literal {
        Literal::Integer(value, ty) => Value::integer(value, ty.into()),
        Literal::Real(real) => Value::real(real),
        Literal::Imaginary(real) => {
            let ty = Type::from(Kind::Complex(real.format));
            let parts = [Real::zero(real.format).expr(), real.expr()];
            Value { expr: Expr::intrinsic(Intrinsic::MakeComplex, parts, ty.lowered()), ty }
        }
        Literal::Null => Value::zero(Type::void().pointer()),
    }
}

impl Lowering<'_> {
    pub fn value(&mut self, expr: &ast::Expr) -> Result<Value> {
        let operand = self.operand(expr)?;
        objects::read(self.unit, operand, expr.span)
    }

    pub fn lvalue(&mut self, expr: &ast::Expr) -> Result<Lvalue> {
        match self.operand(expr)? {
            Operand::Object(object) => Ok(object),
            _ => Err(self.unit.error(expr.span, "this is a value, where an object is needed")),
        }
    }

    pub fn integer(&mut self, expr: &ast::Expr) -> Result<Value> {
        let value = self.value(expr)?;
        if value.ty.is_integer() {
            Ok(value)
        } else {
            Err(self.unit.type_error(expr.span, "expected an integer, found {}", &[&value.ty]))
        }
    }

    pub fn integer_constant(&mut self, expr: &ast::Expr) -> Result<i128> {
        let value = self.value(expr)?;
        let constant = constants::integer(self.unit, &value.expr).filter(|_| value.ty.is_integer());
        constant.ok_or_else(|| self.unit.error(expr.span, "this must be an integer constant"))
    }

    /// The value, converted as if by assignment.
    pub fn converted(&mut self, expr: &ast::Expr, ty: &Type) -> Result<Value> {
        let value = self.value(expr)?;
        conversions::convert(self.unit, value, ty, expr.span)
    }

    /// A `Bool`.
    pub fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.value(expr)?;
        conversions::truth(self.unit, value, expr.span)
    }

    /// An operand that is wanted for its type.
    pub(super) fn unevaluated(&mut self, expr: &ast::Expr) -> Result<Operand> {
        let outer = std::mem::take(&mut self.unit.known.is_in_static_initializer);
        let operand = self.operand(expr);
        self.unit.known.is_in_static_initializer = outer;
        operand
    }

    /// Appends the side effects of `expr`.
    pub fn discard(&mut self, expr: &ast::Expr, out: &mut Block) -> Result<()> {
        match &expr.kind {
            ExprKind::Assign(op, target, value) => {
                self.assignment(*op, target, value, false, out).map(drop)
            }
            ExprKind::Step { op, operand, .. } => self.step(*op, operand, None, out).map(drop),
            ExprKind::Comma(left, right) => {
                with_stack(|| self.discard(left, out).and(self.discard(right, out)))
            }
            _ => {
                let value = self.value(expr)?.expr;
                out.extend((!is_pure(&value)).then(|| value.eval()));
                Ok(())
            }
        }
    }

    pub fn operand(&mut self, expr: &ast::Expr) -> Result<Operand> {
        let span = expr.span;
        with_stack(|| match &expr.kind {
            ExprKind::Identifier(name) => self.identifier(*name, span),
            ExprKind::String(text) => {
                Ok(Operand::Object(variables::string_object(self.unit, text)))
            }
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.value(pointer)?;
                objects::dereference(self.unit, pointer, span)
            }
            ExprKind::Unary(op @ (UnaryOp::Real | UnaryOp::Imaginary), whole) => {
                let whole = self.operand(whole)?;
                complex::part_of(self.unit, whole, *op == UnaryOp::Imaginary, span)
            }
            ExprKind::Index(base, index) => {
                let (base, index) = (self.operand(base), self.value(index));
                operators::subscript(self.unit, base?, index?, span)
            }
            ExprKind::Member(whole, name) => {
                let whole = self.operand(whole)?;
                members::member(self.unit, whole, *name)
            }
            ExprKind::Arrow(pointer, name) => {
                let value = self.value(pointer)?;
                if !value.ty.is_pointer() {
                    return Err(self.unit.type_error(
                        pointer.span,
                        "`->` needs a pointer, and this is {}",
                        &[&value.ty],
                    ));
                }
                let whole = objects::dereference(self.unit, value, span)?;
                members::member(self.unit, whole, *name)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span),
            ExprKind::CompoundLiteral(name, initializer) => {
                self.compound_literal(name, initializer)
            }
            ExprKind::Generic(controlling, associations) => {
                self.generic_selection(controlling, associations, span)
            }
            _ => {
                let mut stmts = Vec::new();
                let Value { expr, ty } = self.computed(expr, &mut stmts)?;
                Ok(Value { expr: constants::folded(self.unit, expr).after(stmts), ty }.into())
            }
        })
    }

    /// An expression that never names an object. What must run before it goes to `out`.
    fn computed(&mut self, expr: &ast::Expr, out: &mut Block) -> Result<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Literal(constant) => Ok(literal(*constant)),
            ExprKind::Unary(UnaryOp::Address, operand) => {
                let operand = self.operand(operand)?;
                objects::address_of(self.unit, operand, span)
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand)?;
                operators::unary(self.unit, *op, operand, span)
            }
            ExprKind::Step { op, is_postfix, operand } => {
                self.step(*op, operand, Some(*is_postfix), out)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                operators::binary(self.unit, *op, left?, right?, span)
            }
            ExprKind::Assign(op, target, value) => self.assignment(*op, target, value, true, out),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then.as_deref(), otherwise, span, out)
            }
            ExprKind::Comma(left, right) => self.discard(left, out).and(self.value(right)),
            ExprKind::Cast(name, operand) => {
                let ty = self.type_name(name, out)?;
                if ty.is_void() {
                    return self.discard(operand, out).map(|()| Value::void(Vec::new()));
                }
                let value = self.value(operand)?;
                conversions::cast(self.unit, value, &ty, span)
            }
            ExprKind::Sizeof(operand) => self.size_operator(operand, span, out),
            ExprKind::Alignof(operand) => {
                Ok(Value::integer(self.align_operator(operand, span)?, Type::size()))
            }
            ExprKind::Statements(stmts) => self.statement_expression(stmts, span),
            ExprKind::LabelAddress(name) if self.function.is_none() => {
                Err(self.unit.error(name.span, "this is allowed only inside a function"))
            }
            ExprKind::LabelAddress(name) => {
                let label = self.jumps.use_label(self.unit, &self.scopes, *name, false);
                let ty = Type::void().pointer();
                Ok(Value { expr: Expr::new(hir::ExprKind::LabelAddress(label), ty.lowered()), ty })
            }
            ExprKind::VaArg(list, name) => {
                let (list, ty) =
                    (self.va_list_address(list)?, self.type_name(name, out)?.unqualified());
                self.unit.require_complete(&ty, span)?;
                if ty.is_array() {
                    return Err(self.unit.error(span, "an argument is never an array"));
                }
                Ok(Value { expr: Expr::intrinsic(Intrinsic::VaArg, [list], ty.lowered()), ty })
            }
            ExprKind::ConvertVector(vector, name) => {
                let (vector, ty) = (self.value(vector)?, self.type_name(name, out)?);
                vectors::convert(self.unit, vector, ty.unqualified(), span, out)
            }
            ExprKind::Offsetof(name, path) => self.offset_of(name, path, span),
            ExprKind::TypesCompatible(names) => {
                let [left, right] =
                    names.each_ref().map(|name| self.type_name(name, &mut Vec::new()));
                Ok(Value::integer(left?.is_compatible_unqualified(&right?), Type::int()))
            }
            _ => self.value(expr),
        }
    }

    fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: Option<&ast::Expr>,
        otherwise: &ast::Expr,
        span: Span,
        out: &mut Block,
    ) -> Result<Value> {
        let mut tested = self.value(condition)?;
        if then.is_none() {
            tested = objects::repeatable(self.unit, tested, out);
        }
        let then = then.map_or_else(|| Ok(tested.clone()), |then| self.value(then));
        let (condition, otherwise) =
            (conversions::truth(self.unit, tested, condition.span), self.value(otherwise));
        let (condition, then, otherwise) = (condition?, then?, otherwise?);
        let ty = conversions::arms_type(self.unit, &then, &otherwise, span)?;
        let [then, otherwise] =
            [then, otherwise].map(|arm| conversions::coerce(self.unit, arm, &ty).expr);
        Ok(Value { expr: condition.select(then, otherwise), ty })
    }

    fn identifier(&mut self, name: Name, span: Span) -> Result<Operand> {
        let text = self.unit.text(name);
        match self.scopes.lookup(name).cloned() {
            Some(Entity::Local(variable, ty)) => {
                Ok(Operand::Object(objects::of_variable(self.unit, variable, ty)))
            }
            Some(Entity::Global(id, ty)) => match self.globals.referent(self.unit, id) {
                Referent::Variable(variable) => {
                    Ok(Operand::Object(objects::of_variable(self.unit, variable, ty)))
                }
                Referent::Function(function) => Ok(Operand::Function(Value {
                    expr: self.unit.module.function_pointer(function),
                    ty,
                })),
                Referent::Label(..) => Err(self.unit.diagnostics.aftermath(span)),
            },
            Some(Entity::Parameter(ty)) => {
                let stand_in = self.unit.module.temporary(ty.lowered());
                Ok(Operand::Object(objects::of_variable(self.unit, stand_in, ty)))
            }
            Some(Entity::Enumerator(value)) => Ok(value.into()),
            Some(Entity::Typedef(_)) => {
                Err(self.unit.error(span, format!("`{text}` is a type, where a value is needed")))
            }
            Some(Entity::Invalid) => Err(self.unit.diagnostics.aftermath(span)),
            None if matches!(text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let Lvalue { place, ty } = self.function_name();
                Ok(Operand::Object(Lvalue { place, ty: ty.qualified(Qualifiers::CONST) }))
            }
            None => {
                if let Some(function) = text
                    .strip_prefix("__builtin_")
                    .and_then(|bare| library::function(self.unit, bare))
                {
                    return Ok(Operand::Function(function));
                }
                self.scopes.bind(ast::Identifier { name, span }, Entity::Invalid);
                Err(self.unit.error(span, format!("`{text}` is not declared")))
            }
        }
    }

    pub(super) fn function_name(&mut self) -> Lvalue {
        variables::narrow_string(
            self.unit,
            self.function.as_ref().map_or("", |function| self.unit.text(function.name)),
        )
    }

    fn size_operator(
        &mut self,
        operand: &ExprOrType,
        span: Span,
        out: &mut Block,
    ) -> Result<Value> {
        let mut lengths = Vec::new();
        let ty = self.type_of(operand, &mut lengths)?;
        if !ty.is_void() && !ty.is_function() {
            self.unit.require_complete(&ty, span)?;
        }
        if ty.has_variable_size() {
            out.extend(lengths);
        }
        Ok(Value {
            expr: self.unit.module.size(&ty.lowered()).convert(hir::Type::U64),
            ty: Type::size(),
        })
    }

    fn align_operator(&mut self, operand: &ExprOrType, span: Span) -> Result<u32> {
        let operand = match operand {
            ExprOrType::Expr(expr) => self.unevaluated(expr)?,
            ExprOrType::Type(name) => Value::zero(self.type_name(name, &mut Vec::new())?).into(),
        };
        if operand.ty().as_record().is_some() {
            self.unit.require_complete(operand.ty(), span)?;
        }
        let declared = match &operand {
            Operand::Object(object) => match &object.place.kind {
                hir::PlaceKind::Var(variable) => self.unit.module[*variable].align,
                hir::PlaceKind::Field(whole, position)
                    if let hir::Type::Record(record) = whole.ty =>
                {
                    Some(self.unit.records[record].members[*position as usize].align)
                }
                _ => None,
            },
            Operand::Function(address) => match address.expr.kind {
                hir::ExprKind::Function(function) => self.unit.module[function].align,
                _ => None,
            },
            _ => None,
        };
        Ok(declared.unwrap_or_else(|| self.unit.align_of(operand.ty())))
    }

    fn generic_selection(
        &mut self,
        controlling: &ExprOrType,
        associations: &[(Option<TypeName>, ast::Expr)],
        span: Span,
    ) -> Result<Operand> {
        let mut ty = self.type_of(controlling, &mut Vec::new())?;
        if matches!(controlling, ExprOrType::Expr(_)) {
            ty = ty.decayed();
        }
        let mut chosen = None;
        for (name, expr) in associations {
            let Some(name) = name else { continue };
            if self.type_name(name, &mut Vec::new())?.is_compatible(&ty) && chosen.is_none() {
                chosen = Some(expr);
            }
        }
        let default = || associations.iter().find(|(name, _)| name.is_none()).map(|(_, expr)| expr);
        match chosen.or_else(default) {
            Some(expr) => self.operand(expr),
            None => {
                Err(self.unit.type_error(span, "this `_Generic` has no association for {}", &[&ty]))
            }
        }
    }
}
