//! What an operation itself says is secret. The passwords in its types are added later.

use surefoot_contract::Pointer;

use super::arguments::Arguments;
use super::{Builder, Found};
use crate::model::Type;
use crate::settings;

impl<'d> Builder<'_, 'd> {
    /// Marks the parameters that are passwords, and returns the sensitive places of the body.
    pub(super) fn sensitive(
        &self,
        found: &Found<'d>,
        arguments: &mut Arguments<'d>,
    ) -> Vec<Pointer> {
        for argument in &mut arguments.parameters {
            argument.wire.sensitive = self.types.is_password(&argument.sources);
        }
        let mut pointers = found.settings.sensitive.clone();
        // A misspelt pointer would leave the real field unprotected, so each is checked.
        for (at, pointer) in pointers.iter().enumerate() {
            let place = settings::place(found.node, &["sensitive", &at.to_string()]);
            let first = |step: String| if step == Pointer::ANY { "0".into() } else { step };
            let body = arguments.body_type().unwrap_or(&Type::Json);
            self.expect(body, &Pointer::to(pointer.segments().map(first)), place, "the request");
        }
        if arguments.body.as_ref().is_some_and(|body| self.types.is_password(&body.sources)) {
            pointers.push(Pointer::to([Pointer::ANY_DEPTH]));
        }
        pointers
    }
}
