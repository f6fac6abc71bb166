//! Cuts a piece around the pieces inside it, so that every byte moves by one rule.
//!
//! With `map(to: s) map(from: s.b, s.d[1:n])`, the holes in `s` are `s.b` and `s.d[1:n]`. A sweep
//! over them, in the order of their addresses, leaves the gaps before, between and after them. The
//! sweep is written in expressions, which fold where the offsets are constants. Where even the
//! holes' order depends on run-time indices, a sorting network comes first.

use abi::map::MapFlags;
use hir::Expr;

use crate::locate::{Link, Piece, Position, Value};
use crate::planner::Planner;
use crate::request::MOTION;
use crate::{Rule, Strides};

/// A start and an end.
type Hole = [Expr; 2];

/// Whether `inner` is a finer part of the container than `outer`, and may lie in it.
pub fn may_hold(outer: &Piece, inner: &Piece) -> bool {
    let (around, within) = (&outer.link.path, &inner.link.path);
    let may_meet = |(a, b): (&Position, &Position)| match (a, b) {
        (Position::Field(a), Position::Field(b)) => a == b,
        // Pointers of different types reach the same bytes by unrelated paths.
        _ => true,
    };
    if let (Some(a), Some(b)) = (constant_range(outer), constant_range(inner)) {
        let is_deeper = around.len() < within.len() && around.iter().zip(within).all(may_meet);
        let is_inside = a.start <= b.start && b.end <= a.end;
        return if is_inside { a != b || is_deeper } else { is_deeper && a.contains(&b.start) };
    }
    let depth =
        |path: &[Position]| (path.len(), !matches!(path.last(), Some(Position::Section { .. })));
    depth(around) < depth(within) && around.iter().zip(within).all(may_meet)
}

pub fn surely_holds(outer: &Piece, inner: &Piece) -> bool {
    let ranges = constant_range(outer).zip(constant_range(inner));
    ranges.is_some_and(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
}

fn constant_range(piece: &Piece) -> Option<std::ops::Range<i128>> {
    if piece.strides.is_some() {
        return None;
    }
    let (start, size) = (piece.link.offset.as_int()?, piece.size.as_int()?);
    (size >= 0).then_some(start..start + size)
}

/// The end of a piece; or its start, if it has gaps and so is no range of bytes.
fn solid_end(piece: &Piece) -> Expr {
    let is_solid = piece.strides.as_ref().map_or(Expr::bool(true), |it| it.fill(&piece.size));
    is_solid.select(piece.end(), piece.link.offset.clone())
}

/// Whether `a` is sure to start no later than `b`.
fn is_in_order(a: &Piece, b: &Piece) -> bool {
    if let (Some(a), Some(b)) = (a.link.offset.as_int(), b.link.offset.as_int()) {
        return a <= b;
    }
    match a.link.path.iter().zip(&b.link.path).find(|(a, b)| a != b) {
        None => a.link.path.len() <= b.link.path.len(),
        Some((Position::Field(a), Position::Field(b))) => a.offset < b.offset,
        Some((
            Position::Element { index: Value::Constant(a), scale: first },
            Position::Element { index: Value::Constant(b), scale: second },
        )) => first == second && a < b,
        Some(_) => false,
    }
}

impl Planner<'_> {
    /// What is left of `piece` without the other pieces of its group.
    pub fn cut(&mut self, piece: &Piece, group: &[Piece]) -> Vec<Piece> {
        let is_hole = |inner: &&Piece| {
            !inner.is_support
                && inner.origin.rule != Rule::Parent
                && inner.size.as_int() != Some(0)
                && may_hold(piece, inner)
        };
        let holes: Vec<&Piece> = group.iter().filter(is_hole).collect();
        if holes.is_empty() || piece.expansion.is_some() {
            return vec![piece.clone()];
        }
        let mut gaps = Vec::new();
        // The gaps hide a bad length from the runtime, so it sees the whole as well.
        if piece.size.as_int().is_none_or(|size| size < 0) {
            gaps.push(Piece { flags: piece.flags - MOTION, ..piece.clone() });
        }
        if !piece.flags.intersects(MOTION) {
            return gaps;
        }
        let end = self.keep(solid_end(piece));
        if let Some(Strides { first, mut dimensions }) = piece.strides.clone() {
            // One that turns out to have gaps is not cut, and moves whole.
            let is_cut = piece.link.offset.clone().less_than(end.clone());
            dimensions[0][0] = is_cut.select(Expr::i64(0), dimensions[0][0].clone());
            let (strides, flags) =
                (Some(Strides { first, dimensions }), piece.flags - MapFlags::PRESENT);
            gaps.push(Piece { strides, flags, ..piece.clone() });
        }
        let mut cursor = piece.link.offset.clone();
        for [start, stop] in self.sorted(holes).into_iter().chain([[end.clone(), end.clone()]]) {
            let size = (start.min(end.clone()) - cursor.clone()).max(Expr::i64(0));
            if size.as_int() != Some(0) {
                gaps.push(Piece {
                    link: Link { offset: cursor.clone(), ..piece.link.clone() },
                    size: self.keep(size),
                    strides: None,
                    // A gap may turn out empty, and then lie outside what is present.
                    flags: piece.flags - MapFlags::PRESENT,
                    origin: piece.origin.because(Rule::Gap),
                    ..piece.clone()
                });
            }
            cursor = self.keep(cursor.max(stop.min(end.clone())));
        }
        gaps
    }

    fn sorted(&mut self, mut holes: Vec<&Piece>) -> Vec<Hole> {
        if holes.iter().all(|hole| hole.link.offset.as_int().is_some()) {
            holes.sort_by_key(|hole| hole.link.offset.as_int());
        } else {
            holes.sort_by_key(|hole| &hole.link.path);
        }
        let mut sorted: Vec<Hole> = Vec::new();
        for (index, hole) in holes.iter().enumerate() {
            sorted.push([hole.link.offset.clone(), self.keep(solid_end(hole))]);
            let in_order = holes[..index].iter().take_while(|earlier| is_in_order(earlier, hole));
            for later in (in_order.count() + 1..=index).rev() {
                self.order(&mut sorted[later - 1..=later]);
            }
        }
        sorted
    }

    /// Swaps a pair of holes, at run time, if the second starts first.
    fn order(&mut self, pair: &mut [Hole]) {
        let [first, second] = pair else { return };
        let swaps = self.keep(second[0].clone().less_than(first[0].clone()));
        for (a, b) in first.iter_mut().zip(second) {
            let low = self.keep(swaps.clone().select(b.clone(), a.clone()));
            *b = self.keep(swaps.clone().select(a.clone(), b.clone()));
            *a = low;
        }
    }
}
