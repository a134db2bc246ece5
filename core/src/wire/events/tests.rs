use proptest::prelude::*;

use super::*;
use crate::seeded;

type Parsed = (Vec<StreamEvent>, Result<Remainder, TooLarge>);

fn parse<'a>(
    format: StreamFormat,
    limit: usize,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> Parsed {
    let mut parser = Parser::new(format, limit, None);
    let mut events = Vec::new();
    for chunk in chunks {
        parser.feed(Bytes::copy_from_slice(chunk));
        while let Some(next) = parser.next().transpose() {
            match next {
                Ok(event) => events.push(event),
                Err(error) => return (events, Err(error)),
            }
        }
    }
    (events, Ok(parser.finish()))
}

fn sse(text: &str) -> Parsed {
    parse(StreamFormat::Sse, 1024, [text.as_bytes()])
}

fn event(name: &str, data: &str, id: Option<&str>) -> StreamEvent {
    StreamEvent::new(Some(name.into()), data.into(), id.map(Into::into))
}

#[test]
fn fields_follow_the_standard() {
    let text = "\u{feff}data:a\ndata\ndata:  b\n: comment\nother: x\n\nevent: paid\nid: 7\ndata: c:d\n\n\
                id: x\0\ndata\n\nevent: lost\nid\n\ndata: e\n\n";
    let expected = vec![
        event("message", "a\n\n b", None),
        event("paid", "c:d", Some("7")),
        event("message", "", Some("7")),
        event("message", "e", None),
    ];
    assert_eq!(sse(text), (expected, Ok(Remainder::Nothing)));
}

#[test]
fn only_a_blank_line_commits_an_id() {
    let mut parser = Parser::new(StreamFormat::Sse, 99, Some("0".into()));
    parser.feed("retry: 250\nretry: 1x\nid: 1\n\nid: 2\ndata: cut".into());
    assert_eq!(parser.next(), Ok(None));
    assert_eq!(parser.finish(), Remainder::Cut("cut".into()));
    assert_eq!(parser.last_id.as_deref(), Some("1"));
    assert_eq!(parser.retry, Some(Duration::from_millis(250)));
}

#[test]
fn any_unfinished_field_is_a_cut_but_a_comment_is_not() {
    for text in ["da", "event: x\n", "id: 3\n", "data: x\n"] {
        assert!(matches!(sse(text).1, Ok(Remainder::Cut(_))), "{text}");
    }
    assert_eq!(sse(": keep-al").1, Ok(Remainder::Nothing));
}

#[test]
fn the_limit_is_for_each_event_and_needs_no_line_ending() {
    let run = |text: String| parse(StreamFormat::Sse, 20, [text.as_bytes()]);
    assert_eq!(run("data: 12345\n\n".repeat(50)).0.len(), 50);
    assert_eq!(run("data: 12345\n".repeat(50)).1, Err(TooLarge));
    assert_eq!(run("x".repeat(21)).1, Err(TooLarge));
}

#[test]
fn a_last_json_line_needs_no_ending_but_must_be_whole() {
    let run = |text: &str| parse(StreamFormat::JsonLines, 99, [text.as_bytes()]);
    let line = |data| event("message", data, None);
    let whole = Ok(Remainder::Whole(line("[3]")));
    assert_eq!(run("{}\r\n\n\x1e2\r[3]"), (vec![line("{}"), line("2")], whole));
    assert_eq!(run("{\"a\":").1, Ok(Remainder::Cut("{\"a\":".into())));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_split_gives_the_same_result(
        text in "(data|id|event|retry|:| |\r|\n|\r\n|1|é|\u{feff}|\\{\\}){0,60}",
        size in 1usize..9,
        limit in 8usize..80,
    ) {
        for format in [StreamFormat::Sse, StreamFormat::JsonLines] {
            let split = text.as_bytes().chunks(size).flat_map(|chunk| [chunk, &[]]);
            prop_assert_eq!(parse(format, limit, split), parse(format, limit, [text.as_bytes()]));
        }
    }

    #[test]
    fn any_line_ending_gives_the_events_that_were_written(
        data in prop::collection::vec("[a-z: é\n]{0,12}", 0..6),
        ending in "\r|\n|\r\n",
        size in 1usize..9,
    ) {
        let write = |data: &String| format!("data: {}\n\n", data.replace('\n', "\ndata: "));
        let text = data.iter().map(write).collect::<String>().replace('\n', &ending);
        let expected = data.iter().map(|data| event("message", data, None)).collect();
        let parsed = parse(StreamFormat::Sse, 1024, text.as_bytes().chunks(size));
        prop_assert_eq!(parsed, (expected, Ok(Remainder::Nothing)));
    }
}
