// A page that makes one payment, built by Vite and served with gzip. The size guard and the
// benchmark both load it.

import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { gzipSync } from "node:zlib";

import * as vite from "vite";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** The export conditions that choose each of the package's entries for pages. */
export const ENTRIES = { default: [], streaming: ["surefoot-streaming"] };

/**
 * `project` has `surefoot` and `payments` in its `node_modules`, and `api` is a sandbox. The page
 * sets `replied` to the milliseconds from navigation to the payment.
 */
export async function buildPage(project, entry, { info }) {
  const options = JSON.stringify({ baseUrl: info.regions[0].url, token: info.token });
  const program = `import { ClientCore, PaymentsResource } from "payments";
    const payments = new PaymentsResource(new ClientCore(${options}));
    payments.create({ amount: 2500, currency: "usd" }).then(() => (window.replied = performance.now()));`;
  writeFileSync(join(project, "pay.js"), program);
  const head = '<!doctype html><link rel="icon" href="data:,">';
  writeFileSync(join(project, "pay.html"), `${head}<script type="module" src="/pay.js"></script>`);
  const outDir = join(project, `site-${entry}`);
  await vite.build({
    root: project,
    configFile: false,
    logLevel: "error",
    resolve: { conditions: [...ENTRIES[entry], ...vite.defaultClientConditions] },
    build: { outDir, rolldownOptions: { input: join(project, "pay.html") } },
  });
  return outDir;
}

/** `sent` has each file that was asked for, as it is and as it was sent. */
export async function servePage(folder) {
  const sent = new Map();
  const server = createServer(({ url }, response) => {
    const path = join(folder, url);
    if (!TYPES[extname(path)] || !existsSync(path)) return response.writeHead(404).end();
    if (!sent.has(url)) {
      const content = readFileSync(path);
      sent.set(url, { content, gzipped: gzipSync(content, { level: 9 }) });
    }
    response.writeHead(200, { "content-type": TYPES[extname(path)], "content-encoding": "gzip" });
    response.end(sent.get(url).gzipped);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/pay.html`,
    sent,
    kilobytes: () => [...sent.values()].reduce((sum, file) => sum + file.gzipped.length, 0) / 1000,
    stop: () => server.close().closeAllConnections(),
  };
}

/** Opens the page, and gives the milliseconds until its payment was made. */
export async function timeToReply(page, url) {
  await page.goto(url, { waitUntil: "commit" });
  const replied = await page.waitForFunction("window.replied", undefined, { polling: 250 });
  return await replied.jsonValue();
}
