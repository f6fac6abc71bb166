//! Calls of the offloading runtime, and the table of entries.

use source::Span;

use crate::generator::Generator;

impl Generator<'_, '_> {
    pub(crate) fn offload(&mut self, _offload: &hir::Offload, span: Span) {
        self.diagnostics.unsupported(span, "offloading");
    }

    pub(crate) fn offload_entries(&mut self) {
        if !self.hir.entries.is_empty() {
            self.diagnostics.unsupported(Span::NONE, "offloading");
        }
    }
}
