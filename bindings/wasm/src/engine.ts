// Starts the WebAssembly module, when it is first needed.

import { initSync, type Mock } from "../generated/core.js";
import { hasTag } from "./host.js";
import { setPrimary } from "./parts.js";
import { platform } from "./platform.js";

/** @internal Each mock's handle, kept apart from the class so that a bundler can drop that. */
export const mocks = new WeakMap<object, Mock>();

/** The oldest and the newest descriptor format that the core reads. */
const OLDEST_FORMAT = 1;
const FORMAT = 2;

let started = false;

/**
 * Starts the runtime from `surefoot/core.wasm`, compiled. Only the entry `surefoot/edge` needs it,
 * which is for hosts that compile nothing at run time and that the package does not know.
 */
export function init(module: WebAssembly.Module): void {
  if (started) return;
  // Next.js compiles it in another realm, where it would fail the glue's `instanceof`.
  if (hasTag(module, "WebAssembly.Module")) {
    Object.setPrototypeOf(module, WebAssembly.Module.prototype);
  }
  setPrimary(initSync({ module }));
  started = true;
}

/** @internal */
export function start(): void {
  if (started) return;
  const module = platform.module();
  if (!module) throw new Error('import module from "surefoot/core.wasm", and call `init(module)`');
  init(module);
}

/** Called by a generated SDK as it loads. */
export function requireFormat(format: number): void {
  if (format >= OLDEST_FORMAT && format <= FORMAT) return;
  const remedy = format > FORMAT ? "upgrade the runtime" : "generate the SDK again";
  throw new Error(
    `the SDK uses descriptor format ${format} and this runtime reads format ${FORMAT}; ${remedy}`,
  );
}
