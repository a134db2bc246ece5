//! Uploads and downloads.

use std::sync::{Arc, Mutex};

use serde_json::json;
use surefoot::{Body, Direction, ErrorKind, Options, Outcome, Progress};
use surefoot_chaos::{Fault, Faults};

use crate::rig::{Rig, value};
use crate::support::{Scripted, Step, lose, plain, reply, standard};

fn file(text: &str, tag: &str) -> Step {
    reply(200).header("ETag", tag).text(text)
}

#[tokio::test]
async fn a_file_passes_each_way_through_faults_with_progress() {
    let (rig, folder) = (Rig::start(Faults::default()).await, tempfile::tempdir().unwrap());
    let content: Vec<u8> = (0..300_000u32).flat_map(u32::to_le_bytes).collect();
    let [source, copy] = ["report.bin", "copy.bin"].map(|name| folder.path().join(name));
    std::fs::write(&source, &content).unwrap();
    let progress = Arc::new(Mutex::new(Vec::<Progress>::new()));
    let noted = progress.clone();
    let client = rig
        .client()
        .with_options(Options::new().on_progress(move |step| noted.lock().unwrap().push(*step)));

    let (lost, cut) = (Some(Fault::LoseReply), Some(Fault::Cut));
    rig.proxy.script([lost, None, cut, cut, None]);
    let form = Body::multipart(r#"{"purpose":"audit"}"#, vec![("file".into(), Body::file(source))]);
    let reply = client.request("POST", "/files").body(form).await.unwrap();
    let stored = value(reply.body());
    assert_eq!((&stored["name"], &stored["purpose"]), (&json!("report.bin"), &json!("audit")));
    assert!(reply.meta().replayed() && rig.executions("files.upload") == 1);

    let request = client.request("GET", &format!("/files/{}", stored["id"].as_str().unwrap()));
    assert_eq!(request.download().await.unwrap().save(&copy).await.unwrap(), 1_200_000);
    assert!(std::fs::read(copy).unwrap() == content);
    assert_eq!((rig.proxy.counts().lost_replies, rig.proxy.counts().cuts), (1, 2));

    let progress = progress.lock().unwrap();
    let (up, down): (Vec<&Progress>, Vec<_>) =
        progress.iter().partition(|step| step.direction == Direction::Upload);
    assert_eq!(up.iter().filter(|step| Some(step.bytes) == step.total).count(), 2);
    assert!(down.len() > 1 && down.is_sorted_by(|a, b| a.bytes < b.bytes));
    assert_eq!(
        down.last().map(|step| (step.bytes, step.total)),
        Some((1_200_000, Some(1_200_000)))
    );
}

#[tokio::test]
async fn a_retried_form_has_the_same_bytes_and_boundary() {
    let server = Scripted::start([lose(), reply(201)]).await;
    let source = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&source, "content").unwrap();
    let form = Body::multipart("{}", vec![("file".into(), Body::file(source.path()))]);
    standard(&server.url).request("POST", "/files").body(form).await.unwrap();
    let [first, second] = &server.seen()[..] else { panic!("two attempts are made") };
    assert!(first.body.contains("\r\n\r\ncontent\r\n") && first.body == second.body);
    assert_eq!(first.header("Content-Type"), second.header("Content-Type"));
}

#[tokio::test]
async fn a_broken_download_asks_for_the_rest_of_the_same_file() {
    let rest = "x".repeat(100);
    let part =
        reply(206).header("ETag", "\"1\"").header("Content-Range", "bytes 3-102/103").text(&rest);
    // The second server ignores the range.
    for second in [part, file(&format!("abc{rest}"), "\"1\"")] {
        let server = Scripted::start([file("abc", "\"1\"").cut(), second]).await;
        let download = plain(&server.url).request("GET", "/file").download().await.unwrap();
        assert_eq!(download.bytes().await.unwrap(), format!("abc{rest}"));
        assert_eq!(server.headers("Range"), ["", "bytes=3-"]);
        assert_eq!(server.headers("If-Range"), ["", "\"1\""]);
    }
}

#[tokio::test]
async fn two_versions_of_a_file_are_never_joined_and_the_old_copy_stays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report");
    std::fs::write(&path, "old").unwrap();
    for (first, second) in [("\"1\"", "\"2\""), ("W/\"1\"", "W/\"1\"")] {
        let server = Scripted::start([file("abc", first).cut(), file("abXdef", second)]).await;
        let download = plain(&server.url).request("GET", "/file").download().await.unwrap();
        assert_eq!(download.save(&path).await.unwrap_err().kind, ErrorKind::Protocol);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[tokio::test]
async fn a_file_that_answers_a_write_is_not_fetched_again() {
    let server = Scripted::start([file("abc", "\"1\"").cut()]).await;
    let download = standard(&server.url).request("POST", "/speech").download().await.unwrap();
    let error = download.bytes().await.unwrap_err();
    assert_eq!((error.kind, error.outcome), (ErrorKind::Connection, Outcome::Applied));
    assert_eq!(server.seen().len(), 1);
}

#[tokio::test]
async fn the_reply_limit_binds_only_a_file_in_memory() {
    let server = Scripted::start(vec![reply(200).text("abcdef"); 3]).await;
    let request =
        plain(&server.url).request("GET", "/file").options(Options::new().max_reply_bytes(4));
    let download = async || request.clone().download().await.unwrap();
    assert_eq!(download().await.bytes().await.unwrap_err().kind, ErrorKind::TooLarge);
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(download().await.save(folder.path().join("file")).await.unwrap(), 6);
    let error = download().await.save(folder.path().join("absent/file")).await.unwrap_err();
    assert!(error.message.contains("absent/file"), "{error}");
}

#[tokio::test]
async fn a_copy_that_is_still_current_is_not_emptied() {
    let server = Scripted::start([reply(304).text("")]).await;
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&copy, "current").unwrap();
    let request = plain(&server.url).request("GET", "/file").header("If-None-Match", "\"1\"");
    assert_eq!(request.download().await.unwrap().save(&copy).await.unwrap(), 0);
    assert_eq!(std::fs::read_to_string(&copy).unwrap(), "current");
}

#[cfg(unix)]
#[tokio::test]
async fn saving_writes_through_a_link_and_keeps_a_private_file_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (server, folder) =
        (Scripted::start([reply(200).text("new")]).await, tempfile::tempdir().unwrap());
    let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
    std::fs::write(&real, "old").unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    plain(&server.url).request("GET", "/file").download().await.unwrap().save(&link).await.unwrap();
    assert_eq!(std::fs::read_to_string(&real).unwrap(), "new");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn hashing_a_body_is_part_of_the_call() {
    let server = Scripted::start([]).await;
    let upload = |body| standard(&server.url).request("POST", "/files").body(body);
    let stalls =
        || -> surefoot::transport::ByteStream { Box::pin(futures_util::stream::pending()) };
    let late = upload(Body::source(stalls)).deadline(std::time::Duration::from_millis(20));
    let late = late.await.unwrap_err();
    assert_eq!((late.kind, late.outcome), (ErrorKind::Timeout, Outcome::NotApplied));

    // An earlier run may have used the key.
    let (file, cancel) = (tempfile::NamedTempFile::new().unwrap(), surefoot::Cancel::new());
    cancel.cancel();
    let keyed = upload(Body::file(file.path())).idempotency_key("report-1");
    let error = keyed.options(Options::new().cancel(cancel)).await.unwrap_err();
    assert!(surefoot::Intent::import(&error.intent().unwrap().export()).unwrap().is_redacted());
    assert!(server.seen().is_empty());
}
