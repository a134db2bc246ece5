import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { Client, Journal } from "surefoot";

import { folder, serve } from "./support.mjs";

const settings = { baseUrl: "http://127.0.0.1", contract: "standard", retry: { maxAttempts: 1 } };
/** The entry whose id is `a`. */
const FILE = "ca978112ca1bbdcafac231b39a23dc4d.pending.json";
const VERSION_1 = String.raw`{"format":1,"id":"a","applied":false,"firstSentMs":5,"intent":"{\"format\":1,\"id\":\"a\",\"operation\":\"pay\",\"method\":\"POST\",\"retry\":\"keyed\",\"caller_key\":false,\"first_sent_ms\":5}"}`;

test("a version 1 entry is read, and a lock of a process that has ended is ignored", async (t) => {
  const journal = folder(t);
  writeFileSync(join(journal, FILE), VERSION_1);
  mkdirSync(join(journal, "locks"));
  // It has this process's id, as after a container's restart.
  writeFileSync(join(journal, "locks", `${FILE.split(".")[0]}.held.${process.pid}.1.x`), "");
  const client = new Client({ ...settings, journal });
  const [intent] = await client.pending();
  assert.deepEqual([intent.operation, intent.firstSentMs], ["pay", 5]);
  assert.equal(await client.dismiss(intent), true);
  assert.deepEqual(readdirSync(journal, { recursive: true }), ["locks"]);
});

test("a newer or damaged entry is named, and is left as it is", async (t) => {
  const journal = folder(t);
  for (const [text, message] of [
    [VERSION_1.replace('"format":1', '"format":2'), /upgrade the SDK/],
    [VERSION_1.slice(0, 40), /pending\.json is damaged/],
  ]) {
    writeFileSync(join(journal, FILE), text);
    await assert.rejects(new Client({ ...settings, journal }).pending(), {
      kind: "journal",
      message,
    });
    assert.equal(statSync(join(journal, FILE)).size, text.length);
  }
});

test("a write is not sent if the journal cannot store it", async (t) => {
  const server = await serve(t, (response) => response.end());
  const journal = join(folder(t), "journal");
  const client = new Client({ ...settings, baseUrl: server.url, journal });
  rmSync(journal, { recursive: true });
  const refusal = { kind: "journal", outcome: "not_applied" };
  await assert.rejects(client.request("POST", "/", { json: {} }), refusal);
  assert.deepEqual(server.seen, []);
});

test("a write that was refused because its entry could not be synced is not pending", async (t) => {
  const server = await serve(t, (response) => response.end());
  const client = new Client({ ...settings, baseUrl: server.url, journal: folder(t) });
  const handle = await open(import.meta.filename);
  await handle.close();
  // The first sync is the file's, and the second its folder's.
  const { mock } = t.mock.method(Object.getPrototypeOf(handle), "sync");
  mock.mockImplementationOnce(() => Promise.reject(new Error("the disk failed")), 1);
  const refusal = { outcome: "not_applied", message: /the disk failed/ };
  await assert.rejects(client.request("POST", "/", { json: {} }), refusal);
  assert.deepEqual([await client.pending(), server.seen], [[], []]);
});

test("concurrent writes leave only their callers' keys, in private files", async (t) => {
  const server = await serve(t, (response) => response.end());
  const path = join(folder(t), "journal");
  const journal = new Journal(path);
  const client = new Client({ ...settings, baseUrl: server.url, journal });
  const keys = ["order-1", "order-1", "order-1", "order-2", undefined, undefined];
  await Promise.all(keys.map((idempotencyKey) => client.request("POST", "/", { idempotencyKey })));

  assert.deepEqual(await client.pending(), []);
  const entries = readdirSync(path).filter((name) => name !== "locks");
  assert.deepEqual(
    entries.map((name) => statSync(join(path, name)).mode & 0o777),
    [0o600, 0o600],
  );
  assert.equal(await journal.forgetSettled(3_600_000), 0);
  assert.equal(await journal.forgetSettled(0), 2);
});

test("a client forgets settled keys, and keeps the writes that are in doubt", async (t) => {
  const server = await serve(t, (response, { url }) =>
    response.writeHead(url === "/" ? 200 : 500).end(),
  );
  const journal = folder(t);
  const client = new Client({ ...settings, baseUrl: server.url, journal });
  await client.request("POST", "/", { idempotencyKey: "paid" });
  await assert.rejects(client.request("POST", "/fail", { idempotencyKey: "in-doubt" }));

  for (const age of [-1, NaN, undefined, "0"]) {
    await assert.rejects(client.forgetSettled(age), { kind: "invalid_input" });
  }
  const forgotten = [];
  for (const age of [Infinity, 3_600_000, 0, 0]) forgotten.push(await client.forgetSettled(age));
  assert.deepEqual(forgotten, [0, 0, 1, 0]);
  assert.deepEqual(
    (await client.pending()).map(({ key }) => key),
    ["in-doubt"],
  );
  assert.equal(readdirSync(journal).filter((name) => name !== "locks").length, 1);
  assert.equal(await new Client(settings).forgetSettled(0), 0);
});
