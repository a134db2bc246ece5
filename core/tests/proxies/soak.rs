//! Many writes through each proxy, while replies are lost, servers die and the proxy reloads.

use std::thread;
use std::time::Duration;

use crate::drivers::{self, Job, Report};
use crate::ledger::Ledger;
use crate::plan::{Api, Fault, Write};
use crate::proxy::{Program, Protocol, Proxy};
use crate::upstream::{Upstream, calm_file};
use crate::verdict::{HEADING, Run};

/// For each proxy and protocol. It is enough for a server to die under every kind of write.
const WRITES: usize = 3_500;

#[test]
#[ignore = "slow: needs nginx and HAProxy"]
fn the_native_transport_repeats_no_write_and_reports_no_false_outcome() {
    soak(drivers::native);
}

#[test]
#[ignore = "slow: needs nginx, HAProxy, Node and the built npm package"]
fn node_repeats_no_write_and_reports_no_false_outcome() {
    soak(drivers::node);
}

fn soak(driver: fn(&Job) -> Report) {
    println!("\n{HEADING}");
    let mut failures = Vec::new();
    for program in Program::ALL {
        for protocol in Protocol::ALL {
            let run = run(program, protocol, driver);
            println!("{}", run.row());
            let place = format!("{}, {}", program.name(), protocol.name());
            failures.extend(run.failures().iter().map(|failure| format!("{place}: {failure}")));
        }
    }
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn run(program: Program, protocol: Protocol, driver: fn(&Job) -> Report) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::create(folder.path());
    let mut upstreams = [(); 2].map(|()| Upstream::start(folder.path()));
    let mut proxy = Proxy::start(program, protocol, &upstreams, folder.path());
    let job = Job {
        url: proxy.url.clone(),
        root_certificate: proxy.root_certificate.clone(),
        contracts: Api::ALL.map(|api| (api, api.contract())).into(),
        writes: (0..WRITES).map(Write::new).collect(),
        lanes: 16,
        calm_file: calm_file(folder.path()),
        resumes: 10,
        limit_seconds: 600,
    };

    let (mut seen, mut kills) = (0, 0);
    let report = thread::scope(|threads| {
        let driving = threads.spawn(|| driver(&job));
        while !driving.is_finished() {
            thread::sleep(Duration::from_millis(10));
            for arrival in ledger.arrivals_after(seen) {
                seen += 1;
                if arrival.fault == Fault::Reload {
                    proxy.reload();
                } else if arrival.fault == Fault::Die {
                    let is_it = |server: &&mut Upstream| server.address().port() == arrival.server;
                    upstreams.iter_mut().find(is_it).unwrap().kill_and_restart();
                    kills += 1;
                }
            }
        }
        driving.join().unwrap()
    });

    // Nothing may still be on its way when the ledger is read.
    drop((proxy, upstreams));
    let arrivals = (0..WRITES).map(|number| ledger.arrivals_of(number)).collect();
    Run { program, protocol, writes: job.writes, report, arrivals, kills }
}
