//! OpenMP and OpenACC in C. The `directives` crate has the grammar and `constructs` builds the
//! `hir`; this module reads C's expressions, names and statements for them.

mod atomic;
mod bodies;
mod declared;
mod functions;
mod items;
mod loops;
mod operands;

use constructs::Builder;
use directives::openmp::Name;
use directives::{Phrase, Standard, openacc, openmp};
use hir::Block;

pub use declared::Declared;
use operands::Operands;

use crate::ast::{self, Pragma};
use crate::lower::Lowering;
use crate::{Options, Result};
use preprocess::{Names, Token, TokenKind};

pub struct State {
    pub shared: constructs::State,
    /// The directives that wait for a function's declaration.
    waiting: Vec<Pragma>,
}

impl State {
    pub fn new(options: &Options) -> State {
        let mut shared = constructs::State::default();
        shared.openmp.is_simd_only = !options.preprocessor.openmp;
        State { shared, waiting: Vec::new() }
    }
}

enum Directive<'t> {
    OpenMp(openmp::Directive<'t>),
    OpenAcc(openacc::Directive<'t>),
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
    match phrase.first() {
        "omp" => openmp::governs_statement(phrase.skip(1)),
        _ => openacc::governs_statement(phrase.skip(1)),
    }
}

impl<'a> Lowering<'a> {
    /// A directive at file scope.
    pub fn directive_declaration(&mut self, pragma: &Pragma) -> Result<()> {
        self.directive_statement(pragma, None, &mut Vec::new())
    }

    /// A directive, with the statement that it governs.
    pub fn directive_statement(
        &mut self,
        pragma: &Pragma,
        body: Option<&ast::Stmt>,
        out: &mut Block,
    ) -> Result<()> {
        self.with_directive(pragma, body, |operands, directive| {
            match directive {
                Directive::OpenAcc(directive) => {
                    match (directive.outermost(), directive.argument) {
                        (openacc::Name::Routine, None) => {
                            operands.lowering.directives.waiting.push(pragma.clone())
                        }
                        _ => Builder::new(operands, Standard::OpenAcc).openacc(directive, out)?,
                    }
                }
                Directive::OpenMp(directive) => {
                    let state = &mut operands.lowering.directives;
                    let is_honoured = !state.shared.openmp.ignores(directive);
                    match directive.outermost() {
                        Name::DeclareVariant if is_honoured => state.waiting.push(pragma.clone()),
                        Name::DeclareMapper if is_honoured => operands.declare_mapper(directive)?,
                        Name::DeclareReduction => operands.declare_reduction(directive)?,
                        _ => Builder::new(operands, Standard::OpenMp).openmp(directive, 1, out)?,
                    }
                }
            }
            Ok(())
        })
    }

    pub fn directive_finish_unit(&mut self) {
        self.expect_no_function();
        self.directive_context().finish_unit();
    }

    fn directive_context(&mut self) -> constructs::Context<'_> {
        let (module, state) = (&mut self.module, &mut self.directives.shared);
        constructs::Context { module, sources: self.sources, diagnostics: self.diagnostics, state }
    }

    fn with_directive<T>(
        &mut self,
        pragma: &Pragma,
        body: Option<&ast::Stmt>,
        inside: impl FnOnce(&mut Operands<'_, 'a>, &Directive) -> Result<T>,
    ) -> Result<T> {
        let tokens = neutral_tokens(&pragma.tokens, self.names);
        let phrase = Phrase::new(&tokens);
        let directive = match phrase.first() {
            "omp" => Directive::OpenMp(self.directive_context().parse_openmp(phrase.skip(1))?),
            _ => Directive::OpenAcc(self.directive_context().parse_openacc(phrase.skip(1))?),
        };
        inside(&mut Operands { lowering: self, source: &pragma.tokens, body }, &directive)
    }
}
