//! Checks one access of a kernel's thread.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use abi::check::Event;
use abi::host_thread::Site;
use abi::registration::CLOSURE_MARK;
use device::Result;

use crate::checked::loaded_object;
use crate::host::IS_UNIFIED;
use crate::race::{self, Actor, History, Launch, WORD};
use crate::registry::{Kind, Mapping, REGISTRY};
use crate::report::{self, Access, Who};
use crate::shadow::{AGREED, CHANGED, SPILLED, Shadow, UNWRITTEN, memory};
use crate::{Checks, wants};

const MOST_VIEWS: usize = 16;

/// Device memory that a team has found to be usable.
struct View {
    addresses: Range<u64>,
    /// Of its shadow, in the arena.
    offset: u64,
    mapping: Option<Arc<Mapping>>,
    /// Whether it began without a value.
    is_allocated: bool,
}

/// What one team's threads share. They all run on one of the host's.
pub struct Team<'a> {
    launch: &'a Launch,
    index: u32,
    memory: Range<u64>,
    memory_history: OnceCell<Vec<History>>,
    views: RefCell<Vec<View>>,
    last_barrier: Cell<u64>,
    last_warp_barrier: Cell<u64>,
    /// The furthest horizon of any thread, now and at the last barrier.
    furthest_horizon: Cell<u64>,
    shared_horizon: Cell<u64>,
}

impl<'a> Team<'a> {
    pub fn new(launch: &'a Launch, index: u32, memory: Range<u64>) -> Team<'a> {
        Team {
            launch,
            index,
            memory,
            memory_history: OnceCell::new(),
            views: RefCell::default(),
            last_barrier: Cell::default(),
            last_warp_barrier: Cell::default(),
            furthest_horizon: Cell::default(),
            shared_horizon: Cell::default(),
        }
    }

    pub fn barrier_opens(&self) {
        self.last_barrier.set(race::tick());
        self.shared_horizon.set(self.furthest_horizon.get());
    }

    pub fn warp_barrier_opens(&self) {
        self.last_warp_barrier.set(race::tick());
    }
}

/// It owns nothing, so a thread may be abandoned with it.
pub struct Thread<'a> {
    team: &'a Team<'a>,
    index: u32,
    stack: Range<u64>,
    locks: Cell<u8>,
    horizon: Cell<u64>,
    warp_horizon: Cell<u64>,
    /// Its last access was an atomic one that orders those after it.
    must_acquire: Cell<bool>,
}

impl<'a> Thread<'a> {
    pub fn new(team: &'a Team<'a>, index: u32, stack: Range<u64>) -> Thread<'a> {
        let (locks, horizon, warp_horizon, must_acquire) = Default::default();
        Thread { team, index, stack, locks, horizon, warp_horizon, must_acquire }
    }

    pub fn fence(&self) {
        self.advance(race::fence());
    }

    pub fn leave_warp_barrier(&self) {
        self.warp_horizon.set(self.team.last_warp_barrier.get());
    }

    fn advance(&self, horizon: u64) {
        self.horizon.set(horizon);
        self.team.furthest_horizon.update(|furthest| furthest.max(horizon));
    }

    fn who(&self) -> Who {
        Who { team: self.team.index, thread: self.index }
    }

    /// # Safety
    /// The arguments are those of `__ferry_check`.
    #[inline]
    pub unsafe fn check(&self, address: u64, bytes: u64, event: Event, site: Site) -> Result<()> {
        if event.intersects(Event::LOCK | Event::UNLOCK) {
            let bit = self.team.launch.lock_bit(address);
            self.locks
                .update(|held| if event.contains(Event::LOCK) { held | bit } else { held & !bit });
            return Ok(());
        }
        if event.contains(Event::BEGIN) {
            begin_block(address, bytes, event.contains(Event::WRITE));
            return Ok(());
        }
        if event.contains(Event::CALL) && address & CLOSURE_MARK == 0 && !is_device_code(address) {
            return Err(report::host_function(&Access { address, bytes, event, site }, self.who()));
        }
        if self.must_acquire.take() {
            self.advance(race::last_fence());
        }
        if bytes > 0 && !self.stack.contains(&address) {
            self.check_shared(&Access { address, bytes, event, site })?;
        }
        if event.contains(Event::ORDERS) {
            self.fence();
            self.must_acquire.set(true);
        }
        Ok(())
    }

    fn check_shared(&self, access: &Access) -> Result<()> {
        let Team { memory, memory_history, views, .. } = self.team;
        if access.is_within(memory) {
            let words = (access.address % WORD + access.bytes).div_ceil(WORD) as usize;
            let length = ((memory.end - memory.start) / WORD) as usize;
            let history =
                memory_history.get_or_init(|| (0..length).map(|_| History::default()).collect());
            let first = ((access.address - memory.start) / WORD) as usize;
            return self.check_order(&history[first..first + words], access, None);
        }

        let mut views = views.borrow_mut();
        let view = match views.iter().position(|view| access.is_within(&view.addresses)) {
            Some(known) => &views[known],
            None => {
                let Some(found) = self.find_view(access)? else { return Ok(()) };
                views.truncate(MOST_VIEWS - 1);
                views.insert(0, found);
                &views[0]
            }
        };
        let offset = view.offset + (access.address - view.addresses.start);
        let shadow = Shadow::at(offset, access.bytes);
        let history = History::at(offset, access.bytes);
        if access.reads() {
            self.check_value(view, shadow, access)?;
        }
        self.check_order(history, access, view.mapping.as_deref())?;
        if access.writes() {
            shadow.set_states(CHANGED);
        }
        Ok(())
    }

    /// `None` is host memory that the program may use.
    #[cold]
    fn find_view(&self, access: &Access) -> Result<Option<View>> {
        let registry = REGISTRY.read();
        let region = registry.region(access.address);
        let Some(region) = region.or_else(|| registry.nearest_block(access.address)) else {
            return match IS_UNIFIED.load(Relaxed) {
                true => Ok(None),
                false => Err(report::host_pointer(access, self.who(), &registry)),
            };
        };
        let view = |addresses: Range<u64>, mapping| {
            let (offset, is_allocated) =
                (region.offset_of(addresses.start), region.kind != Kind::Image);
            Ok(Some(View { addresses, offset, mapping, is_allocated }))
        };
        match (region.mapping_near(access.address), region.kind) {
            (Some((mapping, true)), _) if access.is_within(&mapping.on_device()) => {
                view(mapping.on_device(), Some(mapping.clone()))
            }
            (_, Kind::Block | Kind::Image) if access.is_within(&region.addresses) => {
                // The view must not take in a mapping, whose bytes need more checks.
                let live = |(_, (mapping, is_live)): (_, &(Arc<Mapping>, bool))| {
                    is_live.then(|| mapping.on_device())
                };
                let below = region.mappings.range(..=access.address).rev().find_map(live);
                let above = region.mappings.range(access.address + access.bytes..).find_map(live);
                let start = below.map_or(region.addresses.start, |it| it.end.min(access.address));
                view(start..above.map_or(region.addresses.end, |it| it.start), None)
            }
            _ => Err(report::stray(access, self.who(), region)),
        }
    }

    #[inline]
    fn check_value(&self, view: &View, shadow: Shadow<'_>, access: &Access) -> Result<()> {
        // SAFETY: the access is inside device memory.
        let values = unsafe { memory(access.address, access.bytes) };
        let (mapping, is_aggregate) =
            (view.mapping.as_deref(), access.event.contains(Event::AGGREGATE));
        if view.is_allocated
            && shadow.is_garbage(values, is_aggregate, |state| matches!(state, UNWRITTEN | SPILLED))
            && wants(Checks::UNWRITTEN)
            // Outside mappings, the compiler's own copies may carry values that nobody set.
            && (mapping.is_some() || !is_aggregate)
        {
            return Err(report::unwritten(access, self.who(), mapping));
        }
        let Some(mapping) = mapping.filter(|it| it.has_host.load(Relaxed) && wants(Checks::STALE))
        else {
            return Ok(());
        };
        // SAFETY: the host's memory was readable, and the program has not been seen to free it.
        let on_host =
            unsafe { memory(mapping.host.start + (access.address - mapping.device), access.bytes) };
        let is_newer = |index: usize| {
            shadow.states[index].load(Relaxed) == AGREED
                && on_host[index].load(Relaxed) != shadow.snapshot[index].load(Relaxed)
        };
        if (0..values.len()).any(is_newer) && shadow.matches(values) {
            return Err(report::stale_on_device(access, self.who(), mapping));
        }
        Ok(())
    }

    #[inline]
    fn check_order(
        &self,
        words: &[History],
        access: &Access,
        mapping: Option<&Mapping>,
    ) -> Result<()> {
        let actor = Actor {
            team: self.team.index,
            thread: self.index,
            locks: self.locks.get(),
            launch_start: self.team.launch.start,
            team_horizon: self.team.last_barrier.get().max(self.warp_horizon.get()),
            horizon: self.team.shared_horizon.get().max(self.horizon.get()),
        };
        match wants(Checks::RACES).then(|| actor.record(words, access)).flatten() {
            Some(rival) => Err(report::race(access, self.who(), actor.locks != 0, &rival, mapping)),
            None => Ok(()),
        }
    }
}

/// The heap hands out memory that other threads may have used, with no order that a stamp shows.
fn begin_block(address: u64, bytes: u64, has_value: bool) {
    let registry = REGISTRY.read();
    let Some(region) = registry.region(address) else { return };
    let offset = region.offset_of(address);
    History::at(offset, bytes).iter().for_each(History::forget);
    if has_value {
        Shadow::at(offset, bytes).set_states(CHANGED);
    }
}

/// An image takes its mathematics and the `mem*` functions from the host's libraries.
fn is_device_code(address: u64) -> bool {
    let is_in_image = REGISTRY.read().region(address).is_some_and(|it| it.kind == Kind::Image);
    let is_beside = |function: *const ()| {
        loaded_object(function as u64).is_some_and(|library| library.contains(&address))
    };
    is_in_image || is_beside(libc::memcpy as _) || is_beside(sin as _)
}

#[link(name = "m")]
unsafe extern "C" {
    fn sin(angle: f64) -> f64;
}
