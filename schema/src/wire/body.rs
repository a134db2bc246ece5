//! Reads a body by its media type.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use http::HeaderMap;
use serde_json::Value;
use surefoot_generator::spec::format_of;

use super::styles::{Pairs, Sent};
use super::{Request, header, pairs};
use crate::{Content, Direction, Endpoint, Format, Misfit, Part, SchemaId, Spec};

impl Spec {
    pub(super) fn request_body(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        misfits: &mut Vec<Misfit>,
    ) -> Option<Value> {
        let first = endpoint.bodies.first()?;
        // An empty form or file is still one.
        let may_be_empty = !matches!(first.format, Format::Json | Format::Multipart);
        if request.body.is_empty() && !(endpoint.body_required && may_be_empty) {
            misfits.extend(endpoint.body_required.then(|| Misfit::of(Part::Body, "is required")));
            return None;
        }
        self.body(&endpoint.bodies, Direction::Request, request.headers, request.body, misfits)
    }

    /// The body's value, if its media type has one. Adds its misfits.
    pub(super) fn body(
        &self,
        contents: &[Content],
        direction: Direction,
        headers: &HeaderMap,
        bytes: &[u8],
        misfits: &mut Vec<Misfit>,
    ) -> Option<Value> {
        let media_type = header(headers, "content-type", ",").unwrap_or_default();
        let is_untyped = media_type.is_empty() && bytes.is_empty();
        let Some(content) =
            choose(contents, &media_type).or(contents.first().filter(|_| is_untyped))
        else {
            let declared: Vec<_> =
                contents.iter().map(|it| format!("`{}`", it.media_type)).collect();
            misfits.push(Misfit::of(Part::MediaType, format!("must be {}", declared.join(" or "))));
            return None;
        };
        let form = |pairs: Pairs| {
            let form = self.form(content.schema, &content.fields, &pairs);
            self.typed(&[content.schema], direction, form)
        };
        let text = || String::from_utf8_lossy(bytes);
        let read = match content.format {
            Format::Json if bytes.is_empty() && content.schema == SchemaId::ANYTHING => {
                return None;
            }
            Format::Json if bytes.is_empty() => Err("is empty".to_owned()),
            Format::Json => {
                serde_json::from_slice(bytes).map_err(|it| format!("is not JSON: {it}"))
            }
            Format::Form => {
                Ok(form(pairs(&text()).map(|(name, it)| (name, Sent::in_query(it))).collect()))
            }
            Format::Multipart => parts(&media_type, bytes)
                .map(form)
                .map_err(|why| format!("is not multipart: {why}")),
            // Its schema may describe XML, or the like.
            Format::Text => return Some(text().into()),
            Format::Binary | Format::Events | Format::Lines | Format::Any => return None,
        };
        let value = read.map_err(|reason| misfits.push(Misfit::of(Part::Body, reason))).ok()?;
        misfits.extend(self.check(content.schema, direction, &value));
        Some(value)
    }
}

/// The content that is declared most narrowly for a media type.
fn choose<'c>(contents: &'c [Content], media_type: &str) -> Option<&'c Content> {
    let essence = |name: &str| name.split(';').next().unwrap_or_default().trim().to_lowercase();
    let (sent, format) = (essence(media_type), format_of(media_type));
    let distance = |content: &Content| {
        let declared = essence(&content.media_type);
        let same_format = content.format == format;
        match declared.split_once('*') {
            None if declared == sent => Some(u8::from(!same_format)),
            // Servers label their errors `application/problem+json` without saying so.
            None => (same_format && format == Format::Json).then_some(2),
            Some((start, end)) => {
                let matches = start.is_empty() || (sent.starts_with(start) && sent.ends_with(end));
                matches.then_some(3 + u8::from(start.is_empty()))
            }
        }
    };
    contents.iter().filter(|it| distance(it).is_some()).min_by_key(|it| distance(it))
}

fn parts(media_type: &str, bytes: &[u8]) -> Result<Pairs, multer::Error> {
    let whole = stream::iter([Ok::<_, Infallible>(Bytes::copy_from_slice(bytes))]);
    let mut parser = multer::Multipart::new(whole, multer::parse_boundary(media_type)?);
    let read = async {
        let mut pairs = Vec::new();
        while let Some(part) = parser.next_field().await? {
            let name = part.name().unwrap_or_default().to_owned();
            let is_json =
                part.content_type().is_some_and(|it| format_of(it.as_ref()) == Format::Json);
            let sent = match part.file_name() {
                Some(file) => Sent::file(file.to_owned()),
                None if is_json => Sent::json(part.text().await?),
                None => Sent::plain(part.text().await?),
            };
            pairs.push((name, sent));
        }
        Ok(pairs)
    };
    // Every byte is at hand, so the parser waits only for what will never come.
    read.now_or_never().unwrap_or(Err(multer::Error::IncompleteStream))
}
