//! One target's results. Benchmark programs only time their rounds, and the statistics are here.

use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::shell::Run;

/// One comparison, as a program prints it on a line of JSON. The nth rounds ran side by side.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rounds {
    pub case: String,
    pub peer: String,
    pub unit: String,
    /// The highest ratio that the project aims for.
    pub target: Option<f64>,
    /// CPU for each call, in each round.
    pub ours: Vec<f64>,
    pub theirs: Vec<f64>,
    /// Calls a second, in each round.
    #[serde(default)]
    pub our_rates: Vec<f64>,
    #[serde(default)]
    pub their_rates: Vec<f64>,
}

/// Medians, ours before the peer's.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub case: String,
    pub peer: String,
    unit: String,
    pub target: Option<f64>,
    cpu: (f64, f64),
    rates: Option<(f64, f64)>,
    /// The quartiles of the rounds' own ratios, which a slow spell of the machine leaves alone.
    pub ratio: [f64; 3],
}

#[derive(Default, Serialize, Deserialize)]
pub struct Section {
    pub rows: Vec<Row>,
    /// Markdown for what is not a comparison.
    pub notes: String,
}

impl Section {
    /// Runs a program that prints [`Rounds`]. Its other lines become the notes.
    pub fn read(program: &mut Command) -> Result<Self> {
        Self::parse(&program.read()?)
    }

    pub fn parse(printed: &str) -> Result<Self> {
        let (rows, notes): (Vec<_>, Vec<_>) =
            printed.lines().partition(|line| line.starts_with('{'));
        let row = |line: &str| Row::of(serde_json::from_str(line)?);
        let rows = rows.into_iter().map(|line| row(line).with_context(|| format!("in {line}")));
        Ok(Self { rows: rows.collect::<Result<_>>()?, notes: notes.join("\n").trim().to_owned() })
    }
}

impl Row {
    pub fn of(rounds: Rounds) -> Result<Self> {
        let Rounds { case, peer, unit, target, ours, theirs, our_rates, their_rates } = rounds;
        ensure!(ours.len() == theirs.len(), "the two sides ran different numbers of rounds");
        ensure!(ours.iter().chain(&theirs).all(|&cpu| cpu > 0.0), "a round is too short to time");
        let ratios = ours.iter().zip(&theirs).map(|(ours, theirs)| ours / theirs).collect();
        let median = |values| quartiles(values, 1.0).map(|[_, median, _]| median);
        let ratio = quartiles(ratios, 100.0).context("there are no rounds")?;
        let cpu = median(ours).zip(median(theirs)).unwrap_or_default();
        let rates = median(our_rates).zip(median(their_rates));
        Ok(Self { case, peer, unit, target, cpu, rates, ratio })
    }

    pub fn misses_target(&self) -> bool {
        self.target.is_some_and(|target| self.ratio[1] > target)
    }
}

/// Rounded to one part in `parts`.
fn quartiles(mut values: Vec<f64>, parts: f64) -> Option<[f64; 3]> {
    let last = values.len().checked_sub(1)?;
    values.sort_by(f64::total_cmp);
    let middle = (values[last / 2] + values[last.div_ceil(2)]) / 2.0;
    Some([values[last / 4], middle, values[last - last / 4]].map(|x| (x * parts).round() / parts))
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.rows.is_empty() {
            writeln!(
                f,
                "| | Beside | CPU | Peer's | Ratio (quartiles) | Aim | Calls/s | Peer's |"
            )?;
            writeln!(f, "|---|---|--:|--:|--:|---|--:|--:|")?;
        }
        for row in &self.rows {
            let Row { case, peer, unit, cpu: (ours, theirs), ratio: [low, ratio, high], .. } = row;
            let verdict = if row.misses_target() { "**missed**" } else { "met" };
            let aim = row.target.map(|target| format!("{target:.2}, {verdict}"));
            let rates = row.rates.map(|(ours, theirs)| format!("{ours} | {theirs}"));
            writeln!(
                f,
                "| {case} | {peer} | {ours} {unit} | {theirs} {unit} \
                 | {ratio:.2} ({low:.2} to {high:.2}) | {} | {} |",
                aim.unwrap_or_default(),
                rates.as_deref().unwrap_or("|"),
            )?;
        }
        if !self.notes.is_empty() {
            writeln!(f, "{}{}", if self.rows.is_empty() { "" } else { "\n" }, self.notes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(ours: &str, theirs: &str) -> String {
        let head = r#"{"case":"POST","peer":"bare","unit":"µs","target":1.25"#;
        format!(r#"{head},"ours":[{ours}],"theirs":[{theirs}]}}"#)
    }

    #[test]
    fn the_ratio_is_of_rounds_that_ran_side_by_side() {
        let printed = line("110, 130, 600, 140, 120", "100, 100, 400, 100, 100") + "\n\nA note.";
        let table = Section::parse(&printed).unwrap().to_string();
        let row = "| POST | bare | 130 µs | 100 µs | 1.30 (1.20 to 1.40) | 1.25, **missed** | | |";
        assert!(table.ends_with(&format!("{row}\n\nA note.\n")), "{table}");
    }

    #[test]
    fn rounds_that_give_no_ratio_are_refused() {
        for (ours, theirs) in [("1, 2", "1"), ("", ""), ("1", "0")] {
            assert!(Section::parse(&line(ours, theirs)).is_err(), "{ours} against {theirs}");
        }
    }
}
