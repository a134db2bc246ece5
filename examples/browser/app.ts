// A page that takes payments with the generated SDK.

import { Client, Error as PaymentsError, UnknownOutcomeError } from "payments";
import type { Intent, Payment, RawResponse } from "payments";

import { connectSwitches, sandbox, showLedger, switched } from "./sandbox.js";
import { Story, byId, dollars, shortKey } from "./view.js";

let story: Story | undefined;
let busy = false;

function connect(region?: string): Client {
  return new Client({
    baseUrl: sandbox.url,
    token: sandbox.token,
    region,
    // Each write is in IndexedDB before it is sent, so a reload cannot lose it.
    journal: "playground",
    attemptTimeoutMs: 4000,
    onEvent: (event) => story?.tell(event),
  });
}

let client = connect();
/** Sees the pending writes of every region, where a client that has failed over sees its own. */
const home = client;

async function pay(story: Story, amount: number, reference: string): Promise<void> {
  const call = client.payments.create({ amount, currency: "usd", reference });
  const { value: payment, response } = await call.withResponse();
  paid(story, response);

  const sees = (reader: Client) =>
    reader.payments.get(payment.id).then(
      () => true,
      (error: unknown) => {
        if (error instanceof PaymentsError && error.kind === "not_found") return false;
        throw error;
      },
    );
  try {
    if (byId("lag").checked && !(await sees(client.newSession()))) {
      story.step("wait", "Another session cannot see it yet");
    }
    if (await sees(client)) story.step("good", "This session reads its own write");
  } catch (error) {
    // The payment stands, whatever becomes of reading it back.
    story.step("bad", `Cannot read it back: ${String(error)}`);
  }
}

async function resolve(story: Story, intent: Intent): Promise<void> {
  story.step("wait", "Found in the journal, with no known outcome", `key ${shortKey(intent.key)}`);
  // Only the region that a write went to knows its key.
  const there = intent.region === client.region ? client : connect(intent.region);
  paid(story, await there.resume<Payment>(intent));
}

function paid(story: Story, response: RawResponse<Payment>): void {
  const how = response.meta.replayed ? "already charged, so the reply was replayed" : "charged";
  story.step("good", `${response.status}: ${how}`, dollars(response.json().amount));
  story.end("good", "paid once");
}

async function failOver(story: Story): Promise<void> {
  const moved = await client.failover();
  client = moved.client;
  for (const { key, region } of moved.unresolved) {
    story.step("wait", `A pending write stays with ${region}`, `key ${shortKey(key)}`);
  }
  byId("failover").hidden = true;
  story.end("good", "moved");
}

/** One thing at a time, so that each event belongs to one story. */
async function act(title: string, action: (story: Story) => Promise<void>): Promise<void> {
  setBusy(true);
  await switched;
  const told = (story = new Story(title));
  try {
    await action(told);
  } catch (error) {
    if (!(error instanceof PaymentsError)) throw error;
    if (error.kind !== "connection" && error.kind !== "region_unavailable") {
      told.step("bad", error.message);
    }
    if (error instanceof UnknownOutcomeError) told.end("wait", "outcome unknown");
    else told.end("bad", error.outcome === "applied" ? "paid, reply unusable" : "not charged");
    byId("failover").hidden = client.alternates.length === 0;
  } finally {
    await refresh().finally(() => setBusy(false));
  }
}

function setBusy(now: boolean): void {
  busy = now;
  for (const id of ["pay", "resolve", "failover"]) byId(id).disabled = now;
}

const tried = new Set<string>();

async function resolvePending(again: boolean): Promise<void> {
  for (const intent of await home.pending()) {
    if (busy || (tried.has(intent.id) && !again)) continue;
    tried.add(intent.id);
    await act("Resolve a pending payment", (story) => resolve(story, intent));
  }
}

async function refresh(): Promise<void> {
  const [pending] = await Promise.all([home.pending(), showLedger()]);
  // What failed under the visitor's eyes waits for the button.
  if (busy) pending.forEach(({ id }) => tried.add(id));
  byId("region").textContent = client.region ?? "–";
  byId("budget").textContent = String(client.retryBudget);
  byId("pending").textContent = String(pending.length);
  byId("resolve").hidden = pending.length === 0;
}

function suggestReference(): void {
  byId("reference").value = `order-${1000 + Math.floor(Math.random() * 9000)}`;
}

byId("payment").onsubmit = (event) => {
  event.preventDefault();
  const [amount, reference] = [
    Math.round(byId("amount").valueAsNumber * 100),
    byId("reference").value,
  ];
  suggestReference();
  void act(`Pay ${dollars(amount)} for ${reference}`, (story) => pay(story, amount, reference));
};
byId("resolve").onclick = () => void resolvePending(true);
byId("failover").onclick = () => void act("Fail over", failOver);

suggestReference();
await connectSwitches();
setBusy(false);
// A write left by a reload, or by another tab that was closed, is resolved as soon as it is seen.
for (;;) {
  void resolvePending(false);
  await refresh();
  await new Promise((wake) => setTimeout(wake, 500));
}
