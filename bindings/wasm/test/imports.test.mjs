import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { test } from "node:test";

import ts from "typescript";

import { runtime } from "../scripts/workshop.mjs";
import { folder } from "./support.mjs";

/** Throws at the first cycle. Imports of types count, and so do those of the generated glue. */
function checkImports(file, importers = [], checked = new Set()) {
  const chain = [...importers, file];
  const cycle = chain.slice(chain.indexOf(file)).map((one) => basename(one));
  assert.equal(cycle.length, 1, `an import cycle: ${cycle.join(" -> ")}`);
  if (checked.has(file)) return checked;
  for (const { fileName } of ts.preProcessFile(readFileSync(file, "utf8")).importedFiles) {
    if (!fileName.startsWith(".")) continue;
    const path = resolve(file, "..", fileName);
    checkImports(existsSync(path) ? path : path.replace(/js$/, "ts"), chain, checked);
  }
  return checked.add(file);
}

test("the package's modules import one way", () => {
  for (const host of ["node", "browser", "edge"]) {
    const checked = checkImports(join(runtime, `src/platform/${host}.ts`));
    assert.ok(checked.has(join(runtime, "src/host.ts")));
  }
});

test("a cycle is found even if it is only of types", (t) => {
  const place = folder(t);
  writeFileSync(join(place, "a.ts"), 'export * from "./b.js";');
  writeFileSync(join(place, "b.ts"), 'import type { A } from "./a.js";');
  assert.throws(() => checkImports(join(place, "a.ts")), /a\.ts -> b\.ts -> a\.ts/);
});
