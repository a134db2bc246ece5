import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Client, init, listing, stream } from "surefoot/edge";

test("the module's memory does not grow with calls, whether or not the collector runs", async (t) => {
  const module = new WebAssembly.Module(
    readFileSync(new URL(import.meta.resolve("surefoot/core.wasm"))),
  );
  const instances = t.mock.method(WebAssembly, "Instance");
  init(module);
  const { memory } = instances.mock.calls[0].result.exports;

  const padding = "x".repeat(20_000);
  const replies = {
    "/ok": () => Response.json({ data: [padding], next: "more" }),
    "/gone": () => Response.json({ detail: padding }, { status: 404 }),
    "/events": () => new Response(`data: "${padding}"\n\n`.repeat(2)),
  };
  const fetch = async (url) => replies[new URL(url).pathname]();
  const client = new Client({ baseUrl: "http://127.0.0.1", contract: "standard", fetch });
  const query = { format: 1, name: "n", method: "GET", kind: "query", retry: "safe" };
  const paging = { style: "cursor", items: "/data", request: { query: "cursor" }, next: "/next" };
  const pages = JSON.stringify({ ...query, path: "/ok", paging });
  const events = JSON.stringify({ ...query, path: "/events", stream: {} });
  const { signal } = new AbortController();

  const rounds = async (count) => {
    for (let n = 0; n < count; n++) {
      await client.request("POST", "/ok", { json: { padding }, signal });
      await assert.rejects(client.request("POST", "/gone", { body: padding }), { status: 404 });
      assert.equal((await listing(client, pages, {}).toArray(1)).length, 1);
      for await (const event of stream(client, events, {})) if (event) break;
    }
    return memory.buffer.byteLength;
  };
  const warm = await rounds(50);
  // Fragments may take a page or two. One leaked reply in each round would be 4 MB.
  assert.ok((await rounds(200)) - warm <= 4 << 16);
});
