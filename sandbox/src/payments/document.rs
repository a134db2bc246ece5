//! The payments API's document, read into what the middleware enforces.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use surefoot_contract::{self as contract, Contract, Idempotency, Kind, Lifecycle, OrFalse};
use surefoot_contract::{Period, SecurityScheme, StateTokens};

use super::schema::Schema;
use crate::api::{Api, Limits, Operation, Rules, Scope};
use crate::{Client, DOCUMENT};

/// The document is compiled in, so a fault in it fails every test and cannot reach a user.
pub static API: LazyLock<Arc<Api>> = LazyLock::new(|| Arc::new(describe(&TREE)));
/// In the order of the API's operations.
pub static INPUTS: LazyLock<Vec<Input>> =
    LazyLock::new(|| declarations().into_iter().map(|(.., at)| Input::read(at)).collect());
pub static EXPORT_LIFECYCLE: LazyLock<Lifecycle> = LazyLock::new(|| {
    read(&TREE["paths"]["/exports"]["post"]["x-surefoot"]["long_running"]["lifecycle"])
});
static TREE: LazyLock<Value> = LazyLock::new(|| {
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(DOCUMENT, options).expect("the document is YAML")
});

/// What an operation takes.
pub struct Input {
    pub query: Vec<Parameter>,
    /// The media type and its schema.
    pub body: Option<(&'static str, Schema)>,
}

pub struct Parameter {
    pub name: &'static str,
    pub schema: Schema,
    pub required: bool,
}

/// Each operation's path, method and declaration.
fn declarations() -> Vec<(&'static str, &'static str, &'static Value)> {
    let items = members(&TREE["paths"]);
    let mut all: Vec<_> = items
        .flat_map(|(path, item)| members(item).map(move |(method, at)| (path, method, at)))
        .collect();
    // `/payments/batch` is not a payment whose id is `batch`.
    all.sort_by_key(|(path, ..)| path.matches('{').count());
    all
}

fn describe(tree: &Value) -> Api {
    let server = &tree["x-surefoot"]["server"];
    let mut root: Map<String, Value> = read(&tree["x-surefoot"]);
    root.retain(|name, _| name != "server" && name != "paging");
    let contract: Contract = read(&root.into());
    let operations = declarations().into_iter().enumerate().map(|(index, (path, method, at))| {
        let descriptor = descriptor(&contract, path, method, at);
        let status = members(&at["responses"]).find_map(|(status, _)| status.parse().ok());
        let status = status.expect("each operation declares its success");
        Arc::new(Operation {
            index,
            descriptor,
            status,
            server: rules(&at["x-surefoot"]["server"]),
        })
    });
    let scopes = members(&server["scopes"]).map(|(name, scope)| {
        let implies = read::<Option<_>>(&scope["implies"]).unwrap_or_default();
        (name.to_owned(), Scope { implies, granted_by: read(&scope["granted_by"]) })
    });
    let scopes: BTreeMap<_, _> = scopes.collect();
    let all: Vec<_> = scopes.keys().map(String::as_str).collect();
    Api {
        realm: "payments".into(),
        operations: operations.collect(),
        contract,
        security: [("oauth".into(), SecurityScheme::Bearer { token_url: None })].into(),
        clients: Client::built_in(&all, &["payments:write"], &["payments:read", "requests:read"]),
        scopes,
        limits: Limits {
            max_body_bytes: read(&server["max_body_bytes"]),
            max_upload_bytes: read(&server["max_upload_bytes"]),
            archive_retention: read::<Period>(&server["archive_retention"]).0,
            cache: read(&server["cache"]),
        },
        accepts_any_credential: false,
        is_breakable: false,
    }
}

/// Paging and long-running work are left out, since the handlers do those by hand.
fn descriptor(contract: &Contract, path: &str, method: &str, at: &Value) -> contract::Operation {
    let own = &at["x-surefoot"];
    let kind: Kind = read(&own["kind"]);
    contract::Operation {
        name: read(&own["name"]),
        kind,
        idempotency: match read::<Option<OrFalse<Idempotency>>>(&own["idempotency"]) {
            Some(declared) => declared.value().cloned(),
            None => contract.default_idempotency().filter(|_| kind.writes()),
        },
        security: read(&at["security"]),
        batch: read(&own["batch"]),
        stream: read(&own["stream"]),
        sensitive: read::<Option<_>>(&own["sensitive"]).unwrap_or_default(),
        ..contract::Operation::new(method, path)
    }
}

fn rules(server: &Value) -> Rules {
    let time = |name| humantime::parse_rfc3339(server["deprecation"][name].as_str()?).ok();
    Rules {
        work: read(&server["work"]),
        default_page: read(&server["page"]["default"]),
        max_page: read(&server["page"]["max"]),
        each: read(&server["each"]),
        metered: server["metered"] == true,
        cache: read(&server["cache"]),
        deprecated_since: time("since"),
        sunset: time("sunset"),
    }
}

impl Input {
    fn read(at: &'static Value) -> Self {
        let parameters = at["parameters"].as_array().into_iter().flatten().map(resolve);
        let query = parameters.filter(|it| it["in"] == "query").filter_map(|it| {
            let (name, schema) = (it["name"].as_str()?, Schema::new(&it["schema"]));
            Some(Parameter { name, schema, required: it["required"] == true })
        });
        let body = members(&at["requestBody"]["content"]).next();
        let body = body.map(|(media_type, content)| (media_type, Schema::new(&content["schema"])));
        Self { query: query.collect(), body }
    }
}

/// The document's text, changed only where this sandbox differs from it.
pub fn as_served(url: &str, state_tokens: StateTokens) -> String {
    let declared = TREE["servers"][0]["url"].as_str().unwrap_or_default();
    let text = DOCUMENT.replacen(&format!("url: {declared}"), &format!("url: {url}"), 1);
    match state_tokens {
        StateTokens::List => text,
        StateTokens::One => text.replacen("state_tokens: list", "state_tokens: one", 1),
    }
}

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap_or_else(|error| panic!("in the document, {value}: {error}"))
}

pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, member)| (name.as_str(), member))
}

pub fn resolve(value: &'static Value) -> &'static Value {
    match value["$ref"].as_str() {
        Some(target) => resolve(TREE.pointer(&target[1..]).expect("each reference has a target")),
        None => value,
    }
}
