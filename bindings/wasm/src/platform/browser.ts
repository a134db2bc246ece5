import { inflateSync } from "fflate";
import packed from "packed-module";

import type { Platform } from "../platform.js";
import { IndexedStore } from "./indexed-store.js";

export const platform: Platform = {
  name: "javascript browser",
  // `DecompressionStream` would make a client's constructor asynchronous.
  module() {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return inflateSync(bytes) as Uint8Array<ArrayBuffer>;
  },
  store: (name) => new IndexedStore(name),
};
