//! Reads the C expressions and names inside a directive, for the `directives` crate.

use abi::registration::Requirements;
use directives::{ItemKind, Language, Phrase, Range, Wanted};
use hir::{Block, Expr, Hir, Item, MapperId, Operator, VarId};
use source::Diagnostics;

use super::Directive;
use crate::Result;
use crate::ast::{self, Identifier};
use crate::lower::{Entity, Lowering, Value, is_pure};
use crate::parse::Parser;
use crate::preprocess::{Token, TokenKind};
use crate::types::Type;

/// The tokens of one pragma.
#[derive(Clone, Copy)]
pub struct Source<'t>(pub &'t [Token]);

/// Reads the operands of one directive.
pub struct Operands<'o, 'a> {
    pub lowering: &'o mut Lowering<'a>,
    pub source: Source<'o>,
    /// What must run before the directive.
    pub before: Block,
    /// The variables that `before` sets for the clauses to read.
    pub results: Vec<VarId>,
    /// The words of the clauses that make variables private.
    privatized: Option<Vec<&'o str>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn operands<'o>(&'o mut self, directive: &'o Directive<'o>) -> Operands<'o, 'a> {
        let is_on_device = self.is_in_target() && !directive.has("default");
        let clauses = ["private", "firstprivate", "lastprivate", "linear", "reduction"];
        let lists = clauses.into_iter().flat_map(|name| directive.all(name));
        let words = lists.flat_map(|clause| clause.argument.tokens()).map(|token| token.text);
        Operands {
            lowering: self,
            source: directive.source,
            before: Vec::new(),
            results: Vec::new(),
            privatized: is_on_device.then(|| words.collect()),
        }
    }

    pub(super) fn is_in_target(&self) -> bool {
        self.directives.around.iter().any(|outer| outer.name == directives::openmp::Name::Target)
    }
}

impl Operands<'_, '_> {
    pub fn tokens(&self, phrase: Phrase) -> &[Token] {
        &self.source.0[phrase.range()]
    }

    pub fn error(&mut self, phrase: Phrase, message: impl Into<String>) -> crate::Reported {
        self.lowering.error(phrase.span(), message)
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
        let (parsed, length) = self.lowering.parse(&self.source.0[phrase.range()], production)?;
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
            return Err(self.lowering.type_error(phrase.span(), message, &[&value.ty]));
        }
        Ok(self.lowering.folded(value.expr).convert(hir::Type::I64))
    }

    /// The condition of a clause whose argument is optional.
    pub fn is_on(&mut self, argument: Phrase) -> Result<bool> {
        Ok(argument.is_empty() || self.constant(argument)? != 0)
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
        self.lowering.type_name(&syntax, &mut self.before)
    }

    /// Declares a variable in the current scope, with no storage yet.
    pub fn declare(&mut self, name: Identifier, ty: Type) -> VarId {
        let variable = self.lowering.new_local(name, &ty);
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

    /// `[type] name = begin : end [: step]`.
    fn iterator(&mut self, phrase: Phrase) -> Result<(Identifier, Type, [Expr; 3])> {
        let parts = phrase.split_once("=").map(|(declared, range)| (declared, range.split(":")));
        let Some((declared, range)) = parts.filter(|(_, range)| matches!(range.len(), 2 | 3))
        else {
            return Err(self.error(phrase, "expected `name = begin : end`"));
        };
        let type_length = declared.len().saturating_sub(1);
        let name = self.identifier(declared.skip(type_length))?;
        let ty = if type_length == 0 {
            Type::int()
        } else {
            self.type_name(declared.take(type_length))?
        };
        if !ty.is_integer() {
            return Err(self
                .lowering
                .unsupported(declared.span(), "an iterator that is no integer"));
        }
        let mut bounds = [0, 0, 1].map(Expr::i64);
        for (bound, phrase) in bounds.iter_mut().zip(range) {
            *bound = self.integer_value(phrase)?;
        }
        if bounds[2].as_int() == Some(0) {
            return Err(self.error(phrase, "an iterator's step cannot be 0"));
        }
        Ok((name, ty, bounds))
    }

    /// In a compute region, a statement between two constructs would keep them from being merged.
    /// An expression can stay in its clause there if it means the same inside as outside.
    fn may_stay(&self, expr: &Expr) -> bool {
        let module = &self.lowering.module;
        self.privatized.as_ref().is_some_and(|privatized| {
            let mut used = hir::uses::free_variables_of(module, expr).into_keys();
            is_pure(expr) && used.all(|variable| !privatized.contains(&&*module[variable].name))
        })
    }
}

impl Language for Operands<'_, '_> {
    type Operands = Hir;

    fn diagnostics(&mut self) -> &mut Diagnostics {
        self.lowering.diagnostics
    }

    fn expression(&mut self, phrase: Phrase, wanted: Wanted) -> Result<Expr> {
        Ok(match wanted {
            Wanted::Condition => {
                let syntax = self.syntax(phrase)?;
                let condition = self.lowering.condition(&syntax)?;
                self.lowering.folded(condition)
            }
            Wanted::Integer => self.integer_value(phrase)?,
            Wanted::Allocator => self.integer_value(phrase)?.convert(hir::Type::U64),
        })
    }

    fn constant(&mut self, phrase: Phrase) -> Result<i128> {
        let syntax = self.syntax(phrase)?;
        self.lowering.integer_constant(&syntax)
    }

    fn integer(&self, value: i64) -> Expr {
        Expr::i64(value)
    }

    fn value_of(&self, expr: &Expr) -> Option<i128> {
        expr.as_int()
    }

    fn evaluate_first(&mut self, expr: &mut Expr) {
        if expr.as_int().is_none() && !self.may_stay(expr) {
            *expr = self.lowering.module.keep(&mut self.before, expr.clone());
            self.results.extend(expr.as_variable());
        }
    }

    fn item(&mut self, phrase: Phrase, wanted: ItemKind) -> Result<Item> {
        self.list_item(phrase, wanted)
    }

    fn base(&self, item: &Item) -> Option<(VarId, bool)> {
        let is_whole = item.sections.is_empty() && item.place.as_variable().is_some();
        Some((super::items::base_variable(&item.place)?, is_whole))
    }

    fn with_iterators<T>(
        &mut self,
        phrase: Phrase,
        inside: impl FnOnce(&mut Self, Vec<Range<Hir>>) -> Result<T>,
    ) -> Result<T> {
        let definitions = phrase.split(",").into_iter().map(|one| self.iterator(one));
        let definitions = definitions.collect::<Result<Vec<_>>>()?;
        self.scoped(|this| {
            let declare = |(name, ty, [begin, end, step]): (_, _, [Expr; 3])| Range {
                variable: this.declare(name, ty),
                begin,
                end,
                step,
            };
            let iterators = definitions.into_iter().map(declare).collect();
            inside(this, iterators)
        })
    }

    fn operator(&mut self, name: Phrase, item: &Item) -> Result<Operator> {
        self.reduction_operator(name, item)
    }

    fn mapper(&mut self, name: Option<Phrase>, item: &Item) -> Result<Option<MapperId>> {
        self.find_mapper(name, item)
    }

    fn shares_memory(&self) -> bool {
        self.lowering.module.requirements.contains(Requirements::UNIFIED_SHARED_MEMORY)
    }

    fn sink(&mut self, phrase: Phrase) -> Result<Vec<i64>> {
        self.sink_offsets(phrase)
    }
}
