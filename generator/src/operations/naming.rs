//! Gives every operation its place among the resources.

use super::Found;
use crate::document::{Document, METHODS, Node};
use crate::model::Name;
use crate::names::{Placed, Route, Tree, propose};
use crate::settings;

/// Declared names are placed first, then every name that is wanted, and only then the fallbacks.
pub(super) fn name<'d>(
    document: &Document<'d>,
    found: &[Found<'d>],
    title: &Name,
) -> (Vec<Placed>, Tree) {
    let mut tree = Tree::new();
    let mut placed: Vec<_> =
        found.iter().map(|one| place_declared(document, one, &mut tree)).collect();
    let proposal = |one: &Found<'d>| {
        let lists = holds_list(document, one.node);
        propose(&Route {
            method: &one.method,
            path: one.path,
            id: one.id,
            tags: &one.tags,
            lists,
            title,
        })
    };
    let proposals: Vec<_> = found.iter().map(proposal).collect();
    let mut waiting: Vec<_> = (0..found.len()).filter(|&at| placed[at].is_none()).collect();
    waiting.sort_by_key(|&at| {
        (
            proposals[at].rank,
            found[at].path,
            METHODS.iter().position(|m| m.eq_ignore_ascii_case(&found[at].method)),
        )
    });
    for &at in &waiting {
        let (resource, name) = &proposals[at].candidates[0];
        placed[at] = tree.try_place(resource, name);
    }
    waiting.retain(|&at| placed[at].is_none());
    for at in waiting {
        let candidates = &proposals[at].candidates;
        let (resource, name) = &candidates[0];
        // Where a method has the resource's name, `place` folds the resource into its parent.
        let mut others =
            candidates.iter().take(if tree.is_blocked(resource) { 0 } else { usize::MAX });
        placed[at] = others
            .find_map(|(resource, name)| tree.try_place(resource, name))
            .or_else(|| Some(tree.place(resource, name)));
    }
    (placed.into_iter().flatten().collect(), tree)
}

/// Whether the reply is a list or an envelope round one; none if a glance does not tell.
fn holds_list<'d>(document: &Document<'d>, operation: &'d Node) -> Option<bool> {
    let reply = document.member(document.member(operation, "responses")?, "200")?;
    let json =
        reply.entries("content").find(|(name, _)| name.contains("json")).map(|(_, media)| media);
    let Some(schema) = document.member(json.unwrap_or(reply), "schema") else {
        return reply.has("content").then_some(false);
    };
    let is_list = |schema: &Node| {
        schema.has("items") || schema.has("anyOf") || schema.has("oneOf") || schema.has("allOf")
    };
    let members = |schema: &'d Node| {
        schema.entries("properties").filter_map(|(_, member)| Some(document.follow(member)?.node))
    };
    let wraps = members(schema)
        .any(|member| is_list(member) || members(member).any(|inner| inner.has("items")));
    schema.children().next().map(|_| is_list(schema) || wraps)
}

fn place_declared(document: &Document<'_>, found: &Found<'_>, tree: &mut Tree) -> Option<Placed> {
    let dotted = found.settings.name.as_ref()?;
    let at = settings::place(found.node, &["name"]);
    let names: Vec<_> = dotted.split('.').map(Name::new).collect();
    if names.iter().any(|name| *name != name.led_by("a")) {
        let remedy = "join words that begin with letters by dots, as in `payments.create`";
        document.report.error(at, format!("`{dotted}` cannot name an operation"), remedy);
        return None;
    }
    let (name, resource) = names.split_last()?;
    let placed = tree.try_place(resource, name);
    if placed.is_none() {
        let message = format!(
            "`{dotted}` clashes with another declared name, or with a member of the client"
        );
        document.report.error(
            at,
            message,
            "choose another; a method and a resource cannot share a name",
        );
    }
    placed
}
