//! The names by which the host finds a file's private symbols on a device.

use std::hash::{Hash, Hasher};

use hir::{Linkage, Symbol};
use rustc_hash::FxHasher;

use super::context::Context;

/// Makes the name of a file's private symbol unique in a program. The text, which includes the
/// command line's macros, tells apart files that have one name. It reads all of that text.
pub fn file_suffix(cx: &Context) -> String {
    let mut hasher = FxHasher::default();
    cx.module.name.hash(&mut hasher);
    for file in cx.sources.files().iter().filter(|file| !file.is_system) {
        file.text.hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}

pub fn device_name(symbol: &Symbol, index: u32, suffix: &str) -> String {
    match symbol.linkage {
        Linkage::Internal => format!("{}_{index}_{suffix}", identifier(&symbol.name)),
        _ => symbol.name.clone(),
    }
}

/// What every device's assembler accepts.
pub fn identifier(name: &str) -> String {
    format!("_{}", name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}
