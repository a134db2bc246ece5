// The transport for Node, over undici's dispatcher, which says when a request is first written.
// Only that proves that a request was not sent. An error's code is never taken as proof.

import { createGunzip, type Gunzip } from "node:zlib";

import type { Dispatcher } from "undici";

import { markSent, type BodyStream } from "../../generated/core.js";
import type { NetworkOptions } from "../network.js";
import { BROKEN, CERTIFICATE, NOT_SENT, SOURCE } from "../transport.js";
import type { Exchange, Transport } from "../transport.js";
import { hasTrapped } from "../trap.js";
import { enqueue, type Lease, type Route } from "./node-pool.js";
import { routeOf } from "./node-route.js";

/** How much of a reply may wait unread before the socket is paused. */
const BUFFERED = 256 << 10;

/** Among a request's lines, the ones that ask for an event stream. */
const STREAM = /^accept\n.*(event-stream|ndjson|jsonl|json-seq)/im;
/** How long a reply may lie unread before its connection stops counting. */
const UNREAD_MS = 1000;

interface Request {
  origin: string;
  path: string;
  method: string;
  headers: string[];
}

export class NodeTransport implements Transport {
  readonly mayResend = false;
  readonly #route: Route;

  constructor(network?: NetworkOptions) {
    this.#route = routeOf(network ?? {});
  }

  send(
    method: string,
    url: string,
    lines: string,
    content: Uint8Array | BodyStream | undefined,
    length: number | undefined,
    slot: number,
  ): Exchange {
    const exchange = new NodeExchange(slot);
    const headers = lines ? lines.split("\n") : [];
    // A range counts bytes on the wire, so a download that may be resumed is not compressed.
    if (!/^(accept-encoding|range)$/m.test(lines)) headers.push("accept-encoding", "gzip");
    if (length !== undefined) headers.push("content-length", String(length));
    const end = url.indexOf("/", url.indexOf("//") + 2);
    const [origin, path] = end < 0 ? [url, "/"] : [url.slice(0, end), url.slice(end)];
    exchange.start(this.#route, STREAM.test(lines), { origin, path, method, headers }, content);
    return exchange;
  }
}

class NodeExchange implements Exchange, Dispatcher.DispatchHandler {
  readonly head: Promise<number>;
  headers = "";
  fault = NOT_SENT;

  readonly #slot: number;
  #answer!: (status: number) => void;
  #refuse!: (error: Error) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #leaveQueue: (() => void) | undefined;
  #lease: Lease | undefined;
  #watchdog: NodeJS.Timeout | undefined;
  #bodyStream: BodyStream | undefined;
  #isDispatched = false;
  #isCompressed = false;
  #gunzip: Gunzip | undefined;
  #pieces: Uint8Array[] = [];
  #waiting = 0;
  /** `null` once the reply is whole. */
  #end: Error | null | undefined;
  #wake: (() => void) | undefined;

  constructor(slot: number) {
    this.#slot = slot;
    this.head = new Promise((resolve, reject) => {
      this.#answer = resolve;
      this.#refuse = reject;
    });
  }

  start(
    route: Route,
    isStream: boolean,
    request: Request,
    content: Uint8Array | BodyStream | undefined,
  ): void {
    const failed = (error: unknown) => this.onResponseError(undefined, error as Error);
    const dispatch = (lease: Lease, body: Uint8Array | AsyncIterable<Uint8Array> | undefined) => {
      if (this.#end !== undefined) return;
      this.#isDispatched = true;
      try {
        lease.dispatch({ ...request, body } as Dispatcher.DispatchOptions, this);
      } catch (error) {
        failed(error);
      }
    };
    if (content && "next" in content) this.#bodyStream = content;
    this.#leaveQueue = enqueue(route, request.origin, isStream, (lease) => {
      this.#lease = lease;
      if (!content || !("next" in content)) return dispatch(lease, content);
      // A body that cannot be read at all is found before anything is sent.
      this.#nextPiece().then((first) => dispatch(lease, this.#upload(first)), failed);
    });
  }

  async *#upload(first: Uint8Array | undefined): AsyncGenerator<Uint8Array> {
    for (let piece = first; piece; piece = await this.#nextPiece()) yield piece;
  }

  async #nextPiece(): Promise<Uint8Array | undefined> {
    // Ending quietly would make a part of the body look like the whole.
    if (!this.#bodyStream) throw new Error("the request was abandoned");
    return this.#bodyStream.next().catch((error: Error) => {
      this.fault = SOURCE;
      throw error;
    });
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // Only the core may decide to send a request again.
    if (this.#end !== undefined || this.#controller || hasTrapped()) {
      return controller.abort(this.#end ?? new Error("the connection was lost"));
    }
    this.#controller = controller;
    this.fault = BROKEN;
    markSent(this.#slot);
  }

  onResponseStart(
    _: unknown,
    status: number,
    headers: Record<string, string | string[] | undefined>,
  ): void {
    if (status < 200) return;
    this.#isCompressed = /^(x-)?gzip$/i.test(String(headers["content-encoding"]));
    let lines = "";
    for (const name in headers) {
      if (this.#isCompressed && /^content-(encoding|length)$/.test(name)) continue;
      const value = headers[name];
      lines += `${name}\n${typeof value === "string" ? value : value?.join(`\n${name}\n`)}\n`;
    }
    this.headers = lines;
    // A download that the application has put aside must not keep other calls waiting for ever.
    this.#watchdog = setTimeout(() => this.#wake ?? this.#lease?.detach(), UNREAD_MS).unref();
    this.#answer(status);
  }

  onResponseData(controller: Dispatcher.DispatchController, piece: Uint8Array): void {
    if (!this.#isCompressed) return this.#push(piece);
    this.#gunzip ??= createGunzip({ chunkSize: 64 << 10 })
      .on("data", (plain: Uint8Array) => this.#push(plain))
      .on("drain", () => controller.resume())
      .on("end", () => this.#finish(null))
      .on("error", (error) => this.#abort(error));
    if (!this.#gunzip.write(piece)) controller.pause();
  }

  onResponseEnd(): void {
    this.#release(true);
    if (this.#gunzip) this.#gunzip.end();
    else this.#finish(null);
  }

  onResponseError(_: unknown, error: Error & { code?: string }): void {
    this.#release(false);
    const isCertificate = /CERT|ISSUER|UNABLE_TO_VERIFY|INVALID_(CA|PURPOSE)/.test(`${error.code}`);
    if (this.fault === NOT_SENT && isCertificate) this.fault = CERTIFICATE;
    const doing = this.#controller ? "the connection broke" : "cannot connect";
    const why = error.message || error.code;
    this.#finish(this.fault === SOURCE ? error : new Error(`${doing}: ${why}`));
  }

  read(): Uint8Array | undefined | Promise<Uint8Array | undefined> {
    this.#watchdog?.refresh();
    const piece = this.#pieces.shift();
    if (piece) {
      this.#waiting -= piece.length;
      return piece;
    }
    if (this.#end === null) return undefined;
    if (this.#end) return Promise.reject(this.#end);
    return new Promise<void>((resolve) => {
      this.#wake = () => {
        this.#wake = undefined;
        resolve();
      };
      // Not at once, since the core is in the middle of this call.
      queueMicrotask(() => (this.#gunzip ?? this.#controller)?.resume());
    }).then(() => this.read());
  }

  close(): void {
    this.#leaveQueue?.();
    // A request that is still connecting keeps its lease, or open sockets could pass the bound.
    if (!this.#isDispatched) this.#release(true);
    if (this.#end === undefined) this.#abort(new Error("the request was abandoned"));
    this.#pieces = [];
    this.#bodyStream?.free();
    this.#bodyStream = undefined;
  }

  #release(isReusable: boolean): void {
    const lease = this.#lease;
    this.#lease = undefined;
    clearTimeout(this.#watchdog);
    this.#watchdog = undefined;
    // Not at once, since undici is still in the middle of this request.
    queueMicrotask(() => lease?.release(isReusable));
  }

  #push(piece: Uint8Array): void {
    this.#pieces.push(piece);
    this.#waiting += piece.length;
    if (this.#waiting > BUFFERED) (this.#gunzip ?? this.#controller)?.pause();
    this.#wake?.();
  }

  #abort(error: Error): void {
    this.#finish(error);
    this.#controller?.abort(error);
  }

  #finish(end: Error | null): void {
    if (this.#end !== undefined) return;
    this.#end = end;
    if (end) {
      this.#refuse(end);
      this.#gunzip?.destroy();
    }
    this.#wake?.();
  }
}
