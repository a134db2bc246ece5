// What differs between hosts. The entry points, platform/{node,browser,edge}.ts, each supply it.

import type { NetworkOptions } from "./network.js";
import type { Pieces } from "./reader.js";
import type { Transport } from "./transport.js";

export interface Platform {
  /** For the client's identity, such as `node/22.1.0 linux-x64`. */
  name: string;
  /** A server that has some of a page's globals, such as `origin`, but none of its ways. */
  isEdge?: boolean;
  module: () => WebAssembly.Module | undefined;
  /** Downloads a part. Without it, `module` gives the whole. */
  part?: (name: string) => Promise<WebAssembly.Module>;
  /** A transport other than `fetch`. */
  transport?: ((network?: NetworkOptions) => Transport) | undefined;
  taskGates?: TaskGates;
  store: (name: string) => Store;
  files?: { resolve(path: string): [path: string, name: string]; read(path: string): Pieces };
}

/** For a host on which each of the module's tasks must run in the context that started it. */
export interface TaskGates {
  add(task: number): void;
  /** Whether this is the task's context. If not, the task is woken there soon. */
  admits(task: number): boolean;
}

/** A write in a journal. */
export interface Entry {
  format: number;
  id: string;
  applied: boolean;
  firstSentMs: number;
  intent: string;
}

/** A journal's storage. Its locks are shared with other tabs or processes, and end with their holder. */
export interface Store {
  /** Runs `work` while nobody else is doing so for this id. */
  exclusive<T>(id: string, work: () => Promise<T>): Promise<T>;
  /** Takes a lock that others may take too. Gives the function that releases it. */
  hold(id: string): Promise<() => Promise<void>>;
  isHeld(id: string): Promise<boolean>;
  get(id: string): Promise<Entry | undefined>;
  /** Like `delete`, it is durable when it resolves. */
  put(entry: Entry): Promise<void>;
  delete(id: string): Promise<void>;
  list(applied: boolean): Promise<Entry[]>;
}

export let platform: Platform;

export function setPlatform(given: Platform): void {
  platform = given;
}
