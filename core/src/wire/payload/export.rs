//! A payload within an exported intent: a list of pieces, each text, base64 or a file.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer, ser};

use super::{Layout, Payload, Piece};
use crate::contract::read::{self, FromJson, Json};
use crate::contract::variant;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    Text(String),
    Base64(String),
    File { path: String, length: u64, sha256: String },
}

impl Stored {
    fn of(piece: &Piece) -> Option<Self> {
        match piece {
            Piece::Memory(bytes) => Some(match str::from_utf8(bytes) {
                Ok(text) => Self::Text(text.to_owned()),
                Err(_) => Self::Base64(BASE64_STANDARD.encode(bytes)),
            }),
            Piece::External { origin, checksum: Some(checksum) } => Some(Self::File {
                path: origin.path()?.to_owned(),
                length: checksum.length,
                sha256: hex::encode(checksum.sha256),
            }),
            _ => None,
        }
    }

    fn into_piece(self) -> Result<Piece, &'static str> {
        match self {
            Self::Text(text) => Ok(Piece::Memory(text.into())),
            Self::Base64(text) => match BASE64_STANDARD.decode(text) {
                Ok(bytes) => Ok(Piece::Memory(bytes.into())),
                Err(_) => Err("the body's base64 is damaged"),
            },
            #[cfg(any(feature = "native", target_family = "wasm"))]
            Self::File { path, length, sha256 } => {
                let sha256 = hex::FromHex::from_hex(sha256).or(Err("a file's hash is damaged"))?;
                #[cfg(feature = "native")]
                let origin = super::Origin::File(path.into());
                #[cfg(target_family = "wasm")]
                let origin = super::Origin::HostFile(path);
                Ok(Piece::External { origin, checksum: Some(super::Checksum { length, sha256 }) })
            }
            #[cfg(not(any(feature = "native", target_family = "wasm")))]
            Self::File { .. } => Err("the body is a file; resume it where files can be read"),
        }
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored: Option<Vec<Stored>> = match &self.0 {
            Layout::Memory(bytes) if bytes.is_empty() => Some(Vec::new()),
            Layout::Memory(bytes) => Stored::of(&Piece::Memory(bytes.clone())).map(|s| vec![s]),
            Layout::Pieces { pieces, .. } => pieces.iter().map(Stored::of).collect(),
        };
        let unsaved = "a body from a stream or a source cannot be saved; give bytes or a file";
        stored.ok_or_else(|| ser::Error::custom(unsaved))?.serialize(serializer)
    }
}

impl FromJson for Stored {
    fn blank() -> Self {
        Self::Text(String::new())
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        let (name, content) = json.variant("a piece")?;
        *self = match &*name {
            "text" => Self::Text(content.parse()?),
            "base64" => Self::Base64(content.parse()?),
            "file" => variant! { content => File; required: path, length, sha256; optional:; },
            _ => return Err(json.mismatch("a piece")),
        };
        Ok(())
    }
}

impl FromJson for Payload {
    fn blank() -> Self {
        Self::default()
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        let mut pieces = Vec::new();
        json.items(&mut |stored| {
            pieces.push(stored.parse::<Stored>()?.into_piece().map_err(read::refuse)?);
            Ok(())
        })?;
        *self = Self::from_pieces(pieces, None);
        Ok(())
    }
}
