import type { Client } from "./client.js";

/** A group of operations. For generated code. */
export class Resource {
  /** No generated name begins with an underscore. */
  protected readonly _client: Client;

  constructor(client: Client) {
    this._client = client;
  }
}

const made = new WeakMap<Client, Map<unknown, unknown>>();

/** The client's one instance of a resource, so that a test can spy on its methods. */
export function resource<T>(client: Client, Class: new (client: Client) => T): T {
  let resources = made.get(client);
  if (!resources) made.set(client, (resources = new Map<unknown, unknown>()));
  if (!resources.has(Class)) resources.set(Class, new Class(client));
  return resources.get(Class) as T;
}

/** Stands for the tags that this version of an SDK does not know. Read one with `String(tag)`. */
export declare enum Unrecognised {
  Tag = "unrecognised",
}

/** A variant that the API has gained since the SDK was generated. It is kept as it came. */
export type UnknownVariant<Tag extends string> = { [Key in Tag]: Unrecognised };

/** A body in which the members that the runtime fills in may be left out. */
export type Filled<Body, Names extends keyof Body> = Partial<Pick<Body, Names>> & {
  [Name in keyof Body as Exclude<Name, Names>]: Body[Name];
};
