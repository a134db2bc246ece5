// JSON in which no number is silently rounded.

/** An integer. One beyond ±(2^53 − 1) is a `bigint`, and any other a `number`. */
export type Int64 = number | bigint;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** A decimal number with more digits than a `number` is sure to keep. */
export class Decimal {
  readonly text: string;

  constructor(text: string) {
    if (numberAt(text, 0) !== text) throw new TypeError("a Decimal is written as a JSON number");
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

function numberAt(text: string, at: number): string | undefined {
  NUMBER.lastIndex = at;
  return NUMBER.exec(text)?.[0];
}

let secret: string | undefined;

/** Stands before a number while it passes through `JSON` as a string. No text can foresee it. */
function mark(): string {
  return (secret ??= `#${crypto.getRandomValues(new Uint32Array(4)).join("")}#`);
}

/**
 * Like `JSON.parse`, but a large integer becomes a `bigint`. Within the members named in
 * `decimals`, a long number becomes a {@link Decimal}.
 */
export function parseJson(text: string, decimals?: ReadonlySet<string>): unknown {
  if (!hasLongNumber(text, !!decimals)) return JSON.parse(text);

  let marked = "";
  let copied = 0;
  const token = /["\d-]/g;
  for (let found; (found = token.exec(text));) {
    const at = found.index;
    if (found[0] === '"') {
      token.lastIndex = endOfString(text, at);
      continue;
    }
    const number = numberAt(text, at) ?? "-";
    token.lastIndex = at + number.length;
    if (number.length < 16 || (!decimals && !isLargeInteger(number))) continue;
    // As a string, it would pass for a key.
    if (/^\s*:/.test(text.slice(token.lastIndex, token.lastIndex + 80))) continue;
    marked += `${text.slice(copied, at)}"${mark()}${number}"`;
    copied = token.lastIndex;
  }
  if (!marked) return JSON.parse(text);
  return restore(JSON.parse(marked + text.slice(copied)), decimals);
}

/** Whether there are 16 digits in a row. Any such run covers one of every 16th character. */
function hasLongNumber(text: string, withPoints: boolean): boolean {
  const isDigit = (at: number) => {
    const code = text.charCodeAt(at);
    return (code >= 0x30 && code <= 0x39) || (withPoints && code === 0x2e);
  };
  for (let at = 15; at < text.length; at += 16) {
    if (!isDigit(at)) continue;
    let start = at;
    while (start > 0 && isDigit(start - 1)) start--;
    while (at < text.length && at - start < 16 && isDigit(at)) at++;
    if (at - start >= 16) return true;
  }
  return false;
}

function endOfString(text: string, start: number): number {
  for (let at = start; (at = text.indexOf('"', at + 1)) > 0;) {
    let before = at - 1;
    while (text[before] === "\\") before--;
    if ((at - before) % 2) return at + 1;
  }
  return text.length;
}

function isLargeInteger(number: string): boolean {
  return !/[.eE]/.test(number) && !Number.isSafeInteger(Number(number));
}

/** Turns the marked strings into numbers. It does not recurse, since the server picks the depth. */
function restore(parsed: unknown, decimals?: ReadonlySet<string>): unknown {
  const root = { parsed };
  const stack: [members: Record<string, unknown>, inDecimal: boolean][] = [[root, false]];
  for (let top; (top = stack.pop());) {
    const [members, inDecimal] = top;
    for (const key of Object.keys(members)) {
      const value = members[key];
      const exact = inDecimal || (members !== root && !!decimals?.has(key));
      if (typeof value === "object" && value) {
        stack.push([value as Record<string, unknown>, exact]);
      } else if (typeof value === "string" && value.startsWith(mark())) {
        members[key] = numberOf(value.slice(mark().length), exact);
      }
    }
  }
  return root.parsed;
}

function numberOf(text: string, exact: boolean): number | bigint | Decimal {
  if (isLargeInteger(text)) return BigInt(text);
  return exact && String(Number(text)) !== text ? new Decimal(text) : Number(text);
}

/**
 * Like `JSON.stringify`, but a `bigint` or a {@link Decimal} is written as a number, and what would
 * be written as something else (`NaN`, a `Map`, a `Blob`) is a `TypeError`.
 */
export function stringifyJson(value: unknown): string {
  let marked = false;
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, plain: unknown) {
    if (typeof plain === "number" && !Number.isFinite(plain)) refuse(key, String(plain));
    // By now `toJSON` may have changed it.
    const given = this[key];
    if (typeof given === "bigint" || given instanceof Decimal) {
      marked = true;
      return mark() + given.toString();
    }
    if (plain === null && given instanceof Date) refuse(key, "an invalid Date");
    const kind = opaqueKind(ArrayBuffer.isView(given) ? given : plain);
    if (kind) refuse(key, `a ${kind}`);
    return plain;
  });
  return marked ? text.replace(new RegExp(`"${mark()}([^"]+)"`, "g"), "$1") : text;
}

/** @internal The class of an object whose content is not in its members, such as `Headers`. */
export function opaqueKind(value: unknown): string | undefined {
  if (typeof value !== "object" || !value || !(Symbol.toStringTag in value)) return undefined;
  const kind = String(value[Symbol.toStringTag]);
  const isSequence = Symbol.iterator in value || Symbol.asyncIterator in value;
  return isSequence || /Map|Set|Blob|File|Array|View|Stream|Promise/.test(kind) ? kind : undefined;
}

function refuse(key: string, what: string): never {
  throw new TypeError(`${key ? `\`${key}\`` : "the value"} is ${what}, which JSON cannot hold`);
}
