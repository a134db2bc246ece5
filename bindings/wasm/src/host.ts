// What the WebAssembly module imports; see rust/host.rs. Nothing here may throw into it.

import type { Reader } from "./reader.js";

/** The imports that call the module in turn. They are handed in, so that imports go one way. */
export interface Callbacks {
  run(): void;
  settle(waiter: number, value?: unknown, failure?: string): void;
  defer(task: number): object;
  admits(task: number): boolean;
  makeError(record: string, headers: string, intent: unknown): Error;
  openFile(path: string): Reader;
  loadPart(name: string): Promise<void> | undefined;
}

let run: Callbacks["run"], settle: Callbacks["settle"];
export let defer: Callbacks["defer"];
export let admits: Callbacks["admits"];
export let makeError: Callbacks["makeError"];
export let openFile: Callbacks["openFile"];
export let loadPart: Callbacks["loadPart"];

export function setCallbacks(callbacks: Callbacks): void {
  ({ run, settle, defer, admits, makeError, openFile, loadPart } = callbacks);
}

/** Whether it is of a built-in class, even one of another realm. */
export function hasTag(value: unknown, tag: string): boolean {
  return Object.prototype.toString.call(value) === `[object ${tag}]`;
}

export function messageOf(error: unknown): string {
  try {
    const isError = error instanceof Error || hasTag(error, "Error");
    return String(isError ? (error as Error).message || (error as Error).name : error);
  } catch {
    return "something was thrown that cannot be shown as text";
  }
}

export function schedule(): void {
  void Promise.resolve().then(run);
}

export function watch(value: unknown, waiter: number): boolean {
  // Not `instanceof`: under Jest, Node's own promises are of another realm.
  if (typeof (value as Promise<unknown> | undefined)?.then !== "function") return false;
  (value as Promise<unknown>).then(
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

/** Rust declares it with several types, to have wasm-bindgen convert a value. */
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

/**
 * The garbage collector cannot see into WebAssembly. If the core held a callback that refers to its
 * own client, neither would ever be freed. So the client holds the callback, and the core this.
 */
export function weakly<A extends unknown[], R>(callback: (...args: A) => R): (...args: A) => R {
  // Cloudflare Workers have none before the compatibility date 2025-05-05.
  if (typeof WeakRef === "undefined") return callback;
  const reference = new WeakRef(callback);
  return (...args) => reference.deref()?.(...args) as R;
}
