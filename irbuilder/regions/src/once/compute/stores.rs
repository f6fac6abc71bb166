//! What a call may store to, besides the variables of the functions that it runs.

use std::collections::BTreeSet;

use dependence::calls::Callee;
use hir::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone)]
pub enum Stores {
    /// Only what the arguments at these positions point into.
    Through(BTreeSet<usize>),
    Anywhere,
}

#[derive(Default)]
pub struct Summaries(FxHashMap<FunctionId, Stores>);

/// Where the addresses in one function's body come from.
struct Origins<'a> {
    /// Those that keep the values that they were given.
    parameters: Vec<Option<VarId>>,
    bindings: FxHashMap<VarId, Option<Expr>>,
    module: &'a Module,
}

impl Summaries {
    /// With the arguments. `None` if the expression is no call.
    pub fn of_call<'e>(&mut self, module: &Module, expr: &'e Expr) -> Option<(Stores, &'e [Expr])> {
        let (callee, id, arguments) = match &expr.kind {
            ExprKind::Call(call) => {
                (Callee::of(module, call), call.direct_callee(), &call.arguments)
            }
            ExprKind::Intrinsic(intrinsic, operands) => {
                (Callee::of_intrinsic(*intrinsic, operands, &expr.ty), None, operands)
            }
            _ => return None,
        };
        let pointers = (0..arguments.len()).filter(|&it| arguments[it].ty.is_pointer());
        // Such as `omp_get_thread_num`, which the dependence test cannot take for a constant.
        let is_inquiry = |it: FunctionId| module[it].attributes.contains(Attributes::LIBRARY);
        let stores = match (callee, id) {
            (Callee::Computes | Callee::Fails, _) => Stores::Through([].into()),
            (Callee::MovesBytes, _) => Stores::Through([0].into()),
            (Callee::StoresResults, _) => Stores::Through(pointers.collect()),
            (Callee::Visible(_, body), Some(id)) => self.of(module, id, body),
            _ if id.is_some_and(is_inquiry) && pointers.count() == 0 => Stores::Through([].into()),
            _ => Stores::Anywhere,
        };
        Some((stores, arguments))
    }

    fn of(&mut self, module: &Module, id: FunctionId, body: &[Stmt]) -> Stores {
        if let Some(known) = self.0.get(&id) {
            return known.clone();
        }
        // That is the answer for a function that calls itself.
        self.0.insert(id, Stores::Anywhere);
        let positions = visit::with_stack(|| self.of_body(module, &module[id], body));
        let stores = positions.map_or(Stores::Anywhere, Stores::Through);
        self.0.insert(id, stores.clone());
        stores
    }

    fn of_body(
        &mut self,
        module: &Module,
        function: &Function,
        body: &[Stmt],
    ) -> Option<BTreeSet<usize>> {
        let (mut bindings, mut targets, mut is_plain) = (FxHashMap::default(), Vec::new(), true);
        let mut changed = FxHashSet::default();
        visit::each_stmt(body, |stmt| match &stmt.kind {
            StmtKind::Bind(variable, address) => {
                bindings
                    .entry(*variable)
                    .and_modify(|it| *it = None)
                    .or_insert(Some(address.clone()));
            }
            StmtKind::Assign(place, _) => {
                changed.extend(place.root());
                targets.push(place.clone().address());
            }
            StmtKind::For(counted) => {
                changed.insert(counted.variable);
                targets.push(module.address(counted.variable));
            }
            StmtKind::Construct(construct, _) => {
                is_plain &= uses::loop_depth(construct) > 0
                    && construct.kinds().all(|it| it.operands().is_empty())
            }
            StmtKind::Fence(_) | StmtKind::Assembly(_) | StmtKind::Offload(_) => is_plain = false,
            _ => {}
        });
        visit::each_expr(body, |expr| match (&expr.kind, self.of_call(module, expr)) {
            (_, Some((Stores::Through(positions), arguments))) => {
                targets.extend(positions.into_iter().filter_map(|it| arguments.get(it).cloned()))
            }
            (_, Some(_)) | (ExprKind::Atomic(_), _) => is_plain = false,
            (ExprKind::Load(place), _) => is_plain &= !place.access.contains(Access::VOLATILE),
            (ExprKind::Address(place), _) => changed.extend(place.root()),
            _ => {}
        });
        let parameters =
            function.parameters.iter().map(|it| (!changed.contains(it)).then_some(*it));
        let origins = Origins { parameters: parameters.collect(), bindings, module };
        let mut positions = BTreeSet::new();
        for target in &targets {
            if let Origin::Parameter(position) = origins.of(target)? {
                positions.insert(position);
            }
        }
        is_plain.then_some(positions)
    }
}

enum Origin {
    /// By its position.
    Parameter(usize),
    OwnVariable,
}

impl Origins<'_> {
    fn of(&self, pointer: &Expr) -> Option<Origin> {
        match &pointer.kind {
            ExprKind::Convert(inner) => self.of(inner),
            ExprKind::Offset(operands) => self.of(&operands[0]),
            ExprKind::Address(place) => self.of_place(place),
            _ => {
                let variable = pointer.as_variable()?;
                self.parameters.iter().position(|it| *it == Some(variable)).map(Origin::Parameter)
            }
        }
    }

    fn of_place(&self, place: &Place) -> Option<Origin> {
        match &place.kind {
            PlaceKind::Var(variable) => match self.bindings.get(variable) {
                // A binding may use the variable's earlier meaning.
                Some(address) => address
                    .as_ref()
                    .filter(|it| !uses::free_variables_of(self.module, it).contains_key(variable))
                    .and_then(|it| self.of(it)),
                None => self.module[*variable].global.is_none().then_some(Origin::OwnVariable),
            },
            PlaceKind::Field(whole, _)
            | PlaceKind::Index(whole, _)
            | PlaceKind::Described(whole, _) => self.of_place(whole),
            PlaceKind::Deref(pointer) => self.of(pointer),
            PlaceKind::Element(..) => None,
        }
    }
}
