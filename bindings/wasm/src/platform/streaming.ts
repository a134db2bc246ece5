// For bundlers that copy assets and allow a top-level `await`. Each module is a `.wasm` file, which
// the browser compiles as it arrives.

import urls from "module-urls";

import { install } from "../install.js";
import { IndexedStore } from "./indexed-store.js";

export * from "../index.js";

async function compile(name: string): Promise<WebAssembly.Module> {
  const url = urls[name]!();
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`${url.href} answered with the status ${reply.status}`);
  return reply.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(reply)
    : WebAssembly.compile(await reply.arrayBuffer());
}

// A client is made synchronously, so the primary module must be here before the import ends.
const primary = await compile("primary");

install({
  name: "javascript browser",
  module: () => primary,
  part: compile,
  store: (name) => new IndexedStore(name),
});
