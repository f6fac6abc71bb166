//! The constructs that compute: their clauses, and what the model does before and after each.

use crate::operand::{Holder, Kind, Member, Operand};
use crate::sections::{Triplet, pick};
use crate::statements::{Writer, part};
use crate::story::{Extent, Motion, Story};

/// OpenMP's directive, and OpenACC's.
type Names = [&'static str; 2];

const LOOPS: [Names; 3] = [
    ["target teams distribute parallel do", "parallel loop"],
    ["target parallel do", "kernels loop independent"],
    ["target teams distribute", "parallel loop gang"],
];

struct Kernel<'a> {
    is_on_host: bool,
    clauses: String,
    /// For each operand, what the model calls its array in the body.
    arrays: Vec<String>,
    /// What the model copies back after the body.
    returning: Vec<(&'a Operand, Extent)>,
    term: String,
}

impl Operand {
    fn is_privatizable(&self, is_openmp: bool) -> bool {
        match self.kind {
            Kind::Component(holder, member) => {
                is_openmp
                    && member != Member::Pointer
                    && holder != Holder::Pointer
                    && !holder.is_polymorphic()
            }
            kind => !matches!(kind, Kind::AssumedSize | Kind::Pointer | Kind::Associated),
        }
    }
}

impl<'a> Story<'a> {
    pub fn kernel(&mut self) {
        let (target, other) = (self.any_operand(), self.any_operand());
        let is_on_host = self.is_openmp && self.random.u8(..5) == 0;
        let mut kernel = self.begin(is_on_host);
        let is_apart = other.number != target.number;
        match self.random.u8(..8) {
            0 | 1 if is_apart && other.is_privatizable(self.is_openmp) => {
                self.privatizing(kernel, target, other)
            }
            2 | 3 if is_apart && target.member().is_none() && target.kind != Kind::Associated => {
                self.reducing(kernel, target, other)
            }
            choice => {
                self.reach(&mut kernel, target, None);
                if is_apart {
                    self.reach(&mut kernel, other, None);
                }
                let sources = vec![target, other];
                if choice % 2 == 0 {
                    self.looping(kernel, target, sources)
                } else {
                    self.of_arrays(kernel, target, sources)
                }
            }
        }
    }

    /// Gives a value to all of the window, and reads none of it.
    pub fn fill(&mut self, target: &'a Operand) {
        let mut kernel = self.begin(false);
        self.reach(&mut kernel, target, None);
        self.looping(kernel, target, Vec::new());
    }

    fn begin(&mut self, is_on_host: bool) -> Kernel<'a> {
        let arrays = self.operands.iter().map(Operand::array).collect();
        let mut term = self.random.u8(..50).to_string();
        if self.random.u8(..6) == 0 {
            term += " + count_of(absent)";
        }
        Kernel { is_on_host, clauses: String::new(), arrays, returning: Vec::new(), term }
    }

    /// Lets a kernel use an operand. A reduction has `implied` its map.
    fn reach(&mut self, kernel: &mut Kernel<'a>, operand: &'a Operand, implied: Option<Extent>) {
        let (present, member) = (self.present[operand.number], operand.member());
        let weight = member
            .filter(|_| self.random.bool())
            .map(|_| format!(" + {}%weight()", operand.record()));
        if kernel.is_on_host {
            return kernel.term.extend(weight);
        }
        kernel.arrays[operand.number] = format!("d{}", operand.number);
        let is_found = match member {
            None => present.is_some() || operand.kind != Kind::AssumedSize,
            Some(Member::Inline) => true,
            Some(Member::Pointer) if self.is_openmp => false,
            Some(_) => self.is_openmp || present.is_some(),
        };
        let (mut extent, mut motion) = (implied.unwrap_or(Extent::Array), Motion::Both);
        let mut is_always = false;
        let is_listed = implied.is_none()
            && (!is_found || operand.kind == Kind::AssumedSize || self.random.bool());
        if is_listed {
            motion = pick(self.random, &[Motion::To, Motion::Both, Motion::Both]);
            extent = self.extent(operand, motion);
            kernel.clauses += &match self.random.u8(..3) {
                0 if present.is_some() => {
                    self.listing(operand, extent, ["present, alloc", "present", "present"])
                }
                1 if present.is_some() && self.is_openmp => {
                    (is_always, motion) = (true, Motion::Both);
                    self.listing(operand, extent, ["always, tofrom", "", ""])
                }
                _ => self.clause(operand, extent, motion),
            };
        }
        // A record of which one part is mapped has no other on the device.
        let is_split = member == Some(Member::Inline)
            && present.or(is_listed.then_some(extent)).is_some_and(|it| it != Extent::Record);
        kernel.term.extend(weight.filter(|_| !is_split));
        if present.is_none() || is_always {
            self.copy(operand, extent, true);
            kernel.returning.extend(motion.copies_out().then_some((operand, extent)));
        }
    }

    fn writer<'w>(
        &'w mut self,
        kernel: &Kernel,
        target: &'w Operand,
        sources: Vec<&'w Operand>,
    ) -> Writer<'w> {
        Writer {
            random: self.random,
            window: &self.window,
            target,
            sources,
            term: kernel.term.clone(),
        }
    }

    /// `inner` is a directive around the body, and `is_closed` says that the outer one has an end.
    fn finish(
        &mut self,
        kernel: Kernel,
        [openmp, openacc]: Names,
        inner: Option<&str>,
        is_closed: bool,
        body: &str,
    ) {
        let spelled = |arrays: &[String]| {
            (0..).zip(arrays).fold(body.to_owned(), |body, (number, array)| {
                body.replace(&format!("@{number}"), array)
            })
        };
        self.directive(openmp, openacc, &kernel.clauses);
        let code = spelled(&Vec::from_iter(self.operands.iter().map(Operand::array)));
        self.code +=
            &inner.map_or(code.clone(), |name| format!("!$omp {name}\n{code}!$omp end {name}\n"));
        if is_closed {
            self.directive(&format!("end {openmp}"), &format!("end {openacc}"), "");
        }
        self.model += &spelled(&kernel.arrays);
        kernel
            .returning
            .into_iter()
            .for_each(|(operand, extent)| self.copy(operand, extent, false));
    }

    fn finish_loop(&mut self, kernel: Kernel, choices: &[Names], body: &str) {
        let names = if kernel.is_on_host {
            ["parallel do num_threads(3)"; 2]
        } else {
            pick(self.random, choices)
        };
        self.finish(kernel, names, None, false, body);
    }

    fn looping(&mut self, mut kernel: Kernel, target: &Operand, sources: Vec<&Operand>) {
        let body = self.writer(&kernel, target, sources).nest(|_, value| value.to_owned());
        kernel.clauses += &format!(" collapse({})", self.random.usize(1..=self.window.len()));
        self.finish_loop(
            kernel,
            &[&LOOPS[..], &[["target teams loop", "kernels loop"]]].concat(),
            &body,
        );
    }

    fn of_arrays(&mut self, kernel: Kernel, target: &Operand, sources: Vec<&Operand>) {
        let count = self.random.usize(1..=2);
        let mut writer = self.writer(&kernel, target, sources);
        let body = String::from_iter((0..count).map(|_| writer.array_statement()));
        let is_shared = self.random.bool();
        let names = match kernel.is_on_host {
            true => ["parallel workshare"; 2],
            false => ["target", if is_shared { "kernels" } else { "serial" }],
        };
        let inner =
            (is_shared && self.is_openmp && !kernel.is_on_host).then_some("parallel workshare");
        self.finish(kernel, names, inner, true, &body);
    }

    fn reducing(&mut self, mut kernel: Kernel<'a>, target: &'a Operand, source: &'a Operand) {
        let (extent, operator) =
            (self.extent(target, Motion::Both), pick(self.random, &["+", "max", "min"]));
        self.reach(&mut kernel, target, Some(extent));
        self.reach(&mut kernel, source, None);
        kernel.clauses += &format!(" reduction({operator}: {})", self.item(target, extent));
        kernel.term += " + k";
        let nest = self.writer(&kernel, target, vec![source]).nest(|own, value| match operator {
            "+" => format!("{own} + {value}"),
            _ => format!("{operator}({own}, {value})"),
        });
        let body = format!("do k = 1, {}\n{nest}end do\n", self.random.u8(1..40));
        self.finish_loop(kernel, &LOOPS, &body);
    }

    /// Each iteration adds the sum of its copy of `scratch` to one slice of the target.
    fn privatizing(&mut self, mut kernel: Kernel<'a>, target: &'a Operand, scratch: &'a Operand) {
        self.reach(&mut kernel, target, None);
        let is_whole = !matches!(scratch.kind, Kind::Component(Holder::Array, _));
        let may_return = self.is_openmp
            && is_whole
            && (kernel.is_on_host || self.present[scratch.number].is_none());
        let clauses = ["private", "firstprivate", "lastprivate"];
        let clause = pick(self.random, &clauses[..2 + usize::from(may_return)]);
        let is_section = !self.is_openmp && self.random.bool();
        let item = self.item(scratch, if is_section { Extent::Window } else { Extent::Record });
        kernel.clauses += &format!(" {clause}({item})");

        let own = format!("own{}", scratch.number);
        let used = part(scratch, if is_section { &self.window } else { &scratch.whole });
        let mut body = String::new();
        match clause {
            "firstprivate" => self.model += &format!("{own} = {}\n", scratch.array()),
            _ => body += &format!("{used} = k + 1\n"),
        }
        if clause != "lastprivate" {
            kernel.arrays[scratch.number] = own;
        }
        let (last, inner) = self.window.split_last().expect("an array has a dimension");
        let slice = target.subscripts(&[inner, &[Triplet::whole(1)]].concat(), "");
        let slice = format!(
            "@{}({}+k:{}+k)",
            target.number,
            &slice[..slice.rfind(':').unwrap_or(0)],
            target.lowers[inner.len()]
        );
        body += &format!("{slice} = mod({slice} + sum({used}) + {}, m)\n", kernel.term);
        let body = format!("do k = {}, {}\n{body}end do\n", last.first, last.last());
        self.finish_loop(kernel, &[LOOPS[0], LOOPS[2]], &body);
    }
}
