//! Reads a request or a reply from its bytes, and checks it.

mod body;
mod styles;
mod typing;

use http::HeaderMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use surefoot_contract::{Location, Style};

use self::styles::{Field, Pairs, Sent};
use self::typing::Untyped;
use crate::{Direction, Endpoint, Misfit, Parameter, Part, Spec};

/// A request as it arrived.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The path under the base URL and the query, with their escapes.
    pub target: &'a str,
    /// Its header fields.
    pub headers: &'a HeaderMap,
    /// Its body, without any content coding.
    pub body: &'a [u8],
}

/// What a request holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Received {
    /// The place, name and value of each declared parameter that was sent.
    pub parameters: Vec<(Location, String, Value)>,
    /// A body of JSON, a form or text. A file in a form stands as its name.
    pub body: Option<Value>,
    /// How the request departs from the document. Empty if it is valid.
    pub misfits: Vec<Misfit>,
}

impl Received {
    /// The value of a parameter, if it was sent.
    pub fn parameter(&self, location: Location, name: &str) -> Option<&Value> {
        let is_named = |own: &str| match location {
            Location::Header => own.eq_ignore_ascii_case(name),
            _ => own == name,
        };
        let found = self.parameters.iter().find(|(at, own, _)| *at == location && is_named(own));
        found.map(|(.., value)| value)
    }
}

impl Spec {
    /// Decodes a request's parameters and body by their styles and schemas, and checks them.
    /// A parameter that the document does not declare is ignored.
    pub fn read_request(&self, endpoint: &Endpoint, request: &Request<'_>) -> Received {
        let (path, query) = request.target.split_once('?').unwrap_or((request.target, ""));
        let variables = self.route_of(endpoint).variables(path).unwrap_or_default();
        let in_query: Pairs = pairs(query).map(|(name, it)| (name, Sent::in_query(it))).collect();
        let cookies = header(request.headers, "cookie", ";").unwrap_or_default();
        let cookies = cookies.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        let cookies: Pairs =
            cookies.map(|(name, it)| (name.to_owned(), Sent::in_path(it))).collect();
        let mut received = Received::default();
        for parameter in &endpoint.parameters {
            let (wire, field) = (&parameter.wire, self.field(parameter));
            let others = endpoint.parameters.iter().map(|other| &other.wire);
            let others = others.filter(|other| other.location == wire.location && *other != wire);
            let others: Vec<_> = others.map(|other| other.name.as_str()).collect();
            let sent = match wire.location {
                Location::Path => {
                    let found = variables.iter().find(|(name, _)| *name == wire.name);
                    // The template may not have it, if the document fixes its value.
                    let Some((_, text)) = found else { continue };
                    Some(field.joined(&Sent::in_path(text)))
                }
                Location::Header => header(request.headers, &wire.name, ",")
                    .map(|it| field.joined(&Sent::plain(it))),
                Location::Query => field.among(&in_query, &others),
                Location::Cookie => field.among(&cookies, &others),
                Location::Querystring if query.is_empty() => None,
                Location::Querystring if wire.style() == Style::Form => {
                    Some(self.form(parameter.schema, &wire.fields, &in_query))
                }
                Location::Querystring => Some(field.joined(&Sent::in_path(query))),
            };
            let part = Part::Parameter(wire.location, wire.name.clone());
            let value =
                self.judge(parameter, sent, Direction::Request, &part, &mut received.misfits);
            received.parameters.extend(value.map(|it| (wire.location, wire.name.clone(), it)));
        }
        received.body = self.request_body(endpoint, request, &mut received.misfits);
        received
    }

    /// How a reply departs from the document: in its status, its declared headers, its media type
    /// or a body of JSON. A body where the document declares none is let pass.
    pub fn check_reply(
        &self,
        endpoint: &Endpoint,
        status: u16,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Vec<Misfit> {
        let Some(reply) = endpoint.reply(status) else {
            return vec![Misfit::of(Part::Status, format!("is {status}, which is not declared"))];
        };
        let mut misfits = Vec::new();
        for declared in &reply.headers {
            let name = &declared.wire.name;
            let sent = header(headers, name, ",").map(Sent::plain);
            let sent = sent.map(|text| self.field(declared).joined(&text));
            self.judge(declared, sent, Direction::Reply, &Part::Header(name.clone()), &mut misfits);
        }
        let is_bodiless = matches!(status, 100..=199 | 204 | 205 | 304)
            || self.model[endpoint.id()].descriptor.method == "HEAD";
        if !is_bodiless && !reply.contents.is_empty() {
            self.body(&reply.contents, Direction::Reply, headers, body, &mut misfits);
        }
        misfits
    }

    fn field<'a>(&'a self, parameter: &'a Parameter) -> Field<'a> {
        let wire = &parameter.wire;
        let (style, explode) = (wire.style(), wire.explode());
        Field { spec: self, name: &wire.name, ids: vec![parameter.schema], style, explode }
    }

    /// The parameter's value, if it was sent. Adds its misfits.
    fn judge(
        &self,
        parameter: &Parameter,
        sent: Option<Untyped>,
        direction: Direction,
        part: &Part,
        misfits: &mut Vec<Misfit>,
    ) -> Option<Value> {
        let Some(sent) = sent else {
            misfits
                .extend(parameter.wire.required.then(|| Misfit::of(part.clone(), "is required")));
            return None;
        };
        let value = self.typed(&[parameter.schema], direction, sent);
        let found = self.check(parameter.schema, direction, &value);
        misfits.extend(found.into_iter().map(|misfit| Misfit { part: part.clone(), ..misfit }));
        Some(value)
    }
}

/// All the lines of a header field, joined.
fn header(headers: &HeaderMap, name: &str, separator: &str) -> Option<String> {
    let lines = headers.get_all(name).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let lines: Vec<_> = lines.collect();
    (!lines.is_empty()).then(|| lines.join(separator))
}

/// The names of a query or a form, decoded, with their values as they were sent.
pub(crate) fn pairs(query: &str) -> impl Iterator<Item = (String, &str)> {
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, text)| (decode(name, true), text))
}

/// Undoes percent escapes. Only in a query does `+` stand for a space.
pub(crate) fn decode(text: &str, in_query: bool) -> String {
    let text = if in_query { text.replace('+', " ") } else { text.to_owned() };
    percent_decode_str(&text).decode_utf8_lossy().into_owned()
}
