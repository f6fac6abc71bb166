//! Statements that look independent, or like reductions, and most often are not.

use super::model::*;
use super::parts::{Open, Parts};

pub fn of_data(parts: &mut Parts) -> Option<Vec<Stmt>> {
    parts.limit(parts.depths(), Freedom::Unknown);
    match parts.random.u32(..3) {
        0 => colliding_subscripts(parts),
        1 => second_name(parts),
        _ => carried_scalar(parts),
    }
}

fn colliding_subscripts(parts: &mut Parts) -> Option<Vec<Stmt>> {
    let (index, other) = (parts.any_index(), parts.any_index());
    if parts.is_c() && parts.one_in(8) {
        let view = parts.array(|it| it.rank == 2 && it.ty == Type::Double)?;
        parts.nest.views[view].form = Form::Rows(2);
        let place = Place::Element(view, vec![index, other.join(Operator::Divide, 50)]);
        return Some(vec![Stmt::Assign(place.clone(), parts.value() - place.load())]);
    }
    let view = parts.array(|it| it.rank == 1)?;
    let same = |at: Expr| [at.clone(), at];
    let shift = Expr::Size(Size::Shift);
    let [written, read] = match parts.random.u32(..10) {
        0 => same(index.join(Operator::Remainder, parts.random.i64(2..35))),
        1 => same(index.join(Operator::Divide, 2)),
        2 => same(Expr::Shuffled(index.into()).join(Operator::Divide, parts.random.i64(1..4))),
        3 => same((index * 16).to(Type::Byte)),
        4 => same(index * (shift + 1) + other * Expr::Size(Size::Short).join(Operator::Divide, 4)),
        5 => [index.clone() + 1, index + 1 + shift],
        6 => [index.clone() + 1, (index + 1).to(Type::Unsigned) + shift],
        7 => [index.clone() * 2, index * 3 + parts.random.i64(0..3)],
        8 => [index.clone(), Expr::Size(Size::Long) - index],
        _ => [index + other, parts.random.i64(0..20).into()],
    };
    let is_double = OBJECTS[parts.nest.views[view].object].ty == Type::Double;
    let read = match is_double && parts.one_in(5) {
        true => Expr::Half(Expr::Pair(view, read.into()).into()).to(Type::Int),
        false => Place::Element(view, vec![read]).load(),
    };
    let store = if is_double && parts.one_in(5) { Stmt::Put } else { Stmt::Assign };
    Some(vec![store(Place::Element(view, vec![written]), parts.value() - read)])
}

fn second_name(parts: &mut Parts) -> Option<Vec<Stmt>> {
    let offset = parts.pick(&[1, 1, 2, 30]);
    let mut views = parts.aliases(offset)?;
    parts.random.shuffle(&mut views);
    let at = parts.flattened(&parts.depths());
    let read = if parts.one_in(4) { 5.into() } else { at.clone() };
    let value = parts.value() - Place::Element(views[1], vec![read]).load();
    Some(vec![Stmt::Assign(Place::Element(views[0], vec![at]), value)])
}

fn carried_scalar(parts: &mut Parts) -> Option<Vec<Stmt>> {
    let view = parts.array(|it| it.ty == Type::Double)?;
    let element = Place::Element(view, parts.distinct(view, parts.depths()));
    let (value, kind) = (parts.value(), parts.random.u32(..9));
    let is_test = kind == 0 && parts.is_c();
    let scalar = parts.scalar(if is_test { Type::Truth } else { Type::Int }, 1, Fate::Live);
    let set = |value: Expr| Stmt::Assign(scalar.clone(), value);
    let (own, whole) = (scalar.load(), value.clone().to(Type::Int));
    let keep = Stmt::Assign(element.clone(), own.clone());
    Some(match kind {
        _ if is_test => vec![set(own.join(Operator::And, Expr::Touch(element)))],
        0 | 1 => vec![set(own + whole), keep],
        2 => vec![Stmt::If(parts.condition(), vec![set(whole)]), keep],
        3 => vec![keep, set(whole)],
        4 => vec![set(own + Expr::Half((value - 5).into()))],
        5 => vec![set(whole - own)],
        6 => vec![
            set(own.clone() + whole - 6),
            set(own.join(Operator::Max, Expr::from(0).to(Type::Int))),
        ],
        7 => vec![Stmt::If(own.clone().join(Operator::Less, 60), vec![set(own + whole)])],
        _ => vec![Stmt::If(parts.condition(), vec![set(whole)])],
    })
}

/// An outermost loop that its own body ends, or whose limit that changes.
pub fn of_control(parts: &mut Parts, fill: impl FnOnce(&mut Parts) -> Vec<Stmt>) -> Stmt {
    parts.loops.push(Open { bound: Expr::Size(Size::Long), freedom: Freedom::Unknown });
    let is_late = Expr::from(20).join(Operator::Less, Expr::Index(0));
    let condition = is_late.join(Operator::And, parts.condition());
    let mut body = fill(parts);
    parts.loops.pop();
    let (end, action) = if parts.random.bool() {
        (Expr::Size(Size::Long), Stmt::Break)
    } else {
        let limit = parts.scalar(Type::Int, 33, Fate::Live);
        (limit.load(), Stmt::Assign(limit, 25.into()))
    };
    body.push(Stmt::If(condition, vec![action]));
    Stmt::Loop(Loop {
        depth: 0,
        ty: Type::Int,
        start: 0,
        end,
        step: 1,
        body,
        freedom: Freedom::Unknown,
    })
}
