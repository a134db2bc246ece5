// For any bundler, or none. The primary module is in this script, and each part in one of its own.

import parts from "part-scripts";
import primary from "embedded-primary";

import { install } from "../install.js";
import { bytesOf, type Embedded } from "../embedded.js";
import { IndexedStore } from "./indexed-store.js";

export * from "../index.js";

let retries = 0;

async function download(part: string): Promise<Embedded> {
  try {
    return (await parts[part]!()).default;
  } catch (error) {
    // A browser may remember that an import failed, but not under another URL. Only the error can
    // say where the bundler has put the script.
    const url = /imported module: (\S+)/.exec(String(error))?.[1];
    if (!url) throw error;
    const again = `${url}${url.includes("?") ? "&" : "?"}retry=${++retries}`;
    const script: unknown = await import(/* @vite-ignore */ /* webpackIgnore: true */ again);
    return (script as { default: Embedded }).default;
  }
}

install({
  name: "javascript browser",
  module: () => new WebAssembly.Module(bytesOf(primary)),
  part: async (name) => WebAssembly.compile(bytesOf(await download(name))),
  store: (name) => new IndexedStore(name),
});
