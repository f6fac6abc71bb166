//! Plans the data directives, and the device addresses that a data region asks for.

use abi::map::MapFlags;
use directives::{Flag, Leaf, Role, Standard};
use hir::{Construct, DescriptorWord, Expr, ExprKind, Item, Module, Place, PlaceKind, Type, VarId};
use source::Diagnostics;

use crate::attachments::take_attachments;
use crate::designator::described;
use crate::planner::{Planner, Purpose};
use crate::request::{Request, designate, take_requests};
use crate::{Entry, Origin, Plan, Rule};

pub struct DataPlan {
    pub plan: Plan,
    pub redirections: Vec<Redirection>,
}

/// A variable that means something on the device in the body of a data region.
pub struct Redirection {
    pub variable: VarId,
    /// Whether the variable, a pointer or a descriptor, holds the device address, or else lives there.
    pub is_pointer: bool,
    /// The `RETURN_PARAM` entry.
    pub entry: usize,
}

/// Takes the data clauses of a data region or of a data directive that stands alone.
pub fn plan_data(
    module: &mut Module,
    diagnostics: &mut Diagnostics,
    construct: &mut Construct,
) -> DataPlan {
    let purpose = match construct.leaf {
        Leaf::ExitData => Purpose::Exit,
        Leaf::Update => Purpose::Update,
        _ => Purpose::Enter,
    };
    let pointers = take_attachments(module, diagnostics, construct);
    let requests = take_requests(module, diagnostics, construct);
    let mut planner = Planner::new(module, diagnostics, purpose);
    planner.add(requests);
    pointers.iter().for_each(|pointer| planner.attach(pointer));
    let mut redirections = Vec::new();
    if construct.leaf == Leaf::Data {
        let is_lenient = construct.take_flag(Flag::IfPresent);
        let mut flags = MapFlags::RETURN_PARAM;
        if construct.standard == Standard::OpenAcc {
            // Absent data may begin just where present data ends.
            flags.insert(MapFlags::WITHIN);
            flags.set(MapFlags::PRESENT, !is_lenient);
        }
        for role in [Role::UseDevicePointer, Role::UseDeviceAddress] {
            let items = construct.take_items(role);
            redirections
                .extend(items.iter().filter_map(|item| planner.redirect(role, item, flags)));
        }
    }
    DataPlan { plan: planner.finish(construct.standard), redirections }
}

/// The variable that an item is part of; or, with `true`, the pointer variable that points into it.
pub fn base_of(item: &Item) -> Option<(VarId, bool)> {
    fn of_place(place: &Place) -> Option<(VarId, bool)> {
        match &place.kind {
            PlaceKind::Var(variable) => Some((*variable, false)),
            PlaceKind::Field(base, _) | PlaceKind::Index(base, _) => of_place(base),
            PlaceKind::Deref(pointer) => of_pointer(pointer),
            PlaceKind::Element(descriptor, _) => Some((descriptor.as_variable()?, true)),
            PlaceKind::Described(..) => None,
        }
    }
    fn of_pointer(pointer: &Expr) -> Option<(VarId, bool)> {
        match &pointer.kind {
            ExprKind::Load(place) => Some((place.as_variable()?, true)),
            ExprKind::Address(place) => of_place(place),
            ExprKind::Convert(inner) => of_pointer(inner),
            ExprKind::Offset(operands) => of_pointer(&operands[0]),
            _ => None,
        }
    }
    let is_described = matches!(item.place.ty, Type::Descriptor(_));
    if is_described || (item.place.ty.is_pointer() && !item.sections.is_empty()) {
        Some((item.place.as_variable()?, true))
    } else {
        of_place(&item.place)
    }
}

impl Planner<'_> {
    fn redirect(&mut self, role: Role, item: &Item, flags: MapFlags) -> Option<Redirection> {
        let wants_value = role == Role::UseDevicePointer;
        let clause = if wants_value { "use_device_ptr" } else { "use_device_addr" };
        let Some((variable, through)) = base_of(item) else {
            let what = format_args!("`{}` in a `{clause}` clause", item.text);
            self.diagnostics.unsupported(item.span, what).help("copy the pointer to a variable");
            return None;
        };
        let is_whole = item.sections.is_empty() && item.place.as_variable().is_some();
        // A record that this clause takes is Fortran's `c_ptr`.
        let holds_address = matches!(item.place.ty, Type::Pointer(_) | Type::Record(_));
        let is_pointer = through || (wants_value && is_whole && holds_address);
        let own = self.module.place(variable);
        let (is_pointer, base) = match own.ty {
            Type::Descriptor(_) => (true, described(&own, DescriptorWord::Data)),
            Type::Record(_) if is_pointer => {
                (true, own.address().deref_as(Type::byte_pointer()).load())
            }
            _ => (is_pointer, if is_pointer { own.load() } else { own.address() }),
        };
        let origin = Origin::new(&item.text, item.span, Rule::Clause(clause));

        // Only part of a whole variable may be mapped, and then that part is what can be found.
        let begin = if is_whole {
            let container = self.container_of(variable, is_pointer);
            let allocation = container.and_then(|container| self.allocations.get(&container));
            allocation.map_or(base.clone(), |&index| self.plan.entries[index].begin.clone())
        } else {
            let designator = designate(self.module, self.diagnostics, item)?;
            let piece = self.piece(&Request::new(designator, MapFlags::empty(), origin.clone()));
            self.entry(&piece).begin
        };
        self.plan.entries.push(Entry::lookup(base, begin, flags, origin));
        Some(Redirection { variable, is_pointer, entry: self.plan.entries.len() - 1 })
    }
}
