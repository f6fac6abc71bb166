//! Macro expansion. A replacement is pushed as a frame and read like any other input, and its
//! macro is active until a read goes past the frame's end. A name that is read while its macro is
//! active is painted, and never replaced afterwards.

use std::ops::Range;

use source::Span;

use crate::input::{Frame, FrameKind};
use crate::macros::{Builtin, Macro, Parameters, depth_change};
use crate::preprocessor::{BYTES_IN_TOKEN, Preprocessor, Result};
use crate::quoting::quote;
use crate::{Name, Punct, Token, TokenKind, Vocabulary};

/// The arguments of a call, as they were written.
#[derive(Default)]
pub struct Arguments {
    pub tokens: Vec<Token>,
    /// Has no range for the variadic parameter if the call leaves out its comma too.
    pub ranges: Vec<Range<usize>>,
}

impl Arguments {
    pub fn get(&self, index: usize) -> &[Token] {
        self.ranges.get(index).map_or(&[], |range| &self.tokens[range.clone()])
    }
}

/// What the record of one expansion weighs, in tokens.
const EXPANSION_COST: usize = 3;

impl Preprocessor<'_> {
    pub(crate) fn push_frame(&mut self, tokens: Vec<Token>, kind: FrameKind) {
        if let FrameKind::Replacement(name) = kind {
            self.macros.slot(name).is_active = true;
        }
        self.frames.push(Frame { tokens: tokens.into_iter(), kind });
    }

    fn drop_finished_frames(&mut self) {
        while let Some(frame) = self.frames.last().filter(|frame| frame.tokens.len() == 0) {
            match frame.kind {
                FrameKind::Replacement(name) => self.macros.slot(name).is_active = false,
                FrameKind::Pragma => {}
                FrameKind::Isolated(_) => return,
            }
            self.frames.pop();
        }
    }

    /// The next token, not expanded. The end of a file or of isolated tokens is given again and
    /// again.
    pub(crate) fn next_raw(&mut self) -> Result<Token> {
        loop {
            self.drop_finished_frames();
            let token = match self.frames.last_mut() {
                Some(frame) => match (frame.tokens.next(), frame.kind) {
                    (None, FrameKind::Isolated(span)) => {
                        Some(Token::new(TokenKind::End, Name::EMPTY, span))
                    }
                    (token, _) => token,
                },
                None => self.next_in_file()?,
            };
            if let Some(mut token) = token {
                self.spend(self.names.bytes(token.name).len() / BYTES_IN_TOKEN, token.span)?;
                token.is_painted |= self.macros.is_active(token.name);
                token.follows_space |= std::mem::take(&mut self.owes_space);
                return Ok(token);
            }
        }
    }

    fn is_before_parenthesis(&mut self) -> bool {
        self.drop_finished_frames();
        match self.frames.last() {
            Some(frame) => {
                frame.tokens.as_slice().first().is_some_and(|next| next.is_punct(Punct::LeftParen))
            }
            None => self.file().lexer.peek() == Some(b'('),
        }
    }

    pub(crate) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.next_raw()?;
            if token.kind != TokenKind::Identifier || token.is_painted {
                return Ok(token);
            }
            let Some(definition) = self.macros.get(token.name).cloned() else {
                if self.is_in_condition && self.is_word(&token, "defined") {
                    return self.defined(token);
                }
                return Ok(token);
            };
            match (definition.builtin, &definition.parameters) {
                // It takes effect where the argument is used, as often as it is used.
                (Some(Builtin::Pragma), _) if self.is_in_argument => return Ok(token),
                (Some(Builtin::Pragma), _) => self.pragma_operator(token)?,
                (Some(builtin), _) => return self.builtin(token, builtin),
                (None, None) => {
                    self.replace(token, token.span, &definition, Arguments::default())?
                }
                (None, Some(_)) if !self.is_before_parenthesis() => return Ok(token),
                (None, Some(parameters)) => self.call(token, &definition, parameters)?,
            }
        }
    }

    /// Expands `tokens` as if nothing followed them.
    pub(crate) fn expand_isolated(&mut self, tokens: Vec<Token>, span: Span) -> Result<Vec<Token>> {
        self.spend(tokens.len(), span)?;
        let mut expanded = Vec::with_capacity(tokens.len());
        self.push_frame(tokens, FrameKind::Isolated(span));
        self.nested(span, |this| {
            loop {
                match this.next_expanded()? {
                    Token { kind: TokenKind::End, .. } => return Ok(()),
                    token => expanded.push(token),
                }
            }
        })?;
        self.frames.pop();
        Ok(expanded)
    }

    fn call(&mut self, name: Token, definition: &Macro, parameters: &Parameters) -> Result<()> {
        let wanted = parameters.names.len();
        let most = if parameters.is_variadic { wanted } else { usize::MAX };
        self.set_in_arguments(true);
        let (mut arguments, close) = self.arguments(name, most)?;
        self.set_in_arguments(false);
        let omits_only_variadic = wanted == 1 && self.options.standard.is_gnu;
        if arguments.tokens.is_empty()
            && arguments.ranges.len() == 1
            && (wanted == 0 || parameters.is_variadic && omits_only_variadic)
        {
            arguments.ranges.clear();
        }
        let call = self.sources.join(name.span, close);
        let (given, least) = (arguments.ranges.len(), wanted - usize::from(parameters.is_variadic));
        if (least..=wanted).contains(&given) {
            return self.replace(name, call, definition, arguments);
        }
        let bound = if parameters.is_variadic { "at least " } else { "" };
        let plural = if least == 1 { "" } else { "s" };
        let message =
            format!("`{}` takes {bound}{least} argument{plural}, not {given}", definition.name);
        self.diagnostics.error(call, message).note(definition.span, "the macro is defined here");
        self.check_error_count()
    }

    fn set_in_arguments(&mut self, is_in_arguments: bool) {
        if let Some(file) = self.files.last_mut() {
            file.lexer.is_in_arguments = is_in_arguments;
        }
    }

    /// Reads from `(` to `)`, and gives the span of the latter. Commas part up to `most` arguments.
    fn arguments(&mut self, name: Token, most: usize) -> Result<(Arguments, Span)> {
        self.next_raw()?;
        let mut arguments = Arguments::default();
        let (mut start, mut depth) = (0, 0);
        loop {
            let token = self.next_raw()?;
            if token.kind == TokenKind::End {
                let message = format!("the call of `{}` is not closed", self.names.text(name.name));
                return self.fatal(name.span, message);
            }
            depth += depth_change(&token);
            let parts = token.is_punct(Punct::Comma) && arguments.ranges.len() + 1 < most;
            if depth < 0 || depth == 0 && parts {
                arguments.ranges.push(start..arguments.tokens.len());
                start = arguments.tokens.len();
            } else {
                arguments.tokens.push(token);
            }
            if depth < 0 {
                self.spend(arguments.tokens.len(), name.span)?;
                return Ok((arguments, token.span));
            }
        }
    }

    fn replace(
        &mut self,
        name: Token,
        call: Span,
        definition: &Macro,
        arguments: Arguments,
    ) -> Result<()> {
        self.spend(EXPANSION_COST, call)?;
        let tokens = self.substitute(definition, &arguments, call)?;
        self.owes_space = name.follows_space;
        self.push_frame(tokens, FrameKind::Replacement(name.name));
        Ok(())
    }

    /// The tokens between the parentheses that follow an operator such as `__has_include`.
    pub(crate) fn operand(&mut self, operator: Token) -> Result<(Vec<Token>, Span)> {
        if !self.is_before_parenthesis() {
            let message = format!("expected `(` after `{}`", self.names.text(operator.name));
            return self.fatal(operator.span, message);
        }
        let (arguments, close) = self.arguments(operator, 1)?;
        Ok((arguments.tokens, self.sources.join(operator.span, close)))
    }

    fn defined(&mut self, operator: Token) -> Result<Token> {
        let operand = match self.is_before_parenthesis() {
            true => self.operand(operator)?.0,
            false => vec![self.next_raw()?],
        };
        let is_defined = match operand[..] {
            [name] if name.is_word() => self.macros.get(name.name).is_some(),
            _ => self.error(operator.span, "`defined` needs the name of a macro").map(|_| false)?,
        };
        Ok(self.number(operator, is_defined.into()))
    }

    fn number(&mut self, at: Token, value: u32) -> Token {
        Token { kind: TokenKind::Number, name: self.names.intern(value.to_string()), ..at }
    }

    fn builtin(&mut self, token: Token, builtin: Builtin) -> Result<Token> {
        let location = self.sources.locate(token.span);
        let (file, line) = location.map_or(("", 0), |location| (location.file, location.line));
        let file = match builtin {
            Builtin::File => Some(file),
            Builtin::FileName => file.rsplit('/').next(),
            Builtin::BaseFile => Some(&*self.files[0].name),
            _ => None,
        };
        if let Some(file) = file {
            let name = self.names.intern(quote(self.options.prefixes.apply(file).as_bytes()));
            return Ok(Token { kind: TokenKind::String, name, ..token });
        }
        let value = match builtin {
            Builtin::Line => line,
            Builtin::IncludeLevel => self.files.len() as u32 - 1,
            Builtin::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            Builtin::HasInclude { next } => {
                let (operand, span) = self.operand(token)?;
                self.has_include(operand, span, next)?.into()
            }
            _ => {
                let (operand, span) = self.operand(token)?;
                let operand = self.expand_isolated(operand, span)?;
                feature_level(
                    self.vocabulary,
                    builtin,
                    &String::from_utf8_lossy(&self.spell(&operand)),
                )
            }
        };
        Ok(self.number(token, value))
    }
}

/// The answer to `__has_attribute` and its kin.
fn feature_level(vocabulary: Vocabulary, question: Builtin, operand: &str) -> u32 {
    fn bare(name: &str) -> &str {
        let name = name.trim();
        name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
    }
    match (question, operand.split_once("::")) {
        (Builtin::HasIntrinsic, _) => (vocabulary.has_builtin)(operand).into(),
        (Builtin::HasFeature, _) => {
            let features = [
                "alignas",
                "alignof",
                "atomic",
                "generic_selections",
                "static_assert",
                "thread_local",
            ];
            bare(operand).strip_prefix("c_").is_some_and(|name| features.contains(&name)).into()
        }
        (_, Some((scope, name))) => {
            (bare(scope) == "gnu" && (vocabulary.has_attribute)(bare(name))).into()
        }
        (Builtin::HasAttribute, None) => (vocabulary.has_attribute)(bare(operand)).into(),
        (_, None) => match bare(operand) {
            "deprecated" => 201904,
            "fallthrough" => 201910,
            "maybe_unused" => 202106,
            "nodiscard" => 202003,
            "noreturn" | "_Noreturn" => 202202,
            _ => 0,
        },
    }
}
