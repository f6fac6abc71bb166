//! Statements. `nest` is the number of loops that a directive still needs from each.

use std::rc::Rc;

use super::declarations::declaration;
use super::expressions::{full, value};
use super::frame::Frame;
use super::{cuts, loops, pragmas};
use crate::clang::Form;
use crate::code::{Code, c};
use crate::tree::{Kind, Node, TypeKind};
use crate::unit::{Result, Stop};

/// Any number of C's statements and declarations.
pub fn statement(frame: &mut Frame, node: &Rc<Node>, nest: usize) -> Result<Code> {
    let code = match frame.attempt(|frame| plain(frame, node, nest))? {
        Some(plain) => plain,
        None if node.kind == Kind::Declaration => return Err(Stop::Opaque),
        None => cuts::statements(frame, std::slice::from_ref(node))?,
    };
    Ok(code.at(frame.span(node)))
}

/// A declaration that C cannot hold takes the rest of its block into the cut.
pub fn sequence(frame: &mut Frame, nodes: &[Rc<Node>], nest: usize) -> Result<Code> {
    let mut code = Code::default();
    for (position, node) in nodes.iter().enumerate() {
        match frame.attempt(|frame| statement(frame, node, nest))? {
            Some(plain) => code.push(plain),
            None => return Ok(c!("$ $", code, cuts::statements(frame, &nodes[position..])?)),
        }
    }
    Ok(code)
}

/// One statement of C.
pub fn braced(frame: &mut Frame, node: &Rc<Node>, nest: usize) -> Result<Code> {
    match node.kind {
        Kind::Block => statement(frame, node, nest),
        _ => {
            Ok(c!("{ $ }", sequence(frame, std::slice::from_ref(node), nest)?).at(frame.span(node)))
        }
    }
}

fn optional(frame: &mut Frame, node: &Rc<Node>, form: Form) -> Result<Code> {
    if node.is_present() { full(frame, node, form) } else { Ok(Code::default()) }
}

/// `rest`, in the scope of what comes before a condition.
fn after(
    frame: &mut Frame,
    before: &[Rc<Node>],
    rest: impl FnOnce(&mut Frame) -> Result<Code>,
) -> Result<Code> {
    let before = before.iter().map(|node| statement(frame, node, 0)).collect::<Result<Code>>()?;
    Ok(if before.is_empty() { rest(frame)? } else { c!("{ $ $ }", before, rest(frame)?) })
}

fn plain(frame: &mut Frame, node: &Rc<Node>, nest: usize) -> Result<Code> {
    Ok(match (node.kind, &node.children[..]) {
        (Kind::Absent, _) => Code::default(),
        (Kind::Empty, _) => c!(";"),
        (Kind::Break, _) => c!("break ;"),
        (Kind::Continue, _) => c!("continue ;"),
        (Kind::Block, inner) => c!("{ $ }", sequence(frame, inner, nest)?),
        (Kind::Declaration, _) => declaration(frame, node)?,
        (Kind::If, _) if node.mark.is_some() => pragmas::directive(frame, node, nest)?,
        (Kind::If, [before @ .., test, then, otherwise]) if test.is_present() => {
            after(frame, before, |frame| {
                let branch =
                    c!("if ( $ ) $", full(frame, test, Form::Value)?, braced(frame, then, 0)?);
                Ok(if otherwise.is_present() {
                    c!("$ else $", branch, braced(frame, otherwise, 0)?)
                } else {
                    branch
                })
            })?
        }
        (Kind::Switch, [before @ .., chosen, body]) => after(frame, before, |frame| {
            Ok(c!("switch ( $ ) $", full(frame, chosen, Form::Value)?, braced(frame, body, 0)?))
        })?,
        (Kind::Case, [values @ .., rest]) => {
            let values = values.iter().map(|it| value(frame, it)).collect::<Result<Vec<_>>>()?;
            let range = values.into_iter().reduce(|low, high| c!("$ ... $", low, high));
            c!("case $ : ; $", range.unwrap_or_default(), statement(frame, rest, 0)?)
        }
        (Kind::Default, [rest]) => c!("default : ; $", statement(frame, rest, 0)?),
        (Kind::Label, [rest]) => {
            c!(
                "$ : ; $",
                frame.unit.name(node.decl.ok_or(Stop::Opaque)?),
                statement(frame, rest, 0)?
            )
        }
        (Kind::Goto, _) => c!("goto $ ;", frame.unit.name(node.decl.ok_or(Stop::Opaque)?)),
        (Kind::While, [declared, test, body]) if !declared.is_present() => {
            c!("while ( $ ) $", full(frame, test, Form::Value)?, braced(frame, body, 0)?)
        }
        (Kind::While, [declared, test, body]) => {
            let (declared, test) =
                (statement(frame, declared, 0)?, full(frame, test, Form::Value)?);
            c!("for ( ; ; ) { $ if ( ! $ ) break ; $ }", declared, test, braced(frame, body, 0)?)
        }
        (Kind::Do, [body, test]) => {
            c!("do $ while ( $ ) ;", braced(frame, body, 0)?, full(frame, test, Form::Value)?)
        }
        (Kind::For, _) if nest > 0 && loops::counts_with_class(frame, node) => {
            loops::iterator_loop(frame, node, nest)?
        }
        (Kind::For, [start, declared, test, step, body]) if !declared.is_present() => {
            let is_scalar = |it: &Rc<Node>| {
                it.decl
                    .is_some_and(|it| frame.unit.clang.ty(frame.unit.clang.decl(it).ty).is_scalar())
            };
            let fits = start.kind != Kind::Declaration
                || matches!(&start.children[..], [only] if is_scalar(only));
            frame.keeps_form = nest > 0;
            let start = if start.is_present() { statement(frame, start, 0)? } else { c!(";") };
            let header = c!(
                "$ ; $",
                optional(frame, test, Form::Value)?,
                optional(frame, step, Form::Effects)?
            );
            frame.keeps_form = false;
            let body = braced(frame, body, nest.saturating_sub(1))?;
            c!(if fits { "for ( $ $ ) $" } else { "{ $ for ( ; $ ) $ }" }, start, header, body)
        }
        (Kind::RangeFor, _) if nest > 0 => loops::range_loop(frame, node, nest)?,
        (Kind::RangeFor, [before @ .., test, step, element, body]) => {
            after(frame, before, |frame| {
                let (test, step) =
                    (full(frame, test, Form::Value)?, full(frame, step, Form::Effects)?);
                Ok(c!(
                    "for ( ; $ ; $ ) { $ $ }",
                    test,
                    step,
                    statement(frame, element, 0)?,
                    braced(frame, body, 0)?
                ))
            })?
        }
        (Kind::Attributed, [inner]) if nest > 0 => statement(frame, inner, nest)?,
        (Kind::Attributed, [inner]) => c!("$ $", hint(&node.detail), statement(frame, inner, 0)?),
        (Kind::Return, returned) => {
            // Outside a function that may return, the C frontend says what is wrong.
            let ty = frame.returns.map(|ty| frame.unit.clang.ty(ty).kind);
            match (returned.first().filter(|it| it.is_present()), ty) {
                (None, _) | (_, None) => c!("return ;"),
                (Some(it), Some(TypeKind::Void)) => {
                    c!("$ ; return ;", full(frame, it, Form::Effects)?)
                }
                (Some(it), Some(TypeKind::Reference)) => {
                    c!("return $ ;", full(frame, it, Form::Address)?)
                }
                (Some(it), Some(_)) => c!("return $ ;", full(frame, it, Form::Value)?),
            }
        }
        _ if node.ty.is_some() => c!("$ ;", full(frame, node, Form::Effects)?),
        _ => return Err(Stop::Opaque),
    })
}

/// Clang's hints for a loop, such as `unroll_count(4)`, as far as their values are plain words.
fn hint(detail: &str) -> Code {
    let is_plain = |value: &str| {
        value.parse::<u16>().is_ok()
            || matches!(value, "enable" | "disable" | "full" | "assume_safety")
    };
    let hints = detail.split(')').filter_map(|it| it.split_once('(')).filter(|it| is_plain(it.1));
    let hints = Code::from_iter(
        hints.map(|(name, value)| c!("$ ( $ )", Code::word(name), Code::word(value))),
    );
    if hints.is_empty() { hints } else { c!("#pragma clang loop $ #end", hints) }
}
