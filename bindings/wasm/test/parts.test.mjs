// The module's parts in Chromium. Each test has a new page, so that no part is there by chance.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { after, test } from "node:test";

import { runtime, sandbox, stage } from "../scripts/workshop.mjs";
import { launch, profile, serve, until } from "./support.mjs";

const [api, browser] = await Promise.all([sandbox(), launch()]);
after(api.stop);
after(() => browser.close());
const { regions, token, token_url: tokenUrl, clients } = api.info;
const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };

/** A page whose `sdk` is the payments SDK. `site.parts` is how its server answers for a part. */
async function open(t, entry = "browser") {
  const site = { parts: "served", asked: [], held: [] };
  const server = await serve(t, (response, { url }) => {
    const [path] = url.split("?");
    const type = TYPES[extname(path)];
    if (!type) {
      const map = `{ "imports": { "surefoot": "/runtime/${entry}.js" } }`;
      return response.end(`<!doctype html><script type="importmap">${map}</script>`);
    }
    const file = path.startsWith("/runtime/")
      ? join(runtime, "dist", basename(path))
      : join(stage, "payments/dist", path);
    const send = () => response.writeHead(200, { "content-type": type }).end(readFileSync(file));
    const [, part] = /part-(\w+)/.exec(path) ?? [];
    if (part) site.asked.push(part);
    if (!part || site.parts === "served") send();
    else if (site.parts === "held") site.held.push(send);
    else response.writeHead(503).end();
  });
  const page = await (await profile(t, browser)).newPage();
  await page.goto(server.url);
  const given = { baseUrl: regions[0].url, token, tokenUrl, secrets: clients.merchant.secrets };
  await page.evaluate(async ({ baseUrl, token, ...rest }) => {
    const sdk = await import("/index.js");
    const connect = (options = { token }) => new sdk.Client({ baseUrl, ...options });
    const payment = { amount: 100, currency: "usd" };
    /** A `fetch` that loses each write's reply. After a broken connection, Chromium would resend. */
    const lossy = async (url, init) => {
      const reply = await fetch(url, init);
      if (init.method === "POST") throw new Error("the reply was lost");
      return reply;
    };
    window.given = { sdk, connect, client: connect(), token, payment, lossy, ...rest };
  }, given);
  const run = (program, argument) =>
    page.evaluate(`(${program})(window.given, ${JSON.stringify(argument)})`);
  return Object.assign(site, { run });
}

const charges = async () => (await api.ledger()).payments.length;

for (const entry of ["browser", "streaming"]) {
  test(`no part is needed to retry, fail, resume or fail over, in ${entry}.js`, async (t) => {
    const [site, before] = [await open(t, entry), await charges()];
    site.parts = "failing";
    const stored = await site.run(async ({ connect, token, payment, lossy }) => {
      const client = connect({ token, fetch: lossy, journal: "parts", log: "debug", onEvent() {} });
      const options = { retry: { maxAttempts: 2 }, deadlineMs: 100_000 };
      const lost = await client.payments.create(payment, options).catch((error) => error);
      return [lost.outcome, lost.attempts, lost.intent.export()];
    });
    assert.deepEqual(stored.slice(0, 2), ["unknown", 2]);
    const results = await site.run(async ({ sdk, connect, token }, exported) => {
      const client = connect({ token, journal: "parts" });
      const { unresolved } = await client.failover();
      const { meta } = await client.resume(sdk.Intent.import(exported));
      const { payments } = client.withSession(client.exportSession());
      const missing = await payments.get("nothing").catch((error) => error);
      return [unresolved.length, meta.replayed, missing.status, await client.pending()];
    }, stored[2]);
    assert.deepEqual(results, [1, true, 404, []]);
    assert.deepEqual([site.asked, await charges()], [[], before + 1]);
  });

  test(`a part that cannot be had stops a write before it is sent, in ${entry}.js`, async (t) => {
    const [site, before] = [await open(t, entry), await charges()];
    const pay = ({ client, payment }, options) =>
      client.payments.createBatch({ items: [payment] }, options).then(
        ({ items }) => items[0].ok,
        ({ kind, outcome, attempts }) => [kind, outcome, attempts],
      );
    site.parts = "failing";
    assert.deepEqual(await site.run(pay), ["connection", "not_applied", 0]);
    // An earlier visit may have used this key.
    assert.deepEqual(await site.run(pay, { idempotencyKey: entry }), ["connection", "unknown", 0]);
    assert.equal(await charges(), before);
    site.parts = "served";
    assert.equal(await site.run(pay), true);
    assert.equal(await charges(), before + 1);
  });
}

test("a call that waits for a part keeps to its deadline and its signal", async (t) => {
  const site = await open(t);
  site.parts = "held";
  const kinds = await site.run(({ client }) => {
    const options = [{ deadlineMs: 50 }, { signal: AbortSignal.timeout(50) }];
    const lists = options.map((one) => client.payments.list({}, one).firstPage());
    return Promise.all(lists.map((list) => list.catch(({ kind }) => kind)));
  });
  assert.deepEqual(kinds, ["timeout", "cancelled"]);
  const listed = site.run(async ({ client }) => (await client.payments.list().firstPage()).last);
  await until(() => site.held.length);
  site.held.forEach((send) => send());
  assert.deepEqual([await listed, site.asked], [true, ["pages"]]);
});

test("a batch is resumed by a page that has sent none", async (t) => {
  const [first, second, before] = [await open(t), await open(t), await charges()];
  const exported = await first.run(async ({ connect, token, payment, lossy }) => {
    const client = connect({ token, fetch: lossy });
    const sending = client.payments.createBatch(
      { items: [payment] },
      { retry: { maxAttempts: 1 } },
    );
    return (await sending.catch((error) => error)).intent.export();
  });
  const resume = ({ sdk, client }, exported) =>
    client.resumeBatch(sdk.Intent.import(exported)).then(
      ({ items }) => items[0].replayed,
      ({ outcome, intent }) => [outcome, intent.export() === exported],
    );
  second.parts = "failing";
  assert.deepEqual(await second.run(resume, exported), ["unknown", true]);
  second.parts = "served";
  assert.deepEqual([await second.run(resume, exported), await charges()], [true, before + 1]);
});

/** The parts that each program downloads. It gives whether it got what it should. */
const features = {
  pages: async ({ client, payment }) => {
    await Promise.all([1, 2].map(() => client.payments.create(payment)));
    return (await client.payments.list({ limit: 1 }).toArray(2)).length === 2;
  },
  streams: async ({ client, payment }) => {
    const events = await client.changes.subscribe();
    await client.payments.create(payment);
    for await (const change of events) return !!change && !!events.cursor;
  },
  operations: async ({ client }) => {
    const saved = (await client.exports.create({ format: "csv" })).export();
    return (await (await client.exports.attachCreate(saved)).wait()).succeeded;
  },
  "downloads forms": async ({ client }) => {
    const { id } = await client.files.upload({ file: new File(["content"], "a.txt") });
    return (await (await client.files.download(id)).text()) === "content";
  },
  uploads: async ({ client, payment }) => {
    let bytes = 0;
    await client.payments.create(payment, { onProgress: (progress) => (bytes = progress.bytes) });
    return bytes === JSON.stringify(payment).length;
  },
  tokens: async ({ sdk, connect, token, payment }) => {
    const credential = sdk.Credential.callback(() => token);
    return (await connect({ credential }).payments.create(payment)).amount === 100;
  },
  "forms tokens": async ({ sdk, connect, tokenUrl, secrets, payment }) => {
    const [clientId, clientSecret] = ["merchant", secrets[0]];
    const grant = { clientId, clientSecret, tokenUrl, dpop: await sdk.DpopKey.generate() };
    const credential = sdk.Credential.clientCredentials(grant);
    return (await connect({ credential }).payments.create(payment)).amount === 100;
  },
  tracing: async ({ connect, token, payment }) => {
    const ended = [];
    const tracer = (name) => ({ end: () => ended.push(name) });
    await connect({ token, log: "trace" }).payments.create(payment, { tracer });
    return ended.includes("POST /payments");
  },
  "": async ({ sdk, connect, token }) => {
    const mock = new sdk.Mock().on("GET", "/payments/{id}", { json: { id: "mocked" } });
    return (await connect({ token, mock }).payments.get("one")).id === "mocked";
  },
};
for (const [parts, program] of Object.entries(features)) {
  test(`a page that needs ${parts || "a mock"} downloads nothing else`, async (t) => {
    const site = await open(t);
    assert.equal(await site.run(program), true);
    assert.equal(site.asked.sort().join(" "), parts);
  });
}
