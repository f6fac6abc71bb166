//! What the simulator counts while each build of a program does its work once.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use testsuite::simulation;

use super::measure::{LIMIT, Reading};
use super::plan::Table;
use super::report::{self, Readings};

/// With their headings.
const SHOWN: [(&str, &str); 7] = [
    ("launches", "launches"),
    ("instructions", "warp instructions"),
    ("sectors", "sectors"),
    ("local_bytes", "local bytes"),
    ("bank_conflicts", "bank conflicts"),
    ("barriers", "barriers"),
    ("atomics", "atomics"),
];

fn row(program: &str, count: &str) -> String {
    format!("{program} {count}")
}

/// The sums over all of a program's kernels.
pub fn read(program: &str, executable: &Path) -> Result<Vec<Reading>> {
    let launches = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(executable);
    command.envs(simulation::environment()).env("STANDIN_COUNTS", launches.path());
    testsuite::run(command.env("BENCH_ONCE", "1").env("FERRY_DEVICE", "cuda"), LIMIT)?
        .succeeded()?;
    let mut totals = BTreeMap::<String, f64>::new();
    for (name, count) in crate::simulate::read_counts(launches.path())?.into_values().flatten() {
        *totals.entry(row(program, &name)).or_default() += count as f64;
    }
    Ok(totals.into_iter().collect())
}

/// A row for each program, in which each cell has the builds side by side.
pub fn render(readings: &Readings, table: &Table) -> String {
    let cells = |program: &String| {
        let cell = |(name, _)| {
            let count = |build: &String| {
                readings
                    .median(&row(program, name), build)
                    .map_or("none".into(), |it| it.to_string())
            };
            Vec::from_iter(table.builds.iter().map(count)).join(" / ")
        };
        Vec::from_iter([program.clone()].into_iter().chain(SHOWN.map(cell)))
    };
    let was_run =
        |program: &&String| readings.median(&row(program, "launches"), &table.builds[0]).is_some();
    let heading =
        [""].into_iter().chain(SHOWN.map(|(_, heading)| heading)).map(String::from).collect();
    let key = format!(
        "Each cell is {}. These are counts, and say nothing of time.",
        table.builds.join(" / ")
    );
    report::markdown(
        heading,
        table.programs.iter().filter(was_run).map(cells),
        [key].into_iter().chain(readings.notes.clone()),
    )
}
