//! Context selectors, as in `match(construct={parallel}, device={kind(gpu)})`.

use super::{Directive, GRAMMAR, Name};
use crate::{
    Language, Leaf, Operands, Phrase, Property, PropertyClass, Reported, Result, Selector, Wanted,
};

/// The name by which `implementation={vendor(...)}` selects this compiler.
const VENDOR: &str = "ferry";

impl<O: Operands> Default for Selector<O> {
    fn default() -> Selector<O> {
        let (constructs, device, target_device) = Default::default();
        let (device_number, condition) = (None, None);
        Selector {
            constructs,
            device,
            target_device,
            device_number,
            matches_any: false,
            condition,
            score: 0,
        }
    }
}

impl<O: Operands> Selector<O> {
    /// The selector of a `begin declare variant` inside another. `and` joins two conditions.
    pub fn merged(
        mut self,
        inner: Selector<O>,
        and: fn(O::Expr, O::Expr) -> O::Expr,
    ) -> Selector<O> {
        self.constructs.retain(|leaf| !inner.constructs.contains(leaf));
        self.constructs.extend(inner.constructs);
        self.device.extend(inner.device);
        self.target_device.extend(inner.target_device);
        Selector {
            device_number: inner.device_number.or(self.device_number),
            matches_any: self.matches_any || inner.matches_any,
            condition: self.condition.into_iter().chain(inner.condition).reduce(and),
            score: self.score.saturating_add(inner.score),
            ..self
        }
    }
}

/// Each variant of a metadirective, with its selector; the last resort has none, and comes last.
/// An empty variant is `nothing`.
pub fn alternatives<'t>(directive: &Directive<'t>) -> Vec<(Option<Phrase<'t>>, Phrase<'t>)> {
    let conditional = directive.all("when").map(|clause| {
        let whole = clause.argument;
        let (selector, variant) = whole.split_once(":").unwrap_or((whole, whole.take(0)));
        (Some(selector), variant)
    });
    let otherwise = directive.find("otherwise").or(directive.find("default"));
    let nothing = Phrase::new(&[]);
    conditional.chain([(None, otherwise.map_or(nothing, |clause| clause.argument))]).collect()
}

/// Reads a selector. It is `None` if this compiler never matches it. `holds` tells whether the
/// translation unit has a `requires` clause.
pub fn selector<L: Language>(
    language: &mut L,
    phrase: Phrase,
    holds: impl Fn(Phrase) -> bool,
) -> Result<Option<Selector<L::Operands>>> {
    let selector = Selector::default();
    let mut reader = SelectorReader { language, holds, selector, can_match: true };
    for set in phrase.split(",") {
        reader.set(set)?;
    }
    Ok(reader.can_match.then_some(reader.selector))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Set {
    Construct,
    Device,
    TargetDevice,
    Implementation,
    User,
}

struct SelectorReader<'r, L: Language, H> {
    language: &'r mut L,
    holds: H,
    selector: Selector<L::Operands>,
    can_match: bool,
}

impl<L: Language, H: Fn(Phrase) -> bool> SelectorReader<'_, L, H> {
    fn error(&mut self, phrase: Phrase, message: &str) -> Reported {
        self.language.diagnostics().error(phrase.span(), message).reported()
    }

    fn set(&mut self, phrase: Phrase) -> Result<()> {
        let sets = [
            ("construct", Set::Construct),
            ("device", Set::Device),
            ("target_device", Set::TargetDevice),
            ("implementation", Set::Implementation),
            ("user", Set::User),
        ];
        let set = phrase.take(1).choose(&sets, self.language.diagnostics())?;
        match phrase.skip(2).bracketed("{") {
            Some((traits, rest)) if phrase.skip(1).first() == "=" && rest.is_empty() => {
                traits.split(",").into_iter().try_for_each(|one| self.one_trait(set, one))
            }
            _ => Err(self.error(phrase, "expected `={...}` after the name of the set")),
        }
    }

    fn one_trait(&mut self, set: Set, phrase: Phrase) -> Result<()> {
        if set == Set::Construct {
            return self.construct(phrase);
        }
        let name = phrase.first();
        let properties = match phrase.call(name) {
            Some(properties) => self.take_score(properties)?,
            None if set == Set::Implementation && phrase.word().is_some() => phrase.take(0),
            None => return Err(self.error(phrase, "expected a trait with its properties")),
        };
        let list = properties.split(",");
        match (set, name) {
            (Set::Device | Set::TargetDevice, "kind") => {
                self.device(set, PropertyClass::Kind, list)?
            }
            (Set::Device | Set::TargetDevice, "arch") => {
                self.device(set, PropertyClass::Architecture, list)?;
            }
            (Set::Device | Set::TargetDevice, "isa") => {
                self.device(set, PropertyClass::InstructionSet, list)?;
            }
            (Set::TargetDevice, "device_num") => {
                let number = self.language.expression(properties, Wanted::Integer)?;
                self.selector.device_number = Some(number);
            }
            (Set::Implementation, "vendor") => {
                self.can_match &= list.iter().all(|name| name.word_or_string() == Some(VENDOR));
            }
            (Set::Implementation, "extension") => {
                list.into_iter().for_each(|one| self.extension(one))
            }
            (Set::Implementation, "requires") => {
                self.can_match &= list.into_iter().all(&self.holds)
            }
            (Set::Implementation, _) => self.can_match &= (self.holds)(phrase),
            (Set::User, "condition") => {
                let condition = self.language.expression(properties, Wanted::Condition)?;
                self.can_match &= self.language.value_of(&condition) != Some(0);
                self.selector.condition = Some(condition);
            }
            _ => return Err(self.error(phrase.take(1), "the set has no such trait")),
        }
        Ok(())
    }

    fn construct(&mut self, phrase: Phrase) -> Result<()> {
        use Name::*;
        let name = GRAMMAR.name(phrase).map(|(rule, _)| (rule.name, rule.leaf));
        let Some((Target | Teams | Parallel | For | Simd | Dispatch, Some(leaf))) = name else {
            let message =
                "expected `target`, `teams`, `parallel`, `simd`, `dispatch` or a worksharing loop";
            return Err(self.error(phrase, message));
        };
        // A `simd` variant takes vectors, and no loop here is vectorised through such functions.
        self.can_match &= leaf != Leaf::Simd || phrase.len() == 1;
        self.selector.constructs.push(leaf);
        Ok(())
    }

    fn take_score<'t>(&mut self, properties: Phrase<'t>) -> Result<Phrase<'t>> {
        let Some((score, rest)) = properties
            .split_once(":")
            .and_then(|(before, rest)| Some((before.call("score")?, rest)))
        else {
            return Ok(properties);
        };
        let Ok(value) = u64::try_from(self.language.constant(score)?) else {
            return Err(self.error(score, "a score cannot be negative"));
        };
        self.selector.score = self.selector.score.saturating_add(value);
        Ok(rest)
    }

    fn device(&mut self, set: Set, class: PropertyClass, list: Vec<Phrase>) -> Result<()> {
        for phrase in list {
            let Some(name) = phrase.word_or_string() else {
                return Err(self.error(phrase, "expected a name or a string"));
            };
            let property = Property { class, name: name.to_owned() };
            match set {
                Set::Device => self.selector.device.push(property),
                _ => self.selector.target_device.push(property),
            }
        }
        Ok(())
    }

    fn extension(&mut self, phrase: Phrase) {
        match phrase.word_or_string() {
            Some("match_any") => self.selector.matches_any = true,
            Some("match_all") => {}
            _ => {
                self.can_match = false;
                let message = "this extension is unknown, so the selector never matches";
                self.language.diagnostics().warning(phrase.span(), message);
            }
        }
    }
}
