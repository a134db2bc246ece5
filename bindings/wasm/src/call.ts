// Hands a call to the core.

import * as core from "../generated/core.js";
import { coreOptions } from "./api.js";
import { argumentError, onWire, type Arguments } from "./arguments.js";
import { json, setMultipart, setRaw } from "./bodies.js";
import { invalid, text } from "./errors.js";
import { UnknownOutcomeError } from "./intent.js";
import type { CursorOptions } from "./options.js";
import { hasPart } from "./parts.js";
import { READ_KINDS, READ_METHODS } from "./reads.js";
import { RawResponse, decodePart, using } from "./response.js";
import { locate } from "./stack.js";
import { CallContext, splitHooks, states, type ClientState } from "./state.js";
import { hasTrapped, isTrap, stopped, stoppedRead } from "./trap.js";

/** The promise of a call's value. */
export interface Call<T> extends Promise<T> {
  /** The value together with the reply's status, headers and envelope. */
  withResponse(): Promise<{ value: T; response: RawResponse<T> }>;
}

/** A descriptor, or a method and a path. */
type Target = string | [method: string, path: string];

interface Descriptor {
  name: string;
  kind: string;
  handle?: core.Descriptor;
}

const descriptors = new Map<string, Descriptor>();

function descriptorOf(text: string): Descriptor {
  if (!descriptors.has(text)) {
    const { name, kind } = JSON.parse(text) as Descriptor;
    descriptors.set(text, { name, kind });
  }
  return descriptors.get(text)!;
}

/** @internal */
export function prepare(
  state: ClientState,
  operation: string,
  options: CursorOptions | undefined,
): [context: CallContext, coreOptions: string] {
  if (!options) return [new CallContext(state, state.hooks, operation), ""];
  const [hooks, rest] = splitHooks(options, state.hooks);
  const record = json(coreOptions(state.api, rest), "the options");
  return [new CallContext(state, hooks, operation), record];
}

/**
 * @internal Builds a call for `make` to consume, once the `part` that has its code is loaded. On
 * success, the caller must end the context.
 */
export async function begin<T>(
  client: object,
  target: Target,
  args: Arguments,
  make: (call: core.Call) => T | Promise<T>,
  part?: string,
): Promise<[T, CallContext]> {
  const state = states.get(client);
  if (!state) throw invalid("a resource must be given a client");
  let context: CallContext | undefined;
  try {
    if (hasTrapped()) throw stopped();
    let call: core.Call | undefined;
    let operation = "";
    try {
      operation = typeof target === "string" ? descriptorOf(target).name : "";
      let options;
      [context, options] = prepare(state, operation, args.options);
      const { params, json: value, body, multipart } = onWire(args, state.api, operation);
      call = open(state, target, params ? json(params, "a parameter") : "", options);
      if ([value, body, multipart].filter((one) => one !== undefined).length > 1) {
        throw invalid("give only one of `json`, `body` and `multipart`");
      }
      if (value !== undefined) call.json(json(value, "the body"));
      const mediaTypes = operation ? (args.mediaTypes ?? []) : ["*/*"];
      if (body !== undefined) await setRaw(call, body, mediaTypes);
      if (multipart !== undefined) await setMultipart(call, multipart);
      const hooks = context.coreHooks();
      if (hooks) call.hooks(hooks);
    } catch (error) {
      if (isTrap(error)) throw error;
      call?.free();
      const named = typeof target === "string" ? target : (target.map(String) as Target);
      throw await argumentError(error, args, state.api, operation, (params, options) =>
        open(state, named, params, options),
      );
    }
    if (part && !hasPart(part)) call = await call.load(part);
    return [await make(call), context];
  } catch (error) {
    const annotated = isTrap(error) ? afterTrap(error, target) : context?.annotate(error);
    context?.end();
    throw locate(annotated ?? error);
  }
}

function open({ handle }: ClientState, target: Target, params: string, options: string): core.Call {
  if (typeof target !== "string") {
    return handle.request(text(target[0], "the method"), text(target[1], "the path"), options);
  }
  const descriptor = (descriptorOf(target).handle ??= new core.Descriptor(target));
  return handle.call(descriptor, params, options);
}

/** The core can no longer be asked, so every call but a read has an unknown outcome. */
function afterTrap(error: unknown, target: Target): unknown {
  const reads =
    typeof target === "string"
      ? READ_KINDS.includes(descriptorOf(target).kind)
      : READ_METHODS.includes(String(target[0]).toUpperCase());
  if (reads) return stoppedRead();
  return error instanceof UnknownOutcomeError ? error : stopped();
}

/** @internal Sends a call, and has `read` copy what it needs of the reply. */
export async function respond<T>(
  client: object,
  target: Target,
  args: Arguments,
  read: (reply: core.Reply, context: CallContext) => T,
): Promise<T> {
  const [handle, context] = await begin(client, target, args, (call) => call.send());
  context.end();
  try {
    return using(handle, (reply) => read(reply, context));
  } catch (error) {
    throw locate(isTrap(error) ? afterTrap(error, target) : error);
  }
}

/** Makes a call whose reply is read whole. For generated code. */
export function send<T>(
  client: object,
  descriptor: string,
  args: Arguments,
  reading: "json" | "optional" | "text" | "nothing" = "json",
): Call<T> {
  let response: RawResponse<T>;
  const call = respond(client, descriptor, args, (reply, context) => {
    const schema = context.replySchema(reply.status());
    if (reading === "text" || reading === "nothing") {
      response = new RawResponse<T>(reply, schema);
      return (reading === "text" ? response.text() : undefined) as T;
    }
    const json = decodePart(reply.value(), schema, reply);
    const value = (reading === "optional" ? (json ?? undefined) : json) as T;
    response = new RawResponse<T>(reply, schema, () => value);
    return value;
  }) as Call<T>;
  // A promise with two readers would cut the caller out of an error's stack.
  call.withResponse = async () => ({ value: await call, response });
  return call;
}
