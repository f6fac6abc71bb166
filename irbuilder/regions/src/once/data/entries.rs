//! From a plan of `mapping` to the entries that the runtime takes.

use abi::map::MapFlags;
use hir::{Block, MapEntry};

use crate::common::context::Context;
use crate::common::mappers;

/// The setup and the entries of a plan, which keep their positions.
pub fn realize(cx: &mut Context, plan: mapping::Plan) -> (Block, Vec<MapEntry>) {
    let mut setup = plan.setup;
    let mut entries: Vec<MapEntry> =
        plan.entries.into_iter().map(|entry| map_entry(cx, &mut setup, entry)).collect();
    entries.extend(plan.repeats.into_iter().map(|repeat| mappers::closure(cx, &mut setup, repeat)));
    (setup, entries)
}

fn map_entry(cx: &mut Context, setup: &mut Block, entry: mapping::Entry) -> MapEntry {
    let mapping::Entry { base, begin, size, mut flags, expansion, origin, .. } =
        entry.encoded(cx.module, setup);
    // A size that is always 0 marks a lookup.
    if flags.contains(MapFlags::PRESENT)
        && (size.as_int().is_none() || flags.contains(MapFlags::NON_CONTIG))
    {
        flags |= MapFlags::MAY_BE_EMPTY;
    }
    let mapper = expansion.map(|expansion| mappers::function(cx, expansion));
    let (text, span) = (origin.text, origin.span);
    MapEntry { base, begin, size, flags, mapper, returned: None, text, span }
}
