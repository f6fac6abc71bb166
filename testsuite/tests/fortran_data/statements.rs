//! The statements of kernels. `@N` stands for the array of operand N, which the model replaces with
//! its copy. Every value is a small whole number, so all arithmetic is exact.

use fastrand::Rng;

use crate::operand::Operand;
use crate::sections::{Section, Triplet, list, pick};

const INDICES: [&str; 3] = ["i1", "i2", "i3"];

/// Makes statements that store to the target, and stay within the window.
pub struct Writer<'a> {
    pub random: &'a mut Rng,
    pub window: &'a Section,
    pub target: &'a Operand,
    /// What may be read, which may include the target.
    pub sources: Vec<&'a Operand>,
    /// A scalar that each value includes.
    pub term: String,
}

pub fn part(operand: &Operand, section: &Section) -> String {
    format!("@{}({})", operand.number, operand.subscripts(section, ""))
}

impl Writer<'_> {
    fn element(&self, operand: &Operand, is_mirrored: bool) -> String {
        let subscript = |((index, range), lower): ((&str, &Triplet), &i32)| match is_mirrored {
            true => format!("{} - {index}", lower + range.first + range.last()),
            false => format!("{lower} + {index}"),
        };
        let subscripts = INDICES.into_iter().zip(self.window).zip(&operand.lowers).map(subscript);
        format!("@{}({})", operand.number, list(subscripts))
    }

    /// `mirrors_target` lets it read another element of the target than the one that is stored.
    fn scalar(&mut self, mirrors_target: bool) -> String {
        let mut sum = format!("m + {} + 3 * {}", self.term, INDICES[self.window.len() - 1]);
        for source in self.sources.clone() {
            let may_mirror = mirrors_target || source.number != self.target.number;
            let is_mirrored = may_mirror && self.random.bool();
            sum += &format!(" + {}", self.element(source, is_mirrored));
        }
        format!("mod({sum} + i1, m)")
    }

    fn header(&self) -> String {
        list(
            INDICES
                .iter()
                .zip(self.window)
                .map(|(index, it)| format!("{index} = {}:{}", it.first, it.last())),
        )
    }

    /// A nest whose iterations are independent. `combine` makes the stored value of the old and the new.
    pub fn nest(&mut self, combine: impl Fn(&str, &str) -> String) -> String {
        let (own, value) = (self.element(self.target, false), self.scalar(false));
        let around = |body, (index, range): (&&str, &Triplet)| {
            format!("do {index} = {}, {} + z\n{body}end do\n", range.first, range.last())
        };
        INDICES.iter().zip(self.window).fold(format!("{own} = {}\n", combine(&own, &value)), around)
    }

    fn section(&mut self, operand: &Operand, shape: &[i32]) -> String {
        let triplet =
            |(range, &count): (&Triplet, &i32)| range.part(self.random, count, &[1, 1, -1, 2, -2]);
        let section = self.window.iter().zip(shape).map(triplet).collect();
        format!(
            "@{}({})",
            operand.number,
            operand.subscripts(&section, pick(self.random, &["", "", "+z"]))
        )
    }

    fn array(&mut self, shape: &[i32], depth: u8) -> String {
        let choice = if depth == 0 { 0 } else { self.random.u8(..10) };
        let (amount, dimension) = (self.random.i32(-2..=2), self.random.usize(1..=shape.len()));
        let fits_transposed =
            matches!((shape, &self.window[..]), ([a, b], [c, d]) if *b <= c.count && *a <= d.count);
        let mut inner = || self.array(shape, depth - 1);
        match choice {
            1 | 2 => format!("({} + {})", inner(), inner()),
            3 => format!("cshift({}, {amount}, {dimension})", inner()),
            4 => format!("eoshift({}, {amount}, dim={dimension})", inner()),
            5 => format!("merge({}, {}, {} > 48)", inner(), inner(), inner()),
            6 => format!("twist({}, {})", inner(), inner()),
            7 => format!("({} + mod(sum({}), m))", inner(), inner()),
            8 if fits_transposed => {
                format!("transpose({})", self.array(&[shape[1], shape[0]], depth - 1))
            }
            _ => {
                let source = pick(self.random, &self.sources);
                self.section(source, shape)
            }
        }
    }

    fn assignment(&mut self, shape: &[i32], depth: u8) -> String {
        let (target, value) = (self.section(self.target, shape), self.array(shape, depth));
        format!("{target} = mod({value} + {}, m)\n", self.term)
    }

    fn mask(&mut self, shape: &[i32]) -> String {
        format!("{} > {}", self.array(shape, 0), self.random.u8(20..80))
    }

    /// An array assignment, a `where` or a `forall`, whose sides overlap in any way.
    pub fn array_statement(&mut self) -> String {
        let shape =
            Vec::from_iter(self.window.iter().map(|range| self.random.i32(1..=range.count)));
        match self.random.u8(..6) {
            0 => format!("where ({}) {}", self.mask(&shape), self.assignment(&shape, 1)),
            1 => {
                let [first, second] = [(); 2].map(|()| self.mask(&shape));
                let [a, b, c, d] = [1, 0, 0, 1].map(|depth| self.assignment(&shape, depth));
                format!("where ({first})\n{a}{b}elsewhere ({second})\n{c}elsewhere\n{d}end where\n")
            }
            2 | 3 => {
                let (own, mirrored) =
                    (self.element(self.target, false), self.element(self.target, true));
                let mask = pick(self.random, &["", &format!(", {mirrored} > 30")]).to_owned();
                let count = self.random.usize(1..=2);
                let body = String::from_iter(
                    (0..count).map(|_| format!("{own} = {}\n", self.scalar(true))),
                );
                format!("forall ({}{mask})\n{body}end forall\n", self.header())
            }
            _ => self.assignment(&shape, 2),
        }
    }
}
