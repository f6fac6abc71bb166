//! Reads the C expressions and names inside a directive.

use directives::{Phrase, openacc, openmp};
use hir::{Expr, VarId};
use preprocess::{Token, TokenKind};

use crate::ast::{self, Identifier, Pragma};
use crate::check::variables;
use crate::lower::Lowering;
use crate::operand::Value;
use crate::parse::Parser;
use crate::scope::Entity;
use crate::types::Type;
use crate::{Reported, Result, constants};

/// One directive's view of the program.
pub struct Operands<'o, 'a> {
    pub lowering: &'o mut Lowering<'a>,
    /// The tokens that the directive's phrases stand for.
    pub source: &'o [Token],
    pub body: Option<&'o ast::Stmt>,
}

impl Operands<'_, '_> {
    pub fn tokens(&self, phrase: Phrase) -> &[Token] {
        &self.source[phrase.range()]
    }

    pub fn error(&mut self, phrase: Phrase, message: impl Into<String>) -> Reported {
        self.lowering.unit.error(phrase.span(), message)
    }

    /// Parses all of `phrase` as one production.
    pub fn parse<T>(
        &mut self,
        phrase: Phrase,
        production: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<T> {
        if phrase.is_empty() {
            return Err(self.error(phrase, "something is missing before this"));
        }
        let (parsed, length) = self.lowering.parse(&self.source[phrase.range()], production)?;
        let rest = phrase.skip(length);
        if !rest.is_empty() {
            return Err(self.error(rest.take(1), format!("unexpected `{}`", rest.first())));
        }
        Ok(parsed)
    }

    pub fn syntax(&mut self, phrase: Phrase) -> Result<ast::Expr> {
        self.parse(phrase, |parser| parser.assignment())
    }

    pub fn value(&mut self, phrase: Phrase) -> Result<Value> {
        let syntax = self.syntax(phrase)?;
        self.lowering.value(&syntax)
    }

    pub fn integer_value(&mut self, phrase: Phrase) -> Result<Expr> {
        let value = self.value(phrase)?;
        if !value.ty.is_integer() {
            let message = "expected an integer, found {}";
            return Err(self.lowering.unit.type_error(phrase.span(), message, &[&value.ty]));
        }
        Ok(constants::folded(self.lowering.unit, value.expr).convert(hir::Type::I64))
    }

    pub fn identifier(&mut self, phrase: Phrase) -> Result<Identifier> {
        match *self.tokens(phrase) {
            [Token { kind: TokenKind::Identifier, name, span, .. }] => {
                Ok(Identifier { name, span })
            }
            _ => Err(self.error(phrase, "expected a name")),
        }
    }

    pub fn type_name(&mut self, phrase: Phrase) -> Result<Type> {
        let syntax = self.parse(phrase, |parser| parser.type_name())?;
        self.lowering.type_name(&syntax, &mut Vec::new())
    }

    /// Declares a variable in the current scope, with no storage yet.
    pub fn declare(&mut self, name: Identifier, ty: Type) -> VarId {
        let variable = variables::new_local(self.lowering.unit, name, &ty);
        self.lowering.scopes.bind(name, Entity::Local(variable, ty));
        variable
    }

    /// Runs `inside` in a new scope.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.lowering.scopes.push();
        let result = inside(self);
        self.lowering.scopes.pop();
        result
    }
}

pub enum Directive<'t> {
    OpenMp(openmp::Directive<'t>),
    OpenAcc(openacc::Directive<'t>),
}

/// Parses a directive, and runs `inside` on it.
pub fn with_directive<'a, T>(
    lowering: &mut Lowering<'a>,
    pragma: &Pragma,
    body: Option<&ast::Stmt>,
    inside: impl FnOnce(&mut Operands<'_, 'a>, &Directive) -> Result<T>,
) -> Result<T> {
    let tokens = pragma.neutral_tokens(lowering.unit.names);
    let phrase = Phrase::new(&tokens);
    let directive = match phrase.first() {
        "omp" => Directive::OpenMp(lowering.directive_context().parse_openmp(phrase.skip(1))?),
        _ => Directive::OpenAcc(lowering.directive_context().parse_openacc(phrase.skip(1))?),
    };
    inside(&mut Operands { lowering, source: &pragma.tokens, body }, &directive)
}
