//! The part of a nest that one launch of a flat kernel runs on a GPU.
//!
//! The runtime cuts a nest into boxes of 2³¹ iterations at most, and nearly all nests are one box. So a
//! thread finds its place with 32 bits, in a quarter of the instructions that [`Counted`](super::Counted)
//! takes. Here too each inner length comes with its reciprocal.

use abi::map::MapFlags;
use hir::*;

use super::counted::ceiling_log2;
use super::{Header, number};

/// A longer loop divides as if it had this length, which leaves any thread's number whole.
const LONGEST: u64 = 1 << 31;

#[derive(Clone)]
pub struct Part {
    /// The `U32` that numbers its last iteration.
    pub last: Expr,
    /// Its first position in each loop, outermost first.
    firsts: Vec<Expr>,
    /// For each loop but the outermost, the words that [`reciprocal`] gives.
    lengths: Vec<[Expr; 3]>,
}

/// A length, negated so that a remainder is one multiplication and addition. Then 2 to the power of
/// `31 + shift` over the length, rounded up. Then the shift.
fn reciprocal(module: &mut Module, block: &mut Block, count: Expr) -> [Expr; 3] {
    let length = module.keep(block, count.max(number(1)).min(number(LONGEST)));
    let shift = module.keep(block, ceiling_log2(length.clone()));
    let power = number(LONGEST).binary(BinaryOp::ShiftLeft, shift.clone());
    [number(0) - length.clone(), (power - 1) / length + 1, shift]
}

impl Part {
    /// The words that the host passes for a nest with these counts, outermost first. Evaluates what
    /// they share at the end of `block`.
    pub fn words(module: &mut Module, block: &mut Block, counts: &[Expr]) -> Vec<(Expr, MapFlags)> {
        let for_runtime = [number(0)].into_iter().chain(counts.iter().cloned());
        let mut words = Vec::from_iter(for_runtime.map(|it| (it, MapFlags::OF_NEST)));
        for count in &counts[1..] {
            words
                .extend(reciprocal(module, block, count.clone()).map(|it| (it, MapFlags::empty())));
        }
        words
    }

    /// Reads an array that holds the [`Part::words`] of these loops, as the runtime has left them.
    pub fn in_array(module: &Module, array: VarId, headers: &[Header]) -> Part {
        let mut indices = 0..;
        let mut next = |ty: Type| {
            let index = number(indices.next().unwrap_or_default());
            module.place(array).index(index).load().convert(ty)
        };
        Part {
            last: next(Type::U32),
            firsts: headers.iter().map(|it| next(it.position_type())).collect(),
            lengths: headers[1..].iter().map(|_| [(); 3].map(|()| next(Type::U32))).collect(),
        }
    }

    /// The position in each loop, innermost first, of the iteration that a `U32` numbers in the part.
    pub fn positions(&self, module: &mut Module, block: &mut Block, mut rest: Expr) -> Vec<Expr> {
        let mut digits = Vec::new();
        for [negated, fraction, shift] in self.lengths.iter().rev().cloned() {
            let product = (rest.clone() * 2).convert(Type::U64) * fraction.convert(Type::U64);
            let high = product.binary(BinaryOp::ShiftRight, number(32)).convert(Type::U32);
            let outer = module.keep(block, high.binary(BinaryOp::ShiftRight, shift));
            digits.push(module.keep(block, outer.clone() * negated + rest));
            rest = outer;
        }
        digits.push(rest);
        let firsts = self.firsts.iter().rev().cloned();
        digits
            .into_iter()
            .zip(firsts)
            .map(|(digit, first)| digit.convert(first.ty.clone()) + first)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotient_is_exact_for_every_number_of_a_thread() {
        let mut module = Module::new("", SourceLanguage::C);
        let powers = (0..40).flat_map(|bits| [0, 1, 2].map(|near| (1_u64 << bits) + near - 1));
        for count in powers.chain([7, 641, 1_000_003]).filter(|&it| it > 0) {
            let words = reciprocal(&mut module, &mut Block::new(), number(count));
            let [_, fraction, shift] = words.map(|it| it.as_int().unwrap() as u32);
            let top = (LONGEST - 1) / count * count;
            let dividends = [0, count - 1, count, top.saturating_sub(1), top, LONGEST - 1];
            for dividend in dividends.into_iter().filter(|&it| it < LONGEST) {
                let quotient = (2 * dividend * u64::from(fraction)) >> 32 >> shift;
                assert_eq!(quotient, dividend / count, "{dividend} / {count}");
            }
        }
    }
}
