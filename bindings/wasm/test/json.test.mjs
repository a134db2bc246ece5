import assert from "node:assert/strict";
import { test } from "node:test";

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

test("a decimal member keeps its digits, and other numbers stay numbers", () => {
  const text = '{"rates":[0.12345678901234567890123,1.5],"weight":0.10000000000000001}';
  const value = parseJson(text, new Set(["rates"]));
  assert.deepEqual(value, { rates: [new Decimal("0.12345678901234567890123"), 1.5], weight: 0.1 });
  assert.equal(stringifyJson(value.rates), "[0.12345678901234567890123,1.5]");
  assert.throws(() => new Decimal('1,"admin":true'), TypeError);
});

test("what JSON would silently change is refused, by name", () => {
  for (const amount of [NaN, Infinity, new Map([[1, 2]]), new Blob(["a"]), new Date(NaN)]) {
    assert.throws(() => stringifyJson({ amount }), /`amount` is .*JSON cannot hold/);
  }
});

test("a malformed text with a long number is still malformed", () => {
  for (const text of ["{9007199254740993:1}", "[09007199254740993]", '["9007199254740993']) {
    assert.throws(() => parseJson(text), SyntaxError);
  }
});

test("a large integer is exact wherever it stands in the text", () => {
  for (let before = 0; before < 40; before++) {
    for (const lead of ["", "123456789012345,", "1,"]) {
      const text = `[${lead}${" ".repeat(before)}9007199254740993]`;
      assert.equal(parseJson(text).at(-1), 9007199254740993n, text);
    }
    assert.equal(parseJson(`${" ".repeat(before)}9007199254740993`), 9007199254740993n);
  }
});
