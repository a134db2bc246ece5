import type * as core from "../generated/core.js";
import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import type { Client } from "./client.js";
import { readRecord } from "./records.js";
import type { ResponseHead } from "./response.js";
import { BadRecord, Sequence, throwing } from "./sequence.js";

export interface StreamEvent<T> {
  /** `message`, unless the server names it. */
  name: string;
  id?: string;
  data: T;
}

/**
 * The data of each event. Leaving the loop closes the connection. An event that cannot be decoded
 * is a `DecodeError`, after which the stream stays open: read on, or close it.
 */
export interface EventStream<T> extends AsyncIterable<T> {
  readonly response: ResponseHead;
  /** Text to store. As the option `cursor`, it continues after the last event that was read. */
  readonly cursor: string;
  /** The events with their names and ids. */
  events(): AsyncGenerator<StreamEvent<T>, void, undefined>;
  close(): void;
}

/** Resolves when the headers have arrived. It can also be iterated as it is, until any error. */
export type Streaming<T> = Promise<EventStream<T>> & AsyncIterable<T>;

/** A file as it arrives. Read it once, in any one way. */
export interface Download extends AsyncIterable<Uint8Array<ArrayBuffer>> {
  readonly response: ResponseHead;
  /** The whole file, up to `maxReplyBytes`. */
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  /** The same, as text in its declared charset. */
  text(): Promise<string>;
  /** The whole file, of any size. */
  blob(): Promise<Blob>;
  stream(): ReadableStream<Uint8Array<ArrayBuffer>>;
  close(): void;
}

/** For generated code. */
export function stream<T>(
  client: Client,
  descriptor: string,
  args: Arguments,
  reading: "json" | "text" = "json",
): Streaming<T> {
  const opening = begin(client, descriptor, args, (call) => call.stream(), "streams").then(
    ([handle, context]): EventStream<T> => {
      const sequence = new Sequence(handle, context, true);
      const data = (item: core.Item) =>
        reading === "text" ? [item.text()] : sequence.decode(item, "event");
      const events = (item: core.Item) =>
        data(item).map((data) =>
          data instanceof BadRecord ? data : { ...readRecord<object>(item.info()), data },
        );
      return {
        response: sequence.head(),
        get cursor() {
          return sequence.cursor()!;
        },
        [Symbol.asyncIterator]: () => throwing(Sequence.read(() => sequence, data)),
        events: () => throwing(Sequence.read(() => sequence, events)),
        close: () => sequence.close(),
      };
    },
  );
  return Object.assign(opening, {
    async *[Symbol.asyncIterator]() {
      const events = await opening;
      try {
        yield* events;
      } finally {
        events.close();
      }
    },
  });
}

/** For generated code. */
export async function download(
  client: Client,
  descriptor: string,
  args: Arguments,
): Promise<Download> {
  const opening = begin(client, descriptor, args, (call) => call.download(), "downloads");
  const sequence = new Sequence(...(await opening));
  const response = sequence.head();
  const pieces = () =>
    Sequence.read(
      () => sequence,
      (item) => [item.bytes()],
    );
  let closed = false;
  /** Fails if the file was cut short by `close`. */
  const requireWhole = () => {
    if (closed) throw sequence.misuse("the download has been closed");
  };
  return {
    response,
    [Symbol.asyncIterator]: pieces,
    bytes: () => sequence.whole((handle) => handle.bytes()),
    text: () => sequence.whole((handle) => handle.text()),
    async blob() {
      const parts: Blob[] = [];
      for await (const piece of pieces()) parts.push(new Blob([piece]));
      requireWhole();
      return new Blob(parts, { type: response.headers.get("content-type") ?? "" });
    },
    stream() {
      const iterator = pieces();
      let cancelled = false;
      return new ReadableStream({
        async pull(controller) {
          const { done, value } = await iterator.next();
          if (cancelled) return;
          if (!done) return controller.enqueue(value);
          requireWhole();
          controller.close();
        },
        cancel() {
          cancelled = true;
          sequence.close();
        },
      });
    },
    close() {
      closed = true;
      sequence.close();
    },
  };
}
