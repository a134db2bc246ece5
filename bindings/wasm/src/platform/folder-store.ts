// A journal's entries as files in a folder, for Node, which has no file locks.
//
// A lock is an empty file that names its process. It counts only while that process runs.

import { createHash, randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { open, readFile, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { NO_WRITE, SurefootError } from "../errors.js";
import type { Entry, Store } from "../platform.js";
import { ignore } from "../reader.js";
import { Semaphore } from "./semaphore.js";

/** How long to wait for another process's exclusive lock. */
const LOCK_TIMEOUT_MS = 30_000;
/** Each has a file open, and a burst of writes must not take all the process's descriptors. */
const lockHolders = new Semaphore(() => 16);

export class FolderStore implements Store {
  readonly #folder: string;
  readonly #locks: string;
  #owner: Promise<string> | undefined;
  #parentSynced: Promise<void> | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.#locks = join(folder, "locks");
    try {
      mkdirSync(this.#locks, { recursive: true, mode: 0o700 });
    } catch (error) {
      const why = codeOf(error) === "ENOTDIR" ? "in Node it is a folder" : (error as Error).message;
      const message = `cannot use ${folder} as a journal: ${why}`;
      throw new SurefootError({ kind: "journal", message, ...NO_WRITE });
    }
  }

  async exclusive<T>(id: string, work: () => Promise<T>): Promise<T> {
    const release = await lockHolders.acquire();
    return this.#withLock(id, work).finally(release);
  }

  /** Each process writes its lock file and then counts them, so two can never both count one. */
  async #withLock<T>(id: string, work: () => Promise<T>): Promise<T> {
    const until = performance.now() + LOCK_TIMEOUT_MS;
    for (let pause = 2; performance.now() < until; pause = Math.min(pause * 2, 200)) {
      const release = await this.#lock(id, "turn");
      try {
        if ((await this.#holders(id, "turn")) === 1) return await work();
      } finally {
        await release();
      }
      await sleep(Math.random() * pause);
    }
    throw new Error(`another process has kept the journal at ${this.#folder} locked`);
  }

  hold(id: string): Promise<() => Promise<void>> {
    return this.#lock(id, "held");
  }

  async isHeld(id: string): Promise<boolean> {
    return (await this.#holders(id, "held")) > 0;
  }

  async get(id: string): Promise<Entry | undefined> {
    return (await read(this.#path(id, true))) ?? (await read(this.#path(id, false)));
  }

  async put(entry: Entry): Promise<void> {
    const path = this.#path(entry.id, entry.applied);
    // Only the holder of the exclusive lock writes, so one temporary name will do.
    const file = await open(`${path}.new`, "w", 0o600);
    try {
      await file.writeFile(JSON.stringify(entry));
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(`${path}.new`, path);
    await sync(this.#folder);
    // The folder itself may be new.
    await (this.#parentSynced ??= sync(dirname(this.#folder)).catch(ignore));
    if (entry.applied) await rm(this.#path(entry.id, false), { force: true });
  }

  async delete(id: string): Promise<void> {
    for (const applied of [false, true]) await rm(this.#path(id, applied), { force: true });
    await sync(this.#folder);
  }

  async list(applied: boolean): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const name of await readdir(this.#folder)) {
      const entry = name.endsWith(ending(applied)) && (await read(join(this.#folder, name)));
      if (entry) entries.push(entry);
    }
    return entries;
  }

  #path(id: string, applied: boolean): string {
    return join(this.#folder, stem(id) + ending(applied));
  }

  /** This process's name. */
  #self(): Promise<string> {
    return (this.#owner ??= startTime(process.pid).then((started) => `${process.pid}.${started}`));
  }

  async #lock(id: string, kind: string): Promise<() => Promise<void>> {
    const path = join(this.#locks, `${stem(id)}.${kind}.${await this.#self()}.${randomUUID()}`);
    await writeFile(path, "", { flag: "wx", mode: 0o600 });
    return () => rm(path, { force: true });
  }

  async #holders(id: string, kind: string): Promise<number> {
    const [prefix, self] = [`${stem(id)}.${kind}.`, await this.#self()];
    let holders = 0;
    for (const name of await readdir(this.#locks)) {
      if (!name.startsWith(prefix)) continue;
      const [pid, started] = name.slice(prefix.length).split(".");
      if (`${pid}.${started}` === self || started === (await startTime(Number(pid)))) holders++;
      else await rm(join(this.#locks, name), { force: true });
    }
    return holders;
  }
}

/** A hash, since an imported intent's id may not be a safe file name. */
function stem(id: string): string {
  return createHash("sha256").update(id).digest("hex").slice(0, 32);
}

function ending(applied: boolean): string {
  return applied ? ".applied.json" : ".pending.json";
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

async function read(path: string): Promise<Entry | undefined> {
  try {
    const entry = JSON.parse(await readFile(path, "utf8")) as Partial<Entry> | null;
    if (typeof entry?.format !== "number") throw new SyntaxError();
    return entry as Entry;
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") return undefined;
    if (!(cause instanceof SyntaxError)) throw cause;
    // eslint-disable-next-line preserve-caught-error -- It would quote the entry.
    throw new Error(`${path} is damaged; ask the server whether the write happened, and remove it`);
  }
}

/** Makes a folder's list of names durable. Windows cannot, and has no need to. */
async function sync(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

/** What tells a process from a later one with the same id, or `undefined` if it has ended. */
async function startTime(pid: number): Promise<string | undefined> {
  try {
    if (process.platform === "linux") {
      const stat = await readFile(`/proc/${pid}/stat`, "utf8");
      const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return state === "Z" ? undefined : fields[18];
    }
    process.kill(pid, 0);
    return "0";
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ESRCH") return undefined;
    if (codeOf(error) === "EPERM") return "0";
    throw error;
  }
}
