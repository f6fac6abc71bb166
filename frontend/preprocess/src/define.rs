//! Reads a `#define` into a macro.

use std::rc::Rc;

use source::Span;

use crate::macros::{Macro, Parameters, Piece, PieceKind, depth_change};
use crate::preprocessor::{Preprocessor, Result};
use crate::{Punct, Token};

/// What is wrong with a definition, and where.
type Fault = (Span, &'static str);

impl Preprocessor<'_> {
    /// `rest` is the line after the macro's name.
    pub(crate) fn define(&mut self, name: Token, rest: &[Token]) -> Result<()> {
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
