//! An interpreter for the `hir` that computations on constants become. It yields `None` for code
//! that reads a variable of the program, that is undefined, or that would take too long.

use std::cmp::Ordering;

use hir::*;
use rustc_hash::FxHashMap;

use super::library;

const MOST_STEPS: u32 = 1 << 24;
const MOST_BYTES: usize = 1 << 26;

/// An integer is wrapped to its type. An address is an integer.
#[derive(Clone, Copy)]
pub enum Datum {
    Int(i128),
    Real(Real),
    Complex(Real, Real),
}

pub struct Machine<'a> {
    module: &'a Module,
    /// No object is at address 0.
    memory: Vec<u8>,
    addresses: FxHashMap<VarId, usize>,
    steps: u32,
}

enum Flow {
    Next,
    Break,
    Continue,
    Return(Datum),
}

fn wrapped(value: i128, ty: &Type) -> Datum {
    Datum::Int(Expr::int(value, ty.clone()).as_int().unwrap_or(value))
}

fn converted(value: Datum, from: &Type, to: &Type) -> Datum {
    match (value, to) {
        (Datum::Complex(real, imaginary), &Type::Complex(part)) => {
            Datum::Complex(real.convert(part), imaginary.convert(part))
        }
        (Datum::Complex(real, _), _) => converted(Datum::Real(real), from, to),
        (Datum::Int(value), &(Type::Float(format) | Type::Complex(format))) => {
            converted(Datum::Real(Real::from_integer(value, from.is_signed(), format)), from, to)
        }
        (Datum::Int(value), _) => wrapped(value, to),
        (Datum::Real(real), &Type::Float(format)) => Datum::Real(real.convert(format)),
        (Datum::Real(real), &Type::Complex(part)) => {
            Datum::Complex(real.convert(part), Real::zero(part))
        }
        (Datum::Real(real), &Type::Int { bits, signed }) => {
            Datum::Int(real.to_integer(bits, signed))
        }
        (Datum::Real(real), _) => {
            Datum::Int((real.compare(Real::zero(real.format)) != Some(Ordering::Equal)).into())
        }
    }
}

fn order(a: Datum, b: Datum, ty: &Type) -> Option<Ordering> {
    match (a, b) {
        (Datum::Int(a), Datum::Int(b)) if ty.is_signed() => Some(a.cmp(&b)),
        (Datum::Int(a), Datum::Int(b)) => Some((a as u128).cmp(&(b as u128))),
        (Datum::Real(a), Datum::Real(b)) => a.compare(b),
        (Datum::Complex(a, b), Datum::Complex(c, d)) => {
            a.compare(c).filter(|it| it.is_eq()).and(b.compare(d).filter(|it| it.is_eq()))
        }
        _ => None,
    }
}

fn holds(comparison: Comparison, order: Option<Ordering>) -> bool {
    order.map_or(
        comparison == Comparison::NotEqual,
        match comparison {
            Comparison::Equal => Ordering::is_eq,
            Comparison::NotEqual => Ordering::is_ne,
            Comparison::Less => Ordering::is_lt,
            Comparison::LessEqual => Ordering::is_le,
            Comparison::Greater => Ordering::is_gt,
            Comparison::GreaterEqual => Ordering::is_ge,
        },
    )
}

fn binary(op: BinaryOp, a: Datum, b: Datum, ty: &Type) -> Option<Datum> {
    use BinaryOp::*;
    Some(match (op, a, b) {
        (Min | Max, ..) => {
            let beats = if op == Min { Comparison::Less } else { Comparison::Greater };
            if holds(beats, order(b, a, ty)) { b } else { a }
        }
        (_, Datum::Int(a), Datum::Int(b)) => {
            wrapped(integer_operation(op, a, b, ty.is_signed())?, ty)
        }
        (_, Datum::Real(a), Datum::Real(b)) => Datum::Real(a.binary(op, b)?),
        (Add | Subtract, Datum::Complex(a, b), Datum::Complex(c, d)) => {
            Datum::Complex(a.binary(op, c)?, b.binary(op, d)?)
        }
        (Multiply, Datum::Complex(a, b), Datum::Complex(c, d)) => Datum::Complex(
            a.binary(op, c)?.binary(Subtract, b.binary(op, d)?)?,
            a.binary(op, d)?.binary(Add, b.binary(op, c)?)?,
        ),
        _ => return None,
    })
}

fn integer_operation(op: BinaryOp, a: i128, b: i128, is_signed: bool) -> Option<i128> {
    match op {
        BinaryOp::Add => Some(a.wrapping_add(b)),
        BinaryOp::Subtract => Some(a.wrapping_sub(b)),
        BinaryOp::Multiply => Some(a.wrapping_mul(b)),
        BinaryOp::Divide => a.checked_div(b),
        BinaryOp::Remainder => a.checked_rem(b),
        BinaryOp::ShiftLeft => a.checked_shl(b.try_into().ok()?),
        BinaryOp::ShiftRight if is_signed => a.checked_shr(b.try_into().ok()?),
        BinaryOp::ShiftRight => (a as u128).checked_shr(b.try_into().ok()?).map(|it| it as i128),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => Some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        BinaryOp::Min | BinaryOp::Max => None,
    }
}

impl<'a> Machine<'a> {
    pub fn new(module: &'a Module) -> Self {
        Machine { module, memory: vec![0], addresses: FxHashMap::default(), steps: 0 }
    }

    fn allocate(&mut self, bytes: usize) -> Option<usize> {
        let start = self.memory.len();
        self.memory.resize(start.checked_add(bytes.max(1)).filter(|&end| end <= MOST_BYTES)?, 0);
        Some(start)
    }

    fn size(&self, ty: &Type) -> Option<usize> {
        self.module.size_of(ty)?.try_into().ok()
    }

    pub fn bytes(&self, at: usize, count: usize) -> Option<&[u8]> {
        self.memory.get(at..at.checked_add(count)?)
    }

    fn put(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        self.memory
            .get_mut(at..at.checked_add(bytes.len())?)
            .map(|room| room.copy_from_slice(bytes))
    }

    pub fn read(&self, at: usize, ty: &Type) -> Option<Datum> {
        let bits = |at, count| {
            Some(
                self.bytes(at, count)?
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
            )
        };
        let real = |at, format: Float| {
            let count = if format == Float::Extended { 10 } else { format.bytes() as usize };
            Some(Real { format, bits: bits(at, count)? })
        };
        Some(match *ty {
            Type::Float(format) => Datum::Real(real(at, format)?),
            Type::Complex(part) => {
                Datum::Complex(real(at, part)?, real(at + part.bytes() as usize, part)?)
            }
            Type::Bool | Type::Int { .. } | Type::Pointer(_) => {
                wrapped(bits(at, self.size(ty)?)? as i128, ty)
            }
            _ => return None,
        })
    }

    fn write(&mut self, at: usize, value: Datum, size: usize) -> Option<()> {
        match value {
            Datum::Int(value) => self.put(at, value.to_le_bytes().get(..size)?),
            Datum::Real(real) => self.put(at, real.bits.to_le_bytes().get(..size)?),
            Datum::Complex(real, imaginary) => {
                self.write(at, Datum::Real(real), size / 2)?;
                self.write(at + size / 2, Datum::Real(imaginary), size / 2)
            }
        }
    }

    /// No code here recurses, so a variable keeps the storage that it first gets.
    fn declare(&mut self, variable: VarId) -> Option<usize> {
        if !self.addresses.contains_key(&variable) {
            let address = self.allocate(self.size(&self.module[variable].ty)?)?;
            self.addresses.insert(variable, address);
        }
        self.addresses.get(&variable).copied()
    }

    fn variable(&mut self, id: VarId) -> Option<usize> {
        if let Some(&address) = self.addresses.get(&id) {
            return Some(address);
        }
        let variable = &self.module[id];
        let pieces =
            variable.global.as_ref().filter(|_| variable.is_constant)?.initializer.as_ref()?;
        let address = self.declare(id)?;
        for piece in pieces {
            let PieceValue::Bytes(bytes) = &piece.value else { return None };
            self.put(address + piece.offset as usize, bytes)?;
        }
        Some(address)
    }

    fn locate(&mut self, place: &Place) -> Option<usize> {
        match &place.kind {
            PlaceKind::Var(variable) => self.variable(*variable),
            PlaceKind::Deref(pointer) => self.address(pointer),
            PlaceKind::Index(base, index) => {
                let start = self.locate(base)? as i128;
                (start + self.integer(index)?.checked_mul(self.size(&place.ty)? as i128)?)
                    .try_into()
                    .ok()
            }
            _ => None,
        }
    }

    pub fn integer(&mut self, expr: &Expr) -> Option<i128> {
        if let Datum::Int(value) = self.evaluate(expr)? { Some(value) } else { None }
    }

    fn address(&mut self, expr: &Expr) -> Option<usize> {
        self.integer(expr)?.try_into().ok()
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<Datum> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps < MOST_STEPS)?;
        visit::with_stack(|| self.evaluate_here(expr))
    }

    fn evaluate_here(&mut self, expr: &Expr) -> Option<Datum> {
        let ty = &expr.ty;
        Some(match &expr.kind {
            ExprKind::Int(value) => wrapped(*value, ty),
            ExprKind::Zero => converted(Datum::Int(0), &Type::I32, ty),
            &ExprKind::Float(bits) => match *ty {
                Type::Float(format) => Datum::Real(Real { format, bits }),
                _ => return None,
            },
            ExprKind::Load(place) => self.locate(place).and_then(|at| self.read(at, ty))?,
            ExprKind::Address(place) => Datum::Int(self.locate(place)? as i128),
            ExprKind::Unary(op, operand) => match (op, self.evaluate(operand)?) {
                (UnaryOp::Not, Datum::Int(value)) => {
                    wrapped(if *ty == Type::Bool { value ^ 1 } else { !value }, ty)
                }
                (_, Datum::Int(value)) => wrapped(value.wrapping_neg(), ty),
                (_, Datum::Real(real)) => Datum::Real(real.negate()),
                (UnaryOp::Conjugate, Datum::Complex(real, imaginary)) => {
                    Datum::Complex(real, imaginary.negate())
                }
                (_, Datum::Complex(real, imaginary)) => {
                    Datum::Complex(real.negate(), imaginary.negate())
                }
            },
            ExprKind::Binary(op, operands) => {
                binary(*op, self.evaluate(&operands[0])?, self.evaluate(&operands[1])?, ty)?
            }
            ExprKind::Compare(comparison, operands) => {
                let order = order(
                    self.evaluate(&operands[0])?,
                    self.evaluate(&operands[1])?,
                    &operands[0].ty,
                );
                Datum::Int(holds(*comparison, order).into())
            }
            ExprKind::Convert(operand) => converted(self.evaluate(operand)?, &operand.ty, ty),
            ExprKind::Offset(operands) => {
                let step = self.size(operands[0].ty.element()?)? as i128;
                Datum::Int(
                    self.integer(&operands[0])?
                        .checked_add(self.integer(&operands[1])?.checked_mul(step)?)?,
                )
            }
            ExprKind::Conditional(operands) => {
                let chosen = if self.integer(&operands[0])? != 0 { 1 } else { 2 };
                self.evaluate(&operands[chosen])?
            }
            ExprKind::Sequence(stmts, value) => {
                self.run(stmts).and_then(|()| self.evaluate(value))?
            }
            ExprKind::Call(call) => self.call(call, ty)?,
            ExprKind::Intrinsic(intrinsic, operands) => self.intrinsic(*intrinsic, operands)?,
            _ => return None,
        })
    }

    fn all(&mut self, operands: &[Expr]) -> Option<Vec<Datum>> {
        operands.iter().map(|operand| self.evaluate(operand)).collect()
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Expr]) -> Option<Datum> {
        Some(match (intrinsic, &self.all(operands)?[..]) {
            (Intrinsic::MakeComplex, &[Datum::Real(real), Datum::Real(imaginary)]) => {
                Datum::Complex(real, imaginary)
            }
            (Intrinsic::RealPart, &[Datum::Complex(part, _)])
            | (Intrinsic::ImaginaryPart, &[Datum::Complex(_, part)]) => Datum::Real(part),
            (Intrinsic::FillBytes, values) => self.memory_routine("memset", values)?,
            (Intrinsic::CopyBytes, values) => self.memory_routine("memmove", values)?,
            (Intrinsic::Named(name), &[Datum::Int(value), ..]) => {
                let width = 8 * self.size(&operands[0].ty)? as u32;
                let bits = value as u128 & (u128::MAX >> (128 - width));
                Datum::Int(i128::from(match name {
                    "ctpop" => bits.count_ones(),
                    "ctlz" => bits.leading_zeros() - (128 - width),
                    "cttz" => bits.trailing_zeros().min(width),
                    _ => return None,
                }))
            }
            _ => return None,
        })
    }

    fn memory_routine(&mut self, name: &str, values: &[Datum]) -> Option<Datum> {
        let size = |value: &Datum| {
            if let Datum::Int(value) = *value { usize::try_from(value).ok() } else { None }
        };
        Some(Datum::Int(match (name, &values.iter().map(size).collect::<Option<Vec<_>>>()?[..]) {
            ("malloc", &[bytes]) => self.allocate(bytes)? as i128,
            ("free", _) => 0,
            ("memcmp", &[a, b, count]) => self.bytes(a, count)?.cmp(self.bytes(b, count)?) as i128,
            ("memset", &[to, byte, count]) => self
                .memory
                .get_mut(to..to.checked_add(count)?)
                .map(|room| room.fill(byte as u8))
                .map(|()| 0)?,
            ("memmove", &[to, from, count]) => {
                let bytes = self.bytes(from, count)?.to_vec();
                self.put(to, &bytes).map(|()| to as i128)?
            }
            _ => return None,
        }))
    }

    fn call(&mut self, call: &Call, ty: &Type) -> Option<Datum> {
        let (function, values) = (&self.module[call.direct_callee()?], self.all(&call.arguments)?);
        let Some(body) = &function.body else {
            let name = function.symbol.name.as_str();
            return self.memory_routine(name, &values).or_else(|| library::call(name, &values, ty));
        };
        for (&parameter, value) in std::iter::zip(&function.parameters, values) {
            self.declare(parameter)?;
            self.assign(&self.module.place(parameter), value)?;
        }
        Some(if let Flow::Return(value) = self.block(body)? { value } else { Datum::Int(0) })
    }

    fn assign(&mut self, place: &Place, value: Datum) -> Option<()> {
        let at = self.locate(place).filter(|_| !place.ty.is_aggregate())?;
        self.write(at, value, self.size(&place.ty)?)
    }

    pub fn run(&mut self, block: &[Stmt]) -> Option<()> {
        matches!(self.block(block)?, Flow::Next).then_some(())
    }

    fn block(&mut self, block: &[Stmt]) -> Option<Flow> {
        for stmt in block {
            match visit::with_stack(|| self.statement(stmt))? {
                Flow::Next => {}
                jump => return Some(jump),
            }
        }
        Some(Flow::Next)
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<Flow> {
        match &stmt.kind {
            StmtKind::Let(variable) => drop(self.declare(*variable)?),
            StmtKind::Assign(place, value) => {
                self.evaluate(value).and_then(|value| self.assign(place, value))?
            }
            StmtKind::Eval(value) => drop(self.evaluate(value)?),
            // All that such code defers is to free its temporaries.
            StmtKind::Defer(_) => {}
            StmtKind::Block(block) => return self.block(block),
            StmtKind::If(condition, then, otherwise) => {
                let chosen = if self.integer(condition)? != 0 { then } else { otherwise };
                return self.block(chosen);
            }
            StmtKind::While(repeat) if repeat.tests_first => {
                return self.repeat(&repeat.condition, &repeat.body, &repeat.step);
            }
            StmtKind::For(counted) if counted.relation == Relation::Less => {
                let counter = self.module.place(counted.variable);
                self.evaluate(&counted.start).and_then(|start| self.assign(&counter, start))?;
                let step = counter.clone().assign(counter.clone().load() + counted.step.clone());
                return self.repeat(
                    &counter.load().less_than(counted.limit.clone()),
                    &counted.body,
                    &[step],
                );
            }
            StmtKind::Break => return Some(Flow::Break),
            StmtKind::Continue => return Some(Flow::Continue),
            StmtKind::Return(value) => {
                return Some(Flow::Return(
                    value.as_ref().map_or(Some(Datum::Int(0)), |it| self.evaluate(it))?,
                ));
            }
            _ => return None,
        }
        Some(Flow::Next)
    }

    fn repeat(&mut self, condition: &Expr, body: &[Stmt], step: &[Stmt]) -> Option<Flow> {
        while self.integer(condition)? != 0 {
            match self.block(body)? {
                Flow::Next | Flow::Continue => self.run(step)?,
                Flow::Break => break,
                done => return Some(done),
            }
        }
        Some(Flow::Next)
    }
}
