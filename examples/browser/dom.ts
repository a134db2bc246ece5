// Text goes into the page only as text, since much of it is the server's.

export function byId<T extends HTMLElement = HTMLInputElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function element(tag: string, className: string, ...content: (Node | string)[]) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

/** Writing the same text again would drop a selection, and make a screen reader repeat it. */
export function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

/** Tells a screen reader. */
export function announce(text: string): void {
  byId("announcement").textContent = text;
}

export function dollars(cents: number | bigint): string {
  return (Number(cents) / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
}

export const sleep = (millis: number) => new Promise((wake) => setTimeout(wake, millis));
