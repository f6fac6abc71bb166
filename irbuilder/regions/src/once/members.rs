//! Reductions of a member of a record, which neither standard allows.
//!
//! The copy stands in for the whole variable. That gives the right result as long as the member is
//! in the record's own bytes, and the construct uses no other part. Any other member gets a variable
//! of its own. That fails only if the construct may reach the member by another way.
//!
//! ```text
//! #for reduction(add: r.sum) { r.sum = r.sum + 1 }       =>  unchanged
//! #for reduction(add: r.sum) { r.sum = r.sum + r.step }      bind v at &r.sum
//!                                                            #for reduction(add: v) { v = v + r.step }
//! #for reduction(add: r.sum) { f(&r) }                       an error
//! ```

use directives::{Direction, Leaf, MapModifiers, Standard};
use hir::visit::{Visitor, VisitorMut};
use hir::*;

use crate::common::context::Context;
use crate::common::rewrite::{self, base_variable};

/// The fields on the way to a place, and whether a pointer is followed after any of them.
fn fields(place: &Place) -> (Vec<u32>, bool) {
    fn of_pointer(pointer: &Expr) -> (Vec<u32>, bool) {
        match &pointer.kind {
            ExprKind::Load(holder) => followed(holder),
            ExprKind::Address(place) => fields(place),
            ExprKind::Convert(inner) => of_pointer(inner),
            ExprKind::Offset(operands) => of_pointer(&operands[0]),
            _ => (Vec::new(), false),
        }
    }
    fn followed(holder: &Place) -> (Vec<u32>, bool) {
        let (path, _) = fields(holder);
        let is_member = !path.is_empty();
        (path, is_member)
    }
    match &place.kind {
        PlaceKind::Var(_) => (Vec::new(), false),
        PlaceKind::Index(base, _) | PlaceKind::Described(base, _) => fields(base),
        PlaceKind::Element(descriptor, _) => followed(descriptor),
        PlaceKind::Deref(pointer) => of_pointer(pointer),
        PlaceKind::Field(base, position) => {
            let (path, is_behind) = fields(base);
            ([path, vec![*position]].concat(), is_behind)
        }
    }
}

/// Looks for a use of the variable outside one member.
struct Strays<'a> {
    variable: VarId,
    member: &'a [u32],
    is_found: bool,
}

impl Visitor for Strays<'_> {
    fn place(&mut self, place: &Place) {
        match &place.kind {
            _ if base_variable(place) != Some(self.variable) => self.walk_place(place),
            _ if !fields(place).0.starts_with(self.member) => self.is_found = true,
            PlaceKind::Index(array, index) => {
                self.place(array);
                self.expr(index);
            }
            _ => {}
        }
    }
}

/// The members that the construct reduces, and that a copy of their record would not serve.
fn unserved(stmt: &Stmt) -> Vec<Item> {
    let StmtKind::Construct(construct, _) = &stmt.kind else { return Vec::new() };
    let is_unserved = |item: &&Item| {
        let (member, is_behind) = fields(&item.place);
        let Some(variable) = base_variable(&item.place).filter(|_| !member.is_empty()) else {
            return false;
        };
        let is_holder = matches!(item.place.ty, Type::Descriptor(_))
            || item.place.ty.is_pointer() && !item.sections.is_empty();
        let mut strays = Strays { variable, member: &member, is_found: is_behind || is_holder };
        strays.stmt(stmt);
        strays.is_found
    };
    let reduced = construct.kinds().filter_map(|kind| match kind {
        ClauseKind::Reduction(reduction) => Some(&reduction.item),
        _ => None,
    });
    reduced.filter(is_unserved).cloned().collect()
}

pub fn run(cx: &mut Context) {
    let mut refused = rustc_hash::FxHashSet::default();
    cx.each_body(|cx, _, body| {
        rewrite::each_stmt_mut(body, |stmt| {
            let StmtKind::Construct(construct, _) = &stmt.kind else { return true };
            let (directive, mut items) = (construct.directive, Vec::new());
            // The host must see a reduction across a kernel's teams.
            if matches!(construct.leaf, Leaf::Compute | Leaf::Kernels) {
                visit::each_stmt(std::slice::from_ref(stmt), |it| items.extend(unserved(it)));
            } else if !construct.is_continuation {
                let mut leaf = Some(&*stmt);
                while let Some(it @ Stmt { kind: StmtKind::Construct(own, inner), .. }) = leaf {
                    leaf = inner.first().filter(|_| own.directive == directive);
                    items.extend(unserved(it).into_iter().filter(|_| own.directive == directive));
                }
            }
            // The walk comes to the construct again, for its other members.
            if items.iter().any(|item| separate(cx.module, stmt, item)) {
                return true;
            }
            for item in unserved(stmt).into_iter().filter(|it| refused.insert((directive, it.span))) {
                cx.diagnostics
                    .error(item.span, format!("`{}` cannot be reduced here, as the construct may also reach it by another way", item.text))
                    .help("reduce into a variable of its own, and then add that");
            }
            true
        })
    });
}

/// Puts a variable in the place of a member, and finds the uses that may still reach that.
struct Separator<'a> {
    member: &'a Place,
    own: VarId,
}

impl VisitorMut for Separator<'_> {
    fn place(&mut self, place: &mut Place) {
        match same_place(place, self.member) {
            true => place.kind = PlaceKind::Var(self.own),
            false => self.walk_place(place),
        }
    }
}

/// Looks for a use that may be of a member, or of something that holds it.
struct Overlaps<'a> {
    variable: VarId,
    member: &'a [u32],
    is_found: bool,
}

impl Overlaps<'_> {
    fn subscripts(&mut self, place: &Place) {
        match &place.kind {
            PlaceKind::Field(base, _) | PlaceKind::Described(base, _) => self.subscripts(base),
            PlaceKind::Index(base, index) => {
                self.subscripts(base);
                self.expr(index);
            }
            PlaceKind::Element(base, indices) => {
                self.subscripts(base);
                indices.iter().for_each(|it| self.expr(it));
            }
            PlaceKind::Var(_) | PlaceKind::Deref(_) => {}
        }
    }
}

impl Visitor for Overlaps<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Construct(construct, body) => {
                let copies = |it: &ClauseKind| {
                    !matches!(it, ClauseKind::Reduction(_))
                        && rewrite::privatized(it) == Some(self.variable)
                };
                self.is_found |= construct.kinds().any(copies);
                self.block(body)
            }
            _ => self.walk_stmt(stmt),
        }
    }

    fn place(&mut self, place: &Place) {
        if base_variable(place) != Some(self.variable) {
            return self.walk_place(place);
        }
        let is_bound =
            matches!(place.kind, PlaceKind::Described(_, word) if word != DescriptorWord::Data);
        let path = fields(place).0;
        self.is_found |=
            !is_bound && (path.starts_with(self.member) || self.member.starts_with(&path));
        self.subscripts(place);
    }
}

/// Binds a variable to a member before the construct, and has all of that use the variable. Returns
/// whether it could.
fn separate(module: &mut Module, stmt: &mut Stmt, item: &Item) -> bool {
    let (StmtKind::Construct(_, body), Some(variable)) = (&stmt.kind, base_variable(&item.place))
    else {
        return false;
    };
    let address = item.place.clone().address();
    let (inside, outside) =
        (uses::free_variables(module, body), uses::free_variables_of(module, &address));
    let is_fixed = |it: &VarId| {
        inside.get(it).is_some_and(|usage| *it == variable || *usage == uses::Usage::READ)
    };
    if !outside.keys().all(is_fixed) {
        return false;
    }
    let own =
        module.variables.alloc(Variable::local(&*item.text, item.place.ty.clone(), item.span));
    let mut changed = stmt.clone();
    Separator { member: &item.place, own }.stmt(&mut changed);
    let mut overlaps = Overlaps { variable, member: &fields(&item.place).0, is_found: false };
    overlaps.stmt(&changed);
    if overlaps.is_found {
        return false;
    }
    if let (StmtKind::Construct(old, _), StmtKind::Construct(new, _)) =
        (&stmt.kind, &mut changed.kind)
        && matches!(old.leaf, Leaf::Compute | Leaf::Kernels)
    {
        map_both(old, new, item, module.place(own));
    }
    *stmt = Stmt::block(vec![Stmt::bind(own, address), changed]);
    true
}

/// The region still maps the member with its record. Then it finds the variable there.
fn map_both(old: &Construct, new: &mut Construct, item: &Item, own: Place) {
    let is_map = |clause: &&Clause| matches!(clause.kind, ClauseKind::Map(_));
    new.clauses.retain(|it| !is_map(&it));
    new.clauses.extend(old.clauses.iter().filter(is_map).cloned());
    let modifiers = MapModifiers {
        implicit: true,
        hold: old.standard == Standard::OpenAcc,
        ..MapModifiers::default()
    };
    let usual = Map {
        item: item.clone(),
        direction: Direction::ToFrom,
        modifiers,
        mapper: None,
        iterators: Vec::new(),
    };
    let stated = old.kinds().find_map(|kind| match kind {
        ClauseKind::Map(map) if same_place(&map.item.place, &item.place) => Some(map.clone()),
        _ => None,
    });
    let member = stated.clone().unwrap_or(usual);
    let variable = Map { item: Item { place: own, ..member.item.clone() }, ..member.clone() };
    let maps = stated.is_none().then_some(member).into_iter().chain([variable]);
    new.clauses.extend(maps.map(|map| rewrite::implied(ClauseKind::Map(map), item.span)));
}
