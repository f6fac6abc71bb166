//! Chooses a launch's teams and threads, from the kernel's shape, the construct's bounds, the trip
//! count and the device. Nothing else counts, so a reduction gives the same bits on every run.

use abi::image::Shape;
use device::{Grid, Kernel, Kind, Properties};

/// For threads that share a loop: enough to hide latency, and few enough to fill every processor.
const LOOP_THREADS: u32 = abi::image::USUAL_THREADS;
const TEAM_THREADS: u32 = abi::image::USUAL_TEAM_THREADS;
/// So that a flat kernel's threads can number themselves in 32 bits.
const MOST_FLAT_THREADS: u32 = 1 << 31;
/// On `cpu`, more teams than cores even out iterations of unequal cost.
const TEAMS_PER_CORE: u32 = 8;
/// GPUs hold about this many teams on a processor, however small they are.
const TEAMS_PER_PROCESSOR: u32 = 32;
/// Where the runtime is free to, it starts fewer teams and threads than need more than this.
const MOST_WORKSPACE: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub shape: Shape,
    /// Exact. `None` lets the runtime choose.
    pub teams: Option<u32>,
    /// An upper bound.
    pub threads: Option<u32>,
    /// What the kernel is compiled for on a GPU, whatever the bound.
    pub team_size: Option<u32>,
    /// 0 is unknown, for all but a flat kernel.
    pub trip_count: u64,
    pub bytes_per_team: u64,
    pub bytes_per_thread: u64,
}

/// On a GPU, a flat kernel may need this grid several times over.
pub fn choose(request: &Request, kernel: &Kernel, device: &Properties) -> Grid {
    if request.shape == Shape::Flat && request.trip_count == 0 {
        return Grid { teams: 0, threads: 0 };
    }
    let mut grid = match device.kind {
        Kind::Cpu => on_cores(request, device),
        Kind::Cuda | Kind::Hip | Kind::Emu => on_gpu(request, kernel, device),
    };
    grid.teams = request.teams.unwrap_or(grid.teams).clamp(1, device.most_teams);
    fit_workspace(request, &mut grid, device);
    grid
}

/// Enough teams for the trip count, if that is known, and at most `most`.
fn teams_for(trip_count: u64, per_team: u32, most: u32) -> u32 {
    match trip_count {
        0 => most,
        _ => trip_count.div_ceil(per_team.into()).min(most.into()) as u32,
    }
}

fn on_cores(request: &Request, device: &Properties) -> Grid {
    let cores = device.processors;
    let can_balance = request.trip_count > 0 && cores > 1;
    let most_teams = if can_balance { cores * TEAMS_PER_CORE } else { cores };
    let threads = match request.shape {
        Shape::Flat | Shape::Elastic | Shape::Serial => 1,
        _ => request.threads.unwrap_or(cores).min(device.most_threads),
    };
    Grid { teams: teams_for(request.trip_count, 1, most_teams), threads }
}

fn on_gpu(request: &Request, kernel: &Kernel, device: &Properties) -> Grid {
    let (warp, trip_count) = (device.warp_size, request.trip_count);
    let limit = kernel.most_threads.min(device.most_threads).max(1);
    let threads = match request.shape {
        _ if let Some(size) = request.team_size => size,
        Shape::Serial => 1,
        Shape::Team => request.threads.unwrap_or(TEAM_THREADS).min(limit),
        Shape::ForkJoin => {
            let wanted = request.threads.unwrap_or(TEAM_THREADS).min(limit).next_multiple_of(warp);
            wanted.min(((limit - 1) / warp).max(1) * warp) + 1
        }
        Shape::Flat | Shape::GridStride | Shape::Elastic => {
            // A short loop gets smaller teams, so that it still reaches many processors.
            let share =
                teams_for(trip_count, request.teams.unwrap_or(device.processors), LOOP_THREADS);
            let chosen = share.next_power_of_two().max(warp);
            let threads = request.threads.unwrap_or(chosen).min(limit);
            // The last team's spare threads must not count past 2³².
            let is_long = request.shape == Shape::Flat && trip_count > MOST_FLAT_THREADS.into();
            if is_long { 1 << threads.ilog2() } else { threads }
        }
    };
    let resident = kernel.resident_threads / threads.next_multiple_of(warp);
    let resident = resident.clamp(1, device.processors * TEAMS_PER_PROCESSOR);
    let teams = match request.shape {
        Shape::Flat => teams_for(trip_count, threads, MOST_FLAT_THREADS / threads),
        Shape::GridStride | Shape::Elastic => teams_for(trip_count, threads, resident),
        Shape::Serial | Shape::Team | Shape::ForkJoin => teams_for(trip_count, 1, resident),
    };
    Grid { teams, threads }
}

fn fit_workspace(request: &Request, grid: &mut Grid, device: &Properties) {
    let team_bytes = |threads: u32| {
        request
            .bytes_per_thread
            .saturating_mul(threads.into())
            .saturating_add(request.bytes_per_team)
    };
    if team_bytes(grid.threads) == 0 {
        return;
    }
    if request.teams.is_none() {
        let fitting = (MOST_WORKSPACE / team_bytes(grid.threads)).max(1);
        grid.teams = fitting.min(grid.teams.into()) as u32;
    }
    let may_shrink = request.shape == Shape::Elastic
        || (request.threads.is_none() && request.shape != Shape::ForkJoin);
    while may_shrink
        && request.bytes_per_thread > 0
        && grid.threads >= 2 * device.warp_size
        && team_bytes(grid.threads).saturating_mul(grid.teams.into()) > MOST_WORKSPACE
    {
        grid.threads /= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: Kernel =
        Kernel { handle: 0, team_bytes: 0, most_threads: 1024, resident_threads: 100 * 2048 };

    fn request(shape: Shape, trip_count: u64) -> Request {
        Request {
            shape,
            teams: None,
            threads: None,
            team_size: None,
            trip_count,
            bytes_per_team: 0,
            bytes_per_thread: 0,
        }
    }

    fn grid(kind: Kind, request: Request) -> (u32, u32) {
        let (processors, warp_size) = if kind == Kind::Cpu { (4, 1) } else { (100, 32) };
        let device = Properties {
            kind,
            name: String::new(),
            processors,
            warp_size,
            most_threads: 1024,
            most_teams: i32::MAX as u32,
            reaches_host_memory: false,
        };
        let Grid { teams, threads } = choose(&request, &KERNEL, &device);
        (teams, threads)
    }

    #[test]
    fn a_flat_kernel_gets_a_thread_for_each_iteration() {
        assert_eq!(grid(Kind::Cuda, request(Shape::Flat, 1_000_003)), (3907, 256));
        assert_eq!(grid(Kind::Cuda, request(Shape::Flat, 1000)), (32, 32));
        assert_eq!(grid(Kind::Cuda, request(Shape::Flat, u64::MAX)), (1 << 23, 256));
        let odd = Request { threads: Some(96), ..request(Shape::Flat, u32::MAX.into()) };
        assert_eq!(grid(Kind::Cuda, odd), (1 << 25, 64));
    }

    #[test]
    fn a_gpu_keeps_to_the_size_that_a_kernel_is_compiled_for() {
        let fixed =
            Request { team_size: Some(256), threads: Some(64), ..request(Shape::Elastic, 1000) };
        assert_eq!(grid(Kind::Cuda, fixed), (4, 256));
        assert_eq!(grid(Kind::Cpu, fixed), (32, 1));
    }

    #[test]
    fn an_empty_flat_loop_has_no_teams() {
        assert_eq!(grid(Kind::Cuda, request(Shape::Flat, 0)), (0, 0));
    }

    #[test]
    fn a_shared_loop_fills_the_device_once() {
        assert_eq!(grid(Kind::Cuda, request(Shape::GridStride, 1 << 30)), (800, 256));
        assert_eq!(grid(Kind::Cuda, request(Shape::GridStride, 0)), (800, 256));
        assert_eq!(grid(Kind::Cpu, request(Shape::Elastic, 1 << 30)), (32, 1));
        assert_eq!(grid(Kind::Cpu, request(Shape::Elastic, 3)), (3, 1));
    }

    #[test]
    fn bounds_bind_every_shape() {
        let bounded =
            |shape| Request { teams: Some(3), threads: Some(5000), ..request(shape, 1 << 30) };
        assert_eq!(grid(Kind::Cuda, bounded(Shape::GridStride)), (3, 1024));
        assert_eq!(grid(Kind::Cuda, bounded(Shape::Serial)), (3, 1));
        let one_thread = Request { threads: Some(1), ..request(Shape::Elastic, 7) };
        assert_eq!(grid(Kind::Cuda, one_thread), (7, 1));
    }

    #[test]
    fn a_fork_join_kernel_has_whole_warps_and_a_main_thread() {
        for (bound, threads) in [(None, 129), (Some(1), 33), (Some(33), 65), (Some(1024), 993)] {
            let request = Request { teams: Some(1), threads: bound, ..request(Shape::ForkJoin, 0) };
            assert_eq!(grid(Kind::Cuda, request), (1, threads));
        }
    }

    #[test]
    fn large_private_copies_shrink_the_launch() {
        let needing =
            |bytes_per_thread| Request { bytes_per_thread, ..request(Shape::Elastic, 1 << 30) };
        assert_eq!(grid(Kind::Cuda, needing(1 << 20)), (4, 256));
        assert_eq!(grid(Kind::Cuda, needing(1 << 24)), (1, 64));
    }
}
