//! `declare variant`, `metadirective` and `dispatch`. Here they are only read: the choice among
//! the candidates is made for each target, in `regions`.

use std::mem;

use directives::openmp::{self, GRAMMAR, Name};
use directives::{Association, Leaf, Phrase, Property, PropertyClass, Standard};
use hir::{Block, Clause, ClauseKind, Construct, Referent, Selector, Stmt, Variant};
use source::Span;

use super::construct::unbraced;
use super::{Directive, Effect};
use crate::Result;
use crate::ast::{self, Derivation, ExprKind, Identifier, Parameters};
use crate::lower::{Entity, GlobalId, Lowering};

fn choice(alternatives: Vec<(Option<Selector>, Block)>, span: Span) -> Stmt {
    let construct = |leaf, clauses| Construct {
        leaf,
        standard: Standard::OpenMp,
        clauses,
        is_continuation: false,
        span,
    };
    let alternative = |(selector, body): (Option<Selector>, Block)| {
        let when = selector.map(|selector| Clause {
            kind: ClauseKind::When(selector),
            name: "when",
            span,
        });
        Stmt::construct(construct(Leaf::Alternative, when.into_iter().collect()), body)
    };
    Stmt::construct(
        construct(Leaf::Choice, Vec::new()),
        alternatives.into_iter().map(alternative).collect(),
    )
}

/// Runs `then` on a device that has one of these properties, and `otherwise` on the rest.
pub fn where_it_runs(properties: &[&str], then: Block, otherwise: Block, span: Span) -> Stmt {
    let property = |name: &&str| Property { class: PropertyClass::Kind, name: name.to_string() };
    let device = properties.iter().map(property).collect();
    let selector = Selector { device, matches_any: true, ..Selector::default() };
    choice(vec![(Some(selector), then), (None, otherwise)], span)
}

/// Calls `visit` for a statement and for each one inside it.
fn each_statement(stmt: &ast::Stmt, visit: &mut impl FnMut(&ast::Stmt)) {
    use ast::StmtKind::*;
    visit(stmt);
    let inner: Vec<&ast::Stmt> = match &stmt.kind {
        Compound(stmts) => stmts.iter().collect(),
        If(_, then, otherwise) => [&**then].into_iter().chain(otherwise.as_deref()).collect(),
        Switch(_, body)
        | While(_, body)
        | DoWhile(body, _)
        | Labeled(_, body)
        | Pragma(_, Some(body)) => vec![body],
        For(parts) => vec![&parts.body],
        _ => Vec::new(),
    };
    crate::with_stack(|| inner.into_iter().for_each(|stmt| each_statement(stmt, visit)));
}

/// How many copies of one statement nested metadirectives may ask for.
const MOST_COPIES: usize = 256;

impl<'a> Lowering<'a> {
    fn selector(&mut self, directive: &Directive, phrase: Phrase) -> Result<Option<Selector>> {
        let required = self.directives.required.clone();
        let holds = |clause: Phrase| {
            let (name, word) = (clause.first(), clause.skip(2).first());
            required.iter().any(|(required, argument)| *required == name && argument == word)
        };
        openmp::selector(&mut self.operands(directive), phrase, holds)
    }

    fn match_clause(&mut self, directive: &Directive) -> Result<Option<Selector>> {
        directive.find("match").map_or(Ok(None), |clause| self.selector(directive, clause.argument))
    }

    /// Whether the constructs of a selector are around the walk; `None` if only the device's copy
    /// of the function has the `target` that it asks for.
    fn is_within(&self, constructs: &[Leaf]) -> Option<bool> {
        if let [Leaf::Compute, rest @ ..] = constructs
            && !self.is_in_target()
        {
            return self.is_within(rest).filter(|is_within| !is_within);
        }
        let mut around = self.directives.around.iter().map(|outer| GRAMMAR.rule(outer.name).leaf);
        Some(constructs.iter().all(|&wanted| around.any(|leaf| leaf == Some(wanted))))
    }

    /// Each variant that could be chosen is lowered, with a copy of the statement.
    pub(super) fn metadirective(
        &mut self,
        directive: &Directive,
        body: Option<&ast::Stmt>,
        out: &mut Block,
    ) -> Result<()> {
        let (mut candidates, mut is_settled) = (Vec::new(), false);
        for (phrase, variant) in openmp::alternatives(directive) {
            let Some(phrase) = phrase else {
                candidates.extend((!is_settled).then_some((None, variant)));
                continue;
            };
            let Some(selector) = self.selector(directive, phrase)? else { continue };
            let is_within = self.is_within(&selector.constructs);
            if is_within != Some(false) {
                let is_certain = is_within.is_some()
                    && selector.device.is_empty()
                    && selector.target_device.is_empty()
                    && selector
                        .condition
                        .as_ref()
                        .is_none_or(|condition| condition.as_int().is_some());
                is_settled |= is_certain;
                candidates.push((Some(selector), variant));
            }
        }
        if let [(_, only)] = candidates[..] {
            return self.directive_variant(directive, only, body, out);
        }
        let labels = self.labels_to_copy(body)?;
        let outer = self.directives.copies;
        let copies = outer.max(1) * candidates.len();
        if copies > MOST_COPIES {
            let message =
                format!("metadirectives make at most {MOST_COPIES} copies of a statement");
            return Err(self.error(directive.span, message));
        }
        self.directives.copies = copies;
        let lower = |(selector, variant)| {
            self.scoped(|this| {
                labels
                    .iter()
                    .for_each(|&name| this.scopes.labels.bind(name, this.module.new_label()));
                let mut block = Vec::new();
                this.directive_variant(directive, variant, body, &mut block)
                    .map(|()| (selector, block))
            })
        };
        let alternatives = candidates.into_iter().map(lower).collect::<Result<_>>();
        self.directives.copies = outer;
        out.push(choice(alternatives?, directive.span));
        Ok(())
    }

    /// The labels in a statement, of which each copy needs its own.
    fn labels_to_copy(&mut self, body: Option<&ast::Stmt>) -> Result<Vec<Identifier>> {
        let (mut labels, mut outcome) = (Vec::new(), Ok(()));
        let mut visit = |stmt: &ast::Stmt| match &stmt.kind {
            ast::StmtKind::Labeled(list, _) => {
                labels.extend(list.iter().filter_map(|label| match label {
                    ast::Label::Named(name) => Some(*name),
                    _ => None,
                }))
            }
            ast::StmtKind::Declaration(declaration)
                if declaration.specifiers.storage == Some(ast::Storage::Static)
                    && !declaration
                        .specifiers
                        .qualifiers
                        .contains(crate::types::Qualifiers::CONST) =>
            {
                outcome =
                    Err(self.unsupported(stmt.span, "a static variable under a metadirective"));
            }
            _ => {}
        };
        body.inspect(|body| each_statement(body, &mut visit));
        outcome.map(|()| labels)
    }

    fn directive_variant(
        &mut self,
        metadirective: &Directive,
        variant: Phrase,
        mut body: Option<&ast::Stmt>,
        out: &mut Block,
    ) -> Result<()> {
        if !variant.is_empty() {
            let directive = self.parse_directive(metadirective.source, variant)?;
            if directive.outermost() == Name::Metadirective {
                return Err(self.error(directive.span, "a variant cannot be a metadirective"));
            }
            let governs = directive.association() != Association::Declarative
                && openmp::governs_statement(variant);
            self.executable(&directive, body.take_if(|_| governs), out)?;
        }
        body.inspect(|body| self.statement(body, out));
        Ok(())
    }

    pub(super) fn require_call(&mut self, body: &ast::Stmt) -> Result<()> {
        fn is_call(expr: &ast::Expr) -> bool {
            match &expr.kind {
                ExprKind::Assign(None, _, value) | ExprKind::Cast(_, value) => is_call(value),
                kind => matches!(kind, ExprKind::Call(..)),
            }
        }
        match &unbraced(body).kind {
            ast::StmtKind::Expr(expr) if is_call(expr) => Ok(()),
            _ => {
                Err(self
                    .error(body.span, "`dispatch` governs a call, whose result may be assigned"))
            }
        }
    }

    pub(super) fn begin_declare_variant(&mut self, directive: &Directive) -> Result<()> {
        let selector = self.match_clause(directive);
        let own = selector.clone().ok().flatten();
        let merged = match self.open_selector() {
            Some(outer) => outer.zip(own).map(|(outer, own)| outer.merged(own, hir::Expr::and)),
            None => own,
        };
        self.begin(directive, Name::BeginDeclareVariant, Effect::Variant(merged));
        selector.map(drop)
    }

    fn open_selector(&self) -> Option<Option<Selector>> {
        self.directives.open.iter().rev().find_map(|open| match &open.effect {
            Effect::Variant(selector) => Some(selector.clone()),
            _ => None,
        })
    }

    /// Inside `begin declare variant`, a definition is a variant of the function of its name.
    pub fn directive_definition(&mut self, definition: &'a ast::FunctionDefinition) -> Result<()> {
        let selector = match self.open_selector() {
            None => return self.function_definition(definition),
            Some(None) => return Ok(()),
            Some(Some(selector)) => selector,
        };
        let base = self.declare_defined_function(definition)?;
        let symbol = format!("{}.variant", self.text(self.globals[base].name.name));
        let function = self.unlinked_function_definition(definition, symbol)?;
        if let Referent::Function(base) = self.referent(base) {
            self.module.variants.push(Variant {
                base,
                function,
                selector,
                device_pointers: Vec::new(),
                appended: 0,
            });
        }
        Ok(())
    }

    /// Applies the directives that bear on a declaration with linkage.
    pub fn directive_declared(&mut self, global: GlobalId, declarator: &ast::Declarator) {
        self.place_declared(global);
        if !self.globals[global].ty.is_function() {
            return self.directive_expects_no_function();
        }
        for pragma in mem::take(&mut self.directives.waiting) {
            let _ = self.with_directive(&pragma, |this, directive| {
                this.declare_variant(directive, global, declarator)
            });
        }
    }

    pub(super) fn directive_expects_no_function(&mut self) {
        for pragma in mem::take(&mut self.directives.waiting) {
            self.error(pragma.span, "a function's declaration must follow `declare variant`");
        }
    }

    fn declare_variant(
        &mut self,
        directive: &Directive,
        base: GlobalId,
        declarator: &ast::Declarator,
    ) -> Result<()> {
        let phrase = directive.argument.unwrap_or(Phrase::new(&[]));
        let name = self.operands(directive).identifier(phrase)?;
        let variant = match self.scopes.lookup(name.name) {
            Some(Entity::Global(variant, ty)) if ty.is_function() && *variant != base => *variant,
            _ => {
                return Err(
                    self.error(name.span, "expected another function that is already declared")
                );
            }
        };
        let Some(selector) = self.match_clause(directive)? else { return Ok(()) };
        let appended =
            directive.find("append_args").map_or(0, |clause| clause.argument.split(",").len());
        let adjusts = appended > 0 || directive.has("adjust_args");
        if adjusts && !selector.constructs.contains(&Leaf::Dispatch) {
            return Err(self
                .error(directive.span, "only a variant for `dispatch` can change the arguments"));
        }
        let (base_type, variant_type) =
            (self.globals[base].ty.clone(), self.globals[variant].ty.clone());
        let mut shortened = variant_type.as_function().cloned().ok_or(crate::Reported)?;
        shortened.parameters.truncate(shortened.parameters.len().saturating_sub(appended));
        if !base_type.is_compatible(&crate::types::Kind::Function(shortened).into()) {
            let message = "the variant has the type {}, and its base {}";
            return Err(self.type_error(name.span, message, &[&variant_type, &base_type]));
        }
        let device_pointers = self.device_pointers(directive, declarator)?;
        if let (Referent::Function(base), Referent::Function(function)) =
            (self.referent(base), self.referent(variant))
        {
            self.module.variants.push(Variant {
                base,
                function,
                selector,
                device_pointers,
                appended,
            });
        }
        Ok(())
    }

    /// The positions of the parameters in `adjust_args(need_device_ptr: ...)`.
    fn device_pointers(
        &mut self,
        directive: &Directive,
        declarator: &ast::Declarator,
    ) -> Result<Vec<usize>> {
        let parameters = match declarator.derivations.first() {
            Some(Derivation::Function(Parameters::Prototype { parameters, .. })) => &parameters[..],
            _ => &[],
        };
        let mut positions = Vec::new();
        for clause in directive.all("adjust_args") {
            let (action, list) =
                clause.argument.split_once(":").unwrap_or((clause.argument, clause.argument));
            let is_needed = action
                .choose(&[("nothing", false), ("need_device_ptr", true)], self.diagnostics)?;
            for phrase in list.split(",") {
                let name = self.operands(directive).identifier(phrase)?.name;
                let is_named =
                    |one: &ast::TypeName| one.declarator.name.is_some_and(|own| own.name == name);
                let Some(position) = parameters.iter().position(is_named) else {
                    return Err(
                        self.error(phrase.span(), "the function has no parameter of this name")
                    );
                };
                positions.extend(is_needed.then_some(position));
            }
        }
        Ok(positions)
    }
}
