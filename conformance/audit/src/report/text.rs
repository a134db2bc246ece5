use super::{Finding, Report, Verdict};

/// The report for people: each operation's verdicts, what is broken, what was made, and an overlay.
/// With `verbose`, every finding has its exchanges.
pub fn text(report: &Report, verbose: bool) -> String {
    let mut lines = Vec::new();
    for findings in report.findings.chunk_by(|one, next| one.operation == next.operation) {
        lines.push(name(&findings[0]).to_owned());
        lines.extend(verdicts(findings, verbose));
    }
    for finding in report.findings.iter().filter(|one| one.verdict == Verdict::Broken && !verbose) {
        lines.push(format!("\nBroken: {}, {}", name(finding), finding.title()));
        lines.extend(finding.details().iter().map(|line| format!("  {line}")));
    }
    if !report.made.is_empty() {
        lines.push("\nThe audit made or changed these, and has not deleted them:".to_owned());
        lines.extend(report.made.iter().map(|made| format!("  {made}")));
    }
    lines.extend(overlay(report));
    let [held, broken, not_checked] =
        [Verdict::Held, Verdict::Broken, Verdict::NotChecked].map(|verdict| report.count(verdict));
    let Report { requests, writes, base_url, caveat, .. } = report;
    lines.push(format!(
        "\n{held} held, {broken} broken, {not_checked} not checked. Requests to {base_url}: \
         {requests}, of which {writes} wrote.\n{caveat}"
    ));
    lines.extend(report.incomplete.iter().map(|why| format!("Incomplete: {why}")));
    lines.join("\n") + "\n"
}

fn name(finding: &Finding) -> &str {
    if finding.operation == "*" { "the whole API" } else { &finding.operation }
}

fn label(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Held => "held",
        Verdict::Broken => "BROKEN",
        Verdict::NotChecked => "not checked",
    }
}

/// Checks that have the same thing to say share a line.
fn verdicts(findings: &[Finding], verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if verbose {
        for finding in findings {
            lines.push(format!("  {:<12} {}", label(finding.verdict), finding.title()));
            lines.extend(finding.details().iter().map(|line| format!("{:15}{line}", "")));
        }
        return lines;
    }
    for verdict in [Verdict::Held, Verdict::Broken, Verdict::NotChecked] {
        let mut groups: Vec<(Vec<&str>, &str)> = Vec::new();
        for finding in findings.iter().filter(|finding| finding.verdict == verdict) {
            let is_plain = verdict == Verdict::Held && finding.overlay.is_empty();
            let words = if is_plain { "" } else { finding.evidence.as_str() };
            match groups.iter_mut().find(|(_, said)| *said == words) {
                Some((checks, _)) => checks.push(finding.check),
                None => groups.push((vec![finding.check], words)),
            }
        }
        for (checks, words) in groups {
            let colon = if words.is_empty() { "" } else { ": " };
            lines.push(format!("  {:<12} {}{colon}{words}", label(verdict), checks.join(", ")));
        }
    }
    lines
}

fn overlay(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    let mut told: Vec<&[String]> = Vec::new();
    for finding in report.findings.iter().filter(|finding| !finding.overlay.is_empty()) {
        if !told.contains(&&finding.overlay[..]) {
            told.push(&finding.overlay);
            lines.push(format!("  ## {}: {}", name(finding), finding.check));
            lines.extend(finding.overlay.iter().map(|line| format!("  {line}")));
        }
    }
    let head = "\nMend the server, or give the document this overlay:\n\noverlay: 1.1.0\n\
                info: { title: What the audit found, version: 1.0.0 }\nactions:";
    if !lines.is_empty() {
        lines.insert(0, head.to_owned());
    }
    lines
}
