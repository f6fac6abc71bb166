//! Common blocks and equivalence: where each member lies in the storage that they share.

use directives::Result;
use indexmap::IndexMap;

use super::context::{Context, all};
use super::designators::locate;
use super::{entities, expr};
use crate::syntax::ast;
use crate::syntax::ast::Declaration;
use crate::tree::{Attributes, ExprKind, Location, Name, Overlay, SymbolId};

/// Symbols that share storage, each with its offset from a common origin.
type Group = Vec<(SymbolId, i64)>;

pub fn place_overlays(cx: &mut Context, declarations: &[Declaration]) -> Result<()> {
    let mut commons = IndexMap::<Name, Vec<SymbolId>>::new();
    for declaration in declarations {
        if let Declaration::Common(block, members) = declaration {
            commons
                .entry(block.name.clone())
                .or_default()
                .extend(members.iter().filter_map(|it| cx.program[cx.scope].names.get(&it.name)));
        }
    }
    for name in commons.keys() {
        let Some(&namesake) = cx.program[cx.scope].names.get(name) else { continue };
        let symbol = &cx.program[namesake];
        let is_taken = symbol.scope == cx.scope
            && symbol.has(Attributes::PARAMETER | Attributes::INTRINSIC | Attributes::EXTERNAL);
        ensure!(
            cx,
            !is_taken,
            symbol.name.span,
            "a constant or a procedure cannot have the name of a common block"
        );
    }
    let mut groups = all(commons.values().map(|members| in_sequence(cx, members)))?;
    for declaration in declarations {
        if let Declaration::Equivalence(objects) = declaration {
            equate(cx, objects, &mut groups, commons.len())?;
        }
    }
    for (name, &symbol) in
        cx.program[cx.scope].names.clone().iter().filter(|it| it.0.starts_with('/'))
    {
        ensure!(
            cx,
            commons.contains_key(name.trim_matches('/')),
            cx.program[symbol].name.span,
            "no common block has this name"
        );
    }
    let mut commons = commons.into_iter();
    groups.into_iter().try_for_each(|group| store_group(cx, group, commons.next()))
}

fn fixed_size(cx: &mut Context, id: SymbolId) -> Result<(u64, u32)> {
    cx.resolve(id)?;
    cx.program
        .storage(id)
        .filter(|_| cx.program[id].is_variable())
        .ok_or_else(|| cx.error(cx.program[id].name.span, "this cannot share its storage"))
}

fn in_sequence(cx: &mut Context, members: &[SymbolId]) -> Result<Group> {
    let mut end = 0_u64;
    all(members.iter().map(|&member| {
        let (size, align) = fixed_size(cx, member)?;
        end = end.next_multiple_of(align.into()) + size;
        Ok((member, (end - size) as i64))
    }))
}

fn equivalenced(cx: &mut Context, object: &ast::Expr) -> Result<Location> {
    let designator = match &object.kind {
        // `a(2:3)` is a substring of an array's first element.
        ast::ExprKind::Apply(base, range)
            if range.iter().any(|it| it.value.as_range().is_some())
                && expr::expression(cx, base)?.rank() > 0 =>
        {
            fail!(cx, object.span, "a section cannot be equivalenced")
        }
        _ => expr::expression(cx, object)?,
    };
    let is_plain = designator
        .parts()
        .all(|it| !matches!(*it.kind, ExprKind::Field(..) | ExprKind::ComplexPart(..)))
        && designator.length != Some(0);
    let Some(location) = locate(&cx.program, &designator).filter(|_| is_plain) else {
        fail!(
            cx,
            object.span,
            "expected a variable, or an element or a substring that constants pick"
        )
    };
    let is_sequence = location
        .ty
        .derived()
        .is_none_or(|it| cx.program[it].attributes.contains(Attributes::SEQUENCE))
        && !cx.program.any_component(location.ty, |it| it.has(Attributes::HOLDER));
    ensure!(
        cx,
        is_sequence,
        object.span,
        "a derived type in an equivalence needs `sequence`, and no pointer or allocatable component"
    );
    ensure!(
        cx,
        !cx.program[location.symbol].has(Attributes::COMMON) || !cx.program.is_pure(cx.scope),
        object.span,
        "a pure procedure cannot equivalence a member of a common block"
    );
    Ok(location)
}

/// Merges the groups of objects that begin at one address. The first of those groups stays.
fn equate(
    cx: &mut Context,
    objects: &[ast::Expr],
    groups: &mut Vec<Group>,
    commons: usize,
) -> Result<()> {
    let (span, mut anchors) = (objects[0].span, Vec::new());
    ensure!(cx, objects.len() > 1, span, "an equivalence needs two objects or more");
    let locations = all(objects.iter().map(|it| equivalenced(cx, it)))?;
    cx.frown(
        locations.iter().any(|it| it.ty.is_text() != locations[0].ty.is_text()),
        span,
        "an equivalence of text and numbers",
    )?;
    ensure!(
        cx,
        locations.iter().all(|it| cx.program[it.symbol].has(Attributes::PROTECTED)
            == cx.program[locations[0].symbol].has(Attributes::PROTECTED)),
        span,
        "either all the objects of an equivalence are protected, or none is"
    );
    let initials = Vec::from_iter(locations.iter().filter_map(|it| {
        cx.program[it.symbol].as_object().filter(|it| it.rank() == 0)?.initial.as_ref()
    }));
    ensure!(
        cx,
        initials.iter().all(|it| *it == initials[0]),
        span,
        "these objects share their storage, but their initial values differ"
    );
    for Location { symbol, offset, .. } in locations {
        let found = groups.iter().enumerate().find_map(|(index, group)| {
            Some((index, group.iter().find(|(member, _)| *member == symbol)?.1))
        });
        let (index, start) = found.unwrap_or_else(|| {
            groups.push(vec![(symbol, 0)]);
            (groups.len() - 1, 0)
        });
        anchors.push((index, start + offset));
    }
    anchors.sort_unstable();
    anchors.dedup();
    ensure!(
        cx,
        anchors.windows(2).all(|pair| pair[0].0 != pair[1].0),
        span,
        "this contradicts where other statements put these objects"
    );
    ensure!(
        cx,
        anchors.get(1).is_none_or(|it| it.0 >= commons),
        span,
        "this would join two common blocks"
    );
    for &(index, anchor) in &anchors[1..] {
        let moved = std::mem::take(&mut groups[index])
            .into_iter()
            .map(|(member, start)| (member, start - anchor + anchors[0].1));
        groups[anchors[0].0].extend(moved);
    }
    Ok(())
}

fn store_group(
    cx: &mut Context,
    mut group: Group,
    common: Option<(Name, Vec<SymbolId>)>,
) -> Result<()> {
    group.sort_by_key(|(_, start)| *start);
    let Some(&(first, origin)) = group.first() else { return Ok(()) };
    let mut size = 0;
    ensure!(
        cx,
        common.is_none() || origin == 0,
        cx.program[first].name.span,
        "this would begin before its common block"
    );
    for &(member, start) in &group {
        let has_defaults = cx.program[member]
            .as_object()
            .is_some_and(|it| cx.program.any_component(it.ty, |it| it.initial().is_some()));
        ensure!(
            cx,
            common.is_none() || !has_defaults || cx.program[member].has(Attributes::COMMON),
            cx.program[member].name.span,
            "an object with default values cannot be equivalenced into a common block"
        );
        size = size.max(fixed_size(cx, member)?.0 + (start - origin) as u64);
    }
    let (common, members) = common.map_or_else(
        || (None, group.iter().map(|it| it.0).collect()),
        |(name, members)| (Some(name), members),
    );
    let bound = common
        .as_ref()
        .and_then(|name| cx.program[cx.scope].names.get(&*format!("/{name}/")))
        .map(|&it| (cx.program[it].clone(), cx.facts(it).cloned().unwrap_or_default()));
    let label = bound
        .map(|(symbol, facts)| entities::binding_label(cx, &symbol.name, symbol.attributes, &facts))
        .transpose()?
        .flatten();
    let overlay = cx.program.add_overlay(Overlay { scope: cx.scope, common, label, size, members });
    cx.program[cx.scope].overlays.push(overlay);
    group.into_iter().for_each(|(member, start)| {
        cx.change_object(member, |it| it.overlay = Some((overlay, (start - origin) as u64)))
    });
    Ok(())
}
