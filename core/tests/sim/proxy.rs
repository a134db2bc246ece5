//! What lies between the transport and the server: it loses, delays and repeats requests, and
//! answers in the server's place.

use std::future::{pending, poll_fn};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use surefoot::transport::{TransportError, TransportErrorKind};

use crate::counters::Fault;
use crate::history::Resender;
use crate::network::Sent;
use crate::plan::Op;
use crate::runtime::{percent, pick, sleep, spawn, up_to};
use crate::server::{Reply, serve};
use crate::world::{strikes, with};

const LATE_MS: u64 = 25_000;

/// Where a reply is left. The client may have gone by then.
#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<(Option<Reply>, Option<Waker>)>>);

pub async fn relay(sent: &Sent, browser: bool) -> Result<Reply, TransportError> {
    if with(|world| world.is_down(sent.region)) {
        return if percent(50) { Ok(Reply::bare(502)) } else { lose().await };
    }
    if sent.op != Op::Read && strikes(Fault::GatewayNotFound) {
        return Ok(Reply::page(404));
    }
    // Unprotected writes are few, and they are the ones that a browser's resend can repeat.
    let chances = if sent.op == Op::Unprotected { 8 } else { 1 };
    let resent_by = if browser && (0..chances).any(|_| strikes(Fault::UnseenResend)) {
        Some(Resender::Browser)
    } else {
        (sent.op != Op::Unprotected && strikes(Fault::ProxyResend)).then_some(Resender::Proxy)
    };
    if resent_by.is_some() {
        launch(sent.clone(), false);
        sleep(up_to(60)).await;
    }
    if strikes(Fault::RequestLost) {
        return lose().await;
    }
    let in_its_place = match () {
        () if strikes(Fault::GatewayError) => Some(Reply::bare(pick(&[408, 499, 502, 504, 524]))),
        () => strikes(Fault::GatewayPage).then(|| Reply::page(200)),
    };
    if let Some(reply) = in_its_place {
        if percent(50) {
            launch(sent.clone(), false);
        }
        sleep(up_to(60)).await;
        return Ok(reply);
    }
    let is_lost = strikes(Fault::ReplyLost);
    let mailbox = launch(sent.clone(), !is_lost);
    if is_lost {
        return lose().await;
    }
    Ok(Reply { resent_by, ..mailbox.receive().await })
}

/// The connection breaks, or goes silent for good.
pub async fn lose<T>() -> Result<T, TransportError> {
    if percent(30) {
        pending::<()>().await;
    }
    sleep(up_to(60)).await;
    Err(TransportError::new(TransportErrorKind::Broken, "reset"))
}

/// From here a request goes on, whatever becomes of its sender.
fn launch(sent: Sent, is_relayed_back: bool) -> Mailbox {
    let mailbox = Mailbox::default();
    let back = mailbox.clone();
    spawn(async move {
        let travel = |late| up_to(if strikes(late) { pick(&[500, LATE_MS]) } else { 20 });
        sleep(travel(Fault::RequestLate)).await;
        with(|world| world.arrived(&sent));
        let reply = serve(&sent).await;
        // A late copy of anything but a recorded request would be a new request to any server.
        let is_recorded = sent.op == Op::Keyed && matches!(reply.status, 200 | 402);
        if is_recorded && strikes(Fault::RequestDuplicated) {
            let copy = sent.clone();
            spawn(async move {
                sleep(up_to(5000)).await;
                serve(&copy).await;
            });
        }
        sleep(travel(Fault::ReplyLate)).await;
        if is_relayed_back {
            with(|world| world.reply_is_ready(&sent, &reply));
        }
        back.put(reply);
    });
    mailbox
}

impl Mailbox {
    fn put(&self, reply: Reply) {
        let (slot, waker) = &mut *self.0.lock().unwrap();
        *slot = Some(reply);
        waker.take().into_iter().for_each(Waker::wake);
    }

    async fn receive(&self) -> Reply {
        poll_fn(|context| {
            let (slot, waker) = &mut *self.0.lock().unwrap();
            *waker = Some(context.waker().clone());
            slot.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}
