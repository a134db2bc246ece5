//! A session's state tokens, and how they are carried between processes.

pub(crate) mod naming;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use surefoot_rules::{Mark, Place, Presented, View};

use crate::contract::StateTokens;
use crate::util::digest;
use crate::util::sync::lock;
use crate::wire::{encode, versioned};
use crate::{Client, Error, ErrorKind, Failure, Invalid, Url};

const FORMAT: u32 = 1;
/// A session may come from a cookie, which anyone can write.
const LONGEST_EXPORT: usize = 64 << 10;
/// A write that this many have followed has overlapped them, and one token promises it nothing.
const MOST_BEGUN: usize = 64;

pub(crate) struct Session {
    pub view: View,
    /// Where the view stood when each recent write began. An intent cannot carry this, since it
    /// may come back through a journal or an export.
    begun: VecDeque<(Arc<str>, Mark)>,
    /// Where imported tokens were minted.
    imported_from: Option<Home>,
}

/// A place, without addresses that a cookie should not show.
#[derive(Clone, Serialize, Deserialize)]
struct Home {
    region: Option<String>,
    endpoint: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    home: Option<Home>,
    tokens: Vec<Arc<str>>,
}

impl Session {
    pub(crate) fn new(mode: StateTokens) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        Self {
            view: View::new(mode, SESSIONS.fetch_add(1, Ordering::Relaxed)),
            begun: VecDeque::new(),
            imported_from: None,
        }
    }

    pub(crate) fn begin(&mut self, intent_id: Arc<str>, mark: Mark) {
        self.begun.truncate(MOST_BEGUN - 1);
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
            Some(url) => self.view.present_to_read(&naming::path(url), given),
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

impl Client {
    /// A copy with no state tokens, as for each user of a web application. It shares the region,
    /// the connections and the budget.
    #[must_use]
    pub fn new_session(&self) -> Self {
        let session = Session::new(self.contract().state_tokens);
        Self { session: Arc::new(Mutex::new(session)), ..self.clone() }
    }

    /// The session's state tokens and region, as text that is fit for a cookie.
    pub fn export_session(&self) -> String {
        let here = self.regional.place().map(|place| Home::of(&place));
        let session = lock(&self.session);
        let tokens = session.view.tokens().to_vec();
        let home = session.imported_from.clone().or(here).filter(|_| !tokens.is_empty());
        let json = serde_json::to_vec(&Stored { format: FORMAT, home, tokens });
        BASE64_URL_SAFE_NO_PAD.encode(json.expect("plain data always serialises"))
    }

    /// A copy that continues an exported session, and so reads what that session wrote.
    pub fn with_session(&self, exported: &str) -> Result<Self, Error> {
        let json = Some(exported.trim())
            .filter(|text| text.len() <= LONGEST_EXPORT)
            .and_then(|text| BASE64_URL_SAFE_NO_PAD.decode(text).ok())
            .ok_or_else(|| {
                Invalid("this is not a session; give what `export_session` gave".into())
            })?;
        let stored: Stored = versioned::read(&json, "session", FORMAT)?;

        let mut session = Session::new(self.contract().state_tokens);
        session.imported_from = stored.home;
        for token in &stored.tokens {
            encode::header_value("state token", token)?;
            session.view.import(token);
        }
        if let Some(place) = self.regional.place() {
            session.present(&place, None, None).map_err(Failure::of_no_write)?;
        }
        Ok(Self { session: Arc::new(Mutex::new(session)), ..self.clone() })
    }

    /// Drops the state tokens, here and in every copy that shares the session. Use it when the
    /// server has rejected one; reads may then be older than earlier writes.
    pub fn reset_session(&self) {
        *lock(&self.session) = Session::new(self.contract().state_tokens);
    }
}
