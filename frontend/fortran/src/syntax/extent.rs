//! Gives each directive the statements that it governs, and its end directive. The parser first
//! leaves them all side by side in one list.

use std::rc::Rc;

use directives::{Association, Standard};

use super::line::Line;
use super::parser::Parser;
use super::words::{Fault, Words};
use std::collections::VecDeque;

use super::ast::*;

/// The passes search all that each level holds, so their work grows with the square of this.
const DEEPEST: usize = 256;

type Rest = VecDeque<Stmt>;

fn directive_of(stmt: &Stmt) -> Option<&Rc<Line>> {
    if let StmtKind::Directive(directive) = &stmt.kind { Some(&directive.line) } else { None }
}

fn end_at(rest: &Rest, position: usize) -> Option<&Rc<Line>> {
    rest.get(position).and_then(directive_of).filter(|line| Words::new(line).is_end)
}

pub fn gather_directives(p: &mut Parser, stmts: Vec<Stmt>) -> Vec<Stmt> {
    let (mut rest, mut gathered) = (Rest::from(stmts), Vec::new());
    while !rest.is_empty() {
        match piece(&mut rest, 0, false) {
            Ok(stmt) => gathered.extend(stmt),
            Err((span, fault)) => _ = p.error(span, fault),
        }
    }
    gathered
}

/// Takes one statement, or one whole construct. `is_in_begin` says that a `begin metadirective` is open.
fn piece(
    rest: &mut Rest,
    depth: usize,
    is_in_begin: bool,
) -> std::result::Result<Option<Stmt>, Fault> {
    let Some(stmt) = rest.pop_front() else { return Ok(None) };
    let Some(line) = directive_of(&stmt).cloned() else { return Ok(Some(stmt)) };
    let (words, span) = (Words::new(&line), stmt.span);
    let name = words.name();
    if words.is_end {
        return Err((span, "this ends no construct that is open here".into()));
    } else if depth > DEEPEST {
        rest.clear();
        return Err((span, format!("directives may be nested {DEEPEST} deep")));
    }
    // NVIDIA's compiler lets `end parallel` close `parallel loop`.
    let short_name = name.strip_suffix(" loop").filter(|_| words.standard == Standard::OpenAcc);
    let is_ended = |rest: &Rest| {
        end_at(rest, 0).is_some_and(|end| {
            let ended = Words::new(end).name();
            end.kind == line.kind && (ended == name || Some(&*ended) == short_name)
        })
    };
    let inner = |rest: &mut Rest| piece(rest, depth + 1, is_in_begin || words.is_begin);
    let is_block = matches!(rest.front(), Some(Stmt { kind: StmtKind::Block(_), .. }));
    let body = match (words.association(), &*name) {
        (_, "allocate") if leads_to_allocation(rest) => Vec::from_iter(inner(rest)?),
        (None | Some(Association::Alone | Association::Declarative), _) | (_, "section") => {
            return Ok(Some(stmt));
        }
        (_, "atomic") => rest.drain(..atomic_length(rest, words.has_clause("capture"))).collect(),
        (Some(Association::Loop), _) | (_, "dispatch" | "allocators") => {
            Vec::from_iter(inner(rest)?)
        }
        (_, "metadirective") if !words.is_begin => Vec::from_iter(inner(rest)?),
        // A `block` construct is a whole body, which needs no end directive.
        _ if is_block && words.standard == Standard::OpenMp && !words.is_begin => {
            Vec::from_iter(rest.pop_front())
        }
        _ => {
            let mut body = Vec::new();
            while !rest.is_empty() && end_at(rest, 0).is_none() {
                body.extend(inner(rest)?);
            }
            if !is_ended(rest) {
                return Err((span, format!("this has no `end {name}`")));
            }
            body
        }
    };
    // A plain `metadirective` may have an end, but leaves it to a `begin metadirective` around it.
    let end = ((name != "metadirective" || words.is_begin || !is_in_begin) && is_ended(rest))
        .then(|| rest.pop_front())
        .flatten()
        .and_then(|end| directive_of(&end).cloned());
    Ok(Some(Stmt {
        kind: StmtKind::Directive(Directive { line: line.clone(), body, end }),
        ..stmt
    }))
}

/// Whether an `allocate` statement comes next, after any more directives about it.
fn leads_to_allocation(rest: &Rest) -> bool {
    let is_about_it =
        |it: &&Stmt| directive_of(it).is_some_and(|it| Words::new(it).name() == "allocate");
    rest.iter()
        .find(|it| !is_about_it(it))
        .is_some_and(|it| matches!(it.kind, StmtKind::Allocate { .. }))
}

/// One statement; or for a capture, all up to the end directive.
fn atomic_length(rest: &Rest, captures: bool) -> usize {
    let plain = rest.iter().take(3).take_while(|stmt| directive_of(stmt).is_none()).count();
    match (captures, end_at(rest, plain)) {
        (true, Some(_)) => plain,
        (true, None) => plain.min(2),
        (false, _) => plain.min(1),
    }
}
