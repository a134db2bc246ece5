// The `decode` command: what the typed fields of a sample hold.

import * as sdk from "conformance";

export async function decode(client: sdk.Client, operation: string) {
  const method = operation.replace("samples.", "") as "get";
  const result = await client.samples[method]();
  const values = method === "get" ? valuesOf(result) : {};
  return { written: sdk.stringifyJson(result ?? null), variants: {}, values };
}

/** Dates and bytes are strings in TypeScript, and are left to the application. */
function valuesOf({ count, small, price, ratio, quote, shelf }: sdk.Sample) {
  const double = (value: unknown) => (Number.isFinite(value) ? value : undefined);
  const integer = (value: unknown) =>
    typeof value === "bigint" || Number.isInteger(value) ? String(value) : undefined;
  const counts = Object.entries(shelf ?? {}).map(([name, extra]) => [
    name,
    typeof extra === "object" ? extra.count : undefined,
  ]);
  return {
    count: integer(count),
    small: integer(small),
    price: price?.toString(),
    ratio: double(ratio),
    quote: double(quote?.price),
    shelf: shelf && Object.fromEntries(counts),
  };
}
