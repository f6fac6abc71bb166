//! Scopes, and the symbols that names stand for.

use std::rc::Rc;

use hir::{Block, VarId};
use indexmap::IndexMap;
use la_arena::Idx;
use rustc_hash::FxHashMap;

use super::storage::Layout;
use super::{DerivedId, Lowering, Type, Value};
use crate::ast::{Attributes, Expr, Facts, Ident, Name, TypeSpec, Unit, UnitKind};

pub type ScopeId = Idx<Scope>;
pub type SymbolId = Idx<Symbol>;

#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// `None` for a construct or a derived type.
    pub unit: Option<Rc<Unit>>,
    /// The syntax of a `block` construct. It is only compared.
    pub block: Option<*const crate::ast::Body>,
    /// The unit that declares the arguments: itself, or the interface of a separate procedure.
    pub head: Option<Rc<Unit>>,
    /// The procedure whose scope this is.
    pub symbol: Option<SymbolId>,
    pub names: IndexMap<Name, SymbolId>,
    /// A generic name may also be that of a type or of one of its own procedures.
    pub generics: IndexMap<Name, Vec<SymbolId>>,
    /// The modules that it uses.
    pub uses: Vec<ScopeId>,
    /// Read from a module file, so that another file defines what it declares.
    pub is_imported: bool,
    pub is_interface: bool,
    pub is_collected: bool,
    pub contained: Vec<ScopeId>,
    /// `PRIVATE` and `SAVE`, where a statement gives them to all.
    pub defaults: Attributes,
    pub is_public: FxHashMap<Name, bool>,
    /// Names that two modules gave different meanings.
    pub ambiguous: Vec<Name>,
    pub has_implicit_none: bool,
    pub implicit: FxHashMap<u8, TypeSpec>,
    pub commons: IndexMap<Name, Vec<SymbolId>>,
    pub equivalences: Vec<Vec<Expr>>,
    pub is_overlaid: bool,
    /// It calls a subroutine of the IEEE modules.
    pub owns_environment: bool,
    /// What gives its variables their storage.
    pub prologue: Block,
}

pub struct Symbol {
    pub name: Ident,
    pub scope: ScopeId,
    pub facts: Facts,
    pub kind: SymbolKind,
    pub(super) ty: Option<Type>,
    pub(super) layout: Option<Rc<Layout>>,
    pub(super) value: Option<Value>,
    pub variable: Option<VarId>,
    /// The parameters that bring a dummy argument, and its length if it is text.
    pub(super) parameters: [Option<VarId>; 2],
    /// The storage that it shares with others, and its offset there.
    pub(super) overlay: Option<(VarId, u64)>,
    /// Which of its type, layout and value are being worked out.
    pub(super) is_resolving: [bool; 3],
}

#[derive(Clone)]
pub enum SymbolKind {
    /// An object, a named constant, or a procedure that has no body and no interface body.
    Entity,
    Procedure(ScopeId),
    Derived(DerivedId),
    Namelist(Vec<Ident>),
    /// A statement function.
    Formula(Rc<(Vec<Ident>, Expr)>),
}

impl Scope {
    pub fn kind(&self) -> Option<UnitKind> {
        self.unit.as_ref().map(|unit| unit.kind)
    }

    pub fn is_module(&self) -> bool {
        matches!(self.kind(), Some(UnitKind::Module | UnitKind::Submodule))
    }
}

impl Symbol {
    pub fn has(&self, attributes: Attributes) -> bool {
        self.facts.attributes.intersects(attributes)
    }

    pub fn is_procedure(&self) -> bool {
        matches!(self.kind, SymbolKind::Procedure(_))
            || self.has(Attributes::EXTERNAL | Attributes::INTRINSIC)
    }
}

impl Lowering {
    /// A scope and those around it.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The innermost program unit or procedure around a scope.
    pub fn unit_scope(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope).find(|&scope| self.scopes[scope].unit.is_some()).unwrap_or(scope)
    }

    pub fn lookup(&self, name: &str) -> Option<SymbolId> {
        self.outwards(self.scope).find_map(|scope| self.scopes[scope].names.get(name).copied())
    }

    /// The specific procedures of a generic name.
    pub fn specifics(&self, name: &str) -> Vec<SymbolId> {
        let mut found = Vec::new();
        for scope in self.outwards(self.scope).map(|scope| &self.scopes[scope]) {
            found.extend(scope.generics.get(name).into_iter().flatten());
            let is_hiding = |&symbol: &SymbolId| {
                matches!(self.symbols[symbol].kind, SymbolKind::Entity | SymbolKind::Formula(_))
            };
            if scope.names.get(name).is_some_and(is_hiding) {
                break;
            }
        }
        found
    }

    /// The symbol that a name stands for, which is declared implicitly if there is none.
    pub fn entity(&mut self, name: &Ident) -> SymbolId {
        self.lookup(&name.name).unwrap_or_else(|| {
            self.new_symbol(self.unit_scope(self.scope), name, SymbolKind::Entity)
        })
    }

    pub(super) fn new_symbol(
        &mut self,
        scope: ScopeId,
        name: &Ident,
        kind: SymbolKind,
    ) -> SymbolId {
        let symbol = self.symbols.alloc(Symbol {
            name: name.clone(),
            scope,
            facts: Facts::default(),
            kind,
            ty: None,
            layout: None,
            value: None,
            variable: None,
            parameters: [None; 2],
            overlay: None,
            is_resolving: [false; 3],
        });
        self.scopes[scope].names.insert(name.name.clone(), symbol);
        symbol
    }

    pub fn in_scope<T>(&mut self, scope: ScopeId, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = inside(self);
        self.scope = outer;
        result
    }

    /// Runs `inside` as a part of a scope's prologue.
    pub(super) fn in_prologue<T>(
        &mut self,
        scope: ScopeId,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (result, block) = self.gather(|this| this.in_scope(scope, inside));
        self.scopes[scope].prologue.extend(block);
        result
    }

    pub fn inner_scope(&mut self) -> ScopeId {
        let is_imported = self.scopes[self.scope].is_imported;
        self.scopes.alloc(Scope { parent: Some(self.scope), is_imported, ..Scope::default() })
    }

    /// Runs `inside` in a new scope.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.inner_scope();
        self.in_scope(scope, inside)
    }

    /// Makes a name in the current scope stand for a value.
    pub fn bind(&mut self, name: &Ident, value: Value) {
        let id = self.scopes[self.scope].names.get(&name.name).copied();
        let id = id.unwrap_or_else(|| self.new_symbol(self.scope, name, SymbolKind::Entity));
        let symbol = &mut self.symbols[id];
        symbol.variable = value
            .as_object()
            .and_then(|object| object.whole.as_ref().unwrap_or(&object.first).as_variable());
        (symbol.ty, symbol.value) = (Some(value.ty), Some(value));
    }

    /// Whether [`Lowering::bind`] gave the symbol its meaning, as it does to an associate name.
    pub fn is_construct_entity(&self, id: SymbolId) -> bool {
        self.symbols[id].value.is_some() && self.symbols[id].layout.is_none()
    }

    /// The members of a namelist group, if the name is that of one.
    pub fn namelist(&mut self, name: &str) -> Option<crate::Result<Vec<(Name, Value)>>> {
        let Symbol { kind: SymbolKind::Namelist(members), scope, .. } =
            &self.symbols[self.lookup(name)?]
        else {
            return None;
        };
        let members = members.clone();
        Some(self.in_scope(*scope, |this| {
            members
                .iter()
                .map(|member| Ok((member.name.clone(), this.expr(&member.into())?)))
                .collect()
        }))
    }
}
