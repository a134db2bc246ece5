import assert from "node:assert/strict";
import { test } from "node:test";

import fc from "fast-check";
import { Decimal, parseJson, stringifyJson } from "surefoot";

test("only integers that a number would round become bigints", () => {
  const text =
    "[9007199254740991,9007199254740993,-18446744073709551617,0.30000000000000004,1e+21]";
  const values = [9007199254740991, 9007199254740993n, -18446744073709551617n, 0.1 + 0.2, 1e21];
  assert.deepEqual(parseJson(text), values);
  assert.equal(stringifyJson(values), text);
  assert.equal(parseJson(" 9007199254740993 "), 9007199254740993n);
});

test("digits within strings and keys stay text", () => {
  const value = { "9007199254740993": 'a \\" 9007199254740993 \\', n: 9007199254740993n };
  assert.deepEqual(parseJson(stringifyJson(value)), value);
});

test("a member called __proto__ stays a member", () => {
  const text = '{"__proto__":{"n":9007199254740993}}';
  assert.equal(Object.getPrototypeOf(parseJson(text)), Object.prototype);
  assert.equal(stringifyJson(parseJson(text)), text);
});

test("a rounded number is written back with its digits until it is changed", () => {
  const text = '{"a":0.10000000000000001,"b":1e400,"list":[1,-1e-400]}';
  const value = parseJson(text);
  assert.deepEqual([value.a, value.b, ...value.list], [0.1, Infinity, 1, -0]);
  assert.equal(stringifyJson(value), text);
  assert.equal(stringifyJson({ ...value, list: [...value.list] }), text);
  assert.equal(stringifyJson({ ...value, a: 0.2, b: 1, list: [0] }), '{"a":0.2,"b":1,"list":[0]}');
});

test("a Decimal is written as a number, and can hold nothing else", () => {
  assert.equal(stringifyJson([new Decimal("1.10")]), "[1.10]");
  assert.throws(() => new Decimal('1,"admin":true'), TypeError);
});

test("what JSON would silently change is refused, by name", () => {
  for (const amount of [NaN, Infinity, new Map([[1, 2]]), new Blob(["a"]), new Date(NaN)]) {
    assert.throws(() => stringifyJson({ amount }), /`amount` is .*JSON cannot hold/);
  }
});

test("a malformed text with a long number is still malformed", () => {
  for (const text of [
    `{9007199254740993${" ".repeat(99)}:1}`,
    "[09007199254740993]",
    '["9007199254740993',
  ]) {
    assert.throws(() => parseJson(text), SyntaxError);
  }
});

const RUNS = { seed: 1, numRuns: 2000 };

const digits = (most) =>
  fc.string({
    unit: fc.constantFrom(..."00012345678999"),
    minLength: 1,
    maxLength: most,
    size: "max",
  });
const optional = (text) => fc.oneof(fc.constant(""), text);
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const number = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  joined(
    optional(fc.constant("-")),
    digits(24).map((text) => `${BigInt(text)}`),
    optional(joined(fc.constant("."), digits(24))),
    optional(joined(fc.constantFrom("e", "E", "e+", "e-"), digits(3))),
  ),
);
const string = fc
  .array(fc.oneof(number, fc.constantFrom(...'"\\:,] é')), { maxLength: 3 })
  .map((parts) => JSON.stringify(parts.join("")));
const space = fc.constantFrom("", "", " ", "\n\t", " ".repeat(99));
const { document } = fc.letrec((tie) => {
  const member = fc.tuple(string, space, tie("document"));
  const members = fc.uniqueArray(member, { maxLength: 4, selector: ([key]) => key });
  const list = fc.array(tie("document"), { maxLength: 4 }).map((items) => `[${items}]`);
  const object = members.map(
    (all) => `{${all.map(([key, gap, value]) => `${key}${gap}:${value}`)}}`,
  );
  const value = fc.oneof({ maxDepth: 3 }, number, string, fc.constant("null"), list, object);
  return { document: joined(space, value, space) };
});

/** A number's exact value, as a count of 10^-2000. */
function exact(text) {
  const [mantissa, power = 0] = text.split(/e/i);
  const [whole, fraction = ""] = mantissa.split(".");
  return BigInt(whole + fraction) * 10n ** BigInt(2000 + +power - fraction.length);
}

/** The value of a JSON text, with its numbers exact. */
function exactly(text) {
  const quote = (token) => (token[0] === '"' ? token : `{"exactly":"${exact(token)}"}`);
  return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi, quote));
}

/** With every number as the nearest double. */
function rounded(value) {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || !value) return value;
  if (Array.isArray(value)) return value.map(rounded);
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, rounded(one)]));
}

test("any document is read as JSON.parse reads it, and written back with its exact numbers", () => {
  fc.assert(
    fc.property(document, (text) => {
      assert.deepEqual(rounded(parseJson(text)), JSON.parse(text));
      // Only an object or a list can keep a number's digits.
      assert.deepEqual(exactly(stringifyJson(parseJson(`[${text}]`))), exactly(`[${text}]`));
    }),
    RUNS,
  );
});

test("any integer that a number would round is a bigint, however it is spelt and placed", () => {
  const large = fc.bigInt(2n ** 53n, 2n ** 64n);
  const spelling = fc.constantFrom("", ".0", "e0", "00e-2");
  fc.assert(
    fc.property(large, spelling, fc.nat(40), (integer, suffix, indent) => {
      assert.equal(parseJson(`${" ".repeat(indent)}${integer}${suffix}`), integer);
    }),
    RUNS,
  );
});

test("a damaged document is refused exactly when JSON.parse refuses it", () => {
  const attempt = (parse, text) => {
    try {
      return rounded(parse(text));
    } catch (error) {
      return error.name;
    }
  };
  const insertion = fc.oneof(number, fc.constantFrom("", ...'"\\:,-.e0{}[]'));
  let refused = 0;
  fc.assert(
    fc.property(document, fc.nat(), fc.nat(30), insertion, (whole, place, length, inserted) => {
      const at = place % whole.length;
      const text = whole.slice(0, at) + inserted + whole.slice(at + length);
      const expected = attempt(JSON.parse, text);
      assert.deepEqual(attempt(parseJson, text), expected);
      if (expected === "SyntaxError") refused++;
    }),
    RUNS,
  );
  assert.ok(refused > RUNS.numRuns / 10 && refused < RUNS.numRuns);
});
