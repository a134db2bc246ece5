//! What an operation answers.

use indexmap::IndexSet;
use surefoot_contract::{EmptyReply, Kind, OrFalse, Stream};

use super::arguments::Arguments;
use super::content::{Format, Media};
use super::{Builder, Found};
use crate::document::{Node, Target};
use crate::model::{Definition, Model, Reply, Response, Status, Type};
use crate::names::Placed;
use crate::schema::Hint;

pub(super) struct Replies<'d> {
    pub successes: Vec<Response>,
    pub errors: Vec<Response>,
    /// Of all the successes, the best first.
    pub media: Vec<Media<'d>>,
    /// The headers that the successes declare.
    pub headers: Vec<&'d str>,
    /// Which of 302, 303 and 304 end a call well, perhaps with no value.
    pub results: Vec<u16>,
    /// Some success has a status that allows a body, or only failures are declared.
    pub may_have_body: bool,
    /// It has no success, and redirects.
    only_redirects: bool,
    /// The type of every JSON success together.
    pub json: Option<Type>,
}

impl Replies<'_> {
    pub fn has_link(&self) -> bool {
        self.headers.iter().any(|name| name.eq_ignore_ascii_case("link"))
    }
}

/// One way of taking a success.
pub(super) struct Answer {
    pub reply: Reply,
    pub accept: Option<String>,
    pub stream: Option<Stream>,
}

impl<'d> Builder<'_, 'd> {
    pub(super) fn replies(&mut self, found: &Found<'d>, placed: &Placed) -> Replies<'d> {
        let declared = self.statuses(found);
        let is_success =
            |status: &Status| matches!(status, Status::Exact(200..=299) | Status::Range(2));
        // With nothing else, `default` is what success looks like.
        let only_default =
            !declared.iter().any(|(status, _)| *status < Status::Exact(400) || is_success(status));
        let has_success = declared.iter().any(|(status, _)| is_success(status));
        // A read follows its redirects. Beside a 2xx, a 302 may well lead to a sign-in page.
        let result = |(status, _): &(Status, _)| match *status {
            Status::Exact(304) => Some(304),
            Status::Exact(303) if found.writes() => Some(303),
            Status::Exact(302) if found.writes() && !has_success => Some(302),
            _ => None,
        };
        let mut replies = Replies {
            successes: Vec::new(),
            errors: Vec::new(),
            media: Vec::new(),
            headers: Vec::new(),
            may_have_body: found.method != "HEAD"
                && declared
                    .iter()
                    .all(|(status, _)| matches!(status, Status::Exact(400..) | Status::Range(4..))),
            results: declared.iter().filter_map(result).collect(),
            only_redirects: !has_success
                && declared.iter().any(|(s, _)| matches!(s, Status::Exact(302 | 303 | 307))),
            json: None,
        };
        let mut schemas = Vec::new();
        for (status, target) in declared {
            let succeeds = is_success(&status) || (only_default && status == Status::Default);
            let bodiless = found.method == "HEAD"
                || matches!(status, Status::Exact(100..=199 | 204 | 205 | 304));
            let media =
                if bodiless { Vec::new() } else { self.media(target.node, found, "produces") };
            let label = if status == Status::Default { String::new() } else { status.to_string() };
            let label = label.to_lowercase();
            let role = match (succeeds, schemas.is_empty()) {
                (true, true) => "response".to_owned(),
                (true, false) => format!("response {label}"),
                (false, _) => format!("error {label}"),
            };
            let hint = Hint::shared(target, "response")
                .unwrap_or_else(|| Hint::new(placed.full_name.with(&role)));
            let json = media.first().filter(|media| media.format == Format::Json);
            let ty = json.map(|media| {
                media.schema.map_or(Type::Json, |schema| self.types.of(schema, &hint))
            });
            let ty = ty.or(self.document.refers(target.node).then_some(Type::Json));
            if let Some((media, ty)) =
                json.zip(ty.as_ref()).filter(|_| succeeds || target.reference.is_empty())
            {
                self.collect_examples(
                    media.node,
                    ty,
                    format!("{} {label}", placed.dotted()).trim_end(),
                );
            }
            let response = Response { status, ty };
            if succeeds {
                schemas.extend(json.and_then(|media| media.schema));
                replies.headers.extend(target.node.entries("headers").map(|(name, _)| name));
                replies.may_have_body |= !bodiless;
                replies.media.extend(media);
                replies.successes.push(response);
            } else if !matches!(status, Status::Exact(..400) | Status::Range(..4)) {
                replies.errors.push(response);
            }
        }
        replies.media.sort_by_key(Media::rank);
        let types: IndexSet<_> =
            replies.successes.iter().filter_map(|success| success.ty.as_ref()).collect();
        replies.json = match types.len() {
            0 => None,
            1 => Some(types[0].clone()),
            2 if types.contains(&Type::Json) => Some(Type::Json),
            _ => {
                let all = self.types.any_of(&schemas, &Hint::new(placed.full_name.with("result")));
                // Successes that are all one type leave nothing for a status to choose.
                for success in replies.successes.iter().filter(|_| !types.contains(&all)) {
                    if let (Status::Exact(status), Some(ty)) = (success.status, &success.ty) {
                        self.types.note_status(&all, status, ty);
                    }
                }
                Some(all)
            }
        };
        replies
    }

    /// In order: exact statuses, ranges, the default.
    pub(super) fn statuses(&self, found: &Found<'d>) -> Vec<(Status, Target<'d>)> {
        let responses =
            self.document.member(found.node, "responses").into_iter().flat_map(Node::members);
        let status = |(key, node): (&str, &'d Node)| {
            let lower = key.trim().to_ascii_lowercase();
            let status = match (lower.parse(), lower.strip_suffix("xx").map(str::parse)) {
                (Ok(code @ 100..=599), _) => Status::Exact(code),
                (_, Some(Ok(class @ 1..=5))) => Status::Range(class),
                _ if lower == "default" => Status::Default,
                _ => {
                    let remedy = "use a code such as `200`, a range such as `4XX`, or `default`";
                    self.document.report.warn(
                        node,
                        format!("`{key}` is not a status, so this response is left out"),
                        remedy,
                    );
                    return None;
                }
            };
            Some((status, self.document.follow_or_stay(node)))
        };
        let mut all: Vec<_> =
            responses.filter(|(key, _)| !key.starts_with("x-")).filter_map(status).collect();
        all.sort_by_key(|(status, _)| *status);
        all
    }

    /// The answer of the main method, and then those of further ones. Takes the switch that asks
    /// for a stream out of the arguments, since choosing the method sets it.
    pub(super) fn answers(
        &mut self,
        found: &Found<'d>,
        placed: &Placed,
        replies: &Replies<'d>,
        arguments: &mut Arguments<'d>,
    ) -> Vec<Answer> {
        let mut answers = self.whole_answers(found, replies);
        let imported = self.imported_stream(found, arguments);
        if found.settings.stream != Some(OrFalse::False)
            && let Some(streamed) =
                self.streamed_answer(found, placed, replies, arguments, imported.as_ref())
        {
            let switch = streamed.stream.as_ref().and_then(|stream| stream.when.as_ref());
            let always = found.settings.stream.is_some()
                || imported.is_some()
                || found.settings.kind == Some(Kind::Subscription);
            match switch {
                Some(switch) => arguments.reserve(switch, &mut self.types),
                None if always || answers[0].reply == Reply::Empty => answers.clear(),
                None => {}
            }
            answers.push(streamed);
        }
        answers
    }

    fn whole_answers(&mut self, found: &Found<'d>, replies: &Replies<'d>) -> Vec<Answer> {
        let answer = |reply, wanted: &[Format]| {
            let mut names: Vec<_> = replies
                .media
                .iter()
                .filter(|media| wanted.contains(&media.format))
                .map(|media| media.name.trim())
                .collect();
            names.dedup();
            names.truncate(if wanted == [Format::Json] { 1 } else { usize::MAX });
            Answer {
                reply,
                accept: Some(names.join(", ")).filter(|names| !names.is_empty()),
                stream: None,
            }
        };
        let unstreamed = found.settings.stream == Some(OrFalse::False);
        let files: &[_] = if unstreamed {
            &[Format::Binary, Format::Multipart, Format::Events, Format::Lines]
        } else {
            &[Format::Binary, Format::Multipart]
        };
        let first =
            |wanted: &[Format]| replies.media.iter().find(|media| wanted.contains(&media.format));
        let json_schema = first(&[Format::Json]).and_then(|media| media.schema);
        // The same object in another encoding, such as protocol buffers, is not a file.
        let is_file = |media: &&Media<'_>| {
            files.contains(&media.format) && (json_schema.is_none() || media.schema != json_schema)
        };
        let file = replies.media.iter().find(is_file).filter(|_| {
            found.settings.download != Some(false)
                && !(self.document.is_swagger() && replies.json.is_some())
        });
        let optional = replies.successes.iter().any(|success| success.ty.is_none())
            || (found.writes() && !replies.results.is_empty());
        match (&replies.json, file, first(&[Format::Text, Format::Form])) {
            _ if found.settings.download == Some(true) => {
                vec![answer(
                    Reply::Download,
                    if file.is_some() { files } else { &[Format::Json, Format::Text] },
                )]
            }
            (None | Some(Type::String(_)), Some(media), _) => {
                self.pass_through(media);
                vec![answer(Reply::Download, files)]
            }
            (Some(ty), file, _) => {
                let json = answer(Reply::Json { ty: ty.clone(), optional }, &[Format::Json]);
                [json].into_iter().chain(file.map(|_| answer(Reply::Download, files))).collect()
            }
            (None, None, Some(media)) => {
                self.pass_through(media);
                vec![answer(Reply::Text, &[Format::Text, Format::Form])]
            }
            (None, None, None) if first(files).is_some() => vec![answer(Reply::Text, files)],
            // The runtime follows a read's redirect, and what it finds is the point of the call.
            (None, None, None)
                if replies.only_redirects
                    && found.method == "GET"
                    && found.settings.download.is_none() =>
            {
                vec![answer(Reply::Download, &[])]
            }
            (None, None, None) => vec![answer(Reply::Empty, &[])],
        }
    }
}

/// Tells each descriptor what its type makes of an empty body, once the types are final.
pub(crate) fn settle_empty_replies(model: &mut Model) {
    for operation in &mut model.operations {
        let Reply::Json { ty, optional: false } = &operation.reply else { continue };
        let needs_nothing = |Definition { shape, usage, .. }: &Definition| {
            shape.as_struct().is_some_and(|s| !s.fields.iter().any(|f| f.always_present(*usage)))
        };
        operation.descriptor.empty_reply = match ty {
            Type::Json | Type::Nullable(_) => EmptyReply::Null,
            Type::Map(_) => EmptyReply::Object,
            Type::Named(id) if needs_nothing(&model.types[id.0]) => EmptyReply::Object,
            _ => EmptyReply::Refused,
        };
    }
}

impl Found<'_> {
    fn writes(&self) -> bool {
        self.settings.long_running.is_some()
            || self.settings.kind.unwrap_or_else(|| Kind::of_method(&self.method)).writes()
    }
}
