//! The `induction` clause. A linear counter numbers the iterations, and each iteration begins by
//! computing the variable from that number.

use directives::openmp::Written;
use directives::{Direction, ItemKind, Language, Leaf, MapModifiers, Result, Role, Wanted};
use hir::{BinaryOp, Block, Clause, ClauseKind, Expr, Map, Stmt, StmtKind, Type};

use crate::parts::Parts;
use crate::{Builder, base_variable, whole_item};

/// The body of the loop that is `depth` loops deep.
pub fn innermost_body(block: &mut Block, depth: usize) -> Option<&mut Block> {
    if depth == 0 {
        return Some(block);
    }
    block.iter_mut().find_map(|stmt| match &mut stmt.kind {
        StmtKind::For(counted) => innermost_body(&mut counted.body, depth - 1),
        StmtKind::Block(inner) => innermost_body(inner, depth),
        _ => None,
    })
}

impl Builder<'_> {
    /// `step(amount), operator: list`.
    pub(super) fn induction(&mut self, clause: &Written, parts: &mut Parts) -> Result<()> {
        let (modifiers, list) = clause.argument.modifiers();
        let step = modifiers.iter().find_map(|modifier| modifier.call("step"));
        let (Some(step), [.., operator]) = (step, &modifiers[..]) else {
            return Err(self.error(clause.argument.span(), "expected `step(...), operator: list`"));
        };
        if !matches!(operator.first(), "+" | "*") {
            return Err(self.unsupported(operator.span(), "an induction other than `+` and `*`"));
        }
        let Some(outermost) = parts.leaves.iter().position(|leaf| hir::uses::loop_depth(leaf) > 0)
        else {
            return Ok(());
        };
        if parts.leaves[outermost].leaf == Leaf::Distribute {
            return Err(self.unsupported(clause.span, "`induction` on a loop that teams share"));
        }
        let add = |leaf: &mut hir::Construct, kind| {
            leaf.clauses.push(Clause { kind, name: "induction", span: clause.span })
        };
        let step = self.expression(step, Wanted::Effects)?;
        let step = self.keep_for_clauses(step);
        let counter = self.frontend.context().module.define(&mut self.before, Expr::i64(0));
        self.results.push(counter);
        let item = whole_item(self.ir(), counter, clause.span);
        add(&mut parts.leaves[outermost], ClauseKind::Linear { item, step: Expr::i64(1) });

        for name in list.split(",") {
            let item = self.item(name, ItemKind::Assigned)?;
            let (place, number) = (item.place.clone(), self.ir().load(counter));
            let is_number = |ty: &Type| matches!(ty, Type::Int { .. } | Type::Float(_));
            if !is_number(&place.ty) || !is_number(&step.ty) {
                return Err(self.unsupported(name.span(), "an induction of anything but a number"));
            }
            let (start, step) = (
                self.keep_for_clauses(place.clone().load()),
                step.clone().convert(place.ty.clone()),
            );
            if operator.first() == "+" {
                parts.iteration.push(place.assign(start + step.clone() * number.convert(step.ty)));
            } else {
                parts.iteration.push(place.clone().assign(start));
                let scaled = self.scale_by_power(place, step, number);
                parts.iteration.push(scaled);
            }
            let variable = base_variable(&item.place);
            let is_mapped = |kind: &ClauseKind| matches!(kind, ClauseKind::Map(map) if base_variable(&map.item.place) == variable);
            if parts.leaves[0].leaf == Leaf::Compute && !parts.leaves[0].kinds().any(is_mapped) {
                let modifiers = MapModifiers { implicit: true, ..MapModifiers::default() };
                let map = Map {
                    item: item.clone(),
                    direction: Direction::ToFrom,
                    modifiers,
                    mapper: None,
                    iterators: Vec::new(),
                };
                add(&mut parts.leaves[0], ClauseKind::Map(map));
            }
            for leaf in &mut parts.leaves[outermost..] {
                add(leaf, ClauseKind::Listed(Role::LastPrivate, item.clone()));
            }
        }
        Ok(())
    }

    /// Multiplies `product` by a power of `base`, by squaring.
    fn scale_by_power(&mut self, product: hir::Place, base: Expr, exponent: Expr) -> Stmt {
        let (module, mut block) = (self.module(), Block::new());
        let [base, exponent] = [base, exponent].map(|value| {
            let variable = module.define(&mut block, value);
            module.place(variable)
        });
        let (factor, left) = (base.clone().load(), exponent.clone().load());
        let is_odd = !left.clone().binary(BinaryOp::And, Expr::i64(1)).is_zero();
        let body = vec![
            Stmt::when(is_odd, vec![product.clone().assign(product.load() * factor.clone())]),
            exponent.assign(left.clone() / 2),
            // A square that is never used could overflow.
            Stmt::when(!left.clone().is_zero(), vec![base.assign(factor.clone() * factor)]),
        ];
        block.push(Stmt::repeat(!left.is_zero(), body, Vec::new()));
        Stmt::block(block)
    }
}
