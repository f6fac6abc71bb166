//! The table of macros, and `#define`, which turns a body into pieces that are quick to replace.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use source::Span;

use crate::{Name, Names, Punct, Token, TokenKind};

pub struct Macro {
    pub name: Arc<str>,
    pub span: Span,
    pub builtin: Option<Builtin>,
    /// `None` for an object-like macro.
    pub parameters: Option<Parameters>,
    /// The replacement list as it was written.
    pub body: Vec<Token>,
    pub pieces: Vec<Piece>,
}

#[derive(Default)]
pub struct Parameters {
    /// The last is `__VA_ARGS__`, or GNU C's name for it, if the macro is variadic.
    pub names: IndexSet<Name, FxBuildHasher>,
    pub is_variadic: bool,
}

pub struct Piece {
    pub kind: PieceKind,
    /// The token that begins the piece.
    pub token: Token,
    pub is_stringified: bool,
    pub pastes_left: bool,
}

pub enum PieceKind {
    Token,
    Parameter(usize),
    /// The contents of `__VA_OPT__`.
    Optional(Vec<Piece>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude { next: bool },
    HasAttribute,
    HasStandardAttribute,
    HasIntrinsic,
    HasFeature,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude { next: false }),
    ("__has_include_next", Builtin::HasInclude { next: true }),
    ("__has_attribute", Builtin::HasAttribute),
    ("__has_c_attribute", Builtin::HasStandardAttribute),
    ("__has_builtin", Builtin::HasIntrinsic),
    ("__has_feature", Builtin::HasFeature),
    ("__has_extension", Builtin::HasFeature),
];

#[derive(Clone, Default)]
pub struct Slot {
    pub definition: Option<Rc<Macro>>,
    /// The macro's replacement is being read, so its name is not replaced.
    pub is_active: bool,
}

/// Indexed by [`Name`].
#[derive(Default)]
pub struct Macros(Vec<Slot>);

impl Macros {
    pub fn with_builtins(names: &mut Names) -> Macros {
        let mut macros = Macros::default();
        for &(name, builtin) in BUILTINS {
            macros.slot(names.intern(name)).definition = Some(Rc::new(Macro {
                name: name.into(),
                span: Span::NONE,
                builtin: Some(builtin),
                parameters: None,
                body: Vec::new(),
                pieces: Vec::new(),
            }));
        }
        macros
    }

    pub fn get(&self, name: Name) -> Option<&Rc<Macro>> {
        self.0.get(name.index())?.definition.as_ref()
    }

    pub fn is_active(&self, name: Name) -> bool {
        self.0.get(name.index()).is_some_and(|slot| slot.is_active)
    }

    pub fn slot(&mut self, name: Name) -> &mut Slot {
        if self.0.len() <= name.index() {
            self.0.resize(name.index() + 1, Slot::default());
        }
        &mut self.0[name.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Macro> {
        self.0.iter().filter_map(|slot| slot.definition.as_deref())
    }
}

impl Macro {
    pub fn means_the_same(&self, other: &Macro) -> bool {
        let parameters = |definition: &Macro| {
            let parameters = definition.parameters.as_ref();
            parameters.map(|list| (Vec::from_iter(list.names.iter().copied()), list.is_variadic))
        };
        let spelling = |token: &Token| (token.name, token.follows_space);
        self.builtin == other.builtin
            && parameters(self) == parameters(other)
            && self.body.iter().map(spelling).eq(other.body.iter().map(spelling))
    }
}

/// A pragma among a macro's arguments holds its commas together, as parentheses do.
pub fn depth_change(token: &Token) -> isize {
    match token.kind {
        TokenKind::Punct(Punct::LeftParen) | TokenKind::Pragma => 1,
        TokenKind::Punct(Punct::RightParen) | TokenKind::PragmaEnd => -1,
        _ => 0,
    }
}
