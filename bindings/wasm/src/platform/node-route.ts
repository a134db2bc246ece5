// Turns the network settings into undici's dispatchers.

import { X509Certificate, createHash } from "node:crypto";
import { createSecureContext, rootCertificates as usualRoots } from "node:tls";

import { Client, EnvHttpProxyAgent, ProxyAgent, buildConnector, type Dispatcher } from "undici";

import { invalid } from "../errors.js";
import type { NetworkOptions } from "../network.js";
import type { Route } from "./node-pool.js";

const LOOPBACK = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:|$)/;
const PROXY_URL = "must be a URL like http://user:password@host:3128";
/** A timer that is set for longer fires at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** Clients with the same settings share their connections, so a client has none to close. */
export function routeOf(network: NetworkOptions): Route {
  const { connectTimeoutMs = 5000, proxy, rootCertificates, clientCertificate, ...a } = network;
  const {
    maxConnections: max,
    maxIdleConnections = 64,
    idleConnectionTimeoutMs = 50_000,
    ...b
  } = a;
  const [stray] = Object.keys(b);
  if (stray) throw invalid(`\`network\` has no setting \`${stray}\``);
  const timeout = atLeast(0, connectTimeoutMs, "connectTimeoutMs");
  const idleMs = atLeast(0, idleConnectionTimeoutMs, "idleConnectionTimeoutMs");
  const limits = {
    maxConnections: max === undefined ? max : atLeast(1, max, "maxConnections"),
    maxIdleConnections: idleMs && atLeast(0, maxIdleConnections, "maxIdleConnections"),
    idleMs,
  };
  const options = {
    // Over HTTP/2, undici decides by itself which requests to send again.
    allowH2: false,
    // The core times requests, and the pool times idle connections, so undici's timers are off.
    headersTimeout: 0,
    bodyTimeout: 0,
    keepAliveTimeout: LONGEST_MS,
    keepAliveMaxTimeout: LONGEST_MS,
  };
  const environment = {
    httpProxy: withScheme(process.env.http_proxy || process.env.HTTP_PROXY),
    httpsProxy: withScheme(process.env.https_proxy || process.env.HTTPS_PROXY),
  };
  const connect = dispatchers(network, options, timeout, environment);
  const settings = [limits, timeout, proxy, rootCertificates, clientCertificate, environment];
  const name = createHash("sha256").update(JSON.stringify(settings)).digest("base64");
  return { name, ...limits, connect };
}

/** Gives the function that makes a dispatcher with one connection. */
function dispatchers(
  { proxy, rootCertificates: roots, clientCertificate: own }: NetworkOptions,
  options: Client.Options,
  timeout: number,
  environment: { httpProxy: string; httpsProxy: string },
): (origin: string) => Dispatcher {
  orRefuse("`rootCertificates` must be a list of PEM texts", () =>
    roots?.map((pem) => new X509Certificate(pem)),
  );
  orRefuse(
    "`clientCertificate` must be PEM, with its unencrypted key",
    () => own && createSecureContext({ cert: own, key: own }),
  );

  const tls = {
    timeout,
    allowH2: false,
    ...(roots && { ca: [...usualRoots, ...roots] }),
    ...(own && { cert: own, key: own }),
  };
  const proxied = {
    ...options,
    connections: 1,
    connect: tls,
    requestTls: tls,
    proxyTls: { timeout, allowH2: false },
    // A proxy that never answers would otherwise hold the connection's place for five minutes.
    clientFactory: (url: URL, given: object) =>
      new Client(url, { ...given, headersTimeout: timeout }),
  };
  if (proxy) {
    const through = () => new ProxyAgent({ ...proxied, uri: withScheme(proxy) });
    orRefuse(`the proxy ${PROXY_URL}`, through);
    return through;
  }

  // One connector, so that connections can resume each other's TLS sessions.
  const connect = buildConnector(tls);
  const isDirect = proxy === false || !(environment.httpProxy || environment.httpsProxy);
  return (origin) => {
    if (isDirect || LOOPBACK.test(origin)) return new Client(origin, { ...options, connect });
    return orRefuse(
      `each of HTTPS_PROXY and HTTP_PROXY ${PROXY_URL}`,
      () => new EnvHttpProxyAgent({ ...proxied, ...environment }),
    );
  };
}

function atLeast(least: number, value: number, name: string): number {
  if (typeof value === "number" && value >= least) return Math.min(Math.ceil(value), LONGEST_MS);
  throw invalid(`\`network.${name}\` must be a number, and at least ${least}`);
}

/** A proxy is often written as `host:3128`. */
function withScheme(proxy = ""): string {
  return !proxy || proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** Node's own error is dropped, since it would quote the password or the key. */
function orRefuse<T>(message: string, make: () => T): T {
  try {
    return make();
  } catch {
    throw invalid(message);
  }
}
