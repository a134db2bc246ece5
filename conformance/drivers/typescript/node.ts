// The driver for Node, over its own transport.

import { createInterface } from "node:readline";
import { inspect } from "node:util";

import { Driver } from "./driver.js";
import { UNTYPED } from "./protocol.js";

const print = (line: string) => process.stdout.write(`${line}\n`);
const driver = new Driver({ print, inspect: (value) => inspect(value, { depth: null }) });

for await (const line of createInterface({ input: process.stdin })) {
  const { id, do: command } = JSON.parse(line) as { id: string; do: string };
  if (command === "hello") print(JSON.stringify({ id, protocol: 1, name: "Node", lacks: UNTYPED }));
  else void driver.play(line);
}
process.exit();
