//! The maps that a compute construct implies for the objects that it uses.
//!
//! - What a reference member refers to is mapped and attached, if the construct names the member.
//! - An object whose address goes to a function, as `this` does to a method, is mapped whole even
//!   if the clauses list only parts of it.
//! - `*this` is no variable of the program's: `defaultmap` passes it by, and tasks share it.

use constructs::{base_variable, whole_item};
use directives::{Category, Direction, Leaf, MapBehavior, MapModifiers, Role, Standard};
use hir::visit::{Visitor, VisitorMut};
use hir::*;

use super::Classes;
use crate::types::Field;
use crate::unit::Unit;

pub fn is_compute(construct: &Construct) -> bool {
    matches!(construct.leaf, Leaf::Compute | Leaf::Kernels)
}

pub fn add_map(construct: &mut Construct, item: Item, is_constant: bool) {
    let is_held = construct.standard == Standard::OpenAcc;
    let modifiers = MapModifiers { implicit: true, hold: is_held, ..MapModifiers::default() };
    let direction = if is_constant { Direction::To } else { Direction::ToFrom };
    let map = Map { item, direction, modifiers, mapper: None, iterators: Vec::new() };
    construct.clauses.push(Clause {
        kind: ClauseKind::Map(map),
        name: "map",
        span: construct.span,
    });
}

/// `pointer[0:length]`.
pub fn pointee(module: &Module, pointer: Place, length: i64, span: source::Span) -> Item {
    let sections = vec![Section { lower: Expr::i64(0), length: Expr::i64(length), stride: None }];
    Item { text: spelling(module, &pointer), place: pointer, sections, span, id: None }
}

pub fn spelling(module: &Module, place: &Place) -> String {
    match &place.kind {
        PlaceKind::Field(base, position) if let Type::Record(record) = base.ty => {
            format!("{}.{}", spelling(module, base), module[record].fields[*position as usize].name)
        }
        _ => place.root().map(|root| module[root].name.clone()).unwrap_or_default(),
    }
}

#[derive(Default)]
struct Survey {
    /// The pointer members of variables that are read, and the records whose addresses are taken.
    pointers: Vec<Place>,
    wholes: Vec<VarId>,
}

fn is_member_of_variable(place: &Place) -> bool {
    matches!(&place.kind, PlaceKind::Field(base, _) if base.as_variable().is_some() || is_member_of_variable(base))
}

impl Visitor for Survey {
    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Load(place) if place.ty.is_pointer() && is_member_of_variable(place) => {
                self.pointers.push((**place).clone());
            }
            ExprKind::Address(place) if matches!(place.ty, Type::Record(_)) => {
                self.wholes.extend(place.as_variable());
            }
            _ => {}
        }
        self.walk_expr(expr);
    }
}

pub fn imply(
    unit: &Unit,
    classes: &Classes,
    module: &Module,
    compute: &mut Construct,
    body: &[Stmt],
) {
    let (mut survey, free) = (Survey::default(), uses::free_variables(module, body));
    survey.block(body);
    let is_private = |compute: &Construct, variable| {
        let lists = |kind: &ClauseKind| match kind {
            ClauseKind::Listed(_, item) => item.place.as_variable() == Some(variable),
            _ => false,
        };
        compute.kinds().any(lists)
    };
    for pointer in survey.pointers {
        let PlaceKind::Field(base, position) = &pointer.kind else { continue };
        let Type::Record(record) = base.ty else { continue };
        let field = classes
            .get(&record)
            .and_then(|class| unit.types.records.get(class)?.get(*position as usize));
        let Some(&Field::Member(field, _)) = field else { continue };
        let ty = unit.clang.ty(unit.clang.decl(field).ty);
        let is_listed = items(compute).any(|item| leads_through(&item.place, &pointer));
        if ty.is_reference()
            && unit.clang.ty(ty.element).size.is_some()
            && pointer
                .root()
                .is_some_and(|root| free.contains_key(&root) && !is_private(compute, root))
            && !is_listed
        {
            let item = pointee(module, pointer, 1, compute.span);
            add_map(compute, item, unit.clang.ty(ty.element).is_const);
        }
    }
    for variable in survey.wholes.into_iter().filter(|it| free.contains_key(it)) {
        let own =
            Vec::from_iter(items(compute).filter(|it| base_variable(&it.place) == Some(variable)));
        if !own.is_empty() && own.iter().all(|item| item.place.as_variable().is_none()) {
            add_map(compute, whole_item(module, variable, compute.span), false);
        }
    }
    apply_default_map(unit, classes, module, compute, free.into_keys());
}

/// States what `defaultmap` means for `*this`, and for the objects that it has constructed.
fn apply_default_map(
    unit: &Unit,
    classes: &Classes,
    module: &Module,
    compute: &mut Construct,
    free: impl Iterator<Item = VarId>,
) {
    let behavior = compute.kinds().find_map(|kind| match *kind {
        ClauseKind::DefaultMap { category: Category::Aggregate, behavior } => Some(behavior),
        _ => None,
    });
    let Some(behavior) = behavior.filter(|_| compute.standard == Standard::OpenMp) else { return };
    for variable in free {
        let Type::Record(record) = module[variable].ty.innermost() else { continue };
        if items(compute).any(|it| base_variable(&it.place) == Some(variable)) {
            continue;
        }
        if module[variable].name == c::THIS {
            let item = whole_item(module, variable, compute.span);
            add_map(compute, item, module[variable].is_constant);
        } else if matches!(behavior, MapBehavior::FirstPrivate)
            && module[variable].global.as_ref().is_none_or(|it| it.residence == Residence::Unstated)
            && classes.get(record).is_some_and(|&class| unit.clang.ty(class).has_copier)
        {
            list(module, compute, Role::FirstPrivate, variable);
        }
    }
}

pub fn list(module: &Module, construct: &mut Construct, role: Role, variable: VarId) {
    let kind = ClauseKind::Listed(role, whole_item(module, variable, construct.span));
    construct.clauses.push(Clause { kind, name: "an implied clause", span: construct.span });
}

pub fn share_this(module: &Module, body: &mut Block) {
    struct Tasks<'m>(&'m Module);
    impl VisitorMut for Tasks<'_> {
        fn stmt(&mut self, stmt: &mut Stmt) {
            if let StmtKind::Construct(task, body) = &mut stmt.kind
                && matches!(task.leaf, Leaf::Task | Leaf::Taskloop)
                && let mut free = uses::free_variables(self.0, body).into_keys()
                && let Some(this) = free.find(|&it| self.0[it].name == c::THIS)
            {
                list(self.0, task, Role::Shared, this);
            }
            self.walk_stmt(stmt);
        }
    }
    Tasks(module).block(body);
}

fn items(construct: &Construct) -> impl Iterator<Item = &Item> {
    construct.kinds().filter_map(ClauseKind::item)
}

fn leads_through(place: &Place, pointer: &Place) -> bool {
    let reads_it =
        |expr: &Expr| matches!(&expr.kind, ExprKind::Load(it) if same_place(it, pointer));
    same_place(place, pointer) || visit::any_expr(&[place.clone().address().eval()], reads_it)
}
