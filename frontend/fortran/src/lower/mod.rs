//! Checks the syntax tree and lowers it to `hir`, in one walk.
//!
//! A scope's declarations are first *collected* into symbols, which only keep their syntax. A
//! symbol's type, bounds and storage are worked out when they are first needed, so the order of
//! declarations does not matter, and the statements that this takes go to the scope's prologue.
//!
//! An expression becomes a [`Value`]. Arrays are lazy: an assignment makes one nest of loops, and
//! asks its right side for an element. A fault unwinds as [`Reported`] to the enclosing statement.

mod access;
mod allocate;
mod arguments;
pub mod array;
mod assign;
mod buffered;
mod call;
mod capture;
mod closures;
mod collect;
mod concurrent;
mod conformance;
mod constructor;
mod data;
mod derived;
mod designator;
pub mod emit;
mod entries;
mod expr;
mod forall;
mod generic;
mod lifecycle;
mod loops;
mod masked;
mod modules;
mod operators;
mod overlap;
mod overlay;
mod overwrite;
mod procedure;
mod reach;
mod scope;
mod statement;
mod statics;
mod storage;
mod tables;
mod text;
mod types;
mod value;

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use hir::{FunctionId, VarId};
use indexmap::IndexMap;
use la_arena::Arena;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostics, Sources, Span};

pub use call::Actual;
pub use concurrent::take_limits;
pub use derived::{Derived, DerivedId};
pub use overlap::{Position, Read};
pub use reach::Reference;
pub use scope::{Scope, ScopeId, Symbol, SymbolId, SymbolKind};
pub use value::*;

use crate::ast::{Name, Unit};
use crate::lines::{Form, Line, Reader};
use crate::parse::Parser;
use crate::{Options, Reported, Result, directive};

/// A longer array is computed when the program runs, so it cannot be a named constant.
pub const MOST_FOLDED_ELEMENTS: i128 = 1 << 20;

pub struct Lowering {
    pub options: Options,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    pub module: hir::Module,
    pub module_files: Vec<(String, Vec<u8>)>,
    pub dependencies: Vec<PathBuf>,
    pub directives: directive::State,
    pub scopes: Arena<Scope>,
    pub symbols: Arena<Symbol>,
    pub derived: Arena<Derived>,
    /// Where names are looked up.
    pub scope: ScopeId,
    /// The statement that is being lowered.
    pub span: Span,
    /// The block that is being built.
    pub out: hir::Block,
    frame: statement::Frame,
    /// By the name of the module file. `None` while a module is read, and for one that failed.
    modules: FxHashMap<String, Option<ScopeId>>,
    /// By their symbols, so that declarations and a definition meet.
    functions: FxHashMap<String, FunctionId>,
    /// Those that are pure, and no subroutines.
    pub pure_functions: FxHashSet<FunctionId>,
    commons: FxHashMap<Name, VarId>,
    /// The variables that lie at an offset in static storage, and are bound in each function.
    overlays: FxHashMap<VarId, (VarId, u64)>,
    images: IndexMap<VarId, hir::Image>,
    /// By their contents, and their size and alignment.
    constants: FxHashMap<(Vec<hir::Piece>, u64), VarId>,
    /// Saved storage by its declaration, since each entry lowers its subprogram again.
    saved: FxHashMap<entries::DeclarationId, VarId>,
    /// Of the module files that have been read or written so far.
    module_digest: u64,
    /// The storage of lists by their addresses, which the entries keep in use.
    stored_lists: FxHashMap<*const Constant, (Rc<[Constant]>, VarId)>,
    helpers: FxHashMap<(DerivedId, lifecycle::Helper), FunctionId>,
    tables: FxHashMap<Type, VarId>,
    failure: Option<FunctionId>,
    /// See [`Lowering::states_delimiter`].
    pub delimited_units: Option<VarId>,
    text_comparison: Option<FunctionId>,
}

impl Lowering {
    pub fn new(
        name: &str,
        options: Options,
        sources: Sources,
        diagnostics: Diagnostics,
    ) -> Lowering {
        let mut scopes = Arena::new();
        Lowering {
            options,
            sources,
            diagnostics,
            module: hir::Module::new(name, hir::SourceLanguage::Fortran),
            module_files: Vec::new(),
            dependencies: Vec::new(),
            directives: directive::State::default(),
            scope: scopes.alloc(Scope::default()),
            scopes,
            symbols: Arena::new(),
            derived: Arena::new(),
            span: Span::NONE,
            out: Vec::new(),
            frame: statement::Frame::default(),
            modules: FxHashMap::default(),
            functions: FxHashMap::default(),
            pure_functions: FxHashSet::default(),
            commons: FxHashMap::default(),
            overlays: FxHashMap::default(),
            images: IndexMap::new(),
            constants: FxHashMap::default(),
            saved: FxHashMap::default(),
            module_digest: 0,
            stored_lists: FxHashMap::default(),
            helpers: FxHashMap::default(),
            tables: FxHashMap::default(),
            failure: None,
            delimited_units: None,
            text_comparison: None,
        }
    }

    pub fn hand_back(mut self, sources: &mut Sources, diagnostics: &mut Diagnostics) -> Lowering {
        (*sources, *diagnostics) =
            (std::mem::take(&mut self.sources), std::mem::take(&mut self.diagnostics));
        self
    }

    pub fn parse_file(&mut self, name: &str, text: &[u8], form: Form) -> Result<Vec<Rc<Unit>>> {
        let errors = self.diagnostics.error_count();
        let Lowering { options, sources, diagnostics, dependencies, .. } = self;
        let mut reader = Reader {
            options,
            sources,
            diagnostics,
            dependencies,
            form,
            lines: Vec::new(),
            includes: 0,
        };
        reader.file(name, text, 0);
        let lines = reader.lines;
        let units =
            lines.first().map(|first| Parser::new(first, &lines, &mut self.diagnostics).file());
        // What the parser skipped would make the checker report faults that are not there.
        if self.diagnostics.error_count() > errors {
            self.diagnostics.check()?;
        }
        Ok(units.unwrap_or_default())
    }

    /// Parses all of a part of a directive, as in `parse_in(line, range, |parser| parser.expression())`.
    pub fn parse_in<T>(
        &mut self,
        line: &Line,
        range: Range<usize>,
        production: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<T> {
        Parser::new(line, &[], &mut self.diagnostics).part(range, production)
    }

    pub fn file(&mut self, units: &[Rc<Unit>]) {
        for unit in units {
            // The fault has been reported, and the next unit can still be checked.
            let _ = self.program_unit(unit);
        }
        self.directive_finish_unit();
        if self.options.openmp || self.options.openacc {
            self.publish_lifecycles();
        }
        self.finish_images();
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        let message = message.into();
        // A declaration is worked out again at each use, until that succeeds.
        if self.diagnostics.iter().any(|earlier| earlier.span == span && earlier.message == message)
        {
            return self.aftermath();
        }
        self.diagnostics.error(span, message).reported()
    }

    /// See [`Diagnostics::aftermath`].
    #[track_caller]
    pub fn aftermath(&mut self) -> Reported {
        self.diagnostics.aftermath(self.span)
    }

    pub fn unsupported(&mut self, span: Span, what: impl std::fmt::Display) -> Reported {
        self.error(span, format!("{what} is not supported yet"))
    }
}
