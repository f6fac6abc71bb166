//! Runs a target region: maps its data, gathers the kernel's parameters, launches, and unmaps.

mod geometry;
mod lane;

use abi::image::Shape;
use abi::map::MapFlags;
use device::{Address, Direction, Grid, Transfer};
use smallvec::SmallVec;

use self::geometry::Request;
pub use self::lane::Lane;
use crate::accelerator::Accelerator;
use crate::block::Block;
use crate::clang_image;
use crate::construct::{Construct, Item};
use crate::error::{Error, Result};
use crate::program::{Callable, Kernel};

const SCRATCH: MapFlags = MapFlags::PER_TEAM.union(MapFlags::PER_THREAD);

/// The first is the runtime's own.
type Parameters = SmallVec<[u64; 32]>;

/// As the construct gives them, where 0 lets the runtime choose.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub teams: i32,
    pub threads: i32,
    pub trip_count: u64,
}

struct Launch<'a> {
    accelerator: &'a Accelerator,
    construct: &'a Construct,
    kernel: &'a Kernel,
    lane: &'a mut Lane,
}

pub fn run(
    accelerator: &Accelerator,
    construct: &Construct,
    kernel: &Kernel,
    bounds: Bounds,
) -> Result<()> {
    let callable = kernel.callable()?;
    let grid = match callable {
        Callable::Ferry { traits, handle, .. } => {
            let request = request(construct, traits.shape, bounds)?;
            geometry::choose(&request, handle, accelerator.device().properties())
        }
        Callable::Clang { .. } => Grid { teams: 1, threads: 1 },
    };
    let mut items = construct.items()?;
    // A pointer that the region only uses is looked up below, and needs no entry or exit.
    let more = MapFlags::PRESENT | MapFlags::PTR_AND_OBJ | MapFlags::ATTACH;
    items.retain(|item| item.size > 0 || item.has(more));

    accelerator.with_lane(|lane| {
        let mut parameters = Parameters::from_slice(&[0]);
        let table = accelerator.data.enter(&items, construct.site, lane.queue())?;
        parameters.extend(parameter_slots(construct).map(|slot| {
            if slot.has(Construct::UNMAPPED) { slot.base } else { table.translate(&slot) }
        }));
        drop(table);

        let mut launch = Launch { accelerator, construct, kernel, lane };
        launch.provide_workspace(grid, &mut parameters)?;
        launch.execute(callable, grid, bounds.trip_count, &mut parameters)?;
        lane.trim();

        if items.is_empty() {
            return Ok(());
        }
        items.iter_mut().for_each(|item| item.flags -= MapFlags::PRESENT);
        accelerator.data.exit(&items, lane.queue())
    })
}

fn parameter_slots(construct: &Construct) -> impl Iterator<Item = Item> {
    construct.slots().filter(|slot| slot.has(MapFlags::TARGET_PARAM))
}

fn request(construct: &Construct, shape: Shape, bounds: Bounds) -> Result<Request> {
    let bound = |value: i32, what: &str| match u32::try_from(value) {
        Ok(value) => Ok((value > 0).then_some(value)),
        Err(_) => Err(Error::new(format!("the number of {what} is {value}, and must be positive"))),
    };
    let mut request = Request {
        shape,
        teams: bound(bounds.teams, "teams")?,
        threads: bound(bounds.threads, "threads")?,
        trip_count: bounds.trip_count,
        bytes_per_team: 0,
        bytes_per_thread: 0,
    };
    for slot in construct.slots().filter(|slot| slot.has(SCRATCH)) {
        slot.check_size()?;
        let total = match slot.has(MapFlags::PER_TEAM) {
            true => &mut request.bytes_per_team,
            false => &mut request.bytes_per_thread,
        };
        *total = total.saturating_add(slot.size as u64);
    }
    Ok(request)
}

impl Launch<'_> {
    /// Fills in the parameters that are private copies or scratch memory.
    fn provide_workspace(&mut self, grid: Grid, parameters: &mut [u64]) -> Result<()> {
        let mut placed = SmallVec::<[(usize, Item, u64); 4]>::new();
        let mut bytes: u64 = 0;
        for (index, slot) in (1..).zip(parameter_slots(self.construct)) {
            let (copies, skew) = if slot.has(MapFlags::PER_THREAD) {
                (u64::from(grid.teams) * u64::from(grid.threads), 0)
            } else if slot.has(MapFlags::PER_TEAM) {
                (grid.teams.into(), 0)
            } else if slot.has(MapFlags::PRIVATE) && !slot.has(MapFlags::LITERAL) {
                slot.check_size()?;
                (1, slot.begin.wrapping_sub(slot.base) % Block::ALIGNMENT)
            } else {
                continue;
            };
            let offset = bytes.next_multiple_of(Block::ALIGNMENT) + skew;
            let end =
                (slot.size as u64).checked_mul(copies).and_then(|all| all.checked_add(offset));
            bytes = end.filter(|&end| end <= i64::MAX as u64).ok_or_else(|| slot.too_long())?;
            placed.push((index, slot, offset));
        }
        let Some((_, largest, _)) = placed.iter().max_by_key(|(_, slot, _)| slot.size) else {
            return Ok(());
        };
        let workspace = self.lane.workspace(bytes).map_err(|error| match error {
            device::Error::OutOfMemory => largest
                .error("has private copies that do not fit in the device's memory")
                .remark(format!("the region's private data needs {bytes} bytes")),
            other => other.into(),
        })?;
        for (index, slot, offset) in placed {
            parameters[index] = self.fill(&slot, workspace + offset)?;
        }
        Ok(())
    }

    /// Returns the slot's parameter.
    fn fill(&mut self, slot: &Item, address: Address) -> Result<u64> {
        if slot.has(SCRATCH) {
            return Ok(address);
        }
        if slot.has(MapFlags::TO) && slot.size > 0 {
            let transfer =
                Transfer::contiguous(Direction::ToDevice, address, slot.begin, slot.size as u64);
            // SAFETY: the source is the program's variable, and the lane keeps the workspace.
            unsafe { self.lane.queue().copy(transfer)? };
        }
        Ok(address.wrapping_sub(slot.begin.wrapping_sub(slot.base)))
    }

    /// Returns when the kernel has finished.
    fn execute(
        &mut self,
        callable: Callable<'_>,
        grid: Grid,
        trip_count: u64,
        parameters: &mut [u64],
    ) -> Result<()> {
        let (traits, handle, support) = match callable {
            Callable::Ferry { traits, handle, support } => (traits, handle, support),
            Callable::Clang { function } => {
                self.lane.queue().finish()?;
                // SAFETY: Clang made the function and the construct's parameters for each other.
                unsafe { clang_image::call(function, parameters) };
                return Ok(());
            }
        };
        if parameters.len() != traits.parameters as usize {
            let message = format!(
                "the kernel `{}` was built from other source than its caller",
                self.kernel.name
            );
            return Err(Error::new(message).help("build the program again"));
        }
        if traits.shape != Shape::Flat {
            parameters[0] = self.lane.counter()?;
        }
        let running = support.begin(traits)?;
        let (queue, kind) = (self.lane.queue(), self.accelerator.device().properties().kind);
        let mut launch = |grid: Grid, parameters: &[u64]| {
            // SAFETY: the parameters are the kernel's, and stay mapped until the queue finishes.
            unsafe { queue.launch(handle, grid, parameters) }
        };
        let launched = match traits.shape {
            Shape::Flat => {
                geometry::flat_launches(grid, trip_count, kind).try_for_each(|(first, grid)| {
                    parameters[0] = first;
                    launch(grid, parameters)
                })
            }
            _ => launch(grid, parameters),
        };
        Ok(running.end(launched.and(queue.finish()))?)
    }
}
