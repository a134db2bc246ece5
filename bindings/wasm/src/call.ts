// Hands a call to the core.

import * as core from "../generated/core.js";
import { json, setMultipart, setRaw, type Upload } from "./bodies.js";
import type { Client } from "./client.js";
import { UnknownOutcomeError, invalid, text } from "./errors.js";
import type { CursorOptions } from "./options.js";
import { ignore } from "./reader.js";
import { snake } from "./records.js";
import { refusal } from "./refusal.js";
import { RawResponse, using } from "./response.js";
import { Link, split, states, type State } from "./state.js";
import { hasTrapped, isTrap, stopped, stoppedRead } from "./trap.js";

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
export function linkTo(state: State, options: CursorOptions | undefined): [Link, string] {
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
  const state = states.get(client);
  if (!state) throw invalid("a resource must be given a client");
  let link: Link | undefined;
  try {
    if (hasTrapped()) throw stopped();
    let call: core.Call | undefined;
    try {
      let options;
      [link, options] = linkTo(state, args.options);
      call = open(state, target, args.params ? json(args.params, "a parameter") : "", options);
      if ([args.json, args.body, args.multipart].filter((one) => one !== undefined).length > 1) {
        throw invalid("give only one of `json`, `body` and `multipart`");
      }
      if (args.json !== undefined) call.json(json(args.json, "the body"));
      if (args.body !== undefined) await setRaw(call, args.body, typeof target !== "string");
      if (args.multipart !== undefined) await setMultipart(call, args.multipart);
      const extras = link.extras();
      if (extras) call.extras(extras);
    } catch (error) {
      if (isTrap(error)) throw error;
      call?.free();
      const named = typeof target === "string" ? target : (target.map(String) as Target);
      throw await refusal(error, args, (params, options) => open(state, named, params, options));
    }
    return [await make(call), link];
  } catch (error) {
    const explained = isTrap(error) ? afterTrap(error, target) : link?.explain(error);
    link?.end();
    throw explained ?? error;
  }
}

function open({ handle }: State, target: Target, params: string, options: string): core.Call {
  if (typeof target === "string") return handle.call(descriptorOf(target), params, options);
  return handle.request(text(target[0], "the method"), text(target[1], "the path"), options);
}

/** The core can no longer be asked, so whatever is not plainly a read is in doubt. */
function afterTrap(error: unknown, target: Target): unknown {
  const reads =
    typeof target === "string"
      ? /^(query|subscription)$/.test((JSON.parse(target) as { kind: string }).kind)
      : /^(GET|HEAD)$/i.test(target[0]);
  if (reads) return stoppedRead();
  return error instanceof UnknownOutcomeError ? error : stopped();
}

type Reading = "json" | "optional" | "text" | "nothing";

/** @internal */
export async function respond(client: Client, target: Target, args: Arguments, reading: Reading) {
  const [handle, link] = await begin(client, target, args, (call) => call.send());
  link.end();
  try {
    return using(handle, (reply) => {
      const response = new RawResponse(reply, link.state.decimals, true);
      if (reading === "json" && !response.bytes().length && promisesBody(response.status)) {
        throw reply.undecodable("the reply is empty");
      }
      return response;
    });
  } catch (error) {
    throw isTrap(error) ? afterTrap(error, target) : error;
  }
}

/** A 204 has none, and a redirect or a DELETE's 404 that counts as a success need not. */
function promisesBody(status: number): boolean {
  return status < 300 && status !== 204;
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
