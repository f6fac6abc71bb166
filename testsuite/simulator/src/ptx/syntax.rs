//! A PTX module as it is written.

use crate::real::Real;

#[derive(Default)]
pub struct Module<'a> {
    /// 78 for ISA 7.8.
    pub version: u32,
    pub target: Option<&'a str>,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub line: u32,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    pub most_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    pub body: Option<Vec<Statement<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Register,
    Parameter,
    Local,
    Shared,
    /// Constant memory too.
    Global,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub storage: Storage,
    pub ty: Type,
    pub alignment: u64,
    /// 0 for an array of no stated length.
    pub elements: u64,
    /// `%r<8>` declares `%r0` to `%r7`.
    pub numbered: Option<u32>,
    pub is_external: bool,
    pub initial: Vec<Expr<'a>>,
}

impl Variable<'_> {
    pub fn bytes(&self) -> u64 {
        self.ty.bytes() * self.elements.max(self.initial.len() as u64)
    }
}

pub enum Statement<'a> {
    Label(&'a str),
    /// The table of an indexed branch.
    Targets(&'a str, Vec<Expr<'a>>),
    Declare(Variable<'a>),
    Block(Vec<Statement<'a>>),
    Instruction(Instruction<'a>),
}

pub struct Instruction<'a> {
    pub line: u32,
    pub guard: Option<Expr<'a>>,
    pub name: &'a str,
    /// Without their dots.
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Expr<'a>>,
}

pub enum Expr<'a> {
    /// With any part after a dot, as in `%tid.x`.
    Name(&'a str),
    Integer(u64),
    Real(Real, u64),
    Not(Box<Expr<'a>>),
    Sum(Box<Expr<'a>>, u64),
    /// `generic(variable)`.
    Generic(Box<Expr<'a>>),
    /// `0xFF00(address)`: the byte under a mask.
    Byte(u64, Box<Expr<'a>>),
    /// In square brackets.
    Address(Box<Expr<'a>>),
    /// In braces or parentheses, or two results with `|` between them.
    List(Vec<Expr<'a>>),
}

impl<'a> Expr<'a> {
    /// The items of a list, or else itself.
    pub fn items(&self) -> &[Expr<'a>] {
        if let Expr::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub is_signed: bool,
    pub real: Option<Real>,
}

impl Type {
    pub const PREDICATE: Type = Type::unsigned(1);
    pub const WORD: Type = Type::unsigned(32);
    pub const ADDRESS: Type = Type::unsigned(64);

    pub const fn unsigned(bits: u32) -> Type {
        Type { bits, is_signed: false, real: None }
    }

    pub fn named(name: &str) -> Option<Type> {
        let real = |real: Real| Type { real: Some(real), ..Type::unsigned(real.bits()) };
        Some(match name.split_at_checked(1)? {
            ("p", "red") => Type::PREDICATE,
            ("f", "16") => real(Real::Half),
            ("f", "32") => real(Real::Single),
            ("f", "64") => real(Real::Double),
            (class @ ("b" | "u" | "s"), bits @ ("8" | "16" | "32" | "64")) => {
                Type { bits: bits.parse().ok()?, is_signed: class == "s", real: None }
            }
            _ => return None,
        })
    }

    pub fn bytes(self) -> u64 {
        self.bits.div_ceil(8).into()
    }

    /// A register's upper bits hold nothing in particular. This replaces them by the type's own.
    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        let spare = 64 - self.bits;
        if self.is_signed {
            ((value << spare) as i64 >> spare) as u64
        } else {
            value << spare >> spare
        }
    }

    #[inline(always)]
    pub fn number(self, value: u64) -> i128 {
        let value = self.extend(value);
        if self.is_signed { (value as i64).into() } else { value.into() }
    }

    /// The nearest number that the type has.
    pub fn saturate(self, number: i128) -> u64 {
        let least = if self.is_signed { -1 << (self.bits - 1) } else { 0 };
        number.clamp(least, least + (1 << self.bits) - 1) as u64
    }
}
