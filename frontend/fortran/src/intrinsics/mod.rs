//! The intrinsic procedures and modules.

use source::Span;

use crate::Result;
use crate::lower::{Actual, Lowering, Value};

pub fn is_intrinsic(_: &str) -> bool {
    false
}

pub fn module_source(_: &str) -> Option<&'static str> {
    None
}

impl Lowering {
    pub fn intrinsic_function(&mut self, name: &str, _: Vec<Actual>, span: Span) -> Result<Value> {
        Err(self.unsupported(span, format!("`{name}`")))
    }

    pub fn intrinsic_subroutine(&mut self, name: &str, _: Vec<Actual>, span: Span) -> Result<()> {
        Err(self.unsupported(span, format!("`{name}`")))
    }
}
