//! What a module file declares. Names are in lower case, and every [`SymbolId`] is in its module.

use std::ops::Index;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub(crate) u32);

#[derive(Debug, Default)]
pub struct Module {
    /// Of the format.
    pub version: u32,
    pub(crate) symbols: FxHashMap<SymbolId, Symbol>,
    /// What `use` gives, by the name that it has here. A type and a generic may share a name.
    pub names: Vec<(String, SymbolId)>,
    pub generics: Vec<Generic<SymbolId>>,
    pub commons: Vec<Common>,
}

/// The specifics are procedures, or in a type the names of bindings.
#[derive(Debug)]
pub struct Generic<Specific> {
    pub name: GenericName,
    pub specifics: Vec<Specific>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenericName {
    Plain(String),
    /// As in `+`, `==` (for `.eq.` too) or `.dot.`.
    Operator(String),
    Assignment,
    /// As in `write(formatted)`.
    Transfer(&'static str),
}

#[derive(Debug)]
pub struct Common {
    /// Empty for the blank one.
    pub name: String,
    pub link_name: String,
    pub members: Vec<SymbolId>,
}

#[derive(Debug)]
pub struct Symbol {
    /// As the module that declares it has it.
    pub name: String,
    /// Empty for a dummy argument or a result.
    pub module: String,
    /// Empty for what has no symbol, and for what lies in a common block.
    pub link_name: String,
    pub attributes: Attributes,
    pub kind: SymbolKind,
}

#[derive(Debug)]
pub enum SymbolKind {
    Variable(Object),
    Parameter(Object, Expr),
    Procedure(Procedure),
    Type(Derived),
    Namelist(Vec<SymbolId>),
    /// An intrinsic procedure, or anything of the intrinsic module that [`Symbol::module`] names.
    Intrinsic,
    /// The name of a module or of a generic alone, or something that gfortran made for itself.
    Other,
}

bitflags::bitflags! {
    /// Each has the name that the files give it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u64 {
        const IN = 1;
        const OUT = 1 << 1;
        const INOUT = Self::IN.bits() | Self::OUT.bits();
        const ALLOCATABLE = 1 << 2;
        const POINTER = 1 << 3;
        const PROC_POINTER = 1 << 4;
        const TARGET = 1 << 5;
        const OPTIONAL = 1 << 6;
        const VALUE = 1 << 7;
        const CONTIGUOUS = 1 << 8;
        const VOLATILE = 1 << 9;
        const ASYNCHRONOUS = 1 << 10;
        const PROTECTED = 1 << 11;
        const DUMMY = 1 << 12;
        const EXTERNAL = 1 << 13;
        const FUNCTION = 1 << 14;
        const SUBROUTINE = 1 << 15;
        const PURE = 1 << 16;
        const ELEMENTAL = 1 << 17;
        const RECURSIVE = 1 << 18;
        const ABSTRACT = 1 << 19;
        const IS_BIND_C = 1 << 20;
        const SEQUENCE = 1 << 21;
        const PRIVATE = 1 << 22;
        const THREADPRIVATE = 1 << 23;
        const IN_COMMON = 1 << 24;
        const CRAY_POINTEE = 1 << 25;
        const CODIMENSION = 1 << 26;
        /// A separate module procedure.
        const MODULE_PROCEDURE = 1 << 27;
        const PDT_TEMPLATE = 1 << 28;
        const PDT_TYPE = 1 << 29;
        const GENERIC = 1 << 30;
        const INTRINSIC = 1 << 31;
        const ARTIFICIAL = 1 << 32;
        const IS_CLASS = 1 << 33;
        const VTYPE = 1 << 34;
        const VTAB = 1 << 35;
        const UNLIMITED_POLY = 1 << 36;
        /// A dummy argument that takes the address of any type, kind and rank.
        const NO_ARG_CHECK = 1 << 37;
        const NOPASS = 1 << 38;
        const DEFERRED = 1 << 39;
        const NON_OVERRIDABLE = 1 << 40;
        /// It is named in an `equivalence` statement, and is in no common block.
        const EQUIVALENCED = 1 << 41;
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub ty: Type,
    pub is_polymorphic: bool,
    pub shape: Shape,
}

/// An intrinsic type holds its kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    Character(u8, Length),
    Derived(SymbolId),
    /// `class(*)` or `type(*)`.
    Unlimited,
    /// That of a subroutine, or one such as `unsigned` that the standard lacks.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Length {
    Stated(Box<Expr>),
    Assumed,
    Deferred,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// A scalar has no bounds.
    Explicit(Vec<Bounds>),
    AssumedSize(Vec<Bounds>),
    AssumedShape(Vec<Bounds>),
    Deferred(usize),
    AssumedRank,
}

#[derive(Clone, Debug)]
pub struct Bounds {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Procedure {
    pub interface: Interface,
    /// `None` for a subroutine, and where [`Interface::Like`] tells.
    pub result: Option<Returned>,
}

#[derive(Clone, Debug)]
pub enum Interface {
    Implicit,
    /// `None` stands for an alternate return.
    Dummies(Vec<Option<SymbolId>>),
    Like(SymbolId),
}

#[derive(Clone, Debug)]
pub struct Returned {
    pub object: Object,
    pub attributes: Attributes,
}

#[derive(Debug)]
pub struct Derived {
    /// The first component is then the parent.
    pub is_extension: bool,
    pub components: Vec<Component>,
    pub bindings: Vec<Binding>,
    pub generics: Vec<Generic<String>>,
    pub finals: Vec<SymbolId>,
    /// The symbol of the table that stands for this type in a polymorphic object.
    pub table: Option<String>,
}

#[derive(Debug)]
pub struct Component {
    pub name: String,
    pub attributes: Attributes,
    pub kind: ComponentKind,
    pub initializer: Option<Expr>,
}

#[derive(Debug)]
pub enum ComponentKind {
    Data(Object),
    /// With the dummy argument that `pass` names.
    Procedure(Procedure, Option<String>),
}

#[derive(Debug)]
pub struct Binding {
    pub name: String,
    pub attributes: Attributes,
    pub pass: Option<String>,
    /// Of a deferred binding, its interface.
    pub procedure: SymbolId,
}

/// A constant, or a bound or a length that depends on arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Integer(i128),
    /// As C's `strtod` reads it: in hexadecimal, or `inf`, `-inf` or `nan`.
    Real(String),
    Complex(String, String),
    Logical(bool),
    Text(Vec<u32>),
    /// In storage order.
    Array(Vec<Expr>),
    /// One for each component.
    Structure(Vec<Option<Expr>>),
    Null,
    Designator(SymbolId, Vec<Selector>),
    /// The operator is spelled as in [`GenericName::Operator`], or is `()`.
    Operation(&'static str, Vec<Expr>),
    /// Here and below, only the last arguments can be absent.
    Call(SymbolId, Vec<Option<Expr>>),
    /// By the name that the source used. `__convert_` begins that of a conversion to the type.
    Intrinsic(String, Vec<Option<Expr>>),
    /// Something that this crate does not take apart, such as an implied loop.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Component(String),
    Element(Vec<Expr>),
}

impl Module {
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter().map(|(&id, symbol)| (id, symbol))
    }
}

impl Index<SymbolId> for Module {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[&id]
    }
}

impl Object {
    /// The size of a pointer to it, in words: an address or a descriptor, then a table and a length.
    pub fn pointer_words(&self) -> usize {
        let data = self.shape.rank().filter(|&rank| rank > 0).map_or(1, |rank| 5 + 3 * rank);
        data + usize::from(self.is_polymorphic) + usize::from(self.ty == Type::Unlimited)
    }
}

impl Shape {
    /// `None` if it is assumed.
    pub fn rank(&self) -> Option<usize> {
        match self {
            Shape::Explicit(all) | Shape::AssumedSize(all) | Shape::AssumedShape(all) => {
                Some(all.len())
            }
            Shape::Deferred(rank) => Some(*rank),
            Shape::AssumedRank => None,
        }
    }
}
