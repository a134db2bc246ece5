// `bench.mjs SERVER PEERS`: the payments SDK beside its peers, as Markdown. PEERS is a node_modules
// folder with `stripe`. Rounds are interleaved, and what is timed is this process's CPU.

import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { runtime, stage } from "../../bindings/wasm/scripts/workshop.mjs";

const [baseUrl, peers] = process.argv.slice(2);
const [ROUNDS, CALLS, WARM_UP] = [5, 256, 2048];

const { Client } = await import(pathToFileURL(join(stage, "payments/dist/index.js")));
const undici = createRequire(join(runtime, "package.json"))("undici");
const Stripe = createRequire(join(peers, "peer"))("stripe");

const payment = { amount: 2500, currency: "usd", reference: "order-17" };
const headers = { authorization: "Bearer token", "content-type": "application/json" };
const post = () => ({ method: "POST", headers, body: JSON.stringify(payment) });
const url = `${baseUrl}/payments`;
const { hostname: host, port } = new URL(baseUrl);
const stripe = new Stripe("sk_test_x", { host, port, protocol: "http", telemetry: false });

const sdk = (options) => {
  const { payments } = new Client({ baseUrl, token: "token", ...options });
  return [() => payments.create(payment), () => payments.list().toArray()];
};
/** Each has a POST, and a page's items. */
const clients = {
  Surefoot: sdk(),
  stripe: [
    () => stripe.customers.create({ name: "order-17", balance: 2500 }),
    async () => (await stripe.customers.list()).data,
  ],
  undici: [
    async () => (await undici.request(url, post())).body.json(),
    async () => (await (await undici.request(url, { headers })).body.json()).data,
  ],
  "Surefoot over fetch": sdk({ fetch }),
  fetch: [
    async () => (await fetch(url, post())).json(),
    async () => (await (await fetch(url, { headers })).json()).data,
  ],
};

async function measure(call, calls, atOnce) {
  const [cpu, began] = [process.cpuUsage(), performance.now()];
  const worker = async () => {
    for (let n = 0; n < calls / atOnce; n++) {
      const reply = await call();
      if (!reply.id && reply.length !== 100) throw new Error("the reply is not the one expected");
    }
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  const { user, system } = process.cpuUsage(cpu);
  return { micros: (user + system) / calls, rate: (calls * 1000) / (performance.now() - began) };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const names = Object.keys(clients);
console.log(`| µs of CPU per call (range), calls/s | ${names.join(" | ")} | ÷ stripe | ÷ fetch |`);
console.log(`|---|${"--:|".repeat(names.length + 2)}`);
for (const [job, title] of ["POST", "Page of 100"].entries()) {
  for (const name of names) await measure(clients[name][job], WARM_UP / (job + 1), 8);
  for (const atOnce of [1, 64]) {
    const rounds = names.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [n, name] of names.entries()) {
        rounds[n].push(await measure(clients[name][job], CALLS, atOnce));
      }
    }
    const costs = rounds.map((all) => all.map(({ micros }) => Math.round(micros)));
    const cells = costs.map((all, n) => {
      const rate = Math.round(median(rounds[n].map(({ rate }) => rate)));
      return `${median(all)} (${Math.min(...all)}–${Math.max(...all)}), ${rate}`;
    });
    const ratio = (ours, theirs) => (median(costs[ours]) / median(costs[theirs])).toFixed(2);
    console.log(
      `| ${title}, ${atOnce} at once | ${cells.join(" | ")} | ${ratio(0, 1)} | ${ratio(3, 4)} |`,
    );
  }
}
