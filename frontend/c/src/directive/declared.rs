//! `declare reduction` and `declare mapper`, and finding what they declared.

use constructs::operators::{applies, applies_to_members, predefined};
use constructs::{Builder, element_type};
use directives::openmp::Directive;
use directives::{Phrase, Standard};
use hir::{Block, Item, Mapper, MapperId, Operator, Reducer, ReducerId, Type, VarId};

use super::operands::Operands;
use crate::Result;
use crate::ast::Identifier;
use crate::lower::{Entity, Lowering};
use crate::types;
use preprocess::Name;

/// What one name has been declared to mean, for each type. The latest comes last.
#[derive(Clone, Debug, Default)]
pub struct Declared(Vec<(Type, Meaning)>);

#[derive(Clone, Copy, Debug)]
enum Meaning {
    Reducer(ReducerId),
    Mapper(MapperId),
}

/// The name under which default mappers are kept.
const DEFAULT_MAPPER: Name = Name::EMPTY;

impl Lowering<'_> {
    fn meanings(&self, name: Name, ty: &Type) -> impl Iterator<Item = Meaning> {
        let all = self.scopes.declared.find(name).into_iter().flat_map(|found| &found.meaning.0);
        all.rev().filter(move |(declared, _)| declared == ty).map(|&(_, meaning)| meaning)
    }

    pub(super) fn visible_mapper(&self, name: Option<Name>, ty: &Type) -> Option<MapperId> {
        self.meanings(name.unwrap_or(DEFAULT_MAPPER), ty).find_map(|meaning| match meaning {
            Meaning::Mapper(mapper) => Some(mapper),
            Meaning::Reducer(_) => None,
        })
    }

    fn add_meaning(&mut self, name: Identifier, ty: Type, meaning: Meaning) {
        let outer = self.scopes.declared.find(name.name);
        let mut declared = outer.map(|found| found.meaning.clone()).unwrap_or_default();
        declared.0.push((ty, meaning));
        self.scopes.declared.bind(name, declared);
    }

    /// Spells out the implicit maps of a compute region that use a block's default mapper.
    pub(super) fn apply_local_mappers(
        &mut self,
        compute: &mut hir::Construct,
        body: &Block,
    ) -> Result<()> {
        if self.scopes.declared.find(DEFAULT_MAPPER).is_none() {
            return Ok(());
        }
        for item in constructs::unlisted_items(&self.module, compute, body) {
            self.refuse_hidden_mapper(&item)?;
            let visible = self.visible_mapper(None, element_type(&item));
            constructs::map_by_local_mapper(&self.module, compute, item, visible);
        }
        Ok(())
    }

    fn refuse_hidden_mapper(&mut self, item: &Item) -> Result<()> {
        let visible = |ty: &Type| self.visible_mapper(None, ty);
        if self.scopes.declared.find(DEFAULT_MAPPER).is_some()
            && constructs::hides_local_mapper(&self.module, element_type(item), &visible)
        {
            let what = format_args!("a block's default mapper for a member of `{}`", item.text);
            return Err(self
                .diagnostics
                .unsupported(item.span, what)
                .help("declare the mapper at file scope")
                .reported());
        }
        Ok(())
    }
}

impl Operands<'_, '_> {
    /// `declare reduction(name: types: combiner) initializer(...)`.
    pub(super) fn declare_reduction(&mut self, directive: &Directive) -> Result<()> {
        let mut parts = directive.argument.map(|argument| argument.split(":")).unwrap_or_default();
        parts.extend(directive.find("combiner").map(|clause| clause.argument));
        let [name, types, combiner] = parts[..] else {
            return Err(self.lowering.error(directive.span, "expected `(name: types: combiner)`"));
        };
        let initializer = directive.find("initializer").map(|clause| clause.argument);
        let identifier = self.operator_name(name)?;
        for phrase in types.split(",") {
            let ty = self.type_name(phrase)?;
            self.lowering.require_complete(&ty, phrase.span())?;
            if ty.is_array()
                || predefined(name.first()).is_some_and(|known| applies(&known, &ty.lowered()))
            {
                return Err(self.error(phrase, "this reduction cannot be declared for this type"));
            }
            let [destination, source] = ["omp_out", "omp_in"].map(|name| {
                self.lowering.module.variables.alloc(hir::Variable::local(
                    name,
                    ty.lowered(),
                    phrase.span(),
                ))
            });
            let bound =
                |[first, second]: [&'static str; 2]| [(first, destination), (second, source)];
            let combiner = self.stylized(combiner, bound(["omp_out", "omp_in"]), &ty)?;
            let initializer =
                initializer.map(|one| self.stylized(one, bound(["omp_priv", "omp_orig"]), &ty));
            let (initializer, name) = (initializer.transpose()?, name.first().to_owned());
            let reducer =
                Reducer { name, destination, source, combiner, initializer, span: directive.span };
            let reducer = self.lowering.module.reducers.alloc(reducer);
            self.lowering.add_meaning(identifier, ty.lowered(), Meaning::Reducer(reducer));
        }
        Ok(())
    }

    /// `declare mapper([name:] type variable) map(...)`.
    pub(super) fn declare_mapper(&mut self, directive: &Directive) -> Result<()> {
        let argument = directive.argument.unwrap_or(Phrase::new(&[]));
        let (name, declaration) = match argument.split_once(":") {
            Some((name, declaration)) => (self.mapper_name(name)?, declaration),
            None => (None, argument),
        };
        let type_length = declaration.len().saturating_sub(1);
        let variable = self.identifier(declaration.skip(type_length))?;
        let ty = self.type_name(declaration.take(type_length))?;
        let Some(record) = ty.as_record() else {
            return Err(self.error(declaration, "only a struct or a union has a mapper"));
        };
        self.lowering.require_complete(&ty, declaration.span())?;
        let (variable, maps) = self.scoped(|this| {
            let variable = this.declare(variable, ty.clone());
            Builder::new(this, Standard::OpenMp)
                .mapper_maps(directive, variable)
                .map(|maps| (variable, maps))
        })?;
        let text = name.map_or("default", |name| self.lowering.text(name.name)).to_owned();
        let mapper = self.lowering.module.mappers.alloc(Mapper {
            name: text,
            variable,
            maps,
            span: directive.span,
        });
        if name.is_none()
            && self.lowering.scopes.is_file_scope()
            && self.lowering.module[record].default_mapper.replace(mapper).is_some()
        {
            return Err(self.lowering.type_error(
                directive.span,
                "{} already has a default mapper",
                &[&ty],
            ));
        }

        let name = name.unwrap_or(Identifier { name: DEFAULT_MAPPER, span: directive.span });
        self.lowering.add_meaning(name, ty.lowered(), Meaning::Mapper(mapper));
        Ok(())
    }

    fn operator_name(&mut self, phrase: Phrase) -> Result<Identifier> {
        match self.tokens(phrase) {
            [token] if predefined(phrase.first()).is_some() => {
                Ok(Identifier { name: token.name, span: token.span })
            }
            _ => self.identifier(phrase),
        }
    }

    fn mapper_name(&mut self, phrase: Phrase) -> Result<Option<Identifier>> {
        (phrase.word() != Some("default")).then(|| self.identifier(phrase)).transpose()
    }

    /// A combiner or an initialiser, with its two special variables in scope.
    fn stylized(
        &mut self,
        phrase: Phrase,
        variables: [(&str, VarId); 2],
        ty: &types::Type,
    ) -> Result<Block> {
        self.scoped(|this| {
            for (name, variable) in variables {
                if let Some(name) = this.lowering.names.find(name) {
                    let name = Identifier { name, span: phrase.span() };
                    this.lowering.scopes.bind(name, Entity::Local(variable, ty.clone()));
                }
            }
            let mut block = Vec::new();
            if (phrase.first(), phrase.skip(1).first()) == ("omp_priv", "=") {
                let initializer = this.parse(phrase.skip(2), |parser| parser.initializer())?;
                let object = this.lowering.variable(variables[0].1, ty.clone());
                this.lowering.initialize(object, &initializer, &mut block)?;
            } else {
                let expr = this.parse(phrase, |parser| parser.expression())?;
                this.lowering.discard(&expr, &mut block)?;
            }
            let module = &this.lowering.module;
            let is_foreign = |used: &VarId| {
                variables.iter().all(|(_, own)| own != used) && module[*used].global.is_none()
            };
            match hir::uses::free_variables(module, &block).into_keys().find(is_foreign) {
                Some(used) => {
                    Err(this
                        .error(phrase, format!("a reduction cannot use `{}`", module[used].name)))
                }
                None => Ok(block),
            }
        })
    }

    pub fn reduction_operator(
        &mut self,
        phrase: Phrase,
        item: &Item,
        standard: Standard,
    ) -> Result<Operator> {
        let (name, ty) = (self.operator_name(phrase)?, element_type(item));
        let declared = self.lowering.meanings(name.name, ty).find_map(|meaning| match meaning {
            Meaning::Reducer(reducer) => Some(Operator::Declared(reducer)),
            Meaning::Mapper(_) => None,
        });
        let is_defined = |known: &Operator| match standard {
            Standard::OpenMp => applies(known, ty),
            Standard::OpenAcc => applies_to_members(&self.lowering.module, known, ty),
        };
        let declared = declared.filter(|_| standard == Standard::OpenMp);
        declared.or(predefined(phrase.first()).filter(is_defined)).ok_or_else(|| {
            let message = format!(
                "there is no reduction `{}` for the type of `{}`",
                phrase.first(),
                item.text
            );
            let mut diagnostic = self.lowering.diagnostics.error(item.span, message);
            if ty.is_pointer() {
                diagnostic.help(format!("to reduce an array, write `{}[0:length]`", item.text));
            }
            diagnostic.reported()
        })
    }

    pub fn find_mapper(&mut self, phrase: Option<Phrase>, item: &Item) -> Result<Option<MapperId>> {
        let name = phrase.map(|phrase| self.mapper_name(phrase)).transpose()?.flatten();
        match (name, self.lowering.visible_mapper(name.map(|name| name.name), element_type(item))) {
            (Some(name), None) => {
                let message =
                    format!("no mapper of this name is declared for the type of `{}`", item.text);
                Err(self.lowering.error(name.span, message))
            }
            (None, None) => self.lowering.refuse_hidden_mapper(item).map(|()| None),
            (_, found) => Ok(found),
        }
    }
}
