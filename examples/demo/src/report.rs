//! Counting what happened, and putting it in words.

use std::collections::HashSet;

use console::style;
use serde::Serialize;

use crate::Options;
use crate::stage::faults;

#[derive(Debug, Default, Serialize)]
pub struct Figures {
    pub intended: u64,
    pub charged: u64,
    /// Charges beyond an order's first.
    pub duplicated: u64,
    /// Orders with no charge.
    pub lost: u64,
    pub reads: u64,
    pub stale_reads: u64,
    pub requests: u64,
    pub faults: u64,
    /// Requests that the dead region did not answer.
    pub lost_to_outage: u64,
    pub regions_charged: usize,
}

impl Figures {
    /// Compares the orders' references with those of the payments in the ledger.
    pub fn of_charges<'a>(
        intended: impl Iterator<Item = String>,
        charged: impl Iterator<Item = Option<&'a str>>,
    ) -> Self {
        let mut unpaid: HashSet<_> = intended.collect();
        let mut figures = Self { intended: unpaid.len() as u64, ..Self::default() };
        for reference in charged {
            figures.charged += 1;
            figures.duplicated += u64::from(!reference.is_some_and(|paid| unpaid.remove(paid)));
        }
        Self { lost: unpaid.len() as u64, ..figures }
    }
}

pub fn introduction(options: &Options) -> String {
    let Options { orders, callers, replica_lag, .. } = options;
    let faults = faults();
    let [lost, cut, reset, refused] =
        [faults.lose_reply, faults.cut, faults.reset, faults.unavailable].map(|rate| rate * 100.0);
    format!(
        "Two applications each pay {orders} orders, {callers} at a time, and read each payment back.\n\
         The network loses {lost:.0}% of replies, cuts {cut:.0}%, resets {reset:.0}% and answers 503 to \
         {refused:.0}%.\n\
         Reads go to a replica that is {replica_lag} ms behind. Half-way through, a region dies."
    )
}

pub fn table(surefoot: &Figures, retry_loop: &Figures) -> String {
    let row = |label: &str, figure: fn(&Figures) -> u64, is_harm: bool| {
        let cell = |figures, width| {
            let cell = style(format!("{:>width$}", figure(figures)));
            match (is_harm, figure(figures)) {
                (false, _) => cell,
                (true, 0) => cell.green().bold(),
                (true, _) => cell.red().bold(),
            }
        };
        format!("  {label:<18}{}{}", cell(surefoot, 10), cell(retry_loop, 20))
    };
    let notes = "Charges are from the server's ledger; requests and faults from the proxies.\n\
                 A stale read is a 404 for a payment that the server had just confirmed.\n\
                 The plain loop sends no idempotency key and no state token.\n\
                 Both applications are in examples/demo/src.";
    [
        style(format!("  {:<18}{:>10}{:>20}", "", "Surefoot", "Plain retry loop"))
            .bold()
            .to_string(),
        row("Intended", |figures| figures.intended, false),
        row("Charged", |figures| figures.charged, false),
        row("Duplicated", |figures| figures.duplicated, true),
        row("Lost", |figures| figures.lost, true),
        row("Stale reads", |figures| figures.stale_reads, true),
        row("Requests sent", |figures| figures.requests, false),
        row("Faults injected", |figures| figures.faults, false),
        format!("\n{}", style(notes).dim()),
    ]
    .join("\n")
}

#[cfg(test)]
mod tests {
    use super::Figures;

    #[test]
    fn a_duplicate_does_not_make_up_for_a_lost_order() {
        let orders = ["a", "b", "c"].map(String::from).into_iter();
        let figures = Figures::of_charges(orders, [Some("a"), Some("b"), Some("a")].into_iter());
        assert_eq!((figures.charged, figures.duplicated, figures.lost), (3, 1, 1));
    }
}
