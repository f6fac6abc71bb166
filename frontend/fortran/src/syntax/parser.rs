//! The parser's position, and the steps from which every production is made.

use std::ops::Range;
use std::rc::Rc;

use directives::{Reported, Result};
use hir::visit::with_stack;
use source::{Diagnostics, Span};

use super::ast::*;
use super::line::is_word_byte;
use super::line::{Line, LineKind};
use crate::options::{Options, Revision};

/// The greatest height of the syntax tree, in operators, parentheses and constructs.
const MOST_LEVELS: usize = 10_000;

const MOST_ERRORS: usize = 100;
/// The parts of a scoping unit, in the order that they must come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Uses,
    Imports,
    Implicit,
    Declarations,
    Statements,
}

pub struct Parser<'a> {
    pub lines: &'a [Rc<Line>],
    /// The lines that are done.
    pub done: usize,
    /// The text of the current line, and the position in it.
    pub text: &'a [u8],
    pub at: usize,
    pub line: &'a Line,
    pub options: &'a Options,
    pub diagnostics: &'a mut Diagnostics,
    level: usize,
    /// The labels that end the open `do` loops.
    pub loop_ends: Vec<Option<u32>>,
    /// The label of the line before this one.
    pub last_label: Option<u32>,
    /// Carries the label of a construct's last statement.
    pub label_after: Option<Stmt>,
    /// The kind and the prefixes of the unit that is being parsed.
    pub heading: (UnitKind, Attributes),
    pub reached: Part,
    /// What the current statement has assigned, which a jump before it must know.
    pub assigned: Vec<Declaration>,
}

impl<'a> Parser<'a> {
    /// `first` is the first of `lines`, or stands alone.
    pub fn new(
        first: &'a Line,
        lines: &'a [Rc<Line>],
        options: &'a Options,
        diagnostics: &'a mut Diagnostics,
    ) -> Parser<'a> {
        Parser {
            lines,
            done: 0,
            text: &first.text,
            at: 0,
            line: first,
            options,
            diagnostics,
            level: 0,
            loop_ends: Vec::new(),
            last_label: None,
            label_after: None,
            heading: (UnitKind::Program, Attributes::empty()),
            reached: Part::Uses,
            assigned: Vec::new(),
        }
    }

    /// Reports what the current statement uses, if `-std` names an older revision than has it.
    pub fn needs(&mut self, revision: Revision, what: &str) {
        if let Some(fault) = self.options.lacks(revision, what) {
            self.error(self.line.whole_span(), fault);
        }
    }

    /// A fault in the current statement.
    pub fn fault(&mut self, message: impl Into<String>) -> Reported {
        self.error(self.line.whole_span(), message)
    }

    /// Parses all of a part of the first line.
    pub fn part<T>(
        mut self,
        range: Range<usize>,
        production: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        (self.text, self.at) = (&self.text[..range.end], range.start);
        let parsed = production(&mut self)?;
        self.expect_end().map(|()| parsed)
    }

    pub fn is_done(&self) -> bool {
        self.done >= self.lines.len()
    }

    pub fn next_line(&mut self) {
        self.last_label = self.line.label;
        self.done = if self.diagnostics.error_count() < MOST_ERRORS {
            self.done + 1
        } else {
            self.lines.len()
        };
        (self.text, self.at) = (&[], 0);
        if let Some(line) = self.lines.get(self.done) {
            (self.line, self.text) = (line, &line.text);
        }
    }

    /// Parses the rest of the line, and moves to the next whether that succeeds or not.
    pub fn rest_of_line<T>(
        &mut self,
        production: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let parsed = production(self).and_then(|parsed| self.expect_end().map(|()| parsed));
        self.next_line();
        parsed
    }

    /// What is left of the line, after any blank.
    pub fn rest(&mut self) -> &'a [u8] {
        self.at += usize::from(self.text.get(self.at) == Some(&b' '));
        &self.text[self.at.min(self.text.len())..]
    }

    pub fn is_at(&mut self, symbol: &str) -> bool {
        self.rest().starts_with(symbol.as_bytes())
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let is_there = self.is_at(symbol);
        self.at += if is_there { symbol.len() } else { 0 };
        is_there
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn expect_end(&mut self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// Takes words and symbols, between which blanks are optional, if all of them stand here.
    pub fn keyword(&mut self, words: &str) -> bool {
        let start = self.at;
        let needs_break = !self.line.is_packed && words.bytes().last().is_some_and(is_word_byte);
        let is_there = words.split(' ').all(|word| self.eat(word))
            && !(needs_break && self.text.get(self.at).is_some_and(|&byte| is_word_byte(byte)));
        if !is_there {
            self.at = start;
        }
        is_there
    }

    pub fn one_of(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.keyword(choice))
    }

    /// Runs a test, and comes back.
    pub fn ahead<T>(&mut self, test: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.at;
        let result = test(self);
        self.at = start;
        result
    }

    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.iter().take_while(|&&byte| test(byte)).count()];
        self.at += taken.len();
        str::from_utf8(taken).unwrap_or_default()
    }

    pub fn optional_name(&mut self) -> Option<Ident> {
        let start = self.start();
        self.rest().first().filter(|first| first.is_ascii_alphabetic())?;
        Some(Ident { name: self.take_while(is_word_byte).into(), span: self.since(start) })
    }

    pub fn name(&mut self) -> Result<Ident> {
        self.optional_name().ok_or_else(|| self.expected("a name"))
    }

    /// Takes a name and `symbol`, if both stand here and the symbol does not go on.
    pub fn name_before(&mut self, symbol: &str) -> Option<Ident> {
        let start = self.at;
        let name = self.optional_name().filter(|_| {
            let longer: &[u8] = if symbol == ":" { b":" } else { b"=>" };
            self.eat(symbol) && !self.text.get(self.at).is_some_and(|next| longer.contains(next))
        });
        self.at = if name.is_some() { self.at } else { start };
        name
    }

    pub fn optional_label(&mut self) -> Option<u32> {
        self.rest();
        self.take_while(|byte| byte.is_ascii_digit()).parse().ok()
    }

    pub fn label(&mut self) -> Result<u32> {
        self.optional_label().ok_or_else(|| self.expected("a label"))
    }

    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = inside(self)?;
        self.expect(")").map(|()| parsed)
    }

    /// Items in parentheses, perhaps none.
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(
            |this| if this.is_at(")") { Ok(Vec::new()) } else { this.separated(item) },
        )
    }

    /// Moves to the first of `stops` that is in no string and no brackets, or to an unmatched
    /// closing bracket, or to the end.
    pub fn skip_to(&mut self, stops: &[&str]) {
        let mut depth = 0;
        while let rest @ [first, ..] = self.rest() {
            match first {
                _ if depth == 0 && stops.iter().any(|stop| rest.starts_with(stop.as_bytes())) => {
                    return;
                }
                b'(' | b'[' => depth += 1,
                b')' | b']' if depth == 0 => return,
                b')' | b']' => depth -= 1,
                b'"' | b'\'' => self.at = self.line.end_of_string(self.at).min(self.text.len()) - 1,
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Whether `symbol` comes, outside brackets, before any of `others`.
    pub fn leads_to(&mut self, symbol: &str, others: &[&str]) -> bool {
        self.ahead(|this| {
            this.skip_to(&[&[symbol], others].concat());
            this.is_at(symbol)
        })
    }

    pub fn skip_parentheses(&mut self) -> bool {
        self.eat("(") && {
            self.skip_to(&[]);
            self.eat(")")
        }
    }

    /// Whether the rest is a designator, then `=` or `=>`, then no comma outside brackets.
    pub fn is_assignment(&mut self) -> bool {
        self.ahead(|this| {
            let mut has_name = this.optional_name().is_some();
            while has_name && (this.is_at("(") || this.is_at("%")) {
                has_name =
                    this.skip_parentheses() || this.eat("%") && this.optional_name().is_some();
            }
            has_name && this.eat("=") && !this.leads_to(",", &[])
        })
    }

    /// Takes a statement's first words, unless it is an assignment or a directive.
    pub fn begins(&mut self, words: &str) -> bool {
        self.line.kind == LineKind::Statement
            && self.ahead(|this| this.keyword(words))
            && !self.is_assignment()
            && self.keyword(words)
    }

    pub fn start(&mut self) -> usize {
        self.rest();
        self.at
    }

    pub fn since(&self, start: usize) -> Span {
        self.line.span(start..self.text[..self.at].trim_ascii_end().len())
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        let is_silenced = self.diagnostics.error_count() >= MOST_ERRORS || self.level > MOST_LEVELS;
        match self.diagnostics.check() {
            Err(earlier) if is_silenced => earlier,
            _ => self.diagnostics.error(span, message).reported(),
        }
    }

    pub fn unsupported(&mut self, what: &str) -> Reported {
        self.diagnostics.unsupported(self.line.whole_span(), what).reported()
    }

    pub fn expected(&mut self, what: &str) -> Reported {
        let start = self.start();
        let character =
            self.rest().utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let length = self
            .ahead(|this| this.take_while(is_word_byte).len())
            .max(character.map_or(1, char::len_utf8));
        let found = match self.text.get(start..start + length) {
            Some(b"[") => return self.unsupported("a coarray"),
            Some(text) => format!("`{}`", String::from_utf8_lossy(text)),
            None if self.is_done() && !self.lines.is_empty() => "the end of the file".to_owned(),
            None => "nothing".to_owned(),
        };
        self.error(self.line.span(start..start + length), format!("expected {what}, found {found}"))
    }

    /// Counts one more level until the enclosing `nested` returns.
    pub fn deepen(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        if self.level >= MOST_LEVELS {
            let message = format!("this is nested more than {MOST_LEVELS} levels deep");
            outcome = Err(self.error(self.line.whole_span(), message));
            self.done = self.lines.len();
        }
        self.level += 1;
        outcome
    }

    /// Once the limit is passed, the level stays there and silences all else.
    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.level;
        let parsed = self.deepen().and_then(|()| with_stack(|| inside(self)));
        self.level = if self.level > MOST_LEVELS { self.level } else { outer };
        parsed
    }
}
