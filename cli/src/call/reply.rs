//! Printing each kind of reply.

use serde::Serialize;
use serde_json::value::RawValue;
use surefoot::{Error, ErrorKind, Meta, OperationStatus, Outcome, Request};

use super::advice::Adviser;
use super::checkpoint::Checkpoint;
use crate::connection::trace;
use crate::failure::{Failure, Result};
use crate::output::{self, Output, compact, note, printable, quoted};
use crate::tally::Tally;

pub struct Printer {
    pub output: Output,
    pub verbose: bool,
}

impl Printer {
    pub async fn body(&mut self, request: Request, declared_json: bool) -> Result {
        let response = request.await?;
        self.trace(response.meta());
        if response.status() >= 300 {
            return self.bodiless(response.meta());
        }
        let body = if declared_json {
            // This refuses an empty body where the document promises a value.
            response.value()?;
            let text = response.text()?;
            if text.trim_ascii().is_empty() {
                return Ok(());
            }
            response.json::<&RawValue>()?;
            text.as_bytes()
        } else if matches!(self.output, Output::Stdout) {
            response.text().map_or(&response.body()[..], str::as_bytes)
        } else {
            // A saved file may name its own encoding, as XML does.
            response.body()
        };
        self.output.write(body)?;
        let is_text = declared_json || self.output.is_terminal();
        if is_text && body.last().is_some_and(|&last| last != b'\n') {
            self.output.write(b"\n")?;
        }
        Ok(())
    }

    pub async fn items(&mut self, request: Request, checkpoint: &Checkpoint<'_>) -> Result {
        let mut pages = request.pages();
        if let Some(start) = &checkpoint.start {
            pages = pages.starting_at(start.clone());
        }
        while let Some(page) = pages.next().await? {
            self.trace(page.response().meta());
            let mut lines = Vec::new();
            for item in page.items() {
                lines.extend(compact(item));
                lines.push(b'\n');
            }
            self.output.write(&lines)?;
            if self.output.is_closed() {
                break;
            }
            checkpoint.save(page.cursor())?;
        }
        Ok(())
    }

    pub async fn events(
        &mut self,
        request: Request,
        checkpoint: &Checkpoint<'_>,
        in_full: bool,
    ) -> Result {
        #[derive(Serialize)]
        struct Line<'a> {
            event: &'a str,
            id: Option<&'a str>,
            data: &'a RawValue,
        }

        let mut stream = match &checkpoint.start {
            Some(start) => request.stream_from(start).await?,
            None => request.stream().await?,
        };
        self.trace(stream.meta());
        while let Some(event) = stream.next().await? {
            // Data that is not JSON becomes a JSON string, so that every event is one line.
            let data = RawValue::from_string(event.data.clone())
                .or_else(|_| serde_json::value::to_raw_value(&event.data))
                .map_err(Failure::failed)?;
            if in_full {
                let id = event.id.as_deref();
                self.output.json(&Line { event: &event.name, id, data: &data })?;
            } else {
                self.output.json(&data)?;
            }
            if self.output.is_closed() {
                break;
            }
            checkpoint.save(&stream.cursor())?;
        }
        Ok(())
    }

    pub async fn download(&mut self, request: Request) -> Result {
        let mut download = request.download().await?;
        self.trace(download.meta());
        if download.meta().status() >= 300 {
            return self.bodiless(download.meta());
        }
        while !self.output.is_closed()
            && let Some(piece) = download.next().await?
        {
            self.output.write(&piece)?;
        }
        Ok(())
    }

    pub async fn settled(&mut self, request: Request, id: Option<&str>) -> Result {
        let handle = match id {
            Some(id) => request.attach_id(id).await?,
            None => request.start().await?,
        };
        self.trace(handle.meta());
        let mut last_state = None;
        let show = |status: &OperationStatus| {
            if status.state != last_state {
                last_state.clone_from(&status.state);
                let state = status.state.as_deref().unwrap_or("running");
                note!("{}: {state}", handle.id().unwrap_or("the operation"));
            }
        };
        match (handle.wait(None, show).await, handle.id()) {
            (Ok(status), _) => self.output.line(status.resource.trim_ascii_end()),
            (Err(error), Some(id)) if error.kind != ErrorKind::OperationFailed => {
                let help = format!("it may still be running; wait with `--attach={}`", quoted(id));
                Err(Failure::from(error).help(help))
            }
            (Err(error), _) => Err(error.into()),
        }
    }

    /// A line for each item. They are the only record of a partial success, so a file is kept too.
    pub async fn batch(mut self, request: Request, adviser: &Adviser<'_>) -> Result {
        #[derive(Serialize)]
        struct Line<'a> {
            idempotency_key: &'a str,
            outcome: Outcome,
            replayed: bool,
            value: Option<&'a RawValue>,
            error: Option<&'a Error>,
        }

        let results = request.batch().await?;
        self.trace(results.response().meta());
        let mut tally = Tally::default();
        let mut printed = Ok(());
        for item in results.items() {
            let error = item.result.as_ref().err();
            let value =
                item.result.as_ref().ok().and_then(|json| serde_json::from_slice(json).ok());
            let (idempotency_key, replayed, outcome) =
                (&*item.key, item.replayed, tally.add(error));
            let line = Line { idempotency_key, outcome, replayed, value, error };
            printed = printed.and(self.output.json(&line));
        }
        let printed = printed.and_then(|()| self.output.finish());
        let verdict = tally.verdict().map_err(|failure| match results.intent() {
            Some(intent) => failure.help(adviser.resolving(intent)),
            None => failure,
        });
        verdict.and(printed.map_err(Failure::after_write))
    }

    /// Reports a success that has no body: a declared redirect, "not modified", or a DELETE's 404.
    /// A file that `--output` names stays as it is.
    fn bodiless(&mut self, meta: &Meta) -> Result {
        self.output = Output::Closed;
        let status = meta.status();
        match (status, meta.headers().get("location")) {
            (304, _) => note!("304: not modified"),
            (400.., _) => note!("{status}: it is gone"),
            (_, None) => note!("{status}: done"),
            (_, Some(location)) => {
                note!("{status}: done, and the result is at this location");
                output::line(printable(&String::from_utf8_lossy(location.as_bytes())))?;
            }
        }
        Ok(())
    }

    fn trace(&self, meta: &Meta) {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "reply")]
        struct Line<'a> {
            #[serde(flatten)]
            meta: &'a Meta,
        }

        if self.verbose {
            trace(&Line { meta });
        }
    }
}
