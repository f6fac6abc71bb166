//! Runs of tokens, and the ways to cut them at their top-level punctuation.

use std::ops::Range;

use source::Span;

/// A frontend's token, as far as directives care. A language that ignores case lowers it first.
#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: TokenKind,
    pub text: &'t str,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    /// A string literal, with its quotes.
    String,
    Other,
}

/// Consecutive tokens of one directive.
#[derive(Clone, Copy, Debug)]
pub struct Phrase<'t> {
    all: &'t [Token<'t>],
    start: usize,
    end: usize,
}

impl<'t> Phrase<'t> {
    pub fn new(all: &'t [Token<'t>]) -> Phrase<'t> {
        Phrase { all, start: 0, end: all.len() }
    }

    /// Its positions among the directive's tokens, by which a frontend finds its own.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn tokens(self) -> &'t [Token<'t>] {
        &self.all[self.range()]
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// An empty phrase has the span of a neighbour.
    pub fn span(self) -> Span {
        match self.tokens() {
            [] => self.all.get(self.start).or(self.all.last()).map_or(Span::NONE, |next| next.span),
            [Token { span: first, .. }, .., Token { span: last, .. }]
                if first.expansion == last.expansion && first.start < last.end =>
            {
                Span { end: last.end, ..*first }
            }
            [first, ..] => first.span,
        }
    }

    /// The first token's text; empty if there is none.
    pub fn first(self) -> &'t str {
        self.tokens().first().map_or("", |token| token.text)
    }

    /// The text of a phrase that is one word.
    pub fn word(self) -> Option<&'t str> {
        match self.tokens() {
            [Token { kind: TokenKind::Word, text, .. }] => Some(text),
            _ => None,
        }
    }

    /// The text of a phrase that is one word, or one string without its quotes.
    pub fn word_or_string(self) -> Option<&'t str> {
        match self.tokens() {
            [Token { kind: TokenKind::String, text, .. }] => Some(text.trim_matches(['"', '\''])),
            _ => self.word(),
        }
    }

    pub fn take(self, count: usize) -> Phrase<'t> {
        Phrase { end: self.end.min(self.start + count), ..self }
    }

    pub fn skip(self, count: usize) -> Phrase<'t> {
        Phrase { start: self.end.min(self.start + count), ..self }
    }

    /// The positions of the tokens that no bracket encloses, the outermost brackets included. The
    /// colon of a conditional expression is left out.
    fn top_level(self) -> impl Iterator<Item = (usize, &'t str)> {
        let (mut depth, mut questions) = (0usize, 0);
        self.tokens().iter().map(|token| token.text).enumerate().filter(move |&(_, text)| {
            match text {
                "(" | "[" | "{" => {
                    depth += 1;
                    return depth == 1;
                }
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                "?" if depth == 0 => questions += 1,
                ":" if depth == 0 && questions > 0 => {
                    questions -= 1;
                    return false;
                }
                _ => {}
            }
            depth == 0
        })
    }

    /// What stands before and after the first top-level `separator`.
    pub fn split_once(self, separator: &str) -> Option<(Phrase<'t>, Phrase<'t>)> {
        let (position, _) = self.top_level().find(|&(_, text)| text == separator)?;
        Some((self.take(position), self.skip(position + 1)))
    }

    /// The parts between top-level separators. There is always at least one.
    pub fn split(self, separator: &str) -> Vec<Phrase<'t>> {
        let (mut parts, mut rest) = (Vec::new(), self);
        while let Some((part, after)) = rest.split_once(separator) {
            parts.push(part);
            rest = after;
        }
        parts.push(rest);
        parts
    }

    /// For a phrase that begins with `open`: what those brackets hold, and what follows them.
    pub fn bracketed(self, open: &str) -> Option<(Phrase<'t>, Phrase<'t>)> {
        let (position, close) = self.top_level().nth(1).filter(|_| self.first() == open)?;
        matches!((open, close), ("(", ")") | ("[", "]") | ("{", "}"))
            .then(|| (self.take(position).skip(1), self.skip(position + 1)))
    }

    /// The argument of a phrase that is `name(argument)` and no more.
    pub fn call(self, name: &str) -> Option<Phrase<'t>> {
        let (argument, rest) = self.skip(1).bracketed("(")?;
        (self.first() == name && rest.is_empty()).then_some(argument)
    }

    /// Cuts `modifier, modifier(argument): rest` apart. The commas are optional.
    pub fn modifiers(self) -> (Vec<Phrase<'t>>, Phrase<'t>) {
        let Some((mut before, rest)) = self.split_once(":") else { return (Vec::new(), self) };
        let mut modifiers = Vec::new();
        loop {
            let length = before.skip(1).bracketed("(").map_or(1, |(inside, _)| inside.len() + 3);
            modifiers.push(before.take(length));
            before = before.skip(length);
            if before.is_empty() {
                return (modifiers, rest);
            }
            before = before.skip(usize::from(before.first() == ","));
        }
    }
}
