//! One walk over a function, which notes where its addresses and pointers go.

use directives::Leaf;
use hir::visit::Visitor;
use hir::*;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Survey {
    pub declared: FxHashSet<VarId>,
    /// Those of them that have a value from the function around this one.
    pub inherited: FxHashSet<VarId>,
    /// Declared inside a kernel or a loop construct.
    pub fleeting: FxHashSet<VarId>,
    /// Each binding, and its address.
    pub bindings: Vec<(VarId, Expr)>,
    /// Each pointer or descriptor variable that is set, and the value.
    pub assignments: Vec<(VarId, Expr)>,
    /// The pointers that a clause may set.
    pub repointed: FxHashSet<VarId>,
    /// The variables of which any address is taken.
    pub addressed: FxHashSet<VarId>,
    /// Those whose address may outlast the expression that takes it.
    pub escaped: FxHashSet<VarId>,
    /// The pointer variables whose value goes elsewhere than to another variable.
    pub leaked: FxHashSet<VarId>,
}

impl Survey {
    pub fn of(module: &Module, body: &[Stmt]) -> Survey {
        let mut walk = Walk { module, survey: Survey::default(), constructs: 0 };
        walk.block(body);
        walk.survey
    }

    /// The exclusive variables that are bound to nothing but fresh memory.
    pub fn automatic(&self, module: &Module) -> FxHashSet<VarId> {
        let bindings = self.bindings.iter().filter(|it| module[it.0].is_exclusive);
        bindings.filter(|it| self.is_fresh(module, &it.1, 4)).map(|it| it.0).collect()
    }

    fn is_fresh(&self, module: &Module, address: &Expr, depth: u32) -> bool {
        match (&address.kind, address.as_variable()) {
            (_, Some(temporary)) if depth > 0 && self.declared.contains(&temporary) => {
                let mut values = self.assignments.iter().filter(|it| it.0 == temporary);
                values.all(|it| self.is_fresh(module, &it.1, depth - 1))
            }
            (ExprKind::Convert(inner), _) => self.is_fresh(module, inner, depth),
            (ExprKind::Call(call), _) => {
                call.direct_callee().is_some_and(|it| module[it].symbol.name == "malloc")
            }
            (ExprKind::Address(place), _) => place
                .as_variable()
                .is_some_and(|it| module[it].name.is_empty() && self.declared.contains(&it)),
            (kind, _) => matches!(kind, ExprKind::Zero | ExprKind::Intrinsic(Intrinsic::Alloca, _)),
        }
    }
}

struct Walk<'a> {
    module: &'a Module,
    survey: Survey,
    constructs: usize,
}

/// The variable that holds a pointer, if `place` is one or is a descriptor's word for its data.
pub fn holder(place: &Place) -> Option<VarId> {
    match (&place.kind, &place.ty) {
        (PlaceKind::Var(variable), Type::Pointer(_) | Type::Descriptor(_)) => Some(*variable),
        (PlaceKind::Described(descriptor, DescriptorWord::Data), _) => descriptor.as_variable(),
        _ => None,
    }
}

impl Walk<'_> {
    /// Visits a pointer whose value the analysis follows, so that it does not leak.
    fn followed(&mut self, pointer: &Expr, lets_address_escape: bool) {
        visit::with_stack(|| match &pointer.kind {
            ExprKind::Convert(inner) if inner.ty.is_pointer() => {
                self.followed(inner, lets_address_escape)
            }
            ExprKind::Offset(operands) => {
                self.followed(&operands[0], lets_address_escape);
                self.expr(&operands[1]);
            }
            ExprKind::Load(place) => self.place(place),
            ExprKind::Address(place) => self.address(place, lets_address_escape),
            _ => self.expr(pointer),
        })
    }

    fn address(&mut self, place: &Place, escapes: bool) {
        let mut whole = place;
        loop {
            whole = match &whole.kind {
                PlaceKind::Field(base, _)
                | PlaceKind::Index(base, _)
                | PlaceKind::Described(base, _)
                | PlaceKind::Element(base, _) => base,
                PlaceKind::Deref(pointer) => break self.leak(pointer),
                PlaceKind::Var(variable) => {
                    self.survey.addressed.extend(place.root());
                    break self.survey.escaped.extend(escapes.then_some(*variable));
                }
            }
        }
        self.place(place);
    }

    fn leak(&mut self, pointer: &Expr) {
        for (variable, usage) in uses::free_variables_of(self.module, pointer) {
            if self.module[variable].ty.is_pointer() {
                self.survey.leaked.insert(variable);
            }
            self.survey.escaped.extend(usage.contains(uses::Usage::ADDRESSED).then_some(variable));
        }
    }

    /// Whether this is an address that a callee may use and must not keep, as in Fortran.
    fn is_lent(&self, argument: &Expr) -> bool {
        fn named(place: &Place) -> Option<VarId> {
            match &place.kind {
                PlaceKind::Element(base, _) | PlaceKind::Field(base, _) => named(base),
                _ => place.root(),
            }
        }
        match &argument.kind {
            ExprKind::Convert(inner) => self.is_lent(inner),
            ExprKind::Address(place) => named(place).is_some_and(|it| self.module[it].is_exclusive),
            _ => false,
        }
    }
}

impl Visitor for Walk<'_> {
    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Let(variable) => {
                self.survey.declared.insert(*variable);
                self.survey.fleeting.extend((self.constructs > 0).then_some(*variable));
            }
            // The first binding of a C++ function's own variable is as good as its declaration.
            StmtKind::Bind(variable, _)
                if self.module[*variable].outside.contains(Outside::LOCAL)
                    && self.constructs == 0
                    && self.survey.declared.insert(*variable) =>
            {
                self.survey.inherited.insert(*variable);
            }
            StmtKind::Bind(variable, address) => {
                self.survey.bindings.push((*variable, address.clone()));
                self.followed(address, true);
            }
            StmtKind::Assign(place, value)
                if let Some(variable) = holder(place)
                    && self.module[variable].global.is_none() =>
            {
                self.survey.assignments.push((variable, value.clone()));
                self.followed(value, true);
                self.place(place);
            }
            StmtKind::For(counted) => {
                if counted.start.ty.is_pointer() {
                    self.survey.assignments.push((counted.variable, counted.start.clone()));
                }
                self.walk_stmt(stmt);
            }
            StmtKind::Construct(construct, _) if construct.leaf != Leaf::Data => {
                // A private section points its pointer at new storage.
                self.survey.repointed.extend(construct.kinds().filter_map(|kind| match kind {
                    ClauseKind::Listed(_, item) | ClauseKind::Reduction(Reduction { item, .. })
                        if !item.sections.is_empty() =>
                    {
                        holder(&item.place)
                    }
                    _ => None,
                }));
                self.constructs += 1;
                self.walk_stmt(stmt);
                self.constructs -= 1;
            }
            // The runtime only looks up the addresses that a data directive takes.
            StmtKind::Offload(offload) => {
                for operand in offload.expressions() {
                    visit::each_expr(&[operand.clone().eval()], |expr| {
                        if let ExprKind::Call(_) = expr.kind {
                            self.expr(expr);
                        }
                    });
                }
                self.block(offload.block().map_or(&[], Vec::as_slice));
            }
            StmtKind::Assembly(assembly) => {
                assembly.outputs.iter().for_each(|(_, place)| self.address(place, true));
                self.walk_stmt(stmt);
            }
            _ => self.walk_stmt(stmt),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Load(place) => {
                self.survey.leaked.extend(holder(place));
                self.place(place);
            }
            ExprKind::Address(place) => self.address(place, true),
            ExprKind::Compare(_, operands) => {
                operands.iter().for_each(|operand| self.followed(operand, false))
            }
            ExprKind::Call(call) => {
                self.expr(&call.callee);
                for argument in &call.arguments {
                    match self.is_lent(argument) {
                        true => self.followed(argument, false),
                        false => self.expr(argument),
                    }
                }
            }
            ExprKind::Atomic(atomic) => {
                self.address(&atomic.place, true);
                if let AtomicOp::CompareExchange { expected, .. } = &atomic.operation {
                    self.address(expected, true);
                }
                self.walk_expr(expr);
            }
            _ => self.walk_expr(expr),
        }
    }

    fn place(&mut self, place: &Place) {
        match &place.kind {
            PlaceKind::Deref(pointer) => self.followed(pointer, false),
            _ => self.walk_place(place),
        }
    }
}
