// `check-sdk.mjs SDK [--lint]` type-checks a generated package and the examples in its manual.

import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { ESLint } from "eslint";
import ts from "typescript";

import { link, runtime } from "./workshop.mjs";

export function samplesOf(markdown) {
  return [...markdown.matchAll(/^```ts(,no_run)?\n(.*?)^```$/gms)].map(([, noRun, code]) => ({
    code,
    runs: !noRun,
  }));
}

/** Fails with the compiler's messages. The settings are the package's own, and stricter. */
export function typeCheck(files, options = {}) {
  const host = {
    getCurrentDirectory: () => "",
    getCanonicalFileName: String,
    getNewLine: () => "\n",
  };
  const program = ts.createProgram(files, {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
    strict: true,
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
    verbatimModuleSyntax: true,
    skipLibCheck: true,
    noEmit: true,
    types: ["node"],
    typeRoots: [join(runtime, "node_modules/@types")],
    ...options,
  });
  const faults = ts.getPreEmitDiagnostics(program);
  if (faults.length) {
    throw new Error(`${faults.length} errors:\n${ts.formatDiagnostics(faults.slice(0, 20), host)}`);
  }
}

/** Writes the manual's examples as programs. Gives the files to check, and the examples' count. */
export function programsOf(sdk) {
  const read = (name) => readFileSync(join(sdk, name), "utf8");
  const [, client] = /^export class (\w+) extends/m.exec(read("src/client.ts"));
  const samples = samplesOf(read("REFERENCE.md"));
  const functions = samples.map(
    ({ code }, n) => `export async function sample${n}() {\n${code}}\n`,
  );
  const given = `declare const client: import("./src/index.js").${client};\n`;
  writeFileSync(join(sdk, "reference.ts"), given + functions.join(""));
  const readme = samplesOf(read("README.md"))[0]?.code ?? "export {};";
  writeFileSync(join(sdk, "readme.ts"), readme.replace(/ from "[^"]+"/, ' from "./src/index.js"'));
  const files = ["src/index.ts", "reference.ts", "readme.ts"].map((name) => join(sdk, name));
  return { files, count: samples.length };
}

export async function lint(sdk) {
  const eslint = new ESLint({ cwd: sdk, overrideConfigFile: join(runtime, "eslint.config.mjs") });
  const faults = (await eslint.lintFiles("src")).filter((file) => file.messages.length);
  if (faults.length) throw new Error(await (await eslint.loadFormatter()).format(faults));
}

if (process.argv[1] === import.meta.filename) {
  const sdk = resolve(process.argv[2]);
  link(sdk, { surefoot: runtime });
  const { files, count } = programsOf(sdk);
  typeCheck(files);
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  if (process.argv.includes("--lint")) await lint(sdk);
  const cost = `${Math.round((userCPUTime + systemCPUTime) / 1e6)} s, ${Math.round(maxRSS / 1e3)} MB`;
  console.log(`${count} calls type-check | ${cost}`);
}
