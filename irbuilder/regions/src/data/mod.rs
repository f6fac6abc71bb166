//! The data environment: turns the plans of `mapping` into calls of the offloading runtime, the
//! parameters of kernels, mapper functions and offload entries.

mod device_addresses;
mod directive;
mod explain;
mod mappers;
mod operands;
mod queues;
mod region;
mod symbols;
mod tables;
mod words;

use abi::map::MapFlags;
use hir::{Access, Block, DescriptorWord, MapEntry, Place, PlaceKind, Type};

pub use device_addresses::keep_host_objects;
pub use directive::lower;
pub use explain::explain;
pub use operands::capture_operands;
pub use queues::device_argument;
pub use region::{RegionPlan, plan_region};
pub use symbols::{
    declare_device_symbols, declare_host_symbols, file_suffix, spread_through_initializers,
};

pub use tables::lower_type_tables;

use crate::Context;

/// The address of the data in a descriptor.
fn data_word(descriptor: Place) -> Place {
    let kind = PlaceKind::Described(Box::new(descriptor), DescriptorWord::Data);
    Place { kind, ty: Type::byte_pointer(), access: Access::empty() }
}

/// The setup and the entries of a plan, which keep their positions.
fn realize(cx: &mut Context, plan: mapping::Plan) -> (Block, Vec<MapEntry>) {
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
