// Whatever fails on this side of the core, the error's outcome is true.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as surefoot from "surefoot";

import { descriptor, failure, serve, until } from "./support.mjs";

const { Client, InvalidInputError, UnknownOutcomeError, send } = surefoot;
const once = { contract: "standard", retry: { maxAttempts: 1 } };

/** It answers with the status that the path names. */
async function statuses(t, body = "") {
  const server = await serve(t, (response, { url }) => response.writeHead(+url.slice(1)).end(body));
  return [new Client({ ...once, baseUrl: server.url }), server];
}

function classesOf(error) {
  const names = Object.keys(surefoot).filter((name) => /.Error$/.test(name));
  return names.filter((name) => name !== "SurefootError" && error instanceof surefoot[name]);
}

test("an error says why its outcome is what it is, and claims none by default", async (t) => {
  const [client] = await statuses(t);
  const refused = await failure(client.request("POST", "/402"));
  assert.deepEqual([refused.outcome, refused.outcomeReason], ["not_applied", "refused with 402"]);
  const unsent = await failure(client.request("POST", "/200", { json: NaN }));
  assert.deepEqual([unsent.outcome, unsent.outcomeReason], ["not_applied", "never sent"]);
  assert.equal(new surefoot.Error({ kind: "server", message: "m" }).outcome, "unknown");
});

test("an unknown outcome is also its kind's class only if the call itself wrote nothing", async (t) => {
  let answer;
  const server = await serve(t, (response) => response.writeHead(answer).end());
  const client = new Client({ ...once, baseUrl: server.url });
  const post = (status, options) => {
    answer = status;
    return failure(client.request("POST", "/", options));
  };
  const limited = await post(429, { idempotencyKey: "a" });
  assert.deepEqual(classesOf(limited), ["RateLimitError", "UnknownOutcomeError"]);
  assert.deepEqual([limited.outcome, limited.intent.key], ["unknown", "a"]);
  assert.deepEqual(classesOf(await post(401, { idempotencyKey: "b" })), [
    "AuthenticationError",
    "StatusError",
    "UnknownOutcomeError",
  ]);

  const inDoubt = await post(500, { idempotencyKey: "c" });
  const ofPendingKey = await post(429, { idempotencyKey: "c" });
  const resumed = await failure(client.resume(limited.intent));
  for (const error of [inDoubt, ofPendingKey, resumed]) {
    assert.deepEqual(classesOf(error), ["UnknownOutcomeError"]);
  }
  assert.deepEqual(classesOf(await post(429)), ["RateLimitError"]);

  class Mine extends surefoot.RateLimitError {}
  assert.ok(limited instanceof surefoot.Error && !(limited instanceof Mine));
  for (const other of [undefined, null, 5, {}, new Error()]) assert.deepEqual(classesOf(other), []);
});

function badArguments() {
  const cycle = {};
  cycle.self = cycle;
  const locked = new Blob(["a"]).stream();
  locked.getReader();
  return [
    { json: { amount: NaN } },
    { json: cycle },
    { json: { toJSON: () => assert.fail("no") } },
    { json: {}, body: "both" },
    { body: { amount: 1 } },
    { body: locked },
    { body: surefoot.file("a", { name: 5 }) },
    { body: surefoot.fileFromPath("absent.bin") },
    { multipart: null },
    { deadlineMs: -1 },
    { timeout: 5 },
    { headers: { note: "\ud800" } },
    { signal: new AbortController() },
  ];
}

test("a bad argument is invalid input, and in doubt only under the caller's own key", async (t) => {
  const [client, server] = await statuses(t);
  for (const [n, bad] of badArguments().entries()) {
    const post = (options) => failure(client.request("POST", "/200", { ...bad, ...options }));
    const fresh = await post({});
    assert.deepEqual([n, classesOf(fresh)], [n, ["InvalidInputError"]]);
    assert.equal(fresh.outcome, "not_applied");
    assert.doesNotMatch(fresh.message, /may have been applied/);

    const headers = { ...bad.headers, "idempotency-key": `h${n}` };
    for (const own of [await post({ idempotencyKey: `k${n}` }), await post({ headers })]) {
      assert.deepEqual([n, classesOf(own)], [n, ["InvalidInputError", "UnknownOutcomeError"]]);
      assert.match(own.intent.key, new RegExp(`^[kh]${n}$`));
    }
  }
  assert.deepEqual(server.seen, []);
});

test("the caller's key is found in a body or a parameter that cannot be sent", async (t) => {
  const [client, server] = await statuses(t);
  const keyed = { retry: "keyed", body: { media_type: "application/json", encoding: "json" } };
  const inBody = descriptor({ ...keyed, idempotency: { body: "/key" } });
  const inItem = descriptor({ ...keyed, idempotency: { body: "/items/1/key" } });
  const parameters = [{ name: "Idempotency-Key", in: "header" }];
  const inParameter = descriptor({ ...keyed, idempotency: {}, parameters });
  for (const [operation, args, outcome] of [
    [inBody, { json: { amount: NaN, key: "mine" } }, "unknown"],
    [inItem, { json: { items: [NaN, { key: "an item's" }] } }, "unknown"],
    [inBody, { json: { amount: NaN } }, "not_applied"],
    [inParameter, { params: { "Idempotency-Key": "mine" }, json: NaN }, "unknown"],
    [inParameter, { params: { "Idempotency-Key": "also mine", other: NaN } }, "unknown"],
    [inParameter, { json: NaN }, "not_applied"],
  ]) {
    await assert.rejects(send(client, operation, args), { outcome, message: /is NaN/ });
  }
  assert.deepEqual(server.seen, []);
});

test("a bad argument's error has the intent id of the write that it stood for", async (t) => {
  const server = await serve(t, (response) => response.writeHead(500).end());
  const client = new Client({ ...once, baseUrl: server.url });
  const options = { idempotencyKey: "mine", tenant: "acme" };
  const post = (json) => failure(client.request("POST", "/", { ...options, json }));
  const [unsent, sent] = [await post(NaN), await post(1)];
  assert.deepEqual([unsent.intent.id, unsent.intent.tenant], [sent.intent.id, "acme"]);
  assert.equal(server.seen.length, 1);
});

test("a stream that cannot be read at all is invalid input", async (t) => {
  const server = await serve(t, (response) => response.end());
  for (const fetch of [undefined, globalThis.fetch]) {
    const client = new Client({ ...once, baseUrl: server.url, fetch });
    const error = await failure(client.request("POST", "/", { body: ReadableStream.from(["a"]) }));
    assert.ok(error instanceof InvalidInputError);
    assert.equal(error.outcome, "not_applied");
  }
  assert.equal(server.connections.made, 0);
});

test("a resume that is stopped leaves its write unknown", async (t) => {
  const [client, server] = await statuses(t);
  const { intent } = await failure(client.request("POST", "/500", { json: {} }));
  for (const options of [
    { deadlineMs: -1 },
    { deadlineMs: NaN },
    { idempotencyKey: "another" },
    { signal: new AbortController() },
    { signal: AbortSignal.abort() },
  ]) {
    for (const resume of [client.resume, client.resumeBatch]) {
      const error = await failure(resume.call(client, intent, options));
      assert.deepEqual(classesOf(error), ["UnknownOutcomeError"]);
      assert.equal(error.intent.export(), intent.export());
    }
  }
  for (const other of [undefined, intent.export()]) {
    const error = await failure(client.resume(other));
    assert.deepEqual(classesOf(error), ["UnknownOutcomeError"]);
    assert.match(error.message, /not an Intent/);
  }
  assert.deepEqual([server.seen.length, (await client.pending()).length], [1, 1]);
});

test("details that nest deeply around a long number cost nobody an outcome", async (t) => {
  const [depth, digits] = [30_000, "7".repeat(5000)];
  const deep = "[".repeat(depth) + digits + "]".repeat(depth);
  const [client] = await statuses(t, `{"code":"odd","params":{"deep":${deep}}}`);
  const innermost = (value) => {
    while (Array.isArray(value)) [value] = value;
    return value;
  };
  const error = await failure(client.request("POST", "/500", { json: {} }));
  assert.ok(error instanceof UnknownOutcomeError);
  assert.deepEqual([error.kind, innermost(error.params.deep)], ["server", BigInt(digits)]);
  assert.equal(
    innermost((await client.request("POST", "/200")).json().params.deep),
    BigInt(digits),
  );

  // Firefox and Safari have a lower limit than V8.
  t.mock.method(globalThis, "BigInt", () => assert.fail(new RangeError("too large")));
  const bare = await failure(client.request("POST", "/500", { json: {} }));
  assert.deepEqual([bare.outcome, bare.code, bare.params], ["unknown", "odd", undefined]);
});

test("reading a write's reply as JSON, when it is not, says that it was applied", async (t) => {
  const [client] = await statuses(t, "done");
  for (const reading of ["text", "nothing"]) {
    const { response } = await send(
      client,
      descriptor({ path: "/200" }),
      {},
      reading,
    ).withResponse();
    assert.throws(() => response.json(), { name: "DecodeError", outcome: "applied" });
  }
});

test("listeners that reject are reported, and the write still succeeds", async (t) => {
  const [client] = await statuses(t);
  const reported = t.mock.method(console, "error", () => {});
  const reject = (name) => () => Promise.reject(name);
  const hooks = { onProgress: reject("progress"), tracer: () => ({ end: reject("span") }) };
  assert.equal((await client.request("POST", "/200", { body: "a", ...hooks })).status, 200);
  await until(() => new Set(reported.mock.calls.map((call) => call.arguments[0])).size === 2);
});

test("a credential's callback may throw what cannot be printed", async (t) => {
  const server = await serve(t, (response) => response.end());
  const credential = surefoot.Credential.callback(() => Promise.reject(Object.create(null)));
  const client = new Client({ ...once, baseUrl: server.url, credential });
  await assert.rejects(client.request("POST", "/"), {
    kind: "credentials",
    outcome: "not_applied",
  });
});

test("a declared 303 or 304 is a success, with a value or with none", async (t) => {
  const replies = {
    "/followed": [303, { location: "/made" }, "<html>See Other</html>"],
    "/made": [200, { "content-type": "application/json" }, '{"id":1}'],
    "/nowhere": [303, {}, "<html>See Other</html>"],
    "/unchanged": [304, { "content-encoding": "gzip" }, ""],
  };
  const server = await serve(t, (response, { url }) => {
    const [status, headers, body] = replies[url];
    response.writeHead(status, headers).end(body);
  });
  for (const fetch of [undefined, globalThis.fetch]) {
    const client = new Client({ ...once, baseUrl: server.url, fetch });
    for (const [path, reading, expected] of [
      ["/followed", "json", [200, { id: 1 }]],
      ["/followed", "nothing", [303, undefined]],
      ["/nowhere", "optional", [303, undefined]],
      ["/unchanged", "optional", [304, undefined]],
    ]) {
      const declared = {
        path,
        results: [303, 304],
        returns_nothing: reading === "nothing",
        empty_reply: "null",
      };
      const { value, response } = await send(
        client,
        descriptor(declared),
        {},
        reading,
      ).withResponse();
      assert.deepEqual([response.status, value], expected);
    }
    assert.deepEqual(await client.pending(), []);
  }
  assert.equal(server.seen.filter(({ method }) => method === "POST").length, 8);
});

test("a DELETE whose reply was lost succeeds on the API's own 404", async (t) => {
  const server = await serve(t, (response, _, n) => {
    if (n === 1) return response.socket.destroy();
    response.writeHead(404, { "content-type": "application/json" }).end('{"code":"not_found"}');
  });
  const client = new Client({ baseUrl: server.url, contract: "plain" });
  const remove = descriptor({ method: "DELETE", retry: "safe", returns_nothing: true });
  const { value, response } = await send(client, remove, {}, "nothing").withResponse();
  assert.deepEqual([value, response.status, server.seen.length], [undefined, 404, 2]);
});

test("an attach that is stopped does not deny the operation", async (t) => {
  const [client, server] = await statuses(t);
  for (const [source, options] of [
    [5],
    [null],
    [{ id: 5 }],
    [await client.request("GET", "/200")],
    [{ id: "started" }, { signal: new AbortController() }],
  ]) {
    const attaching = surefoot.attachOperation(client, descriptor(), source, options);
    await assert.rejects(attaching, { kind: "invalid_input", outcome: "unknown" });
  }
  assert.equal(server.seen.length, 1);
});

test("a mistake in reading a write's download does not deny the write", async (t) => {
  const [client, server] = await statuses(t, "file");
  const open = () => surefoot.download(client, descriptor({ path: "/200" }), {});
  const applied = { kind: "invalid_input", outcome: "applied" };
  const read = await open();
  assert.equal(await read.text(), "file");
  await assert.rejects(read.bytes(), applied);
  for (const way of ["bytes", "blob"]) {
    const closed = await open();
    closed.close();
    await assert.rejects(closed[way](), applied);
  }
  assert.equal(server.seen.length, 3);
});
