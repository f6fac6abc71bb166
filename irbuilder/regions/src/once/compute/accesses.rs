//! Tells the code generator which of a kernel's accesses cannot meet, and which read what the kernel
//! never changes. It must be asked before outlining, while each name still has its promises.
//!
//! ```text
//! a[i] = b[i] + 1          a[i]: group 1, written
//! c[i] = b[i] * a[i]   =>  b[i]: group 2, unchanged
//!                          c[i]: group 3, written, apart from 1
//! ```

use dependence::storage::{Class, Names, Reach};
use directives::{Leaf, Operand};
use hir::visit::{VisitorMut, with_stack};
use hir::*;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::region::RegionPlan;
use super::stores::{Stores, Summaries};
use crate::common::rewrite;

/// With more groups of stores, the lists of those that are apart would cost more than they gain.
const MOST_WRITTEN_GROUPS: usize = 64;

/// The accesses that the same facts hold for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    reach: Reach,
    class: Class,
    /// The outermost loop that they are in, if a test has shown its arrays and pointers apart, and
    /// which of those is theirs.
    base: Option<(usize, VarId)>,
}

impl Group {
    fn is_apart(&self, other: &Group, names: &Names) -> bool {
        let is_tested = self
            .base
            .zip(other.base)
            .is_some_and(|(one, other)| one.0 == other.0 && one.1 != other.1);
        is_tested && self.reach != other.reach || !names.may_overlap(&self.reach, &other.reach)
    }
}

struct Grouping<'a> {
    module: &'a Module,
    names: &'a Names,
    /// The variables that the kernel declares or copies, whose storage is not the host's.
    own: FxHashSet<VarId>,
    /// Those that keep their meaning throughout.
    fixed: FxHashSet<VarId>,
    /// How many loops are around the walk, and how many outermost ones there have been.
    depth: usize,
    nests: usize,
    /// The outermost has such a test. That of an inner loop holds for one pass of it alone.
    is_in_tested_loop: bool,
    /// Each with whether it is written.
    groups: IndexMap<Group, bool>,
    summaries: &'a mut Summaries,
    /// It may wait for what another kernel or the host writes.
    synchronizes: bool,
    /// The target of the assignment whose value the walk is in.
    target: Option<Place>,
    /// The groups, by position, that are read otherwise than [in place](may_be_in_place).
    read_freely: FxHashSet<usize>,
}

pub fn annotate(
    module: &mut Module,
    names: &Names,
    summaries: &mut Summaries,
    body: &mut Block,
    (uses, by_value): (&uses::Uses, &[VarId]),
) {
    let mut own = FxHashSet::from_iter(by_value.iter().copied());
    visit::each_stmt(body, |stmt| {
        if let StmtKind::Let(variable) = stmt.kind
            && !uses.contains_key(&variable)
        {
            own.insert(variable);
        }
    });
    let is_shared =
        |it: &VarId| module[*it].global.as_ref().is_none_or(|it| it.extent == Extent::Program);
    own.extend(uses.keys().filter(|it| !is_shared(it)));
    let is_fixed = |it: &VarId| !module[*it].ty.is_pointer() || uses[it] == uses::Usage::READ;
    let fixed = uses.keys().copied().filter(is_fixed).collect();
    let mut grouping = Grouping {
        module,
        names,
        own,
        fixed,
        depth: 0,
        nests: 0,
        is_in_tested_loop: false,
        groups: IndexMap::new(),
        summaries,
        synchronizes: false,
        target: None,
        read_freely: FxHashSet::default(),
    };
    // Only a pointer can tell one of its own variables from the host's.
    for variable in rewrite::addressed(body).intersection(&grouping.own.clone()) {
        grouping.note_written(names.of_variable(module, *variable));
    }
    grouping.block(body);

    let Grouping { groups, synchronizes, read_freely, .. } = grouping;
    let first = module.access_groups.len();
    let written = || groups.iter().enumerate().filter(|(_, (_, is_written))| **is_written);
    let is_listed = written().count() <= MOST_WRITTEN_GROUPS;
    module.access_groups.extend(groups.iter().enumerate().map(
        |(position, (group, &is_written))| {
            let (apart, near): (Vec<_>, Vec<_>) =
                written().partition(|(_, (it, _))| group.is_apart(it, names));
            let constancy = match near.iter().any(|(_, (it, _))| it.class.may_meet(group.class)) {
                _ if is_written || synchronizes || !read_freely.contains(&position) => {
                    Constancy::Unknown
                }
                _ if near.is_empty() => Constancy::Unchanged,
                false => Constancy::UnchangedByType,
                true => Constancy::Unknown,
            };
            let apart = apart.iter().filter(|_| is_listed).map(|(at, _)| first + at).collect();
            AccessGroup { is_written, constancy, apart }
        },
    ));
}

/// A kernel's parameter that is `restrict` promises that no other is based on it, which the host's
/// variable need not. Passes each such pointer in a plain parameter instead, unless that holds too.
pub fn limit_restrict(
    module: &mut Module,
    names: &Names,
    plan: &mut RegionPlan,
    uses: &uses::Uses,
) {
    for parameter in &mut plan.parameters {
        let (variable, reach) = (*parameter, |it| names.of_pointer(module, &module.load(it)));
        let may_be_based_on_it = |&other: &VarId| match &module[other].ty {
            _ if other == variable => false,
            Type::Pointer(target) => {
                holds_pointers(module, target) || names.may_overlap(&reach(other), &reach(variable))
            }
            ty => holds_pointers(module, ty),
        };
        if module[variable].is_restrict && uses.keys().any(may_be_based_on_it) {
            *parameter = module.temporary(module[variable].ty.clone());
            let copy = module.place(variable).assign(module.load(*parameter));
            plan.prologue.splice(..0, [Stmt::declare(variable), copy]);
        }
    }
}

/// Whether these are the same element of two arrays, as in `new(i) = old(i) + change(i)`. Against
/// its rules, Fortran programs pass one array as both, and other compilers happen to let that work.
/// A stream that is read once gains little from being called unchanged.
fn may_be_in_place(module: &Module, target: &Place, source: &Place) -> bool {
    fn is_same_element(module: &Module, target: &Place, source: &Place) -> bool {
        let is_local_array = |place: &Place| {
            matches!(place.ty, Type::Array(..) | Type::Descriptor(_))
                && place.as_variable().is_some_and(|it| module[it].global.is_none())
        };
        match (&target.kind, &source.kind) {
            (PlaceKind::Index(one, index), PlaceKind::Index(other, twin)) => {
                same(index, twin) && is_same_element(module, one, other)
            }
            (PlaceKind::Element(one, indices), PlaceKind::Element(other, twins)) => {
                indices.len() == twins.len()
                    && indices.iter().zip(twins).all(|(a, b)| same(a, b))
                    && is_same_element(module, one, other)
            }
            _ => is_local_array(target) && is_local_array(source),
        }
    }
    module.language == SourceLanguage::Fortran
        && target.ty == source.ty
        && is_same_element(module, target, source)
}

fn holds_pointers(module: &Module, ty: &Type) -> bool {
    match ty.innermost() {
        &Type::Record(record) => {
            module[record].fields.iter().any(|it| holds_pointers(module, &it.ty))
        }
        other => other.is_pointer(),
    }
}

impl Grouping<'_> {
    fn base(&self, place: &Place) -> Option<(usize, VarId)> {
        fn of_pointer(pointer: &Expr) -> Option<VarId> {
            match &pointer.kind {
                ExprKind::Convert(inner) => of_pointer(inner),
                ExprKind::Offset(operands) => of_pointer(&operands[0]),
                _ => pointer.as_variable(),
            }
        }
        let base = match &place.kind {
            PlaceKind::Var(variable) if matches!(place.ty, Type::Array(..)) => Some(*variable),
            PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => return self.base(whole),
            PlaceKind::Element(descriptor, _) => descriptor.as_variable(),
            PlaceKind::Deref(pointer) => of_pointer(pointer),
            _ => None,
        };
        base.filter(|it| self.is_in_tested_loop && self.fixed.contains(it))
            .map(|it| (self.nests, it))
    }

    fn group_of(&self, place: &Place) -> Option<Group> {
        let (reach, class) =
            (self.names.of_place(self.module, place), Class::of(self.module, place));
        // A pointer that is never set may still have a private section.
        let reach = if reach == Reach::default() { Reach::anywhere() } else { reach };
        let is_own = place.root().is_some_and(|it| self.own.contains(&it));
        (!is_own).then(|| Group { reach, class, base: self.base(place) })
    }

    fn note_written(&mut self, reach: Reach) {
        self.groups.insert(Group { reach, class: Class::Any, base: None }, true);
    }

    /// Enters a place that is loaded or stored in its group.
    fn access(&mut self, place: &mut Place, is_store: bool) {
        self.synchronizes |= place.access.contains(Access::VOLATILE);
        if let Some(group) = self.group_of(place) {
            let entry = self.groups.entry(group);
            if !self.target.as_ref().is_some_and(|it| may_be_in_place(self.module, it, place)) {
                self.read_freely.insert(entry.index());
            }
            place.access = place.access.in_group(self.module.access_groups.len() + entry.index());
            *entry.or_default() |= is_store;
        }
        self.place(place);
    }

    /// For a place that is changed by other means than an assignment.
    fn change(&mut self, place: &Place) {
        self.group_of(place).into_iter().for_each(|group| _ = self.groups.insert(group, true));
    }

    fn note_stores(&mut self, stores: Stores, arguments: &[Expr]) {
        let Stores::Through(positions) = stores else {
            self.synchronizes = true;
            return self.note_written(Reach::anywhere());
        };
        for argument in positions.into_iter().filter_map(|it| arguments.get(it)) {
            self.note_written(self.names.of_pointer(self.module, argument));
        }
    }

    /// A copy that a clause makes has the original's name, and lowering fills it.
    fn note_clauses(&mut self, construct: &Construct) {
        self.synchronizes |= construct.leaf == Leaf::Critical;
        for kind in construct.kinds() {
            if let ClauseKind::Reduction(Reduction { operator: Operator::Declared(_), .. }) = kind {
                self.note_stores(Stores::Anywhere, &[]);
            }
            if matches!(
                kind,
                ClauseKind::Listed(directives::Role::Shared | directives::Role::Hint, _)
            ) {
                continue;
            }
            for operand in kind.operands() {
                let Operand::Place(place) = operand else { continue };
                self.change(place);
                // Lowering then also writes copies of the pointers on the way.
                let is_deep = match &place.ty {
                    Type::Pointer(target) => {
                        place.as_variable().is_none() || holds_pointers(self.module, target)
                    }
                    ty => {
                        place.root().is_none()
                            || holds_pointers(self.module, ty)
                            || self.module.has_owning_members(ty)
                    }
                };
                if is_deep {
                    self.note_stores(Stores::Anywhere, &[]);
                } else if matches!(place.ty, Type::Pointer(_) | Type::Descriptor(_)) {
                    self.note_written(self.names.of_pointer(self.module, &place.clone().load()));
                }
            }
        }
    }
}

impl VisitorMut for Grouping<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match &mut stmt.kind {
            StmtKind::Assign(place, value) => {
                let outer = self.target.replace(place.clone());
                self.expr(value);
                self.target = outer;
                return self.access(place, true);
            }
            StmtKind::For(counted) => {
                self.change(&self.module.place(counted.variable));
                for bound in [&mut counted.start, &mut counted.limit, &mut counted.step] {
                    self.expr(bound);
                }
                let outer = self.is_in_tested_loop;
                if self.depth == 0 {
                    self.nests += 1;
                    self.is_in_tested_loop = counted.hints.has_distinct_bases;
                }
                self.depth += 1;
                self.block(&mut counted.body);
                self.depth -= 1;
                return self.is_in_tested_loop = outer;
            }
            StmtKind::While(_) => {
                self.depth += 1;
                self.walk_stmt(stmt);
                return self.depth -= 1;
            }
            // A jump back to it may repeat all that follows.
            StmtKind::Label(_) if self.depth == 0 => self.depth = 1,
            StmtKind::Construct(construct, body) => {
                self.note_clauses(construct);
                return self.block(body);
            }
            StmtKind::Fence(_) => self.synchronizes = true,
            StmtKind::Assembly(_) => self.note_stores(Stores::Anywhere, &[]),
            _ => {}
        }
        self.walk_stmt(stmt);
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Load(place) => return with_stack(|| self.access(place, false)),
            ExprKind::Atomic(atomic) => {
                self.synchronizes |= atomic.ordering != Ordering::Relaxed;
                // A GPU updates a narrow member through the word around it.
                self.note_written(
                    self.names.of_pointer(self.module, &atomic.place.clone().address()),
                );
                if let AtomicOp::CompareExchange { expected, .. } = &atomic.operation {
                    self.change(expected);
                }
            }
            _ => {}
        }
        if let Some((stores, arguments)) = self.summaries.of_call(self.module, expr) {
            self.note_stores(stores, arguments);
        }
        self.walk_expr(expr);
    }

    /// Finding an element reads its descriptor.
    fn place(&mut self, place: &mut Place) {
        match &mut place.kind {
            PlaceKind::Element(descriptor, indices) => {
                self.access(descriptor, false);
                self.exprs(indices);
            }
            _ => self.walk_place(place),
        }
    }
}
