// node driver.mjs PACKAGE JOB: does with the npm package what drivers.rs does natively.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const entry = resolve(process.argv[2], "dist/node.js");
const { Client, SurefootError } = await import(pathToFileURL(entry));
const undici = createRequire(entry)("undici");
const job = JSON.parse(readFileSync(process.argv[3], "utf8"));

setTimeout(() => {
  throw new Error("out of time");
}, job.limit_seconds * 1000).unref();

/** The package's own transport speaks only HTTP/1.1, so HTTP/2 takes a `fetch`. */
function transport() {
  if (!job.url.startsWith("https:")) return {};
  const dispatcher = new undici.Agent({ allowH2: true, connect: { ca: job.root_certificate } });
  return { fetch: (url, init) => undici.fetch(url, { ...init, dispatcher }) };
}

async function endingOf(call) {
  try {
    const { status, meta } = await call;
    return { outcome: "applied", status, attempts: meta.attempts };
  } catch (error) {
    if (!(error instanceof SurefootError)) throw error;
    const { outcome, status, attempts, intent, message } = error;
    return { outcome, status, attempts, intent: intent?.id, error: message };
  }
}

const clients = new Map();
for (const [api, contract] of Object.entries(job.contracts)) {
  clients.set(api, new Client({ baseUrl: job.url, contract, ...transport() }));
}
const report = { endings: [], resumed: {}, still_pending: [] };

const queue = job.writes.values();
async function lane() {
  for (const { number, api, method, path, body, create_only } of queue) {
    const headers = create_only ? { "If-None-Match": "*" } : {};
    const call = clients.get(api).request(method, path, { json: body ?? undefined, headers });
    report.endings[number] = await endingOf(call);
  }
}
await Promise.all(Array.from({ length: job.lanes }, lane));

writeFileSync(job.calm_file, "");
for (const client of clients.values()) {
  for (const intent of await client.pending()) {
    let ending = await endingOf(client.resume(intent));
    for (let times = 1; times < job.resumes; times++) {
      if (ending.outcome !== "unknown" || ending.attempts === 0) break;
      await sleep(200);
      ending = await endingOf(client.resume(intent));
    }
    report.resumed[intent.id] = ending;
  }
  report.still_pending.push(...(await client.pending()).map(({ id }) => id));
}
console.log(JSON.stringify(report));
