//! `surefoot mock`: as a process here, and as a library in the modules beneath.

mod contract;
mod flows;
mod promises;
mod resources;
mod served;

use crate::support::{Folder, PAYMENT, Ran, Running};

#[test]
fn it_serves_the_project_on_loopback_and_breaks_what_it_is_told_to() {
    let folder = Folder::new();
    folder.run("init api.yaml").exits(0);
    let mut mock = Running::start(&mut folder.command("mock --break replay=payments.create"));
    let info = mock.line();
    assert!(info["url"].as_str().unwrap().starts_with("http://127.0.0.1:"), "{info}");
    assert_eq!(info["tokens"]["merchant"], info["token"]);

    let pay = format!("payments.create --body '{PAYMENT}' --idempotency-key same");
    let [first, second] = [(); 2].map(|()| {
        let mut call = folder.command(&format!("call api.yaml {pay} --base-url {}", info["url"]));
        Ran::of(call.env("SUREFOOT_TOKEN", "anything")).exits(0).json()
    });
    assert_eq!((&first["amount"], &second["amount"]), (&2500.into(), &2500.into()));
    assert_ne!(first["id"], second["id"]);
    mock.signal("INT").exits(0).says("19 operations");
}

#[test]
fn a_setting_that_would_rehearse_nothing_is_refused() {
    let folder = Folder::new();
    for (options, remedy) in [
        ("--break replays", "replay-marker"),
        ("--break paging-total", "declare it in an overlay"),
        ("--break replay=payments.get", "does not promise `replay`"),
        ("--break replay=payments.make", "payments.create"),
        ("--items 10001", "at most 10000"),
        (r#"--conditions '{"lose_reply": 1}'"#, "lose_replies"),
    ] {
        folder.run(&format!("mock api.yaml {options}")).exits(2).says(remedy);
    }
    let broken = r#"sandbox --conditions '{"broken": [{"promise": "replay"}]}'"#;
    folder.run(broken).exits(2).says("surefoot mock");
}
