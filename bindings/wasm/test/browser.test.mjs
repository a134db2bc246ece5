// The playground, and what only a browser can show.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { playground } from "../../../examples/browser/serve.mjs";
import { runtime } from "../scripts/workshop.mjs";
import { launch, profile, serve, until } from "./support.mjs";

const browser = await launch();
after(() => browser.close());

/** Leaves a page waiting for the reply to a payment that the server has made. */
async function midPayment(t, reference) {
  const { url, api, stop } = await playground();
  t.after(stop);
  const tabs = await profile(t, browser);
  const page = await tabs.newPage();
  // The attempt must not time out by itself, however slow the machine.
  await page.addInitScript(() => {
    const real = window.setTimeout;
    window.setTimeout = (work, millis) => real(work, millis > 2000 ? 1e9 : millis);
  });
  await page.goto(url);
  await page.locator("#pay:enabled").waitFor();
  await page.check("#lose");
  await page.fill("#reference", reference);
  await page.click("#pay");
  await until(async () => (await api.ledger()).payments.length === 1);
  return { url, api, tabs, page };
}

async function assertChargedOnce(api, page) {
  await page.getByText("paid once").waitFor();
  assert.equal(await page.locator("h3").textContent(), "Resolve a pending paymentpaid once");
  await page.locator("#pending", { hasText: "0" }).waitFor();
  const { payments, regions } = await api.ledger();
  assert.deepEqual([payments.length, regions["eu-west"].replays], [1, 1]);
}

test("a reload in mid-payment ends with exactly one charge, shown as text", async (t) => {
  const reference = "<img src=x><b>order</b>";
  const { api, page } = await midPayment(t, reference);
  await page.reload();
  await assertChargedOnce(api, page);
  assert.equal(await page.locator("#ledger td").first().textContent(), reference);
});

test("a second tab leaves a running write alone, and resolves it once its tab closes", async (t) => {
  const { url, api, tabs, page } = await midPayment(t, "order-1");
  const second = await tabs.newPage();
  await second.goto(url);
  await second.locator("#pending", { hasText: "0" }).waitFor();
  assert.equal((await api.ledger()).regions["eu-west"].replays, 0);
  await page.close();
  await assertChargedOnce(api, second);
});

/** A page from which `/surefoot.js` can be imported. */
async function blankPage(t) {
  const site = await serve(t, (response, { url }) => {
    response.setHeader("content-type", url === "/" ? "text/html" : "text/javascript");
    response.end(url === "/" ? "" : readFileSync(join(runtime, "dist/browser.js")));
  });
  const page = await (await profile(t, browser)).newPage();
  await page.goto(site.url);
  return page;
}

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
