use serde::{Deserialize, Serialize};

use crate::{Pointer, Slot, record, words};

/// How a listing leads from one page to the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// How the next page is found, which decides which other keys apply.
    pub style: PagingStyle,
    /// The list of items in a reply. Empty when the reply is the list.
    pub items: Pointer,
    /// Where the cursor, id, offset or page number goes. Not used by `next-url` and `link`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Slot>,
    /// The next cursor, checkpoint or URL in a reply; for `last-item`, the id within an item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Pointer>,
    /// The reply's header that has the next cursor, checkpoint or URL, in place of `next`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_header: Option<String>,
    /// For `cursor` and `last-item`: how the listing is read towards its beginning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backward: Option<Backward>,
    /// A boolean in the reply that is false on the last page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_more: Option<Pointer>,
    /// A boolean in the reply that is true on the last page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub done: Option<Pointer>,
    /// For `offset` and `page`: the number of items in the whole listing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<Pointer>,
    /// For `page`: the number of pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pages: Option<Pointer>,
    /// The number of the first page (default 1), or the offset of the first item (default 0).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<u64>,
    /// Later pages send only the cursor and the path, because the server refuses the rest.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cursor_only: bool,
    /// For `feed`: the release that bounds a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<Pointer>,
    /// For `feed`: the release to resynchronise from, in a 410. Default `/params/release`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resynchronise_from: Option<Pointer>,
    /// The schema requires `items`, so a reply without them is not a page.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub items_required: bool,
    /// Present when nobody declared this paging. It is then checked against the replies, and
    /// `total` may be set in any style.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub inferred: Option<Inferred>,
}

record! {
    Paging;
    required: style, items;
    optional: request, next, next_header, backward, has_more, done, total, pages, first,
        cursor_only, release, resynchronise_from, items_required, inferred;
    others: Refused;
}

/// How a listing leads to the page before. It goes that way when the caller gives this `request`
/// and not the forward one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Backward {
    /// Where the previous page's cursor, or the first item's id, goes.
    pub request: Slot,
    /// For `cursor`: the previous page's cursor in a reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Pointer>,
    /// The reply's header that has that cursor, in place of `next`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_header: Option<String>,
    /// A boolean in the reply that is false when no page comes before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_more: Option<Pointer>,
}

record! {
    Backward;
    required: request;
    optional: next, next_header, has_more;
    others: Refused;
}

/// Evidence by which the runtime can correct inferred paging.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inferred {
    /// A reply's own page number or offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<Pointer>,
    /// Where the caller may give a page's size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Slot>,
    /// The offset or page number that the operation also takes. It is used if the first page shows
    /// that there is more, but gives no cursor or link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Box<Paging>>,
}

record! {
    Inferred;
    required:;
    optional: number, size, fallback;
    others: Refused;
}

/// How the next page of a listing is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum PagingStyle {
    /// The reply gives an opaque cursor.
    Cursor,
    /// The next page starts after the last item's id.
    LastItem,
    /// The reply gives the next page's URL.
    NextUrl,
    /// The `Link` header gives the next page's URL.
    Link,
    /// The client sends the number of items to skip.
    Offset,
    /// The client sends the page's number.
    Page,
    /// A change feed: every page gives a checkpoint, and the last is where to continue later.
    Feed,
}

impl PagingStyle {
    /// Whether the client works out the next position by counting.
    pub fn counts(self) -> bool {
        matches!(self, Self::Offset | Self::Page)
    }
}

impl Paging {
    /// Paging with nothing else declared.
    pub fn new(style: PagingStyle, items: Pointer) -> Self {
        Self {
            style,
            items,
            request: None,
            next: None,
            next_header: None,
            backward: None,
            has_more: None,
            done: None,
            total: None,
            pages: None,
            first: None,
            cursor_only: false,
            release: None,
            resynchronise_from: None,
            items_required: false,
            inferred: None,
        }
    }

    /// The scheme by which the pages before are reached, if there is one.
    pub fn reversed(&self) -> Option<Self> {
        let Backward { request, next, next_header, has_more } = self.backward.clone()?;
        Some(Self {
            request: Some(request),
            next: if self.style == PagingStyle::LastItem { self.next.clone() } else { next },
            next_header,
            has_more,
            cursor_only: self.cursor_only,
            items_required: self.items_required,
            inferred: self.inferred.as_ref().map(|_| Inferred::default()),
            ..Self::new(self.style, self.items.clone())
        })
    }

    /// Only what `x-surefoot` can declare.
    #[must_use]
    pub fn declarable(self) -> Self {
        let total = self.total.filter(|_| self.style.counts());
        Self { total, items_required: false, inferred: None, ..self }
    }

    /// As it would be written in a document.
    pub fn declaration(self) -> String {
        let json = serde_json::to_string(&self.declarable()).expect("paging is plain data");
        format!("x-surefoot: {{\"paging\":{json}}}")
    }
}

words!(PagingStyle::Cursor);
