//! `do concurrent`, as OpenACC's loop: inside an OpenACC compute construct, or with `-stdpar` as a
//! `kernels` region of its own. A journal of what it does shows whether it needs the host.

use directives::{Category, Flag, Leaf, MapBehavior, Result, Setting, Standard};
use hir::uses::free_variables;
use hir::visit::any_expr;
use hir::{
    Block, Clause, ClauseKind, Construct, DescriptorWord, Explanation, Expr, ExprKind, PlaceKind,
    Residence, Stmt, VarId, Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use super::arrays::independent_loop;
use super::shapes::certain_assignments;
use super::{bodies, operand, shapes, sharing};
use crate::effects::{Deed, Entry, Journal};
use crate::lower::context::Lowering;
use crate::lower::loops::take_limits;
use crate::lower::object::Sure;
use crate::lower::pointees::Pins;
use crate::lower::{functions, statement};
use crate::tree::{
    Assignment, Attributes, Concurrent, Origin, Program, Route, SymbolId, each_statement,
};
use crate::{effects, tree};
use directives::Direction;

/// The name of the warning about a loop that `-stdpar` does not offload.
const ON_HOST: &str = "concurrent-on-host";

fn implied_clause(kind: ClauseKind, span: Span) -> Clause {
    Clause { kind, name: "do concurrent", span }
}

fn implied_region(cx: &mut Lowering, leaf: Leaf, standard: Standard, span: Span) -> Construct {
    let clauses = vec![implied_clause(ClauseKind::Flag(Flag::InPlace), span)];
    Construct { clauses, ..Construct::new(cx.module.new_directive(), leaf, standard, span) }
}

fn explain_concurrent(cx: &mut Lowering, span: Span, decision: &str, reason: String) {
    let (subject, decision) = ("`do concurrent`".to_owned(), decision.to_owned());
    let directive = cx.module.new_directive();
    cx.module.explanations.push(Explanation { directive, span, subject, decision, reason });
}

/// What keeps a loop on the host, as far as its own statements show. The device link finds what the
/// procedures that it calls add to that.
struct Obstacle {
    reason: String,
    span: Span,
    help: Option<&'static str>,
}

/// What a loop's journal shows.
struct Survey<'t> {
    /// A statement that no device can carry out.
    statement: Option<Obstacle>,
    /// A change of what an allocatable or a pointer has, which outlives the iteration.
    moved: Option<Obstacle>,
    testable: Option<Vec<&'t Assignment>>,
    /// The procedures that it calls by name, and are not pure.
    impure: Vec<(SymbolId, Span)>,
    workspace: Option<SymbolId>,
    changed: FxHashSet<SymbolId>,
    stores_through_pointer: bool,
    changes_header: bool,
    lends_storage: bool,
}

fn survey<'t>(program: &Program, header: &Concurrent, body: &'t [tree::Stmt]) -> Survey<'t> {
    let (journal, mut statement) = (Journal::of(program, header.scope, Some(header), body), None);
    each_statement(body, &mut |it| {
        if let tree::StmtKind::Io(_) = it.kind {
            statement.get_or_insert(Obstacle {
                reason: "it holds input or output".into(),
                span: it.span,
                help: None,
            });
        }
    });
    let held = journal.held_procedure.map(|span| Obstacle {
        reason: "it calls a procedure pointer or a dummy procedure".into(),
        span,
        help: None,
    });
    let is_impure = |it: &&(SymbolId, &Route, Span)| {
        *it.1 == Route::Direct
            && program[it.0]
                .as_procedure()
                .is_some_and(|it| !it.is(Attributes::PURE) && it.origin != Origin::Held)
    };
    let stores = || journal.stores().map(|it| &it.1.part);
    Survey {
        statement: statement.or(held),
        moved: journal
            .shared()
            .find(|(_, it)| it.moves_storage())
            .map(|(_, it)| moved_storage(program, it)),
        testable: certain_assignments(&journal, header, body),
        impure: journal.calls.iter().filter(is_impure).map(|it| (it.0, it.2)).collect(),
        workspace: journal.shared_workspace(header),
        changed: stores().map(|it| it.variable).collect(),
        stores_through_pointer: stores().any(|it| it.is_pointer),
        changes_header: journal
            .entries
            .iter()
            .any(|read| read.statement.is_none() && stores().any(|it| it.may_share(&read.part))),
        lends_storage: journal.shared().any(|(_, it)| it.deed == Deed::Lend { has_holders: true }),
    }
}

fn moved_storage(program: &Program, entry: &Entry) -> Obstacle {
    let name = &program[entry.part.variable].name.name;
    let subject = if entry.part.fields.is_empty() {
        format!("`{name}`")
    } else {
        format!("a part of `{name}`")
    };
    let (reason, help) = match entry.deed {
        Deed::Conform => (
            format!("an assignment may allocate {subject} or its components anew"),
            "where the shapes agree, assign to sections, as in `x(i)%v(:) = ...`",
        ),
        Deed::Point => (
            format!("it sets a pointer in `{name}`"),
            "a pointer that only the iteration uses can be `local`",
        ),
        _ => (
            format!("it allocates or deallocates {subject}"),
            "declare what only the iteration uses in a `block`",
        ),
    };
    Obstacle { reason, span: entry.statement.map_or(Span::NONE, |it| it.span), help: Some(help) }
}

pub fn concurrent_loop(cx: &mut Lowering, header: &Concurrent, body: &[tree::Stmt]) {
    let (around, span) = (&cx.directives.around, cx.span);
    let is_in_region = around.compute == Some(Standard::OpenAcc);
    // A pure procedure may be called from a device, which cannot launch.
    let is_offloaded =
        cx.front.options.stdpar && !around.is_in_construct && !cx.program().is_pure(header.scope);
    if !is_offloaded && !is_in_region {
        return statement::ordered_concurrent(cx, header, body);
    }
    if effects::changes_own_mask(cx.program(), header, body) {
        let reason = "its iterations may change what its mask reads".into();
        if is_offloaded {
            return keep_on_host(cx, header, body, Obstacle { reason, span, help: None });
        }
        explain_concurrent(cx, span, "in order", reason);
        return statement::ordered_concurrent(cx, header, body);
    }
    let survey = survey(cx.program(), header, body);
    let _ = operand::in_scope(cx, cx.program()[header.scope].parent.sure(), |cx| {
        if is_in_region {
            let nest = device_nest(cx, header, body);
            parallel_concurrent(cx, header, &survey, nest, span).map(|block| cx.out.extend(block))
        } else {
            let pins = Pins::for_kernel(cx, body);
            let result = offload(cx, header, body, survey);
            pins.release(cx);
            result
        }
    });
}

fn offload(
    cx: &mut Lowering,
    header: &Concurrent,
    body: &[tree::Stmt],
    mut survey: Survey,
) -> Result<()> {
    let (span, mut differs) = (cx.span, None);
    let unknown = survey.impure.iter().find(|it| {
        let function = functions::function_of(cx, it.0);
        cx.module[function].residence != Residence::Both
    });
    let help = Some("declare the procedure `pure`, in an explicit interface");
    let mut obstacle = survey.statement.take().or(unknown.map(|it| Obstacle {
        reason: "it calls a procedure that is not known to be pure".into(),
        span: it.1,
        help,
    }));
    if let Some(moved) = survey.moved.take().filter(|_| obstacle.is_none()) {
        let flag = cx.define(Expr::bool(false));
        match survey
            .testable
            .as_ref()
            .and_then(|it| shapes::shape_test(cx, header, body, it, &survey.changed, &flag))
        {
            Some(test) => {
                cx.emit(Stmt::block(test));
                differs = Some((flag.load(), moved.reason));
            }
            None => obstacle = Some(moved),
        }
    }
    if let Some(obstacle) = obstacle {
        keep_on_host(cx, header, body, obstacle);
        return Ok(());
    }
    let mut region = kernels_region(cx, header, body, &survey)?;
    cx.span = span;
    if let Some((differs, reason)) = differs {
        explain_concurrent(
            cx,
            span,
            "on the host",
            format!("only if a test before it finds that {reason}"),
        );
        region = Stmt::branch(differs, vec![host_region(cx, header, body)], vec![region]);
    }
    cx.emit(region);
    Ok(())
}

/// The loops as a device runs them.
fn device_nest(cx: &mut Lowering, header: &Concurrent, body: &[tree::Stmt]) -> Block {
    let outer = cx.directives.around.clone();
    let around = &mut cx.directives.around;
    (around.is_in_construct, around.is_concurrent, around.compute) =
        (true, true, Some(Standard::OpenAcc));
    let nest = statement::concurrent_loops(cx, header, body);
    cx.directives.around = outer;
    nest
}

/// The nest under its loop construct, after whatever must be evaluated only once.
fn parallel_concurrent(
    cx: &mut Lowering,
    header: &Concurrent,
    survey: &Survey,
    mut nest: Block,
    span: Span,
) -> Result<Block> {
    let (mut looping, mut block) = (independent_loop(&mut cx.module, span), Block::new());
    sharing::describe_concurrent(cx, header, &mut looping)?;
    looping.clauses.push(implied_clause(ClauseKind::Flag(Flag::AnyOrder), span));
    if let Some(variable) = survey.workspace {
        looping.take_flag(Flag::Concurrent);
        let reason = format!(
            "iterations may share `{}`, which has no locality",
            cx.program()[variable].name.name
        );
        explain_concurrent(cx, span, "analysed", reason);
    }
    take_limits(&mut cx.module, &mut nest, header, &mut block, |limit| {
        survey.changes_header && reads_changed(&cx.owners, survey, limit)
    });
    block.push(Stmt::construct(looping, nest));
    Ok(block)
}

/// Whether the loop may store to what one of its limits reads. The bounds of an array do not count.
fn reads_changed(owners: &FxHashMap<VarId, SymbolId>, survey: &Survey, limit: &Expr) -> bool {
    any_expr(&[limit.clone().eval()], |expr| match &expr.kind {
        ExprKind::Load(place) | ExprKind::Address(place) => match place.kind {
            PlaceKind::Described(_, word) => word == DescriptorWord::Data,
            PlaceKind::Var(it) if !place.ty.is_aggregate() => {
                survey.stores_through_pointer
                    || owners.get(&it).is_some_and(|it| survey.changed.contains(it))
            }
            _ => true,
        },
        _ => false,
    })
}

fn kernels_region(
    cx: &mut Lowering,
    header: &Concurrent,
    body: &[tree::Stmt],
    survey: &Survey,
) -> Result<Stmt> {
    let (span, mut nest) = (cx.span, device_nest(cx, header, body));
    bodies::prepare_for_gangs(cx, &mut nest);
    for variable in free_variables(&cx.module, &nest).into_keys() {
        if let Variable {
            name,
            ty: hir::Type::Array(_, hir::Length::Unknown),
            span: declared,
            ..
        } = &cx.module[variable]
        {
            let message =
                format!("this `do concurrent` runs on the host unless `{name}` is present");
            cx.front
                .diagnostics
                .warning(span, message)
                .name(ON_HOST)
                .note(*declared, "its size is assumed, so it cannot be copied to a device");
        }
    }
    let (looping, mut region) = (
        parallel_concurrent(cx, header, survey, nest, span)?,
        implied_region(cx, Leaf::Kernels, Standard::OpenAcc, span),
    );
    region.clauses.extend(
        survey.lends_storage.then(|| implied_clause(ClauseKind::Flag(Flag::LendsStorage), span)),
    );
    Ok(Stmt::construct(region, looping))
}

fn keep_on_host(
    cx: &mut Lowering,
    header: &Concurrent,
    body: &[tree::Stmt],
    Obstacle { reason, span: cause, help }: Obstacle,
) {
    let span = cx.span;
    let warning = cx
        .front
        .diagnostics
        .warning(span, format!("this `do concurrent` runs on the host, as {reason}"))
        .name(ON_HOST);
    warning.help = help.map(String::from);
    if cause != span {
        warning.note(cause, "that is here");
    }
    explain_concurrent(cx, span, "on the host", reason);
    let region = host_region(cx, header, body);
    cx.emit(region)
}

/// A region that has no kernel, for which the host takes the device's values of what it uses.
fn host_region(cx: &mut Lowering, header: &Concurrent, body: &[tree::Stmt]) -> Stmt {
    let (span, outer) = (cx.span, cx.directives.around.clone());
    statement::forget_labels(cx, body);
    cx.directives.around.is_in_construct = true;
    // The statements may have been lowered for a device already, with their warnings.
    let earlier = std::mem::take(cx.front.diagnostics);
    let nest = cx.block(|cx| statement::ordered_concurrent(cx, header, body));
    let repeated = std::mem::replace(cx.front.diagnostics, earlier);
    cx.front.diagnostics.merge(repeated);
    cx.directives.around = outer;
    let mut region = implied_region(cx, Leaf::Compute, Standard::OpenMp, span);
    let behavior = MapBehavior::Map(Direction::ToFrom);
    region.clauses.extend(
        [
            ClauseKind::Value(Setting::If, Expr::bool(false)),
            ClauseKind::DefaultMap { category: Category::Scalar, behavior },
        ]
        .map(|kind| implied_clause(kind, span)),
    );
    Stmt::construct(region, nest)
}
