// `first-reply.mjs [NODE_MODULES]`: what a page with one call downloads, and the time from navigation
// to its reply in Chromium, slowed to a cheap phone. NODE_MODULES has `surefoot` and the generated
// `payments`, and by default they are this checkout's. `SUREFOOT_CHROMIUM` names the browser.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import {
  ENTRIES,
  buildPage,
  servePage,
  timeToReply,
} from "../../bindings/wasm/scripts/one-call.mjs";
import { link, sandbox, stage } from "../../bindings/wasm/scripts/workshop.mjs";
import { launch } from "../../bindings/wasm/test/support.mjs";

const ROUNDS = 7;
/** Lighthouse's figures for a phone: a quarter of the CPU, 1.6 Mbit/s and a round trip of 150 ms. */
const CPU = { rate: 4 };
const NETWORK = {
  offline: false,
  latency: 150,
  downloadThroughput: 200e3,
  uploadThroughput: 93750,
};

const packages = resolve(process.argv[2] ?? join(stage, "node_modules"));
const project = mkdtempSync(join(tmpdir(), "surefoot-"));
link(project, { surefoot: join(packages, "surefoot"), payments: join(packages, "payments") });
const { exports } = JSON.parse(readFileSync(join(packages, "surefoot/package.json"), "utf8"));
const [api, browser] = await Promise.all([sandbox(), launch()]);

/** Each visit is a first one, with an empty cache. */
async function visit(url) {
  const profile = await browser.newContext();
  const page = await profile.newPage();
  const devTools = await profile.newCDPSession(page);
  await devTools.send("Network.enable");
  await devTools.send("Network.emulateNetworkConditions", NETWORK);
  await devTools.send("Emulation.setCPUThrottlingRate", CPU);
  const millis = await timeToReply(page, url);
  await profile.close();
  return Math.round(millis);
}

console.log("| Entry | Downloaded, gzipped | First reply (fastest to slowest) |\n|---|--:|--:|");
for (const [entry, conditions] of Object.entries(ENTRIES)) {
  if (!conditions.every((condition) => condition in exports["."])) continue;
  const site = await servePage(await buildPage(project, entry, api));
  // The first visit also waits for the server to compress the files.
  await visit(site.url);
  const times = [];
  while (times.length < ROUNDS) times.push(await visit(site.url));
  times.sort((one, other) => one - other);
  const time = `${times[ROUNDS >> 1]} ms (${times[0]} to ${times.at(-1)})`;
  console.log(`| ${entry} | ${site.kilobytes().toFixed(0)} kB | ${time} |`);
  site.stop();
}

await browser.close();
api.stop();
rmSync(project, { recursive: true });
