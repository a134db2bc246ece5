// What stands behind a client, out of its users' sight.

import * as core from "../generated/core.js";
import { SurefootError, invalid } from "./errors.js";
import type { Progress } from "./meta.js";
import type { Attributes, Options, Span, Tracer } from "./options.js";
import { readRecord } from "./records.js";
import { hasTrapped, isTrap, stopped } from "./trap.js";

/** The options that are objects, and so stay on this side. */
export interface Hooks {
  signals: AbortSignal[];
  onProgress?: Options["onProgress"];
  tracer?: Options["tracer"];
}

export class State {
  readonly handle: core.Client;
  readonly hooks: Hooks;
  /** What the core holds only {@link weakly}. A client and its copies share the list. */
  readonly kept: unknown[];
  /** The names of the members that hold decimal numbers. */
  readonly decimals: ReadonlySet<string> | undefined;

  constructor(handle: core.Client, hooks: Hooks, from: Pick<State, "kept" | "decimals">) {
    this.handle = handle;
    this.hooks = hooks;
    this.kept = from.kept;
    this.decimals = from.decimals;
  }
}

export const states = new WeakMap<object, State>();

/**
 * The collector cannot see into WebAssembly. If the core held a callback that refers to its own
 * client, neither would ever be freed; so the client holds it, and the core holds this.
 */
export function weakly<A extends unknown[], R>(callback: (...args: A) => R): (...args: A) => R {
  const reference = new WeakRef(callback);
  return (...args) => reference.deref()?.(...args) as R;
}

/** Parts `options` into the hooks, with those inherited, and what the core reads. */
export function split<T extends Options>(options: T, inherited: Hooks): [Hooks, object] {
  const { signal, onProgress = inherited.onProgress, tracer = inherited.tracer, ...rest } = options;
  if (signal && typeof signal.addEventListener !== "function") {
    throw invalid("`signal` must be an AbortSignal, such as `controller.signal`");
  }
  const signals = signal ? [...inherited.signals, signal] : inherited.signals;
  return [{ signals, onProgress, tracer }, rest];
}

/** Calls `abort` when any signal is, or has been. Returns the function that stops listening. */
export function listen(signals: AbortSignal[], abort: () => void): () => void {
  if (signals.some((signal) => signal.aborted)) abort();
  for (const signal of signals) signal.addEventListener("abort", abort);
  return () => signals.forEach((signal) => signal.removeEventListener("abort", abort));
}

/** Ties a call to its hooks, and keeps its client alive, until it has ended. */
export class Link {
  readonly state: State;
  readonly hooks: Hooks;
  #cancel: core.Cancel | undefined;
  #stop: (() => void) | undefined;

  constructor(state: State, hooks: Hooks) {
    this.state = state;
    this.hooks = hooks;
  }

  /** Most calls have none. */
  extras(): core.Extras | undefined {
    const { signals, onProgress, tracer } = this.hooks;
    if (!signals.length && !onProgress && !tracer) return undefined;
    const cancel = (this.#cancel = new core.Cancel());
    this.#stop = listen(signals, canceller(cancel));
    return new core.Extras(cancel, onProgress && reporter(onProgress), tracer && spans(tracer));
  }

  /** Gives a cancelled call's error the signal's reason, and a trap an outcome. */
  explain(error: unknown): unknown {
    if (isTrap(error)) return error instanceof SurefootError ? error : stopped();
    const aborted = this.hooks.signals.find((signal) => signal.aborted);
    if (aborted && error instanceof Error) error.cause ??= aborted.reason;
    return error;
  }

  end(): void {
    this.#stop?.();
    if (!hasTrapped()) this.#cancel?.free();
    this.#stop = this.#cancel = undefined;
  }
}

function canceller(cancel: core.Cancel): () => void {
  return () => cancel.cancel();
}

function reporter(onProgress: (progress: Progress) => void) {
  return (record: string) => reportRejection(onProgress(readRecord(record)));
}

/** A listener may be `async`, and a rejection that nobody handles would end a Node process. */
export function reportRejection(result: unknown): void {
  if (result instanceof Promise) result.catch(console.error);
}

function spans(tracer: Tracer) {
  const read = (pairs: string): Attributes =>
    Object.fromEntries(JSON.parse(pairs) as [string, string | number][]);
  return (name: string, attributes: string) => {
    const span: Span = tracer(name, read(attributes));
    return (what: "traceParent" | "traceState" | "ended" | "failed", pairs: string) =>
      what === "ended" || what === "failed"
        ? reportRejection(span.end(read(pairs), what === "failed"))
        : span[what];
  };
}
