//! A port that can be opened, closed with all its connections, and opened again.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::Error;
use crate::shared::lock;

/// Marks a response that is never sent: the connection closes in its place.
#[derive(Clone, Copy)]
pub struct HangUp;

pub struct Listener {
    address: SocketAddr,
    state: Mutex<State>,
}

enum State {
    Open {
        stop: oneshot::Sender<()>,
        stopped: mpsc::Receiver<()>,
    },
    /// A socket that is bound but not listening refuses connections, and keeps the port ours.
    Closed(Option<TcpSocket>),
}

impl Listener {
    pub fn reserve(address: SocketAddr) -> Result<Self, Error> {
        let socket = bind(address).map_err(|cause| Error::Listen { address, cause })?;
        Ok(Self { address: socket.local_addr()?, state: Mutex::new(State::Closed(Some(socket))) })
    }

    pub fn url(&self) -> String {
        let mut address = self.address;
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        format!("http://{address}")
    }

    pub fn is_open(&self) -> bool {
        matches!(*lock(&self.state), State::Open { .. })
    }

    pub fn start(&self, runtime: &Handle, router: Router) -> Result<(), Error> {
        let mut state = lock(&self.state);
        let State::Closed(reserved) = &mut *state else { return Ok(()) };
        let _entered = runtime.enter();
        let address = self.address;
        let socket = reserved.take().map_or_else(|| bind(address), Ok);
        let listener = socket
            .and_then(|socket| socket.listen(1024))
            .map_err(|cause| Error::Listen { address, cause })?;
        let (stop, stopping) = oneshot::channel();
        let (done, stopped) = mpsc::channel();
        runtime.spawn(async move {
            accept(listener, router, stopping).await;
            let _ = done.send(());
        });
        *state = State::Open { stop, stopped };
        Ok(())
    }

    /// Returns once the port refuses connections and the open ones are cut.
    pub fn stop(&self) {
        let mut state = lock(&self.state);
        *state = match std::mem::replace(&mut *state, State::Closed(None)) {
            State::Open { stop, stopped } => {
                drop(stop);
                let _ = stopped.recv();
                State::Closed(bind(self.address).ok())
            }
            closed => closed,
        };
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Connections from before a stop linger on the port. On Windows the option means port sharing.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

async fn accept(listener: TcpListener, router: Router, mut stop: oneshot::Receiver<()>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            _ = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => drop(connections.spawn(serve(stream, router.clone()))),
                // Usually a lack of file descriptors, which closing connections will cure.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
        }
    }
    connections.shutdown().await;
}

async fn serve(stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |request| {
        let responding = router.call(request);
        async move {
            let Ok(response) = responding.await;
            match response.extensions().get::<HangUp>() {
                Some(_) => Err(io::Error::from(io::ErrorKind::ConnectionAborted)),
                None => Ok(response),
            }
        }
    });
    // A connection that breaks needs no report here: its client sees that.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}
