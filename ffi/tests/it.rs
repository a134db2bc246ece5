//! What Kotlin and Swift rely on, and cannot provoke or time from their side.

use std::io::Read;
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake, Waker};

use futures_util::FutureExt;
use serde_json::{Value, json};
use surefoot_ffi::*;

fn wait<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

fn client(base_url: &str, transport: Option<Arc<dyn CoreTransport>>) -> CoreClient {
    let setup = CoreSetup {
        api: "standard".into(),
        settings: json!({ "base_url": base_url }).to_string(),
        credentials: Vec::new(),
        listener: None,
        hears_debug: false,
        transport,
        transport_may_resend: false,
        mock: None,
    };
    CoreClient::new(setup).unwrap()
}

fn payment(body: CoreBody) -> CoreCall {
    let target = CoreTarget::Plain { method: "POST".into(), path: "/payments".into() };
    CoreCall {
        target,
        options: String::new(),
        body,
        cancel: None,
        progress: None,
        tracer: None,
        refusal: None,
    }
}

fn amount() -> CoreBody {
    CoreBody::Json { json: r#"{"amount":1}"#.into() }
}

fn problem<T>(result: Result<T, CoreFailure>) -> (Value, Option<Arc<CoreIntent>>) {
    let Err(CoreFailure::Failed { problem }) = result else { panic!("it did not fail") };
    (serde_json::from_str(&problem.record).unwrap(), problem.intent)
}

/// Gives its pieces from the last to the first.
#[derive(Default)]
struct Pieces {
    left: Mutex<Vec<Result<&'static str, &'static str>>>,
    finished: AtomicUsize,
}

#[async_trait::async_trait]
impl CoreReader for Pieces {
    async fn read(&self) -> Result<Option<Blob>, CoreHostFailure> {
        let piece = self.left.lock().unwrap().pop().transpose();
        piece
            .map(|piece| piece.map(|text| Blob(text.into())))
            .map_err(|reason| CoreHostFailure::NotSent { reason: reason.into() })
    }

    fn finish(&self) -> Result<(), CoreHostFailure> {
        self.finished.fetch_add(1, SeqCst);
        Ok(())
    }
}

/// Reads the upload, and panics on as many requests as it is told to.
#[derive(Default)]
struct Host {
    panics: usize,
    keys: Mutex<Vec<String>>,
}

#[async_trait::async_trait]
impl CoreTransport for Host {
    async fn send(&self, request: CoreRequest) -> Result<CoreResponse, CoreHostFailure> {
        let key = request.headers.into_iter().find(|header| header.name == "idempotency-key");
        self.keys.lock().unwrap().push(key.unwrap().value);
        let seen = self.keys.lock().unwrap().len();
        assert!(seen > self.panics, "a secret");
        if let CoreRequestBody::Streamed { upload, .. } = request.body {
            while upload.read().await?.is_some() {}
        }
        let body = Arc::new(Pieces { left: vec![Ok("}"), Ok("{")].into(), ..Pieces::default() });
        Ok(CoreResponse { status: 201, headers: Vec::new(), body })
    }
}

#[test]
fn a_dropped_write_is_pending_at_once_and_its_connection_closes() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = client(&format!("http://{}", server.local_addr().unwrap()), None);
    for round in 1..=20 {
        let mut sending = Box::pin(client.send(payment(amount())));
        assert!((&mut sending).now_or_never().is_none());
        let (mut connection, _) = server.accept().unwrap();
        connection.read_exact(&mut [0; 4]).unwrap();
        drop(sending);
        assert_eq!(wait(client.pending()).unwrap().len(), round);
        connection.read_to_end(&mut Vec::new()).unwrap();
    }
}

/// Answers 201 once it is let, with a body that is whole or breaks off.
struct Held {
    gate: tokio::sync::Semaphore,
    body: Result<&'static str, &'static str>,
    seen: AtomicUsize,
}

#[async_trait::async_trait]
impl CoreTransport for Held {
    async fn send(&self, _: CoreRequest) -> Result<CoreResponse, CoreHostFailure> {
        self.gate.acquire().await.unwrap().forget();
        self.seen.fetch_add(1, SeqCst);
        let body = Arc::new(Pieces { left: vec![self.body].into(), ..Pieces::default() });
        Ok(CoreResponse { status: 201, headers: Vec::new(), body })
    }
}

#[test]
fn a_write_that_ended_and_was_never_collected_is_pending() {
    for body in [Ok("{}"), Err("the connection broke")] {
        let host = Arc::new(Held { gate: tokio::sync::Semaphore::new(0), body, seen: 0.into() });
        let client = client("http://127.0.0.1:9", Some(host.clone()));
        let mut call = payment(amount());
        call.options = json!({ "retry": { "max_attempts": 1 } }).to_string();
        let mut sending = Box::pin(client.send(call));
        let (sender, woken) = mpsc::channel();
        let waker = Waker::from(Arc::new(Signal(sender)));
        assert!(sending.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        host.gate.add_permits(1);
        woken.recv().unwrap();
        assert_eq!((host.seen.load(SeqCst), wait(client.pending()).unwrap().len()), (1, 0));

        drop(sending);
        assert_eq!(wait(client.pending()).unwrap().len(), 1, "{body:?}");
    }
}

struct Signal(mpsc::Sender<()>);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.0.send(()).unwrap();
    }
}

#[test]
fn a_panic_in_a_write_leaves_it_unknown_and_it_resumes_under_its_key() {
    let host = Arc::new(Host { panics: 1, ..Host::default() });
    let client = client("http://127.0.0.1:9", Some(host.clone()));

    let (record, intent) = problem(wait(client.send(payment(amount()))));
    assert_eq!((&record["kind"], &record["outcome"]), (&json!("internal"), &json!("unknown")));
    assert!(!record.to_string().contains("secret"));
    assert_eq!(wait(client.pending()).unwrap().len(), 1);

    let reply = wait(client.resume(intent.unwrap(), None)).unwrap();
    assert_eq!((reply.status, reply.data), (201, Blob("{}".into())));
    let keys = host.keys.lock().unwrap();
    assert_eq!(*keys, [keys[0].as_str(); 2]);
}

#[test]
fn an_upload_that_fails_half_way_is_never_called_unsent() {
    let host = Arc::new(Host::default());
    let client = client("http://127.0.0.1:9", Some(host.clone()));
    let left = vec![Err("the disk is gone"), Ok("half")].into();
    let reader = Arc::new(Pieces { left, ..Pieces::default() });
    let content = CoreContent::Once { reader: reader.clone(), length: None };
    let file = CoreFile { content, name: None, media_type: None };

    let (record, _) = problem(wait(client.send(payment(CoreBody::Raw { file }))));
    assert_eq!((&record["kind"], &record["outcome"]), (&json!("invalid_input"), &json!("unknown")));
    assert!(record["message"].as_str().unwrap().contains("the disk is gone"));
    assert_eq!((host.keys.lock().unwrap().len(), reader.finished.load(SeqCst)), (1, 1));
}
