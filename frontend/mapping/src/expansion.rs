//! Mappers: which one a type has, and the entries that it makes of one element.

use abi::map::MapFlags;
use hir::visit::VisitorMut;
use hir::{Expansion, Expr, Item, MapperId, Module, Place, PlaceKind, RecordId, Stmt, Type, VarId};
use rustc_hash::FxHashSet;
use source::Diagnostics;

use crate::designator::{Designator, Root, Step};
use crate::planner::{Planner, Purpose};
use crate::request::{MOTION, Request, whole_variable};
use crate::{Plan, Rule};

pub struct MapperPlan {
    /// Stands for the element in the plan.
    pub variable: VarId,
    /// How the mapper moves the whole of each element, which one entry can do for an array.
    pub whole: MapFlags,
    /// The rest, for one element. Its flags still have to be combined with the construct's.
    pub plan: Plan,
}

pub fn plan_mapper(
    module: &mut Module,
    diagnostics: &mut Diagnostics,
    expansion: Expansion,
) -> MapperPlan {
    let (variable, mut requests) = contents(module, diagnostics, expansion);
    for request in &mut requests {
        let is_own = request.designator.root_variable() == Some(variable);
        request.pointers_mapped = is_own.then_some(0);
    }
    let bytes = module.size(&module[variable].ty).as_int();
    let mut planner = Planner::new(module, diagnostics, Purpose::Mapper(variable));
    planner.add(requests);

    let own = planner.container_of(variable, false).and_then(|own| planner.allocations.get(&own));
    let own = own.copied().filter(|&index| {
        let entry = planner.plan.entries.get(index);
        entry.is_some_and(|entry| entry.expansion.is_none() && entry.size.as_int() == bytes)
    });
    let whole = own.map(|index| planner.plan.entries.remove(index).flags).unwrap_or_default();
    let mut plan = planner.plan;
    plan.entries.iter_mut().for_each(|entry| entry.flags.remove(MapFlags::MEMBER_OF));
    MapperPlan { variable, whole, plan }
}

/// How an item is mapped if it is polymorphic, where `mapper` is the one that its clause has found.
pub fn dynamic_expansion(
    module: &Module,
    item: &Designator,
    mapper: Option<MapperId>,
) -> Option<Expansion> {
    let declared = if let Type::Record(record) = item.element { Some(record) } else { None };
    let default = declared.and_then(|record| module[record].default_mapper);
    let named = mapper.filter(|_| mapper != default);
    item.is_polymorphic.then_some(Expansion::Dynamic { declared, named })
}

/// The mapper of an object of this type that nothing names a mapper for.
pub fn default_expansion(module: &Module, ty: &Type) -> Option<Expansion> {
    let Type::Record(record) = *ty.innermost() else { return None };
    module[record].default_mapper.map(Expansion::Declared).or_else(|| member_expansion(module, ty))
}

/// The same, where the type itself is known to have no mapper.
pub fn member_expansion(module: &Module, ty: &Type) -> Option<Expansion> {
    let Type::Record(record) = *ty.innermost() else { return None };
    has_deep_member(module, record, &mut FxHashSet::default()).then_some(Expansion::Members(record))
}

/// Whether a record has an allocatable member, at any depth.
pub fn owns_data(module: &Module, record: RecordId) -> bool {
    module[record].lifecycle.destroy.is_some()
        && has_deep_member(module, record, &mut FxHashSet::default())
}

/// Nothing says which member of a union is in use, so a union is always plain bytes.
fn has_deep_member(module: &Module, record: RecordId, seen: &mut FxHashSet<RecordId>) -> bool {
    seen.insert(record)
        && !module[record].is_union
        && module[record].fields.iter().any(|field| is_deep(module, &field.ty, seen))
}

fn is_deep(module: &Module, ty: &Type, seen: &mut FxHashSet<RecordId>) -> bool {
    match ty.innermost() {
        Type::Descriptor(descriptor) => descriptor.owns_data,
        &Type::Record(record) => {
            module[record].default_mapper.is_some()
                || hir::visit::with_stack(|| has_deep_member(module, record, seen))
        }
        _ => false,
    }
}

/// A variable that stands for one element, and the items that the mapper lists.
fn contents(
    module: &mut Module,
    diagnostics: &mut Diagnostics,
    expansion: Expansion,
) -> (VarId, Vec<Request>) {
    let (variable, mut requests): (VarId, Vec<Request>) = match expansion {
        Expansion::Declared(mapper) => {
            let maps = module[mapper].maps.iter();
            let listed = |map| Request::from_map(module, diagnostics, map, Rule::Mapper);
            (module[mapper].variable, maps.filter_map(listed).collect())
        }
        Expansion::Dynamic { .. } => unreachable!("its function only chooses another"),
        Expansion::Members(record) => {
            let variable = module.temporary(Type::Record(record));
            let items = deep_members(module, variable, record);
            let listed = |item| Request::unlisted(module, item, MOTION, Rule::Mapper);
            (variable, items.iter().filter_map(listed).collect())
        }
    };
    let is_part = |request: &Request| {
        request.designator.root_variable() == Some(variable) && request.designator.is_direct()
    };
    // As in a compute construct, a record of which only pointees are listed is mapped whole.
    if !requests.iter().any(is_part) {
        let whole = whole_variable(module, variable, module[variable].span);
        requests.extend(Request::unlisted(module, &whole, MOTION, Rule::Aggregate));
    }
    for request in &mut requests {
        let designator = &request.designator;
        let inner = default_expansion(module, &designator.element);
        if designator.root_variable() == Some(variable) && designator.steps.is_empty() {
            // The element itself has been given its mapper, but its members have not.
            let is_declared = matches!(expansion, Expansion::Declared(_));
            request.expansion =
                member_expansion(module, &designator.element).filter(|_| is_declared);
        } else if matches!(request.expansion, None | Some(Expansion::Members(_))) {
            // A type that points at its own kind has no mapper yet where the mapper is declared.
            request.expansion = inner;
        }
    }
    (variable, requests)
}

/// The whole record, and each member that is more than its bytes. They have no names of their
/// own, so messages use the name of the item that the construct lists.
fn deep_members(module: &Module, variable: VarId, record: RecordId) -> Vec<Item> {
    let whole = whole_variable(module, variable, module[record].span);
    let fields = (0..).zip(&module[record].fields);
    let members = fields
        .filter(|(_, field)| is_deep(module, &field.ty, &mut FxHashSet::default()))
        .map(|(at, _)| Item { place: module.field(whole.place.clone(), at), ..whole.clone() });
    [whole.clone()].into_iter().chain(members).collect()
}

impl Planner<'_> {
    /// A mapper's function knows nothing of the construct's other items. So where one of those is
    /// a member of a record that has a mapper, the mapper's items join the construct's own.
    pub fn open_overlapped_mappers(&mut self, mut requests: Vec<Request>) -> Vec<Request> {
        let mut listed = vec![true; requests.len()];
        let mut index = 0;
        while index < requests.len() && self.purpose != Purpose::Update {
            let outer = &requests[index];
            let is_member = |(inner, &is_listed): (&Request, &bool)| {
                let depth = outer.designator.steps.len();
                is_listed
                    && outer.designator.leads_to(&inner.designator)
                    && inner.designator.steps.len() > depth
                    && !inner.designator.steps[depth..].iter().any(Step::is_through)
            };
            let is_one_record = matches!(outer.designator.element, Type::Record(_))
                && !outer.designator.is_polymorphic;
            match outer.expansion.filter(|_| is_one_record && outer.iterators.is_empty()) {
                Some(expansion) if requests.iter().zip(&listed).any(is_member) => {
                    let mut opened = self.open(outer, expansion);
                    opened.retain(|item| {
                        let mut others = requests.iter().zip(&listed).filter(|(_, own)| **own);
                        !others.any(|(other, _)| is_overridden(item, other, outer))
                    });
                    listed.splice(index..=index, vec![false; opened.len()]);
                    requests.splice(index..=index, opened);
                }
                _ => index += 1,
            }
        }
        requests
    }

    fn open(&mut self, outer: &Request, expansion: Expansion) -> Vec<Request> {
        let (old, mut items) = contents(self.module, self.diagnostics, expansion);
        let new = self.module.temporary(outer.designator.element.clone());
        let link = self.piece(outer).link;
        self.plan.setup.push(Stmt::bind(new, self.address(link.container, link.offset)));
        for item in &mut items {
            let ranges = item.iterators.iter_mut();
            let bounds =
                ranges.flat_map(|range| [&mut range.begin, &mut range.end, &mut range.step]);
            let operands: Vec<&mut Expr> = bounds.chain(item.designator.operands_mut()).collect();
            operands.into_iter().for_each(|operand| Rename { old, new }.expr(operand));
            if item.designator.root_variable() == Some(old) {
                item.designator.root = Root::clone(&outer.designator.root);
                item.designator.steps.splice(..0, outer.designator.steps.iter().cloned());
                item.pointers_mapped = outer.pointers_mapped;
            }
            item.flags =
                (item.flags & outer.flags & MOTION) | ((item.flags | outer.flags) - MOTION);
            if item.origin.text.is_empty() {
                item.origin = outer.origin.clone();
            }
        }
        items
    }
}

/// Whether `other`, which the construct lists besides `outer`, is the very object that the
/// mapper's `item` names.
fn is_overridden(item: &Request, other: &Request, outer: &Request) -> bool {
    item.designator.steps.len() > outer.designator.steps.len()
        && item.designator.leads_to(&other.designator)
        && other.designator.leads_to(&item.designator)
}

struct Rename {
    old: VarId,
    new: VarId,
}

impl VisitorMut for Rename {
    fn place(&mut self, place: &mut Place) {
        match &mut place.kind {
            PlaceKind::Var(variable) if *variable == self.old => *variable = self.new,
            _ => self.walk_place(place),
        }
    }
}
