// How many connections Node's transport opens, and for how long.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import { Client, download, stream } from "surefoot";

import { descriptor, failure, folder, serve, until } from "./support.mjs";

const settings = { contract: "plain", retry: { maxAttempts: 1 } };
const read = { method: "GET", kind: "query", retry: "safe" };
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, n) => work(n)));

/** Runs calls at once in a process with 256 descriptors, which opens a file as each one ends. */
async function burst(count, options, call) {
  const program = `
    import { readFileSync } from "node:fs";
    import { Client, fileFromPath } from "surefoot";
    const client = new Client({ ...${JSON.stringify(options)}, deadlineMs: 600_000 });
    const stop = new AbortController();
    const one = async (_, n) => {
      await ${call};
      readFileSync("types.mts");
    };
    await Promise.all(Array.from({ length: ${count} }, one));`;
  const script = 'ulimit -n 256 && exec "$0" --input-type=module --eval "$1"';
  const args = ["-c", script, process.execPath, program];
  await promisify(execFile)("sh", args, { cwd: import.meta.dirname });
}

async function drain(events) {
  for await (const event of events) assert.equal(event, 1);
}

const slowly = (response) => setTimeout(() => response.end("{}"), 100);

test("1,500 writes at once succeed with 256 descriptors, and files can be opened", async (t) => {
  const server = await serve(t, slowly);
  const options = { ...settings, baseUrl: server.url };
  await burst(1500, options, 'client.request("POST", `/${n}`, { json: {} })');
  const paths = server.seen.map(({ url }) => url);
  assert.deepEqual([paths.length, new Set(paths).size], [1500, 1500]);
});

test("so do 300 journalled uploads of a file", async (t) => {
  const server = await serve(t, slowly);
  const options = { ...settings, baseUrl: server.url, journal: folder(t) };
  await burst(300, options, 'client.request("POST", "/", { body: fileFromPath("types.mts") })');
  assert.equal(server.seen.length, 300);
});

test("a write that is given up in the queue was never sent, and the rest go in order", async (t) => {
  let held;
  const server = await serve(t, (response, _, n) => (n === 1 ? (held = response) : response.end()));
  const client = new Client({ ...settings, baseUrl: server.url, network: { maxConnections: 1 } });
  const post = (path, options) => client.request("POST", path, { json: {}, ...options });
  const first = post("/first");
  await until(() => held);

  const controller = new AbortController();
  const aborted = failure(post("/aborted", { signal: controller.signal }));
  const rest = times(3, (n) => post(`/${n}`));
  const late = await failure(post("/late", { deadlineMs: 200 }));
  controller.abort();
  for (const { outcome, outcomeReason } of [late, await aborted]) {
    assert.deepEqual([outcome, outcomeReason], ["not_applied", "never sent"]);
  }
  held.end();
  await Promise.all([first, rest, post("/last")]);
  assert.deepEqual(
    server.seen.map(({ url }) => url),
    ["/first", "/0", "/1", "/2", "/last"],
  );
  assert.equal(server.connections.made, 1);
});

test("a connection's place is given back, however its call ends", async (t) => {
  const server = await serve(t, (response, { url }) => {
    if (url === "/broken") response.socket.destroy();
    else if (url === "/") response.end();
  });
  const client = new Client({ ...settings, baseUrl: server.url, network: { maxConnections: 1 } });
  for (const [path, options] of [
    ["/broken", {}],
    ["/silent", { deadlineMs: 200 }],
    ["/", { body: new ReadableStream(), deadlineMs: 200 }],
    ["/", { body: ReadableStream.from([new Uint8Array(1), "not bytes"]) }],
    ["/", { headers: { expect: "100-continue" } }],
  ]) {
    await failure(client.request("POST", path, options));
    assert.equal((await client.request("GET", "/")).status, 200);
  }
});

test("after a burst few connections are kept, and those only for a time", async (t) => {
  const held = [];
  const server = await serve(t, (response) => {
    if (held.push(response) === 50) held.splice(0).forEach((one) => one.end());
  });
  for (const [network, kept] of [
    [{ idleConnectionTimeoutMs: 100 }, 0],
    [{ maxIdleConnections: 3, idleConnectionTimeoutMs: Infinity }, 3],
  ]) {
    const client = new Client({ ...settings, baseUrl: server.url, network });
    await times(50, () => client.request("GET", "/"));
    await until(() => server.connections.open === kept);
  }
  assert.equal(server.connections.made, 100);
});

test("clients with the same network settings share their connections", async (t) => {
  const server = await serve(t, (response) => response.end());
  const get = (connectTimeoutMs) => {
    const network = { connectTimeoutMs, idleConnectionTimeoutMs: 600_000 };
    return new Client({ ...settings, baseUrl: server.url, network }).request("GET", "/");
  };
  for (let n = 0; n < 300; n++) await get(60_000);
  assert.equal(server.connections.made, 1);
  await get(60_001);
  assert.equal(server.connections.made, 2);
});

test("streams leave room for other calls, and a further stream waits", async (t) => {
  const server = await serve(t, (response, { url }) => {
    if (url === "/") return response.end();
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: 1\n\n");
  });
  const events = descriptor({ ...read, path: "/events", stream: {} });
  for (const [maxConnections, streams] of [
    [8, 7],
    [1, 1],
  ]) {
    const client = new Client({ ...settings, baseUrl: server.url, network: { maxConnections } });
    const readings = [];
    const open = await times(streams, async () => {
      const one = await stream(client, events, {});
      readings.push(drain(one));
      return one;
    });
    const further = stream(client, events, {});
    server.seen.length = 0;
    await times(3, () => client.request("GET", "/"));
    assert.deepEqual(
      server.seen.map(({ url }) => url),
      ["/", "/", "/"],
    );
    for (const one of open) one.close();
    (await further).close();
    await Promise.all(readings);
  }
});

test("downloads that nobody reads leave room for other calls", async (t) => {
  const server = await serve(t, (response, { url }) =>
    response[url === "/" ? "end" : "write"]("a"),
  );
  const client = new Client({ ...settings, baseUrl: server.url, network: { maxConnections: 2 } });
  const open = await times(3, () => download(client, descriptor({ ...read, path: "/file" }), {}));
  assert.equal((await client.request("GET", "/")).status, 200);
  assert.equal(server.connections.open, 4);
  for (const one of open) one.close();
  await until(() => server.connections.open === 1);
});

test("a host that hangs, and has every connection, does not shut out another", async (t) => {
  const [hung, healthy] = [await serve(t, () => {}), await serve(t, slowly)];
  const call = `(n < 400
    ? void client.request("GET", "/", { signal: stop.signal }).catch(() => {})
    : new Client({ contract: "plain", baseUrl: "${healthy.url}" })
        .request("GET", "/")
        .then(() => stop.abort()))`;
  await burst(401, { ...settings, baseUrl: hung.url }, call);
  assert.equal(healthy.seen.length, 1);
  assert.ok(hung.connections.made > 80 && hung.connections.made < 103, `${hung.connections.made}`);
});
