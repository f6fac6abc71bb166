//! What the clauses of an `atomic` directive ask for.

use hir::Ordering;

#[derive(Clone, Copy)]
pub struct AtomicKind {
    pub form: AtomicForm,
    /// Suited to the form: a read does not release, and a write does not acquire.
    pub ordering: Ordering,
    /// Of a comparison that fails.
    pub failure: Ordering,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicForm {
    Read,
    Write,
    Update,
    Capture,
    Compare,
    CompareCapture,
}

impl AtomicForm {
    pub fn captures(self) -> bool {
        matches!(self, AtomicForm::Capture | AtomicForm::CompareCapture)
    }

    pub fn compares(self) -> bool {
        matches!(self, AtomicForm::Compare | AtomicForm::CompareCapture)
    }
}
