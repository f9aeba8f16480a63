/** How far a `Date` header, which has whole seconds and has travelled, may be from the truth. */
const roughMs = 2000;

/** The server's time, carried forward by a clock that the player cannot set. */
export class ServerClock {
  #offsetMs = Date.now() - performance.now();

  now(): number {
    return performance.now() + this.#offsetMs;
  }

  /** It then lags by the answer's way here, so a countdown never ends before the server's does. */
  set(serverMs: number): void {
    this.#offsetMs = serverMs - performance.now();
  }

  /** Takes a rough time only if the clock is clearly wrong, as it is after the device has slept. */
  correct(serverMs: number): void {
    if (Math.abs(serverMs - this.now()) > roughMs) this.set(serverMs);
  }
}
