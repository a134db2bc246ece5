// What the SDK of models.yaml reads and sends. types.mts checks its types.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, Decimal, stringifyJson } from "models";

import { failure, serve } from "./support.mjs";

const LONG = "19.9899999999999999999";
const EXACT = new Decimal(LONG);
const PRICED = `{"price":${LONG}}`;

/** A client of a server that gives these replies in turn, and then repeats the last. */
async function answering(t, ...replies) {
  const server = await serve(t, (response, _, n) => {
    const { status = 200, type = "application/json", body } = replies[n - 1] ?? replies.at(-1);
    response.writeHead(status, { "content-type": type }).end(body);
  });
  const misfits = [];
  const onEvent = ({ type, path }) => type === "misfit" && misfits.push(path);
  const client = new Client({ baseUrl: server.url, onEvent, retry: { maxAttempts: 1 } });
  return { client, misfits, seen: server.seen };
}

test("a decimal is found through lists, maps, recursion and unions, and never by name", async (t) => {
  const parts = [
    `{"history":{"price":[1.5,${LONG}]},"guess":${PRICED}}`,
    `{"either":${PRICED},"tagged":{"kind":"rough","price":${LONG}}}`,
    `{"either":{"price":${LONG},"parts":[]},"tagged":{"kind":"exact","price":${LONG}}}`,
    `{"either":${LONG},"guess":{"price":9007199254740993}}`,
  ];
  const body = `{"price":${LONG},"parts":[${parts}]}`;
  const { client } = await answering(t, { body });
  const quote = await client.quotes.create();
  const [first, rough, exact, last] = quote.parts;
  const decimals = [first.history.price[1], exact.either.price, exact.tagged.price, last.either];
  assert.deepEqual([quote.price, ...decimals], Array(5).fill(EXACT));
  assert.deepEqual(
    [first.guess.price, rough.either.price, rough.tagged.price],
    [19.99, 19.99, 19.99],
  );
  assert.equal(last.guess.price, 2 ** 53);
  assert.equal(stringifyJson(quote), body);
});

test("the status says which schema a success or an error has", async (t) => {
  const replies = [200, 202, 409, 422].map((status) => ({ status, body: PRICED }));
  const { client } = await answering(t, ...replies);
  for (const expected of [
    [200, EXACT],
    [202, 19.99],
  ]) {
    const { value, response } = await client.quotes.create().withResponse();
    assert.deepEqual([response.status, value.price], expected);
  }
  assert.equal((await failure(client.quotes.create())).json().price, 19.99);
  assert.deepEqual((await failure(client.quotes.create())).json().price, EXACT);
});

test("pages, events and a resumed write have their decimals", async (t) => {
  const { client } = await answering(
    t,
    { body: `{"data":[${PRICED}]}` },
    { type: "text/event-stream", body: `data: ${PRICED}\n\n` },
    { status: 500 },
    { body: PRICED },
  );
  const { items, response } = await client.quotes.list().firstPage();
  const read = [items[0], response.json().data[0]];
  for await (const event of client.quotes.follow()) if (read.push(event)) break;
  const { intent } = await failure(client.quotes.create({ retryClass: "safe" }));
  read.push((await client.resume(intent)).json());
  assert.deepEqual(read, Array(4).fill({ price: EXACT }));
});

test("a Blob's own type is sent if the operation allows it", async (t) => {
  const { client, seen } = await answering(t, { status: 204 });
  for (const type of ["image/jpeg", "video/mp4", "text/plain", ""]) {
    await client.avatars.replace(new Blob(["picture"], { type }));
  }
  const sent = seen.map(({ headers }) => headers["content-type"]);
  assert.deepEqual(sent, ["image/jpeg", "video/mp4", "image/png", "image/png"]);
});
