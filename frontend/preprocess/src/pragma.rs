//! `#pragma` and `_Pragma`: acts on those that steer the preprocessor, and hands on the rest.

use source::Span;

use crate::input::FrameKind;
use crate::preprocessor::{Preprocessor, Result};
use crate::quoting::unquote;
use crate::{Name, Token, TokenKind};

impl Preprocessor<'_> {
    /// `_Pragma("...")`. Its text becomes a small file, so that its tokens have spans.
    pub(crate) fn pragma_operator(&mut self, operator: Token) -> Result<()> {
        let (operand, span) = self.operand(operator)?;
        let [Token { kind: TokenKind::String, name, .. }] =
            self.expand_isolated(operand, span)?[..]
        else {
            return self.error(span, "`_Pragma` takes one string literal");
        };
        let text = unquote(self.names.bytes(name));
        let mut lexer = self.lexer_for("<_Pragma>".into(), text.into(), false, span)?;
        let expansion = Some(self.sources.add_expansion("_Pragma".into(), span));
        let tokens = std::iter::repeat_with(|| lexer.next(&mut self.names))
            .take_while(|token| token.kind != TokenKind::End)
            .map(|token| Token { span: Span { expansion, ..token.span }, ..token })
            .collect();
        self.pragma(tokens, span)
    }

    pub(crate) fn pragma(&mut self, mut tokens: Vec<Token>, span: Span) -> Result<()> {
        let word = |index: usize| tokens.get(index).map_or("", |token| self.names.text(token.name));
        let string = tokens.iter().find(|token| token.kind == TokenKind::String);
        let string = string.map(|token| unquote(self.names.bytes(token.name)));
        let message =
            || String::from_utf8_lossy(string.as_deref().unwrap_or_default()).into_owned();
        let options = self.options;
        // How many words name the pragma, if macros are replaced in the rest.
        let expands_after = match (word(0), word(1)) {
            ("once", _) => {
                self.read_file_once();
                return Ok(());
            }
            (action @ ("push_macro" | "pop_macro"), _) => {
                let is_push = action == "push_macro";
                return self.save_or_restore_macro(string, is_push, span);
            }
            ("GCC" | "clang", "system_header") => {
                if self.files.len() > 1 {
                    self.file().is_system = true;
                    let offset = self.file().lexer.offset();
                    self.sources.treat_as_system(offset);
                }
                return Ok(());
            }
            ("GCC", "error") => return self.error(span, message()),
            ("GCC", "warning") | ("message", _) if !self.is_listing => {
                self.diagnostics.warning(span, message());
                return Ok(());
            }
            ("omp", _) if options.openmp || options.openmp_simd => Some(1),
            ("acc", _) if options.openacc => Some(1),
            ("pack" | "redefine_extname" | "unroll", _) => Some(1),
            ("GCC", "unroll") | ("clang", "loop") => Some(2),
            ("weak" | "nounroll" | "ivdep" | "STDC", _) | ("GCC", "ivdep" | "visibility") => None,
            ("float_control" | "scalar_storage_order" | "ms_struct", _) => None,
            ("GCC", "optimize") | ("clang", "fp") => None,
            _ if self.is_listing => None,
            _ => return Ok(()),
        };
        let last = tokens.last().map_or(span, |last| last.span);
        if let Some(words) = expands_after {
            let operands = tokens.split_off(words);
            tokens.extend(self.expand_isolated(operands, span)?);
            if tokens.iter().any(|token| token.kind == TokenKind::Pragma) {
                return self.error(span, "a pragma cannot hold another");
            }
        }
        tokens.insert(0, Token::new(TokenKind::Pragma, Name::EMPTY, span));
        tokens.push(Token::new(
            TokenKind::PragmaEnd,
            Name::EMPTY,
            Span { start: last.end, ..last },
        ));
        for token in &mut tokens {
            token.is_painted = true;
        }
        self.push_frame(tokens, FrameKind::Pragma);
        Ok(())
    }

    fn save_or_restore_macro(
        &mut self,
        name: Option<Vec<u8>>,
        is_push: bool,
        span: Span,
    ) -> Result<()> {
        let Some(name) = name else { return self.error(span, "expected a macro's name in quotes") };
        let name = self.names.intern(name);
        let stack = self.pushed_macros.entry(name).or_default();
        if is_push {
            stack.push(self.macros.get(name).cloned());
        } else if let Some(definition) = stack.pop() {
            self.macros.slot(name).definition = definition;
        }
        Ok(())
    }
}
