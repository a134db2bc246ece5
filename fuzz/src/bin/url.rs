//! Any URL that the core accepts means the same to the `url` crate, which reads as browsers do.
//!
//! The input is the start of a URL after its `http`, a space, and a reference.

#![no_main]

use percent_encoding::percent_decode_str;
use surefoot::Url;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (base, reference) = input.split_once(' ').unwrap_or((input, ""));
    let text = format!("http{base}");
    let Ok(base) = Url::parse(&text) else { return };
    let Some(theirs) = agree(&base, url::Url::parse(&text)) else { return };
    if let Ok(joined) = base.join(reference) {
        agree(&joined, theirs.join(reference));
    }
    if let Ok(appended) = base.append(reference) {
        let sent = url::Url::parse(appended.as_str()).unwrap();
        assert_eq!(sent.origin(), theirs.origin());
        assert!(appended.without_query().starts_with(base.without_query().trim_end_matches('/')));
        agree(&appended, Ok(sent));
    }
});

fn agree(ours: &Url, theirs: Result<url::Url, url::ParseError>) -> Option<url::Url> {
    assert_eq!(Url::parse(ours.as_str()).as_ref(), Ok(ours));
    // The core has no Unicode tables to check Punycode with. Such a name does not resolve.
    if theirs == Err(url::ParseError::IdnaError) && ours.host().contains("xn--") {
        return None;
    }
    let (theirs, sent) = (theirs.unwrap(), url::Url::parse(ours.as_str()).unwrap());
    // An IPv4 address within an IPv6 one has two spellings, and stored intents hold ours.
    let spelt = ours.as_str().replacen(ours.host(), sent.host_str().unwrap(), 1);
    let written = if ours.host().starts_with("[::ffff:") { &spelt } else { ours.as_str() };
    assert_eq!(sent.as_str(), written);
    assert_eq!(sent.origin(), theirs.origin());
    // The core escapes a few more characters, and drops an empty query.
    let plain = |text: &str| Vec::from_iter(percent_decode_str(text));
    // The `url` crate never lets `..` remove a segment such as `C:`, even outside `file:` URLs.
    let is_drive = |segment: &str| matches!(segment.as_bytes(), [_, b':' | b'|']);
    assert!(plain(sent.path()) == plain(theirs.path()) || theirs.path().split('/').any(is_drive));
    assert_eq!(plain(sent.query().unwrap_or("")), plain(theirs.query().unwrap_or("")));
    Some(theirs)
}
