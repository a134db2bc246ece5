// The demonstration: joins the checkout to the form, the timeline and the sandbox's controls.

import { Error as PaymentsError, type Client, type Payment } from "payments";

import { Checkout, orderOf, type Order, type Status } from "./checkout.js";
import { announce, byId, dollars, setText, sleep } from "./dom.js";
import { AWAY, HOME, sandbox, sendSwitches, sync } from "./sandbox.js";
import { Card } from "./timeline.js";

/** Scrolling sooner would put something else under the second click of a double click. */
const DOUBLE_CLICK_MS = 500;

// The browser's own report of these is only in its console.
addEventListener("unhandledrejection", ({ reason }) => setText(byId("fault"), String(reason)));

const cards = new Map<string, Card>();
/** The orders that ended in doubt under the visitor's eyes. They wait for the button. */
const leftInDoubt = new Set<string>();
const paidOrders = new BroadcastChannel("paid-orders");
paidOrders.onmessage = ({ data }) => cards.get(data as string)?.paidInAnotherTab();

/** The card of the running call. */
let current: Card | undefined;

const checkout = new Checkout(
  {
    baseUrl: sandbox.url,
    token: sandbox.token,
    region: HOME,
    ...sandbox.timeouts,
    onEvent: (event) => current?.tell(event),
  },
  show,
);

function cardOf(orderId: string): Card {
  if (!cards.has(orderId)) cards.set(orderId, new Card(orderId));
  return cards.get(orderId)!;
}

function show(orderId: string, status: Status): void {
  if (running === "resolve" && status.state === "paying") {
    current = cardOf(orderId);
    current.begin("Resolve the pending write in the journal");
  }
  current?.show(status);
  if (status.state === "unknown" || status.state === "conflict") leftInDoubt.add(orderId);
  if (status.state === "paid") paidOrders.postMessage(orderId);
}

const actions = new Map<string, Promise<void>>();
let lastAction: Promise<unknown> = Promise.resolve();
let running: string | undefined;

/**
 * Runs one action at a time, because most events do not say which call they are of. One that is
 * asked for again before it ends runs once.
 */
function act(name: string, action: () => Promise<void>, card?: Card): Promise<void> {
  if (actions.has(name)) return actions.get(name)!;
  card?.wait(actions.size > 0 ? "Waiting for the call before it" : "Starting");
  const done = lastAction.then(async () => {
    try {
      await sendSwitches();
      [running, current] = [name, card];
      await action();
    } finally {
      current?.endWait();
      running = current = undefined;
      actions.delete(name);
    }
  });
  actions.set(name, done);
  lastAction = done.catch(() => {});
  return done.finally(showClient);
}

/** Brings a card into view while it works, and again with its result. */
async function follow(work: Promise<void>, card: () => Card | undefined): Promise<void> {
  const shown = sleep(DOUBLE_CLICK_MS).then(() => card()?.reveal());
  await Promise.all([work, shown]);
  card()?.reveal();
}

async function pay(order: Order): Promise<void> {
  const [name, card] = [`pay ${order.id} ${order.cents}`, cardOf(order.id)];
  if (actions.has(name)) return;
  card.begin(`Pay ${dollars(order.cents)}`);
  const payAndRead = async () => {
    const client = checkout.client();
    const status = await checkout.pay(order);
    if ("response" in status) await readBack(client, status.response.json(), card);
  };
  await follow(act(name, payAndRead, card), () => card);
}

/** Shows that a session reads its own writes, however far behind the replica is. */
async function readBack(client: Client, { id }: Payment, card: Card): Promise<void> {
  const isSeenBy = async (reader: Client) => {
    card.wait("Reading it back");
    try {
      return !!(await reader.payments.get(id));
    } catch (error) {
      if (error instanceof PaymentsError && error.kind === "not_found") return false;
      throw error;
    }
  };
  try {
    if (byId("lag").checked && !(await isSeenBy(client.newSession()))) {
      card.step("wait", "Another session cannot see it yet");
    }
    if (await isSeenBy(client)) card.step("good", "This session reads its own write");
  } catch (error) {
    if (!(error instanceof PaymentsError)) throw error;
    card.step("bad", "Cannot read it back, but the payment stands");
  }
}

const resolvePending = () => act("resolve", () => checkout.resolvePending());

/** The orders that were pending when the journal was last read. */
let pending: string[] = [];

async function showClient(): Promise<void> {
  pending = (await checkout.client().pending()).map(orderOf);
  const { region } = checkout;
  const budget = checkout.client().retryBudget;
  setText(byId("region"), region);
  setText(byId("failover"), region === HOME ? `Fail over to ${AWAY}` : `Return to ${HOME}`);
  setText(byId("budget"), String(budget));
  setText(byId("budget-note"), budget > 0 ? "retries left" : "spent, until calls succeed");
  setText(byId("pending"), String(pending.length));
  // A button that is hidden or really disabled would lose the keyboard's focus.
  byId("resolve").ariaDisabled = String(pending.length === 0);
}

/** The order is in the page's address, so that a reload or another tab has the same one. */
function keepOrder(): void {
  const url = new URL(location.href);
  for (const id of ["reference", "amount"]) url.searchParams.set(id, byId(id).value.trim());
  history.replaceState(null, "", url);
}

const newReference = () => `order-${100_000 + Math.floor(Math.random() * 900_000)}`;

const query = new URLSearchParams(location.search);
byId("reference").value = query.get("reference") ?? newReference();
byId("amount").value = query.get("amount") ?? "25.00";
keepOrder();

byId("payment").onsubmit = (event) => {
  event.preventDefault();
  keepOrder();
  const cents = Math.round(byId("amount").valueAsNumber * 100);
  void pay({ id: byId("reference").value.trim(), cents });
};
byId("new-order").onclick = () => {
  byId("reference").value = newReference();
  keepOrder();
};
byId("resolve").onclick = () => {
  const last = pending.at(-1);
  if (last) void follow(resolvePending(), () => cards.get(last));
};
byId("failover").onclick = ({ detail: clicks }) => {
  // The second click of a double click would move straight back.
  if (clicks > 1) return;
  checkout.region = checkout.region === HOME ? AWAY : HOME;
  announce(`New orders go to ${checkout.region}`);
  void showClient();
};
byId("pay").disabled = false;

async function poll(wasReached: boolean): Promise<void> {
  const isReached = await sync();
  setTimeout(() => void poll(isReached), 500);
  if (isReached && !wasReached) leftInDoubt.clear();
  await showClient();
  // A reload, a closed tab or a time offline may have left a payment unfinished.
  const isDue = isReached && pending.some((orderId) => !leftInDoubt.has(orderId));
  if (isDue && actions.size === 0) await resolvePending();
}
void poll(true);
