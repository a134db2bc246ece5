// Only type-checked.

import type { Client, Colour, NewThing, Shape, Thing } from "conformance";

export function size(shape: Shape): number | bigint {
  switch (shape.type) {
    case "circle":
      // @ts-expect-error A circle has no side.
      return shape.side ?? shape.radius;
    case "square":
      return shape.side;
    default:
      // @ts-expect-error The API may gain a variant, so the cases above are not all.
      return shape satisfies never;
  }
}

export const unheardOf: Colour = "ultraviolet";
/** Had the enum become `string`, an editor could offer nothing. */
export const offered: Extract<Colour, "red" | "green"> = "red";

export const cleared: NewThing = { name: "a", note: null };
// @ts-expect-error Only a nullable member may be null.
export const nameless: NewThing = { name: null };

export function count(thing: Required<Thing>): number {
  // @ts-expect-error It may be a bigint.
  return thing.count;
}

export async function calls(client: Client): Promise<Thing[]> {
  // @ts-expect-error A key belongs to one call.
  client.withOptions({ idempotencyKey: "k" });
  // @ts-expect-error A required member is missing.
  await client.things.create({});
  await client.things.replace("t1", { name: "the path gives its id" });
  return client.withOptions({ deadlineMs: 1 }).things.list({ tag: "t" }).toArray();
}
