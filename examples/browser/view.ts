// Draws the timeline. Text goes into the page only as text, since much of it is the server's.

import type { ClientEvent } from "payments";

export type Tone = "plain" | "good" | "bad" | "wait";

export function byId<T extends HTMLElement = HTMLInputElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function element(tag: string, className: string, ...content: (Node | string)[]) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

export function dollars(cents: number | bigint): string {
  return (Number(cents) / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
}

export function shortKey(key: string | null | undefined): string {
  return key?.slice(0, 8) ?? "";
}

const seconds = (millis: number) => `${(millis / 1000).toFixed(1)} s`;
const words = (name: string) => name.replaceAll("_", " ");

/** One thing that the visitor asked for, and its steps. */
export class Story {
  readonly #began = performance.now();
  readonly #verdict = element("span", "verdict wait", "working");
  readonly #steps = element("ol", "");

  constructor(title: string) {
    const heading = element("h3", "", title, this.#verdict);
    byId("timeline").prepend(element("article", "card", heading, this.#steps));
  }

  step(tone: Tone, text: string, aside = ""): void {
    const time = element("time", "", seconds(performance.now() - this.#began));
    const parts = [time, element("i", tone), element("span", "", text), element("code", "", aside)];
    this.#steps.append(element("li", "", ...parts));
  }

  end(tone: Tone, verdict: string): void {
    this.#verdict.className = `verdict ${tone}`;
    this.#verdict.textContent = verdict;
  }

  tell(event: ClientEvent): void {
    switch (event.type) {
      case "attempt":
        if (event.key) this.step("plain", `Attempt ${event.attempt}`, `key ${shortKey(event.key)}`);
        return;
      case "attempt_ended":
        if (!event.error || event.error === "not_found") return;
        return this.step("bad", `${event.status ?? "No reply"}: ${words(event.error)}`);
      case "retry":
        return this.step(
          "wait",
          `Waiting ${seconds(event.waitMs)} to retry`,
          `budget ${event.budget}`,
        );
      case "paced":
        return this.step("wait", `Held back ${seconds(event.waitMs)} for the server's limit`);
      case "budget_exhausted":
        return this.step("bad", "The retry budget is spent");
      case "outcome_unknown":
        return this.step(
          "wait",
          "Kept in the journal, to resolve later",
          `key ${shortKey(event.key)}`,
        );
      case "region_unavailable":
        return this.step("bad", `${event.region} keeps failing`);
      case "failover":
        return this.step("good", `New session: from ${event.from} to ${event.to}`);
    }
  }
}
