//! Checks the syntax tree and lowers it to `hir`, in one walk.
//!
//! An expression becomes an [`Operand`]: a `hir` place or value, with its C type. It is
//! self-contained, so whatever statements it needs stand in a `Sequence` inside it. Statements and
//! declarations append to a block that the caller passes as `out`.
//!
//! A fault is reported where it is found, and unwinds as [`Reported`] to the enclosing statement
//! or declarator, where the walk goes on.

mod absolute;
mod arithmetic_modes;
mod assembly;
mod assign;
mod attributes;
mod automatic;
mod builtins;
mod call;
mod complex;
pub mod constant;
mod convert;
mod declaration;
mod declarator;
mod enumeration;
mod expr;
mod function;
mod globals;
mod image;
mod initializer;
mod jumps;
mod library;
mod operand;
mod operators;
mod pragmas;
mod record;
mod scope;
mod statement;
mod vector;

use la_arena::{Arena, ArenaMap};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostics, Sources, Span};

pub use attributes::{has_attribute, reads_attribute_arguments};
pub use builtins::has_builtin;
pub use declarator::BUILTIN_TYPES;
pub use globals::{Global, GlobalId};
pub use operand::{Lvalue, Operand, Value, is_pure};
pub use scope::{Entity, Scopes};

use crate::ast::{self, ExternalDeclaration};
use crate::parse::Parser;
use crate::types::{self, Type};
use crate::{Options, Reported, Result, directive};
use preprocess::{Name, Names, Token};

pub struct Lowering<'a> {
    pub options: &'a Options,
    pub names: &'a Names,
    pub sources: &'a Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub module: hir::Module,
    pub scopes: Scopes,
    /// Every function, and every object with linkage, that has been declared.
    pub globals: Arena<Global>,
    pub directives: directive::State,
    /// The function whose body is being lowered.
    pub function: Option<function::Current>,
    linked: FxHashMap<Name, GlobalId>,
    /// The bodies in system headers, each of which is lowered only if its function is used.
    postponed: FxHashMap<GlobalId, &'a ast::FunctionDefinition>,
    /// Functions that are used, and may have a postponed body.
    wanted: Vec<GlobalId>,
    records: ArenaMap<hir::RecordId, record::Definition>,
    /// Records with no tag, which go by the name of a typedef.
    typedef_records: FxHashSet<hir::RecordId>,
    va_list: Type,
    enumerations: u32,
    /// The values of constant objects, which GNU C lets other constants use.
    known_values: FxHashMap<hir::VarId, hir::constant::Constant>,
    /// From `register long x asm("r10")`.
    named_registers: FxHashMap<hir::VarId, String>,
    /// The storage of compound literals, whose values GNU C lets other initialisers use.
    static_literals: FxHashSet<hir::VarId>,
    strings: FxHashMap<(Vec<u8>, hir::Type), hir::VarId>,
    library: FxHashMap<String, hir::FunctionId>,
    pragmas: pragmas::State,
    /// Inside a parameter list that belongs to no definition.
    is_in_prototype: bool,
    /// Inside the initialiser of an object with static storage.
    is_in_static_initializer: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(
        options: &'a Options,
        names: &'a Names,
        sources: &'a Sources,
        diagnostics: &'a mut Diagnostics,
    ) -> Lowering<'a> {
        let mut lowering = Lowering {
            options,
            names,
            sources,
            diagnostics,
            module: hir::Module::new(&options.name, hir::SourceLanguage::C),
            scopes: Scopes::new(names),
            globals: Arena::new(),
            directives: directive::State::new(options),
            function: None,
            linked: FxHashMap::default(),
            postponed: FxHashMap::default(),
            wanted: Vec::new(),
            records: ArenaMap::new(),
            typedef_records: FxHashSet::default(),
            va_list: Type::void(),
            enumerations: 0,
            known_values: FxHashMap::default(),
            named_registers: FxHashMap::default(),
            static_literals: Default::default(),
            strings: FxHashMap::default(),
            library: FxHashMap::default(),
            pragmas: pragmas::State::default(),
            is_in_prototype: false,
            is_in_static_initializer: false,
        };
        lowering.declare_builtin_types();
        lowering
    }

    pub fn translation_unit(mut self, unit: &'a [ExternalDeclaration]) -> hir::Module {
        for declaration in unit {
            // The fault has been reported, and the next declaration can still be checked.
            let _ = self.external_declaration(declaration);
        }
        self.finish_globals();
        self.directive_finish_unit();
        self.module
    }

    fn external_declaration(&mut self, declaration: &'a ExternalDeclaration) -> Result<()> {
        match declaration {
            ExternalDeclaration::Declaration(declaration) => {
                self.declaration(declaration, &mut Vec::new())
            }
            ExternalDeclaration::Function(definition) => self.directive_definition(definition),
            ExternalDeclaration::StaticAssert(assertion) => self.static_assert(assertion),
            ExternalDeclaration::Assembly(text) => {
                self.module.assembly.push(text.to_string());
                Ok(())
            }
            ExternalDeclaration::Pragma(pragma) => self.declarative_pragma(pragma),
        }
    }

    /// Parses the start of `tokens` with the typedefs that are now in scope, as in
    /// `parse(tokens, |parser| parser.assignment())`. Also returns how many tokens that took.
    pub fn parse<T>(
        &mut self,
        tokens: &[Token],
        production: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<(T, usize)> {
        let mut parser =
            Parser::new(tokens, self.options, self.names, self.sources, self.diagnostics);
        parser.inherit(&self.scopes);
        let parsed = production(&mut parser)?;
        Ok((parsed, parser.position()))
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.error(span, message).reported()
    }

    pub fn unsupported(&mut self, span: Span, what: impl std::fmt::Display) -> Reported {
        self.diagnostics.unsupported(span, what).reported()
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.warning(span, message);
    }

    /// A warning that options can name.
    pub fn warn_of(&mut self, name: &'static str, span: Span, message: impl Into<String>) {
        self.diagnostics.warning(span, message).name(name);
    }

    /// Reports what old C allowed: with a warning from C99 on, and as an error from C23 on.
    fn obsolete(&mut self, name: &'static str, span: Span, message: &str) -> Result<()> {
        match self.options.year() {
            2023.. => return Err(self.error(span, message)),
            1999.. => self.warn_of(name, span, message),
            _ => {}
        }
        Ok(())
    }

    /// Reports `message`, with each `{}` in it replaced by the next type.
    pub fn type_error(&mut self, span: Span, message: &str, types: &[&Type]) -> Reported {
        let message = self.with_types(message, types);
        self.error(span, message)
    }

    fn with_types(&self, message: &str, types: &[&Type]) -> String {
        let spell = |ty| format!("`{}`", types::describe(ty, &|record| self.record_name(record)));
        types.iter().fold(message.to_owned(), |message, ty| message.replacen("{}", &spell(ty), 1))
    }

    /// Reports a second declaration that cannot stand beside the one at `earlier`.
    fn conflict(&mut self, name: ast::Identifier, earlier: Span, fault: &str) -> Reported {
        let message = format!("`{}` {fault}", self.text(name.name));
        let mut diagnostic = self.diagnostics.error(name.span, message);
        if earlier != Span::NONE {
            diagnostic.note(earlier, "the earlier one is here");
        }
        diagnostic.reported()
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.names.text(name)
    }
}
