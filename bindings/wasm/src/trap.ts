// After a trap, as when memory runs out, the module cannot go on. No call is left hanging, and
// each still says whether it may have written.

import * as core from "../generated/core.js";
import { SurefootError } from "./errors.js";
import { Intent, UnknownOutcomeError } from "./intent.js";

const unfinished = new Set<Deferred>();
let trap: { cause: unknown } | undefined;

/** The promise of one of the module's tasks. */
export class Deferred {
  readonly promise: Promise<unknown>;
  readonly #task: number;
  #resolve!: (value: unknown) => void;
  #reject!: (reason: unknown) => void;

  constructor(task: number) {
    this.#task = task;
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    if (trap) this.#reject(stopped());
    else unfinished.add(this);
  }

  finish(succeeded: boolean, value: unknown): void {
    unfinished.delete(this);
    (succeeded ? this.#resolve : this.#reject)(value);
  }

  abandon(): void {
    let intent;
    try {
      const handle = core.intentOfTask(this.#task);
      intent = handle && new Intent(handle);
    } catch {
      // There may be no memory left even for that.
    }
    this.finish(false, stopped(intent));
  }
}

export function hasTrapped(): boolean {
  return trap !== undefined;
}

/** Calls the module from the event loop, where nobody could catch a trap. */
export function unlessTrapped(work: () => void): void {
  try {
    if (!trap) work();
  } catch (error) {
    abandon(error);
  }
}

function abandon(cause: unknown): void {
  trap ??= { cause };
  for (const deferred of unfinished) deferred.abandon();
}

/** Whether a trap caused this error. If the error is the trap itself, running calls are failed. */
export function isTrap(error: unknown): boolean {
  if (error instanceof WebAssembly.RuntimeError) abandon(error);
  // A module that has stopped may throw anything.
  return hasTrapped() && (!(error instanceof SurefootError) || error.kind === "internal");
}

const STOPPED = {
  kind: "internal",
  message: "the runtime has stopped; restart the process or reload the page",
};

/** Only the core can prove a write's outcome, and it can no longer be asked. */
export function stopped(intent?: Intent): UnknownOutcomeError {
  const error = new UnknownOutcomeError({
    ...STOPPED,
    message: `${STOPPED.message}. The write may have been applied.`,
    outcome: "unknown",
    outcomeReason: "the runtime stopped",
  });
  const write = intent && { intent, operation: intent.operation, idempotencyKey: intent.key };
  return Object.assign(error, trap, write);
}

export function stoppedRead(): SurefootError {
  const facts = { outcome: "not_applied", outcomeReason: "not a write" } as const;
  return Object.assign(new SurefootError({ ...STOPPED, ...facts }), trap);
}
