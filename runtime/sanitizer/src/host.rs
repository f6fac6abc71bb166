//! The host's side: mappings, and the host's own reads and writes.
//!
//! Host memory is *watched* while it is mapped, and afterwards if the device's last values never
//! came back. That lasts until the host writes it, frees it or maps it again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use abi::check::Event;
use abi::host_thread::Site;
use abi::label::Label;
use device::Address;
use parking_lot::RwLock;

use crate::access::Access;
use crate::arena::{self, Plane};
use crate::findings::{self, Fault};
use crate::garbage::{self, Origin};
use crate::registry::{Kind, Mapping, REGISTRY};
use crate::shadow::{
    AGREED, APART, CARRIED, CHANGED, OVERWRITTEN, SPILLED, Shadow, UNWRITTEN, memory,
};
use crate::{Checks, descriptor, filter, pending, report, wants};

/// The [`Origin`] of the garbage that the host last copied, or 0.
static GARBAGE: AtomicU8 = AtomicU8::new(0);
/// By the start of the host's range, in layers that have no overlaps: one for each device, at most.
static WATCHES: RwLock<Vec<BTreeMap<u64, Watch>>> = RwLock::new(Vec::new());
pub static IS_UNIFIED: AtomicBool = AtomicBool::new(false);

struct Watch {
    mapping: Arc<Mapping>,
    /// Its own states and snapshot, once it is unmapped.
    remains: Option<[Vec<AtomicU8>; 2]>,
}

impl Watch {
    /// The shadow of the bytes that it shares with `host`, and the first one's place in the mapping.
    fn shadow(&self, host: &Range<u64>) -> (Shadow<'_>, u64) {
        let own = &self.mapping.host;
        let (first, end) =
            (host.start.max(own.start) - own.start, host.end.min(own.end) - own.start);
        let whole = match &self.remains {
            Some([states, snapshot]) => Shadow { states, snapshot },
            None => Shadow::at(self.mapping.offset, self.mapping.bytes()),
        };
        (whole.part(first as usize..end as usize), first)
    }
}

fn overlapping<'a>(
    layer: &'a BTreeMap<u64, Watch>,
    host: &Range<u64>,
) -> impl Iterator<Item = &'a Watch> + use<'a> {
    let start = host.start;
    let below = layer.range(..host.end).rev().map(|(_, watch)| watch);
    below.take_while(move |watch| watch.mapping.host.end > start)
}

fn end_watches(
    layers: &mut [BTreeMap<u64, Watch>],
    host: &Range<u64>,
    test: impl Fn(&Watch) -> bool,
) {
    for layer in layers {
        let ending = overlapping(layer, host).filter(|watch| test(watch));
        for ended in ending.map(|watch| watch.mapping.host.clone()).collect::<Vec<_>>() {
            layer.remove(&ended.start);
            filter::remove(&ended);
        }
    }
}

/// The program requires unified memory, so kernels may follow the host's pointers.
pub fn use_host_memory() {
    IS_UNIFIED.store(true, Relaxed);
}

/// `owns_block` says that the device's memory was allocated for mappings alone.
pub fn mapped(host: Range<u64>, device: Address, label: Option<Arc<Label>>, owns_block: bool) {
    let mut registry = REGISTRY.write();
    let bytes = host.end - host.start;
    let region = registry.region_mut(device);
    let Some(region) = region.filter(|it| bytes > 0 && device + bytes <= it.addresses.end) else {
        return;
    };
    let offset = region.offset_of(device);
    let shadow = Shadow::at(offset, bytes);
    let is_readable = match region.kind {
        Kind::Image => agree_with_image(shadow, device, &region.addresses),
        _ => take_snapshot(&host, offset),
    };
    if owns_block {
        region.kind = Kind::Mappings;
    }
    let mapping = Mapping {
        host: host.clone(),
        device,
        offset,
        label,
        is_readable,
        has_host: is_readable.into(),
    };
    let mapping = Arc::new(mapping);
    region.mappings.insert(device, (mapping.clone(), true));
    drop(registry);

    let mut layers = WATCHES.write();
    end_watches(&mut layers, &host, |watch| watch.remains.is_some());
    let free = layers.iter().position(|layer| overlapping(layer, &host).next().is_none());
    let layer = free.unwrap_or_else(|| {
        layers.push(BTreeMap::new());
        layers.len() - 1
    });
    layers[layer].insert(host.start, Watch { mapping, remains: None });
    filter::add(&host);
}

/// A section that is only allocated need not be host memory at all, so the system does the reading.
fn take_snapshot(host: &Range<u64>, offset: u64) -> bool {
    const MOST_AT_ONCE: u64 = 1 << 30;
    host.clone().step_by(MOST_AT_ONCE as usize).all(|start| {
        let iov_len = MOST_AT_ONCE.min(host.end - start) as usize;
        let to = libc::iovec {
            iov_base: Plane::Snapshot.at(offset + start - host.start).cast(),
            iov_len,
        };
        let from = libc::iovec { iov_base: start as _, iov_len };
        // SAFETY: the destination is the mapping's own shadow.
        unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) == iov_len as isize }
    })
}

/// A variable starts with the value that the host's copy started with, but for its addresses.
fn agree_with_image(shadow: Shadow<'_>, device: Address, image: &Range<u64>) -> bool {
    // SAFETY: the variable is in the image.
    let values = unsafe { memory(device, shadow.states.len() as u64) };
    shadow.set_snapshot(values);
    shadow.set_states(AGREED);
    shadow.set_pointers_apart(values, image);
    // A constructor on the device may have taken memory from its heap.
    shadow.set_pointers_apart(values, &arena::data());
    true
}

/// Comes before the device's memory is freed.
pub fn unmapped(device: Address) {
    let mut registry = REGISTRY.write();
    let found = registry.region_mut(device).and_then(|region| region.mappings.get_mut(&device));
    let Some((mapping, is_live)) = found else { return };
    *is_live = false;
    let mapping = mapping.clone();
    drop(registry);

    let shadow = Shadow::at(mapping.offset, mapping.bytes());
    // SAFETY: the device's memory is still there.
    let values = unsafe { memory(device, mapping.bytes()) };
    shadow.set_pointers_apart(values, &arena::data());
    let bytes = || shadow.states.iter().zip(shadow.snapshot).zip(values);
    let remaining =
        |((state, old), value): ((&AtomicU8, &AtomicU8), &AtomicU8)| match state.load(Relaxed) {
            CHANGED if old.load(Relaxed) != value.load(Relaxed) => CHANGED,
            kept @ (SPILLED | OVERWRITTEN | CARRIED..) => kept,
            _ => APART,
        };
    let is_own = |watch: &Watch| Arc::ptr_eq(&watch.mapping, &mapping);
    let mut layers = WATCHES.write();
    if !mapping.has_host.load(Relaxed) || bytes().all(|byte| remaining(byte) == APART) {
        return end_watches(&mut layers, &mapping.host, is_own);
    }
    let mut watches = layers.iter_mut().filter_map(|layer| layer.get_mut(&mapping.host.start));
    if let Some(watch) = watches.find(|watch| is_own(watch)) {
        let snapshot = shadow.snapshot.iter().map(|old| old.load(Relaxed).into()).collect();
        watch.remains = Some([bytes().map(|byte| remaining(byte).into()).collect(), snapshot]);
    }
}

/// # Safety
/// The arguments are those of `__ferry_check_host`, for an access that is about to be made.
#[inline]
pub unsafe fn check_host(address: u64, mut bytes: u64, event: Event, site: Site) {
    if event.contains(Event::DESCRIBED) {
        // SAFETY: the caller vouches for the descriptor, and the library is about to read its numbers.
        return unsafe { check_described(address, event - Event::DESCRIBED, site) };
    }
    if event.contains(Event::FREE) {
        // SAFETY: the block came from `malloc`, or is null.
        bytes = unsafe { libc::malloc_usable_size(address as _) } as u64;
    }
    let (access, host) =
        (Access { address, bytes, event, site }, address..address.saturating_add(bytes));
    let is_watched = !host.is_empty() && filter::may_hold(&host);
    if event.intersects(Event::BEGIN | Event::FREE | Event::END) {
        if is_watched {
            change_owner(&access, &host);
        }
        return;
    }
    // SAFETY: the caller vouches for the site and the range.
    unsafe {
        let is_garbage = is_watched && check_watched(&access, &host);
        if let origin @ CARRIED.. = GARBAGE.load(Relaxed)
            && !is_garbage
        {
            Origin(origin).may_be_read_by(&access);
        }
    }
}

/// # Safety
/// As for `check_host`, with a descriptor.
#[cold]
unsafe fn check_described(descriptor: u64, event: Event, site: Site) {
    // SAFETY: the contract is the same.
    unsafe {
        descriptor::numbers(descriptor).for_each(|(at, bytes)| check_host(at, bytes, event, site))
    }
}

/// The life of some memory begins or ends.
fn change_owner(access: &Access, host: &Range<u64>) {
    let ends = !access.event.contains(Event::BEGIN);
    if ends {
        check_claims(access, host, true);
    }
    pending::forget_claims(host);
    let layers = WATCHES.read();
    let watches = Vec::from_iter(layers.iter().flat_map(|layer| overlapping(layer, host)));
    for Watch { mapping, remains } in &watches {
        if mapping.has_host.swap(false, Relaxed)
            && ends
            && remains.is_none()
            && wants(Checks::LIFETIMES)
        {
            findings::publish(Fault::Lifetime, report::outlived(access, mapping));
        }
    }
    if !watches.is_empty() {
        drop(layers);
        end_watches(&mut WATCHES.write(), host, |_| true);
    }
}

fn check_claims(access: &Access, host: &Range<u64>, writes: bool) {
    if let Some(claim) = pending::rival_claim(host, writes) {
        findings::report(Fault::Race, access.alone(), || report::early_on_host(access, &claim));
    }
}

/// Returns whether the shadow shows a read of garbage.
///
/// # Safety
/// As for `check_host`.
unsafe fn check_watched(access: &Access, host: &Range<u64>) -> bool {
    check_claims(access, host, access.writes());
    let (layers, mut is_garbage) = (WATCHES.read(), false);
    let watches = layers.iter().flat_map(|layer| overlapping(layer, host));
    for watch in watches.filter(|watch| watch.mapping.has_host.load(Relaxed)) {
        let ((shadow, first), mapping) = (watch.shadow(host), &*watch.mapping);
        let bytes = shadow.states.len() as u64;
        // SAFETY: the host is about to use its bytes, and a watch without remains is still mapped.
        let (values, on_device) = unsafe {
            let on_device = watch.remains.is_none().then(|| memory(mapping.device + first, bytes));
            (memory(mapping.host.start + first, bytes), on_device)
        };
        let is_aggregate = access.event.contains(Event::AGGREGATE);
        if access.reads()
            && wants(Checks::UNWRITTEN)
            && bytes == access.bytes
            && shadow.is_garbage(values, is_aggregate, |state| matches!(state, SPILLED | CARRIED..))
        {
            is_garbage = true;
            if let Some(origin) = garbage::read(access, shadow, || report::spilled(access, mapping))
            {
                GARBAGE.store(origin.0, Relaxed);
            }
        } else if access.reads() {
            check_age(access, mapping, shadow, values, on_device);
        }
        if access.writes() {
            note_write(shadow, on_device);
        }
    }
    is_garbage
}

/// `on_device` is `None` once the data is unmapped.
fn check_age(
    access: &Access,
    mapping: &Mapping,
    shadow: Shadow<'_>,
    values: &[AtomicU8],
    on_device: Option<&[AtomicU8]>,
) {
    if let Some(on_device) = on_device {
        shadow.set_pointers_apart(on_device, &arena::data());
    }
    let is_newer = |index: usize| {
        shadow.states[index].load(Relaxed) == CHANGED
            && on_device.is_none_or(|it| it[index].load(Relaxed) != values[index].load(Relaxed))
    };
    // While the data stays mapped, an update may be meant to bring the old values back.
    let is_lost =
        on_device.is_none() && shadow.states.iter().any(|it| it.load(Relaxed) == OVERWRITTEN);
    if wants(Checks::STALE)
        && (is_lost || (0..values.len()).any(is_newer))
        && shadow.matches(values)
    {
        findings::report(Fault::Stale, access.alone(), || match is_lost {
            true => report::overwritten(access, mapping),
            false => report::stale_on_host(access, mapping, on_device.is_some()),
        });
    }
}

fn note_write(shadow: Shadow<'_>, on_device: Option<&[AtomicU8]>) {
    for (index, state) in shadow.states.iter().enumerate() {
        match (state.load(Relaxed), on_device) {
            (SPILLED, _) => state.store(UNWRITTEN, Relaxed),
            (CHANGED | OVERWRITTEN | CARRIED.., None) => state.store(APART, Relaxed),
            (CHANGED | OVERWRITTEN, Some(on_device)) => {
                shadow.snapshot[index].store(on_device[index].load(Relaxed), Relaxed);
                state.store(AGREED, Relaxed);
            }
            _ => {}
        }
    }
}
