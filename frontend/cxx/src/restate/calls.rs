//! Calls whose arguments C passes as C++ does. In a kernel a plain callee is restated too, so that
//! the analyses see into it as they see into a C function.

use std::rc::Rc;

use super::expressions::{address, place, value};
use super::frame::{Frame, Purpose};
use super::statements;
use crate::code::{Code, Entity, c};
use crate::tree::{DeclId, DeclKind, Kind, Node, TypeId, TypeKind};
use crate::types::qualified;
use crate::unit::{Result, Stop, Unit};
use crate::usage::Use;

/// A larger function gains too little for being compiled twice.
const MOST_RESTATED_NODES: usize = 2000;

/// Whether a construction or an assignment of a class is one that C has.
pub fn copies_bytes(frame: &Frame, node: &Node) -> bool {
    let (callee, ty) = (node.decl.map(|it| frame.unit.clang.decl(it)), frame.type_of(node));
    callee.is_some_and(|it| it.is_trivial && it.is_copy) && ty.kind == TypeKind::Record
}

pub fn function_address(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let node = node.bare();
    let id = node.decl.filter(|_| node.kind == Kind::Name).ok_or(Stop::Opaque)?;
    let decl = frame.unit.clang.decl(id);
    if decl.kind != DeclKind::Function || decl.object.is_some() || decl.is_builtin && !decl.is_c {
        return Err(Stop::Opaque);
    }
    Ok(c!("( ( void ( * ) ( void ) ) $ )", frame.unit.function(id)?))
}

/// One that returns a reference gives a pointer.
pub fn call(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let (head, mut given) = node.children.split_first().ok_or(Stop::Opaque)?;
    let Some(id) = node.decl else {
        let function = frame.type_of(head).element;
        if node.kind != Kind::Call || frame.type_of(head).kind != TypeKind::Pointer {
            return Err(Stop::Opaque);
        }
        let ty = frame.unit.signature(function, None, c!("( * )"), Vec::new())?;
        let callee = value(frame, head)?;
        return Ok(c!("( ( $ ) $ ) ( $ )", ty, callee, Code::list(arguments(frame, node, given)?)));
    };
    let decl = frame.unit.clang.decl(id);
    if let (true, Kind::OperatorCall, [to, from]) = (copies_bytes(frame, node), node.kind, given)
        && !frame.type_of(node).lends_padding
    {
        return Ok(c!("( $ = $ )", place(frame, to)?, value(frame, from)?));
    }
    if decl.is_builtin && decl.name.starts_with("__") && (::c::VOCABULARY.has_builtin)(&decl.name) {
        if given.iter().any(|argument| argument.is_object) {
            return Err(Stop::Opaque);
        }
        return Ok(c!(
            "$ ( $ )",
            Code::word(&decl.name),
            Code::list(arguments(frame, node, given)?)
        ));
    }
    // Clang expands its own built-in functions, such as `std::move`, and may have no body for them.
    let is_expanded = decl.is_builtin
        && (!decl.is_c || decl.name.starts_with("__") || decl.name.starts_with("_m"));
    // A destructor has no one symbol, and does more than its body says.
    if decl.is_virtual || decl.is_trivial || is_expanded || decl.symbol.is_none() {
        return Err(Stop::Opaque);
    }
    let has_effects = |operand: &Rc<Node>| operand.all().any(|it| it.may_have_effects());
    if let (Kind::OperatorCall, [left, right]) = (node.kind, given)
        && node.is_assignment()
        && (has_effects(left) || has_effects(right) && left.bare().kind != Kind::Name)
    {
        // C would evaluate the left first.
        return Err(Stop::Opaque);
    }
    // Only a restated function surely takes and gives a class as C does.
    match frame.unit.signature(decl.ty, decl.object, Code::default(), Vec::new()) {
        Err(Stop::Opaque) if is_restated(frame, id)? => {}
        other => _ = other?,
    }

    let head = head.bare();
    let object = match (node.kind, decl.object, &head.children[..]) {
        (Kind::MethodCall, Some(_), [object]) if head.detail == "->" => Some(value(frame, object)?),
        (Kind::MethodCall, Some(_), [object]) if head.detail == "." => {
            Some(address(frame, object)?)
        }
        (Kind::OperatorCall, Some(_), _) => {
            let (object, rest) = given.split_first().ok_or(Stop::Opaque)?;
            given = rest;
            Some(address(frame, object)?)
        }
        (_, None, [name]) if name.bare().kind == Kind::Name => None,
        _ => return Err(Stop::Opaque),
    };
    let ty = frame.unit.clang.ty(decl.ty);
    if given.len() != ty.parameters.len() && !ty.is_variadic {
        return Err(Stop::Opaque);
    }
    let arguments = Code::list(object.into_iter().chain(arguments(frame, node, given)?));
    Ok(c!("$ ( $ )", callee(frame, id)?, arguments))
}

/// An argument is an object exactly if its parameter is a reference.
fn arguments(frame: &mut Frame, call: &Rc<Node>, given: &[Rc<Node>]) -> Result<Vec<Code>> {
    let argument = |argument: &Rc<Node>| match argument.is_object {
        false if frame.type_of(argument).is_scalar() => value(frame, argument),
        false if call.decl.is_some_and(|it| frame.unit.restated.get(&it) == Some(&true)) => {
            value(frame, argument)
        }
        false => Err(Stop::Opaque),
        true => reference(frame, argument.bare(), std::slice::from_ref(call), Use::Escapes),
    };
    given.iter().map(argument).collect()
}

/// The address of an object, for the code `within`. A kernel whose scalar has its address taken must
/// share it among its threads, so one that is only read is passed as a copy.
pub fn reference(
    frame: &mut Frame,
    object: &Rc<Node>,
    within: &[Rc<Node>],
    context: Use,
) -> Result<Code> {
    let ty = frame.type_of(object);
    if let Some(variable) =
        object.decl.filter(|&it| object.kind == Kind::Name && frame.has_one_name(it))
        && frame.is_in_kernel
        && ty.is_scalar()
        && !ty.is_volatile
    {
        // The variable's address goes nowhere, so a result that refers to it is read,
        // though that may be anywhere in the full expression.
        let whole = frame.whole.clone();
        let within = whole.as_ref().map_or(within, std::slice::from_ref);
        let context = if within[0].is_object { Use::Read } else { context };
        let uses = frame.unit.usage.of(frame.unit.clang, within, context)?;
        if uses.get(&variable) == Some(&Use::Read)
            && within.iter().flat_map(Node::all).all(|it| it.mark.is_none())
        {
            return Ok(c!(
                "( & ( $ ) { $ } )",
                frame.spell(ty.unqualified)?,
                value(frame, object)?
            ));
        }
    }
    address(frame, object)
}

pub fn callee(frame: &mut Frame, id: DeclId) -> Result<Code> {
    match is_restated(frame, id)? {
        true => Ok(restated_name(frame.unit, id)),
        false => frame.unit.function(id),
    }
}

/// Messages show this, so it has the function's classes and namespaces.
fn restated_name(unit: &Unit, id: DeclId) -> Code {
    let decl = unit.clang.decl(id);
    let qualified = decl.symbol.as_ref().map(|it| hir::SourceLanguage::Cxx.name_of(it));
    Code::name(Entity::Restated(id), qualified.as_deref().unwrap_or(&decl.name))
}

/// Restates a function if it is new, and if a call of it here should be one of that.
fn is_restated(frame: &mut Frame, id: DeclId) -> Result<bool> {
    let has_fixed_body = frame.unit.clang.decl(id).has_fixed_body;
    if !frame.is_in_kernel || !has_fixed_body || frame.unit.bases.contains(&id) {
        return Ok(false);
    }
    if !frame.unit.restated.contains_key(&id) {
        // A recursive call goes to Clang's own.
        frame.unit.restated.insert(id, false);
        match restate(frame.unit, id) {
            Err(Stop::Opaque) => {}
            other => _ = frame.unit.restated.insert(id, other.map(|()| true)?),
        }
    }
    Ok(frame.unit.restated[&id])
}

fn restate(unit: &mut Unit, id: DeclId) -> Result<()> {
    let (decl, body) = (unit.clang.decl(id), unit.clang.body(id)?);
    let ty = unit.clang.ty(decl.ty);
    if ty.is_variadic || body.root.all().count() > MOST_RESTATED_NODES {
        return Err(Stop::Opaque);
    }
    let layout =
        decl.object.map(|object| unit.clang.layout(object)).transpose()?.unwrap_or_default();
    // The function's type lacks the qualifiers of its parameters.
    let declarator = |&id: &DeclId| {
        let own = unit.clang.ty(unit.clang.decl(id).ty);
        c!("$ $", qualified(Code::default(), &own), unit.name(id))
    };
    let names = Vec::from_iter(body.parameters.iter().map(declarator));
    let name = restated_name(unit, id);
    let is_plain = |&id: &TypeId| unit.is_passed_as_in_c(id) || unit.clang.ty(id).is_plain_record();
    if !ty.parameters.iter().chain([&ty.element]).all(is_plain) {
        return Err(Stop::Opaque);
    }
    let head = unit.any_signature(decl.ty, decl.object, name, names)?.at(unit.clang.span(decl.at));

    let references =
        body.parameters.iter().filter(|&&it| unit.clang.ty(unit.clang.decl(it).ty).is_reference());
    let pointers = references.copied().collect();
    let mut frame = Frame::new(unit, Purpose::Callee(&layout.captures));
    frame.declared.extend(&body.parameters);
    (frame.pointers, frame.returns, frame.is_in_kernel) = (pointers, Some(ty.element), true);
    let code = statements::statement(&mut frame, &body.root, 0)?;
    unit.definitions.push(c!("static inline $ { $ }", head, code));
    Ok(())
}
