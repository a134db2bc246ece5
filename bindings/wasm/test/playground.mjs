// The playground's tests, for any browser. Each has its own sandbox, whose ledger is the judge.

import assert from "node:assert/strict";
import { test } from "node:test";

import axe from "axe-core";

import { playground } from "../../../examples/browser/serve.mjs";
import { profile, until } from "./support.mjs";

const card = (page, order) => page.locator("article", { hasText: order });
const shows = (page, id, text) => page.locator(id, { hasText: new RegExp(`^${text}$`) }).waitFor();
const verdict = (page, order, text) =>
  card(page, order).locator(".verdict", { hasText: text }).waitFor();
const step = (page, order, text) => card(page, order).getByText(text).first().waitFor();
const idle = (page) => page.locator(".waiting").waitFor({ state: "detached" });
const focused = (page) => page.evaluate(() => document.activeElement.id);

async function pay(page, order, amount = "25") {
  // In Firefox, `fill` adds to what a number field holds.
  await page.locator("#amount").evaluate((input, text) => (input.value = text), amount);
  await page.fill("#reference", order);
  await page.click("#pay");
}

async function paid(page, order, amount) {
  await pay(page, order, amount);
  await step(page, order, "reads its own write");
  await verdict(page, order, "paid");
}

async function leaveInDoubt(page, ...orders) {
  for (const order of orders) {
    await pay(page, order);
    await verdict(page, order, "outcome unknown");
  }
  await shows(page, "#pending", orders.length);
}

async function failOver(page, region) {
  await page.click("#failover");
  await shows(page, "#region", region);
}

/** `forced` is for a browser whose forced colours are set at launch. */
export function testPlayground(usual, forced = usual) {
  async function start(t, options, browser = usual) {
    // No attempt times out by itself, however slow the machine.
    const { url, api, stop } = await playground({ attemptTimeoutMs: 9e5, deadlineMs: 9e5 });
    t.after(stop);
    const tabs = await profile(t, browser, options);
    const errors = [];
    t.after(() => assert.deepEqual(errors, []));
    const open = async (query = "") => {
      const page = await tabs.newPage();
      // Firefox reports a request that fails as an error of the page.
      page.on(
        "pageerror",
        ({ message }) => /CORS request did not/.test(message) || errors.push(message),
      );
      await page.goto(url + query);
      await page.locator("#pay:enabled").waitFor();
      await shows(page, "#pending", "\\d+");
      return page;
    };
    const region = (action) => api.control("POST", `regions/eu-west/${action}`);
    const charges = async () =>
      (await api.ledger()).payments.map((it) => `${it.reference} ${it.amount} ${it.region}`);
    const usage = async (name) => (await api.ledger()).regions[name];
    return { api, tabs, open, region, charges, usage };
  }

  test("an order that is paid twice, in one tab or in two, is charged once", async (t) => {
    const { open, charges, usage } = await start(t);
    const [page, other] = [await open(), await open()];
    await paid(other, "order-1");
    await other.click("#pay");
    await step(other, "order-1", "already charged");
    await paid(page, "order-1");
    await step(page, "order-1", "already charged");
    assert.deepEqual(await charges(), ["order-1 2500 eu-west"]);
    assert.equal((await usage("eu-west")).replays, 2);
    await shows(page, "#totals", "1 charge for 1 order");
  });

  test("an order that two tabs are paying at once is charged once", async (t) => {
    const { api, open, charges, usage } = await start(t);
    await api.configure({ reply_delay_ms: 600_000 });
    const page = await open();
    await pay(page, "order-1");
    await until(async () => (await charges()).length === 1);
    const other = await open();
    await paid(other, "order-1");
    await verdict(page, "order-1", "paid");
    assert.deepEqual(await charges(), ["order-1 2500 eu-west"]);
    assert.equal((await usage("eu-west")).replays, 1);
  });

  test("an order is not sent to a second region, whether it is paid or in doubt", async (t) => {
    const { open, region, charges, usage } = await start(t);
    const page = await open();
    await paid(page, "order-1");
    await region("stop");
    await leaveInDoubt(page, "order-2");
    await failOver(page, "us-east");
    for (const [order, amount, expected] of [
      ["order-1", "25", "paid"],
      ["order-1", "30", "paid"],
      ["order-2", "25", "outcome unknown"],
    ]) {
      const refusals = card(page, order).getByText("went to the other region");
      const before = await refusals.count();
      await pay(page, order, amount);
      await refusals.nth(before).waitFor();
      await verdict(page, order, expected);
    }
    assert.equal((await usage("us-east")).requests, 0);

    await region("restore");
    await shows(page, "#pending", 1);
    await page.click("#resolve");
    await verdict(page, "order-2", "paid");
    await page.reload();
    await pay(page, "order-1");
    await step(page, "order-1", "went to the other region");
    await verdict(page, "order-1", "paid");
    await paid(page, "order-3");
    const expected = ["order-1 2500 eu-west", "order-2 2500 eu-west", "order-3 2500 us-east"];
    assert.deepEqual(await charges(), expected);
  });

  test("another amount for a paid order is refused, and keeps it in its region", async (t) => {
    const { api, open, charges } = await start(t);
    // Another device paid it, so this browser's journal knows nothing.
    await fetch(`${api.info.regions[0].url}/payments`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${api.info.token}`,
        "content-type": "application/json",
        "idempotency-key": "pay-order-1",
      },
      body: JSON.stringify({ amount: 2500, currency: "usd", reference: "order-1" }),
    });
    const page = await open();
    await pay(page, "order-1", "30");
    await verdict(page, "order-1", "amount differs");
    await shows(page, "#pending", 1);
    await page.click("#resolve");
    await card(page, "order-1").getByText("another amount").nth(1).waitFor();
    await failOver(page, "us-east");
    await pay(page, "order-1", "25");
    await step(page, "order-1", "went to the other region");
    await failOver(page, "eu-west");
    await paid(page, "order-1", "25");
    await shows(page, "#pending", 0);
    assert.deepEqual(await charges(), ["order-1 2500 eu-west"]);
  });

  test("a double click, fast or slow, charges once", async (t) => {
    const { open, charges, usage } = await start(t);
    const page = await open();
    const order = await page.inputValue("#reference");
    await page.dblclick("#pay");
    await step(page, order, "reads its own write");
    await idle(page);
    const { requests } = await usage("eu-west");
    await page.click("#pay");
    await until(async () => (await usage("eu-west")).requests >= requests + 2);
    assert.deepEqual(await charges(), [`${order} 2500 eu-west`]);
    assert.equal(await page.locator("article").count(), 1);

    await page.click("#new-order");
    const next = await page.inputValue("#reference");
    await page.click("#pay");
    await verdict(page, next, "paid");
    assert.deepEqual(await charges(), [`${order} 2500 eu-west`, `${next} 2500 eu-west`]);
  });

  test("three writes spend the budget, and a reload resolves them all", async (t) => {
    const { open, region, charges } = await start(t);
    const orders = ["order-1", "order-2", "order-3"];
    const page = await open();
    await region("stop");
    await leaveInDoubt(page, ...orders);
    await step(page, "order-3", /budget is spent.*successful calls refill it/);
    await shows(page, "#budget-note", "spent.*");
    assert.deepEqual(await charges(), []);

    await region("restore");
    await page.reload();
    for (const order of orders) await verdict(page, order, "paid");
    await shows(page, "#pending", 0);
    assert.deepEqual(
      await charges(),
      orders.map((order) => `${order} 2500 eu-west`),
    );
  });

  test("a pending write's own card shows it paid, whichever tab resolves it", async (t) => {
    const { open, region, charges } = await start(t);
    const page = await open();
    const resolvers = { "order-1": () => page.click("#resolve"), "order-2": open };
    for (const [order, resolve] of Object.entries(resolvers)) {
      await region("stop");
      await leaveInDoubt(page, order);
      await region("restore");
      await resolve();
      await verdict(page, order, "paid");
    }
    assert.deepEqual(await page.locator(".verdict").allTextContents(), ["paid", "paid"]);
    assert.deepEqual(await charges(), ["order-1 2500 eu-west", "order-2 2500 eu-west"]);
  });

  test("offline there is a notice, and then switches, payments and ledger recover", async (t) => {
    const { api, tabs, open, charges } = await start(t);
    const page = await open();
    await tabs.setOffline(true);
    await pay(page, "order-1");
    await step(page, "order-1", "Not sent");
    await tabs.setOffline(false);
    await paid(page, "order-1");
    await tabs.setOffline(true);
    await shows(page, "#offline", "Cannot reach the sandbox.*");
    await page.check("#lag");
    await shows(page, "#offline", ".*switches will take effect.*");
    await leaveInDoubt(page, "order-2");
    assert.notEqual((await api.control("GET", "conditions")).replica_lag_ms, 10_000);
    assert.equal((await charges()).length, 1);

    await tabs.setOffline(false);
    await verdict(page, "order-2", "paid");
    await paid(page, "order-3");
    assert.equal((await api.control("GET", "conditions")).replica_lag_ms, 10_000);
    await shows(page, "#totals", "3 charges for 3 orders");
    await page.locator("#offline:empty").waitFor({ state: "attached" });
    assert.equal((await charges()).length, 3);
  });

  /** Leaves a page waiting for the reply to a payment that the server has made. */
  async function midPayment(t, order) {
    const started = await start(t);
    const page = await started.open();
    await page.check("#lose");
    await pay(page, order);
    await until(async () => (await started.charges()).length === 1);
    return { ...started, page };
  }

  test("a reload in mid-payment keeps the order, and ends with one charge", async (t) => {
    const order = "<img src=x><b>order</b>";
    const { page, charges, usage } = await midPayment(t, order);
    // Firefox fails a request as a reload begins, and a retry could beat the next page to it.
    await page.evaluate(() => void (window.setTimeout = () => 0));
    await page.reload();
    await verdict(page, order, "paid");
    await shows(page, "#pending", 0);
    assert.deepEqual(await charges(), [`${order} 2500 eu-west`]);
    assert.equal((await usage("eu-west")).replays, 1);
    assert.equal(await page.inputValue("#reference"), order);
    assert.equal(await page.locator("#ledger td").first().textContent(), order);
  });

  test("a second tab leaves a running write alone, and resolves it when its tab closes", async (t) => {
    const { page, open, charges, usage } = await midPayment(t, "order-1");
    const clock = page.locator(".waiting", { hasText: "Waiting for the reply" }).locator(".time");
    const earlier = await clock.textContent();
    await until(async () => (await clock.textContent()) !== earlier);

    const other = await open();
    assert.equal(await other.textContent("#pending"), "0");
    assert.equal((await usage("eu-west")).replays, 0);
    await page.close();
    await verdict(other, "order-1", "paid");
    await idle(other);
    assert.deepEqual(await charges(), ["order-1 2500 eu-west"]);
    assert.equal((await usage("eu-west")).replays, 1);
  });

  test("every tab shows the server's switches", async (t) => {
    const { open, usage } = await start(t);
    const [page, other] = [await open(), await open()];
    for (const on of [true, false]) {
      for (const id of ["#lose", "#throttle", "#lag", "#down"]) await other.setChecked(id, on);
      await until(async () => (await page.locator(":checked").count()) === (on ? 4 : 0));
      assert.equal((await usage("eu-west")).running, !on);
    }
  });

  test("a failover outlasts a reload, and there is a way back", async (t) => {
    const { open, charges } = await start(t);
    const page = await open();
    await failOver(page, "us-east");
    // The second click of a double click.
    await page.locator("#failover").dispatchEvent("click", { detail: 2 });
    await page.reload();
    await paid(page, "order-1");
    await shows(page, "#failover", "Return to eu-west");
    await failOver(page, "eu-west");
    await paid(page, "order-2");
    assert.deepEqual(await charges(), ["order-1 2500 us-east", "order-2 2500 eu-west"]);
  });

  test("at 390 px the result comes into view", async (t) => {
    const { open } = await start(t, { viewport: { width: 390, height: 664 } });
    const page = await open();
    await paid(page, "x".repeat(64), "999999");
    await until(async () => {
      const { y, height } = await page.locator("article").boundingBox();
      return y >= 0 && y + height <= 664;
    });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth <= 390), true);
  });

  test("the keyboard keeps its place, and axe finds nothing", async (t) => {
    const { open, region, charges } = await start(t);
    const page = await open("?reference=order-1&amount=9.99&utm_source=mail");
    const tabTo = async (id, key) => {
      for (let n = 0; n < 12 && (await focused(page)) !== id; n++) await page.keyboard.press(key);
      assert.equal(await focused(page), id);
    };
    await page.locator("#down:enabled").waitFor();
    await tabTo("down", "Tab");
    await page.keyboard.press("Space");
    await tabTo("pay", "Tab");
    await page.keyboard.press("Enter");
    await shows(page, "#announcement", "order-1: outcome unknown");
    await shows(page, "#pending", 1);
    assert.equal(await focused(page), "pay");

    await region("restore");
    await tabTo("resolve", "Shift+Tab");
    await page.keyboard.press("Enter");
    await shows(page, "#announcement", "order-1: paid");
    await shows(page, "#totals", "1 charge.*");
    await shows(page, "#pending", 0);
    assert.equal(await focused(page), "resolve");
    await tabTo("failover", "Shift+Tab");
    await page.keyboard.press("Enter");
    await shows(page, "#region", "us-east");
    assert.equal(await focused(page), "failover");
    assert.deepEqual(await charges(), ["order-1 999 eu-west"]);

    await page.evaluate(axe.source);
    for (const scheme of ["light", "dark"]) {
      const faults = await page.evaluate(async (scheme) => {
        document.documentElement.style.colorScheme = scheme;
        const { violations } = await window.axe.run();
        return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      }, scheme);
      assert.deepEqual(faults, [], scheme);
    }
  });

  test("text that is selected in the ledger stays selected as the ledger grows", async (t) => {
    const { api, open } = await start(t);
    const page = await open();
    await paid(page, "order-1");
    await page.locator("#ledger td").first().selectText();
    await api.control("POST", "regions/eu-west/seed", { count: 1 });
    await page.locator("#ledger tr").nth(1).waitFor();
    assert.equal(await page.evaluate(() => window.getSelection().toString().trim()), "order-1");
  });

  test("in forced colours a switch can be seen, on and off", async (t) => {
    const { open } = await start(t, { forcedColors: "active" }, forced);
    const page = await open();
    const isForced = await page.evaluate(
      () => window.matchMedia("(forced-colors: active)").matches,
    );
    assert.equal(isForced, true);
    await page.locator("#lag:enabled").waitFor();
    const clip = await page.locator("#lag").boundingBox();
    const picture = async (style) =>
      (await page.screenshot({ clip, style, animations: "disabled" })).toString("base64");
    const [absent, off] = [await picture("#lag { opacity: 0 }"), await picture()];
    await page.locator("#lag").evaluate((input) => input.click());
    assert.equal(new Set([absent, off, await picture()]).size, 3);
  });
}
