// A trap is final, so this has a process of its own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import * as healthy from "surefoot";
import { Client, UnknownOutcomeError, init, send } from "surefoot/edge";

import { serve, until } from "./support.mjs";

test("when memory runs out, every call still has an outcome", async (t) => {
  const bytes = readFileSync(new URL(import.meta.resolve("surefoot/core.wasm")));
  const instances = t.mock.method(WebAssembly, "Instance");
  init(new WebAssembly.Module(bytes));
  const { memory } = instances.mock.calls[0].result.exports;

  let answers = true;
  const held = new Map();
  const server = await serve(t, (response, { url }) =>
    answers ? response.end(" ".repeat(1 << 20)) : held.set(url, response),
  );
  const options = { baseUrl: server.url, contract: "standard" };
  const client = new Client(options);
  const failure = (...call) => client.request(...call).then(assert.fail, (error) => error);
  // This leaves the allocator some room for small things.
  await client.request("GET", "/warm");

  answers = false;
  const write = failure("POST", "/write", { json: { amount: 1 } });
  const read = failure("GET", "/read");
  await until(() => held.size === 2);
  memory.grow(65536 - memory.buffer.byteLength / 65536);
  held.get("/read").end(" ".repeat(32 << 20));

  const [lost, unread] = [await write, await read];
  const sent = server.seen.find(({ url }) => url === "/write");
  assert.ok(lost instanceof UnknownOutcomeError && lost.cause instanceof WebAssembly.RuntimeError);
  assert.deepEqual([lost.kind, lost.outcome], ["internal", "unknown"]);
  assert.equal(lost.intent.key, sent.headers["idempotency-key"]);
  assert.deepEqual([unread.kind, unread.outcome], ["internal", "not_applied"]);

  // Wherever a caller can put its own key, an earlier call may have used it.
  const headers = { "idempotency-key": "mine" };
  assert.equal((await failure("POST", "/later")).outcome, "not_applied");
  for (const own of [{ idempotencyKey: "mine" }, { headers }, { json: { key: "mine" } }]) {
    assert.equal((await failure("POST", "/later", own)).outcome, "unknown");
  }
  for (const [declared, options, outcome] of [
    [{ idempotency: {} }, { headers: { "X-Note": "a" } }, "not_applied"],
    [{ idempotency: {} }, { headers }, "unknown"],
    [{ idempotency: { body: "/key" } }, {}, "unknown"],
    [{ batch: {} }, {}, "unknown"],
  ]) {
    const descriptor = JSON.stringify({ kind: "mutation", ...declared });
    await assert.rejects(send(client, descriptor, { json: { key: "mine" }, options }), { outcome });
  }
  await assert.rejects(client.resume(lost.intent), { outcome: "unknown", intent: lost.intent });
  assert.equal(server.seen.length, 3);

  answers = true;
  await new healthy.Client(options).resume(healthy.Intent.import(lost.intent.export()));
  const again = server.seen.at(-1);
  assert.deepEqual([again.headers["idempotency-key"], again.body], [lost.intent.key, sent.body]);
});
