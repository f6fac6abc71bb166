//! What names stand for: symbols, derived types, and the scopes that hold them.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::constant::{Constant, Location};
use super::expr::{Expr, Shape};
use super::types::{DerivedId, Kinds, OverlayId, ScopeId, SymbolId, Type};
use crate::syntax::ast::{Attributes, Ident, Name};
use crate::syntax::line::Line;

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Ident,
    pub scope: ScopeId,
    pub attributes: Attributes,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// Its declarations are not worked out yet. None that a program needs is left so.
    Pending,
    /// A variable, a named constant or a data component.
    Object(Rc<Object>),
    /// A dummy procedure and a procedure pointer too.
    Procedure(Rc<Procedure>),
    Intrinsic,
    Derived(DerivedId),
    Namelist(Vec<SymbolId>),
    Formula(Rc<Formula>),
}

#[derive(Clone, Debug)]
pub struct Object {
    pub ty: Type,
    pub is_polymorphic: bool,
    pub length: Length,
    pub bounds: Bounds,
    /// A named constant's value, or that with which a variable or a component starts.
    pub initial: Option<Constant>,
    /// The linker's name, from `bind(c)`.
    pub label: Option<Name>,
    /// The storage that it shares with others, and its offset there.
    pub overlay: Option<(OverlayId, u64)>,
    /// What an associate name stands for.
    pub selector: Option<Expr>,
    /// The variable that holds its address, if it is a pointee.
    pub cray_pointer: Option<SymbolId>,
    /// Why it cannot be used, if gfortran compiled it.
    pub obstacle: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Length {
    NotText,
    Explicit(Expr),
    Assumed,
    Deferred,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bounds {
    /// Lower and upper ones, and none for a scalar. An assumed size has no last upper bound.
    Explicit(Vec<(Expr, Option<Expr>)>),
    /// The lower bounds of an assumed shape.
    Assumed(Vec<Expr>),
    /// The rank of an array whose descriptor has all its bounds.
    Deferred(usize),
}

#[derive(Clone, Debug)]
pub struct Procedure {
    pub origin: Origin,
    /// `None` for an implicit interface. Alternate returns are left out.
    pub dummies: Option<Vec<SymbolId>>,
    pub result: Option<SymbolId>,
    pub alternate_returns: usize,
    /// With an implicit interface, it is not known to be either until it is called.
    pub is_subroutine: bool,
    /// `PURE`, `ELEMENTAL`, `BIND` and their kin. What is elemental and not impure has `PURE`.
    pub prefixes: Attributes,
    /// That of its body, or else of its interface body.
    pub scope: Option<ScopeId>,
    pub label: Option<Name>,
    /// The dummy argument that a component passes its object as.
    pub pass: Option<usize>,
    /// Where a pointer starts out.
    pub initial: Option<Constant>,
    /// Of a pure procedure whose statements are known.
    pub reach: Option<Reach>,
    /// The variable that holds its address, if it is a pointee.
    pub cray_pointer: Option<SymbolId>,
    /// Why it cannot be used, if gfortran compiled it.
    pub obstacle: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    External,
    Module,
    Internal,
    /// A dummy argument, a pointer or a component.
    Held,
    Abstract,
}

/// What a procedure, with all that it calls, may read other than through its arguments.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub variables: IndexSet<SymbolId>,
    pub has_commons: bool,
    /// It names something that a pointer may lead to, or that may lead to a target.
    pub has_aliases: bool,
    /// It calls a procedure whose statements are elsewhere.
    pub is_open: bool,
}

/// A statement function.
#[derive(Debug)]
pub struct Formula {
    pub dummies: Vec<SymbolId>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Derived {
    pub name: Ident,
    pub scope: ScopeId,
    pub attributes: Attributes,
    pub parent: Option<DerivedId>,
    /// The components and their offsets. An extension's first is its parent.
    pub fields: Vec<(SymbolId, u64)>,
    pub size: u64,
    pub align: u32,
    /// Its parent's come first, in the same order.
    pub bindings: Vec<Binding>,
    /// Each with its access, and the positions of its bindings.
    pub generics: Vec<(Name, Attributes, Vec<usize>)>,
    pub finals: Vec<SymbolId>,
    /// Its default value, if any component has one or is allocatable.
    pub default: Option<Constant>,
    /// Whether some component, at any depth, is allocatable; is finalised; is assigned by a procedure.
    pub owns_memory: bool,
    pub is_finalized: bool,
    pub has_assigning_component: bool,
    /// Set if it has parameters. It then has no components, and no object has this type.
    pub template: Option<Rc<Template>>,
    /// The values with which it was made from a template.
    pub parameters: Vec<(Name, Expr)>,
    /// The symbol of its table, if gfortran compiled it.
    pub foreign_table: Option<Name>,
    /// Why it cannot be used, if gfortran compiled it.
    pub obstacle: Option<Name>,
}

/// A parameterised type, from which each list of values makes a type of its own.
#[derive(Debug)]
pub struct Template {
    /// Its parent's come first.
    pub parameters: Vec<Name>,
    /// Its definition. Fixed form has removed the blanks if it `is_packed`.
    pub lines: Vec<Rc<[u8]>>,
    pub is_packed: bool,
    /// What the words of those lines mean around it.
    pub names: Vec<(Name, Export)>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub name: Name,
    /// The procedure, or the interface of a deferred binding.
    pub procedure: SymbolId,
    pub attributes: Attributes,
    /// The dummy argument that takes the object.
    pub pass: Option<usize>,
    /// Where it is declared, for its access.
    pub scope: ScopeId,
}

/// A common block, or the storage of variables that are equivalenced.
#[derive(Clone, Debug)]
pub struct Overlay {
    pub scope: ScopeId,
    /// The blank block has an empty name.
    pub common: Option<Name>,
    pub label: Option<Name>,
    pub size: u64,
    /// By their offsets, apart from those that only an equivalence adds to a common block.
    pub members: Vec<SymbolId>,
}

/// What a `data` statement stores in so many elements, the first of which is at a location.
#[derive(Clone, Debug)]
pub struct Initial {
    pub at: Location,
    pub count: i64,
    pub stride: i64,
    pub value: Constant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScopeKind {
    /// Around the program units.
    #[default]
    Global,
    Program,
    Module,
    Submodule,
    BlockData,
    Procedure,
    Interface,
    Block,
    /// Of any other construct, a statement, or a derived type.
    Construct,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub kind: ScopeKind,
    pub name: Option<Ident>,
    pub parent: Option<ScopeId>,
    pub kinds: Kinds,
    /// The procedure whose scope this is.
    pub procedure: Option<SymbolId>,
    pub names: IndexMap<Name, SymbolId>,
    /// A generic name may also be that of a type or of one of its own procedures.
    pub generics: IndexMap<Name, Vec<SymbolId>>,
    /// The symbols that it declares.
    pub symbols: Vec<SymbolId>,
    /// The modules that it uses.
    pub uses: Vec<ScopeId>,
    /// What a module gives to its users.
    pub exports: IndexMap<Name, Export>,
    pub overlays: Vec<OverlayId>,
    pub data: Vec<Initial>,
    /// Those among its declarations.
    pub directives: Vec<Rc<Line>>,
    /// Read from a module file, so that another file defines what it declares.
    pub is_imported: bool,
    /// It has a `save` statement with no list.
    pub saves_all: bool,
    pub has_entries: bool,
    /// It calls a subroutine of the IEEE modules.
    pub owns_environment: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Export {
    pub symbol: Option<SymbolId>,
    pub specifics: Option<Vec<SymbolId>>,
}

impl Symbol {
    pub fn has(&self, attributes: Attributes) -> bool {
        self.attributes.intersects(attributes)
    }

    pub fn as_object(&self) -> Option<&Rc<Object>> {
        if let SymbolKind::Object(object) = &self.kind { Some(object) } else { None }
    }

    pub fn as_procedure(&self) -> Option<&Rc<Procedure>> {
        if let SymbolKind::Procedure(procedure) = &self.kind { Some(procedure) } else { None }
    }

    /// A procedure pointer counts, and a named constant does not.
    pub fn is_variable(&self) -> bool {
        self.as_object().is_some() && !self.has(Attributes::PARAMETER)
            || self.as_procedure().is_some() && self.has(Attributes::POINTER)
    }

    /// Whether a descriptor holds its address.
    pub fn is_described(&self) -> bool {
        self.as_object().is_some_and(|object| {
            self.has(Attributes::HOLDER)
                || object.is_polymorphic
                || !matches!(object.bounds, Bounds::Explicit(_))
        })
    }

    pub fn cray_pointer(&self) -> Option<SymbolId> {
        match &self.kind {
            SymbolKind::Object(object) => object.cray_pointer,
            SymbolKind::Procedure(procedure) => procedure.cray_pointer,
            _ => None,
        }
    }

    pub fn initial(&self) -> Option<&Constant> {
        match &self.kind {
            SymbolKind::Object(object) => object.initial.as_ref(),
            SymbolKind::Procedure(procedure) => procedure.initial.as_ref(),
            _ => None,
        }
    }
}

fn as_i64(expr: &Expr) -> Option<i64> {
    expr.as_int()?.try_into().ok()
}

impl Object {
    pub fn scalar(ty: Type) -> Object {
        Object {
            ty,
            is_polymorphic: false,
            length: Length::NotText,
            bounds: Bounds::Explicit(Vec::new()),
            initial: None,
            label: None,
            overlay: None,
            selector: None,
            cray_pointer: None,
            obstacle: None,
        }
    }

    pub fn rank(&self) -> usize {
        match &self.bounds {
            Bounds::Explicit(each) => each.len(),
            Bounds::Assumed(lowers) => lowers.len(),
            Bounds::Deferred(rank) => *rank,
        }
    }

    pub fn shape(&self) -> Shape {
        match (&self.bounds, &self.selector) {
            (_, Some(selector)) => selector.shape.clone(),
            (Bounds::Explicit(each), _) => each
                .iter()
                .map(|(lower, upper)| {
                    Some(
                        as_i64(upper.as_ref()?)?
                            .checked_sub(as_i64(lower)?)?
                            .saturating_add(1)
                            .max(0),
                    )
                })
                .collect(),
            _ => vec![None; self.rank()],
        }
    }

    /// The lower bounds that are constants.
    pub fn lowers(&self) -> Shape {
        match &self.bounds {
            Bounds::Explicit(each) => each.iter().map(|(lower, _)| as_i64(lower)).collect(),
            Bounds::Assumed(lowers) => lowers.iter().map(as_i64).collect(),
            Bounds::Deferred(rank) => vec![None; *rank],
        }
    }

    pub fn fixed_length(&self) -> Option<i64> {
        if let Length::Explicit(length) = &self.length {
            Some(as_i64(length)?.max(0))
        } else {
            None
        }
    }

    /// Whether its length and its shape are constants, or else in its descriptor.
    pub fn is_fixed(&self) -> bool {
        self.length != Length::Assumed
            && !self.is_assumed_size()
            && self.specification().iter().all(|expr| expr.as_int().is_some())
    }

    pub fn is_assumed_size(&self) -> bool {
        matches!(&self.bounds, Bounds::Explicit(each) if each.last().is_some_and(|(_, upper)| upper.is_none()))
    }

    /// The expressions of its length and its bounds.
    pub fn specification(&self) -> Vec<&Expr> {
        let mut all = match &self.bounds {
            Bounds::Explicit(each) => {
                each.iter().flat_map(|(lower, upper)| [lower].into_iter().chain(upper)).collect()
            }
            Bounds::Assumed(lowers) => lowers.iter().collect(),
            Bounds::Deferred(_) => Vec::new(),
        };
        if let Length::Explicit(length) = &self.length {
            all.push(length);
        }
        all
    }
}

impl Procedure {
    /// One with an implicit interface.
    pub fn new(origin: Origin) -> Procedure {
        Procedure {
            origin,
            dummies: None,
            result: None,
            alternate_returns: 0,
            is_subroutine: false,
            prefixes: Attributes::empty(),
            scope: None,
            label: None,
            pass: None,
            initial: None,
            reach: None,
            cray_pointer: None,
            obstacle: None,
        }
    }

    pub fn is(&self, prefix: Attributes) -> bool {
        self.prefixes.contains(prefix)
    }

    pub fn dummies(&self) -> &[SymbolId] {
        self.dummies.as_deref().unwrap_or_default()
    }
}

impl Derived {
    pub fn new(name: Ident, scope: ScopeId, attributes: Attributes) -> Derived {
        let (fields, bindings, generics, finals) = Default::default();
        Derived {
            name,
            scope,
            attributes,
            parent: None,
            fields,
            size: 0,
            align: 1,
            bindings,
            generics,
            finals,
            default: None,
            owns_memory: false,
            is_finalized: false,
            has_assigning_component: false,
            template: None,
            parameters: Vec::new(),
            foreign_table: None,
            obstacle: None,
        }
    }

    pub fn components(&self) -> impl Iterator<Item = SymbolId> + '_ {
        self.fields.iter().map(|&(component, _)| component)
    }

    pub fn generic(&self, name: &str) -> Option<&[usize]> {
        self.generics.iter().find(|(own, ..)| **own == *name).map(|(.., positions)| &positions[..])
    }

    pub fn is_extensible(&self) -> bool {
        !self.attributes.intersects(Attributes::SEQUENCE | Attributes::BIND)
    }
}

impl Scope {
    pub fn is_module(&self) -> bool {
        matches!(self.kind, ScopeKind::Module | ScopeKind::Submodule)
    }
}
