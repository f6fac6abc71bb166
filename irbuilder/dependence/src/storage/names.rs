//! The reach of each place and pointer in one function. A pointer variable reaches all that is ever
//! assigned to it, in whatever order.

use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::path::{Exposure, Link, Path, Reach, Step};
use super::survey::{Survey, holder};

pub struct Names {
    /// What each bound variable stands for.
    bound: FxHashMap<VarId, Reach>,
    /// What has been assigned to each local pointer, or to a local descriptor's word for its data.
    assigned: FxHashMap<VarId, Reach>,
    exposure: Exposure,
    locals: FxHashSet<VarId>,
    /// Bound to storage that the function allocates for them, as Fortran's automatic arrays are.
    automatic: FxHashSet<VarId>,
    fleeting: FxHashSet<VarId>,
    escaped: FxHashSet<VarId>,
}

impl Names {
    /// The answers stay right while statements are moved, copied or left out.
    pub fn of(module: &Module, parameters: &[VarId], body: &[Stmt]) -> Names {
        let survey = Survey::of(module, body);
        let bound: FxHashMap<VarId, Reach> =
            survey.bindings.iter().map(|(variable, _)| (*variable, Reach::default())).collect();
        let mut locals = survey.declared.clone();
        locals.extend(parameters);
        locals.retain(|it| !bound.contains_key(it) && module[*it].global.is_none());
        let mut names = Names {
            bound,
            assigned: FxHashMap::default(),
            exposure: Exposure::default(),
            locals,
            automatic: survey.automatic(module),
            fleeting: survey.fleeting.clone(),
            escaped: survey.escaped.clone(),
        };
        for &variable in &names.locals {
            let Variable { ty, name, is_restrict, outside, .. } = &module[variable];
            let own = |link| Reach::from(Path::new(variable, false)).then(Step::Through(link));
            let mut reach = Reach::default();
            if parameters.contains(&variable) {
                reach.include(&own(if ty.is_pointer() { Link::Given } else { Link::Plain }));
            }
            if survey.inherited.contains(&variable) && ty.is_pointer() {
                reach.include(&own(match outside {
                    _ if outside.contains(Outside::GIVEN) => Link::Given,
                    _ if outside.contains(Outside::ALLOCATED) => Link::Sole,
                    _ => Link::Plain,
                }));
            }
            if survey.repointed.contains(&variable) && ty.is_pointer() {
                reach.include(&own(Link::Plain));
            }
            // Only the compiler's own pointers can lead to what is exclusive.
            if survey.addressed.contains(&variable) && (ty.is_pointer() || !is_restrict) {
                reach.include(&if name.is_empty() { Reach::anywhere() } else { own(Link::Plain) });
            }
            if matches!(ty, Type::Pointer(_) | Type::Descriptor(_)) {
                names.assigned.insert(variable, reach);
            }
        }
        while names.spread(module, &survey) {}
        names.expose(module, &survey);
        names
    }

    /// Follows each binding and assignment once, and returns whether that told anything new.
    fn spread(&mut self, module: &Module, survey: &Survey) -> bool {
        let mut has_grown = false;
        for (variable, address) in &survey.bindings {
            let reach = self.binding(module, *variable, address);
            has_grown |= self.bound.entry(*variable).or_default().include(&reach);
        }
        for (variable, value) in &survey.assignments {
            if self.assigned.contains_key(variable) {
                let reach = self.carried(module, value, Some(*variable));
                has_grown |= self.assigned.entry(*variable).or_default().include(&reach);
            }
        }
        has_grown
    }

    fn expose(&mut self, module: &Module, survey: &Survey) {
        let mut objects = survey.addressed.clone();
        objects.extend(self.bound.keys());
        // Whatever a pointer is based on leaks with it.
        let mut pointers = FxHashSet::default();
        for &variable in survey.leaked.iter().chain(&survey.addressed).chain(&survey.inherited) {
            let sources = self.assigned.get(&variable).into_iter().flat_map(|it| &it.paths);
            pointers.extend(sources.map(|it| it.variable).chain([variable]));
        }
        for (variable, reach) in &self.bound {
            if !module[*variable].is_exclusive {
                pointers.extend(reach.paths.iter().map(|it| it.variable));
            }
        }
        objects.extend(module.variables.iter().filter(|it| it.1.global.is_some()).map(|it| it.0));
        self.exposure = Exposure { objects, pointers };
    }

    fn binding(&self, module: &Module, variable: VarId, address: &Expr) -> Reach {
        let Variable { ty, is_exclusive, .. } = &module[variable];
        if let Some((storage, offset)) =
            overlay(address).filter(|it| !self.bound.contains_key(&it.0))
            && let Some(bytes) = module.size_of(ty)
        {
            let whole = Reach::from(Path::new(storage, *is_exclusive));
            return whole.then(Step::Window(offset, offset + bytes));
        }
        let reach = self.carried(module, address, None);
        let is_part = reach.paths.iter().all(|it| !it.has_link()) && !reach.is_anywhere();
        if *is_exclusive && !is_part { Path::new(variable, true).into() } else { reach }
    }

    /// What a value brings to the variable that it is kept in.
    fn carried(&self, module: &Module, value: &Expr, keeper: Option<VarId>) -> Reach {
        let own = |link| match keeper {
            Some(it) if link == Link::Sole || !module[it].name.is_empty() => {
                Reach::from(Path::new(it, false)).then(Step::Through(link))
            }
            _ => Reach::anywhere(),
        };
        let is_pointer_of_program = keeper
            .is_some_and(|it| !module[it].name.is_empty() && !module[it].describes_own_data());
        visit::with_stack(|| match &value.kind {
            ExprKind::Zero | ExprKind::Int(0) | ExprKind::Function(_) => Reach::default(),
            ExprKind::Convert(inner) if inner.ty.is_pointer() || inner.as_int() == Some(0) => {
                self.carried(module, inner, keeper)
            }
            ExprKind::Offset(operands) => self.carried(module, &operands[0], keeper),
            ExprKind::Sequence(_, last) => self.carried(module, last, keeper),
            ExprKind::Conditional(operands) => {
                let mut either = self.carried(module, &operands[1], keeper);
                either.include(&self.carried(module, &operands[2], keeper));
                either
            }
            ExprKind::Call(call)
                if call
                    .direct_callee()
                    .is_some_and(|it| module[it].attributes.contains(Attributes::ALLOCATES)) =>
            {
                own(Link::Sole)
            }
            ExprKind::Address(_) | ExprKind::Load(_) => {
                let mut reach = self.of_pointer(module, value);
                // A copy may outlive the promise of a `restrict` variable.
                for path in reach.paths.clone() {
                    if self.is_restrict(module, path.variable)
                        && let Some(sources) = self.assigned.get(&path.variable)
                    {
                        let mut sources = sources.clone();
                        sources.paths.retain(|it| it.variable != path.variable);
                        reach.include(&sources);
                    }
                }
                // And memory may come to hold another pointer, as `move_alloc` makes it.
                let may_move = |path: &Path| {
                    path.steps.iter().enumerate().any(|(position, step)| match step {
                        Step::Through(Link::Owned) => true,
                        Step::Through(_) => position > 0 || !self.locals.contains(&path.variable),
                        _ => false,
                    })
                };
                if is_pointer_of_program && reach.paths.iter().any(may_move) {
                    reach.paths.retain(|it| !may_move(it));
                    reach.include(&own(Link::Plain));
                }
                reach
            }
            _ => own(Link::Plain),
        })
    }

    fn is_restrict(&self, module: &Module, variable: VarId) -> bool {
        let Variable { ty, is_restrict, global, .. } = &module[variable];
        let is_known = global.is_some() || self.locals.contains(&variable);
        *is_restrict && ty.is_pointer() && is_known && !self.fleeting.contains(&variable)
    }

    pub fn of_variable(&self, module: &Module, variable: VarId) -> Reach {
        match self.bound.get(&variable) {
            Some(reach) => reach.clone(),
            None => Path::new(variable, module[variable].is_exclusive).into(),
        }
    }

    pub fn of_place(&self, module: &Module, place: &Place) -> Reach {
        visit::with_stack(|| match &place.kind {
            PlaceKind::Var(variable) => self.of_variable(module, *variable),
            PlaceKind::Deref(pointer) => self.of_pointer(module, pointer),
            PlaceKind::Field(whole, position) => {
                Names::of_field(module, self.of_place(module, whole), &whole.ty, *position)
            }
            PlaceKind::Index(whole, _) | PlaceKind::Described(whole, _) => {
                self.of_place(module, whole)
            }
            PlaceKind::Element(descriptor, _) => {
                self.behind(module, descriptor, self.of_place(module, descriptor))
            }
        })
    }

    /// What a pointer may point at.
    pub fn of_pointer(&self, module: &Module, pointer: &Expr) -> Reach {
        match &pointer.kind {
            ExprKind::Address(place) => Names::of_address(place, self.of_place(module, place)),
            ExprKind::Load(place) => self.behind(module, place, self.of_place(module, place)),
            _ => self.carried_within(module, pointer),
        }
    }

    /// Sees through the arithmetic on a pointer that is used at once.
    fn carried_within(&self, module: &Module, pointer: &Expr) -> Reach {
        visit::with_stack(|| match &pointer.kind {
            ExprKind::Convert(inner) if inner.ty.is_pointer() => self.of_pointer(module, inner),
            ExprKind::Offset(operands) => self.of_pointer(module, &operands[0]),
            _ => self.carried(module, pointer, None),
        })
    }

    pub(crate) fn of_field(module: &Module, whole: Reach, ty: &Type, position: u32) -> Reach {
        match *ty {
            Type::Record(record) if !module[record].is_union => {
                let is_packed = module[record].fields[position as usize].bits.is_some();
                if is_packed { whole } else { whole.then(Step::Field(record, position)) }
            }
            _ => whole,
        }
    }

    /// What may be reached from the address of a place, given the place's own reach.
    /// Programs step from one member to the next, and from a member to its record, but not out of
    /// an array.
    pub(crate) fn of_address(place: &Place, reach: Reach) -> Reach {
        match place.kind {
            PlaceKind::Field(..) if !matches!(place.ty, Type::Array(..) | Type::Descriptor(_)) => {
                reach.without_last_fields()
            }
            _ => reach,
        }
    }

    /// What the pointer or the descriptor at `place` leads to, given the place's own reach.
    pub(crate) fn behind(&self, module: &Module, place: &Place, mut reach: Reach) -> Reach {
        let descriptor = match &place.kind {
            PlaceKind::Described(descriptor, _) => &descriptor.ty,
            _ => &place.ty,
        };
        let is_owner = matches!(descriptor, Type::Descriptor(it) if it.owns_data);
        if let Some(variable) = holder(place) {
            let declared = &module[variable];
            if self.is_restrict(module, variable) {
                return reach.then(Step::Through(Link::Sole));
            } else if declared.is_exclusive && declared.describes_own_data() {
                return reach.then(Step::Through(Link::Owned));
            } else if let Some(assigned) = self.assigned.get(&variable)
                && (!is_owner || declared.name.is_empty())
            {
                return assigned.clone();
            }
        }
        let is_fleeting = reach.paths.iter().any(|it| self.fleeting.contains(&it.variable));
        let link = match place.access.contains(Access::RESTRICT) && holder(place).is_none() {
            _ if is_owner => Link::Owned,
            true if !is_fleeting => Link::Sole,
            _ => Link::Plain,
        };
        let is_compilers_own = |it: &Path| !it.has_link() && module[it.variable].name.is_empty();
        if link == Link::Plain && reach.paths.iter().any(is_compilers_own) {
            reach = Reach::anywhere();
        }
        reach.then(Step::Through(link))
    }

    /// Whether a byte that is written through one may be reached through the other.
    pub fn may_overlap(&self, one: &Reach, other: &Reach) -> bool {
        one.may_overlap(other, &self.exposure)
    }

    /// Whether the variable's storage ends with this function.
    pub fn is_local(&self, variable: VarId) -> bool {
        self.locals.contains(&variable) || self.automatic.contains(&variable)
    }

    /// Whether the variable is this function's own, and each use of it names it.
    pub fn is_only_named(&self, variable: VarId) -> bool {
        self.is_local(variable) && !self.escapes(variable)
    }

    /// Whether an address of the variable, or of its data, may outlast the expression that takes it.
    pub fn escapes(&self, variable: VarId) -> bool {
        self.escaped.contains(&variable)
    }
}

/// The storage and the offset, if this is the address of a member of a common block or of an
/// equivalence.
fn overlay(address: &Expr) -> Option<(VarId, u64)> {
    match &address.kind {
        ExprKind::Convert(inner) => overlay(inner),
        ExprKind::Offset(operands) if operands[0].ty == Type::byte_pointer() => {
            let (storage, offset) = overlay(&operands[0])?;
            Some((storage, offset + u64::try_from(operands[1].as_int()?).ok()?))
        }
        ExprKind::Address(place) if matches!(&place.ty, Type::Array(it, _) if **it == Type::U8) => {
            Some((place.as_variable()?, 0))
        }
        _ => None,
    }
}
