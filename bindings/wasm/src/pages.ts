import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import type { Client } from "./client.js";
import { invalid } from "./errors.js";
import { readRecord } from "./records.js";
import { RawResponse, decodeItem, using } from "./response.js";
import { Sequence } from "./sequence.js";

export interface Page<Item, Body = unknown> {
  items: Item[];
  /** Text to store. As the option `cursor`, it continues after this page. */
  cursor: string;
  last: boolean;
  /** The release that a change feed is at. */
  release?: string;
  response: RawResponse<Body>;
}

/** The items of a listing, across its pages. Nothing is sent until it is read. */
export interface Listing<Item, Body = unknown> extends AsyncIterable<Item> {
  pages(): AsyncGenerator<Page<Item, Body>, void, undefined>;
  firstPage(): Promise<Page<Item, Body>>;
  /** Every item, or the first `limit`. */
  toArray(limit?: number): Promise<Item[]>;
}

/** For generated code. */
export function listing<Item, Body>(
  client: Client,
  descriptor: string,
  args: Arguments,
): Listing<Item, Body> {
  return new Pages(client, descriptor, args);
}

/** A class, since making generator functions anew for each call is slow. */
class Pages<Item, Body> implements Listing<Item, Body> {
  readonly #open: () => Promise<Sequence>;

  constructor(client: Client, descriptor: string, args: Arguments) {
    this.#open = async () =>
      new Sequence(...(await begin(client, descriptor, args, (call) => call.pages())));
  }

  async *pages(): AsyncGenerator<Page<Item, Body>, void, undefined> {
    const sequence = await this.#open();
    yield* sequence.read((item) => ({
      ...readRecord<Page<Item, Body>>(item.info()),
      items: decodeItem(item, itemsSchema(sequence)) as Item[],
      response: using(
        item.reply(),
        (reply) => new RawResponse<Body>(reply, sequence.context.schema("reply"), false),
      ),
    }));
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item, void, undefined> {
    for await (const items of await this.#lists()) for (const item of items) yield item;
  }

  async firstPage(): Promise<Page<Item, Body>> {
    for await (const page of this.pages()) return page;
    throw invalid("that cursor is the last page's; look at `page.last` before going on");
  }

  async toArray(limit = Infinity): Promise<Item[]> {
    const all: Item[] = [];
    if (limit <= 0) return all;
    for await (const items of await this.#lists()) {
      for (const item of items) if (all.push(item) >= limit) return all;
    }
    return all;
  }

  async #lists(): Promise<AsyncIterable<Item[]>> {
    const sequence = await this.#open();
    return sequence.read((item) => decodeItem(item, itemsSchema(sequence)) as Item[]);
  }
}

function itemsSchema({ context }: Sequence) {
  const item = context.schema("item");
  return item && { ...item, root: { others: item.root } };
}
