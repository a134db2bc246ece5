//! `surefoot sandbox` and `surefoot chaos`, as processes.

use std::net::TcpListener;

use serde_json::Value;

use crate::support::{Api, Folder, PAYMENT, Ran, Running};

#[test]
fn the_sandbox_prints_its_addresses_and_keeps_its_data_across_a_restart() {
    let folder = Folder::new();
    let call = |info: &Value, line: &str| {
        let mut command =
            folder.command(&format!("call api.yaml {line} --base-url {}", info["url"]));
        Ran::of(command.env("SUREFOOT_TOKEN", info["token"].as_str().unwrap())).exits(0)
    };
    let start = || Running::start(&mut folder.command("sandbox --data shop.db --replica-lag 0s"));

    let mut first = start();
    let paid = call(&first.line(), &format!("payments.create --body '{PAYMENT}'")).json();
    first.signal("INT").exits(0);
    let mut second = start();
    assert_eq!(call(&second.line(), "payments.list --all").lines(), [paid]);
}

#[test]
fn chaos_injects_faults_and_reports_them_when_stopped() {
    let api = Api::new();
    let region = &api.sandbox.info().regions[0];
    let line = format!("chaos --upstream {} --lose-reply 100%", region.url);
    let mut chaos = Running::start(&mut api.folder.command(&line));
    let url = chaos.line()["url"].as_str().unwrap().to_owned();
    api.sandbox.configure(|now| drop(now.advertise.insert(region.name.clone(), url))).unwrap();

    api.call(&format!("payments.create --body '{PAYMENT}' --attempts 3")).exits(3);
    let counts = chaos.signal("TERM").exits(0).says("3 faults in 3 requests").json();
    assert_eq!(counts["lost_replies"], 3);
    assert_eq!((api.requests(), api.payments()), (3, 1));
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    for server in ["sandbox".to_owned(), format!("chaos --upstream http://{address}")] {
        let ran = Folder::new().run(&format!("{server} --port {}", address.port()));
        ran.exits(1).says(&address.to_string()).says("another port");
    }
}
