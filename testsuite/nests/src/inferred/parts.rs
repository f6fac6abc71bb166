//! The random parts that statements are made of: arrays, subscripts and values.

use fastrand::Rng;

use super::model::*;

/// A loop around the point that is being written.
pub struct Open {
    /// Its variable is less than this.
    pub bound: Expr,
    pub freedom: Freedom,
}

pub struct Parts {
    pub random: Rng,
    pub nest: Nest,
    pub loops: Vec<Open>,
    /// The objects that no view has yet.
    unused: Vec<usize>,
    /// The views that nothing writes.
    inputs: Vec<usize>,
    /// What the running iteration has stored or worked out so far, and may read again.
    pub known: Vec<Expr>,
}

impl Parts {
    pub fn new(mut random: Rng, seed: u64, language: Language) -> Parts {
        let styles = [Style::Kernels, Style::Kernels, Style::Auto, Style::Concurrent];
        let style = styles[random.usize(..if language == Language::C { 3 } else { 4 })];
        let sizes = [random.i64(33..=40), random.i64(3..=7), random.i64(-1..=2), SIDE];
        let (views, scalars, body) = Default::default();
        let nest = Nest { seed, language, style, views, scalars, sizes, body };
        let mut unused = Vec::from_iter(0..OBJECTS.len());
        random.shuffle(&mut unused);
        let (loops, inputs, known) = Default::default();
        let mut parts = Parts { random, nest, loops, unused, inputs, known };
        for _ in 0..parts.random.usize(1..=3) {
            let input = parts.array(|_| true);
            parts.inputs.extend(input);
        }
        parts
    }

    pub fn is_c(&self) -> bool {
        self.nest.language == Language::C
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Says that the loops at these depths allow no more than `freedom`.
    pub fn limit(&mut self, depths: impl IntoIterator<Item = usize>, freedom: Freedom) {
        for depth in depths {
            self.loops[depth].freedom = self.loops[depth].freedom.max(freedom);
        }
    }

    pub fn depths(&self) -> Vec<usize> {
        Vec::from_iter(0..self.loops.len())
    }

    pub fn add_view(&mut self, view: View) -> usize {
        self.nest.views.push(view);
        self.nest.views.len() - 1
    }

    /// The first view of some object that suits.
    pub fn array(&mut self, suits: impl Fn(&Object) -> bool) -> Option<usize> {
        let position = self.unused.iter().position(|&it| suits(&OBJECTS[it]))?;
        let object = self.unused.remove(position);
        let Object { ty, rank, home } = OBJECTS[object];
        let mut forms = vec![Form::Global, Form::Global, Form::Exclusive, Form::Shaped];
        if self.is_c() || home == Home::Target {
            forms.extend([Form::Pointer; 2]);
        }
        if self.is_c() && ty == Type::Double {
            forms.push(if rank == 1 { Form::Member } else { Form::Rows(1) });
        }
        let form = self.pick(&forms);
        Some(self.add_view(View { object, offset: 0, rank, form }))
    }

    /// Two names of rank 1 for one object, of which the second starts `offset` elements later.
    pub fn aliases(&mut self, offset: i64) -> Option<[usize; 2]> {
        let (is_derived, is_c) = (self.one_in(3), self.is_c());
        let first =
            self.array(|it| it.rank == 1 && (is_derived || is_c || it.home == Home::Target))?;
        let form = if is_derived { Form::Derived(first) } else { Form::Pointer };
        if !is_derived {
            self.nest.views[first].form = self.pick(&[Form::Global, Form::Pointer]);
        }
        Some([first, self.add_view(View { offset, form, ..self.nest.views[first] })])
    }

    pub fn scalar(&mut self, ty: Type, initial: i64, fate: Fate) -> Place {
        self.nest.scalars.push(Scalar { ty, initial, fate });
        Place::Scalar(self.nest.scalars.len() - 1)
    }

    /// One subscript that differs for any two iterations of the loops at these depths.
    pub fn flattened(&mut self, depths: &[usize]) -> Expr {
        let Some((&last, others)) = depths.split_last() else {
            return self.random.i64(0..4).into();
        };
        let (index, bound) = (Expr::Index(last), self.loops[last].bound.clone());
        if !others.is_empty() {
            let pitch = self.pick(&[bound.clone(), bound, Expr::Size(Size::Pitch), SIDE.into()]);
            return self.flattened(others) * pitch + index;
        }
        match self.random.u32(..10) {
            0 => bound - 1 - index,
            1 => index * self.random.i64(2..=3) + self.random.i64(0..3),
            2 => index + 1 + Expr::Size(Size::Shift),
            3 => index.to(Type::Long),
            4 | 5 => index + self.random.i64(1..=3),
            _ => index,
        }
    }

    /// Subscripts of a view that differ for any two iterations of the loops at these depths.
    pub fn distinct(&mut self, view: usize, mut depths: Vec<usize>) -> Vec<Expr> {
        if self.one_in(3) {
            self.random.shuffle(&mut depths);
        }
        match depths[..] {
            _ if self.nest.views[view].rank == 1 => vec![self.flattened(&depths)],
            [only] if self.one_in(6) => vec![Expr::Index(only); 2],
            [row, column] if self.one_in(8) => {
                vec![Expr::Index(row), Expr::Index(row) + Expr::Index(column)]
            }
            _ => {
                let cut = if depths.len() < 2 {
                    self.random.usize(..=depths.len())
                } else {
                    self.random.usize(1..depths.len())
                };
                vec![self.flattened(&depths[..cut]), self.flattened(&depths[cut..])]
            }
        }
    }

    pub fn any_index(&mut self) -> Expr {
        match self.loops.len() {
            0 => 1.into(),
            loops => Expr::Index(self.random.usize(..loops)),
        }
    }

    fn any_subscript(&mut self) -> Expr {
        let index = self.any_index();
        match self.random.u32(..8) {
            0 => Expr::Shuffled(index.into()),
            1 => (index + self.any_index()).join(Operator::Remainder, 7),
            2 => index.join(Operator::Divide, 2),
            3 | 4 => index + self.random.i64(1..=2),
            _ => index,
        }
    }

    fn operand(&mut self) -> Expr {
        let view = self.pick(&self.inputs.clone());
        let View { rank, object, .. } = self.nest.views[view];
        match self.random.u32(..10) {
            0 => self.any_index().to(Type::Int),
            1 => self.random.i64(1..5).into(),
            2..5 if !self.known.is_empty() => self.pick(&self.known.clone()),
            5 if rank == 1 && OBJECTS[object].ty == Type::Double => {
                Expr::Pair(view, self.any_subscript().into())
            }
            _ => Place::Element(view, (0..rank).map(|_| self.any_subscript()).collect()).load(),
        }
    }

    /// A whole number, which depends on nothing that another iteration writes.
    pub fn value(&mut self) -> Expr {
        let (left, right) = (self.operand(), self.operand());
        match self.random.u32(..8) {
            0 => Expr::Blend([left, right].into()),
            1 => left.to(self.pick(&[Type::Int, Type::Long, Type::Float])) - right,
            2 => left * 2 - right,
            3 | 4 => left + right,
            _ => left,
        }
    }

    pub fn condition(&mut self) -> Expr {
        self.value().join(Operator::Less, self.random.i64(3..9))
    }
}
