// Where a reply's schema has `number` or `format: decimal`, which is all that JavaScript needs to
// know of it at run time. The generator writes the table in emit/typescript/numbers.rs.

/** `"number"`, `"decimal"`, a name in the table, or a container. Absent if it holds neither. */
export type Shape = string | Container | Union | null | undefined;

interface Container {
  fields?: Record<string, Shape>;
  /** A list's items, or the members that are not among `fields`. */
  others?: Shape;
}

interface Union {
  discriminator?: string;
  variants: Variant[];
}

interface Variant {
  shape?: Shape;
  kind: "boolean" | "integer" | "number" | "string" | "array" | "object";
  statuses?: number[];
  tags?: unknown[];
  values?: unknown[];
  required?: string[];
  constants?: Record<string, unknown>;
  declares?: string[];
}

export interface NumberTable {
  types: Record<string, Shape>;
  /** By operation, and then by part: `reply`, `item`, `status`, or an error's status. */
  operations: Record<string, Record<string, Shape>>;
}

/** The shape of one JSON text. */
export interface Schema {
  types: Record<string, Shape>;
  root: Shape;
  /** The status of the reply, if the text is its whole body. */
  status?: number | undefined;
}

/** Follows names and unions to the shape that `value` has. */
export function resolveShape(
  schema: Schema | undefined,
  shape: Shape,
  value: number | object,
  status: number | undefined,
): Shape {
  if (typeof shape === "string") shape = schema?.types[shape] ?? shape;
  if (typeof shape !== "object" || !shape || !("variants" in shape)) return shape;
  return resolveShape(schema, chooseVariant(shape, value, status)?.shape, value, undefined);
}

export function memberShape(shape: Shape, key: string): Shape {
  const { fields = {}, others } = (shape ?? {}) as Container;
  return Object.hasOwn(fields, key) ? fields[key] : others;
}

/** The rules of docs/decoding.md, short of trying to decode each variant. */
function chooseVariant(union: Union, value: number | object, status: number | undefined) {
  let candidates = union.variants.filter(({ statuses }) => statuses?.includes(status!));
  if (candidates.length === 1) return candidates[0];
  if (!candidates.length) candidates = union.variants;

  const members = value as Record<string, unknown>;
  const has = (name: string) => Object.hasOwn(members, name);
  if (union.discriminator !== undefined && has(union.discriminator)) {
    const tagged = candidates.filter(({ tags }) => tags?.includes(members[union.discriminator!]));
    if (tagged.length === 1) return tagged[0];
    candidates = tagged.length ? tagged : candidates.filter(({ tags }) => !tags);
  }

  const kind = Array.isArray(value) ? "array" : typeof value;
  const fits = ({ values, required = [], constants = {}, ...variant }: Variant) =>
    (variant.kind === kind || (variant.kind === "integer" && Number.isInteger(value))) &&
    (!values || values.includes(value)) &&
    required.every(has) &&
    Object.entries(constants).every(([name, fixed]) => !has(name) || members[name] === fixed);
  const declared = ({ declares = [] }: Variant) => declares.filter(has).length;
  return candidates.filter(fits).sort((a, b) => declared(b) - declared(a))[0];
}
