//! What the typed models make of a decoding vector.

use std::time::UNIX_EPOCH;

use conformance::Client;
use conformance::types::{Figure, Gauge, Pick, Sample, SamplesCreateResult, Scalar, Tree};
use serde_json::{Value, json, to_string};
use surefoot_drivers::convert::{Answer, Stop};

const UNRECOGNISED: &str = "unrecognised";

pub async fn decode(client: &Client, operation: &str) -> Answer {
    let samples = client.samples();
    let (mut variants, mut values) = (json!({}), json!({}));
    let written = match operation {
        "samples.get" => {
            let sample = samples.get().await?;
            (variants, values) = (variants_of(&sample), values_of(&sample));
            to_string(&sample)
        }
        "samples.create" => {
            let reply = samples.create().await?;
            variants["reply"] = json!(match reply {
                SamplesCreateResult::Report(_) => "Report",
                SamplesCreateResult::Ticket(_) => "Ticket",
                _ => UNRECOGNISED,
            });
            to_string(&reply)
        }
        "samples.find" => to_string(&samples.find().await?),
        "samples.refresh" => to_string(&samples.refresh().await?),
        "samples.describe" => to_string(&samples.describe().await?.0),
        "samples.peek" => to_string(&samples.peek().await?),
        other => return Err(Stop::Driver(format!("{other} is not an operation to decode"))),
    };
    Ok(json!({ "written": written?, "variants": variants, "values": values }))
}

fn variants_of(sample: &Sample) -> Value {
    let tree = std::iter::successors(sample.tree.as_ref(), |tree| match tree {
        Tree::Left(left) => Some(&left.next),
        Tree::Right(right) => Some(&right.next),
        _ => None,
    });
    json!({
        "pick": sample.pick.as_ref().map(|pick| match pick {
            Pick::Noted(_) => "Noted",
            Pick::Labelled(_) => "Labelled",
            Pick::Numbered(_) => "Numbered",
            _ => UNRECOGNISED,
        }),
        "figure": sample.figure.as_ref().map(|figure| match figure {
            Figure::Circle(_) => "Circle",
            Figure::Outline(_) => "Outline",
            _ => UNRECOGNISED,
        }),
        "gauge": sample.panel.as_ref().map(|panel| match panel.gauge {
            Gauge::Counter(_) => "Counter",
            Gauge::Caption(_) => "Caption",
            _ => UNRECOGNISED,
        }),
        "scalar": sample.scalar.as_ref().map(|scalar| match scalar {
            Scalar::Integer(_) => "integer",
            Scalar::String(_) => "string",
            Scalar::IntegerList(_) => "integers",
            Scalar::StringList(_) => "strings",
            _ => UNRECOGNISED,
        }),
        "tree": Value::from_iter(tree.map(|tree| match tree {
            Tree::Left(_) => "Left",
            Tree::Right(_) => "Right",
            Tree::Counter(_) => "Counter",
            _ => UNRECOGNISED,
        })),
    })
}

fn values_of(sample: &Sample) -> Value {
    let at = sample.at.as_ref().and_then(|at| at.to_system_time().ok());
    json!({
        "count": sample.count.map(|count| count.to_string()),
        "small": sample.small.map(|small| small.to_string()),
        "price": sample.price.as_ref().map(ToString::to_string),
        "ratio": sample.ratio,
        "quote": sample.quote.as_ref().and_then(|quote| quote.price),
        "blob": sample.blob.as_ref().and_then(|blob| blob.decode().ok()),
        "at": at.and_then(|at| at.duration_since(UNIX_EPOCH).ok()).map(|at| at.as_millis()),
        "day": sample.day.as_ref().and_then(|day| day.to_ymd().ok()),
        "shelf": sample.shelf.as_ref().map(|shelf| {
            Value::from_iter(shelf.additional.iter().map(|(name, counter)| (name, counter.count)))
        }),
    })
}
