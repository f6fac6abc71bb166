//! A launch: a kernel with its grid and its parameters, from when it is queued until it is over.

pub mod convoy;
mod flight;
mod geometry;
mod lane;
mod limits;
mod parts;
mod region;
pub mod stay;
mod workspace;

use std::sync::Arc;

use abi::image::Shape;
use abi::launch::LaunchFlags;
use abi::map::MapFlags;
use device::support::Running;
use device::{Grid, Kind};
use parking_lot::MutexGuard;
use smallvec::SmallVec;

use self::flight::Flight;
use self::geometry::Request;
pub use self::lane::Lane;
pub use self::limits::Limits;
use self::parts::{Loops, Part};
pub use self::region::run;
use self::workspace::{SCRATCH, Workspace};
use crate::construct::{Construct, Item, Site};
use crate::data::{Batch, Table};
use crate::error::{Error, Result};
use crate::events::{self, Needs, Span, What};
use crate::program::{Callable, Kernel};
use crate::route::Route;
use crate::{clang_image, failure};

/// As the construct gives them, where 0 lets the runtime choose.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub teams: i32,
    pub threads: i32,
    pub trip_count: u64,
    pub flags: LaunchFlags,
}

/// A kernel with all that it needs, which no longer depends on the caller's stack.
pub struct Launch {
    route: Route,
    kernel: Arc<Kernel>,
    grid: Grid,
    bounds: Bounds,
    /// The first is the runtime's own.
    parameters: SmallVec<[u64; 12]>,
    /// Which of them describe a flat kernel's nest, on a GPU.
    of_nest: SmallVec<[u32; 4]>,
    workspace: Option<Box<Workspace>>,
    running: Option<Running>,
    flight: Option<Flight>,
    /// Whether a GPU's driver could not work out its stack.
    may_overflow: bool,
    span: Span,
}

/// Waits for the kernels that have been issued on a lane. A fault in any is shown at the last.
pub fn finish_all(lane: &mut Lane, running: &mut Vec<Launch>) {
    if let Some((last, earlier)) = running.split_last_mut() {
        let (site, earlier) = (last.route.site, earlier.iter().map(|launch| launch.route.site));
        let blame = |error| with_suspects(error, site, earlier);
        failure::guard(site, || last.finish(lane, Ok(())).map_err(blame));
        running.clear();
    }
}

/// A driver does not say which of the kernels that it was given has failed. The error is shown at
/// `site`, and this names the others.
fn with_suspects(error: Error, site: Site, all: impl Iterator<Item = Site>) -> Error {
    let mut labels = Vec::from_iter(site.label());
    let own = labels.len();
    for label in all.filter_map(Site::label) {
        if !labels.contains(&label) {
            labels.push(label);
        }
    }
    let note =
        |error: Error, label| error.note("the fault may also be in this region", Some(label));
    labels.into_iter().skip(own).fold(error, note)
}

/// For a fault whose cause a GPU's driver does not tell.
fn with_stack_help(error: Error, may_overflow: bool) -> Error {
    let help = "if the region's calls nest deeply, it may need a larger FERRY_GPU_STACK_BYTES";
    if may_overflow { error.help(help) } else { error }
}

/// With the index of each among the kernel's parameters.
fn parameter_slots(construct: &Construct) -> impl Iterator<Item = (usize, Item)> {
    (1..).zip(construct.slots().filter(|slot| slot.has(MapFlags::TARGET_PARAM)))
}

/// Those of them that need memory of the launch's own, on this kind of device.
fn workspace_slots(construct: &Construct, kind: Kind) -> impl Iterator<Item = (usize, Item)> {
    let needless =
        MapFlags::LITERAL | if kind == Kind::Cpu { MapFlags::empty() } else { MapFlags::FOR_CPU };
    parameter_slots(construct)
        .filter(move |(_, slot)| slot.has(SCRATCH | MapFlags::PRIVATE) && !slot.has(needless))
}

fn request(
    construct: &Construct,
    traits: &abi::image::Kernel,
    bounds: Bounds,
    kind: Kind,
) -> Result<Request> {
    let bound = |value: i32, what: &str| match u32::try_from(value) {
        Ok(value) => Ok((value > 0).then_some(value)),
        Err(_) => Err(Error::new(format!("the number of {what} is {value}, and must be positive"))),
    };
    let bytes = |flag| {
        let sizes = workspace_slots(construct, kind)
            .filter(|(_, slot)| slot.has(flag))
            .map(|(_, slot)| slot.size as u64);
        sizes.fold(0, u64::saturating_add)
    };
    let (teams, threads) = (bound(bounds.teams, "teams")?, bound(bounds.threads, "threads")?);
    // On `cpu` such a kernel's teams have one thread, so more of them stand in for the threads.
    let is_teams_open = kind == Kind::Cpu && traits.shape == Shape::Elastic && threads != Some(1);
    Ok(Request {
        shape: traits.shape,
        team_size: traits.team_size,
        teams: teams.filter(|_| !is_teams_open),
        threads,
        // Its reductions still need a team.
        trip_count: bounds.trip_count.max(bounds.flags.contains(LaunchFlags::COUNTED).into()),
        bytes_per_team: bytes(MapFlags::PER_TEAM),
        bytes_per_thread: bytes(MapFlags::PER_THREAD),
    })
}

/// Queues a flat kernel on a GPU, once for each part of its iterations.
///
/// # Safety
/// As for [`Lane::launch`].
unsafe fn launch_parts(
    lane: &mut Lane,
    kernel: &device::Kernel,
    grid: Grid,
    trip_count: u64,
    parameters: &mut [u64],
    of_nest: &[u32],
) -> device::Result<()> {
    let counts = match of_nest {
        [] => Loops::from_elem(trip_count, 1),
        [_, counts @ ..] => counts.iter().map(|&it| parameters[it as usize]).collect(),
    };
    let threads = u64::from(grid.threads);
    for Part { before, size, positions } in parts::of(&counts, u64::from(grid.teams) * threads) {
        if before > 0 && lane.copies(parameters) {
            lane.queue().finish()?;
        }
        parameters[0] = before;
        for (&index, word) in of_nest.iter().zip([size - 1].into_iter().chain(positions)) {
            parameters[index as usize] = word;
        }
        let grid = Grid { teams: size.div_ceil(threads) as u32, ..grid };
        // SAFETY: the contract is the same, and no copy of the parameters was under way.
        unsafe { lane.launch(kernel, grid, parameters)? };
    }
    Ok(())
}

impl Launch {
    /// All but the addresses of mapped data.
    fn new(
        route: Route,
        construct: &Construct,
        kernel: Arc<Kernel>,
        bounds: Bounds,
        private: &[Item],
    ) -> Result<Launch> {
        let mut parameters = SmallVec::from_slice(&[0]);
        parameters.extend(parameter_slots(construct).map(|(_, slot)| slot.base));
        let device = route.accelerator.device().properties();
        let grid = match kernel.callable()? {
            Callable::Ferry { traits, .. } if parameters.len() != traits.parameters as usize => {
                let message = format!("the kernel `{}` does not match its caller", kernel.name);
                return Err(Error::new(message).help("build the program again"));
            }
            Callable::Ferry { traits, handle, .. } => {
                let request = request(construct, traits, bounds, device.kind)?;
                let request = route.accelerator.limits.apply(request, bounds.flags);
                geometry::choose(&request, handle, device)
            }
            Callable::Clang { .. } => Grid { teams: 1, threads: 1 },
        };
        let mut of_nest = SmallVec::new();
        if device.kind != Kind::Cpu {
            let slots = parameter_slots(construct).filter(|(_, it)| it.has(MapFlags::OF_NEST));
            of_nest.extend(slots.map(|(index, _)| index as u32));
        }
        let mut own = workspace_slots(construct, device.kind).peekable();
        let plan =
            own.peek().is_some().then(|| Workspace::plan(own, private, grid, &mut parameters));
        let workspace = plan.transpose()?.map(Box::new);
        Ok(Launch {
            route,
            kernel,
            grid,
            bounds,
            parameters,
            of_nest,
            workspace,
            running: None,
            flight: None,
            may_overflow: false,
            span: Span::default(),
        })
    }

    fn translate(&mut self, construct: &Construct, table: MutexGuard<'_, Table>) {
        for (index, slot) in parameter_slots(construct) {
            if !slot.has(Construct::UNMAPPED) {
                self.parameters[index] = table.translate(&slot);
            }
        }
    }

    fn run(&mut self, lane: &mut Lane) -> Result<()> {
        // SAFETY: `finish` follows, whatever the outcome.
        unsafe { self.issue(lane) }.and(self.finish(lane, Ok(())))
    }

    fn run_between(
        &mut self,
        mut inward: Batch,
        mut outward: Batch,
        lane: &mut Lane,
    ) -> Result<()> {
        // SAFETY: `finish` follows, whatever the outcome.
        let (issued, returned) = unsafe {
            let issued =
                inward.issue(lane.queue()).map_err(Error::from).and_then(|()| self.issue(lane));
            let returned = if issued.is_ok() { outward.issue(lane.queue()) } else { Ok(()) };
            (issued, returned)
        };
        issued.and(self.finish(lane, returned)).map(|()| outward.complete())
    }

    /// Queues the kernel.
    ///
    /// # Safety
    /// The lane's queue finishes before the launch is dropped.
    pub unsafe fn issue(&mut self, lane: &mut Lane) -> Result<()> {
        let parameters = &mut self.parameters[..];
        if let Some(workspace) = &mut self.workspace {
            // SAFETY: the contract is the same.
            unsafe { workspace.provide(lane, parameters)? };
        }
        let span = self.route.tell(|| What::Kernel { grid: self.grid, flags: self.bounds.flags });
        let (traits, handle, support) = match self.kernel.callable()? {
            Callable::Ferry { traits, handle, support } => (traits, handle, support),
            Callable::Clang { function } => {
                lane.queue().finish()?;
                // SAFETY: Clang made the function and the construct's parameters for each other.
                unsafe { clang_image::call(function, parameters) };
                return Ok(());
            }
        };
        if traits.shape != Shape::Flat {
            parameters[0] = lane.counter()?;
        }
        if traits.prints || traits.allocates {
            self.running = Some(support.begin(traits)?);
        }
        let kind = self.route.accelerator.device().properties().kind;
        self.may_overflow = traits.unbounded_stack && matches!(kind, Kind::Cuda | Kind::Hip);
        if kind == Kind::Hip {
            self.flight =
                Some(Flight::begin(self.route.site, self.may_overflow, self.running.as_ref()));
        }
        // SAFETY: the parameters are the kernel's, and they and their memory stay until it has
        // finished: a long list is on the heap.
        let launched = unsafe {
            match traits.shape {
                Shape::Flat if kind != Kind::Cpu => {
                    let (grid, trip_count) = (self.grid, self.bounds.trip_count);
                    launch_parts(lane, handle, grid, trip_count, parameters, &self.of_nest)
                }
                _ if self.grid.teams == 0 => Ok(()),
                _ => lane.launch(handle, self.grid, parameters),
            }
        };
        if events::need(Needs::TIMES) {
            self.span = span;
        }
        launched.or_else(|error| self.end(Err(error)))
    }

    /// Whether its output or its time would be confused with those of the next kernel.
    pub fn must_finish_alone(&self) -> bool {
        self.running.is_some() || self.span.is_open()
    }

    /// Waits for the lane. `later` is the outcome of what was queued after the kernel, which fails
    /// if the kernel has.
    fn finish(&mut self, lane: &mut Lane, later: device::Result<()>) -> Result<()> {
        self.end(later.and(lane.queue().finish()))?;
        lane.trim();
        Ok(())
    }

    fn end(&mut self, outcome: device::Result<()>) -> Result<()> {
        (self.flight, self.span) = (None, Span::default());
        let running = self.running.take();
        outcome.map_err(|error| {
            match running.as_ref().and_then(Running::console).and_then(|it| it.flush()) {
                Some(reason) => Error::new(reason),
                None => with_stack_help(error.into(), self.may_overflow),
            }
        })
    }
}
