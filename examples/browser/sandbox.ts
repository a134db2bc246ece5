// The sandbox's controls: the switches, and the ledger. No real API has these.

import { byId, dollars, element, setText } from "./dom.js";

interface Ledger {
  payments: { region: string; amount: number; reference: string | null }[];
  regions: Record<string, { running: boolean; replays: number }>;
}

interface Conditions {
  reply_delay_ms: number;
  replica_lag_ms: number;
  quota: { requests: number };
}

interface Switch {
  isOn(conditions: Conditions, ledger: Ledger): boolean;
  flip(on: boolean): Promise<unknown>;
}

export const [HOME, AWAY] = ["eu-west", "us-east"];

export const sandbox = (await (await fetch("/sandbox.json")).json()) as {
  url: string;
  token: string;
  control: string;
  timeouts: { attemptTimeoutMs: number; deadlineMs?: number };
};

async function control<T>(method: string, path: string, body?: object): Promise<T> {
  const init = { method, body: JSON.stringify(body), signal: AbortSignal.timeout(10_000) };
  const reply = await fetch(`${sandbox.control}/${path}`, init);
  if (!reply.ok) throw new Error(`the sandbox answered ${reply.status} to ${method} ${path}`);
  return (reply.status === 204 ? undefined : await reply.json()) as T;
}

const change = (conditions: object) => control("PATCH", "conditions", conditions);

const switches: Record<string, Switch> = {
  // A browser would hide a closed connection by sending the request again itself.
  lose: {
    isOn: (conditions) => conditions.reply_delay_ms > 0,
    flip: (on) => change({ reply_delay_ms: on ? 600_000 : 0 }),
  },
  throttle: {
    isOn: (conditions) => conditions.quota.requests === 1,
    flip: (on) => change({ quota: { requests: on ? 1 : 100_000, window_seconds: on ? 2 : 1 } }),
  },
  lag: {
    isOn: (conditions) => conditions.replica_lag_ms >= 10_000,
    flip: (on) => change({ replica_lag_ms: on ? 10_000 : 0 }),
  },
  down: {
    isOn: (_, ledger) => !ledger.regions[HOME].running,
    flip: (on) => control("POST", `regions/${HOME}/${on ? "stop" : "restore"}`),
  },
};

/** The switches that were flipped here, and that the sandbox has yet to obey. */
const flipped = new Map<string, { on: boolean }>();

for (const id of Object.keys(switches)) {
  byId(id).onchange = () => {
    flipped.set(id, { on: byId(id).checked });
    void sync();
  };
}

let lastSync = Promise.resolve(true);

/** Sends the flipped switches, shows the sandbox's state, and says whether it was reached. */
export function sync(): Promise<boolean> {
  // One at a time, so that an old answer cannot undo a flip.
  return (lastSync = lastSync.then(async () => {
    const isReached = await exchange().then(
      () => true,
      () => false,
    );
    const waiting = flipped.size > 0 ? " Your switches will take effect when it is back." : "";
    const notice = `Cannot reach the sandbox, so the ledger may be out of date. Trying again.`;
    setText(byId("offline"), isReached ? "" : notice + waiting);
    return isReached;
  }));
}

export async function sendSwitches(): Promise<void> {
  if (flipped.size > 0) await sync();
}

async function exchange(): Promise<void> {
  for (const [id, wanted] of [...flipped]) {
    await switches[id].flip(wanted.on);
    if (flipped.get(id) === wanted) flipped.delete(id);
  }
  const [conditions, ledger] = await Promise.all([
    control<Conditions>("GET", "conditions"),
    control<Ledger>("GET", "ledger"),
  ]);
  for (const [id, { isOn }] of Object.entries(switches)) {
    if (!flipped.has(id)) byId(id).checked = isOn(conditions, ledger);
    byId(id).disabled = false;
  }
  showLedger(ledger);
}

function showLedger({ payments, regions }: Ledger): void {
  const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const orders = new Set(payments.map(({ reference }) => reference)).size;
  const replays = Object.values(regions).reduce((sum, region) => sum + region.replays, 0);
  setText(byId("totals"), `${count(payments.length, "charge")} for ${count(orders, "order")}`);
  setText(byId("replays"), `${count(replays, "repeat")} answered from a stored reply`);

  // The ledger only grows, and a row that is left alone keeps its selected text.
  const rows = byId("ledger");
  for (const { reference, region, amount } of payments.slice(rows.childElementCount)) {
    const cells = [reference ?? "", region, dollars(amount)];
    rows.prepend(element("tr", "", ...cells.map((cell) => element("td", "", cell))));
  }
}
