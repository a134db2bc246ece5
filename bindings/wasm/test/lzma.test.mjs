// The browser's decoder, against the encoder that packs the module.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { transformSync } from "esbuild";
import fc from "fast-check";

import { cli, runtime } from "../scripts/workshop.mjs";
import { folder } from "./support.mjs";

const source = readFileSync(join(runtime, "src/platform/lzma.ts"), "utf8");
const { code } = transformSync(source, { loader: "ts" });
const { unpack } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

/** Fresh bytes, and copies of earlier ones from near and far, which the encoder finds as matches. */
const steps = fc.array(
  fc.oneof(
    fc.uint8Array({ maxLength: 40 }),
    fc.record({
      distance: fc.oneof(fc.constantFrom(1, 2, 7, 130), fc.integer({ min: 1, max: 70_000 })),
      length: fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 2000 })),
    }),
  ),
  { maxLength: 300, size: "max" },
);

test("whatever the encoder packs is unpacked as it was", (t) => {
  const [plain, packed] = [join(folder(t), "plain"), join(folder(t), "packed")];
  fc.assert(
    fc.property(steps, (all) => {
      const bytes = [];
      for (const step of all) {
        if (step instanceof Uint8Array) bytes.push(...step);
        else for (let n = 0; n < step.length; n++) bytes.push(bytes.at(-step.distance) ?? n % 251);
      }
      writeFileSync(plain, Buffer.from(bytes));
      execFileSync(`${cli}-wasm-glue`, ["pack", plain, packed]);
      assert.ok(Buffer.from(bytes).equals(unpack(readFileSync(packed))));
    }),
    { seed: 1, numRuns: 40, examples: [[[]]] },
  );
});
