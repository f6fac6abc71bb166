//! Finds the statements that a directive governs, and its end directive. The parser leaves them
//! all side by side in one list.

use directives::{Association, Standard};

use super::words::{Fault, Words};
use crate::ast::{Stmt, StmtKind};
use crate::lines::Line;

/// Each level searches all that it holds, so the work grows with the square of this.
const DEEPEST: usize = 256;

pub struct Extent<'s> {
    pub line: &'s Line,
    pub body: &'s [Stmt],
    pub end: Option<&'s Line>,
    /// In statements, with the directive and its end.
    pub length: usize,
}

pub fn directive_of(stmt: &Stmt) -> Option<&Line> {
    match &stmt.kind {
        StmtKind::Directive(line) => Some(line),
        _ => None,
    }
}

/// The extent of the directive that `stmts` begin with.
pub fn of(stmts: &[Stmt]) -> Result<Extent<'_>, Fault> {
    nested(stmts, 0)
}

/// Cuts statements into single ones and whole constructs.
pub fn pieces(mut stmts: &[Stmt]) -> Vec<&[Stmt]> {
    let mut pieces = Vec::new();
    while !stmts.is_empty() {
        let piece;
        (piece, stmts) = stmts.split_at(piece_length(stmts, 0).unwrap_or(1));
        pieces.push(piece);
    }
    pieces
}

fn piece_length(stmts: &[Stmt], depth: usize) -> Result<usize, Fault> {
    match stmts.first().and_then(directive_of) {
        Some(_) => nested(stmts, depth + 1).map(|extent| extent.length),
        None => Ok(stmts.len().min(1)),
    }
}

fn nested(stmts: &[Stmt], depth: usize) -> Result<Extent<'_>, Fault> {
    let (span, rest) = (stmts[0].span, &stmts[1..]);
    let line = directive_of(&stmts[0]).ok_or((span, "expected a directive".to_owned()))?;
    let words = Words::new(line);
    let name = words.name();
    if words.is_end {
        return Err((span, "this ends no construct that is open here".into()));
    } else if depth > DEEPEST {
        return Err((span, format!("directives may be nested {DEEPEST} deep")));
    }
    let end_at = |position: usize| {
        rest.get(position).and_then(directive_of).filter(|&line| Words::new(line).is_end)
    };
    // NVIDIA's compiler lets `end parallel` close `parallel loop`.
    let short_name = name.strip_suffix(" loop").filter(|_| words.standard == Standard::OpenAcc);
    let ends_this = |end: &&Line| {
        let ended = Words::new(end).name();
        end.kind == line.kind && (ended == name || Some(&*ended) == short_name)
    };
    let is_block = matches!(rest.first(), Some(Stmt { kind: StmtKind::Block(_), .. }));
    let governed = match (words.association(), &*name) {
        (None | Some(Association::Alone | Association::Declarative), _) | (_, "section") => {
            return Ok(Extent { line, body: &[], end: None, length: 1 });
        }
        (_, "atomic") => atomic_length(rest, words.has_clause("capture"), end_at),
        (Some(Association::Loop), _) | (_, "dispatch") => piece_length(rest, depth)?,
        (_, "metadirective") if !words.is_begin => piece_length(rest, depth)?,
        // A `block` construct is a whole body, which needs no end directive.
        _ if is_block && words.standard == Standard::OpenMp && !words.is_begin => 1,
        _ => {
            let mut position = 0;
            while position < rest.len() && end_at(position).is_none() {
                position += piece_length(&rest[position..], depth)?;
            }
            if end_at(position).filter(ends_this).is_none() {
                return Err((span, format!("this has no `end {name}`")));
            }
            position
        }
    };
    let end = end_at(governed).filter(ends_this);
    Ok(Extent { line, body: &rest[..governed], end, length: 1 + governed + end.iter().len() })
}

/// One statement; or for a capture, all up to the end directive.
fn atomic_length<'s>(
    stmts: &[Stmt],
    captures: bool,
    end_at: impl Fn(usize) -> Option<&'s Line>,
) -> usize {
    let plain = stmts.iter().take(3).take_while(|stmt| directive_of(stmt).is_none()).count();
    match (captures, end_at(plain)) {
        (true, Some(_)) => plain,
        (true, None) => plain.min(2),
        (false, _) => plain.min(1),
    }
}

/// Calls `visit` for each statement, at any depth.
pub fn each_statement(stmts: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
    use StmtKind::*;
    for stmt in stmts {
        visit(stmt);
        let blocks: Vec<&Vec<Stmt>> = match &stmt.kind {
            If(arms) | Where(arms) => arms.iter().map(|(_, body)| body).collect(),
            Select(_, arms) => arms.iter().map(|(_, body)| body).collect(),
            SelectType(_, _, arms) => arms.iter().map(|(_, body)| body).collect(),
            Do(_, body) | While(_, body) | Concurrent(_, body) | Forall(_, body) => vec![body],
            Associate(_, body) => vec![body],
            Block(body) => vec![&body.statements],
            _ => Vec::new(),
        };
        crate::with_stack(|| blocks.into_iter().for_each(|block| each_statement(block, visit)));
    }
}
