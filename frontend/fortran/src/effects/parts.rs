//! Which part of which variable a designator means, and whether two parts may share storage.

use std::iter::zip;

use hir::BinaryOp;
use hir::visit::with_stack;

use crate::tree::{
    Attributes, Expr, ExprKind, Operator, Origin, Program, Route, Subscript, SymbolId, SymbolKind,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub variable: SymbolId,
    pub fields: Vec<u32>,
    /// It is reached through a pointer, or shares its storage with other names.
    pub is_pointer: bool,
    pub is_target: bool,
    /// How the part is picked. `None` where elements are read in another order than the value's.
    pub pattern: Option<Vec<Step>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// What this pointer or associate name stands for.
    Behind(Expr),
    One(Position),
    Range {
        first: Position,
        stride: Position,
        is_whole: bool,
    },
}

/// A subscript, as its variable part and a constant that is added to that.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    base: Base,
    offset: i128,
}

#[derive(Clone, Debug, PartialEq)]
enum Base {
    Zero,
    LowerBound,
    Written(Expr),
}

impl Position {
    pub fn constant(offset: i128) -> Position {
        Position { base: Base::Zero, offset }
    }

    pub fn of(expr: &Expr) -> Position {
        match (&*expr.kind, expr.as_int()) {
            (_, Some(value)) => Position::constant(value),
            (
                ExprKind::Binary(
                    Operator::Arithmetic(op @ (BinaryOp::Add | BinaryOp::Subtract)),
                    [left, right],
                ),
                _,
            ) if let Some(value) = right.as_int() => {
                let Position { base, offset } = Position::of(left);
                Position {
                    base,
                    offset: if *op == BinaryOp::Add {
                        offset.wrapping_add(value)
                    } else {
                        offset.wrapping_sub(value)
                    },
                }
            }
            _ => Position { base: Base::Written(expr.clone()), offset: 0 },
        }
    }

    fn lower_bound(program: &Program, array: &Expr, dimension: usize) -> Position {
        let lower = program
            .entity(array)
            .and_then(|it| program[it].as_object())
            .map_or(Some(1), |it| it.lowers().get(dimension).copied().flatten());
        lower.map_or(Position { base: Base::LowerBound, offset: 0 }, |it| {
            Position::constant(it.into())
        })
    }

    /// Whether it is this variable, give or take a constant.
    pub fn follows(&self, variable: SymbolId) -> bool {
        matches!(&self.base, Base::Written(it) if it.as_symbol() == Some(variable))
    }

    pub fn distance_to(&self, other: &Position) -> Option<i128> {
        (self.base == other.base).then(|| other.offset.wrapping_sub(self.offset))
    }
}

impl Part {
    /// `None` for what is no variable.
    pub fn of(program: &Program, designator: &Expr) -> Option<Part> {
        let behind = || Some(vec![Step::Behind(designator.clone())]);
        let Some(base) = designator.base() else {
            return match &*designator.kind {
                ExprKind::Named(id) if let Some(selector) = program.selector(designator) => Some(
                    Part::of(program, selector)
                        .map_or(Part::whole(program, *id), |it| Part { pattern: behind(), ..it }),
                ),
                ExprKind::Named(id) if program[*id].is_variable() => {
                    Some(Part::whole(program, *id))
                }
                ExprKind::Call(call) if program.has(designator, Attributes::POINTER) => {
                    Some(Part {
                        is_pointer: true,
                        pattern: None,
                        ..Part::whole(program, call.procedure)
                    })
                }
                _ => None,
            };
        };
        let mut part = Part::of(program, base)?;
        match &*designator.kind {
            ExprKind::Field(_, position) => {
                part = part.by_element(program, base, false);
                part.fields.push(*position);
                // Pointers in different elements may overlap in any way.
                if program.has(designator, Attributes::POINTER) {
                    (part.is_pointer, part.pattern) = (true, behind());
                }
            }
            ExprKind::Subscripted(_, subscripts) => {
                let step = |(dimension, subscript): (usize, &Subscript)| match subscript {
                    Subscript::Index(index) => {
                        (index.rank() == 0).then(|| Step::One(Position::of(index)))
                    }
                    Subscript::Range(parts @ [first, _, stride]) => Some(Step::Range {
                        first: first.as_ref().map_or_else(
                            || Position::lower_bound(program, base, dimension),
                            Position::of,
                        ),
                        stride: stride.as_ref().map_or(Position::constant(1), Position::of),
                        is_whole: parts.iter().all(Option::is_none),
                    }),
                };
                part.pattern = part
                    .pattern
                    .zip(subscripts.iter().enumerate().map(step).collect::<Option<Vec<_>>>())
                    .map(|(own, more)| [own, more].concat());
            }
            ExprKind::ComplexPart(..) => part = part.by_element(program, base, false),
            _ => part.pattern = None,
        }
        Some(part)
    }

    fn whole(program: &Program, variable: SymbolId) -> Part {
        let symbol = &program[variable];
        let is_target = symbol.has(Attributes::TARGET | Attributes::LOCATED);
        let overlay = symbol.as_object().and_then(|it| it.overlay).map(|it| &program[it.0]);
        let has_aliases = overlay.is_some_and(|it| {
            program[it.scope].symbols.iter().any(|&it| program[it].has(Attributes::EQUIVALENCE))
        });
        // Two arguments that are targets may be one object.
        let is_pointer = symbol
            .has(Attributes::POINTER | Attributes::EQUIVALENCE | Attributes::POINTEE)
            || symbol.attributes.contains(Attributes::TARGET | Attributes::DUMMY);
        Part {
            variable,
            fields: Vec::new(),
            is_pointer,
            is_target: is_target || has_aliases,
            pattern: Some(Vec::new()),
        }
    }

    /// With a range for each dimension of a whole array. A scalar that `is_repeated` for every element has no pattern.
    pub fn by_element(mut self, program: &Program, value: &Expr, is_repeated: bool) -> Part {
        let range = |dimension| Step::Range {
            first: Position::lower_bound(program, value, dimension),
            stride: Position::constant(1),
            is_whole: true,
        };
        match &mut self.pattern {
            _ if value.rank() == 0 && is_repeated => self.pattern = None,
            Some(steps) if !steps.iter().any(|it| matches!(it, Step::Range { .. })) => {
                steps.extend((0..value.rank()).map(range))
            }
            _ => {}
        }
        self
    }

    /// Whether one is a part of the other, by their names.
    pub fn is_nested_with(&self, other: &Part) -> bool {
        self.variable == other.variable
            && zip(&self.fields, &other.fields).all(|(left, right)| left == right)
    }

    pub fn may_share(&self, other: &Part) -> bool {
        self.is_nested_with(other)
            || self.is_pointer && (other.is_pointer || other.is_target)
            || other.is_pointer && self.is_target
    }
}

/// The subscripts and the ends of substrings in a designator, and what it is a part of if that is no variable.
pub fn choosers(designator: &Expr) -> Vec<&Expr> {
    designator
        .parts()
        .flat_map(|part| part.operands().into_iter().skip(usize::from(part.base().is_some())))
        .collect()
}

/// Visits the designators in an expression that are not just the start of a longer one. Those in
/// the body of a statement function count too.
pub fn each_designator<'e>(program: &'e Program, expr: &'e Expr, visit: &mut dyn FnMut(&'e Expr)) {
    if let ExprKind::Formula(id, _) = &*expr.kind
        && let SymbolKind::Formula(formula) = &program[*id].kind
    {
        each_designator(program, &formula.body, visit);
    }
    choosers(expr).into_iter().for_each(|it| with_stack(|| each_designator(program, it, visit)));
    if expr.root().is_some() {
        visit(expr);
    }
}

/// Whether `reader` reads something that lies in `designator`, or that this lies in.
pub fn is_read_within(
    program: &Program,
    designator: &Expr,
    reader: &Expr,
    counts_aliases: bool,
) -> bool {
    let (Some(own), mut is_read) = (Part::of(program, designator), false) else { return false };
    each_designator(program, reader, &mut |it| {
        is_read |= Part::of(program, it).is_some_and(|it| {
            if counts_aliases { own.may_share(&it) } else { own.is_nested_with(&it) }
        })
    });
    is_read
}

/// Whether a call may read a part of a variable, other than through its arguments.
pub fn call_may_read(
    program: &Program,
    procedure: SymbolId,
    route: &Route,
    written: &Part,
) -> bool {
    let (symbol, has_aliases) =
        (&program[written.variable], written.is_pointer || written.is_target);
    let is_common = symbol.as_object().is_some_and(|it| it.overlay.is_some());
    let is_public = has_aliases
        || is_common
        || program[symbol.scope].is_module()
        || symbol.has(Attributes::SAVE | Attributes::DATA)
        || symbol.initial().is_some();
    let Some(callee) = program[procedure].as_procedure() else { return false };
    match callee.reach.as_ref().filter(|_| *route == Route::Direct) {
        Some(reach) => {
            reach.variables.contains(&written.variable)
                || is_common && reach.has_commons
                || has_aliases && reach.has_aliases
                || is_public && reach.is_open
        }
        None => is_public || callee.origin == Origin::Internal,
    }
}

/// Whether a function that `reader` refers to may read what `target` is a part of.
pub fn may_be_read_by(program: &Program, target: &Expr, reader: &Expr) -> bool {
    Part::of(program, target).is_some_and(|written| reader.any(&mut |it| matches!(&*it.kind, ExprKind::Call(call) if call_may_read(program, call.procedure, &call.route, &written))))
}
