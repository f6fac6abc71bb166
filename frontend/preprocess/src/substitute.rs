//! Builds the replacement of one macro call: arguments, `#`, `##` and `__VA_OPT__`.
//!
//! A piece that gives no token leaves a placemarker, so `##` always finds an operand on each side.

use source::{ExpansionId, Span};

use crate::expand::Arguments;
use crate::lexer::Lexer;
use crate::macros::{Macro, Piece, PieceKind};
use crate::preprocessor::{BYTES_IN_TOKEN, Preprocessor, Result};
use crate::quoting::push_escaped;
use crate::{Name, Punct, Token, TokenKind};

const PLACEMARKER: TokenKind = TokenKind::End;
/// What interning a new name weighs, in tokens.
const PASTE_COST: usize = 4;

struct Call<'c> {
    arguments: &'c Arguments,
    /// Each argument is expanded once, when it is first needed.
    expanded: Vec<Option<Vec<Token>>>,
    variadic: Option<usize>,
    expansion: ExpansionId,
    span: Span,
}

impl Preprocessor<'_> {
    pub(crate) fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &Arguments,
        span: Span,
    ) -> Result<Vec<Token>> {
        let parameters = definition.parameters.as_ref();
        let count = parameters.map_or(0, |list| list.names.len());
        let mut call = Call {
            arguments,
            expanded: vec![None; count],
            variadic: parameters.filter(|list| list.is_variadic).map(|_| count - 1),
            expansion: self.sources.add_expansion(definition.name.clone(), span),
            span,
        };
        let mut tokens = Vec::with_capacity(definition.pieces.len());
        self.append_pieces(&definition.pieces, &mut call, &mut tokens)?;
        remove_placemarkers(&mut tokens);
        Ok(tokens)
    }

    fn append_pieces(
        &mut self,
        pieces: &[Piece],
        call: &mut Call,
        tokens: &mut Vec<Token>,
    ) -> Result<()> {
        for (position, piece) in pieces.iter().enumerate() {
            let start = tokens.len();
            let span = Span { expansion: Some(call.expansion), ..piece.token.span };
            let is_as_written = piece.is_stringified
                || piece.pastes_left
                || pieces.get(position + 1).is_some_and(|next| next.pastes_left);
            match (&piece.kind, call.variadic) {
                (PieceKind::Token, _) => tokens.push(Token { span, ..piece.token }),
                (&PieceKind::Parameter(index), _) if is_as_written => {
                    tokens.extend(call.arguments.get(index));
                }
                (&PieceKind::Parameter(index), _) => tokens.extend(self.expanded(call, index)?),
                (PieceKind::Optional(inside), Some(variadic))
                    if !self.expanded(call, variadic)?.is_empty() =>
                {
                    self.append_pieces(inside, call, tokens)?;
                }
                (PieceKind::Optional(_), _) => {}
            }
            self.spend((tokens.len() - start).max(1), call.span)?;
            if piece.is_stringified {
                let name = self.stringify(tokens.split_off(start), span)?;
                tokens.push(Token::new(TokenKind::String, name, span));
            } else if tokens.len() == start {
                tokens.push(Token::new(PLACEMARKER, Name::EMPTY, span));
            }
            let is_variadic =
                matches!(piece.kind, PieceKind::Parameter(index) if Some(index) == call.variadic);
            if !piece.pastes_left {
                tokens[start].follows_space = piece.token.follows_space;
            } else if is_variadic && tokens[start - 1].is_punct(Punct::Comma) {
                // GNU C's `, ## __VA_ARGS__` pastes nothing, and drops the comma of an absent list.
                if call.arguments.ranges.len() < call.expanded.len() {
                    tokens.remove(start - 1);
                }
            } else if let Some(pasted) = self.paste(tokens[start - 1], tokens[start], span)? {
                tokens.splice(start - 1..=start, [pasted]);
            }
        }
        Ok(())
    }

    fn expanded<'c>(&mut self, call: &'c mut Call, index: usize) -> Result<&'c [Token]> {
        let written = call.arguments.get(index);
        if call.expanded[index].is_none()
            && written.iter().any(|token| self.macros.get(token.name).is_some())
        {
            let was_in_argument = std::mem::replace(&mut self.is_in_argument, true);
            call.expanded[index] = Some(self.expand_isolated(written.to_vec(), call.span)?);
            self.is_in_argument = was_in_argument;
        }
        Ok(call.expanded[index].as_deref().unwrap_or(written))
    }

    fn stringify(&mut self, mut tokens: Vec<Token>, span: Span) -> Result<Name> {
        remove_placemarkers(&mut tokens);
        let mut text = vec![b'"'];
        for token in tokens {
            self.spend(self.names.bytes(token.name).len() / BYTES_IN_TOKEN, span)?;
            if token.follows_space && text.len() > 1 {
                text.push(b' ');
            }
            match self.names.bytes(token.name) {
                b"\\" => text.push(b'\\'),
                spelling => push_escaped(&mut text, spelling),
            }
        }
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            self.error(span, "`#` makes a string that ends in a lone backslash")?;
            text.pop();
        }
        text.push(b'"');
        Ok(self.names.intern(text))
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Option<Token>> {
        let follows_space = left.follows_space;
        match (left.kind, right.kind) {
            (PLACEMARKER, _) => return Ok(Some(Token { follows_space, ..right })),
            (_, PLACEMARKER) => return Ok(Some(left)),
            _ => {}
        }
        let text = [self.names.bytes(left.name), self.names.bytes(right.name)].concat();
        self.spend(PASTE_COST + text.len() / BYTES_IN_TOKEN, span)?;
        let is_pragma =
            |token: Token| matches!(token.kind, TokenKind::Pragma | TokenKind::PragmaEnd);
        let pasted = Lexer::single(&text, self.options, &mut self.names)
            .filter(|_| !is_pragma(left) && !is_pragma(right));
        if pasted.is_none() {
            let text = String::from_utf8_lossy(&text);
            self.error(span, format!("`##` makes `{text}`, which is not one token"))?;
        }
        Ok(pasted.map(|token| Token { follows_space, ..Token::new(token.kind, token.name, span) }))
    }
}

fn remove_placemarkers(tokens: &mut Vec<Token>) {
    let mut owes_space = false;
    tokens.retain_mut(|token| {
        token.follows_space |= owes_space;
        owes_space = token.kind == PLACEMARKER && token.follows_space;
        token.kind != PLACEMARKER
    });
}
