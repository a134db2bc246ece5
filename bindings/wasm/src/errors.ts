// How a call fails. Every error says what went wrong and whether the write happened.

import { InvalidInputError } from "./error-classes.js";

export * from "./error-base.js";
export * from "./error-classes.js";
export type { ErrorKind, StopReason } from "./error-kinds.js";

/** @internal For a failure in which no write is at stake. */
export const NO_WRITE = { outcome: "not_applied", outcomeReason: "never sent" } as const;

/** @internal Within a call, only its message is used, and the core says what the outcome is. */
export function invalid(message: string): InvalidInputError {
  return new InvalidInputError({ kind: "invalid_input", message, ...NO_WRITE });
}

/** @internal Checks an argument, since the module would misread one that is not a string. */
export function text(value: unknown, what: string): string {
  if (typeof value !== "string") throw invalid(`${what} must be a string`);
  return value;
}
