// What the methods of a generated SDK fill in and pass on.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "shapes";

import { serve } from "./support.mjs";

async function shop(t) {
  const server = await serve(t, (response) => {
    response.writeHead(200, { "content-type": "application/json" });
    response.end('{"id":"g1","settled":false}');
  });
  return { client: new Client({ baseUrl: server.url, token: "key" }), seen: server.seen };
}

test("a constant parameter is sent, whether or not the caller gives it", async (t) => {
  const { client, seen } = await shop(t);
  const given = [undefined, { "X-Beta": undefined }, { "X-Beta": "pets=v2" }];
  for (const params of given) await client.pets.get(1, params);
  assert.deepEqual(
    seen.map(({ headers }) => headers["x-beta"]),
    Array(3).fill("pets=v2"),
  );
});

test("attaching takes what the polls inherit, and fills in constants", async (t) => {
  const { client, seen } = await shop(t);
  const started = await client.groomings.start("north", { "X-Groomer": "Ann", style: "short" });
  for (const [source, path] of [
    [started.export(), {}],
    [{ id: "g1" }, { shop: "north" }],
    [{ id: "g1", params: { shop: "north" } }, {}],
  ]) {
    await client.groomings.attachStart(source, { params: { ...path, "X-Groomer": "Bo" } });
  }
  assert.deepEqual(
    seen.slice(1).map(({ url, headers }) => [url, headers["x-beta"], headers["x-groomer"]]),
    Array(3).fill(["/shops/north/groomings/g1", "grooming=v1", "Bo"]),
  );
});
