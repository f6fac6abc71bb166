//! The counts of a nest as the host finds them, so that a GPU's threads neither count nor divide.
//!
//! A GPU has no instruction for division. So the length of each inner loop comes with its reciprocal,
//! as a fraction of 64 bits and a shift, which give the exact quotient of any number below 2⁶³.

use hir::*;

use super::number;

/// All its expressions are `U64`.
#[derive(Clone)]
pub struct Counted {
    /// The number of the last iteration, which wraps if there is none.
    pub last: Expr,
    /// One for each loop but the outermost, in their order.
    pub lengths: Vec<Divisor>,
}

#[derive(Clone)]
pub struct Divisor {
    pub value: Expr,
    /// 2 to the power of `63 + shift`, over the value, and rounded up.
    fraction: Expr,
    /// The value's binary logarithm, rounded up.
    shift: Expr,
}

const WIDE: Type = Type::Int { bits: 128, signed: false };

/// Of a `U64` that is not 0, and is cheap to repeat.
pub fn ceiling_log2(value: Expr) -> Expr {
    let zeros = match value.as_int() {
        Some(known) => number((known as u64 - 1).leading_zeros().into()),
        None => {
            Expr::intrinsic(Intrinsic::Named("ctlz"), [value - 1, Expr::bool(false)], Type::U64)
        }
    };
    number(64) - zeros
}

impl Divisor {
    /// Evaluates its parts at the end of `block`.
    fn of(module: &mut Module, block: &mut Block, value: Expr) -> Divisor {
        let nonzero = module.keep(block, value.clone().max(number(1)));
        let shift = module.keep(block, ceiling_log2(nonzero.clone()));
        let exponent = (shift.clone() + 63).convert(WIDE);
        let power = Expr::int(1, WIDE).binary(BinaryOp::ShiftLeft, exponent);
        let fraction = ((power - 1) / nonzero.convert(WIDE)).convert(Type::U64) + 1;
        Divisor { value, fraction: module.keep(block, fraction), shift }
    }

    pub fn quotient(&self, dividend: Expr) -> Expr {
        let product = (dividend * 2).convert(WIDE) * self.fraction.clone().convert(WIDE);
        let high = product.binary(BinaryOp::ShiftRight, Expr::int(64, WIDE)).convert(Type::U64);
        high.binary(BinaryOp::ShiftRight, self.shift.clone())
    }
}

impl Counted {
    /// From each loop's count, outermost first. Evaluates its parts at the end of `block`.
    pub fn of(module: &mut Module, block: &mut Block, counts: &[Expr]) -> Counted {
        let total = counts.iter().cloned().fold(number(1), |all, count| all * count);
        let inner = counts.iter().skip(1).cloned();
        let lengths = inner.map(|it| Divisor::of(module, block, it)).collect();
        Counted { last: module.keep(block, total - 1), lengths }
    }

    pub fn into_words(self) -> Vec<Expr> {
        let parts = self.lengths.into_iter().flat_map(|it| [it.value, it.fraction, it.shift]);
        [self.last].into_iter().chain(parts).collect()
    }

    /// Reads an array that holds what [`Counted::into_words`] gave.
    pub fn in_array(module: &Module, array: VarId) -> Counted {
        let word = |index: u64| module.place(array).index(number(index)).load();
        let words = module.size_of(&module[array].ty).unwrap_or_default() / 8;
        let divisor = |at| Divisor { value: word(at), fraction: word(at + 1), shift: word(at + 2) };
        Counted { last: word(0), lengths: (1..words).step_by(3).map(divisor).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotient_is_exact_up_to_the_largest_number_of_an_iteration() {
        const LARGEST: u64 = i64::MAX as u64;
        let mut module = Module::new("", SourceLanguage::C);
        let powers =
            (0..63).flat_map(|bits| [-1, 0, 1].map(|near| ((1_i64 << bits) + near) as u64));
        for value in powers.chain([7, 641, 1_000_003, LARGEST]).filter(|&it| it > 0) {
            let divisor = Divisor::of(&mut module, &mut Block::new(), number(value));
            let top = LARGEST / value * value;
            for dividend in [0, value - 1, value, top - 1, top, LARGEST] {
                let quotient = divisor.quotient(number(dividend)).as_int();
                assert_eq!(quotient, Some((dividend / value).into()), "{dividend} / {value}");
            }
        }
    }
}
