//! OpenMP in C. The `directives` crate has the grammar and the rules; this module reads C's
//! expressions and names for it, and turns each directive and its statement into `hir`.

mod allocators;
mod atomic;
mod construct;
mod declared;
mod information;
mod items;
mod loop_clauses;
mod loops;
mod operands;
mod restate;
mod sharing;
mod storage;
mod variants;

use directives::Phrase;
use directives::openmp::{self, Enclosing, Name};
use hir::Block;
use source::Span;

pub use declared::Declared;
use operands::Source;

use crate::Result;
use crate::ast::{self, Pragma};
use crate::lower::Lowering;
use crate::preprocess::{Names, Token, TokenKind};

/// What earlier directives have left in force.
#[derive(Default)]
pub struct State {
    /// The constructs around the statement that is being lowered, outermost first.
    around: Vec<Enclosing>,
    /// The loops of the innermost construct that has any.
    nest: Vec<loops::Level>,
    /// The body of the innermost `target` is one directive and nothing else.
    target_holds_one_directive: bool,
    /// What must run before the innermost `target`, for the `teams` inside it.
    before_target: Block,
    /// The `begin` directives whose `end` has not come, outermost first.
    open: Vec<Open>,
    /// The `declare variant` directives that wait for a function's declaration.
    waiting: Vec<Pragma>,
    /// The clauses of `requires`.
    required: Vec<(&'static str, String)>,
    groupprivate: Vec<hir::VarId>,
    /// How many copies of the statement the metadirectives around it make.
    copies: usize,
}

struct Open {
    name: Name,
    span: Span,
    effect: Effect,
}

/// What a `begin` directive does to the declarations before its `end`.
enum Effect {
    Target(storage::Placement),
    /// `None` is a selector that never matches.
    Variant(Option<hir::Selector>),
    None,
}

/// A directive, with the tokens that its phrases stand for.
struct Directive<'t> {
    syntax: openmp::Directive<'t>,
    source: Source<'t>,
}

impl<'t> std::ops::Deref for Directive<'t> {
    type Target = openmp::Directive<'t>;

    fn deref(&self) -> &Self::Target {
        &self.syntax
    }
}

fn neutral_tokens<'n>(tokens: &[Token], names: &'n Names) -> Vec<directives::Token<'n>> {
    let neutral = |token: &Token| {
        let kind = match token.kind {
            TokenKind::String => directives::TokenKind::String,
            _ if token.is_word() => directives::TokenKind::Word,
            _ => directives::TokenKind::Other,
        };
        directives::Token { kind, text: names.text(token.name), span: token.span }
    };
    tokens.iter().map(neutral).collect()
}

/// Whether the statement after a directive belongs to it.
pub fn governs_statement(tokens: &[Token], names: &Names) -> bool {
    let tokens = neutral_tokens(tokens, names);
    let phrase = Phrase::new(&tokens);
    phrase.first() == "omp" && openmp::governs_statement(phrase.skip(1))
}

impl Lowering<'_> {
    /// A directive at file scope.
    pub fn directive_declaration(&mut self, pragma: &Pragma) -> Result<()> {
        self.with_directive(pragma, |this, directive| match directive.outermost() {
            _ if this.is_switched_off(directive) => Ok(()),
            Name::DeclareVariant => {
                this.directives.waiting.push(pragma.clone());
                Ok(())
            }
            Name::BeginDeclareVariant => this.begin_declare_variant(directive),
            Name::BeginDeclareTarget => this.begin_declare_target(directive),
            Name::BeginAssumes => {
                this.begin(directive, Name::BeginAssumes, Effect::None);
                this.assumptions(directive).map(drop)
            }
            Name::EndDeclareVariant => this.end(directive, Name::BeginDeclareVariant),
            Name::EndDeclareTarget => this.end(directive, Name::BeginDeclareTarget),
            Name::EndAssumes => this.end(directive, Name::BeginAssumes),
            Name::Assumes => this.assumptions(directive).map(drop),
            Name::Requires => this.requires(directive),
            Name::Metadirective => {
                Err(this.unsupported(directive.span, "a metadirective at file scope"))
            }
            _ => this.declarative(directive, &mut Vec::new()),
        })
    }

    /// A directive in a function, with the statement that it governs.
    pub fn directive_statement(
        &mut self,
        pragma: &Pragma,
        body: Option<&ast::Stmt>,
        out: &mut Block,
    ) -> Result<()> {
        self.with_directive(pragma, |this, directive| match directive.outermost() {
            _ if this.is_switched_off(directive) => {
                body.inspect(|body| this.statement(body, out));
                Ok(())
            }
            Name::DeclareVariant => {
                this.directives.waiting.push(pragma.clone());
                Ok(())
            }
            _ => this.executable(directive, body, out),
        })
    }

    pub fn directive_finish_unit(&mut self) {
        for open in std::mem::take(&mut self.directives.open) {
            self.error(open.span, "this directive's `end` is missing");
        }
        self.directive_expects_no_function();
        self.check_groupprivate();
    }

    fn with_directive<T>(
        &mut self,
        pragma: &Pragma,
        inside: impl FnOnce(&mut Self, &Directive) -> Result<T>,
    ) -> Result<T> {
        let tokens = neutral_tokens(&pragma.tokens, self.names);
        let phrase = Phrase::new(&tokens);
        if phrase.first() != "omp" {
            return Err(self.unsupported(pragma.span, "OpenACC"));
        }
        let directive = self.parse_directive(Source(&pragma.tokens), phrase.skip(1))?;
        inside(self, &directive)
    }

    fn parse_directive<'t>(
        &mut self,
        source: Source<'t>,
        phrase: Phrase<'t>,
    ) -> Result<Directive<'t>> {
        let mut syntax = openmp::GRAMMAR.parse(phrase, self.diagnostics)?;
        syntax.check(self.diagnostics)?;
        if !self.options.preprocessor.openmp && syntax.innermost() == Name::Simd {
            syntax.keep_only(Name::Simd);
        }
        Ok(Directive { syntax, source })
    }

    /// `-fopenmp-simd` honours only the directives that need no threads.
    fn is_switched_off(&self, directive: &Directive) -> bool {
        let is_threadless = match directive.outermost() {
            Name::Simd | Name::DeclareReduction | Name::Assume => true,
            Name::Ordered => directive.has("simd"),
            Name::Scan => {
                self.directives.around.last().is_some_and(|outer| outer.name == Name::Simd)
            }
            name => name.transforms_loops(),
        };
        !(is_threadless || self.options.preprocessor.openmp)
    }

    fn executable(
        &mut self,
        directive: &Directive,
        body: Option<&ast::Stmt>,
        out: &mut Block,
    ) -> Result<()> {
        match (directive.outermost(), body) {
            (Name::Metadirective, _) => return self.metadirective(directive, body, out),
            (Name::Assume, Some(body)) => return self.assume(directive, body, out),
            _ if directive.association() == directives::Association::Declarative => {
                return self.declarative(directive, out);
            }
            _ => {}
        }
        openmp::check_nesting(directive, &self.directives.around, self.diagnostics)?;
        match (directive.outermost(), body) {
            (Name::Atomic, Some(body)) => self.atomic_construct(directive, body, out),
            (Name::Flush, _) => self.flush(directive, out),
            _ => self.construct(directive, body, 1, out),
        }
    }

    /// The directives that may stand at file scope and in a block alike.
    fn declarative(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        let name = directive.outermost();
        match name {
            Name::DeclareTarget => self.declare_target(directive),
            Name::DeclareMapper => self.declare_mapper(directive),
            Name::DeclareReduction => self.declare_reduction(directive),
            Name::Threadprivate => self.threadprivate(directive),
            Name::Groupprivate => self.groupprivate(directive),
            Name::Allocate => self.allocate_directive(directive, out),
            Name::Error => self.error_directive(directive, out),
            // It allows vector versions of a function, and a loop is right without them.
            Name::DeclareSimd | Name::Nothing => Ok(()),
            Name::DeclareInduction | Name::BeginMetadirective | Name::EndMetadirective => {
                Err(self.unsupported(directive.span, format_args!("`{}`", name.spelling())))
            }
            _ => {
                let place = if self.scopes.is_file_scope() { "inside" } else { "outside" };
                let message = format!("`{}` belongs {place} a function", directive.spelling());
                Err(self.error(directive.span, message))
            }
        }
    }

    fn begin(&mut self, directive: &Directive, name: Name, effect: Effect) {
        self.directives.open.push(Open { name, span: directive.span, effect });
    }

    fn end(&mut self, directive: &Directive, begin: Name) -> Result<()> {
        match self.directives.open.pop_if(|open| open.name == begin) {
            Some(_) => Ok(()),
            None => {
                Err(self.error(directive.span, format!("no `{}` is open here", begin.spelling())))
            }
        }
    }
}
