//! Finds the outermost directives among some statements, and makes a region of each.

use std::rc::Rc;

use super::frame::{Frame, Holder, Purpose};
use super::surroundings::Surroundings;
use super::{declared, pragmas, statements};
use crate::clang::Edit;
use crate::code::{Code, c};
use crate::marks::{Class, Role};
use crate::tree::{DeclKind, Kind, Node, TypeKind};
use crate::unit::{Result, Unit};

/// `nodes` follow each other to the end of their block, which `is_body` of the holder or not.
pub fn among(
    unit: &mut Unit,
    holder: &Holder,
    around: &Surroundings,
    nodes: &[Rc<Node>],
    is_body: bool,
) -> Result<()> {
    let class = |unit: &Unit, node: &Node| node.mark.map(|mark| unit.marks[mark].class);
    let start = match nodes.iter().any(|node| class(unit, node) == Some(Class::Allocating)) {
        true => 0,
        false => nodes
            .iter()
            .position(|node| class(unit, node) == Some(Class::Lasting))
            .unwrap_or(nodes.len()),
    };
    let mut outcome = Ok(());
    for node in &nodes[..start] {
        let made = match node.kind {
            _ if node.mark.is_some() => {
                region(unit, holder, around, std::slice::from_ref(node), false)
            }
            Kind::Block => {
                among(unit, holder, around, &node.children, Rc::ptr_eq(node, &holder.root))
            }
            _ => node
                .children
                .chunks(1)
                .try_for_each(|child| among(unit, holder, around, child, false)),
        };
        outcome = outcome.and(made);
    }
    match &nodes[start..] {
        [] => outcome,
        rest => outcome.and(lasting(unit, holder, around, rest, is_body)),
    }
}

/// The rest of a block, after a directive whose effect ends with it.
fn lasting(
    unit: &mut Unit,
    holder: &Holder,
    around: &Surroundings,
    nodes: &[Rc<Node>],
    is_body: bool,
) -> Result<()> {
    let returned = nodes.iter().flat_map(Node::all).find(|node| node.kind == Kind::Return);
    let result = unit.clang.ty(unit.clang.ty(unit.clang.decl(holder.function).ty).element);
    let is_plain = result.is_scalar() || result.is_reference() || result.kind == TypeKind::Void;
    match returned {
        Some(node) if !is_body || !is_plain => {
            let what = "returning a class, or from an inner block, past a directive that lasts to the block's end";
            Err(unit.unsupported(unit.clang.span(node.at), what))
        }
        _ => region(unit, holder, around, nodes, returned.is_some()),
    }
}

fn region(
    unit: &mut Unit,
    holder: &Holder,
    around: &Surroundings,
    nodes: &[Rc<Node>],
    may_return: bool,
) -> Result<()> {
    let decl = unit.clang.decl(holder.function);
    let result = Some(unit.clang.ty(decl.ty).element).filter(|_| may_return);
    let returns = result.filter(|&it| unit.clang.ty(it).kind != TypeKind::Void);
    let first = nodes.iter().flat_map(Node::all).filter_map(|node| node.mark).max().unwrap_or(0);
    let mappers = holder.declared.iter().filter(|it| {
        let is_visible = it.scopes.first().is_some_and(|scope| holder.scopes.contains(scope));
        unit.marks[it.mark].class == Class::Mapper
            && declared::is_local(unit, it)
            && is_visible
            && it.mark < first
    });
    let mappers = Vec::from_iter(mappers).into_iter().map(|it| declared::mapper(unit, it));
    let mappers = mappers.collect::<Result<Code>>()?;

    let level = around.level.as_ref().or(unit.levels.get(&holder.function)).cloned();
    let mut frame = Frame::new(unit, Purpose::Region(holder));
    (frame.returns, frame.is_in_kernel) = (result, level.is_some());
    frame.around = around.clone();
    note_listed_members(&mut frame, nodes);
    // Only the loops that OpenACC leaves to the compiler gain from it.
    let mut marks = nodes.iter().flat_map(Node::all).filter_map(|node| node.mark);
    if marks.any(|mark| frame.unit.marks[mark].begins_with("acc")) {
        frame.dead = holder.locals.dead_after(&holder.root, nodes);
    }
    let body = statements::sequence(&mut frame, nodes, 0)?;
    let (span, Frame { top, arguments, .. }) = (frame.span(&nodes[0]), frame);

    let symbol = unit.fresh_symbol(decl.symbol.as_ref().unwrap_or(&decl.name), "region");
    let (arguments, parameters): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let parameters = if parameters.is_empty() { c!("void") } else { Code::list(parameters) };
    let (ty, ending) = match returns {
        // Only `main` may end without a `return`.
        Some(ty) => (unit.spell(ty)?, c!("return 0 ;")),
        None => (c!("void"), Code::default()),
    };
    let routine = level.map(|level| c!("#pragma acc routine $ #end", level)).unwrap_or_default();
    let head = c!(
        "$ __attribute__ ( ( always_inline ) ) $ $ ( $ )",
        routine,
        ty,
        unit.fresh(&symbol),
        parameters
    );
    unit.definitions.push(c!("$ { $ $ $ $ }", head, mappers, top, body, ending).at(span));
    let nodes = nodes.iter().map(|node| node.id).collect();
    unit.edits.push(Edit::Replace { nodes, symbol, arguments, returns });
    Ok(())
}

/// A member of `*this` that a clause treats as a variable is one, in all of the region.
fn note_listed_members(frame: &mut Frame, nodes: &[Rc<Node>]) {
    for node in nodes.iter().flat_map(Node::all) {
        let Some(mark) = node.mark.map(|mark| frame.unit.marks[mark].clone()) else { continue };
        for (operand, node) in mark.operands.iter().zip(pragmas::operands(&node.children[3])) {
            if let (Role::Item { is_variable: true, .. }, Some(member)) =
                (&operand.role, node.own_member())
                && frame.unit.clang.decl(member).kind == DeclKind::Field
                && frame.around.members.insert(member)
            {
                frame.around.original_members.insert(member);
            }
        }
    }
}
