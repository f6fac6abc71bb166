//! Matches actual arguments to dummies, and picks the specific procedure of a generic name, an
//! operator or a binding.

use source::Span;

use super::call::Callee;
use super::tables::Slot;
use super::{Actual, Lowering, ScopeId, SymbolId, Type, Value};
use crate::Result;
use crate::ast::{Attributes, Ident};

/// The argument for each dummy; or what is wrong, and where if that is one argument.
type Matching = std::result::Result<Vec<(SymbolId, Option<Actual>)>, (String, Option<Span>)>;

impl Lowering {
    pub(super) fn associate(
        &self,
        interface: ScopeId,
        callee: &Callee,
        actuals: &[Actual],
    ) -> Matching {
        let mut slots: Vec<_> =
            self.dummies(interface).into_iter().map(|dummy| (dummy, None)).collect();
        for actual in callee.passed.iter().chain(actuals) {
            let is_wanted = |(dummy, given): &&mut (SymbolId, Option<Actual>)| {
                given.is_none()
                    && actual
                        .keyword
                        .as_ref()
                        .is_none_or(|keyword| *keyword == self.symbols[*dummy].name.name)
            };
            let fault = || {
                actual
                    .keyword
                    .as_ref()
                    .map_or("there is no dummy argument left for this".into(), |name| {
                        format!("there is no dummy argument `{name}` left")
                    })
            };
            slots.iter_mut().find(is_wanted).ok_or_else(|| (fault(), Some(actual.span)))?.1 =
                Some(actual.clone());
        }
        match slots.iter().find(|(dummy, given)| {
            given.is_none() && !self.symbols[*dummy].has(Attributes::OPTIONAL)
        }) {
            Some((dummy, _)) => {
                Err((format!("the argument `{}` is missing", self.symbols[*dummy].name.name), None))
            }
            None => Ok(slots),
        }
    }

    /// Whether a dummy takes a value of this type and kind.
    pub(super) fn takes_type(&mut self, dummy: SymbolId, value: &Value) -> Result<bool> {
        let layout = self.layout(dummy)?;
        Ok(match (layout.ty, value.ty) {
            (_, Type::Null) => layout
                .attributes
                .intersects(Attributes::POINTER | Attributes::ALLOCATABLE | Attributes::OPTIONAL),
            (Type::Procedure(_), Type::Procedure(_)) | (Type::Unlimited, _) => true,
            (wanted, given) if layout.is_polymorphic => self.is_extension(given, wanted),
            (wanted, given) => self.is_same_type(given, wanted),
        })
    }

    /// The type of a function's result, where its interface gives that.
    fn result_type(&mut self, procedure: SymbolId) -> Result<Option<Option<Type>>> {
        let result = self.interface_of(procedure)?.map(|interface| self.result_of(interface));
        result.map(|result| result.map(|result| self.type_of(result)).transpose()).transpose()
    }

    fn accepts(&mut self, callee: &Callee, actuals: &[Actual], as_elemental: bool) -> Result<bool> {
        let Some(interface) = self.interface_of(callee.symbol)? else { return Ok(false) };
        let Ok(slots) = self.associate(interface, callee, actuals) else { return Ok(false) };
        for (dummy, Actual { value, .. }) in
            slots.into_iter().filter_map(|(dummy, actual)| Some((dummy, actual?)))
        {
            let has_rank =
                as_elemental || value.ty == Type::Null || self.layout(dummy)?.rank == value.rank();
            // Two procedures may differ only in that one takes an allocatable, and one a pointer.
            let wanted = self.symbols[dummy].facts.attributes & super::storage::HOLDER;
            let fits =
                value.has(wanted) || wanted == Attributes::POINTER && value.has(Attributes::TARGET);
            let is_other_holder = !wanted.is_empty() && value.holder().is_some() && !fits;
            if !has_rank || is_other_holder || !self.takes_type(dummy, &value)? {
                return Ok(false);
            }
            if let Type::Procedure(given) = value.ty
                && let Some((given, wanted)) =
                    self.result_type(given)?.zip(self.result_type(dummy)?)
                && given != wanted
            {
                return Ok(false);
            }
        }
        Ok(!as_elemental || self.has_prefix(interface, Attributes::ELEMENTAL))
    }

    /// The first that takes the arguments as they are, or else element by element.
    pub(super) fn choose(
        &mut self,
        callees: Vec<Callee>,
        actuals: &[Actual],
    ) -> Result<Option<Callee>> {
        for as_elemental in [false, true] {
            for callee in &callees {
                if self.accepts(callee, actuals, as_elemental)? {
                    return Ok(Some(callee.clone()));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn no_specific(&mut self, name: &Ident, actuals: &[Actual]) -> crate::Reported {
        let describe = |Actual { value, .. }: &Actual| match value.rank() {
            0 => self.type_name(value.ty),
            rank => format!("{} of rank {rank}", self.type_name(value.ty)),
        };
        let types = Vec::from_iter(actuals.iter().map(describe)).join(", ");
        self.error(name.span, format!("no procedure of `{}` takes ({types})", name.name))
    }

    /// The procedures that a binding of the object may stand for, each with the object as an argument
    /// if `passes` is set and it takes one.
    pub(super) fn bound_callees(
        &mut self,
        object: &Value,
        name: &str,
        span: Span,
        passes: bool,
    ) -> Vec<Callee> {
        let Type::Derived(id) = object.ty else { return Vec::new() };
        let specifics =
            self.derived[id].generics.get(name).cloned().unwrap_or_else(|| vec![name.into()]);
        let callee = |specific: &crate::ast::Name| {
            let (position, _, binding) = self.derived[id].bindings.get_full(specific)?;
            let binding = binding.clone();
            let table = object
                .dynamic()
                .filter(|_| !binding.attributes.contains(Attributes::NON_OVERRIDABLE))
                .map(|dynamic| &dynamic.table);
            let keyword = binding.pass.as_ref().map(|dummy| dummy.name.clone());
            let passed = (passes && !binding.attributes.contains(Attributes::NOPASS))
                .then(|| Actual { keyword, value: object.clone(), span });
            Some(Callee {
                symbol: binding.procedure,
                address: table.map(|table| self.slot(table, Slot::Binding(position))),
                passed,
                chosen: None,
            })
        };
        specifics.iter().filter_map(callee).collect()
    }

    /// The procedure that defines an operator, or assignment, for these operands.
    pub fn defined(&mut self, generic: &str, actuals: &[Actual]) -> Result<Option<Callee>> {
        let mut callees: Vec<_> = self.specifics(generic).into_iter().map(Callee::direct).collect();
        for actual in actuals {
            callees.extend(self.bound_callees(&actual.value, generic, actual.span, false));
        }
        self.choose(callees, actuals)
    }
}
