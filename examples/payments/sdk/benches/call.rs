//! The cost of a typed call, as a multiple of the same exchange by bare reqwest and serde.
//!
//! Both talk to one loopback server that does no work, which is the case least kind to the SDK.
//! They take turns, and the ratio is the median over the rounds.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Instant;

use payments::Client;
use payments::types::NewPayment;
use serde::{Deserialize, Serialize};

const ROUNDS: usize = 101;
const CALLS: u32 = 50;
const PAYMENT: &str = r#"{"id":"pay_0123456789abcdef","amount":2500,"currency":"usd","reference":"order-1234","status":"succeeded","created_at":"2030-01-31T09:30:00Z"}"#;

#[derive(Serialize)]
struct BareNewPayment<'a> {
    amount: i64,
    currency: &'a str,
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct BarePayment {
    id: String,
    amount: i64,
    currency: String,
    reference: Option<String>,
    status: BareStatus,
    created_at: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum BareStatus {
    Succeeded,
    Refunded,
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct BarePage {
    data: Vec<BarePayment>,
    next_cursor: Option<String>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let url = serve();
    let sdk = Client::builder().base_url(&url).token("token").build().unwrap();
    let _ = rustls::crypto::ring::default_provider().install_default();
    let bare = reqwest::Client::builder().no_proxy().build().unwrap();
    let fetch = async |request: reqwest::RequestBuilder| {
        let reply = request.bearer_auth("token").send().await.unwrap();
        reply.error_for_status().unwrap().bytes().await.unwrap()
    };

    println!("| Call | reqwest + serde | SDK | Ratio |\n|---|--:|--:|--:|");
    let get = async || {
        let body = fetch(bare.get(format!("{url}/payments/pay_1"))).await;
        serde_json::from_slice::<BarePayment>(&body).unwrap()
    };
    compare("fetch one", get, async || sdk.payments().get("pay_1").await.unwrap()).await;

    let post = async || {
        let body = serde_json::to_vec(&BareNewPayment { amount: 2500, currency: "usd" }).unwrap();
        let post = bare.post(format!("{url}/payments")).header("content-type", "application/json");
        serde_json::from_slice::<BarePayment>(&fetch(post.body(body)).await).unwrap()
    };
    let create = async || sdk.payments().create(NewPayment::new(2500, "usd")).await.unwrap();
    compare("keyed write", post, create).await;

    let list = async || {
        let body = fetch(bare.get(format!("{url}/payments"))).await;
        serde_json::from_slice::<BarePage>(&body).unwrap()
    };
    compare("page of 100", list, async || sdk.payments().list().await.unwrap()).await;
}

async fn compare<A, B>(name: &str, bare: impl AsyncFn() -> A, sdk: impl AsyncFn() -> B) {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push((microseconds(&bare).await, microseconds(&sdk).await));
    }
    rounds.sort_by(|a, b| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
    let (bare, sdk) = rounds[ROUNDS / 2];
    println!("| {name} | {bare:.0} µs | {sdk:.0} µs | {:.2} |", sdk / bare);
}

async fn microseconds<T>(call: &impl AsyncFn() -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..CALLS {
        black_box(call().await);
    }
    (start.elapsed() / CALLS).as_secs_f64() * 1e6
}

fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let discovery = format!(r#"{{"endpoint":"{url}","region":"here"}}"#);
    let page = format!(r#"{{"data":[{}],"next_cursor":null}}"#, [PAYMENT; 100].join(","));
    let replies = [("GET /discovery ", &*discovery), ("GET /payments ", &page), ("", PAYMENT)];
    let replies = replies.map(|(start, body)| {
        let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length";
        (start, format!("{head}: {}\r\n\r\n{body}", body.len()))
    });
    std::thread::spawn(move || {
        for socket in listener.incoming() {
            let replies = replies.clone();
            std::thread::spawn(move || answer(&socket?, &replies));
        }
    });
    url
}

fn answer(mut socket: &TcpStream, replies: &[(&str, String)]) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    let mut reader = BufReader::new(socket);
    let mut head = String::new();
    while reader.read_line(&mut head)? > 0 {
        if head.ends_with("\r\n\r\n") {
            let length =
                head.lines().find_map(|l| l.strip_prefix("content-length: ")?.parse().ok());
            reader.read_exact(&mut vec![0; length.unwrap_or(0)])?;
            let (_, reply) = replies.iter().find(|(start, _)| head.starts_with(start)).unwrap();
            socket.write_all(reply.as_bytes())?;
            head.clear();
        }
    }
    Ok(())
}
