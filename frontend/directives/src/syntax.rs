//! Finds a directive's name, and cuts its clauses apart without reading their arguments.

use source::{Diagnostics, Span};

use crate::{
    Association, ClauseRule, DirectiveRule, Form, Grammar, Phrase, Presence, Reported, Result,
    Standard, TokenKind,
};

/// A directive as it was written.
#[derive(Clone, Debug)]
pub struct Directive<'t, N: 'static> {
    pub grammar: &'static Grammar<N>,
    /// The leaves of a combined directive, outermost first; else one name.
    pub names: Vec<N>,
    /// What stands in parentheses after the name.
    pub argument: Option<Phrase<'t>>,
    pub clauses: Vec<Written<'t, N>>,
    /// The name.
    pub span: Span,
}

/// A clause as it was written.
#[derive(Clone, Copy, Debug)]
pub struct Written<'t, N: 'static> {
    pub rule: &'static ClauseRule<N>,
    /// Empty if it has no parentheses.
    pub argument: Phrase<'t>,
    /// The one leaf that it is meant for, as in `if(target: n > 100)`.
    pub only: Option<N>,
    pub span: Span,
}

impl<N> Written<'_, N> {
    /// Whether the clauses after this one are meant for some kinds of device alone.
    pub(crate) fn begins_group(&self) -> bool {
        self.rule.is_repeatable && matches!(self.rule.name, "device_type" | "dtype")
    }
}

impl<N: Copy + Eq> Grammar<N> {
    /// The longest name of a single directive that `phrase` begins with, and what follows it.
    pub fn name<'t>(&self, phrase: Phrase<'t>) -> Option<(&'static DirectiveRule<N>, Phrase<'t>)> {
        let spelled = |rule: &'static DirectiveRule<N>| {
            let (mut words, mut rest) = (rule.spelling.split(' ').peekable(), phrase);
            while words.peek().is_some() {
                if !rest.first().split('_').all(|part| words.next() == Some(part)) {
                    return None;
                }
                rest = rest.skip(1);
            }
            Some((rule, rest))
        };
        self.directives.iter().filter_map(spelled).max_by_key(|(rule, _)| rule.spelling.len())
    }

    /// The names that `phrase` begins with, and what follows them.
    pub fn names<'t>(&self, mut phrase: Phrase<'t>) -> (Vec<N>, Phrase<'t>) {
        let mut names = Vec::new();
        while let Some((rule, rest)) = self.name(phrase)
            && (names.is_empty() || (self.combines)(&names, rule.name))
        {
            names.push(rule.name);
            phrase = rest;
        }
        (names, phrase)
    }

    /// `phrase` begins after the sentinel.
    pub fn parse<'t>(
        &'static self,
        phrase: Phrase<'t>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Directive<'t, N>> {
        let (names, mut rest) = self.names(phrase);
        let Some(&last) = names.last() else {
            let spellings = self.directives.iter().map(|rule| self.spelled(rule.spelling));
            return Err(unknown(phrase, "a directive", spellings, diagnostics));
        };
        let span = phrase.take(phrase.len() - rest.len()).span();
        let argument = arguments(&mut rest, self.rule(last).argument, span, diagnostics)?;
        let mut directive = Directive { grammar: self, names, argument, clauses: Vec::new(), span };
        let mut outcome = Ok(());
        while !rest.is_empty() {
            rest = rest.skip(usize::from(rest.first() == ","));
            let name = rest.take(1);
            rest = rest.skip(1);
            let Some(rule) = directive.clause_rule(name.first()) else {
                outcome = Err(directive.refuse(name, diagnostics));
                if name.word().is_none() {
                    break;
                }
                arguments(&mut rest, Presence::Optional, name.span(), diagnostics)?;
                continue;
            };
            let argument = arguments(&mut rest, rule.form.argument(), name.span(), diagnostics)?;
            let argument = argument.unwrap_or(name.take(0));
            let clause = Written { rule, argument, only: None, span: name.span() };
            outcome = directive.add(clause, diagnostics).and(outcome);
        }
        outcome.map(|()| directive)
    }
}

/// Takes what stands in parentheses at the start of `rest`, after the name at `name`.
fn arguments<'t>(
    rest: &mut Phrase<'t>,
    presence: Presence,
    name: Span,
    diagnostics: &mut Diagnostics,
) -> Result<Option<Phrase<'t>>> {
    let (span, fault) = match (rest.bracketed("("), presence) {
        (Some((inside, _)), Presence::Never) => (inside.span(), "no argument belongs here"),
        (Some((inside, _)), Presence::Optional | Presence::Required) if inside.is_empty() => {
            (inside.span(), "expected an argument")
        }
        (Some((inside, after)), _) => {
            *rest = after;
            return Ok(Some(inside));
        }
        (None, _) if rest.first() == "(" => (rest.take(1).span(), "this `(` is never closed"),
        (None, Presence::Required) => (name, "expected an argument in parentheses after this"),
        (None, _) => return Ok(None),
    };
    Err(diagnostics.error(span, fault).reported())
}

impl<'t, N: Copy + Eq> Directive<'t, N> {
    pub fn outermost(&self) -> N {
        self.names[0]
    }

    pub fn innermost(&self) -> N {
        self.names[self.names.len() - 1]
    }

    pub fn association(&self) -> Association {
        self.grammar.rule(self.innermost()).association
    }

    pub fn spelling(&self) -> String {
        let words: Vec<_> = self.names.iter().map(|&name| self.grammar.spelling(name)).collect();
        words.join(" ")
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &Written<'t, N>> {
        self.clauses.iter().filter(move |clause| clause.rule.name == name)
    }

    pub fn find(&self, name: &'static str) -> Option<&Written<'t, N>> {
        self.all(name).next()
    }

    pub fn has(&self, name: &'static str) -> bool {
        self.find(name).is_some()
    }

    /// The word in a clause's parentheses.
    pub fn keyword(&self, name: &'static str) -> Option<&'t str> {
        self.find(name).map(|clause| clause.argument.first())
    }

    /// Checks what the names of the clauses alone can show.
    pub fn check(&self, diagnostics: &mut Diagnostics) -> Result<()> {
        for (_, set) in self.grammar.exclusive.iter().filter(|(name, _)| self.names.contains(name))
        {
            let mut found = set.iter().filter_map(|name| self.find(name));
            if let (Some(first), Some(second)) = (found.next(), found.next()) {
                let (one, other) =
                    (self.grammar.spelled(first.rule.name), self.grammar.spelled(second.rule.name));
                let message = format!("`{one}` and `{other}` cannot stand together");
                return Err(diagnostics.error(second.span, message).reported());
            }
        }
        for (_, when, set) in
            self.grammar.required.iter().filter(|(name, ..)| self.names.contains(name))
        {
            if when.is_none_or(|name| self.has(name)) && !set.iter().any(|name| self.has(name)) {
                let subject = when.map_or_else(|| self.spelling(), str::to_owned);
                let set = Vec::from_iter(set.iter().map(|it| self.grammar.spelled(it)));
                let message = format!("`{subject}` needs the clause `{}`", set.join("` or `"));
                return Err(diagnostics.error(self.span, message).reported());
            }
        }
        Ok(())
    }

    /// Drops the other leaves, and the clauses that were theirs.
    pub fn keep_only(&mut self, leaf: N) {
        self.names = vec![leaf];
        self.clauses.retain(|clause| {
            clause.rule.on.contains(&leaf) && clause.only.is_none_or(|only| only == leaf)
        });
    }

    fn clause_rule(&self, name: &str) -> Option<&'static ClauseRule<N>> {
        self.clause_rules().find(|rule| rule.name == name)
    }

    fn clause_rules(&self) -> impl Iterator<Item = &'static ClauseRule<N>> {
        let rules = self.grammar.clauses.iter();
        rules.filter(|rule| self.names.iter().any(|leaf| rule.on.contains(leaf)))
    }

    fn refuse(&self, name: Phrase, diagnostics: &mut Diagnostics) -> Reported {
        if self.grammar.clauses.iter().any(|rule| rule.name == name.first()) {
            let message = format!(
                "`{}` takes no `{}` clause",
                self.spelling(),
                self.grammar.spelled(name.first())
            );
            return diagnostics.error(name.span(), message).reported();
        }
        unknown(
            name,
            "a clause",
            self.clause_rules().map(|rule| self.grammar.spelled(rule.name)),
            diagnostics,
        )
    }

    fn add(&mut self, mut clause: Written<'t, N>, diagnostics: &mut Diagnostics) -> Result<()> {
        let name = clause.rule.name;
        if self.grammar.standard == Standard::OpenMp {
            self.take_leaf_name(&mut clause, diagnostics)?;
        }
        match clause.rule.form {
            Form::Keyword(words) => {
                let choices: Vec<_> = words.iter().map(|&word| (word, ())).collect();
                clause.argument.choose(&choices, diagnostics)?;
            }
            Form::Unsupported => {
                let what = format_args!("the `{name}` clause");
                return Err(diagnostics.unsupported(clause.span, what).reported());
            }
            _ => {}
        }
        let overlaps = |earlier: &&Written<N>| {
            earlier.only.zip(clause.only).is_none_or(|(first, second)| first == second)
        };
        let group = self.clauses.iter().rev().take_while(|earlier| !earlier.begins_group());
        if !clause.rule.is_repeatable
            && let Some(earlier) = group.filter(|earlier| earlier.rule.name == name).find(overlaps)
        {
            let mut diagnostic = diagnostics
                .error(clause.span, format!("`{}` is given twice", self.grammar.spelled(name)));
            return Err(diagnostic.note(earlier.span, "the first one is here").reported());
        }
        self.clauses.push(clause);
        Ok(())
    }

    /// Removes the modifier that names a leaf. Where a list comes first, a word is a variable.
    fn take_leaf_name(
        &self,
        clause: &mut Written<'t, N>,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let Some((rule, rest)) = self.grammar.name(clause.argument) else { return Ok(()) };
        let is_modifier = match rest.first() {
            ":" => true,
            "," => rest.split_once(":").is_some(),
            _ => false,
        };
        if !is_modifier || matches!(clause.rule.form, Form::Linear | Form::Aligned | Form::Raw(_)) {
            return Ok(());
        }
        if self.names.contains(&rule.name) && clause.rule.on.contains(&rule.name) {
            (clause.only, clause.argument) = (Some(rule.name), rest.skip(1));
        } else if clause.rule.name == "if" {
            let (leaf, whole) = (self.grammar.spelling(rule.name), self.spelling());
            let message = format!("`{leaf}` is no part of `{whole}` that takes `if`");
            return Err(diagnostics.error(clause.argument.take(1).span(), message).reported());
        }
        Ok(())
    }
}

impl Phrase<'_> {
    /// The meaning of a phrase that is one of these words.
    pub fn choose<T: Copy>(
        self,
        choices: &[(&str, T)],
        diagnostics: &mut Diagnostics,
    ) -> Result<T> {
        if let Some((_, meaning)) = choices.iter().find(|(word, _)| self.word() == Some(word)) {
            return Ok(*meaning);
        }
        let words: Vec<_> = choices.iter().map(|(word, _)| format!("`{word}`")).collect();
        let list = match words.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => words.concat(),
        };
        Err(diagnostics.error(self.span(), format!("expected {list}")).reported())
    }
}

/// Reports that `phrase` does not begin with `what`, and names the nearest of `known`.
fn unknown<'k>(
    phrase: Phrase,
    what: &str,
    known: impl Iterator<Item = &'k str>,
    diagnostics: &mut Diagnostics,
) -> Reported {
    let Some(token) = phrase.tokens().first().filter(|token| token.kind == TokenKind::Word) else {
        return diagnostics.error(phrase.take(1).span(), format!("expected {what}")).reported();
    };
    let mut diagnostic = diagnostics.error(token.span, format!("`{}` is not {what}", token.text));
    let distances = known.map(|name| (strsim::osa_distance(token.text, name), name));
    if let Some((..=2, name)) = distances.min() {
        diagnostic.help(format!("did you mean `{name}`?"));
    }
    diagnostic.reported()
}
