//! The declarative directives, and finding the reductions and mappers that they declared.

use constructs::operators::{applies, applies_to_members};
use constructs::{Builder, Frontend, element_type};
use directives::{Phrase, Standard, openacc, openmp};
use hir::{Block, Construct, Item, Mapper, MapperId, Operator, Reducer, ReducerId, VarId};
use indexmap::IndexSet;

use super::Directive;
use super::operands::Operands;
use crate::Result;
use crate::ast::{self, Attributes, ExprKind, Ident};
use crate::lower::{Lowering, ScopeId, Type, Value};

/// What a scope has declared a name to mean, for one type.
pub struct Declared {
    scope: ScopeId,
    name: String,
    ty: hir::Type,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
enum Meaning {
    Reducer(ReducerId),
    Mapper(MapperId),
}

const DEFAULT_MAPPER: &str = "default";

/// The standards' operator of this name, if it is one for the type.
fn predefined(name: &str, ty: Type) -> Option<Operator> {
    let is_record = matches!(ty, Type::Derived(_));
    let (operator, is_for_type) = match name {
        "+" | "-" => (Operator::Add, ty.is_numeric()),
        "*" => (Operator::Multiply, ty.is_numeric()),
        "max" => (Operator::Max, ty.is_numeric()),
        "min" => (Operator::Min, ty.is_numeric()),
        "iand" => (Operator::BitAnd, ty.is_integer()),
        "ior" => (Operator::BitOr, ty.is_integer()),
        "ieor" => (Operator::BitXor, ty.is_integer()),
        ".and." => (Operator::And, ty.is_logical()),
        ".or." => (Operator::Or, ty.is_logical()),
        ".eqv." => (Operator::Equivalent, ty.is_logical()),
        ".neqv." => (Operator::NotEquivalent, ty.is_logical()),
        _ => return None,
    };
    (is_for_type || is_record).then_some(operator)
}

impl Lowering {
    /// The meanings of a name that this scope sees, by host or use association, nearest first.
    fn meanings(&self, name: &str, ty: &hir::Type) -> Vec<Meaning> {
        let mut scopes: IndexSet<_> = self.outwards(self.scope).collect();
        let mut next = 0;
        while let Some(&scope) = scopes.get_index(next) {
            scopes.extend(&self.scopes[scope].uses);
            next += 1;
        }
        let all = self.directives.declared.iter().filter(|it| it.name == name && it.ty == *ty);
        let mut found: Vec<_> =
            all.filter_map(|it| Some((scopes.get_index_of(&it.scope)?, it.meaning))).collect();
        found.sort_by_key(|&(distance, _)| distance);
        found.into_iter().map(|(_, meaning)| meaning).collect()
    }

    fn add_meaning(&mut self, name: String, ty: hir::Type, meaning: Meaning) {
        self.directives.declared.push(Declared { scope: self.scope, name, ty, meaning });
    }

    pub(super) fn reduction_operator(
        &mut self,
        name: &str,
        ty: Type,
        item: &Item,
        standard: Standard,
    ) -> Result<Operator> {
        let element = element_type(item);
        let declared = self.meanings(name, element).into_iter().find_map(|it| match it {
            Meaning::Reducer(it) if standard == Standard::OpenMp => Some(Operator::Declared(it)),
            _ => None,
        });
        let is_defined = |known: &Operator| match standard {
            Standard::OpenMp => applies(known, element),
            Standard::OpenAcc => applies_to_members(&self.module, known, element),
        };
        declared.or(predefined(name, ty).filter(is_defined)).ok_or_else(|| {
            self.type_error(item.span, &format!("there is no reduction `{name}` for {{}}"), &[ty])
        })
    }

    fn visible_mapper(&self, name: &str, ty: &hir::Type) -> Option<MapperId> {
        self.meanings(name, ty).into_iter().find_map(|meaning| match meaning {
            Meaning::Mapper(mapper) => Some(mapper),
            Meaning::Reducer(_) => None,
        })
    }

    pub(super) fn find_mapper(
        &mut self,
        name: Option<Ident>,
        item: &Item,
    ) -> Result<Option<MapperId>> {
        let ty = element_type(item);
        let Some(name) = name.filter(|name| &*name.name != DEFAULT_MAPPER) else {
            let own =
                if let hir::Type::Record(it) = ty { self.module[*it].default_mapper } else { None };
            self.refuse_hidden_mapper(item)?;
            return Ok(self.visible_mapper(DEFAULT_MAPPER, ty).or(own));
        };
        self.visible_mapper(&name.name, ty).map(Some).ok_or_else(|| {
            let message =
                format!("no mapper of this name is declared for the type of `{}`", item.text);
            self.error(name.span, message)
        })
    }

    fn refuse_hidden_mapper(&mut self, item: &Item) -> Result<()> {
        let visible = |ty: &hir::Type| self.visible_mapper(DEFAULT_MAPPER, ty);
        if self.directives.declared.is_empty()
            || !constructs::hides_local_mapper(&self.module, element_type(item), &visible)
        {
            return Ok(());
        }
        let what = format_args!("a procedure's default mapper for a component of `{}`", item.text);
        Err(self
            .diagnostics
            .unsupported(item.span, what)
            .help("declare the mapper beside its type")
            .reported())
    }

    /// Spells out the implicit maps of a compute region that use a procedure's default mapper.
    pub(super) fn apply_local_mappers(
        &mut self,
        compute: &mut Construct,
        body: &Block,
    ) -> Result<()> {
        if self.directives.declared.is_empty() {
            return Ok(());
        }
        for item in constructs::unlisted_items(&self.module, compute, body) {
            self.refuse_hidden_mapper(&item)?;
            let visible = self.visible_mapper(DEFAULT_MAPPER, element_type(&item));
            constructs::map_by_local_mapper(&self.module, compute, item, visible);
        }
        Ok(())
    }
}

impl Operands<'_> {
    pub fn declaration(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        use openmp::Name::*;
        let scope = &self.lowering.scopes[self.lowering.scope];
        // All that counts here is what callers must know. The definition reads the rest.
        let is_outline = (scope.is_imported || scope.is_interface) && !scope.is_module();
        let directive = match directive {
            Directive::OpenAcc(directive) if directive.outermost() == openacc::Name::Routine => {
                return Builder::new(self, Standard::OpenAcc).openacc(directive, out);
            }
            Directive::OpenAcc(_) if is_outline => return Ok(()),
            Directive::OpenAcc(directive) => return self.acc_declare(directive, out),
            Directive::OpenMp(directive) => directive,
        };
        let has_list = directive.argument.is_some()
            || ["to", "enter", "local", "link"].into_iter().any(|name| directive.has(name));
        match directive.outermost() {
            DeclareVariant => self.declare_variant(directive),
            DeclareTarget if !has_list && self.function().is_none() => {
                Err(self.lowering.error(directive.span, "outside a procedure, this needs a list"))
            }
            name if is_outline && name != DeclareTarget => Ok(()),
            DeclareMapper => self.declare_mapper(directive),
            DeclareReduction => self.declare_reduction(directive),
            Allocate => self.allocate(directive),
            BeginDeclareTarget | BeginDeclareVariant | BeginAssumes => {
                Err(self.lowering.error(directive.span, "this directive is for C"))
            }
            _ => Builder::new(self, Standard::OpenMp).openmp(directive, 1, out),
        }
    }

    fn acc_declare(&mut self, directive: &openacc::Directive, out: &mut Block) -> Result<()> {
        let lists = directive.all("create").chain(directive.all("device_resident"));
        for name in lists.flat_map(|clause| clause.argument.split(",")).filter_map(Phrase::word) {
            let this = &mut *self.lowering;
            let is_held = Attributes::ALLOCATABLE | Attributes::POINTER;
            let symbol = this.lookup(name).filter(|&symbol| this.symbols[symbol].has(is_held));
            this.directives.mirrored.extend(symbol);
        }
        Builder::new(self, Standard::OpenAcc).openacc(directive, out)
    }

    /// The variables move to the allocator's memory as soon as the scope's prologue declares them.
    fn allocate(&mut self, directive: &openmp::Directive) -> Result<()> {
        for phrase in directive.argument.into_iter().flat_map(|list| list.split(",")) {
            let symbol = phrase.word().and_then(|name| self.lowering.lookup(name));
            let is_held = Attributes::ALLOCATABLE | Attributes::POINTER;
            if symbol.is_some_and(|symbol| self.lowering.symbols[symbol].has(is_held)) {
                return Err(self
                    .lowering
                    .unsupported(phrase.span(), "an allocator for `allocate`"));
            }
            self.referent(phrase)?;
        }
        let scope = self.lowering.scope;
        if let Some(clause) = directive.find("allocator") {
            self.expression(clause.argument, directives::Wanted::Allocator)?;
        }
        let mut prologue = std::mem::take(&mut self.lowering.scopes[scope].prologue);
        let result = Builder::new(self, Standard::OpenMp).openmp(directive, 1, &mut prologue);
        self.lowering.scopes[scope].prologue.splice(..0, prologue);
        result
    }

    /// `declare variant([base:] variant)`.
    fn declare_variant(&mut self, directive: &openmp::Directive) -> Result<()> {
        let argument = directive.argument.ok_or_else(|| self.lowering.aftermath())?;
        let (base, variant) = match argument.split_once(":") {
            Some((base, variant)) => (Some(self.procedure(base)?), variant),
            None => (self.function(), argument),
        };
        let base = base.ok_or_else(|| self.error(argument, "this belongs in a procedure"))?;
        let functions = [base, self.procedure(variant)?];
        let this = &mut *self.lowering;
        let dummies = this.dummies(this.unit_scope(this.scope));
        let symbol =
            variant.word().and_then(|name| this.lookup(name)).ok_or_else(|| this.aftermath())?;
        if let Some(interface) = this.interface_of(symbol)? {
            let others = this.dummies(interface);
            let mut is_alike = others.len() == dummies.len() + directive.appended_arguments();
            for (&one, &other) in std::iter::zip(&dummies, &others) {
                let (one, other) = (this.layout(one)?, this.layout(other)?);
                is_alike &= one.is_described() == other.is_described()
                    && (this.is_same_type(one.ty, other.ty)
                        || matches!(one.ty, Type::Procedure(_)));
            }
            if !is_alike {
                return Err(self.error(variant, "this does not have the arguments of its base"));
            }
        }
        if directive.has("adjust_args") || directive.has("append_args") {
            return Err(this.unsupported(directive.span, "changing the arguments of a variant"));
        }
        Builder::new(self, Standard::OpenMp).declare_variant(directive, functions, &[])
    }

    /// `declare mapper([name:] type :: variable) map(...)`.
    fn declare_mapper(&mut self, directive: &openmp::Directive) -> Result<()> {
        let argument = directive.argument.ok_or_else(|| self.lowering.aftermath())?;
        let (name, declaration) = match argument.split_once(":") {
            Some((name, rest)) if rest.first() != ":" => (self.identifier(name)?.name, rest),
            _ => (DEFAULT_MAPPER.into(), argument),
        };
        let (Some(ty @ Type::Derived(derived)), variable) = self.typed_name(declaration)? else {
            return Err(self.error(declaration, "expected a derived type, `::` and a name"));
        };
        let (variable, maps) = self.scoped(|this| {
            let variable = this.declare(&variable, ty);
            this.is_repeated = true;
            let maps = Builder::new(this, Standard::OpenMp).mapper_maps(directive, variable);
            maps.map(|maps| (variable, maps))
        })?;
        let (this, name) = (&mut *self.lowering, name.to_string());
        let mapper = Mapper { name: name.clone(), variable, maps, span: directive.span };
        let (mapper, record) = (this.module.mappers.alloc(mapper), this.derived[derived].record);
        // Beside the type, it is the default wherever the type goes.
        let own = this.lookup(&this.derived[derived].name.name);
        if name == DEFAULT_MAPPER
            && own.is_some_and(|symbol| this.symbols[symbol].scope == this.scope)
            && this.module[record].default_mapper.replace(mapper).is_some()
        {
            return Err(this.type_error(directive.span, "{} already has a default mapper", &[ty]));
        }
        this.add_meaning(name, hir::Type::Record(record), Meaning::Mapper(mapper));
        Ok(())
    }

    /// `declare reduction(name: types: combiner) initializer(...)`.
    fn declare_reduction(&mut self, directive: &openmp::Directive) -> Result<()> {
        let mut parts = directive.argument.map(|argument| argument.split(":")).unwrap_or_default();
        parts.extend(directive.find("combiner").map(|clause| clause.argument));
        let [name, types, combiner] = parts[..] else {
            return Err(self.lowering.error(directive.span, "expected `(name: types: combiner)`"));
        };
        let name = self.words.text(name);
        for phrase in types.split(",") {
            let ty = self.type_name(phrase)?;
            let (lowered, span) = (self.lowering.lowered(ty, None), phrase.span());
            if ty == Type::Character {
                return Err(self.lowering.unsupported(span, "a reduction of text"));
            } else if predefined(&name, ty).is_some_and(|known| applies(&known, &lowered)) {
                return Err(self.error(phrase, "this reduction cannot be declared for this type"));
            }
            let [destination, source] = ["omp_out", "omp_in"].map(|name| {
                self.lowering.named_variable(&Ident { name: name.into(), span }, lowered.clone())
            });
            let bound = |first, second| [(first, destination), (second, source)];
            let combiner = self.stylized(combiner, bound("omp_out", "omp_in"), ty)?;
            let copy = self.lowering.module.place(destination);
            let mut initializer = vec![copy.clone().assign(hir::Expr::zero(lowered.clone()))];
            let fresh = Value::at(ty, copy);
            initializer.extend(self.lowering.block(|this| this.initialize(&fresh))?);
            if let Some(clause) = directive.find("initializer") {
                initializer.extend(self.stylized(
                    clause.argument,
                    bound("omp_priv", "omp_orig"),
                    ty,
                )?);
            }
            let (initializer, span) = (Some(initializer), directive.span);
            let reducer =
                Reducer { name: name.clone(), destination, source, combiner, initializer, span };
            let reducer = self.lowering.module.reducers.alloc(reducer);
            self.lowering.add_meaning(name.clone(), lowered, Meaning::Reducer(reducer));
        }
        Ok(())
    }

    /// An assignment, or a subroutine with its arguments, while two special variables have names.
    fn stylized(
        &mut self,
        phrase: Phrase,
        variables: [(&str, VarId); 2],
        ty: Type,
    ) -> Result<Block> {
        let span = phrase.span();
        let kind = match phrase.split_once("=") {
            Some(_) => self.parse(phrase, |parser| parser.action())?,
            None => match self.syntax(phrase)?.kind {
                ExprKind::Apply(callee, arguments) => ast::StmtKind::Call(*callee, arguments),
                _ => return Err(self.error(phrase, "expected an assignment or a subroutine")),
            },
        };
        let block = self.lowering.scoped(|this| {
            for (name, variable) in variables {
                this.name_variable(&Ident { name: name.into(), span }, ty, variable);
            }
            this.statement_block(&[ast::Stmt { kind, label: None, name: None, span }])
        });
        let module = &self.lowering.module;
        let is_foreign = |used: &VarId| {
            variables.iter().all(|(_, own)| own != used) && module[*used].global.is_none()
        };
        match hir::uses::free_variables(module, &block).into_keys().find(is_foreign) {
            Some(used) => {
                Err(self.error(phrase, format!("a reduction cannot use `{}`", module[used].name)))
            }
            None => Ok(block),
        }
    }
}
