// The facts that the runtime reports. Times are in milliseconds.

import type { ErrorKind } from "./error-kinds.js";

/** What a reply says beside its body. A malformed header reads as absent. */
export interface Meta {
  status: number;
  attempts: number;
  idempotencyKey?: string;
  /** The server marked this as its stored reply to an earlier attempt. */
  replayed: boolean;
  requestId?: string;
  /** Give it to another client, to read what this call wrote. */
  stateToken?: string;
  region?: string;
  rateLimits: RateLimit[];
  serverTiming: { name: string; durationMs?: number; description?: string }[];
  /** The units of work that the server measured. */
  cost?: number;
  deprecation?: Deprecation;
  clientSupport?: ClientSupport;
  traceParent?: string;
}

export interface RateLimit {
  name?: string;
  limit?: number;
  remaining?: number;
  resetMs?: number;
  windowMs?: number;
  unit?: string;
  cost?: number;
}

/** Its times count from the Unix epoch. */
export interface Deprecation {
  sinceMs?: number;
  sunsetMs?: number;
  link?: string;
}

export interface ClientSupport {
  status: "supported" | "deprecated" | "unsupported" | (string & {});
  current?: string;
  upgradeRequired: boolean;
}

export type RetryClass = "safe" | "keyed" | "unprotected";

export interface Region {
  region: string;
  endpoint: string;
}

/** How far a transfer has come. A retry starts again from zero. */
export interface Progress {
  direction: "upload" | "download";
  bytes: number;
  total?: number;
}

/** What a client tells its application as it works. No event holds a URL, a body or a credential. */
export type ClientEvent =
  | { type: "attempt"; operation: string; attempt: number; key?: string }
  | {
      type: "attempt_ended";
      operation: string;
      attempt: number;
      status?: number;
      error?: ErrorKind;
      requestId?: string;
      elapsedMs: number;
    }
  | {
      type: "retry";
      operation: string;
      attempt: number;
      reason: ErrorKind;
      status?: number;
      waitMs: number;
      /** The retries left in the budget, before this one. */
      budget: number;
    }
  | { type: "budget_exhausted"; operation: string }
  | { type: "paced"; operation: string; waitMs: number }
  | { type: "outcome_unknown"; operation: string; intentId: string; key?: string }
  | { type: "intent_evicted"; operation: string; intentId: string; key?: string }
  | { type: "journal_failed"; operation: string; intentId: string; message: string }
  | { type: "misfit"; operation: string; path: string; message: string }
  | { type: "renewal_failed"; message: string }
  | { type: "region_changed"; from?: string; to?: string }
  | { type: "region_unavailable"; region?: string; alternates: Region[] }
  | { type: "failover"; from?: string; to?: string }
  | { type: "deprecation"; operation: string; notice?: Deprecation }
  | { type: "client_unsupported"; support: ClientSupport };
