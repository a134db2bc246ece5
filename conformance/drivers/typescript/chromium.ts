// The driver for headless Chromium, which `SUREFOOT_CHROMIUM` names. The servers of a case are on
// other origins than its page.
//
// The browser is a plain child, so that a case which kills the driver kills it too.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { UNTYPED, type Command } from "./protocol.js";

/** What `fetch` hides, and what a page cannot reach. */
const LACKS = ["redirects", "tls", "unsent", "file_paths", ...UNTYPED];
/** The same in every run, since IndexedDB belongs to an origin. */
const HOST = "driver.localhost";

interface Browser {
  journal: string | undefined;
  commands: ServerResponse;
  close(): Promise<void>;
}

const print = (line: string) => process.stdout.write(`${line}\n`);

const server = createServer((request, response) => {
  if (request.url === "/commands") {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    server.emit("page", response);
  } else if (request.url === "/lines") {
    void text(request).then((lines) => {
      for (const line of lines.trimEnd().split("\n")) {
        if (line.startsWith("#")) console.error(line.slice(1));
        else print(line);
      }
      response.end();
    });
  } else if (request.url === "/page.js") {
    response.setHeader("content-type", "text/javascript");
    response.end(readFileSync(join(import.meta.dirname, "page.js")));
  } else {
    response.setHeader("content-type", "text/html");
    response.end('<!doctype html><script type="module" src="/page.js"></script>');
  }
}).listen(0, "127.0.0.1");
await once(server, "listening");

/** A journal's case gets a profile in its own folder, which outlives the driver. */
async function launch(journal: string | undefined): Promise<Browser> {
  const profile = journal ?? mkdtempSync(join(tmpdir(), "surefoot-driver-"));
  const { port } = server.address() as AddressInfo;
  const flags = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    `--host-resolver-rules=MAP ${HOST} 127.0.0.1:${port}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`,
    `--user-data-dir=${profile}`,
    `http://${HOST}/`,
  ];
  const program = process.env.SUREFOOT_CHROMIUM ?? "chromium";
  const child = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe"] });
  child.stderr.resume();
  const crashed = () => {
    throw new Error("the browser has exited");
  };
  child.on("exit", crashed);
  const [commands] = (await once(server, "page")) as [ServerResponse];
  return {
    journal,
    commands,
    async close() {
      child.off("exit", crashed).kill();
      // Its own children outlive it and still write to the profile. The pipe closes with the last.
      const closed = once(child, "close");
      await once(child, "exit");
      await Promise.race([closed, sleep(5000)]);
      // A temporary folder that is left behind says nothing about the client.
      if (!journal) await rm(profile, { recursive: true, force: true }).catch(console.error);
    },
  };
}

let browser: Browser | undefined;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, do: command, options } = JSON.parse(line) as Command;
  const journal = command === "open" ? options.journal : undefined;
  const needsNewBrowser =
    command === "reset" ? browser?.journal : journal && journal !== browser?.journal;
  if (needsNewBrowser) {
    await browser?.close();
    browser = undefined;
  }
  if (command === "hello") {
    print(JSON.stringify({ id, protocol: 1, name: "Chromium", lacks: LACKS }));
  } else if (command === "reset" && !browser) {
    print(JSON.stringify({ id }));
  } else {
    (browser ??= await launch(journal)).commands.write(`data: ${line}\n\n`);
  }
}
await browser?.close();
process.exit();
