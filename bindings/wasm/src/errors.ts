// How a call fails. Every error says what went wrong and whether the write happened.

import type * as core from "../generated/core.js";
import { UnknownOutcomeError, kindClasses } from "./error-base.js";
import type { ErrorFacts, SurefootError } from "./error-base.js";
import * as classes from "./error-classes.js";
import { CLASS_NAMES } from "./error-kinds.js";
import { Intent } from "./intent.js";
import { readRecord } from "./records.js";

export * from "./error-base.js";
export * from "./error-classes.js";
export type { ErrorKind, StopReason } from "./error-kinds.js";

/** @internal */
export function errorFrom(record: string, headers: string, intent?: core.Intent): SurefootError {
  const { catchableByKind, ...facts } = readFacts(record);
  const Kind = classes[CLASS_NAMES[facts.kind as keyof typeof CLASS_NAMES]];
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
export function invalid(message: string): classes.InvalidInputError {
  return new classes.InvalidInputError({ kind: "invalid_input", message, ...NO_WRITE });
}

/** @internal The module would misread anything else. */
export function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw invalid(`${what} must be a string`);
  return value;
}
