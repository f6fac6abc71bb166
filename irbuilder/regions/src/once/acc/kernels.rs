//! Makes of `kernels` a data region around a series of launches. Each parallel nest is one launch,
//! and so is each run of statements between.
//!
//! ```text
//! #kernels copy(a) {                        =>  #data copy(a) {
//!   for t {                                       for t {
//!     a[0] = 0                                      #compute { #teams { a[0] = 0 } }
//!     #loop concurrent { for i ... }                #compute { #teams { #loop concurrent { for i ... } } }
//!   }                                             }
//! }                                             }
//! ```
//!
//! The host follows the control flow around the parallel loops. Where a condition or a bound depends
//! on the device's data, a launch evaluates it first. A queued region cannot wait for that, so such
//! a statement is then one launch, with one gang.

use std::slice::from_ref;

use dependence::storage::Names;
use dependence::{Nest, Root};
use directives::{Flag, Leaf, Role, Setting};
use hir::uses::{Usage, Uses, free_variables};
use hir::*;
use rustc_hash::FxHashSet;

use super::addresses;
use super::clauses::{copy, is_acc, lists};
use super::sizes::SIZES;
use super::surroundings::Surroundings;
use crate::common::context::Context;
use crate::common::loops::jumps::jumps_out;
use crate::common::loops::marked::*;
use crate::common::{host, rewrite};
use crate::once::data::operands;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, function, body| {
        if !visit::any_stmt(body, |it| is_acc(it, &[Leaf::Kernels])) {
            return;
        }
        let around = &Surroundings::new(cx.module, body);
        let names = &Names::of(cx.module, &cx.module[function].parameters, body);
        rewrite::each_stmt_mut(body, |stmt| {
            let Some((construct, body)) = rewrite::take_if(stmt, |leaf| leaf == Leaf::Kernels)
            else {
                return true;
            };
            stmt.kind = StmtKind::Block(launches(cx, around, names, construct, body));
            false
        });
    });
}

fn launches(
    cx: &mut Context,
    around: &Surroundings,
    names: &Names,
    mut construct: Construct,
    body: Block,
) -> Block {
    let mut block = Block::new();
    operands::capture_operands(cx, &mut construct, &mut block);
    for clause in &mut construct.clauses {
        if let ClauseKind::Value(_, value) = &mut clause.kind {
            *value = cx.module.keep(&mut block, value.clone());
        }
    }
    let mut teams = rewrite::like(&construct, Leaf::Teams, vec![ClauseKind::Flag(Flag::OfKernels)]);
    let is_size = |it: &mut Clause| matches!(it.kind, ClauseKind::Value(setting, _) if SIZES.contains(&setting));
    teams.clauses.extend(construct.clauses.extract_if(.., is_size));
    let mut series = Series {
        compute: Construct { leaf: Leaf::Compute, ..construct.clone() },
        teams,
        uses: free_variables(cx.module, &body),
        assigned: assigned(&body),
        aliased: aliased(cx.module, names, &body),
        cx,
        around,
        names,
        on_host: Vec::new(),
        version: &[],
        launches: 0,
        has_torn_jump: false,
        held: Vec::new(),
    };
    let launches = series.split(body);
    if series.launches <= 1 {
        block.extend(launches);
        return block;
    }
    for variable in series.held {
        let item = rewrite::whole(cx.module, variable, construct.span);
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

/// The variables that `block` assigns by name, in any scope.
fn assigned(block: &[Stmt]) -> FxHashSet<VarId> {
    let mut found = FxHashSet::default();
    visit::each_stmt(block, |stmt| {
        if let StmtKind::Assign(place, _) = &stmt.kind {
            found.extend(place.root());
        }
    });
    found
}

/// The scalars of a region that are other names for variables which it changes, as an associate name is.
fn aliased(module: &Module, names: &Names, block: &[Stmt]) -> FxHashSet<VarId> {
    let uses = free_variables(module, block);
    let mut changed = FxHashSet::default();
    visit::each_stmt(block, |stmt| {
        if let StmtKind::Assign(place, _) = &stmt.kind {
            changed.insert(names.of_place(module, place));
        }
    });
    let is_aliased = |&variable: &VarId| {
        let reach = names.of_variable(module, variable);
        let has_other_names = !names.is_only_named(variable) && !module[variable].ty.is_aggregate();
        has_other_names
            && changed.iter().any(|it| !it.is_anywhere() && names.may_overlap(&reach, it))
    };
    uses.into_keys().filter(is_aliased).collect()
}

/// Whether some statements hold a parallel loop, or leave a loop that the host steps through.
fn needs_host(block: &[Stmt]) -> bool {
    any_parallel(block, |_, _| true) || jumps_out(block)
}

struct Series<'a, 'c> {
    cx: &'a mut Context<'c>,
    around: &'a Surroundings,
    names: &'a Names,
    compute: Construct,
    teams: Construct,
    /// What the whole region does with each variable.
    uses: Uses,
    assigned: FxHashSet<VarId>,
    aliased: FxHashSet<VarId>,
    /// What the host sets itself: the runtime's answers, and the variables of the loops that it steps through.
    on_host: Vec<VarId>,
    /// What tells the profile which of two versions a launch belongs to.
    version: &'static [Flag],
    launches: usize,
    /// A launch holds a jump out of it, so the loop around cannot be the host's after all.
    has_torn_jump: bool,
    /// What the data region around the launches must map, though no clause lists it.
    held: Vec<VarId>,
}

impl Series<'_, '_> {
    fn is_queued(&self) -> bool {
        self.compute.value(Setting::Async).is_some()
    }

    /// Whether no device can have a copy of a scalar that differs from the host's. It may then
    /// travel by value, though the standard says `copy`.
    fn is_hosts_alone(&self, variable: VarId) -> bool {
        let declared @ Variable { ty, global, .. } = &self.cx.module[variable];
        let is_unchanged = self.uses.get(&variable).is_some_and(|it| {
            *it == Usage::READ && !self.aliased.contains(&variable)
                || ty.is_pointer() && !self.assigned.contains(&variable)
        });
        let waits = self.is_queued()
            || self.compute.kinds().any(|it| matches!(it, ClauseKind::Wait { .. }));
        let is_awaited = waits && self.around.is_written_by_queue(variable);
        let is_unmapped = declared.never_changes()
            || ty.is_pointer()
            || (global.is_none() && !self.around.may_be_mapped(variable) && !is_awaited);
        self.on_host.contains(&variable) || (!ty.is_aggregate() && is_unchanged && is_unmapped)
    }

    fn host_can_evaluate(&self, value: &Expr) -> bool {
        host::can_evaluate(self.cx.module, &self.compute, &self.uses, value, |it| {
            self.is_hosts_alone(it)
        })
    }

    /// Whether the host can come by some values, itself or from a launch.
    fn can_fetch(&self, values: &[&Expr]) -> bool {
        values
            .iter()
            .all(|it| self.host_can_evaluate(it) || !self.is_queued() && !it.ty.is_pointer())
    }

    /// Makes the values ones that the host can evaluate, with a launch at the end of `block` if need be.
    fn fetch<const N: usize>(&mut self, values: [&mut Expr; N], block: &mut Block) {
        let mut evaluation = Block::new();
        for value in values {
            self.ask_runtime(value, block);
            if !self.host_can_evaluate(value) {
                let result = self.cx.module.declare(block, value.ty.clone());
                self.assigned.insert(result);
                let place = self.cx.module.place(result);
                block.push(place.clone().assign(Expr::zero(value.ty.clone())));
                evaluation.push(place.clone().assign(std::mem::replace(value, place.load())));
            }
        }
        block.extend(self.launch(evaluation));
    }

    /// Has the host ask the questions in a value at the end of `block`, with the region's data mapped.
    fn ask_runtime(&mut self, value: &mut Expr, block: &mut Block) {
        let mut whole = value.clone().eval();
        let mut count = 0;
        visit::each_expr(from_ref(&whole), |it| {
            count += usize::from(host::is_question(self.cx.module, it))
        });
        let mut answers =
            Vec::from_iter((0..count).map(|_| self.cx.module.declare(block, Type::I32)));
        self.on_host.extend(&answers);
        self.launches += 2 * count;
        let module = &*self.cx.module;
        host::answer_questions(module, &mut whole, |question| {
            let answer = answers.pop().filter(|_| self.host_can_evaluate(question))?;
            block.push(module.place(answer).assign(question.clone()));
            Some(module.load(answer))
        });
        if let StmtKind::Eval(answered) = whole.kind {
            *value = answered;
        }
    }

    /// Whether the host can count a loop's iterations. `is_declared` says that its variable is its own.
    fn can_step(&self, counted: &For, is_declared: bool) -> bool {
        let module = &*self.cx.module;
        let bounds = [&counted.start, &counted.limit, &counted.step];
        let usage = free_variables(module, &counted.body).get(&counted.variable).copied();
        let is_hosts = is_declared
            || !self.is_queued() && !self.around.may_be_copied_to(module, counted.variable);
        let has_steady_bounds = || {
            let nest =
                Nest::of(module, self.names, Root { construct: None, counted, around: &[] }, false);
            nest.has_steady_bounds(0, 0) && nest.is_certain()
        };
        let is_counted_once = counted.relation == Relation::Through
            || bounds[1..].iter().all(|it| self.host_can_evaluate(it));
        is_hosts
            && self.can_fetch(&bounds)
            && (usage.is_none_or(|it| it == Usage::READ) || counted.relation == Relation::Through)
            && (is_counted_once || has_steady_bounds())
    }

    /// Sees that the addresses which pass between the block's launches stay good, unless it cannot.
    /// What is left in `held` is declared by the block itself.
    fn keep_addresses(&mut self, body: &[Stmt]) -> Option<addresses::Split> {
        let module = &*self.cx.module;
        let mut split = addresses::split(module, body, |stmt| needs_host(from_ref(stmt)))?;
        let is_present = self.compute.kinds().any(|it| matches!(it, ClauseKind::DefaultMap { .. }));
        split.held.retain(|&it| !is_present && !lists(&self.compute, it));
        let declares = |variable| {
            body.iter().any(|it| matches!(it.kind, StmtKind::Let(own) if own == variable))
        };
        let (own, outer): (_, Vec<VarId>) =
            split.held.iter().partition(|&&it| declares(it) && !self.is_queued());
        for variable in outer {
            if !self.uses.contains_key(&variable)
                || addresses::has_described_elements(module, variable)
            {
                return None;
            }
            if !self.held.contains(&variable) {
                self.held.push(variable);
            }
        }
        Some(addresses::Split { held: own, ..split })
    }

    /// Gives some of a block's own variables storage on the device while its launches run.
    fn with_storage(&self, variables: &[VarId], mut launches: Block) -> Block {
        if variables.is_empty() {
            return launches;
        }
        let is_own =
            |it: &mut Stmt| matches!(it.kind, StmtKind::Let(own) if variables.contains(&own));
        let mut block = Vec::from_iter(launches.extract_if(.., is_own));
        let mut data = Construct { leaf: Leaf::Data, ..self.compute.clone() };
        data.clauses
            .retain(|it| matches!(it.kind, ClauseKind::Value(Setting::If | Setting::Device, _)));
        for &variable in variables {
            copy(&mut data, rewrite::whole(self.cx.module, variable, self.compute.span));
        }
        block.push(Stmt::construct(data, launches));
        block
    }

    fn split(&mut self, mut body: Block) -> Block {
        // With one way out, a temporary can be freed by the last launch. It lies in the device's heap.
        let has_labels = visit::any_stmt(&body, |it| matches!(it.kind, StmtKind::Label(_)));
        if !self.is_queued() && !has_labels && !jumps_out(&body) && any_parallel(&body, |_, _| true)
        {
            let deferred =
                Vec::from_iter(body.extract_if(.., |it| matches!(it.kind, StmtKind::Defer(_))));
            body.extend(deferred.into_iter().rev().filter_map(|it| match it.kind {
                StmtKind::Defer(ending) => Some(Stmt::block(ending)),
                _ => None,
            }));
        }
        let jumps =
            body.iter().any(|it| matches!(it.kind, StmtKind::Label(_) | StmtKind::Switch(_)));
        // A variable on the host's stack would not outlive an asynchronous launch.
        let is_lasting = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(it) => {
                self.cx.module[it].ty.length_variables().next().is_some()
                    || (self.is_queued() && self.assigned.contains(&it))
            }
            StmtKind::Bind(..) | StmtKind::Defer(_) => true,
            _ => false,
        };
        if !needs_host(&body) {
            return self.launch(body);
        } else if jumps {
            return self.launch_in_one_gang(body, "its block has a label");
        } else if body.iter().any(is_lasting) {
            return self.launch_in_one_gang(
                body,
                "it is in the scope of a temporary or a variable that only a kernel can hold",
            );
        }
        let Some(addresses::Split { confined, held }) = self.keep_addresses(&body) else {
            return self.launch_in_one_gang(
                body,
                "it uses a pointer or a name that the region associates",
            );
        };
        let (mut block, mut run, mut declared) = (Block::new(), Block::new(), Vec::new());
        for stmt in body {
            match stmt.kind {
                StmtKind::Let(variable) if !confined.contains(&variable) => {
                    declared.push(variable);
                    block.push(stmt);
                }
                _ if needs_host(from_ref(&stmt)) => {
                    block.extend(self.launch(std::mem::take(&mut run)));
                    self.control(stmt, &declared, &mut block);
                }
                _ => run.push(stmt),
            }
        }
        block.extend(self.launch(run));
        self.with_storage(&held, block)
    }

    /// Adds to `block` a statement that [needs the host](needs_host).
    fn control(&mut self, stmt: Stmt, declared: &[VarId], block: &mut Block) {
        let is_loop = matches!(stmt.kind, StmtKind::For(_) | StmtKind::While(_));
        if !is_loop || !any_parallel(from_ref(&stmt), |_, _| true) {
            return self.follow(stmt, declared, block);
        }
        let (length, outer) = (block.len(), std::mem::take(&mut self.has_torn_jump));
        self.follow(stmt.clone(), declared, block);
        if std::mem::replace(&mut self.has_torn_jump, outer) {
            block.truncate(length);
            block.extend(self.launch(vec![stmt]));
        }
    }

    fn follow(&mut self, mut stmt: Stmt, declared: &[VarId], block: &mut Block) {
        let has_versions = as_versions(&stmt).is_some();
        // A directive that says only `seq` adds nothing to its loop.
        if let Some((looping, inner)) = as_loop_mut(&mut stmt)
            && is_sequential(looping)
            && looping.kinds().all(|it| {
                matches!(it, ClauseKind::Level(_) | ClauseKind::Flag(_) | ClauseKind::Reduction(_))
            })
        {
            stmt.kind = StmtKind::Block(std::mem::take(inner));
        }
        match &mut stmt.kind {
            StmtKind::Break | StmtKind::Continue => {}
            StmtKind::Block(inner) => *inner = self.split(std::mem::take(inner)),
            StmtKind::For(counted)
                if self.can_step(counted, declared.contains(&counted.variable)) =>
            {
                self.fetch([&mut counted.start, &mut counted.limit, &mut counted.step], block);
                self.on_host.push(counted.variable);
                self.launches += 1;
                counted.body = self.split(std::mem::take(&mut counted.body));
                self.on_host.retain(|&it| it != counted.variable);
            }
            StmtKind::While(repeat)
                if repeat.tests_first && self.can_fetch(&[&repeat.condition]) =>
            {
                let (mut condition, mut body) =
                    (std::mem::replace(&mut repeat.condition, Expr::bool(true)), Block::new());
                self.launches += 1;
                self.fetch([&mut condition], &mut body);
                body.push(Stmt::when(!condition, vec![StmtKind::Break.into()]));
                body.push(Stmt::block(self.split(std::mem::take(&mut repeat.body))));
                (repeat.body, repeat.step) = (body, self.split(std::mem::take(&mut repeat.step)));
            }
            StmtKind::If(condition, then, otherwise) if self.can_fetch(&[condition]) => {
                self.fetch([condition], block);
                let (outer, before) = (self.version, self.launches);
                self.version = if has_versions { &[Flag::Tested] } else { outer };
                *then = self.split(std::mem::take(then));
                let after_then = std::mem::replace(&mut self.launches, before);
                self.version =
                    if has_versions { &[Flag::Tested, Flag::SerialVersion] } else { outer };
                *otherwise = self.split(std::mem::take(otherwise));
                (self.version, self.launches) = (outer, self.launches.max(after_then));
            }
            _ => stmt = Stmt::block(self.launch(vec![stmt])),
        }
        block.push(stmt);
    }

    /// For statements that the host cannot step through. Gangs cannot wait for each other, so there is
    /// only one.
    fn launch_in_one_gang(&mut self, body: Block, reason: &str) -> Block {
        let mut first = None;
        visit::each_stmt(&body, |stmt| {
            let parallel = as_loop(stmt).filter(|it| is_parallel(it.0));
            first = first.or(parallel.map(|it| it.0.span));
        });
        if let Some(span) = first.filter(|_| !self.compute.has_flag(Flag::InPlace)) {
            self.cx
                .diagnostics
                .warning(span, format!("this loop runs in one gang, as {reason}"))
                .name("serial-loop")
                .help("give the loop a region of its own, and keep any temporary in an array of yours");
        }
        self.launch(body)
    }

    fn launch(&mut self, mut body: Block) -> Block {
        if body.iter().all(rewrite::is_idle) {
            return body;
        }
        self.launches += 1;
        self.has_torn_jump |= jumps_out(&body);
        let module = &*self.cx.module;
        body.iter_mut().for_each(|it| host::answer_questions(module, it, |_| None));
        let mut compute = self.compute.clone();
        self.version.iter().for_each(|&it| add(&mut compute, ClauseKind::Flag(it)));
        let used = free_variables(module, &body);
        let lengths = Vec::from_iter(used.keys().flat_map(|&it| module[it].ty.length_variables()));
        for variable in used.into_keys() {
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
        vec![Stmt::construct(compute, vec![Stmt::construct(self.teams.clone(), body)])]
    }
}
