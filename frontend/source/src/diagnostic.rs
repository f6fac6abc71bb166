//! Errors and warnings, collected so that one run reports several.

use std::collections::HashSet;
use std::panic::Location;

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// A few words that stand beside the carets.
    pub label: Option<String>,
    pub notes: Vec<Note>,
    pub help: Option<String>,
    /// The warning's name, GCC's or Clang's if they have one, for `-Wno-NAME` and `-Werror=NAME`.
    pub name: Option<&'static str>,
    /// It refuses C that Clang's parser takes, with the same meaning.
    pub is_for_clang: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub message: String,
    /// `Span::NONE` for a note that points at nothing.
    pub span: Span,
}

impl Diagnostic {
    fn new(severity: Severity, span: Span, message: String) -> Diagnostic {
        Diagnostic {
            severity,
            message,
            span,
            label: None,
            notes: Vec::new(),
            help: None,
            name: None,
            is_for_clang: false,
        }
    }

    pub fn name(&mut self, name: &'static str) -> &mut Diagnostic {
        self.name = Some(name);
        self
    }

    pub fn label(&mut self, label: impl Into<String>) -> &mut Diagnostic {
        self.label = Some(label.into());
        self
    }

    pub fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.notes.push(Note { message: message.into(), span });
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Diagnostic {
        self.help = Some(help.into());
        self
    }
}

/// The proof that an error is among the diagnostics, so that the compilation will fail. Only they
/// make one: code that gives up on a statement cannot do so in silence.
///
/// ```compile_fail
/// let forged = source::Reported(());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reported(());

/// An error that has been recorded, and can still be described further.
pub struct Fault<'a>(&'a mut Diagnostic);

impl Fault<'_> {
    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.0.label(label);
        self
    }

    pub fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Self {
        self.0.note(span, message);
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.0.help(help);
        self
    }

    pub fn for_clang(&mut self, is_for_clang: bool) -> &mut Self {
        self.0.is_for_clang = is_for_clang;
        self
    }

    pub fn reported(&self) -> Reported {
        Reported(())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Fault<'_> {
        Fault(self.push(Diagnostic::new(Severity::Error, span, message.into())))
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.push(Diagnostic::new(Severity::Warning, span, message.into()))
    }

    /// Refuses valid input that Ferry cannot compile. `what` is a noun phrase in the singular.
    pub fn unsupported(&mut self, span: Span, what: impl std::fmt::Display) -> Fault<'_> {
        self.error(span, format!("{what} is not supported yet"))
    }

    /// Gives up in a state that only an earlier error should lead to. If there is none, Ferry is at
    /// fault, and says so.
    #[track_caller]
    pub fn aftermath(&mut self, span: Span) -> Reported {
        if let Err(earlier) = self.check() {
            return earlier;
        }
        self.error(span, "Ferry cannot compile this, through a fault of its own")
            .note(Span::NONE, format!("it gave up at {}", Location::caller()))
            .reported()
    }

    /// Fails if there is an error.
    pub fn check(&self) -> Result<(), Reported> {
        if self.has_errors() { Err(Reported(())) } else { Ok(()) }
    }

    pub fn push(&mut self, diagnostic: Diagnostic) -> &mut Diagnostic {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.list.push_mut(diagnostic)
    }

    /// Adds those of `other` that are new: each target finds the same faults in shared code.
    pub fn merge(&mut self, other: Diagnostics) {
        let mut known = HashSet::<_>::from_iter(self.list.iter().cloned());
        for diagnostic in other.list {
            if known.insert(diagnostic.clone()) {
                self.push(diagnostic);
            }
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.list.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn giving_up_leaves_one_error() {
        let mut diagnostics = Diagnostics::default();
        diagnostics.warning(Span::NONE, "no error");
        assert!(diagnostics.check().is_ok());
        diagnostics.aftermath(Span::NONE);
        diagnostics.aftermath(Span::NONE);
        assert_eq!(diagnostics.error_count(), 1);
    }
}
