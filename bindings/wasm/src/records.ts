// The core's records are in snake case with nulls; the package's are in camel case without.

import { decodeJson } from "./json.js";
import type { Schema } from "./schema.js";

type Members = Record<string, unknown>;

export function readRecord<T>(json: string, schema?: Schema): T {
  return camel(decodeJson(json, schema)) as T;
}

/** The members whose content is the server's, and stays as it came. */
const FROM_SERVER = ["params", "progress", "result", "error"];

function camel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(camel);
  // The core's own numbers are that large only when they have saturated.
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || !value) return value;
  const record: Members = {};
  for (const [key, member] of Object.entries(value)) {
    if (member === null) continue;
    const name = key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    record[name] = FROM_SERVER.includes(key) ? member : camel(member);
  }
  return record;
}

/** A key that the core does not know is passed on, for it to refuse. */
export function snake(options: object): Members {
  const record: Members = {};
  for (const [key, value] of Object.entries(options) as [string, unknown][]) {
    if (value === undefined) continue;
    const nests = (key === "retry" || key === "budget") && typeof value === "object" && value;
    const name = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    record[name] = nests ? snake(value) : value === Infinity ? Number.MAX_VALUE : value;
  }
  return record;
}

/** From lines: each name, and then its value. */
export function headerPairs(lines: string): [string, string][] {
  const pairs: [string, string][] = [];
  const parts = lines.split("\n");
  for (let at = 1; at < parts.length; at += 2) pairs.push([parts[at - 1]!, parts[at]!]);
  return pairs;
}
