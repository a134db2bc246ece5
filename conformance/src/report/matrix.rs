use super::{Report, Totals, line};
use crate::Suite;

/// A Markdown table with a row for each requirement that was checked and a column for each driver.
pub fn matrix(suite: &Suite, reports: &[Report]) -> String {
    let drivers = reports.iter().map(|report| text(&report.driver));
    let mut table = row(["Requirement".into(), "The client".into()], drivers);
    table += &row(["---".into(), "---".into()], reports.iter().map(|_| "---".into()));
    for requirement in suite.checked() {
        let cells = reports.iter().map(|report| {
            cell(Totals::of(report.cases.iter().filter(|c| c.checks.contains(&requirement.id))))
        });
        table += &row([text(&requirement.id), text(&requirement.summary)], cells);
    }
    table + &row(["All cases".into(), String::new()], reports.iter().map(|r| cell(r.totals())))
}

fn row(labels: [String; 2], cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", labels.into_iter().chain(cells).collect::<Vec<_>>().join(" | "))
}

fn cell(totals: Totals) -> String {
    let Totals { passed, failed, unsupported } = totals;
    let all = totals.all();
    match (passed, failed, unsupported) {
        (_, 1.., _) => format!("**{failed} of {all} failed**"),
        (0, _, _) => "unsupported".into(),
        (_, _, 0) => format!("{passed}/{all}"),
        _ => format!("{passed}/{all}, {unsupported} unsupported"),
    }
}

/// Text that stays text in a table cell.
fn text(raw: &str) -> String {
    let special = |c: &char| "\\`*_[]<>|&~".contains(*c);
    line(raw).chars().flat_map(|c| special(&c).then_some('\\').into_iter().chain([c])).collect()
}
