//! The requests that the API sends to its users.

use super::Builder;
use super::content::{Format, format_of};
use super::select::is_excluded;
use crate::document::{Document, METHODS, Node};
use crate::model::{Name, Type, Webhook};
use crate::schema::Hint;

/// Each webhook's key and operation.
pub(super) fn operations<'d>(document: &Document<'d>) -> impl Iterator<Item = (&'d str, &'d Node)> {
    let listed =
        ["webhooks", "x-webhooks"].into_iter().find_map(|key| document.member(document.root, key));
    listed.into_iter().flat_map(Node::members).filter_map(|(event, item)| {
        let item = document.follow(item)?.node;
        Some((event, METHODS.iter().find_map(|method| document.member(item, method))?))
    })
}

impl Builder<'_, '_> {
    pub fn webhooks(&mut self) {
        let document = self.document;
        for (event, node) in
            operations(document).filter(|(_, node)| !is_excluded(&self.settings.exclude, node))
        {
            let body = document.member(node, "requestBody");
            let json = body.and_then(|body| {
                body.entries("content").find(|(name, _)| format_of(name) == Format::Json)
            });
            let hint = Hint::in_role(&Name::new(event).led_by("event"), "webhook");
            let payload = json
                .and_then(|(_, media)| media.get("schema"))
                .map_or(Type::Json, |schema| self.types.of(schema, &hint));
            json.into_iter().for_each(|(_, media)| self.collect_examples(media, &payload, event));
            self.model.webhooks.push(Webhook { event: event.to_owned(), payload });
        }
    }
}
