//! Turns a body into UTF-8 by the charset that its `Content-Type` declares.

use bytes::Bytes;

use super::json;

/// `None` if the bytes are not valid in that charset. With no charset, or one that the Encoding
/// Standard does not know, they must be UTF-8. A byte order mark is dropped.
pub(crate) fn to_utf8(content_type: Option<&str>, body: &Bytes) -> Option<Bytes> {
    let mut parameters = content_type.unwrap_or_default().split(';');
    let media_type = parameters.next().unwrap_or_default();
    // Servers put their default charset on JSON that is UTF-8, as RFC 8259 says that it must be.
    // JSON in another charset is hardly ever valid UTF-8 too, unless it reads the same in both.
    let is_utf8_json =
        || media_type.to_ascii_lowercase().contains("json") && json::check(body, "").is_ok();
    let label = parameters
        .filter_map(|parameter| parameter.split_once('='))
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))
        .map(|(_, label)| label.trim().trim_matches('"'))
        .filter(|label| !label.eq_ignore_ascii_case("utf-8") && !is_utf8_json());
    if let Some(decoder) = label.and_then(Decoder::for_label) {
        return decoder.convert(body).map(Bytes::from);
    }
    let text = str::from_utf8(body).ok()?;
    Some(body.slice_ref(text.trim_start_matches('\u{feff}').as_bytes()))
}

#[cfg(not(target_family = "wasm"))]
struct Decoder(&'static encoding_rs::Encoding);

#[cfg(not(target_family = "wasm"))]
impl Decoder {
    fn for_label(label: &str) -> Option<Self> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self)
    }

    fn convert(&self, bytes: &[u8]) -> Option<String> {
        let (text, _, is_malformed) = self.0.decode(bytes);
        (!is_malformed).then(|| text.into_owned())
    }
}

// The host has the same tables, which would otherwise add to every page's download.
#[cfg(target_family = "wasm")]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = TextDecoder)]
    type Decoder;

    #[wasm_bindgen(catch, constructor, js_class = "TextDecoder")]
    fn new(label: &str, options: &js_sys::Object) -> Result<Decoder, wasm_bindgen::JsValue>;

    #[wasm_bindgen(catch, method, js_class = "TextDecoder")]
    fn decode(this: &Decoder, bytes: &[u8]) -> Result<String, wasm_bindgen::JsValue>;
}

#[cfg(target_family = "wasm")]
impl Decoder {
    fn for_label(label: &str) -> Option<Self> {
        let options = js_sys::Object::new();
        js_sys::Reflect::set(&options, &"fatal".into(), &true.into()).ok()?;
        Self::new(label, &options).ok()
    }

    fn convert(&self, bytes: &[u8]) -> Option<String> {
        self.decode(bytes).ok()
    }
}
