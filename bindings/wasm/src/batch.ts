import type * as core from "../generated/core.js";
import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import type { SurefootError } from "./errors.js";
import { Intent } from "./intent.js";
import { RawResponse, decodePart, using } from "./response.js";
import type { CallContext } from "./state.js";

export type BatchItem<T> =
  | { ok: true; key: string; replayed: boolean; value: T }
  | { ok: false; key: string; error: SurefootError };

export interface BatchResults<T> {
  /** In the order of the request. Each has its own outcome. */
  items: BatchItem<T>[];
  /** The items whose outcome is still unknown, for `resumeBatch`. */
  intent: Intent | undefined;
  response: RawResponse;
}

/** Sends a batch. For generated code. */
export async function batch<T>(
  client: object,
  descriptor: string,
  args: Arguments,
): Promise<BatchResults<T>> {
  const [results, context] = await begin(
    client,
    descriptor,
    args,
    (call) => call.batch(),
    "batches",
  );
  context.end();
  return batchOf(results, context);
}

/** @internal */
export function batchOf<T>(handle: core.Batch, context: CallContext): BatchResults<T> {
  return using(handle, (results) => {
    const items: BatchItem<T>[] = [];
    for (let key; (key = results.key(items.length)) !== undefined;) {
      const [result, replayed] = [results.result(items.length), results.replayed(items.length)];
      try {
        if (typeof result !== "string") throw result;
        const value = decodePart(result, context.schema("item"), results) as T;
        items.push({ ok: true, key, replayed, value });
      } catch (error) {
        items.push({ ok: false, key, error: context.annotate(error) as SurefootError });
      }
    }
    const intent = results.intent();
    const response = RawResponse.lazy(results, context);
    return { items, intent: intent && new Intent(intent), response };
  });
}
