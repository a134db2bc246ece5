//! A session's state tokens, and how they are carried between processes.

pub(crate) mod resource_ids;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use surefoot_rules::{Mark, Place, Presented, SessionTokens};

use crate::contract::{StateTokens, record};
use crate::util::digest;
use crate::wire::{encode, json, versioned};
use crate::{ErrorKind, Failure, Invalid, Url};

const FORMAT: u32 = 1;
/// A session may come from a cookie, which anyone can write.
const MAX_EXPORT_BYTES: usize = 64 << 10;
/// How many writes' starting points are remembered. An older write has overlapped many others, and
/// with one token is promised nothing anyway.
const MAX_BEGUN: usize = 64;

pub(crate) struct Session {
    pub view: SessionTokens,
    /// The point in the session's history at which each recent write began, by intent id. It is not
    /// kept in the intent, which may come back through a journal or an export.
    begun: VecDeque<(Arc<str>, Mark)>,
    /// Where imported tokens were minted.
    imported_from: Option<Home>,
}

/// A place, without addresses that a cookie should not show.
#[derive(Clone, Serialize)]
struct Home {
    region: Option<String>,
    endpoint: String,
}

record! {
    Home;
    required: endpoint;
    optional: region;
    others: Ignored;
}

#[derive(Serialize)]
struct Stored {
    format: u32,
    home: Option<Home>,
    tokens: Vec<Arc<str>>,
}

record! {
    Stored;
    required: format, tokens;
    optional: home;
    others: Ignored;
}

impl Session {
    pub(crate) fn new(mode: StateTokens) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        Self {
            view: SessionTokens::new(mode, SESSIONS.fetch_add(1, Ordering::Relaxed)),
            begun: VecDeque::new(),
            imported_from: None,
        }
    }

    pub(crate) fn begin(&mut self, intent_id: Arc<str>, mark: Mark) {
        self.begun.truncate(MAX_BEGUN - 1);
        self.begun.push_front((intent_id, mark));
    }

    pub(crate) fn began(&self, intent_id: &str) -> Option<Mark> {
        self.begun.iter().find(|(id, _)| **id == *intent_id).map(|(_, mark)| *mark)
    }

    /// What a call to this place presents. `read` is its URL, unless it writes.
    pub(crate) fn present(
        &self,
        place: &Place,
        read: Option<&Url>,
        given: Option<&str>,
    ) -> Result<Presented, Box<Failure>> {
        if self.imported_from.as_ref().is_some_and(|home| !home.is(place)) {
            let message = "the imported session belongs to another region; start a new session";
            return Err(Failure::new(ErrorKind::ForeignRegion, message));
        }
        Ok(match read {
            Some(url) => self.view.present_to_read(&resource_ids::path(url), given),
            None => self.view.present(given),
        })
    }
}

impl Home {
    fn of(place: &Place) -> Self {
        Self { region: place.region.clone(), endpoint: digest::of(&[&place.endpoint]) }
    }

    fn is(&self, place: &Place) -> bool {
        match (&self.region, &place.region) {
            (Some(there), Some(here)) => there == here,
            _ => self.endpoint == Self::of(place).endpoint,
        }
    }
}

impl Session {
    /// `place` is where the client's calls go, once that is known.
    pub(crate) fn export(&self, place: Option<&Place>) -> String {
        let tokens = self.view.tokens().to_vec();
        let home =
            self.imported_from.clone().or(place.map(Home::of)).filter(|_| !tokens.is_empty());
        BASE64_URL_SAFE_NO_PAD.encode(json::write(&Stored { format: FORMAT, home, tokens }))
    }

    pub(crate) fn import(exported: &str, mode: StateTokens) -> Result<Self, Invalid> {
        let json = Some(exported.trim())
            .filter(|text| text.len() <= MAX_EXPORT_BYTES)
            .and_then(|text| BASE64_URL_SAFE_NO_PAD.decode(text).ok())
            .ok_or_else(|| {
                Invalid("this is not a session; give what `export_session` gave".into())
            })?;
        let stored: Stored = versioned::read(&json, "session", FORMAT)?;

        let mut session = Self::new(mode);
        session.imported_from = stored.home;
        for token in &stored.tokens {
            encode::header_value("state token", token)?;
            session.view.import(token);
        }
        Ok(session)
    }
}
