// How a call fails. Every error says what went wrong and whether the write happened.

import type * as core from "../generated/core.js";
import { Intent } from "./intent.js";
import { parseJson } from "./json.js";
import type { Region } from "./meta.js";
import { headerPairs, readRecord } from "./records.js";

/** What went wrong last. */
export type ErrorKind =
  | "invalid_input"
  | "connection"
  | "certificate"
  | "timeout"
  | "cancelled"
  | "credentials"
  | "journal"
  | "discovery"
  | "bad_request"
  | "unauthenticated"
  | "permission_denied"
  | "not_found"
  | "conflict"
  | "rate_limited"
  | "overloaded"
  | "server"
  | "redirect"
  | "in_progress"
  | "key_reused"
  | "replay_expired"
  | "period_changed"
  | "state_token_rejected"
  | "resynchronise"
  | "region_changed"
  | "region_unavailable"
  | "foreign_region"
  | "resend_refused"
  | "too_large"
  | "decode"
  | "protocol"
  | "operation_failed"
  | "internal"
  | (string & {});

/** Whether the write happened. */
export type Outcome = "not_applied" | "applied" | "unknown";

/** Why no further attempt was made. */
export type StopReason =
  | "not_retryable"
  | "unprotected"
  | "not_replayable"
  | "attempts_exhausted"
  | "budget_exhausted"
  | "deadline"
  | "cancelled"
  | "retention_expired"
  | "context_changed"
  | "locked"
  | (string & {});

/** For an unknown outcome that the handler for its kind may catch too, that kind's class. */
const kindClasses = new WeakMap<object, typeof SurefootError>();

/** The base of every error. */
export class SurefootError extends Error {
  override name = "SurefootError";
  declare readonly kind: ErrorKind;
  declare readonly outcome: Outcome;
  /** Why the outcome is what it is, such as "never sent". It is for people, and may change. */
  declare readonly outcomeReason: string;
  /** Empty when the failure is not of a call. */
  declare readonly operation: string;
  declare readonly attempts: number;
  declare readonly stop: StopReason;
  declare readonly idempotencyKey?: string;
  declare readonly status?: number;
  /** The server's stable error code. */
  declare readonly code?: string;
  declare readonly fault?: "client" | "server" | "upstream";
  declare readonly requestId?: string;
  /** The wait that the server asked for. */
  declare readonly retryAfterMs?: number;
  /** Where `failover` could go, when a region is at fault. */
  declare readonly alternates: Region[];
  /** The release from which to resynchronise a change feed. */
  declare readonly release?: string;

  // These may repeat what was sent, so they are kept out of sight of loggers.
  readonly #params: unknown;
  readonly #body: string | undefined;
  readonly #headers: string;

  constructor(facts: ErrorFacts, headers = "") {
    const { message, params, body, kind, ...shown } = facts;
    super(message);
    const usual = { outcome: "unknown", operation: "", attempts: 0, stop: "not_retryable" };
    Object.assign(this, { kind, ...usual, alternates: [], ...shown });
    this.#params = params;
    this.#body = body;
    this.#headers = headers;
  }

  /** A class has one parent, and an unknown outcome may have to pass for its kind's class too. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    const extendsThis = (one: unknown) => Function.prototype[Symbol.hasInstance].call(this, one);
    const Kind = kindClasses.get(value as object);
    return extendsThis(value) || Kind === this || extendsThis(Kind?.prototype);
  }

  /** The server's structured details. */
  get params(): unknown {
    return this.#params;
  }

  /** The reply's body, if there was a reply. */
  get body(): string | undefined {
    return this.#body;
  }

  get headers(): Headers {
    return new Headers(headerPairs(this.#headers));
  }

  /** The reply's body as JSON, or `undefined` if it is not. */
  json<T = unknown>(): T | undefined {
    try {
      return parseJson(this.#body ?? "") as T;
    } catch {
      return undefined;
    }
  }
}

export type ErrorFacts = Pick<SurefootError, "kind" | "message" | "outcome" | "outcomeReason"> &
  Partial<Omit<SurefootError, keyof Error | "headers" | "json">>;

/**
 * The server may have done the write. Do not make the call again: hand `intent` to `resume`.
 *
 * It is also an instance of its kind's class in two cases, in which that handler cannot repeat the
 * write: the call had your own key and wrote nothing itself; or a 404, 409, 410 or 412 is in doubt
 * only because a browser may have sent the request twice.
 */
export class UnknownOutcomeError extends SurefootError {
  override name = "UnknownOutcomeError";
  declare readonly outcome: "unknown";
  /** It can be missing when `kind` is `internal`, an `attach` failed, or `resume` was given none. */
  declare readonly intent: Intent;
}

/** An argument or a setting was refused, and nothing was sent. */
export class InvalidInputError extends SurefootError {
  override name = "InvalidInputError";
}

/** No connection could be made, or it broke. */
export class ConnectionError extends SurefootError {
  override name = "ConnectionError";
}

export class TimeoutError extends SurefootError {
  override name = "TimeoutError";
}

/** A signal was aborted. `cause` is its reason. */
export class CancelledError extends SurefootError {
  override name = "CancelledError";
}

/** A reply is unusable. A write was still applied. */
export class DecodeError extends SurefootError {
  override name = "DecodeError";
}

/** A long-running operation settled without success. */
export class OperationFailedError extends SurefootError {
  override name = "OperationFailedError";
}

/** The region has changed, keeps failing, or is not that of a handle. */
export class RegionError extends SurefootError {
  override name = "RegionError";
}

/** The caller's allowance is spent. */
export class RateLimitError extends SurefootError {
  override name = "RateLimitError";
}

/** The server refused the request. */
export class StatusError extends SurefootError {
  override name = "StatusError";
  declare readonly status: number;
}

export class AuthenticationError extends StatusError {
  override name = "AuthenticationError";
}

export class PermissionDeniedError extends StatusError {
  override name = "PermissionDeniedError";
}

export class NotFoundError extends StatusError {
  override name = "NotFoundError";
}

export class ConflictError extends StatusError {
  override name = "ConflictError";
}

export class ServerError extends StatusError {
  override name = "ServerError";
}

const BY_KIND: Partial<Record<ErrorKind, typeof SurefootError>> = {
  invalid_input: InvalidInputError,
  connection: ConnectionError,
  certificate: ConnectionError,
  timeout: TimeoutError,
  cancelled: CancelledError,
  decode: DecodeError,
  operation_failed: OperationFailedError,
  region_changed: RegionError,
  region_unavailable: RegionError,
  foreign_region: RegionError,
  rate_limited: RateLimitError,
  unauthenticated: AuthenticationError,
  permission_denied: PermissionDeniedError,
  not_found: NotFoundError,
  conflict: ConflictError,
  overloaded: ServerError,
  server: ServerError,
};

/** @internal */
export function errorFrom(record: string, headers: string, intent?: core.Intent): SurefootError {
  const { catchableByKind, ...facts } = readFacts(record);
  const Kind = BY_KIND[facts.kind] ?? ((facts.status ?? 0) >= 400 ? StatusError : SurefootError);
  if (facts.outcome !== "unknown") return new Kind(facts, headers);
  const error = new UnknownOutcomeError(facts, headers);
  if (catchableByKind) kindClasses.set(error, Kind);
  return Object.assign(error, intent && { intent: new Intent(intent) });
}

function readFacts(record: string): ErrorFacts & { catchableByKind: boolean } {
  try {
    return readRecord(record);
  } catch {
    // An engine may refuse a huge integer in `params`, which must not cost the caller the outcome.
    return readRecord(JSON.stringify({ ...(JSON.parse(record) as object), params: null }));
  }
}

/** @internal For a failure in which no write is at stake. */
export const NO_WRITE = { outcome: "not_applied", outcomeReason: "never sent" } as const;

/** @internal Within a call, only its message is used, and the core says what the outcome is. */
export function invalid(message: string): InvalidInputError {
  return new InvalidInputError({ kind: "invalid_input", message, ...NO_WRITE });
}

/** @internal The module would misread anything else. */
export function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw invalid(`${what} must be a string`);
  return value;
}
