//! The arithmetic of one counted loop. It is all unsigned, so that no range of the loop's own type
//! can overflow it.

use hir::*;

/// A counted loop without its body.
#[derive(Clone, Debug)]
pub struct Header {
    pub variable: VarId,
    pub start: Expr,
    pub relation: Relation,
    pub limit: Expr,
    pub step: Expr,
}

/// An iteration's number, or a count of iterations.
pub fn number(value: u64) -> Expr {
    Expr::int(value, Type::U64)
}

fn unsigned(value: Expr) -> Expr {
    let ty = match value.ty {
        Type::Int { bits, .. } => Type::Int { bits, signed: false },
        _ => Type::U64,
    };
    value.convert(ty)
}

impl Header {
    pub fn of(counted: &For) -> Header {
        Header {
            variable: counted.variable,
            start: counted.start.clone(),
            relation: counted.relation,
            limit: counted.limit.clone(),
            step: counted.step.clone(),
        }
    }

    pub fn with_body(self, body: Block, hints: LoopHints) -> For {
        let Header { variable, start, relation, limit, step } = self;
        For { variable, start, relation, limit, step, body, hints }
    }

    pub fn around(self, body: Block, hints: LoopHints) -> Stmt {
        StmtKind::For(Box::new(self.with_body(body, hints))).into()
    }

    pub fn bounds(&self) -> [&Expr; 3] {
        [&self.start, &self.limit, &self.step]
    }

    /// The same loop, with its bounds evaluated at the end of `block`.
    pub fn settled(&self, module: &mut Module, block: &mut Block) -> Header {
        let [start, limit, step] = self.bounds().map(|bound| module.keep(block, bound.clone()));
        Header { start, limit, step, ..*self }
    }

    fn rises(&self) -> Expr {
        let is_pointer = self.start.ty.is_pointer();
        match self.relation {
            Relation::Less | Relation::LessEqual => Expr::bool(true),
            Relation::Greater | Relation::GreaterEqual => Expr::bool(false),
            Relation::NotEqual if !is_pointer => self.step.clone().equals(self.step.like(1)),
            Relation::NotEqual | Relation::Through => {
                self.step.like(0).less_than(self.step.clone())
            }
        }
    }

    /// Whether the loop goes on when its variable has this value.
    pub fn continues(&self, value: Expr) -> Expr {
        let value = value.convert(self.limit.ty.clone());
        let test = |comparison| value.clone().compare(comparison, self.limit.clone());
        match self.relation {
            Relation::Less => test(Comparison::Less),
            Relation::LessEqual => test(Comparison::LessEqual),
            Relation::Greater => test(Comparison::Greater),
            Relation::GreaterEqual => test(Comparison::GreaterEqual),
            Relation::NotEqual => test(Comparison::NotEqual),
            Relation::Through => {
                self.rises().select(test(Comparison::LessEqual), test(Comparison::GreaterEqual))
            }
        }
    }

    /// How many whole steps lead from the start to `end`, less `short` units of distance.
    /// It has the width of `end`.
    fn steps_to(&self, module: &Module, end: Expr, short: i64) -> Expr {
        let start = unsigned(self.start.clone().convert(end.ty.clone()));
        let (end, step) = (unsigned(end), unsigned(self.step.clone()));
        let distance = self.rises().select(end.clone() - start.clone(), start - end);
        let step = self.rises().select(step.clone(), step.like(0) - step);
        let mut step = step.convert(distance.ty.clone());
        if let Type::Pointer(element) = &self.start.ty {
            step = step * module.size(element).convert(Type::U64);
        }
        (distance - short) / step
    }

    /// The number of iterations, as a `U64`.
    pub fn count(&self, module: &Module) -> Expr {
        let limit = self.limit.clone();
        let steps = match self.relation {
            // The variable may wrap round its own type on the way.
            Relation::NotEqual => {
                return self.position(module, limit.convert(self.start.ty.clone()));
            }
            // Only these are sure to have fewer iterations than their type has values.
            Relation::Less | Relation::Greater => self.steps_to(module, limit, 1),
            _ => self.position(module, limit),
        };
        let none = steps.like(0);
        self.continues(self.start.clone()).select(steps + 1, none).convert(Type::U64)
    }

    /// The number of the iteration in which the variable has this value.
    pub fn position(&self, module: &Module, value: Expr) -> Expr {
        self.steps_to(module, value, 0).convert(Type::U64)
    }

    /// The variable's value in the iteration with this number.
    pub fn value_at(&self, index: Expr) -> Expr {
        let start = self.start.clone();
        let step = unsigned(self.step.clone());
        let moved = index.convert(step.ty.clone()) * step;
        match start.ty.clone() {
            Type::Pointer(_) => start.offset(moved),
            ty => (unsigned(start) + moved).convert(ty),
        }
    }

    /// The same for an iteration that runs. Where the sum cannot overflow it is signed, which lets
    /// the optimiser fold the start into addresses.
    pub fn value_in(&self, index: Expr) -> Expr {
        let is_signed = matches!(self.start.ty, Type::Int { bits: 32.., signed: true });
        match (self.start.as_int(), self.step.as_int()) {
            (Some(0..), Some(1)) if is_signed => {
                self.start.clone() + index.convert(self.start.ty.clone())
            }
            _ => self.value_at(index),
        }
    }

    /// The narrowest type that holds the number of each iteration.
    pub fn position_type(&self) -> Type {
        if matches!(self.start.ty, Type::Int { bits: ..=32, .. }) { Type::U32 } else { Type::U64 }
    }

    pub fn advance(&self, module: &Module) -> Stmt {
        let (value, step) = (module.load(self.variable), self.step.clone());
        let next = if value.ty.is_pointer() { value.offset(step) } else { value + step };
        module.place(self.variable).assign(next)
    }
}
