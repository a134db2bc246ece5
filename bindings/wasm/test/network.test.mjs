import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { inspect } from "node:util";

import { Client } from "surefoot";

import { serve } from "./support.mjs";

const settings = { contract: "plain", retry: { maxAttempts: 1 } };

test("bad network settings are refused without being quoted", async (t) => {
  const server = await serve(t, (response) => response.end());
  for (const [network, message] of [
    [{ proxy: "http://user:s3cret@127.0.0.1:port" }, /must be a URL/],
    [{ proxyUrl: "s3cret" }, /no setting `proxyUrl`/],
    [{ rootCertificates: ["s3cret.pem"] }, /`rootCertificates`/],
    [{ clientCertificate: "s3cret.pem" }, /`clientCertificate`/],
  ]) {
    assert.throws(
      () => new Client({ ...settings, baseUrl: server.url, network }),
      (error) => {
        assert.equal(error.name, "InvalidInputError");
        assert.match(error.message, message);
        assert.doesNotMatch(inspect(error), /s3cret/);
        return true;
      },
    );
  }
});

test("a proxy may lack its scheme, and a write that it turns away was not applied", async (t) => {
  const server = await serve(t, (response) => response.end());
  const asked = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.push(`http://${url}`);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  const network = { proxy: `127.0.0.1:${proxy.address().port}` };
  const client = new Client({ ...settings, baseUrl: server.url, network });
  await assert.rejects(client.request("POST", "/", { json: {} }), { outcome: "not_applied" });
  assert.deepEqual([asked, server.seen], [[server.url], []]);
});

test("an unusable proxy in the environment does not stop a call to loopback", async (t) => {
  const server = await serve(t, (response) => response.end());
  const { env } = process;
  t.after(() => (process.env = env));
  process.env = { https_proxy: "127.0.0.1:port" };
  const client = new Client({ ...settings, baseUrl: server.url, network: {} });
  assert.equal((await client.request("GET", "/")).status, 200);
});

test("a failure of the application's fetch shows neither the path nor the query", async (t) => {
  const server = await serve(t, (response) => response.end());
  const fetch = (url) => Promise.reject(new Error(`the request to ${url} failed`));
  const client = new Client({ ...settings, baseUrl: server.url, fetch });
  const error = await client.request("GET", "/cards/s3cret?key=s3cret").catch((error) => error);
  assert.ok(error.message.includes(`the request to ${server.url} failed`));
  assert.doesNotMatch(inspect(error), /s3cret/);
});
