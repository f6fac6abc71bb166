//! Builds and runs any folder of self-checking programs, and prints a table.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use testsuite::{Device, PROGRAMS, Program, files_under};
use xshell::Shell;

use crate::arguments::Arguments;
use crate::{jobs, simulate};

pub fn run(shell: &Shell, mut arguments: Arguments) -> Result<()> {
    let flags = arguments.trailing();
    let devices = Device::list(&arguments.value("--devices")?.unwrap_or("cpu".to_owned()));
    let limit = Duration::from_secs(arguments.value("--timeout")?.unwrap_or(60));
    let jobs = arguments.value("--jobs")?.unwrap_or_else(jobs::cores);
    let wanted: String = arguments.value("--containing")?.unwrap_or_default();
    let extensions =
        arguments.value("--extensions")?.unwrap_or(PROGRAMS.to_owned()).replace(',', " ");
    let is_verbose = arguments.flag("--verbose");
    let folder = std::path::absolute(arguments.operand().context("name a folder")?)?;
    arguments.finish()?;
    let compiler = testsuite::ferry();
    ensure!(
        compiler.exists(),
        "{} is missing: run `cargo xtask build-toolchain`",
        compiler.display()
    );

    if devices.iter().any(Device::is_simulated) {
        simulate::build_drivers(shell)?;
    }

    let mut paths = files_under(&folder, &extensions)?;
    paths.retain(|path| {
        std::fs::read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains(&wanted))
    });
    ensure!(!paths.is_empty() && !devices.is_empty(), "there is nothing to run");
    let rows = jobs::map(&paths, jobs, |path| {
        let program = Program::plain(path.clone(), flags.clone());
        let name = path.strip_prefix(&folder).unwrap_or(path).display();
        Vec::from_iter(devices.iter().map(|device| {
            let Err(error) = program.test(device, limit) else { return true };
            let reason = format!("{error:#}");
            let lines = reason.lines().take(if is_verbose { usize::MAX } else { 3 });
            let reason = Vec::from_iter(lines).join(if is_verbose { "\n" } else { " | " });
            println!("FAIL {name} on {}: {reason}", device.0);
            false
        }))
    });

    println!("\n{:<8} {:>7} {:>7}", "device", "passed", "failed");
    let mut failures = 0;
    for (column, device) in devices.iter().enumerate() {
        let failed = rows.iter().filter(|row| !row[column]).count();
        let remark = match (device.is_gpu(), device.is_simulated()) {
            (false, _) => "",
            (true, true) => "  simulated",
            (true, false) => "  built, not run",
        };
        println!("{:<8} {:>7} {failed:>7}{remark}", device.0, rows.len() - failed);
        failures += failed;
    }
    ensure!(failures == 0, "{failures} of {} failed", rows.len() * devices.len());
    Ok(())
}
