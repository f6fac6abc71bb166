//! An interpreter for the `hir` that computations on constants become. It yields `None` for code
//! that reads a variable of the program, that is undefined, or that would take too long.
//!
//! Fortran's constants need more than `hir`'s evaluator: `sum`, `reshape` and the like are loops
//! over arrays. So this adds memory, statements and calls to it. An address here is an integer.

use hir::constant::{Constant, Evaluator};
use hir::*;
use rustc_hash::FxHashMap;

use super::library;

const MOST_STEPS: u32 = 1 << 24;
const MOST_BYTES: usize = 1 << 26;
/// The value of what has the type `Void`.
const NOTHING: Constant = Constant::Int(0);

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
    Return(Constant),
}

impl Evaluator for Machine<'_> {
    fn module(&self) -> &Module {
        self.module
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<Constant> {
        self.steps = Some(self.steps + 1).filter(|&steps| steps < MOST_STEPS)?;
        visit::with_stack(|| match &expr.kind {
            ExprKind::Zero if expr.ty == Type::Void => Some(NOTHING),
            ExprKind::Convert(operand) if expr.ty == Type::Void => self.evaluate(operand),
            ExprKind::Load(place) => self.locate(place).and_then(|at| self.read(at, &expr.ty)),
            ExprKind::Sequence(stmts, value) => self.run(stmts).and_then(|()| self.evaluate(value)),
            ExprKind::Call(call) => self.call(call, &expr.ty),
            ExprKind::Intrinsic(
                which @ (Intrinsic::FillBytes | Intrinsic::CopyBytes),
                operands,
            ) => {
                let name = if *which == Intrinsic::FillBytes { "memset" } else { "memmove" };
                self.evaluate_all(operands).and_then(|values| self.memory_routine(name, &values))
            }
            _ => self.operation(expr),
        })
    }

    fn variable_address(&mut self, variable: VarId) -> Option<Constant> {
        self.variable(variable).map(|at| Constant::Int(at as i128))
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

    pub fn read(&self, at: usize, ty: &Type) -> Option<Constant> {
        image::decode(self.bytes(at, self.size(ty)?)?, ty)
    }

    fn locate(&mut self, place: &Place) -> Option<usize> {
        self.address(place)?.as_int()?.try_into().ok()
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

    fn memory_routine(&mut self, name: &str, values: &[Constant]) -> Option<Constant> {
        let size = |value: &Constant| usize::try_from(value.as_int()?).ok();
        Some(Constant::Int(
            match (name, &values.iter().map(size).collect::<Option<Vec<_>>>()?[..]) {
                ("malloc", &[bytes]) => self.allocate(bytes)? as i128,
                ("free", _) => 0,
                ("memcmp", &[a, b, count]) => {
                    self.bytes(a, count)?.cmp(self.bytes(b, count)?) as i128
                }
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
            },
        ))
    }

    fn call(&mut self, call: &Call, ty: &Type) -> Option<Constant> {
        let (function, values) =
            (&self.module[call.direct_callee()?], self.evaluate_all(&call.arguments)?);
        let Some(body) = &function.body else {
            let name = function.symbol.name.as_str();
            return self.memory_routine(name, &values).or_else(|| library::call(name, &values, ty));
        };
        for (&parameter, value) in std::iter::zip(&function.parameters, values) {
            self.declare(parameter)?;
            self.assign(&self.module.place(parameter), value)?;
        }
        Some(if let Flow::Return(value) = self.block(body)? { value } else { NOTHING })
    }

    fn assign(&mut self, place: &Place, value: Constant) -> Option<()> {
        let at = self.locate(place).filter(|_| !place.ty.is_aggregate())?;
        self.put(at, &image::encode(&value, self.size(&place.ty)?)?)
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
                    value.as_ref().map_or(Some(NOTHING), |it| self.evaluate(it))?,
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
