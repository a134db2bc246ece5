//! What the module imports. None of it throws, since an exception would skip Rust's destructors:
//! a failure is a promise that rejects with a message.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../src/host.js")]
extern "C" {
    /// Asks for [`run`](crate::tasks::run) to be called soon.
    pub fn schedule();
    /// Whether a task may be polled now. If not, the host will call [`wake`](crate::tasks::wake).
    pub fn admits(task: u32) -> bool;
    /// Calls [`settle`](crate::tasks::settle) when a promise settles. False for any other value.
    pub fn watch(value: &JsValue, waiter: u32) -> bool;
    #[wasm_bindgen(js_name = startTimer)]
    pub fn start_timer(millis: f64, waiter: u32) -> JsValue;
    #[wasm_bindgen(js_name = stopTimer)]
    pub fn stop_timer(timer: &JsValue);
    pub fn now() -> f64;
    pub fn wall() -> f64;
    #[wasm_bindgen(js_name = openFile)]
    pub fn open_file(path: &str) -> Reader;
    /// The promise of a part of this module, or `undefined` if it is there already.
    #[wasm_bindgen(js_name = loadPart)]
    pub fn load_part(name: &str) -> JsValue;
    #[wasm_bindgen(js_name = makeError)]
    pub fn make_error(record: &str, headers: &str, intent: JsValue) -> JsValue;
    /// The bytes of a `Uint8Array`, or `None` for `undefined`.
    #[wasm_bindgen(js_name = same)]
    pub fn to_bytes(value: &JsValue) -> Option<Vec<u8>>;
    /// A list of strings, or `None` for `undefined`.
    #[wasm_bindgen(js_name = same)]
    pub fn to_texts(value: &JsValue) -> Option<Vec<String>>;
    #[wasm_bindgen(js_name = copy)]
    pub fn from_bytes(bytes: &[u8]) -> JsValue;
    #[wasm_bindgen(js_name = decode)]
    pub fn from_utf8(bytes: &[u8]) -> JsValue;
    /// Calls a function that takes and gives text.
    #[wasm_bindgen(js_name = invoke)]
    pub fn invoke(function: &JsValue, first: &str, second: &str) -> JsValue;

    pub type Deferred;
    pub fn defer(task: u32) -> Deferred;
    #[wasm_bindgen(method, getter)]
    pub fn promise(this: &Deferred) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn finish(this: &Deferred, succeeded: bool, value: JsValue);

    pub type Reader;
    /// The next piece, or `undefined` at the end.
    #[wasm_bindgen(method)]
    pub fn read(this: &Reader) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn close(this: &Reader);

    pub type Source;
    #[wasm_bindgen(method)]
    pub fn open(this: &Source) -> Reader;

    pub type Transport;
    #[wasm_bindgen(method, getter, js_name = mayResend)]
    pub fn may_resend(this: &Transport) -> bool;
    #[wasm_bindgen(method)]
    pub fn send(
        this: &Transport,
        method: &str,
        url: &str,
        headers: &str,
        body: JsValue,
        length: Option<f64>,
        slot: u32,
    ) -> Exchange;

    #[wasm_bindgen(extends = Reader)]
    pub type Exchange;
    /// The status.
    #[wasm_bindgen(method, getter)]
    pub fn head(this: &Exchange) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn headers(this: &Exchange) -> String;
    /// A position in the list of [`TransportErrorKind`](surefoot_bridge::core::transport::TransportErrorKind).
    #[wasm_bindgen(method, getter)]
    pub fn fault(this: &Exchange) -> u32;

    pub type Store;
    #[wasm_bindgen(method)]
    pub fn begin(this: &Store, id: &str, intent: &str, first_sent_ms: f64) -> Lease;
    #[wasm_bindgen(method)]
    pub fn pending(this: &Store) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn dismiss(this: &Store, id: &str) -> JsValue;
    #[wasm_bindgen(method, js_name = forgetBefore)]
    pub fn forget_before(this: &Store, moment_ms: f64) -> JsValue;

    pub type Lease;
    /// The intent that the entry held before, if it existed.
    #[wasm_bindgen(method, getter)]
    pub fn earlier(this: &Lease) -> JsValue;
    #[wasm_bindgen(method, getter)]
    pub fn applied(this: &Lease) -> bool;
    #[wasm_bindgen(method, getter)]
    pub fn running(this: &Lease) -> bool;
    #[wasm_bindgen(method)]
    pub fn settle(this: &Lease, settled: Option<String>, remember: bool) -> JsValue;
    /// Does nothing after `settle`.
    #[wasm_bindgen(method)]
    pub fn release(this: &Lease);

    pub type Key;
    #[wasm_bindgen(method, js_name = publicKey)]
    pub fn public_key(this: &Key) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn sign(this: &Key, message: JsValue) -> JsValue;
}
