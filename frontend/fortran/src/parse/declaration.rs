//! The statements of a specification part.

use std::rc::Rc;

use super::Parser;
use crate::ast::*;
use crate::lines::LineKind;
use crate::{Result, directive};

/// `asynchronous` asks for nothing, as every transfer is complete when its statement ends.
const ATTRIBUTES: [(&str, Attributes); 20] = [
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
    ("asynchronous", Attributes::empty()),
    ("dimension", Attributes::empty()),
];

pub const TYPE_WORDS: [&str; 9] = [
    "integer",
    "real",
    "double precision",
    "complex",
    "double complex",
    "logical",
    "character",
    "type (",
    "class (",
];

impl Parser<'_> {
    /// Parses a declaration, if one stands here.
    pub(super) fn declaration(&mut self, out: &mut Vec<Declaration>) -> Option<Result<()>> {
        if self.line.kind != LineKind::Statement {
            return directive::is_declarative(self.line).then(|| {
                out.push(Declaration::Directive(self.lines[self.done].clone()));
                self.next_line();
                Ok(())
            });
        }
        if self.is_assignment()
            || self
                .ahead(|this| this.name_before(":"))
                .is_some_and(|name| !(self.line.is_packed && name.name.ends_with("only")))
        {
            return None;
        }
        let declaration = if self
            .ahead(|this| this.one_of(&TYPE_WORDS).is_some() || this.keyword("procedure"))
        {
            self.rest_of_line(Self::entity_declarations).map(Declaration::Entities)
        } else if self.keyword("use") {
            self.rest_of_line(Self::use_statement)
        } else if self.keyword("import") {
            // An interface body sees its host's names whether it imports them or not.
            self.next_line();
            return Some(Ok(()));
        } else if self.keyword("implicit") {
            self.rest_of_line(Self::implicit)
        } else if self.one_of(&["interface", "abstract interface"]).is_some() {
            self.nested(Self::interface)
        } else if self.keyword("type") {
            self.type_definition()
        } else if self.keyword("enum") {
            self.enumeration()
        } else if self.keyword("parameter (") {
            self.rest_of_line(Self::parameters)
        } else if let Some(label) = self.line.label.filter(|_| self.keyword("format")) {
            let text = self.rest().into();
            self.unrecorded(Self::next_line);
            Ok(Declaration::Format(label, text))
        } else if self.keyword("data") {
            return Some(
                self.unrecorded(|this| this.rest_of_line(|this| this.groups(out, Self::data_set))),
            );
        } else if let Some(word) = self.one_of(&["common", "namelist"]) {
            return Some(self.rest_of_line(|this| this.named_groups(word, out)));
        } else if self.keyword("equivalence") {
            return Some(self.rest_of_line(|this| {
                this.groups(out, |this| this.list(Self::expression).map(Declaration::Equivalence))
            }));
        } else if self.ahead(|this| {
            this.one_of(&["intent", "bind", "codimension"]).is_some()
                || ATTRIBUTES.iter().any(|(word, _)| this.keyword(word))
        }) {
            self.rest_of_line(Self::attribute_statement)
        } else {
            return None;
        };
        Some(declaration.map(|declaration| {
            self.note_declaration(&declaration);
            out.push(declaration)
        }))
    }

    fn groups(
        &mut self,
        out: &mut Vec<Declaration>,
        group: impl Fn(&mut Self) -> Result<Declaration>,
    ) -> Result<()> {
        while !self.rest().is_empty() {
            out.push(group(self)?);
            self.eat(",");
        }
        Ok(())
    }

    /// A type as a declaration spells it.
    pub fn type_spec(&mut self) -> Result<TypeSpec> {
        self.type_spec_if(|_| true)
    }

    /// `has_selector` says whether the parentheses after the type's word belong to it.
    fn type_spec_if(&mut self, has_selector: impl FnOnce(&mut Self) -> bool) -> Result<TypeSpec> {
        let start = self.start();
        let base = match self.one_of(&TYPE_WORDS).ok_or_else(|| self.expected("a type"))? {
            "integer" => BaseType::Integer,
            "real" => BaseType::Real,
            "double precision" => BaseType::DoublePrecision,
            "complex" => BaseType::Complex,
            "double complex" => BaseType::DoubleComplex,
            "logical" => BaseType::Logical,
            "character" => BaseType::Character,
            word => {
                let plain =
                    |base| TypeSpec { base, kind: None, length: None, span: source::Span::NONE };
                let ty = match (word == "class (", self.eat("*")) {
                    (true, true) => plain(BaseType::Class(None)),
                    (true, false) => plain(BaseType::Class(Some(self.name()?))),
                    (false, true) => plain(BaseType::Assumed),
                    (false, false) => self.nested(Self::bare_type)?,
                };
                self.expect(")")?;
                return Ok(TypeSpec { span: self.since(start), ..ty });
            }
        };
        let (is_text, mut kind, mut length) = (matches!(base, BaseType::Character), None, None);
        if is_text && self.eat("*") {
            length = Some(self.star_length()?);
        } else if self.eat("*") {
            let mut bytes = self.digits()?;
            if let (BaseType::Complex, ExprKind::Integer(value, _)) = (&base, &mut bytes.kind) {
                *value /= 2;
            }
            kind = Some(bytes);
        } else if self.is_at("(") && self.ahead(has_selector) {
            for (position, Argument { keyword, value }) in self.arguments()?.into_iter().enumerate()
            {
                match keyword
                    .as_ref()
                    .map_or(if is_text && position == 0 { "len" } else { "kind" }, |keyword| {
                        &keyword.name
                    }) {
                    "len" if is_text => length = Some(value),
                    "kind" => kind = Some(value),
                    _ => return Err(self.error(value.span, "this type has no such parameter")),
                }
            }
        }
        Ok(TypeSpec { base, kind, length, span: self.since(start) })
    }

    /// An intrinsic type, or the name of a derived one.
    pub fn bare_type(&mut self) -> Result<TypeSpec> {
        if self.ahead(|this| {
            this.one_of(&TYPE_WORDS).is_some() && this.optional_name().is_none() && !this.is_at("_")
        }) {
            return self.type_spec();
        }
        let name = self.name()?;
        if self.is_at("(") {
            return Err(self.unsupported("a parameterised derived type"));
        }
        Ok(TypeSpec { span: name.span, base: BaseType::Derived(name), kind: None, length: None })
    }

    fn star_length(&mut self) -> Result<Expr> {
        if self.is_at("(") { self.parenthesized(Self::argument_value) } else { self.digits() }
    }

    fn dimensions(&mut self) -> Result<Vec<Dimension>> {
        if self.keyword("( ..") {
            return Err(self.unsupported("an array of assumed rank"));
        }
        let bound = |this: &mut Self| match this.rest() {
            [b':' | b',' | b')', ..] => Ok(None),
            [b'*', ..] => this.argument_value().map(Some),
            _ => this.expression().map(Some),
        };
        let dimensions = self.parenthesized(|this| {
            this.separated(|this| match (bound(this)?, this.eat(":")) {
                (lower, true) => Ok(Dimension { lower, upper: bound(this)? }),
                (None, false) => Err(this.expected("a bound")),
                (upper, false) => Ok(Dimension { lower: None, upper }),
            })
        })?;
        if dimensions.len() > 15 {
            Err(self.error(self.line.whole_span(), "an array has 15 dimensions at most"))
        } else {
            Ok(dimensions)
        }
    }

    /// What follows `bind`.
    pub(super) fn binding(&mut self, facts: &mut Facts) -> Result<()> {
        facts.attributes |= Attributes::BIND;
        facts.binding = self.arguments()?.into_iter().nth(1).map(|name| name.value);
        Ok(())
    }

    fn attribute(&mut self, facts: &mut Facts) -> Result<()> {
        if let Some((word, flag)) = ATTRIBUTES.iter().find(|(word, _)| self.keyword(word)) {
            facts.attributes |= *flag;
            if *word == "dimension" && self.is_at("(") {
                facts.dimensions = Some(self.dimensions()?);
            }
        } else if self.keyword("intent") {
            let intent = self.parenthesized(|this| {
                this.one_of(&["in out", "in", "out"])
                    .ok_or_else(|| this.expected("`in`, `out` or `inout`"))
            })?;
            facts.attributes.set(Attributes::IN, intent != "out");
            facts.attributes.set(Attributes::OUT, intent != "in");
        } else if self.keyword("bind") {
            self.binding(facts)?;
        } else if self.keyword("pass") {
            facts.pass = self.is_at("(").then(|| self.parenthesized(Self::name)).transpose()?;
        } else {
            return Err(match self.one_of(&["codimension", "kind", "len"]) {
                Some("codimension") => self.unsupported("a coarray"),
                Some(_) => self.unsupported("a parameterised derived type"),
                None => self.expected("an attribute"),
            });
        }
        Ok(())
    }

    fn entity_declarations(&mut self) -> Result<Vec<(Ident, Facts)>> {
        let mut facts = Facts::default();
        let is_procedure = self.keyword("procedure");
        facts.attributes.set(Attributes::EXTERNAL, is_procedure);
        if !is_procedure {
            facts.ty = Some(self.type_spec()?);
        } else if self.eat("(") {
            match (!self.is_at(")")).then(|| self.bare_type()).transpose()? {
                Some(TypeSpec { base: BaseType::Derived(name), .. }) => {
                    facts.interface = Some(name)
                }
                ty => facts.ty = ty,
            }
            self.expect(")")?;
        }
        while self.eat(",") && self.leads_to("::", &[]) {
            self.attribute(&mut facts)?;
        }
        self.eat("::");
        self.separated(|this| this.entity(facts.clone()))
    }

    fn entity(&mut self, mut facts: Facts) -> Result<(Ident, Facts)> {
        let name = self.generic_name()?;
        if self.is_at("(") {
            facts.dimensions = Some(self.dimensions()?);
        }
        if let Some(ty) = facts.ty.as_mut().filter(|_| self.eat("*")) {
            let size =
                if matches!(ty.base, BaseType::Character) { &mut ty.length } else { &mut ty.kind };
            *size = Some(self.star_length()?);
        }
        if self.eat("=>") || self.eat("=") {
            facts.initializer = Some(self.expression()?);
        } else if self.eat("/") {
            let (start, mut values) = (self.at, self.separated(Self::signed_primary)?);
            let array = |values| Expr {
                kind: ExprKind::Array(facts.ty.clone().map(Box::new), values),
                span: self.since(start),
            };
            facts.initializer =
                Some(if facts.dimensions.is_some() { array(values) } else { values.remove(0) });
            self.expect("/")?;
        }
        Ok((name, facts))
    }

    fn attribute_statement(&mut self) -> Result<Declaration> {
        let mut facts = Facts::default();
        self.attribute(&mut facts)?;
        if self.rest().is_empty() {
            return Ok(Declaration::Default(facts.attributes));
        }
        if self.is_at("(") {
            return Err(self.unsupported("a Cray pointer"));
        }
        self.eat("::");
        // A common block's name keeps its slashes.
        let entity = |this: &mut Self| match this.slashed_name()? {
            Some(block) => {
                Ok((Ident { name: format!("/{}/", block.name).into(), ..block }, facts.clone()))
            }
            None => this.entity(facts.clone()),
        };
        self.separated(entity).map(Declaration::Entities)
    }

    fn parameters(&mut self) -> Result<Declaration> {
        let facts = Facts { attributes: Attributes::PARAMETER, ..Facts::default() };
        let entities = self.separated(|this| this.entity(facts.clone()))?;
        self.expect(")").map(|()| Declaration::Entities(entities))
    }

    /// A name; or `operator(+)` and its kin, as a name.
    pub(super) fn generic_name(&mut self) -> Result<Ident> {
        let start = self.start();
        let name = if self.keyword("assignment ( = )") {
            "assignment(=)".to_owned()
        } else if self.ahead(|this| {
            this.keyword("operator (") && this.operator().is_some() && this.is_at(")")
        }) {
            self.keyword("operator");
            format!(
                "operator({})",
                self.parenthesized(|this| Ok(this.operator()))?.unwrap_or_default()
            )
        } else if let Some(words) = self.one_of(&[
            "read ( formatted )",
            "write ( formatted )",
            "read ( unformatted )",
            "write ( unformatted )",
        ]) {
            words.replace(' ', "")
        } else {
            return self.name();
        };
        Ok(Ident { name: name.into(), span: self.since(start) })
    }

    fn use_statement(&mut self) -> Result<Declaration> {
        let is_intrinsic = self.one_of(&[", intrinsic", ", non_intrinsic"]) == Some(", intrinsic");
        self.eat("::");
        let (module, is_only) = (self.name()?, self.keyword(", only :"));
        let rename = |this: &mut Self| {
            let local = this.generic_name()?;
            Ok((local.clone(), if this.eat("=>") { this.generic_name()? } else { local }))
        };
        let has_names = (is_only || self.eat(",")) && !self.rest().is_empty();
        let names = if has_names { self.separated(rename)? } else { Vec::new() };
        Ok(Declaration::Use(Use { module, is_intrinsic, is_only, names }))
    }

    fn implicit(&mut self) -> Result<Declaration> {
        if self.keyword("none") {
            let is_for_procedures = self.keyword("( external )");
            self.skip_parentheses();
            return Ok(Declaration::Implicit(is_for_procedures.then(Vec::new)));
        }
        let letter = |this: &mut Self| match this.name()?.name.as_bytes() {
            [letter] => Ok(*letter),
            _ => Err(this.error(this.line.whole_span(), "`implicit` takes single letters")),
        };
        let rules = self.separated(|this| {
            let ty = this.type_spec_if(|this| this.skip_parentheses() && this.is_at("("))?;
            let range = |this: &mut Self| {
                letter(this).and_then(|first| {
                    Ok((first, if this.eat("-") { letter(this)? } else { first }))
                })
            };
            Ok((ty, this.list(range)?))
        })?;
        Ok(Declaration::Implicit(Some(rules)))
    }

    fn slashed_name(&mut self) -> Result<Option<Ident>> {
        let start = self.start();
        if !self.eat("/") {
            return Ok(None);
        }
        let name =
            self.optional_name().unwrap_or(Ident { name: "".into(), span: self.since(start) });
        self.expect("/").map(|()| Some(name))
    }

    fn named_groups(&mut self, word: &str, out: &mut Vec<Declaration>) -> Result<()> {
        while !self.rest().is_empty() {
            let group = self
                .slashed_name()?
                .unwrap_or(Ident { name: "".into(), span: self.line.whole_span() });
            let mut members = Vec::new();
            while members.is_empty() || self.eat(",") && !self.is_at("/") {
                let name = self.name()?;
                let dimensions = self.is_at("(").then(|| self.dimensions()).transpose()?;
                members.push((name, Facts { dimensions, ..Facts::default() }));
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

    fn data_set(&mut self) -> Result<Declaration> {
        let objects = self.separated(Self::signed_primary)?;
        self.expect("/")?;
        let values = self.separated(|this| {
            let first = this.signed_primary()?;
            Ok(if this.eat("*") { (Some(first), this.signed_primary()?) } else { (None, first) })
        })?;
        self.expect("/").map(|()| Declaration::Data(objects, values))
    }

    /// Calls `item` for each line before the `end` of a definition, and takes that.
    fn until_end(
        &mut self,
        word: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut result = Ok(());
        while !self.is_done() && !self.ahead(|this| this.eat("end")) {
            result = result.and(item(self));
        }
        if !self.keyword(&format!("end {word}")) {
            return Err(self.expected(&format!("`end {word}`")));
        }
        self.next_line();
        result
    }

    fn interface(&mut self) -> Result<Declaration> {
        let generic = self.rest_of_line(|this| {
            (!this.rest().is_empty()).then(|| this.generic_name()).transpose()
        });
        let mut interface = Interface::default();
        self.until_end("interface", |this| {
            if this.one_of(&["module procedure", "procedure"]).is_some() {
                this.eat("::");
                interface.procedures.extend(this.rest_of_line(|this| this.separated(Self::name))?);
            } else {
                interface.bodies.push(Rc::new(this.subprogram()?));
            }
            Ok(())
        })?;
        Ok(Declaration::Interface(Interface { generic: generic?, ..interface }))
    }

    fn enumeration(&mut self) -> Result<Declaration> {
        self.next_line();
        let mut enumerators = Vec::new();
        self.until_end("enum", |this| {
            let entities = this.rest_of_line(|this| {
                this.expect("enumerator")?;
                this.eat("::");
                this.separated(|this| this.entity(Facts::default()))
            })?;
            enumerators.extend(entities.into_iter().map(|(name, facts)| (name, facts.initializer)));
            Ok(())
        })?;
        Ok(Declaration::Enum(enumerators))
    }

    fn type_definition(&mut self) -> Result<Declaration> {
        let (mut facts, mut parent) = (Facts::default(), None);
        let name = self.rest_of_line(|this| {
            while this.eat(",") {
                if this.keyword("extends") {
                    parent = Some(this.parenthesized(Self::name)?);
                } else {
                    this.attribute(&mut facts)?;
                }
            }
            this.eat("::");
            let name = this.name()?;
            if this.is_at("(") {
                Err(this.unsupported("a parameterised derived type"))
            } else {
                Ok(name)
            }
        });
        let (mut components, mut bindings, mut generics, mut finals) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut has_contains, mut hides) = (false, Attributes::empty());
        self.until_end("type", |this| {
            this.rest_of_line(|this| {
                match this.one_of(&["contains", "private", "sequence", "generic", "final"]) {
                    Some("contains") => (has_contains, hides) = (true, Attributes::empty()),
                    Some("private") => hides = Attributes::PRIVATE,
                    Some("sequence") => facts.attributes |= Attributes::SEQUENCE,
                    Some("generic") => {
                        this.skip_to(&["::"]);
                        this.expect("::")?;
                        let generic = this.generic_name()?;
                        this.expect("=>")?;
                        generics.push((generic, this.separated(Self::name)?));
                    }
                    Some(_) => {
                        this.eat("::");
                        finals.extend(this.separated(Self::name)?);
                    }
                    None => {
                        for (name, mut facts) in this.entity_declarations()? {
                            if !facts.attributes.contains(Attributes::PUBLIC) {
                                facts.attributes |= hides;
                            }
                            if has_contains { &mut bindings } else { &mut components }
                                .push((name, facts));
                        }
                    }
                }
                Ok(())
            })
        })?;
        Ok(Declaration::Type(Rc::new(TypeDefinition {
            name: name?,
            attributes: facts.attributes,
            parent,
            components,
            bindings,
            generics,
            finals,
        })))
    }
}
