// Serves the playground beside a sandbox. `cargo xtask playground` builds the SDK and runs this.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import { sandbox, stage } from "../../bindings/wasm/scripts/workshop.mjs";

/** The default `timeouts` make a lost reply quick to watch. */
export async function playground(timeouts = { attemptTimeoutMs: 4000 }) {
  const api = await sandbox();
  const { url, token, control } = api.info;
  const files = new Map([
    ["/", ["text/html", readFileSync(join(import.meta.dirname, "index.html"))]],
    ["/style.css", ["text/css", readFileSync(join(import.meta.dirname, "style.css"))]],
    ["/app.js", ["text/javascript", readFileSync(join(stage, "app.js"))]],
    ["/sandbox.json", ["application/json", JSON.stringify({ url, token, control, timeouts })]],
  ]);
  const server = createServer((request, response) => {
    const [path] = request.url.split("?");
    const [type, content] = files.get(path) ?? ["text/plain", "not found"];
    response.writeHead(files.has(path) ? 200 : 404, { "content-type": type }).end(content);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    api.stop();
    server.close().closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}/`, api, stop };
}

if (process.argv[1] === import.meta.filename) {
  const { url, stop } = await playground();
  console.log(`The playground is at ${url}. Ctrl-C stops it.`);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, stop);
}
