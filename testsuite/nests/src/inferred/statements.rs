//! Loops, and the statements in them. Each kind of statement says which of the loops around it stay
//! independent, and keeps to arrays and scalars of its own.

use super::hazards;
use super::model::*;
use super::parts::{Open, Parts};

const DEEPEST: usize = 3;

type Block = Vec<Stmt>;

/// A loop with whatever `fill` puts in it.
fn looping(parts: &mut Parts, fill: impl FnOnce(&mut Parts) -> Block) -> Stmt {
    let depth = parts.loops.len();
    let has_long = parts.loops.iter().any(|it| matches!(it.bound, Expr::Size(Size::Long)));
    let bound = match parts.random.u32(..6) {
        0 => parts.random.i64(3..=6).into(),
        _ if has_long || depth == 0 && parts.one_in(5) => Expr::Size(Size::Short),
        _ => Expr::Size(Size::Long),
    };
    let (mut end, mut bound) = (bound.clone(), bound);
    if depth == 1 && parts.one_in(8) {
        (end, bound) = (Expr::Index(0).to(Type::Int) + 1, parts.loops[0].bound.clone());
    }
    let (start, step) = (parts.pick(&[0, 0, 1]), parts.pick(&[1, 1, 1, 1, 1, 1, 2, -1]));
    let is_unsigned = parts.is_c() && step > 0 && parts.one_in(8);
    let ty =
        if is_unsigned { Type::Unsigned } else { parts.pick(&[Type::Int, Type::Int, Type::Long]) };
    parts.loops.push(Open { bound, freedom: Freedom::Independent });
    let known = parts.known.len();
    let body = fill(parts);
    parts.known.truncate(known);
    let freedom = parts.loops.pop().map_or(Freedom::Unknown, |it| it.freedom);
    Stmt::Loop(Loop { depth, ty, start, end, step, body, freedom })
}

pub fn outermost(parts: &mut Parts) -> Stmt {
    let depth = parts.pick(&[1, 1, 2, 2, 2, DEEPEST]);
    // A loop directive needs a loop that can be counted.
    if parts.nest.style != Style::Auto && parts.one_in(12) {
        hazards::of_control(parts, |parts| body(parts, depth))
    } else {
        looping(parts, |parts| body(parts, depth))
    }
}

fn body(parts: &mut Parts, depth: usize) -> Block {
    let mut block = Block::new();
    if parts.loops.len() == depth {
        (0..parts.random.u32(1..=3)).for_each(|_| block.extend(statement(parts)));
        return block;
    }
    if parts.one_in(4) {
        block.extend(statement(parts));
    }
    block.push(looping(parts, |parts| body(parts, depth)));
    if parts.one_in(5) {
        block.extend(statement(parts));
    }
    block
}

fn statement(parts: &mut Parts) -> Block {
    let found = match parts.random.u32(..24) {
        0..7 => store(parts),
        7 | 8 => store_beside_reads(parts),
        9 => store_through_alias(parts),
        10 | 11 => Some(private_scalar(parts)),
        12 => scratch_array(parts),
        13 if parts.loops.len() < DEEPEST => inner_sum(parts),
        14 | 15 => accumulate_into_element(parts),
        16 | 17 => recurrence(parts),
        18..21 => hazards::of_data(parts),
        _ => None,
    };
    found.unwrap_or_else(|| (0..parts.random.u32(1..=3)).map(|_| accumulate(parts)).collect())
}

/// An element that no other iteration of the loops around has.
fn own_element(parts: &mut Parts) -> Option<Place> {
    let view = parts.array(|_| true)?;
    Some(Place::Element(view, parts.distinct(view, parts.depths())))
}

fn store(parts: &mut Parts) -> Option<Block> {
    let (place, mut value) = (own_element(parts)?, parts.value());
    if parts.one_in(3) {
        value = value + place.load();
    }
    let is_call = parts.nest.type_of(&place) == Type::Double && parts.one_in(5);
    let mut stmt = if is_call { Stmt::Put } else { Stmt::Assign }(place.clone(), value);
    if parts.one_in(4) {
        stmt = Stmt::If(parts.condition(), vec![stmt]);
    }
    parts.known.push(place.load());
    Some(vec![stmt])
}

/// Reads elements of an array that lie between those that are written, or in another part of it.
fn store_beside_reads(parts: &mut Parts) -> Option<Block> {
    let (view, depths) = (parts.array(|_| true)?, parts.depths());
    let (at, index) = (parts.flattened(&depths), parts.any_index());
    let [written, read] = match (parts.nest.views[view].rank, parts.random.bool()) {
        (1, true) if depths.len() == 1 => {
            let bound = parts.loops[0].bound.clone();
            [vec![index.clone()], vec![bound + index]]
        }
        (1, _) => [vec![at.clone() * 2], vec![at * 2 + parts.pick(&[1, 3, 5])]],
        _ => [vec![at, 0.into()], vec![index, parts.random.i64(1..4).into()]],
    };
    let value = Place::Element(view, read).load() + parts.value();
    Some(vec![Stmt::Assign(Place::Element(view, written), value)])
}

/// Two names for one array, which meet in no element or only in the iteration's own.
fn store_through_alias(parts: &mut Parts) -> Option<Block> {
    let offset = if parts.loops.len() == 1 { parts.pick(&[0, 500]) } else { 0 };
    let [first, second] = parts.aliases(offset)?;
    let at = vec![parts.flattened(&parts.depths())];
    let value = Place::Element(second, at.clone()).load() + parts.value();
    Some(vec![Stmt::Assign(Place::Element(first, at), value)])
}

fn private_scalar(parts: &mut Parts) -> Block {
    let (ty, is_live) = (parts.pick(&[Type::Double, Type::Int]), parts.one_in(4));
    let scalar = parts.scalar(ty, 1, if is_live { Fate::Live } else { Fate::Dead });
    if is_live {
        parts.limit(parts.depths(), Freedom::Inferable);
    }
    let mut block = vec![Stmt::Assign(scalar.clone(), parts.value())];
    if parts.one_in(3) {
        let change = Stmt::Assign(scalar.clone(), scalar.load() + parts.value());
        block.push(Stmt::If(parts.condition(), vec![change]));
    }
    parts.known.push(scalar.load());
    block.extend(store(parts).into_iter().flatten());
    block
}

fn scratch_array(parts: &mut Parts) -> Option<Block> {
    let place = own_element(parts)?;
    let view = parts.add_view(View { object: 0, offset: 0, rank: 1, form: Form::Scratch });
    let cell = |at: Expr| Place::Element(view, vec![at]);
    let mut block = Block::new();
    if parts.random.bool() {
        block.extend((0..SCRATCH_LENGTH).map(|at| Stmt::Assign(cell(at.into()), parts.value())));
    } else {
        let (depth, end) = (parts.loops.len(), SCRATCH_LENGTH.into());
        let body = vec![Stmt::Assign(cell(Expr::Index(depth)), parts.value() + Expr::Index(depth))];
        // So short a loop is not worth threads, and is not counted.
        let freedom = Freedom::Unknown;
        block.push(Stmt::Loop(Loop {
            depth,
            ty: Type::Int,
            start: 0,
            end,
            step: 1,
            body,
            freedom,
        }));
    }
    let varying = parts.any_index().join(Operator::Remainder, SCRATCH_LENGTH);
    let other = parts.pick(&[varying, 3.into(), 2.into()]);
    block.push(Stmt::Assign(place, cell(0.into()).load() - cell(other).load()));
    Some(block)
}

fn inner_sum(parts: &mut Parts) -> Option<Block> {
    let (place, sum) = (own_element(parts)?, parts.scalar(Type::Double, 0, Fate::Dead));
    let inner = looping(parts, |parts| {
        parts.limit([parts.loops.len() - 1], Freedom::Inferable);
        vec![Stmt::Assign(sum.clone(), sum.load() + parts.value())]
    });
    Some(vec![Stmt::Assign(sum.clone(), parts.value()), inner, Stmt::Assign(place, sum.load())])
}

/// `y(i) = y(i) + ...`, which is a reduction for the loops inside that of `i`.
fn accumulate_into_element(parts: &mut Parts) -> Option<Block> {
    let (view, mut depths) = (parts.array(|it| it.ty != Type::Float)?, parts.depths());
    let missing = depths.remove(parts.random.usize(..depths.len()));
    let is_innermost = missing == depths.len() && missing > 0;
    parts.limit([missing], if is_innermost { Freedom::Inferable } else { Freedom::Unknown });
    let place = Place::Element(view, parts.distinct(view, depths));
    Some(vec![Stmt::Assign(place.clone(), place.load() + parts.value())])
}

/// Reads what an earlier or a later iteration of one loop writes.
fn recurrence(parts: &mut Parts) -> Option<Block> {
    let (view, mut depths) = (parts.array(|it| it.rank == 2)?, parts.depths());
    let carrier = depths.remove(parts.random.usize(..depths.len()));
    parts.limit([carrier], Freedom::Unknown);
    let (along, across) = (Expr::Index(carrier), parts.flattened(&depths));
    let mut sides = [
        vec![along.clone() + parts.random.i64(1..=2), across.clone()],
        vec![along, across.clone()],
    ];
    // A diagonal one leaves the inner loops free only while the outermost runs in order.
    if carrier == 0 && parts.one_in(3) {
        sides[1][1] = across + 1;
    }
    if parts.random.bool() {
        sides.iter_mut().for_each(|side| side.reverse());
    }
    parts.random.shuffle(&mut sides);
    let [written, read] = sides.map(|at| Place::Element(view, at));
    Some(vec![Stmt::Assign(written, read.load() + parts.value())])
}

fn accumulate(parts: &mut Parts) -> Stmt {
    let (ty, value) = (parts.pick(&[Type::Double, Type::Int, Type::Long]), parts.value());
    let (ty, operator, name, initial, term) = match parts.random.u32(..12) {
        0 | 1 => (ty, Operator::Max, "max", -50, value.to(ty)),
        2 => (ty, Operator::Min, "min", 50, value.to(ty)),
        3 => (Type::Int, Operator::Xor, "ieor", 5, (value.clone() * value).to(Type::Int)),
        4 => (Type::Truth, Operator::And, ".and.", 1, Expr::from(-3).join(Operator::Less, value)),
        5 => (Type::Truth, Operator::Or, ".or.", 0, Expr::from(14).join(Operator::Less, value)),
        6 if parts.is_c() => (Type::Byte, Operator::Add, "+", 7, value.to(Type::Int)),
        7 => (ty, Operator::Subtract, "+", 3, value.to(ty)),
        8 => (Type::Double, Operator::Add, "+", 1, value),
        _ => (ty, Operator::Add, "+", 2, value.to(ty)),
    };
    let total = parts.scalar(ty, initial, Fate::Reduced(name));
    let is_extreme = matches!(operator, Operator::Max | Operator::Min);
    if is_extreme && parts.random.bool() {
        let [low, high] = if operator == Operator::Max {
            [total.load(), term.clone()]
        } else {
            [term.clone(), total.load()]
        };
        parts.limit(parts.depths(), Freedom::Inferable);
        return Stmt::If(low.join(Operator::Less, high), vec![Stmt::Assign(total, term)]);
    }
    let update = match operator == Operator::Add && parts.one_in(4) {
        true => Stmt::Assign(total.clone(), term.join(operator, total.load())),
        false => Stmt::Assign(total.clone(), total.load().join(operator, term)),
    };
    if parts.one_in(5) { Stmt::If(parts.condition(), vec![update]) } else { update }
}
