//! Cuts a team kernel's body into the control flow that all threads must follow, and the plain
//! statements between.

use directives::{Leaf, Role, Setting};
use hir::visit::{Visitor, VisitorMut};
use hir::*;
use rustc_hash::FxHashMap;

use crate::common::loops::Header;

/// Each expression here is a constant or a variable that every thread has its own copy of.
pub enum Step {
    Declare(VarId),
    /// Holds no parallel region, and control neither jumps into it nor out.
    Plain(Stmt),
    /// A jump, a label or a binding.
    Uniform(Stmt),
    Region(Region),
    Workers(Workers),
    Block(Vec<Step>),
    Defer(Vec<Step>),
    If(Expr, Vec<Step>, Vec<Step>),
    /// The condition, the body and the step.
    Loop(Expr, Vec<Step>, Vec<Step>),
}

pub struct Region {
    /// The number of threads.
    pub requested: Expr,
    pub body: Block,
    /// The variables that only its first thread reaches, to add the totals of its reductions.
    pub totals: Vec<VarId>,
}

/// Code that each worker runs as if it were a team.
pub struct Workers {
    pub steps: Vec<Step>,
    /// The variables that it takes from the team.
    pub uses: Vec<VarId>,
}

pub fn each_step<'a>(steps: &'a [Step], visit: &mut impl FnMut(&'a Step)) {
    for step in steps {
        visit(step);
        match step {
            Step::Block(inner) | Step::Defer(inner) => each_step(inner, visit),
            Step::Workers(workers) => each_step(&workers.steps, visit),
            Step::If(_, first, second) | Step::Loop(_, first, second) => {
                each_step(first, visit);
                each_step(second, visit);
            }
            _ => {}
        }
    }
}

pub fn split(module: &mut Module, body: Block) -> Vec<Step> {
    let mentions = Jumps::of(&body).mentions;
    Splitter { module, mentions }.block(body)
}

#[derive(Default)]
struct Jumps {
    /// How often each label is defined or jumped to.
    mentions: FxHashMap<LabelId, usize>,
    loops: usize,
    leaves_loop: bool,
    has_region: bool,
}

impl Jumps {
    fn of(block: &[Stmt]) -> Jumps {
        let mut jumps = Jumps::default();
        jumps.block(block);
        jumps
    }
}

impl Visitor for Jumps {
    fn stmt(&mut self, stmt: &Stmt) {
        let mut mention = |label| *self.mentions.entry(label).or_default() += 1;
        let loops = self.loops;
        match &stmt.kind {
            StmtKind::Label(label) | StmtKind::Goto(label) => mention(*label),
            StmtKind::Switch(switch) => {
                switch
                    .cases
                    .iter()
                    .map(|case| case.label)
                    .chain([switch.default])
                    .for_each(mention);
            }
            StmtKind::Break | StmtKind::Continue => self.leaves_loop |= loops == 0,
            StmtKind::While(_) | StmtKind::For(_) => self.loops += 1,
            StmtKind::Construct(..) => return self.has_region = true,
            _ => {}
        }
        self.walk_stmt(stmt);
        self.loops = loops;
    }
}

/// Takes out the declarations in a statement's expressions, which last beyond it.
#[derive(Default)]
struct Declarations(Vec<VarId>);

impl VisitorMut for Declarations {
    fn block(&mut self, _: &mut Block) {}

    fn stmt(&mut self, stmt: &mut Stmt) {
        match stmt.kind {
            StmtKind::Let(variable) => {
                self.0.push(variable);
                stmt.kind = StmtKind::Block(Block::new());
            }
            _ => self.walk_stmt(stmt),
        }
    }
}

struct Splitter<'a> {
    module: &'a mut Module,
    mentions: FxHashMap<LabelId, usize>,
}

impl Splitter<'_> {
    fn block(&mut self, block: Block) -> Vec<Step> {
        let mut steps = Vec::new();
        visit::with_stack(|| block.into_iter().for_each(|stmt| self.stmt(&mut steps, stmt)));
        steps
    }

    fn is_closed(&self, stmt: &Stmt) -> bool {
        let jumps = Jumps::of(std::slice::from_ref(stmt));
        let has_all = |(label, count)| self.mentions.get(label) == Some(count);
        !jumps.has_region && !jumps.leaves_loop && jumps.mentions.iter().all(has_all)
    }

    /// The first thread may have to compute the value alone, so it passes through two variables.
    fn uniform(&mut self, steps: &mut Vec<Step>, value: Expr) -> Expr {
        let mut block = Block::new();
        let value = self.module.keep(&mut block, value);
        let value = self.module.keep(&mut block, value);
        steps.extend(self.block(block));
        value
    }

    fn stmt(&mut self, steps: &mut Vec<Step>, mut stmt: Stmt) {
        let is_closed = self.is_closed(&stmt);
        let step = match stmt.kind {
            StmtKind::Let(variable) => Step::Declare(variable),
            StmtKind::Bind(variable, address) => {
                Step::Uniform(Stmt::bind(variable, self.uniform(steps, address)))
            }
            StmtKind::Defer(block) => Step::Defer(self.block(block)),
            StmtKind::Assign(..) | StmtKind::Eval(_) => {
                let mut declarations = Declarations::default();
                declarations.stmt(&mut stmt);
                steps.extend(declarations.0.into_iter().map(Step::Declare));
                Step::Plain(stmt)
            }
            _ if is_closed => Step::Plain(stmt),
            StmtKind::Block(block) => Step::Block(self.block(block)),
            StmtKind::If(condition, then, otherwise) => {
                Step::If(self.uniform(steps, condition), self.block(then), self.block(otherwise))
            }
            StmtKind::While(repeat) => self.repeat(steps, *repeat),
            StmtKind::For(counted) => {
                let header = Header::of(&counted);
                let counter =
                    Place { access: counted.hints.counter, ..self.module.place(header.variable) };
                self.stmt(steps, counter.assign(header.start.clone()));
                let condition = header.continues(self.module.load(header.variable));
                let (body, step) = (counted.body, vec![header.advance(self.module)]);
                self.repeat(
                    steps,
                    While { condition, tests_first: true, body, step, hints: counted.hints },
                )
            }
            StmtKind::Switch(mut switch) => {
                switch.value = self.uniform(steps, switch.value);
                Step::Uniform(StmtKind::Switch(switch).into())
            }
            StmtKind::Construct(mark, code) if mark.value(Setting::Workers).is_some() => {
                let uses = uses::free_variables(self.module, &code).into_keys().collect();
                // No jump leads into a construct, so its labels have not been counted.
                Step::Workers(Workers { steps: split(self.module, code), uses })
            }
            StmtKind::Construct(mut parallel, body) if parallel.leaf == Leaf::Parallel => {
                let requested =
                    parallel.take_value(Setting::NumThreads).unwrap_or(Expr::zero(Type::U32));
                let totals = parallel.take_items(Role::LastPrivate);
                let totals = totals.iter().filter_map(|it| it.place.as_variable()).collect();
                Step::Region(Region { requested: self.uniform(steps, requested), body, totals })
            }
            _ => Step::Uniform(stmt),
        };
        steps.push(step);
    }

    fn repeat(&mut self, steps: &mut Vec<Step>, repeat: While) -> Step {
        let While { condition, tests_first, body, step, .. } = repeat;
        if tests_first {
            let leave = Stmt::when(!condition, vec![StmtKind::Break.into()]);
            return Step::Loop(
                Expr::bool(true),
                self.block(vec![leave, Stmt::block(body)]),
                self.block(step),
            );
        }
        let mut before = Block::new();
        let goes_on = self.module.define(&mut before, Expr::bool(true));
        steps.extend(self.block(before));
        let (body, mut step) = (self.block(body), self.block(step));
        let condition = self.uniform(&mut step, condition);
        step.push(Step::Plain(self.module.place(goes_on).assign(condition)));
        Step::Loop(self.module.load(goes_on), body, step)
    }
}
