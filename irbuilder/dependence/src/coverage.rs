//! Finds scratch arrays: those of which each iteration reads only what it has itself written.
//!
//! A write that control must pass covers a box of elements, with one side for each inner loop that
//! has finished. Boxes that touch are joined, and each read must lie within one:
//!
//! ```text
//! t[0] = ...;                                  covers 0
//! for (m = 1; m < n; m++) t[m] = t[m - 1];     reads within 0 ..= m - 1, and covers 1 ..= n - 1
//! ```

use hir::{DescriptorWord, Length, Type};

use crate::algebra::{Polynomial, System};
use crate::model::{Access, LoopId, Model, ObjectId, Step};
use crate::storage::Class;

/// The least and the greatest subscript of each step.
type Sides = Vec<[Polynomial; 2]>;

pub struct Coverage<'m, 'a> {
    model: &'m Model<'a>,
    looping: LoopId,
    object: ObjectId,
    /// Some access has no subscripts of its own, so all count elements from the array's start.
    is_flat: bool,
}

impl<'m, 'a> Coverage<'m, 'a> {
    /// `None` unless each iteration of the loop writes all that it reads of the object.
    pub fn of(
        model: &'m Model<'a>,
        looping: LoopId,
        object: ObjectId,
        accesses: &[&Access],
    ) -> Option<Self> {
        let is_described =
            matches!(model.module[model.objects[object].variable].ty, Type::Descriptor(_));
        let is_descriptor = |it: &Access| is_described && it.class == Class::Descriptor;
        let is_plain = |it: &&Access| {
            let reshapes = is_descriptor(it) && it.is_write;
            it.location.given.is_true() && !it.is_foreign && !it.is_atomic && !reshapes
        };
        let is_flat = accesses.iter().any(|it| it.location.route.is_none());
        let coverage = Coverage { model, looping, object, is_flat };
        let mut reads = accesses.iter().filter(|it| !it.is_write && !is_descriptor(it));
        (model.given.is_true()
            && accesses.iter().all(is_plain)
            && reads.all(|it| coverage.covers(it)))
        .then_some(coverage)
    }

    /// Whether each iteration writes every element.
    pub fn is_whole(&self) -> bool {
        let writes = self.writes(self.model.loops[self.looping].last_write, self.looping);
        let boxes = joined(writes.filter_map(|it| self.sides(it, self.looping, None)));
        boxes.iter().any(|it| self.is_all(it))
    }

    fn is_all(&self, sides: &Sides) -> bool {
        let Model { module, atoms, objects, .. } = self.model;
        let word = |value: Polynomial| {
            let atom = value.atoms().next().filter(|&it| value == it.into())?;
            let is_own =
                atoms[atom].operands.as_deref() == Some(&[objects[self.object].address.into()]);
            atoms[atom].word.filter(|_| is_own)
        };
        let mut ty = &module[objects[self.object].variable].ty;
        if let Type::Descriptor(descriptor) = ty {
            let sides = &sides[usize::from(!self.is_flat).min(sides.len())..];
            return sides.len() == usize::from(descriptor.rank)
                && (!self.is_flat || !descriptor.element.is_aggregate())
                && (0..).zip(sides).all(|(dimension, [least, greatest])| {
                    word(greatest.clone() - least.clone() + 1)
                        == Some(DescriptorWord::Extent(dimension))
                });
        }
        sides.iter().all(|[least, greatest]| {
            let Type::Array(element, Length::Fixed(length)) = ty else { return false };
            let is_row = self.is_flat && element.is_aggregate();
            ty = element;
            !is_row
                && least.as_constant() == Some(0)
                && greatest.as_constant() == Some(i128::from(*length) - 1)
        })
    }

    /// The writes to the object, within a loop, from `last` back.
    fn writes(&self, last: Option<usize>, within: LoopId) -> impl Iterator<Item = &'m Access<'a>> {
        let Coverage { model, looping, object, .. } = *self;
        let start = model.loops[within].accesses.start;
        let all = std::iter::successors(last, |&it| model.accesses[it].previous_write);
        all.take_while(move |&it| it >= start).map(|it| &model.accesses[it]).filter(move |it| {
            it.location.object == Some(object) && !model.is_within(it.location.home, looping)
        })
    }

    /// A field counts as a subscript too.
    fn subscripts(&self, access: &Access) -> Option<Vec<Polynomial>> {
        let place = &access.location;
        if self.is_flat {
            let element = &self.model.module[self.model.objects[self.object].variable].ty;
            let size = self.model.module.size_of(element.element()?.innermost())?.into();
            let is_element = access.bytes == size
                && place.offset.content() % size == 0
                && place.offset.constant % size == 0;
            return is_element.then(|| vec![place.offset.clone().shrunk(size)]);
        }
        let subscript = |step: &Step| match step {
            Step::Field(position) => i128::from(*position).into(),
            other => other.subscript().cloned().unwrap_or_default(),
        };
        Some(place.route.as_ref()?.iter().map(subscript).collect())
    }

    /// What a write has covered by a point in the loop `at`. If `earlier` is a loop around both,
    /// that is in its earlier iterations.
    fn sides(&self, write: &Access, at: LoopId, earlier: Option<LoopId>) -> Option<Sides> {
        let model = self.model;
        let is_over = |&it: &LoopId| {
            earlier.map_or(!model.is_within(Some(at), it), |own| model.is_within(Some(it), own))
        };
        let mut over = Vec::from_iter(model.outwards(write.looping).take_while(is_over));
        let outermost = over.last().copied();
        let is_steady =
            |it: &Polynomial| outermost.is_none_or(|looping| model.is_steady(it, looping));
        let mut sides = Sides::new();
        for subscript in self.subscripts(write)? {
            if is_steady(&subscript) {
                sides.push([subscript.clone(), subscript]);
                continue;
            }
            let home = model.atoms.home(&subscript)?;
            let looping = over.swap_remove(over.iter().position(|&it| it == home)?);
            let (counter, step) = (model.loops[looping].counter?.1, model.loops[looping].step?);
            let (slope, rest) = subscript.linear_in(counter)?;
            let slope = slope.as_constant().filter(|it| it.abs() == 1 && step.abs() == 1)?;
            let mut span = model
                .span(looping)
                .filter(|it| is_steady(&rest) && it.iter().all(is_steady))?
                .clone();
            if earlier == Some(looping) {
                span[usize::from(step > 0)] = Polynomial::from(counter) - step;
            }
            let [a, b] = span.map(|end| end * slope + rest.clone());
            sides.push(if slope > 0 { [a, b] } else { [b, a] });
        }
        over.iter().all(|&it| earlier != Some(it) && model.count(it) > Some(0)).then_some(sides)
    }

    fn covers(&self, read: &Access) -> bool {
        let model = self.model;
        let before = || self.writes(read.previous_write, self.looping);
        let is_same = |it: &Access| {
            it.looping == read.looping
                && it.location.offset == read.location.offset
                && it.bytes >= read.bytes
        };
        if before().any(is_same) {
            return true;
        }
        let around = model.outwards(read.looping).take_while(|&it| it != self.looping);
        let earlier = around.filter(|&it| model.loops[it].obstacle.is_none()).flat_map(|looping| {
            let writes = self.writes(model.loops[looping].last_write, looping);
            writes.filter_map(move |it| self.sides(it, read.looping, Some(looping)))
        });
        let boxes = Vec::from_iter(
            before().filter_map(|it| self.sides(it, read.looping, None)).chain(earlier),
        );
        let subscripts = self.subscripts(read);
        let mut domain = System::default();
        model.facts(read).into_iter().for_each(|it| domain.require_not_negative(it));
        let holds = |sides: &Sides| {
            let is_inside = |([least, greatest], subscript): (&[Polynomial; 2], &Polynomial)| {
                let outside =
                    [least.clone() - subscript.clone(), subscript.clone() - greatest.clone()];
                outside.into_iter().all(|it| !domain.with(it - 1).is_solvable())
            };
            self.is_all(sides)
                || subscripts.as_ref().is_some_and(|it| {
                    sides.len() <= it.len() && sides.iter().zip(it).all(is_inside)
                })
        };
        joined(boxes.iter().cloned()).iter().any(holds) || boxes.iter().take(16).any(holds)
    }
}

fn joined(boxes: impl Iterator<Item = Sides>) -> Vec<Sides> {
    let join = |one: &Sides, other: &Sides| {
        let mut differing = (0..one.len()).filter(|&it| other.get(it) != Some(&one[it]));
        let side =
            differing.next().filter(|_| one.len() == other.len() && differing.next().is_none())?;
        let touches = |a: &Sides, b: &Sides| {
            (b[side][0].clone() - a[side][1].clone()).as_constant() == Some(1)
        };
        let (low, high) = [(one, other), (other, one)].into_iter().find(|(a, b)| touches(a, b))?;
        let mut both = low.clone();
        both[side][1] = high[side][1].clone();
        Some(both)
    };
    let mut all: Vec<Sides> = Vec::new();
    for mut new in boxes {
        while let Some((position, both)) =
            all.iter().enumerate().find_map(|(at, it)| Some((at, join(it, &new)?)))
        {
            all.swap_remove(position);
            new = both;
        }
        all.push(new);
    }
    all
}
