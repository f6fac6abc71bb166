//! Findings about where an access goes, and about memory that is no longer there.

use std::ops::Range;
use std::path::Path;

use abi::check::Event;
use device::{Error, Finding};

use super::draft::Draft;
use crate::access::{Access, Who};
use crate::registry::{Kind, Mapping, Region, Registry};

/// Below these is a null pointer, and above them garbage.
pub const PLAUSIBLE_ADDRESSES: Range<u64> = 1 << 16..1 << 56;

#[cold]
pub fn host_pointer(access: &Access, who: Who, registry: &Registry) -> Finding {
    let mapping = registry.live_mappings().find(|mapping| mapping.host.contains(&access.address));
    let draft = Draft::new(access, mapping);
    let (subject, variable, verb) = (draft.subject(), draft.variable(), draft.verb());
    let remark = format!("{who} {verb} {} bytes at {:#x}", access.bytes, access.address);
    if access.address < PLAUSIBLE_ADDRESSES.start {
        let help = "give the pointer a value before the data is mapped".into();
        return draft.finish(
            format!("the device {verb} {subject} through a null pointer"),
            remark,
            help,
        );
    }
    if access.address >= PLAUSIBLE_ADDRESSES.end {
        let help =
            format!("copy in what holds the pointer, with {}", draft.clause("to", "copyin", "…"));
        return draft.finish(
            format!("the device {verb} {subject} through an unset pointer"),
            remark,
            help,
        );
    }
    let extension = draft.place.as_ref().and_then(|place| Path::new(&place.file).extension());
    let is_fortran = extension.is_some_and(|it| matches!(it.as_encoded_bytes(), [b'f' | b'F', ..]));
    let section = if is_fortran { variable.into() } else { format!("{variable}[0:n]") };
    let clause = draft.clause("tofrom", "copy", &section);
    let help = match mapping {
        Some(_) => format!(
            "the data is on the device, but this pointer is not attached to it: add {clause}"
        ),
        None => format!("map what it points at, with {clause}"),
    };
    draft.finish(format!("the device {verb} {subject} through a host pointer"), remark, help)
}

/// An access in or near a block, but not in any usable part of it.
#[cold]
pub fn stray(access: &Access, who: Who, region: &Region) -> Finding {
    let near = region.mapping_near(access.address);
    let draft = Draft::new(access, near.map(|(mapping, _)| &**mapping));
    let extent = draft.mapping.map_or(region.addresses.clone(), Mapping::on_device);
    let (first, bytes) = (access.address.wrapping_sub(extent.start) as i64, access.bytes as i64);
    let (subject, verb, length) =
        (draft.subject(), draft.verb(), (extent.end - extent.start) as i64);
    let remark = match first % bytes == 0 && length % bytes == 0 {
        true => format!(
            "{who} {verb} element {}, counting from 0, of {}",
            first / bytes,
            length / bytes
        ),
        false => format!("{who} {verb} {bytes} bytes from byte {first} of {length}"),
    };
    let (how, help) = match (near, region.kind) {
        (Some((_, true)), _) => (
            "outside its mapped section",
            format!("widen `{}`, or keep the index inside it", draft.item()),
        ),
        (Some((_, false)), _) => {
            let clause = draft.clause("tofrom", "copy", draft.item());
            (
                "after it was unmapped",
                format!("keep it mapped until here, with {clause} on an enclosing data region"),
            )
        }
        (None, Kind::Freed) => ("after it was freed", "free it after its last use".into()),
        (None, _) => {
            ("outside its allocation", "allocate more, or keep the index inside it".into())
        }
    };
    draft.finish(format!("the device {verb} {subject} {how}"), remark, help)
}

/// The host's memory is freed, or its variable's scope ends.
#[cold]
pub fn outlived(access: &Access, mapping: &Mapping) -> Finding {
    let mut draft = Draft::new(access, Some(mapping));
    let (subject, item) = (draft.subject(), draft.item());
    let exit = draft.model(
        format!("target exit data map(delete: {item})"),
        format!("exit data delete({item})"),
    );
    let help =
        format!("put `{exit}` first, or whatever gets this memory next will seem to be present");
    if access.event.contains(Event::FREE) {
        let message = format!("the host frees {subject}, which is still mapped");
        return draft.finish(message, "the mapping outlives it".into(), help);
    }
    draft.place = draft.mapping.take().and_then(|it| it.label.as_deref().cloned());
    let message = format!("the scope of {subject} ends while it is still mapped");
    draft.finish(message, "this mapping outlives it".into(), help)
}

#[cold]
pub fn past_host_memory(mapping: &Mapping) -> Finding {
    let place = mapping.label.as_deref().cloned();
    let item = place.as_ref().map_or("a section".into(), |label| format!("`{}`", label.name));
    Finding {
        message: format!("{item} reaches past the end of the host's memory"),
        place,
        remark: format!("copies {} bytes", mapping.bytes()),
        notes: Vec::new(),
        help: "give the section the length that was allocated, in elements".into(),
    }
}

#[cold]
pub fn stray_copy(copied: Range<u64>, block: &Region) -> Error {
    let Range { start, end } = block.addresses;
    let (bytes, first) = (copied.end - copied.start, copied.start.wrapping_sub(start) as i64);
    Error::Failed(match block.kind {
        Kind::Freed => format!("a copy of {bytes} bytes uses device memory that was freed"),
        _ => format!(
            "a copy of {bytes} bytes from byte {first} does not fit the device's allocation of {}",
            end - start
        ),
    })
}

#[cold]
pub fn host_function(access: &Access, who: Who) -> Finding {
    let draft = Draft::new(access, None);
    let message = format!("the device calls a function of the host's through {}", draft.subject());
    let help =
        "declare the function with `declare target indirect`, or take its address on the device";
    draft.finish(message, format!("{who} calls {:#x}", access.address), help.into())
}
