//! Loops in OpenMP's canonical form, with trip counts around the sizes of warps and teams.

use crate::Model;
use crate::nest::{Nest, Scope};

const MOST_INSTANCES: u64 = 6000;
const TRIP_COUNTS: &[u64] =
    &[0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 13, 31, 32, 33, 63, 64, 65, 100, 255, 257, 1000, 1025, 5003];

/// A type, and the lowest value of some ranges in it. The widest range must fit above each.
const TYPES: &[(&str, &[i64])] = &[
    ("int", &[0, 0, 0, 1, -17, 2_147_400_000]),
    ("long", &[0, -5, 1 << 40]),
    ("unsigned", &[10, 2_147_483_600]),
    ("u64", &[10, 1 << 50]),
    ("short", &[-3000, -20_000]),
];

/// Perfectly nested loops.
pub struct Loops {
    pub heads: Vec<String>,
    /// An expression that gives each iteration its own number below `trips`.
    pub iteration: String,
    pub trips: u64,
    pub is_rectangular: bool,
}

impl Nest {
    pub fn loops(&mut self, scope: &Scope, count: u32) -> Loops {
        let room = MOST_INSTANCES / scope.instances.max(1);
        if self.model == Model::OpenMp && count == 2 && room >= 4 && self.one_in(4) {
            return self.triangle(room.isqrt());
        }
        let mut loops =
            Loops { heads: Vec::new(), iteration: "0".into(), trips: 1, is_rectangular: true };
        for _ in 0..count {
            let trips = self.trip_count(room / loops.trips.max(1));
            let (head, iteration) = self.head(trips);
            loops.heads.push(head);
            loops.iteration = match loops.heads.len() {
                1 => iteration,
                _ => format!("({} * {trips} + {iteration})", loops.iteration),
            };
            loops.trips *= trips;
        }
        loops
    }

    fn trip_count(&mut self, room: u64) -> u64 {
        self.pick(&TRIP_COUNTS[..TRIP_COUNTS.partition_point(|&trips| trips <= room.max(1))])
    }

    fn triangle(&mut self, room: u64) -> Loops {
        let side = self.trip_count(room);
        let (row, column, end) = (self.name("i"), self.name("i"), self.number(side as i64));
        let inner = self.pick(&[
            format!("{column} = {row}; {column} < {end}"),
            format!("{column} = 0; {column} < {row}"),
            format!("{column} = 2 * {row} + 1; {column} < {end}"),
        ]);
        Loops {
            heads: vec![
                format!("for (int {row} = 0; {row} < {end}; {row}++)"),
                format!("for (int {inner}; {column}++)"),
            ],
            iteration: format!("({row} * {side} + {column})"),
            trips: side * side,
            is_rectangular: false,
        }
    }

    /// A loop's head, and an expression for the number of its iteration.
    fn head(&mut self, trips: u64) -> (String, String) {
        let i = self.name("i");
        let stride: i64 = self.pick(&[1, 1, 1, 2, 3, 7]);
        let (kind, lows) = self.pick(TYPES);
        let low = self.pick(lows);
        let (direction, less, sign) = self.pick(&[(1, '<', '+'), (1, '<', '+'), (-1, '>', '-')]);
        let first = if direction > 0 { low } else { low + trips as i64 * stride };
        let last = first + direction * (trips as i64 - 1) * stride;
        let beyond = last + direction * self.random.i64(1..=stride);
        let (test, bound) = match self.random.u32(..4) {
            0 if stride == 1 => ("!=".into(), beyond),
            1 => (format!("{less}="), last),
            _ => (less.to_string(), beyond),
        };
        let step = match stride {
            1 => format!("{i}{sign}{sign}"),
            _ => format!("{i} {sign}= {}", self.number(stride)),
        };
        let (start, end) = (self.number(first), self.number(bound));
        if low == 10 && self.random.bool() {
            self.cells = self.cells.max((low + (trips as i64 + 1) * stride) as u64);
            let head = format!("for (u64 *{i} = cell + {start}; {i} {test} cell + {end}; {step})");
            return (head, format!("({i} - cell - {first}) / {}", direction * stride));
        }
        let head = format!("for ({kind} {i} = {start}; {i} {test} {end}; {step})");
        (head, format!("((long){i} - {first}) / {}", direction * stride))
    }

    /// Writes the loops, whose body gets the scope of one iteration.
    pub fn iterate(&mut self, scope: &Scope, loops: &Loops, body: impl FnOnce(&mut Nest, Scope)) {
        loops.heads.iter().for_each(|head| self.line(head));
        self.braced("", |nest| {
            let instance = nest.name("n");
            let Loops { trips, iteration, .. } = loops;
            nest.line(format!("long {instance} = {} * {trips} + {iteration};", scope.instance));
            body(nest, Scope { instances: scope.instances * trips, instance, ..scope.clone() });
        });
    }
}
