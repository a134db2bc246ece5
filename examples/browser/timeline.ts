// Draws what the client did, on one card for each order.

import type { ClientEvent, Error as PaymentsError } from "payments";

import type { Status } from "./checkout.js";
import { announce, byId, dollars, element, setText } from "./dom.js";

type Tone = "plain" | "good" | "bad" | "wait";

const VERDICTS = {
  paying: ["wait", "working"],
  paid: ["good", "paid"],
  refused: ["bad", "not charged"],
  conflict: ["bad", "amount differs"],
  unknown: ["wait", "outcome unknown"],
} as const;

const BUDGET_SPENT =
  "No retry, because the retry budget is spent. It keeps a client from swamping a failing " +
  "server, and successful calls refill it.";

const seconds = (millis: number) => `${(millis / 1000).toFixed(1)} s`;
const words = (name: string) => name.replaceAll("_", " ");

function row(time: string, tone: Tone, text: string, aside = ""): HTMLElement {
  const parts = [element("i", tone), element("span", "", text), element("code", "", aside)];
  return element("li", "", element("span", "time", time), ...parts);
}

export class Card {
  readonly #title: string;
  readonly #verdict = element("span", "");
  readonly #heading: HTMLElement;
  readonly #steps = element("ol", "");
  readonly #article: HTMLElement;
  #began = performance.now();
  #isPaid = false;
  #endWait: (() => void) | undefined;

  constructor(title: string) {
    this.#title = title;
    this.#heading = element("h3", "", element("span", "", title), " ", this.#verdict);
    this.#article = element("article", "card", this.#heading, this.#steps);
  }

  /** Moves the card to the top, and restarts its clock. */
  begin(what: string): void {
    this.#began = performance.now();
    byId("timeline").prepend(this.#article);
    this.#steps.append(element("li", "begun", what));
    this.setVerdict("paying");
  }

  step(tone: Tone, text: string, aside = ""): void {
    this.endWait();
    this.#steps.append(row(seconds(performance.now() - this.#began), tone, text, aside));
  }

  /** Shows a row with a running clock, until the next step. */
  wait(text: string): void {
    this.endWait();
    const line = row("", "wait", text);
    const tick = () => setText(line.firstChild!, seconds(performance.now() - this.#began));
    const timer = setInterval(tick, 100);
    tick();
    line.className = "waiting";
    this.#steps.append(line);
    this.#endWait = () => {
      clearInterval(timer);
      line.remove();
    };
  }

  endWait(): void {
    this.#endWait?.();
    this.#endWait = undefined;
  }

  setVerdict(state: keyof typeof VERDICTS): void {
    // An order stays paid, whatever becomes of paying it again.
    this.#isPaid ||= state === "paid";
    const [tone, text] = VERDICTS[this.#isPaid ? "paid" : state];
    this.#verdict.className = `verdict ${tone}`;
    setText(this.#verdict, text);
    announce(`${this.#title}: ${state === "paying" ? "working" : text}`);
  }

  paidInAnotherTab(): void {
    if (this.#isPaid) return;
    if (!this.#endWait) this.#steps.append(element("li", "begun", "Paid in another tab"));
    this.setVerdict("paid");
  }

  /** The verdict wins, on a card that is taller than the screen. */
  reveal(): void {
    for (const part of [this.#article, this.#heading]) part.scrollIntoView({ block: "nearest" });
  }

  show(status: Status): void {
    if (status.state === "paying") return this.wait("Waiting for a turn to send");
    if (status.error) {
      this.step(VERDICTS[status.state][0], explain(status.error));
    } else {
      const { response } = status;
      const how = response.meta.replayed ? "already charged, so the reply was replayed" : "charged";
      this.step("good", `${response.status}: ${how}`, dollars(response.json().amount));
    }
    this.setVerdict(status.state);
  }

  tell(event: ClientEvent): void {
    switch (event.type) {
      case "attempt":
        if (event.operation === "payments.get") return this.wait("Reading it back");
        if (!event.key) return this.wait("Looking up the region");
        this.step("plain", `Attempt ${event.attempt}`, event.key);
        return this.wait("Waiting for the reply");
      case "attempt_ended":
        if (!event.error || event.error === "not_found") return;
        return this.step("bad", `${event.status ?? "No reply"}: ${words(event.error)}`);
      case "retry":
        this.step("wait", `Retry in ${seconds(event.waitMs)}`, `budget ${event.budget}`);
        return this.wait("Waiting to retry");
      case "paced":
        return this.step("wait", `Held back ${seconds(event.waitMs)} for the server's limit`);
      case "budget_exhausted":
        return this.step("bad", BUDGET_SPENT);
      case "region_unavailable":
        return this.step("bad", `${event.region} keeps failing`);
    }
  }
}

function explain(error: PaymentsError): string {
  if (error.kind === "key_reused") return "Refused: this order was sent with another amount";
  if (error.stop === "context_changed") {
    return "Not sent: this order went to the other region, and this one would charge it again";
  }
  if (error.stop === "locked") return "Not sent: another tab is resolving it";
  // The steps above have shown these, and a browser's message for them is a guess at CORS.
  if (["connection", "timeout", "region_unavailable"].includes(error.kind)) {
    if (error.outcome === "applied") return "No reply, but the journal has it as paid";
    if (error.attempts === 0) return "Not sent: the region could not be looked up. Try again.";
    return "It may have been charged. Paying again or resolving it is safe.";
  }
  return error.message;
}
