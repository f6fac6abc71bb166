//! Runs a nest in order, to learn what it must yield.

use super::model::*;

pub const MODULUS: i64 = 1_000_000_007;
/// Up to here a `float` holds every multiple of a half.
const LARGEST: f64 = (1 << 22) as f64;
/// The global that [`Expr::Blend`] adds.
pub const BIAS: i64 = 3;

struct Machine<'n> {
    nest: &'n Nest,
    /// The objects, and then the scratch arrays by their views.
    memory: Vec<Vec<f64>>,
    scalars: Vec<f64>,
    indices: [i64; 4],
    reverses: bool,
}

/// The digest of all objects and of the scalars that are checked. `None` if the nest leaves an array's
/// bounds, or its values grow too large. If it `reverses`, the independent loops run backwards, and
/// the scalars that only keep their last value are left out unless `all_scalars`.
pub fn digest(nest: &Nest, reverses: bool, all_scalars: bool) -> Option<i64> {
    let initial = |object: i64| {
        Vec::from_iter((0..SIDE * SIDE).map(|at| ((at * 7 + object * 3 + at / 13) % 11) as f64))
    };
    let mut memory = Vec::from_iter((0..OBJECTS.len() as i64).map(initial));
    memory.extend(nest.views.iter().map(|_| vec![0.0; SCRATCH_LENGTH as usize]));
    let scalars = nest.scalars.iter().map(|it| it.initial as f64).collect();
    let mut machine = Machine { nest, memory, scalars, indices: [0; 4], reverses };
    machine.run(&nest.body)?;

    let is_checked = |it: &Scalar| it.fate != Fate::Dead && (all_scalars || it.fate != Fate::Live);
    let scalars = nest.scalars.iter().zip(&machine.scalars).filter(|(it, _)| is_checked(it));
    let values =
        scalars.map(|(_, value)| value).chain(machine.memory[..OBJECTS.len()].iter().flatten());
    Some(values.fold(0, |digest, value| (digest * 31 + (2.0 * value) as i64).rem_euclid(MODULUS)))
}

fn converted(value: f64, ty: Type) -> Option<f64> {
    (value.abs() < LARGEST && (2.0 * value).fract() == 0.0).then(|| match ty {
        Type::Double | Type::Float | Type::Truth => value,
        Type::Int | Type::Long | Type::Unsigned => value.trunc(),
        Type::Byte => (value as i64).rem_euclid(256) as f64,
    })
}

impl Machine<'_> {
    /// Yields whether control reaches the end.
    fn run(&mut self, block: &[Stmt]) -> Option<bool> {
        for stmt in block {
            match stmt {
                Stmt::Assign(place, value) | Stmt::Put(place, value) => {
                    let value = converted(self.value(value)?, self.nest.type_of(place))?;
                    *self.cell(place)? = value;
                }
                Stmt::If(condition, then) => {
                    if self.value(condition)? != 0.0 && !self.run(then)? {
                        return Some(false);
                    }
                }
                Stmt::Loop(looping) => self.repeat(looping)?,
                Stmt::Break => return Some(false),
            }
        }
        Some(true)
    }

    fn repeat(&mut self, looping: &Loop) -> Option<()> {
        let Loop { depth, start, ref end, step, ref body, freedom, .. } = *looping;
        let (range, length) = (start..self.value(end)? as i64, step.unsigned_abs() as usize);
        let mut indices = match step {
            ..0 => Vec::from_iter(range.rev().step_by(length)),
            _ => Vec::from_iter(range.step_by(length)),
        };
        if self.reverses && freedom != Freedom::Unknown {
            indices.reverse();
        }
        // C reads the limit of a rising loop before each iteration.
        let rereads = self.nest.language == Language::C && step > 0;
        for index in indices {
            self.indices[depth] = index;
            if rereads && index >= self.value(end)? as i64 || !self.run(body)? {
                break;
            }
        }
        Some(())
    }

    fn cell(&mut self, place: &Place) -> Option<&mut f64> {
        let (view, subscripts) = match place {
            Place::Scalar(scalar) => return Some(&mut self.scalars[*scalar]),
            Place::Element(view, subscripts) => (*view, subscripts),
        };
        let View { object, offset, form, .. } = self.nest.views[view];
        let position = match &subscripts[..] {
            [row, column] => {
                let (row, column) = (self.value(row)? as i64, self.value(column)? as i64);
                ((0..SIDE).contains(&row) && (0..SIDE).contains(&column)).then_some(())?;
                SIDE * if let Form::Rows(run) = form { row / run } else { row } + column
            }
            _ => self.value(&subscripts[0])? as i64,
        };
        let storage = if form == Form::Scratch { OBJECTS.len() + view } else { object };
        self.memory[storage].get_mut(usize::try_from(position).ok()? + offset as usize)
    }

    fn value(&mut self, expr: &Expr) -> Option<f64> {
        Some(match expr {
            Expr::Constant(value) => *value as f64,
            Expr::Index(depth) => self.indices[*depth] as f64,
            Expr::Size(size) => self.nest.sizes[*size as usize] as f64,
            Expr::Load(place) => *self.cell(place)?,
            Expr::Binary(operator, operands) => self.binary(*operator, operands)?,
            Expr::Convert(ty, operand) => converted(self.value(operand)?, *ty)?,
            Expr::Half(operand) => self.value(operand)? / 2.0,
            Expr::Shuffled(at) => {
                self.value(at).filter(|at| (0.0..41.0).contains(at))? * 17.0 % 41.0
            }
            Expr::Blend(operands) => {
                2.0 * self.value(&operands[0])? - self.value(&operands[1])? + BIAS as f64
            }
            Expr::Pair(view, at) => {
                let element = |step| Place::Element(*view, vec![Expr::clone(at) + step]);
                *self.cell(&element(0))? + *self.cell(&element(1))?
            }
            Expr::Touch(place) => {
                let cell = self.cell(place)?;
                *cell += 1.0;
                f64::from(*cell < 11.0)
            }
        })
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Expr; 2]) -> Option<f64> {
        let left = self.value(left)?;
        if operator == Operator::And && left == 0.0 || operator == Operator::Or && left != 0.0 {
            return Some(left);
        }
        let right = self.value(right)?;
        let value = match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => (left / right).trunc(),
            Operator::Remainder => left % right,
            Operator::Xor => (left as i64 ^ right as i64) as f64,
            Operator::Max => left.max(right),
            Operator::Min => left.min(right),
            Operator::Less => f64::from(left < right),
            Operator::And | Operator::Or => right,
        };
        converted(value, Type::Double)
    }
}
