// Turns the network settings into undici's dispatchers.

import { X509Certificate } from "node:crypto";
import { createSecureContext, rootCertificates } from "node:tls";

import { Agent, EnvHttpProxyAgent, ProxyAgent, type Dispatcher } from "undici";

import { invalid } from "../errors.js";
import type { NetworkOptions } from "../options.js";

const LOOPBACK = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:|$)/;
const PROXY_URL = "must be a URL like http://user:password@host:3128";

export type Route = (origin: string) => Dispatcher;

export function routeOf(network: NetworkOptions): Route {
  const { connectTimeoutMs = 5000, proxy, rootCertificates: roots, ...others } = network;
  const { clientCertificate: own, ...unknown } = others;
  const [stray] = Object.keys(unknown);
  if (stray) throw invalid(`\`network\` has no setting \`${stray}\``);
  const tls = {
    timeout: connectTimeoutMs,
    ...(roots && { ca: [...rootCertificates, ...roots] }),
    ...(own && { cert: own, key: own }),
  };
  orRefuse("`rootCertificates` must be a list of PEM texts", () =>
    roots?.map((pem) => new X509Certificate(pem)),
  );
  orRefuse(
    "`clientCertificate` must be PEM, with its unencrypted key",
    () => own && createSecureContext({ cert: own, key: own }),
  );

  // The core keeps the time.
  const options = { connect: tls, headersTimeout: 0, bodyTimeout: 0 };
  const proxied = { ...options, requestTls: tls, proxyTls: { timeout: connectTimeoutMs } };
  if (proxy) {
    const agent = orRefuse(
      `the proxy ${PROXY_URL}`,
      () => new ProxyAgent({ ...proxied, uri: withScheme(proxy) }),
    );
    return () => agent;
  }
  const direct = new Agent(options);
  const httpProxy = withScheme(process.env.http_proxy || process.env.HTTP_PROXY);
  const httpsProxy = withScheme(process.env.https_proxy || process.env.HTTPS_PROXY);
  if (proxy === false || !(httpProxy || httpsProxy)) return () => direct;

  let byEnvironment: Dispatcher | undefined;
  return (origin) => {
    if (LOOPBACK.test(origin)) return direct;
    return (byEnvironment ??= orRefuse(
      `each of HTTPS_PROXY and HTTP_PROXY ${PROXY_URL}`,
      () => new EnvHttpProxyAgent({ ...proxied, httpProxy, httpsProxy }),
    ));
  };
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
