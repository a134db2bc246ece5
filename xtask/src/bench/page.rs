//! Puts results in `docs/performance.md`, whose prose it leaves alone, and redraws the chart.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};

use super::{Section, chart};
use crate::shell::root;

/// Sections by their titles.
pub type Results = BTreeMap<String, Section>;

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
/// Kept so that one target can be measured again without the others.
const RESULTS: &str = "benches/results.json";
const END: &str = "<!-- end -->";

pub fn update(fresh: Results) -> Result<()> {
    let mut results = saved()?;
    results.extend(fresh);
    fs::write(root().join(RESULTS), serde_json::to_string_pretty(&results)? + "\n")?;
    fs::write(root().join(CHART), chart::draw(&results))?;
    let page = fs::read_to_string(root().join(PAGE))?;
    Ok(fs::write(root().join(PAGE), fill(page, &results)?)?)
}

fn saved() -> Result<Results> {
    serde_json::from_slice(&fs::read(root().join(RESULTS))?).context(RESULTS)
}

/// A section that the page does not have yet is added at its end.
fn fill(mut page: String, results: &Results) -> Result<String> {
    for (title, section) in results {
        let start = start(title);
        if !page.contains(&start) {
            page += &format!("\n## {title}\n\n{start}\n{END}\n");
        }
        replace(&mut page, title, &section.to_string())?;
    }
    Ok(page)
}

/// Puts `text` between a section's marks.
pub fn replace(page: &mut String, title: &str, text: &str) -> Result<()> {
    let start = start(title);
    let from = page.find(&start).with_context(|| format!("the page has no {start}"))? + start.len();
    let length = page[from..].find(END).with_context(|| format!("{start} has no {END}"))?;
    page.replace_range(from..from + length, &format!("\n\n{text}\n"));
    Ok(())
}

fn start(title: &str) -> String {
    format!("<!-- cargo xtask bench {} -->", title.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_between_the_marks_is_replaced() {
        let page = |middle: &str| {
            format!("Before.\n<!-- cargo xtask bench load -->\n\n{middle}\n\n{END}\nAfter.\n")
        };
        let results = Results::from([("Load".into(), Section::parse("New.").unwrap())]);
        assert_eq!(fill(page("Old."), &results).unwrap(), page("New."));
    }

    #[test]
    fn the_page_and_the_chart_show_the_saved_results() {
        let read = |path| fs::read_to_string(root().join(path)).unwrap();
        let results = saved().unwrap();
        assert_eq!(fill(read(PAGE), &results).unwrap(), read(PAGE));
        assert_eq!(chart::draw(&results), read(CHART));
    }
}
