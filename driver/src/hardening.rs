//! Options that are no more than an attribute on the host's module, or on each of its functions.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{FlagBehavior, Module};

/// The bits of `__CET__`.
pub const BRANCHES: u8 = 1;
pub const RETURNS: u8 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct Hardening {
    /// LLVM's name for the level of `-fstack-protector`.
    pub protector: Option<&'static str>,
    pub probes_stack: bool,
    pub keeps_frame_pointer: bool,
    pub null_is_valid: bool,
    /// `-fcf-protection`: [`BRANCHES`] and [`RETURNS`].
    pub control_flow: u8,
    /// `-fexceptions`: a call may end in an exception of C++.
    pub unwinds: bool,
}

impl Hardening {
    pub fn apply(self, module: &Module<'_>) {
        let context = module.get_context();
        let flag = |name| context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
        let attributes = [
            self.protector.map(flag),
            self.null_is_valid.then(|| flag("null_pointer_is_valid")),
            self.probes_stack.then(|| context.create_string_attribute("probe-stack", "inline-asm")),
            self.keeps_frame_pointer
                .then(|| context.create_string_attribute("frame-pointer", "all")),
        ];
        for attribute in attributes.into_iter().flatten() {
            for function in module.get_functions().filter(|it| it.count_basic_blocks() > 0) {
                function.add_attribute(AttributeLoc::Function, attribute);
            }
        }
        for (bit, name) in [(BRANCHES, "cf-protection-branch"), (RETURNS, "cf-protection-return")] {
            if self.control_flow & bit != 0 {
                let one = context.i32_type().const_int(1, false);
                module.add_basic_value_flag(name, FlagBehavior::Override, one);
            }
        }
    }

    /// For Ferry's own code, before Clang's joins it: that knows which of its functions cannot throw.
    pub fn allow_unwinding(self, module: &Module<'_>) {
        let kind = Attribute::get_named_enum_kind_id("nounwind");
        for function in
            module.get_functions().filter(|it| self.unwinds && it.get_intrinsic_id() == 0)
        {
            function.remove_enum_attribute(AttributeLoc::Function, kind);
        }
    }
}
