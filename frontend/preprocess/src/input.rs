//! Where tokens come from: open files, and the replacements of macros.

use std::path::PathBuf;
use std::sync::Arc;

use source::Span;

use crate::headers::Identity;
use crate::lexer::Lexer;
use crate::{Name, Token};

pub struct OpenFile {
    pub lexer: Lexer,
    pub name: Arc<str>,
    pub conditionals: Vec<Conditional>,
    pub guard: Guard,
    pub is_system: bool,
    pub path: PathBuf,
    pub identity: Option<Identity>,
    pub folder: Option<usize>,
}

/// How far a file is known to be one `#ifndef` group and nothing else.
#[derive(Clone, Copy)]
pub enum Guard {
    Unknown,
    Open(Name),
    Closed(Name),
    None,
}

impl OpenFile {
    pub fn note_content(&mut self) {
        if !matches!(self.guard, Guard::Open(_)) {
            self.guard = Guard::None;
        }
    }
}

/// An `#if` whose `#endif` is yet to come.
pub struct Conditional {
    pub span: Span,
    pub has_taken_group: bool,
    pub has_else: bool,
}

pub struct Frame {
    pub tokens: std::vec::IntoIter<Token>,
    pub kind: FrameKind,
}

#[derive(Clone, Copy)]
pub enum FrameKind {
    Replacement(Name),
    Pragma,
    /// Tokens that are expanded by themselves: reads stop at their end, which has this span.
    Isolated(Span),
}

#[derive(Clone, Copy)]
pub enum Crossing {
    Enter,
    Return,
}

/// Reading went on at `offset`, in another file, before the token with the index `before`.
pub struct Marker {
    pub before: usize,
    pub offset: u32,
    pub flag: &'static str,
}
