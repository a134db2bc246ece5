// What differs between hosts. The build puts one of platform/{node,browser,edge}.ts in its place.

import type { Store } from "./journal.js";
import type { NetworkOptions } from "./options.js";
import type { Pieces } from "./reader.js";
import type { Transport } from "./transport.js";

export interface Platform {
  /** For the client's identity, such as `node/22.1.0 linux-x64`. */
  name: string;
  /** The module's bytes, where code may be compiled at run time. */
  module?: () => Uint8Array<ArrayBuffer>;
  /** A transport other than `fetch`. */
  transport?: (network?: NetworkOptions) => Transport;
  store: (name: string) => Store;
  files?: { resolve(path: string): [path: string, name: string]; read(path: string): Pieces };
}

export declare const platform: Platform;
