//! Typed expressions. One whose value is known is a [`ExprKind::Constant`], however it was written.

use std::rc::Rc;

use hir::{BinaryOp, Comparison};
use source::Span;

use super::constant::Constant;
use super::types::{SymbolId, Type};
use crate::syntax::ast::Passing;

/// An array of assumed rank has this many dimensions. Those that its argument lacks have one element.
pub const MOST_RANK: usize = 15;

/// The extents, fastest first, where they are constants. A scalar has none.
pub type Shape = Vec<Option<i64>>;

/// Cheap to clone. Two are equal if they compute alike, wherever they stand.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Rc<ExprKind>,
    pub ty: Type,
    pub is_polymorphic: bool,
    pub shape: Shape,
    /// Of text, in characters, where it is a constant.
    pub length: Option<i64>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Constant(Constant),
    /// A named constant or its component, with lower bounds other than 1.
    Rebased(Constant, Vec<i64>),
    /// Text that becomes the bytes of any type which is wanted.
    Hollerith(Constant),
    /// An actual argument that says how it travels.
    Passed(Passing, Expr),
    /// A whole variable, or a procedure.
    Named(SymbolId),
    /// A field of a record, or of each record of an array. An extension's first field is its parent.
    Field(Expr, u32),
    /// The real or, if true, the imaginary part.
    ComplexPart(Expr, bool),
    /// In `a(:)%b(i)`, the base is `a(:)%b`, whose shape is that of `b` alone.
    Subscripted(Expr, Vec<Subscript>),
    Substring(Expr, [Option<Expr>; 2]),
    /// The same value, and no variable.
    Parenthesized(Expr),
    Negate(Expr),
    Not(Expr),
    /// Operands of different types meet in their [common](Type::common) one.
    Binary(Operator, [Expr; 2]),
    /// To the expression's type, and if there is a length, cut or padded to that.
    Convert(Expr, Option<Expr>),
    /// The items have the expression's type. There is a length if the constructor states one.
    Array(Vec<Item>, Option<Expr>),
    /// Each value with the fields that lead to its component. The others have their defaults.
    Structure(Vec<(Vec<u32>, Expr)>),
    Call(Call),
    Intrinsic(Intrinsic),
    /// A statement function, and its arguments.
    Formula(SymbolId, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Arithmetic(BinaryOp),
    Power,
    Compare(Comparison),
    And,
    Or,
    Join,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subscript {
    /// A scalar, or a vector.
    Index(Expr),
    /// The first, the last and the stride.
    Range([Option<Expr>; 3]),
}

/// Of an array constructor, or of a transfer.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Value(Expr),
    Loop(Control, Vec<Item>),
}

/// `variable = start, end, step`.
#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    pub variable: SymbolId,
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Gives the interface.
    pub procedure: SymbolId,
    pub route: Route,
    /// One for each dummy argument, if the interface is explicit.
    pub arguments: Vec<Option<Expr>>,
    /// The labels of the alternate returns.
    pub returns: Vec<u32>,
    /// The procedure is elemental, and is called for each element of some arguments.
    pub is_elemental: bool,
}

/// How a call finds its code.
#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// The symbol is the procedure, or a dummy or a pointer that holds it.
    Direct,
    /// At this position among the bindings of an object's dynamic type.
    Binding(Owner, usize),
    /// The pointer component that these fields lead to.
    Component(Owner, Vec<u32>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Argument(usize),
    Unpassed(Expr),
}

/// A call of a procedure that `library` lists, by its generic name.
#[derive(Clone, Debug, PartialEq)]
pub struct Intrinsic {
    pub name: &'static str,
    /// In the order of the parameters.
    pub arguments: Vec<Option<Expr>>,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.ty == other.ty
            && (Rc::ptr_eq(&self.kind, &other.kind)
                || hir::visit::with_stack(|| self.kind == other.kind))
    }
}

impl Control {
    pub fn bounds(&self) -> impl Iterator<Item = &Expr> {
        [&self.start, &self.end].into_iter().chain(&self.step)
    }
}

impl Subscript {
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Subscript::Index(index) => vec![index],
            Subscript::Range(parts) => parts.iter().flatten().collect(),
        }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Subscript::Index(index) if index.rank() > 0)
    }
}

impl Item {
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Item::Value(value) => vec![value],
            Item::Loop(control, items) => {
                control.bounds().chain(items.iter().flat_map(Item::operands)).collect()
            }
        }
    }
}

impl Call {
    pub fn operands(&self) -> Vec<&Expr> {
        let unpassed = match &self.route {
            Route::Binding(Owner::Unpassed(owner), _)
            | Route::Component(Owner::Unpassed(owner), _) => Some(owner),
            _ => None,
        };
        unpassed.into_iter().chain(self.arguments.iter().flatten()).collect()
    }
}

impl Intrinsic {
    pub fn get(&self, position: usize) -> Option<&Expr> {
        self.arguments.get(position)?.as_ref()
    }

    pub fn given(&self) -> impl Iterator<Item = &Expr> + Clone {
        self.arguments.iter().flatten()
    }
}

impl Expr {
    /// A scalar.
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr {
            kind: Rc::new(kind),
            ty,
            is_polymorphic: false,
            shape: Shape::new(),
            length: None,
            span,
        }
    }

    pub fn constant(ty: Type, constant: Constant, span: Span) -> Expr {
        let length = constant.as_text().map(|text| text.len() as i64 / ty.width());
        Expr { length, ..Expr::new(ExprKind::Constant(constant), ty, span) }
    }

    pub fn integer(ty: Type, value: impl Into<i128>, span: Span) -> Expr {
        Expr::constant(ty, Constant::Int(value.into()), span)
    }

    /// Another expression with this one's type, shape and length.
    pub fn like(&self, kind: ExprKind) -> Expr {
        Expr { kind: Rc::new(kind), ..self.clone() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements, if that is a constant.
    pub fn size(&self) -> Option<i64> {
        self.shape.iter().try_fold(1_i64, |size, extent| size.checked_mul((*extent)?))
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        match &*self.kind {
            ExprKind::Constant(it) | ExprKind::Rebased(it, _) | ExprKind::Hollerith(it) => Some(it),
            _ => None,
        }
    }

    /// The value of a scalar integer or logical constant.
    pub fn as_int(&self) -> Option<i128> {
        self.as_constant()?.as_int()
    }

    pub fn as_text(&self) -> Option<&Rc<[u8]>> {
        self.as_constant()?.as_text()
    }

    pub fn is_hollerith(&self) -> bool {
        matches!(*self.kind, ExprKind::Hollerith(_))
    }

    /// How it travels as an argument, if that is not the usual way.
    pub fn passing(&self) -> Option<Passing> {
        if let ExprKind::Passed(passing, _) = *self.kind { Some(passing) } else { None }
    }

    pub fn as_symbol(&self) -> Option<SymbolId> {
        if let ExprKind::Named(symbol) = *self.kind { Some(symbol) } else { None }
    }

    /// What a designator is a part of.
    pub fn base(&self) -> Option<&Expr> {
        match &*self.kind {
            ExprKind::Field(base, _)
            | ExprKind::ComplexPart(base, _)
            | ExprKind::Subscripted(base, _)
            | ExprKind::Substring(base, _) => Some(base),
            _ => None,
        }
    }

    /// A designator, and each shorter one that it begins with.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(Some(self), |part| part.base())
    }

    /// The symbol that a designator begins with.
    pub fn root(&self) -> Option<SymbolId> {
        self.parts().last()?.as_symbol()
    }

    pub fn has_vector_subscript(&self) -> bool {
        self.parts().any(|part| matches!(&*part.kind, ExprKind::Subscripted(_, subscripts) if subscripts.iter().any(Subscript::is_vector)))
    }

    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &*self.kind {
            Constant(_) | Rebased(..) | Hollerith(_) | Named(_) => Vec::new(),
            Field(only, _)
            | ComplexPart(only, _)
            | Parenthesized(only)
            | Passed(_, only)
            | Negate(only)
            | Not(only) => vec![only],
            Subscripted(base, subscripts) => {
                [base].into_iter().chain(subscripts.iter().flat_map(Subscript::operands)).collect()
            }
            Substring(base, ends) => [base].into_iter().chain(ends.iter().flatten()).collect(),
            Binary(_, pair) => pair.iter().collect(),
            Convert(value, length) => [value].into_iter().chain(length).collect(),
            Array(items, length) => {
                length.iter().chain(items.iter().flat_map(Item::operands)).collect()
            }
            Structure(values) => values.iter().map(|(_, value)| value).collect(),
            Call(call) => call.operands(),
            Intrinsic(call) => call.given().collect(),
            Formula(_, arguments) => arguments.iter().collect(),
        }
    }

    /// Whether `test` holds for this expression or for one inside it.
    pub fn any<'e>(&'e self, test: &mut impl FnMut(&'e Expr) -> bool) -> bool {
        test(self)
            || hir::visit::with_stack(|| {
                self.operands().into_iter().any(|operand| operand.any(test))
            })
    }

    /// Visits this expression and each one inside it.
    pub fn each<'e>(&'e self, visit: &mut impl FnMut(&'e Expr)) {
        self.any(&mut |part| {
            visit(part);
            false
        });
    }

    pub fn mentions(&self, symbol: SymbolId) -> bool {
        self.any(&mut |part| part.as_symbol() == Some(symbol))
    }
}
