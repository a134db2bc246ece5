//! Servers in other processes, on loopback.

use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tokio::net::TcpSocket;

/// A port that is given to no one else, even while its server is down. It is bound and never
/// listens, so Linux lets a server with `SO_REUSEADDR` bind it too.
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}

/// Ends when it is dropped.
pub struct Process(Child);

impl Process {
    /// Returns once the server listens.
    pub fn serve(command: &mut Command, port: &Port) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn();
        let mut process = Self(child.unwrap_or_else(|error| panic!("{command:?}: {error}")));
        let started = Instant::now();
        while TcpStream::connect(port.address()).is_err() {
            assert!(process.is_running(), "{command:?} ended");
            assert!(started.elapsed() < Duration::from_secs(60), "{command:?} does not listen");
            sleep(Duration::from_millis(5));
        }
        process
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    #[expect(unsafe_code, reason = "the standard library sends only SIGKILL")]
    pub fn signal(&mut self, signal: i32) {
        if self.is_running() {
            // SAFETY: the child has not been reaped, so the id is still its own.
            unsafe { libc::kill(self.0.id() as i32, signal) };
        }
    }

    pub fn kill(&mut self) -> ExitStatus {
        self.0.kill().unwrap();
        self.0.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SIGKILL would leave a proxy's workers behind.
        while self.is_running() {
            self.signal(libc::SIGTERM);
            sleep(Duration::from_millis(20));
        }
    }
}
