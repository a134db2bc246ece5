// Lends connections to requests, under one bound for all hosts, and queues the rest. undici's own
// pool has one origin, cannot give up a queued request, and keeps every idle connection.

import type { Dispatcher } from "undici";

import { ignore } from "../reader.js";
import { MIN_CONNECTIONS, connectionLimit } from "./node-descriptors.js";

/** What the clients with the same network settings have in common. */
export interface Route {
  /** The same for the same settings. */
  name: string;
  maxConnections: number | undefined;
  maxIdleConnections: number;
  idleMs: number;
  /** Makes a dispatcher that has one connection. */
  connect(origin: string): Dispatcher;
}

/** One request's use of a connection. */
export interface Lease {
  dispatch(request: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): void;
  /** Keeps the connection open, but no longer counts it towards the bound. */
  detach(): void;
  release(isReusable: boolean): void;
}

/** The requests of one route to one origin: either its event streams, or all its others. */
interface Queue {
  name: string;
  route: Route;
  origin: string;
  isStream: boolean;
  waiting: Set<(lease: Lease) => void>;
  busy: number;
}

interface Idle {
  route: string;
  origin: string;
  connection: Dispatcher;
  expiry: NodeJS.Timeout;
}

/** The pools in use. File descriptors belong to the whole process, so routes with no bound share one pool. */
const pools = new Map<string, Pool>();

/** Calls `granted` when it is the request's turn. Returns the function that leaves the queue. */
export function enqueue(
  route: Route,
  origin: string,
  isStream: boolean,
  granted: (lease: Lease) => void,
): () => void {
  const name = route.maxConnections === undefined ? "" : route.name;
  let pool = pools.get(name);
  if (!pool) pools.set(name, (pool = new Pool(route.maxConnections, () => pools.delete(name))));
  return pool.enqueue(route, origin, isStream, granted);
}

class Pool {
  readonly #max: number | undefined;
  readonly #onEmpty: () => void;
  readonly #queues = new Map<string, Queue>();
  /** Oldest first. They keep no process alive. */
  readonly #idle: Idle[] = [];
  #leases = 0;
  #busy = 0;
  #streams = 0;

  constructor(max: number | undefined, onEmpty: () => void) {
    this.#max = max;
    this.#onEmpty = onEmpty;
  }

  enqueue(route: Route, origin: string, isStream: boolean, granted: (lease: Lease) => void) {
    const name = `${route.name} ${isStream} ${origin}`;
    const queue = this.#queues.get(name) ?? {
      ...{ name, route, origin, isStream },
      waiting: new Set(),
      busy: 0,
    };
    this.#queues.set(name, queue);
    queue.waiting.add(granted);
    this.#serve();
    return () => void queue.waiting.delete(granted);
  }

  /** The queue with the fewest connections goes first, so a burst holds up no other host. */
  #serve(): void {
    for (;;) {
      let next: Queue | undefined;
      for (const queue of this.#queues.values()) {
        if (!queue.waiting.size && !queue.busy) this.#queues.delete(queue.name);
        const isAhead = queue.waiting.size && (!next || queue.busy < next.busy);
        if (isAhead && this.#hasRoom(queue)) next = queue;
      }
      if (!next) return;
      const [granted] = next.waiting;
      next.waiting.delete(granted!);
      // Move it to the end, so that queues with as many connections take turns.
      this.#queues.delete(next.name);
      this.#queues.set(next.name, next);
      granted!(this.#lease(next));
    }
  }

  #bound(): number {
    const open = this.#busy + this.#idle.length;
    return this.#max ?? (open < MIN_CONNECTIONS - 1 ? MIN_CONNECTIONS : connectionLimit(open));
  }

  #hasRoom({ isStream, busy }: Queue): boolean {
    const bound = this.#bound();
    const reserve = Math.ceil(bound / 8);
    // Streams may never end, so they leave room for calls.
    if (isStream && this.#streams >= Math.max(bound - reserve, 1)) return false;
    if (!isStream && this.#busy === this.#streams) return true;
    // In the shared pool, a host with no connection may pass the bound, in case another hangs.
    return this.#busy < bound + (this.#max === undefined && !busy ? reserve : 0);
  }

  #lease(queue: Queue): Lease {
    const { route, origin } = queue;
    const count = (change: number) => {
      queue.busy += change;
      this.#busy += change;
      if (queue.isStream) this.#streams += change;
    };
    let connection = this.#reuse(queue);
    const bound = this.#bound();
    this.#leases++;
    count(1);
    while (this.#idle[0] && this.#busy + this.#idle.length > bound) this.#close(this.#idle[0]);

    let isCounted = true;
    const detach = () => {
      if (isCounted) count(-1);
      isCounted = false;
      this.#serve();
    };
    return {
      dispatch: (request, to) => (connection ??= route.connect(origin)).dispatch(request, to),
      detach,
      release: (isReusable) => {
        if (connection && isReusable) this.#keep(queue, connection);
        else connection?.destroy().catch(ignore);
        detach();
        this.#leases--;
        this.#trim(route);
      },
    };
  }

  /** The newest, which is the least likely to have been closed. */
  #reuse({ route, origin }: Queue): Dispatcher | undefined {
    for (let at = this.#idle.length; at--;) {
      const idle = this.#idle[at]!;
      if (idle.route === route.name && idle.origin === origin) return this.#remove(idle);
    }
    return undefined;
  }

  #keep({ route, origin }: Queue, connection: Dispatcher): void {
    const expiry = setTimeout(() => {
      this.#close(idle);
      this.#trim(route);
    }, route.idleMs).unref();
    const idle = { route: route.name, origin, connection, expiry };
    this.#idle.push(idle);
  }

  #trim({ name, maxIdleConnections }: Route): void {
    if (this.#idle.length > maxIdleConnections) {
      const own = this.#idle.filter(({ route }) => route === name).reverse();
      for (const idle of own.slice(maxIdleConnections)) this.#close(idle);
    }
    if (!this.#leases && !this.#idle.length) this.#onEmpty();
  }

  #close(idle: Idle): void {
    this.#remove(idle).destroy().catch(ignore);
  }

  #remove(idle: Idle): Dispatcher {
    clearTimeout(idle.expiry);
    this.#idle.splice(this.#idle.lastIndexOf(idle), 1);
    return idle.connection;
  }
}
