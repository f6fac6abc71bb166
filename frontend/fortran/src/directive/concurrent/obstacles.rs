//! What keeps a `do concurrent` on the host under `-stdpar`, as far as its own statements show.
//! The device link finds what the procedures that it calls add to that.

use hir::visit::each_expr;
use hir::{Attributes, ExprKind, Residence, Stmt};
use source::Span;

use super::journal::{Deed, Route};
use super::workspace::Record;
use crate::ast;
use crate::directive::each_statement;
use crate::lower::Lowering;

pub struct Obstacle {
    pub reason: String,
    pub span: Span,
    pub help: Option<String>,
}

impl Obstacle {
    pub fn new(reason: impl Into<String>, span: Span) -> Obstacle {
        Obstacle { reason: reason.into(), span, help: None }
    }
}

impl Lowering {
    /// A statement that no device can carry out.
    pub(super) fn hosts_statement(
        &self,
        body: &[ast::Stmt],
        (record, nest): (&Record, &[Stmt]),
    ) -> Option<Obstacle> {
        let mut found = None;
        each_statement(body, &mut |stmt| {
            if let ast::StmtKind::Io(_) = stmt.kind {
                found.get_or_insert(Obstacle::new("it holds input or output", stmt.span));
            }
        });
        if let Some(call) = record.calls.iter().find(|it| it.route == Route::Pointer) {
            let reason = "it calls a procedure pointer or a dummy procedure";
            found.get_or_insert(Obstacle::new(reason, call.span));
        }
        each_expr(nest, |expr| {
            if let ExprKind::Call(call) = &expr.kind
                && let Some(callee) = call.direct_callee().map(|it| &self.module[it])
                && !callee.attributes.intersects(Attributes::LIBRARY | Attributes::CONCURRENT)
                && callee.residence != Residence::Both
                && callee.span != Span::NONE
            {
                let reason = "it calls a procedure that is not known to be pure";
                let help = Some("declare the procedure `pure`, in an explicit interface".into());
                found.get_or_insert(Obstacle { help, ..Obstacle::new(reason, call.span) });
            }
        });
        found
    }

    /// A change of what an allocatable or a pointer has, which outlives the iteration.
    pub(super) fn moved_storage(&self, record: &Record) -> Option<Obstacle> {
        let (_, entry) = record.shared().find(|(_, it)| it.moves_storage())?;
        let name = &self.module[entry.part.variable].name;
        let is_whole = entry.part.fields.is_empty();
        let subject = if is_whole { format!("`{name}`") } else { format!("a part of `{name}`") };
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
        Some(Obstacle { reason, span: entry.span, help: Some(help.into()) })
    }
}
