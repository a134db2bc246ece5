import part from "embedded-mock";

import * as core from "../generated/core.js";
import { json } from "./bodies.js";
import { bytesOf } from "./embedded.js";
import { mocks, start } from "./engine.js";
import { text } from "./errors.js";
import { addPart, hasPart } from "./parts.js";

/**
 * What becomes of one request. A `lost` one arrives and gets no answer, so a write's outcome is
 * unknown; a `refused` one is never sent.
 */
export type MockReply =
  | { status?: number; json?: unknown; body?: string; headers?: Record<string, string> }
  | { fault: "lost" | "refused" };

export interface MockRequest {
  method: string;
  path: string;
  /** Without its `?`, and still encoded. */
  query: string;
  /** By names in lower case. */
  headers: Record<string, string>;
  body: string;
}

/** Stands in for the network, as the option `mock`. Keys, retries and errors are the real ones. */
export class Mock {
  readonly #handle: core.Mock;

  constructor() {
    start();
    if (!hasPart("mock")) addPart("mock", new WebAssembly.Module(bytesOf(part)));
    mocks.set(this, (this.#handle = new core.Mock()));
  }

  /** Answers with each reply in turn, and then repeats the last. `{id}` is any segment. */
  on(method: string, path: string, ...replies: MockReply[]): this {
    const script = json(replies.map(scripted), "the mock's replies");
    this.#handle.on(text(method, "the method"), text(path, "the path"), script);
    return this;
  }

  /** Every attempt so far, retries included. */
  get requests(): MockRequest[] {
    return JSON.parse(this.#handle.requests()) as MockRequest[];
  }
}

function scripted(reply: MockReply): object {
  if (!("json" in reply)) return reply;
  const { json: value, ...rest } = reply;
  const headers = new Headers(reply.headers);
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return { ...rest, headers: Object.fromEntries(headers), body: json(value, "the mock's reply") };
}
