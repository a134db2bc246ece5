// A durable journal. It only stores; the core decides what each entry means.

import { invalid, text } from "./errors.js";
import { platform, type Entry, type Store } from "./platform.js";
import { ignore } from "./reader.js";

const FORMAT = 1;
/** Starts the id of an entry that only remembers the key of a batch's item. */
const ITEM_KEY = "item:";

/** Locks that are being released. Every journal waits for them, as two may share a name. */
const releases = new Set<Promise<unknown>>();

function releasing(work: Promise<unknown>): void {
  const done: Promise<unknown> = work.catch(ignore).then(() => releases.delete(done));
  releases.add(done);
}

function checked<T extends Entry | undefined>(entry: T): T {
  if (!entry || entry.format === FORMAT) return entry;
  throw new Error(`the journal has an entry of format ${entry.format}; upgrade the SDK`);
}

/** @internal */
export function ageOf(millis: number): number {
  if (typeof millis === "number" && millis >= 0) return millis;
  throw invalid("an age must be a number of milliseconds, and not negative");
}

/**
 * Keeps each write from before it is sent until its outcome is known, so that it survives a crash,
 * a reload or a closed tab. Several tabs or processes may use one at once.
 */
export class Journal {
  readonly #store: Store;

  /** In Node, `name` is the path of a folder. In a browser it names an IndexedDB database. */
  constructor(name: string) {
    this.#store = platform.store(text(name, "a journal's name"));
  }

  /** The same as `forgetSettled` on a client that has this journal. */
  async forgetSettled(olderThanMs: number): Promise<number> {
    return await this.forgetBefore(Date.now() - ageOf(olderThanMs));
  }

  /** @internal */
  async forgetBefore(momentMs: number): Promise<number> {
    await Promise.all(releases);
    let forgotten = 0;
    const items = (await this.#store.list(false)).filter(({ id }) => id.startsWith(ITEM_KEY));
    for (const { id, applied, firstSentMs } of [...(await this.#store.list(true)), ...items]) {
      if (firstSentMs <= momentMs && (await this.#remove(id, applied))) forgotten++;
    }
    return forgotten;
  }

  /** @internal */
  begin(id: string, intent: string, firstSentMs: number) {
    const store = this.#store;
    let release: (() => Promise<void>) | undefined;
    let over = false;

    const open = async () => {
      const earlier = checked(await store.get(id));
      lease.applied = !!earlier?.applied;
      lease.running = !!earlier && (await store.isHeld(id));
      release = await store.hold(id);
      if (earlier) return earlier.intent;
      try {
        await store.put({ format: FORMAT, id, applied: false, firstSentMs, intent });
      } catch (error) {
        // The caller is told that nothing was sent, so no entry may be left to be resumed.
        await store.delete(id).catch(ignore);
        throw error;
      }
      return undefined;
    };

    const record = async (settled: string | undefined, remember: boolean) => {
      const entry = checked(await store.get(id));
      await release?.();
      if (!entry) return;
      const isKept = remember && (settled !== undefined || entry.applied);
      if (!isKept && !(await store.isHeld(id))) await store.delete(id);
      else if (settled && !entry.applied)
        await store.put({ ...entry, applied: true, intent: settled });
    };

    const lease = {
      applied: false,
      running: false,
      earlier: Promise.all(releases).then(() => store.exclusive(id, open)),
      /** `settled` is what to remember of a write that was applied. */
      settle(settled: string | undefined, remember: boolean): Promise<void> {
        over = true;
        const recorded = store.exclusive(id, () => record(settled, remember));
        releasing(recorded.finally(() => release?.()));
        return recorded;
      },
      release(): void {
        if (!over) releasing(lease.earlier.finally(() => release?.()));
        over = true;
      },
    };
    return lease;
  }

  /** @internal */
  async pending(): Promise<string[]> {
    await Promise.all(releases);
    const store = this.#store;
    const entries = (await store.list(false)).map(checked);
    const intents: string[] = [];
    for (const { id } of entries.sort((a, b) => a.firstSentMs - b.firstSentMs)) {
      // It may have been settled since it was listed.
      const entry = await store.exclusive(id, () => this.#unlessHeld(id));
      if (entry && !entry.applied) intents.push(entry.intent);
    }
    return intents;
  }

  /** @internal */
  async dismiss(id: string): Promise<boolean> {
    await Promise.all(releases);
    return this.#remove(id, false);
  }

  async #unlessHeld(id: string): Promise<Entry | undefined> {
    return (await this.#store.isHeld(id)) ? undefined : checked(await this.#store.get(id));
  }

  #remove(id: string, applied: boolean): Promise<boolean> {
    return this.#store.exclusive(id, async () => {
      const matches = (await this.#unlessHeld(id))?.applied === applied;
      if (matches) await this.#store.delete(id);
      return matches;
    });
  }
}
