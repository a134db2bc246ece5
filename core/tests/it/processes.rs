//! Several processes on one journal, and children of `fork`.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use surefoot::journal::{Journal, SqliteJournal};
use tokio::runtime::{Builder, Runtime};

use crate::authority::serve_plain;
use crate::fixtures::{part, passed, rerun};
use crate::journal::{intent, journalled, pending_ids, place};
use crate::support::plain;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Waits with no runtime at all.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        match work.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop())) {
            std::task::Poll::Ready(value) => return value,
            std::task::Poll::Pending => std::thread::sleep(Duration::from_micros(200)),
        }
    }
}

/// Starts a process that lives until its input is closed, and returns the lines that it prints.
pub fn start(mut command: Command) -> (Child, impl Iterator<Item = String>) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    (child, lines)
}

pub fn until_input_ends() {
    std::io::stdin().read_line(&mut String::new()).unwrap();
}

/// Runs `work` in a child of `fork`, and returns the child's id.
#[expect(unsafe_code, reason = "it forks")]
fn fork(work: impl FnOnce()) -> i32 {
    // SAFETY: the process runs only one test, and the child never returns to the harness.
    unsafe {
        let child = libc::fork();
        assert!(child >= 0);
        if child == 0 {
            libc::alarm(60);
            libc::_exit(
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err().into(),
            );
        }
        child
    }
}

#[expect(unsafe_code, reason = "it waits for a forked child")]
fn exit_status(child: i32) -> i32 {
    let mut status = -1;
    // SAFETY: the pointer is to a local.
    unsafe { libc::waitpid(child, &mut status, 0) };
    status
}

#[test]
fn a_lock_dies_with_its_process_even_if_a_forked_child_lives_on() {
    if let Some(path) = part() {
        let journal = SqliteJournal::open(path).unwrap();
        let _held = block_on(journal.begin(intent("held"))).unwrap();
        fork(until_input_ends);
        println!("holding");
        return until_input_ends();
    }
    let (_folder, path) = place();
    let test = "processes::a_lock_dies_with_its_process_even_if_a_forked_child_lives_on";
    let (mut holder, mut lines) = start(rerun(test, path.to_str().unwrap()));
    let _keeps_the_fork_alive = holder.stdin.take();
    assert!(lines.any(|line| line == "holding"));

    let journal = SqliteJournal::open(&path).unwrap();
    assert!(block_on(pending_ids(&journal)).is_empty());
    assert!(!block_on(journal.dismiss("held")).unwrap());
    let second = block_on(journal.begin(intent("held"))).unwrap();
    assert!(second.earlier.unwrap().running);
    block_on(second.hold.settle(false)).unwrap();

    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(block_on(pending_ids(&journal)), ["held"]);
}

#[tokio::test]
async fn processes_that_create_and_use_one_journal_at_once_lose_nothing() {
    if let Some(part) = part() {
        let (name, path) = part.split_once(' ').unwrap();
        let journal = &SqliteJournal::open(path).unwrap();
        let work = (0..5).map(|task| async move {
            for number in 0..10 {
                let begun =
                    journal.begin(intent(&format!("{name}-{task}-{number}"))).await.unwrap();
                assert!(begun.earlier.is_none());
                if number % 2 == 0 {
                    begun.hold.settle(number % 4 == 0).await.unwrap();
                }
            }
        });
        join_all(work).await;
        return;
    }
    let (_folder, path) = place();
    let test = "processes::processes_that_create_and_use_one_journal_at_once_lose_nothing";
    join_all((0..4).map(|name| passed(rerun(test, &format!("{name} {}", path.display()))))).await;
    let pending = pending_ids(&SqliteJournal::open(&path).unwrap()).await;
    assert_eq!(pending.iter().collect::<BTreeSet<_>>().len(), 4 * 5 * 5);
    assert!(pending.iter().all(|id| id.ends_with(['1', '3', '5', '7', '9'])));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_forked_child_uses_an_inherited_client_with_its_own_sockets_and_keys() {
    const CHILDREN: usize = 8;
    if let Some(url) = part() {
        return std::thread::spawn(move || fork_while_busy(&url, CHILDREN)).join().unwrap();
    }
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let server = serve_plain(move |request, peer| {
        let key = request.headers()["idempotency-key"].clone();
        record.lock().unwrap().push((request.uri().path().to_owned(), peer.port, key));
        http::Response::new("{}".into())
    })
    .await;
    let test = "processes::a_forked_child_uses_an_inherited_client_with_its_own_sockets_and_keys";
    passed(rerun(test, &server.url)).await;

    let seen = seen.lock().unwrap();
    let ports = |path| seen.iter().filter(|s| s.0 == path).map(|s| s.1).collect::<BTreeSet<_>>();
    assert!(ports("/parent").is_disjoint(&ports("/child")));
    assert_eq!((ports("/parent").len(), ports("/child").len()), (1, CHILDREN));
    assert_eq!(seen.iter().map(|s| &s.2).collect::<BTreeSet<_>>().len(), CHILDREN + 2);
}

/// Forks while a connection is pooled, an entry is held, and another thread keeps committing.
fn fork_while_busy(url: &str, children: usize) {
    let ((_folder, path), parent) = (place(), runtime());
    let journal = SqliteJournal::open(&path).unwrap();
    let client = journalled(url, &path).journal(journal.clone()).build().unwrap();
    parent.block_on(client.request("POST", "/parent").send()).unwrap();
    let mut held = Some(block_on(journal.begin(intent("the parent's"))).unwrap());
    let done = AtomicBool::new(false);

    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                let begun = block_on(journal.begin(intent("busy"))).unwrap();
                block_on(begun.hold.settle(true)).unwrap();
            }
        });
        let forked: Vec<_> = (0..children)
            .map(|number| {
                // The other thread is then nearly always inside a transaction.
                std::thread::sleep(Duration::from_millis(20));
                exit_status(fork(|| {
                    runtime().block_on(client.request("POST", "/child").send()).unwrap();
                    block_on(held.take().unwrap().hold.settle(true)).unwrap();
                    assert!(block_on(pending_ids(&journal)).iter().all(|id| id.contains("child")));
                    block_on(journal.begin(intent(&format!("child {number}")))).unwrap();
                }))
            })
            .take_while(|status| *status == 0)
            .collect();
        done.store(true, Ordering::Relaxed);
        assert_eq!(forked.len(), children, "a child failed");
    });
    parent.block_on(client.request("POST", "/parent").send()).unwrap();
    drop(held);
    assert_eq!(block_on(pending_ids(&journal)).len(), children + 1);
}

#[tokio::test]
async fn a_download_goes_on_after_a_forked_child_has_dropped_its_copy() {
    if part().is_some() {
        return std::thread::spawn(fork_while_downloading).join().unwrap();
    }
    let test = "processes::a_download_goes_on_after_a_forked_child_has_dropped_its_copy";
    passed(rerun(test, "parent")).await;
}

fn fork_while_downloading() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (client, parent) =
        (plain(&format!("http://{}", listener.local_addr().unwrap())), runtime());
    let server = std::thread::spawn(move || {
        let mut socket = listener.accept().unwrap().0;
        BufReader::new(&socket).lines().map(Result::unwrap).find(String::is_empty).unwrap();
        socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\n").unwrap();
        socket
    });
    let mut download = Some(parent.block_on(client.request("GET", "/file").download()).unwrap());
    let mut socket = server.join().unwrap();

    assert_eq!(exit_status(fork(|| drop(download.take()))), 0);
    socket.write_all(b"rest").unwrap();
    assert_eq!(parent.block_on(download.unwrap().bytes()).unwrap(), "rest");
}
