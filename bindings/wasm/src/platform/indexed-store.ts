// A journal's entries in IndexedDB. Web Locks end with their tab, even if it crashes.

import type { Entry, Store } from "../platform.js";

const ENTRIES = "entries";

export class IndexedStore implements Store {
  readonly #name: string;
  #database: Promise<IDBDatabase> | undefined;

  constructor(name: string) {
    this.#name = `surefoot:${name}`;
  }

  async exclusive<T>(id: string, work: () => Promise<T>): Promise<T> {
    return await locks().request(`${this.#name}:turn:${id}`, work);
  }

  hold(id: string): Promise<() => Promise<void>> {
    return new Promise((granted, refused) => {
      const name = `${this.#name}:held:${id}`;
      const released: Promise<unknown> = locks().request(name, { mode: "shared" }, () => {
        return new Promise<void>((release) => {
          granted(async () => {
            release();
            await released;
          });
        });
      });
      released.catch(refused);
    });
  }

  async isHeld(id: string): Promise<boolean> {
    const name = `${this.#name}:held:${id}`;
    return await locks().request(name, { ifAvailable: true }, (lock) => !lock);
  }

  get(id: string): Promise<Entry | undefined> {
    return this.#run("readonly", (entries) => entries.get(id) as IDBRequest<Entry | undefined>);
  }

  async put(entry: Entry): Promise<void> {
    // A boolean cannot be a key.
    await this.#run("readwrite", (entries) => entries.put({ ...entry, state: +entry.applied }));
  }

  async delete(id: string): Promise<void> {
    await this.#run("readwrite", (entries) => entries.delete(id));
  }

  list(applied: boolean): Promise<Entry[]> {
    return this.#run(
      "readonly",
      (entries) => entries.index("state").getAll(+applied) as IDBRequest<Entry[]>,
    );
  }

  async #run<T>(mode: IDBTransactionMode, ask: (_: IDBObjectStore) => IDBRequest<T>): Promise<T> {
    const database = await (this.#database ??= this.#open());
    const transaction = database.transaction(ENTRIES, mode, { durability: "strict" });
    const request = ask(transaction.objectStore(ENTRIES));
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error ?? new Error("IndexedDB gave up"));
    });
  }

  #open(): Promise<IDBDatabase> {
    const forget = () => (this.#database = undefined);
    return new Promise((resolve, reject) => {
      const request = indexedDB.open(this.#name, 1);
      request.onupgradeneeded = () => {
        request.result.createObjectStore(ENTRIES, { keyPath: "id" }).createIndex("state", "state");
      };
      request.onsuccess = () => {
        const database = request.result;
        database.onclose = forget;
        database.onversionchange = () => {
          database.close();
          forget();
        };
        resolve(database);
      };
      request.onerror = () => {
        forget();
        reject(new Error(`IndexedDB cannot open the journal: ${request.error?.message}`));
      };
    });
  }
}

function locks(): LockManager {
  const manager = (globalThis.navigator as Partial<Navigator> | undefined)?.locks;
  if (manager && "indexedDB" in globalThis) return manager;
  throw new Error("a journal needs IndexedDB and Web Locks, which a page has only over HTTPS");
}
