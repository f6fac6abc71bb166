//! The GPU emulator. Each thread of a team is a coroutine, and one core runs a whole team, in an
//! order that a seed decides. Teams spread over the cores.

mod meeting;
mod stacks;
mod stall;
mod team;
mod thread;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use cpu::hosted::{self, Launch, Model};
use cpu::{crash, workers};
use device::{Device, Error, Kind, Properties, Result, settings};
use fastrand::Rng;

/// A small GPU: enough for many teams, and quick to fill.
const PROCESSORS: u32 = 8;
const THREADS_PER_PROCESSOR: u32 = 512;
const MOST_THREADS: u32 = 1024;

/// `FERRY_EMU_DEVICES` devices with warps of 32 or 64 threads.
pub fn open(warp_size: u32) -> Result<Vec<Box<dyn Device>>> {
    let seed = settings::number("FERRY_EMU_SEED", 0..=u64::MAX)?.unwrap_or(0);
    let most_cores = stacks::MOST_SETS as u32;
    let chosen = settings::number("FERRY_EMU_THREADS", 1..=most_cores.into())?;
    let cores = chosen.map_or_else(|| workers::cores().min(most_cores), |cores| cores as u32);
    // Under `ulimit -v`, the stacks of the largest teams keep to a quarter of the address space.
    let room =
        settings::address_space() / 4 / (u64::from(MOST_THREADS) * stacks::STACK_BYTES as u64);
    open_with(Settings { warp_size, seed, cores: room.clamp(1, cores.into()) as u32 })
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub warp_size: u32,
    pub seed: u64,
    /// With one, the seed decides everything that happens.
    pub cores: u32,
}

pub fn open_with(settings: Settings) -> Result<Vec<Box<dyn Device>>> {
    let Settings { warp_size, seed, .. } = settings;
    let target = match warp_size {
        32 => "emu32",
        64 => "emu64",
        _ => {
            return Err(Error::Failed(format!("the emulator has no warps of {warp_size} threads")));
        }
    };
    let launches = AtomicU64::new(0);
    let is_sanitized = sanitizer::is_on();
    let devices = hosted::open(Model {
        target,
        settings: "FERRY_EMU",
        properties: Properties {
            kind: Kind::Emu,
            name: format!("GPU emulator ({target})"),
            processors: PROCESSORS,
            warp_size,
            most_threads: MOST_THREADS,
            most_teams: 65_535,
            reaches_host_memory: true,
        },
        resident_threads: PROCESSORS * THREADS_PER_PROCESSOR,
        soils_memory: true,
        run: Box::new(move |launch| {
            let sanitizer = is_sanitized.then(sanitizer::Launch::begin);
            run(launch, sanitizer.as_ref(), settings, derive(seed, launches.fetch_add(1, Relaxed)));
        }),
    })?;
    if is_sanitized { devices.into_iter().map(sanitizer::watch).collect() } else { Ok(devices) }
}

/// A seed for one of the many things that `seed` governs.
fn derive(seed: u64, index: u64) -> u64 {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ index).u64(..)
}

fn run(launch: &Launch<'_>, sanitizer: Option<&sanitizer::Launch>, settings: Settings, seed: u64) {
    let mut order: Vec<u32> = (0..launch.grid.teams).collect();
    Rng::with_seed(seed).shuffle(&mut order);
    workers::share(launch.grid.teams, settings.cores, workers::Helping::Always, &|claims| {
        let mut stacks = stacks::Set::borrow();
        let _running = stall::Running::begin();
        let mut memory = launch.team_memory();
        crash::with_spare_stack(|| {
            for claim in claims.take_while(|_| !launch.has_failed()) {
                let index = order[claim as usize];
                let mut random = Rng::with_seed(derive(seed, index.into()));
                memory.fill(hosted::Line([(); 8].map(|()| random.u64(..))));
                let addresses = memory.as_ptr_range();
                let addresses = addresses.start as u64..addresses.end as u64;
                let sanitizer = sanitizer.map(|it| sanitizer::Team::new(it, index, addresses));
                let first = launch.first_thread(index, &mut memory, &thread::SERVICES);
                if let Err(error) = team::run(
                    launch,
                    sanitizer.as_ref(),
                    first,
                    settings.warp_size,
                    random,
                    &mut stacks,
                ) {
                    launch.fail(error);
                }
            }
        });
    });
}
