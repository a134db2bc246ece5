// What the tests, the drivers, the benchmark and the playground share: generating and compiling an
// SDK against this checkout, and running the sandbox.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const runtime = resolve(import.meta.dirname, "..");
export const root = resolve(runtime, "../..");
const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const cli = join(target, "debug/surefoot");
/** Everything that is generated goes here. */
export const stage = join(target, "typescript");

export function tool(name, args, options = {}) {
  const program = join(runtime, "node_modules/.bin", name);
  return execFileSync(program, args, { stdio: "inherit", ...options });
}

/** Makes packages importable from `folder`, as `npm link` would. */
export function link(folder, packages) {
  for (const [name, path] of Object.entries(packages)) {
    const place = join(folder, "node_modules", name);
    mkdirSync(dirname(place), { recursive: true });
    rmSync(place, { recursive: true, force: true });
    symlinkSync(path, place, "junction");
  }
}

export function generate(document, name, out, ...flags) {
  const args = ["generate", document, "--lang", "typescript", "--package", name, "--out", out];
  execFileSync(cli, [...args, "--runtime", root, ...flags], {
    stdio: ["ignore", "ignore", "pipe"],
  });
}

/** Generates and compiles an SDK, and gives its folder. */
export function sdk(document, name) {
  const out = join(stage, name);
  rmSync(out, { recursive: true, force: true });
  generate(resolve(root, document), name, out);
  link(out, { surefoot: runtime });
  tool("tsc", ["--project", out]);
  return out;
}

/** Starts a sandbox on free ports. */
export async function sandbox() {
  const child = spawn(cli, ["sandbox"], { stdio: ["ignore", "pipe", "ignore"] });
  const stop = () => child.kill();
  process.once("exit", stop);
  child.once("exit", () => process.off("exit", stop));
  const exited = once(child, "exit").then(() =>
    Promise.reject(new Error("the sandbox has exited")),
  );
  const [line] = await Promise.race([
    once(createInterface({ input: child.stdout }), "line"),
    exited,
  ]);
  const info = JSON.parse(line);
  const control = async (method, path, body) => {
    const reply = await fetch(`${info.control}/${path}`, { method, body: JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`the sandbox refused ${path}: ${text}`);
    return text && JSON.parse(text);
  };
  return {
    info,
    control,
    configure: (conditions) => control("PATCH", "conditions", conditions),
    ledger: () => control("GET", "ledger"),
    stop,
  };
}
