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
