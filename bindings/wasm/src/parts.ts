// In a page, the module comes in parts. The core asks for each before it sends anything that needs it.

import * as core from "../generated/core.js";
import { messageOf } from "./host.js";
import { platform } from "./platform.js";

const loaded = new Set<string>();
const loading = new Map<string, Promise<void>>();
let imports: WebAssembly.Imports;

/** Takes the primary module's exports. A part imports those, and functions by their slots. */
export function setPrimary(exports: object): void {
  const get = (all: WebAssembly.Exports, name: string) =>
    all[name] ?? ((all.table0 as WebAssembly.Table).get(Number(name)) as unknown);
  const primary = new Proxy({ ...exports }, { get });
  imports = { ...core.hostImports(), primary };
}

export function hasPart(name: string): boolean {
  return !platform.part || loaded.has(name);
}

export function addPart(name: string, module: WebAssembly.Module): void {
  core.addExports(new WebAssembly.Instance(module, imports).exports);
  loaded.add(name);
}

/** `undefined` if the part is there already. After a failure, the next call tries again. */
export function loadPart(name: string): Promise<void> | undefined {
  if (hasPart(name)) return undefined;
  if (!loading.has(name)) loading.set(name, download(name));
  return loading.get(name);
}

async function download(name: string): Promise<void> {
  try {
    addPart(name, await platform.part!(name));
  } catch (cause) {
    const message = `the runtime's code for ${name} could not be loaded: ${messageOf(cause)}`;
    throw new Error(message, { cause });
  } finally {
    loading.delete(name);
  }
}
