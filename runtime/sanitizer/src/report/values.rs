//! Findings about a value that is unwritten or stale.

use device::Finding;

use super::draft::Draft;
use crate::access::{Access, Who};
use crate::registry::Mapping;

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
