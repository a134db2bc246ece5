// The interface between the core and the network. A transport moves bytes and decides nothing.

import type { BodyStream } from "../generated/core.js";
import type { Reader } from "./reader.js";

export interface Transport {
  /** Whether something below may send a request again unseen, as browsers do. */
  readonly mayResend: boolean;
  /**
   * Never throws. It calls `markSent(slot)` before the first byte can leave, and never once the
   * exchange is closed. `headers` is lines: each name, and then its value.
   */
  send(
    method: string,
    url: string,
    headers: string,
    body: Uint8Array<ArrayBuffer> | BodyStream | undefined,
    length: number | undefined,
    slot: number,
  ): Exchange;
}

/** Reads the reply's body, decompressed. Closing it abandons the request. */
export interface Exchange extends Reader {
  /** The status, once `headers` is set. */
  readonly head: Promise<number>;
  readonly headers: string;
  /** Why `head` was rejected. */
  readonly fault: number;
}

export const NOT_SENT = 0;
export const CERTIFICATE = 1;
export const BROKEN = 2;
export const SOURCE = 3;
