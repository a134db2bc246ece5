import type * as core from "../generated/core.js";
import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import { resumed, type Client } from "./client.js";
import { CancelledError, InvalidInputError, SurefootError, invalid, text } from "./errors.js";
import { messageOf } from "./host.js";
import { readRecord } from "./records.js";
import { ResponseHead, decodePart, guarded, using, type RawResponse } from "./response.js";
import { Sequence } from "./sequence.js";
import { located } from "./stack.js";
import { CallContext, listen, reportRejection, splitHooks } from "./state.js";
import { isTrap, stopped } from "./trap.js";

export interface OperationStatus<
  Resource = unknown,
  State = unknown,
  Progress = unknown,
  Result = unknown,
> {
  /** As the server gave it. */
  resource: Resource;
  state?: State;
  settled: boolean;
  succeeded?: boolean;
  /** Whether starting it again may succeed. */
  retryable: boolean;
  progress?: Progress;
  result?: Result;
  error?: unknown;
}

export interface WatchOptions {
  /** When it passes, the operation goes on, and the last status is not `settled`. */
  timeoutMs?: number | undefined;
  /** Stops the waiting, and not the operation. */
  signal?: AbortSignal | undefined;
  pollIntervalMs?: number | undefined;
  /** With `false`, it polls even if the API has a stream. */
  streaming?: boolean | undefined;
}

/** What {@link OperationHandle.export} gave, an operation's id, or the reply of a resumed write. */
export type OperationSource = string | { id: string; params?: object } | RawResponse;

/** However a wait ends, the write that started the operation was applied. */
const STARTED = { outcome: "applied", outcomeReason: "the operation was started" } as const;

function stoppedWaiting(why: string): CancelledError {
  const message = `${why}; the operation goes on`;
  return new CancelledError({ kind: "cancelled", stop: "cancelled", message, ...STARTED });
}

/** A long-running operation that has been started. */
export class OperationHandle<
  Resource = unknown,
  State = unknown,
  Progress = unknown,
  Result = unknown,
> {
  readonly id: string | undefined;
  /** The reply that made this handle. */
  readonly response: ResponseHead;
  readonly #handle: core.Operation;
  readonly #context: CallContext;

  /** @internal */
  constructor(handle: core.Operation, context: CallContext) {
    context.end();
    this.#handle = handle;
    this.#context = context;
    this.id = guarded(() => handle.id());
    this.response = this.#take(
      () => handle.status(),
      (item) => using(item.reply(), (reply) => new ResponseHead(reply)),
    );
  }

  /** The last known status. */
  get status(): OperationStatus<Resource, State, Progress, Result> {
    return this.#take(() => this.#handle.status(), this.#read);
  }

  /** Text to store, from which the operation can be followed later. */
  export(): string {
    return this.#handle.export();
  }

  async poll(): Promise<OperationStatus<Resource, State, Progress, Result>> {
    return using(await located(this.#handle.update(false)), this.#read);
  }

  /** Asks the server to stop the operation. */
  async cancel(): Promise<OperationStatus<Resource, State, Progress, Result>> {
    return using(await located(this.#handle.update(true)), this.#read);
  }

  /** The current status and then each change, until it settles or the timeout passes. */
  async *watch(
    options: WatchOptions = {},
  ): AsyncGenerator<OperationStatus<Resource, State, Progress, Result>, void, undefined> {
    const sequence = this.#open(options);
    const { signals } = sequence.context.hooks;
    const stop = listen(signals, () => sequence.close());
    try {
      yield* Sequence.read(
        () => sequence,
        (item) => [this.#read(item)],
      );
    } finally {
      stop();
    }
    if (signals.some((one) => one.aborted) && !this.status.settled) {
      throw sequence.context.annotate(stoppedWaiting("cancelled while waiting"));
    }
  }

  /** Waits until it settles. If it does so without success, this throws `OperationFailedError`. */
  async wait(
    options: WatchOptions & {
      onProgress?: (status: OperationStatus<Resource, State, Progress, Result>) => void;
    } = {},
  ): Promise<OperationStatus<Resource, State, Progress, Result>> {
    for await (const status of this.watch(options)) {
      try {
        reportRejection(options.onProgress?.(status));
      } catch (cause) {
        throw Object.assign(stoppedWaiting("`onProgress` failed"), { cause });
      }
    }
    return this.#take(() => this.#handle.result(), this.#read);
  }

  #open(options: WatchOptions): Sequence {
    try {
      const { timeoutMs, pollIntervalMs, streaming = true, signal } = options;
      const [{ signals }] = splitHooks({ signal }, this.#context.hooks);
      const watch = this.#handle.watch(timeoutMs, pollIntervalMs, streaming);
      return new Sequence(
        watch,
        new CallContext(this.#context.state, { signals }, this.#context.operation),
      );
    } catch (error) {
      if (isTrap(error)) throw stopped();
      const message = `the operation goes on, but cannot be followed: ${messageOf(error)}`;
      throw new InvalidInputError({ kind: "invalid_input", message, ...STARTED });
    }
  }

  #take<T>(item: () => core.Item, read: (item: core.Item) => T): T {
    return using(guarded(item), read);
  }

  readonly #read = (item: core.Item): OperationStatus<Resource, State, Progress, Result> => {
    const text = item.text();
    const resource = text ? decodePart(text, this.#context.schema("item"), item) : undefined;
    const status = readRecord<typeof this.status>(item.info(), this.#context.schema("status"));
    return { ...status, resource: resource as Resource };
  };
}

/** Starts a long-running operation. For generated code. */
export async function startOperation<Resource, State, Progress, Result>(
  client: Client,
  descriptor: string,
  args: Arguments,
): Promise<OperationHandle<Resource, State, Progress, Result>> {
  const starting = begin(client, descriptor, args, (call) => call.start(), "operations");
  return new OperationHandle(...(await starting));
}

/** Follows an operation that was started earlier. For generated code. */
export async function attachOperation<Resource, State, Progress, Result>(
  client: Client,
  descriptor: string,
  source: OperationSource,
  given: (Arguments["options"] & Pick<Arguments, "params">) | undefined,
  constants?: object,
): Promise<OperationHandle<Resource, State, Progress, Result>> {
  try {
    const isObject = typeof source === "object" && source !== null;
    const reply = isObject ? resumed.get(source) : undefined;
    if (!reply && source instanceof ResponseHead) throw invalid("that reply is not from `resume`");
    const byId = isObject && "id" in source ? source : undefined;
    const saved = reply ? "" : text(byId ? byId.id : source, "an operation's id or export");
    const attach = (call: core.Call) =>
      reply ? call.attachReply(reply) : call.attach(saved, !!byId);
    const { params, ...options } = given ?? {};
    const args = { params: { ...constants, ...byId?.params, ...params }, options };
    return new OperationHandle(...(await begin(client, descriptor, args, attach, "operations")));
  } catch (error) {
    // A failed attach does not show that the operation was never started.
    if (error instanceof SurefootError && error.outcome === "not_applied") {
      Object.assign(error, {
        outcome: "unknown",
        outcomeReason: "the operation was not looked up",
      });
    }
    throw error;
  }
}
