// What only a browser can show.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { runtime } from "../scripts/workshop.mjs";
import { descriptor, launch, profile, serve } from "./support.mjs";

const browser = await launch();
after(() => browser.close());

/** A page from which `/surefoot.js` can be imported, and whose `/api` is `answer`. */
async function blankPage(t, answer) {
  const site = await serve(t, (response, request) => {
    if (request.url.startsWith("/api")) return answer(response, request);
    const isScript = request.url === "/surefoot.js";
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(isScript ? readFileSync(join(runtime, "dist/browser.js")) : "");
  });
  const page = await (await profile(t, browser)).newPage();
  await page.goto(site.url);
  return page;
}

for (const [method, status, alsoCaughtAs] of [
  ["POST", 409, ["StatusError", "ConflictError"]],
  ["POST", 404, ["StatusError", "NotFoundError"]],
  ["PUT", 412, ["StatusError"]],
  ["DELETE", 404, ["StatusError", "NotFoundError"]],
  ["POST", 429, []],
]) {
  test(`a ${status} to the browser's own second copy of a ${method} proves nothing`, async (t) => {
    const copies = [];
    const page = await blankPage(t, (response, { headers }) => {
      if (copies.push(headers) === 1) return response.socket.destroy();
      response.writeHead(copies.length === 2 ? status : 200).end();
    });
    const seen = await page.evaluate(async (method) => {
      const surefoot = await import("/surefoot.js");
      const client = new surefoot.Client({ baseUrl: "/api", contract: "plain" });
      // Chromium sends a request again only if its connection has been used before.
      await Promise.all(Array.from({ length: 12 }, () => fetch("/", { cache: "no-store" })));
      const error = await client.request(method, "/orders", { json: {} }).catch((error) => error);
      const names = ["StatusError", "ConflictError", "NotFoundError", "RateLimitError"];
      return {
        ...{ status: error.status, outcome: error.outcome, attempts: error.attempts },
        isUnknown: error instanceof surefoot.UnknownOutcomeError,
        alsoCaughtAs: names.filter((name) => error instanceof surefoot[name]),
        pending: (await client.pending()).length,
      };
    }, method);
    const expected = { status, outcome: "unknown", attempts: 1, isUnknown: true, pending: 1 };
    assert.deepEqual(seen, { ...expected, alsoCaughtAs });
    assert.equal(copies.length, 2);
  });
}

test("a declared 303 cannot be told from other redirects, but a 304 is a result", async (t) => {
  const asked = [];
  const page = await blankPage(t, (response, { method, url }) => {
    asked.push(`${method} ${url}`);
    response.writeHead(method === "GET" ? 304 : 303, { location: "/api/made" }).end();
  });
  const read = { method: "GET", kind: "query", retry: "safe", results: [304] };
  const seen = await page.evaluate(
    async ([write, read]) => {
      const { Client, send } = await import("/surefoot.js");
      const client = new Client({ baseUrl: "/api", contract: "plain" });
      const { kind, outcome } = await send(client, write, {}, "optional").catch((error) => error);
      const options = { headers: { "if-none-match": '"1"' } };
      const { value, response } = await send(client, read, { options }, "optional").withResponse();
      return [kind, outcome, value, response.status];
    },
    [descriptor({ results: [303] }), descriptor(read)],
  );
  assert.deepEqual(seen, ["redirect", "unknown", undefined, 304]);
  assert.deepEqual(asked, ["POST /api/", "GET /api/"]);
});

test("a client forgets the settled keys in IndexedDB, and keeps the writes in doubt", async (t) => {
  const page = await blankPage(t, (response, { url }) =>
    response.writeHead(url === "/api/pay" ? 200 : 500).end(),
  );
  const seen = await page.evaluate(async () => {
    const { Client } = await import("/surefoot.js");
    const settings = { baseUrl: "/api", contract: "standard", retry: { maxAttempts: 1 } };
    const client = new Client({ ...settings, journal: "keys" });
    await client.request("POST", "/pay", { idempotencyKey: "paid" });
    await client.request("POST", "/fail", { idempotencyKey: "in-doubt" }).catch(() => {});
    const forgotten = [];
    for (const age of [3_600_000, 0, 0]) forgotten.push(await client.forgetSettled(age));
    return [forgotten, (await client.pending()).map(({ key }) => key)];
  });
  assert.deepEqual(seen, [[0, 1, 0], ["in-doubt"]]);
});

test("a failure that looks like CORS names the headers to allow and to expose", async (t) => {
  const server = await serve(t, (response) => response.end());
  const page = await blankPage(t);
  const { message, outcome } = await page.evaluate(async (baseUrl) => {
    const { Client } = await import("/surefoot.js");
    const client = new Client({ baseUrl, contract: "standard", token: "s3cret" });
    const call = client.request("POST", "/pay", { json: {}, retry: { maxAttempts: 1 } });
    return call.catch(({ message, outcome }) => ({ message, outcome }));
  }, server.url);

  assert.deepEqual(
    server.seen.map(({ method }) => method),
    ["OPTIONS"],
  );
  assert.equal(outcome, "unknown");
  const [, allow, expose] = /allow .* the headers (.*); .* expose (.*)/.exec(message);
  const asked = server.seen[0].headers["access-control-request-headers"].split(",");
  assert.deepEqual(
    asked.filter((name) => !allow.split(", ").includes(name)),
    [],
  );
  assert.match(expose, /X-State-Token.*Retry-After/);
  assert.doesNotMatch(message, /s3cret/);
});

test("a version 1 journal in IndexedDB is read", async (t) => {
  const page = await blankPage(t);
  const operations = await page.evaluate(async () => {
    const intent = `{"format":1,"id":"a","operation":"pay","method":"POST","retry":"keyed","caller_key":false,"first_sent_ms":5}`;
    const request = indexedDB.open("surefoot:old", 1);
    request.onupgradeneeded = () => {
      const entries = request.result.createObjectStore("entries", { keyPath: "id" });
      entries.createIndex("state", "state");
      entries.put({ format: 1, id: "a", applied: false, state: 0, firstSentMs: 5, intent });
    };
    await new Promise((resolve) => (request.onsuccess = resolve));
    const { Client } = await import("/surefoot.js");
    const client = new Client({ baseUrl: "/api", contract: "standard", journal: "old" });
    return (await client.pending()).map((intent) => intent.operation);
  });
  assert.deepEqual(operations, ["pay"]);
});
