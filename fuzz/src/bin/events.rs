//! A stream gives the same events however its bytes are split, and they are those that a plain
//! reading of the whole text gives.
//!
//! The input is the size of the pieces, the limit on an event's size, and the stream.

#![no_main]

use std::sync::Arc;

use bytes::Bytes;
use surefoot::contract::{Operation, Stream, StreamFormat};
use surefoot::{ErrorKind, Options, StreamEvent};
use surefoot_fuzz::{client, run};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [size, limit, body @ ..] = input else { return };
    let text = String::from_utf8_lossy(body);
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = Vec::from_iter(text.split_inclusive('\n').filter_map(|l| l.strip_suffix('\n')));
    for format in [StreamFormat::Sse, StreamFormat::JsonLines] {
        let limit = 1 + 4 * usize::from(*limit);
        let (events, error) = read(format, limit, [body]);
        let pieces = body.chunks(1 + usize::from(size % 16)).flat_map(|piece| [piece, &[]]);
        assert_eq!(read(format, limit, pieces), (events.clone(), error));

        let mut expected = if format == StreamFormat::Sse { sse(&lines) } else { json(&lines) };
        if error == Some(ErrorKind::TooLarge) {
            assert!(text.len() + 3 > limit);
            expected.truncate(events.len());
        } else if format == StreamFormat::JsonLines && error.is_none() {
            // A last line needs no ending if it is whole.
            expected = json(&Vec::from_iter(text.split('\n')));
        }
        assert_eq!(events, expected);
    }
});

fn read<'a>(
    format: StreamFormat,
    limit: usize,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> (Vec<StreamEvent>, Option<ErrorKind>) {
    let client = client(<_>::default(), pieces.into_iter().map(Bytes::copy_from_slice).collect());
    let stream = Some(Stream { format, ..Stream::default() });
    let request = client.call(Arc::new(Operation { stream, ..Operation::new("GET", "/") }));
    let mut stream = run(request.options(Options::new().max_event_bytes(limit)).stream()).unwrap();
    let mut events = Vec::new();
    loop {
        match run(stream.next()) {
            Ok(Some(event)) => events.push(event),
            end => return (events, end.err().map(|error| error.kind)),
        }
    }
}

/// The HTML standard's algorithm.
fn sse(lines: &[&str]) -> Vec<StreamEvent> {
    let (mut events, mut data, mut name, mut id) = (Vec::new(), Vec::new(), "", "");
    for line in lines {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "data" => data.push(value),
            "event" => name = value,
            "id" if !value.contains('\0') => id = value,
            _ if line.is_empty() => {
                events.extend((!data.is_empty()).then(|| event(name, &data.join("\n"), id)));
                (data, name) = (Vec::new(), "");
            }
            _ => {}
        }
    }
    events
}

fn json(lines: &[&str]) -> Vec<StreamEvent> {
    let texts = lines.iter().map(|line| line.strip_prefix('\x1e').unwrap_or(line).trim_ascii());
    texts.filter(|text| !text.is_empty()).map(|text| event("", text, "")).collect()
}

fn event(name: &str, data: &str, id: &str) -> StreamEvent {
    let name = if name.is_empty() { "message" } else { name };
    StreamEvent { name: name.into(), data: data.into(), id: (!id.is_empty()).then(|| id.into()) }
}
