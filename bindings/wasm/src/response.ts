import type * as core from "../generated/core.js";
import { decode } from "./host.js";
import { decodeJson } from "./json.js";
import type { Meta } from "./meta.js";
import { headerPairs, readRecord } from "./records.js";
import type { Schema } from "./schema.js";
import { hasTrapped, isTrap, stopped } from "./trap.js";

/** A reply's status and headers, and what the runtime read from them. */
export class ResponseHead {
  readonly status: number;
  #meta: Meta | string;
  #headers: Headers | string;

  /** @internal It copies what it needs, so that the handle can be freed at once. */
  constructor(reply: core.Reply) {
    this.status = reply.status();
    this.#meta = reply.meta();
    this.#headers = reply.headers();
  }

  get meta(): Meta {
    if (typeof this.#meta === "string") this.#meta = readRecord<Meta>(this.#meta);
    return this.#meta;
  }

  get headers(): Headers {
    if (typeof this.#headers === "string") this.#headers = new Headers(headerPairs(this.#headers));
    return this.#headers;
  }
}

/** A successful reply, read whole. */
export class RawResponse<Body = unknown> extends ResponseHead {
  readonly #bytes: Uint8Array<ArrayBuffer>;
  readonly #schema: Schema | undefined;
  #json: unknown;
  #fault: Error | undefined;

  /** @internal Only the handle can say what an unusable body means, so `check` asks it now. */
  constructor(reply: core.Reply, schema: Schema | undefined, check: boolean) {
    super(reply);
    this.#bytes = reply.bytes();
    this.#schema = schema && { ...schema, status: this.status };
    try {
      if (check) this.json();
    } catch {
      this.#fault = reply.undecodable("the reply is not JSON");
    }
  }

  bytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes;
  }

  text(): string {
    return decode(this.#bytes);
  }

  /** The body, with large integers as `bigint`. An empty one is `undefined`. */
  json<T = Body>(): T {
    if (this.#fault) throw this.#fault;
    if (this.#bytes.length) this.#json ??= decodeJson(this.text(), this.#schema);
    return this.#json as T;
  }
}

/** Gives a handle to `use`, and then frees it. A trap on the way has an outcome. @internal */
export function using<Handle extends { free(): void }, T>(
  handle: Handle,
  use: (_: Handle) => T,
): T {
  try {
    return guarded(() => use(handle));
  } finally {
    if (!hasTrapped()) handle.free();
  }
}

/** For work in the module once a request may have been sent. @internal */
export function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isTrap(error) ? stopped() : error;
  }
}

/** The value of a JSON text that a reply brought. @internal */
export function decodeItem(item: core.Item, schema?: Schema): unknown {
  try {
    return decodeJson(item.text(), schema);
  } catch {
    throw using(item.reply(), (reply) => reply.undecodable("an event's data is not JSON"));
  }
}
