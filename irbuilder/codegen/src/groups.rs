//! What `regions` knows of a kernel's accesses, as LLVM's metadata.
//!
//! Each group that is written is an alias scope. A load of what the kernel never changes is invariant,
//! which lets it move past any store, and an NVIDIA GPU read it through `ld.global.nc`.

use hir::Constancy;
use inkwell::values::{InstructionValue, MetadataValue};

use crate::generator::Generator;
use crate::ir::Metadata;

impl<'ctx> Generator<'_, 'ctx> {
    pub fn tag_group(&self, access: InstructionValue<'ctx>, group: Option<usize>) {
        let Some(number) = group.filter(|_| self.options.optimize) else { return };
        let group = &self.hir.access_groups[number];
        let is_unchanged = match group.constancy {
            Constancy::Unchanged => true,
            Constancy::UnchangedByType => self.options.strict_aliasing,
            Constancy::Unknown => false,
        };
        if is_unchanged {
            self.ir.annotate(access, "invariant.load", self.ir.node(&[]));
        }
        if group.is_written {
            self.ir.annotate(access, "alias.scope", self.scopes(&[number]));
        }
        if !group.apart.is_empty() {
            self.ir.annotate(access, "noalias", self.scopes(&group.apart));
        }
    }

    fn scopes(&self, groups: &[usize]) -> MetadataValue<'ctx> {
        let domain = self.ir.named_node("Ferry groups", &[]);
        let scope = |number| {
            Metadata::from(self.ir.named_node(&format!("group {number}"), &[domain.into()]))
        };
        self.ir.node(&Vec::from_iter(groups.iter().map(scope)))
    }
}
