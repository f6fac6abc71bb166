//! The statements of a specification part that fit on one line.

use directives::Result;

use super::ast::*;
use super::expr::{
    TYPE_WORDS, argument_value, bare_type, expression, operator, signed_primary, star_length,
    type_spec, type_spec_if, unescaped,
};
use super::parser::Parser;
use crate::options::Revision;

const ATTRIBUTES: [(&str, Attributes); 21] = [
    ("no_arg_check", Attributes::ANY_DATA),
    ("allocatable", Attributes::ALLOCATABLE),
    ("pointer", Attributes::POINTER),
    ("target", Attributes::TARGET),
    ("optional", Attributes::OPTIONAL),
    ("parameter", Attributes::PARAMETER),
    ("save", Attributes::SAVE),
    ("value", Attributes::VALUE),
    ("volatile", Attributes::VOLATILE),
    ("contiguous", Attributes::CONTIGUOUS),
    ("external", Attributes::EXTERNAL),
    ("intrinsic", Attributes::INTRINSIC),
    ("public", Attributes::PUBLIC),
    ("private", Attributes::PRIVATE),
    ("protected", Attributes::PROTECTED),
    ("nopass", Attributes::NOPASS),
    ("deferred", Attributes::DEFERRED),
    ("abstract", Attributes::ABSTRACT),
    ("non_overridable", Attributes::NON_OVERRIDABLE),
    ("asynchronous", Attributes::ASYNCHRONOUS),
    ("dimension", Attributes::empty()),
];

fn groups(
    p: &mut Parser,
    out: &mut Vec<Declaration>,
    group: impl Fn(&mut Parser) -> Result<Declaration>,
) -> Result<()> {
    while !p.rest().is_empty() {
        out.push(group(p)?);
        p.eat(",");
    }
    Ok(())
}

fn dimensions(p: &mut Parser) -> Result<Vec<Dimension>> {
    if p.keyword("( .. )") {
        p.needs(Revision::F2018, "an assumed rank");
        let upper = Some(Expr { kind: ExprKind::AnyRank, span: p.line.whole_span() });
        return Ok(vec![Dimension { lower: None, upper }]);
    }
    let bound = |p: &mut Parser| match p.rest() {
        [b':' | b',' | b')', ..] => Ok(None),
        [b'*', ..] => argument_value(p).map(Some),
        _ => expression(p).map(Some),
    };
    let dimensions = p.parenthesized(|p| {
        p.separated(|p| match (bound(p)?, p.eat(":")) {
            (lower, true) => Ok(Dimension { lower, upper: bound(p)? }),
            (None, false) => Err(p.expected("a bound")),
            (upper, false) => Ok(Dimension { lower: None, upper }),
        })
    })?;
    if dimensions.len() > 7 {
        p.needs(Revision::F2008, "a rank above 7");
    }
    if dimensions.len() > 15 {
        Err(p.error(p.line.whole_span(), "an array has 15 dimensions at most"))
    } else {
        Ok(dimensions)
    }
}

/// What follows `bind`.
pub fn binding(p: &mut Parser, facts: &mut Facts) -> Result<()> {
    facts.attributes |= Attributes::BIND;
    p.needs(Revision::F2003, "`bind`");
    p.parenthesized(|p| {
        p.expect("c")?;
        if p.eat(",") {
            p.expect("name")?;
            p.expect("=")?;
            facts.binding = Some(expression(p)?);
        }
        Ok(())
    })
}

/// Adds one attribute, which `facts` must not have yet.
pub fn attribute(p: &mut Parser, facts: &mut Facts) -> Result<()> {
    let (start, earlier) = (p.start(), std::mem::take(&mut facts.attributes));
    if let Some((word, flag)) = ATTRIBUTES.iter().find(|(word, _)| p.keyword(word)) {
        facts.attributes |= *flag;
        if *word == "dimension"
            && p.is_at("(")
            && facts.dimensions.replace(dimensions(p)?).is_some()
        {
            return Err(p.error(p.since(start), "`dimension` is given twice"));
        }
    } else if p.keyword("intent") {
        let intent = p.parenthesized(|p| {
            p.one_of(&["in out", "in", "out"]).ok_or_else(|| p.expected("`in`, `out` or `inout`"))
        })?;
        facts.attributes.set(Attributes::IN, intent != "out");
        facts.attributes.set(Attributes::OUT, intent != "in");
    } else if p.keyword("bind") {
        binding(p, facts)?;
    } else if p.keyword("pass") {
        facts.attributes |= Attributes::PASS;
        facts.pass = p.is_at("(").then(|| p.parenthesized(Parser::name)).transpose()?;
    } else if let Some(word) = p.one_of(&["kind", "len"]) {
        facts.attributes |= if word == "kind" { Attributes::KIND } else { Attributes::LEN };
    } else if p.keyword("codimension") {
        return Err(p.unsupported("a coarray"));
    } else {
        return Err(p.expected("an attribute"));
    }
    let groups = [
        facts.attributes,
        Attributes::INTENT,
        Attributes::ACCESS,
        Attributes::PASS | Attributes::NOPASS,
    ];
    if groups.iter().any(|&group| earlier.intersects(group) && facts.attributes.intersects(group)) {
        return Err(p.error(p.since(start), "this repeats or contradicts an earlier attribute"));
    }
    let newer = facts.attributes
        & (Attributes::VALUE
            | Attributes::VOLATILE
            | Attributes::PROTECTED
            | Attributes::ASYNCHRONOUS
            | Attributes::ABSTRACT);
    if !newer.is_empty() {
        p.needs(Revision::F2003, &format!("`{}`", newer.spelling()));
    } else if facts.attributes == Attributes::CONTIGUOUS {
        p.needs(Revision::F2008, "`contiguous`");
    }
    facts.attributes |= earlier;
    Ok(())
}

pub fn entity_declarations(p: &mut Parser) -> Result<Vec<(Ident, Facts)>> {
    let mut facts = Facts::default();
    let is_procedure = p.keyword("procedure");
    if is_procedure {
        p.needs(Revision::F2003, "a `procedure` statement");
        facts.attributes = Attributes::EXTERNAL | Attributes::PROCEDURE;
    }
    if !is_procedure {
        facts.ty = Some(type_spec(p)?);
    } else if p.eat("(") {
        let is_type = p.ahead(|p| p.keyword("type ("));
        match (!p.is_at(")"))
            .then(|| if is_type { type_spec(p) } else { bare_type(p) })
            .transpose()?
        {
            Some(TypeSpec { base: BaseType::Derived(name), kind: None, .. }) if !is_type => {
                facts.interface = Some(name)
            }
            ty => facts.ty = ty,
        }
        p.expect(")")?;
    }
    while p.eat(",") && p.leads_to("::", &[]) {
        attribute(p, &mut facts)?;
    }
    if !p.eat("::") && !is_procedure && p.leads_to("=", &[]) {
        return Err(p.fault("a declaration with an initial value needs `::`"));
    }
    p.separated(|p| entity(p, facts.clone()))
}

fn entity(p: &mut Parser, mut facts: Facts) -> Result<(Ident, Facts)> {
    let name = generic_name(p)?;
    if p.is_at("(") {
        facts.dimensions = Some(dimensions(p)?);
    }
    if let Some(ty) = facts.ty.as_mut().filter(|_| p.eat("*")) {
        let size =
            if matches!(ty.base, BaseType::Character) { &mut ty.length } else { &mut ty.kind };
        *size = Some(star_length(p)?);
    }
    facts.attributes.set(Attributes::POINTS, p.is_at("=>"));
    if p.eat("=>") || p.eat("=") {
        facts.initializer = Some(expression(p)?);
    } else if p.eat("/") {
        p.needs(Revision::Extended, "an initial value between slashes");
        facts.attributes |= Attributes::DATA;
        let (start, mut values) = (p.at, p.separated(repeated_value)?);
        let array = |values| Expr {
            kind: ExprKind::Array(facts.ty.clone().map(Box::new), values),
            span: p.since(start),
        };
        facts.initializer = Some(if facts.dimensions.is_some() || values.len() > 1 {
            array(values)
        } else {
            values.remove(0)
        });
        p.expect("/")?;
    }
    Ok((name, facts))
}

/// `(pointer, pointee)`.
fn cray_pair(p: &mut Parser) -> Result<[(Ident, Facts); 2]> {
    p.parenthesized(|p| {
        let pointer = p.name()?;
        p.expect(",")?;
        let name = p.name()?;
        let pointee = Facts {
            attributes: Attributes::POINTEE,
            dimensions: p.is_at("(").then(|| dimensions(p)).transpose()?,
            cray_pointer: Some(pointer.clone()),
            ..Facts::default()
        };
        let facts = Facts { attributes: Attributes::CRAY_POINTER, ..Facts::default() };
        Ok([(pointer, facts), (name, pointee)])
    })
}

fn attribute_statement(p: &mut Parser) -> Result<Declaration> {
    let mut facts = Facts::default();
    attribute(p, &mut facts)?;
    if p.rest().is_empty() && facts.attributes.intersects(Attributes::ACCESS | Attributes::SAVE) {
        return Ok(Declaration::Default(facts.attributes, p.line.whole_span()));
    }
    if facts.attributes == Attributes::POINTER && p.is_at("(") {
        if !p.options.has_cray_pointers {
            p.needs(Revision::Extended, "a Cray pointer");
        }
        return Ok(Declaration::Entities(p.separated(cray_pair)?.concat()));
    }
    p.eat("::");
    // A common block's name keeps its slashes.
    let entity = |p: &mut Parser| match slashed_name(p)? {
        Some(block) => {
            Ok((Ident { name: format!("/{}/", block.name).into(), ..block }, facts.clone()))
        }
        None => entity(p, facts.clone()),
    };
    let entities = p.separated(entity)?;
    if entities.iter().any(|(_, own)| {
        own.initializer.is_some() || own.attributes.is_empty() && own.dimensions.is_none()
    }) {
        return Err(p.fault(
            "this statement gives its attribute, with any bounds that it needs, and no value",
        ));
    }
    Ok(Declaration::Entities(entities))
}

fn parameters(p: &mut Parser) -> Result<Declaration> {
    let facts = Facts { attributes: Attributes::PARAMETER, ..Facts::default() };
    let list = |p: &mut Parser| p.separated(|p| entity(p, facts.clone()));
    if !p.is_at("(") {
        p.needs(Revision::Extended, "`parameter` without parentheses");
        return list(p).map(Declaration::Entities);
    }
    p.parenthesized(list).map(Declaration::Entities)
}

/// A name; or `operator(+)` and its kin, as a name.
pub fn generic_name(p: &mut Parser) -> Result<Ident> {
    let start = p.start();
    let name = if p.keyword("assignment ( = )") {
        "assignment(=)".to_owned()
    } else if p.ahead(|p| p.keyword("operator (") && operator(p).is_some() && p.is_at(")")) {
        p.keyword("operator");
        format!("operator({})", p.parenthesized(|p| Ok(operator(p)))?.unwrap_or_default())
    } else if let Some(words) = p.one_of(&[
        "read ( formatted )",
        "write ( formatted )",
        "read ( unformatted )",
        "write ( unformatted )",
    ]) {
        words.replace(' ', "")
    } else {
        return p.name();
    };
    Ok(Ident { name: name.into(), span: p.since(start) })
}

fn use_statement(p: &mut Parser) -> Result<Declaration> {
    let is_intrinsic = p.one_of(&[", intrinsic", ", non_intrinsic"]).map(|it| it == ", intrinsic");
    if p.eat("::") {
        p.needs(Revision::F2003, "`::` in a `use` statement");
    } else if is_intrinsic.is_some() {
        return Err(p.expected("`::`"));
    }
    let (module, is_only) = (p.name()?, p.keyword(", only :"));
    let rename = |p: &mut Parser| {
        let local = generic_name(p)?;
        if is_only && !p.is_at("=>") {
            return Ok((local.clone(), local));
        }
        p.expect("=>")?;
        let remote = generic_name(p)?;
        if [&local, &remote]
            .iter()
            .any(|it| it.name.contains('(') && !it.name.starts_with("operator(."))
            || local.name.contains('(') != remote.name.contains('(')
        {
            return Err(p.fault(
                "a name is renamed to a name, and a defined operator to a defined operator",
            ));
        }
        if local.name.contains('(') {
            p.needs(Revision::F2003, "renaming an operator");
        }
        Ok((local, remote))
    };
    let has_names = (is_only || p.eat(",")) && !p.rest().is_empty();
    let names = if has_names { p.separated(rename)? } else { Vec::new() };
    Ok(Declaration::Use(Use { module, is_intrinsic, is_only, names }))
}

fn slashed_name(p: &mut Parser) -> Result<Option<Ident>> {
    let start = p.start();
    if !p.eat("/") {
        return Ok(None);
    }
    let name = p.optional_name().unwrap_or(Ident { name: "".into(), span: p.since(start) });
    p.expect("/").map(|()| Some(name))
}

fn named_groups(p: &mut Parser, word: &str, out: &mut Vec<Declaration>) -> Result<()> {
    if word == "namelist" && !p.is_at("/") || p.rest().is_empty() {
        return Err(p.expected("a name between slashes"));
    }
    while !p.rest().is_empty() {
        let group =
            slashed_name(p)?.unwrap_or(Ident { name: "".into(), span: p.line.whole_span() });
        let mut members = Vec::new();
        while members.is_empty() || p.eat(",") && !p.is_at("/") {
            let name = p.name()?;
            let dimensions =
                (word == "common" && p.is_at("(")).then(|| self::dimensions(p)).transpose()?;
            members.push((
                name,
                Facts { dimensions, attributes: Attributes::COMMON, ..Facts::default() },
            ));
        }
        let names = members.iter().map(|(name, _)| name.clone()).collect();
        out.extend(if word == "common" {
            vec![Declaration::Entities(members), Declaration::Common(group, names)]
        } else {
            vec![Declaration::Namelist(group, names)]
        });
    }
    Ok(())
}

/// `value` or `count*value`, as an item of a constructor.
fn repeated_value(p: &mut Parser) -> Result<Expr> {
    let (start, first) = (p.start(), signed_primary(p)?);
    if !p.eat("*") {
        return Ok(first);
    }
    let (value, span) = (signed_primary(p)?, p.since(start));
    let arguments = [value, Expr { kind: ExprKind::Integer(1, None), span }, first];
    let spread = Box::new(Expr { kind: ExprKind::Name("%spread".into()), span });
    Ok(Expr {
        kind: ExprKind::Apply(
            spread,
            arguments.map(|value| Argument { keyword: None, value }).into(),
        ),
        span,
    })
}

fn data_set(p: &mut Parser) -> Result<Declaration> {
    let objects = p.separated(signed_primary)?;
    p.expect("/")?;
    let values = p.separated(|p| {
        let first = signed_primary(p)?;
        Ok(if p.eat("*") { (Some(first), signed_primary(p)?) } else { (None, first) })
    })?;
    p.expect("/").map(|()| Declaration::Data(objects, values))
}

fn implicit(p: &mut Parser) -> Result<Declaration> {
    if p.keyword("none") {
        let mut is_about = [!p.is_at("("), false];
        if p.is_at("(") {
            p.needs(Revision::F2018, "a list after `implicit none`");
            let words = p.list(|p| {
                p.one_of(&["type", "external"]).ok_or_else(|| p.expected("`type` or `external`"))
            })?;
            is_about = [words.is_empty() || words.contains(&"type"), words.contains(&"external")];
        }
        return Ok(Declaration::ImplicitNone(is_about, p.line.whole_span()));
    }
    let letter = |p: &mut Parser| match p.name()?.name.as_bytes() {
        [letter] => Ok(*letter),
        _ => Err(p.fault("`implicit` takes single letters")),
    };
    let range = |p: &mut Parser| {
        let first = letter(p)?;
        let last = if p.eat("-") { letter(p)? } else { first };
        if first <= last {
            Ok((first, last))
        } else {
            Err(p.fault("a range of letters goes in the order of the alphabet"))
        }
    };
    let rules = p.separated(|p| {
        let ty = type_spec_if(p, |p| p.skip_parentheses() && p.is_at("("))?;
        Ok((ty, p.parenthesized(|p| p.separated(range))?))
    })?;
    Ok(Declaration::Implicit(rules))
}

fn import(p: &mut Parser) -> Result<Declaration> {
    p.needs(Revision::F2003, "`import`");
    if p.one_of(&[", all", ", only :"]).is_none() {
        p.eat("::");
    } else {
        p.needs(Revision::F2018, "this form of `import`");
    }
    let names = if p.rest().is_empty() { Vec::new() } else { p.separated(Parser::name)? };
    Ok(Declaration::Import(names, p.line.whole_span()))
}

/// Parses a declaration of one line, if one stands here.
pub fn simple_declaration(p: &mut Parser, out: &mut Vec<Declaration>) -> Option<Result<()>> {
    let declaration = if p.ahead(|p| p.one_of(&TYPE_WORDS).is_some() || p.keyword("procedure")) {
        p.rest_of_line(entity_declarations).map(Declaration::Entities)
    } else if p.keyword("use") {
        p.rest_of_line(use_statement)
    } else if p.keyword("import") {
        p.rest_of_line(import)
    } else if p.keyword("implicit") {
        p.rest_of_line(implicit)
    } else if p.keyword("parameter") {
        p.rest_of_line(parameters)
    } else if let Some(label) = p.line.label.filter(|_| p.keyword("format")) {
        let text = match p.options.has_escapes {
            true => unescaped(p.rest()).into_iter().map(|it| it as u8).collect(),
            false => p.rest().into(),
        };
        let format = Declaration::Format(label, text, p.line.whole_span());
        p.next_line();
        Ok(format)
    } else if p.keyword("data") {
        return Some(p.rest_of_line(|p| groups(p, out, data_set)));
    } else if let Some(word) = p.one_of(&["common", "namelist"]) {
        return Some(p.rest_of_line(|p| named_groups(p, word, out)));
    } else if p.keyword("equivalence") {
        return Some(p.rest_of_line(|p| {
            groups(p, out, |p| {
                p.parenthesized(|p| p.separated(expression)).map(Declaration::Equivalence)
            })
        }));
    } else if p.ahead(|p| {
        p.one_of(&["intent", "bind", "codimension"]).is_some()
            || ATTRIBUTES.iter().any(|(word, _)| *word != "abstract" && p.keyword(word))
    }) {
        p.rest_of_line(attribute_statement)
    } else {
        return None;
    };
    Some(declaration.map(|declaration| out.push(declaration)))
}
