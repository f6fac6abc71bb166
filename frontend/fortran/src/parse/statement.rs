//! Statements that fit on one line.

use super::Parser;
use crate::Result;
use crate::ast::*;

const POSITIONING: [&str; 8] =
    ["open", "close", "inquire", "rewind", "backspace", "end file", "flush", "wait"];
const COARRAY_STATEMENTS: [&str; 8] =
    ["sync all", "sync images", "sync memory", "critical", "lock", "unlock", "event", "form team"];

fn positional(value: Expr) -> Argument {
    Argument { keyword: None, value }
}

impl Parser<'_> {
    pub fn action(&mut self) -> Result<StmtKind> {
        self.nested(Self::unnested_action)
    }

    fn unnested_action(&mut self) -> Result<StmtKind> {
        if self.is_assignment() {
            let target = self.primary()?;
            if self.eat("=>") {
                return Ok(StmtKind::Point(target, self.expression()?));
            }
            self.expect("=")?;
            return Ok(StmtKind::Assign(target, self.expression()?));
        }
        if let Some(verb) = self.one_of(&["read", "write", "print"]) {
            return self.transfer(verb);
        }
        if let Some(verb) = self.one_of(&POSITIONING) {
            let specifiers = if self.is_at("(") {
                self.arguments()?
            } else {
                vec![positional(self.expression()?)]
            };
            return Ok(StmtKind::Io(Io { verb, specifiers, items: self.items()? }));
        }
        if let Some(verb) = self.one_of(&["stop", "error stop", "pause"]) {
            let code =
                (!matches!(self.rest(), [] | [b',', ..])).then(|| self.expression()).transpose()?;
            return Ok(StmtKind::Stop(Stop {
                verb,
                code,
                quiet: self.keyword(", quiet =").then(|| self.expression()).transpose()?,
            }));
        }
        let words = [
            "call",
            "if",
            "where",
            "forall",
            "continue",
            "exit",
            "cycle",
            "go to",
            "return",
            "allocate",
            "deallocate",
            "nullify",
            "select rank",
        ];
        Ok(match self.one_of(&words) {
            Some("call") => match self.primary()? {
                Expr { kind: ExprKind::Apply(callee, arguments), .. } => {
                    StmtKind::Call(*callee, arguments)
                }
                callee => StmtKind::Call(callee, Vec::new()),
            },
            Some("if") => match (self.parenthesized(Self::expression)?, self.rest()) {
                (value, [b'0'..=b'9', ..]) => {
                    StmtKind::ArithmeticIf(value, self.separated(Self::label)?)
                }
                (condition, _) => StmtKind::If(vec![(Some(condition), self.inner_action()?)]),
            },
            Some("where") => StmtKind::Where(vec![(
                Some(self.parenthesized(Self::expression)?),
                self.inner_action()?,
            )]),
            Some("forall") => StmtKind::Forall(self.concurrent()?, self.inner_action()?),
            Some("continue") => StmtKind::Continue,
            Some("exit") => StmtKind::Exit(self.optional_name()),
            Some("cycle") => StmtKind::Cycle(self.optional_name()),
            Some("go to") if self.is_at("(") => {
                let labels = self.list(Self::label)?;
                self.eat(",");
                StmtKind::ComputedGoto(labels, self.expression()?)
            }
            Some("go to") => StmtKind::Goto(self.label()?),
            Some("return") => {
                StmtKind::Return((!self.rest().is_empty()).then(|| self.expression()).transpose()?)
            }
            Some("allocate") => self.parenthesized(|this| {
                Ok(StmtKind::Allocate(
                    this.type_prefix()?.map(Box::new),
                    this.separated(Self::argument)?,
                ))
            })?,
            Some("deallocate") => StmtKind::Deallocate(self.arguments()?),
            Some("nullify") => StmtKind::Nullify(self.arguments()?),
            Some(other) => return Err(self.unsupported(&format!("`{other}`"))),
            None if self.keyword("assign") => {
                return Err(self.unsupported("`assign`, which Fortran 95 deleted,"));
            }
            None if self.one_of(&COARRAY_STATEMENTS).is_some() => {
                return Err(self.unsupported("a statement on coarrays"));
            }
            None if self.leads_to("[", &["="]) => return Err(self.unsupported("a coarray")),
            None => return Err(self.expected("a statement")),
        })
    }

    fn inner_action(&mut self) -> Result<Vec<Stmt>> {
        let start = self.start();
        Ok(vec![Stmt { kind: self.action()?, label: None, name: None, span: self.since(start) }])
    }

    fn items(&mut self) -> Result<Vec<Expr>> {
        self.eat(",");
        if self.rest().is_empty() { Ok(Vec::new()) } else { self.separated(Self::expression) }
    }

    fn transfer(&mut self, verb: &'static str) -> Result<StmtKind> {
        let specifiers = if verb == "write" || verb == "read" && self.is_at("(") {
            self.arguments()?
        } else {
            let format = self.argument_value()?;
            vec![positional(Expr { kind: ExprKind::Star, span: format.span }), positional(format)]
        };
        Ok(StmtKind::Io(Io {
            verb: if verb == "read" { verb } else { "write" },
            specifiers,
            items: self.items()?,
        }))
    }
}
