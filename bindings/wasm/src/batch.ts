import type * as core from "../generated/core.js";
import { begin, type Arguments } from "./call.js";
import type { Client } from "./client.js";
import type { SurefootError } from "./errors.js";
import { Intent } from "./intent.js";
import { parseJson } from "./json.js";
import { RawResponse, using } from "./response.js";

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
  client: Client,
  descriptor: string,
  args: Arguments,
): Promise<BatchResults<T>> {
  const [results, link] = await begin(client, descriptor, args, (call) => call.batch());
  link.end();
  return batchOf(results, link.state.decimals);
}

/** @internal */
export function batchOf<T>(handle: core.Batch, decimals?: ReadonlySet<string>): BatchResults<T> {
  return using(handle, (results) => {
    const items: BatchItem<T>[] = [];
    for (let key; (key = results.key(items.length)) !== undefined;) {
      const [result, replayed] = [results.result(items.length), results.replayed(items.length)];
      items.push(
        typeof result === "string"
          ? { ok: true, key, replayed, value: parseJson(result, decimals) as T }
          : { ok: false, key, error: result as SurefootError },
      );
    }
    const intent = results.intent();
    const response = using(results.reply(), (reply) => new RawResponse(reply, decimals, false));
    return { items, intent: intent && new Intent(intent), response };
  });
}
