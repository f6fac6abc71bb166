//! Findings about two things that nothing puts in order.

use abi::check::Event;
use abi::label::Label;
use device::Finding;

use super::draft::{Draft, decode};
use crate::access::{Access, Who};
use crate::loops::Loops;
use crate::pending::Claim;
use crate::race::Rival;
use crate::registry::{Mapping, REGISTRY};
use crate::strands::{Strand, Work};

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
    } else if access.reads() || !rival.wrote {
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
