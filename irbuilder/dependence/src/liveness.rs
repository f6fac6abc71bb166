//! Which variables still hold a value that something may read, after each construct of a function.
//!
//! It follows only the variables that nothing but their own name reaches. Any other is always live.
//! An assignment ends a scalar's life, and an array's ends at the start of an iteration that is
//! known to write all that it reads.

use directives::{Leaf, Role};
use hir::visit::Visitor;
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::storage::Names;

/// A variable, and the number of the declaration that is in scope, or 0 for none.
type Key = (VarId, usize);
type Live = FxHashSet<Key>;

/// For each directive, the variables to ask about.
pub type Questions = FxHashMap<DirectiveId, Vec<VarId>>;

/// Keeps the variables that are dead after their directive's construct. For a loop construct, they
/// must be its counter, or such that each iteration writes all of them that it reads.
///
/// `function` is the one whose body this is.
pub fn keep_dead(
    module: &Module,
    names: &Names,
    function: FunctionId,
    body: &[Stmt],
    asked: &mut Questions,
) {
    let mut followed = FxHashSet::from_iter(asked.values().flatten().copied());
    followed.retain(|&it| can_follow(module, names, it));
    let statics =
        Vec::from_iter(followed.iter().copied().filter(|&it| module[it].global.is_some()));
    if !statics.is_empty() {
        named_elsewhere(module, function).iter().for_each(|it| _ = followed.remove(it));
    }
    let mut flow = Flow { followed, ..Flow::new(asked) };
    visit::each_stmt(body, |stmt| match &stmt.kind {
        // These may run at any later time.
        StmtKind::Defer(block) => {
            uses::free_variables(module, block).keys().for_each(|it| _ = flow.followed.remove(it))
        }
        StmtKind::Construct(task, block) if matches!(task.leaf, Leaf::Task | Leaf::Section) => {
            let uses = uses::free_variables(module, block).into_iter();
            let is_read = |it: &(VarId, uses::Usage)| it.1 == uses::Usage::READ;
            uses.filter(is_read).for_each(|it| _ = flow.followed.remove(&it.0))
        }
        StmtKind::Construct(construct, _) => {
            flow.mapped.extend(construct.kinds().filter_map(|it| match it {
                ClauseKind::Map(map) => map.item.place.root(),
                _ => None,
            }))
        }
        StmtKind::GotoAddress(_) => flow.followed.clear(),
        _ => {}
    });
    let at_entry = loop {
        (flow.live, flow.count) = (Live::default(), 0);
        flow.block(body);
        if !std::mem::take(&mut flow.has_grown) {
            break std::mem::take(&mut flow.live);
        }
    };
    // A static variable that is live on entry is so on return.
    let Flow { mut followed, found, .. } = flow;
    statics
        .iter()
        .filter(|&&it| at_entry.contains(&(it, 0)))
        .for_each(|it| _ = followed.remove(it));
    for (&directive, variables) in asked {
        variables.retain(|&it| followed.contains(&it) && !found.contains(&(directive, it)));
    }
}

/// Whether a variable is worth asking about.
pub fn can_follow(module: &Module, names: &Names, variable: VarId) -> bool {
    let declared = &module[variable];
    let is_callers = declared.is_restrict && matches!(declared.ty, Type::Descriptor(_))
        || declared.outside & (Outside::LOCAL | Outside::DEAD) == Outside::LOCAL;
    let is_static = declared.global.as_ref().is_some_and(|it| {
        it.symbol.linkage == Linkage::Internal
            && it.residence == Residence::Unstated
            && it.extent == Extent::Program
    });
    !is_callers && (names.is_only_named(variable) || is_static && !names.escapes(variable))
}

/// The globals that other functions, or initial values, mention.
fn named_elsewhere(module: &Module, function: FunctionId) -> FxHashSet<VarId> {
    let others =
        module.functions.iter().filter(|it| it.0 != function).filter_map(|it| it.1.body.as_ref());
    let mut named =
        FxHashSet::from_iter(others.flat_map(|it| uses::free_variables(module, it).into_keys()));
    let pieces = module
        .variables
        .values()
        .filter_map(|it| it.global.as_ref()?.initializer.as_ref())
        .flatten();
    let referents = pieces.filter_map(|it| match it.value {
        PieceValue::Address(referent, _) => Some(referent),
        PieceValue::Bytes(_) => None,
    });
    for referent in referents.chain(module.aliases.iter().map(|it| it.referent)) {
        if let Referent::Variable(variable) = referent {
            named.insert(variable);
        }
    }
    named
}

/// A walk from the end of the function to its start, which is repeated until it learns nothing.
struct Flow<'a> {
    followed: FxHashSet<VarId>,
    /// A device may have a copy of these, which an assignment on the host leaves alive.
    mapped: FxHashSet<VarId>,
    asked: &'a Questions,
    found: FxHashSet<(DirectiveId, VarId)>,
    live: Live,
    scope: FxHashMap<VarId, Vec<usize>>,
    /// Numbers the declarations and the loops, the same in each walk.
    count: usize,
    at_labels: FxHashMap<LabelId, Live>,
    at_heads: FxHashMap<usize, Live>,
    /// What is live after each loop around the point, and at its next iteration.
    exits: Vec<[Live; 2]>,
    /// The directive of the next counted loop.
    directive: Option<DirectiveId>,
    is_on_device: bool,
    has_grown: bool,
}

impl<'a> Flow<'a> {
    fn new(asked: &'a Questions) -> Flow<'a> {
        Flow {
            followed: FxHashSet::default(),
            mapped: FxHashSet::default(),
            asked,
            found: FxHashSet::default(),
            live: Live::default(),
            scope: FxHashMap::default(),
            count: 0,
            at_labels: FxHashMap::default(),
            at_heads: FxHashMap::default(),
            exits: Vec::new(),
            directive: None,
            is_on_device: false,
            has_grown: false,
        }
    }

    fn key(&self, variable: VarId) -> Key {
        (variable, self.scope.get(&variable).and_then(|it| it.last().copied()).unwrap_or(0))
    }

    fn declare(&mut self, variable: VarId) {
        self.count += 1;
        self.scope.entry(variable).or_default().push(self.count);
    }

    fn undeclare(&mut self, variable: VarId) {
        self.live.remove(&self.key(variable));
        self.scope.entry(variable).or_default().pop();
    }

    fn overwrite(&mut self, variable: VarId) {
        if self.is_on_device || !self.mapped.contains(&variable) {
            self.live.remove(&self.key(variable));
        }
    }

    fn answer(&mut self, directive: DirectiveId) -> &'a [VarId] {
        let asked = self.asked.get(&directive).map_or(&[][..], Vec::as_slice);
        for &variable in asked {
            if self.live.contains(&self.key(variable)) {
                self.found.insert((directive, variable));
            }
        }
        asked
    }

    fn block(&mut self, block: &[Stmt]) {
        let declared = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(variable) => Some(variable),
            _ => None,
        };
        block.iter().filter_map(declared).for_each(|it| self.declare(it));
        for stmt in block.iter().rev() {
            match declared(stmt) {
                Some(variable) => self.undeclare(variable),
                None => visit::with_stack(|| self.stmt(stmt)),
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                match place.as_variable().filter(|_| !matches!(place.ty, Type::Descriptor(_))) {
                    Some(variable) => self.overwrite(variable),
                    None => Reads(self).target(place),
                }
                Reads(self).expr(value);
            }
            StmtKind::Block(block) => self.block(block),
            StmtKind::If(condition, then, otherwise) => {
                let after = self.live.clone();
                self.block(then);
                let by_then = std::mem::replace(&mut self.live, after);
                self.block(otherwise);
                self.live.extend(by_then);
                Reads(self).expr(condition);
            }
            StmtKind::For(counted) => {
                let fresh = self.directive.take().map_or(&[][..], |it| self.answer(it));
                self.repeat(|flow, exits| {
                    flow.exits.push(exits);
                    flow.block(&counted.body);
                    fresh.iter().for_each(|&it| _ = flow.live.remove(&flow.key(it)));
                    [&counted.limit, &counted.step].into_iter().for_each(|it| Reads(flow).expr(it));
                    Reads(flow).note(counted.variable);
                });
                self.overwrite(counted.variable);
                [&counted.start, &counted.limit, &counted.step]
                    .into_iter()
                    .for_each(|it| Reads(self).expr(it));
            }
            StmtKind::While(repeat) => self.repeat(|flow, [after, _]| {
                Reads(flow).expr(&repeat.condition);
                flow.block(&repeat.step);
                flow.exits.push([after, flow.live.clone()]);
                flow.block(&repeat.body);
                Reads(flow).expr(&repeat.condition);
            }),
            StmtKind::Label(label) => {
                let known = self.at_labels.entry(*label).or_default();
                self.has_grown |= !self.live.is_subset(known);
                known.extend(&self.live);
            }
            StmtKind::Construct(construct, body) => self.construct(construct, body),
            StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) | StmtKind::Return(_) => {
                self.live.clear();
                Reads(self).stmt(stmt);
            }
            _ => Reads(self).stmt(stmt),
        }
    }

    /// Walks one pass of a loop, which must push the exits that it is given.
    fn repeat(&mut self, pass: impl FnOnce(&mut Self, [Live; 2])) {
        self.count += 1;
        let (number, after) = (self.count, self.live.clone());
        self.live.extend(self.at_heads.get(&number).into_iter().flatten());
        pass(self, [after.clone(), self.live.clone()]);
        self.exits.pop();
        let known = self.at_heads.entry(number).or_default();
        self.has_grown |= !self.live.is_subset(known);
        known.extend(&self.live);
        self.live.extend(after);
    }

    fn construct(&mut self, construct: &Construct, body: &[Stmt]) {
        let is_loop = construct.leaf == Leaf::Loop;
        if is_loop {
            self.directive = Some(construct.directive);
        } else if construct.leaf == Leaf::Compute {
            self.answer(construct.directive);
        }
        // What a region assigns may be its own copy.
        let after = if is_loop { Live::default() } else { self.live.clone() };
        let private = Vec::from_iter(construct.kinds().filter_map(|kind| match kind {
            ClauseKind::Listed(Role::Private, item) if item.sections.is_empty() => {
                item.place.as_variable()
            }
            _ => None,
        }));
        let is_region = matches!(construct.leaf, Leaf::Compute | Leaf::Kernels);
        let was_on_device = self.is_on_device;
        self.is_on_device |= is_region;
        private.iter().for_each(|&it| self.declare(it));
        for kind in construct.kinds() {
            if let ClauseKind::Reduction(Reduction { item, .. })
            | ClauseKind::Listed(Role::LastPrivate, item) = kind
            {
                Reads(self).place(&item.place);
            }
        }
        self.block(body);
        private.iter().for_each(|&it| self.undeclare(it));
        self.is_on_device = was_on_device;
        self.live.extend(after);
        for kind in construct.kinds() {
            let is_storage_only = matches!(
                kind,
                ClauseKind::Map(_) | ClauseKind::Listed(Role::Private | Role::Scratch, _)
            );
            for operand in kind.operands() {
                match operand {
                    directives::Operand::Expr(value) => Reads(self).expr(value),
                    directives::Operand::Place(place) if is_storage_only => {
                        Reads(self).target(place)
                    }
                    directives::Operand::Place(place) => Reads(self).place(place),
                }
            }
        }
    }
}

/// Makes live all that some code may read, wherever it may jump.
struct Reads<'f, 'a>(&'f mut Flow<'a>);

impl Reads<'_, '_> {
    fn note(&mut self, variable: VarId) {
        if self.0.followed.contains(&variable) {
            self.0.live.insert(self.0.key(variable));
        }
    }

    /// Visits a place that is only written.
    fn target(&mut self, place: &Place) {
        match &place.kind {
            PlaceKind::Var(_) => {}
            PlaceKind::Field(whole, _) => self.target(whole),
            PlaceKind::Index(whole, index) => {
                self.target(whole);
                self.expr(index);
            }
            PlaceKind::Element(whole, subscripts) => {
                self.target(whole);
                self.exprs(subscripts);
            }
            _ => self.place(place),
        }
    }
}

impl Visitor for Reads<'_, '_> {
    fn stmt(&mut self, stmt: &Stmt) {
        let Flow { live, at_labels, exits, .. } = &mut *self.0;
        let mut reach = |label| live.extend(at_labels.get(label).into_iter().flatten());
        match &stmt.kind {
            StmtKind::Goto(label) => reach(label),
            StmtKind::Switch(switch) => {
                switch.cases.iter().map(|it| &it.label).chain([&switch.default]).for_each(reach)
            }
            StmtKind::Break => live.extend(exits.last().into_iter().flat_map(|it| &it[0])),
            StmtKind::Continue => live.extend(exits.last().into_iter().flat_map(|it| &it[1])),
            _ => {}
        }
        self.walk_stmt(stmt);
    }

    fn place(&mut self, place: &Place) {
        match &place.kind {
            PlaceKind::Var(variable) => self.note(*variable),
            // The bounds of an array say nothing of its elements.
            PlaceKind::Described(whole, word) if *word != DescriptorWord::Data => {
                self.target(whole)
            }
            _ => self.walk_place(place),
        }
    }
}
