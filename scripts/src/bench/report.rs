//! A table's readings as Markdown: medians, spreads, ratios, and whether each goal is met.

use std::collections::BTreeMap;

use super::plan::{Goal, Measure, Table};

#[derive(Default)]
pub struct Readings {
    /// In the order of their first readings.
    rows: Vec<String>,
    /// By row and build.
    samples: BTreeMap<(String, String), Vec<f64>>,
    /// Builds that gave no reading, and why.
    pub notes: Vec<String>,
}

impl Readings {
    pub fn add(&mut self, row: String, build: &str, value: f64) {
        if !self.rows.contains(&row) {
            self.rows.push(row.clone());
        }
        let samples = self.samples.entry((row, build.to_owned())).or_default();
        samples.insert(samples.partition_point(|&other| other < value), value);
    }

    fn sorted(&self, row: &str, build: &str) -> Option<&[f64]> {
        self.samples.get(&(row.to_owned(), build.to_owned())).map(Vec::as_slice)
    }

    pub fn median(&self, row: &str, build: &str) -> Option<f64> {
        self.sorted(row, build).map(|samples| samples[samples.len() / 2])
    }

    /// The subject's median, and the best of its rivals'.
    fn contest(&self, table: &Table, goal: &Goal, row: &str) -> Option<(f64, f64)> {
        let rivals = goal.against.iter().filter_map(|build| self.median(row, build));
        self.median(row, &table.builds[0]).zip(rivals.reduce(f64::min))
    }

    fn cell(&self, measure: Measure, row: &str, build: &str) -> String {
        let Some((samples, median)) = self.sorted(row, build).zip(self.median(row, build)) else {
            return "none".to_owned();
        };
        let quarter = samples.len() / 4;
        let spread = 50.0 * (samples[samples.len() - 1 - quarter] - samples[quarter]) / median;
        match measure {
            Measure::Registers => format!("{median}"),
            Measure::BuildMemory => format!("{:.0} MiB", median / f64::from(1 << 20)),
            _ if median < 1e-3 => format!("{:.1} µs ±{spread:.0}%", median * 1e6),
            _ => format!("{:.2} ms ±{spread:.0}%", median * 1e3),
        }
    }

    pub fn render(&self, table: &Table) -> String {
        let ratios = table.goals.iter().map(|goal| format!("against {}", goal.against.join(", ")));
        let heading =
            [String::new()].into_iter().chain(table.builds.clone()).chain(ratios).collect();
        let rows = self.rows.iter().map(|row| {
            let cells = table.builds.iter().map(|build| self.cell(table.measure, row, build));
            let ratios = table.goals.iter().map(|goal| match self.contest(table, goal, row) {
                Some((ours, theirs)) if goal.spare.is_some() => {
                    format!("{:+}", ((ours - theirs) * 1e6).round() / 1e6)
                }
                Some((ours, theirs)) => format!("{:.2}x", theirs / ours),
                None => String::new(),
            });
            [row.clone()].into_iter().chain(cells).chain(ratios).collect()
        });
        let verdicts = table.goals.iter().map(|goal| self.verdict(table, goal));
        markdown(heading, rows, verdicts.chain(self.notes.clone()))
    }

    fn verdict(&self, table: &Table, goal: &Goal) -> String {
        let contests: Vec<_> =
            self.rows.iter().filter_map(|row| self.contest(table, goal, row)).collect();
        let ratios = || contests.iter().map(|(ours, theirs)| theirs / ours);
        let least = ratios().fold(f64::INFINITY, f64::min);
        let mean = (ratios().map(f64::ln).sum::<f64>() / contests.len() as f64).exp();
        let excess = contests.iter().map(|(ours, theirs)| ours - theirs).fold(f64::MIN, f64::max);
        let judged = |is_met| if is_met { "met" } else { "**missed**" };
        let parts = [
            goal.each.map(|wanted| {
                format!("least {least:.2}x, goal {wanted}x, {}", judged(least >= wanted))
            }),
            goal.mean.map(|wanted| {
                format!("geometric mean {mean:.2}x, goal {wanted}x, {}", judged(mean >= wanted))
            }),
            goal.spare.map(|wanted| {
                format!("at most {excess:+}, goal +{wanted}, {}", judged(excess <= wanted))
            }),
        ];
        let outcome = Vec::from_iter(parts.into_iter().flatten()).join("; ");
        let outcome = if contests.is_empty() { "not measured" } else { &outcome };
        format!("Against {}: {outcome}.", goal.against.join(" or "))
    }
}

/// A table, and a list of remarks under it.
pub fn markdown(
    heading: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
    remarks: impl Iterator<Item = String>,
) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = "|---".repeat(heading.len());
    let remarks: String = remarks.map(|remark| format!("- {remark}\n")).collect();
    format!("{}{rule}|\n{}\n{remarks}", line(heading), rows.map(line).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    pub fn medians_are_compared_with_the_best_rival() {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let goal =
            Goal { against: names(&["b", "c"]), each: Some(1.0), mean: Some(1.0), spare: None };
        let (name, title, programs) = Default::default();
        let table = Table {
            name,
            title,
            programs,
            measure: Measure::Run,
            builds: names(&["a", "b", "c"]),
            goals: vec![goal],
        };
        let mut readings = Readings::default();
        for (row, build, value) in [
            ("x", "a", 9.0),
            ("x", "a", 1.0),
            ("x", "a", 2.0),
            ("x", "b", 20.0),
            ("x", "c", 16.0),
            ("y", "a", 2.0),
            ("y", "b", 1.0),
        ] {
            readings.add(row.to_owned(), build, value);
        }
        let text = readings.render(&table);
        assert!(text.contains("| y | 2000.00 ms ±0% | 1000.00 ms ±0% | none | 0.50x |"), "{text}");
        assert!(
            text.contains("least 0.50x, goal 1x, **missed**; geometric mean 2.00x, goal 1x, met"),
            "{text}"
        );
    }
}
