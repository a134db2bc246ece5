// What the WebAssembly module imports; see rust/host.rs. Nothing here may throw into it.

import * as core from "../generated/core.js";
import { errorFrom } from "./errors.js";
import { platform } from "./platform.js";
import { failing, readerOf, type Reader } from "./reader.js";
import { Deferred, abandon, hasTrapped } from "./trap.js";

function run(): void {
  try {
    if (!hasTrapped()) core.run();
  } catch (error) {
    abandon(error);
  }
}

function settle(waiter: number, value?: unknown, failure?: string): void {
  try {
    if (!hasTrapped()) core.settle(waiter, value, failure);
  } catch (error) {
    abandon(error);
  }
}

export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? error.message || error.name : error);
  } catch {
    return "something was thrown that cannot be shown as text";
  }
}

export function schedule(): void {
  void Promise.resolve().then(run);
}

export function watch(value: unknown, waiter: number): boolean {
  if (!(value instanceof Promise)) return false;
  value.then(
    (result) => settle(waiter, result),
    (error) => settle(waiter, undefined, messageOf(error)),
  );
  return true;
}

export function startTimer(millis: number, waiter: number): unknown {
  return setTimeout(() => settle(waiter), millis);
}

export function stopTimer(timer: ReturnType<typeof setTimeout>): void {
  clearTimeout(timer);
}

export function now(): number {
  return performance.now();
}

export function wall(): number {
  return Date.now();
}

export function openFile(path: string): Reader {
  const files = platform.files;
  return files ? readerOf(() => files.read(path)) : failing("only Node reads files by path");
}

export function defer(task: number): Deferred {
  return new Deferred(task);
}

export function makeError(record: string, headers: string, intent?: core.Intent): Error {
  return errorFrom(record, headers, intent);
}

export function same<T>(value: T): T {
  return value;
}

/** The argument is a view of the module's memory, good only until this returns. */
export function copy(bytes: Uint8Array): Uint8Array {
  return bytes.slice();
}

const decoder = new TextDecoder();

export function decode(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** A fault in the application's listener is reported, and does not disturb the call. */
export function invoke(
  callback: ((first: string, second: string) => unknown) | undefined,
  first: string,
  second: string,
): unknown {
  try {
    return callback?.(first, second);
  } catch (error) {
    console.error(error);
    return undefined;
  }
}
