//! The variables that a construct declares. C gives each its storage, whatever its type, so that
//! clauses can name it. Clang may construct and destroy it there.

use std::rc::Rc;

use super::cuts;
use super::expressions::{address, full, value};
use super::frame::{Frame, bound};
use crate::clang::Form;
use crate::code::{Code, Entity, c};
use crate::tree::{DeclId, Kind, Node, TypeId, TypeKind};
use crate::unit::{Result, Stop};

pub fn declaration(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let mut code = Code::default();
    for declared in &node.children {
        let id = declared.decl.ok_or(Stop::Opaque)?;
        let decl = frame.unit.clang.decl(id);
        match decl.symbol {
            Some(_) if !decl.is_local => continue,
            // Clang keeps a static variable, and its guard. The C reaches it by its symbol.
            Some(_) => return cuts::statements(frame, std::slice::from_ref(node)),
            None if decl.has_cleanup => return Err(Stop::Opaque),
            None => {}
        }
        frame.declared.insert(id);
        let name = frame.unit.name(id).at(frame.span(declared));
        if declared.detail == "binding" {
            let object = &declared.children[0];
            let ty = frame.spell(object.ty.ok_or(Stop::Opaque)?)?;
            code.push(bound(ty, name, address(frame, object)?));
            continue;
        }
        code.push(frame.fix_lengths(decl.ty)?);
        code.push(variable(frame, name, decl.ty, decl.align, &declared.children[0])?);
    }
    Ok(code)
}

/// The expression that makes a temporary, without what would end it with its full expression.
pub fn temporary_of(node: &Rc<Node>) -> Option<&Rc<Node>> {
    let made = node.bare().children.first().filter(|_| node.bare().kind == Kind::Temporary)?.bare();
    Some(if made.kind == Kind::Destruction { &made.children[0] } else { made })
}

pub fn variable(
    frame: &mut Frame,
    name: Code,
    mut id: TypeId,
    align: u32,
    initializer: &Rc<Node>,
) -> Result<Code> {
    let (mut initializer, clang) = (initializer, &frame.unit.clang);
    // A temporary that a reference keeps alive is as good as a variable.
    if let (true, Some(made)) = (clang.ty(id).is_reference(), temporary_of(initializer)) {
        (id, initializer) = (made.ty.ok_or(Stop::Opaque)?, made);
    }
    if initializer.all().any(|it| it.kind == Kind::Temporary && it.detail == "extended") {
        return Err(Stop::Opaque);
    }
    let ty = clang.ty(id);
    if ty.is_reference() {
        let address = full(frame, initializer, Form::Address)?;
        return Ok(bound(frame.spell(ty.element)?, name, address));
    }

    let mut attributes =
        Vec::from_iter((align > 0).then(|| c!("aligned ( $ )", Code::word(align))));
    let (element, is_variable) = (clang.ty(clang.innermost(id)), clang.has_variable_length(id));
    if is_variable && (element.has_destructor || element.has_constructor) {
        return Err(Stop::Opaque);
    }
    if element.has_destructor {
        let destroy =
            frame.unit.instance("destroy", &[id], frame.span(initializer), "destructor")?;
        attributes.push(c!("cleanup ( $ )", frame.unit.function(destroy)?));
    }
    let attributes = match attributes.is_empty() {
        true => Code::default(),
        false => c!("__attribute__ ( ( $ ) )", Code::list(attributes)),
    };
    let bare = initializer.bare();
    let does_nothing = bare.kind == Kind::Construction
        && bare.children.is_empty()
        && bare.detail.is_empty()
        && bare.decl.is_some_and(|it| frame.unit.clang.decl(it).is_trivial);
    let changeable = if ty.is_const { ty.unqualified } else { id };
    if !initializer.is_present() || does_nothing {
        return Ok(c!("$ $ $ ;", frame.spell(changeable)?, name, attributes));
    }
    let plain = match ty.is_scalar() {
        true => Some(full(frame, initializer, Form::Value)?),
        false if element.has_destructor => None,
        false => frame.attempt(|frame| initial_value(frame, initializer))?,
    };
    Ok(match plain {
        Some(plain) => c!("$ $ $ = $ ;", frame.spell(id)?, name, attributes, plain),
        None => {
            let construction = cuts::initialization(frame, initializer, c!("& $", name.clone()))?;
            c!("$ $ $ ; $ ;", frame.spell(changeable)?, name, attributes, construction)
        }
    })
}

/// The list that gives each member of a class its value.
pub fn members(frame: &mut Frame, list: &Node) -> Result<Code> {
    let ty = frame.type_of(list);
    frame.unit.types.complete(frame.unit.clang, ty.unqualified)?;
    let layout = frame.unit.clang.layout(ty.unqualified)?;
    if ty.is_union || !layout.bases.is_empty() || layout.fields.len() != list.children.len() {
        return Err(Stop::Opaque);
    }
    let member = |(&(field, _), given): (&(DeclId, u64), &Rc<Node>)| {
        let decl = frame.unit.clang.decl(field);
        if given.is_object || !frame.unit.types.has_field(ty.unqualified, field, 0) {
            return Err(Stop::Opaque);
        }
        Ok(c!(
            ". $ = $",
            Code::name(Entity::Field(field, 0), &decl.name),
            initial_value(frame, given)?
        ))
    };
    let members = layout.fields.iter().zip(&list.children).map(member);
    Ok(c!("{ $ }", Code::list(members.collect::<Result<Vec<_>>>()?)))
}

fn initial_value(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let (node, ty) = (node.bare(), frame.type_of(node));
    match (node.kind, ty.kind) {
        (Kind::Zero, TypeKind::Array)
            if frame.unit.clang.ty(frame.unit.clang.innermost(ty.element)).is_scalar() =>
        {
            Ok(c!("{ }"))
        }
        (Kind::List, TypeKind::Array)
            if node.detail.is_empty() && node.children.iter().all(|it| it.ty != node.ty) =>
        {
            let element = frame.unit.clang.ty(frame.unit.clang.innermost(ty.element));
            let elements = node.children.iter().map(|element| initial_value(frame, element));
            let elements = elements.collect::<Result<Vec<_>>>()?;
            element.is_scalar().then(|| c!("{ $ }", Code::list(elements))).ok_or(Stop::Opaque)
        }
        (_, TypeKind::Array) => Err(Stop::Opaque),
        // The members are set in place, where a later one may read an earlier.
        (Kind::List, TypeKind::Record)
            if ty.is_plain_record()
                && node
                    .children
                    .iter()
                    .all(|it| frame.type_of(it).unqualified != ty.unqualified) =>
        {
            members(frame, node)
        }
        _ => value(frame, node),
    }
}
