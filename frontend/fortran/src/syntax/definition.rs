//! The definitions of derived types and of enumerations.

use std::rc::Rc;

use directives::Result;

use super::ast::*;
use super::declaration::{attribute, binding, entity_declarations, generic_name};
use super::expr::expression;
use super::parser::Parser;
use crate::options::Revision;

/// Calls `item` for each line before the `end` of a definition, and takes that. It may repeat `name`.
pub fn until_end(
    p: &mut Parser,
    word: &str,
    name: Option<&Ident>,
    mut item: impl FnMut(&mut Parser) -> Result<()>,
) -> Result<()> {
    let mut result = Ok(());
    while !p.is_done() && !p.ahead(|p| p.eat("end")) {
        result = result.and(item(p));
    }
    if !p.keyword(&format!("end {word}")) {
        return Err(p.expected(&format!("`end {word}`")));
    }
    let repeated =
        p.rest_of_line(|p| (!p.rest().is_empty()).then(|| generic_name(p)).transpose())?;
    match repeated {
        Some(repeated) if name != Some(&repeated) && result.is_ok() => {
            Err(p.error(repeated.span, format!("the `{word}` does not have this name")))
        }
        _ => result,
    }
}

pub fn enumeration(p: &mut Parser) -> Result<Declaration> {
    p.needs(Revision::F2003, "`enum`");
    let (heading, mut enumerators) = (
        p.rest_of_line(|p| {
            p.expect(",")
                .and_then(|()| p.expect("bind"))
                .and_then(|()| binding(p, &mut Facts::default()))
        }),
        Vec::new(),
    );
    until_end(p, "enum", None, |p| {
        p.rest_of_line(|p| {
            p.expect("enumerator")?;
            let has_colons = p.eat("::");
            let enumerator = |p: &mut Parser| {
                Ok((p.name()?, (has_colons && p.eat("=")).then(|| expression(p)).transpose()?))
            };
            p.separated(enumerator).map(|more| enumerators.extend(more))
        })
    })?;
    heading.map(|()| Declaration::Enum(enumerators))
}

fn type_heading(p: &mut Parser) -> Result<TypeDefinition> {
    let (mut facts, mut parent) = (Facts::default(), None);
    while p.eat(",") {
        if parent.is_none() && p.keyword("extends") {
            p.needs(Revision::F2003, "`extends`");
            parent = Some(p.parenthesized(Parser::name)?);
        } else {
            attribute(p, &mut facts)?;
        }
    }
    let is_bare = facts.attributes.is_empty() && parent.is_none();
    if !p.eat("::") && !is_bare {
        return Err(p.expected("`::`"));
    }
    if !(Attributes::ACCESS | Attributes::ABSTRACT | Attributes::BIND).contains(facts.attributes)
        || facts.binding.is_some()
    {
        return Err(
            p.fault("a type takes only `public`, `private`, `abstract`, `extends` and `bind(c)`")
        );
    }
    let name = p.name()?;
    let parameters =
        p.is_at("(").then(|| p.parenthesized(|p| p.separated(Parser::name))).transpose()?;
    if parameters.is_some() {
        p.needs(Revision::F2003, "a parameterised derived type");
    }
    let (lines, components, bindings, generics, finals) = Default::default();
    Ok(TypeDefinition {
        name,
        attributes: facts.attributes,
        parent,
        parameters: parameters.unwrap_or_default(),
        lines,
        components,
        bindings,
        generics,
        finals,
    })
}

/// How far a type's definition has come.
#[derive(Default)]
struct Progress {
    has_contains: bool,
    /// `PRIVATE`, after a statement that makes that the default.
    hides: Attributes,
    has_members: bool,
}

pub fn type_definition(p: &mut Parser) -> Result<Declaration> {
    let first = p.done;
    let (mut heading, mut progress) = (p.rest_of_line(type_heading), Progress::default());
    let name = heading.as_ref().ok().map(|it| it.name.clone());
    until_end(p, "type", name.as_ref(), |p| {
        p.rest_of_line(|p| type_member(p, heading.as_mut().map_err(|fault| *fault)?, &mut progress))
    })?;
    let definition =
        TypeDefinition { lines: p.lines[first..p.done.min(p.lines.len())].to_vec(), ..heading? };
    if definition.components.is_empty() {
        p.needs(Revision::F2003, "a type with no components");
    }
    if progress.has_contains && !progress.has_members {
        p.needs(Revision::F2008, "`contains` with no bindings");
    }
    Ok(Declaration::Type(Rc::new(definition)))
}

fn type_member(
    p: &mut Parser,
    definition: &mut TypeDefinition,
    progress: &mut Progress,
) -> Result<()> {
    let word = p.one_of(&["contains", "private", "sequence", "generic", "final"]);
    let is_in_place = match word {
        Some("contains") => !progress.has_contains,
        Some("private") => !progress.has_members && progress.hides.is_empty(),
        Some("sequence") => {
            !progress.has_members
                && !progress.has_contains
                && !definition.attributes.contains(Attributes::SEQUENCE)
        }
        Some(_) => progress.has_contains,
        None => !progress.has_contains || p.is_at("procedure"),
    };
    if !is_in_place {
        return Err(p.fault("this statement cannot stand at this point of a type's definition"));
    }
    progress.has_members |= matches!(word, None | Some("generic" | "final"));
    let hidden =
        |own: Attributes| if own.contains(Attributes::PUBLIC) { own } else { own | progress.hides };
    match word {
        Some("contains") => {
            p.needs(Revision::F2003, "`contains` in a type");
            *progress = Progress { has_contains: true, ..Progress::default() }
        }
        Some("private") => progress.hides = Attributes::PRIVATE,
        Some("sequence") => definition.attributes |= Attributes::SEQUENCE,
        Some("generic") => {
            let mut facts = Facts::default();
            if p.eat(",") {
                attribute(p, &mut facts)?;
            }
            p.expect("::")?;
            let generic = generic_name(p)?;
            p.expect("=>")?;
            definition.generics.push((
                generic,
                hidden(facts.attributes),
                p.separated(Parser::name)?,
            ));
        }
        Some(_) => {
            p.eat("::");
            definition.finals.extend(p.separated(Parser::name)?);
        }
        None => {
            let members = if progress.has_contains {
                &mut definition.bindings
            } else {
                &mut definition.components
            };
            let declared = entity_declarations(p)?;
            if progress.has_contains && declared.len() > 1 {
                p.needs(Revision::F2008, "a list of bindings");
            }
            members.extend(declared.into_iter().map(|(name, facts)| {
                (name, Facts { attributes: hidden(facts.attributes), ..facts })
            }));
        }
    }
    Ok(())
}
