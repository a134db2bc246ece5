// The packed tarball, installed in an empty folder and loaded in every supported way.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";

import * as esbuild from "esbuild";
import * as vite from "vite";

import { buildPage, servePage, timeToReply } from "../scripts/one-call.mjs";
import { runtime, sandbox, stage } from "../scripts/workshop.mjs";
import { folder, launch, profile, serve } from "./support.mjs";

/** In kB, gzipped, for each entry. Lower them when the sizes fall. */
const LARGEST = { default: 265, streaming: 298 };

const project = folder({ after });
const run = async (program, ...args) =>
  (await promisify(execFile)(program, args, { cwd: project })).stdout;
const write = (name, text) => writeFileSync(join(project, name), text);

write("package.json", '{ "type": "module" }');
const tarball = (await run("npm", "pack", "--silent", runtime)).trim();
await run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);
for (const part of ["package.json", "dist"]) {
  cpSync(join(stage, "payments", part), join(project, "node_modules/payments", part), {
    recursive: true,
  });
}

const browser = await launch();
after(() => browser.close());

const site = await serve({ after }, (response, { method, url, headers, body }) => {
  if (method === "POST")
    return response.end(`{"keyed":${"idempotency-key" in headers},"body":${body}}`);
  const path = join(project, url);
  if (!existsSync(path)) return response.writeHead(404).end();
  response.setHeader("content-type", url.endsWith(".html") ? "text/html" : "text/javascript");
  response.end(readFileSync(path));
});
const ECHO = '{"keyed":true,"body":{"n":9007199254740993}}';
/** Makes one call, and hands the reply's text to `report`. */
const call = (report) =>
  `new Client({ baseUrl: "${site.url}", contract: "standard" })
    .request("POST", "/", { json: { n: 9007199254740993n } })
    .then((response) => ${report}(response.text()));`;

const nodePrograms = {
  "import.mjs": `import { Client } from "surefoot";`,
  "require.cjs": `const { Client } = require("surefoot");`,
  "twin.cjs": `const { Client } = require("./node_modules/surefoot/dist/node.cjs");`,
  "edge.mjs": `import { readFileSync } from "node:fs";
    import { Client, init } from "surefoot/edge";
    const module = new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("surefoot/core.wasm"))));
    // An edge runtime compiles nothing.
    WebAssembly.Module = new Proxy(WebAssembly.Module, { construct: () => null.compile });
    init(module);`,
  // Next.js runs a route in a context of its own, and compiles the module outside it.
  "other-realm.mjs": `import { readFileSync } from "node:fs";
    import { runInNewContext } from "node:vm";
    import { Client, init } from "surefoot/edge";
    const bytes = readFileSync(new URL(import.meta.resolve("surefoot/core.wasm")));
    init(runInNewContext("new WebAssembly.Module(bytes)", { bytes }));`,
};
for (const [name, start] of Object.entries(nodePrograms)) {
  test(`Node runs ${name}`, async () => {
    write(name, `${start}\n${call("console.log")}`);
    assert.equal(await run(process.execPath, name), `${ECHO}\n`);
  });
}

test("the scripts hold exactly the modules that were built", async (t) => {
  const [compiled, fetched] = ["Module", "compile"].map((name) => t.mock.method(WebAssembly, name));
  const { DpopKey, Mock } = await import("../dist/browser.js");
  new Mock();
  await (await DpopKey.generate()).thumbprint();
  const calls = [...compiled.mock.calls, ...fetched.mock.calls];
  assert.deepEqual(
    calls.map((call) => Buffer.from(call.arguments[0])),
    ["primary", "part-mock", "part-tokens"].map((name) =>
      readFileSync(join(runtime, `generated/${name}.wasm`)),
    ),
  );
});

const page = (script) => `<!doctype html><script type="module" src="${script}"></script>`;
const FILE = "/node_modules/surefoot/dist/browser.js";
write("main.js", `import { Client } from "surefoot";\n${call("(globalThis.report)")}`);

const pages = {
  "a plain module script": async () => {
    write("plain.js", `import { Client } from "${FILE}";\n${call("report")}`);
    write("plain.html", page("/plain.js"));
    return "/plain.html";
  },
  "a generated SDK through an import map": async () => {
    const map = `<script type="importmap">{ "imports": { "surefoot": "${FILE}" } }</script>`;
    const imports = `import { Client as Payments } from "/node_modules/payments/dist/index.js";
      import { Client } from "surefoot";`;
    write("mapped.js", `${imports}\nif (new Payments() instanceof Client) ${call("report")}`);
    write("mapped.html", page("/mapped.js").replace("<script", `${map}<script`));
    return "/mapped.html";
  },
  "a web worker": async () => {
    write("worker.js", `import { Client } from "${FILE}";\n${call("postMessage")}`);
    write(
      "boss.js",
      `new Worker("/worker.js", { type: "module" }).onmessage = (e) => report(e.data);`,
    );
    write("worker.html", page("/boss.js"));
    return "/worker.html";
  },
  "an esbuild bundle": async () => {
    const options = { entryPoints: ["main.js"], bundle: true, outfile: "bundled.js" };
    assert.deepEqual((await esbuild.build({ ...options, absWorkingDir: project })).warnings, []);
    write("bundled.html", page("/bundled.js"));
    return "/bundled.html";
  },
  "a Vite production build": async () => {
    write("index.html", page("/main.js"));
    await vite.build({ root: project, base: "./", configFile: false, logLevel: "error" });
    return "/dist/index.html";
  },
};
for (const [name, make] of Object.entries(pages)) {
  test(`Chromium runs ${name}`, async (t) => {
    const tab = await (await profile(t, browser)).newPage();
    await tab.addInitScript("globalThis.report = (text) => (document.body.textContent = text);");
    await tab.goto(site.url + (await make()));
    assert.equal(await tab.locator("body", { hasText: "{" }).textContent(), ECHO);
  });
}

for (const [entry, largest] of Object.entries(LARGEST)) {
  test(`a page with one call downloads only what it needs, by the ${entry} entry`, async (t) => {
    const api = await sandbox();
    t.after(api.stop);
    const page = await servePage(await buildPage(project, entry, api));
    t.after(page.stop);
    await timeToReply(await (await profile(t, browser)).newPage(), page.url);
    assert.equal((await api.ledger()).payments.length, 1);

    const files = [...page.sent.keys()].map((path) => path.replace(/^.*\/|-[\w-]{8}(?=\.)/g, ""));
    const module = entry === "streaming" ? ["primary.wasm"] : [];
    assert.deepEqual(files, ["pay.html", "pay.js", ...module]);
    const script = String([...page.sent.values()][1].content);
    assert.ok(script.includes('"/payments"') && !script.includes('"/exports"'));

    const size = `${page.kilobytes().toFixed(1)} kB gzipped`;
    t.diagnostic(size);
    assert.ok(page.kilobytes() <= largest, `it is ${size}, and the limit is ${largest} kB`);
  });
}
