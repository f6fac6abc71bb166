//! Turns a rule on numbers of up to 128 bits into the machine's instructions.

use std::array;
use std::sync::Arc;

use super::Result;
use super::shape::{Part, Scalar};
use crate::assemble::Assembler;
use crate::code::Operand;

pub trait Rule<const N: usize>: Fn([u128; N]) -> u128 + Send + Sync + 'static {}
impl<const N: usize, F: Fn([u128; N]) -> u128 + Send + Sync + 'static> Rule<N> for F {}

/// The rule's result is cut to the part's width.
pub fn derive<const N: usize>(
    code: &mut Assembler,
    part: Part,
    operands: [Scalar; N],
    rule: impl Rule<N>,
) -> Scalar {
    if part.is_wide() || operands.iter().any(|operand| operand.part.is_wide()) {
        return derive_wide(code, part, operands, Arc::new(rule));
    }
    let mask = part.mask() as u64;
    part.held_in(code.derive(operands.map(|operand| operand.low), move |words| {
        rule(words.map(u128::from)) as u64 & mask
    }))
}

fn derive_wide<const N: usize>(
    code: &mut Assembler,
    part: Part,
    operands: [Scalar; N],
    rule: Arc<dyn Rule<N>>,
) -> Scalar {
    const { assert!(N <= 3) };
    let words: [Operand; 6] = array::from_fn(|index| {
        operands
            .get(index / 2)
            .map_or(Operand::Constant(0), |operand| [operand.low, operand.high][index % 2])
    });
    let mut half = |shift: u32| {
        let rule = Arc::clone(&rule);
        code.derive(words, move |words| {
            let operands = array::from_fn(|index| {
                u128::from(words[2 * index + 1]) << 64 | u128::from(words[2 * index])
            });
            ((rule(operands) & part.mask()) >> shift) as u64
        })
    };
    Scalar {
        part,
        low: half(0),
        high: if part.is_wide() { half(64) } else { Operand::Constant(0) },
    }
}

/// One scalar of a result, and the scalars at the same place in the operands.
pub struct Element<'e> {
    pub code: &'e mut Assembler,
    pub part: Part,
    pub operands: &'e [Scalar],
}

impl Element<'_> {
    /// Takes the first N operands.
    pub fn on_bits<const N: usize>(self, rule: impl Rule<N>) -> Result<Scalar> {
        let operands = *self.operands.first_chunk().ok_or("it lacks an operand")?;
        Ok(derive(self.code, self.part, operands, rule))
    }

    pub fn on_reals<const N: usize>(
        self,
        rule: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
    ) -> Result<Scalar> {
        let real = self.part.format()?;
        self.on_bits(move |operands: [u128; N]| {
            real.write(rule(operands.map(|bits| real.read(bits as u64)))).into()
        })
    }
}

/// Applies an operation at each place of a vector. An operand that is one scalar serves them all.
pub fn elementwise(
    code: &mut Assembler,
    parts: &[Part],
    operands: &[Vec<Scalar>],
    mut operation: impl FnMut(Element<'_>) -> Result<Scalar>,
) -> Result<Vec<Scalar>> {
    let element = |(index, &part): (usize, &Part)| {
        let operands = Vec::from_iter(
            operands.iter().filter_map(|all| all.get(index).or(all.first())).copied(),
        );
        operation(Element { code, part, operands: &operands })
    };
    parts.iter().enumerate().map(element).collect()
}
