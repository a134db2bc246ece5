/** Limits how many tasks run at once. The others wait in order. */
export class Semaphore {
  readonly #permits: () => number;
  readonly #waiting: (() => void)[] = [];
  #taken = 0;

  constructor(permits: () => number) {
    this.#permits = permits;
  }

  /** Gives the function that returns the permit. */
  async acquire(): Promise<() => void> {
    if (this.#taken < this.#permits()) this.#taken++;
    else await new Promise<void>((granted) => this.#waiting.push(granted));
    return () => {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#taken--;
    };
  }
}
