// Builds the core's client from an application's options.

import * as core from "../generated/core.js";
import { coreOptions, type Api } from "./api.js";
import { json } from "./bodies.js";
import { Credential } from "./credentials.js";
import { mocks, start } from "./engine.js";
import { InvalidInputError, invalid } from "./errors.js";
import { FetchTransport } from "./fetch.js";
import { weakly } from "./host.js";
import { Journal } from "./journal.js";
import type { ClientEvent } from "./meta.js";
import type { ClientOptions } from "./options.js";
import { platform } from "./platform.js";
import { readRecord, snake } from "./records.js";
import { ClientState, splitHooks } from "./state.js";
import { variable } from "./variables.js";

/** @internal */
export function setUp(api: Api, options: ClientOptions): ClientState {
  const keyword = api.credential;
  if (!keyword) return build(api, options);
  const { [keyword]: token, ...rest } = options as Record<string, string | undefined>;
  if (token !== undefined && rest.token !== undefined) {
    throw invalid(`give either \`${keyword}\` or \`token\``);
  }
  try {
    return build(api, { ...rest, token: token ?? rest.token });
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    throw invalid(error.message.replaceAll("`token`", `\`${keyword}\``));
  }
}

function build(api: Api, options: ClientOptions & { environment?: string | undefined }) {
  const { token, credential, credentials, journal, onEvent, log, fetch, network, ...a } = options;
  const { baseUrl, environment, principal, region, budget, pacing, allowPlainHttp, mock, ...b } = a;
  const { logUrlsAndBodies = isSet("SUREFOOT_LOG_URLS_AND_BODIES"), ...c } = b;
  const [hooks, perCall] = splitHooks(c, { signals: [] });
  // Its decimals would be read as doubles.
  if ("decimals" in api) throw invalid("this SDK is for an older runtime; generate it again");
  if (token !== undefined && credential !== undefined) {
    throw invalid("give either `token` or `credential`");
  }
  if (network && (fetch || !platform.transport)) {
    throw invalid("`network` is for the transport over `node:http`, and has no effect on `fetch`");
  }
  start();

  const kept: unknown[] = [];
  const hold = <A extends unknown[], R>(callback: (...args: A) => R) => {
    kept.push(callback);
    return weakly(callback);
  };
  const own = fetch ? undefined : platform.transport?.(network);
  const transport = own ?? new FetchTransport(fetch && hold(fetch));
  const settings = snake({
    baseUrl: urlOf(api, baseUrl, environment),
    name: api.name,
    version: api.version,
    platform: platform.name,
    options: withVariables(api, coreOptions(api, perCall)),
    ...{ principal, region, budget, pacing, allowPlainHttp, logUrlsAndBodies },
  });

  const given = credential ?? token ?? (credentials ? undefined : variable(api.credentialVariable));
  const named = Object.entries(credentials ?? {}) as [string | undefined, Credential | string][];
  if (given !== undefined) named.push([undefined, given]);
  const schemes = named.map(([scheme, one]) => [scheme, Credential.from(one)] as const);
  const store = typeof journal === "string" ? new Journal(journal) : journal;
  if (store !== undefined && !(store instanceof Journal)) {
    throw invalid("`journal` must be a name or a Journal");
  }

  const script = mock && mocks.get(mock);
  if (mock && !script) throw invalid("`mock` must be a Mock");

  let setup = new core.Setup(api.descriptor, json(settings, "the client's options"), transport);
  kept.push(schemes);
  for (const [scheme, one] of schemes) setup = setup.credential(scheme, Credential.handleOf(one));
  if (store) setup = setup.journal(store);
  if (script) setup = setup.mock(script);
  if (onEvent) setup = setup.listener(hold(listener(onEvent)));
  const level = log ?? variable("SUREFOOT_LOG");
  if (level) setup = setup.logger(level, print);
  const handle = setup.build();
  if (transport instanceof FetchTransport) transport.envelope = handle.envelope();
  return new ClientState(handle, hooks, { kept, api });
}

function isSet(name: string): true | undefined {
  return /^(1|true)$/i.test(variable(name) ?? "") || undefined;
}

/** WebAssembly has no environment, so the client parameters' variables are read for the core. */
function withVariables(api: Api, options: Pick<ClientOptions, "parameters">): object {
  for (const { wire, variable: name } of Object.values(api.parameters ?? {})) {
    const value = options.parameters?.[wire] ?? variable(name);
    if (value !== undefined) options.parameters = { ...options.parameters, [wire]: value };
  }
  return options;
}

function urlOf(api: Api, baseUrl?: string, environment?: string): string | undefined {
  if (environment === undefined) {
    // In a page, a path is on the page's own origin.
    const page = (globalThis as { location?: { href: string } }).location?.href;
    if (page && baseUrl?.startsWith("/")) return new URL(baseUrl, page).href;
    return baseUrl ?? variable(api.baseUrlVariable);
  }
  if (baseUrl !== undefined) throw invalid("give either `baseUrl` or `environment`");
  const known = api.environments ?? {};
  if (Object.hasOwn(known, environment)) return known[environment];
  throw invalid(`the environments are: ${Object.keys(known).join(", ") || "none"}`);
}

/** The listener runs after the core has returned, so it may use the client freely. */
function listener(onEvent: (event: ClientEvent) => void) {
  return (record: string) => {
    Promise.resolve(readRecord<ClientEvent>(record)).then(onEvent).catch(console.error);
  };
}

function print(level: string, line: string): void {
  console.warn("surefoot %s: %s", level, line);
}
