//! The builtins that pick the lanes of vectors.

use hir::{Block, Expr};

use crate::check::vectors::{self, from_lanes};
use crate::lower::Lowering;
use crate::operand::{Lvalue, Value};
use crate::types::Type;
use crate::{Result, ast};

impl Lowering<'_> {
    /// Picks lanes of one vector, or of two that lie end to end, by a vector of positions.
    pub(super) fn shuffle(
        &mut self,
        sources: &[ast::Expr],
        mask: &ast::Expr,
        out: &mut Block,
    ) -> Result<Value> {
        let (vectors, element, lanes) = self.shuffled(sources, out)?;
        let positions = self.value(mask)?;
        let (positions, position_type, count) =
            vectors::stored(self.unit, positions, mask.span, out)?;
        if count != lanes || !position_type.is_integer() {
            return Err(self
                .unit
                .error(mask.span, format!("expected a vector of {lanes} integers")));
        }
        let each = (0..lanes).map(|lane| {
            vectors::picked(
                self.unit,
                &vectors,
                lanes,
                vectors::load_lane(self.unit, &positions, Expr::i64(lane.into())),
            )
        });
        Ok(from_lanes(each.collect(), element))
    }

    /// Picks lanes of two vectors by constants.
    pub(super) fn shuffle_by_constants(
        &mut self,
        sources: &[ast::Expr],
        positions: &[ast::Expr],
        out: &mut Block,
    ) -> Result<Value> {
        let (vectors, element, lanes) = self.shuffled(sources, out)?;
        if !positions.len().is_power_of_two() {
            return Err(self
                .unit
                .error(sources[0].span, "the number of a vector's lanes is a power of two"));
        }
        let each = positions.iter().map(|position| {
            let index = self.integer_constant(position)?;
            Ok(vectors::picked(self.unit, &vectors, lanes, Expr::int(index, hir::Type::I64)))
        });
        Ok(from_lanes(each.collect::<Result<_>>()?, element))
    }

    fn shuffled(
        &mut self,
        sources: &[ast::Expr],
        out: &mut Block,
    ) -> Result<(Vec<Lvalue>, Type, u32)> {
        let first = self.value(&sources[0])?;
        let (first, element, lanes) = vectors::stored(self.unit, first, sources[0].span, out)?;
        let mut vectors = vec![first];
        if let Some(source) = sources.get(1) {
            let second = self.converted(source, &vectors[0].ty)?;
            vectors.push(vectors::stored(self.unit, second, source.span, out)?.0);
        }
        Ok((vectors, element, lanes))
    }
}
