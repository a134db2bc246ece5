// The lines of docs/browsers.md in a real Next.js, which `SUREFOOT_NEXT` names the modules of.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { root, runtime, sandbox, stage } from "../../scripts/workshop.mjs";
import { folder, until } from "../support.mjs";

test("an edge route of Next.js pays once, although a reply is lost", async (t) => {
  const cwd = folder(t);
  // Turbopack follows no link out of its project.
  cpSync(process.env.SUREFOOT_NEXT, join(cwd, "node_modules"), { recursive: true });
  for (const [name, from] of [
    ["surefoot", runtime],
    ["payments", join(stage, "payments")],
  ]) {
    for (const part of ["package.json", "dist"]) {
      cpSync(join(from, part), join(cwd, "node_modules", name, part), { recursive: true });
    }
  }
  const api = await sandbox();
  t.after(api.stop);
  await api.configure({ lose_replies: 1 });

  const manual = readFileSync(join(root, "docs/browsers.md"), "utf8");
  const [, start] = /^```js\n(import [^\n]*\?module.*?)^```/ms.exec(manual);
  const options = JSON.stringify({ baseUrl: api.info.url, token: api.info.token });
  const route = `${start}
    export const runtime = "edge";
    export const POST = async () =>
      Response.json(await new Client(${options}).payments.create({ amount: 5, currency: "usd" }));`;
  mkdirSync(join(cwd, "app"));
  writeFileSync(join(cwd, "app/route.js"), route);
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');

  const next = "node_modules/next/dist/bin/next";
  const settings = { cwd, env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1" }, timeout: 300_000 };
  await promisify(execFile)(process.execPath, [next, "build"], settings);
  const server = spawn(process.execPath, [next, "start", "-H", "127.0.0.1", "-p", "0"], settings);
  t.after(() => server.kill());
  let printed = "";
  for (const output of [server.stdout, server.stderr])
    output.on("data", (text) => (printed += text));
  await until(() => /Ready/.test(printed));

  const reply = await fetch(/http:\/\/127\.0\.0\.1:\d+/.exec(printed)[0], { method: "POST" });
  assert.equal(reply.status, 200, printed);
  const [{ id }, { payments, regions }] = [await reply.json(), await api.ledger()];
  assert.deepEqual([payments.map((one) => one.id), regions["eu-west"].replays], [[id], 1]);
});
