//! `declare variant` and `metadirective`. Here they are only read: the choice among the candidates
//! is made for each target, in `regions`.

use directives::openmp::{self, Directive, GRAMMAR, Name};
use directives::{Language, Leaf, Phrase, Result};
use hir::{Adjusted, Block, FunctionId, Selector, Variant};

use super::{Effect, State};
use crate::parts::choice;
use crate::{Builder, Shape};

/// What `adjust_args` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// The device's address of what the argument points at.
    Pointer,
    /// That of the argument itself.
    Address,
}

impl State {
    /// The selector of the innermost open `begin declare variant`, which is `None` inside if it
    /// never matches.
    pub fn open_selector(&self) -> Option<Option<Selector>> {
        self.open.iter().rev().find_map(|open| match &open.effect {
            Effect::Variant(selector) => Some(selector.as_deref().cloned()),
            _ => None,
        })
    }

    /// Whether the constructs of a selector are around the code; `None` if only the device's copy
    /// of the function has the `target` that it asks for.
    fn is_within(&self, constructs: &[Leaf]) -> Option<bool> {
        if let [Leaf::Compute, rest @ ..] = constructs
            && !self.is_in_target()
        {
            return self.is_within(rest).filter(|is_within| !is_within);
        }
        let mut around = self.around.iter().map(|outer| GRAMMAR.rule(outer.name).leaf);
        Some(constructs.iter().all(|&wanted| around.any(|leaf| leaf == Some(wanted))))
    }
}

impl Builder<'_> {
    fn selector(&mut self, phrase: Phrase) -> Result<Option<Selector>> {
        let required = self.state().openmp.required.clone();
        let holds = |clause: Phrase| {
            let (name, word) = (clause.first(), clause.skip(2).first());
            required.iter().any(|(required, argument)| *required == name && argument == word)
        };
        openmp::selector(self, phrase, holds)
    }

    fn match_clause(&mut self, directive: &Directive) -> Result<Option<Selector>> {
        directive.find("match").map_or(Ok(None), |clause| self.selector(clause.argument))
    }

    /// Each variant that could be chosen is built, with a copy of the statement.
    pub(super) fn metadirective(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        let (mut candidates, mut is_settled) = (Vec::new(), false);
        for (phrase, variant) in openmp::alternatives(directive) {
            let Some(phrase) = phrase else {
                candidates.extend((!is_settled).then_some((None, variant)));
                continue;
            };
            let Some(selector) = self.selector(phrase)? else { continue };
            let is_within = self.state().openmp.is_within(&selector.constructs);
            if is_within != Some(false) {
                is_settled |= is_within.is_some()
                    && selector.device.is_empty()
                    && selector.target_device.is_empty()
                    && selector
                        .condition
                        .as_ref()
                        .is_none_or(|condition| condition.as_int().is_some());
                candidates.push((Some(selector), variant));
            }
        }
        if let [(_, only)] = candidates[..] {
            return self.directive_variant(only, out);
        }
        let alternatives =
            self.copies(candidates, directive.span, |this, (selector, variant)| {
                let mut block = Vec::new();
                this.directive_variant(variant, &mut block).map(|()| (selector, block))
            })?;
        out.push(choice(self.module(), alternatives, directive.span));
        Ok(())
    }

    fn directive_variant(&mut self, variant: Phrase, out: &mut Block) -> Result<()> {
        if !variant.is_empty() {
            let directive = self.frontend.context().parse_openmp(variant)?;
            if directive.outermost() == Name::Metadirective {
                return Err(self.error(directive.span, "a variant cannot be a metadirective"));
            }
            self.openmp(&directive, 1, out)?;
            if directive.has_body() {
                return Ok(());
            }
        }
        out.extend(self.frontend.body(Shape::Plain)?);
        Ok(())
    }

    /// Adds the selector of any `begin declare variant` around.
    fn effective(&mut self, own: Option<Selector>) -> Option<Selector> {
        match self.state().openmp.open_selector() {
            Some(outer) => outer.zip(own).map(|(outer, own)| outer.merged(own, hir::Expr::and)),
            None => own,
        }
    }

    pub(super) fn begin_declare_variant(&mut self, directive: &Directive) -> Result<()> {
        let selector = self.match_clause(directive);
        let merged = self.effective(selector.clone().ok().flatten());
        self.begin(directive, Name::BeginDeclareVariant, Effect::Variant(merged.map(Box::new)))?;
        selector.map(drop)
    }

    /// The frontend has compared the two functions' types. `adjust` finds a parameter of the base by
    /// its name, or else the fault.
    pub fn declare_variant(
        &mut self,
        directive: &Directive,
        [base, function]: [FunctionId; 2],
        adjust: &dyn Fn(&str, Need) -> std::result::Result<Adjusted, &'static str>,
        appended: Vec<(usize, hir::Expr)>,
    ) -> Result<()> {
        let own = self.match_clause(directive)?;
        let Some(selector) = self.effective(own) else { return Ok(()) };
        if (!appended.is_empty() || directive.has("adjust_args"))
            && !selector.constructs.contains(&Leaf::Dispatch)
        {
            return Err(self
                .error(directive.span, "only a variant for `dispatch` can change the arguments"));
        }
        let mut adjusted = Vec::new();
        for clause in directive.all("adjust_args") {
            let (action, list) =
                clause.argument.split_once(":").unwrap_or((clause.argument, clause.argument));
            let needs = [
                ("nothing", Need::Nothing),
                ("need_device_ptr", Need::Pointer),
                ("need_device_addr", Need::Address),
            ];
            let need = action.choose(&needs, self.diagnostics())?;
            for phrase in list.split(",") {
                let found = adjust(phrase.word().unwrap_or_default(), need);
                let found = found.map_err(|fault| self.error(phrase.span(), fault))?;
                adjusted.extend((need != Need::Nothing).then_some(found));
            }
        }
        self.module().variants.push(Variant { base, function, selector, adjusted, appended });
        Ok(())
    }
}
