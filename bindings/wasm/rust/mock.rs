//! Scripted replies, for users' own tests.

use surefoot_bridge as bridge;
use wasm_bindgen::prelude::*;

use crate::results::js_error;

#[wasm_bindgen]
#[derive(Default)]
pub struct Mock(pub(crate) bridge::Mock);

#[wasm_bindgen]
impl Mock {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn on(&self, method: &str, path: &str, replies: &str) -> Result<(), JsValue> {
        self.0.on(method, path, replies).map_err(js_error)
    }

    pub fn requests(&self) -> String {
        self.0.requests_json()
    }
}
