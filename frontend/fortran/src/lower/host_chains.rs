//! Which of their host's variables internal procedures need, counting those that they call.
//!
//! To pass each address down a long chain of calls would take quadratic room. So a procedure that
//! needs many takes one table of addresses instead. A construct may have private or mapped copies,
//! which its caller's table would not hold. So a procedure that a construct names, or that is passed,
//! always takes the addresses one by one, and fills a table of its own for those that it calls.

use hir::visit::{each_expr, each_stmt};
use hir::{Block, Expr, ExprKind, FunctionId, Module, Stmt, StmtKind, Type, VarId};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::closures::Captures;

/// A procedure that needs more addresses than this takes the table, if it can.
const MOST_CAPTURES: usize = 64;

/// Who calls or passes which internal procedures.
pub struct References {
    host: FunctionId,
    named: IndexMap<FunctionId, IndexSet<FunctionId>>,
    in_constructs: FxHashSet<FunctionId>,
}

impl References {
    pub fn among(module: &Module, host: FunctionId, internals: &[FunctionId]) -> References {
        let is_internal = FxHashSet::from_iter(internals);
        let named_in = |block: &[Stmt]| {
            let mut named = IndexSet::new();
            each_expr(block, |expr| match expr.kind {
                ExprKind::Function(it) if is_internal.contains(&it) => _ = named.insert(it),
                _ => {}
            });
            named
        };
        let (mut named, mut in_constructs) = (IndexMap::new(), FxHashSet::default());
        for &function in internals.iter().chain([&host]).filter(|_| !internals.is_empty()) {
            let body = module[function].body.as_deref().unwrap_or_default();
            named.insert(function, named_in(body));
            each_stmt(body, |stmt| {
                if let StmtKind::Construct(..) = stmt.kind {
                    in_constructs.extend(named_in(std::slice::from_ref(stmt)));
                }
            });
        }
        References { host, named, in_constructs }
    }

    /// Adds to each procedure's own variables those of the procedures that it names. A set stops
    /// growing once it is larger than [`MOST_CAPTURES`].
    pub fn spread(&self, own: &Captures) -> Captures {
        let mut callers = FxHashMap::<FunctionId, Vec<FunctionId>>::default();
        for &caller in own.keys() {
            self.named[&caller].iter().for_each(|&it| callers.entry(it).or_default().push(caller));
        }
        let mut captures = own.clone();
        let mut pending = Vec::from_iter(
            own.iter().flat_map(|(&function, all)| all.iter().map(move |&it| (function, it))),
        );
        while let Some((callee, variable)) = pending.pop() {
            for caller in callers.get(&callee).into_iter().flatten() {
                if captures[caller].len() <= MOST_CAPTURES && captures[caller].insert(variable) {
                    pending.push((*caller, variable));
                }
            }
        }
        captures
    }

    /// The variables of a procedure and of all that it leads to, however many.
    fn all_reached(&self, start: FunctionId, own: &Captures) -> IndexSet<VarId> {
        let (mut reached, mut next) = (IndexSet::from([start]), 0);
        while let Some(function) = reached.get_index(next) {
            reached.extend(&self.named[function]);
            next += 1;
        }
        reached.iter().flat_map(|it| &own[it]).copied().collect()
    }

    /// Completes each set that [`Self::spread`] cut short, or puts the table in its place. Returns
    /// the statements that fill the host's table.
    pub fn share_table(
        &self,
        module: &mut Module,
        own: &Captures,
        captures: &mut Captures,
        is_passed: impl Fn(FunctionId) -> bool,
    ) -> Block {
        let (fillers, readers): (IndexSet<_>, IndexSet<_>) = own
            .keys()
            .copied()
            .filter(|it| captures[it].len() > MOST_CAPTURES)
            .partition(|&it| is_passed(it) || self.in_constructs.contains(&it));
        fillers.iter().for_each(|&it| captures[&it] = self.all_reached(it, own));
        if readers.is_empty() {
            return Block::new();
        }
        let needs = Vec::from_iter(readers.iter().map(|reader| {
            let others = self.named[reader].iter().filter(|&it| !readers.contains(it));
            let passed_on = others.flat_map(|it| &captures[it]);
            IndexSet::<VarId>::from_iter(own[reader].iter().chain(passed_on).copied())
        }));
        let slots = IndexSet::from_iter(needs.iter().flatten().copied());
        let table = Table {
            variable: module.temporary(Type::byte_pointer().array(slots.len() as u64)),
            slots,
        };
        for (&reader, needs) in readers.iter().zip(&needs) {
            let bind = |&it: &VarId| Some(Stmt::bind(it, table.slot(module, it)?.load()));
            let binds = Vec::from_iter(needs.iter().filter_map(bind));
            module[reader].body.get_or_insert_default().splice(0..0, binds);
            // Inlined from its end upwards, a chain would be optimised again at each link.
            module[reader].attributes |= hir::Attributes::NEVER_INLINE;
            captures[&reader] = IndexSet::from([table.variable]);
        }
        let names_reader = |it: &FunctionId| !self.named[it].is_disjoint(&readers);
        for &filler in fillers.iter().filter(|it| names_reader(it)) {
            let fill = table.fill(module, &captures[&filler]);
            module[filler].body.get_or_insert_default().splice(0..0, fill);
        }
        if names_reader(&self.host) { table.fill(module, &table.slots) } else { Block::new() }
    }
}

struct Table {
    variable: VarId,
    slots: IndexSet<VarId>,
}

impl Table {
    fn slot(&self, module: &Module, variable: VarId) -> Option<hir::Place> {
        let position = self.slots.get_index_of(&variable)?;
        Some(module.place(self.variable).index(Expr::i64(position as i64)))
    }

    /// Declares the table, with the addresses of those of these variables that have a slot.
    fn fill(&self, module: &Module, variables: &IndexSet<VarId>) -> Block {
        let store = |&it: &VarId| Some(self.slot(module, it)?.assign(module.address(it)));
        let stores = variables.iter().filter_map(store);
        [Stmt::declare(self.variable)].into_iter().chain(stores).collect()
    }
}
