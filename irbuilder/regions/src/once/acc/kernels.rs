//! `kernels`: a data region around a series of launches. Each parallel loop nest is one launch, and
//! so is each run of statements between. The host steps through a loop that is in order, if it
//! can count the steps and there is a parallel loop inside.

use directives::{Flag, Leaf, Role, Setting};
use hir::uses::{Usage, Uses, free_variables};
use hir::*;
use rustc_hash::FxHashSet;

use super::auto::Search;
use super::dependence::jumps_out;
use super::gangs::{copy, lists};
use super::levels::{Room, has_two_versions};
use super::scalars::assigned;
use super::{Acc, addresses, is_acc};
use crate::common::loops::Header;
use crate::common::rewrite;
use crate::once::data::operands;

struct Series<'a, 'b, 'c> {
    acc: &'a mut Acc<'b, 'c>,
    compute: Construct,
    teams: Construct,
    /// What the whole region does with each variable.
    uses: Uses,
    assigned: FxHashSet<VarId>,
    /// The variables of the loops that the host steps through.
    stepped: Vec<VarId>,
    launches: usize,
    /// What the data region around the launches must map, though no clause lists it.
    held: Vec<VarId>,
}

fn has_parallel_loop(block: &[Stmt]) -> bool {
    visit::any_stmt(
        block,
        |stmt| matches!(&stmt.kind, StmtKind::Construct(it, _) if it.leaf == Leaf::Loop && it.has_flag(Flag::Concurrent)),
    )
}

fn is_parallel_loop(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Construct(it, _) if it.has_flag(Flag::Concurrent))
        && is_acc(stmt, &[Leaf::Loop])
}

impl Acc<'_, '_> {
    pub(super) fn kernels(&mut self, mut construct: Construct, mut body: Block) -> Block {
        let mut block = Block::new();
        operands::capture_operands(self.cx, &mut construct, &mut block);
        for clause in &mut construct.clauses {
            if let ClauseKind::Value(_, value) = &mut clause.kind {
                *value = self.cx.module.keep(&mut block, value.clone());
            }
        }
        let mut teams = rewrite::like(&construct, Leaf::Teams, Vec::new());
        teams.clauses.extend(construct.clauses.extract_if(.., |clause| {
            matches!(
                clause.kind,
                ClauseKind::Value(
                    Setting::NumTeams | Setting::NumWorkers | Setting::VectorLength,
                    _
                )
            )
        }));
        self.settle(&mut body, Search::everywhere());
        let uses = free_variables(self.cx.module, &body);
        let compute = Construct { leaf: Leaf::Compute, ..construct.clone() };
        let mut series = Series {
            acc: self,
            compute,
            teams,
            uses,
            assigned: assigned(&body),
            stepped: Vec::new(),
            launches: 0,
            held: Vec::new(),
        };
        let launches = series.split(body);
        if series.launches <= 1 {
            block.extend(launches);
            return block;
        }
        for variable in series.held {
            let item = rewrite::whole(self.cx.module, variable, construct.span);
            copy(&mut construct, item);
        }
        construct.clauses.retain(|clause| {
            !matches!(
                clause.kind,
                ClauseKind::DefaultMap { .. }
                    | ClauseKind::Listed(Role::IsDevicePointer, _)
                    | ClauseKind::Flag(Flag::InPlace | Flag::LendsStorage)
            )
        });
        block.push(Stmt::construct(Construct { leaf: Leaf::Data, ..construct }, launches));
        block
    }
}

impl Series<'_, '_, '_> {
    /// Whether no device can have a copy of a scalar that differs from the host's. It may then
    /// travel by value, though the standard says `copy`.
    fn is_hosts_alone(&self, variable: VarId) -> bool {
        let module = &*self.acc.cx.module;
        let Variable { ty, global, is_constant, .. } = &module[variable];
        let is_unchanged = self.uses.get(&variable).is_some_and(|it| {
            *it == Usage::READ || (ty.is_pointer() && !self.assigned.contains(&variable))
        });
        let around = &self.acc.around;
        let is_awaited = || {
            self.compute.kinds().any(|it| {
                matches!(it, ClauseKind::Value(Setting::Async, _) | ClauseKind::Wait { .. })
            }) && around.is_written_by_queue(module, variable)
        };
        let is_unmapped = *is_constant
            || ty.is_pointer()
            || (global.is_none() && !around.may_be_mapped(variable) && !is_awaited());
        self.stepped.contains(&variable) || (!ty.is_aggregate() && is_unchanged && is_unmapped)
    }

    fn host_can_evaluate(&self, value: &Expr) -> bool {
        let has_device_pointers = self
            .compute
            .kinds()
            .any(|it| matches!(it, ClauseKind::Listed(Role::IsDevicePointer, _)));
        !visit::any_expr(&[value.clone().eval()], |expr| match &expr.kind {
            ExprKind::Load(place) if expr.ty.is_pointer() && has_device_pointers => {
                place.root().is_some()
            }
            ExprKind::Load(place) => !place.as_variable().is_some_and(|it| self.is_hosts_alone(it)),
            ExprKind::Address(place) => !place.root().is_some_and(|it| self.uses.contains_key(&it)),
            ExprKind::Call(_) | ExprKind::Atomic(_) | ExprKind::Sequence(..) => true,
            _ => false,
        })
    }

    fn can_step(&self, stmt: &Stmt) -> bool {
        let StmtKind::For(counted) = &stmt.kind else { return false };
        let usage =
            free_variables(self.acc.cx.module, &counted.body).get(&counted.variable).copied();
        Header::of(counted).bounds().into_iter().all(|bound| self.host_can_evaluate(bound))
            && usage.is_none_or(|usage| usage == Usage::READ)
            && !jumps_out(&counted.body, false)
            && !self.acc.around.is_read_after(stmt, counted.variable)
    }

    /// Sees that the addresses which pass between the block's launches stay good, unless it cannot.
    /// Returns the variables that the launch which uses them must declare.
    fn keep_addresses(&mut self, body: &[Stmt]) -> Option<Vec<VarId>> {
        let module = &*self.acc.cx.module;
        let mut split =
            addresses::split(module, body, |stmt| has_parallel_loop(std::slice::from_ref(stmt)))?;
        let is_present = self.compute.kinds().any(|it| matches!(it, ClauseKind::DefaultMap { .. }));
        split.held.retain(|&it| !is_present && !lists(&self.compute, it));
        for variable in split.held {
            if !self.uses.contains_key(&variable)
                || addresses::has_described_elements(module, variable)
            {
                return None;
            }
            if !self.held.contains(&variable) {
                self.held.push(variable);
            }
        }
        Some(split.confined)
    }

    fn split(&mut self, body: Block) -> Block {
        let jumps = visit::any_stmt(&body, |it| matches!(it.kind, StmtKind::Label(_)))
            && body.iter().any(|it| matches!(it.kind, StmtKind::Label(_) | StmtKind::Switch(_)));
        // A variable on the host's stack would not outlive an asynchronous launch.
        let is_lasting = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(it) => {
                self.acc.cx.module[it].ty.length_variables().next().is_some()
                    || (self.compute.value(Setting::Async).is_some() && self.assigned.contains(&it))
            }
            StmtKind::Bind(..) | StmtKind::Defer(_) => true,
            _ => false,
        };
        if jumps || body.iter().any(is_lasting) || !has_parallel_loop(&body) {
            return self.launch(body, false);
        }
        let Some(confined) = self.keep_addresses(&body) else { return self.launch(body, false) };
        let (mut block, mut run) = (Block::new(), Block::new());
        for mut stmt in body {
            let is_own_launch = has_parallel_loop(std::slice::from_ref(&stmt));
            if matches!(stmt.kind, StmtKind::Let(it) if !confined.contains(&it)) {
                block.push(stmt);
                continue;
            } else if !is_own_launch {
                run.push(stmt);
                continue;
            }
            block.extend(self.launch(std::mem::take(&mut run), false));
            // A directive that says only `seq` adds nothing to its loop.
            if let StmtKind::Construct(looping, inner) = &mut stmt.kind
                && looping.leaf == Leaf::Loop
                && looping
                    .kinds()
                    .all(|it| matches!(it, ClauseKind::Level(_) | ClauseKind::Reduction(_)))
            {
                stmt.kind = StmtKind::Block(std::mem::take(inner));
            }
            let (can_step, has_gangs) = (self.can_step(&stmt), is_parallel_loop(&stmt));
            match &mut stmt.kind {
                StmtKind::Block(inner) => *inner = self.split(std::mem::take(inner)),
                StmtKind::For(counted) if can_step => {
                    self.stepped.push(counted.variable);
                    self.launches += 1;
                    counted.body = self.split(std::mem::take(&mut counted.body));
                    self.stepped.pop();
                }
                StmtKind::If(condition, then, otherwise) if self.host_can_evaluate(condition) => {
                    let before = self.launches;
                    *then = self.split(std::mem::take(then));
                    let after_then = std::mem::replace(&mut self.launches, before);
                    *otherwise = self.split(std::mem::take(otherwise));
                    self.launches = self.launches.max(after_then);
                }
                _ => {
                    let has_gangs = has_gangs || has_two_versions(&stmt);
                    stmt = Stmt::block(self.launch(vec![stmt], has_gangs));
                }
            }
            block.push(stmt);
        }
        block.extend(self.launch(run, false));
        block
    }

    fn launch(&mut self, body: Block, has_gangs: bool) -> Block {
        if body.iter().all(rewrite::is_idle) {
            return body;
        }
        self.launches += 1;
        let mut compute = self.compute.clone();
        let room = Room {
            gangs: has_gangs.into(),
            has_threads: true,
            shares_scalars: true,
            ..Room::default()
        };
        let (mut block, region) = self.acc.gangs(&mut compute, self.teams.clone(), body, room);
        let region = vec![region];
        let module = &*self.acc.cx.module;
        let lengths: Vec<VarId> = free_variables(module, &region)
            .keys()
            .flat_map(|&it| module[it].ty.length_variables())
            .collect();
        for variable in free_variables(module, &region).into_keys() {
            let Variable { name, ty, .. } = &module[variable];
            let is_compilers_own = lengths.contains(&variable)
                || (name.is_empty() && !self.assigned.contains(&variable));
            if !(ty.is_aggregate()
                || is_compilers_own
                || self.is_hosts_alone(variable)
                || lists(&compute, variable))
            {
                let item = rewrite::whole(module, variable, compute.span);
                copy(&mut compute, item);
            }
        }
        block.push(Stmt::construct(compute, region));
        block
    }
}
