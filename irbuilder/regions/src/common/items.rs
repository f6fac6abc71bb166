//! How much memory a copy of a list item takes, on which the launch and the kernel must agree.

use hir::*;

use super::owned;
use super::spacing::Spacing;

/// Larger copies are on the heap. A GPU's thread has a far smaller stack than a core's.
pub const LARGEST_ON_GPU_STACK: u64 = 16 << 10;
pub const LARGEST_ON_STACK: u64 = 256 << 10;

/// The first element of an item, and how many a copy of it has, unless pointers scatter them.
pub fn extent(module: &Module, item: &Item) -> Option<(Place, Expr)> {
    if matches!(item.place.ty, Type::Descriptor(_)) {
        return Some(owned::described_extent(&item.place, &item.sections));
    }
    let (mut first, mut count) = (item.place.clone(), Expr::i64(1));
    for (depth, section) in item.sections.iter().enumerate() {
        if section.stride.is_some() || (depth > 0 && first.ty.is_pointer()) {
            return None;
        }
        first = first.index(section.lower.clone());
        count = count * section.length.clone();
    }
    let element = first.ty.innermost().clone();
    if first.ty != element {
        count = count * (module.size(&first.ty) / module.size(&element).max(Expr::i64(1)));
        first = first.address().deref_as(element);
    }
    Some((first, Spacing::of(module, item).map_or(count, |spacing| spacing.room())))
}
