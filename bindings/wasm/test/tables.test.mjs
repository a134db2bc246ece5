// What this package must do as the other languages do.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as surefoot from "surefoot";

import { failure, serve } from "./support.mjs";

test("an error is an instance of its kind's class and of those above it", async (t) => {
  const server = await serve(t, (response, { url }) => {
    const [, status, code] = url.split("/");
    response.writeHead(+status, { "content-type": "application/problem+json" });
    response.end(JSON.stringify({ code }));
  });
  const codes = { busy: { role: "overload" }, old: { role: "resynchronise" } };
  const contract = { profile: "standard", errors: { codes } };
  const client = new surefoot.Client({ contract, baseUrl: server.url, retry: { maxAttempts: 1 } });
  for (const [path, ...expected] of [
    ["/400/other", "BadRequestError", "StatusError"],
    ["/410/old", "ResynchroniseError", "StatusError"],
    ["/429/other", "RateLimitError"],
    ["/503/busy", "OverloadedError", "ServerError", "StatusError"],
  ]) {
    const error = await failure(client.request("GET", path));
    const names = Object.keys(surefoot).filter((name) => /(?<!^|Surefoot)Error$/.test(name));
    const classes = names.filter((name) => error instanceof surefoot[name]);
    assert.deepEqual([error.name, classes], [expected[0], expected]);
  }
});

test("a variable is trimmed, and a blank one is unset", async (t) => {
  const server = await serve(t, (response) => response.end());
  const api = { descriptor: "plain", credentialVariable: "TOKEN", baseUrlVariable: "URL" };
  for (const token of [" t\n", " \n"]) {
    Object.assign(process.env, { TOKEN: token, URL: `${server.url} ` });
    await new surefoot.Client({}, api).request("GET", "/");
  }
  const sent = server.seen.map(({ headers }) => headers.authorization);
  assert.deepEqual(sent, ["Bearer t", undefined]);
});
