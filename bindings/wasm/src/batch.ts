import type * as core from "../generated/core.js";
import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import type { SurefootError } from "./errors.js";
import { Intent } from "./intent.js";
import { decodeJson } from "./json.js";
import { RawResponse, using } from "./response.js";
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
  const [results, context] = await begin(client, descriptor, args, (call) => call.batch());
  context.end();
  return batchOf(results, context);
}

/** @internal */
export function batchOf<T>(handle: core.Batch, context: CallContext): BatchResults<T> {
  return using(handle, (results) => {
    const items: BatchItem<T>[] = [];
    for (let key; (key = results.key(items.length)) !== undefined;) {
      const [result, replayed] = [results.result(items.length), results.replayed(items.length)];
      items.push(
        typeof result === "string"
          ? { ok: true, key, replayed, value: decodeJson(result, context.schema("item")) as T }
          : { ok: false, key, error: context.annotate(result) as SurefootError },
      );
    }
    const intent = results.intent();
    const response = using(
      results.reply(),
      (reply) => new RawResponse(reply, context.schema("reply"), false),
    );
    return { items, intent: intent && new Intent(intent), response };
  });
}
