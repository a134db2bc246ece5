use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::host::transport::TransportErrorKind;

async fn sealed(path: &Path) -> Payload {
    let file = Piece::External { origin: Origin::File(path.into()), checksum: None };
    let mut payload = Payload::from_pieces(vec![Piece::Memory(vec![0xff].into()), file], None);
    payload.seal().await.unwrap();
    payload
}

/// The bytes that would be sent, and whether the stream then failed.
async fn sent(payload: &Payload) -> (Vec<u8>, bool) {
    let (mut stream, mut bytes) = (payload.open(), Vec::new());
    while let Some(chunk) = stream.next().await {
        match chunk {
            Ok(chunk) => bytes.extend(chunk),
            Err(error) => return (bytes, error.kind == TransportErrorKind::Source),
        }
    }
    (bytes, false)
}

fn once(content: &[u8], chunk: usize, length: Option<u64>, boundary: Option<&str>) -> Payload {
    let chunks: Vec<_> =
        content.chunks(chunk).map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect();
    let stream = Arc::new(Mutex::new(Some(stream::iter(chunks).boxed())));
    Payload::from_pieces(vec![Piece::Once { stream, length }], boundary.map(Into::into))
}

#[tokio::test]
async fn a_stored_payload_sends_the_same_bytes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "content").unwrap();
    for payload in [Payload::default(), Bytes::from("é").into(), sealed(file.path()).await] {
        let json = serde_json::to_string(&payload).unwrap();
        assert!(!json.contains("content"), "{json}");
        let restored: Payload = crate::contract::from_json(json.as_bytes()).unwrap();
        restored.verify().await.unwrap();
        assert_eq!(restored.fingerprint(), payload.fingerprint());
        assert_eq!(sent(&restored).await, sent(&payload).await);
        assert_eq!(restored.len(), Some(sent(&payload).await.0.len() as u64));
    }
}

#[tokio::test]
async fn a_changed_file_is_never_sent_whole() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, vec![1; 600_000]).unwrap();
    let payload = sealed(file.path()).await;
    for content in [vec![2; 600_000], vec![1; 600_001], vec![1; 599_999], vec![]] {
        std::fs::write(&file, content).unwrap();
        assert!(payload.verify().await.unwrap_err().0.contains("has changed"));
        let (bytes, failed) = sent(&payload).await;
        assert!(failed && Some(bytes.len() as u64) < payload.len());
    }
}

#[tokio::test]
async fn a_missing_file_or_a_folder_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("absent"), folder.path().into()] {
        let file = Piece::External { origin: Origin::File(path.clone()), checksum: None };
        let error = Payload::from_pieces(vec![file], None).seal().await.unwrap_err();
        assert!(error.0.contains(path.to_str().unwrap()), "{error}");
    }
}

#[tokio::test]
async fn a_stream_is_sent_once_and_at_its_declared_length() {
    let payload = once(b"abc", 2, Some(3), None);
    assert!(!payload.is_replayable() && serde_json::to_string(&payload).is_err());
    assert_eq!(sent(&payload).await, (b"abc".to_vec(), false));
    assert_eq!(sent(&payload).await, (vec![], true));
    for length in [2, 4] {
        assert!(sent(&once(b"abc", 2, Some(length), None)).await.1);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_boundary_is_found_across_any_split(content in "[ab]{0,24}", chunk in 1usize..12) {
        let payload = once(content.as_bytes(), chunk, None, Some("abbab"));
        let (_, failed) = futures_util::FutureExt::now_or_never(sent(&payload)).unwrap();
        prop_assert_eq!(failed, content.contains("abbab"));
    }

    #[test]
    fn any_bytes_survive_being_stored(bytes: Vec<u8>, text: String) {
        for bytes in [Bytes::from(bytes), Bytes::from(text)] {
            let json = serde_json::to_string(&Payload::from(bytes.clone())).unwrap();
            let restored: Payload = crate::contract::from_json(json.as_bytes()).unwrap();
            prop_assert_eq!(restored.as_bytes(), Some(&bytes));
        }
    }
}
