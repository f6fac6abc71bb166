//! Whether two accesses to one array can meet, in some pair of iterations of a loop.
//!
//! The subscripts of the two must be equal, within the loops' bounds and the conditions around
//! them. If that system has no solution, they never meet. Otherwise what is left of it, once the
//! counters are eliminated, says for which sizes they do, and the opposite can be tested:
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = a[i + k];       k == 0, k >= n or k <= -n
//! ```
//!
//! A subscript such as `i * n + j` is first cut into a row and a column.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::algebra::{Atom, Condition, Polynomial, System};
use crate::footprints::Footprint;
use crate::model::{Access, LoopId, Model, Step};

/// Once so many systems have been solved for one question, all other accesses count as meeting.
const MOST_SYSTEMS: usize = 4000;

/// Marks the second access's own copy of an unknown.
const TWIN: u32 = 1 << 31;

/// Which iterations the two accesses are in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Order {
    Different,
    /// The first access's comes before the second's.
    Earlier,
    Same,
    Any,
}

/// The difference lies from `low` to `high`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Equation {
    difference: Polynomial,
    low: i128,
    high: i128,
}

/// What must hold for two accesses to meet.
enum Meeting {
    /// They are different parts of one thing.
    Never,
    /// They count from different addresses.
    Unrelated,
    If(Vec<Equation>),
}

/// The equations, the facts and the innermost loop of each access, and the iterations.
type Question = (Vec<Equation>, [(Vec<Polynomial>, LoopId); 2], Order);

pub struct Tester<'m, 'a> {
    model: &'m Model<'a>,
    looping: LoopId,
    systems: Cell<usize>,
    /// The pairs of a stencil mostly ask the same few questions.
    answers: RefCell<FxHashMap<Question, Condition>>,
}

/// One pair of accesses.
struct Pair<'t, 'm, 'a> {
    tester: &'t Tester<'m, 'a>,
    accesses: [&'t Access<'a>; 2],
    /// What holds of each, whether or not they meet.
    domain: System,
    has_used_ranges: Cell<bool>,
}

fn original(atom: Atom) -> Atom {
    Atom(atom.0 & !TWIN)
}

impl<'m, 'a> Tester<'m, 'a> {
    pub fn new(model: &'m Model<'a>, looping: LoopId) -> Self {
        Tester { model, looping, systems: Cell::new(0), answers: RefCell::default() }
    }

    /// When they never meet. `None` if they count from different addresses.
    pub fn never_meet(
        &self,
        one: &Footprint<'a>,
        other: &Footprint<'a>,
        order: Order,
    ) -> Option<Condition> {
        let (model, looping) = (self.model, self.looping);
        let twin = |value: &Polynomial| {
            value.renamed(|atom| {
                let home = model.atoms[atom].home;
                let is_shared = order == Order::Same && home == Some(looping);
                if model.is_within(home, looping) && !is_shared {
                    Atom(atom.0 | TWIN)
                } else {
                    atom
                }
            })
        };
        let equations = match self.meeting(one, other, &twin) {
            Meeting::Never => return Some(Condition::TRUE),
            Meeting::Unrelated => return None,
            Meeting::If(equations) => equations,
        };
        let given = one.access.location.given.clone().and(other.access.location.given.clone());
        let counter = Polynomial::from(model.loops[looping].counter?.1);
        let lead = twin(&counter) - counter;
        let settles = |it: &Equation| {
            let scale = it.difference.content();
            [scale, -scale].iter().any(|&by| it.difference == lead.clone() * by)
                && it.low > -scale
                && it.high < scale
        };
        if matches!(order, Order::Different | Order::Earlier) && equations.iter().any(settles) {
            return Some(given);
        }

        let accesses = [&one.access, &other.access];
        let question = (equations.clone(), accesses.map(|it| (model.facts(it), it.looping)), order);
        if let Some(known) = self.answers.borrow().get(&question) {
            return Some(known.clone().and(given));
        }
        let mut domain = System::default();
        let [(first, _), (second, _)] = &question.1;
        first
            .iter()
            .cloned()
            .chain(second.iter().map(twin))
            .for_each(|it| domain.require_not_negative(it));
        let leads = match (order, model.loops[looping].step) {
            (Order::Same | Order::Any, _) => vec![Polynomial::default()],
            (Order::Earlier, Some(step)) => vec![lead * step.signum() - 1],
            _ => vec![lead.clone() - 1, -lead - 1],
        };
        let pair = Pair { tester: self, accesses, domain, has_used_ranges: Cell::new(false) };
        let each = leads
            .into_iter()
            .map(|lead| pair.never(pair.domain.with(lead), equations.clone(), false));
        let answer = Condition::all(each);
        // A test of the accesses' own ranges serves no other pair.
        if !pair.has_used_ranges.get() {
            self.answers.borrow_mut().insert(question, answer.clone());
        }
        Some(answer.and(given))
    }

    /// Whether the same subscript of all the accesses is the counter, which settles all their pairs at once.
    pub fn keep_to_own_parts(&self, all: &[Footprint]) -> bool {
        let (first, counter) = (&all[0].access.location, self.model.loops[self.looping].counter);
        let Some((route, (_, counter))) = first.route.as_ref().zip(counter) else { return false };
        let is_counter =
            |it: &Polynomial| self.model.is_steady(&(it.clone() - counter), self.looping);
        let Some(last) = route.iter().position(|it| it.subscript().is_some_and(is_counter)) else {
            return false;
        };
        self.model.is_steady(&first.base.into(), self.looping)
            && all.iter().all(|Footprint { access, spreads, tag, .. }| {
                let place = &access.location;
                let is_alike = |own: &Vec<Step>| {
                    own.get(last) == route.get(last)
                        && std::iter::zip(own, &route[..last]).all(|(a, b)| a.is_like(b))
                };
                place.base == first.base
                    && place.given.is_true()
                    && *tag == 0
                    && place.route.as_ref().is_some_and(is_alike)
                    && spreads[last] == 0
            })
    }

    /// Narrows a system to the runs in which some loops are more than `length` long.
    fn usual(
        &self,
        mut system: System,
        loops: impl Iterator<Item = LoopId>,
        length: i128,
    ) -> System {
        self.model.likely.iter().for_each(|it| system.require_not_negative(it.clone()));
        for [least, greatest] in loops.filter_map(|it| self.model.span(it).cloned()) {
            let span = greatest - least;
            if span.degree() > 0 && self.model.atoms.home(&span).is_none() {
                system.require_not_negative(span - length);
            }
        }
        system
    }

    /// Whether a condition can hold for more than a loop of one or two iterations.
    pub fn is_worth_testing(&self, condition: &Condition) -> bool {
        condition.is_true()
            || condition.is_possible(&self.usual(System::default(), [self.looping].into_iter(), 2))
    }

    fn meeting(
        &self,
        one: &Footprint,
        other: &Footprint,
        twin: &impl Fn(&Polynomial) -> Polynomial,
    ) -> Meeting {
        let (a, b) = (&one.access.location, &other.access.location);
        let is_steady = |address: Atom| self.model.is_steady(&address.into(), self.looping);
        let (mut equations, mut is_complete) = (Vec::new(), false);
        if let (Some(first), Some(second), true) =
            (&a.route, &b.route, a.base == b.base && is_steady(a.base))
        {
            let steps = std::iter::zip(first, second);
            is_complete = steps.clone().all(|(x, y)| x.is_like(y));
            for (position, (x, y)) in steps.take_while(|(x, y)| x.is_like(y)).enumerate() {
                match x.subscript().zip(y.subscript()) {
                    Some((x, y)) => equations.push(Equation {
                        difference: x.clone() - twin(y),
                        low: -one.spreads[position],
                        high: other.spreads[position],
                    }),
                    None if x != y => return Meeting::Never,
                    None => {}
                }
            }
            // A descriptor is no part of its data.
            let (shorter, longer) =
                if first.len() < second.len() { (first, second) } else { (second, first) };
            if is_complete && longer[shorter.len()..].contains(&Step::Link) {
                return Meeting::Never;
            }
        }
        if !is_complete && a.origin == b.origin && is_steady(a.origin) {
            let difference = a.offset.clone() - twin(&b.offset);
            equations.push(Equation {
                difference,
                low: 1 - one.access.bytes,
                high: other.access.bytes - 1,
            });
        } else if !is_complete && equations.is_empty() && a.origin != b.origin {
            return Meeting::Unrelated;
        }
        Meeting::If(equations)
    }
}

impl Pair<'_, '_, '_> {
    fn home(&self, atom: Atom) -> Option<LoopId> {
        self.tester.model.atoms[original(atom)].home
    }

    /// When no solution of the system solves the equations too. `mixes_loops` says that an earlier
    /// one set the counters of different loops against each other.
    fn never(
        &self,
        mut system: System,
        mut equations: Vec<Equation>,
        mut mixes_loops: bool,
    ) -> Condition {
        let mut cut = None;
        while let Some(equation) = equations.pop() {
            match self.row_length(&equation.difference) {
                Some(row) if cut.is_none() => cut = Some((equation, row)),
                Some(_) => {
                    equations.push(equation);
                    break;
                }
                None => {
                    mixes_loops |= self.mixes_loops(&equation.difference);
                    system.require_not_negative(equation.difference.clone() - equation.low);
                    system.require_not_negative(-equation.difference + equation.high);
                }
            }
        }
        match cut {
            Some((equation, row)) => {
                self.never_in_rows(system, equations, equation, row, mixes_loops)
            }
            None => self.unsolvable(system, mixes_loops),
        }
    }

    fn mixes_loops(&self, value: &Polynomial) -> bool {
        let mut homes = value.atoms().filter_map(|it| self.home(it));
        homes.next().is_some_and(|first| homes.any(|it| it != first))
    }

    /// The least factor, other than a constant, by which something that varies is multiplied.
    fn row_length(&self, difference: &Polynomial) -> Option<Polynomial> {
        let Tester { model, looping, .. } = self.tester;
        let varying = difference.atoms().filter(|&it| self.home(it).is_some());
        let slopes = varying.filter_map(|it| Some(difference.linear_in(it)?.0));
        let steady = slopes.filter(|it| {
            it.degree() > 0 && it.atoms().all(|it| !model.is_within(self.home(it), *looping))
        });
        let least = steady.min_by_key(|it| {
            (it.atoms().any(|it| self.home(it).is_some()), it.degree(), it.content())
        })?;
        Some(if least.without_constant().looks_negative() { -least } else { least })
    }

    /// With the difference as `rows * row + columns`: either the columns differ by two rows or more,
    /// or the rows differ by at most one.
    fn never_in_rows(
        &self,
        system: System,
        others: Vec<Equation>,
        Equation { difference, low, high }: Equation,
        row: Polynomial,
        mixes_loops: bool,
    ) -> Condition {
        let (rows, columns) = difference.divided_by(&row);
        if rows.as_constant().is_some() || !columns.is_modest() {
            return self.never(system, others, true);
        }
        let mixes_loops = mixes_loops || self.mixes_loops(&columns);
        let within = |row: &Polynomial| {
            let far = [columns.clone() - low, -columns.clone() + high];
            let far = far.into_iter().map(|it| {
                self.never(system.with(it - row.clone() * 2), others.clone(), mixes_loops)
            });
            let near = [0, 1, -1].into_iter().map(|lead: i128| {
                let mut equations = others.clone();
                let sign = if row.without_constant().looks_negative() { -1 } else { 1 };
                equations.push(Equation {
                    difference: rows.clone() * sign + lead,
                    low: 0,
                    high: 0,
                });
                equations.push(Equation {
                    difference: columns.clone() - row.clone() * lead,
                    low,
                    high,
                });
                self.never(system.clone(), equations, mixes_loops)
            });
            Condition::all(near.chain(far))
        };
        let forwards = within(&row);
        // A stride that nothing else is measured against may as well be negative.
        let backwards = || {
            if columns.as_constant().is_some() { within(&-row.clone()) } else { Condition::FALSE }
        };
        // Parts of one array that lie far apart, such as the levels of a multigrid.
        let apart = || {
            let [one, other] = self.accesses;
            let is_displaced =
                columns.terms().any(|it| it.0.iter().all(|&it| self.home(it).is_none()));
            self.has_used_ranges.set(self.has_used_ranges.get() || is_displaced);
            let ranges = self.tester.model.range(one).zip(self.tester.model.range(other));
            let apart = ranges
                .filter(|_| is_displaced)
                .map(|(a, b)| a.is_apart(one.location.origin, &b, other.location.origin));
            apart.unwrap_or(Condition::FALSE)
        };
        if forwards.is_true() { forwards } else { Condition::any([forwards, backwards(), apart()]) }
    }

    /// When a linear system has no solution. That the loops are very short is no case worth a test.
    fn unsolvable(&self, system: System, mixes_loops: bool) -> Condition {
        let Tester { model, systems, .. } = self.tester;
        if systems.replace(systems.get() + 1) > MOST_SYSTEMS {
            return Condition::FALSE;
        }
        let is_known = |it: Atom| it.0 & TWIN == 0 && model.atoms[it].value.is_some();
        let Some(needs) = system.project(is_known) else { return Condition::TRUE };
        let mut remainder = System::default();
        needs.iter().for_each(|it| remainder.require_not_negative(it.clone()));
        if !remainder.is_solvable() {
            return Condition::TRUE;
        }
        // A loop that is set against another may be short by design, as in `a[4 * i + j]`.
        let length = if mixes_loops { 2 } else { 1 << 20 };
        let loops = self.accesses.iter().flat_map(|it| model.outwards(it.looping));
        let usual = self.tester.usual(self.domain.clone(), loops, length);
        let failures = needs.into_iter().map(|it| -it - 1);
        Condition::any(
            failures.filter(|it| usual.with(it.clone()).is_solvable()).map(Condition::not_negative),
        )
    }
}
