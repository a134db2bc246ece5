//! Asks discovery which region the base URL is. What it names is never gone to.

use serde_json::Value;
use surefoot::Url;

use crate::gate::Purpose;
use crate::session::Session;

pub async fn find_region(session: &Session<'_>) -> Option<()> {
    let discovery = session.contract().discovery.as_ref()?;
    let (client, pass) = session.client(Purpose::default()).ok()?;
    let error = client.request("GET", discovery.path.as_ref()?).send().await.err();
    let reply = session.latest(&pass, error.as_ref()).ok().filter(|reply| reply.succeeded())?;
    let first = reply.json.pointer(discovery.at.as_str())?;

    let endpoint = |offer: &Value| Url::parse(offer["endpoint"].as_str()?).ok();
    let bare = |url: &Url| url.without_query().trim_end_matches('/').to_owned();
    let is_here = |offer: &&Value| {
        endpoint(offer).is_some_and(|url| bare(&url) == bare(&session.plan.base_url))
    };
    let alternates = first["alternates"].as_array().into_iter().flatten();
    match [first].into_iter().chain(alternates).find(is_here) {
        Some(here) => session.region.replace(here["region"].as_str().map(str::to_owned)),
        None => session.endpoint.replace(endpoint(first).as_ref().map(bare)),
    };
    Some(())
}
