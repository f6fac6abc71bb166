//! The directives that say where a global lives: `declare target`, `threadprivate` and
//! `groupprivate`.

use directives::openmp::Name;
use directives::{Leaf, Phrase, Role};
use hir::{Attributes, Block, Construct, Extent, Referent, Residence, VarId};
use source::Span;

use super::operands::Operands;
use super::{Directive, Effect};
use crate::Result;
use crate::ast::Identifier;
use crate::lower::{Entity, GlobalId, Lowering};

/// What a `declare target` says about each of its symbols.
#[derive(Clone, Copy)]
pub struct Placement {
    residence: Residence,
    is_indirect: bool,
}

impl Operands<'_, '_> {
    fn referent(&mut self, phrase: Phrase) -> Result<(Referent, Identifier)> {
        let name = self.identifier(phrase)?;
        match self.lowering.scopes.lookup(name.name) {
            Some(&Entity::Local(variable, _)) => Ok((Referent::Variable(variable), name)),
            Some(&Entity::Global(global, _)) => Ok((self.lowering.referent(global), name)),
            Some(Entity::Invalid) => Err(crate::Reported),
            Some(_) => Err(self.error(phrase, "expected a variable or a function")),
            None => Err(self.error(phrase, format!("`{}` is not declared", phrase.first()))),
        }
    }

    /// The variables in the list after a directive's name.
    pub fn variables(&mut self, list: Option<Phrase>) -> Result<Vec<(VarId, Identifier)>> {
        let variable = |phrase| match self.referent(phrase)? {
            (Referent::Variable(variable), name) => Ok((variable, name)),
            _ => Err(self.error(phrase, "expected a variable")),
        };
        list.into_iter().flat_map(|list| list.split(",")).map(variable).collect()
    }
}

impl Lowering<'_> {
    fn placement(&mut self, directive: &Directive) -> Result<Placement> {
        let residence = match directive.keyword("device_type") {
            Some("host") => Residence::HostOnly,
            Some("nohost") => Residence::DeviceOnly,
            _ => Residence::Both,
        };
        let indirect = directive.find("indirect");
        let is_indirect =
            indirect.map_or(Ok(false), |clause| self.operands(directive).is_on(clause.argument))?;
        if is_indirect && residence != Residence::Both {
            return Err(self.error(directive.span, "`indirect` needs `device_type(any)`"));
        }
        Ok(Placement { residence, is_indirect })
    }

    pub(super) fn begin_declare_target(&mut self, directive: &Directive) -> Result<()> {
        let placement = self.placement(directive);
        self.begin(
            directive,
            Name::BeginDeclareTarget,
            placement.map_or(Effect::None, Effect::Target),
        );
        placement.map(drop)
    }

    pub(super) fn declare_target(&mut self, directive: &Directive) -> Result<()> {
        let clauses =
            ["to", "enter", "local", "link"].into_iter().flat_map(|name| directive.all(name));
        let mut lists: Vec<_> =
            clauses.map(|clause| (clause.argument, clause.rule.name == "link")).collect();
        lists.extend(directive.argument.map(|list| (list, false)));
        if lists.is_empty() {
            if !self.scopes.is_file_scope() {
                return Err(
                    self.error(directive.span, "in a function, `declare target` needs a list")
                );
            }
            return self.begin_declare_target(directive);
        }
        let placement = self.placement(directive)?;
        for (list, is_link) in lists {
            for phrase in list.split(",") {
                let (referent, name) = self.operands(directive).referent(phrase)?;
                let residence = if is_link { Residence::Link } else { placement.residence };
                self.place(referent, Placement { residence, ..placement }, name.span)?;
            }
        }
        Ok(())
    }

    fn place(&mut self, referent: Referent, placement: Placement, span: Span) -> Result<()> {
        let residence = match referent {
            Referent::Function(function) if placement.residence != Residence::Link => {
                let function = &mut self.module[function];
                if placement.is_indirect {
                    function.attributes |= Attributes::INDIRECT;
                }
                &mut function.residence
            }
            Referent::Variable(variable) => match &mut self.module[variable].global {
                Some(global) if global.extent == Extent::Program => &mut global.residence,
                Some(_) => {
                    return Err(
                        self.error(span, "a device cannot share this variable with the host")
                    );
                }
                None => {
                    return Err(self.error(span, "`declare target` takes only static variables"));
                }
            },
            _ => return Err(self.error(span, "`link` takes only variables")),
        };
        match (std::mem::replace(residence, placement.residence), placement.residence) {
            (Residence::Link, Residence::Link) | (Residence::Unstated, _) => Ok(()),
            (Residence::Link, _) | (_, Residence::Link) => {
                Err(self.error(span, "a variable cannot be both linked and always on the device"))
            }
            _ => Ok(()),
        }
    }

    /// Applies the innermost open `declare target` to a declaration.
    pub(super) fn place_declared(&mut self, global: GlobalId) {
        let placement = self.directives.open.iter().rev().find_map(|open| match open.effect {
            Effect::Target(placement) => Some(placement),
            _ => None,
        });
        let span = self.globals[global].name.span;
        // A header that is included there declares far more than a device has.
        if let Some(placement) = placement
            && self.scopes.is_file_scope()
            && !self.sources.is_in_system_header(span)
        {
            let referent = self.referent(global);
            if !self.has_own_placement(referent) {
                let _ = self.place(referent, placement, span);
            }
        }
    }

    fn has_own_placement(&self, referent: Referent) -> bool {
        let Referent::Variable(variable) = referent else { return false };
        let global = self.module[variable].global.as_ref();
        global.is_some_and(|global| {
            global.extent != Extent::Program || global.residence == Residence::Link
        })
    }

    pub(super) fn threadprivate(&mut self, directive: &Directive) -> Result<()> {
        for (variable, name) in self.operands(directive).variables(directive.argument)? {
            let Some(global) = &mut self.module[variable].global else {
                return Err(self.error(name.span, "`threadprivate` takes only static variables"));
            };
            (global.extent, global.residence) = (Extent::Thread, Residence::Unstated);
        }
        Ok(())
    }

    pub(super) fn groupprivate(&mut self, directive: &Directive) -> Result<()> {
        let variables = self.operands(directive).variables(directive.argument)?;
        self.directives.groupprivate.extend(variables.into_iter().map(|(variable, _)| variable));
        Ok(())
    }

    /// Each team, and each compute region without teams, has its own copy.
    pub(super) fn apply_groupprivate(&self, leaves: &mut [Construct], body: &Block) {
        let group =
            leaves.iter_mut().rfind(|leaf| matches!(leaf.leaf, Leaf::Teams | Leaf::Compute));
        let Some(group) = group.filter(|_| !self.directives.groupprivate.is_empty()) else {
            return;
        };
        for variable in hir::uses::free_variables(&self.module, body).into_keys() {
            if self.directives.groupprivate.contains(&variable) {
                self.add_listed(group, Role::Private, variable, "groupprivate");
            }
        }
    }

    /// A function that a team calls would reach the static variable instead of the team's copy.
    pub(super) fn check_groupprivate(&mut self) {
        if self.directives.groupprivate.is_empty() {
            return;
        }
        for function in self.module.functions.values() {
            let used = hir::uses::free_variables(
                &self.module,
                function.body.as_deref().unwrap_or_default(),
            );
            for variable in
                self.directives.groupprivate.iter().filter(|one| used.contains_key(*one))
            {
                let name = &self.module[*variable].name;
                let what = format_args!(
                    "using `{name}`, which is groupprivate, outside `teams` and `target`"
                );
                self.diagnostics.unsupported(function.span, what);
            }
        }
    }
}
