//! The loopback servers that installed programs call.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cli;
use crate::shell::command;

pub struct Sandbox {
    process: Child,
    info: Value,
}

impl Sandbox {
    pub fn start() -> Result<Self> {
        let process = command(cli::path()).arg("sandbox").stdout(Stdio::piped()).spawn()?;
        let (mut sandbox, mut line) = (Self { process, info: Value::Null }, String::new());
        BufReader::new(sandbox.process.stdout.as_mut().context("no output")?)
            .read_line(&mut line)?;
        sandbox.info = serde_json::from_str(&line).context("the sandbox did not start")?;
        Ok(sandbox)
    }

    /// Its URL and a token.
    pub fn arguments(&self) -> [&str; 2] {
        ["url", "token"].map(|name| self.info[name].as_str().unwrap_or_default())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Gives each request the next of `replies`, where `None` is lost. Returns its URL, and the text of
/// the requests in lower case.
pub fn scripted(replies: Vec<Option<Value>>) -> Result<(String, Receiver<String>)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (url, (seen, requests)) = (format!("http://{}", listener.local_addr()?), mpsc::channel());
    thread::spawn(move || -> Result<()> {
        for (reply, stream) in replies.into_iter().zip(listener.incoming()) {
            let mut stream = stream?;
            seen.send(read_request(&stream)?)?;
            let Some(body) = reply.map(|reply| reply.to_string()) else { continue };
            let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: application/json";
            write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
        }
        Ok(())
    });
    Ok((url, requests))
}

fn read_request(stream: &TcpStream) -> io::Result<String> {
    let (mut reader, mut text) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut text)? > "\r\n".len() {}
    text.make_ascii_lowercase();
    let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut text)?;
    Ok(text)
}
