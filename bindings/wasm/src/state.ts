// The private state of a client, and of each of its calls.

import * as core from "../generated/core.js";
import type { Api } from "./api.js";
import { SurefootError, bodySchemas, invalid } from "./errors.js";
import type { Progress } from "./meta.js";
import type { Attributes, Options, Span, Tracer } from "./options.js";
import { readRecord } from "./records.js";
import type { Schema } from "./schema.js";
import { locate } from "./stack.js";
import { hasTrapped, isTrap, stopped } from "./trap.js";

/** The options that JSON cannot carry to the core. */
export interface Hooks {
  signals: AbortSignal[];
  onProgress?: Options["onProgress"];
  tracer?: Options["tracer"];
}

export class ClientState {
  readonly handle: core.Client;
  readonly hooks: Hooks;
  /** Keeps alive the callbacks that the core holds weakly. A client and its copies share the list. */
  readonly kept: unknown[];
  readonly api: Api;

  constructor(handle: core.Client, hooks: Hooks, from: Pick<ClientState, "kept" | "api">) {
    this.handle = handle;
    this.hooks = hooks;
    this.kept = from.kept;
    this.api = from.api;
  }
}

export const states = new WeakMap<object, ClientState>();

/** Separates the hooks, added to those inherited, from the options that the core reads. */
export function splitHooks<T extends Options>(options: T, inherited: Hooks): [Hooks, object] {
  const { signal, onProgress = inherited.onProgress, tracer = inherited.tracer, ...rest } = options;
  if (signal && typeof signal.addEventListener !== "function") {
    throw invalid("`signal` must be an AbortSignal, such as `controller.signal`");
  }
  const signals = signal ? [...inherited.signals, signal] : inherited.signals;
  return [{ signals, onProgress, tracer }, rest];
}

/** Calls `abort` once any signal is aborted, even now. Returns the function that stops listening. */
export function listen(signals: AbortSignal[], abort: () => void): () => void {
  if (signals.some((signal) => signal.aborted)) abort();
  for (const signal of signals) signal.addEventListener("abort", abort);
  return () => signals.forEach((signal) => signal.removeEventListener("abort", abort));
}

/** A call's hooks and schemas. It also keeps the client alive while the call runs. */
export class CallContext {
  readonly state: ClientState;
  readonly hooks: Hooks;
  readonly operation: string;
  #cancel: core.Cancel | undefined;
  #stop: (() => void) | undefined;

  constructor(state: ClientState, hooks: Hooks, operation: string) {
    this.state = state;
    this.hooks = hooks;
    this.operation = operation;
  }

  /** The schema of the first of these parts that the table has for the operation. */
  schema(...parts: string[]): Schema | undefined {
    return schemaOf(this.state.api, this.operation, parts);
  }

  replySchema(status: number): Schema | undefined {
    return schemaOf(this.state.api, this.operation, ["reply"], status);
  }

  /** The hooks as the core takes them. Most calls have none. */
  coreHooks(): core.Hooks | undefined {
    const { signals, onProgress, tracer } = this.hooks;
    if (!signals.length && !onProgress && !tracer) return undefined;
    const cancel = (this.#cancel = new core.Cancel());
    this.resume();
    return new core.Hooks(cancel, onProgress && reporter(onProgress), tracer && spans(tracer));
  }

  /** Completes an error: a trap's outcome, the schema of its body, its stack and its cause. */
  annotate(error: unknown): unknown {
    if (isTrap(error)) return locate(error instanceof SurefootError ? error : stopped());
    if (error instanceof SurefootError && error.status) {
      const status = String(error.status);
      bodySchemas.set(error, this.schema(status, `${status[0]}XX`, "default"));
    }
    const aborted = this.hooks.signals.find((signal) => signal.aborted);
    if (aborted && error instanceof Error) error.cause ??= aborted.reason;
    return locate(error);
  }

  /** Stops listening to the signals, which may outlive a call that is never read again. */
  pause(): void {
    this.#stop?.();
    this.#stop = undefined;
  }

  resume(): void {
    if (this.#cancel) this.#stop ??= listen(this.hooks.signals, canceller(this.#cancel));
  }

  end(): void {
    this.pause();
    if (!hasTrapped()) this.#cancel?.free();
    this.#cancel = undefined;
  }
}

export function schemaOf(
  api: Api,
  operation: string,
  parts: string[],
  status?: number,
): Schema | undefined {
  const { shapes: table = api.numbers, convert } = api;
  const shapes = table?.operations[operation];
  if (!shapes) return undefined;
  const root = parts.map((part) => shapes[part]).find((shape) => shape !== undefined);
  return { types: table.types, root, status, convert };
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
