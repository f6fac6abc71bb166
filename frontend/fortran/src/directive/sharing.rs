//! The clauses that Fortran itself implies, and those whose meaning depends on an item's type.

use constructs::{base_variable, is_listed, whole_item};
use directives::{
    Category, DependKind, Direction, Leaf, MapBehavior, MapModifiers, Operand, Role, Standard,
};
use hir::uses::free_variables;
use hir::visit::{VisitorMut, each_stmt};
use hir::*;
use rustc_hash::FxHashSet;

use super::operands::Operands;
use crate::Result;
use crate::ast;
use crate::lower::{self, Lowering, Value};

fn names(construct: &Construct, variable: VarId) -> bool {
    let is_it =
        |operand| matches!(operand, Operand::Place(it) if base_variable(it) == Some(variable));
    construct.kinds().flat_map(ClauseKind::operands).any(is_it)
}

fn is_assumed_size(ty: &Type) -> bool {
    matches!(ty, Type::Array(_, Length::Unknown))
}

/// The variables of the counted loops in a block, once each.
fn counters(block: &[Stmt]) -> indexmap::IndexSet<VarId> {
    let mut found = indexmap::IndexSet::new();
    each_stmt(block, |stmt| {
        if let StmtKind::For(counted) = &stmt.kind {
            found.insert(counted.variable);
        }
    });
    found
}

/// Whether a construct keeps the last value of a variable that only shared loops count with.
fn is_result_of_shared_loop(block: &[Stmt], variable: VarId) -> bool {
    let copies_out = |kind: &ClauseKind| matches!(kind, ClauseKind::Listed(Role::LastPrivate, it) if it.place.as_variable() == Some(variable));
    let (mut loops, mut shared, mut is_kept) = (0, FxHashSet::default(), false);
    each_stmt(block, |stmt| match &stmt.kind {
        StmtKind::For(counted) => loops += usize::from(counted.variable == variable),
        StmtKind::Construct(construct, body)
            if construct.leaf != Leaf::Simd
                && uses::loop_variables(body, uses::loop_depth(construct)).contains(&variable) =>
        {
            // The leaves of one directive have one loop.
            shared.insert(construct.directive);
            is_kept |= construct.kinds().any(copies_out);
        }
        _ => {}
    });
    is_kept && loops <= shared.len()
}

/// Gives each loop of an OpenACC region a variable of its own, as the standard does, unless the
/// region reads the one that it has outside the loops that count with it.
pub fn own_counters(module: &mut Module, body: &mut Block) {
    struct Owner<'m> {
        module: &'m mut Module,
        variable: VarId,
        /// Its stand-in, inside a loop.
        own: Option<VarId>,
    }
    impl VisitorMut for Owner<'_> {
        fn stmt(&mut self, stmt: &mut Stmt) {
            match &mut stmt.kind {
                StmtKind::For(counted) if counted.variable == self.variable => {
                    let Variable { name, ty, span, .. } = self.module[self.variable].clone();
                    let own = self
                        .module
                        .variables
                        .alloc(Variable { is_exclusive: true, ..Variable::local(name, ty, span) });
                    let outer = self.own.replace(own);
                    self.block(&mut counted.body);
                    (counted.variable, self.own) = (own, outer);
                    let looping = std::mem::replace(stmt, Stmt::block(Vec::new()).at(stmt.span));
                    stmt.kind = StmtKind::Block(vec![Stmt::declare(own), looping]);
                }
                _ => self.walk_stmt(stmt),
            }
        }

        fn place(&mut self, place: &mut Place) {
            match (&mut place.kind, self.own) {
                (PlaceKind::Var(it), Some(own)) if *it == self.variable => *it = own,
                _ => self.walk_place(place),
            }
        }
    }
    for variable in counters(body) {
        let mut owned = body.clone();
        Owner { module, variable, own: None }.block(&mut owned);
        if !free_variables(module, &owned).contains_key(&variable) {
            *body = owned;
        }
    }
}

impl Operands<'_> {
    pub fn imply_clauses(&mut self, leaves: &mut [Construct], body: &Block) -> Result<()> {
        for clause in leaves.iter_mut().flat_map(|leaf| &mut leaf.clauses) {
            self.settle_clause(clause)?;
        }
        let this = &mut *self.lowering;
        if let ([ast::Stmt { kind: ast::StmtKind::Concurrent(header, _), .. }], [.., innermost]) =
            (self.body, &mut *leaves)
            && hir::uses::loop_depth(innermost) > 0
        {
            this.describe_concurrent(header, innermost)?;
        }
        if leaves[0].standard == Standard::OpenMp {
            this.privatize_counters(leaves, body);
            this.share_associated(leaves, body);
        }
        if matches!(leaves[0].leaf, Leaf::Compute | Leaf::Kernels) {
            this.map_resident_members(&mut leaves[0], body);
        }
        if (leaves[0].leaf, leaves[0].standard) == (Leaf::Compute, Standard::OpenMp) {
            this.apply_local_mappers(&mut leaves[0], body)?;
            this.map_scalar_targets(leaves, body);
        }
        Ok(())
    }

    fn settle_clause(&mut self, clause: &mut Clause) -> Result<()> {
        let (this, name) = (&mut *self.lowering, clause.name);
        let (item, needs_size) = match &mut clause.kind {
            ClauseKind::Map(map) => (&map.item, map.direction != Direction::Neither),
            ClauseKind::Reduction(reduction) => (&reduction.item, true),
            // These mean the handle itself, and not a descriptor of it.
            ClauseKind::Listed(Role::DependObject, item)
            | ClauseKind::Depend(directives::Depend {
                kind: DependKind::Object,
                item: Some(item),
                ..
            }) => {
                let handle = self.listed.get(item).filter(|value| value.rank() == 0);
                if let Some(object) = handle.and_then(Value::as_object) {
                    item.place = object.first.clone();
                }
                return Ok(());
            }
            ClauseKind::Listed(role, item) => {
                let value = self.listed.get(item);
                // Only a `c_ptr` holds an address. Of anything else, these clauses mean its own.
                let is_address = value.is_some_and(|value| this.is_c_pointer(value));
                *role = match *role {
                    Role::UseDevicePointer if !is_address => Role::UseDeviceAddress,
                    Role::IsDevicePointer if !is_address && name == "is_device_ptr" => {
                        Role::HasDeviceAddress
                    }
                    other => other,
                };
                let is_copied =
                    matches!(role, Role::Private | Role::FirstPrivate | Role::LastPrivate);
                let is_open =
                    |it: &Value| it.dynamic().is_some() && !it.has(ast::Attributes::POINTER);
                if is_copied && value.is_some_and(is_open) {
                    return Err(
                        this.unsupported(item.span, "a private copy of a polymorphic object")
                    );
                }
                (&*item, is_copied)
            }
            _ => return Ok(()),
        };
        if needs_size && item.sections.is_empty() && is_assumed_size(&item.place.ty) {
            let message = format!("`{}` has an assumed size, so `{name}` needs bounds", item.text);
            return Err(this.error(item.span, message));
        }
        Ok(())
    }
}

impl Lowering {
    pub(super) fn is_c_pointer(&self, value: &Value) -> bool {
        value.rank() == 0
            && matches!(value.ty, lower::Type::Derived(it) if &*self.derived[it].name.name == "c_ptr")
    }

    fn list(&self, leaf: &mut Construct, role: Role, variable: VarId) {
        let kind = ClauseKind::Listed(role, whole_item(&self.module, variable, leaf.span));
        leaf.clauses.push(Clause { kind, name: "an implied clause", span: leaf.span });
    }

    /// The variable of a sequential loop is private in the innermost construct that has threads
    /// or tasks of its own. `loop` counts, as the compiler may give it threads.
    fn privatize_counters(&self, leaves: &mut [Construct], body: &Block) {
        use Leaf::*;
        let is_owner =
            |it: &Construct| matches!(it.leaf, Teams | Parallel | Task | Taskloop | Loop);
        let Some(owner) = leaves.iter().rposition(is_owner) else { return };
        let depth = leaves.iter().map(uses::loop_depth).max().unwrap_or(0);
        let (free, associated) =
            (free_variables(&self.module, body), uses::loop_variables(body, depth));
        let mut own = counters(body);
        own.retain(|it| free.contains_key(it) && !associated.contains(it));
        for variable in own {
            let global = self.module[variable].global.as_ref();
            let is_threadprivate = global.is_some_and(|global| global.extent == Extent::Thread);
            if !is_threadprivate
                && !is_listed(leaves, variable)
                && !is_result_of_shared_loop(body, variable)
            {
                self.list(&mut leaves[owner], Role::Private, variable);
            }
        }
    }

    /// An associate name keeps its association, and an array of assumed size cannot be copied.
    fn share_associated(&self, leaves: &mut [Construct], body: &Block) {
        use Leaf::*;
        let shares = |it: &Construct| matches!(it.leaf, Teams | Parallel | Task | Taskloop);
        if !leaves.iter().any(shares) {
            return;
        }
        for variable in free_variables(&self.module, body).into_keys() {
            let is_associated = |symbol| self.is_construct_entity(symbol);
            if (is_assumed_size(&self.module[variable].ty)
                || self.symbol_of(variable).is_some_and(is_associated))
                && !is_listed(leaves, variable)
            {
                for leaf in leaves.iter_mut().filter(|leaf| shares(leaf)) {
                    self.list(leaf, Role::Shared, variable);
                }
            }
        }
    }

    /// A member of a common block that is on the device is found there, even if it is a scalar.
    fn map_resident_members(&self, compute: &mut Construct, body: &Block) {
        for variable in free_variables(&self.module, body).into_keys() {
            let storage = self.static_storage(variable);
            let global = storage.and_then(|storage| self.module[storage].global.as_ref());
            let is_resident =
                |it: &Global| matches!(it.residence, Residence::Both | Residence::Link);
            if global.is_some_and(is_resident) && !names(compute, variable) {
                self.map_implicitly(compute, variable, "declare target");
            }
        }
    }

    /// OpenMP maps a scalar that has the `target` attribute, unless `defaultmap` covers it.
    fn map_scalar_targets(&self, leaves: &mut [Construct], body: &Block) {
        let covers_scalars = |kind: &ClauseKind| {
            matches!(kind, ClauseKind::DefaultMap { category: Category::Scalar, behavior }
                if !matches!(behavior, MapBehavior::Default))
        };
        if leaves[0].kinds().any(covers_scalars) {
            return;
        }
        let depth = leaves.iter().map(uses::loop_depth).max().unwrap_or(0);
        let associated = uses::loop_variables(body, depth);
        for variable in free_variables(&self.module, body).into_keys() {
            let is_target =
                |symbol: lower::SymbolId| self.symbols[symbol].has(ast::Attributes::TARGET);
            if self.symbol_of(variable).is_some_and(is_target)
                && !self.module[variable].ty.is_aggregate()
                && !associated.contains(&variable)
                && !leaves.iter().any(|leaf| names(leaf, variable))
            {
                self.map_implicitly(&mut leaves[0], variable, "the `target` attribute");
            }
        }
    }

    fn map_implicitly(&self, compute: &mut Construct, variable: VarId, reason: &'static str) {
        let map = Map {
            item: whole_item(&self.module, variable, compute.span),
            direction: Direction::ToFrom,
            modifiers: MapModifiers { implicit: true, ..MapModifiers::default() },
            mapper: None,
            iterators: Vec::new(),
        };
        let (kind, span) = (ClauseKind::Map(map), compute.span);
        compute.clauses.push(Clause { kind, name: reason, span });
    }
}
