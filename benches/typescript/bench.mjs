// `bench.mjs SERVER PEERS`: the payments SDK beside its peers, as the lines of JSON that `cargo xtask
// bench` summarises. PEERS is a node_modules folder with `stripe`. What is timed is this process's CPU.

import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { runtime, stage } from "../../bindings/wasm/scripts/workshop.mjs";

const [baseUrl, peers] = process.argv.slice(2);
const [ROUNDS, CALLS, WARM_UP] = [9, 256, 2048];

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

const names = Object.keys(clients);
const cases = [];
for (const [job, title] of ["POST", "Page of 100"].entries()) {
  for (const name of names) await measure(clients[name][job], WARM_UP / (job + 1), 8);
  for (const atOnce of [1, 64]) {
    const rounds = Object.fromEntries(names.map((name) => [name, []]));
    for (let round = 0; round < ROUNDS; round++) {
      // Each inherits some garbage from the one before, so the order alternates.
      for (const name of round % 2 ? names.toReversed() : names) {
        rounds[name].push(await measure(clients[name][job], CALLS, atOnce));
      }
    }
    cases.push([atOnce === 1 ? title : `${title}, ${atOnce} at once`, rounds]);
  }
}

for (const [ours, peer, target, how = ""] of [
  ["Surefoot", "stripe", 1],
  ["Surefoot", "undici"],
  ["Surefoot over fetch", "fetch", 1.15, ", over fetch"],
]) {
  for (const [title, rounds] of cases) {
    const all = (name, figure) => rounds[name].map((round) => round[figure]);
    const cpu = { ours: all(ours, "micros"), theirs: all(peer, "micros") };
    const rates = { our_rates: all(ours, "rate"), their_rates: all(peer, "rate") };
    console.log(JSON.stringify({ case: title + how, peer, unit: "µs", target, ...cpu, ...rates }));
  }
}
