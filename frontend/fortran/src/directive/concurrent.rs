//! `do concurrent`, as OpenACC's independent loop: inside an OpenACC compute construct, under a
//! loop directive, or with `-stdpar` as a `kernels` region of its own.

use constructs::base_variable;
use directives::{Constant, Leaf, ReductionKind, Standard};
use hir::uses::{free_variables, free_variables_of};
use hir::visit::{any_expr, each_expr, each_stmt};
use hir::*;
use rustc_hash::FxHashSet;
use source::Span;

use super::arrays::independent_loop;
use super::extent::each_statement;
use crate::Result;
use crate::ast::{self, Concurrent, Locality};
use crate::lower::Lowering;

impl Lowering {
    pub fn directive_concurrent(
        &mut self,
        header: &Concurrent,
        body: &[ast::Stmt],
        span: Span,
    ) -> Result<()> {
        let outer = self.directives.around.clone();
        let unit = self.unit_scope(self.scope);
        // A pure procedure may be called from a device, which cannot launch.
        let is_offloaded = self.options.stdpar
            && !outer.is_in_construct
            && !self.has_prefix(unit, ast::Attributes::PURE)
            && !self.has_prefix(unit, ast::Attributes::ELEMENTAL);
        if self.changes_own_mask(header, body)? {
            if is_offloaded || outer.compute.is_some() {
                self.explain_order(
                    span,
                    "its iterations may change what its mask reads".to_owned(),
                );
            }
            return self.listed_concurrent(header, body);
        }
        if !is_offloaded && outer.compute != Some(Standard::OpenAcc) {
            return self.concurrent_loops(header, body);
        }
        let around = &mut self.directives.around;
        (around.is_in_construct, around.compute) = (true, Some(Standard::OpenAcc));
        let nest = self.block(|this| this.concurrent_loops(header, body));
        self.directives.around = outer;
        let (mut nest, mut looping) = (nest?, independent_loop(&mut self.module, span));
        self.describe_concurrent(header, &mut looping)?;
        let obstacle = self.shared_workspace(header, &nest, &looping);
        let obstacle = obstacle.or_else(|| self.host_only(body, &nest).filter(|_| is_offloaded));
        if let Some(reason) = obstacle {
            self.explain_order(span, reason);
            self.emit(Stmt::block(in_order(nest)));
        } else if is_offloaded {
            self.prepare_for_gangs(&mut nest);
            let mut region = looping.sibling(Leaf::Kernels);
            let kind = ClauseKind::Flag(directives::Flag::InPlace);
            region.clauses.push(Clause { kind, name: "do concurrent", span });
            self.emit(Stmt::construct(region, vec![Stmt::construct(looping, nest)]));
        } else {
            self.emit(Stmt::construct(looping, nest));
        }
        Ok(())
    }

    fn explain_order(&mut self, span: Span, reason: String) {
        let (subject, decision) = ("`do concurrent`".to_owned(), "in order".to_owned());
        let directive = self.module.new_directive();
        self.module.explanations.push(Explanation { directive, span, subject, decision, reason });
    }

    /// Adds what the header says to the construct that applies to it.
    pub(super) fn describe_concurrent(
        &mut self,
        header: &Concurrent,
        looping: &mut Construct,
    ) -> Result<()> {
        if looping.leaf == Leaf::Loop && uses::loop_depth(looping) == 1 {
            let kind = ClauseKind::Constant(Constant::Collapse, header.controls.len() as u32);
            looping.take_constant(Constant::Collapse);
            looping.clauses.push(Clause { kind, name: "collapse", span: looping.span });
        }
        for (locality, name) in &header.locality {
            let Locality::Reduce(operator) = locality else { continue };
            if looping.standard == Standard::OpenMp {
                return Err(self.unsupported(name.span, "`reduce` under an OpenMP directive"));
            }
            let value = self.expr(&name.into())?;
            let item = self.item(&value, Vec::new(), name.name.to_string(), name.span)?;
            let operator = self.reduction_operator(operator, value.ty, &item, Standard::OpenAcc)?;
            let kind = ClauseKind::Reduction(Reduction::new(item, operator, ReductionKind::Plain));
            looping.clauses.push(Clause { kind, name: "reduce", span: name.span });
        }
        Ok(())
    }

    /// Without a locality, each iteration may use one array as its workspace. That shows as a store
    /// whose place depends on nothing that differs between iterations.
    fn shared_workspace(
        &self,
        header: &Concurrent,
        nest: &Block,
        looping: &Construct,
    ) -> Option<String> {
        let module = &self.module;
        let indices = uses::loop_variables(nest, header.controls.len());
        let mut varying = FxHashSet::from_iter(indices);
        let varies = |varying: &FxHashSet<VarId>, value: &Expr| {
            free_variables_of(module, value).keys().any(|it| varying.contains(it))
        };
        let (outside, mut found) = (free_variables(module, nest), None);
        let is_stated = |variable: VarId| {
            header.locality.iter().any(|(_, name)| *name.name == module[variable].name)
                || constructs::is_listed(std::slice::from_ref(looping), variable)
        };
        each_stmt(nest, |stmt| match &stmt.kind {
            StmtKind::For(inner) if varies(&varying, &inner.start) => {
                varying.insert(inner.variable);
            }
            StmtKind::Bind(variable, address) if varies(&varying, address) => {
                varying.insert(*variable);
            }
            StmtKind::Assign(place, value) => {
                let Some(base) = base_variable(place) else { return };
                if place.as_variable().is_some() && !place.ty.is_aggregate()
                    || !outside.contains_key(&base)
                {
                    varying.extend(varies(&varying, value).then_some(base));
                } else if !is_stated(base) && !varies(&varying, &place.clone().address()) {
                    found = Some(base);
                }
            }
            _ => {}
        });
        found.map(|it| format!("every iteration may write the same part of `{}`", module[it].name))
    }

    /// What keeps a loop on the host.
    fn host_only(&self, body: &[ast::Stmt], nest: &Block) -> Option<String> {
        let mut transfers = false;
        each_statement(body, &mut |stmt| transfers |= matches!(stmt.kind, ast::StmtKind::Io(_)));
        if transfers {
            return Some("it holds input or output".into());
        }
        let module = &self.module;
        if any_expr(
            nest,
            |it| matches!(&it.kind, ExprKind::Call(it) if it.direct_callee().is_none()),
        ) {
            return Some("it calls through a pointer".into());
        }
        let (mut pending, mut seen, mut found) = (vec![&nest[..]], FxHashSet::default(), None);
        while let Some(block) = pending.pop() {
            each_expr(block, |expr| {
                let ExprKind::Function(callee) = expr.kind else { return };
                let Function { symbol, body, attributes, residence, .. } = &module[callee];
                if attributes.contains(Attributes::LIBRARY)
                    || *residence == Residence::Both
                    || !seen.insert(callee)
                {
                    return;
                }
                let is_hosts = |it: &VarId| {
                    let global = module[*it].global.as_ref().filter(|_| !module[*it].is_constant);
                    module[*it].span != Span::NONE
                        && global.is_some_and(|global| global.residence != Residence::Both)
                };
                match body {
                    Some(body) if !free_variables(module, body).keys().any(is_hosts) => {
                        pending.push(body)
                    }
                    _ => found = Some(format!("no directive puts `{}` on the device", symbol.name)),
                }
            });
        }
        found
    }
}

/// Drops the constructs that inner `do concurrent` loops were given.
fn in_order(mut nest: Block) -> Block {
    struct Dropper;
    impl visit::VisitorMut for Dropper {
        fn stmt(&mut self, stmt: &mut Stmt) {
            if let StmtKind::Construct(construct, body) = &mut stmt.kind
                && construct.leaf == Leaf::Loop
            {
                stmt.kind = StmtKind::Block(std::mem::take(body));
            }
            self.walk_stmt(stmt);
        }
    }
    visit::VisitorMut::block(&mut Dropper, &mut nest);
    nest
}
