//! The loops over ranges and iterators that a directive applies to. Each becomes a loop that counts.
//!
//! ```text
//! for (auto it = first; it < last; it += 2)  =>  for (long k = 0; k < (last - first + 1) / 2; k++) {
//!   body                                           auto it = first; it += k * 2; body }
//! ```
//!
//! The iterators are made inside the loop, so a kernel makes them from the device's own data.

use std::rc::Rc;

use super::calls;
use super::declarations::{declaration, temporary_of, variable};
use super::expressions::full;
use super::frame::{Frame, bound};
use super::statements::{braced, statement};
use crate::clang::Form;
use crate::code::{Code, c};
use crate::tree::{DeclId, Kind, Node, TypeId, TypeKind};
use crate::unit::{Result, Stop};

/// A variable of the C that is an iterator.
struct Iterator {
    name: Code,
    ty: TypeId,
}

fn declared_by(node: &Node) -> Result<DeclId> {
    node.children.first().and_then(|declared| declared.decl).ok_or(Stop::Opaque)
}

fn iterator_of(frame: &Frame, id: DeclId) -> Iterator {
    Iterator { name: frame.unit.name(id), ty: frame.unit.clang.decl(id).ty }
}

fn distance(frame: &mut Frame, node: &Node, first: &Iterator, last: &Iterator) -> Result<Code> {
    let [from, to] = [first, last].map(|it| it.name.clone());
    if frame.unit.clang.ty(first.ty).kind == TypeKind::Pointer {
        return Ok(c!("( $ - $ )", to, from));
    }
    let lack = "`-`, and a directive's loop needs an iterator with random access";
    let function = frame.unit.instance("distance", &[first.ty, last.ty], frame.span(node), lack)?;
    Ok(c!("$ ( ( void * ) & $ , ( void * ) & $ )", calls::callee(frame, function)?, from, to))
}

fn advance(frame: &mut Frame, node: &Node, iterator: &Iterator, steps: Code) -> Result<Code> {
    if frame.unit.clang.ty(iterator.ty).kind == TypeKind::Pointer {
        return Ok(c!("$ += $ ;", iterator.name.clone(), steps));
    }
    let lack = "`+=`, and a directive's loop needs an iterator with random access";
    let function = frame.unit.instance("advance", &[iterator.ty], frame.span(node), lack)?;
    Ok(c!("$ ( & $ , $ ) ;", calls::callee(frame, function)?, iterator.name.clone(), steps))
}

fn counted(counter: Code, count: Code, body: Code) -> Code {
    c!(
        "for ( long $ = 0 ; $ < $ ; $ ++ ) { $ }",
        counter.clone(),
        counter.clone(),
        count,
        counter,
        body
    )
}

/// Whether naming the object again and again costs nothing, and does nothing.
fn is_path(node: &Rc<Node>) -> bool {
    node.is_object
        && node.all().all(|it| {
            matches!(
                it.kind,
                Kind::Name | Kind::Member | Kind::This | Kind::Wrapper | Kind::Conversion
            )
        })
}

/// What a directive's outermost loop evaluates once, before the directive.
pub fn preparation(frame: &mut Frame, mut node: &Rc<Node>) -> Result<Code> {
    while let (Kind::Block | Kind::Attributed, [only]) = (node.kind, &node.children[..]) {
        node = only;
    }
    if node.kind == Kind::RangeFor { range(frame, node) } else { Ok(Code::default()) }
}

fn range(frame: &mut Frame, node: &Node) -> Result<Code> {
    let [start, range, ..] = &node.children[..] else { return Err(Stop::Opaque) };
    let (id, initializer) = (declared_by(range)?, &range.children[0].children[0]);
    if frame.declared.contains(&id) || frame.aliases.contains_key(&id) {
        return Ok(Code::default());
    }
    let start = statement(frame, start, 0)?;
    if is_path(initializer) {
        frame.aliases.insert(id, initializer.clone());
        return Ok(start);
    }
    Ok(c!("$ $", start, declaration(frame, range)?))
}

pub fn range_loop(frame: &mut Frame, node: &Node, nest: usize) -> Result<Code> {
    let [_, whole, begin, end, _, _, element, body] = &node.children[..] else {
        return Err(Stop::Opaque);
    };
    let (range, first) = (range(frame, node)?, declaration(frame, begin)?);
    let iterator = iterator_of(frame, declared_by(begin)?);
    let clang = &frame.unit.clang;
    let count = match clang.ty(clang.referred(clang.decl(declared_by(whole)?).ty)).length {
        Some(length) => Code::word(format_args!("{length}l")),
        None => {
            let (last, limit) = (declaration(frame, end)?, iterator_of(frame, declared_by(end)?));
            let distance = distance(frame, node, &iterator, &limit)?;
            c!("( { $ $ $ $ ; } )", range.clone(), first.clone(), last, distance)
        }
    };
    let counter = frame.unit.fresh("");
    let advance = advance(frame, node, &iterator, counter.clone())?;
    let (element, body) = (statement(frame, element, 0)?, braced(frame, body, nest - 1)?);
    Ok(counted(counter, count, c!("$ $ $ $ $", range, first, advance, element, body)))
}

pub fn counts_with_class(frame: &Frame, node: &Node) -> bool {
    let step = node.children[3].bare();
    step.kind == Kind::OperatorCall && frame.type_of(&step.children[1]).kind == TypeKind::Record
        || step.all().any(|it| it.kind == Kind::OperatorCall && it.detail == "++")
}

/// Declares a variable for an argument of an operator.
fn operand(frame: &mut Frame, name: Code, node: &Rc<Node>) -> Result<(Code, Iterator)> {
    let made = temporary_of(node).unwrap_or(node);
    let ty = made.ty.ok_or(Stop::Opaque)?;
    let code = match made.is_object {
        true => bound(frame.spell(ty)?, name.clone(), full(frame, made, Form::Address)?),
        false => variable(frame, name.clone(), ty, 0, made)?,
    };
    Ok((code, Iterator { name, ty }))
}

pub fn iterator_loop(frame: &mut Frame, node: &Node, nest: usize) -> Result<Code> {
    let [start, _, test, step, body] = &node.children[..] else { return Err(Stop::Opaque) };
    let operator = |node: &Rc<Node>| node.all().find(|it| it.kind == Kind::OperatorCall).cloned();
    let fault = |frame: &mut Frame, node: &Node, message: &str| -> Stop {
        frame.unit.diagnostics.error(frame.span(node), message).reported().into()
    };
    let (id, first) = match (start.kind, operator(start)) {
        (Kind::Declaration, _) if start.children.len() == 1 => {
            (declared_by(start)?, declaration(frame, start)?)
        }
        (_, Some(call))
            if call.detail == "="
                && let Some(id) = call.children[1].bare().decl =>
        {
            let (given, value) = operand(frame, frame.unit.name(id), &call.children[2])?;
            // The loop has an iterator of its own, so one that is given as an object is copied.
            let copy = frame.unit.fresh("");
            let (ty, name) = (frame.spell(frame.unit.clang.ty(value.ty).unqualified)?, value.name);
            if frame.unit.clang.ty(value.ty).has_copier {
                return Err(frame.unit.unsupported(
                    frame.span(start),
                    "such an iterator that its loop does not declare",
                ));
            }
            frame.declared.insert(id);
            (
                id,
                c!(
                    "$ $ ; { $ $ = $ ; } $ $ = $ ;",
                    ty.clone(),
                    copy.clone(),
                    given,
                    copy.clone(),
                    name.clone(),
                    ty,
                    name,
                    copy
                ),
            )
        }
        _ => return Err(fault(frame, start, "a directive's loop begins with `variable = start`")),
    };
    let iterator = iterator_of(frame, id);
    let names_it =
        |node: &Rc<Node>| node.all().any(|it| it.kind == Kind::Name && it.decl == Some(id));

    let relation =
        test.all().map(|it| &*it.detail).find(|it| matches!(*it, "<" | "<=" | ">" | ">=" | "!="));
    // `a < b` may have become `(a <=> b) < 0`.
    let comparison = test.all().filter(|it| it.kind == Kind::OperatorCall && names_it(it)).last();
    let limit =
        comparison.and_then(|call| call.children[1..].iter().find(|it| !names_it(it)).cloned());
    let (Some(relation), Some(limit)) = (relation, limit) else {
        return Err(fault(
            frame,
            test,
            "expected the iterator compared with `<`, `<=`, `>`, `>=` or `!=`",
        ));
    };
    let stride = match operator(step).as_deref().map(|call| (&*call.detail, &call.children[1..])) {
        Some(("++", _)) => c!("1l"),
        Some(("--", _)) => c!("( - 1l )"),
        Some(("+=", [_, amount])) => c!("( ( long ) $ )", amount_of(frame, amount)?),
        Some(("-=", [_, amount])) => c!("( - ( long ) $ )", amount_of(frame, amount)?),
        Some(("=", [_, sum])) if let Some((sign, amount)) = addend(sum, names_it) => {
            c!("( $ ( long ) $ )", Code::word(sign), amount_of(frame, amount)?)
        }
        _ => {
            return Err(fault(
                frame,
                step,
                "expected a step that adds to the iterator, or subtracts",
            ));
        }
    };
    let name = frame.unit.fresh("");
    let (last, limit) = operand(frame, name, &limit)?;
    let distance = distance(frame, node, &iterator, &limit)?;
    let beyond = match relation {
        "<=" | ">=" => Code::default(),
        _ => c!("- ( $ > 0 ? 1 : - 1 )", stride.clone()),
    };
    let count = c!(
        "( { $ $ ( $ + $ $ ) / $ ; } )",
        first.clone(),
        last,
        distance,
        stride.clone(),
        beyond,
        stride.clone()
    );

    let counter = frame.unit.fresh("");
    let advance = advance(frame, node, &iterator, c!("$ * $", counter.clone(), stride))?;
    let body = braced(frame, body, nest - 1)?;
    if start.kind != Kind::Declaration {
        frame.declared.remove(&id);
    }
    Ok(counted(counter, count, c!("$ $ $", first, advance, body)))
}

/// The operator and the `n` of `it + n`, `n + it` or `it - n`.
fn addend(sum: &Rc<Node>, names_it: impl Fn(&Rc<Node>) -> bool) -> Option<(&str, &Rc<Node>)> {
    let call = sum.all().find(|it| it.kind == Kind::OperatorCall)?;
    let is_alone = |it: &Rc<Node>| names_it(it) && it.all().all(|it| it.kind != Kind::OperatorCall);
    match (&*call.detail, &call.children[1..]) {
        (sign @ ("+" | "-"), [it, amount]) | (sign @ "+", [amount, it])
            if is_alone(it) && !names_it(amount) =>
        {
            Some((sign, amount))
        }
        _ => None,
    }
}

fn amount_of(frame: &mut Frame, amount: &Rc<Node>) -> Result<Code> {
    full(frame, temporary_of(amount).unwrap_or(amount), Form::Value)
}
