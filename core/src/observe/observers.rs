//! Delivers events to the application's listeners, and to `tracing`.

use std::sync::Arc;

use super::event::Event;
use crate::host::platform::Callback;

#[derive(Clone, Default)]
pub(crate) struct Observers(Vec<Arc<dyn Callback<Event>>>);

impl Observers {
    pub(crate) fn add(&mut self, listener: impl Callback<Event>) {
        self.0.push(Arc::new(listener));
    }

    /// The event is made only if somebody listens.
    pub(crate) fn emit(&self, event: impl FnOnce() -> Event) {
        if self.are_listening() {
            let event = event();
            #[cfg(feature = "tracing")]
            super::trace::tracing::emit(&event);
            self.0.iter().for_each(|observer| observer(&event));
        }
    }

    pub(crate) fn are_listening(&self) -> bool {
        #[cfg(feature = "tracing")]
        if super::trace::tracing::wants_events() {
            return true;
        }
        !self.0.is_empty()
    }
}
