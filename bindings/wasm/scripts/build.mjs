// Bundles src/ and generated/ into dist/. `cargo xtask dist wasm` makes generated/ and runs this.

import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { deflateRawSync } from "node:zlib";

import { build } from "esbuild";

process.chdir(resolve(import.meta.dirname, ".."));
rmSync("dist", { recursive: true, force: true });

// A page has to download its module. Node has a faster one, and zlib unpacks that soonest.
const packed = {
  browser: readFileSync("generated/core.lzma"),
  node: deflateRawSync(readFileSync("generated/node/core_bg.wasm")),
};
// wasm-bindgen repeats a key of the imports, about which users' bundlers would warn.
const glue = (host) =>
  readFileSync(`generated/${host === "node" ? "node/" : ""}core.js`, "utf8").replace(
    /(\n *"\.\.\/src\/host\.js": \w+,)+/,
    "$1",
  );

for (const host of ["node", "browser", "edge"]) {
  const hostModules = {
    name: "host modules",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^packed-module$/ }, ({ path }) => ({ path, namespace: "packed" }));
      onLoad({ filter: /./, namespace: "packed" }, () => ({
        contents: packed[host],
        loader: "base64",
      }));
      onLoad({ filter: /generated.core\.js$/ }, () => ({ contents: glue(host) }));
    },
  };
  await build({
    absWorkingDir: process.cwd(),
    entryPoints: [`src/platform/${host}.ts`],
    outfile: `dist/${host}.js`,
    bundle: true,
    format: "esm",
    target: "es2022",
    platform: host === "node" ? "node" : "browser",
    external: ["undici"],
    plugins: [hostModules],
    logLevel: "warning",
  });
}

copyFileSync("generated/core_bg.wasm", "dist/core.wasm");
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${name}`, `dist/${name}`);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
