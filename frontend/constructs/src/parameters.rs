//! A C parameter that is declared as an array is a pointer. One who lists it in a data clause
//! means the array.

use directives::Language;
use hir::{ClauseKind, Construct, Expr, Item, Section};

use crate::{Builder, base_variable};

impl Builder<'_> {
    fn declared_length(&self, item: &Item) -> Option<Expr> {
        let variable = item.place.as_variable().filter(|_| item.sections.is_empty())?;
        self.frontend.state().array_parameters.get(&variable).cloned()
    }

    /// OpenACC is silent on such an item, so it becomes the whole array. The length may be only an
    /// upper bound, so a part that is present will do. `regions`, which sees the whole function,
    /// takes this back where that moves the elements by other clauses.
    pub(crate) fn widen_array_parameters(&self, construct: &mut Construct) {
        for clause in &mut construct.clauses {
            let ClauseKind::Map(map) = &mut clause.kind else { continue };
            if let Some(length) = self.declared_length(&map.item) {
                let length = map.item.place.clone().load().is_zero().select(Expr::i64(0), length);
                map.item.sections.push(Section { lower: Expr::i64(0), length, stride: None });
                map.modifiers.partial = true;
            }
        }
    }

    /// OpenMP says that the item is the pointer.
    pub(crate) fn warn_of_array_parameters(&mut self, construct: &Construct) {
        let items = construct.kinds().filter_map(|kind| match kind {
            ClauseKind::Map(map) => Some(&map.item),
            _ => None,
        });
        let items: Vec<&Item> = items.collect();
        for item in &items {
            let variable = base_variable(&item.place);
            let is_alone =
                items.iter().filter(|it| base_variable(&it.place) == variable).count() == 1;
            if is_alone && self.declared_length(item).is_some() {
                let Item { text, span, .. } = item;
                self.diagnostics()
                    .warning(*span, format!("`{text}` is a pointer, as any array parameter is, so none of its elements move"))
                    .name("bare-pointer")
                    .help(format!("write `{text}[:]`"));
            }
        }
    }
}
