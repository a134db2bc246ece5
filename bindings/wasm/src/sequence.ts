// The one handle for everything that arrives in parts.

import type * as core from "../generated/core.js";
import { InvalidInputError, invalid, type ErrorFacts, type SurefootError } from "./errors.js";
import { ResponseHead, guarded, using } from "./response.js";
import type { CallContext } from "./state.js";
import { hasTrapped } from "./trap.js";

/** Reads nothing ahead, and is freed as soon as it is closed. */
export class Sequence {
  readonly context: CallContext;
  #handle: core.Sequence | undefined;
  #cursor: string | undefined;
  #started = false;
  #known: Pick<ErrorFacts, "outcome" | "outcomeReason" | "operation"> | undefined;
  readonly #keepsCursor: boolean;

  /** With `keepsCursor`, the cursor can still be read once it is closed. */
  constructor(handle: core.Sequence, context: CallContext, keepsCursor = false) {
    this.#keepsCursor = keepsCursor;
    this.#handle = handle;
    this.context = context;
  }

  head(): ResponseHead {
    const read = (reply: core.Reply) => {
      // Only the reply can say what became of the call, and it is freed with the handle.
      const { outcome, outcomeReason, operation } = reply.undecodable("") as SurefootError;
      this.#known = { outcome, outcomeReason, operation };
      return new ResponseHead(reply);
    };
    return guarded(() => using(this.#handle!.reply()!, read));
  }

  /** A mistake in reading a reply changes nothing for the call that got it. */
  misuse(message: string): InvalidInputError {
    if (!this.#known) return invalid(message);
    return new InvalidInputError({ kind: "invalid_input", message, ...this.#known });
  }

  cursor(): string | undefined {
    return this.#handle ? this.#handle.cursor() : this.#cursor;
  }

  /** Closes it when the loop ends, however it does. */
  async *read<T>(convert: (item: core.Item) => T): AsyncGenerator<T, void, undefined> {
    this.#claim();
    try {
      for (let item; (item = await this.#handle?.next());) yield using(item, convert);
    } catch (error) {
      throw this.context.annotate(error);
    } finally {
      this.close();
    }
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    this.#claim();
    try {
      if (!this.#handle) throw this.misuse("the download has been closed");
      return await this.#handle.bytes();
    } catch (error) {
      throw this.context.annotate(error);
    } finally {
      this.close();
    }
  }

  close(): void {
    this.context.end();
    // The handle is kept, so that reading on is an error and not a quiet end.
    if (hasTrapped()) return;
    if (this.#keepsCursor) this.#cursor = this.cursor();
    this.#handle?.close();
    this.#handle?.free();
    this.#handle = undefined;
  }

  /** A second reading would look like an empty reply. */
  #claim(): void {
    if (this.#started) throw this.misuse("a stream or a download can be read only once");
    this.#started = true;
  }
}
