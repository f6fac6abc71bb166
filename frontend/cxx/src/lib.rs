//! The C++ frontend. Clang has the language, and Ferry keeps all that is offloading.
//!
//! Clang runs in a process of its own, with no OpenMP or OpenACC, and parses the source once. Each
//! construct is restated as C, once for each instance of a template, and goes through the C frontend.
//! So it has C's grammar, maps and kernels. The result is that `hir`, and Clang's bitcode of the rest.
//!
//! | Step | Module | Its job |
//! |---|---|---|
//! | 1 | `marks` | puts plain C++ in place of each directive, so that Clang checks its operands |
//! | 2 | `restate` | writes each construct as C, and has Clang keep what C cannot say |
//! | 3 | `complete` | adds what only C++ implies: closures, reference members, constructors |
//!
//! `clang` talks to the other process, `tree` is what that tells, and `code` is the C. `unit`, `types`
//! and `usage` serve the second step.

mod clang;
mod code;
mod complete;
mod marks;
mod restate;
mod tree;
mod types;
mod unit;
mod usage;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hir::visit::VisitorMut;
use hir::{Stmt, StmtKind};
use preprocess::{Names, Preprocessed};
use rustc_hash::FxHashMap;
use source::{Diagnostics, Sources};

pub use clang::Remains;
use clang::{Clang, Edit, Event, Request};
use code::{Code, Entity};
use complete::Classes;
pub use complete::variants::Redirection;
use tree::Entry;
use unit::{Result, Stop, Unit};

pub struct Job<'j> {
    /// `ferry-clang`.
    pub program: PathBuf,
    /// For Clang's own driver. They name the source.
    pub arguments: Vec<OsString>,
    /// For temporary files.
    pub folder: &'j Path,
    pub options: &'j c::Options,
    /// The source is C that needs Clang's own headers.
    pub is_c: bool,
    /// Where to write the constructs as C, for people to read.
    pub restated: Option<PathBuf>,
}

pub struct Compiled {
    pub module: hir::Module,
    pub seams: Seams,
}

/// What the joining of the two modules must know.
#[derive(Clone, Debug, Default)]
pub struct Seams {
    /// The functions by which they call each other, and which no other file may see.
    pub private: Vec<String>,
    /// Clang's name for a global, and the `hir`'s.
    pub renamings: Vec<(String, String)>,
    pub redirections: Vec<Redirection>,
}

/// Runs Clang's preprocessor alone.
pub fn list(job: &Job) -> std::io::Result<Remains> {
    let mut sources = Sources::default();
    let mut clang = Clang::spawn(&job.program, &job.arguments, job.folder, &mut sources)?;
    _ = clang.start("", &[]);
    Ok(clang.end())
}

/// There is no result if there are errors, which are among the diagnostics or Clang's messages.
pub fn compile(
    job: &Job,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> std::io::Result<(Option<Compiled>, Remains)> {
    let mut clang = Clang::spawn(&job.program, &job.arguments, job.folder, sources)?;
    // Each instance of a template has the same faults, which the merging shows once.
    let mut found = Diagnostics::default();
    let compiled = converse(job, &mut clang, &mut found);
    diagnostics.merge(found);
    Ok((compiled.ok(), clang.end()))
}

fn converse(job: &Job, clang: &mut Clang, diagnostics: &mut Diagnostics) -> Result<Compiled> {
    let preprocessor = &job.options.preprocessor;
    let standards =
        [(preprocessor.openmp || preprocessor.openmp_simd, "omp"), (preprocessor.openacc, "acc")];
    let standards =
        Vec::from_iter(standards.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)));
    let prelude = if standards.is_empty() { "" } else { include_str!("prelude.h") };
    let (mut event, mut marks) = (clang.start(prelude, &standards)?, Vec::new());
    let mut nesting = marks::Nesting::default();
    while let Event::Directive(written) = event {
        let (number, was_skipping) = (written.mark, nesting.is_skipping());
        let (mark, parts) = marks::mark(clang, written, job.is_c, &mut nesting, diagnostics)?;
        marks.truncate(number);
        marks.push(Rc::new(mark));
        let request = match nesting.is_skipping() && !was_skipping {
            true => Request::Skip(marks::RESUME),
            false => Request::Replace(&parts),
        };
        event = clang.ask(request).inspect_err(|_| nesting.report_open(diagnostics))?;
    }
    let Event::Parsed(mut entries) = event else { return Err(Stop::Failed) };
    diagnostics.check()?;
    loop {
        let mut unit = Unit::new(clang, diagnostics, marks.clone());
        let mut module = constructs(job, &mut unit, &entries)?;
        // A clause may be the first to need a template's constructor, which may hold directives.
        if unit.clang.has_instantiated {
            let later: Vec<Entry> = unit.clang.ask(Request::Outline(()))?;
            let with_directives =
                |it: &&Entry| matches!(it, Entry::Holder { .. } | Entry::Directive(_));
            if later.iter().filter(with_directives).count()
                > entries.iter().filter(with_directives).count()
            {
                entries = later;
                continue;
            }
        }
        let seams = finish(&mut unit, &mut module)?;
        return Ok(Compiled { module, seams });
    }
}

fn constructs(job: &Job, unit: &mut Unit, entries: &[Entry]) -> Result<hir::Module> {
    if let Err(stop) = restate::restate(unit, entries) {
        if matches!(stop, Stop::Opaque) {
            unit.diagnostics.aftermath(source::Span::NONE);
        }
        return Err(stop);
    }
    let mentions = complete::initializers::declare_mentioned(unit)?;
    let parts =
        [&mut unit.types.code, &mut unit.declarations, &mut unit.directives, &mut unit.definitions];
    let code = Code::from_iter(parts.map(std::mem::take));
    if let Some(path) = &job.restated {
        _ = std::fs::write(path, code.text()).map_err(|error| {
            unit.diagnostics
                .error(source::Span::NONE, format!("cannot write `{}`: {error}", path.display()));
        });
    }
    let (mut module, classes) = translate(unit, code, job.options)?;
    module.language = if job.is_c { hir::SourceLanguage::C } else { hir::SourceLanguage::Cxx };
    complete::initializers::place_mentioned(&mentions, &mut module);
    complete_constructs(unit, &classes, &mut module)?;
    Ok(module)
}

fn translate(unit: &mut Unit, code: Code, options: &c::Options) -> Result<(hir::Module, Classes)> {
    let (mut names, mut entities) = (Names::default(), FxHashMap::default());
    let tokens = code.into_tokens(&mut names, &mut entities);
    let mut options = options.clone();
    (options.preprocessor.standard, options.gnu89_inline) = Default::default();
    let preprocessed = Preprocessed { tokens, names, dependencies: Vec::new() };
    let translation = c::translate(preprocessed, &options, unit.clang.sources, unit.diagnostics);
    let c::Translation { module, records } = translation.ok_or(Stop::Failed)?;
    let tags =
        FxHashMap::from_iter(entities.into_iter().filter_map(|(entity, name)| match entity {
            Entity::Tag(class) => Some((name, class)),
            _ => None,
        }));
    Ok((
        module,
        records
            .into_iter()
            .filter_map(|(name, record)| Some((record, *tags.get(&name)?)))
            .collect(),
    ))
}

fn complete_constructs(unit: &mut Unit, classes: &Classes, module: &mut hir::Module) -> Result<()> {
    struct Computes<F>(F);
    impl<F: FnMut(&mut hir::Construct, &mut hir::Block) -> hir::Block> VisitorMut for Computes<F> {
        fn stmt(&mut self, stmt: &mut Stmt) {
            match &mut stmt.kind {
                StmtKind::Construct(construct, body)
                    if complete::members::is_compute(construct) =>
                {
                    let mut block = self.0(construct, body);
                    if !block.is_empty() {
                        block.push(stmt.clone());
                        stmt.kind = StmtKind::Block(block);
                    }
                }
                _ => self.walk_stmt(stmt),
            }
        }
    }

    let (mut needs, mut outcome) = (complete::lifecycles::Needs::default(), Ok(()));
    for id in Vec::from_iter(module.functions.iter().map(|(id, _)| id)) {
        let Some(mut body) = module[id].body.take() else { continue };
        let each = |compute: &mut hir::Construct, body: &mut hir::Block| {
            let before = complete::closures::split(unit, classes, module, compute, body);
            complete::members::imply(unit, classes, module, compute, body);
            before.map_err(|stop| outcome = Err(stop)).unwrap_or_default()
        };
        Computes(each).block(&mut body);
        complete::threadprivate::reach_by_calls(unit, module, &mut body);
        complete::members::share_this(module, &mut body);
        needs.find(module, &body, &Default::default());
        module[id].body = Some(body);
    }
    outcome.and_then(|()| needs.supply(unit, classes, module))
}

/// Has Clang make its edits and its code.
fn finish(unit: &mut Unit, module: &mut hir::Module) -> Result<Seams> {
    let edits = Vec::from_iter(unit.lasting_edits.drain(..).chain(unit.edits.drain(..)));
    let functions = module.functions.values().map(|function| &function.symbol);
    let globals =
        module.variables.values().filter_map(|variable| Some(&variable.global.as_ref()?.symbol));
    let is_shared = |symbol: &&hir::Symbol| symbol.linkage != hir::Linkage::Internal;
    let names = Vec::from_iter(
        functions.chain(globals).filter(is_shared).map(|symbol| symbol.name.clone()),
    );
    let wanted = Vec::from_iter(unit.wanted.iter().copied());
    let request = Request::Finish { edits: &edits, wanted: &wanted, symbols: &names };
    let Event::Finished(symbols) = unit.clang.ask(request)? else { return Err(Stop::Failed) };

    complete::symbols::drop_unused_regions(&symbols, module);
    complete::symbols::summarize(&symbols, module);
    let cuts = Vec::from_iter(edits.iter().filter_map(|edit| match edit {
        Edit::Cut { symbol, .. } => Some(symbol),
        _ => None,
    }));
    let redirections = complete::variants::redirect(unit, &symbols, &cuts, module)?;
    let private = edits.into_iter().filter_map(|edit| match edit {
        Edit::Replace { symbol, .. } | Edit::Cut { symbol, .. } => Some(symbol),
        Edit::Threadprivate(_) => None,
    });
    Ok(Seams {
        private: private.chain(redirections.iter().map(|it| it.chooser.clone())).collect(),
        redirections,
        renamings: complete::symbols::stand_in(unit, &symbols, module),
    })
}
