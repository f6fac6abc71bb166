//! Reads the Fortran expressions and names inside a directive, for the `constructs` crate.

use constructs::{Context, Frontend, Message, Shape};
use directives::{ItemKind, Phrase, Range, Standard, Wanted};
use hir::{Block, Construct, Expr, Hir, Item, MapperId, Operator, Referent, VarId};
use source::Span;

use super::extent::each_statement;
use super::items::Listed;
use super::words::Words;
use crate::ast::{self, Ident};
use crate::lower::{Lowering, Type, Value};
use crate::parse::Parser;
use crate::{Reported, Result};

/// One directive's view of the program.
pub struct Operands<'o> {
    pub lowering: &'o mut Lowering,
    pub words: &'o Words<'o>,
    pub body: &'o [ast::Stmt],
    function: Option<hir::FunctionId>,
    pub listed: Listed,
    /// Its loop runs in order, so `exit` may end it.
    pub is_in_order: bool,
    /// Its items are evaluated many times, or elsewhere, so nothing can run before them.
    pub is_repeated: bool,
}

impl<'o> Operands<'o> {
    pub fn new(
        lowering: &'o mut Lowering,
        words: &'o Words<'o>,
        body: &'o [ast::Stmt],
    ) -> Operands<'o> {
        let listed = Listed::default();
        let procedure = lowering.scopes[lowering.unit_scope(lowering.scope)].symbol;
        let function = procedure.and_then(|procedure| lowering.function_of(procedure).ok());
        Operands { lowering, words, body, function, listed, is_in_order: false, is_repeated: false }
    }

    pub fn error(&mut self, phrase: Phrase, message: impl Into<String>) -> Reported {
        self.lowering.error(phrase.span(), message)
    }

    /// Parses all of `phrase` as one production.
    pub fn parse<T>(
        &mut self,
        phrase: Phrase,
        production: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<T> {
        match self.words.origin(phrase) {
            Some((line, range)) => self.lowering.parse_in(line, range, production),
            None => Err(self.error(phrase, "something is missing before this")),
        }
    }

    pub fn syntax(&mut self, phrase: Phrase) -> Result<ast::Expr> {
        self.parse(phrase, |parser| parser.expression())
    }

    pub fn identifier(&mut self, phrase: Phrase) -> Result<Ident> {
        match phrase.word() {
            Some(_) => Ok(Ident { name: self.words.text(phrase).into(), span: phrase.span() }),
            None => Err(self.error(phrase, "expected a name")),
        }
    }

    /// `real(8)`, `type(name)` or `name`.
    pub fn type_name(&mut self, phrase: Phrase) -> Result<Type> {
        let spec = self.parse(phrase, |parser| parser.bare_type())?;
        self.lowering.resolve_type(&spec)
    }

    /// `[type ::] name`.
    pub fn typed_name(&mut self, phrase: Phrase) -> Result<(Option<Type>, Ident)> {
        match phrase.split_once(":").filter(|(_, rest)| rest.first() == ":") {
            Some((ty, rest)) => Ok((Some(self.type_name(ty)?), self.identifier(rest.skip(1))?)),
            None => Ok((None, self.identifier(phrase)?)),
        }
    }

    /// Makes a name in the current scope stand for a scalar variable that has no storage yet.
    pub fn declare(&mut self, name: &Ident, ty: Type) -> VarId {
        let variable = self.lowering.named_variable(name, self.lowering.lowered(ty, None));
        self.lowering.name_variable(name, ty, variable);
        variable
    }

    /// Runs `inside` in a new scope.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.lowering.scope = self.lowering.inner_scope();
        let result = inside(self);
        self.close_scope();
        result
    }

    /// `[type ::] name = begin : end [: step]`, where the end is included.
    fn iterator(&mut self, phrase: Phrase) -> Result<(Ident, Type, [Expr; 3])> {
        let parts = phrase.split_once("=").map(|(declared, range)| (declared, range.split(":")));
        let Some((declared, range)) = parts.filter(|(_, range)| matches!(range.len(), 2 | 3))
        else {
            return Err(self.error(phrase, "expected `name = begin : end`"));
        };
        let (ty, name) = self.typed_name(declared)?;
        let ty = ty.unwrap_or(self.lowering.default_integer());
        let mut bounds = [0, 0, 1].map(Expr::i64);
        for (bound, phrase) in bounds.iter_mut().zip(range) {
            *bound = self.expression(phrase, Wanted::Integer)?;
        }
        let [begin, last, step] = bounds;
        if !ty.is_integer() || step.as_int() == Some(0) {
            return Err(self.error(phrase, "an iterator is an integer, and its step is not 0"));
        }
        let onwards = step.clone().less_than(Expr::i64(0)).select(Expr::i64(-1), Expr::i64(1));
        Ok((name, ty, [begin, last + onwards, step]))
    }
}

impl Lowering {
    /// Makes a name in the current scope stand for a scalar variable.
    pub(super) fn name_variable(&mut self, name: &Ident, ty: Type, variable: VarId) {
        let value = Value::at(ty, self.module.place(variable));
        self.bind(name, value.with(|object| object.is_variable = true));
    }
}

impl Frontend for Operands<'_> {
    fn context(&mut self) -> Context<'_> {
        self.lowering.directive_context()
    }

    fn module(&self) -> &hir::Module {
        &self.lowering.module
    }

    fn state(&self) -> &constructs::State {
        &self.lowering.directives.shared
    }

    fn function(&self) -> Option<hir::FunctionId> {
        self.function
    }

    fn is_in_function(&self) -> bool {
        let unit = &self.lowering.scopes[self.lowering.unit_scope(self.lowering.scope)];
        !unit.is_module() && unit.kind() != Some(ast::UnitKind::BlockData)
    }

    fn expression(&mut self, phrase: Phrase, wanted: Wanted) -> Result<Expr> {
        let syntax = self.syntax(phrase)?;
        self.lowering.contained(|this| match wanted {
            Wanted::Condition => this.condition(&syntax),
            Wanted::Integer => this.integer(&syntax),
            Wanted::Allocator => Ok(this.integer(&syntax)?.convert(hir::Type::U64)),
            Wanted::Effects => match this.expr(&syntax)? {
                value if value.rank() > 0 => Ok(Expr::i32(0)),
                value => Ok(this.scalar(&value)),
            },
        })
    }

    fn constant(&mut self, phrase: Phrase) -> Result<i128> {
        let syntax = self.syntax(phrase)?;
        let value = self.lowering.gather(|this| this.expr(&syntax)).0?;
        value.as_int().ok_or_else(|| self.error(phrase, "this must be a constant"))
    }

    fn message(&mut self, phrase: Phrase) -> Result<Message> {
        let syntax = self.syntax(phrase)?;
        let value = self.lowering.expr(&syntax)?;
        if value.ty != Type::Character || value.rank() > 0 {
            return Err(self.error(phrase, "a message must be scalar text"));
        }
        Ok(match value.as_text() {
            Some(text) => Message::Known(String::from_utf8_lossy(text).into_owned()),
            None => Message::Computed(
                self.lowering.address(&value)?,
                value.text_length().convert(hir::Type::I32),
            ),
        })
    }

    fn items(&mut self, phrase: Phrase, wanted: ItemKind, before: &mut Block) -> Result<Vec<Item>> {
        self.list_items(phrase, wanted, before)
    }

    fn referents(&mut self, phrase: Phrase) -> Result<Vec<Referent>> {
        self.referent(phrase).map(Vec::from_iter)
    }

    fn open_iterators(&mut self, phrase: Phrase) -> Result<Vec<Range<Hir>>> {
        let definitions = phrase.split(",").into_iter().map(|one| self.iterator(one));
        let definitions = definitions.collect::<Result<Vec<_>>>()?;
        (self.lowering.scope, self.is_repeated) = (self.lowering.inner_scope(), true);
        let declare = |(name, ty, [begin, end, step]): (_, _, [Expr; 3])| Range {
            variable: self.declare(&name, ty),
            begin,
            end,
            step,
        };
        Ok(definitions.into_iter().map(declare).collect())
    }

    fn open_copy(&mut self) -> Result<()> {
        each_statement(self.body, &mut |stmt| {
            stmt.label.into_iter().for_each(|label| self.lowering.forget_label(label))
        });
        self.lowering.scope = self.lowering.inner_scope();
        Ok(())
    }

    fn close_scope(&mut self) {
        let scope = &mut self.lowering.scope;
        *scope = self.lowering.scopes[*scope].parent.unwrap_or(*scope);
        self.is_repeated = false;
    }

    fn operator(&mut self, name: Phrase, item: &Item, standard: Standard) -> Result<Operator> {
        let ty =
            self.listed.get(item).map(|value| value.ty).ok_or_else(|| self.lowering.aftermath())?;
        self.lowering.reduction_operator(&self.words.text(name), ty, item, standard)
    }

    fn mapper(&mut self, name: Option<Phrase>, item: &Item) -> Result<Option<MapperId>> {
        let name = name.map(|name| self.identifier(name)).transpose()?;
        self.lowering.find_mapper(name, item)
    }

    fn static_storage(&self, variable: VarId) -> Option<VarId> {
        let own = self.lowering.module[variable].global.as_ref().map(|_| variable);
        own.or(self.lowering.static_storage(variable))
    }

    fn is_visible(&self, variable: VarId) -> bool {
        let is_of_module = |global: &hir::Global| !global.is_local;
        let declared = &self.lowering.module[variable];
        self.lowering.symbol_of(variable).is_some()
            || declared.span != Span::NONE && declared.global.as_ref().is_some_and(is_of_module)
    }

    fn body(&mut self, shape: Shape) -> Result<Block> {
        self.governed(shape)
    }

    fn complete(&mut self, leaves: &mut [Construct], body: &Block) -> Result<()> {
        self.imply_clauses(leaves, body)
    }
}
