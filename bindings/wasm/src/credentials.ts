// Who is calling. The core fetches, shares, renews and proves tokens.

import * as core from "../generated/core.js";
import { json } from "./bodies.js";
import { start } from "./engine.js";
import { invalid, text } from "./errors.js";
import { weakly } from "./host.js";
import { snake } from "./records.js";

/** Clients that are given the same one share its tokens. */
export class Credential {
  readonly #handle: core.Credential;
  // eslint-disable-next-line no-unused-private-class-members -- It keeps weakly held callbacks alive.
  readonly #kept: unknown[];

  private constructor(handle: core.Credential, ...kept: unknown[]) {
    this.#handle = handle;
    this.#kept = kept;
  }

  /** @internal */
  static handleOf(credential: Credential): core.Credential {
    return credential.#handle;
  }

  /** @internal */
  static from(given: Credential | string): Credential {
    return given instanceof Credential ? given : Credential.token(given);
  }

  /** A bearer token or an API key. */
  static token(token: string): Credential {
    start();
    return new Credential(core.Credential.token(text(token, "a token")));
  }

  static basic(user: string, password: string): Credential {
    start();
    return new Credential(
      core.Credential.basic(text(user, "a user"), text(password, "a password")),
    );
  }

  /**
   * Tokens from a function. It is called when there is none, shortly before one expires, and once
   * after a 401. Concurrent calls share one call to it.
   */
  static callback(supply: TokenCallback, options: { dpop?: DpopKey } = {}): Credential {
    start();
    const ask = async (why: string) => {
      const given = await supply({ rejected: why === "rejected" });
      const issued = typeof given === "string" ? { token: given } : given;
      const discovery = issued?.discovery === undefined ? "" : JSON.stringify(issued.discovery);
      return [text(issued?.token, "the callback's token"), `${issued.expiresInMs}`, discovery];
    };
    return new Credential(core.Credential.callback(weakly(ask), DpopKey.share(options.dpop)), ask);
  }

  /** The OAuth client-credentials grant. A secret does not belong in a web page. */
  static clientCredentials(
    options: OAuthOptions & { clientId: string; clientSecret: string },
  ): Credential {
    return Credential.#oauth(options);
  }

  /** Token exchange (RFC 8693), to act for the `subject`. */
  static tokenExchange(options: ExchangeOptions): Credential {
    if (options.subject === undefined) throw invalid("token exchange needs a `subject`");
    return Credential.#oauth(options);
  }

  static #oauth({ subject, actor, dpop, ...rest }: Partial<ExchangeOptions>): Credential {
    start();
    const settings = json(snake(rest), "the OAuth settings");
    const parties = [subject, actor].map((one) => (one === undefined ? one : Credential.from(one)));
    const [first, second] = parties.map((party) => party && party.#handle.share());
    const handle = core.Credential.oauth(settings, first, second, DpopKey.share(dpop));
    return new Credential(handle, parties);
  }
}

/** `rejected`: the server refused the last token, so a copy from a cache will not do. */
export type TokenCallback = (ask: {
  rejected: boolean;
}) => string | IssuedToken | Promise<string | IssuedToken>;

export interface IssuedToken {
  token: string;
  /** Without it, the token is kept until a JWT's `exp`, or until the server refuses it. */
  expiresInMs?: number | undefined;
  /** What came with the token, for an API that names the region there. */
  discovery?: unknown;
}

export interface OAuthOptions {
  clientId?: string;
  clientSecret?: string;
  /** The default is the document's. */
  tokenUrl?: string | undefined;
  scope?: string | undefined;
  audience?: string | undefined;
  resource?: string | undefined;
  /** Further fields of the token request. */
  parameters?: Record<string, string> | undefined;
  secretInBody?: boolean | undefined;
  /** Binds the tokens to this key. */
  dpop?: DpopKey | undefined;
}

export interface ExchangeOptions extends OAuthOptions {
  subject: Credential | string;
  actor?: Credential | string | undefined;
}

type Key = Parameters<typeof crypto.subtle.sign>[1];

/** A P-256 key for proof of possession (RFC 9449), which WebCrypto holds. */
export class DpopKey {
  /** Store it in IndexedDB to use it after a reload. Its private half still cannot be read. */
  readonly keyPair: { publicKey: Key; privateKey: Key };
  readonly #handle: core.Dpop;

  constructor(keyPair: { publicKey: Key; privateKey: Key }) {
    start();
    this.keyPair = keyPair;
    this.#handle = new core.Dpop(signer(keyPair.publicKey, keyPair.privateKey));
  }

  /** A new key that no script can extract. */
  static async generate(): Promise<DpopKey> {
    const curve = { name: "ECDSA", namedCurve: "P-256" };
    return new DpopKey(await crypto.subtle.generateKey(curve, false, ["sign", "verify"]));
  }

  /** @internal */
  static share(key: DpopKey | undefined): core.Dpop | undefined {
    if (key === undefined || key instanceof DpopKey) return key && key.#handle.share();
    throw invalid("`dpop` must be a DpopKey, as from `await DpopKey.generate()`");
  }

  /** The RFC 7638 thumbprint, which a bound token carries as `cnf.jkt`. */
  thumbprint(): Promise<string> {
    return this.#handle.thumbprint();
  }
}

function signer(publicKey: Key, privateKey: Key) {
  const algorithm = { name: "ECDSA", hash: "SHA-256" };
  return {
    publicKey: async () => new Uint8Array(await crypto.subtle.exportKey("raw", publicKey)),
    sign: async (message: Uint8Array<ArrayBuffer>) =>
      new Uint8Array(await crypto.subtle.sign(algorithm, privateKey, message)),
  };
}
