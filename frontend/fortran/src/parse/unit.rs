//! Program units and subprograms.

use std::rc::Rc;

use super::Parser;
use super::declaration::TYPE_WORDS;
use crate::Result;
use crate::ast::*;
use crate::lines::LineKind;

const PREFIXES: [(&str, Attributes); 6] = [
    ("pure", Attributes::PURE),
    ("impure", Attributes::IMPURE),
    ("elemental", Attributes::ELEMENTAL),
    ("recursive", Attributes::RECURSIVE),
    ("non_recursive", Attributes::empty()),
    ("module", Attributes::MODULE),
];

fn unit(kind: UnitKind, name: Ident) -> Unit {
    let (facts, arguments, body, contained, summary, purely_named) = Default::default();
    Unit { kind, name, facts, arguments, result: None, body, contained, summary, purely_named }
}

impl Parser<'_> {
    pub fn file(mut self) -> Vec<Rc<Unit>> {
        let mut units = Vec::new();
        while !self.is_done() {
            units.extend(self.program_unit().map(Rc::new));
        }
        units
    }

    fn program_unit(&mut self) -> Result<Unit> {
        let unnamed = Ident { name: "main".into(), span: self.line.whole_span() };
        let word = ["program", "module", "submodule", "block data"]
            .into_iter()
            .find(|word| self.begins(word));
        let (kind, word) = match word {
            Some(word @ "program") => (UnitKind::Program, word),
            Some(word @ "module") => (UnitKind::Module, word),
            Some(word @ "submodule") => (UnitKind::Submodule, word),
            Some(word) => (UnitKind::BlockData, word),
            None if self.starts_subprogram() => return self.subprogram(),
            None => return self.unit_body(unit(UnitKind::Program, unnamed), "program"),
        };
        self.is_recording = matches!(kind, UnitKind::Module | UnitKind::Submodule);
        let head = self.rest_of_line(|this| {
            let mut arguments = Vec::new();
            while kind == UnitKind::Submodule
                && this.eat(if arguments.is_empty() { "(" } else { ":" })
            {
                arguments.push(this.name()?);
            }
            if kind == UnitKind::Submodule {
                this.expect(")")?;
            }
            let name = if kind == UnitKind::BlockData {
                this.optional_name().unwrap_or(unnamed.clone())
            } else {
                this.name()?
            };
            Ok(Unit { arguments, ..unit(kind, name) })
        });
        let parsed = self.unit_body(head.unwrap_or(unit(kind, unnamed)), word);
        self.is_recording = false;
        let summary = self.take_summary();
        Ok(Unit { summary, ..parsed? })
    }

    fn starts_subprogram(&mut self) -> bool {
        self.line.kind == LineKind::Statement
            && !self.is_assignment()
            && self.ahead(|this| {
                loop {
                    if let Some(word) = this.one_of(&TYPE_WORDS) {
                        this.at -= usize::from(word.ends_with('('));
                        this.eat("*");
                        let _ = this.skip_parentheses() || this.optional_label().is_some();
                    } else if !PREFIXES.iter().any(|(word, _)| this.keyword(word)) {
                        return this.keyword("subroutine")
                            || this.keyword("function")
                                && this.optional_name().is_some()
                                && this.is_at("(");
                    }
                }
            })
    }

    pub(super) fn subprogram(&mut self) -> Result<Unit> {
        let unnamed = Ident { name: "".into(), span: self.line.whole_span() };
        if self.keyword("module procedure") {
            let name = self.rest_of_line(Self::name).unwrap_or(unnamed);
            return self.unit_body(unit(UnitKind::Separate, name), "procedure");
        }
        if !self.starts_subprogram() {
            return self.rest_of_line(|this| Err(this.expected("a function or a subroutine")));
        }
        let mut head = unit(UnitKind::Subroutine, unnamed);
        // A fault has been reported, and the body is still checked.
        let _ = self.rest_of_line(|this| this.subprogram_head(&mut head));
        let word = if head.kind == UnitKind::Function { "function" } else { "subroutine" };
        self.unit_body(head, word)
    }

    fn subprogram_head(&mut self, head: &mut Unit) -> Result<()> {
        while !self.keyword("subroutine") {
            if self.keyword("function") {
                head.kind = UnitKind::Function;
                break;
            }
            match PREFIXES.iter().find(|(word, _)| self.keyword(word)) {
                Some((_, flag)) => head.facts.attributes |= *flag,
                None => head.facts.ty = Some(self.type_spec()?),
            }
        }
        self.name_and_arguments(head)
    }

    /// What follows `entry`.
    pub(super) fn entry(&mut self) -> Result<Unit> {
        let (kind, prefixes) = self.heading;
        let mut head = unit(kind, Ident { name: "".into(), span: self.line.whole_span() });
        if !matches!(kind, UnitKind::Function | UnitKind::Subroutine) {
            return Err(
                self.error(head.name.span, "only a function or a subroutine can have an entry")
            );
        }
        head.facts.attributes = prefixes - Attributes::BIND;
        self.name_and_arguments(&mut head).map(|()| head)
    }

    fn name_and_arguments(&mut self, head: &mut Unit) -> Result<()> {
        head.name = self.name()?;
        if self.is_at("(") {
            let span = head.name.span;
            head.arguments = self.list(|this| {
                if this.eat("*") { Ok(Ident { name: "*".into(), span }) } else { this.name() }
            })?;
            if head.kind == UnitKind::Function && head.arguments.iter().any(|it| &*it.name == "*") {
                return Err(self.error(span, "only a subroutine can have alternate returns"));
            }
        }
        loop {
            match self.one_of(&["result", "bind"]) {
                Some("result") => head.result = Some(self.parenthesized(Self::name)?),
                Some(_) => self.binding(&mut head.facts)?,
                None => return Ok(()),
            }
        }
    }

    fn unit_body(&mut self, mut unit: Unit, word: &str) -> Result<Unit> {
        let end = format!("end {word}");
        let is_end = |this: &mut Self| {
            this.is_done()
                || this.line.kind == LineKind::Statement && this.text == b"end"
                || this.ahead(|this| this.begins(&end))
        };
        let outer = std::mem::replace(&mut self.heading, (unit.kind, unit.facts.attributes));
        let may_be_pure = unit.kind == UnitKind::Separate
            || unit.facts.attributes.intersects(Attributes::PURE | Attributes::ELEMENTAL);
        let outer_names = std::mem::replace(&mut self.named, may_be_pure.then(Default::default));
        loop {
            self.body(&mut unit.body);
            if is_end(self) || self.text == b"contains" {
                break;
            }
            // Whatever this ends is not open.
            let _ = self.rest_of_line(|this| Err::<(), _>(this.expected(&format!("`{end}`"))));
        }
        self.heading = outer;
        unit.purely_named = std::mem::replace(&mut self.named, outer_names).unwrap_or_default();
        unit.body.statements.extend(self.end_label());
        let end_of_body = self.summary.len();
        if self.keyword("contains") {
            self.next_line();
            let is_module = matches!(unit.kind, UnitKind::Module | UnitKind::Submodule);
            while !is_end(self) {
                let subprogram = |this: &mut Self| this.nested(Self::subprogram);
                let first = self.summary.len();
                let parsed = if is_module { subprogram(self) } else { self.unrecorded(subprogram) };
                if let Ok(procedure) = parsed {
                    self.drop_locals(first, &procedure);
                    unit.purely_named.extend(procedure.purely_named.iter().cloned());
                    unit.contained.push(Rc::new(procedure));
                }
            }
        }
        if may_be_pure && !unit.body.statements.is_empty() {
            self.record_outer_names(end_of_body, &unit);
        }
        if self.is_done() {
            return Err(self.error(unit.name.span, format!("this has no `{end}`")));
        }
        let _ = self.keyword(&end) || self.keyword("end");
        if let Some(name) = self
            .rest_of_line(|this| Ok(this.optional_name()))?
            .filter(|name| name.name != unit.name.name)
        {
            return Err(self.error(name.span, format!("expected the name `{}`", unit.name.name)));
        }
        Ok(unit)
    }
}
