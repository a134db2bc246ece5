//! Joins the bytes of several connections into one file, and proves that they are of one file.

use bytes::Bytes;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, ETAG, HeaderName};
use sha2::{Digest, Sha256};

/// A later connection brought other content.
#[derive(Debug, PartialEq)]
pub(super) struct Changed;

pub(super) struct Content {
    pub length: Option<u64>,
    pub delivered: u64,
    status: u16,
    /// How far into the file this connection is.
    offset: u64,
    proof: Proof,
}

enum Proof {
    /// There will be no other connection.
    Needless,
    /// A strong `ETag`, under which the server can send only the rest.
    Tag(String),
    /// The file is fetched from its start again, and must begin with what was delivered.
    Hash { delivered: Box<Sha256>, again: Box<Sha256> },
}

impl Content {
    pub fn new(status: u16, headers: &HeaderMap, may_continue: bool) -> Self {
        let length = length(headers);
        // Ranges count encoded bytes, and a transport that decodes them drops the length.
        let tag = header(headers, ETAG).filter(|tag| tag.starts_with('"'));
        let proof = match tag.filter(|_| status == 200 && length.is_some()) {
            _ if !may_continue => Proof::Needless,
            Some(tag) => Proof::Tag(tag.to_owned()),
            None => Proof::Hash { delivered: Box::default(), again: Box::default() },
        };
        Self { length, delivered: 0, status, offset: 0, proof }
    }

    /// The `Range` and `If-Range` that ask for the rest. A range cannot be empty.
    pub fn remainder(&self) -> Option<(String, &str)> {
        let Proof::Tag(tag) = &self.proof else { return None };
        let start = self.delivered.min(self.length?.checked_sub(1)?);
        Some((format!("bytes={start}-"), tag))
    }

    /// Takes up another connection, which may or may not have honoured the range.
    pub fn continue_with(&mut self, status: u16, headers: &HeaderMap) -> Result<(), Changed> {
        let start = match &mut self.proof {
            Proof::Tag(tag) if header(headers, ETAG) != Some(tag) => None,
            Proof::Tag(_) if status == 206 => range_start(headers),
            Proof::Hash { again, .. } => {
                **again = Sha256::new();
                // Nothing has been delivered, so any version will do.
                if self.delivered == 0 {
                    self.length = length(headers);
                }
                (status == self.status).then_some(0)
            }
            _ => (status == self.status).then_some(0),
        };
        self.offset = start.filter(|start| *start <= self.delivered).ok_or(Changed)?;
        Ok(())
    }

    /// The part of a piece that has not been delivered before.
    pub fn accept(&mut self, mut piece: Bytes) -> Result<Option<Bytes>, Changed> {
        let behind = self.delivered - self.offset;
        self.offset += piece.len() as u64;
        let repeated = piece.split_to(behind.min(piece.len() as u64) as usize);
        if let Proof::Hash { delivered, again } = &mut self.proof {
            again.update(&repeated);
            let caught_up = behind > 0 && self.offset >= self.delivered;
            if caught_up && again.clone().finalize() != delivered.clone().finalize() {
                return Err(Changed);
            }
            delivered.update(&piece);
        }
        self.delivered += piece.len() as u64;
        Ok((!piece.is_empty()).then_some(piece))
    }

    /// The connection has ended in good order.
    pub fn finish(&self) -> Result<(), Changed> {
        let whole = match self.proof {
            Proof::Tag(_) => self.delivered == 0 || Some(self.delivered) == self.length,
            _ => self.offset == self.delivered,
        };
        if whole { Ok(()) } else { Err(Changed) }
    }
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn length(headers: &HeaderMap) -> Option<u64> {
    header(headers, CONTENT_LENGTH)
        .filter(|_| !headers.contains_key(CONTENT_ENCODING))?
        .parse()
        .ok()
}

fn range_start(headers: &HeaderMap) -> Option<u64> {
    header(headers, CONTENT_RANGE)?.strip_prefix("bytes ")?.split_once('-')?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn headers(fields: &[(HeaderName, &str)]) -> HeaderMap {
        fields.iter().map(|(name, value)| (name.clone(), value.parse().unwrap())).collect()
    }

    #[test]
    fn only_a_strong_tag_on_plain_bytes_allows_a_range() {
        let ranged = |fields: &[_]| Content::new(200, &headers(fields), true).remainder().is_some();
        assert!(ranged(&[(ETAG, "\"a\""), (CONTENT_LENGTH, "4")]));
        assert!(!ranged(&[(ETAG, "W/\"a\""), (CONTENT_LENGTH, "4")]));
        assert!(!ranged(&[(ETAG, "\"a\"")]));
        assert!(!ranged(&[(ETAG, "\"a\""), (CONTENT_LENGTH, "4"), (CONTENT_ENCODING, "gzip")]));
    }

    #[test]
    fn a_range_may_leave_no_gap_and_must_reach_the_end() {
        let mut content =
            Content::new(200, &headers(&[(ETAG, "\"a\""), (CONTENT_LENGTH, "4")]), true);
        content.accept("ab".into()).unwrap();
        let part = |tag, range| headers(&[(ETAG, tag), (CONTENT_RANGE, range)]);
        assert_eq!(content.continue_with(206, &part("\"b\"", "bytes 2-3/4")), Err(Changed));
        assert_eq!(content.continue_with(206, &part("\"a\"", "bytes 3-3/4")), Err(Changed));
        assert_eq!(content.continue_with(206, &part("\"a\"", "bytes 1-2/4")), Ok(()));
        assert_eq!(content.accept("bc".into()), Ok(Some("c".into())));
        assert_eq!(content.finish(), Err(Changed));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn two_connections_give_the_second_file_or_an_error(
            first in "[ab]{0,4}",
            second in "[ab]{0,8}",
            size in 1usize..4,
        ) {
            let (mut content, mut joined) = (Content::new(200, &HeaderMap::new(), true), Vec::new());
            let mut connection = |text: &str| {
                content.continue_with(200, &HeaderMap::new())?;
                for piece in text.as_bytes().chunks(size) {
                    joined.extend(content.accept(Bytes::copy_from_slice(piece))?.unwrap_or_default());
                }
                content.finish()
            };
            connection(&first).unwrap();
            let result = connection(&second);
            prop_assert_eq!(result.is_ok(), second.starts_with(&first));
            prop_assert_eq!(joined, if result.is_ok() { second } else { first }.into_bytes());
        }
    }
}
