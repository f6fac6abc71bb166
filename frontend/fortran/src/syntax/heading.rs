//! The first statements of subprograms, and `entry`.

use directives::Result;

use super::ast::*;
use super::declaration::binding;
use super::expr::{TYPE_WORDS, type_spec};
use super::line::LineKind;
use super::parser::Parser;
use crate::options::Revision;

const PREFIXES: [(&str, Attributes); 6] = [
    ("pure", Attributes::PURE),
    ("impure", Attributes::IMPURE),
    ("elemental", Attributes::ELEMENTAL),
    ("recursive", Attributes::RECURSIVE),
    ("non_recursive", Attributes::NON_RECURSIVE),
    ("module", Attributes::MODULE),
];

pub fn starts_subprogram(p: &mut Parser) -> bool {
    p.line.kind == LineKind::Statement
        && !p.is_assignment()
        && p.ahead(|p| {
            loop {
                if let Some(word) = p.one_of(&TYPE_WORDS) {
                    p.at -= usize::from(word.ends_with('('));
                    p.eat("*");
                    let _ = p.skip_parentheses() || p.optional_label().is_some();
                } else if !PREFIXES.iter().any(|(word, _)| p.keyword(word)) {
                    return p.keyword("subroutine")
                        || p.keyword("function") && p.optional_name().is_some() && p.is_at("(");
                }
            }
        })
}

pub fn subprogram_head(p: &mut Parser, head: &mut Unit) -> Result<()> {
    while !p.keyword("subroutine") {
        if p.keyword("function") {
            head.kind = UnitKind::Function;
            break;
        }
        match PREFIXES.iter().find(|(word, _)| p.keyword(word)) {
            Some((word, flag)) if head.facts.attributes.contains(*flag) => {
                return Err(p.fault(format!("`{word}` is given twice")));
            }
            Some((_, flag)) => head.facts.attributes |= *flag,
            None if head.facts.ty.is_some() => return Err(p.expected("`function`")),
            None => head.facts.ty = Some(type_spec(p)?),
        }
    }
    if head.kind == UnitKind::Subroutine && head.facts.ty.is_some() {
        return Err(p.fault("a subroutine has no type"));
    }
    if head.facts.attributes.intersects(Attributes::MODULE | Attributes::IMPURE) {
        p.needs(Revision::F2008, "this prefix");
    }
    name_and_arguments(p, head)
}

/// What follows `entry`.
pub fn entry(p: &mut Parser) -> Result<Unit> {
    let (kind, prefixes) = p.heading;
    let mut head = new_unit(kind, Ident { name: "".into(), span: p.line.whole_span() });
    if !matches!(kind, UnitKind::Function | UnitKind::Subroutine) {
        return Err(p.error(head.name.span, "only a function or a subroutine can have an entry"));
    }
    head.facts.attributes = prefixes - Attributes::BIND;
    name_and_arguments(p, &mut head).map(|()| head)
}

fn name_and_arguments(p: &mut Parser, head: &mut Unit) -> Result<()> {
    head.name = p.name()?;
    if p.is_at("(") {
        let span = head.name.span;
        head.arguments =
            p.list(|p| if p.eat("*") { Ok(Ident { name: "*".into(), span }) } else { p.name() })?;
        if head.kind == UnitKind::Function && head.arguments.iter().any(|it| &*it.name == "*") {
            return Err(p.error(span, "only a subroutine can have alternate returns"));
        }
    } else if p.is_at("bind") {
        return Err(p.expected("`(`"));
    }
    loop {
        match p.one_of(&["result", "bind"]) {
            Some("result") if head.kind != UnitKind::Function || head.result.is_some() => {
                return Err(p.fault("only a function has a result, and only one"));
            }
            Some("result") => head.result = Some(p.parenthesized(Parser::name)?),
            Some(_) => binding(p, &mut head.facts)?,
            None => return Ok(()),
        }
    }
}

pub fn new_unit(kind: UnitKind, name: Ident) -> Unit {
    let (facts, arguments, body, contained) = Default::default();
    Unit { kind, name, facts, arguments, result: None, body, contained }
}
