//! All the symbols, types and scopes of one compilation, and the questions that both stages ask of them.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::constant::Constant;
use super::expr::{Expr, ExprKind, Owner, Route};
use super::stmt::Callee;
use super::symbol::*;
use super::types::*;
use crate::syntax::ast::{Attributes, Ident};

#[derive(Debug, Default)]
pub struct Program {
    pub symbols: Vec<Symbol>,
    pub scopes: Vec<Scope>,
    pub types: Vec<Derived>,
    pub overlays: Vec<Overlay>,
    /// Each comes after those that it uses.
    pub modules: Vec<ScopeId>,
}

macro_rules! tables { ($($table:ident $add:ident $id:ident $item:ty),*) => {$(
    impl Index<$id> for Program {
        type Output = $item;
        fn index(&self, id: $id) -> &$item {
            &self.$table[id.0 as usize]
        }
    }

    impl IndexMut<$id> for Program {
        fn index_mut(&mut self, id: $id) -> &mut $item {
            &mut self.$table[id.0 as usize]
        }
    }

    impl Program {
        pub fn $add(&mut self, item: $item) -> $id {
            self.$table.push(item);
            $id(self.$table.len() as u32 - 1)
        }
    }
)*}; }

tables!(
    symbols add_symbol SymbolId Symbol,
    scopes add_scope ScopeId Scope,
    types add_type DerivedId Derived,
    overlays add_overlay OverlayId Overlay
);

impl Program {
    /// A symbol that belongs to a scope, and that no name there stands for yet.
    pub fn declare(
        &mut self,
        scope: ScopeId,
        name: &Ident,
        attributes: Attributes,
        kind: SymbolKind,
    ) -> SymbolId {
        let symbol = self.add_symbol(Symbol { name: name.clone(), scope, attributes, kind });
        self[scope].symbols.push(symbol);
        symbol
    }

    /// A scope and those around it.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + Clone {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    pub fn is_within(&self, scope: ScopeId, outer: ScopeId) -> bool {
        self.outwards(scope).any(|it| it == outer)
    }

    /// The innermost program unit or procedure around a scope.
    pub fn unit_of(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope)
            .find(|&it| !matches!(self[it].kind, ScopeKind::Block | ScopeKind::Construct))
            .unwrap_or(scope)
    }

    /// The procedure that a scope is in.
    pub fn procedure_of(&self, scope: ScopeId) -> Option<&Rc<Procedure>> {
        self[self[self.unit_of(scope)].procedure?].as_procedure()
    }

    pub fn is_pure(&self, scope: ScopeId) -> bool {
        self.procedure_of(scope).is_some_and(|it| it.is(Attributes::PURE))
    }

    /// A type and those that it extends.
    pub fn ancestors(&self, id: DerivedId) -> impl Iterator<Item = DerivedId> + Clone {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// Whether `ty` is `ancestor` or extends it.
    pub fn is_extension(&self, ty: Type, ancestor: Type) -> bool {
        ancestor == Type::Unlimited
            || ty == ancestor
            || ty.derived().is_some_and(|id| {
                self.ancestors(id).any(|it| self.is_same_type(Type::Derived(it), ancestor))
            })
    }

    /// A type that is not a module's may be defined again in each procedure, with `sequence` or `bind(c)`.
    pub fn is_same_type(&self, left: Type, right: Type) -> bool {
        self.is_alike(left, right, &mut Vec::new())
    }

    /// The pairs that are being compared are `assumed` to be alike, as a type may point at itself.
    fn is_alike(&self, left: Type, right: Type, assumed: &mut Vec<[DerivedId; 2]>) -> bool {
        let (Type::Derived(first), Type::Derived(second), true) = (left, right, left != right)
        else {
            return left == right;
        };
        if assumed.contains(&[first, second]) {
            return true;
        }
        assumed.push([first, second]);
        let [first, second] = [&self[first], &self[second]];
        let field = |&(id, offset): &(SymbolId, u64)| {
            (&self[id].name, offset, self[id].as_object().map(|it| it.shape()))
        };
        let ty = |id: SymbolId| self[id].as_object().map_or(Type::Null, |it| it.ty);
        !first.is_extensible()
            && !second.is_extensible()
            && first.name == second.name
            && first.fields.iter().map(field).eq(second.fields.iter().map(field))
            && std::iter::zip(first.components(), second.components())
                .all(|(one, other)| self.is_alike(ty(one), ty(other), assumed))
    }

    pub fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Integer(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Complex(kind) => format!("complex({kind})"),
            Type::Logical(kind) => format!("logical({kind})"),
            Type::Character => "character".into(),
            Type::WideCharacter => "character(kind=4)".into(),
            Type::Derived(id) => format!("type({})", self[id].name.name),
            Type::Unlimited => "class(*)".into(),
            Type::Procedure(_) => "procedure".into(),
            Type::Boz => "BOZ literal".into(),
            Type::Null => "null()".into(),
        }
    }

    /// Whether it is the type of this name from a module that the language provides.
    pub fn is_standard_type(&self, ty: Type, name: &str) -> bool {
        ty.derived()
            .is_some_and(|id| *self[id].name.name == *name && self[self[id].scope].is_imported)
    }

    /// The size and the alignment of one element. Text counts as one character.
    pub fn measure(&self, ty: Type) -> (u64, u32) {
        match ty {
            Type::Derived(id) => (self[id].size, self[id].align),
            Type::Real(10) => (16, 16),
            Type::Complex(kind) => {
                let (size, align) = self.measure(Type::Real(kind));
                (2 * size, align)
            }
            Type::Procedure(_) | Type::Null => (8, 8),
            Type::Boz => (16, 16),
            _ => ty.kind().map_or((1, 1), |kind| (kind.into(), kind.into())),
        }
    }

    /// The size and the alignment of a variable or a component, if they are constants.
    pub fn storage(&self, id: SymbolId) -> Option<(u64, u32)> {
        let Some(object) = self[id].as_object() else { return Some((8, 8)) };
        if self[id].is_described() {
            return Some((
                hir::Descriptor::HEADER_BYTES
                    + hir::Descriptor::DIMENSION_BYTES * object.rank() as u64,
                8,
            ));
        }
        let (size, align) = self.measure(object.ty);
        let length = object.ty.is_text().then(|| object.fixed_length());
        Some((
            object
                .shape()
                .into_iter()
                .chain(length)
                .try_fold(size, |size, count| Some(size.saturating_mul(count? as u64)))?,
            align,
        ))
    }

    /// The fields that lead to a component, through the parents that hold it.
    pub fn component_path(&self, id: DerivedId, name: &str) -> Option<Vec<u32>> {
        self.ancestors(id).enumerate().find_map(|(depth, id)| {
            let position = self[id].components().position(|it| *self[it].name.name == *name)?;
            Some([vec![0; depth], vec![position as u32]].concat())
        })
    }

    /// The paths and symbols of all components, with a parent's in its place.
    pub fn flattened(&self, id: DerivedId) -> Vec<(Vec<u32>, SymbolId)> {
        let derived = &self[id];
        let inherited = derived
            .parent
            .into_iter()
            .flat_map(|parent| self.flattened(parent))
            .map(|(path, symbol)| ([vec![0], path].concat(), symbol));
        let own = (0..)
            .zip(derived.components())
            .skip(derived.parent.iter().len())
            .map(|(position, symbol)| (vec![position], symbol));
        inherited.chain(own).collect()
    }

    /// Whether `test` holds for a component at any depth. What pointers lead to is left out.
    pub fn any_component(&self, ty: Type, test: impl Fn(&Symbol) -> bool) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter(ty.derived()), FxHashSet::default());
        while let Some(id) = pending.pop() {
            for component in self[id].components().map(|it| &self[it]) {
                if test(component) {
                    return true;
                }
                let inner = component
                    .as_object()
                    .filter(|_| !component.has(Attributes::POINTER))
                    .and_then(|it| it.ty.derived());
                pending.extend(inner.filter(|&it| seen.insert(it)));
            }
        }
        false
    }

    pub fn owns_memory(&self, ty: Type) -> bool {
        ty.derived().is_some_and(|id| self[id].owns_memory)
    }

    pub fn needs_destruction(&self, ty: Type) -> bool {
        ty.derived().is_some_and(|id| self[id].owns_memory || self[id].is_finalized)
    }

    /// Whether a copy of a value of this type copies a data pointer.
    pub fn holds_pointers(&self, ty: Type) -> bool {
        let is_pointer = |it: &Symbol| {
            it.as_object().is_some_and(|object| {
                it.has(Attributes::POINTER) || self.is_standard_type(object.ty, "c_ptr")
            })
        };
        self.is_standard_type(ty, "c_ptr") || self.any_component(ty, is_pointer)
    }

    /// Whether the type has allocatable or pointer components.
    pub fn has_holders(&self, ty: Type) -> bool {
        self.owns_memory(ty) || self.holds_pointers(ty)
    }

    /// The first candidate whose dummy arguments all have this rank, or else one that is elemental.
    fn of_rank<T>(
        &self,
        candidates: impl Iterator<Item = (SymbolId, T)> + Clone,
        rank: usize,
    ) -> Option<(SymbolId, T)> {
        let has_rank = |it: &Rc<Procedure>| {
            it.dummies().iter().all(|&dummy| {
                self[dummy].has(Attributes::ANY_RANK)
                    || self[dummy].as_object().is_some_and(|it| it.rank() == rank)
            })
        };
        let mut elementals = candidates.clone().filter(|(it, _)| {
            self[*it].as_procedure().is_some_and(|it| it.is(Attributes::ELEMENTAL))
        });
        candidates
            .into_iter()
            .find(|(it, _)| self[*it].as_procedure().is_some_and(has_rank))
            .or_else(|| elementals.next())
    }

    /// The type's own final procedure for an object of this rank.
    pub fn final_procedure(&self, id: DerivedId, rank: usize) -> Option<SymbolId> {
        // The types of one template share its final procedures.
        let takes_it = |&&it: &&SymbolId| {
            let dummy =
                self[it].as_procedure().and_then(|it| self[*it.dummies().first()?].as_object());
            self[id].parameters.is_empty() || dummy.is_some_and(|it| it.ty == Type::Derived(id))
        };
        Some(self.of_rank(self[id].finals.iter().filter(takes_it).map(|&it| (it, ())), rank)?.0)
    }

    /// The binding that assigns one component of this type and rank to another.
    pub fn own_assignment(&self, id: DerivedId, rank: usize) -> Option<Callee> {
        let bindings = self[id]
            .generic("assignment(=)")?
            .iter()
            .map(|&position| (self[id].bindings[position].procedure, position));
        let takes = |&dummy: &SymbolId| {
            self[dummy].as_object().is_some_and(|it| self.is_extension(Type::Derived(id), it.ty))
        };
        let (procedure, position) = self.of_rank(
            bindings.filter(|(it, _)| {
                self[*it].as_procedure().is_some_and(|it| it.dummies().iter().all(takes))
            }),
            rank,
        )?;
        Some(Callee {
            procedure,
            route: Route::Binding(Owner::Argument(self[id].bindings[position].pass?), position),
        })
    }

    /// What a variable or a component holds before the program sets it.
    pub fn first_value(&self, id: SymbolId) -> Option<Constant> {
        let symbol = &self[id];
        if symbol.initial().is_some() || symbol.has(Attributes::ALLOCATABLE) {
            return symbol.initial().cloned().or(Some(Constant::Zero));
        }
        let object = symbol.as_object().filter(|_| !symbol.is_described())?;
        let default = self[object.ty.derived()?].default.clone()?;
        if object.rank() == 0 || default.is_zero() {
            return Some(default);
        }
        Some(Constant::List(
            vec![default; object.shape().into_iter().product::<Option<i64>>()? as usize].into(),
        ))
    }

    /// The variable or the component that an expression is the whole of.
    pub fn entity(&self, expr: &Expr) -> Option<SymbolId> {
        match &*expr.kind {
            ExprKind::Named(symbol) => Some(*symbol),
            ExprKind::Field(base, position) => {
                Some(self[base.ty.derived()?].fields[*position as usize].0)
            }
            _ => None,
        }
    }

    /// The attributes of the entity that an expression is the whole of. A function's result may be a pointer.
    pub fn attributes(&self, expr: &Expr) -> Attributes {
        match &*expr.kind {
            ExprKind::Call(call) => self[call.procedure]
                .as_procedure()
                .and_then(|it| it.result)
                .map_or(Attributes::empty(), |it| {
                    self[it].attributes & (Attributes::POINTER | Attributes::CONTIGUOUS)
                }),
            _ => self.entity(expr).map_or(Attributes::empty(), |it| self[it].attributes),
        }
    }

    pub fn has(&self, expr: &Expr, attributes: Attributes) -> bool {
        self.attributes(expr).intersects(attributes)
    }

    pub fn is_assumed_rank(&self, expr: &Expr) -> bool {
        self.has(expr, Attributes::ANY_RANK)
    }

    /// What the associate name that a designator begins with stands for.
    pub fn selector(&self, expr: &Expr) -> Option<&Expr> {
        self[expr.root()?].as_object()?.selector.as_ref()
    }

    /// Whether it designates a variable or a part of one.
    pub fn is_variable(&self, expr: &Expr) -> bool {
        if expr.parts().any(|part| self.has(part, Attributes::POINTER)) {
            return true;
        }
        match self.selector(expr) {
            Some(selector) => self.is_variable(selector) && !selector.has_vector_subscript(),
            None => expr.root().is_some_and(|it| self[it].is_variable()),
        }
    }
}
