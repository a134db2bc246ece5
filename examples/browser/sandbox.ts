// The sandbox's controls: the switches, and the ledger. No real API has these.

import { byId, dollars, element, shortKey } from "./view.js";

interface Ledger {
  payments: { region: string; amount: number; reference: string | null; key: string | null }[];
  regions: Record<string, { running: boolean; replays: number }>;
}

interface Conditions {
  reply_delay_ms: number;
  replica_lag_ms: number;
  quota: { requests: number };
}

const HOME = "eu-west";

export const sandbox = (await (await fetch("/sandbox.json")).json()) as {
  url: string;
  token: string;
  control: string;
};

async function control<T>(method: string, path: string, body?: object): Promise<T> {
  const reply = await fetch(`${sandbox.control}/${path}`, { method, body: JSON.stringify(body) });
  return (reply.status === 204 ? undefined : await reply.json()) as T;
}

const change = (conditions: object) => control("PATCH", "conditions", conditions);

const switches: Record<string, (on: boolean) => Promise<unknown>> = {
  // A browser would hide a closed connection by sending the request again itself.
  lose: (on) => change({ reply_delay_ms: on ? 60_000 : 0 }),
  throttle: (on) => change({ quota: { requests: on ? 1 : 100_000, window_seconds: on ? 2 : 1 } }),
  lag: (on) => change({ replica_lag_ms: on ? 10_000 : 0 }),
  down: (on) => control("POST", `regions/${HOME}/${on ? "stop" : "restore"}`),
};

/** Resolves once the sandbox has obeyed every switch. */
export let switched: Promise<unknown> = Promise.resolve();

export async function connectSwitches(): Promise<void> {
  const conditions = await control<Conditions>("GET", "conditions");
  byId("lose").checked = conditions.reply_delay_ms > 0;
  byId("throttle").checked = conditions.quota.requests === 1;
  byId("lag").checked = conditions.replica_lag_ms >= 10_000;
  byId("down").checked = !(await showLedger()).regions[HOME]?.running;
  for (const [id, flip] of Object.entries(switches)) {
    byId(id).onchange = () => (switched = switched.then(() => flip(byId(id).checked)));
  }
}

export async function showLedger(): Promise<Ledger> {
  const ledger = await control<Ledger>("GET", "ledger");
  const replays = Object.values(ledger.regions).reduce((sum, region) => sum + region.replays, 0);
  const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  byId("totals").textContent =
    `${count(ledger.payments.length, "charge")}, ${count(replays, "repeat")} answered by key`;
  const rows = ledger.payments.toReversed().map(({ reference, key, region, amount }) => {
    const cells = [reference ?? "", element("code", "", shortKey(key)), region, dollars(amount)];
    return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
  });
  byId("ledger").replaceChildren(...rows);
  return ledger;
}
