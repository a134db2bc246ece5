// Pays for each order at most once, through double clicks, reloads, other tabs and a failover.
// This is the file to copy. The rest of the folder is the demonstration around it.

import { Client, Error as PaymentsError } from "payments";
import type { ClientOptions, Intent, Payment, RawResponse } from "payments";

export interface Order {
  /** Printable ASCII. It is made with the order, and never by the Pay button. */
  id: string;
  cents: number;
}

/** `conflict` means that the order was sent before with another amount. */
export type Status =
  | { state: "paying" }
  | { state: "paid"; response: RawResponse<Payment>; error?: undefined }
  | { state: "paid" | "refused" | "conflict" | "unknown"; error: PaymentsError };

const STATES = { applied: "paid", not_applied: "refused", unknown: "unknown" } as const;
const KEY_PREFIX = "pay-";
const REGION_ITEM = "checkout-region";

export const orderOf = (intent: Intent) => intent.key!.slice(KEY_PREFIX.length);

export class Checkout {
  readonly #options: ClientOptions & { region: string };
  readonly #show: (orderId: string, status: Status) => void;
  readonly #clients = new Map<string, Client>();

  constructor(
    options: ClientOptions & { region: string },
    show: (orderId: string, status: Status) => void,
  ) {
    // The journal keeps each payment in IndexedDB from before it is sent, for every tab to see.
    this.#options = { ...options, journal: "checkout" };
    this.#show = show;
  }

  /** Where new orders go. Set it to fail over, for every tab and beyond a reload. */
  get region(): string {
    return localStorage.getItem(REGION_ITEM) ?? this.#options.region;
  }

  set region(name: string) {
    localStorage.setItem(REGION_ITEM, name);
  }

  /** A client never leaves its region, so each region has its own. */
  client(region = this.region): Client {
    const client = this.#clients.get(region) ?? new Client({ ...this.#options, region });
    this.#clients.set(region, client);
    return client;
  }

  /**
   * It is safe to call this again, because the key comes from the order. The region that has seen
   * the key replays its reply, and the journal refuses to send the key to any other.
   */
  pay({ id, cents }: Order): Promise<Status> {
    const payment = { amount: cents, currency: "usd", reference: id };
    return this.#track(id, async () => {
      const call = this.client().payments.create(payment, { idempotencyKey: KEY_PREFIX + id });
      return (await call.withResponse()).response;
    });
  }

  /** Finishes every payment whose outcome is unknown. Call it on load, and when back online. */
  async resolvePending(): Promise<void> {
    for (const intent of await this.client().pending()) {
      // Only the region that a payment went to knows its key.
      const client = this.client(intent.region);
      // A conflict stays pending until the order is paid with the right amount. Do not dismiss it:
      // the other amount may have been charged, and only this entry keeps the key in its region.
      await this.#track(orderOf(intent), () => client.resume<Payment>(intent));
    }
  }

  async #track(orderId: string, send: () => Promise<RawResponse<Payment>>): Promise<Status> {
    this.#show(orderId, { state: "paying" });
    let status: Status;
    try {
      status = { state: "paid", response: await send() };
    } catch (error) {
      if (!(error instanceof PaymentsError)) throw error;
      // An error does not mean that nothing was charged. Only its outcome says.
      status = { state: error.kind === "key_reused" ? "conflict" : STATES[error.outcome], error };
    }
    this.#show(orderId, status);
    return status;
  }
}
