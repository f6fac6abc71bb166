//! OpenMP and OpenACC in Fortran. The `directives` crate has the grammar and `constructs` builds
//! the `hir`; this module reads Fortran's expressions, names and statements for them.

mod allocation;
mod arrays;
mod atomic;
mod bodies;
mod concurrent;
mod declared;
mod extent;
mod items;
mod library;
mod operands;
mod routines;
mod sharing;
mod words;

use std::rc::Rc;

use constructs::Builder;
use directives::{Standard, openacc, openmp};
use rustc_hash::FxHashSet;

pub use concurrent::journal::{Deed, Route};
pub use extent::each_statement;
pub use library::{include_source, is_routine, module_source};
use operands::Operands;
use words::Words;
pub use words::is_declarative;

use crate::Result;
use crate::ast::{self, Name};
use crate::lines::Line;
use crate::lower::{Lowering, SymbolId};

#[derive(Default)]
pub struct State {
    shared: constructs::State,
    around: Around,
    journal: concurrent::journal::Journal,
    declared: Vec<declared::Declared>,
    /// The allocatables that `acc declare` keeps on the device whenever they are allocated.
    mirrored: Vec<SymbolId>,
    /// The compute construct that is being lowered prints.
    prints: bool,
}

/// What the directives around the walk have to say about the statements in them.
#[derive(Clone, Default)]
struct Around {
    is_in_construct: bool,
    /// The standard of the compute construct, if there is one.
    compute: Option<Standard>,
    /// That construct is written out, so it cannot fall back to the host as `do concurrent` may.
    is_in_kernel: bool,
    /// Array assignments are shared out, as in `kernels` and `workshare`.
    shares_arrays: bool,
    /// The allocatables whose data belongs to the code inside, and not to a mapping.
    unmapped: FxHashSet<Name>,
}

enum Directive<'t> {
    OpenMp(openmp::Directive<'t>),
    OpenAcc(openacc::Directive<'t>),
}

impl Lowering {
    /// A directive among the declarations of the current scope.
    pub fn directive_declaration(&mut self, line: &Rc<Line>) -> Result<()> {
        let (words, mut out) = (Words::new(line), Vec::new());
        let directive = self.parse_directive(&words)?;
        let result = Operands::new(self, &words, &[]).declaration(&directive, &mut out);
        self.out.extend(out);
        result
    }

    /// The directive that `stmts` begin with, and what it governs. Returns how many statements
    /// that takes, even after a fault, so that its end directive is not met alone.
    pub fn directive_statement(&mut self, stmts: &[ast::Stmt]) -> Result<usize> {
        let extent = extent::of(stmts).map_err(|(span, fault)| self.error(span, fault))?;
        let _ = self.construct_of(&extent, None);
        Ok(extent.length)
    }

    /// Whether the walk is in a compute construct that a device may run.
    pub fn is_offloaded(&self) -> bool {
        self.options.has_devices && self.directives.around.compute.is_some()
    }

    /// Whether an input or output statement here is a device's to carry out.
    pub fn directive_claims_output(&mut self) -> bool {
        let is_on_device = self.is_offloaded() && self.directives.around.is_in_kernel;
        self.directives.prints |= is_on_device;
        is_on_device
    }

    pub fn directive_finish_unit(&mut self) {
        self.directive_context().finish_unit();
    }

    /// `needed` is the number of loops that a construct around this one needs from it.
    fn construct_of(&mut self, extent: &extent::Extent, needed: Option<usize>) -> Result<()> {
        let mut words = Words::new(extent.line);
        if let Some(end) = extent.end {
            words.take_end(end).map_err(|(span, fault)| self.error(span, fault))?;
        }
        let (directive, mut out) = (self.parse_directive(&words)?, Vec::new());
        let outer = self.directives.around.clone();
        self.directives.around.enter(&directive, extent.body);
        let mut operands = Operands::new(self, &words, extent.body);
        let result = match (&directive, needed) {
            (Directive::OpenMp(directive), _)
                if needed.is_none() || constructs::leaves_one_loop(directive) =>
            {
                Builder::new(&mut operands, Standard::OpenMp).openmp(
                    directive,
                    needed.unwrap_or(1),
                    &mut out,
                )
            }
            (Directive::OpenAcc(directive), None) => {
                operands.is_in_order = directive.has("seq");
                Builder::new(&mut operands, Standard::OpenAcc).openacc(directive, &mut out)
            }
            _ => Err(operands.lowering.error(extent.line.whole_span(), "expected a `do` loop")),
        };
        if !outer.is_in_kernel && std::mem::take(&mut self.directives.prints) {
            self.order_output(&mut out);
        }
        self.directives.around = outer;
        self.out.extend(out);
        result
    }

    fn parse_directive<'t>(&mut self, words: &'t Words) -> Result<Directive<'t>> {
        let mut context = self.directive_context();
        match words.standard {
            Standard::OpenMp => context.parse_openmp(words.phrase()).map(Directive::OpenMp),
            Standard::OpenAcc => context.parse_openacc(words.phrase()).map(Directive::OpenAcc),
        }
    }

    fn directive_context(&mut self) -> constructs::Context<'_> {
        let Lowering { module, sources, diagnostics, directives, .. } = self;
        constructs::Context { module, sources, diagnostics, state: &mut directives.shared }
    }
}

impl Around {
    fn enter(&mut self, directive: &Directive, body: &[ast::Stmt]) {
        fn privatized<N>(directive: &directives::Directive<N>) -> impl Iterator<Item = Name> {
            let lists = directive.clauses.iter().filter(|it| it.rule.name.ends_with("private"));
            lists.flat_map(|clause| clause.argument.tokens()).map(|token| token.text.into())
        }
        let (compute, shares_arrays) = match directive {
            Directive::OpenMp(directive) => {
                self.unmapped.extend(privatized(directive));
                self.is_in_construct |= directive.outermost() != openmp::Name::TargetData;
                let is_target = directive.outermost() == openmp::Name::Target;
                (is_target.then_some(Standard::OpenMp), false)
            }
            Directive::OpenAcc(directive) => {
                self.unmapped.extend(privatized(directive));
                let name = directive.outermost();
                self.is_in_construct |= name != openacc::Name::Data;
                (name.is_compute().then_some(Standard::OpenAcc), name == openacc::Name::Kernels)
            }
        };
        self.shares_arrays |= shares_arrays;
        if compute.is_some() {
            (self.compute, self.is_in_kernel) = (compute, true);
            self.unmapped.extend(allocation::deallocated(body));
        }
    }
}
