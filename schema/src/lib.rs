//! Checks requests and replies against an OpenAPI document, and makes values that fit it.
//!
//! The mock and the audit stand on this. The generator reads the document, the `boon` crate judges
//! values, and nothing here reaches the network.

#![warn(missing_docs)]

mod check;
mod make;
mod merge;
mod misfit;
mod route;
mod walk;
mod wire;

use std::ops::Index;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use surefoot_generator::model::OperationId;
pub use surefoot_generator::spec::{Content, Endpoint, Format, Kind, Parameter, Reply};
pub use surefoot_generator::spec::{Schema, SchemaId};
use surefoot_generator::{Diagnostic, Diagnostics, Loaded, Model, Options};

use self::check::Validators;
pub use self::make::{Made, Recipe};
pub use self::misfit::{Misfit, Part};
pub use self::route::NoRoute;
use self::route::Route;
pub use self::walk::Property;
use self::walk::Schemas;
pub use self::wire::{Received, Request};

/// A document, ready to check values and to make them. Each schema is compiled when first needed.
pub struct Spec {
    /// The operations' descriptors, and the API's.
    pub model: Model,
    /// What may need attention in the document.
    pub warnings: Vec<Diagnostic>,
    /// The document's top level after its overlays, without paths and webhooks. Of the components,
    /// it has only the security schemes.
    pub root: Value,
    endpoints: Vec<Endpoint>,
    /// One for each endpoint.
    routes: Vec<Route>,
    schemas: Arc<Schemas>,
    validators: Validators,
}

/// Which way a value goes. A request needs no `readOnly` member, and a reply has no `writeOnly` one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To the server.
    Request,
    /// From the server.
    Reply,
}

impl Spec {
    /// Reads a document as the generator does, and applies the overlays in order.
    pub fn load(
        document: &Path,
        overlays: &[PathBuf],
        options: &Options,
    ) -> Result<Self, Diagnostics> {
        let options = Options { declarations: true, ..options.clone() };
        let Loaded { model, warnings, declarations, .. } =
            surefoot_generator::load(document, overlays, &options)?;
        let declarations = declarations.unwrap_or_default();
        let endpoints = declarations.endpoints;
        let routes =
            endpoints.iter().map(|it| Route::new(&model[it.id()].descriptor, it)).collect();
        let schemas = Arc::new(Schemas(declarations.schemas));
        let validators = Validators::new(schemas.clone());
        Ok(Self {
            model,
            warnings,
            root: declarations.root,
            endpoints,
            routes,
            schemas,
            validators,
        })
    }

    /// The document's operations, in its order.
    pub fn endpoints(&self) -> &[Endpoint] {
        &self.endpoints
    }

    /// The operation of the document from which one of the model's was made.
    pub fn endpoint(&self, id: OperationId) -> &Endpoint {
        &self.endpoints[self.endpoints.partition_point(|endpoint| endpoint.id() <= id) - 1]
    }
}

impl Index<SchemaId> for Spec {
    type Output = Schema;

    fn index(&self, id: SchemaId) -> &Schema {
        &self.schemas[id]
    }
}

impl std::fmt::Debug for Spec {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Spec").field("title", &self.model.info.title).finish_non_exhaustive()
    }
}
