// A trap is final, so this has a process of its own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import * as healthy from "surefoot";
import { Client, UnknownOutcomeError, attachOperation, init, send } from "surefoot/edge";

import { descriptor, serve, until } from "./support.mjs";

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

  // A later write may carry a key that an earlier call used, and nothing can tell any more.
  const { signal } = new AbortController();
  for (const options of [{}, { idempotencyKey: "mine", signal }, { signal: "not one" }]) {
    const { kind, outcome, outcomeReason } = await failure("POST", "/later", options);
    assert.deepEqual(
      [kind, outcome, outcomeReason],
      ["internal", "unknown", "the runtime stopped"],
    );
  }
  const params = { "header:Idempotency-Key": "mine" };
  const keyed = descriptor({ retry: "keyed", idempotency: {} });
  await assert.rejects(send(client, keyed, { params }), UnknownOutcomeError);
  await assert.rejects(attachOperation(client, keyed, { id: "started" }), UnknownOutcomeError);
  assert.equal((await failure("GET", "/later")).outcome, "not_applied");
  const again = { outcome: "unknown", intent: lost.intent };
  await assert.rejects(client.resume(lost.intent, { signal: "not one" }), again);
  await assert.rejects(client.resume(lost.intent), again);
  assert.equal(server.seen.length, 3);

  answers = true;
  await new healthy.Client(options).resume(healthy.Intent.import(lost.intent.export()));
  const resent = server.seen.at(-1);
  assert.deepEqual([resent.headers["idempotency-key"], resent.body], [lost.intent.key, sent.body]);
});
