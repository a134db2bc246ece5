//! Plays a script on a bare socket, one request to a connection, so that it can misbehave.

use std::future::pending;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

use super::Script;
use super::request::Request;
use super::response::{Piece, Response};
use crate::case::{End, Fault, Server};

/// The most that is read of one request.
const MAX_REQUEST_BYTES: u64 = 64 << 20;

pub(super) struct RawServer {
    responder: Responder,
    address: SocketAddr,
    /// Bound but not listening, so that connections are refused and the port stays ours.
    refusing: Option<TcpSocket>,
    accepting: JoinSet<()>,
}

#[derive(Clone)]
struct Responder {
    server: Server,
    script: Arc<Script>,
    tls: Option<TlsAcceptor>,
}

impl RawServer {
    pub fn start(
        server: Server,
        script: Arc<Script>,
        tls: Option<TlsAcceptor>,
    ) -> io::Result<Self> {
        let socket = bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let mut started = Self {
            responder: Responder { server, script, tls },
            address: socket.local_addr()?,
            refusing: Some(socket),
            accepting: JoinSet::new(),
        };
        started.listen()?;
        Ok(started)
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn listen(&mut self) -> io::Result<()> {
        if let Some(socket) = self.refusing.take() {
            self.accepting.spawn(self.responder.clone().accept(socket.listen(1024)?));
        }
        Ok(())
    }

    pub async fn refuse(&mut self) -> io::Result<()> {
        if self.refusing.is_some() {
            return Ok(());
        }
        self.accepting.shutdown().await;
        // A driver that is being started holds a copy of the listener until it calls `exec`.
        let mut bound = bind(self.address);
        for _ in 0..200 {
            if bound.is_ok() {
                break;
            }
            sleep(Duration::from_millis(10)).await;
            bound = bind(self.address);
        }
        self.refusing = Some(bound?);
        Ok(())
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

impl Responder {
    async fn accept(self, listener: TcpListener) {
        let mut connections = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            // A client may hang up at any moment; the case judges that by its other effects.
            connections.spawn(self.clone().serve(stream));
        }
    }

    async fn serve(self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let fault = match &self.tls {
            Some(tls) => self.exchange(tls.accept(&mut stream).await?).await?,
            None => self.exchange(&mut stream).await?,
        };
        if fault == Some(Fault::Reset) {
            stream.set_zero_linger()?;
        }
        Ok(())
    }

    async fn exchange(
        &self,
        mut stream: impl AsyncRead + AsyncWrite + Unpin,
    ) -> io::Result<Option<Fault>> {
        let request = read_request(&mut stream).await?;
        let response = self.script.answer(self.server, &request);
        if let Some(gate) = &response.gate {
            self.script.until_released(gate).await;
        }
        if !response.delay.is_zero() {
            sleep(response.delay).await;
        }
        match response.fault {
            Some(Fault::Stall) => pending().await,
            Some(Fault::Reset | Fault::Close) => {}
            None => write_response(&mut stream, &response).await?,
        }
        Ok(response.fault)
    }
}

async fn read_request(stream: impl AsyncRead + Unpin) -> io::Result<Request> {
    let mut reader = BufReader::new(stream.take(MAX_REQUEST_BYTES));
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut fields = [httparse::EMPTY_HEADER; 128];
    let mut parsed = httparse::Request::new(&mut fields);
    parsed.parse(&head).map_err(io::Error::other)?;
    let mut request = Request::new(
        parsed.method.unwrap_or_default(),
        parsed.path.unwrap_or_default(),
        parsed.headers.iter().map(|field| (field.name, field.value)),
    );
    if request.header("transfer-encoding").is_some() {
        loop {
            let mut line = String::new();
            reader.read_line(&mut line).await?;
            let size = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
            (&mut reader).take(size).read_to_end(&mut request.body).await?;
            reader.read_line(&mut line).await?;
            if size == 0 {
                break;
            }
        }
    } else if let Some(length) = request.header("content-length") {
        let length = length.parse().map_err(io::Error::other)?;
        reader.take(length).read_to_end(&mut request.body).await?;
    }
    Ok(request)
}

async fn write_response(
    stream: &mut (impl AsyncWrite + Unpin),
    response: &Response,
) -> io::Result<()> {
    let mut head = format!("HTTP/1.1 {} Scripted\r\nconnection: close\r\n", response.status);
    for (name, value) in response.headers.iter().filter(|(name, _)| *name != "connection") {
        head += &format!("{name}: {value}\r\n");
    }
    let chunked = response.pieces.is_some();
    if chunked {
        head += "transfer-encoding: chunked\r\n";
    } else if response.status != 204 {
        head += &format!("content-length: {}\r\n", response.body.len());
    }
    stream.write_all(format!("{head}\r\n").as_bytes()).await?;

    let complete = response.end == End::Complete;
    let sent = if complete { response.body.len() } else { response.body.len() / 2 };
    write_bytes(stream, &response.body[..sent], response.split, false).await?;
    for piece in response.pieces.iter().flatten() {
        match piece {
            Piece::Bytes(bytes) => write_bytes(stream, bytes, response.split, true).await?,
            Piece::Pause(pause) => sleep(*pause).await,
        }
    }
    match response.end {
        End::Complete if chunked => stream.write_all(b"0\r\n\r\n").await?,
        End::Complete => {}
        // A browser discards what the page has not yet read when a body fails.
        End::Cut => sleep(Duration::from_millis(200)).await,
        End::Stall => pending().await,
    }
    stream.shutdown().await
}

async fn write_bytes(
    stream: &mut (impl AsyncWrite + Unpin),
    bytes: &[u8],
    split: Option<usize>,
    chunked: bool,
) -> io::Result<()> {
    for part in bytes.chunks(split.unwrap_or(usize::MAX)) {
        if chunked {
            let size = format!("{:x}\r\n", part.len());
            stream.write_all(&[size.as_bytes(), part, b"\r\n"].concat()).await?;
        } else {
            stream.write_all(part).await?;
        }
        stream.flush().await?;
        if split.is_some() {
            // Without a pause the client would read several parts at once.
            sleep(Duration::from_millis(1)).await;
        }
    }
    Ok(())
}
