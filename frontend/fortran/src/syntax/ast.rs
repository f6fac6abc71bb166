//! The syntax tree. Names are in lower case, and are not resolved.

use std::rc::Rc;

use hir::visit::with_stack;
use source::Span;

use super::line::Line;

pub type Name = Rc<str>;

#[derive(Clone, Debug, Eq)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// A literal's last part is its kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExprKind {
    Integer(i128, Option<Box<Expr>>),
    /// The exponent's letter may be `e`, `d` or `q`.
    Real(String, Option<Box<Expr>>),
    Logical(bool, Option<Box<Expr>>),
    Text(Rc<[u8]>),
    /// `4_"text"`, by its characters.
    TextOfKind(Rc<[u32]>, Box<Expr>),
    /// `4habcd`.
    Hollerith(Rc<[u8]>),
    Boz(u128),
    Complex(Box<[Expr; 2]>),
    Name(Name),
    /// A call, a constructor, an element, a section or a substring.
    Apply(Box<Expr>, Vec<Argument>),
    Component(Box<Expr>, Ident),
    /// Operators go by their spelling, in which `.eq.` and its kin have become `==` and its kin.
    Unary(Name, Box<Expr>),
    Binary(Name, Box<[Expr; 2]>),
    Parenthesized(Box<Expr>),
    Array(Option<Box<TypeSpec>>, Vec<Expr>),
    /// Only in array constructors, in `data` and among the items of a transfer.
    ImpliedDo(Vec<Expr>, Box<Control>),
    /// `low:high:step`, only as an argument.
    Range(Box<[Option<Expr>; 3]>),
    /// `*`, only as an argument.
    Star,
    /// `..`, only as the one upper bound of an array.
    AnyRank,
    /// `*10`, an alternate return.
    Label(u32),
    /// `%val(x)` or `%ref(x)`, only as an argument.
    Passed(Passing, Box<Expr>),
}

/// How an argument travels, whatever the procedure's interface says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// With no length, if it is text.
    Address,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub keyword: Option<Ident>,
    pub value: Expr,
}

/// `variable = start, end, step`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Control {
    pub variable: Ident,
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}

#[derive(Clone, Debug, Eq)]
pub struct TypeSpec {
    pub base: BaseType,
    /// For a derived type, its name applied to its parameters.
    pub kind: Option<Expr>,
    /// `Star` is assumed, and a `Range` is deferred.
    pub length: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaseType {
    Integer,
    Real,
    DoublePrecision,
    Complex,
    DoubleComplex,
    Logical,
    Character,
    Derived(Ident),
    /// `None` for `class(*)`.
    Class(Option<Ident>),
    /// `type(*)`.
    Assumed,
}

#[derive(Clone, Debug)]
pub struct Dimension {
    pub lower: Option<Expr>,
    /// `None` for a shape that is assumed or deferred, and `Star` for an assumed size.
    pub upper: Option<Expr>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u64 {
        const ALLOCATABLE = 1;
        const POINTER = 1 << 1;
        const TARGET = 1 << 2;
        const OPTIONAL = 1 << 3;
        const PARAMETER = 1 << 4;
        const SAVE = 1 << 5;
        const VALUE = 1 << 6;
        const VOLATILE = 1 << 7;
        const CONTIGUOUS = 1 << 8;
        /// A procedure that is not defined here: `external`, or a `procedure` statement.
        const EXTERNAL = 1 << 9;
        const INTRINSIC = 1 << 10;
        const IN = 1 << 11;
        const OUT = 1 << 12;
        const PUBLIC = 1 << 13;
        const PRIVATE = 1 << 14;
        const PROTECTED = 1 << 15;
        const BIND = 1 << 16;
        const NOPASS = 1 << 17;
        const DEFERRED = 1 << 18;
        const ABSTRACT = 1 << 19;
        const PURE = 1 << 20;
        const ELEMENTAL = 1 << 21;
        const RECURSIVE = 1 << 22;
        /// A separate module procedure.
        const MODULE = 1 << 23;
        const DUMMY = 1 << 24;
        const RESULT = 1 << 25;
        const NON_OVERRIDABLE = 1 << 26;
        const ASYNCHRONOUS = 1 << 27;
        const SEQUENCE = 1 << 28;
        const IMPURE = 1 << 29; const NON_RECURSIVE = 1 << 30; const PASS = 1 << 31;
/// Its initialiser follows `=>`.
const POINTS = 1 << 32;
/// A `procedure` statement declares it.
const PROCEDURE = 1 << 33;

// The rest follow from other statements than those about attributes.
const COMMON = 1 << 34; const EQUIVALENCE = 1 << 35; const DATA = 1 << 36; const NAMELIST = 1 << 37;
/// It belongs to a `forall`, a `do concurrent` or an implied loop.
const INDEX = 1 << 38;
/// An expression names it as a variable.
const USED = 1 << 39;
        /// It holds the address of a pointee.
        const CRAY_POINTER = 1 << 40;
        /// It lies wherever its Cray pointer says.
        const POINTEE = 1 << 41;
        /// `loc` takes its address, so a pointee may share its storage.
        const LOCATED = 1 << 42;
        /// It has an assumed rank.
        const ANY_RANK = 1 << 43;
        /// A derived type's parameter has one of these.
        const KIND = 1 << 44;
        const LEN = 1 << 45;
        /// A dummy argument that takes the address of any type, kind and rank.
        const ANY_DATA = 1 << 46;

        /// A procedure from gfortran's module files, whose calls are converted to its convention.
        const GFORTRAN = 1 << 60;



        const TYPE_PARAMETER = Self::KIND.bits() | Self::LEN.bits();
        const HOLDER = Self::ALLOCATABLE.bits() | Self::POINTER.bits(); const INTENT = Self::IN.bits() | Self::OUT.bits(); const ACCESS = Self::PUBLIC.bits() | Self::PRIVATE.bits();
    }
}

/// What statements say about one name.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub attributes: Attributes,
    pub ty: Option<TypeSpec>,
    pub dimensions: Option<Vec<Dimension>>,
    /// After `=` or `=>`.
    pub initializer: Option<Expr>,
    /// The name in `procedure(name)`.
    pub interface: Option<Ident>,
    /// The name in `pass(name)`.
    pub pass: Option<Ident>,
    /// The name in `bind(c, name=...)`.
    pub binding: Option<Expr>,
    /// The Cray pointer, of which this is the pointee.
    pub cray_pointer: Option<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Program,
    Module,
    Submodule,
    BlockData,
    Subroutine,
    Function,
    /// `module procedure name`, which takes its arguments from its interface.
    Separate,
}

impl TypeSpec {
    pub fn is_derived(&self) -> bool {
        matches!(self.base, BaseType::Derived(_) | BaseType::Class(_))
    }
}

impl PartialEq for TypeSpec {
    fn eq(&self, other: &TypeSpec) -> bool {
        (&self.base, &self.kind, &self.length) == (&other.base, &other.kind, &other.length)
    }
}

#[derive(Debug)]
pub struct Unit {
    pub kind: UnitKind,
    pub name: Ident,
    /// The prefixes, and the result's type if that is among them.
    pub facts: Facts,
    /// `*` is an alternate return. A submodule has its ancestor here, and perhaps its parent.
    pub arguments: Vec<Ident>,
    pub result: Option<Ident>,
    pub body: Body,
    pub contained: Vec<Rc<Unit>>,
}

#[derive(Debug, Default)]
pub struct Body {
    pub declarations: Vec<Declaration>,
    pub statements: Vec<Stmt>,
}

#[derive(Debug)]
pub enum Declaration {
    Use(Use),
    /// With no names, it imports all.
    Import(Vec<Ident>, Span),
    Implicit(Vec<ImplicitRule>),
    /// Whether `implicit none` is about types, and about external procedures.
    ImplicitNone([bool; 2], Span),
    /// A type declaration or an attribute statement. A generic name is spelled as `operator(+)`.
    Entities(Vec<(Ident, Facts)>),
    /// `private`, `public` or `save`, with no names.
    Default(Attributes, Span),
    Type(Rc<TypeDefinition>),
    Interface(Interface),
    Enum(Vec<(Ident, Option<Expr>)>),
    /// The blank block has an empty name.
    Common(Ident, Vec<Ident>),
    Equivalence(Vec<Expr>),
    /// Objects, and values with their repeat counts.
    Data(Vec<Expr>, Vec<(Option<Expr>, Expr)>),
    Namelist(Ident, Vec<Ident>),
    /// The heading of an entry, and the label that the parser has made up for where it stands.
    Entry(Rc<Unit>, u32),
    /// A label, and the text with its parentheses.
    Format(u32, Rc<[u8]>, Span),
    /// An `assign` statement gives this label to this variable.
    Assigned(u32, Ident),
    Directive(Rc<Line>),
}

/// A type, and the ranges of letters that have it.
pub type ImplicitRule = (TypeSpec, Vec<(u8, u8)>);

#[derive(Debug)]
pub struct Use {
    pub module: Ident,
    /// `None` if the statement does not say.
    pub is_intrinsic: Option<bool>,
    pub is_only: bool,
    /// The local name, then the module's.
    pub names: Vec<(Ident, Ident)>,
}

#[derive(Clone, Debug)]
pub struct TypeDefinition {
    pub name: Ident,
    pub attributes: Attributes,
    pub parent: Option<Ident>,
    /// Those in its heading. They are declared among its components.
    pub parameters: Vec<Ident>,
    /// All of it, which a module file keeps if it has parameters.
    pub lines: Vec<Rc<Line>>,
    pub components: Vec<(Ident, Facts)>,
    /// A binding's procedure is its `initializer`, if that has another name.
    pub bindings: Vec<(Ident, Facts)>,
    pub generics: Vec<(Ident, Attributes, Vec<Ident>)>,
    pub finals: Vec<Ident>,
}

#[derive(Debug, Default)]
pub struct Interface {
    pub generic: Option<Ident>,
    pub is_abstract: bool,
    pub bodies: Vec<Rc<Unit>>,
    pub procedures: Vec<Ident>,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub label: Option<u32>,
    /// A construct's name.
    pub name: Option<Name>,
    pub span: Span,
}

/// A label on the statement that ends a block stands on a `Continue` inside or after that block.
#[derive(Debug)]
pub enum StmtKind {
    Continue,
    Assign(Expr, Expr),
    Point(Expr, Expr),
    Call(Expr, Vec<Argument>),
    /// `else` has no condition.
    If(Vec<(Option<Expr>, Vec<Stmt>)>),
    /// `case default` has no values.
    Select(Expr, Vec<(Vec<Argument>, Vec<Stmt>)>),
    /// A guard with no type is the default; `class is` has `BaseType::Class`.
    SelectType(Ident, Expr, Vec<(Option<TypeSpec>, Vec<Stmt>)>),
    /// A guard with no rank is the default, and `Star` stands for an assumed size.
    SelectRank(Ident, Expr, Vec<(Option<Expr>, Vec<Stmt>)>),
    Do(Box<Control>, Vec<Stmt>),
    While(Option<Expr>, Vec<Stmt>),
    Concurrent(Box<Concurrent>, Vec<Stmt>),
    Forall(Box<Concurrent>, Vec<Stmt>),
    Where(Vec<(Option<Expr>, Vec<Stmt>)>),
    Block(Body),
    Associate(Vec<(Ident, Expr)>, Vec<Stmt>),
    Exit(Option<Ident>),
    Cycle(Option<Ident>),
    Goto(u32),
    ComputedGoto(Vec<u32>, Expr),
    AssignLabel(u32, Ident),
    /// With the labels that it lists, if any.
    AssignedGoto(Ident, Vec<u32>),
    ArithmeticIf(Expr, Vec<u32>),
    Return(Option<Expr>),
    Allocate(Option<Box<TypeSpec>>, Vec<Argument>),
    Deallocate(Vec<Argument>),
    Nullify(Vec<Argument>),
    Stop(Stop),
    Io(Io),
    Directive(Directive),
}

#[derive(Debug)]
pub struct Concurrent {
    pub ty: Option<TypeSpec>,
    pub controls: Vec<Control>,
    pub mask: Option<Expr>,
    pub locality: Vec<(Locality, Ident)>,
    /// `default(none)`.
    pub has_no_default: bool,
}

#[derive(Clone, Debug)]
pub enum Locality {
    Local,
    LocalInit,
    Shared,
    Reduce(Name),
}

#[derive(Debug)]
pub struct Stop {
    /// `stop`, `error stop` or `pause`.
    pub verb: &'static str,
    pub code: Option<Expr>,
    pub quiet: Option<Expr>,
}

/// The short forms are spelled out: `print f` is `write(*, f)`, and `rewind u` is `rewind(u)`.
#[derive(Debug)]
pub struct Io {
    /// `read`, `write`, `open`, `close`, `inquire`, `rewind`, `backspace`, `end file`, `flush` or `wait`.
    pub verb: &'static str,
    pub specifiers: Vec<Argument>,
    pub items: Vec<Expr>,
}

// Two pieces of syntax are equal if they are written alike, wherever they stand.

impl PartialEq for Ident {
    fn eq(&self, other: &Ident) -> bool {
        self.name == other.name
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        with_stack(|| self.kind == other.kind)
    }
}

impl Expr {
    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The name that a designator begins with.
    pub fn base(&self) -> Option<Ident> {
        match &self.kind {
            ExprKind::Name(name) => Some(Ident { name: name.clone(), span: self.span }),
            ExprKind::Apply(base, _) | ExprKind::Component(base, _) => base.base(),
            _ => None,
        }
    }

    /// Whether `test` holds for this expression or for one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self)
            || with_stack(|| match &self.kind {
                ExprKind::Apply(base, arguments) => {
                    base.any(test) || arguments.iter().any(|each| each.value.any(test))
                }
                ExprKind::Component(inner, _)
                | ExprKind::Unary(_, inner)
                | ExprKind::Passed(_, inner)
                | ExprKind::Parenthesized(inner) => inner.any(test),
                ExprKind::Complex(pair) | ExprKind::Binary(_, pair) => {
                    pair.iter().any(|each| each.any(test))
                }
                ExprKind::Array(_, items) => items.iter().any(|each| each.any(test)),
                ExprKind::ImpliedDo(items, control) => items
                    .iter()
                    .chain([&control.start, &control.end])
                    .chain(&control.step)
                    .any(|each| each.any(test)),
                ExprKind::Range(parts) => parts.iter().flatten().any(|each| each.any(test)),
                _ => false,
            })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.any(&mut |each| each.as_name().is_some_and(|own| **own == *name))
    }
}

impl From<&Ident> for Expr {
    fn from(ident: &Ident) -> Expr {
        Expr { kind: ExprKind::Name(ident.name.clone()), span: ident.span }
    }
}
/// A directive, the statements that it governs, and its end.
#[derive(Debug)]
pub struct Directive {
    pub line: Rc<Line>,
    pub body: Vec<Stmt>,
    pub end: Option<Rc<Line>>,
}

impl Unit {
    pub fn entries(&self) -> impl Iterator<Item = (&Rc<Unit>, u32)> {
        self.body.declarations.iter().filter_map(|declaration| match declaration {
            Declaration::Entry(head, label) => Some((head, *label)),
            _ => None,
        })
    }
}

impl Expr {
    pub fn as_ident(&self) -> Option<Ident> {
        self.as_name().and(self.base())
    }

    pub fn is_star(&self) -> bool {
        matches!(self.kind, ExprKind::Star)
    }

    pub fn as_range(&self) -> Option<&[Option<Expr>; 3]> {
        if let ExprKind::Range(parts) = &self.kind { Some(parts) } else { None }
    }
}

impl Attributes {
    /// The first of them, as a declaration spells it.
    pub fn spelling(self) -> String {
        match self.iter_names().next().map_or("", |(name, _)| name) {
            "IN" | "OUT" => "intent".into(),
            "BIND" => "bind(c)".into(),
            "DUMMY" => "dummy argument".into(),
            "RESULT" => "function result".into(),
            "ANY_DATA" => "no_arg_check".into(),
            "CRAY_POINTER" => "Cray pointer".into(),
            "POINTEE" => "Cray pointee".into(),
            name => name.to_lowercase(),
        }
    }
}
