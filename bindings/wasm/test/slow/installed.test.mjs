// What someone with the released command and tarball, and no checkout, would do.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { transformSync } from "esbuild";

import { cli, root, sandbox } from "../../scripts/workshop.mjs";
import { folder } from "../support.mjs";

test("an SDK on the released tarball survives regeneration and runs the example", async (t) => {
  const [downloads, sdk, project] = [folder(t), folder(t), folder(t)];
  const run = promisify(execFile);
  const npm = (cwd, ...args) => run("npm", [...args, "--prefer-offline", "--no-audit"], { cwd });
  const document = join(root, "examples/payments/openapi.yaml");
  const generate = () => run(cli, ["generate", document, "--lang", "typescript", "--out", sdk]);
  const name = readdirSync(join(root, "dist")).find((file) => file.endsWith(".tgz"));
  copyFileSync(join(root, "dist", name), join(downloads, name));

  await generate();
  await npm(sdk, "install", join(downloads, name));
  await generate();
  await npm(sdk, "install");
  assert.ok(readdirSync(join(sdk, "node_modules/surefoot/dist")).includes("LICENSE-THIRD-PARTY"));
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  await npm(project, "install", sdk);

  const api = await sandbox();
  t.after(api.stop);
  const example = readFileSync(join(root, "examples/typescript/pay.ts"), "utf8");
  writeFileSync(join(project, "pay.js"), transformSync(example, { loader: "ts" }).code);
  const env = { ...process.env, API_URL: api.info.url, API_TOKEN: api.info.token };
  const { stdout } = await run(process.execPath, ["pay.js"], { cwd: project, env });

  const { payments } = await api.ledger();
  assert.equal(payments.length, 1);
  assert.match(stdout, new RegExp(`listed ${payments[0].id}`));
});
