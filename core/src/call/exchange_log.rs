//! What the log of an exchange needs to know of its call.

use http::Method;

use super::{Call, Setup};
use crate::contract::{Location, Pointer, SecurityScheme};
use crate::observe::exchange::ExchangeLog;
use crate::observe::log::word;
use crate::state::auth::ResolvedAuth;
use crate::util::parts::{Part, Tracing};
use crate::wire::secrets::{Redactor, template};

impl Call {
    /// `None` unless somebody wants lines of level `trace`.
    pub(super) fn exchange_log(
        &self,
        setup: &Setup,
        auth: &ResolvedAuth,
        method: &Method,
    ) -> Option<Box<ExchangeLog>> {
        let is_wanted = self.context.shared.observers.are_tracing();
        is_wanted.then(|| Tracing::run(|| self.open_log(setup, auth, method)))
    }

    fn open_log(&self, setup: &Setup, auth: &ResolvedAuth, method: &Method) -> Box<ExchangeLog> {
        let (shared, operation) = (&self.context.shared, &*self.operation);
        let mut declared = shared.api.sensitive.clone();
        for scheme in shared.api.security.values() {
            if let SecurityScheme::ApiKey { name, .. } = scheme {
                declared.push(name.clone());
            }
        }
        let parameters = operation.parameters.iter().filter(|parameter| parameter.sensitive);
        declared.extend(parameters.clone().map(|parameter| parameter.name.clone()));
        let fields = operation.sensitive.iter().map(Pointer::last_name);
        declared.extend(fields.clone().flatten());

        let (base_url, template) = (setup.base_url.as_base(), template(operation));
        let mut label =
            format!("operation={} method={method} base_url={base_url}", word(&operation.name));
        label.extend(template.map(|path| format!(" path_template={}", word(path))));
        let hides_url = parameters
            .into_iter()
            .any(|parameter| matches!(parameter.location, Location::Path | Location::Querystring));
        Box::new(ExchangeLog {
            observers: shared.observers.clone(),
            redactor: Redactor { scrubber: self.scrubber(auth), declared },
            label,
            url_instead: hides_url.then(|| [base_url, template.unwrap_or("/...")].concat()),
            request_is_secret: fields.into_iter().any(|name| name.is_none()),
            reply_is_secret: self.mode.credential.is_some(),
        })
    }
}
