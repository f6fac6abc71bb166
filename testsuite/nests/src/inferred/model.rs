//! A nest, apart from any language. All its values are small multiples of a half, so that sums come
//! out the same in any order.

use std::ops::{Add, Mul, Sub};

/// Every object has `SIDE * SIDE` elements.
pub const SIDE: i64 = 44;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Fortran,
}

/// How the nest asks to be run in parallel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Kernels,
    Auto,
    Concurrent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Double,
    Float,
    Int,
    Long,
    /// Only in C, where it wraps.
    Byte,
    /// Only in C, for a loop's variable.
    Unsigned,
    Truth,
}

/// How Fortran declares an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Static,
    Target,
    Allocatable,
    Component,
}

pub struct Object {
    pub ty: Type,
    pub rank: usize,
    pub home: Home,
}

const fn object(ty: Type, rank: usize, home: Home) -> Object {
    Object { ty, rank, home }
}

/// The global arrays that all nests of a program work on.
pub const OBJECTS: [Object; 13] = [
    object(Type::Double, 1, Home::Static),
    object(Type::Double, 2, Home::Static),
    object(Type::Double, 1, Home::Allocatable),
    object(Type::Double, 2, Home::Allocatable),
    object(Type::Double, 1, Home::Target),
    object(Type::Double, 2, Home::Target),
    object(Type::Double, 1, Home::Target),
    object(Type::Double, 2, Home::Target),
    object(Type::Double, 1, Home::Component),
    object(Type::Double, 2, Home::Component),
    object(Type::Float, 1, Home::Static),
    object(Type::Int, 1, Home::Target),
    object(Type::Int, 2, Home::Allocatable),
];

/// How a nest comes by an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Global,
    /// A parameter that may overlap others: a pointer, in either language.
    Pointer,
    /// One that may not: `restrict`, or an argument of explicit shape.
    Exclusive,
    /// One whose strides are known at run time: a variable-length array, or an assumed shape.
    Shaped,
    /// In C, a pointer in a record.
    Member,
    /// In C, a table of pointers, in which so many in a row point at the same row.
    Rows(i64),
    /// A pointer or an associate name that the nest makes from another of its views.
    Derived(usize),
    /// The nest's own array, whose values are not wanted afterwards.
    Scratch,
}

/// A name for an object, from one of its elements on.
#[derive(Clone, Copy)]
pub struct View {
    pub object: usize,
    pub offset: i64,
    pub rank: usize,
    pub form: Form,
}

pub const SCRATCH_LENGTH: i64 = 4;

pub struct Scalar {
    pub ty: Type,
    pub initial: i64,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Dead,
    /// Its last value is checked.
    Live,
    /// So is this one's, which the order of its updates does not change. Fortran has this name for them.
    Reduced(&'static str),
}

/// The parameters whose values the compiler cannot see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Long,
    Short,
    Shift,
    /// Always [`SIDE`].
    Pitch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// These three take integers that are not negative.
    Divide,
    Remainder,
    Xor,
    Max,
    Min,
    Less,
    /// In C, these two evaluate their second operand only if they must.
    And,
    Or,
}

#[derive(Clone)]
pub enum Place {
    Scalar(usize),
    /// A view, and its subscripts with the slowest first.
    Element(usize, Vec<Expr>),
}

#[derive(Clone)]
pub enum Expr {
    Constant(i64),
    /// The variable of the loop at this depth.
    Index(usize),
    Size(Size),
    Load(Place),
    Binary(Operator, Box<[Expr; 2]>),
    Convert(Type, Box<Expr>),
    Half(Box<Expr>),
    /// A permutation of the numbers below 41, from a table.
    Shuffled(Box<Expr>),
    /// A function of the program's, which yields `2 * x - y` plus a global.
    Blend(Box<[Expr; 2]>),
    /// A function that yields `a[x] + a[x + 1]` of a view of rank 1.
    Pair(usize, Box<Expr>),
    /// In C, a function that adds 1 to an element, and yields whether that is then less than 11.
    Touch(Place),
}

pub enum Stmt {
    Assign(Place, Expr),
    /// The same through a subroutine, for an element of doubles.
    Put(Place, Expr),
    If(Expr, Vec<Stmt>),
    Loop(Loop),
    Break,
}

/// Its variable takes every `step`th value in `start..end`, from the top if that is negative.
pub struct Loop {
    pub depth: usize,
    pub ty: Type,
    pub start: i64,
    pub end: Expr,
    pub step: i64,
    pub body: Vec<Stmt>,
    pub freedom: Freedom,
}

/// What the statements of a loop allow, by their construction. Each allows less than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freedom {
    /// Its iterations are independent for any sizes, but for reductions and private variables.
    Independent,
    /// The same, in a way that `do concurrent` cannot say.
    Inferable,
    /// They depend on each other, or may for all that the generator knows.
    Unknown,
}

pub struct Nest {
    pub seed: u64,
    pub language: Language,
    pub style: Style,
    pub views: Vec<View>,
    pub scalars: Vec<Scalar>,
    /// By [`Size`].
    pub sizes: [i64; 4],
    pub body: Vec<Stmt>,
}

impl Nest {
    pub fn type_of(&self, place: &Place) -> Type {
        match *place {
            Place::Scalar(scalar) => self.scalars[scalar].ty,
            Place::Element(view, _) => OBJECTS[self.views[view].object].ty,
        }
    }
}

impl Place {
    pub fn load(&self) -> Expr {
        Expr::Load(self.clone())
    }
}

impl Expr {
    pub fn join(self, operator: Operator, other: impl Into<Expr>) -> Expr {
        Expr::Binary(operator, Box::new([self, other.into()]))
    }

    pub fn to(self, ty: Type) -> Expr {
        Expr::Convert(ty, Box::new(self))
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::Constant(value)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident $neutral:literal,)*) => {$(
        impl<T: Into<Expr>> $name<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                match other.into() {
                    Expr::Constant($neutral) => self,
                    other => self.join(Operator::$operator, other),
                }
            }
        }
    )*};
}

operators!(Add add Add 0, Sub sub Subtract 0, Mul mul Multiply 1,);
