import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** A loopback server, which keeps the requests that it has seen. */
export async function serve(context, answer) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    seen.push({ method, url, headers, body });
    answer(response, seen.at(-1), seen.length);
  });
  const connections = { open: 0, made: 0 };
  server.keepAliveTimeout = 600_000;
  server.on("connection", (socket) => {
    connections.open++;
    connections.made++;
    socket.on("close", () => connections.open--);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen, connections };
}

/** The error of a call that must fail. */
export function failure(call) {
  return call.then(
    () => assert.fail("the call succeeded"),
    (error) => error,
  );
}

/** An unkeyed write's descriptor, with these members changed. */
export function descriptor(members) {
  const write = { method: "POST", path: "/", kind: "mutation", retry: "unprotected" };
  return JSON.stringify({ format: 2, name: "n", ...write, ...members });
}

/** An empty folder outside the checkout. */
export function folder(context) {
  const path = mkdtempSync(join(tmpdir(), "surefoot-"));
  context.after(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export async function until(condition) {
  const limit = Date.now() + 120_000;
  while (!(await condition())) {
    if (Date.now() > limit) throw new Error(`it never came true that ${condition}`);
    await sleep(50);
  }
}

export async function launch() {
  const { chromium } = await import("playwright-core");
  const rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const executablePath = process.env.SUREFOOT_CHROMIUM;
  return chromium.launch({ executablePath, args: [rules, "--no-proxy-server"], timeout: 180_000 });
}

/** A browser profile of its own. */
export async function profile(context, browser, options) {
  const made = await browser.newContext(options);
  made.setDefaultTimeout(120_000);
  context.after(() => made.close());
  return made;
}
