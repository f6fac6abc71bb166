//! What holds other statements: program units, interface blocks and constructs. Each may hold the
//! others, so they share this file.

use std::rc::Rc;

use directives::Result;

use super::ast::*;
use super::declaration::{generic_name, simple_declaration};
use super::definition::{enumeration, type_definition, until_end};
use super::expr::{argument_value, arguments, control, expression};
use super::extent::gather_directives;
use super::heading::{entry, new_unit, starts_subprogram, subprogram_head};
use super::line::LineKind;
use super::parser::{Parser, Part};
use super::statement::{action, association, concurrent, locality, type_guard};
use super::words::is_declarative;
use crate::options::Revision;

fn program_unit(p: &mut Parser) -> Result<Unit> {
    let unnamed = Ident { name: "main".into(), span: p.line.whole_span() };
    let word =
        ["program", "module", "submodule", "block data"].into_iter().find(|word| p.begins(word));
    let (kind, word) = match word {
        Some(word @ "program") => (UnitKind::Program, word),
        Some(word @ "module") => (UnitKind::Module, word),
        Some(word @ "submodule") => (UnitKind::Submodule, word),
        Some(word) => (UnitKind::BlockData, word),
        None if starts_subprogram(p) => return subprogram(p),
        None => return unit_body(p, new_unit(UnitKind::Program, unnamed), "program"),
    };
    if kind == UnitKind::Submodule {
        p.needs(Revision::F2008, "a submodule");
    }
    let head = p.rest_of_line(|p| {
        let mut arguments = Vec::new();
        while kind == UnitKind::Submodule && p.eat(if arguments.is_empty() { "(" } else { ":" }) {
            arguments.push(p.name()?);
        }
        if arguments.len() > 2 {
            return Err(p.fault("a submodule names its ancestor, and at most one parent"));
        }
        if kind == UnitKind::Submodule {
            p.expect(")")?;
        }
        let name = if kind == UnitKind::BlockData {
            p.optional_name().unwrap_or(unnamed.clone())
        } else {
            p.name()?
        };
        Ok(Unit { arguments, ..new_unit(kind, name) })
    });
    unit_body(p, head.unwrap_or(new_unit(kind, unnamed)), word)
}

pub fn subprogram(p: &mut Parser) -> Result<Unit> {
    let unnamed = Ident { name: "".into(), span: p.line.whole_span() };
    if p.keyword("module procedure") {
        let name = p.rest_of_line(Parser::name).unwrap_or(unnamed);
        return unit_body(p, new_unit(UnitKind::Separate, name), "procedure");
    }
    if !starts_subprogram(p) {
        return p.rest_of_line(|p| Err(p.expected("a function or a subroutine")));
    }
    let mut head = new_unit(UnitKind::Subroutine, unnamed);
    // A fault has been reported, and the body is still checked.
    let _ = p.rest_of_line(|p| subprogram_head(p, &mut head));
    let word = if head.kind == UnitKind::Function { "function" } else { "subroutine" };
    unit_body(p, head, word)
}

pub fn file(p: &mut Parser) -> Vec<Rc<Unit>> {
    let mut units = Vec::new();
    while !p.is_done() {
        units.extend(program_unit(p).map(Rc::new));
    }
    units
}

fn unit_body(p: &mut Parser, mut unit: Unit, word: &str) -> Result<Unit> {
    let end = format!("end {word}");
    let is_end = |p: &mut Parser| {
        p.is_done()
            || p.line.kind == LineKind::Statement && p.text == b"end"
            || p.ahead(|p| p.begins(&end))
    };
    let outer = std::mem::replace(&mut p.heading, (unit.kind, unit.facts.attributes));
    loop {
        body(p, &mut unit.body);
        if is_end(p) || p.text == b"contains" {
            break;
        }
        // Whatever this ends is not open.
        let _ = p.rest_of_line(|p| Err::<(), _>(p.expected(&format!("`{end}`"))));
    }
    p.heading = outer;
    unit.body.statements.extend(end_label(p));
    if p.keyword("contains") {
        p.next_line();
        if is_end(p) {
            p.needs(Revision::F2008, "`contains` with no procedures");
        }
        while !is_end(p) {
            unit.contained.extend(p.nested(subprogram).map(Rc::new));
        }
        unit.body.statements.extend(end_label(p));
    }
    if p.is_done() {
        return Err(p.error(unit.name.span, format!("this has no `{end}`")));
    }
    let _ = p.keyword(&end) || p.keyword("end");
    if let Some(name) = p.rest_of_line(|p| Ok(p.optional_name()))?.filter(|name| *name != unit.name)
    {
        return Err(p.error(name.span, format!("expected the name `{}`", unit.name.name)));
    }
    Ok(unit)
}

fn interface(p: &mut Parser, is_abstract: bool) -> Result<Declaration> {
    if is_abstract {
        p.needs(Revision::F2003, "an abstract interface");
    }
    let generic = p.rest_of_line(|p| {
        (!is_abstract && !p.rest().is_empty()).then(|| generic_name(p)).transpose()
    });
    let mut interface =
        Interface { is_abstract, generic: generic.clone().ok().flatten(), ..Interface::default() };
    let name = interface.generic.clone();
    until_end(p, "interface", name.as_ref(), |p| {
        if name.is_some()
            && let Some(words) = p.one_of(&["module procedure", "procedure"])
        {
            if words == "procedure" {
                p.needs(Revision::F2003, "`procedure` without `module`");
            }
            if p.eat("::") {
                p.needs(Revision::F2008, "`::` in this statement");
            }
            interface.procedures.extend(p.rest_of_line(|p| p.separated(Parser::name))?);
        } else {
            interface.bodies.push(Rc::new(subprogram(p)?));
        }
        Ok(())
    })?;
    generic.map(|_| Declaration::Interface(interface))
}

/// Parses a declaration, if one stands here.
fn declaration(p: &mut Parser, out: &mut Vec<Declaration>) -> Option<()> {
    if p.line.kind != LineKind::Statement {
        return is_declarative(&p.lines[p.done..]).then(|| {
            out.push(Declaration::Directive(p.lines[p.done].clone()));
            p.next_line();
        });
    }
    if p.is_assignment()
        || p.ahead(|p| p.name_before(":"))
            .is_some_and(|name| !(p.line.is_packed && name.name.ends_with("only")))
    {
        return None;
    }
    let (span, reached, count) = (p.line.whole_span(), p.reached, out.len());
    if simple_declaration(p, out).is_none() {
        let block = if let Some(word) = p.one_of(&["interface", "abstract interface"]) {
            p.nested(|p| interface(p, word != "interface"))
        } else if p.keyword("type") {
            type_definition(p)
        } else if p.keyword("enum") {
            enumeration(p)
        } else {
            return None;
        };
        out.extend(block);
    }
    let part = match out.get(count) {
        Some(Declaration::Use(_)) => Part::Uses,
        Some(Declaration::Import(..)) => Part::Imports,
        Some(Declaration::Implicit(_) | Declaration::ImplicitNone(..)) => Part::Implicit,
        Some(Declaration::Entities(entities))
            if entities[0].1.attributes == Attributes::PARAMETER && entities[0].1.ty.is_none() =>
        {
            reached.max(Part::Implicit).min(Part::Declarations)
        }
        None | Some(Declaration::Format(..) | Declaration::Data(..)) => reached,
        Some(_) => Part::Declarations,
    };
    if part < reached {
        p.error(span, "this is out of order: `use` comes first, then `import`, `implicit`, the other declarations, and the executable statements");
    }
    p.reached = reached.max(part);
    Some(())
}

fn body(p: &mut Parser, body: &mut Body) {
    let outer = (std::mem::take(&mut p.loop_ends), std::mem::replace(&mut p.reached, Part::Uses));
    body.statements.extend(statements(p, &mut body.declarations));
    (p.loop_ends, p.reached) = outer;
}

/// Whether this may be a statement function, which is one of the declarations.
fn may_be_formula(p: &mut Parser) -> bool {
    p.ahead(|p| p.optional_name().is_some() && p.skip_parentheses() && p.is_at("="))
}

/// Beyond the labels that a program can spell, which have five digits.
const FIRST_ENTRY_LABEL: u32 = 100_000;

type Arms<T> = Vec<(T, Vec<Stmt>)>;

/// A construct that is being parsed. Declarations inside it, such as formats, go to its scope.
struct Open<'d> {
    name: Option<Name>,
    declarations: &'d mut Vec<Declaration>,
}

fn is_at_block_end(p: &mut Parser) -> bool {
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
        "rank",
    ];
    let is_word = |p: &mut Parser| {
        p.is_at("end") && !p.keyword("end file") || starts.iter().any(|start| p.is_at(start))
    };
    p.is_done()
        || p.line.kind == LineKind::Statement
            && p.ahead(is_word)
            && !p.is_assignment()
            && p.ahead(|p| p.name_before(":")).is_none()
}

/// Statements, up to one that ends a block, or through the one that ends the innermost loop.
fn statements(p: &mut Parser, declarations: &mut Vec<Declaration>) -> Vec<Stmt> {
    let mut stmts = Vec::new();
    while !is_at_block_end(p) {
        if p.begins("entry") {
            if !p.loop_ends.is_empty() {
                p.fault("an entry cannot stand inside a construct");
            }
            let (label, span) = (FIRST_ENTRY_LABEL + p.done as u32, p.line.whole_span());
            if let Ok(head) = p.rest_of_line(entry) {
                declarations.push(Declaration::Entry(head.into(), label));
                stmts.push(Stmt { kind: StmtKind::Continue, label: Some(label), name: None, span });
            }
        } else if declaration(p, declarations).is_none() {
            let (label, span) = (p.line.label, p.line.whole_span());
            let name = (p.line.kind == LineKind::Statement)
                .then(|| p.name_before(":"))
                .flatten()
                .map(|name| name.name);
            if name.is_some() || p.line.kind == LineKind::Statement && !may_be_formula(p) {
                p.reached = Part::Statements;
            }
            let mut open = Open { name, declarations };
            let kind = p.nested(|p| executable(p, &mut open));
            stmts.extend(kind.map(|kind| Stmt { kind, label, name: open.name, span }));
            stmts.extend(p.label_after.take());
            declarations.append(&mut p.assigned);
        }
        if p.last_label.is_some() && p.loop_ends.last() == Some(&p.last_label) {
            break;
        }
    }
    gather_directives(p, stmts)
}

/// The label of a statement that ends a block, as a statement.
pub fn end_label(p: &Parser) -> Option<Stmt> {
    let label = p.line.label.filter(|_| !p.is_done());
    label.map(|_| Stmt { kind: StmtKind::Continue, label, name: None, span: p.line.whole_span() })
}

/// Takes the statement that ends a construct.
fn end(p: &mut Parser, word: &str, open: &Open) -> Result<()> {
    if !p.keyword(&format!("end {word}")) {
        return Err(p.expected(&format!("`end {word}`")));
    }
    p.label_after = end_label(p).filter(|_| word != "do");
    let span = p.line.whole_span();
    match p.rest_of_line(|p| Ok(p.optional_name()))? {
        None if open.name.is_some() => {
            Err(p.error(span, "the end of a named construct repeats its name"))
        }
        Some(name) if Some(&name.name) != open.name.as_ref() => {
            Err(p.error(name.span, "the construct does not have this name"))
        }
        _ => Ok(()),
    }
}

/// A construct's header, its one block and its end.
fn block<T>(
    p: &mut Parser,
    word: &str,
    open: &mut Open,
    header: impl FnOnce(&mut Parser) -> Result<T>,
) -> Result<(T, Vec<Stmt>)> {
    let (header, stmts) = (p.rest_of_line(header), statements(p, open.declarations));
    end(p, word, open)?;
    Ok((header?, stmts))
}

/// Blocks with a header each, until the construct's end.
fn arms<T>(
    p: &mut Parser,
    word: &str,
    open: &mut Open,
    mut header: impl FnMut(&mut Parser) -> Option<Result<T>>,
) -> Result<Arms<T>> {
    let mut arms = Vec::new();
    while let Some(parsed) = header(p) {
        let parsed = p.rest_of_line(|p| {
            let parsed = parsed?;
            match p.optional_name() {
                Some(name) if Some(&name.name) != open.name.as_ref() => {
                    Err(p.error(name.span, "the construct does not have this name"))
                }
                _ => Ok(parsed),
            }
        });
        let stmts = statements(p, open.declarations);
        arms.push(parsed.map(|parsed| (parsed, stmts)));
    }
    end(p, word, open)?;
    arms.into_iter().collect()
}

/// Whether `word` and parentheses are followed by `last` alone.
fn opens(p: &mut Parser, word: &str, last: &str) -> bool {
    p.ahead(|p| p.keyword(word) && p.skip_parentheses() && p.rest() == last.as_bytes())
}

fn executable(p: &mut Parser, open: &mut Open) -> Result<StmtKind> {
    if p.line.kind != LineKind::Statement {
        let line = p.lines[p.done].clone();
        p.next_line();
        return Ok(StmtKind::Directive(Directive { line, body: Vec::new(), end: None }));
    }
    let condition = |p: &mut Parser| p.parenthesized(expression).map(Some);
    if opens(p, "if", "then") {
        let mut words = ["if"].into_iter().chain(std::iter::repeat("else if"));
        let header = |p: &mut Parser| match p.keyword(words.next()?) {
            true => Some(condition(p).and_then(|condition| p.expect("then").map(|()| condition))),
            false => p.keyword("else").then_some(Ok(None)),
        };
        arms(p, "if", open, header).map(StmtKind::If)
    } else if opens(p, "where", "") {
        let mut words = ["where"].into_iter().chain(std::iter::repeat("else where"));
        let header = |p: &mut Parser| {
            p.keyword(words.next()?).then(|| if p.is_at("(") { condition(p) } else { Ok(None) })
        };
        arms(p, "where", open, header).map(StmtKind::Where)
    } else if opens(p, "forall", "") && p.keyword("forall") {
        block(p, "forall", open, concurrent).map(|(header, stmts)| StmtKind::Forall(header, stmts))
    } else if p.begins("do") {
        do_construct(p, open)
    } else if p.begins("select case") {
        let selector = p.rest_of_line(|p| p.parenthesized(expression));
        let header = |p: &mut Parser| {
            if p.keyword("case default") {
                Some(Ok(Vec::new()))
            } else {
                p.keyword("case").then(|| arguments(p))
            }
        };
        let arms = self::arms(p, "select", open, header);
        Ok(StmtKind::Select(selector?, arms?))
    } else if p.begins("select type") {
        let selector = p.rest_of_line(|p| p.parenthesized(association));
        let arms = self::arms(p, "select", open, type_guard);
        let (name, selector) = selector?;
        Ok(StmtKind::SelectType(name, selector, arms?))
    } else if p.begins("select rank") {
        p.needs(Revision::F2018, "`select rank`");
        let selector = p.rest_of_line(|p| p.parenthesized(association));
        let arms = self::arms(p, "select", open, |p| match p.keyword("rank default") {
            true => Some(Ok(None)),
            false => p.keyword("rank").then(|| p.parenthesized(argument_value).map(Some)),
        });
        let (name, selector) = selector?;
        Ok(StmtKind::SelectRank(name, selector, arms?))
    } else if p.begins("associate") {
        p.needs(Revision::F2003, "`associate`");
        block(p, "associate", open, |p| p.parenthesized(|p| p.separated(association)))
            .map(|(names, stmts)| StmtKind::Associate(names, stmts))
    } else if p.rest() == b"block" {
        p.needs(Revision::F2008, "`block`");
        p.next_line();
        let mut body = Body::default();
        self::body(p, &mut body);
        self::end(p, "block", open).map(|()| StmtKind::Block(body))
    } else if open.name.is_some() {
        p.rest_of_line(|p| Err(p.fault("only a construct can have a name")))
    } else {
        p.rest_of_line(action)
    }
}

fn do_construct(p: &mut Parser, open: &mut Open) -> Result<StmtKind> {
    let label = p.optional_label();
    p.eat(",");
    let header = p.rest_of_line(|p| {
        Ok(if let Some(variable) = p.name_before("=") {
            StmtKind::Do(Box::new(control(p, variable, ",")?), Vec::new())
        } else if p.keyword("concurrent") {
            p.needs(Revision::F2008, "`do concurrent`");
            let mut header = concurrent(p)?;
            locality(p, &mut header).map(|()| StmtKind::Concurrent(header, Vec::new()))?
        } else {
            StmtKind::While(
                p.keyword("while").then(|| p.parenthesized(expression)).transpose()?,
                Vec::new(),
            )
        })
    });
    p.loop_ends.push(label);
    let mut stmts = statements(p, open.declarations);
    p.loop_ends.pop();
    if label.is_none() || p.last_label != label {
        stmts.extend(end_label(p));
        end(p, "do", open)?;
    }
    let mut kind = header?;
    let (StmtKind::Do(_, body) | StmtKind::Concurrent(_, body) | StmtKind::While(_, body)) =
        &mut kind
    else {
        return Err(p.diagnostics.aftermath(p.line.whole_span()));
    };
    *body = stmts;
    Ok(kind)
}
