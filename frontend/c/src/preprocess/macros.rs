//! The table of macros, and `#define`, which turns a body into pieces that are quick to replace.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use source::Span;

use super::{Name, Names, Preprocessor, Punct, Result, Token, TokenKind};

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
    fn means_the_same(&self, other: &Macro) -> bool {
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

/// What is wrong with a definition, and where.
type Fault = (Span, &'static str);

impl Preprocessor<'_> {
    /// `rest` is the line after the macro's name.
    pub(super) fn define(&mut self, name: Token, rest: &[Token]) -> Result<()> {
        let definition = match self.definition(name, rest) {
            Ok(definition) => Rc::new(definition),
            Err((span, message)) => return self.error(span, message),
        };
        let previous = self.macros.slot(name.name).definition.replace(definition.clone());
        if let Some(previous) = previous.filter(|previous| !previous.means_the_same(&definition)) {
            let message = format!("`{}` is defined again, differently", definition.name);
            self.diagnostics
                .warning(name.span, message)
                .note(previous.span, "it was defined before");
        }
        Ok(())
    }

    fn definition(&mut self, name: Token, rest: &[Token]) -> std::result::Result<Macro, Fault> {
        let (parameters, body) = match rest {
            [open, rest @ ..] if open.is_punct(Punct::LeftParen) && !open.follows_space => {
                let close = rest.iter().position(|token| token.is_punct(Punct::RightParen));
                let close = close.ok_or((open.span, "the macro's parameters are not closed"))?;
                (Some(self.parameters(&rest[..close], open.span)?), &rest[close + 1..])
            }
            _ => (None, rest),
        };
        let mut body = body.to_vec();
        if let Some(first) = body.first_mut() {
            first.follows_space = false;
        }
        let pieces = self.pieces(&body, parameters.as_ref(), false)?;
        let (span, name) = (name.span, self.names.text(name.name).into());
        Ok(Macro { name, span, builtin: None, parameters, body, pieces })
    }

    fn parameters(&mut self, list: &[Token], open: Span) -> std::result::Result<Parameters, Fault> {
        let mut parameters = Parameters::default();
        for tokens in list.split(|token| token.is_punct(Punct::Comma)).filter(|_| !list.is_empty())
        {
            let span = tokens.first().map_or(open, |token| token.span);
            if parameters.is_variadic {
                return Err((span, "no parameter can follow `...`"));
            }
            parameters.is_variadic =
                tokens.last().is_some_and(|last| last.is_punct(Punct::Ellipsis));
            let name = match &tokens[..tokens.len() - usize::from(parameters.is_variadic)] {
                [] if parameters.is_variadic => self.names.intern("__VA_ARGS__"),
                [name] if name.is_word() => name.name,
                _ => return Err((span, "expected the name of a macro parameter")),
            };
            if !parameters.names.insert(name) {
                return Err((span, "the macro has two parameters of this name"));
            }
        }
        Ok(parameters)
    }

    fn pieces(
        &self,
        mut body: &[Token],
        parameters: Option<&Parameters>,
        is_optional: bool,
    ) -> std::result::Result<Vec<Piece>, Fault> {
        let mut pieces = Vec::with_capacity(body.len());
        let mut paste = None;
        while let Some(&token) = body.split_off_first() {
            if token.is_punct(Punct::HashHash) {
                if pieces.is_empty() || body.is_empty() {
                    return Err((token.span, "`##` needs a token on each side"));
                }
                paste = Some(token);
                continue;
            }
            let is_stringified = token.is_punct(Punct::Hash) && parameters.is_some();
            let operand = if is_stringified { body.split_off_first() } else { None };
            let operand = operand.unwrap_or(&token);
            let kind = match parameters.and_then(|list| list.names.get_index_of(&operand.name)) {
                Some(index) => PieceKind::Parameter(index),
                None if parameters.is_some_and(|list| list.is_variadic)
                    && self.is_word(operand, "__VA_OPT__") =>
                {
                    if is_optional {
                        return Err((operand.span, "`__VA_OPT__` cannot be nested"));
                    }
                    let inside = split_off_parentheses(&mut body);
                    let inside = inside.ok_or((operand.span, "`__VA_OPT__` needs parentheses"))?;
                    PieceKind::Optional(self.pieces(inside, parameters, true)?)
                }
                None if is_stringified => {
                    return Err((token.span, "`#` must be followed by a macro parameter"));
                }
                None => PieceKind::Token,
            };
            pieces.push(Piece { kind, token, is_stringified, pastes_left: paste.take().is_some() });
        }
        Ok(pieces)
    }
}

/// Takes balanced parentheses from the front of `tokens`, and gives what is inside.
fn split_off_parentheses<'t>(tokens: &mut &'t [Token]) -> Option<&'t [Token]> {
    tokens.first().filter(|open| open.is_punct(Punct::LeftParen))?;
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += depth_change(token);
        depth == 0
    })?;
    Some(&tokens.split_off(..=close)?[1..close])
}

/// A pragma among a macro's arguments holds its commas together, as parentheses do.
pub fn depth_change(token: &Token) -> isize {
    match token.kind {
        TokenKind::Punct(Punct::LeftParen) | TokenKind::Pragma => 1,
        TokenKind::Punct(Punct::RightParen) | TokenKind::PragmaEnd => -1,
        _ => 0,
    }
}
