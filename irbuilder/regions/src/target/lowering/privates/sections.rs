//! Private copies of sections that reach through any mixture of pointers and arrays.
//!
//! The variable, and each pointer on the way, gets one block of storage for all that it points at.
//! For `p[1:2][0:n]` that is a table of two pointers, and `2 * n` elements. Each pointer is set back
//! by its section's lower bound, so that the user's indices stay valid.

use hir::*;

use super::storage::{Allocators, storage};
use crate::common::owned;
use crate::common::pinned::{Objects, deferred, is_pinned};
use crate::target::lowering::{Lowering, Partial};

/// One dimension of a section. Its expressions are cheap to repeat.
#[derive(Clone)]
struct Dimension {
    lower: Expr,
    length: Expr,
    /// Where a copy of the array or pointer that it indexes gets its elements.
    storage: Option<Expr>,
    /// A walk begins at its last index.
    is_backward: bool,
}

/// The copy of a section, in terms that no later declaration changes.
pub struct Copied {
    copy: Place,
    original: Place,
    dimensions: Vec<Dimension>,
}

/// What to do with an element of the copy and its original, and the number of its row.
type Visit<'a> = dyn FnMut(&mut Module, &Dimension, Place, Expr) -> Option<Stmt> + 'a;

impl Copied {
    /// Calls `on_row` before each dimension is indexed, and `on_element` at the end of the way.
    fn walk(
        module: &mut Module,
        dimensions: &[Dimension],
        [copy, original]: [Place; 2],
        row: Expr,
        on_row: &mut Visit,
        on_element: &mut dyn FnMut(&mut Module, Place, Place) -> Block,
    ) -> Block {
        let Some((dimension, inner)) = dimensions.split_first() else {
            return on_element(module, copy, original);
        };
        let mut block = Block::from_iter(on_row(module, dimension, copy.clone(), row.clone()));
        let step = module.declare(&mut block, Type::I64);
        let position = match dimension.is_backward {
            true => dimension.length.clone() - 1 - module.load(step),
            false => module.load(step),
        };
        let places =
            [copy, original].map(|it| it.index(dimension.lower.clone() + position.clone()));
        let row = row * dimension.length.clone() + position;
        let body = Copied::walk(module, inner, places, row, on_row, on_element);
        if block.len() == 1 && body.is_empty() {
            return body;
        }
        block.push(Stmt::count(step, Expr::i64(0), dimension.length.clone(), body));
        block
    }

    fn each_element(
        &self,
        module: &mut Module,
        mut visit: impl FnMut(&mut Module, Place, Place) -> Block,
    ) -> Block {
        let places = [self.copy.clone(), self.original.clone()];
        Copied::walk(
            module,
            &self.dimensions,
            places,
            Expr::i64(0),
            &mut |_, _, _, _| None,
            &mut visit,
        )
    }

    /// Gives the elements their first values, which last until the end of the block.
    pub fn make(&self, module: &mut Module, keeps_value: bool) -> Block {
        let mut block = self.each_element(module, |module, copy, original| {
            let objects = Objects::at(module, &copy);
            match keeps_value {
                true => vec![objects.copy(module, original.address())],
                false if is_pinned(module, &copy.ty) => objects.construct(module),
                false if owned::lifecycle(module, &copy).destroy.is_some() => Block::new(),
                false => owned::separate(module, &copy, false),
            }
        });
        block.extend(self.destroy_later(module));
        block
    }

    fn destroy_later(&self, module: &mut Module) -> Option<Stmt> {
        let turned = |it: &Dimension| Dimension { is_backward: true, ..it.clone() };
        let (copy, original) = (self.copy.clone(), self.original.clone());
        let backward =
            Copied { copy, original, dimensions: self.dimensions.iter().map(turned).collect() };
        deferred(
            backward
                .each_element(module, |module, copy, _| Objects::at(module, &copy).destroy(module)),
        )
    }
}

/// The address from which index `lower` is the first element of this row's storage.
fn row_address(module: &Module, dimension: &Dimension, indexed: &Type, row: Expr) -> Option<Expr> {
    let elements = row * dimension.length.clone() - dimension.lower.clone();
    Some(dimension.storage.clone()?.offset_bytes(elements * module.size(indexed.element()?)))
}

/// `None` if the item is no section of a variable. Only a copy that `follows` its original
/// needs that to exist.
pub fn copy_section(
    cx: &mut Lowering,
    item: &Item,
    follows: bool,
    allocators: &Allocators,
    [before, copies]: [&mut Block; 2],
) -> Option<Copied> {
    let variable = item.place.as_variable()?;
    let (mut dimensions, mut rows, mut indexed) = (Vec::new(), Expr::i64(1), &item.place.ty);
    for section in item.sections.iter().filter(|section| section.stride.is_none()) {
        let [lower, length] =
            [&section.lower, &section.length].map(|it| cx.module.keep(before, it.clone()));
        let element = indexed.element()?;
        rows = rows * length.clone();
        let storage = (dimensions.is_empty() || indexed.is_pointer()).then(|| {
            let bytes = rows.clone() * cx.module.size(element);
            storage(cx, before, variable, bytes, allocators).unwrap_or_else(|| {
                let length = rows.as_int().unwrap_or_default().max(1) as u64;
                let array = cx.module.declare(before, element.clone().array(length));
                cx.module.address(array)
            })
        });
        dimensions.push(Dimension { lower, length, storage, is_backward: false });
        indexed = element;
    }
    let module = &mut *cx.module;
    let (place, ty) = (item.place.clone(), &item.place.ty);
    let first = dimensions.first().filter(|_| dimensions.len() == item.sections.len())?;
    let start = row_address(module, first, ty, Expr::i64(0))?;
    let [copy, original] = if ty.is_pointer() {
        let own = module.define(before, start.convert(ty.clone()));
        copies.extend([Stmt::declare(variable), place.clone().assign(module.load(own))]);
        [own, if follows { module.define(before, place.load()) } else { own }]
            .map(|it| module.place(it))
    } else {
        let original = if follows { place.address() } else { start.clone() };
        let addresses = [start, original].map(|it| module.keep(before, it));
        copies.push(Stmt::bind(variable, addresses[0].clone()));
        addresses.map(|it| it.deref_as(ty.clone()))
    };
    let point = &mut |module: &mut Module, dimension: &Dimension, pointer: Place, row: Expr| {
        let address =
            row_address(module, dimension, &pointer.ty, row).filter(|_| pointer.ty.is_pointer())?;
        Some(pointer.clone().assign(address.convert(pointer.ty)))
    };
    let places = [copy.clone(), original.clone()];
    if dimensions[1..].iter().any(|dimension| dimension.storage.is_some()) {
        before.extend(Copied::walk(
            module,
            &dimensions,
            places,
            Expr::i64(0),
            point,
            &mut |_, _, _| Vec::new(),
        ));
    }
    Some(Copied { copy, original, dimensions })
}

/// A reduction whose elements are not contiguous. Each copy adds itself to the original under a
/// lock, as its scope ends.
pub fn reduce_scattered(
    cx: &mut Lowering,
    reduction: &Reduction,
    allocators: &Allocators,
    [before, copies]: [&mut Block; 2],
) -> Option<()> {
    let Reduction { item, operator, kind, .. } = reduction;
    let ty = item.sections.iter().try_fold(&item.place.ty, |ty, _| ty.element())?;
    let element = ty.innermost().clone();
    let recipe = cx.recipes.get(cx.module, operator, &element)?;
    let copied = copy_section(cx, item, true, allocators, [before, copies])?;
    let count = cx.module.size(ty) / cx.module.size(&element);
    let partial = |copy: Place, original: Place| {
        let (copy, original, count) = (copy.address(), original.address(), count.clone());
        Partial {
            original,
            copy,
            element: element.clone(),
            count,
            spacing: None,
            recipe,
            kind: *kind,
            workspace: None,
            span: item.span,
        }
    };
    copies.extend(copied.each_element(cx.module, |module, copy, original| {
        vec![partial(copy, original).reset(module)]
    }));
    copies.extend(copied.destroy_later(cx.module));
    let merges = copied.each_element(cx.module, |module, copy, original| {
        vec![partial(copy, original).merge(module)]
    });
    copies.push(
        StmtKind::Defer(vec![cx.runtime.critical(cx, ".reduction", merges, item.span)]).into(),
    );
    Some(())
}
