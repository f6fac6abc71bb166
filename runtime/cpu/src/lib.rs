//! The CPU's cores as a device. The emulator shares all of it but the way that teams run.

pub mod crash;
mod crew;
pub mod hosted;
mod image;
mod memory;
mod pace;
mod signal;
mod stack;
mod team;
mod turns;
pub mod workers;

use device::{Device, Kind, Properties, Result, settings};

/// `FERRY_CPU_DEVICES` devices, which share the cores and nothing else.
pub fn open() -> Result<Vec<Box<dyn Device>>> {
    let chosen = settings::number("FERRY_CPU_THREADS", 1..=team::MOST_THREADS.into())?;
    let cores = chosen.map_or_else(workers::cores, |cores| cores as u32);
    let model = hosted::Model {
        target: "cpu",
        settings: "FERRY_CPU",
        properties: Properties {
            kind: Kind::Cpu,
            name: format!("CPU, {cores} {}", if cores == 1 { "thread" } else { "threads" }),
            processors: cores,
            warp_size: 1,
            most_threads: team::MOST_THREADS,
            most_teams: i32::MAX as u32,
            reaches_host_memory: true,
        },
        resident_threads: cores,
        soils_memory: false,
        run: Box::new(move |launch| team::run(launch, cores)),
    };
    hosted::open(model)
}
