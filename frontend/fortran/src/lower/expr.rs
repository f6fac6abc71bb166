//! The walk over expressions, and literals.

use hir::{Expr, Real};
use source::Span;

use super::{Actual, Body, Constant, Lowering, SymbolKind, Type, Value, format_of};
use crate::ast::{self, Attributes, ExprKind, Ident};
use crate::{Result, with_stack};

impl Lowering {
    pub fn expr(&mut self, expr: &ast::Expr) -> Result<Value> {
        let span = expr.span;
        let value = with_stack(|| match &expr.kind {
            ExprKind::Integer(value, kind) => {
                let ty = self.with_kind(self.default_integer(), kind.as_deref())?;
                // The least integer is written as the negation of one more than the greatest.
                if ty.kind().is_some_and(|kind| kind < 16 && *value > 1 << (kind * 8 - 1)) {
                    return Err(self.type_error(span, "this is too large for {}", &[ty]));
                }
                Ok(Value::of(ty, Expr::int(*value, ty.scalar())))
            }
            ExprKind::Real(text, kind) => {
                let ty = if text.contains('d') {
                    self.default_double()
                } else if text.contains('q') {
                    Type::Real(16)
                } else {
                    self.default_real()
                };
                let ty = self.with_kind(ty, kind.as_deref())?;
                let real =
                    Real::parse(&text.replace(['d', 'q'], "e"), format_of(ty.kind().unwrap_or(4)));
                Ok(Value::constant(
                    ty,
                    Constant::Real(
                        real.ok_or_else(|| self.error(span, "this is not a valid number"))?,
                    ),
                ))
            }
            ExprKind::Logical(value, kind) => Ok(Value::of(
                self.with_kind(self.default_logical(), kind.as_deref())?,
                Expr::bool(*value),
            )),
            ExprKind::Text(text) => Ok(Value::text(text.clone())),
            ExprKind::Boz(bits) => Ok(Value::constant(Type::Boz, Constant::Int(*bits as i128))),
            ExprKind::Complex(parts) => self.complex_literal(parts, span),
            ExprKind::Name(name) => self.name(&Ident { name: name.clone(), span }),
            ExprKind::Apply(base, arguments) => self.apply_arguments(base, arguments, span),
            ExprKind::Component(whole, name) => self.component_of(whole, name, None, span),
            ExprKind::Unary(operator, operand) => {
                self.expr(operand).and_then(|operand| self.unary(operator, operand, span))
            }
            ExprKind::Binary(operator, operands) => {
                let (left, right) = (self.expr(&operands[0]), self.expr(&operands[1]));
                self.binary(operator, left?, right?, span)
            }
            ExprKind::Parenthesized(inner) => {
                self.expr(inner).and_then(|value| self.detached(value, span))
            }
            ExprKind::Array(ty, items) => self.array_constructor(ty.as_deref(), items, span),
            ExprKind::ImpliedDo(..) | ExprKind::Range(_) | ExprKind::Star | ExprKind::Label(_) => {
                Err(self.error(span, "expected an expression"))
            }
        })?;
        if let ExprKind::Name(_) | ExprKind::Apply(..) | ExprKind::Component(..) = expr.kind {
            self.note_designator(expr, &value);
        }
        Ok(value)
    }

    /// The same value, no longer a variable.
    fn detached(&mut self, value: Value, span: Span) -> Result<Value> {
        match value.body {
            Body::Object(_) if !value.ty.is_numeric() && !value.ty.is_logical() => {
                self.copied(&value)
            }
            Body::Object(_) => self.elemental(vec![value], span, |this, elements| {
                Ok(Value::of(elements[0].ty, this.scalar(&elements[0])))
            }),
            _ => Ok(Value { lowers: Vec::new(), ..value }),
        }
    }

    fn complex_literal(&mut self, parts: &[ast::Expr; 2], span: Span) -> Result<Value> {
        let parts = [self.expr(&parts[0])?, self.expr(&parts[1])?];
        let kinds = parts
            .iter()
            .filter_map(|part| if let Type::Real(kind) = part.ty { Some(kind) } else { None });
        let kind = kinds.max().or(self.default_real().kind()).unwrap_or(4);
        let [real, imaginary] = parts.map(|part| self.convert(part, Type::Real(kind), span));
        match (real?.as_constant(), imaginary?.as_constant()) {
            (Some(Constant::Real(real)), Some(Constant::Real(imaginary))) => {
                Ok(Value::constant(Type::Complex(kind), Constant::Complex(*real, *imaginary)))
            }
            _ => Err(self.error(
                span,
                "the parts of a complex literal are constants; `cmplx` takes variables",
            )),
        }
    }

    fn name(&mut self, name: &Ident) -> Result<Value> {
        if self
            .outwards(self.scope)
            .find(|&scope| self.scopes[scope].names.contains_key(&name.name))
            .is_some_and(|scope| self.scopes[scope].ambiguous.contains(&name.name))
        {
            return Err(self
                .error(name.span, format!("two modules give `{}` different meanings", name.name)));
        }
        let symbol = self.entity(name);
        match self.symbols[symbol].kind {
            _ if self.symbols[symbol].is_procedure() => self.procedure_value(symbol, name.span),
            SymbolKind::Entity => self.symbol_value(symbol),
            _ => Err(self.error(name.span, format!("`{}` has no value", name.name))),
        }
    }

    /// Something that may be assigned. With a vector subscript, that is a lazy array of objects.
    pub fn variable(&mut self, expr: &ast::Expr) -> Result<Value> {
        let value = self.expr(expr)?;
        self.note_deed(crate::directive::Deed::Define, &value, false);
        let sample =
            self.gather(|this| this.element(&value, &vec![Expr::i64(0); value.rank()])).0?;
        if !sample.is_variable() {
            return Err(self.error(expr.span, "this is not a variable"));
        }
        if !sample.has(Attributes::TARGET | Attributes::POINTER) {
            self.check_protection(expr)?;
        }
        if super::arguments::is_read_only(&sample) {
            return Err(self.error(expr.span, "this has `intent(in)`, so it cannot be changed"));
        }
        Ok(value)
    }

    fn scalar_of(
        &mut self,
        expr: &ast::Expr,
        wanted: &str,
        test: fn(Type) -> bool,
    ) -> Result<Value> {
        match self.expr(expr)? {
            value if !test(value.ty) => Err(self.type_error(
                expr.span,
                &format!("expected {wanted}, found {{}}"),
                &[value.ty],
            )),
            value if value.rank() > 0 => {
                Err(self.error(expr.span, "expected a scalar, found an array"))
            }
            value => Ok(value),
        }
    }

    /// An `I64`.
    pub fn integer(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.scalar_of(expr, "an integer", Type::is_integer).map(|value| self.index(&value))
    }

    /// A `Bool`.
    pub fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.scalar_of(expr, "a logical", Type::is_logical).map(|value| self.truth(&value))
    }

    pub fn constant_integer(&mut self, expr: &ast::Expr) -> Result<i128> {
        let value = self.gather(|this| this.integer(expr)).0?;
        value.as_int().ok_or_else(|| self.error(expr.span, "this must be a constant"))
    }

    /// Calls the procedure that defines an operator for these operands.
    pub(super) fn defined_operation(
        &mut self,
        operator: &str,
        operands: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        if let [left, right] = &operands[..]
            && let Some(result) = self.ieee_comparison(operator, [left, right], span)
        {
            return result;
        }
        let types = Vec::from_iter(operands.iter().map(|operand| operand.ty));
        let actuals =
            Vec::from_iter(operands.into_iter().map(|value| Actual { keyword: None, value, span }));
        match self.defined(&format!("operator({operator})"), &actuals)? {
            Some(callee) => self.call_function(callee, actuals, span),
            // NVIDIA's and Intel's compilers take these, and codes that were written for them rely on it.
            None if matches!(operator, "==" | "/=") && types.iter().all(|ty| ty.is_logical()) => {
                let standard = if operator == "==" { ".eqv." } else { ".neqv." };
                self.binary(standard, actuals[0].value.clone(), actuals[1].value.clone(), span)
            }
            None => Err(self.type_error(
                span,
                &format!("`{operator}` does not take {}", vec!["{}"; types.len()].join(" and ")),
                &types,
            )),
        }
    }
}
