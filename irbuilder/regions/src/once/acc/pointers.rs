//! A pointer that a data clause names without a section.
//!
//! The standard means the pointer itself, while programs written for NVIDIA's compiler mean what it
//! points at. Both get what they expect: the clause is about the pointer if that is on the device,
//! or a kernel changes it, and otherwise about the data that is present behind it.
//!
//! ```text
//! #compute present(p) { ... }    =>  #compute present(p[0 : p != null]) { ... }
//! ```

use directives::{Leaf, Role, Standard};
use hir::uses::{Usage, free_variables};
use hir::*;
use rustc_hash::FxHashSet;

use super::clauses::is_acc;
use crate::common::context::Context;
use crate::common::rewrite;

/// Runs when the compute constructs have all their implied clauses.
pub fn run(cx: &mut Context) {
    cx.each_body(|cx, _, body| apply(cx, body));
}

fn apply(cx: &mut Context, body: &mut Block) {
    let survey = Survey::of(cx.module, body);
    rewrite::each_stmt_mut(body, |stmt| {
        if let StmtKind::Construct(construct, _) = &mut stmt.kind
            && construct.standard == Standard::OpenAcc
        {
            for clause in std::mem::take(&mut construct.clauses) {
                survey.restate(cx, construct, clause);
            }
        }
        true
    });
}

#[derive(Default)]
struct Survey {
    /// What the function's kernels may change.
    changed: FxHashSet<VarId>,
    /// What its clauses list a section of, or attach.
    followed: FxHashSet<VarId>,
}

impl Survey {
    fn of(module: &Module, body: &[Stmt]) -> Survey {
        let mut survey = Survey::default();
        visit::each_stmt(body, |stmt| {
            let StmtKind::Construct(construct, inner) = &stmt.kind else { return };
            if is_acc(stmt, &[Leaf::Compute]) {
                let mut uses = free_variables(module, inner);
                uses.retain(|_, usage| *usage != Usage::READ);
                survey.changed.extend(uses.into_keys());
            }
            survey.followed.extend(construct.kinds().filter_map(|kind| match kind {
                ClauseKind::Map(map) if !is_bare(map) => rewrite::base_variable(&map.item.place),
                ClauseKind::Listed(Role::Attach, item) => item.place.as_variable(),
                _ => None,
            }));
        });
        survey
    }

    /// Gives the construct what the clause stands for.
    fn restate(&self, cx: &mut Context, construct: &mut Construct, mut clause: Clause) {
        let ClauseKind::Map(map) = &mut clause.kind else { return construct.clauses.push(clause) };
        let variable = map.item.place.as_variable();
        let is_data = |it: VarId| {
            self.changed.contains(&it) || mapping::residence(cx.module, it) != Residence::Unstated
        };
        if !is_bare(map) || variable.is_some_and(is_data) {
            return construct.clauses.push(clause);
        }
        match construct.leaf {
            // A member is part of its record's mapping, which a program may well name it for.
            Leaf::Update | Leaf::ExitData if variable.is_none() => {
                let Item { text, span, .. } = &map.item;
                cx.diagnostics
                    .warning(
                        *span,
                        format!("`{text}` is the pointer itself, and not what it points at"),
                    )
                    .name("bare-pointer")
                    .help(format!("for the data, give its length: `{text}[0:n]`"));
            }
            Leaf::Update => choose_at_run_time(cx.module, &mut map.item, false),
            Leaf::ExitData => choose_at_run_time(cx.module, &mut map.item, true),
            _ if map.modifiers.present => require_target(cx.module, map),
            leaf => {
                let is_stated = !map.modifiers.implicit && !map.modifiers.optional;
                if is_stated && variable.is_some_and(|it| !self.followed.contains(&it)) {
                    let Item { text, span, .. } = &map.item;
                    cx.diagnostics
                        .warning(*span, format!("`{text}` is a pointer, so what it points at must be on the device already"))
                        .name("bare-pointer")
                        .help(format!("to move that, give its length: `{text}[0:n]`"));
                }
                // A kernel takes a pointer that no clause lists by value, and translates it.
                if leaf == Leaf::Compute && variable.is_some() {
                    return;
                }
            }
        }
        construct.clauses.push(clause);
    }
}

fn is_bare(map: &Map) -> bool {
    map.item.sections.is_empty()
        && matches!(&map.item.place.ty, Type::Pointer(target) if !matches!(**target, Type::Function(_)))
}

fn from_start(length: Expr) -> Section {
    Section { lower: Expr::i64(0), length, stride: None }
}

/// Asks for the first element, unless the pointer is null or is present itself.
fn require_target(module: &mut Module, map: &mut Map) {
    let pointer = map.item.place.clone();
    let arguments = [pointer.clone().address().convert(Type::byte_pointer()), Expr::i64(8)];
    let is_absent = module.call_runtime(rt::acc_is_present, arguments).is_zero();
    let is_wanted = is_absent.and(!pointer.load().is_zero());
    map.item.sections.push(from_start(is_wanted.convert(Type::I64)));
    map.modifiers.partial = true;
}

/// Makes the item the bytes that the runtime finds behind the pointer, or else the pointer's own.
fn choose_at_run_time(module: &mut Module, item: &mut Item, is_exit: bool) {
    let own = item.place.clone().address().convert(Type::byte_pointer());
    let target = item.place.clone().load().convert(Type::byte_pointer());
    let arguments = [own.clone(), Expr::i32(is_exit.into())];
    let bytes = module.call_runtime(rt::__ferry_acc_target_bytes, arguments).convert(Type::I64);
    let is_own = bytes.clone().is_zero();
    let all = Type::Array(Type::U8.into(), Length::Unknown);
    item.place = is_own.clone().select(own, target).deref_as(all);
    item.sections.push(from_start(is_own.select(Expr::i64(8), bytes)));
}
