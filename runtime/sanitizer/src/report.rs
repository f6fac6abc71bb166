//! The message for each finding: the access, the thread, the mapping, and what would mend it.

use std::ffi::CStr;
use std::ops::Range;
use std::path::Path;

use abi::check::Event;
use abi::host_thread::Site;
use abi::label::Label;
use device::{Error, Finding};

use crate::access::{Access, Who};
use crate::loops::Loops;
use crate::pending::Claim;
use crate::race::Rival;
use crate::registry::{Kind, Mapping, REGISTRY, Region, Registry};
use crate::strands::{Strand, Work};

/// Below these is a null pointer, and above them garbage.
pub const PLAUSIBLE_ADDRESSES: Range<u64> = 1 << 16..1 << 56;

/// # Safety
/// The site is null or a C string.
unsafe fn decode(site: Site) -> Option<Label> {
    // SAFETY: the caller vouches for the string.
    let text = (!site.is_null()).then(|| unsafe { CStr::from_ptr(site) })?.to_string_lossy();
    Label::decode_item(&text).filter(|label| label.line != 0)
}

/// A finding as it is put together.
struct Draft<'a> {
    access: &'a Access,
    mapping: Option<&'a Mapping>,
    place: Option<Label>,
    /// The variable as the access spells it, or else as its mapping does.
    name: Option<String>,
    notes: Vec<(String, Option<Label>)>,
}

impl<'a> Draft<'a> {
    fn new(access: &'a Access, mapping: Option<&'a Mapping>) -> Draft<'a> {
        // SAFETY: an access's site is null or a C string.
        let place = unsafe { decode(access.site) };
        let label = mapping.and_then(|mapping| mapping.label.as_deref());
        let name = place.iter().chain(label).map(|it| it.name.clone()).find(|it| !it.is_empty());
        Draft { access, mapping, place, name, notes: Vec::new() }
    }

    fn subject(&self) -> String {
        self.name.as_ref().map_or("memory".into(), |name| format!("`{name}`"))
    }

    fn variable(&self) -> &str {
        self.name.as_deref().unwrap_or("…")
    }

    /// What a data clause would name: the item that is mapped, or else the variable.
    fn item(&self) -> &str {
        let label = self.mapping.and_then(|mapping| mapping.label.as_deref());
        label.map(|label| &*label.name).filter(|name| !name.is_empty()).unwrap_or(self.variable())
    }

    fn verb(&self) -> &'static str {
        if self.access.writes() { "writes" } else { "reads" }
    }

    fn model<T>(&self, openmp: T, openacc: T) -> T {
        if self.access.event.contains(Event::OPENACC) { openacc } else { openmp }
    }

    /// The clause that maps the item, given OpenMP's map type and OpenACC's clause.
    fn clause(&self, map_type: &str, clause: &str, item: &str) -> String {
        self.model(format!("`map({map_type}: {item})`"), format!("`{clause}({item})`"))
    }

    fn finish(mut self, message: String, remark: String, help: String) -> Finding {
        if let Some(mapping) = self.mapping {
            let (item, bytes) = (self.item(), mapping.bytes());
            self.notes.push(match mapping.label.as_deref() {
                Some(label) if label.line != 0 => {
                    (format!("{bytes} bytes were mapped as `{item}` here"), Some(label.clone()))
                }
                Some(_) => (format!("`{item}` is declared for the device"), None),
                None => (format!("{bytes} bytes were mapped by a routine"), None),
            });
        }
        let Draft { place, notes, .. } = self;
        Finding { message, place, remark, notes, help }
    }
}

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

#[cold]
pub fn unwritten(access: &Access, who: Who, mapping: Option<&Mapping>) -> Finding {
    let draft = Draft::new(access, mapping);
    let help = match mapping {
        Some(_) => format!(
            "copy it in, with {} or {}",
            draft.clause("to", "copyin", draft.item()),
            draft.clause("tofrom", "copy", draft.item())
        ),
        None => "write it on the device, or copy it there, first".into(),
    };
    let message = format!("the device reads {}, which nothing has written", draft.subject());
    draft.finish(message, format!("{who} reads garbage"), help)
}

#[cold]
pub fn spilled(access: &Access, mapping: &Mapping) -> Finding {
    let draft = Draft::new(access, Some(mapping));
    let clause = draft.clause("tofrom", "copy", draft.item());
    let message =
        format!("the host reads {}, which came from the device unwritten", draft.subject());
    let help = format!("write all of it on the device, or keep the host's values with {clause}");
    draft.finish(message, "reads garbage".into(), help)
}

#[cold]
pub fn stale_on_device(access: &Access, who: Who, mapping: &Mapping) -> Finding {
    let draft = Draft::new(access, Some(mapping));
    let update = draft.model("target update to", "update device");
    let help = format!("put `{update}({})` after the host's change", draft.item());
    let message = format!("the device reads {}, which the host has since changed", draft.subject());
    draft.finish(message, format!("{who} reads a stale value"), help)
}

#[cold]
pub fn stale_on_host(access: &Access, mapping: &Mapping, is_mapped: bool) -> Finding {
    let draft = Draft::new(access, Some(mapping));
    let (item, update) = (draft.item(), draft.model("target update from", "update self"));
    let help = match is_mapped {
        true => format!("put `{update}({item})` before this line"),
        false => format!(
            "it was unmapped without a copy: bring it back with {} or {}",
            draft.clause("from", "copyout", item),
            draft.clause("tofrom", "copy", item)
        ),
    };
    let message = format!("the host reads {}, which the device has since changed", draft.subject());
    draft.finish(message, "reads a stale value".into(), help)
}

#[cold]
pub fn race(
    access: &Access,
    who: Who,
    holds_lock: bool,
    rival: &Rival,
    mapping: Option<&Mapping>,
    loops: &Loops,
) -> Finding {
    let mut draft = Draft::new(access, mapping);
    let registry = REGISTRY.read();
    let image = registry.region(access.site as u64).map(|image| &image.addresses);
    let is_readable = image.is_some_and(|image| image.contains(&(rival.site as u64)));
    // SAFETY: the rival ran code of this image, so the address is that of its label.
    let place = is_readable.then(|| unsafe { decode(rival.site) }).flatten();
    let other = Who { team: rival.team, thread: rival.thread };
    let did = if rival.wrote { "wrote" } else { "read" };
    let other = if other == who { "another iteration".into() } else { other.to_string() };
    draft.notes.push((format!("{other} {did} it here, and nothing orders the two"), place));
    for directive in loops.directives() {
        let note =
            "this loop is parallel on the program's word that its iterations are independent";
        // SAFETY: a loop's site is a C string.
        draft.notes.push((note.into(), unsafe { decode(directive) }));
    }
    if access.event.intersects(Event::AMONG_THREADS | Event::AMONG_TEAMS) {
        let note = "the source shares it; Ferry happens to make copies of it, as others need not";
        draft.notes.push((note.into(), None));
    }

    let variable = draft.variable();
    let is_array = mapping.is_some_and(|mapping| mapping.bytes() > access.bytes);
    let help = if holds_lock && rival.held_lock {
        "the two threads hold different locks: use one lock, or one name for both critical sections"
            .into()
    } else if rival.is_atomic != access.event.contains(Event::ATOMIC) {
        "only one of the two accesses is atomic: put `atomic` on both".into()
    } else if is_array && loops.directives().next().is_some() {
        format!(
            "if an iteration needs another's result, run the loop in order; otherwise add \
             `private({variable})` for a work array, or use `atomic` or `reduction(+: {})`",
            draft.item()
        )
    } else if is_array {
        format!(
            "add `private({variable})` if it is a work array; otherwise order the accesses with a \
             barrier or a sequential loop, or use `atomic` or `reduction(+: {})`",
            draft.item()
        )
    } else if access.reads() {
        format!(
            "add `reduction(+: {variable})`, with the operator that updates it, or use `atomic`"
        )
    } else {
        format!("add `private({variable})`, or if it is a result, use `atomic` or a `reduction`")
    };
    let message = format!("the device's threads race on {}", draft.subject());
    let remark = format!("{who} {} it", draft.verb());
    draft.finish(message, remark, help)
}

/// Adds the use of a copy to the finding for a read of garbage.
#[cold]
pub fn with_use(mut finding: Finding, access: &Access) -> Finding {
    let place = Draft::new(access, None).place;
    finding.notes.insert(0, ("that only copies it, and the copy is used here".into(), place));
    finding
}

#[cold]
pub fn overwritten(access: &Access, mapping: &Mapping) -> Finding {
    let draft = Draft::new(access, Some(mapping));
    let (item, update) = (draft.item(), draft.model("target update to", "update device"));
    let help = format!(
        "make the change on the device, or put `{update}({item})` after it, or map it with {}",
        draft.clause("to", "copyin", item)
    );
    let message = format!(
        "the host reads {}, whose change an older copy from the device has undone",
        draft.subject()
    );
    draft.finish(message, "reads a stale value".into(), help)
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

/// The note and the help for a race with work that may not have finished.
fn unfinished(work: &Work) -> ((String, Option<Label>), String) {
    let (note, help) = match work.strand {
        Strand::Queue(_) => {
            ("nothing has waited for this queued work", "`wait` for its queue first")
        }
        Strand::Task(_) => (
            "nothing has waited for this task",
            "put `taskwait` first, or order the two with `depend`",
        ),
        Strand::Thread => {
            ("another host thread is running this", "order the two threads, as with a barrier")
        }
    };
    ((note.into(), work.place.clone()), help.into())
}

#[cold]
pub fn early_on_host(access: &Access, claim: &Claim) -> Finding {
    let (mut draft, (note, help)) = (Draft::new(access, None), unfinished(&claim.work));
    draft.notes.push(note);
    let verb =
        if access.event.intersects(Event::FREE | Event::END) { "frees" } else { draft.verb() };
    let message =
        format!("the host {verb} {} while the device may still be copying it", draft.subject());
    draft.finish(message, "races with the copy".into(), help)
}

#[cold]
pub fn early_on_device(
    access: &Access,
    who: Who,
    mapping: Option<&Mapping>,
    rival: &Work,
) -> Finding {
    let (mut draft, (note, help)) = (Draft::new(access, mapping), unfinished(rival));
    draft.notes.push(note);
    let (subject, verb) = (draft.subject(), draft.verb());
    let message = format!("the device {verb} {subject} while earlier work may still be using it");
    draft.finish(message, format!("{who} {verb} it"), help)
}

#[cold]
pub fn early_copy(mapping: &Mapping, own: &Work, rival: &Work) -> Finding {
    let access = Access { address: 0, bytes: 0, event: Event::empty(), site: std::ptr::null() };
    let (mut draft, (note, help)) = (Draft::new(&access, Some(mapping)), unfinished(rival));
    draft.place = own.place.clone();
    draft.notes.push(note);
    let message =
        format!("the host copies {} while the device may still be using it", draft.subject());
    draft.finish(message, "races with the device".into(), help)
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
