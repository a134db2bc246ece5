// Bundles src/ and generated/ into dist/. `cargo xtask dist wasm` makes generated/ and runs this.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { deflateRawSync } from "node:zlib";

import { build } from "esbuild";

import { embed } from "./embed.mjs";

process.chdir(resolve(import.meta.dirname, ".."));
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");

// A page has to download its module. Node has a faster one, and zlib unpacks that soonest.
const forNode = deflateRawSync(readFileSync("generated/node/core_bg.wasm")).toString("base64");
writeFileSync("dist/packed.cjs", `module.exports = "${forNode}";\n`);
copyFileSync("generated/core_bg.wasm", "dist/core.wasm");
copyFileSync("generated/primary.wasm", "dist/primary.wasm");

const embedded = (name) => embed(readFileSync(`generated/${name}.wasm`));

// A mock is used synchronously, so its part cannot be fetched. Bundlers drop it with its class.
const parts = readdirSync("generated").flatMap(
  (file) => /^part-(?!mock)(\w+)\.wasm$/.exec(file)?.[1] ?? [],
);
for (const part of parts) {
  copyFileSync(`generated/part-${part}.wasm`, `dist/part-${part}.wasm`);
  writeFileSync(`dist/part-${part}.js`, embedded(`part-${part}`));
}

// Bundlers follow only the paths that are spelled out.
const table = (rows) => `export default { ${rows.join(", ")} };`;
const scriptOf = (part) => `${part}: () => import("./part-${part}.js")`;
const urlOf = (name, file) => `${name}: () => new URL("./${file}.wasm", import.meta.url)`;
const urls = [urlOf("primary", "primary"), ...parts.map((part) => urlOf(part, `part-${part}`))];

const external = (path) => ({ path, external: true });
const inline = (contents) => ({ namespace: "inline", pluginData: { contents } });
const nothing = inline("export default undefined;");
const inNode = { "packed-module": external("./packed.cjs"), "embedded-mock": nothing };
const inPages = { "embedded-mock": inline(embedded("part-mock")) };
const atEdge = (module) => ({ "compiled-module": module, "embedded-mock": nothing });

/** Each file's source in src/platform/, and what it imports of src/platform/modules.d.ts. */
const entries = {
  "node.js": ["node", inNode],
  // For Jest. Node's own `require` takes the ES module, so that a process has one runtime.
  "node.cjs": ["node", inNode],
  "browser.js": [
    "browser",
    {
      ...inPages,
      "embedded-primary": inline(embedded("primary")),
      "part-scripts": inline(table(parts.map(scriptOf))),
    },
  ],
  "streaming.js": ["streaming", { ...inPages, "module-urls": inline(table(urls)) }],
  "workerd.js": ["edge", atEdge(external("./core.wasm"))],
  "edge-light.js": ["edge", atEdge(external("./core.wasm?module"))],
  "edge.js": ["edge", atEdge(nothing)],
};

const glue = (host) =>
  readFileSync(`generated/${host === "node" ? "node/" : ""}core.js`, "utf8")
    // wasm-bindgen repeats a key of the imports, about which users' bundlers would warn.
    .replace(/(\n *"\.\.\/src\/host\.js": \w+,)+/, "$1")
    // Users never see a handle, and these would keep bundlers from dropping its class.
    .replace(/^if \(Symbol\.dispose\) .*\n/gm, "")
    .replaceAll("new FinalizationRegistry(", "/* @__PURE__ */ $&");

for (const [name, [host, modules]] of Object.entries(entries)) {
  const hostModules = {
    name: "host modules",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\w+-\w+$/ }, ({ path }) => ({ path, ...modules[path] }));
      onResolve({ filter: /^\.\/part-/ }, ({ path }) => external(path));
      onLoad({ filter: /./, namespace: "inline" }, ({ pluginData }) => pluginData);
      onLoad({ filter: /generated.core\.js$/ }, () => ({ contents: glue(host) }));
    },
  };
  await build({
    absWorkingDir: process.cwd(),
    entryPoints: [`src/platform/${host}.ts`],
    outfile: `dist/${name}`,
    bundle: true,
    format: name.endsWith(".cjs") ? "cjs" : "esm",
    target: "es2022",
    platform: host === "node" ? "node" : "browser",
    plugins: [hostModules],
    logLevel: "warning",
  });
}

for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${name}`, `dist/${name}`);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
