//! The body of a case: data regions, updates and host statements around its kernels, written for
//! the procedure and for its model at once.

use fastrand::Rng;

use crate::operand::{Kind, Member, Operand};
use crate::sections::{Section, Triplet, pick};

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Neither,
    To,
    From,
    Both,
}

/// How much of an operand a clause lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Window,
    Array,
    /// The variable that has the component, with all that it owns.
    Record,
}

pub struct Story<'a> {
    pub random: &'a mut Rng,
    pub is_openmp: bool,
    pub operands: &'a [Operand],
    /// The part of each operand that kernels use.
    pub window: Section,
    pub present: Vec<Option<Extent>>,
    pub code: String,
    pub model: String,
}

impl Motion {
    pub fn copies_in(self) -> bool {
        matches!(self, Motion::To | Motion::Both)
    }

    pub fn copies_out(self) -> bool {
        matches!(self, Motion::From | Motion::Both)
    }
}

impl<'a> Story<'a> {
    pub fn tell(&mut self) {
        let mut entered = Vec::new();
        for operand in self.operands {
            if self.random.u8(..3) == 0 {
                self.enter(operand);
                entered.push(operand);
            }
        }
        self.region(2);
        self.random.shuffle(&mut entered);
        entered.into_iter().for_each(|operand| self.exit(operand));
    }

    pub fn directive(&mut self, openmp: &str, openacc: &str, clauses: &str) {
        let (sentinel, name) = if self.is_openmp { ("omp", openmp) } else { ("acc", openacc) };
        self.code += &format!("!${sentinel} {name}{clauses}\n");
    }

    pub fn any_operand(&mut self) -> &'a Operand {
        &self.operands[self.random.usize(..self.operands.len())]
    }

    /// Where the operand is present, no more than that. Data that is not copied in is all written.
    pub fn extent(&mut self, operand: &Operand, motion: Motion) -> Extent {
        if let Some(present) = self.present[operand.number] {
            return pick(self.random, &[present, Extent::Window]);
        }
        let is_deep = self.is_openmp && operand.member().is_some_and(|it| it != Member::Pointer);
        let choices = [Extent::Window, Extent::Array, Extent::Record];
        pick(self.random, &choices[..if motion.copies_in() { 2 + usize::from(is_deep) } else { 1 }])
    }

    pub fn item(&mut self, operand: &Operand, extent: Extent) -> String {
        let section = match extent {
            Extent::Record => return operand.variable(),
            Extent::Array if operand.kind != Kind::AssumedSize => return operand.array(),
            Extent::Array => &operand.whole,
            Extent::Window => &self.window,
        };
        format!(
            "{}({})",
            operand.array(),
            operand.subscripts(section, pick(self.random, &["", "+z"]))
        )
    }

    /// `words` are OpenMP's map type, OpenACC's clause, and its clause for the records on the way.
    pub fn listing(&mut self, operand: &Operand, extent: Extent, words: [&str; 3]) -> String {
        let (item, [map_type, clause, on_the_way]) = (self.item(operand, extent), words);
        match operand.member() {
            _ if self.is_openmp => format!(" map({map_type}: {item})"),
            Some(Member::Listed) => {
                format!(" {on_the_way}({}%inners) {clause}({item})", operand.record())
            }
            _ => format!(" {clause}({item})"),
        }
    }

    pub fn clause(&mut self, operand: &Operand, extent: Extent, motion: Motion) -> String {
        let [map_type, clause] = match motion {
            Motion::Neither => ["alloc", "create"],
            Motion::To => ["to", "copyin"],
            Motion::From => ["from", "copyout"],
            Motion::Both => ["tofrom", "copy"],
        };
        self.listing(operand, extent, [map_type, clause, "copyin"])
    }

    /// The model's transfer of a section.
    fn transfer(&mut self, operand: &Operand, section: &Section, is_inward: bool) {
        let subscripts = operand.subscripts(section, "");
        let (host, device) = (
            format!("{}({subscripts})", operand.array()),
            format!("d{}({subscripts})", operand.number),
        );
        self.model += &if is_inward {
            format!("{device} = {host}\n")
        } else {
            format!("{host} = {device}\n")
        };
    }

    pub fn copy(&mut self, operand: &Operand, extent: Extent, is_inward: bool) {
        let section = if extent == Extent::Window { &self.window } else { &operand.whole };
        self.transfer(operand, &section.clone(), is_inward);
    }

    fn arrive(&mut self, operand: &'a Operand, extent: Extent, motion: Motion) {
        self.present[operand.number] = Some(extent);
        if motion.copies_in() { self.copy(operand, extent, true) } else { self.fill(operand) }
    }

    fn enter(&mut self, operand: &'a Operand) {
        let motion = pick(self.random, &[Motion::To, Motion::To, Motion::Neither]);
        let extent = self.extent(operand, motion);
        let clause = self.clause(operand, extent, motion);
        self.directive("target enter data", "enter data", &clause);
        self.arrive(operand, extent, motion);
    }

    fn exit(&mut self, operand: &Operand) {
        let extent = self.present[operand.number].take().expect("it has entered");
        let words =
            pick(self.random, &[["from", "copyout", "delete"], ["release", "delete", "delete"]]);
        let clause = self.listing(operand, extent, words);
        self.directive("target exit data", "exit data", &clause);
        if words[0] == "from" {
            self.copy(operand, extent, false);
        }
    }

    fn region(&mut self, depth: u8) {
        if depth == 0 || self.random.bool() {
            return (0..self.random.u8(1..=3)).for_each(|_| self.round());
        }
        let operand = self.any_operand();
        let motion = pick(self.random, &[Motion::Neither, Motion::To, Motion::From, Motion::Both]);
        let (extent, is_new) =
            (self.extent(operand, motion), self.present[operand.number].is_none());
        let clause = self.clause(operand, extent, motion);
        self.directive("target data", "data", &clause);
        if is_new {
            self.arrive(operand, extent, motion);
        }
        self.region(depth - 1);
        self.directive("end target data", "end data", "");
        if is_new {
            self.present[operand.number] = None;
            if motion.copies_out() {
                self.copy(operand, extent, false);
            }
        }
    }

    /// A change on the host and an update, or neither, and then a kernel.
    fn round(&mut self) {
        let operand = self.any_operand();
        if self.random.bool() {
            let all = format!("{}({})", operand.array(), operand.bounds());
            let change = format!("{all} = mod({all} + {}, m)\n", self.random.u8(1..50));
            self.code += &change;
            self.model += &change;
        }
        if self.present[operand.number].is_some() && self.random.bool() {
            let triplet = |range: &Triplet| {
                let count = self.random.i32(1..=range.count);
                range.part(self.random, count, &[1, 2, -1])
            };
            let (section, is_inward) =
                (self.window.iter().map(triplet).collect(), self.random.bool());
            let clauses = if self.is_openmp { ["from", "to"] } else { ["self", "device"] };
            let item = format!("{}({})", operand.array(), operand.subscripts(&section, "+z"));
            self.directive(
                "target update",
                "update",
                &format!(" {}({item})", clauses[usize::from(is_inward)]),
            );
            self.transfer(operand, &section, is_inward);
        }
        self.kernel();
    }
}
