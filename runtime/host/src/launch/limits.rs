//! The environment's bounds on a device's teams and their threads.

use abi::image::Shape;
use device::{Result, settings};

use super::geometry::Request;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    teams: Option<u32>,
    threads: Option<u32>,
}

impl Limits {
    pub fn of_device(number: i32) -> Result<Limits> {
        let read = |name: &str| -> Result<Option<u32>> {
            for suffix in [&format!("_DEV_{number}"), "_DEV", "", "_ALL"] {
                if let Some(value) =
                    settings::number(&format!("{name}{suffix}"), 0..=i32::MAX as u64)?
                {
                    return Ok((value > 0).then_some(value as u32));
                }
            }
            Ok(None)
        };
        Ok(Limits { teams: read("OMP_NUM_TEAMS")?, threads: read("OMP_TEAMS_THREAD_LIMIT")? })
    }

    /// A clause wins. A flat kernel needs a thread for each iteration, and cannot count its teams.
    pub fn apply(self, request: Request) -> Request {
        let Request { teams, threads, .. } = request;
        match request.shape {
            Shape::Flat => request,
            _ => Request {
                teams: teams.or(self.teams),
                threads: threads.or(self.threads),
                ..request
            },
        }
    }
}
