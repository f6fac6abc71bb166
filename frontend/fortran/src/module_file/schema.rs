//! How each part of the typed tree is spelled in format 2. Files that users have stored must stay
//! readable: a new case may be added here, but any other change needs a new format.

use std::rc::Rc;

use hir::{BinaryOp, Comparison, Float, Real};
use indexmap::IndexSet;

use super::words::{Id, Reader, Writer};
use crate::library;
use crate::tree::{
    Attributes, Axis, Binding, Bounds, Call, Constant, Control, Derived, DerivedId, Export, Expr,
    ExprKind, Formula, Ident, Intrinsic, Item, Kinds, Length, Location, Name, Object, Operator,
    Origin, Overlay, OverlayId, Owner, Passing, Procedure, Reach, Route, ScopeId, Subscript,
    Symbol, SymbolId, SymbolKind, Template, Type,
};

pub trait Stored: Sized {
    fn write(&self, to: &mut Writer);
    fn read(from: &mut Reader) -> Option<Self>;
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl Stored for $ty {
            fn write(&self, to: &mut Writer) {
                to.word(self);
            }

            fn read(from: &mut Reader) -> Option<Self> {
                from.word()?.parse().ok()
            }
        }
    )*};
}

/// Fields in this order. Those after `..` are not stored, and are read as their default.
macro_rules! records {
    ($($name:ident { $($field:ident)* $(.. $($unstored:ident)*)? })*) => {$(
        impl Stored for $name {
            fn write(&self, to: &mut Writer) {
                $(self.$field.write(to);)*
            }

            fn read(from: &mut Reader) -> Option<Self> {
                Some($name { $($field: Stored::read(from)?,)* $($($unstored: Default::default(),)*)? })
            }
        }
    )*};
}

/// The case's name, and then its fields.
macro_rules! choices {
    ($($name:ident { $($case:ident $(($($field:ident)*))?)* })*) => {$(
        impl Stored for $name {
            fn write(&self, to: &mut Writer) {
                hir::visit::with_stack(|| match self {
                    $($name::$case $(($($field),*))? => {
                        to.word(stringify!($case));
                        $($($field.write(to);)*)?
                    })*
                })
            }

            fn read(from: &mut Reader) -> Option<Self> {
                hir::visit::with_stack(|| match from.word()? {
                    $(stringify!($case) => {
                        $($(let $field = Stored::read(from)?;)*)?
                        Some($name::$case $(($($field),*))?)
                    })*
                    _ => None,
                })
            }
        }
    )*};
}

macro_rules! references {
    ($($ty:ident $case:ident)*) => {$(
        impl Stored for $ty {
            fn write(&self, to: &mut Writer) {
                to.id(Id::$case(*self));
            }

            fn read(from: &mut Reader) -> Option<Self> {
                if let Id::$case(id) = from.id()? { Some(id) } else { None }
            }
        }
    )*};
}

numbers!(bool u8 u32 u64 usize i64 i128 u128);
references!(SymbolId Symbol DerivedId Type OverlayId Overlay);

records! {
    Kinds { integer real double }
    Real { format bits }
    Location { symbol offset ty element_bytes axes }
    Axis { lower extent stride }
    Control { variable start end step }
    Call { procedure route arguments is_elemental .. returns }
    Object { ty is_polymorphic length bounds initial label overlay cray_pointer obstacle .. selector }
    Procedure { origin dummies result alternate_returns is_subroutine prefixes label pass initial reach cray_pointer obstacle .. scope }
    Reach { variables has_commons has_aliases is_open }
    Symbol { name scope attributes kind }
    Binding { name procedure attributes pass scope }
    Derived { name scope attributes parent fields size align bindings generics finals default owns_memory is_finalized has_assigning_component template parameters foreign_table obstacle }
    Template { parameters lines is_packed names }
    Overlay { scope common label size members }
    Export { symbol specifics }
}

choices! {
    Type { Integer(kind) Real(kind) Complex(kind) Logical(kind) Character WideCharacter Derived(id) Unlimited Procedure(id) Boz Null }
    Float { Half Single Double Extended Quad }
    Constant { Int(value) Real(value) Complex(real imaginary) Text(text) List(values) Pointer(target) Zero }
    BinaryOp { Add Subtract Multiply Divide Remainder ShiftLeft ShiftRight And Or Xor Min Max }
    Comparison { Equal NotEqual Less LessEqual Greater GreaterEqual }
    Operator { Arithmetic(op) Power Compare(comparison) And Or Join }
    Subscript { Index(index) Range(parts) }
    Item { Value(value) Loop(control items) }
    Route { Direct Binding(owner position) Component(owner path) }
    Owner { Argument(position) Unpassed(object) }
    Passing { Value Address }
    ExprKind {
        Constant(value) Rebased(value lowers) Hollerith(text) Passed(passing value) Named(id) Field(base position) ComplexPart(base is_imaginary)
        Subscripted(base subscripts) Substring(base ends) Parenthesized(inner) Negate(operand) Not(operand)
        Binary(operator operands) Convert(value length) Array(items length) Structure(values) Call(call)
        Intrinsic(call) Formula(id arguments)
    }
    Length { NotText Explicit(length) Assumed Deferred }
    Bounds { Explicit(each) Assumed(lowers) Deferred(rank) }
    Origin { External Module Internal Held Abstract }
    SymbolKind { Pending Object(object) Procedure(procedure) Intrinsic Derived(id) Namelist(members) Formula(formula) }
    LineKind { Statement OpenMp OpenAcc }
}

records!(Formula { dummies body });

/// A scope stands for the module that it is in.
impl Stored for ScopeId {
    fn write(&self, to: &mut Writer) {
        to.id(Id::Module(
            to.program.outwards(*self).find(|&it| to.program[it].is_module()).unwrap_or(*self),
        ));
    }

    fn read(from: &mut Reader) -> Option<Self> {
        if let Id::Module(id) = from.id()? { Some(id) } else { None }
    }
}

impl Stored for Expr {
    fn write(&self, to: &mut Writer) {
        ((self.kind.clone(), self.ty), (self.is_polymorphic, (self.shape.clone(), self.length)))
            .write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let ((kind, ty), (is_polymorphic, (shape, length))) = Stored::read(from)?;
        Some(Expr { kind, ty, is_polymorphic, shape, length, span: from.span })
    }
}

impl Stored for Intrinsic {
    fn write(&self, to: &mut Writer) {
        to.word(self.name);
        self.arguments.write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let word = from.word()?;
        let name = library::intrinsics::find(word)
            .map(|it| it.name)
            .or(library::routines::routine(word).map(|it| it.function.name))?;
        Some(Intrinsic { name, arguments: Stored::read(from)? })
    }
}

/// Their names, joined by `|`. What only the statements show is left out.
impl Stored for Attributes {
    fn write(&self, to: &mut Writer) {
        let stored = *self
            - (Attributes::USED | Attributes::LOCATED | Attributes::DATA | Attributes::NAMELIST);
        to.bytes(Vec::from_iter(stored.iter_names().map(|it| it.0)).join("|").as_bytes());
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Name::read(from)?
            .split('|')
            .filter(|it| !it.is_empty())
            .map(Attributes::from_name)
            .collect()
    }
}

impl Stored for Name {
    fn write(&self, to: &mut Writer) {
        to.bytes(self.as_bytes());
    }

    fn read(from: &mut Reader) -> Option<Self> {
        String::from_utf8(from.bytes()?).ok().map(Name::from)
    }
}

impl Stored for Ident {
    fn write(&self, to: &mut Writer) {
        self.name.write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some(Ident { name: Name::read(from)?, span: from.span })
    }
}

impl Stored for Rc<[u8]> {
    fn write(&self, to: &mut Writer) {
        to.bytes(self);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        from.bytes().map(Rc::from)
    }
}

/// Equal values in a row are stored once, after their number.
impl Stored for Rc<[Constant]> {
    fn write(&self, to: &mut Writer) {
        Vec::from_iter(self.chunk_by(PartialEq::eq).map(|run| (run.len(), run[0].clone())))
            .write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some(
            Vec::<(usize, Constant)>::read(from)?
                .into_iter()
                .flat_map(|(count, value)| std::iter::repeat_n(value, count))
                .collect(),
        )
    }
}

/// How many there are, and then each.
impl<T: Stored> Stored for Vec<T> {
    fn write(&self, to: &mut Writer) {
        to.word(self.len());
        self.iter().for_each(|it| it.write(to));
    }

    fn read(from: &mut Reader) -> Option<Self> {
        (0..usize::read(from)?).map(|_| T::read(from)).collect()
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, to: &mut Writer) {
        to.word(if self.is_some() { "+" } else { "-" });
        self.iter().for_each(|it| it.write(to));
    }

    fn read(from: &mut Reader) -> Option<Self> {
        if from.word()? == "+" { T::read(from).map(Some) } else { Some(None) }
    }
}

impl Stored for IndexSet<SymbolId> {
    fn write(&self, to: &mut Writer) {
        Vec::from_iter(self.iter().copied()).write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Vec::<SymbolId>::read(from).map(IndexSet::from_iter)
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    fn write(&self, to: &mut Writer) {
        self.iter().for_each(|it| it.write(to));
    }

    fn read(from: &mut Reader) -> Option<Self> {
        (0..N).map(|_| T::read(from)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

impl<T: Stored> Stored for Rc<T> {
    fn write(&self, to: &mut Writer) {
        T::write(self, to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        T::read(from).map(Rc::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, to: &mut Writer) {
        self.0.write(to);
        self.1.write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some((A::read(from)?, B::read(from)?))
    }
}

impl<A: Stored, B: Stored, C: Stored> Stored for (A, B, C) {
    fn write(&self, to: &mut Writer) {
        self.0.write(to);
        self.1.write(to);
        self.2.write(to);
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some((A::read(from)?, B::read(from)?, C::read(from)?))
    }
}

use crate::syntax::line::LineKind;

/// What is known of a numbered record before any is read. Those with a name in a module are the same
/// in each file that holds them.
pub enum Key {
    Module(Name, Kinds),
    Symbol(Option<(Name, Name)>),
    Type(Option<(Name, Name)>),
    Overlay,
}

/// A declarative directive, with what its words mean.
pub struct StoredDirective {
    pub module: ScopeId,
    /// The procedure that it stands in.
    pub procedure: Option<SymbolId>,
    pub kind: LineKind,
    pub text: Rc<[u8]>,
    pub names: Vec<(Name, Export)>,
}

/// The module that the file is about.
pub struct Contents {
    pub module: ScopeId,
    pub exports: Vec<(Name, Export)>,
    /// What its submodules see, and the parent of each submodule around it.
    pub names: Vec<(ScopeId, Vec<(Name, Export)>)>,
    pub directives: Vec<StoredDirective>,
}

choices!(Key { Module(name kinds) Symbol(name) Type(name) Overlay });

records! {
    StoredDirective { module procedure kind text names }
    Contents { module exports names directives }
}
