//! What a compute construct takes from the data clauses around it, and `declare`.

use std::slice;

use directives::openacc::{self, Directive};
use directives::{Category, Direction, Leaf, MapBehavior, MapModifiers, Operand, Result, Role};
use hir::{
    Block, Clause, ClauseKind, Construct, Item, Map, Referent, Residence, Stmt, StmtKind, VarId,
};
use source::Span;

use crate::loops::counters;
use crate::variables::has_device_storage;
use crate::{Builder, base_variable, implied, whole_item};

/// A variable that a data clause names.
#[derive(Clone, Copy)]
pub struct Visible {
    variable: VarId,
    /// The clause names the variable itself, and not just what it points at.
    is_whole: bool,
    is_device_pointer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Default {
    None,
    Present,
}

pub fn default(directive: &Directive) -> Option<(Default, Span)> {
    let clause = directive.find("default")?;
    Some((
        if clause.argument.first() == "none" { Default::None } else { Default::Present },
        clause.span,
    ))
}

pub fn visible(construct: &Construct) -> Vec<Visible> {
    let named = |kind: &ClauseKind| {
        let (item, is_device_pointer) = match kind {
            ClauseKind::Map(map) => (&map.item, false),
            ClauseKind::Listed(Role::IsDevicePointer | Role::UseDevicePointer, item) => {
                (item, true)
            }
            _ => return None,
        };
        let is_whole = item.sections.is_empty() && item.place.as_variable().is_some();
        Some(Visible { variable: base_variable(&item.place)?, is_whole, is_device_pointer })
    };
    construct.kinds().filter_map(named).collect()
}

/// `use_device` of a pointer means what it points at.
pub fn tell_pointers_from_addresses(construct: &mut Construct) {
    for clause in &mut construct.clauses {
        if let ClauseKind::Listed(role @ Role::UseDeviceAddress, item) = &mut clause.kind
            && item.sections.is_empty()
            && item.place.ty.is_pointer()
        {
            *role = Role::UseDevicePointer;
        }
    }
}

/// The variables that a construct's clauses list.
fn named(construct: &Construct) -> impl Iterator<Item = VarId> {
    construct.kinds().flat_map(ClauseKind::operands).filter_map(|operand| match operand {
        Operand::Place(place) => base_variable(place),
        Operand::Expr(_) => None,
    })
}

fn reduced(construct: &Construct) -> impl Iterator<Item = &Item> {
    construct.kinds().filter_map(|kind| match kind {
        ClauseKind::Reduction(reduction) => Some(&reduction.item),
        _ => None,
    })
}

/// The items that the loops in `body` reduce, apart from loops inside other loop constructs.
fn reduced_by_outermost_loops(body: &Block) -> Vec<Item> {
    struct Finder(Vec<Item>);
    impl hir::visit::Visitor for Finder {
        fn stmt(&mut self, stmt: &Stmt) {
            match &stmt.kind {
                StmtKind::Construct(inner, _) if inner.leaf == Leaf::Loop => {
                    self.0.extend(reduced(inner).cloned())
                }
                _ => self.walk_stmt(stmt),
            }
        }
    }
    let mut finder = Finder(Vec::new());
    hir::visit::Visitor::block(&mut finder, body);
    finder.0
}

fn add_copy(compute: &mut Construct, item: Item) {
    let modifiers = MapModifiers { implicit: true, hold: true, ..MapModifiers::default() };
    let map =
        Map { item, direction: Direction::ToFrom, modifiers, mapper: None, iterators: Vec::new() };
    compute.clauses.push(Clause { kind: ClauseKind::Map(map), name: "copy", span: compute.span });
}

impl Builder<'_> {
    fn is_in_routine(&self) -> bool {
        self.frontend.function().is_some_and(|function| {
            matches!(self.ir()[function].residence, Residence::Both | Residence::DeviceOnly)
        })
    }

    /// A routine's `present` is meant for the device. The host may run it too, as for `if(0)`, and
    /// then needs no device's copy.
    pub(super) fn excuse_absence(&self, data: &mut Construct) {
        for clause in data.clauses.iter_mut().filter(|_| self.is_in_routine()) {
            if let ClauseKind::Map(Map { modifiers, .. }) = &mut clause.kind {
                modifiers.optional |= std::mem::take(&mut modifiers.present);
            }
        }
    }

    /// Spells out what a compute construct owes to reductions, to `default` and to the data clauses
    /// around it.
    pub(super) fn imply_data(&mut self, leaves: &mut [Construct], body: &Block) -> Result<()> {
        let mut used = hir::uses::free_variables(self.ir(), body);
        used.retain(|_, usage| !usage.is_empty());
        let mut results: Vec<Item> = leaves.iter().flat_map(reduced).cloned().collect();
        if leaves.iter().all(|leaf| leaf.leaf != Leaf::Loop) {
            let is_outer = |item: &Item| {
                base_variable(&item.place).is_some_and(|variable| {
                    used.contains_key(&variable)
                        && !leaves.iter().flat_map(named).any(|one| one == variable)
                })
            };
            results.extend(reduced_by_outermost_loops(body).into_iter().filter(is_outer));
        }
        for item in results {
            if !named(&leaves[0]).any(|variable| Some(variable) == base_variable(&item.place)) {
                add_copy(&mut leaves[0], item);
            }
        }

        let state = &self.frontend.state().openacc;
        let default = state.around.iter().rev().find_map(|outer| outer.default);
        let outer =
            state.around.iter().rev().flat_map(|outer| &outer.visible).chain(&state.declared);
        let outer: Vec<_> = outer.copied().collect();
        let mut exempt: Vec<_> =
            leaves.iter().flat_map(named).chain(counters(leaves, body)).collect();
        hir::visit::each_stmt(body, |stmt| {
            if let StmtKind::Construct(inner, nest) = &stmt.kind {
                exempt.extend(counters(slice::from_ref(inner), nest));
            }
        });
        let (compute, mut outcome) = (&mut leaves[0], Ok(()));
        for variable in used.into_keys().filter(|variable| !exempt.contains(variable)) {
            let mut clauses =
                outer.iter().filter(|visible| visible.variable == variable).peekable();
            let is_scalar = !self.ir()[variable].ty.is_aggregate();
            match (clauses.peek().copied(), default) {
                _ if has_device_storage(&self.ir()[variable]) => {}
                (Some(Visible { is_device_pointer: true, .. }), _) => {
                    self.add_listed(compute, Role::IsDevicePointer, variable, "deviceptr");
                }
                (Some(_), _) if is_scalar && clauses.any(|visible| visible.is_whole) => {
                    add_copy(compute, whole_item(self.ir(), variable, compute.span));
                }
                (None, Some((Default::None, clause))) if self.frontend.is_visible(variable) => {
                    outcome = Err(self.unlisted(
                        variable,
                        body,
                        clause,
                        ["copy", "present", "firstprivate"],
                    ));
                }
                _ => {}
            }
        }
        if let Some((Default::Present, span)) = default {
            let kind = ClauseKind::DefaultMap {
                category: Category::Aggregate,
                behavior: MapBehavior::Present,
            };
            compute.clauses.push(Clause { kind, name: "default", span });
        }
        outcome
    }

    /// Outside functions its variables are always on the device, and so are the static ones of a
    /// routine. Any others are there until the block ends.
    pub(super) fn declare(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        let Some(mut entry) = openacc::constructs(self, directive)?.pop() else { return Ok(()) };
        let is_global = !self.frontend.is_in_function();
        let is_routine = self.is_in_routine();
        self.excuse_absence(&mut entry);
        let mut exits = Vec::new();
        self.widen_array_parameters(&mut entry);
        self.state().openacc.declared.extend(visible(&entry));
        entry.take_items(Role::IsDevicePointer);
        for mut clause in std::mem::take(&mut entry.clauses) {
            let ClauseKind::Map(map) = &mut clause.kind else { continue };
            let variable =
                map.item.place.as_variable().and_then(|one| self.frontend.static_storage(one));
            let is_permanent = matches!(map.direction, Direction::To | Direction::Neither)
                && !(map.modifiers.present || map.modifiers.optional);
            // A device cannot enter data as a routine starts. And each unit that declares a common
            // block must find the same instance of it.
            let is_common = variable.is_some() && variable != map.item.place.as_variable();
            let stays = is_permanent
                && variable.is_some()
                && (is_routine || is_common && map.direction == Direction::Neither);
            if is_global || stays || clause.name == "link" {
                let Some(variable) = variable.filter(|_| is_permanent) else {
                    let unit = self.ir().language.word_for_function();
                    let message =
                        format!("this belongs in a {unit}, since its effect ends with one");
                    return Err(self.error(clause.span, message));
                };
                let residence =
                    if clause.name == "link" { Residence::Link } else { Residence::Both };
                self.frontend.context().set_residence(
                    Referent::Variable(variable),
                    residence,
                    map.item.span,
                )?;
                continue;
            }
            for section in &mut map.item.sections {
                section.lower = self.keep(section.lower.clone());
                section.length = self.keep(section.length.clone());
            }
            let (enters, leaves) = match map.direction {
                Direction::ToFrom => (Direction::To, Direction::From),
                Direction::From => (Direction::Neither, Direction::From),
                other => (other, Direction::Neither),
            };
            let modifiers = MapModifiers { present: false, zero: false, ..map.modifiers };
            exits.push(Clause {
                kind: ClauseKind::Map(Map { direction: leaves, modifiers, ..map.clone() }),
                ..clause.clone()
            });
            let mut clause = clause;
            if let ClauseKind::Map(map) = &mut clause.kind {
                map.direction = enters;
            }
            entry.clauses.push(clause);
        }
        if !exits.is_empty() {
            let exit = Stmt::construct(implied(Leaf::ExitData, &entry, exits), Vec::new());
            out.append(&mut self.before);
            out.extend([Stmt::construct(entry, Vec::new()), StmtKind::Defer(vec![exit]).into()]);
        }
        Ok(())
    }
}
