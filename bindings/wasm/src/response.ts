import type * as core from "../generated/core.js";
import { decode } from "./host.js";
import { decodeJson } from "./json.js";
import type { Meta } from "./meta.js";
import { headerPairs, readRecord } from "./records.js";
import type { Schema } from "./schema.js";
import type { CallContext } from "./state.js";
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
  readonly #recoded: () => string | undefined;
  readonly #json: () => unknown;

  /**
   * @internal Only the handle can make an error, and it is about to be freed. So the body is parsed
   * now, unless `json` is given because the body is known to be JSON.
   */
  constructor(reply: core.Reply, schema: Schema | undefined, json?: () => unknown) {
    super(reply);
    this.#bytes = reply.bytes();
    this.#recoded = eagerly(() => reply.recodedText());
    const parse = (text: string) => (text ? decodePart(text, schema, reply) : undefined);
    this.#json = json ?? eagerly(() => parse(this.text()));
  }

  /** @internal For a page or a batch, whose body the core has parsed, and few callers read. */
  static lazy<Body>(source: core.Item | core.Batch, context: CallContext): RawResponse<Body> {
    return using(source.reply(), (reply) => {
      let value: unknown;
      const schema = context.replySchema(reply.status());
      const json = () => (value ??= decodeJson(response.text() || "null", schema) ?? undefined);
      const response: RawResponse<Body> = new RawResponse(reply, schema, json);
      return response;
    });
  }

  bytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes;
  }

  /** The body by its declared charset. Invalid bytes are a `DecodeError`. */
  text(): string {
    return this.#recoded() ?? decode(this.#bytes);
  }

  /** The body, with large integers as `bigint`. An empty one is `undefined`. */
  json<T = Body>(): T {
    return this.#json() as T;
  }
}

/** Does the work now, and gives a function that returns its result or throws its error. */
function eagerly<T>(work: () => T): () => T {
  try {
    const result = work();
    return () => result;
  } catch (error) {
    if (isTrap(error)) throw error;
    return () => {
      throw error;
    };
  }
}

/** Gives a handle to `use`, and then frees it. A trap becomes an error with an outcome. @internal */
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

/** Turns a trap into an unknown outcome, for work done once a request may have been sent. @internal */
export function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isTrap(error) ? stopped() : error;
  }
}

/** @internal */
export const ROUNDED = "a `number` cannot hold all of its digits";

/** The value of a reply's JSON, or of a part of it. It reports the numbers that were rounded. @internal */
export function decodePart(
  text: string,
  schema: Schema | undefined,
  of: core.Reply | core.Item | core.Batch,
): unknown {
  const tell = <T>(use: (reply: core.Reply) => T) =>
    "reply" in of ? using(of.reply(), use) : use(of);
  const rounded: string[] = [];
  let value;
  try {
    value = decodeJson(text, schema, rounded);
  } catch {
    throw tell((reply) => reply.undecodable("the reply is not JSON"));
  }
  if (rounded.length) tell((reply) => reply.misfits(rounded, ROUNDED));
  return value;
}
