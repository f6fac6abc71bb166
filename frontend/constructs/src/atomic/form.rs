//! Recognises the statements that `atomic` can govern. All of it is syntax: `x` is the atomic
//! object, and `v` receives its value.

use directives::Result;
use source::{Diagnostics, Span};

use super::kind::AtomicForm;

/// An expression of some language, as it was written.
pub trait Term: Sized {
    /// Whether the two are written alike.
    fn is_same(&self, other: &Self) -> bool;

    /// Whether this computes from `x`, in a way that the language allows an update to.
    fn updates(&self, x: &Self) -> bool;

    /// Whether the language lets this kind of `atomic` make this change, beyond what all do.
    fn allows(kind: AtomicForm, x: &Self, change: &Change<Self>) -> bool;

    /// Ends the advice "it takes ...".
    fn example(kind: AtomicForm) -> &'static str;
}

pub struct Assignment<'s, T> {
    pub target: &'s T,
    pub value: &'s T,
}

pub enum Statement<'s, T> {
    Assign(Assignment<'s, T>),
    /// An operator that changes its own operand, as `x += e` does. The value is all of that.
    Modify(Assignment<'s, T>),
    If {
        test: &'s T,
        then: Assignment<'s, T>,
        otherwise: Option<Assignment<'s, T>>,
    },
}

/// What happens to `x`.
pub enum Change<'s, T> {
    Write(&'s T),
    /// The value of an `Assign` that computes from `x`, or of a `Modify`.
    Update(&'s T),
    /// `if (test) x = value`.
    Compare {
        test: &'s T,
        value: &'s T,
    },
}

/// What a `v` receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Before,
    After,
    /// What `x` held, and only if the test fails.
    Failure,
    /// Whether the test holds.
    Outcome,
}

pub struct Form<'s, T> {
    pub x: &'s T,
    /// `None` for a read.
    pub change: Option<Change<'s, T>>,
    pub captures: Vec<(&'s T, Capture)>,
}

/// `statements` is `None` if the governed code, at `span`, has one that is no [`Statement`].
pub fn recognise<'s, T: Term>(
    kind: AtomicForm,
    statements: Option<&[Statement<'s, T>]>,
    span: Span,
    diagnostics: &mut Diagnostics,
) -> Result<Form<'s, T>> {
    statements.and_then(|statements| form(kind, statements)).ok_or_else(|| {
        diagnostics
            .error(span, "this kind of `atomic` cannot govern this statement")
            .help(format!("it takes {}", T::example(kind)))
            .reported()
    })
}

fn form<'s, T: Term>(kind: AtomicForm, statements: &[Statement<'s, T>]) -> Option<Form<'s, T>> {
    let form = match (kind, statements) {
        (AtomicForm::Read, [Statement::Assign(read)]) => {
            let captures = vec![(read.target, Capture::Before)];
            return Some(Form { x: read.value, change: None, captures });
        }
        (AtomicForm::Write, [Statement::Assign(write)]) => {
            Form { x: write.target, change: Some(Change::Write(write.value)), captures: Vec::new() }
        }
        (_, [only]) => changing(only)?,
        (_, [first, second]) => with_read(second, first, Capture::Before)
            .or_else(|| with_read(first, second, Capture::After))
            .or_else(|| with_outcome(first, second))?,
        _ => return None,
    };
    let change = form.change.as_ref()?;
    let is_of_kind = match (kind, change) {
        (AtomicForm::Write, Change::Write(_)) | (AtomicForm::Update, Change::Update(_)) => true,
        (AtomicForm::Capture, Change::Write(_) | Change::Update(_)) => true,
        (_, Change::Update(_) | Change::Compare { .. }) => kind.compares(),
        _ => false,
    };
    let has_captures = !form.captures.is_empty();
    (is_of_kind && has_captures == kind.captures() && T::allows(kind, form.x, change))
        .then_some(form)
}

fn changing<'s, T: Term>(statement: &Statement<'s, T>) -> Option<Form<'s, T>> {
    let mut captures = Vec::new();
    let (x, change) = match *statement {
        Statement::Assign(Assignment { target, value }) if !value.updates(target) => {
            (target, Change::Write(value))
        }
        Statement::Assign(Assignment { target, value })
        | Statement::Modify(Assignment { target, value }) => (target, Change::Update(value)),
        Statement::If { test, then: Assignment { target, value }, ref otherwise } => {
            if let Some(read) = otherwise {
                captures.push((receiver(read, target)?, Capture::Failure));
            }
            (target, Change::Compare { test, value })
        }
    };
    Some(Form { x, change: Some(change), captures })
}

/// The `v` of `v = x`.
fn receiver<'s, T: Term>(read: &Assignment<'s, T>, x: &T) -> Option<&'s T> {
    (std::ptr::eq(read.value, x) || read.value.is_same(x)).then_some(read.target)
}

/// A change, and `v = x` before or after it.
fn with_read<'s, T: Term>(
    change: &Statement<'s, T>,
    read: &Statement<'s, T>,
    capture: Capture,
) -> Option<Form<'s, T>> {
    let (mut form, Statement::Assign(read)) = (changing(change)?, read) else { return None };
    form.captures.push((receiver(read, form.x)?, capture));
    Some(form)
}

/// `r = x == e`, and then `if (r)`.
fn with_outcome<'s, T: Term>(
    first: &Statement<'s, T>,
    second: &Statement<'s, T>,
) -> Option<Form<'s, T>> {
    let (Statement::Assign(outcome), mut form) = (first, changing(second)?) else { return None };
    let Some(Change::Compare { test, .. }) = &mut form.change else { return None };
    if !std::mem::replace(test, outcome.value).is_same(outcome.target) {
        return None;
    }
    form.captures.push((outcome.target, Capture::Outcome));
    Some(form)
}
