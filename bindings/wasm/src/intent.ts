// A write as it was first sent, and the error that hands one over.

import * as core from "../generated/core.js";
import { start } from "./engine.js";
import { SurefootError, invalid, text } from "./errors.js";
import type { RetryClass } from "./meta.js";
import { readRecord } from "./records.js";

const handles = new WeakMap<Intent, core.Intent>();

/** A write, with its key and bytes. Only {@link Intent.export} shows its URL and body. */
export class Intent {
  declare readonly id: string;
  declare readonly operation: string;
  declare readonly method: string;
  declare readonly key?: string;
  declare readonly retryClass: RetryClass;
  declare readonly tenant?: string;
  declare readonly region?: string;
  /** From the Unix epoch. */
  declare readonly firstSentMs: number;
  /** Its URL and body were not kept, so only calling again with its key resolves it. */
  declare readonly redacted: boolean;

  /** @internal */
  constructor(handle: core.Intent) {
    handles.set(this, handle);
    Object.assign(this, readRecord(handle.summary()));
  }

  /** Reads what `export` wrote, in this or any other language. */
  static import(exported: string): Intent {
    start();
    return new Intent(new core.Intent(text(exported, "an exported intent")));
  }

  /** Text to store. It holds the request's URL and body, but no credential. */
  export(): string {
    return handleOf(this).export();
  }
}

/** @internal */
export function handleOf(intent: Intent): core.Intent {
  const handle = handles.get(intent);
  if (!handle) throw invalid("that is not an Intent; `Intent.import` reads an exported one");
  return handle;
}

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
