//! What `--explain` says of a region's loops.

use hir::{Construct, Explanation};
use source::Span;

use crate::common::context::Context;

/// `region` is the construct under whose directive the row is listed, in the order of the lines.
pub fn explain(
    cx: &mut Context,
    region: &Construct,
    looping: Span,
    decision: &str,
    reason: impl Into<String>,
) {
    let line = cx.sources.locate(looping).map_or(0, |location| location.line);
    let new = Explanation::new(region, format!("loop at line {line}"), decision, reason);
    let rows = &mut cx.module.explanations;
    // The versions and parts of a nest often say the same.
    let words = |it: &'_ Explanation| {
        (it.directive, it.subject.clone(), it.decision.clone(), it.reason.clone())
    };
    if !rows.iter().any(|it| it.directive == new.directive && words(it) == words(&new)) {
        let is_later =
            |it: &Explanation| (it.subject.len(), &it.subject) > (new.subject.len(), &new.subject);
        let position = rows.iter().position(|it| it.directive == new.directive && is_later(it));
        rows.insert(position.unwrap_or(rows.len()), new);
    }
}
