// The options that choose and set up a transport.

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface NetworkOptions {
  /** The default is 5 s. */
  connectTimeoutMs?: number;
  /**
   * For all hosts together; further requests wait their turn. By default the clients of a process
   * share one bound: two fifths of its free file descriptors, and at most 8,192.
   */
  maxConnections?: number;
  /** The unused connections that are kept for later calls. The default is 64. */
  maxIdleConnections?: number;
  /** How long one is kept, unless the server names a shorter time. The default is 50 s. */
  idleConnectionTimeoutMs?: number;
  /** A URL, or `false` for none. The default comes from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
  proxy?: string | false;
  /** Further certificate authorities to trust, as PEM. */
  rootCertificates?: string[];
  /** PEM, with the private key. */
  clientCertificate?: string;
}
