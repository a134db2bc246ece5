//! An intent, session, cursor or handle that imports is exported as text that imports as the same.
//!
//! Chance would never find a whole one, so the input picks a sample and lists edits to it.

#![no_main]

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use surefoot::{Cursor, Error, Intent, SavedOperation};
use surefoot_fuzz::client;

const PLACE: &str =
    r#"{"api":"https://fuzz.invalid","endpoint":"https://a.invalid","region":"eu"}"#;

const INTENT: &str = r#"{"format":1,"id":"i","operation":"pay","method":"POST","retry":"keyed",
"key":"k","caller_key":true,"idempotency":{},"sensitive":["/pin"],"results":[303],"security":null,
"place":PLACE,"tenant":"t","principal":null,"first_sent_ms":1,"fingerprint":"f",
"request":{"target":"/p?q","headers":[["a","1"],["b","2"],["a","3"]],"withheld":["c"],"secrets":[],
"body":[{"text":"{\"pin\":\"12345678\"}"},{"base64":"/w=="}]}}"#;

const SESSION: &str = r#"{"format":1,"home":null,"tokens":["a","b"]}"#;

const HANDLE: &str = r#"{"format":1,"scope":SCOPE,"id":"1","url":"https://a.invalid/1?b",
"arguments":[{"name":"n","in":"path","json":"1"}]}"#;

type Reexport = fn(&str) -> Result<String, Error>;

const SAMPLES: [(Reexport, &str); 7] = [
    (intent, INTENT),
    (session, SESSION),
    (handle, HANDLE),
    (cursor, r#"{"format":1,"scope":SCOPE,"position":{"value":"\"c\""}}"#),
    (cursor, r#"{"format":1,"scope":SCOPE,"position":{"url":"http://a.invalid/?c"}}"#),
    (cursor, r#"{"format":2,"scope":SCOPE,"position":{"page":{"number":2,"seen":9,"first":1}}}"#),
    (cursor, r#"{"format":2,"scope":SCOPE,"position":{"offset":{"offset":2,"first":0}}}"#),
];

/// Where it starts, how many bytes it takes out, and what it puts in.
type Edit<'a> = (u16, u8, &'a str);

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Edit<'_>>)| {
    let (reexport, sample) = SAMPLES[usize::from(input.0) % SAMPLES.len()];
    let sample = sample.replace("SCOPE", r#"{"operation":"o","tenant":"t","place":PLACE}"#);
    let mut text = sample.replace("PLACE", PLACE);
    for &(start, length, new) in &input.1 {
        let start = text.floor_char_boundary(usize::from(start) % (text.len() + 1));
        text.replace_range(start..text.floor_char_boundary(start + usize::from(length)), new);
    }
    match reexport(&text) {
        Ok(exported) => assert_eq!(reexport(&exported).unwrap(), exported),
        Err(error) => assert!(!input.1.is_empty(), "a sample is out of date: {error}"),
    }
});

fn intent(text: &str) -> Result<String, Error> {
    let intent = Intent::import(text)?;
    let again = Intent::import(&intent.export()).unwrap();
    assert_eq!((again.id(), again.key()), (intent.id(), intent.key()));
    Ok(intent.export())
}

/// It takes and gives the JSON within the Base64.
fn session(text: &str) -> Result<String, Error> {
    let client = client(<_>::default(), Vec::new());
    let exported = client.with_session(&BASE64_URL_SAFE_NO_PAD.encode(text))?.export_session();
    Ok(String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(exported).unwrap()).unwrap())
}

fn cursor(text: &str) -> Result<String, Error> {
    let cursor = Cursor::import(text)?;
    assert_eq!(Cursor::import(&cursor.export()).unwrap(), cursor);
    Ok(cursor.export())
}

fn handle(text: &str) -> Result<String, Error> {
    let handle = SavedOperation::import(text)?;
    assert_eq!(SavedOperation::import(&handle.export()).unwrap(), handle);
    Ok(handle.export())
}
