// The ways in which the entries get the module. scripts/build.mjs supplies each.

/** For Node: the whole module, compressed and in base64. */
declare module "packed-module" {
  const base64: string;
  export default base64;
}

/** The whole module as the host has compiled it. `surefoot/edge` has none, and needs `init`. */
declare module "compiled-module" {
  const compiled: WebAssembly.Module | undefined;
  export default compiled;
}

/** The primary module, inside the script. */
declare module "embedded-primary" {
  const module: import("../embedded.js").Embedded;
  export default module;
}

/** The mock's part in the same form, or nothing where the module is whole. */
declare module "embedded-mock" {
  const module: import("../embedded.js").Embedded;
  export default module;
}

/** Imports each part in the same form. */
declare module "part-scripts" {
  const parts: Record<string, () => Promise<{ default: import("../embedded.js").Embedded }>>;
  export default parts;
}

/** Where the primary module and each part are served. */
declare module "module-urls" {
  const urls: Record<string, () => URL>;
  export default urls;
}
