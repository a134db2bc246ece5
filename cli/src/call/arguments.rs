//! An operation's parameters and body, from the command line.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clap::Args;
use surefoot::contract::{self, KeyPlacement, Location};
use surefoot::{Body, Request};
use surefoot_generator::Model;
use surefoot_generator::model::{BodyContent, Operation};

use crate::failure::{Failure, Result};
use crate::input;

#[derive(Args)]
pub struct Arguments {
    /// A parameter. Repeat it for each item of a list; write an object as JSON
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = input::assignment)]
    params: Vec<(String, String)>,
    /// The body: JSON (for a form too), or the bytes of an upload. `@-` reads standard input
    #[arg(long, value_name = "JSON|@FILE")]
    body: Option<String>,
    /// A file for a multipart body, whose other fields go in `--body`
    #[arg(long = "file", value_name = "FIELD=PATH", value_parser = input::assignment)]
    files: Vec<(String, String)>,
}

/// Arguments that fit their operation.
pub struct Given {
    parameters: Vec<(String, Location, String)>,
    body: Body,
}

impl Arguments {
    pub fn read(&self, model: &Model, operation: &Operation) -> Result<Given> {
        let mut texts = BTreeMap::<usize, Vec<&str>>::new();
        for (name, text) in &self.params {
            let index = operation.find_parameter(name).map_err(|error| match operation.body {
                Some(_) => Failure::input(error).help("the body's fields go in `--body`"),
                None => Failure::input(error),
            })?;
            texts.entry(index).or_default().push(text);
        }
        let parameters = texts.into_iter().map(|(index, texts)| {
            let parameter = &operation.parameters[index];
            let json = model.parse_argument(parameter, &texts).map_err(Failure::input)?;
            Ok((parameter.wire.clone(), parameter.location, json.as_str().to_owned()))
        });
        Ok(Given { parameters: parameters.collect::<Result<_>>()?, body: self.body(operation)? })
    }

    /// How to give the required arguments that are absent.
    pub fn lacking(&self, operation: &Operation) -> Option<String> {
        let given =
            |index| self.params.iter().any(|(n, _)| operation.find_parameter(n) == Ok(index));
        let parameters = operation.parameters.iter().enumerate();
        let mut lacking: Vec<_> = parameters
            .filter(|(index, parameter)| parameter.required && !given(*index))
            .map(|(_, parameter)| format!("-p {}=VALUE", parameter.wire))
            .collect();
        let needs_body = operation.body.as_ref().is_some_and(|body| body.required);
        if needs_body && self.body.is_none() && self.files.is_empty() {
            lacking.push("--body JSON|@FILE".into());
        }
        (!lacking.is_empty()).then(|| format!("add `{}`", lacking.join(" ")))
    }

    /// Whether the caller's own key is among them, or in a body that can no longer be read.
    pub fn may_hold_key(&self, operation: &contract::Operation) -> bool {
        let own = operation.idempotency.as_ref().map(|keys| keys.placement());
        let of_items = operation.batch.as_ref().map(|batch| KeyPlacement::Body(&batch.key));
        own.into_iter().chain(of_items).any(|placement| match placement {
            KeyPlacement::Header(header) => self
                .params
                .iter()
                .any(|(name, _)| name.trim_start_matches("header:").eq_ignore_ascii_case(header)),
            KeyPlacement::Body(pointer) => self.body.as_deref().is_some_and(|body| {
                let field = pointer.segments().last().unwrap_or_default();
                let text = match body.strip_prefix('@') {
                    None => Some(body.to_owned()),
                    // A pipe has been read already.
                    Some(path) if path == "-" || !Path::new(path).is_file() => None,
                    Some(path) => fs::read_to_string(path).ok(),
                };
                text.is_none_or(|text| text.contains(&field))
            }),
        })
    }

    fn body(&self, operation: &Operation) -> Result<Body> {
        let name = &operation.descriptor.name;
        let content = operation.body.as_ref().map(|body| &body.content);
        match (content, self.body.as_deref(), self.files.as_slice()) {
            (_, None, []) => Ok(Body::default()),
            (Some(BodyContent::Multipart(_)), fields, files) => {
                let fields = input::json("--body", fields.unwrap_or("{}"))?;
                let files = files.iter().map(|(field, path)| Ok((field.clone(), file(path)?)));
                Ok(Body::multipart(fields, files.collect::<Result<_>>()?))
            }
            (_, _, [_, ..]) => {
                let failure = Failure::input(format!("`{name}` takes no multipart body"));
                Err(failure.help("to send a file as the whole body, give `--body @FILE`"))
            }
            (None, Some(_), []) => {
                let failure = Failure::input(format!("`{name}` takes no body"));
                Err(failure.help("give its parameters as `-p NAME=VALUE`"))
            }
            (Some(BodyContent::Value(_)), Some(given), []) => {
                Ok(Body::json(input::json("--body", given)?))
            }
            (Some(BodyContent::Text | BodyContent::Binary), Some(given), []) => {
                given.strip_prefix('@').map_or_else(|| Ok(Body::bytes(given.to_owned())), file)
            }
        }
    }
}

/// A file is streamed, and read again for a retry. A pipe cannot be, so it is held in memory.
fn file(path: &str) -> Result<Body> {
    if path != "-" && fs::metadata(path).map_err(Failure::unreadable(Path::new(path)))?.is_file() {
        // A journal keeps the path, and may be resumed from another folder.
        let absolute = std::path::absolute(path).map_err(Failure::unreadable(Path::new(path)))?;
        return Ok(Body::file(absolute));
    }
    Ok(Body::bytes(input::bytes(&format!("@{path}"))?))
}

impl Given {
    pub fn onto(self, request: Request) -> Request {
        self.parameters.into_iter().fold(request.body(self.body), |request, (name, at, json)| {
            request.param_json(name, Some(at), json)
        })
    }
}
