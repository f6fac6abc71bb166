//! Options that are no more than an attribute on each of the host's functions.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Module;

#[derive(Clone, Copy, Debug, Default)]
pub struct Hardening {
    /// LLVM's name for the level of `-fstack-protector`.
    pub protector: Option<&'static str>,
    pub probes_stack: bool,
    pub keeps_frame_pointer: bool,
    pub null_is_valid: bool,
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
    }
}
