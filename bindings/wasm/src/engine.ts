// Starts the WebAssembly module, when it is first needed.

import { initSync } from "../generated/core.js";
import { platform } from "./platform.js";

/** The oldest and the newest descriptor format that the core reads. */
const OLDEST_FORMAT = 1;
const FORMAT = 2;

let started = false;

/**
 * Starts the runtime from a compiled module, for hosts that compile nothing at run time. Give it
 * `surefoot/core.wasm` before making a client. Elsewhere there is no need to call it.
 */
export function init(module: WebAssembly.Module): void {
  if (started) return;
  // Next.js compiles it in another realm, where it would fail the glue's `instanceof`.
  if (String(module) === "[object WebAssembly.Module]") {
    Object.setPrototypeOf(module, WebAssembly.Module.prototype);
  }
  initSync({ module });
  started = true;
}

/** @internal */
export function start(): void {
  if (started) return;
  if (!platform.module) {
    throw new Error(
      'import module from "surefoot/core.wasm" (in Next.js, add "?module"), and call `init(module)`',
    );
  }
  init(new WebAssembly.Module(platform.module()));
}

/** Called by a generated SDK as it loads. */
export function requireFormat(format: number): void {
  if (format >= OLDEST_FORMAT && format <= FORMAT) return;
  const remedy = format > FORMAT ? "upgrade the runtime" : "generate the SDK again";
  throw new Error(
    `the SDK uses descriptor format ${format} and this runtime reads format ${FORMAT}; ${remedy}`,
  );
}
