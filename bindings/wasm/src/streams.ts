import type * as core from "../generated/core.js";
import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import type { Client } from "./client.js";
import { readRecord } from "./records.js";
import { decodeItem, type ResponseHead } from "./response.js";
import { Sequence } from "./sequence.js";

export interface StreamEvent<T> {
  /** `message`, unless the server names it. */
  name: string;
  id?: string;
  data: T;
}

/** The data of each event. Leaving the loop closes the connection. */
export interface EventStream<T> extends AsyncIterable<T> {
  readonly response: ResponseHead;
  /** Text to store. As the option `cursor`, it continues after the last event that was read. */
  readonly cursor: string;
  /** The events with their names and ids. */
  events(): AsyncGenerator<StreamEvent<T>, void, undefined>;
  close(): void;
}

/** Resolves when the headers have arrived. It can also be iterated as it is. */
export type Streaming<T> = Promise<EventStream<T>> & AsyncIterable<T>;

/** A file as it arrives. Read it once, in any one way. */
export interface Download extends AsyncIterable<Uint8Array<ArrayBuffer>> {
  readonly response: ResponseHead;
  /** The whole file, up to `maxReplyBytes`. */
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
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
  const opening = begin(client, descriptor, args, (call) => call.stream()).then(
    ([handle, context]): EventStream<T> => {
      const sequence = new Sequence(handle, context, true);
      const data = (item: core.Item) =>
        (reading === "text" ? item.text() : decodeItem(item, context.schema("item"))) as T;
      return {
        response: sequence.head(),
        get cursor() {
          return sequence.cursor()!;
        },
        [Symbol.asyncIterator]: () => sequence.read(data),
        events: () =>
          sequence.read((item) => ({
            ...readRecord<StreamEvent<T>>(item.info()),
            data: data(item),
          })),
        close: () => sequence.close(),
      };
    },
  );
  return Object.assign(opening, {
    async *[Symbol.asyncIterator]() {
      yield* await opening;
    },
  });
}

/** For generated code. */
export async function download(
  client: Client,
  descriptor: string,
  args: Arguments,
): Promise<Download> {
  const sequence = new Sequence(...(await begin(client, descriptor, args, (c) => c.download())));
  const response = sequence.head();
  const pieces = () => sequence.read((item) => item.bytes());
  let closed = false;
  /** A part of the file must not pass for the whole. */
  const requireWhole = () => {
    if (closed) throw sequence.misuse("the download has been closed");
  };
  return {
    response,
    [Symbol.asyncIterator]: pieces,
    bytes: () => sequence.bytes(),
    text: async () => new TextDecoder().decode(await sequence.bytes()),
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
