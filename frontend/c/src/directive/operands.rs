//! Reads the C expressions and names inside a directive, for the `constructs` crate.

use constructs::{Context, Frontend, Message, Shape};
use directives::{ItemKind, Phrase, Range, Standard, Wanted};
use hir::{Block, Construct, Expr, Hir, Item, MapperId, Operator, Referent, VarId};

use crate::Result;
use crate::ast::{self, Identifier};
use crate::lower::{Entity, Lowering, Value};
use crate::parse::Parser;
use crate::types::{Qualifiers, Type};
use preprocess::{Token, TokenKind};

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
            return Err(self.lowering.type_error(phrase.span(), message, &[&value.ty]));
        }
        Ok(self.lowering.folded(value.expr).convert(hir::Type::I64))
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
}

impl Frontend for Operands<'_, '_> {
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
        self.lowering.function.as_ref().map(|function| function.id)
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
            Wanted::Effects => self.value(phrase)?.expr,
        })
    }

    fn constant(&mut self, phrase: Phrase) -> Result<i128> {
        let syntax = self.syntax(phrase)?;
        self.lowering.integer_constant(&syntax)
    }

    fn message(&mut self, phrase: Phrase) -> Result<Message> {
        let syntax = self.syntax(phrase)?;
        if let ast::ExprKind::String(text) = &syntax.kind {
            return Ok(Message::Known(text.to_string()));
        }
        let pointer = Type::void().qualified(Qualifiers::CONST).pointer();
        Ok(Message::Computed(self.lowering.converted(&syntax, &pointer)?.expr, Expr::i32(-1)))
    }

    fn items(&mut self, phrase: Phrase, wanted: ItemKind, before: &mut Block) -> Result<Vec<Item>> {
        Ok(vec![self.list_item(phrase, wanted, before)?])
    }

    fn referents(&mut self, phrase: Phrase) -> Result<Vec<Referent>> {
        let name = self.identifier(phrase)?;
        match self.lowering.scopes.lookup(name.name) {
            Some(&Entity::Local(variable, _)) => Ok(vec![Referent::Variable(variable)]),
            Some(&Entity::Global(global, _)) => Ok(vec![self.lowering.referent(global)]),
            Some(Entity::Invalid) => Err(self.lowering.diagnostics.aftermath(name.span)),
            Some(_) => Err(self.error(phrase, "expected a variable or a function")),
            None => Err(self.error(phrase, format!("`{}` is not declared", phrase.first()))),
        }
    }

    fn open_iterators(&mut self, phrase: Phrase) -> Result<Vec<Range<Hir>>> {
        let definitions = phrase.split(",").into_iter().map(|one| self.iterator(one));
        let definitions = definitions.collect::<Result<Vec<_>>>()?;
        self.lowering.scopes.push();
        let declare = |(name, ty, [begin, end, step]): (_, _, [Expr; 3])| Range {
            variable: self.declare(name, ty),
            begin,
            end,
            step,
        };
        Ok(definitions.into_iter().map(declare).collect())
    }

    fn open_copy(&mut self) -> Result<()> {
        let labels = self.lowering.labels_to_copy(self.body)?;
        self.lowering.scopes.push();
        for name in labels {
            self.lowering.scopes.labels.bind(name, self.lowering.module.new_label());
        }
        Ok(())
    }

    fn close_scope(&mut self) {
        self.lowering.scopes.pop();
    }

    fn operator(&mut self, name: Phrase, item: &Item, standard: Standard) -> Result<Operator> {
        self.reduction_operator(name, item, standard)
    }

    fn mapper(&mut self, name: Option<Phrase>, item: &Item) -> Result<Option<MapperId>> {
        self.find_mapper(name, item)
    }

    fn is_visible(&self, variable: VarId) -> bool {
        let Lowering { names, module, scopes, globals, .. } = &*self.lowering;
        match names.find(&module[variable].name).and_then(|name| scopes.lookup(name)) {
            Some(Entity::Local(found, _)) => *found == variable,
            Some(Entity::Global(global, _)) => {
                globals[*global].referent == Some(Referent::Variable(variable))
            }
            _ => false,
        }
    }

    fn body(&mut self, shape: Shape) -> Result<Block> {
        self.body.map_or(Ok(Vec::new()), |body| self.lowering.governed(body, shape))
    }

    fn complete(&mut self, leaves: &mut [Construct], body: &Block) -> Result<()> {
        match &mut leaves[0] {
            first @ Construct {
                leaf: directives::Leaf::Compute,
                standard: Standard::OpenMp,
                ..
            } => self.lowering.apply_local_mappers(first, body),
            _ => Ok(()),
        }
    }
}
