// An API team publishes SDKs as its own. It needs svix.json in the folder `SUREFOOT_CORPUS`.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { typeCheck } from "../../scripts/check-sdk.mjs";
import { generate, root } from "../../scripts/workshop.mjs";
import { folder, serve } from "../support.mjs";

const HELPERS = `import { ApplicationResource } from "./resources/application.js";

declare module "./resources/application.js" {
    interface ApplicationResource {
        names(): Promise<string[]>;
    }
}
ApplicationResource.prototype.names = async function () {
    return (await this.list().toArray()).map((application) => application.name);
};

export const shout = (text: string): string => text.toUpperCase();
`;

const PROGRAM = `import { Client } from "payments";
import { NotFoundError, Svix, SvixError, shout } from "svix";

const svix = new Svix();
const made = await svix.application.create({ name: "first", costCentre: 7 });
const missing = await new Client({ baseUrl: process.env.SVIX_SERVER_URL, token: "t" }).payments
  .get("p")
  .catch((error) => error);
console.log(shout(made.name), await svix.application.names(), missing.status);
console.log(NotFoundError.prototype instanceof SvixError);
`;

test("bundled SDKs keep hand-written code, install alone and work side by side", async (t) => {
  const corpus = process.env.SUREFOOT_CORPUS;
  assert.ok(corpus, "set SUREFOOT_CORPUS to a folder with svix.json");
  const [svix, payments, project] = [folder(t), folder(t), folder(t)];
  const run = promisify(execFile);
  const npm = (cwd, ...args) => run("npm", [...args, "--prefer-offline", "--no-audit"], { cwd });
  const overlay = ["--bundle"];
  for (const name of ["svix.yaml", "svix-tenant.yaml"]) {
    overlay.push("--overlay", join(root, "examples/overlays", name));
  }

  generate(join(corpus, "svix.json"), "svix", svix, ...overlay);
  writeFileSync(join(svix, "src/custom.ts"), HELPERS);
  generate(join(corpus, "svix.json"), "svix", svix, ...overlay);
  generate(join(root, "examples/payments/openapi.yaml"), "payments", payments, "--bundle");

  const { paths } = JSON.parse(readFileSync(join(corpus, "svix.json"), "utf8"));
  const internal = Object.entries(paths).flatMap(([path, item]) =>
    Object.keys(item)
      .filter((method) => item[method]["x-internal"])
      .map((method) => `\`${method.toUpperCase()} ${path}\``),
  );
  const reference = readFileSync(join(svix, "REFERENCE.md"), "utf8").replaceAll("\n", " ");
  assert.ok(internal.length > 0);
  assert.deepEqual(
    internal.filter((operation) => reference.includes(operation)),
    [],
  );

  for (const sdk of [svix, payments]) {
    await npm(sdk, "install");
    await npm(sdk, "pack", "--pack-destination", project);
    rmSync(sdk, { recursive: true });
  }
  const tarballs = readdirSync(project).map((name) => `./${name}`);
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  await npm(project, "install", ...tarballs);
  assert.ok(!readdirSync(join(project, "node_modules")).includes("surefoot"));
  assert.ok(
    readdirSync(join(project, "node_modules/svix/runtime")).includes("LICENSE-THIRD-PARTY"),
  );

  const server = await serve(t, (response, { method, url }) => {
    if (!url.startsWith("/api/v1/app")) return response.writeHead(404).end();
    const page = url.includes("iterator=next")
      ? { data: [{ name: "b" }], iterator: null, done: true }
      : { data: [{ name: "a" }], iterator: "next", done: false };
    response.end(JSON.stringify(method === "POST" ? { name: "first" } : page));
  });
  assert.doesNotMatch(PROGRAM, /surefoot/i);
  for (const name of ["main.js", "typed.ts"]) writeFileSync(join(project, name), PROGRAM);
  typeCheck([join(project, "typed.ts")]);
  const env = { ...process.env, SVIX_AUTH_TOKEN: "t0ken", SVIX_SERVER_URL: server.url };
  const { stdout } = await run(process.execPath, ["main.js"], { cwd: project, env });

  assert.equal(stdout, "FIRST [ 'a', 'b' ] 404\ntrue\n");
  const { headers, body } = server.seen[0];
  assert.deepEqual(JSON.parse(body), { name: "first", costCentre: 7 });
  assert.equal(headers.authorization, "Bearer t0ken");
  assert.match(headers["idempotency-key"], /^[\w-]{20,}$/);
  assert.match(headers["user-agent"], /^svix\//);
});
