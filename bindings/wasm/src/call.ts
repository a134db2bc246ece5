// Hands a call to the core.

import * as core from "../generated/core.js";
import { json, setMultipart, setRaw, type Upload } from "./bodies.js";
import type { Client } from "./client.js";
import { invalid } from "./errors.js";
import type { CursorOptions } from "./options.js";
import { ignore } from "./reader.js";
import { snake } from "./records.js";
import { RawResponse, using } from "./response.js";
import { Link, split, states } from "./state.js";
import { hasTrapped, isTrap, stopped } from "./trap.js";

/** A generated method's arguments. */
export interface Arguments {
  /** By the parameters' names in the document. */
  params?: object | undefined;
  json?: unknown;
  body?: string | Upload | undefined;
  multipart?: object | undefined;
  options?: CursorOptions | undefined;
}

/** The promise of a call's value. */
export interface Call<T> extends Promise<T> {
  /** The value together with the reply's status, headers and envelope. */
  withResponse(): Promise<{ value: T; response: RawResponse<T> }>;
}

/** A descriptor, or a method and a path. */
type Target = string | [method: string, path: string];

const descriptors = new Map<string, core.Descriptor>();

function descriptorOf(text: string): core.Descriptor {
  let descriptor = descriptors.get(text);
  if (!descriptor) descriptors.set(text, (descriptor = new core.Descriptor(text)));
  return descriptor;
}

/** @internal Returns the link, and the options that the core reads. */
export function linkTo(client: Client, options: CursorOptions | undefined): [Link, string] {
  const state = states.get(client);
  if (!state) throw invalid("a resource must be given a client");
  if (!options) return [new Link(state, state.hooks), ""];
  const [hooks, rest] = split(options, state.hooks);
  return [new Link(state, hooks), json(snake(rest), "the options")];
}

/** @internal `make` uses the call up. If all goes well, the link is the caller's to end. */
export async function begin<T>(
  client: Client,
  target: Target,
  args: Arguments,
  make: (call: core.Call) => T | Promise<T>,
): Promise<[T, Link]> {
  const [link, options] = linkTo(client, args.options);
  let isMade = false;
  try {
    if (hasTrapped()) throw stopped("unknown");
    const { handle } = link.state;
    const params = args.params ? json(args.params, "a parameter") : "";
    const call =
      typeof target === "string"
        ? handle.call(descriptorOf(target), params, options)
        : handle.request(target[0], target[1], options);
    try {
      if (args.json !== undefined) call.json(json(args.json, "the body"));
      if (args.body !== undefined) await setRaw(call, args.body, typeof target !== "string");
      if (args.multipart !== undefined) await setMultipart(call, args.multipart);
      const extras = link.extras();
      if (extras) call.extras(extras);
    } catch (error) {
      if (!isTrap(error)) call.free();
      throw error;
    }
    isMade = true;
    return [await make(call), link];
  } catch (error) {
    link.end();
    if (isTrap(error) && !(writes(target) && (isMade || mayHaveOwnKey(target, args)))) {
      throw stopped("not_applied");
    }
    throw link.explain(error);
  }
}

/** Only for when the core can no longer say. */
function writes(target: Target): boolean {
  if (typeof target !== "string") return !/^(GET|HEAD)$/i.test(target[0]);
  return !/^(query|subscription)$/.test((JSON.parse(target) as { kind: string }).kind);
}

/** A caller's own key may have been used by an earlier run. In doubt, there is one. */
function mayHaveOwnKey(target: Target, args: Arguments): boolean {
  if (args.options?.idempotencyKey !== undefined) return true;
  const names = Object.keys({ ...args.params, ...args.options?.headers });
  if (typeof target !== "string") {
    return names.length > 0 || (args.json ?? args.body ?? args.multipart) !== undefined;
  }
  const { idempotency, batch } = JSON.parse(target) as {
    idempotency?: { header?: string; body?: string };
    batch?: object;
  };
  if (batch || idempotency?.body !== undefined) return true;
  const header = (idempotency?.header ?? "Idempotency-Key").toLowerCase();
  return names.some((name) => name.toLowerCase() === header);
}

type Reading = "json" | "optional" | "text" | "nothing";

/** @internal */
export async function respond(client: Client, target: Target, args: Arguments, reading: Reading) {
  const [handle, link] = await begin(client, target, args, (call) => call.send());
  link.end();
  try {
    return using(handle, (reply) => {
      const isJson = reading === "json" || reading === "optional";
      const response = new RawResponse(reply, link.state.decimals, isJson);
      // A 204 says that it has no body, where any other has lost it.
      if (reading === "json" && !response.bytes().length && response.status !== 204) {
        throw reply.undecodable("the reply is empty");
      }
      return response;
    });
  } catch (error) {
    throw isTrap(error) ? stopped(writes(target) ? "applied" : "not_applied") : error;
  }
}

/** Makes a call whose reply is read whole. For generated code. */
export function send<T>(
  client: Client,
  descriptor: string,
  args: Arguments,
  reading: "json" | "optional" | "text" | "nothing" = "json",
): Call<T> {
  const responding = respond(client, descriptor, args, reading) as Promise<RawResponse<T>>;
  const call = responding.then((response) => {
    if (reading === "nothing") return undefined as T;
    return reading === "text" ? (response.text() as T) : response.json();
  }) as Call<T>;
  call.withResponse = async () => {
    call.catch(ignore);
    return { response: await responding, value: await call };
  };
  return call;
}
