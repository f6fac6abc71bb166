//! `FERRY_PROFILE` and `FERRY_TRACE`. While both are unset, each hook is one test of a flag.

mod summary;
mod trace;
mod waste;

use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use abi::label::Label;
use abi::launch::LaunchFlags;
use device::{Direction, Grid};
use parking_lot::Mutex;

use self::summary::Summary;
use self::trace::{Trace, Track};
use self::waste::Waste;
use crate::construct::Site;
use crate::data::{Batch, Mapping};
use crate::error::{Error, Result};
use crate::route::Route;
use crate::{choice, failure};

/// When something began, if anyone is asking.
pub type Start = Option<Instant>;

/// One item's part in a batch of copies.
pub struct Movement {
    pub label: Option<Arc<Label>>,
    pub host: Range<u64>,
    /// Whether the construct also made the mapping.
    pub is_new: bool,
}

struct Recorders {
    profile: Option<Mutex<(Summary, Waste)>>,
    trace: Option<Mutex<Trace>>,
}

static RECORDERS: LazyLock<std::result::Result<Option<Recorders>, String>> = LazyLock::new(|| {
    let profile = match choice::variable("FERRY_PROFILE").as_deref() {
        None | Some("0") => None,
        Some("1") => Some(Mutex::default()),
        Some(other) => return Err(format!("FERRY_PROFILE is `{other}`, and must be 0 or 1")),
    };
    let path = std::env::var_os("FERRY_TRACE").filter(|path| !path.is_empty());
    let trace = path.map(|path| Trace::create(&path)).transpose()?.map(Mutex::new);
    Ok((profile.is_some() || trace.is_some()).then_some(Recorders { profile, trace }))
});

fn recorders() -> Option<&'static Recorders> {
    RECORDERS.as_ref().ok()?.as_ref()
}

fn profile() -> Option<&'static Mutex<(Summary, Waste)>> {
    recorders()?.profile.as_ref()
}

fn trace() -> Option<&'static Mutex<Trace>> {
    recorders()?.trace.as_ref()
}

pub fn check_settings() -> Result<()> {
    RECORDERS.as_ref().map(drop).map_err(Error::new)
}

pub fn is_on() -> bool {
    recorders().is_some()
}

pub fn start() -> Start {
    is_on().then(Instant::now)
}

pub fn launched(started: Start, route: Route, grid: Grid, flags: LaunchFlags) {
    let Some(started) = started else { return };
    let (times, label) = (started..Instant::now(), route.site.label());
    if let Some(trace) = trace() {
        let details = [("teams", grid.teams.into()), ("threads", grid.threads.into())];
        trace.lock().add(Track::Device(route), "kernel", label.as_ref(), &times, &details);
    }
    if let Some(profile) = profile() {
        let (summary, waste) = &mut *profile.lock();
        summary.launched(label.as_ref(), grid, flags, times.end - times.start);
        waste.launched();
    }
}

pub fn copied(started: Start, route: Route, direction: Direction, bytes: u64) {
    let Some(started) = started else { return };
    let (times, label) = (started..Instant::now(), route.site.label());
    if let Some(trace) = trace() {
        let name = match direction {
            Direction::ToDevice => "copy in",
            Direction::ToHost => "copy out",
            Direction::WithinDevice => "copy within",
        };
        trace.lock().add(Track::Device(route), name, label.as_ref(), &times, &[("bytes", bytes)]);
    }
    if let Some(profile) = profile() {
        profile.lock().0.copied(label.as_ref(), direction, bytes, times.end - times.start);
    }
}

/// For a batch that has just finished, so that host memory holds what it moved.
pub fn carried(started: Start, route: Route, batch: &Batch) {
    if started.is_none() {
        return;
    }
    copied(started, route, batch.direction, batch.bytes());
    let Some(profile) = profile() else { return };
    let construct = route.site.label().map(Arc::new);
    for movement in &batch.movements {
        // SAFETY: the batch has just read or written the range.
        if let Some(digest) = unsafe { waste::digest(&movement.host) } {
            let copy =
                waste::Seen { digest, direction: batch.direction, construct: construct.clone() };
            profile.lock().1.moved(route.accelerator.number, movement, copy);
        }
    }
}

pub fn unmapped(mapping: &Mapping) {
    if let Some(profile) = profile().filter(|_| !mapping.is_reached.get()) {
        profile.lock().1.unreached(mapping.label.clone(), mapping.bytes_moved.get());
    }
}

/// The time that a host thread spends in one construct.
pub struct Span {
    name: &'static str,
    site: Site,
    started: Start,
}

impl Span {
    pub fn new(name: &'static str, site: Site) -> Span {
        Span { name, site, started: start() }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        if let (Some(started), Some(trace)) = (self.started, trace()) {
            let times = started..Instant::now();
            trace.lock().add(Track::Host, self.name, self.site.label().as_ref(), &times, &[]);
        }
    }
}

/// At exit.
pub fn report() {
    let Some(Ok(Some(Recorders { profile, trace }))) = LazyLock::get(&RECORDERS) else { return };
    failure::flush_streams();
    if let Some(Err(reason)) = trace.as_ref().map(|trace| trace.lock().close()) {
        failure::print(&format!("warning: the trace is incomplete: {reason}"));
    }
    if let Some(profile) = profile {
        let (summary, waste) = &*profile.lock();
        failure::print(&summary.table());
        for finding in waste.findings() {
            let text = finding.render_as(annotate_snippets::Level::WARNING, &failure::renderer());
            failure::print(&format!("\n{text}"));
        }
    }
}
