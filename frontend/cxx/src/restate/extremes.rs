//! `std::min` and `std::max` of two numbers. As calls they take and give addresses, which hides
//! bounds and reductions from the analyses. So they become the choices that C would have.

use std::rc::Rc;

use super::expressions::value;
use super::frame::Frame;
use crate::code::{Code, c};
use crate::tree::{Kind, Node, TypeKind};
use crate::unit::Result;

/// Each operand is written twice, so a nest of calls must stay small.
const MOST_REPEATED_NODES: usize = 60;

/// The value of such a call. `None` for any other expression.
pub fn choice(frame: &mut Frame, node: &Rc<Node>) -> Result<Option<Code>> {
    let (Some(is_max), [_, first, second]) = (is_max(frame, node), &node.children[..]) else {
        return Ok(None);
    };
    if node.all().count() > MOST_REPEATED_NODES || !node.all().all(|it| only_computes(frame, it)) {
        return Ok(None);
    }
    let (first, second) = (value(frame, first)?, value(frame, second)?);
    let (low, high) = if is_max { (&first, &second) } else { (&second, &first) };
    Ok(Some(c!("( $ < $ ? $ : $ )", low.clone(), high.clone(), second.clone(), first.clone())))
}

fn is_max(frame: &Frame, node: &Node) -> Option<bool> {
    let is_binary = node.kind == Kind::Call && node.children.len() == 3;
    let callee = node.decl.filter(|_| is_binary && frame.type_of(node).is_number())?;
    // The one with two parameters that returns a reference.
    let symbol = frame.unit.clang.decl(callee).symbol.clone().filter(|_| node.is_object)?;
    [("_ZSt3maxI", true), ("_ZSt3minI", false)]
        .into_iter()
        .find_map(|(start, is_max)| symbol.starts_with(start).then_some(is_max))
}

/// Whether doing it twice is the same as doing it once, apart from its operands.
fn only_computes(frame: &Frame, node: &Node) -> bool {
    let clang = &frame.unit.clang;
    match node.kind {
        _ if frame.type_of(node).is_volatile => false,
        Kind::Call if is_max(frame, node).is_some() => true,
        // Those of `<cmath>`.
        Kind::Call => node.decl.map(|it| clang.decl(it)).is_some_and(|callee| {
            let parameters = &clang.ty(callee.ty).parameters;
            let is_standard = callee.symbol.as_ref().is_some_and(|it| it.starts_with("_ZSt"));
            (is_standard || callee.is_builtin)
                && !parameters.is_empty()
                && parameters.iter().all(|&it| clang.ty(it).kind == TypeKind::Float)
        }),
        _ => !node.may_have_effects(),
    }
}
