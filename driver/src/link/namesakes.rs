//! Warns of a Fortran procedure that an intrinsic one hides, since a caller does not say `external`.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use fortran::INTRINSIC_MARK;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

use super::warning::warn;
use crate::options::Options;

pub fn check(options: &Options, program: &Path) -> Result<()> {
    let warn_of = |name: String| {
        let text = format!(
            "the program defines `{name}`, but a reference to that name means gfortran's intrinsic \
             procedure: to call the program's own, declare it `external` in each caller"
        );
        warn(options, "hidden-procedure", &text)
    };
    let outcomes = Vec::from_iter(hidden(program).into_iter().flatten().map(warn_of));
    outcomes.into_iter().collect()
}

/// `None` if the program has no symbols to tell by.
fn hidden(program: &Path) -> Option<Vec<String>> {
    let file = ReadCache::new(File::open(program).ok()?);
    let program = ElfFile64::<Endianness, _>::parse(&file).ok()?;
    let names = program.section_by_name(".strtab")?.data().ok()?.split(|&byte| byte == 0);
    let used = Vec::from_iter(names.filter_map(|it| it.strip_prefix(INTRINSIC_MARK.as_bytes())));
    if used.is_empty() {
        return None;
    }
    // The runtime's own procedures of these names are weak.
    let procedures = program
        .symbols()
        .filter(|it| it.kind() == SymbolKind::Text && it.is_definition() && !it.is_weak());
    let names = procedures.filter_map(|it| it.name().ok()?.strip_suffix('_'));
    Some(names.filter(|it| used.contains(&it.as_bytes())).map(str::to_owned).collect())
}
