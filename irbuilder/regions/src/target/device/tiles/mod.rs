//! On `cpu`, runs neighbouring iterations of a fused loop in step, as a GPU's warp does.
//!
//! In a kernel that is written for a GPU, neighbouring threads touch neighbouring data, and each
//! one's inner loop strides through memory. A core would miss its caches at each step of that, and use
//! no vectors. So the inner loop moves outside a *tile* of iterations, whose *lanes* each keep their own
//! scalars. Every lane does the same arithmetic in the same order as before.
//!
//! ```text
//! for j {                              for each tile of j {
//!   sum = 0                              for lane { sums[lane] = 0 }
//!   for k { sum += a[k][j] }       =>    for k { for lane { sums[lane] += a[k][j + lane] } }
//!   b[j] = sum                           for lane { b[j + lane] = sums[lane] }
//! }                                    }
//! ```

mod counting;
mod plan;

use hir::uses::{Usage, free_variables};
use hir::*;
use indexmap::IndexMap;
use plan::Step;
pub use plan::{Plan, Surroundings, privates_of};

use crate::common::loops::{Header, number};

/// Enough to use whole cache lines, and few enough for the lanes' scalars to stay in the first cache.
const MOST_LANES: u64 = 128;
/// Fewer would not make up for the work of starting a loop over them.
const FEWEST_LANES: u64 = 8;

struct Tile<'a> {
    plan: &'a Plan,
    /// The loop's variable in the first lane, and the number of lanes.
    first: Expr,
    lanes: Expr,
    /// For each scalar, the address of an array with an element for each lane.
    arrays: IndexMap<VarId, Expr>,
}

/// Runs `length` iterations, from the one that the loop's variable is at.
pub fn run(module: &mut Module, plan: &Plan, length: Expr) -> Block {
    let (mut block, mut tile) = (Block::new(), Block::new());
    let (left, variable) = (module.define(&mut block, length), plan.header.variable);
    let lanes = module.keep(&mut tile, module.load(left).min(number(MOST_LANES)));
    let first = module.keep(&mut tile, module.load(variable));
    let mut arrays = IndexMap::new();
    for &scalar in &plan.scalars {
        let ty = &module[scalar].ty;
        let element = if ty.is_pointer() { Type::byte_pointer() } else { ty.clone() };
        let array = module.declare(&mut tile, element.array(MOST_LANES));
        let start = module.place(array).index(number(0)).address();
        arrays.insert(scalar, module.keep(&mut tile, start));
    }
    tile.extend(plan.counters.iter().copied().map(Stmt::declare));
    tile.extend(plan.derivations.iter().cloned());
    let next = Header { start: first.clone(), ..plan.header.clone() }.value_at(lanes.clone());
    tile.extend(Tile { plan, first, lanes: lanes.clone(), arrays }.emit(module, &plan.steps));
    tile.push(module.place(variable).assign(next));
    tile.push(module.place(left).assign(module.load(left) - lanes));
    let is_long = module.load(left).compare(Comparison::GreaterEqual, number(FEWEST_LANES));
    block.push(Stmt::repeat(is_long, tile, Block::new()));
    let rest = module.load(left);
    block.push(each_lane(module, plan, rest, |_, _| plan.whole.clone()));
    block
}

/// Runs `body` for so many lanes, and moves the loop's variable past them.
fn each_lane(
    module: &mut Module,
    plan: &Plan,
    lanes: Expr,
    body: impl FnOnce(&mut Module, Expr) -> Block,
) -> Stmt {
    let mut block = Block::new();
    let lane = module.define(&mut block, number(0));
    let current = module.load(lane);
    let step = vec![module.place(lane).assign(current.clone() + 1), plan.header.advance(module)];
    let (condition, body) = (current.clone().less_than(lanes), body(module, current));
    let repeat = While { condition, tests_first: true, body, step, hints: plan.hints };
    block.push(StmtKind::While(Box::new(repeat)).into());
    Stmt::block(block)
}

impl Tile<'_> {
    fn emit(&self, module: &mut Module, steps: &[Step]) -> Block {
        let mut block = Block::new();
        for step in steps {
            match step {
                Step::Apart(code) => block.extend(self.apart(module, code)),
                Step::Together(header, hints, inner) => {
                    block.push(header.clone().around(self.emit(module, inner), *hints));
                }
            }
        }
        block
    }

    fn apart(&self, module: &mut Module, code: &[Stmt]) -> [Stmt; 2] {
        let rewind = module.place(self.plan.header.variable).assign(self.first.clone());
        let body = |module: &mut Module, lane: Expr| {
            let (mut before, mut after) = (self.plan.derivations.clone(), Block::new());
            for (scalar, usage) in free_variables(module, code) {
                let Some(array) = self.arrays.get(&scalar) else { continue };
                let (own, kept) =
                    (module.place(scalar), array.clone().offset(lane.clone()).deref());
                let value = kept.clone().load().convert(own.ty.clone());
                before.extend([Stmt::declare(scalar), own.clone().assign(value)]);
                if usage.contains(Usage::WRITTEN) {
                    after.push(kept.clone().assign(own.load().convert(kept.ty)));
                }
            }
            [before, vec![Stmt::block(code.to_vec())], after].concat()
        };
        [rewind, each_lane(module, self.plan, self.lanes.clone(), body)]
    }
}
