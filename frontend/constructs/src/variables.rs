//! Questions about variables and list items, and the clauses that the compiler adds for them.

use directives::{Category, ItemKind, Language, Reported, Role};
use hir::visit::with_stack;
use hir::*;
use source::Span;

use crate::Builder;

/// The variable from which a place is reached, through pointers too.
pub fn base_variable(mut place: &Place) -> Option<VarId> {
    loop {
        let mut pointer = match &place.kind {
            PlaceKind::Var(variable) => return Some(*variable),
            PlaceKind::Deref(pointer) => &**pointer,
            PlaceKind::Field(base, _)
            | PlaceKind::Index(base, _)
            | PlaceKind::Described(base, _)
            | PlaceKind::Element(base, _) => {
                place = base;
                continue;
            }
        };
        place = loop {
            pointer = match &pointer.kind {
                ExprKind::Load(place) | ExprKind::Address(place) => break place,
                ExprKind::Convert(inner) => inner,
                ExprKind::Offset(operands) => &operands[0],
                _ => return None,
            };
        };
    }
}

/// The type of the objects that an item is made of.
pub fn element_type(item: &Item) -> &Type {
    if let Type::Descriptor(descriptor) = &item.place.ty {
        return descriptor.element.innermost();
    }
    let stepped = item.sections.iter().fold(&item.place.ty, |ty, _| ty.element().unwrap_or(ty));
    stepped.innermost()
}

pub fn category(ty: &Type) -> Category {
    match ty {
        Type::Pointer(_) => Category::Pointer,
        Type::Array(..) | Type::Record(_) => Category::Aggregate,
        Type::Descriptor(descriptor) if descriptor.owns_data => Category::Allocatable,
        Type::Descriptor(_) => Category::Pointer,
        _ => Category::Scalar,
    }
}

/// Whether evaluating `expr` changes nothing, so that it may be evaluated again or not at all.
pub fn is_pure(expr: &Expr) -> bool {
    with_stack(|| match &expr.kind {
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Zero
        | ExprKind::Function(_)
        | ExprKind::LabelAddress(_)
        | ExprKind::SizeOf(_) => true,
        ExprKind::Load(place) => !place.access.contains(Access::VOLATILE) && is_pure_place(place),
        ExprKind::Address(place) => is_pure_place(place),
        ExprKind::Unary(_, operand) | ExprKind::Convert(operand) | ExprKind::Bitcast(operand) => {
            is_pure(operand)
        }
        ExprKind::Binary(_, operands)
        | ExprKind::Compare(_, operands)
        | ExprKind::Offset(operands) => operands.iter().all(is_pure),
        ExprKind::Conditional(operands) => operands.iter().all(is_pure),
        _ => false,
    })
}

pub fn is_pure_place(place: &Place) -> bool {
    with_stack(|| match &place.kind {
        PlaceKind::Var(_) => true,
        PlaceKind::Deref(pointer) => is_pure(pointer),
        PlaceKind::Field(base, _) => is_pure_place(base),
        PlaceKind::Index(base, index) => is_pure_place(base) && is_pure(index),
        PlaceKind::Described(base, _) => is_pure_place(base),
        PlaceKind::Element(base, indices) => is_pure_place(base) && indices.iter().all(is_pure),
    })
}

/// Whether a directive has given the variable storage on every device.
pub fn has_device_storage(variable: &Variable) -> bool {
    variable
        .global
        .as_ref()
        .is_some_and(|global| matches!(global.residence, Residence::Both | Residence::DeviceOnly))
}

pub fn whole_item(module: &Module, variable: VarId, span: Span) -> Item {
    Item {
        place: module.place(variable),
        sections: Vec::new(),
        text: module[variable].name.clone(),
        span,
        id: None,
    }
}

/// What keeps an item from standing in a clause that wants this kind.
pub fn fault(module: &Module, item: &Item, wanted: ItemKind) -> Option<&'static str> {
    let global = base_variable(&item.place).and_then(|variable| module[variable].global.as_ref());
    let is_threadprivate = global.is_some_and(|global| global.extent == Extent::Thread);
    match wanted {
        ItemKind::Threadprivate if !is_threadprivate => Some("is not threadprivate"),
        ItemKind::Linear if !matches!(item.place.ty, Type::Int { .. } | Type::Pointer(_)) => {
            Some(module.language.pick("is neither an integer nor a pointer", "is not an integer"))
        }
        ItemKind::Variable | ItemKind::Assigned | ItemKind::Linear if is_threadprivate => {
            Some("is threadprivate")
        }
        _ => None,
    }
}

impl Builder<'_> {
    /// The static variables that a compute construct declares, from number `first`, live on the
    /// device.
    pub(crate) fn keep_statics_on_device(&mut self, first: usize) {
        // A frontend may make a variable from outside the construct only when it is first used.
        let newer = self.ir().variables.iter().skip(first).filter(|(_, it)| it.global.is_some());
        let own =
            Vec::from_iter(newer.map(|(it, _)| it).filter(|&it| !self.frontend.is_visible(it)));
        for variable in own {
            if let Some(global) = self.module()[variable].global.as_mut().filter(|it| it.is_local) {
                global.residence = Residence::Both;
            }
        }
    }

    pub(crate) fn add_listed(
        &self,
        leaf: &mut Construct,
        role: Role,
        variable: VarId,
        name: &'static str,
    ) {
        let kind = ClauseKind::Listed(role, whole_item(self.ir(), variable, leaf.span));
        leaf.clauses.push(Clause { kind, name, span: leaf.span });
    }

    /// Reports a variable that `default(none)` at `clause` leaves without an attribute.
    pub(crate) fn unlisted(
        &mut self,
        variable: VarId,
        body: &Block,
        clause: Span,
        [a, b, c]: [&str; 3],
    ) -> Reported {
        let mut innermost = clause;
        let mut stmts = &body[..];
        let uses = |stmt: &&hir::Stmt| {
            hir::uses::free_variables(self.ir(), std::slice::from_ref(*stmt))
                .contains_key(&variable)
        };
        while let Some(stmt) = stmts.iter().find(uses) {
            innermost = if stmt.span == Span::NONE { innermost } else { stmt.span };
            stmts = match &stmt.kind {
                StmtKind::Block(inner)
                | StmtKind::Construct(_, inner)
                | StmtKind::If(_, inner, _) => inner,
                StmtKind::For(counted) => &counted.body,
                StmtKind::While(repeat) => &repeat.body,
                _ => &[],
            };
        }
        let name = self.ir()[variable].name.clone();
        self.diagnostics()
            .error(innermost, format!("`{name}` is used here, and no clause says how it is shared"))
            .note(clause, "this asks for every variable to be listed")
            .help(format!("add `{a}({name})`, `{b}({name})` or `{c}({name})`"))
            .reported()
    }
}
