//! Reduced items that may have gaps between their elements, which a reduction must not touch.
//!
//! The copy of a descriptor's data is packed, and gets strides of its own. An array's strides are
//! part of its type, so its copy has the same gaps, and threads combine those like any element.

use hir::*;

use super::owned::word;

/// One dimension. Its expressions are cheap to repeat once kept, and its strides are in bytes.
#[derive(Clone)]
struct Axis {
    count: Expr,
    in_original: Expr,
    in_copy: Expr,
}

#[derive(Clone)]
pub struct Spacing {
    /// Innermost first.
    axes: Vec<Axis>,
    element_bytes: Expr,
    pub is_packed: bool,
}

impl Spacing {
    /// `None` if the item is sure to have no gaps.
    pub fn of(module: &Module, item: &Item) -> Option<Spacing> {
        match &item.place.ty {
            Type::Descriptor(it) if it.rank == 0 || it.owns_data && item.sections.is_empty() => {
                None
            }
            Type::Descriptor(descriptor) => Some(Spacing::described(module, item, descriptor)),
            _ => Spacing::indexed(module, item),
        }
    }

    fn described(module: &Module, item: &Item, descriptor: &Descriptor) -> Spacing {
        let element_bytes = module.size(&descriptor.element);
        let mut packed = element_bytes.clone();
        let axis = |dimension: u8| {
            let section = item.sections.get(usize::from(descriptor.rank - 1 - dimension));
            let [extent, in_original] = [DescriptorWord::Extent, DescriptorWord::ByteStride]
                .map(|which| word(&item.place, which(dimension)).load());
            let count = section.map_or(extent, |section| section.length.clone());
            let outer = packed.clone() * count.clone();
            Axis { count, in_original, in_copy: std::mem::replace(&mut packed, outer) }
        };
        Spacing { axes: (0..descriptor.rank).map(axis).collect(), element_bytes, is_packed: true }
    }

    fn indexed(module: &Module, item: &Item) -> Option<Spacing> {
        let (mut ty, mut axes) = (&item.place.ty, Vec::new());
        let axis =
            |count, stride: Expr| Axis { count, in_original: stride.clone(), in_copy: stride };
        for section in &item.sections {
            ty = ty.element()?;
            axes.insert(0, axis(section.length.clone(), module.size(ty)));
        }
        let element_bytes = module.size(ty.innermost());
        let count = module.size(ty) / element_bytes.clone().max(Expr::i64(1));
        axes.insert(0, axis(count, element_bytes.clone()));
        let has_rows = axes[1..].iter().skip(1).any(|axis| axis.count.as_int() != Some(1));
        let spacing = Spacing { axes, element_bytes, is_packed: false };
        (has_rows && spacing.has_gaps().as_int() != Some(0)).then_some(spacing)
    }

    /// Evaluates it now, before a copy hides the item's variable.
    pub fn kept(mut self, module: &mut Module, block: &mut Block) -> Spacing {
        for Axis { count, in_original, in_copy } in &mut self.axes {
            for part in [count, in_original, in_copy] {
                *part = module.keep(block, part.clone());
            }
        }
        self
    }

    /// A `Bool`: whether the original's elements lie otherwise than side by side and in order.
    pub fn has_gaps(&self) -> Expr {
        let (mut found, mut packed) = (Expr::bool(false), self.element_bytes.clone());
        for Axis { count, in_original, .. } in self.axes.iter().cloned() {
            found = found
                .or(Expr::i64(1).less_than(count.clone()).and(!in_original.equals(packed.clone())));
            packed = packed * count;
        }
        found
    }

    /// How many of the item's own elements there are.
    pub fn count(&self) -> Expr {
        self.axes.iter().fold(Expr::i64(1), |all, axis| all * axis.count.clone())
    }

    /// How many elements the copy has room for.
    pub fn room(&self) -> Expr {
        let reach = |axis: &Axis| (axis.count.clone() - 1) * axis.in_copy.clone();
        let last = self.axes.iter().map(reach).fold(Expr::i64(0), |sum, reach| sum + reach);
        let room = last / self.element_bytes.clone().max(Expr::i64(1)) + 1;
        Expr::i64(0).less_than(self.count()).select(room, Expr::i64(0))
    }

    /// The offsets in the original and in the copy of the element at a position in storage order.
    pub fn offsets(&self, mut position: Expr) -> [Expr; 2] {
        let mut offsets = [Expr::i64(0), Expr::i64(0)];
        for (outer, axis) in (0..self.axes.len()).rev().zip(&self.axes) {
            let count = axis.count.clone().max(Expr::i64(1));
            let index =
                if outer == 0 { position.clone() } else { position.clone() % count.clone() };
            let [in_original, in_copy] = offsets;
            offsets = [
                in_original + index.clone() * axis.in_original.clone(),
                in_copy + index * axis.in_copy.clone(),
            ];
            position = position / count;
        }
        offsets
    }

    /// Runs `visit` on the offsets of each element in the original and in the copy.
    pub fn each(
        &self,
        module: &mut Module,
        visit: impl FnOnce(&mut Module, [Expr; 2]) -> Stmt,
    ) -> Stmt {
        let mut block = Block::new();
        let counters =
            Vec::from_iter(self.axes.iter().map(|_| module.declare(&mut block, Type::I64)));
        let offset = |stride: fn(&Axis) -> &Expr| {
            let steps = self.axes.iter().zip(&counters);
            steps
                .fold(Expr::i64(0), |sum, (axis, &it)| sum + module.load(it) * stride(axis).clone())
        };
        let offsets = [offset(|axis| &axis.in_original), offset(|axis| &axis.in_copy)];
        let around = |body, (axis, &it): (&Axis, _)| {
            Stmt::count(it, Expr::i64(0), axis.count.clone(), vec![body])
        };
        block.push(self.axes.iter().zip(&counters).fold(visit(module, offsets), around));
        Stmt::block(block)
    }

    /// Makes a descriptor that has the original's bounds stand for the packed copy. `lowers` say
    /// where the section starts, outermost first.
    pub fn describe(&self, descriptor: &Place, copy: Expr, lowers: &[Expr]) -> Block {
        let lead = |sum, (axis, lower): (&Axis, &Expr)| sum - lower.clone() * axis.in_copy.clone();
        let base = copy.offset_bytes(self.axes.iter().rev().zip(lowers).fold(Expr::i64(0), lead));
        let stride = |(dimension, axis): (u8, &Axis)| {
            word(descriptor, DescriptorWord::ByteStride(dimension)).assign(axis.in_copy.clone())
        };
        (0..)
            .zip(&self.axes)
            .map(stride)
            .chain([word(descriptor, DescriptorWord::Data).assign(base)])
            .collect()
    }
}
