import type * as core from "../generated/core.js";
import type { Arguments } from "./arguments.js";
import { begin } from "./call.js";
import type { Client } from "./client.js";
import { invalid } from "./errors.js";
import { readRecord } from "./records.js";
import { RawResponse } from "./response.js";
import { BadRecord, Sequence, throwing } from "./sequence.js";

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
      new Sequence(...(await begin(client, descriptor, args, (call) => call.pages(), "pages")));
  }

  pages(): AsyncGenerator<Page<Item, Body>, void, undefined> {
    return throwing(Sequence.read(this.#open, pageOf));
  }

  [Symbol.asyncIterator](): AsyncGenerator<Item, void, undefined> {
    return throwing(Sequence.read(this.#open, (item, sequence) => sequence.decode(item, "items")));
  }

  async firstPage(): Promise<Page<Item, Body>> {
    for await (const page of this.pages()) return page;
    throw invalid("that cursor is the last page's; look at `page.last` before going on");
  }

  async toArray(limit = Infinity): Promise<Item[]> {
    const all: Item[] = [];
    if (limit <= 0) return all;
    for await (const items of Sequence.read(this.#open, listOf)) {
      if (items instanceof BadRecord) throw items.error;
      for (const item of items as Item[]) if (all.push(item) >= limit) return all;
    }
    return all;
  }
}

function pageOf(item: core.Item, sequence: Sequence): unknown[] {
  const [items] = sequence.decode(item, "page");
  if (items instanceof BadRecord) return [items];
  const response = RawResponse.lazy(item, sequence.context);
  return [{ ...readRecord<object>(item.info()), items, response }];
}

/** A page's items as one element, which spares a promise for each. */
function listOf(item: core.Item, sequence: Sequence): unknown[] {
  const items = sequence.decode(item, "items");
  return items.at(-1) instanceof BadRecord ? [items, items.pop()] : [items];
}
