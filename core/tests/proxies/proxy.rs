//! nginx and HAProxy. Each tells the upstream, in three headers, how it got a request.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::authority::Authority;
use crate::process::{Port, Process};
use crate::upstream::Upstream;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    /// It resends a PUT or a DELETE whose reply is lost.
    Nginx,
    /// It resends nothing.
    Haproxy,
    /// It resends a keyed write that fails, or is not answered in a second.
    HaproxyRetrying,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Http1,
    /// Over TLS.
    Http2,
}

impl Program {
    pub const ALL: [Self; 3] = [Self::Nginx, Self::Haproxy, Self::HaproxyRetrying];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nginx => "nginx",
            Self::Haproxy => "HAProxy",
            Self::HaproxyRetrying => "HAProxy, `retry-on`",
        }
    }
}

impl Protocol {
    pub const ALL: [Self; 2] = [Self::Http1, Self::Http2];

    pub fn name(self) -> &'static str {
        match self {
            Self::Http1 => "HTTP/1.1",
            Self::Http2 => "HTTP/2.0",
        }
    }
}

pub struct Proxy {
    pub url: String,
    /// As PEM.
    pub root_certificate: String,
    process: Process,
    reload_signal: i32,
    _port: Port,
}

impl Proxy {
    pub fn start(
        program: Program,
        protocol: Protocol,
        upstreams: &[Upstream],
        folder: &Path,
    ) -> Self {
        let (authority, port) = (Authority::new("ours"), Port::reserve());
        let (pem, file) = (folder.join("proxy.pem"), folder.join("proxy.conf"));
        fs::write(&pem, authority.issue("127.0.0.1", 2999)).unwrap();
        let tls = (protocol == Protocol::Http2).then_some(pem.as_path());

        let (mut command, settings, reload_signal) = if program == Program::Nginx {
            let mut command = Command::new(find("nginx", "SUREFOOT_NGINX"));
            command.args(["-e", "stderr", "-p"]).arg(folder).arg("-c").arg(&file);
            (command, nginx(&port, tls, upstreams), libc::SIGHUP)
        } else {
            let mut command = Command::new(find("haproxy", "SUREFOOT_HAPROXY"));
            command.args(["-W", "-q", "-f"]).arg(&file);
            let retries = program == Program::HaproxyRetrying;
            (command, haproxy(&port, tls, upstreams, retries), libc::SIGUSR2)
        };
        fs::write(&file, settings).unwrap();
        Self {
            url: format!("{}://{}", tls.map_or("http", |_| "https"), port.address()),
            root_certificate: String::from_utf8(authority.root()).unwrap(),
            process: Process::serve(&mut command, &port),
            reload_signal,
            _port: port,
        }
    }

    /// As the program's own service does it.
    pub fn reload(&mut self) {
        assert!(self.process.is_running(), "the proxy has ended");
        self.process.signal(self.reload_signal);
    }
}

fn find(name: &str, variable: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = || env::split_paths(&path).map(|dir| dir.join(name)).find(|file| file.is_file());
    env::var_os(variable).map(PathBuf::from).or_else(on_path).unwrap_or_else(|| {
        panic!("put {name} on PATH or in {variable}, or use `cargo xtask test`, which installs it")
    })
}

/// By default one lost reply takes a server out for ten seconds, and then few writes would arrive
/// at all. So `max_fails` is off.
fn nginx(port: &Port, tls: Option<&Path>, upstreams: &[Upstream]) -> String {
    let address = port.address();
    let tls = tls.map_or(String::new(), |pem| {
        format!("ssl http2; ssl_certificate {pem:?}; ssl_certificate_key {pem:?}")
    });
    let server = |upstream: &Upstream| format!("server {} max_fails=0;", upstream.address());
    let servers: String = upstreams.iter().map(server).collect();
    let scratch = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"]
        .map(|module| format!("{module}_temp_path {module};"))
        .concat();
    format!(
        r#"
        daemon off;
        pid nginx.pid;
        error_log stderr emerg;
        events {{}}
        http {{
            access_log off;
            {scratch}
            upstream api {{ {servers} keepalive 16; }}
            server {{
                listen {address} {tls};
                location / {{
                    proxy_pass http://api;
                    proxy_http_version 1.1;
                    proxy_set_header Connection "";
                    proxy_set_header X-Exchange $request_id;
                    proxy_set_header X-Protocol $server_protocol;
                    proxy_set_header X-Worker $pid;
                }}
            }}
        }}
"#
    )
}

/// The timeouts under `defaults` are Debian's.
fn haproxy(port: &Port, tls: Option<&Path>, upstreams: &[Upstream], retries: bool) -> String {
    let address = port.address();
    let tls = tls.map_or(String::new(), |pem| format!("ssl crt {pem:?} alpn h2,http/1.1"));
    let server = |upstream: &Upstream| format!("server s{} {0}\n", upstream.address());
    let servers: String = upstreams.iter().map(server).collect();
    let for_keys = if retries { "retrying" } else { "api" };
    format!(
        "
        defaults
            mode http
            timeout connect 5s
            timeout client 50s
            timeout server 50s
        frontend front
            bind {address} {tls}
            http-request set-header X-Exchange %[uuid]
            http-request set-header X-Protocol HTTP/%[req.ver]
            http-request set-header X-Worker %pid
            use_backend {for_keys} if {{ req.hdr(idempotency-key) -m found }}
            default_backend api
        backend api
            {servers}
        backend retrying
            retry-on all-retryable-errors
            # A request whose body is still arriving when it is passed on is not retried.
            option http-buffer-request
            timeout server 1s
            {servers}"
    )
}
