//! What an application is up against: a fresh two-region server, a failing network in front of each
//! region, and an outage half-way through the orders.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use surefoot_chaos::{Counts, Faults, Proxy};
use surefoot_sandbox::{REGIONS, Sandbox, Settings, StateTokens};

use crate::Options;
use crate::report::Figures;

pub const HOME: &str = REGIONS[0];

pub fn faults() -> Faults {
    let calm = Faults { retry_after: None, ..Faults::default() };
    Faults { lose_reply: 0.06, cut: 0.02, reset: 0.02, unavailable: 0.02, ..calm }
}

#[derive(Clone)]
pub struct Order {
    pub reference: String,
    pub amount: i64,
}

pub struct Stage<'a> {
    pub sandbox: Sandbox,
    /// The way to each region, the home region first.
    pub networks: Vec<Proxy>,
    pub options: &'a Options,
    bar: ProgressBar,
    reads: AtomicU32,
    stale_reads: AtomicU32,
}

impl<'a> Stage<'a> {
    pub async fn set(title: &str, options: &'a Options) -> Result<Self> {
        let mut settings = Settings::default();
        settings.conditions.replica_lag_ms = options.replica_lag;
        if options.one_token {
            settings.conditions.state_tokens = StateTokens::One;
        }
        let sandbox = Sandbox::start(settings)?;
        let mut networks = Vec::new();
        for (region, offset) in sandbox.info().regions.iter().zip(0..) {
            let seed = options.seed.wrapping_add(offset);
            let network = Proxy::to(&region.url).seed(seed).faults(faults()).start().await?;
            sandbox
                .configure(|now| drop(now.advertise.insert(region.name.clone(), network.url())))?;
            networks.push(network);
        }

        eprintln!("\n{}", console::style(title).bold().for_stderr());
        let style =
            ProgressStyle::with_template("  {bar:40.cyan/black.bright} {pos}/{len} orders")?;
        let bar = ProgressBar::new(options.orders.into()).with_style(style.progress_chars("━━─"));
        Ok(Self { sandbox, networks, options, bar, reads: 0.into(), stale_reads: 0.into() })
    }

    /// Gives every order to `pay`, several at once, and takes the home region down half-way.
    pub async fn take_orders(&self, pay: impl AsyncFn(Order) -> Result<()>) -> Result<()> {
        let pay = &pay;
        let orders = stream::iter(0..self.options.orders).map(|number| async move {
            if number == self.options.orders / 2 {
                tokio::try_join!(self.lose_home(), pay(order(number)))?;
            } else {
                pay(order(number)).await?;
            }
            self.bar.inc(1);
            Ok(())
        });
        orders.buffer_unordered(self.options.callers as usize).try_collect().await
    }

    /// The region hangs before it dies, as real ones do: it commits writes and sends no replies.
    async fn lose_home(&self) -> Result<()> {
        self.sandbox.configure(|now| now.reply_delay_ms = 60_000)?;
        tokio::time::sleep(Duration::from_millis(300)).await;
        self.sandbox.configure(|now| now.reply_delay_ms = 0)?;
        self.sandbox.stop_region(HOME)?;
        self.say(&format!("{HOME} went down"));
        Ok(())
    }

    pub fn restore_home(&self) -> Result<()> {
        self.sandbox.restore_region(HOME)?;
        self.say(&format!("{HOME} came back"));
        Ok(())
    }

    /// Records the server's answer on a payment that it had already confirmed.
    pub fn read_back(&self, found: bool) {
        self.reads.fetch_add(1, Relaxed);
        self.stale_reads.fetch_add((!found).into(), Relaxed);
    }

    pub fn say(&self, news: &str) {
        self.bar.suspend(|| eprintln!("  {news}"));
    }

    pub fn figures(self) -> Result<Figures> {
        self.bar.finish();
        // A finished bar leaves the cursor at its end.
        if !self.bar.is_hidden() {
            eprintln!();
        }
        let ledger = self.sandbox.ledger()?;
        let intended = (0..self.options.orders).map(|number| order(number).reference);
        let charged = ledger.payments.iter().map(|payment| payment.reference.as_deref());
        let network = |count: fn(&Counts) -> u64| {
            self.networks.iter().map(|network| count(&network.counts())).sum()
        };
        Ok(Figures {
            reads: self.reads.load(Relaxed).into(),
            stale_reads: self.stale_reads.load(Relaxed).into(),
            requests: network(|counts| counts.requests),
            faults: network(Counts::faults),
            lost_to_outage: network(|counts| counts.upstream_failures),
            regions_charged: REGIONS
                .iter()
                .filter(|region| ledger.payments.iter().any(|paid| paid.region == **region))
                .count(),
            ..Figures::of_charges(intended, charged)
        })
    }
}

fn order(number: u32) -> Order {
    Order { reference: format!("order-{number}"), amount: 1000 + i64::from(number) }
}
