//! `do concurrent`, as OpenACC's loop: inside an OpenACC compute construct, under a loop directive,
//! or with `-stdpar` as a `kernels` region of its own.
//!
//! The loop is lowered for a device first, with a [`journal`] of what it does. If that shows it to
//! need the host, it is lowered again as any other loop is.

pub mod journal;
mod obstacles;
mod shapes;
mod workspace;

use directives::{Category, Constant, Direction, Flag, Leaf, MapBehavior};
use directives::{ReductionKind, Setting, Standard};
use hir::uses::free_variables;
use hir::visit::{any_expr, each_stmt};
use hir::*;
use rustc_hash::FxHashSet;
use source::Span;

use self::journal::Deed;
use self::obstacles::Obstacle;
use self::workspace::Record;
use crate::Result;
use crate::ast::{self, Concurrent, Locality};
use crate::directive::arrays::independent_loop;
use crate::directive::each_statement;
use crate::lower::{Lowering, take_limits};

/// The name of the warning about a loop that `-stdpar` does not offload.
const ON_HOST: &str = "concurrent-on-host";

fn implied(kind: ClauseKind, span: Span) -> Clause {
    Clause { kind, name: "do concurrent", span }
}

impl Lowering {
    pub fn directive_concurrent(
        &mut self,
        header: &Concurrent,
        body: &[ast::Stmt],
        span: Span,
    ) -> Result<()> {
        let around = &self.directives.around;
        let is_in_region = around.compute == Some(Standard::OpenAcc);
        // A pure procedure may be called from a device, which cannot launch.
        let is_offloaded = self.options.stdpar
            && !around.is_in_construct
            && !self.is_pure(self.unit_scope(self.scope));
        if !is_offloaded && !is_in_region {
            return self.ordered_concurrent(header, body);
        }
        if self.changes_own_mask(header, body)? {
            let obstacle = Obstacle::new("its iterations may change what its mask reads", span);
            if is_offloaded {
                return self.keep_on_host(header, body, span, obstacle);
            }
            self.explain_concurrent(span, "in order", obstacle.reason);
            return self.ordered_concurrent(header, body);
        }
        let explained = self.module.explanations.len();
        let (record, nest) = self.recorded_nest(header, body)?;
        if is_in_region {
            let block = self.parallel_concurrent(header, &record, nest, span)?;
            self.out.extend(block);
            return Ok(());
        }

        let mut obstacle = self.hosts_statement(body, (&record, &nest));
        let mut differs = None;
        if let Some(moved) = self.moved_storage(&record).filter(|_| obstacle.is_none()) {
            let flag = self.define(Expr::bool(false));
            match self.shape_test(header, body, (&record, &nest), &flag)? {
                Some(test) => {
                    self.emit(Stmt::block(test));
                    differs = Some((flag.load(), moved));
                }
                None => obstacle = Some(moved),
            }
        }
        if let Some(obstacle) = obstacle {
            self.module.explanations.truncate(explained);
            return self.keep_on_host(header, body, span, obstacle);
        }
        let mut region = self.kernels_region(header, &record, nest, span)?;
        if let Some((differs, moved)) = differs {
            let reason = format!("only if a test before it finds that {}", moved.reason);
            self.explain_concurrent(span, "on the host", reason);
            region =
                Stmt::branch(differs, vec![self.host_region(header, body, span)?], vec![region]);
        }
        self.emit(region);
        Ok(())
    }

    /// The loops as a device would run them.
    fn recorded_nest(
        &mut self,
        header: &Concurrent,
        body: &[ast::Stmt],
    ) -> Result<(Record, Block)> {
        let outer = self.directives.around.clone();
        let crate::directive::State { around, journal, .. } = &mut self.directives;
        (around.is_in_construct, around.compute) = (true, Some(Standard::OpenAcc));
        let first = (journal.entries.len(), journal.calls.len());
        let statement = journal.statement;
        journal.open += 1;
        let nest = self.block(|this| this.concurrent_loops(header, body));
        self.directives.around = outer;

        let journal = &mut self.directives.journal;
        let (entries, calls) = (journal.entries[first.0..].into(), journal.calls[first.1..].into());
        journal.open -= 1;
        if journal.open == 0 {
            *journal = journal::Journal::default();
        }
        let (nest, mut own) = (nest?, FxHashSet::default());
        each_stmt(&nest, |stmt| {
            if let StmtKind::Let(variable) | StmtKind::Bind(variable, _) = stmt.kind {
                own.insert(variable);
            }
        });
        Ok((Record { entries, calls, header: statement, loops: self.loop_depth(), own }, nest))
    }

    /// The nest under its loop construct, after whatever must be evaluated only once.
    fn parallel_concurrent(
        &mut self,
        header: &Concurrent,
        record: &Record,
        mut nest: Block,
        span: Span,
    ) -> Result<Block> {
        let mut looping = independent_loop(&mut self.module, span);
        self.describe_concurrent(header, &mut looping)?;
        looping.clauses.push(implied(ClauseKind::Flag(Flag::AnyOrder), span));
        if let Some(store) = self.shared_workspace(header, record) {
            looping.take_flag(Flag::Concurrent);
            let name = &self.module[store.part.variable].name;
            let reason = format!("iterations may share `{name}`, which has no locality");
            self.explain_concurrent(span, "analysed", reason);
        }
        let mut block = Block::new();
        take_limits(&mut self.module, &mut nest, header, &mut block, |limit| {
            may_change(record, limit)
        });
        block.push(Stmt::construct(looping, nest));
        Ok(block)
    }

    fn kernels_region(
        &mut self,
        header: &Concurrent,
        record: &Record,
        mut nest: Block,
        span: Span,
    ) -> Result<Stmt> {
        self.prepare_for_gangs(&mut nest);
        for variable in free_variables(&self.module, &nest).into_keys() {
            let Variable { name, ty, span: declared, .. } = &self.module[variable];
            if let Type::Array(_, Length::Unknown) = ty {
                let message =
                    format!("this `do concurrent` runs on the host unless `{name}` is present");
                self.diagnostics
                    .warning(span, message)
                    .name(ON_HOST)
                    .note(*declared, "its size is assumed, so it cannot be copied to a device");
            }
        }
        let body = self.parallel_concurrent(header, record, nest, span)?;
        let mut region = self.implied_region(Leaf::Kernels, Standard::OpenAcc, span);
        if record.shared().any(|(_, it)| it.deed == Deed::Lend { has_holders: true }) {
            region.clauses.push(implied(ClauseKind::Flag(Flag::LendsStorage), span));
        }
        Ok(Stmt::construct(region, body))
    }

    fn implied_region(&mut self, leaf: Leaf, standard: Standard, span: Span) -> Construct {
        let clauses = vec![implied(ClauseKind::Flag(Flag::InPlace), span)];
        Construct { clauses, ..Construct::new(self.module.new_directive(), leaf, standard, span) }
    }

    fn keep_on_host(
        &mut self,
        header: &Concurrent,
        body: &[ast::Stmt],
        span: Span,
        Obstacle { reason, span: cause, help }: Obstacle,
    ) -> Result<()> {
        let message = format!("this `do concurrent` runs on the host, as {reason}");
        let warning = self.diagnostics.warning(span, message).name(ON_HOST);
        warning.help = help;
        if cause != span {
            warning.note(cause, "that is here");
        }
        self.explain_concurrent(span, "on the host", reason);
        self.host_region(header, body, span).map(|region| self.emit(region))
    }

    /// A region that has no kernel, for which the host takes the device's values of what it uses.
    fn host_region(&mut self, header: &Concurrent, body: &[ast::Stmt], span: Span) -> Result<Stmt> {
        each_statement(body, &mut |stmt| {
            stmt.label.into_iter().for_each(|it| self.forget_label(it))
        });
        let outer = self.directives.around.clone();
        self.directives.around.is_in_construct = true;
        let earlier = std::mem::take(&mut self.diagnostics);
        let nest = self.block(|this| this.ordered_concurrent(header, body));
        let repeated = std::mem::replace(&mut self.diagnostics, earlier);
        self.diagnostics.merge(repeated);
        self.directives.around = outer;

        let mut region = self.implied_region(Leaf::Compute, Standard::OpenMp, span);
        let behavior = MapBehavior::Map(Direction::ToFrom);
        let kinds = [
            ClauseKind::Value(Setting::If, Expr::bool(false)),
            ClauseKind::DefaultMap { category: Category::Scalar, behavior },
        ];
        region.clauses.extend(kinds.map(|kind| implied(kind, span)));
        Ok(Stmt::construct(region, nest?))
    }

    fn explain_concurrent(&mut self, span: Span, decision: &str, reason: String) {
        let (subject, decision) = ("`do concurrent`".to_owned(), decision.to_owned());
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
}

/// Whether the loop may store to what one of its limits reads. The bounds of an array do not count.
fn may_change(record: &Record, limit: &Expr) -> bool {
    let is_changed = |it: VarId| record.stores().any(|(_, store)| store.part.variable == it);
    let reads_data = any_expr(&[limit.clone().eval()], |expr| match &expr.kind {
        ExprKind::Load(place) | ExprKind::Address(place) => match place.kind {
            PlaceKind::Described(_, word) => word == DescriptorWord::Data,
            PlaceKind::Var(it) if !place.ty.is_aggregate() => {
                is_changed(it) || record.stores().any(|(_, store)| store.part.is_pointer)
            }
            _ => true,
        },
        _ => false,
    });
    let mut reads = record.entries.iter().filter(|it| it.statement == record.header);
    reads_data && reads.any(|read| record.stores().any(|(_, it)| it.part.may_share(&read.part)))
}
