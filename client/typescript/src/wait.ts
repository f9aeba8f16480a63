import type { QuestdError } from "./error.js";

const firstPauseMs = 200;
const longestPauseMs = 10_000;

/** The pause after so many failures in a row. It is random, so that clients do not all return at once. */
export function backoffMs(failures: number, last?: QuestdError): number {
  const ceiling = Math.min(firstPauseMs * 2 ** (failures - 1), longestPauseMs);
  return (last?.retryAfterMs ?? 0) + ceiling * (0.5 + Math.random() / 2);
}

/** Resolves after the time, or as soon as the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted === true) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}

/** A signal that aborts with its parent, or after too long a silence. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly #parent: AbortSignal | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(ms: number, parent?: AbortSignal) {
    this.#parent = parent;
    this.allow(ms);
    parent?.addEventListener("abort", this.stop);
    if (parent?.aborted === true) this.stop();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Counts the silence from now. */
  allow(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#controller.abort(new Error(`no answer for ${ms} ms`));
    }, ms);
  }

  /** Gives up on work that takes no signal itself. */
  watch<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      this.signal.throwIfAborted();
      this.signal.addEventListener("abort", () => {
        reject(this.signal.reason as Error);
      });
    });
  }

  /** Ends whatever still uses the signal, and frees the timer. */
  readonly stop = (): void => {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener("abort", this.stop);
    this.#controller.abort();
  };
}
