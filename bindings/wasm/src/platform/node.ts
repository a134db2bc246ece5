import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { inflateRawSync } from "node:zlib";

import packed from "packed-module";

import { install } from "../install.js";
import { FolderStore } from "./folder-store.js";
import { fileLimit } from "./node-descriptors.js";
import { NodeTransport } from "./node-transport.js";
import { Semaphore } from "./semaphore.js";

/** A burst of uploads must not take all the process's descriptors. */
const openFiles = new Semaphore(fileLimit);

export * from "../index.js";

install({
  name: `node/${process.versions.node} ${process.platform}-${process.arch}`,
  module: () => inflateRawSync(Buffer.from(packed, "base64")),
  transport: (network) => new NodeTransport(network),
  store: (name) => new FolderStore(resolve(name)),
  files: {
    resolve: (path) => [resolve(path), basename(path)],
    async *read(path) {
      // Hashing a pipe would use up its content.
      if (!(await stat(path)).isFile()) {
        throw new Error(`\`${path}\` is not a regular file; give a file or a stream`);
      }
      const release = await openFiles.acquire();
      try {
        yield* createReadStream(path, { highWaterMark: 256 << 10 }) as AsyncIterable<Uint8Array>;
      } finally {
        release();
      }
    },
  },
});
