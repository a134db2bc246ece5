// Bytes in pieces, as the core reads them.

type Piece = Uint8Array | undefined;

export interface Reader {
  /** `undefined` is the end. */
  read(): Piece | Promise<Piece>;
  close(): void;
}

export type Pieces = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export function ignore(): void {}

/** Opens nothing until the first piece is asked for. */
export function readerOf(open: () => Pieces): Reader {
  let next: (() => Promise<{ done?: boolean; value?: unknown }>) | undefined;
  let stop: (() => unknown) | undefined;
  return {
    async read() {
      if (!next) {
        const pieces = open();
        if ("getReader" in pieces) {
          const reader = pieces.getReader();
          [next, stop] = [() => reader.read(), () => reader.cancel()];
        } else {
          const iterator = pieces[Symbol.asyncIterator]();
          [next, stop] = [() => iterator.next(), () => iterator.return?.()];
        }
      }
      const { done, value } = await next();
      if (done) return undefined;
      if (ArrayBuffer.isView(value)) return bytesOf(value);
      throw new TypeError("the body's stream gave something other than a Uint8Array");
    },
    close() {
      Promise.resolve().then(stop).catch(ignore);
    },
  };
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}
