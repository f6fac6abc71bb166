//! Lists of statements, and the constructs that hold them.

use super::Parser;
use crate::Result;
use crate::ast::*;
use crate::lines::LineKind;

/// Beyond the labels that a program can spell, which have five digits.
const FIRST_ENTRY_LABEL: u32 = 100_000;

type Arms<T> = Vec<(T, Vec<Stmt>)>;

/// A construct that is being parsed. Declarations inside it, such as formats, go to its scope.
struct Open<'d> {
    name: Option<Name>,
    declarations: &'d mut Vec<Declaration>,
}

impl Parser<'_> {
    pub(super) fn body(&mut self, body: &mut Body) {
        let outer = std::mem::take(&mut self.loop_ends);
        body.statements.extend(self.statements(&mut body.declarations));
        self.loop_ends = outer;
    }

    fn is_at_block_end(&mut self) -> bool {
        let starts = [
            "else",
            "case",
            "contains",
            "typeis",
            "type is",
            "class is",
            "class default",
            "classis",
            "classdefault",
        ];
        let is_word = |this: &mut Self| {
            this.is_at("end") && !this.keyword("end file")
                || starts.iter().any(|start| this.is_at(start))
        };
        self.is_done()
            || self.line.kind == LineKind::Statement
                && self.ahead(is_word)
                && !self.is_assignment()
                && self.ahead(|this| this.name_before(":")).is_none()
    }

    /// Statements, up to one that ends a block, or through the one that ends the innermost loop.
    fn statements(&mut self, declarations: &mut Vec<Declaration>) -> Vec<Stmt> {
        let mut stmts = Vec::new();
        while !self.is_at_block_end() {
            if self.begins("entry") {
                let (label, span) = (FIRST_ENTRY_LABEL + self.done as u32, self.line.whole_span());
                if let Ok(head) = self.rest_of_line(Self::entry) {
                    declarations.push(Declaration::Entry(head.into(), label));
                    stmts.push(Stmt {
                        kind: StmtKind::Continue,
                        label: Some(label),
                        name: None,
                        span,
                    });
                }
            } else if self.declaration(declarations).is_none() {
                let (label, span) = (self.line.label, self.line.whole_span());
                let name = (self.line.kind == LineKind::Statement)
                    .then(|| self.name_before(":"))
                    .flatten()
                    .map(|name| name.name);
                let mut open = Open { name, declarations };
                let kind = self.unrecorded(|this| this.nested(|this| this.executable(&mut open)));
                stmts.extend(kind.map(|kind| Stmt { kind, label, name: open.name, span }));
                stmts.extend(self.label_after.take());
            }
            if self.last_label.is_some() && self.loop_ends.last() == Some(&self.last_label) {
                break;
            }
        }
        stmts
    }

    /// The label of a statement that ends a block, as a statement.
    pub(super) fn end_label(&self) -> Option<Stmt> {
        let label = self.line.label.filter(|_| !self.is_done());
        label.map(|_| Stmt {
            kind: StmtKind::Continue,
            label,
            name: None,
            span: self.line.whole_span(),
        })
    }

    /// Takes the statement that ends a construct.
    fn end(&mut self, word: &str, open: &Open) -> Result<()> {
        if !self.keyword(&format!("end {word}")) {
            return Err(self.expected(&format!("`end {word}`")));
        }
        self.label_after = self.end_label().filter(|_| word != "do");
        match self.rest_of_line(|this| Ok(this.optional_name()))? {
            Some(name) if Some(&name.name) != open.name.as_ref() => {
                Err(self.error(name.span, "the construct does not have this name"))
            }
            _ => Ok(()),
        }
    }

    /// A construct's header, its one block and its end.
    fn block<T>(
        &mut self,
        word: &str,
        open: &mut Open,
        header: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<Stmt>)> {
        let (header, stmts) = (self.rest_of_line(header), self.statements(open.declarations));
        self.end(word, open)?;
        Ok((header?, stmts))
    }

    /// Blocks with a header each, until the construct's end.
    fn arms<T>(
        &mut self,
        word: &str,
        open: &mut Open,
        mut header: impl FnMut(&mut Self) -> Option<Result<T>>,
    ) -> Result<Arms<T>> {
        let mut arms = Vec::new();
        while let Some(parsed) = header(self) {
            let parsed = self.rest_of_line(|this| parsed.inspect(|_| _ = this.optional_name()));
            let stmts = self.statements(open.declarations);
            arms.push(parsed.map(|parsed| (parsed, stmts)));
        }
        self.end(word, open)?;
        arms.into_iter().collect()
    }

    /// Whether `word` and parentheses are followed by `last` alone.
    fn opens(&mut self, word: &str, last: &str) -> bool {
        self.ahead(|this| {
            this.keyword(word) && this.skip_parentheses() && this.rest() == last.as_bytes()
        })
    }

    fn executable(&mut self, open: &mut Open) -> Result<StmtKind> {
        if self.line.kind != LineKind::Statement {
            let line = self.lines[self.done].clone();
            self.next_line();
            return Ok(StmtKind::Directive(line));
        }
        let condition = |this: &mut Self| this.parenthesized(Self::expression).map(Some);
        if self.opens("if", "then") {
            let mut words = ["if"].into_iter().chain(std::iter::repeat("else if"));
            let header = |this: &mut Self| match this.keyword(words.next()?) {
                true => Some(
                    condition(this).and_then(|condition| this.expect("then").map(|()| condition)),
                ),
                false => this.keyword("else").then_some(Ok(None)),
            };
            self.arms("if", open, header).map(StmtKind::If)
        } else if self.opens("where", "") {
            let mut words = ["where"].into_iter().chain(std::iter::repeat("else where"));
            let header = |this: &mut Self| {
                this.keyword(words.next()?)
                    .then(|| if this.is_at("(") { condition(this) } else { Ok(None) })
            };
            self.arms("where", open, header).map(StmtKind::Where)
        } else if self.opens("forall", "") && self.keyword("forall") {
            self.block("forall", open, Self::concurrent)
                .map(|(header, stmts)| StmtKind::Forall(header, stmts))
        } else if self.begins("do") {
            self.do_construct(open)
        } else if self.begins("select case") {
            let selector = self.rest_of_line(|this| this.parenthesized(Self::expression));
            let header = |this: &mut Self| {
                if this.keyword("case default") {
                    Some(Ok(Vec::new()))
                } else {
                    this.keyword("case").then(|| this.arguments())
                }
            };
            let arms = self.arms("select", open, header);
            Ok(StmtKind::Select(selector?, arms?))
        } else if self.begins("select type") {
            let selector = self.rest_of_line(|this| this.parenthesized(Self::association));
            let arms = self.arms("select", open, Self::type_guard);
            let (name, selector) = selector?;
            Ok(StmtKind::SelectType(name, selector, arms?))
        } else if self.begins("associate") {
            self.block("associate", open, |this| this.list(Self::association))
                .map(|(names, stmts)| StmtKind::Associate(names, stmts))
        } else if self.rest() == b"block" {
            self.next_line();
            let mut body = Body::default();
            self.body(&mut body);
            self.end("block", open).map(|()| StmtKind::Block(body))
        } else {
            self.rest_of_line(Self::action)
        }
    }

    fn association(&mut self) -> Result<(Ident, Expr)> {
        let name = self.name_before("=>");
        let selector = self.expression()?;
        let name = name.or_else(|| selector.as_name().and(selector.base()));
        Ok((
            name.ok_or_else(|| {
                self.error(selector.span, "this needs a name, as in `name => selector`")
            })?,
            selector,
        ))
    }

    fn type_guard(&mut self) -> Option<Result<Option<TypeSpec>>> {
        let word = self.one_of(&["type is", "class is", "class default"])?;
        let guard =
            (word != "class default").then(|| self.parenthesized(Self::bare_type)).transpose();
        Some(guard.map(|guard| match guard {
            Some(TypeSpec { base: BaseType::Derived(name), span, .. }) if word == "class is" => {
                Some(TypeSpec { base: BaseType::Class(Some(name)), kind: None, length: None, span })
            }
            other => other,
        }))
    }

    pub(super) fn concurrent(&mut self) -> Result<Box<Concurrent>> {
        self.expect("(")?;
        let mut header = Concurrent {
            ty: self.type_prefix()?,
            controls: Vec::new(),
            mask: None,
            locality: Vec::new(),
        };
        while header.mask.is_none() && (header.controls.is_empty() || self.eat(",")) {
            match self.name_before("=") {
                Some(variable) => header.controls.push(self.control(variable, ":")?),
                None if header.controls.is_empty() => {
                    return Err(self.expected("an index and its range"));
                }
                None => header.mask = Some(self.expression()?),
            }
        }
        self.expect(")").map(|()| Box::new(header))
    }

    fn locality(&mut self, header: &mut Concurrent) -> Result<()> {
        while let Some(word) =
            self.one_of(&["local_init (", "local (", "shared (", "reduce (", "default ( none )"])
        {
            let locality = match word {
                "local_init (" => Locality::LocalInit,
                "local (" => Locality::Local,
                "shared (" => Locality::Shared,
                "reduce (" => {
                    let operator =
                        self.operator().map_or_else(|| self.name().map(|name| name.name), Ok)?;
                    self.expect(":").map(|()| Locality::Reduce(operator))?
                }
                _ => continue,
            };
            header.locality.extend(
                self.separated(Self::name)?.into_iter().map(|name| (locality.clone(), name)),
            );
            self.expect(")")?;
        }
        Ok(())
    }

    fn do_construct(&mut self, open: &mut Open) -> Result<StmtKind> {
        let label = self.optional_label();
        self.eat(",");
        let header = self.rest_of_line(|this| {
            Ok(if let Some(variable) = this.name_before("=") {
                StmtKind::Do(Box::new(this.control(variable, ",")?), Vec::new())
            } else if this.keyword("concurrent") {
                let mut header = this.concurrent()?;
                this.locality(&mut header).map(|()| StmtKind::Concurrent(header, Vec::new()))?
            } else {
                StmtKind::While(
                    this.keyword("while")
                        .then(|| this.parenthesized(Self::expression))
                        .transpose()?,
                    Vec::new(),
                )
            })
        });
        self.loop_ends.push(label);
        let mut stmts = self.statements(open.declarations);
        self.loop_ends.pop();
        if label.is_none() || self.last_label != label {
            stmts.extend(self.end_label());
            self.end("do", open)?;
        }
        let mut kind = header?;
        let (StmtKind::Do(_, body) | StmtKind::Concurrent(_, body) | StmtKind::While(_, body)) =
            &mut kind
        else {
            return Err(self.diagnostics.aftermath(self.line.whole_span()));
        };
        *body = stmts;
        Ok(kind)
    }
}
