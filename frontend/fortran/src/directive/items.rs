//! List items, and the names in declarative directives.

use directives::{ItemKind, Phrase, Standard};
use hir::{Block, Expr, Item, Referent, Section, VarId};
use source::Span;

use super::operands::Operands;
use crate::Result;
use crate::ast::{self, Argument, Attributes, ExprKind, UnitKind};
use crate::lower::{Lowering, SymbolId, SymbolKind, Type, Value};

/// What the list items of a directive stand for, by their ids.
#[derive(Default)]
pub struct Listed(Vec<Value>);

impl Listed {
    pub fn get(&self, item: &Item) -> Option<&Value> {
        self.0.get(item.id?)
    }

    fn add(&mut self, item: Item, value: Value) -> Item {
        self.0.push(value);
        Item { id: Some(self.0.len() - 1), ..item }
    }
}

fn is_range(argument: &Argument) -> bool {
    matches!(argument.value.kind, ExprKind::Range(_))
}

impl Operands<'_> {
    /// The storage and the members of `/name/`, if the phrase has that form.
    fn common_block(&mut self, phrase: Phrase) -> Option<Result<(VarId, Vec<SymbolId>)>> {
        let text = self.words.text(phrase);
        let name = text.strip_prefix('/')?.strip_suffix('/')?;
        let found = self.lowering.common_block(name);
        Some(found.unwrap_or_else(|| Err(self.error(phrase, "no common block has this name"))))
    }

    pub fn list_items(
        &mut self,
        phrase: Phrase,
        wanted: ItemKind,
        before: &mut Block,
    ) -> Result<Vec<Item>> {
        let span = phrase.span();
        if let Some(block) = self.common_block(phrase) {
            let member = |member: SymbolId| {
                let value = self.lowering.symbol_value(member)?;
                let name = self.lowering.symbols[member].name.name.to_string();
                let item = self.lowering.item(&value, Vec::new(), name, span)?;
                Ok(self.listed.add(item, value))
            };
            return block?.1.into_iter().map(member).collect();
        }
        let (syntax, text) = (self.syntax(phrase)?, self.words.text(phrase));
        let takes_parts =
            matches!(wanted, ItemKind::Reduced | ItemKind::Locator | ItemKind::Strided);
        if !takes_parts && syntax.as_name().is_none() && self.words.standard == Standard::OpenMp {
            return Err(self.error(phrase, "this clause takes only whole variables"));
        }
        let (read, evaluation) = self.lowering.gather(|this| this.designated(&syntax, wanted));
        let (value, sections) = read?;
        if self.is_repeated && !evaluation.is_empty() {
            return Err(self.lowering.unsupported(span, "a computed subscript in this position"));
        }
        before.extend(evaluation);
        // Every thread and device has the named constants already.
        if value.as_constant().is_some() && syntax.base().is_some() {
            let is_of_traits = wanted == ItemKind::Variable && matches!(value.ty, Type::Derived(_));
            let stored = is_of_traits.then(|| self.lowering.in_memory(value)).transpose()?;
            let first = stored.as_ref().and_then(Value::as_object).map(|object| &object.first);
            let variable = first.and_then(constructs::base_variable);
            let item = |variable| constructs::whole_item(&self.lowering.module, variable, span);
            return Ok(variable.map(item).into_iter().collect());
        }
        let item = self.lowering.item(&value, sections, text, span)?;
        Ok(vec![self.listed.add(item, value)])
    }

    /// A named constant stands for nothing.
    pub fn referent(&mut self, phrase: Phrase) -> Result<Option<Referent>> {
        if let Some(block) = self.common_block(phrase) {
            return Ok(Some(Referent::Variable(block?.0)));
        }
        let (name, directive) = (self.identifier(phrase)?, self.words.name());
        let this = &mut *self.lowering;
        let is_known = this.lookup(&name.name).is_some();
        let id = this.entity(&name);
        let symbol = &this.symbols[id];
        let owner = this.scopes[symbol.scope].symbol;
        let procedure = match owner {
            Some(owner) if this.symbols[owner].name.name == name.name => Some(owner),
            _ if symbol.is_procedure() => Some(id),
            _ if directive == "routine" || directive == "declare variant" => Some(id),
            _ => (!is_known && directive == "declare target").then_some(id),
        };
        if let Some(procedure) = procedure {
            if matches!(this.symbols[procedure].kind, SymbolKind::Entity) {
                this.symbols[procedure].facts.attributes |= Attributes::EXTERNAL;
            }
            return this.function_of(procedure).map(|function| Some(Referent::Function(function)));
        }
        if symbol.has(Attributes::PARAMETER) {
            return Ok(None);
        }
        // A main program's variables are saved, though they lie on the stack if nothing can tell.
        if this.scopes[symbol.scope].kind() == Some(UnitKind::Program) && directive != "allocate" {
            this.symbols[id].facts.attributes |= Attributes::SAVE;
        }
        let variable = this.symbol_variable(id)?;
        Ok(Some(Referent::Variable(this.static_storage(variable).unwrap_or(variable))))
    }

    pub fn procedure(&mut self, phrase: Phrase) -> Result<hir::FunctionId> {
        match self.referent(phrase)? {
            Some(Referent::Function(function)) => Ok(function),
            _ => Err(self.error(phrase, "expected a procedure")),
        }
    }
}

impl Lowering {
    /// The symbol that stands for a variable here, under the variable's own name.
    pub(super) fn symbol_of(&self, variable: VarId) -> Option<SymbolId> {
        let symbol = self.lookup(&self.module[variable].name)?;
        (self.symbols[symbol].variable == Some(variable)).then_some(symbol)
    }

    /// An object, and the sections of it that the last subscripts give.
    fn designated(
        &mut self,
        syntax: &ast::Expr,
        wanted: ItemKind,
    ) -> Result<(Value, Vec<Section>)> {
        let (base, subscripts) = match &syntax.kind {
            ExprKind::Apply(base, subscripts) if subscripts.iter().any(is_range) => {
                (&**base, subscripts)
            }
            _ => return Ok((self.expr(syntax)?, Vec::new())),
        };
        let array = self.expr(base)?;
        if array.rank() == 0 && array.ty == Type::Character {
            return Err(self.unsupported(syntax.span, "a substring in a directive"));
        } else if array.rank() != subscripts.len() {
            let message = format!("this needs {} subscripts", array.rank());
            return Err(self.error(syntax.span, message));
        }
        let mut sections = Vec::new();
        for (dimension, subscript) in subscripts.iter().enumerate().rev() {
            let section = self.section_of(&array, dimension, &subscript.value)?;
            if section.stride.is_some() && wanted != ItemKind::Strided {
                let message = "only an update can take a section with a stride";
                return Err(self.error(subscript.value.span, message));
            }
            sections.push(section);
        }
        Ok((array, sections))
    }

    fn section_of(
        &mut self,
        array: &Value,
        dimension: usize,
        subscript: &ast::Expr,
    ) -> Result<Section> {
        let (origin, extent) = (array.lower(dimension), array.shape[dimension].clone());
        let ExprKind::Range(parts) = &subscript.kind else {
            let index = self.contained(|this| this.integer(subscript))?;
            return Ok(Section { lower: index - origin, length: Expr::i64(1), stride: None });
        };
        if parts[1].is_none() && extent.as_int() == Some(-1) {
            return Err(self.error(subscript.span, "an array of assumed size needs an upper bound"));
        }
        let [first, last, stride] = [0, 1, 2].map(|position| {
            parts[position].as_ref().map(|part| self.contained(|this| this.integer(part)))
        });
        let (first, last, stride) = (first.transpose()?, last.transpose()?, stride.transpose()?);
        let stride = stride.filter(|stride| stride.as_int() != Some(1));
        if stride.as_ref().is_some_and(|stride| stride.as_int() == Some(0)) {
            return Err(self.error(subscript.span, "a stride cannot be zero"));
        } else if first.is_none() && last.is_none() && stride.is_none() {
            return Ok(Section { lower: Expr::i64(0), length: extent, stride });
        }
        let lower = first.map_or(Expr::i64(0), |first| first - origin.clone());
        let last = last.map_or(extent.clone() - 1, |last| last - origin);
        // Old codes declare an argument of any size with the extent 1.
        if let (Some(lower), Some(last), Some(extent @ 2..), None) =
            (lower.as_int(), last.as_int(), extent.as_int(), &stride)
            && lower <= last
            && (lower < 0 || last >= extent)
        {
            let message = format!("the array has only {extent} elements in this dimension");
            self.diagnostics.warning(subscript.span, message);
        }
        let length = match stride.clone() {
            Some(stride) => (last - lower.clone() + stride.clone()) / stride,
            None => last - lower.clone() + 1,
        };
        Ok(Section { lower, length: length.max(Expr::i64(0)), stride })
    }

    pub(super) fn item(
        &mut self,
        value: &Value,
        sections: Vec<Section>,
        text: String,
        span: Span,
    ) -> Result<Item> {
        let Some(object) = value.as_object().filter(|object| object.is_variable) else {
            return Err(self.error(span, "expected a variable"));
        };
        let is_unsized_text = value.ty == Type::Character && object.first.ty == hir::Type::U8;
        match &object.whole {
            Some(whole) => Ok(Item { place: whole.clone(), sections, text, span, id: None }),
            None if value.rank() > 0 => {
                Err(self.unsupported(span, "a part of each element of an array, in a directive"))
            }
            None if is_unsized_text => {
                Err(self.unsupported(span, "an element of text of deferred length, in a directive"))
            }
            None => Ok(Item { place: object.first.clone(), sections, text, span, id: None }),
        }
    }
}
