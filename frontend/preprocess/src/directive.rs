//! The lines that begin with `#`, and the groups that conditionals skip.

use source::Span;

use crate::input::{Conditional, Guard};
use crate::preprocessor::{Preprocessor, Result};
use crate::quoting::unquote;
use crate::{Punct, Token, TokenKind};

impl Preprocessor<'_> {
    fn lex(&mut self) -> Result<Token> {
        let file = self.files.last_mut().expect("a file is open while tokens are read");
        let token = file.lexer.next(&mut self.names);
        self.spend(1, token.span)?;
        Ok(token)
    }

    /// The innermost file's next token; `None` if a directive came instead.
    pub(crate) fn next_in_file(&mut self) -> Result<Option<Token>> {
        let token = self.lex()?;
        if token.starts_line && token.is_punct(Punct::Hash) {
            return self.directive(token).map(|()| None);
        }
        if token.kind != TokenKind::End {
            self.file().note_content();
        }
        Ok(Some(token))
    }

    fn directive_name(&mut self) -> Result<Token> {
        self.file().lexer.is_in_directive = true;
        self.lex()
    }

    /// Reads the rest of a directive, and ends it.
    pub(crate) fn rest_of_line(&mut self) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            match self.lex()? {
                Token { kind: TokenKind::End, .. } => break,
                token => tokens.push(token),
            }
        }
        self.file().lexer.is_in_directive = false;
        Ok(tokens)
    }

    fn directive(&mut self, hash: Token) -> Result<()> {
        let name = self.directive_name()?;
        let span = Span { end: name.span.end, ..hash.span };
        let word = self.names.text(name.name).to_owned();
        if !word.starts_with("if") {
            self.file().note_content();
        }
        if let "include" | "include_next" | "import" = &*word {
            return self.include(span, &word);
        }
        let mut line = self.rest_of_line()?;
        match &*word {
            "" => {}
            "define" | "undef" => match self.macro_name(&line, span)? {
                Some(name) if word == "define" => self.define(name, &line[1..])?,
                Some(name) => self.macros.slot(name.name).definition = None,
                None => {}
            },
            "if" | "ifdef" | "ifndef" => self.open_conditional(&word, line, span)?,
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if self.file().conditionals.is_empty() {
                    self.error(span, format!("`#{word}` has no `#if`"))?;
                } else if !self.next_group(&word, line, span)? {
                    self.skip_groups()?;
                }
            }
            "pragma" => self.pragma(line, span)?,
            "error" | "warning" => {
                let text = String::from_utf8_lossy(&self.spell(&line)).into_owned();
                let message = format!("#{word} {text}").trim_end().to_owned();
                match &*word {
                    "error" => self.error(span, message)?,
                    _ => drop(self.diagnostics.warning(span, message).name("cpp")),
                }
            }
            "line" => {
                let line = self.expand_isolated(line, span)?;
                self.renumber(&line, span, false)?;
            }
            _ if name.kind == TokenKind::Number => {
                line.insert(0, name);
                self.renumber(&line, span, true)?;
            }
            "ident" | "sccs" => {}
            "embed" => _ = self.diagnostics.unsupported(span, "`#embed`").for_clang(true),
            _ => self.error(span, format!("`#{word}` is not a directive"))?,
        }
        Ok(())
    }

    fn macro_name(&mut self, line: &[Token], directive: Span) -> Result<Option<Token>> {
        let first = line.first();
        let name = first.filter(|name| name.is_word() && !self.is_word(name, "defined"));
        if name.is_none() {
            self.error(
                first.map_or(directive, |token| token.span),
                "expected the name of a macro",
            )?;
        }
        Ok(name.copied())
    }

    /// Whether the condition of an `#if`, an `#elifdef` or one of their kin holds.
    fn holds(&mut self, word: &str, line: Vec<Token>, span: Span) -> Result<bool> {
        if !word.ends_with("def") {
            return self.evaluate(line, span);
        }
        let name = self.macro_name(&line, span)?;
        Ok(name.is_some_and(|name| self.macros.get(name.name).is_some() != word.ends_with("ndef")))
    }

    fn open_conditional(&mut self, word: &str, line: Vec<Token>, span: Span) -> Result<()> {
        let file = self.file();
        match (file.guard, word, &line[..]) {
            (Guard::Unknown, "ifndef", [name]) => file.guard = Guard::Open(name.name),
            _ => file.note_content(),
        }
        let has_taken_group = self.holds(word, line, span)?;
        self.file().conditionals.push(Conditional { span, has_taken_group, has_else: false });
        if has_taken_group { Ok(()) } else { self.skip_groups() }
    }

    /// Acts on a directive that ends a group, and tells whether the lines after it are read.
    fn next_group(&mut self, word: &str, line: Vec<Token>, span: Span) -> Result<bool> {
        let file = self.file();
        let Some(mut conditional) = file.conditionals.pop() else { return Ok(true) };
        if let (Guard::Open(name), true) = (file.guard, file.conditionals.is_empty()) {
            file.guard = if word == "endif" { Guard::Closed(name) } else { Guard::None };
        }
        if word == "endif" {
            return Ok(true);
        }
        if conditional.has_else {
            self.error(span, format!("`#{word}` comes after `#else`"))?;
        }
        conditional.has_else |= word == "else";
        let is_taken =
            !conditional.has_taken_group && (word == "else" || self.holds(word, line, span)?);
        conditional.has_taken_group |= is_taken;
        self.file().conditionals.push(conditional);
        Ok(is_taken)
    }

    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            self.file().lexer.skip_to_directive();
            let hash = self.lex()?;
            if hash.kind == TokenKind::End {
                return Ok(());
            }
            let name = self.directive_name()?;
            let line = self.rest_of_line()?;
            match self.names.text(name.name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                word @ ("elif" | "elifdef" | "elifndef" | "else" | "endif") if depth == 0 => {
                    let (word, span) = (word.to_owned(), Span { end: name.span.end, ..hash.span });
                    if self.next_group(&word, line, span)? {
                        return Ok(());
                    }
                }
                _ => {}
            }
        }
    }

    /// `#line`, or the marker that a preprocessor writes, whose flag 3 means a system header.
    fn renumber(&mut self, line: &[Token], span: Span, is_marker: bool) -> Result<()> {
        let number = line.first().and_then(|token| self.names.text(token.name).parse::<u32>().ok());
        let Some(number) = number else { return self.error(span, "expected a line number") };
        let name = match line.get(1) {
            Some(token) if token.kind == TokenKind::String => {
                Some(String::from_utf8_lossy(&unquote(self.names.bytes(token.name))).into())
            }
            Some(token) => return self.error(token.span, "expected a file name in quotes"),
            None => None,
        };
        let has_flag = line.iter().skip(2).any(|flag| self.is_word(flag, "3"));
        let offset = self.file().lexer.offset();
        self.sources.renumber(offset, number, name, is_marker && has_flag);
        Ok(())
    }
}
